"""The columns of an additive model, in coordinates where every penalty is diagonal.

A Cholesky factor is not harmed by a huge diagonal, so a smoothing parameter may grow without
bound. The penalties' determinant, which REML needs, is then a product.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints, column_squares, divide_or_zero, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import ALIASING, independent_columns, triangle
from pcrpls.methods.smoothing.additive.bases.base import MOST_CELLS, MOST_COEFFICIENTS
from pcrpls.methods.smoothing.additive.terms import (
    CentredSmooth,
    LearnedTerm,
    SmoothTerm,
    learn_term,
)


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    """The working `columns` (rows, p), and a row of `penalties` (m, p) for each sp.

    `to_coef` takes working coefficients to the reported ones: the parametric coefficients, then
    each smooth's. Its row for an aliased column is 0. `owner` gives the smooth of each working
    column, or -1. `sp` is NaN where the fit must choose. `log_volume` is the logarithm of the
    determinant of the change of the parametric coefficients.
    """

    columns: Floats
    penalties: Floats
    sp: Floats
    smooths: tuple[CentredSmooth, ...]
    to_coef: Floats
    owner: Ints
    log_volume: float


class _Block(NamedTuple):
    """A smooth, the map from its working coefficients, and its penalties on them."""

    smooth: CentredSmooth
    to_coef: Floats
    penalties: Floats


def build(
    x: Floats,
    weights: Floats,
    terms: Sequence[SmoothTerm],
    intercept: bool,
    draw: Callable[[int, int], Ints],
) -> ModelMatrix:
    """The columns of x that no smooth term reads are the parametric ones."""
    parametric = x[:, parametric_columns(x.shape[1], terms)]
    learned: list[LearnedTerm] = []
    for term in terms:
        learned.append(learn_term(term, x, draw))
        _check_size(len(x), intercept + parametric.shape[1], learned)
    plain, plain_to_coef = _orthonormal(parametric, weights, intercept)
    blocks = [list(_blocks(term, learned, x)) for term in learned]
    flat = [block for own in blocks for block in own]

    owner = np.repeat(np.arange(-1, len(flat)), [plain.shape[1], *(b.smooth.size for b in flat)])
    columns = np.empty((len(x), len(owner)), order="F")
    columns[:, : (start := plain.shape[1])] = plain
    for own in blocks:
        _fill(columns[:, start : (start := start + sum(b.smooth.size for b in own))], own, x)
    penalties = scipy.linalg.block_diag(plain[:0], *(block.penalties for block in flat))
    to_coef = scipy.linalg.block_diag(plain_to_coef, *(block.to_coef for block in flat))

    kept, free = np.ones(len(owner), bool), ~penalties.any(axis=0)
    if free.any():
        unpenalised = triangle(columns[:, free])
        kept[free] = independent_columns(unpenalised, np.zeros(free.sum()), len(x))
    if not kept.all():
        columns = np.asfortranarray(columns[:, kept])
    if not kept.any():
        raise PcrplsError("the model has no coefficient to estimate. Add a term or the intercept.")
    square = plain_to_coef[plain_to_coef.any(axis=1)]
    return ModelMatrix(
        columns,
        penalties[:, kept],
        np.array([sp for block in flat for sp in block.smooth.term.sp], float),
        tuple(block.smooth for block in flat),
        to_coef[:, kept],
        owner[kept],
        float(np.log(np.abs(square.diagonal())).sum()),
    )


def _fill(columns: Floats, blocks: Sequence[_Block], x: Floats) -> None:
    """Write the working columns of one term, whose smooths share a basis."""
    first, changes = blocks[0].smooth, [(b.smooth.constraint @ b.to_coef).T for b in blocks]
    for rows in row_blocks(len(x), first.basis.size, 2**16):
        raw, start = first.basis.columns(first.term.inputs(x[rows])), 0
        for block, change in zip(blocks, changes, strict=True):
            part = columns[rows, start : (start := start + len(change))]
            np.matmul(change, raw.T, out=part.T)
            if first.term.by is not None:
                part *= block.smooth.multiplier(x[rows])[:, None]


def parametric_columns(width: int, terms: Sequence[SmoothTerm]) -> list[int]:
    read = {c.column for term in terms for c in (*term.covariates, term.by) if c is not None}
    return [j for j in range(width) if j not in read]


def _check_size(rows: int, parametric: int, learned: Sequence[LearnedTerm]) -> None:
    sizes = [sum(smooth.size for smooth in term.smooths) for term in learned]
    count, largest = parametric + sum(sizes), learned[int(np.argmax(sizes))].smooths[0].term
    advice = f"{largest.written} has {max(sizes):,} of them. Give a smaller k, or fewer terms."
    if count > rows:
        raise PcrplsError(
            f"the model has more coefficients than rows: at least {count:,} for {rows:,}. {advice}"
        )
    if count > (most := min(MOST_COEFFICIENTS, MOST_CELLS // rows)):
        raise PcrplsError(
            f"the model has at least {count:,} coefficients, and the limit for {rows:,} rows is "
            f"{most:,}. {advice}"
        )


def _orthonormal(x: Floats, weights: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """The parametric columns made orthonormal, less the aliased, and the map to their coef."""
    w, first = weights / weights.sum(), int(intercept)
    mean = w @ x if intercept else np.zeros(x.shape[1])
    full = np.hstack([np.ones((len(x), first)), x - mean])
    if not full.size:
        return full, np.zeros((0, 0))
    r = triangle(np.sqrt(w)[:, None] * full)
    kept = independent_columns(
        r, np.sqrt(column_squares(r) + np.pad(mean, (first, 0)) ** 2), len(x)
    )
    to_coef = np.zeros((len(kept), kept.sum()))
    to_coef[kept] = np.linalg.inv(triangle(r[:, kept]))
    columns = full @ to_coef
    to_coef[:first] -= mean @ to_coef[first:]
    return columns, to_coef


def _blocks(term: LearnedTerm, every: Sequence[LearnedTerm], x: Floats) -> Iterator[_Block]:
    for smooth in term.smooths:
        lower = [s for other in every for s in other.smooths if _is_nested(s, smooth)]
        # Without some of their columns, three penalties could not all be made diagonal.
        distinct = _without(lower, smooth, x) if lower and len(term.roots) < 3 else smooth
        pairs = zip(term.roots, smooth.term.sp, strict=True)
        roots = [root @ distinct.constraint * (sp != 0) for root, sp in pairs]
        yield _Block(distinct, *_diagonalised(roots))


def _is_nested(lower: CentredSmooth, higher: CentredSmooth) -> bool:
    def names(smooth: CentredSmooth) -> set[str]:
        return {covariate.name for covariate in smooth.term.covariates}

    def by(smooth: CentredSmooth) -> object:
        return smooth.term.by and (smooth.term.by.name, smooth.level)

    are_curves = lower.basis.has_constant and higher.basis.has_constant
    return are_curves and by(lower) == by(higher) and names(lower) < names(higher)


def _without(lower: Sequence[CentredSmooth], smooth: CentredSmooth, x: Floats) -> CentredSmooth:
    """Drop the columns that repeat smooths of fewer variables (Wood, 2017, section 5.6.3)."""
    r = triangle(np.hstack([np.ones((len(x), 1)), *(s.columns(x) for s in (*lower, smooth))]))
    new, order = scipy.linalg.qr(r[-smooth.size :, -smooth.size :], mode="r", pivoting=True)
    kept = np.abs(new.diagonal()) > ALIASING * np.linalg.norm(r[:, -smooth.size :], axis=0).max()
    return replace(smooth, constraint=smooth.constraint[:, np.sort(order[kept])])


def _diagonalised(roots: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Coefficients in which each penalty is diagonal, and those diagonals.

    The unpenalised ones come first, and are orthonormal.
    """
    stack = np.vstack(roots)
    # Uneven knots make rows of very different lengths, which would hide the rank.
    _, spread, vt = np.linalg.svd(stack * divide_or_zero(1, np.linalg.norm(stack, axis=1))[:, None])
    rank = int((spread > 1e-12 * spread[0]).sum())
    u, size, turn = np.linalg.svd(stack @ vt[:rank].T, full_matrices=False)
    penalised, diagonals = vt[:rank].T @ turn.T, size[None] ** 2
    if len(roots) > 1:
        parts = np.split(u, np.cumsum([len(root) for root in roots[:-1]]))
        # The parts commute, so a mixture without special ties has their common eigenvectors.
        mixture = np.sum([np.pi**j * part.T @ part for j, part in enumerate(parts)], axis=0)
        common = np.linalg.eigh(mixture)[1]
        penalised = penalised / size @ common
        shares = np.array([column_squares(p @ common) for p in parts])
        lengths = column_squares(penalised)
        penalised, diagonals = penalised / np.sqrt(lengths), shares * (shares > 1e-16) / lengths
    return np.hstack([vt[rank:].T, penalised]), np.pad(diagonals, ((0, 0), (len(vt) - rank, 0)))
