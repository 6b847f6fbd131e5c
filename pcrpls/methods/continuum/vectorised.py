"""The factors of all gammas at once, in array operations, for work too small to compile for.

`search` and `factors` explain the mathematics. Here every array has a gamma on its first axis.
"""

from collections.abc import Callable

import numpy as np

from pcrpls.arrays import EPS, Floats, Ints
from pcrpls.methods.continuum.factors import MOST_STEPS
from pcrpls.methods.continuum.search import CURVATURE, LEAST_STEP, TINY

_EIGHTHS = np.linspace(0, 1, 9)
# Around a secant's guess at a root, these shares of the bracket are tried too.
_AROUND = np.outer([-1, 1], [1e-2, 1e-4, 1e-7, 1e-11]).ravel()


@np.errstate(all="ignore")
def factor_scores(cost: Floats, z: Floats, gammas: Floats, count: int, rounding: float) -> Floats:
    """The first `count` unit scores (gammas, count, rank), for finite gammas."""
    costs, left = np.tile(cost, (len(gammas), 1)), np.tile(z, (len(gammas), 1))
    length, scores, planes = _normalise(left), [], []
    for size in range(len(z), len(z) - count, -1):
        # Once nothing is left of z, the principal components of the space that is left follow.
        t, live = np.tile(np.eye(1, size), (len(gammas), 1)), np.flatnonzero(length > rounding)
        here, rest = _without_ties(costs[live]), _without_zeros(left[live])
        t[live] = _best_scores(here, rest, gammas[live])
        scores.append(t[:, None])
        if len(scores) == count:
            break
        axes = np.tile(np.eye(size - 1, size, 1), (len(gammas), 1, 1))
        costs, left = costs[:, 1:], left[:, 1:]
        costs[live], axes[live] = _confine(here, _without_zeros(t[live]))
        left[live] = (axes[live] @ rest[:, :, None])[:, :, 0]
        length *= np.where(gammas > 0, _normalise(left), 0)
        planes.append(axes)
    found = scores.pop()
    while scores:
        found = np.concatenate([scores.pop(), found @ planes.pop()], axis=1)
    return found


def _normalise(vectors: Floats) -> Floats:
    """Bring vectors to unit length, in place, and return the lengths that they had."""
    lengths: Floats = np.sqrt(np.vecdot(vectors, vectors))
    vectors *= 1 / lengths[..., None]
    return lengths


def _without_zeros(vectors: Floats) -> Floats:
    return np.copysign(np.maximum(np.abs(vectors), TINY), vectors)


def _without_ties(cost: Floats) -> Floats:
    cost = cost / cost[:, :1]
    while (tied := cost[:, 1:] < (least := cost[:, :-1] * (1 + EPS))).any():
        cost[:, 1:][tied] = least[tied]
    return cost


def _best_scores(cost: Floats, z: Floats, gamma: Floats) -> Floats:
    """Each gamma's `search.best_score`."""
    t = z / np.where(gamma[:, None] == 1, cost, 1)
    if (below := (gamma > 0) & (gamma < 1)).any():
        t[below] /= 1 + _best_deltas(cost[below], z[below], gamma[below])[:, None] * cost[below]
    if (above := gamma > 1).any():
        margin = _best_margins(cost[above], z[above], gamma[above])[:, None]
        t[above] *= margin / (cost[above] - 1 + margin * cost[above])
    _normalise(t)
    return t


def _best_deltas(cost: Floats, z: Floats, gamma: Floats) -> Floats:
    """Cut the range of log(delta) until each piece has one peak or none, and keep the highest."""
    log_odds, sums = np.log(gamma / (1 - gamma)), np.stack([z**2, z**2 * cost], axis=2)

    def excess(rows: Ints, at: Floats) -> Floats:
        parts = (1 / np.square(1 + np.exp(at)[:, :, None] * cost[rows, None])) @ sums[rows]
        values: Floats = log_odds[rows, None] - at + np.log(parts[:, :, 0] / parts[:, :, 1])
        return values

    rows, low, high = np.arange(len(z)), log_odds - np.log(2 * cost[:, -1]), log_odds + np.log(2)
    peaks = []
    while len(rows):
        at = low[:, None] + (high - low)[:, None] * _EIGHTHS
        values, width = excess(rows, at), (high - low)[:, None] / 8
        before, after, bend = values[:, :-1], values[:, 1:], CURVATURE * width**2
        # The bound on the curvature keeps the excess from turning round, or else from reaching 0.
        settled = (np.abs(after - before) > bend / 2) | (width < LEAST_STEP)
        settled |= (before * after > 0) & (np.minimum(np.abs(before), np.abs(after)) > bend / 8)
        i, j = np.nonzero(settled & (before > 0) & (after <= 0))
        peaks.append((rows[i], at[i, j], at[i, j + 1], (before / (before - after))[i, j]))
        i, j = np.nonzero(~settled)
        rows, low, high = rows[i], at[i, j], at[i, j + 1]

    rows, low, high, guess = map(np.concatenate, zip(*peaks, strict=True))
    deltas = np.exp(_roots(lambda at: excess(rows, at), low, high, guess))
    t = z[rows] / (1 + deltas[:, None] * cost[rows])
    _normalise(t)
    heights = np.log(np.vecdot(t, z[rows]) ** 2) - gamma[rows] * np.log(np.vecdot(t**2, cost[rows]))
    order = np.lexsort((-heights, rows))
    best: Floats = deltas[order[np.searchsorted(rows[order], np.arange(len(z)))]]
    return best


