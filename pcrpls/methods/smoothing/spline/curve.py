"""A cubic spline that goes on as a straight line beyond its knots."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg import bspline


@dataclass(frozen=True, eq=False)
class Curve:
    """The K `knots`, the K + 2 B-spline coefficients, and g, g' and g'' at the knots (3, K).

    All are in x's own units. The derivatives are kept beside the coefficients, because differences
    of those lose every digit where knots are close.
    """

    knots: Floats
    coef: Floats
    derivatives: Floats

    @classmethod
    def from_coef(cls, knots: Floats, coef: Floats, second: Floats | None = None) -> Curve:
        """The curve with these B-spline coefficients; and g'' at the knots, if that is known."""
        two, three = bspline.spans(knots, 2), bspline.spans(knots, 3)
        before, after = _gaps_around(knots)
        slopes = 3 * np.diff(coef) / three
        first = (after * slopes[:-1] + before * slopes[1:]) / two
        second = 2 * np.diff(slopes) / two if second is None else second
        interval = bspline.intervals(knots, knots)
        covering = coef[interval + np.arange(4)[:, None]]
        level = (bspline.values(knots, knots, interval) * covering).sum(axis=0)
        return cls(knots, coef, np.array([level, first, second]))

    @classmethod
    def from_derivatives(cls, knots: Floats, derivatives: Floats) -> Curve:
        """The curve with this value, slope and second derivative at each knot."""
        (level, first, second), (before, after) = derivatives, _gaps_around(knots)
        inner = level + (after - before) / 3 * first - before * after / 6 * second
        return cls(knots, np.concatenate([level[:1], inner, level[-1:]]), derivatives)

    @property
    def min(self) -> float:
        return float(self.knots[0])

    @property
    def range(self) -> float:
        return float(self.knots[-1] - self.knots[0])

    @property
    def knot_sequence(self) -> Floats:
        """The knots with each end four times, as SciPy wants them; and R, scaled to [0, 1]."""
        return np.pad(self.knots, 3, mode="edge")

    def __call__(self, x: Floats, deriv: int = 0) -> Floats:
        """The curve or a derivative at x. NaN gives NaN."""
        knots, inside = self.knots, np.clip(x, self.knots[0], self.knots[-1])
        i = bspline.intervals(knots, inside)
        left, right = knots[i], knots[i + 1]
        third = (self.derivatives[2, i + 1] - self.derivatives[2, i]) / (right - left)
        # Taylor's series about the nearer knot is exact there, and loses least between.
        nearest = i + (right - inside < inside - left)
        d, (level, first, second) = inside - knots[nearest], self.derivatives[:, nearest]
        if deriv == 2:
            return np.where(np.abs(x - inside) > 0, 0.0, second + d * third)
        slope: Floats = first + d * (second + d * third / 2)
        if deriv == 1:
            return slope
        return np.asarray(
            level + d * (first + d * (second + d * third / 3) / 2) + (x - inside) * slope
        )

    def plus(self, constant: float) -> Curve:
        shift = np.array([[constant], [0.0], [0.0]])
        return Curve(self.knots, self.coef + constant, self.derivatives + shift)


def _gaps_around(knots: Floats) -> tuple[Floats, Floats]:
    gaps = np.pad(np.diff(knots), 1)
    return gaps[:-1], gaps[1:]
