"""Names for the array types, and the few array idioms that every layer uses."""

import os
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

EPS = float(np.finfo(float).eps)
# For passes over the rows. They are bound by the memory, which a few threads keep busy.
THREADS = min(4, os.cpu_count() or 1)


def divide_or_zero(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, giving 0 where the denominator is 0."""
    top, bottom = np.asarray(numerator, float), np.asarray(denominator, float)
    quotient = np.zeros(np.broadcast(top, bottom).shape)
    np.divide(top, bottom, out=quotient, where=bottom != 0)
    return quotient


def column_squares(matrix: Floats) -> Floats:
    """The sum of squares of each column, without a temporary copy of the matrix."""
    squares: Floats = np.einsum("ij,ij->j", matrix, matrix)
    return squares


def row_blocks(rows: int, width: int, cells: int = 2**21) -> Iterator[slice]:
    """Cut `rows` into slices of about `cells` numbers, to bound the size of temporaries."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
