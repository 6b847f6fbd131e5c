"""The means and spreads of the columns, without their products with each other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from pcrpls.arrays import Bools, Floats, divide_or_zero, row_blocks
from pcrpls.linalg.decompose import ROUNDING
from pcrpls.linalg.problem import GREATEST_SD, LEAST_SD
from pcrpls.linalg.sample import Scaling

# If centring leaves less than this share of a mean square, the variance has lost digits.
_LEAST_LEFT = 1e-4
# So many numbers stay in the cache while they are shifted, summed and squared.
_CACHED = 2**15


@dataclass(frozen=True, eq=False)
class ColumnMoments:
    """Weighted means (sets, columns) of the columns less `origin`, and of their squares.

    Each set of rows has `nobs` (sets, 1) of positive weight.
    """

    origin: Floats
    shift: Floats
    squares: Floats
    nobs: Floats

    @classmethod
    def of(cls, columns: Floats, origin: Floats, weights: Floats) -> ColumnMoments:
        """One pass over the columns, for each set's `weights` (sets, rows)."""
        shares = divide_or_zero(weights, weights.sum(axis=1, keepdims=True))
        shift, squares = np.zeros((2, len(weights), len(origin)))
        for rows, part in _tiles(columns, _CACHED * min(len(weights), 4)):
            tile = columns[rows, part] - origin[part]
            shift[:, part] += shares[:, rows] @ tile
            squares[:, part] += shares[:, rows] @ np.square(tile, out=tile)
        return cls(origin, shift, squares, np.sign(weights).sum(axis=1, keepdims=True))

    @cached_property
    def mean(self) -> Floats:
        return self.origin + self.shift

    @property
    def remainder(self) -> Floats:
        """What `mean` lost in rounding."""
        return self.origin - self.mean + self.shift

    @cached_property
    def variance(self) -> Floats:
        """The mean square about the mean."""
        return self.squares - self.shift**2

    @cached_property
    def sd(self) -> Floats:
        """Exactly 0 for a column that varies only by rounding, as in a `Problem`."""
        sd: Floats = np.sqrt(np.abs(self.variance) * (self.nobs / np.maximum(self.nobs - 1, 1)))
        sd[sd <= ROUNDING * np.abs(self.mean)] = 0
        return sd

    @property
    def sound(self) -> Bools:
        """The sets whose spreads keep their digits, and are neither too small nor too large."""
        usual = self.variance > np.maximum(_LEAST_LEFT * self.squares, LEAST_SD**2)
        usual |= self.squares == 0
        sound: Bools = usual.all(axis=1) & (self.squares < GREATEST_SD**2 / 2).all(axis=1)
        return sound

    def underflows(self, columns: Floats) -> bool:
        """Whether some column varies, but too little for its squares to show it."""
        flat = np.flatnonzero(self.squares[0] == 0)
        difference = np.abs(columns[:, flat] - self.origin[flat])
        return bool(difference[difference < LEAST_SD].any())

    def multiplier(self, scaling: Scaling) -> Floats:
        """What each column is multiplied by in a fit. One that carries nothing gets 0."""
        if scaling.scale:
            return divide_or_zero(1, self.sd**scaling.power)
        return np.sign(self.sd) if scaling.center else np.ones_like(self.sd)


def _tiles(matrix: Floats, cells: int) -> Iterator[tuple[slice, slice]]:
    """Blocks of about so many cells, long in the direction in which the memory runs."""
    n, p = matrix.shape
    width = cells // min(n, 2**13) if matrix.strides[0] < matrix.strides[1] else min(p, 2**10)
    return product(row_blocks(n, min(width, p), cells), row_blocks(p, 1, width))
