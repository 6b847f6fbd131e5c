"""Random effects, "re": a column for each combination of levels, with a ridge penalty."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.smoothing.additive.bases.base import (
    MOST_COEFFICIENTS,
    BasisOptions,
    SmoothBasis,
    levels_in,
)


@dataclass(frozen=True, eq=False)
class RandomEffect(SmoothBasis):
    """The indicators of the factors' levels, times the numeric variables.

    `levels` has the positions of the levels that training saw, and is empty for a numeric
    variable. Any other level has no effect.
    """

    levels: tuple[tuple[int, ...], ...]

    has_constant: ClassVar[bool] = False

    def columns(self, x: Floats) -> Floats:
        place, value, stride = np.zeros(len(x), np.intp), np.ones(len(x)), 1
        for column, seen in zip(x.T, self.levels, strict=True):
            if seen:
                place += stride * np.searchsorted(seen[:-1], column)
                value, stride = value * np.isin(column, seen), stride * len(seen)
            else:
                value = value * column
        columns = np.zeros((len(x), self.size))
        columns[np.arange(len(x)), place] = value
        return columns


def learn(x: Floats, options: BasisOptions) -> RandomEffect:
    pairs = zip(x.T, options.factors, strict=True)
    levels = tuple(levels_in(column) if is_factor else () for column, is_factor in pairs)
    size = math.prod(len(seen) or 1 for seen in levels)
    if options.k is not None:
        raise PcrplsError("a random effect has a coefficient for each level, and takes no k.")
    if size > MOST_COEFFICIENTS:
        raise PcrplsError(f"there are {size:,} levels, and the limit is {MOST_COEFFICIENTS:,}.")
    return RandomEffect((np.eye(size),), levels)
