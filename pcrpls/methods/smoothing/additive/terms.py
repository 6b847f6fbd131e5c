"""Smooth terms: what a formula asks for, and the centred smooths that are learned from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.errors import PcrplsError, one_of
from pcrpls.methods.smoothing.additive.bases import BASES, tensor
from pcrpls.methods.smoothing.additive.bases.base import (
    MOST_CELLS,
    BasisOptions,
    SmoothBasis,
    levels_in,
)


class Covariate(NamedTuple):
    """A column of x. A factor's column holds the positions of its `levels`."""

    name: str
    column: int
    levels: tuple[str, ...] = ()
    ordered: bool = False


@dataclass(frozen=True)
class SmoothTerm:
    """A call of `s` or `te`, as `written`.

    A `tensor` product has an entry of `bs`, `k` and `sp` for each covariate, and any other term
    has one. None stands for the default k, and for an sp that the fit chooses.
    """

    written: str
    covariates: tuple[Covariate, ...]
    tensor: bool = False
    bs: tuple[str, ...] = ("tp",)
    k: tuple[int | None, ...] = (None,)
    sp: tuple[float | None, ...] = (None,)
    by: Covariate | None = None

    @property
    def label(self) -> str:
        """The name that mgcv gives the term, before any `by`."""
        return f"{'te' if self.tensor else 's'}({','.join(c.name for c in self.covariates)})"

    def inputs(self, x: Floats) -> Floats:
        return x[:, [covariate.column for covariate in self.covariates]]

    def basis(self, x: Floats, draw: Callable[[int, int], Ints]) -> SmoothBasis:
        """The basis for these training rows. An error names the term."""
        factors = tuple(bool(covariate.levels) for covariate in self.covariates)
        options = [BasisOptions(k, factors, draw) for k in self.k]
        try:
            kinds = [BASES[one_of("bs", name, BASES)] for name in self.bs]
            self._check(kinds[0].most_variables, any(kind.takes_factors for kind in kinds))
            if self.tensor:
                return tensor.learn(self.inputs(x), kinds, options)
            return kinds[0].learn(self.inputs(x), options[0])
        except PcrplsError as error:
            raise PcrplsError(f"in {self.written}, {error}") from None

    def _check(self, most_variables: int, takes_factors: bool) -> None:
        if self.tensor and takes_factors:
            raise PcrplsError("a random effect cannot be a margin. Write it as a term of its own.")
        if not self.tensor and len(self.covariates) > most_variables:
            raise PcrplsError(
                f"the basis {self.bs[0]!r} takes at most {most_variables} "
                f"variable{'s' * (most_variables > 1)}. For more, use te()."
            )
        if not takes_factors and (name := next((c.name for c in self.covariates if c.levels), "")):
            raise PcrplsError(
                f"{name} is a factor, and a smooth needs numbers. Write it as a plain term, as "
                f'a random effect s({name}, bs = "re"), or as in s(x, by = {name}).'
            )


@dataclass(frozen=True, eq=False)
class CentredSmooth:
    """A term, or one `level` of a term that is by a factor.

    `constraint` takes its coefficients to those of the basis, and so centres it.
    """

    term: SmoothTerm
    basis: SmoothBasis
    constraint: Floats
    level: int | None = None

    @property
    def label(self) -> str:
        if (by := self.term.by) is None:
            return self.term.label
        return f"{self.term.label}:{by.name}{'' if self.level is None else by.levels[self.level]}"

    @property
    def size(self) -> int:
        return int(self.constraint.shape[1])

    def multiplier(self, x: Floats) -> Floats:
        """What `by` multiplies each row by."""
        if self.term.by is None:
            return np.ones(len(x))
        by = x[:, self.term.by.column]
        return by if self.level is None else (by == self.level).astype(float)

    def curve(self, inputs: Floats) -> Floats:
        """The columns at values (rows, covariates) of its own covariates, without `by`."""
        return self.basis.columns(inputs) @ self.constraint

    def effect(self, x: Floats, coef: Floats) -> Floats:
        """Its part of the linear predictor, with these coefficients."""
        by, effect = self.multiplier(x), np.zeros(len(x))
        rows = slice(None) if self.level is None else np.flatnonzero(by)
        effect[rows] = self.basis.function(self.term.inputs(x[rows]), self.constraint @ coef)
        return effect * by

    def columns(self, x: Floats) -> Floats:
        if self.term.by is None:
            return self.curve(self.term.inputs(x))
        by, columns = self.multiplier(x), np.zeros((len(x), self.size))
        rows = np.flatnonzero(by)
        columns[rows] = by[rows, None] * self.curve(self.term.inputs(x[rows]))
        return columns


class LearnedTerm(NamedTuple):
    """A term's smooths, and the roots of its penalties on the scale of `sp`."""

    smooths: list[CentredSmooth]
    roots: list[Floats]


def learn_term(term: SmoothTerm, x: Floats, draw: Callable[[int, int], Ints]) -> LearnedTerm:
    basis, inputs = term.basis(x, draw), term.inputs(x)
    if len(x) * basis.size > MOST_CELLS:
        raise PcrplsError(
            f"{term.written} has {basis.size:,} coefficients, and the limit for {len(x):,} rows "
            f"is {MOST_CELLS // len(x):,}."
        )
    sums, largest_row = np.zeros(basis.size), 0.0
    for rows in row_blocks(len(x), basis.size, 2**16):
        block = basis.columns(inputs[rows])
        sums += np.ones(len(block)) @ block
        largest_row = max(largest_row, float((np.abs(block) @ np.ones(basis.size)).max()))
    roots = [r * (largest_row or 1) / np.sqrt(np.linalg.norm(r.T @ r, 1)) for r in basis.roots]

    by, constraint = term.by, np.eye(basis.size)
    # A smooth times a number that varies is not confounded with the intercept.
    if basis.has_constant and (by is None or by.levels or not np.ptp(x[:, by.column])):
        constraint = np.linalg.qr(sums[:, None], mode="complete")[0][:, 1:]
    # As in mgcv, an ordered factor's smooths are differences from its first level.
    levels = levels_in(x[:, by.column])[by.ordered :] if by and by.levels else [None]
    if not levels:
        raise PcrplsError(f"in {term.written}, the ordered factor has only one level.")
    return LearnedTerm([CentredSmooth(term, basis, constraint, level) for level in levels], roots)
