"""The elastic net on a few columns, by Newton's method on the active set.

With the active columns and their signs fixed, the objective is smooth. A step that would take a
slope through 0 stops there and drops the column, and a column joins when its gradient exceeds its
penalty. The Hessian's Cholesky factor is updated as that happens, and is renewed only when
progress slows. These are loops over columns, so that they run as they are or compiled.
"""

from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.methods.penalised import cholesky

GAUSSIAN, BINOMIAL, POISSON = 0, 1, 2
# A step that moves no slope by more than this share of the largest is the last.
TOLERANCE, _ROUGH = 3e-8, 1e-5
# This share is added to the Hessian's diagonal, so that dependent columns still give a step.
_DAMPING = 1e-12
# Changes in the objective below this share of its terms are rounding.
_ROUNDING = 1e-14
# Slopes are on standardised columns, so that one below this is as good as 0.
_LEAST_SLOPE = 1e-4
# A fit that takes more steps than this has no minimum.
_MOST_STEPS = 500


class NetRows(NamedTuple):
    """What the likelihood needs of the rows.

    `saturated` is the loss of a perfect fit, from which the deviance is measured.
    """

    family: int
    y: Floats
    w: Floats
    offset: Floats
    saturated: float


class ActiveSet(NamedTuple):
    """Columns `xt` (columns, rows), and Newton's method on them, which may be left and resumed.

    `counts` holds the number of `active` columns, and the steps lost to an old Hessian. `r` is
    the factor of their Hessian, for the rows' `curvature` and the ridge penalties `ridge`.
    """

    xt: Floats
    slopes: Floats
    signs: Floats
    active: Ints
    counts: Ints
    r: Floats
    curvature: Floats
    ridge: Floats


def evaluate(rows: NetRows, eta: Floats) -> tuple[float, Floats, Floats]:
    """Half the deviance; and for each row, minus its first derivative in eta, and its second."""
    y, w = rows.y, rows.w
    if rows.family == GAUSSIAN:
        residual = y - eta
        return cholesky.dot(w * residual, residual) / 2, w * residual, w
    if rows.family == POISSON:
        mean = np.exp(np.minimum(eta, 300.0))
        return cholesky.dot(w, mean - y * eta) - rows.saturated, w * (y - mean), w * mean
    # In terms of the less likely class, whose probability keeps its digits.
    odds, side = np.exp(-np.abs(eta)), np.copysign(1.0, eta)
    rare, gap = odds / (1 + odds), y - (1 + side) / 2
    loss = cholesky.dot(w, np.log1p(odds) - gap * eta) - rows.saturated
    return loss, w * (gap + side * rare), w * rare * (1 - rare)


def objective(
    rows: NetRows, s: ActiveSet, l1: Floats, l2: Floats
) -> tuple[float, float, Floats, Floats]:
    """The penalty at the state's slopes, and what `evaluate` gives there."""
    eta, penalty = rows.offset.copy(), 0.0
    for j in range(len(s.slopes)):
        if s.slopes[j] != 0:
            cholesky.add_multiple(eta, s.slopes[j], s.xt[j])
            penalty += l1[j] * abs(s.slopes[j]) + l2[j] * s.slopes[j] ** 2 / 2
    loss, residual, curvature = evaluate(rows, eta)
    return penalty, loss, residual, curvature


def renew(s: ActiveSet, curvature: Floats, l2: Floats) -> None:
    """Factor the Hessian of the active columns afresh."""
    k, root = s.counts[0], np.sqrt(curvature)
    s.counts[1] = 0
    cholesky.assign(s.curvature, curvature)
    cholesky.assign(s.ridge, l2)
    if k:
        weighted = np.empty((k, len(root)))
        for i in range(k):
            cholesky.assign(weighted[i], s.xt[s.active[i]] * root)
        hessian = weighted @ weighted.T
        for i in range(k):
            hessian[i, i] = hessian[i, i] * (1 + _DAMPING) + l2[s.active[i]] + 1e-300
        lower = np.linalg.cholesky(hessian)
        for i in range(k):
            for j in range(i, k):
                s.r[i, j] = lower[j, i]


