"""What the two ways of computing a smoothing spline have in common.

Throughout, lam refers to x scaled to [0, 1].
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.points import WeightedPoints


class SearchValues(NamedTuple):
    """For each lam: the number of weighted points less df, and the residual sum of squares."""

    slack: Floats
    rss: Floats


@dataclass(frozen=True, eq=False)
class Posterior(ABC):
    """The uncertainty of the curve in Wahba's Bayesian model."""

    @abstractmethod
    def variance(self, knots: Floats, lam: float, x: Floats) -> Floats:
        """The variance of the curve at x, for errors of variance 1 at weight 1."""


class PointSolution(NamedTuple):
    """The fit at one lam. For each point: its leverage, 1 less that, and its residual."""

    curve: Curve
    posterior: Posterior
    leverage: Floats
    slack: Floats
    residual: Floats

    @property
    def error(self) -> Floats:
        """Each point's error when it is left out. NaN if the other points do not determine it."""
        return self.residual / np.where(self.slack > 0, self.slack, np.nan)


class Smoother(ABC):
    """Fits one set of points on one set of knots, at any lam."""

    def __init__(self, points: WeightedPoints, knots: Floats) -> None:
        self.points, self.knots, self.used = points, knots, points.weighted()
        # No component of the curve but the line is half fitted at a lam above this.
        self.stiffest = float(points.w.sum()) / 100

    @property
    @abstractmethod
    def loosest(self) -> float:
        """A lam at which the penalty has all but ceased to matter."""

    @abstractmethod
    def scores(self, lams: Floats) -> SearchValues:
        """What df and GCV need."""

    @abstractmethod
    def press(self, lams: Floats) -> tuple[Floats, Floats]:
        """For each lam: the slack, and the weighted sum of squared left-out errors or NaN."""

    @abstractmethod
    def solve(self, lam: float) -> PointSolution:
        """The whole fit."""
