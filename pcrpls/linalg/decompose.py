"""Rank, singular values and independent columns, none of them misled by the columns' units."""

from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import EPS, Bools, Floats, column_squares, divide_or_zero

# The relative error of a stored number. Files often carry 15 digits, so it is above EPS.
ROUNDING = 1e-14
# R's lm calls a column aliased when this little of it is new.
ALIASING = 1e-7
# Past this ratio of column lengths, LAPACK's usual SVD blurs the short columns.
_GRADED = 1e4
# An eigenvalue of X'X that is within this ratio of the largest keeps eleven digits.
SQUARED_CONDITION_LIMIT = 1e5
# Below this many multiplications a decomposition takes no time, so its extra digits are free.
SMALL_WORK = 5e6


class SVD(NamedTuple):
    """x = u diag(d) vt."""

    u: Floats
    d: Floats
    vt: Floats


def svd(x: Floats) -> SVD:
    """The thin SVD, with small singular values accurate even if column lengths differ widely."""
    norms = np.sqrt(column_squares(x))
    if norms.max(initial=0) <= _GRADED * norms[norms > 0].min(initial=np.inf):
        return SVD(*np.linalg.svd(x, full_matrices=False))
    wide = x.shape[0] < x.shape[1]
    # One-sided Jacobi, with row and column pivoting (joba=2) and no cut-off (jobr=0).
    d, u, v, work, _, _ = scipy.linalg.lapack.dgejsv(x.T if wide else x, joba=2, jobr=0, jobp=0)
    d = d * (work[0] / work[1])
    return SVD(v, d, u.T) if wide else SVD(u, d, v.T)


class Axes(NamedTuple):
    """Singular vectors, one a column, and their singular values."""

    vectors: Floats
    d: Floats

    def leading(self, count: int) -> "Axes | None":
        """The first `count`, if they kept their digits in a matrix of cross-products."""
        d = self.d[:count]
        if not 0 < count <= len(d) or not d[-1] ** 2 * SQUARED_CONDITION_LIMIT > d[0] ** 2:
            return None
        return Axes(np.ascontiguousarray(self.vectors[:, :count]), d)


def left_axes(x: Floats) -> Axes | None:
    """The axes of x x', if x is large enough for that to save time. Short ones are blurred."""
    if x.size * len(x) <= SMALL_WORK:
        return None
    values, vectors = np.linalg.eigh(x @ x.T)
    return Axes(vectors[:, ::-1].copy(), np.sqrt(np.maximum(values[::-1], 0)))


def triangle(x: Floats) -> Floats:
    """R of the decomposition x = QR."""
    return np.asarray(np.linalg.qr(x, mode="r"))


def numerical_rank(x: Floats, raw_norms: Floats, nobs: int, most: int) -> int:
    """Count the directions of x, up to `most`, that stand above the rounding of its columns.

    Rounding is relative to a column's length before centring, which `raw_norms` gives.
    """
    if most == 0:
        return 0
    relative = x * divide_or_zero(1, raw_norms)
    p = x.shape[1]
    floor = ROUNDING * (1 + np.sqrt(p / nobs))
    # The squared singular values are much cheaper, and settle the usual, clear case.
    squares = np.linalg.eigvalsh(relative.T @ relative if len(x) > p else relative @ relative.T)
    if squares[-most] > max(1e-11 * squares[-1], 4 * floor**2):
        return most
    values = np.linalg.svd(relative, compute_uv=False)
    noise = floor + 10 * EPS * np.sqrt(max(nobs, p)) * values[0]
    return min(most, int((values > noise).sum()))


def project_out(basis: Floats, vector: Floats) -> tuple[Floats, Floats]:
    """Split a vector into a part orthogonal to `basis`'s orthonormal rows, and its coordinates.

    One pass leaves a rounding error along the basis; a second removes it.
    """
    first = basis @ vector
    vector = vector - first @ basis
    second = basis @ vector
    return vector - second @ basis, first + second


def independent_columns(x: Floats, raw_norms: Floats, most: int) -> Bools:
    """Mark each column, up to `most` of them, that adds something to those before it."""
    least = np.maximum(ALIASING * np.sqrt(column_squares(x)), ROUNDING * raw_norms)
    p = x.shape[1]
    if p <= most and (np.abs(triangle(x).diagonal()) > least).all():
        return np.ones(p, bool)
    kept = np.zeros(p, bool)
    basis, count = np.empty((most, len(x))), 0
    for j in range(p):
        if count == most:
            break
        new, _ = project_out(basis[:count], x[:, j])
        length = np.linalg.norm(new)
        if length > least[j]:
            basis[count], kept[j] = new / length, True
            count += 1
    return kept
