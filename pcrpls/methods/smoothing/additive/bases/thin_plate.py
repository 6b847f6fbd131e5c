"""Thin plate regression splines, "tp" (Wood, 2003).

The full spline has a radial function at every distinct point. Only the k eigenvectors of their
matrix with the greatest eigenvalues are kept. The last columns are the unpenalised plane.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints, column_squares, row_blocks
from pcrpls.data.values import r_number
from pcrpls.linalg.decompose import project_out
from pcrpls.methods.smoothing.additive.bases.base import BasisOptions, SmoothBasis, checked_size
from pcrpls.methods.smoothing.additive.bases.piecewise import PiecewiseCubic

_MOST_KNOTS = 2000
# Distances are taken in blocks that stay in the cache.
_CELLS = 2**15


@dataclass(frozen=True, eq=False)
class ThinPlate(SmoothBasis):
    """Functions of two variables: `radial` weights at sorted knots, plus a `plane` about `centre`.

    `at_knots` has the radial parts there, which spares the sums for most training rows.
    """

    centre: Floats
    knots: Floats
    radial: Floats
    at_knots: Floats
    plane: Floats

    def columns(self, x: Floats) -> Floats:
        x = x - self.centre
        # Complex numbers sort by one coordinate and then the other.
        knots, points = (each[:, 0] + 1j * each[:, 1] for each in (self.knots, x))
        nearest = np.searchsorted(knots[:-1], points)
        columns, others = self.at_knots[nearest], np.flatnonzero(knots[nearest] != points)
        for cut in row_blocks(len(others), len(knots), _CELLS):
            columns[others[cut]] = _radial(x[others[cut]], self.knots) @ self.radial
        return np.asarray(columns + self.plane[0] + x @ self.plane[1:])


def learn(x: Floats, options: BasisOptions) -> SmoothBasis:
    is_curve = x.shape[1] == 1
    knots = np.unique(x)[:, None] if is_curve else np.unique(x, axis=0)
    size = checked_size(options.k, 10 if is_curve else 30, x.shape[1] + 2, len(knots))
    centre = x.mean(axis=0)
    if len(knots) > _MOST_KNOTS:
        knots = knots if is_curve else knots[_order_as_text(knots - centre)]
        knots = np.unique(knots[options.draw(len(knots), _MOST_KNOTS)], axis=0)
    return (_curve if is_curve else _surface)(x, knots, centre, size)


def _order_as_text(points: Floats) -> Ints:
    """The order of the list of pairs from which mgcv draws its sample."""
    return np.argsort(
        [" ".join(r_number(v, shortest=True) for v in row) for row in points.tolist()]
    )


def _curve(x: Floats, knots: Floats, centre: Floats, size: int) -> PiecewiseCubic:
    """In one variable the radial function is |d|^3 / 12, so the basis is of natural splines."""
    gaps, linear = np.diff(knots[:, 0]), np.column_stack([np.ones(len(knots)), knots - centre])
    radial, root = _truncated(lambda v: _cubes(gaps, v)[0], linear, size)
    values, slopes = _cubes(gaps, radial.T)
    values = np.hstack([values.T, linear])
    slopes = np.hstack([slopes.T, np.tile([0.0, 1.0], (len(knots), 1))])
    basis = PiecewiseCubic((root,), knots[:, 0], values, slopes)
    scale = _unit_scale(basis, x)
    return replace(basis, roots=(root * scale,), values=values * scale, slopes=slopes * scale)


def _surface(x: Floats, knots: Floats, centre: Floats, size: int) -> ThinPlate:
    knots = knots - centre
    matrix, linear = np.empty((len(knots),) * 2), np.column_stack([np.ones(len(knots)), knots])
    for rows in row_blocks(len(knots), len(knots), _CELLS):
        # The matrix is symmetric, so half of it is enough.
        matrix[rows, : rows.stop] = _radial(knots[rows], knots[: rows.stop])
    blas = scipy.linalg.blas
    radial, root = _truncated(lambda v: blas.dsymv(1, matrix.T, v), linear, size)
    radial, plane = np.pad(radial, ((0, 0), (0, 3))), np.eye(3, size, size - 3)
    at_knots = blas.dsymm(1, matrix.T, radial)
    scale = _unit_scale(ThinPlate((root,), centre, knots, radial, at_knots, plane), x)
    return ThinPlate(
        (root * scale,), centre, knots, radial * scale, at_knots * scale, plane * scale
    )


def _radial(x: Floats, knots: Floats) -> Floats:
    """r^2 log(r) / (8 pi), for the distance r from each x to each knot."""
    squares, values = (x[:, [j]] - np.ascontiguousarray(knots[:, j]) for j in range(2))
    squares *= squares
    squares += np.square(values, out=values)
    np.log(np.add(squares, 1e-300, out=values), out=values)
    squares *= 1 / (16 * np.pi)
    return np.asarray(np.multiply(values, squares, out=values))


def _cubes(gaps: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The value and slope at each knot of the sum of weights (..., knots) times |d|^3 / 12.

    The third derivative is a step function. Integrating it from each end needs no matrix.
    """
    both, h = np.stack([weights, weights[..., ::-1]]), np.stack([gaps, gaps[::-1]])
    h = h.reshape(2, *[1] * (weights.ndim - 1), -1)
    third = both.cumsum(axis=-1)[..., :-1] * (h / 2)
    second, slope, value = np.zeros((3, *both.shape))
    third.cumsum(axis=-1, out=second[..., 1:])
    (h * (second[..., :-1] + third / 2)).cumsum(axis=-1, out=slope[..., 1:])
    rises = h * (slope[..., :-1] + h * (second[..., :-1] / 2 + third / 6))
    rises.cumsum(axis=-1, out=value[..., 1:])
    return value[0] + value[1, ..., ::-1], slope[0] - slope[1, ..., ::-1]


