"""A Cholesky factor that gains and loses columns, for the solvers that keep an active set.

The factor is the leading `k` rows and columns of an upper triangular `r`. These are loops over
its rows, so that they run as they are or compiled.
"""

import math

from pcrpls.arrays import Floats


def dot(a: Floats, b: Floats) -> float:
    return float(a.dot(b))


def add_multiple(target: Floats, multiple: float, vector: Floats) -> None:
    target += multiple * vector


def assign(target: Floats, vector: Floats) -> None:
    target[:] = vector


def solve_transposed(r: Floats, k: int, vector: Floats) -> None:
    """Overwrite the vector with R^-T times it."""
    for i in range(k):
        vector[i] /= r[i, i]
        add_multiple(vector[i + 1 : k], -vector[i], r[i, i + 1 : k])


def solve(r: Floats, k: int, vector: Floats) -> None:
    """Overwrite the vector with R^-1 times it."""
    for i in range(k - 1, -1, -1):
        vector[i] = (vector[i] - dot(r[i, i + 1 : k], vector[i + 1 : k])) / r[i, i]


def append(r: Floats, k: int, products: Floats, square: float, least: float) -> bool:
    """Add a column that has these `products` with the others, and this `square`.

    The share of its square that is new is raised to `least`. Returns whether it was above that.
    """
    solve_transposed(r, k, products)
    for i in range(k):
        r[i, k] = products[i]
    new = square - dot(products[:k], products[:k])
    r[k, k] = math.sqrt(max(new, least * square))
    return new > least * square


def delete(r: Floats, k: int, position: int) -> None:
    """Take out a column, and restore the triangle by Givens rotations."""
    for i in range(k):
        row = r[i, max(position, i - 1) : k]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(position, k - 1):
        upper, lower = r[i, i : k - 1], r[i + 1, i : k - 1]
        length = math.hypot(upper[0], lower[0])
        c, s = upper[0] / length, lower[0] / length
        for j in range(len(upper)):
            upper[j], lower[j] = c * upper[j] + s * lower[j], c * lower[j] - s * upper[j]
