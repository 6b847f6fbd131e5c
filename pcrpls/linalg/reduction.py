"""Many rows of [1, X, Y], reduced to a small square that has the same cross-products.

A `Gram` is the fast reduction and a `Triangular` the accurate one. Both merge, so the rows may
arrive in blocks, in folds or from other machines.
"""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import reduce
from typing import TypeVar

import numpy as np

from pcrpls.arrays import Floats, Ints, column_squares, divide_or_zero, row_blocks
from pcrpls.linalg.decompose import SMALL_WORK, triangle
from pcrpls.linalg.gather import grouped_runs
from pcrpls.linalg.sample import Sample
from pcrpls.linalg.threads import side_by_side
from pcrpls.progress import Progress, with_progress

# Forming X'X squares the condition number. Up to this one, ten digits are left.
GRAM_CONDITION_LIMIT = 1e6
# A sum of squares below this has lost digits to underflow.
_LEAST_SQUARE = 1e-290
# So many multiplications outweigh the milliseconds that it takes to share out BLAS's threads.
_WORTH_THREADS = 1e9


@dataclass(frozen=True, eq=False)
class Triangular:
    """The triangular factor R of the weighted rows of [1, X - origin, Y - origin]."""

    r: Floats
    origin: Floats
    nobs: int

    @classmethod
    def of(cls, block: Floats, origin: Floats) -> Triangular:
        return cls(triangle(block), origin, int(np.count_nonzero(block[:, 0])))

    def __add__(self, other: Triangular) -> Triangular:
        stacked = np.vstack([self.r, other.about(self.origin).r])
        return Triangular(triangle(stacked), self.origin, self.nobs + other.nobs)

    def about(self, origin: Floats) -> Triangular:
        """The factor of the same rows, measured from another origin."""
        r = self.r.copy()
        r[:, 1:] += r[:, :1] * (self.origin - origin)
        return replace(self, r=r, origin=origin)

    def factor(self) -> Triangular:
        return self

    def sums(self, combinations: Floats) -> tuple[Floats, Floats]:
        """The weighted sum, and sum of squares, of each combination of the columns."""
        rotated = self.r @ combinations
        return self.r[:, 0] @ rotated, column_squares(rotated)


@dataclass(frozen=True, eq=False)
class Gram:
    """The cross-products of the weighted rows of [1, X - origin, Y - origin].

    They are `sound` if they are already known to keep ten digits.
    """

    products: Floats
    origin: Floats
    nobs: int
    sound: bool = False

    @classmethod
    def of(cls, block: Floats, origin: Floats) -> Gram:
        # If this overflows, `factor` declines.
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(block.T @ block, origin, int(np.count_nonzero(block[:, 0])))

    def __add__(self, other: Gram) -> Gram:
        return Gram(self.products + other.products, self.origin, self.nobs + other.nobs)

    def factor(self) -> WellConditioned | None:
        """The Cholesky factor, or None if it could hold fewer than ten correct digits."""
        if not (self.sound or self.secures(self)):
            return None
        products, empty = self.products, np.flatnonzero(self.products.diagonal() == 0)
        if len(empty):
            products = products.copy()
            products[empty, empty] = 1
        # The transpose is the same matrix, in the order that LAPACK reads fastest.
        r = np.linalg.cholesky(products.T).T
        r[empty, empty] = 0
        return WellConditioned(r, self.origin, self.nobs)

    def secures(self, whole: Gram) -> bool:
        """Whether these rows of `whole` keep ten digits, with or without any of the others."""
        squares = whole.products.diagonal()
        # A column whose squares underflow to 0 still has products with the others.
        if not np.isfinite(squares).all() or whole.products[squares < _LEAST_SQUARE].any():
            return False
        inverse = divide_or_zero(1, np.sqrt(squares))
        cosines = whole.products * inverse
        cosines *= inverse[:, None]
        shift = np.linalg.norm(cosines) / GRAM_CONDITION_LIMIT
        # Cholesky succeeds on the shifted matrix only if every eigenvalue exceeds the shift.
        shifted = self.products.copy()
        np.fill_diagonal(shifted, np.where(squares > 0, shifted.diagonal() - shift * squares, 1))
        try:
            np.linalg.cholesky(shifted.T)
        except np.linalg.LinAlgError:
            return False
        return True

    def sums(self, combinations: Floats) -> tuple[Floats, Floats]:
        """The weighted sum, and sum of squares, of each combination of the columns."""
        products = self.products @ combinations
        return products[0], np.maximum(np.einsum("ij,ij->j", combinations, products), 0)

    def times(self, vectors: Floats) -> Floats:
        """Rows of `vectors` times the cross-products."""
        return vectors @ self.products

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """The `sums` of the columns themselves."""
        return self.products[0], self.products.diagonal()


@dataclass(frozen=True, eq=False)
class Unreduced:
    """Stands in for the `Gram` of a block that has too few rows to be worth reducing."""

    block: Floats

    @property
    def nobs(self) -> int:
        return int(np.count_nonzero(self.block[:, 0]))

    def sums(self, combinations: Floats) -> tuple[Floats, Floats]:
        values = self.block @ combinations
        return self.block[:, 0] @ values, column_squares(values)

    def times(self, vectors: Floats) -> Floats:
        return vectors @ self.block.T @ self.block

    @property
    def totals(self) -> tuple[Floats, Floats]:
        return self.block[:, 0] @ self.block, column_squares(self.block)


class WellConditioned(Triangular):
    """A factor whose columns, the empty ones aside, are known to be far from dependent."""


Reduction = TypeVar("Reduction", Gram, Triangular)


def reduce_rows(kind: type[Reduction], sample: Sample, rows: Ints | None = None) -> Reduction:
    """Reduce these rows (all by default), a block at a time."""
    count = len(sample) if rows is None else len(rows)
    blocks = list(row_blocks(count, sample.width, cells=max(2**21, 4 * sample.width**2)))
    parts = (
        kind.of(sample.augmented(block if rows is None else rows[block]), sample.origin)
        for block in with_progress(blocks, "Reducing the rows", len(blocks))
    )
    return reduce(lambda total, part: total + part, parts)


def reduce_groups(
    kind: type[Reduction], sample: Sample, groups: Ints, count: int
) -> list[Reduction]:
    """Reduce each of `count` groups of rows, none of them empty, in one pass."""
    totals: dict[int, Reduction] = {}
    is_long = kind is Gram and len(sample) * sample.width**2 > _WORTH_THREADS
    sharing = side_by_side(count) if is_long else nullcontext(map)
    with Progress("Reducing the rows", len(sample)) as progress, sharing as each:
        for blocks in grouped_runs(sample, groups, count):
            parts = each(lambda block: kind.of(block, sample.origin), blocks.values())
            for (group, block), part in zip(blocks.items(), parts, strict=True):
                totals[group] = totals[group] + part if group in totals else part
                progress.advance(len(block))
    return [totals[group] for group in range(count)]


def is_large(sample: Sample) -> bool:
    """Whether reducing by QR would take long enough to try cross-products first."""
    return len(sample) * sample.width**2 > SMALL_WORK


def triangular_factor(sample: Sample) -> Triangular:
    """The factor of all rows, through cross-products where they keep ten digits."""
    quick = reduce_rows(Gram, sample).factor() if is_large(sample) else None
    return quick or reduce_rows(Triangular, sample)
