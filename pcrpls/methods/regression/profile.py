"""Profile-likelihood intervals for the coefficients of a generalised linear model.

A limit is the value at which holding a coefficient, and refitting the others, raises the deviance
by the dispersion times the square of a normal quantile.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.regression.glm import GLMEstimate, estimate
from pcrpls.methods.regression.glm_problem import GLMProblem
from pcrpls.methods.regression.separation import may_be_separated
from pcrpls.progress import with_progress

# A limit further out than this many times the Wald limit's distance counts as infinite.
_FURTHEST = 1000


def profile_limits(problem: GLMProblem, found: GLMEstimate, dispersion: float, z: float) -> Floats:
    """The limits (coefficients, 2), with NaN for an aliased column."""
    limits, kept = np.full((len(found.kept), 2), np.nan), np.flatnonzero(found.kept)
    if not dispersion > 0:
        return limits
    problem = problem.on_columns(found.kept[problem.intercept :])
    coef, root = found.uncentred(found.coef)[kept], found.uncentred(found.root)[kept]
    for j in with_progress(range(len(kept)), "Profiling", len(kept)):
        # How all coefficients move, to first order, while this one moves to its Wald limit.
        wald = root @ root[j] / np.linalg.norm(root[j]) * z * np.sqrt(dispersion)
        for end, move in enumerate([-wald, wald]):
            reach = _reach(problem, found, j, coef, move, z**2 * dispersion)
            limits[kept[j], end] = coef[j] + reach * move[j]
    return limits


def _reach(
    problem: GLMProblem, found: GLMEstimate, j: int, coef: Floats, move: Floats, rise: float
) -> float:
    """The multiple of `move` at which holding coefficient j raises the deviance by `rise`."""
    if problem.intercept and j == 0:
        others = replace(problem, intercept=False)
        column: Floats = np.ones(len(problem.x))
    else:
        own = np.arange(problem.x.shape[1]) == j - problem.intercept
        others, column = problem.on_columns(~own), problem.x[:, own][:, 0]

    separated = may_be_separated(found)

    @cache
    def excess(multiple: float) -> float:
        if multiple == 0:
            return -1
        guess = coef + multiple * move
        held = replace(others, offset=problem.offset + guess[j] * column)
        # Under separation the first-order guess may be far off, and a fit from it may stall.
        starts = [guess, coef, coef * guess[j] / (coef[j] or 1)] if separated else [guess]
        deviances = [_deviance(held, np.delete(start, j)) for start in starts]
        least = min(deviances) if np.isfinite(deviances).any() else _deviance(held, None)
        return min(float(np.sqrt(max(least - found.deviance, 0) / rise)), _FURTHEST) - 1

    low, high = 0.0, 1.0
    while excess(high) < 0:
        low, high = high, 2 * high
        if high > _FURTHEST:
            return np.inf
    return float(scipy.optimize.brentq(excess, low, high, xtol=1e-12, rtol=1e-9))


def _deviance(problem: GLMProblem, start: Floats | None) -> float:
    """The least deviance; infinite if this start gives no valid means."""
    try:
        return estimate(problem, start).deviance
    except PcrplsError:
        return np.inf
