"""The smoothers of one variable that backfitting applies: `s(x, df)` and `lo(x, span)`.

Each returns a curve on a small basis of cubic pieces, so that it can be written as a matrix.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError
from pcrpls.linalg import bspline
from pcrpls.methods.smoothing.loess.interpolated import (
    InterpolatingSmoother,
    hermite,
    place_vertices,
)
from pcrpls.methods.smoothing.loess.local import Neighbourhoods
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.points import WeightedPoints, knot_count, spaced_knots
from pcrpls.methods.smoothing.spline.reduced import ReducedSmoother
from pcrpls.methods.smoothing.spline.search import lam_for_df

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class SmootherMatrix(NamedTuple):
    """A smoother at fixed weights, which takes a response r to the coefficients `left @ right @ s`.

    s has the weighted sum of r at each distinct x. `covariance` is that of the coefficients, and
    `trace` that of the smoother.
    """

    left: Floats
    right: csr_array
    covariance: Floats
    trace: float


class TermSmoother(ABC):
    """A smoother on the rows' x, whose distinct values are `points`. `place` gives each row's.

    Its curves are cubic between the `knots`. It leaves polynomials of its `degree` as they are.
    """

    knots: Floats
    degree = 1

    def __init__(self, x: Floats) -> None:
        self.points, self.place = np.unique(_six_digits(x), return_inverse=True)

    @abstractmethod
    def basis(self, x: Floats) -> csr_array:
        """The functions (rows, size) whose coefficients the smoother gives."""

    @abstractmethod
    def powers(self) -> Floats:
        """The coefficients (size, degree + 1) of the powers of x, scaled to [0, 1]."""

    @abstractmethod
    def at_knots(self) -> Floats:
        """The matrix that takes coefficients to the value and then the slope at each knot."""

    @abstractmethod
    def matrix(self, weights: Floats) -> SmootherMatrix:
        """The smoother, for these total weights of the points."""


class SplineTermSmoother(TermSmoother):
    """A smoothing spline on R's default knots, whose trace is `df` + 1 at any weights."""

    def __init__(self, x: Floats, df: float) -> None:
        super().__init__(x)
        count = len(self.points)
        if count < 4:
            raise PcrplsError(
                f"a spline needs 4 distinct values, and there are {count}. Use a plain term."
            )
        self.df, self.knots = df, spaced_knots(self.points, knot_count(count))
        most = min(count, len(self.knots) + 2) - 1
        if not 1 <= df <= most:
            raise PcrplsError(
                f"df must lie between 1 (a straight line) and {most} for {count} distinct values, "
                f"not {df:g}."
            )

    def basis(self, x: Floats) -> csr_array:
        interval = bspline.intervals(self.knots, x)
        return _four_in_a_row(
            interval, bspline.values(self.knots, x, interval), len(self.knots) + 2
        )

    def powers(self) -> Floats:
        return bspline.line(self.knots)[:, None] ** np.arange(2)

    def at_knots(self) -> Floats:
        curves = (Curve.from_coef(self.knots, unit) for unit in np.eye(len(self.knots) + 2))
        return np.column_stack([curve.derivatives[:2].T.ravel() for curve in curves])

    def matrix(self, weights: Floats) -> SmootherMatrix:
        spline = ReducedSmoother(WeightedPoints(self.points, weights, 0 * weights), self.knots)
        root = spline.root(lam_for_df(spline, self.df + 1))
        # The bands are Wahba's Bayesian ones, as in R.
        inverse = root @ root.T
        return SmootherMatrix(inverse, self.basis(self.points).T.tocsr(), inverse, self.df + 1)


class LocalTermSmoother(TermSmoother):
    """Interpolated loess on the distinct x, so that its span counts distinct values."""

    def __init__(self, x: Floats, span: float, degree: int) -> None:
        super().__init__(x)
        self.degree, self.near = degree, Neighbourhoods(self.points[:, None], span, degree)
        self.near.check_size("distinct values")
        self.knots = place_vertices(self.points, span)

    def basis(self, x: Floats) -> csr_array:
        cell, values = hermite(self.knots, x)
        return _four_in_a_row(2 * cell, values, 2 * len(self.knots))

    def powers(self) -> Floats:
        powers, width = np.arange(self.degree + 1), np.ptp(self.knots)
        u = (self.knots[:, None] - self.knots[0]) / width
        slopes = powers * u ** np.maximum(powers - 1, 0) / width
        return np.hstack([u**powers, slopes]).reshape(-1, len(powers))

    def at_knots(self) -> Floats:
        return np.eye(2 * len(self.knots))

    def matrix(self, weights: Floats) -> SmootherMatrix:
        local = InterpolatingSmoother(self.near, weights)
        kernels = local.kernel_matrix()
        trace = float((kernels @ self.basis(self.points)).trace())
        right = (kernels * (1 / weights)).tocsr()
        return SmootherMatrix(self.at_knots(), right, local.covariance.toarray(), trace)


@dataclass(frozen=True)
class SplineTerm:
    """`s(x, df)`. Its `column` of the model matrix holds x."""

    name: str
    column: int
    df: float

    degree = 1

    def smoother(self, x: Floats) -> TermSmoother:
        return SplineTermSmoother(x, self.df)


@dataclass(frozen=True)
class LocalTerm:
    """`lo(x, span, degree)`. Its columns of the model matrix, from `column` on, hold x's powers."""

    name: str
    column: int
    span: float
    degree: int

    def smoother(self, x: Floats) -> TermSmoother:
        return LocalTermSmoother(x, self.span, self.degree)


def _six_digits(x: Floats) -> Floats:
    """X to six significant digits, at which R tells values apart; unless that would blur them."""
    size = np.abs(x)
    if size.max() > 100 * np.ptp(x):
        return x
    unit = 10.0 ** (np.floor(np.log10(np.maximum(size, 1e-300))) - 5)
    return np.asarray(np.rint(x / unit) * unit)


def _four_in_a_row(first: Ints, values: Floats, size: int) -> csr_array:
    """A matrix whose rows have `values` (4, rows) from the column `first` on."""
    columns, starts = first[:, None] + np.arange(4), 4 * np.arange(len(first) + 1)
    return scipy.sparse.csr_array((values.T.ravel(), columns.ravel(), starts), (len(first), size))
