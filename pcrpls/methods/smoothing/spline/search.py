"""Finding lam: for a given df, or at the global minimum of a criterion.

As functions of log(lam), df and the criteria have no pole within pi of the real axis. So a grid of
unit steps shows every dip, and within one step a low polynomial matches them to rounding. A search
is then two passes, each over many lams at once.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import chebpts1

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.smoothing.spline.smoother import Smoother

# For each lam, the df and the criterion.
Criterion = Callable[[Floats], tuple[Floats, Floats]]

_NODES = 16
_MOST_DIPS = 6
# The grid has at least this many lams, for the sake of plots.
_LEAST_GRID = 64
# At this multiple of `stiffest`, df is within 1e-4 of 2.
_STRAIGHT = 1e4


@dataclass(frozen=True, eq=False)
class Profile:
    """A criterion at the lams that were tried, from the straight line to the roughest curve."""

    lam: Floats
    df: Floats
    value: Floats


def profile(smoother: Smoother, criterion: Criterion) -> Profile:
    """The criterion at infinity, and then in even steps of log(lam)."""
    high, low = np.log(smoother.stiffest * _STRAIGHT), np.log(smoother.loosest)
    count = max(_LEAST_GRID, _NODES * int(np.ceil((high - low + 2) / _NODES)))
    lams = np.append(np.inf, np.exp(np.linspace(high, low, count - 1)))
    df, value = criterion(lams)
    known = ~np.isnan(value)
    if not known[0]:
        raise PcrplsError(
            "leaving out one x leaves the curve there undetermined, since it is so far from the "
            'others or outweighs them so. Use criterion="gcv", or all_knots=True.'
        )
    return Profile(lams[known], df[known], value[known])


def minimise(smoother: Smoother, criterion: Criterion, noise: float) -> tuple[float, Profile]:
    """The best lam, and the grid. A criterion below `noise` is as good as 0."""
    grid = profile(smoother, criterion)
    best = int(grid.value.argmin())
    if grid.value[0] <= max(noise, grid.value[best] * (1 + 1e-12)):
        return np.inf, grid
    found = [(float(grid.value[best]), float(grid.lam[best]))]
    for k in _promising_dips(grid.value):
        fit = _interpolant(lambda lams: criterion(lams)[1], grid.lam[k + 1], grid.lam[k - 1])
        found += [(float(fit(t)), float(np.exp(t))) for t in _roots(fit.deriv())]
    return min(found)[1], grid


def lam_for_df(smoother: Smoother, df: float) -> float:
    """The lam at which the fit has this many degrees of freedom."""
    count = len(smoother.used.x)

    def excess(lams: Floats) -> Floats:
        return count - df - smoother.scores(lams).slack

    if df == 2:
        return np.inf
    lams = np.geomspace(smoother.stiffest, smoother.loosest, _NODES)
    over = excess(lams)
    if over[0] >= 0 or over[-1] <= 0:
        most = round(count - smoother.scores(np.zeros(1)).slack[0])
        if not 2 <= df <= most:
            raise PcrplsError(_unreachable(df, most, smoother))
        if df == most:
            return 0.0
        lams = np.geomspace(1e14 * smoother.stiffest, 1e-16 * smoother.loosest, 2 * _NODES)
        over = excess(lams)
        if over[0] >= 0 or over[-1] <= 0:
            return float(lams[0] if over[0] >= 0 else lams[-1])
    while True:
        k = int(np.clip(np.argmax(np.append(over, 1) > 0), 1, len(lams) - 1))
        low, high = lams[k], lams[k - 1]
        if high < 10 * low:
            break
        lams = np.geomspace(high, low, _NODES)
        over = excess(lams)
    fit = _interpolant(excess, low, high)
    return float(np.exp(min([*_roots(fit), *fit.domain], key=lambda t: abs(fit(t)))))


def _unreachable(df: float, most: int, smoother: Smoother) -> str:
    fewer = df > most and len(smoother.knots) < len(smoother.points.x)
    return (
        f"df must lie between 2 (a straight line) and {most} (no smoothing) for these data "
        f"and {len(smoother.knots)} knots, not {df:g}."
        + " For more, raise nknots or use all_knots=True."
        * fewer
    )


def _promising_dips(value: Floats) -> list[int]:
    """The grid's local minima that could reach below its least value between their neighbours."""
    before, here, after = value[1:-2], value[2:-1], value[3:]
    depth = np.maximum(before, after) - here
    dips = np.flatnonzero((here <= before) & (here <= after) & (here - depth < value.min()))
    return [int(k) + 2 for k in dips[np.argsort(here[dips])][:_MOST_DIPS]]


def _interpolant(function: Callable[[Floats], Floats], low: float, high: float) -> Chebyshev:
    """The function as a polynomial in log(lam), between two lams."""
    domain = np.log([low, high])
    nodes = domain.mean() + np.ptp(domain) / 2 * chebpts1(_NODES)
    return Chebyshev.fit(nodes, function(np.exp(nodes)), _NODES - 1, domain)


def _roots(fit: Chebyshev) -> list[float]:
    """Where the polynomial changes sign within its domain."""
    t = np.linspace(fit.domain[0], fit.domain[1], 65)
    values, slope = fit(t), fit.deriv()
    k = np.flatnonzero((values[:-1] > 0) != (values[1:] > 0))
    roots = t[k] + (t[k + 1] - t[k]) * values[k] / (values[k] - values[k + 1])
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(3):
            roots = np.clip(roots - np.nan_to_num(fit(roots) / slope(roots)), t[k], t[k + 1])
    return [float(root) for root in roots]
