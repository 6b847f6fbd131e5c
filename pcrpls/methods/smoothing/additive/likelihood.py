"""A family and a link on some rows: the deviance, and its derivatives in the linear predictor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.methods.regression.families import FAMILIES, LINKS, Response

# A function of the linear predictor, and its first two derivatives.
Jet: TypeAlias = tuple[Floats | float, Floats | float, Floats | float]


def _power(exponent: float) -> Callable[[Floats, Floats, Floats], Jet]:
    a = exponent - 1
    return lambda eta, _, __: (a / eta, -a / eta**2, 2 * a / eta**3)


def _cloglog(eta: Floats, _: Floats, __: Floats) -> Jet:
    rate = np.exp(np.minimum(eta, 50))
    return 1 - rate, -rate, -rate


def _cauchit(eta: Floats, _: Floats, __: Floats) -> Jet:
    q = 1 + eta**2
    return -2 * eta / q, 2 * (eta**2 - 1) / q**2, 4 * eta * (3 - eta**2) / q**3


# The derivative of the logarithm of the mean's slope, from the predictor, the mean and the slope.
_BENDS: dict[str, Callable[[Floats, Floats, Floats], Jet]] = {
    "identity": lambda *_: (0.0, 0.0, 0.0),
    "log": lambda *_: (1.0, 0.0, 0.0),
    "sqrt": _power(2),
    "inverse": _power(-1),
    "1/mu^2": _power(-0.5),
    "logit": lambda _, mu, slope: (1 - 2 * mu, -2 * slope, 2 * slope * (2 * mu - 1)),
    "probit": lambda eta, *_: (-eta, -1.0, 0.0),
    "cloglog": _cloglog,
    "cauchit": _cauchit,
}
# Each variance is mu^a (1 - mu)^b.
VARIANCE_POWERS = {
    "gaussian": (0, 0),
    "binomial": (1, 1),
    "poisson": (1, 0),
    "Gamma": (2, 0),
    "inverse.gaussian": (3, 0),
    "quasibinomial": (1, 1),
    "quasipoisson": (1, 0),
}


@dataclass(frozen=True, eq=False)
class AdditiveLikelihood:
    """The rows of positive weight."""

    response: Response
    family: str
    link: str

    @property
    def is_canonical(self) -> bool:
        return self.link == FAMILIES[self.family].links[0]

    @property
    def is_quadratic(self) -> bool:
        return self.family == "gaussian" and self.is_canonical

    @property
    def is_unbounded(self) -> bool:
        """Whether every predictor gives a valid mean."""
        return {*LINKS[self.link].limits} >= {*filter(np.isfinite, FAMILIES[self.family].bounds)}

    def start(self) -> tuple[Floats, float]:
        """A predictor near the data, and the constant predictor of their mean."""
        link, means = LINKS[self.link].link, FAMILIES[self.family].start(self.response)
        with np.errstate(all="ignore"):
            near, level = link(means), link(np.asarray(np.average(means, weights=self.response.w)))
        return np.where(np.isfinite(near), near, level), float(level)

    def saturated(self, scale: float) -> tuple[float, float, float]:
        """-2 log-likelihood of a perfect fit, and its two derivatives in log(scale)."""
        r, n = self.response, len(self.response.y)
        if self.family == "Gamma":
            weights, counts = self._distinct_weights
            shape, special = weights / scale, scipy.special
            gap = np.log(shape) - special.digamma(shape)
            value = counts @ (special.gammaln(shape) + shape * (1 - np.log(shape)))
            second = counts @ (shape * (shape * special.polygamma(1, shape) - 1 - gap))
            return 2 * (value + np.log(r.y).sum()), 2 * counts @ (shape * gap), 2 * second
        return n * np.log(scale) + self._saturated_at_one, n, 0.0

    @cached_property
    def _distinct_weights(self) -> tuple[Floats, Floats]:
        weights, counts = np.unique(self.response.w, return_counts=True)
        return weights, counts.astype(float)

    @cached_property
    def _saturated_at_one(self) -> float:
        r, family, special = self.response, FAMILIES[self.family], scipy.special
        if family.free_dispersion:
            spread = 3 * np.log(r.y).sum() if self.family == "inverse.gaussian" else 0
            constant = len(r.y) * np.log(2 * np.pi) * (family.log_likelihood is not None)
            return float(constant + spread - np.log(r.w).sum())

        def stirling(count: Floats) -> Floats:
            return np.asarray(special.gammaln(count + 1) - special.xlogy(count, count) + count)

        if not family.proportions:
            return float(2 * r.w @ stirling(r.y))
        r = r.at((r.y > 0) & (r.y < 1))
        n = r.trials
        return float(2 * r.w / n @ (stirling(n * r.y) + stirling(n * (1 - r.y)) - stirling(n)))


class Weights(NamedTuple):
    """The first and second derivatives of the working weights in the linear predictor."""

    first: Floats
    second: Floats


class Working:
    """The rows at a linear predictor. `deviance` is infinite where the model does not allow it.

    `score` is minus half the deviance's derivative. `newton` is half its second derivative, and
    `fisher` the expectation of that.
    """

    def __init__(self, likelihood: AdditiveLikelihood, eta: Floats) -> None:
        family, link, r = FAMILIES[likelihood.family], LINKS[likelihood.link], likelihood.response
        self.likelihood, self.eta = likelihood, eta
        with np.errstate(all="ignore"):
            mu = link.mean(eta)
            # A mean that underflows to 0 is still a valid one.
            self.mu = mu = np.maximum(mu, 1e-100) if family.counts and link.limits else mu
            deviance = float(r.w @ np.maximum(family.unit_deviance(r.y, mu), 0))
        inside = family.bounds[0] < mu.min() and mu.max() < family.bounds[1]
        allowed = inside and not (link.one_sided and family.bounds[0] == 0 and eta.min() <= 0)
        self.deviance = deviance if allowed and np.isfinite(deviance) else np.inf

    @cached_property
    def variance(self) -> Floats:
        return FAMILIES[self.likelihood.family].variance(self.mu)

    @cached_property
    def slope(self) -> Floats:
        if self.likelihood.link == "logit":
            return self.variance
        return (
            self.mu
            if self.likelihood.link == "log"
            else LINKS[self.likelihood.link].slope(self.eta)
        )

    @cached_property
    def score(self) -> Floats:
        return self._gain * (self.likelihood.response.y - self.mu)

    @cached_property
    def fisher(self) -> Floats:
        return self._gain * self.slope

    @cached_property
    def newton(self) -> Floats:
        if self.likelihood.is_canonical:
            return self.fisher
        return self.fisher - self.score * self._gain_bend[0]

    @cached_property
    def fisher_changes(self) -> Weights:
        (s, s1, _), (c, c1, _) = self._slope_bend, self._gain_bend
        return Weights(self.fisher * (s + c), self.fisher * ((s + c) ** 2 + s1 + c1))

    @cached_property
    def newton_changes(self) -> Weights:
        if self.likelihood.is_canonical:
            return self.fisher_changes
        (first, second), (c, c1, c2) = self.fisher_changes, self._gain_bend
        w, u = self.fisher, self.score
        return Weights(
            first + w * c - u * (c**2 + c1),
            second + first * c + w * (c**2 + 2 * c1) - u * (c**3 + 3 * c * c1 + c2),
        )

    @cached_property
    def _gain(self) -> Floats:
        return self.likelihood.response.w * (self.slope / self.variance)

    @cached_property
    def _slope_bend(self) -> Jet:
        return _BENDS[self.likelihood.link](self.eta, self.mu, self.slope)

    @cached_property
    def _gain_bend(self) -> Jet:
        """The derivative of the logarithm of slope / variance, which a canonical link makes 0."""
        if self.likelihood.is_canonical:
            return 0.0, 0.0, 0.0
        c, c1, c2 = s, s1, _ = self._slope_bend
        powers = VARIANCE_POWERS[self.likelihood.family]
        for power, distance in zip(powers, (self.mu, self.mu - 1), strict=True):
            if power:
                r = self.slope / distance
                r1 = r * (s - r)
                c, c1, c2 = c - power * r, c1 - power * r1, c2 - power * (r1 * (s - 2 * r) + r * s1)
        return c, c1, c2
