"""Rows of numbers, and the choice of how to centre and scale them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcrpls.arrays import Floats, Ints, row_blocks


@dataclass(frozen=True)
class Scaling:
    """Whether to centre X and Y, and whether to divide X by its standard deviations.

    `pareto` scaling divides by their roots instead.
    """

    center: bool = True
    scale: bool = False
    pareto: bool = False

    @property
    def power(self) -> float:
        return 0.5 if self.pareto else float(self.scale)

    def divisors(self, sd: Floats) -> Floats:
        """What columns of these standard deviations are divided by: 1 if they are constant."""
        return np.where(sd > 0, sd**self.power, 1.0)


@dataclass(frozen=True, eq=False)
class Sample:
    """Predictors (n, p), responses (n, q) and a weight for each row.

    `extra` carries further columns that one method needs row by row. A linear method has
    its `offset` taken from `y` already.
    """

    x: Floats
    y: Floats
    weights: Floats
    extra: Floats | None = None
    offset: Floats | None = None

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def nobs(self) -> int:
        """As in R's lm, a row of weight zero does not count."""
        return int(np.count_nonzero(self.weights))

    @property
    def width(self) -> int:
        """The number of columns in [1, X, Y]."""
        return 1 + int(self.x.shape[1] + self.y.shape[1])

    @cached_property
    def unit_weights(self) -> Floats:
        """The weights, taken at mean 1."""
        weights: Floats = self.weights * (self.nobs / self.weights.sum())
        return weights

    @cached_property
    def origin(self) -> Floats:
        """A typical row of [X, Y], to subtract before anything is multiplied.

        Each entry is a value that occurs in its column, so a constant column becomes exactly 0.
        """
        counted = np.flatnonzero(self.weights)
        # On wide data, sorting many rows would take longer than the fit.
        enough = min(64, max(5, 2**16 // self.width))
        rows = counted[:: max(1, len(counted) // enough)]
        ordered = np.sort(np.hstack([self.x[rows], self.y[rows]]), axis=0)
        return np.array(ordered[len(rows) // 2])

    @cached_property
    def x_shift(self) -> Floats:
        """The weighted mean of X, less the origin."""
        p = self.x.shape[1]
        parts = (
            self.unit_weights[rows] @ (self.x[rows] - self.origin[:p])
            for rows in row_blocks(len(self), p)
        )
        return sum(parts, np.zeros(p)) / self.nobs

    def take(self, rows: Ints) -> Sample:
        extra, offset = (None if v is None else v[rows] for v in (self.extra, self.offset))
        return Sample(_rows_of(self.x, rows), self.y[rows], self.weights[rows], extra, offset)

    def augmented(self, rows: Ints | slice) -> Floats:
        """These rows of [1, X, Y], less the origin and times the root of their weights."""
        weights, p = self.weights[rows], self.x.shape[1]
        block = np.empty((len(weights), self.width), order="F" if np.isfortran(self.x) else "C")
        block[:, 0] = 1
        np.subtract(self.x[rows], self.origin[:p], out=block[:, 1 : 1 + p])
        np.subtract(self.y[rows], self.origin[p:], out=block[:, 1 + p :])
        if (weights != 1).any():
            block *= np.sqrt(weights)[:, None]
        return block


def _rows_of(x: Floats, rows: Ints) -> Floats:
    """Indexing would turn a matrix that is stored by columns, which takes five times as long."""
    return x.T.take(np.arange(len(x))[rows], axis=1).T if np.isfortran(x) else x[rows]
