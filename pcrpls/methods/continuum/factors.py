"""One continuum factor after another, each among the scores orthogonal to the last.

The search needs G = diag(cost) to be diagonal within the space that is left. Confined to the plane
orthogonal to t, its eigenvalues are the roots of sum(t^2 / (cost - root)), one between each two
costs, and its eigenvectors are t / (cost - root). That takes r^2 steps, not the r^3 of a new
decomposition, and keeps the digits of small eigenvalues. A root is held as its nearer cost and an
offset, so that its distance from every cost is accurate.
"""

import math

import numpy as np

from pcrpls.arrays import EPS, Floats, Ints
from pcrpls.methods.continuum.search import TINY, best_score, dot, normalise

# A handful is usual. This many would reach the smallest possible offset by halving.
MOST_STEPS = 600


def one_side(poles: Floats, t: Floats, x: float, edge: float) -> tuple[float, float, float]:
    """The sum of t^2 / (poles - x), its slope, and what one pole at `edge` would leave of it."""
    value = slope = rest = 0.0
    for i in range(len(t)):
        ratio = t[i] / (poles[i] - x)
        value += ratio * t[i]
        slope += ratio * ratio
        rest += ratio * (poles[i] - edge) * ratio
    return value, slope, rest


def _offset(cost: Floats, t: Floats, near: int, far: int, poles: Floats) -> float:
    """The root between two neighbouring costs, less cost[near]; 0 if it is nearer the other.

    Those two are moved to 0 and 1. Each step replaces all the poles on either side by one there,
    with the same value and slope.
    """
    gap, split = cost[far] - cost[near], max(near, far)
    origin, per_gap, low, high, x = cost[near], 1 / gap, 0.0, 0.5, 0.5
    for i in range(len(t)):
        poles[i] = (cost[i] - origin) * per_gap
    back, front = slice(0, split), slice(split, len(t))
    if far < near:
        back, front = front, back
    for _ in range(MOST_STEPS):
        behind, behind_slope, behind_rest = one_side(poles[back], t[back], x, 0.0)
        ahead, ahead_slope, ahead_rest = one_side(poles[front], t[front], x, 1.0)
        behind, constant = -behind, behind_rest + ahead_rest
        if abs(ahead - behind) <= 4 * EPS * (ahead + behind):
            break
        if ahead > behind:
            high = x
        elif x < 0.5:
            low = x
        elif near < far:
            return 0.0
        a, b = behind_slope * x * x, ahead_slope * (1 - x) ** 2
        linear, radical = constant + a + b, np.sqrt((constant - a + b) ** 2 + 4 * a * b)
        step = 2 * a / (linear + radical) if linear > 0 else (linear - radical) / (2 * constant)
        if abs(step - x) <= 4 * EPS * x or high - low <= 4 * EPS * x:
            break
        x = step if low < step < high else (low + high) / 2
    return float(x * gap)


def _confine(cost: Floats, t: Floats, nearest: Ints, offsets: Floats) -> None:
    """Find the roots, and move t by its rounding to the vector for which they are exact.

    Its eigenvectors are then orthogonal however close the costs (Gu and Eisenstat, 1994).
    """
    size = len(t)
    work = np.empty(size)
    for j in range(size - 1):
        nearest[j], offsets[j] = j, _offset(cost, t, j, j + 1, work)
        if offsets[j] == 0:
            nearest[j], offsets[j] = j + 1, _offset(cost, t, j + 1, j, work)
    squares = np.ones(size)
    for j in range(size - 1):
        pole, offset, below, above = cost[nearest[j]], offsets[j], cost[j], cost[j + 1]
        for i in range(size):
            squares[i] *= (pole - cost[i] + offset) / ((below if j < i else above) - cost[i])
    for i in range(size):
        t[i] = math.copysign(np.sqrt(squares[i]), t[i])


def _eigenvector(cost: Floats, t: Floats, nearest: int, offset: float, out: Floats) -> None:
    pole = cost[nearest]
    for i in range(len(out)):
        out[i] = t[i] * (offset / (cost[i] - pole - offset))
    normalise(out)


def _without_zeros(vector: Floats) -> None:
    for i in range(len(vector)):
        vector[i] = math.copysign(max(abs(vector[i]), TINY), vector[i])


def _without_ties(cost: Floats) -> None:
    """Measure the costs by the least, and part equal ones by their last digit."""
    least = cost[0]
    cost[0] = 1.0
    for i in range(1, len(cost)):
        cost[i] = max(cost[i] / least, cost[i - 1] * (1 + EPS))


def factor_scores(cost: Floats, z: Floats, gamma: float, count: int, rounding: float) -> Floats:
    """The first `count` unit scores, one a row, for a finite gamma.

    Once what is left of z is below `rounding`, any score is as good as another, and the principal
    components of the space that is left follow.
    """
    rank = len(z)
    # Row k of each array is in the coordinates of the rank - k axes that are left for factor k.
    scores, normals = np.zeros((count, rank)), np.zeros((count, rank))
    costs, offsets = np.zeros((count + 1, rank)), np.zeros((count, rank))
    nearest = np.zeros((count, rank), np.int64)
    left, axis = z.copy(), np.empty(rank)
    for i in range(rank):
        costs[0, i] = cost[i]

    found, length = 0, normalise(left)
    while found < count and length > rounding:
        size = rank - found
        here, normal = costs[found, :size], normals[found, :size]
        _without_ties(here)
        _without_zeros(left)
        t = best_score(here, left, gamma)
        for i in range(size):
            scores[found, i] = normal[i] = t[i]
        if found == count - 1:
            break
        _without_zeros(normal)
        _confine(here, normal, nearest[found], offsets[found])
        rest = np.zeros(size - 1)
        for j in range(size - 1):
            _eigenvector(here, normal, nearest[found, j], offsets[found, j], axis[:size])
            costs[found + 1, j] = here[nearest[found, j]] + offsets[found, j]
            rest[j] = dot(left, axis)
        found, left = found + 1, rest
        length *= normalise(left) if gamma > 0 else 0.0
    else:
        for k in range(found, count):
            scores[k, k - found] = 1.0

    for k in range(found - 1, -1, -1):
        _turn_back(costs[k], normals[k], nearest[k], offsets[k], rank - k, scores[k + 1 :])
    return scores


def _turn_back(
    cost: Floats, normal: Floats, nearest: Ints, offsets: Floats, size: int, scores: Floats
) -> None:
    """Take scores from the axes of a plane to the `size` axes of the space around it."""
    turned, axis = np.zeros((len(scores), size)), np.empty(size)
    for j in range(size - 1):
        _eigenvector(cost, normal, nearest[j], offsets[j], axis)
        for k in range(len(scores)):
            along = scores[k, j]
            for i in range(size):
                turned[k, i] += along * axis[i]
    for k in range(len(scores)):
        for i in range(size):
            scores[k, i] = turned[k, i]


STEPS = _offset, _confine, _eigenvector, _without_zeros, _without_ties, _turn_back
