"""The points that a smoothing spline is fitted to, and R's choice of knots among them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats, Ints, divide_or_zero

# R takes x as equal within this fraction of the interquartile range.
_SAME = 1e-6


@dataclass(frozen=True, eq=False)
class WeightedPoints:
    """Sorted x, with a weight and a response at each."""

    x: Floats
    w: Floats
    y: Floats

    def weighted(self) -> WeightedPoints:
        """Those of positive weight."""
        used = self.w > 0
        return self if used.all() else WeightedPoints(self.x[used], self.w[used], self.y[used])


@dataclass(frozen=True, eq=False)
class Pooled:
    """Rows gathered by their x.

    `points` has the distinct x, with the total weight and the mean y at each. `rows` has every row,
    sorted, at its point's x. `place` gives the point of each row, in the order of the data.
    `within` is the sum of squares of the rows about their points' means.
    """

    points: WeightedPoints
    rows: WeightedPoints
    place: Ints
    within: float
    tolerance: float


def pool(x: Floats, y: Floats, w: Floats, *, exact: bool) -> Pooled:
    """Gather equal x. Unless `exact`, those in one of R's bins are equal, and take the least."""
    order = np.argsort(x)
    # A row of no weight borrows a response, so that a wild one cannot leak in through rounding.
    x, y, w = x[order], np.where(w > 0, y, y[w.argmax()])[order], w[order]
    tolerance = 0.0 if exact else _SAME * _interquartile_range(x)
    bins = np.rint((x - x.mean()) / tolerance) if tolerance > 0 else x
    is_first = np.append(True, bins[1:] != bins[:-1])
    group, place = is_first.cumsum() - 1, np.empty(len(x), np.intp)
    place[order] = group
    if is_first.all():
        points = WeightedPoints(x, w, y)
        return Pooled(points, points, place, 0.0, tolerance)
    # Measured from a point's first row, equal responses have exactly their own mean.
    totals, firsts = np.bincount(group, w).astype(float), y[is_first]
    means = firsts + divide_or_zero(np.bincount(group, w * (y - firsts[group])), totals)
    points, within = WeightedPoints(x[is_first], totals, means), float(w @ (y - means[group]) ** 2)
    return Pooled(points, WeightedPoints(points.x[group], w, y), place, within, tolerance)


def _interquartile_range(ordered: Floats) -> float:
    positions = np.arange(len(ordered))
    low, high = np.interp(np.array([0.25, 0.75]) * positions[-1], positions, ordered)
    return float(high - low)


def knot_count(distinct: int) -> int:
    """R's default number of knots: all below 50, then rising slowly to a little over 200."""
    if distinct < 50:
        return distinct
    if distinct >= 3200:
        return int(200 + (distinct - 3200) ** 0.2)
    return int(2 ** np.interp(distinct, [50, 200, 800, 3200], np.log2([50, 100, 140, 200])))


def spaced_knots(x: Floats, count: int) -> Floats:
    """`count` of the distinct x, at evenly spaced ranks, rounded down as in R."""
    return x[np.linspace(1, len(x), count).astype(np.intp) - 1]