def _best_margins(cost: Floats, z: Floats, gamma: Floats) -> Floats:
    above_one, gamma = cost - 1, gamma[:, None]
    sums = np.stack([z**2 * above_one, z**2 * cost], axis=2)

    def room(at: Floats) -> Floats:
        margin = np.exp(at)
        parts = (1 / np.square(above_one[:, None] / margin[:, :, None] + cost[:, None])) @ sums
        return -np.log((gamma - 1) * margin + gamma * parts[:, :, 0] / parts[:, :, 1])

    low, high = np.full(len(z), np.log(TINY**2)), -np.log(gamma[:, 0] - 1)
    return np.exp(_roots(room, low, high, np.full(len(z), 0.98)))


def _roots(falling: Callable[[Floats], Floats], low: Floats, high: Floats, guess: Floats) -> Floats:
    """Where each of several functions falls through 0. `guess` is a share of the bracket."""
    rows, shares = np.arange(len(low)), np.tile(np.append(_EIGHTHS, _AROUND), (len(low), 1))
    while True:
        shares[:, len(_EIGHTHS) :] = np.clip(guess[:, None] + _AROUND, 0, 1)
        at = low[:, None] + (high - low)[:, None] * np.sort(shares)
        values = falling(at)
        fallen = values <= 0
        fallen[:, 0], fallen[:, -1] = False, True
        j = fallen.argmax(axis=1)
        low, high, before = at[rows, j - 1], at[rows, j], values[rows, j - 1]
        guess = np.fmin(np.fmax(before / (before - values[rows, j]), 0), 1)
        # Over so short a bracket, the secant's own error is below rounding.
        if (high - low).max() < 1e-9:
            roots: Floats = low + (high - low) * guess
            return roots


def _confine(cost: Floats, t: Floats) -> tuple[Floats, Floats]:
    """The costs and the axes (gammas, size - 1, size) of the planes orthogonal to t."""
    size, gaps = cost.shape[1], np.diff(cost)
    from_middle = cost[:, None] - cost[:, :-1, None] - gaps[:, :, None] / 2
    is_lower = ((1 / from_middle) @ t[:, :, None] ** 2)[:, :, 0] > 0
    near, gaps = np.where(is_lower, cost[:, :-1], cost[:, 1:]), np.where(is_lower, gaps, -gaps)
    distances = cost[:, None] - near[:, :, None]
    poles = (distances / gaps[:, :, None]).reshape(-1, size)
    offsets = gaps * _secular_roots(poles, np.repeat(t, size - 1, axis=0)).reshape(gaps.shape)
    distances -= offsets[:, :, None]

    # Move t by its rounding to the vector for which these roots are exact.
    others = np.where(np.tri(size - 1, size, dtype=bool), cost[:, 1:, None], cost[:, :-1, None])
    t = np.copysign(np.sqrt((distances / (cost[:, None] - others)).prod(axis=1)), t)
    axes = t[:, None] * (offsets[:, :, None] / distances)
    _normalise(axes)
    return near + offsets, axes


def _secular_roots(poles: Floats, t: Floats) -> Floats:
    """Each row's root of sum(t^2 / (poles - x)) in (0, 1/2], by the steps of `factors._offset`."""
    terms = np.empty((len(t), 4, t.shape[1]))
    terms[:, 0], terms[:, 1] = poles <= 0, poles > 0
    terms[:, 2], terms[:, 3] = np.minimum(poles, 0), np.maximum(poles - 1, 0)
    roots, rows = np.full(len(t), 0.5), np.arange(len(t))
    x, low, high = roots.copy(), np.zeros(len(t)), roots.copy()
    for _ in range(MOST_STEPS):
        sums = terms @ np.square(t / (poles - x[:, None]))[:, :, None]
        behind_slope, ahead_slope, behind_rest, ahead_rest = sums[:, :, 0].T
        behind, ahead = behind_slope * x - behind_rest, ahead_slope * (1 - x) + ahead_rest
        low, high = np.where(ahead > behind, low, x), np.where(ahead > behind, x, high)
        constant, a, b = behind_rest + ahead_rest, behind_slope * x * x, ahead_slope * (1 - x) ** 2
        linear, radical = constant + a + b, np.sqrt((constant - a + b) ** 2 + 4 * a * b)
        step = np.where(linear > 0, 2 * a / (linear + radical), (linear - radical) / (2 * constant))
        going = np.abs(ahead - behind) > 4 * EPS * (ahead + behind)
        going &= ~(np.abs(step - x) <= 4 * EPS * x) & (high - low > 4 * EPS * x)
        step = np.where((low < step) & (step < high), step, (low + high) / 2)
        roots[rows] = x = np.where(going, step, x)
        if not going.any():
            break
        if going.sum() < len(going) / 2:
            rows, x, low, high, poles, t, terms = (
                v[going] for v in (rows, x, low, high, poles, t, terms)
            )
    return roots
