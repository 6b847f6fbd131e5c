"""The cubic smoothing spline: its criteria, the choice of lam, and all that a fit knows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pcrpls.arrays import EPS, Floats, Ints, divide_or_zero
from pcrpls.linalg import bspline
from pcrpls.methods.smoothing.spline import search as spline_search
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.exact import ExactSmoother
from pcrpls.methods.smoothing.spline.points import Pooled, WeightedPoints
from pcrpls.methods.smoothing.spline.reduced import ReducedSmoother
from pcrpls.methods.smoothing.spline.search import Criterion, Profile
from pcrpls.methods.smoothing.spline.smoother import PointSolution, Posterior, Smoother

CRITERIA = ("gcv", "loo", "loo-ties")


@dataclass(frozen=True, eq=False)
class Smooth:
    """A fitted spline, with what prediction, bands and a summary need.

    Weights are taken at mean 1. `ratio` is R's, which links lam and spar. `tolerance` is the width
    within which x were merged, and `distinct` how many were left. `criteria` has each of `CRITERIA`
    that is known at this lam.
    """

    curve: Curve
    posterior: Posterior
    lam: float
    ratio: float
    df: float
    df_resid: float
    rss: float
    tss: float
    criteria: Mapping[str, float]
    distinct: int
    tolerance: float

    @property
    def spar(self) -> float:
        if self.lam == 0:
            return -np.inf
        return float(1 + (np.log(self.lam) - np.log(self.ratio)) / np.log(256)) / 3


@dataclass(frozen=True, eq=False)
class PointFit:
    """The fit at each distinct x, which grows with the data: R's `x`, `w`, `yin`, `y` and `lev`.

    `place` gives each training row's point, if the rows are known.
    """

    points: WeightedPoints
    fitted: Floats
    leverage: Floats
    place: Ints | None


class SplineProblem:
    """Distinct points and knots, ready to be fitted at any lam.

    The points stand for `nobs` rows, whose sum of squares about them is `within`. Only the
    criterion "loo" needs the rows themselves, which `pooled` has.
    """

    def __init__(
        self,
        points: WeightedPoints,
        knots: Floats,
        nobs: int,
        within: float,
        pooled: Pooled | None = None,
    ) -> None:
        self.points, self.knots, self.nobs, self.within = points, knots, nobs, within
        self.pooled = pooled
        # Rounding errors are then relative to y's spread, and a constant y is fitted exactly.
        self.centre = float(points.y[points.w.argmax()])
        self.smoother = self._smoother(points)
        self.tied_rows = nobs - len(self.smoother.used.x)

    @classmethod
    def of(cls, pooled: Pooled, knots: Floats) -> SplineProblem:
        nobs = int(np.count_nonzero(pooled.rows.w))
        return cls(pooled.points, knots, nobs, pooled.within, pooled)

    def ratio(self) -> float:
        """R's ratio of the traces of X'WX and the penalty, which leaves out five end B-splines."""
        data = bspline.data_diagonal(self.knots, self.points.x, self.points.w)
        # spar is R's own scale, so it keeps R's 0.333 for a third. The fit does not.
        penalty = bspline.penalty_diagonal(self.knots, third=0.333)
        return float(data[2:-3].sum() / penalty[2:-3].sum())

    def lam_for_spar(self, spar: float) -> float:
        with np.errstate(over="ignore"):
            return float(self.ratio() * np.float64(256) ** (3 * spar - 1))

    def lam_for_df(self, df: float) -> float:
        return spline_search.lam_for_df(self.smoother, df)

    def best_lam(self, criterion: str) -> tuple[float, Profile]:
        # The rounding of y as it was stored, and of the fit.
        noise = (4 * EPS * abs(self.centre) + 1e-12 * float(np.ptp(self.smoother.used.y))) ** 2
        return spline_search.minimise(self.smoother, self._criterion(criterion), noise)

    def profile(self, criterion: str) -> Profile:
        return spline_search.profile(self.smoother, self._criterion(criterion))

    def fit(self, lam: float, ratio: float | None = None) -> tuple[Smooth, PointFit]:
        # First, so that its temporaries are gone before the solution takes its memory.
        ratio = self.ratio() if ratio is None else ratio
        solution, w, y = self.smoother.solve(lam), self.points.w, self.smoother.points.y
        residuals, df = solution.residual, float(solution.leverage.sum())
        df_resid = self.tied_rows + float(solution.slack[w > 0].sum())
        rss = self.within + float(w @ residuals**2)
        criteria = {
            "gcv": self.nobs * rss / df_resid**2 if df_resid else np.nan,
            "loo": self._row_press(solution) / self.nobs,
            "loo-ties": (self.within + float(w @ solution.error**2)) / self.nobs,
        }
        if lam == 0 or lam == np.inf:
            df, df_resid = float(round(df)), float(round(df_resid))
        smooth = Smooth(
            solution.curve.plus(self.centre),
            solution.posterior,
            lam,
            ratio,
            df,
            df_resid,
            rss if df_resid else 0.0,
            self.within + float(w @ (y - np.average(y, weights=w)) ** 2),
            {name: value for name, value in criteria.items() if not np.isnan(value)},
            len(w),
            0.0 if self.pooled is None else self.pooled.tolerance,
        )
        place = None if self.pooled is None else self.pooled.place
        return smooth, PointFit(self.points, self.points.y - residuals, solution.leverage, place)

    def _smoother(self, points: WeightedPoints) -> Smoother:
        kind = ExactSmoother if len(self.knots) == len(self.points.x) else ReducedSmoother
        return kind(replace(points, y=points.y - self.centre), self.knots)

    def _criterion(self, name: str) -> Criterion:
        smoother, within = self.smoother, self.within
        if name == "loo" and self.tied_rows:
            # With every row as a point of its own, leaving out a point leaves out one row.
            assert self.pooled is not None
            smoother, within = self._smoother(self.pooled.rows), 0.0
        count = len(smoother.used.x)

        def generalised(lams: Floats) -> tuple[Floats, Floats]:
            slack, rss = smoother.scores(lams)
            return count - slack, self.nobs * (within + rss) / (self.tied_rows + slack) ** 2

        def left_out(lams: Floats) -> tuple[Floats, Floats]:
            slack, press = smoother.press(lams)
            return count - slack, (within + press) / self.nobs

        return generalised if name == "gcv" else left_out

    def _row_press(self, solution: PointSolution) -> float:
        """The sum of squared errors when rows are left out singly. NaN if that is not known."""
        if not self.tied_rows:
            return float(self.points.w @ solution.error**2)
        if self.pooled is None:
            return np.nan
        rows = self.pooled.rows
        at = np.repeat(np.arange(len(self.points.x)), np.bincount(self.pooled.place))
        others = divide_or_zero(self.points.w[at] - rows.w, self.points.w[at])
        slack, error = solution.slack[at], solution.error[at]
        residual = rows.y - self.points.y[at] + solution.residual[at]
        tied = divide_or_zero(residual, slack + solution.leverage[at] * others)
        return float(rows.w @ np.where(others > 0, tied, error) ** 2)