def admit(s: ActiveSet, gradient: Floats, l1: Floats, noise: float) -> int:
    """Let the columns join whose gradients exceed their penalties most. Returns how many did.

    Of many collinear columns that exceed them together, few will stay. So few join at a time.
    """
    products, before = np.empty(len(s.r)), s.counts[0]
    for k in range(before, min(before + 2 + before // 8, len(s.r))):
        column, most = -1, noise
        for j in range(len(gradient)):
            if s.signs[j] == 0 and abs(gradient[j]) - l1[j] > most:
                column, most = j, abs(gradient[j]) - l1[j]
        if column < 0:
            break
        weighted = s.xt[column] * s.curvature
        for i in range(k):
            products[i] = cholesky.dot(s.xt[s.active[i]], weighted)
        square = cholesky.dot(s.xt[column], weighted) + s.ridge[column] + 1e-300
        cholesky.append(s.r, k, products, square, _DAMPING)
        s.active[k], s.signs[column], s.counts[0] = column, np.sign(gradient[column]), k + 1
    return int(s.counts[0] - before)


def step(s: ActiveSet, gradient: Floats, l1: Floats, l2: Floats) -> float:
    """Move to the least of the quadratic model, dropping the columns that reach 0 on the way.

    Returns about twice the fall in the objective that the model expects.
    """
    k, expected = s.counts[0], 0.0
    pull, move = np.empty(k), np.empty(k)
    for i in range(k):
        j = s.active[i]
        pull[i] = gradient[j] - l1[j] * s.signs[j] - l2[j] * s.slopes[j]
    while True:
        cholesky.assign(move, pull)
        cholesky.solve_transposed(s.r, k, move)
        cholesky.solve(s.r, k, move)
        share, leaving = 1.0, -1
        for i in range(k):
            j = s.active[i]
            if l1[j] > 0 and move[i] * s.signs[j] < 0 and abs(s.slopes[j] / move[i]) < share:
                share, leaving = abs(s.slopes[j] / move[i]), i
        for i in range(k):
            s.slopes[s.active[i]] += share * move[i]
            expected += share * move[i] * pull[i]
            pull[i] *= 1 - share
        if leaving < 0:
            return expected
        s.slopes[s.active[leaving]] = s.signs[s.active[leaving]] = 0
        cholesky.delete(s.r, k, leaving)
        k = s.counts[0] = k - 1
        for i in range(leaving, k):
            s.active[i], pull[i] = s.active[i + 1], pull[i + 1]


def reactivate(s: ActiveSet) -> None:
    """Make the active columns those whose slopes are not 0. The factor must then be renewed."""
    s.counts[0] = 0
    for j in range(len(s.slopes)):
        s.signs[j] = np.sign(s.slopes[j])
        if s.signs[j] != 0:
            s.active[s.counts[0]] = j
            s.counts[0] += 1
    s.counts[1] = _MOST_STEPS


def minimise(rows: NetRows, s: ActiveSet, l1: Floats, l2: Floats, residual: Floats) -> float:
    """Move the slopes to the minimum, and fill in the weighted residuals there.

    Returns the deviance, or NaN if no minimum was found.
    """
    # A slope that a huge ridge penalty makes tiny still needs its digits.
    gradient, scale = np.empty(len(l1)), 1 + l2
    penalty, loss, current, curvature = objective(rows, s, l1, l2)
    last, fresh = np.inf, False
    for count in range(_MOST_STEPS):
        # Renewing costs about as much as a step for every dozen columns.
        if s.counts[1] > s.counts[0] // 12 or (not fresh and count > 7):
            renew(s, curvature, l2)
            fresh = True
        for j in range(len(l1)):
            gradient[j] = cholesky.dot(s.xt[j], current)
        noise = _ROUNDING * (abs(loss) + penalty + abs(rows.saturated))
        joined = admit(s, gradient, l1, 1e-13 * np.sqrt(cholesky.dot(current, current)))
        start, value = s.slopes.copy(), penalty + loss
        expected = step(s, gradient, l1, l2)
        move = s.slopes - start
        size = np.abs(move * scale).max() / max(np.abs(s.slopes * scale).max(), _LEAST_SLOPE)
        # On ill-conditioned columns, rounding keeps the steps from shrinking further.
        stalled = fresh and last / 2 < size < _ROUGH and expected < 1e-6 * noise
        if size <= TOLERANCE or stalled:
            cholesky.assign(residual, current)
            return 2 * (loss - cholesky.dot(gradient, move))

        penalty, loss, current, curvature = objective(rows, s, l1, l2)
        share = 1.0
        while not penalty + loss <= value + noise and share > 1e-30:
            share /= 4
            cholesky.assign(s.slopes, start + share * move)
            penalty, loss, current, curvature = objective(rows, s, l1, l2)
        if share < 1:
            reactivate(s)
        s.counts[1] += count >= 2 and not joined and not fresh
        last, fresh = size, False
    return np.nan


def follow(
    rows: NetRows,
    s: ActiveSet,
    l1: Floats,
    l2: Floats,
    lam: Floats,
    slopes: Floats,
    residuals: Floats,
) -> Floats:
    """Fill in the slopes and residuals at each lam, and return the deviances.

    The first two rows of `slopes` and entries of `lam` are those of the fits before.
    """
    deviance = np.full(len(residuals), np.nan)
    for i in range(2, len(lam)):
        # Start on the line through the last two fits, as far as that keeps the signs.
        fall, fall_before = lam[i - 1] - lam[i], lam[i - 2] - lam[i - 1]
        for j in range(len(l1) if 0 < fall < 2 * fall_before else 0):
            ahead = slopes[i - 1, j] + fall / fall_before * (slopes[i - 1, j] - slopes[i - 2, j])
            if ahead * s.signs[j] > 0:
                s.slopes[j] = ahead
        deviance[i - 2] = minimise(rows, s, lam[i] * l1, lam[i] * l2, residuals[i - 2])
        if np.isnan(deviance[i - 2]):
            break
        cholesky.assign(slopes[i], s.slopes)
    return deviance
