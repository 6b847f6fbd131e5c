"""The negative binomial model with an unknown theta (Venables and Ripley, 2002, section 7.4).

The coefficients at a given theta, and theta at given means, are estimated in turn. The two are
nearly independent, so a few rounds are enough.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.methods.regression.glm import GLMEstimate, estimate
from pcrpls.methods.regression.glm_problem import GLMProblem, GLMRows

_MOST_ROUNDS = 50
# The change of theta, in standard errors, at which the rounds end; and the most that is accepted
# after all of them, since the score of a large theta is blurred by rounding.
_SETTLED, _CLOSE = 1e-8, 1e-4


class Theta(NamedTuple):
    """The estimate and its standard error. It is infinite if the counts are not overdispersed."""

    value: float
    se: float


def estimate_with_theta(rows: GLMRows, start: Floats | None = None) -> tuple[GLMEstimate, Theta]:
    found = estimate(rows.with_theta(np.inf), start)
    excess, squares = rows.total(partial(_moments, found))
    if excess <= 0:
        return found, Theta(np.inf, np.nan)
    theta, steps = Theta(squares / excess, np.nan), found.steps
    for done in range(_MOST_ROUNDS):
        previous, theta = theta.value, _best_theta(rows, found, theta.value)
        # The Poisson means may be far from these, and R's start is then the safer one.
        warm = found.uncentred(found.coef) if done or start is not None else None
        found = estimate(rows.with_theta(theta.value), warm)
        steps, change = steps + found.steps, abs(theta.value - previous) / theta.se
        if done and change <= _SETTLED:
            break
    return replace(found, steps=steps, converged=found.converged and change <= _CLOSE), theta


def _best_theta(rows: GLMRows, found: GLMEstimate, theta: float) -> Theta:
    """Newton's method on log theta, kept within the values that are known to enclose the best."""
    low, high = 0.0, np.inf
    for _ in range(_MOST_ROUNDS):
        score, information = rows.total(partial(_derivatives, found, theta))
        low, high = (theta, high) if score > 0 else (low, theta)
        curvature = theta * information - score
        step = np.clip(score / curvature, -2, 2) if curvature > 0 else 2 * np.sign(score)
        theta *= float(np.exp(step))
        if not low <= theta <= high:
            theta = float(np.sqrt(low * high))
        elif curvature > 0 and abs(step) < _CLOSE:
            break
    return Theta(theta, float(information**-0.5) if information > 0 else np.inf)


def _moments(found: GLMEstimate, part: GLMProblem) -> Floats:
    """The variance beyond Poisson's, and the squared means: their ratio estimates 1 / theta."""
    r, mu = part.response, part.mean(part.linear(found.x_mean, found.coef))
    return np.array([r.w @ ((r.y - mu) ** 2 - r.y), r.w @ mu**2])


def _derivatives(found: GLMEstimate, theta: float, part: GLMProblem) -> Floats:
    """The log-likelihood's derivative in theta, and minus its second derivative."""
    r, mu = part.response, part.mean(part.linear(found.x_mean, found.coef))
    digamma, trigamma = scipy.special.digamma, partial(scipy.special.polygamma, 1)
    pull = (mu - r.y) / (mu + theta)
    score = digamma(theta + r.y) - digamma(theta) - np.log1p(mu / theta) + pull
    information = trigamma(theta) - trigamma(theta + r.y) + (pull - mu / theta) / (mu + theta)
    return np.array([r.w @ score, r.w @ information])
