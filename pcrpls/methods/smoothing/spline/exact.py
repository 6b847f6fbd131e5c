"""The exact smoothing spline, with a knot at every distinct x."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg import kalman
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.points import WeightedPoints
from pcrpls.methods.smoothing.spline.smoother import (
    PointSolution,
    Posterior,
    SearchValues,
    Smoother,
)

# Up to these sizes the interpreter is done before compiled code would have been loaded.
_FEW_KNOTS = 500
_FEW_POINTS = 5000
# The filter takes 1 / lam. This stands for 0: it interpolates to the last digit, without overflow.
_LEAST_LAM = 1e-80


class ExactSmoother(Smoother):
    """The Kalman filter's spline. WeightedPoints may share an x."""

    @cached_property
    def loosest(self) -> float:
        gaps = np.diff(self.used.x) / np.ptp(self.knots)
        gaps = gaps[gaps > 0]
        # The sharpest bend is across three neighbours, and costs about 1 / (least gap^2 x span).
        cheapest = (np.minimum(gaps[:-1], gaps[1:]) ** 2 * (gaps[:-1] + gaps[1:])).min()
        return max(float(1e-6 * self.used.w.min() * cheapest), 1e20 * _LEAST_LAM)

    def scores(self, lams: Floats) -> SearchValues:
        slack, rss, _ = self._scan(lams)
        return SearchValues(slack, rss)

    def press(self, lams: Floats) -> tuple[Floats, Floats]:
        slack, _, press = self._scan(lams)
        return slack, press

    def solve(self, lam: float) -> PointSolution:
        points, length = self.points, np.ptp(self.knots)
        residual, slack, variance, slope, bend = _smooth(points, self.knots, lam)
        derivatives = np.array([points.y - residual, slope / length, bend / length / length])
        curve = Curve.from_derivatives(self.knots, derivatives)
        leverage = points.w * variance
        return PointSolution(curve, ProcessPosterior(points.w), leverage, slack, residual)

    def _scan(self, lams: Floats) -> Floats:
        x, w, y = self.used.x, self.used.w, self.used.y
        scan = _filter(len(self.knots) <= _FEW_KNOTS and len(x) <= _FEW_POINTS).scan
        return np.asarray(scan(_gaps(x, self.knots), y, w, 1 / np.maximum(lams, _LEAST_LAM)))


@dataclass(frozen=True, eq=False)
class ProcessPosterior(Posterior):
    """The total weight at each knot, which is all that the variances depend on."""

    weights: Floats

    def variance(self, knots: Floats, lam: float, x: Floats) -> Floats:
        # A point of no weight changes nothing, and the filter reports on it as on any other.
        everywhere = np.union1d(knots, x)
        w = np.zeros(len(everywhere))
        w[np.searchsorted(everywhere, knots)] = self.weights
        variance = _smooth(WeightedPoints(everywhere, w, np.zeros(len(w))), knots, lam)[2]
        if lam == 0:
            variance[w == 0] = np.inf
        return np.asarray(variance[np.searchsorted(everywhere, x)])


def _smooth(points: WeightedPoints, knots: Floats, lam: float) -> Floats:
    smooth = _filter(len(points.x) <= _FEW_POINTS).smooth
    return np.asarray(smooth(_gaps(points.x, knots), points.y, points.w, 1 / max(lam, _LEAST_LAM)))


def _gaps(x: Floats, knots: Floats) -> Floats:
    return np.asarray(np.pad(np.diff(x), 1) / (knots[-1] - knots[0]))


def _filter(small: bool) -> ModuleType:
    if small:
        return kalman
    from pcrpls.linalg import kalman_compiled

    return kalman_compiled
