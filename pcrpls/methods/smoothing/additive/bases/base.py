"""What the fitter knows of a smooth: its columns at any x, and its penalties."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError

# The work grows with the cube of this count, and takes minutes here.
MOST_COEFFICIENTS = 5_000
# The model matrix is held in memory, and then takes 8 GiB.
MOST_CELLS = 2**30
_LARGEST_K = 2_000


@dataclass(frozen=True, eq=False)
class SmoothBasis(ABC):
    """Functions of some variables, as learned from the training rows.

    Each of `roots` is a matrix R with a column for each function, and |R b|^2 is a penalty on
    the coefficients b. A basis that `has_constant` in its span is centred by the model.
    """

    roots: tuple[Floats, ...]

    has_constant: ClassVar[bool] = True

    @property
    def size(self) -> int:
        return int(self.roots[0].shape[1])

    @abstractmethod
    def columns(self, x: Floats) -> Floats:
        """The functions (rows, size) at x (rows, variables), which has no missing value."""

    def function(self, x: Floats, coef: Floats) -> Floats:
        """The one function that has these coefficients."""
        return self.columns(x) @ coef


class BasisOptions(NamedTuple):
    """What a basis is told beside its rows.

    `k` is None for the basis's default. `factors` says which variables are factors.
    `draw(n, size)` draws positions as R does from seed 1.
    """

    k: int | None
    factors: tuple[bool, ...]
    draw: Callable[[int, int], Ints]


def levels_in(column: Floats) -> tuple[int, ...]:
    """The levels that occur in a factor's column, which a subset or a fold may not all have."""
    return tuple(np.unique(column).astype(int).tolist())


def checked_size(k: int | None, default: int, least: int, distinct: int) -> int:
    """The size of a basis, which needs as many distinct points as it has functions."""
    size = default if k is None else k
    if size < least:
        raise PcrplsError(f"k must be at least {least} for this basis, not {size}.")
    if size > distinct:
        advice = f"Give k = {distinct} or less" if distinct >= least else "Use a plain term"
        raise PcrplsError(
            f"k is {size}{' by default' * (k is None)}, but there "
            f"{'is only 1 value' if distinct == 1 else f'are only {distinct} distinct values'}. "
            f"{advice}."
        )
    if size > _LARGEST_K:
        raise PcrplsError(f"k is {size:,}, and the limit is {_LARGEST_K:,}.")
    return size


def quantile_knots(x: Floats, k: int | None, default: int, least: int) -> Floats:
    """Knots at evenly spaced quantiles of the distinct x."""
    distinct = np.unique(x)
    count = checked_size(k, default, least, len(distinct))
    ranks = np.arange(len(distinct))
    return np.asarray(np.interp(np.linspace(0, ranks[-1], count), ranks, distinct))
