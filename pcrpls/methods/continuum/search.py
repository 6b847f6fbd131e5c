"""The global maximum of Stone and Brooks' criterion, for one factor.

Everything is in the coordinates of the principal scores. There the response is z, and a unit
score t needs a direction of squared length t'Gt, where G = diag(cost) holds the inverse
eigenvalues of S, rising from 1. The criterion is then T = (t'z)^2 / (t'Gt)^gamma, and its
stationary points are the t proportional to z / (1 + delta cost) with
delta = gamma / (1 - gamma) / t'Gt.

These are plain loops, for the compiler. Small work goes to `vectorised` instead.
"""

import numpy as np

from pcrpls.arrays import Floats

# No coordinate is let fall below this. Exact zeros then need no case of their own.
TINY = 1e-60
# A bound on the second derivative of `_excess` in log(delta). The logarithms of t't and t'Gt each
# have theirs between -1/2 and 1, whatever the data.
CURVATURE = 1.5
# Two stationary points this close in log(delta) have the same T to 12 digits.
LEAST_STEP = 1e-4
_BISECTIONS = 64


def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def normalise(vector: Floats) -> float:
    """Bring a vector to unit length, in place, and return the length that it had."""
    length = np.sqrt(dot(vector, vector))
    shrink = 1 / length
    for i in range(len(vector)):
        vector[i] *= shrink
    return float(length)


def _excess(cost: Floats, z: Floats, odds: float, delta: float) -> tuple[float, float]:
    """The log of the delta that this delta's score asks for, over delta; and its slope.

    T rises with delta where the excess is positive, and falls where it is negative.
    """
    score = direction = score_kept = direction_kept = 0.0
    for i in range(len(z)):
        kept = 1 / (1 + delta * cost[i])
        square = (z[i] * kept) ** 2
        score += square
        direction += square * cost[i]
        score_kept += square * kept
        direction_kept += square * cost[i] * kept
    slope = 2 * (score_kept / score - direction_kept / direction) - 1
    return np.log(odds / delta * score / direction), slope


def _log_criterion(cost: Floats, z: Floats, gamma: float, delta: float) -> float:
    covariance = score = direction = 0.0
    for i in range(len(z)):
        t = z[i] / (1 + delta * cost[i])
        covariance += t * z[i]
        score += t * t
        direction += t * t * cost[i]
    return float(np.log(covariance**2 / score) - gamma * np.log(direction / score))


def _peak_between(cost: Floats, z: Floats, odds: float, low: float, high: float) -> float:
    middle = (low + high) / 2
    while low < middle < high:
        if _excess(cost, z, odds, middle)[0] > 0:
            low = middle
        else:
            high = middle
        middle = (low + high) / 2
    return middle


def _best_delta(cost: Floats, z: Floats, gamma: float) -> float:
    """For 0 < gamma < 1, where T can have several peaks: visit each, and keep the highest.

    Each step is the longest over which the excess cannot change sign, so none is passed over.
    """
    odds = gamma / (1 - gamma)
    # t'Gt lies between the least and the greatest cost, and that confines every peak.
    delta, last = odds / cost[-1] / 2, 2 * odds
    best, highest = delta, -np.inf
    excess, slope = _excess(cost, z, odds, delta)
    while delta < last:
        away = slope if excess > 0 else -slope
        safe = (away + np.sqrt(away**2 + 2 * CURVATURE * abs(excess))) / CURVATURE
        before, was_rising = delta, excess > 0
        delta *= np.exp(max(safe, LEAST_STEP))
        excess, slope = _excess(cost, z, odds, delta)
        if was_rising and excess <= 0:
            peak = _peak_between(cost, z, odds, before, delta)
            height = _log_criterion(cost, z, gamma, peak)
            if height > highest:
                best, highest = peak, height
    return float(best)


def _best_margin(cost: Floats, z: Floats, gamma: float) -> float:
    """For gamma > 1, how far delta lies below minus the top eigenvalue. T has one peak.

    If z has no part along the top eigenvector, the margin can be 0, with a part along that vector
    added to the factor. `TINY` in place of that zero gives the same factor as a limit.
    """
    low, high = TINY**2, 1 / (gamma - 1)
    for _ in range(_BISECTIONS):
        margin = np.sqrt(low * high)
        shortfall = direction = 0.0
        for i in range(len(z)):
            square = (z[i] * margin / (cost[i] - 1 + margin * cost[i])) ** 2
            shortfall += square * (cost[i] - 1)
            direction += square * cost[i]
        if (gamma - 1) * margin + gamma * shortfall / direction < 1:
            low = margin
        else:
            high = margin
    return high


def best_score(cost: Floats, z: Floats, gamma: float) -> Floats:
    """The unit score that maximises T, for a finite gamma. z has length 1 and no zero."""
    t = np.empty(len(z))
    if gamma < 1:
        delta = _best_delta(cost, z, gamma) if gamma > 0 else 0.0
        for i in range(len(z)):
            t[i] = z[i] / (1 + delta * cost[i])
    elif gamma == 1:
        for i in range(len(z)):
            t[i] = z[i] / cost[i]
    else:
        margin = _best_margin(cost, z, gamma)
        for i in range(len(z)):
            t[i] = z[i] * margin / (cost[i] - 1 + margin * cost[i])
    normalise(t)
    return t


STEPS = normalise, _excess, _log_criterion, _peak_between, _best_delta, _best_margin, best_score