def _truncated(
    times: Callable[[Floats], Floats], linear: Floats, size: int
) -> tuple[Floats, Floats]:
    """The radial weights (knots, functions) that are orthogonal to the plane, and their penalty."""
    values, vectors = _greatest_eigenpairs(times, len(linear), size)
    vectors *= np.where(vectors[0] < 0, -1, 1)
    products = vectors.T @ linear
    # Symmetric knots make this 0, and rounding would then choose between two mirrored bases.
    if abs(products[0, 0]) < 1e-9:
        products[0, 0] = -1e-100
    # This order of the reflections gives mgcv's columns, on which the scale of sp depends.
    free = np.linalg.qr(products, mode="complete")[0][:, linear.shape[1] :][:, ::-1]
    roughness, directions = np.linalg.eigh(free.T @ (values[:, None] * free))
    root = np.sqrt(np.abs(roughness))[:, None] * directions.T
    return vectors @ free, np.pad(root, ((0, 0), (0, linear.shape[1])))


def _greatest_eigenpairs(
    times: Callable[[Floats], Floats], order: int, count: int
) -> tuple[Floats, Floats]:
    """Those of greatest size, in increasing order, by Lanczos's method with full memory."""
    rng = np.random.default_rng(0)
    basis, diagonal, beside = np.empty((order, order)), np.empty(order), np.empty(order)
    vector: Floats = rng.standard_normal(order)
    check = 2 * count
    for step in range(1, order + 1):
        basis[step - 1] = vector / np.linalg.norm(vector)
        vector, along = project_out(basis[:step], times(basis[step - 1]))
        diagonal[step - 1], beside[step - 1] = along[-1], np.linalg.norm(vector)
        if step in (check, order):
            values, mixes = scipy.linalg.eigh_tridiagonal(diagonal[:step], beside[: step - 1])
            kept = np.sort(np.argsort(-np.abs(values))[:count])
            if (beside[step - 1] * np.abs(mixes[-1, kept]) <= 1e-11 * np.abs(values[kept])).all():
                break
            check += max(4, count // 3)
        if not beside[step - 1]:
            vector = project_out(basis[:step], rng.standard_normal(order))[0]
    return values[kept], basis[:step].T @ mixes[:, kept]


def _unit_scale(basis: SmoothBasis, x: Floats) -> Floats:
    """What brings each column to a root mean square of 1."""
    blocks = row_blocks(len(x), basis.size, 2**17)
    squares = np.sum([column_squares(basis.columns(x[rows])) for rows in blocks], axis=0)
    return np.asarray(np.sqrt(len(x) / squares))
