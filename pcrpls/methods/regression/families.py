"""The families and links of a generalised linear model, under R's names."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from pcrpls.arrays import EPS, Bools, Floats, Ints, divide_or_zero

Map = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Link:
    """A link, its inverse `mean`, and that inverse's `slope`.

    `limits` are the means that only an infinite predictor gives. A `one_sided` link has a pole or a
    fold at 0. `statsmodels` is its name there.
    """

    statsmodels: str
    link: Map
    mean: Map
    slope: Map
    limits: tuple[float, ...] = ()
    one_sided: bool = False


def _inside(p: Floats) -> Floats:
    return np.clip(p, EPS, 1 - EPS)


def _logistic(eta: Floats) -> Floats:
    return _inside(1 / (1 + np.exp(-np.maximum(eta, -700))))


def _logistic_slope(eta: Floats) -> Floats:
    odds = np.exp(-np.abs(eta))
    return np.asarray(np.maximum(odds / (1 + odds) ** 2, EPS))


LINKS = {
    "identity": Link("Identity", lambda mu: mu, lambda eta: eta, np.ones_like),
    "log": Link("Log", np.log, np.exp, np.exp, (0,)),
    "sqrt": Link("Sqrt", np.sqrt, np.square, lambda eta: 2 * eta, one_sided=True),
    "inverse": Link(
        "InversePower", np.reciprocal, np.reciprocal, lambda eta: -(eta**-2.0), one_sided=True
    ),
    "1/mu^2": Link(
        "InverseSquared",
        lambda mu: mu**-2.0,
        lambda eta: eta**-0.5,
        lambda eta: -(eta**-1.5) / 2,
        one_sided=True,
    ),
    "logit": Link(
        "Logit",
        lambda mu: scipy.special.logit(mu),
        _logistic,
        _logistic_slope,
        (0, 1),
    ),
    "probit": Link(
        "Probit",
        lambda mu: scipy.special.ndtri(mu),
        lambda eta: _inside(scipy.special.ndtr(eta)),
        lambda eta: np.maximum(np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi), EPS),
        (0, 1),
    ),
    "cloglog": Link(
        "CLogLog",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _inside(-np.expm1(-np.exp(np.minimum(eta, 700)))),
        lambda eta: np.maximum(np.exp(eta - np.exp(np.minimum(eta, 700))), EPS),
        (0, 1),
    ),
    "cauchit": Link(
        "Cauchy",
        lambda mu: np.tan(np.pi * (mu - 0.5)),
        lambda eta: _inside(np.arctan2(1, -eta) / np.pi),
        lambda eta: np.maximum(1 / (np.pi * (1 + eta**2)), EPS),
        (0, 1),
    ),
}


@dataclass(frozen=True, eq=False)
class Response:
    """A response and its prior weights. A binomial y is a proportion of `trials`."""

    y: Floats
    w: Floats
    trials: Floats

    @classmethod
    def of(cls, columns: Floats, weights: Floats | None) -> Response:
        """From one column, or from two that count successes and failures."""
        w = np.ones(len(columns)) if weights is None else weights
        if columns.shape[1] == 1:
            return cls(columns[:, 0], w, w)
        trials = columns.sum(axis=1)
        return cls(divide_or_zero(columns[:, 0], trials), w * trials, trials)

    def unexplained(self, mu: Floats) -> float:
        """The variance of the weighted residuals over that of the response."""
        level = np.average(self.y, weights=self.w)
        residual, total = (np.var(np.sqrt(self.w) * (self.y - mean)) for mean in (mu, level))
        return float(residual / (total or np.nan))

    def at(self, rows: Bools | Ints | slice) -> Response:
        return Response(self.y[rows], self.w[rows], self.trials[rows])


@dataclass(frozen=True)
class Family:
    """A distribution. Its first link is the default.

    Means lie strictly inside `bounds`. A family of `counts` may have responses on them too.
    `log_likelihood` takes the response, the means and the deviance; a quasi family has none.
    It estimates a free dispersion as the deviance over the `size` of the response.
    """

    statsmodels: str
    links: tuple[str, ...]
    bounds: tuple[float, float]
    variance: Map
    unit_deviance: Callable[[Floats, Floats], Floats]
    start: Callable[[Response], Floats]
    log_likelihood: Callable[[Response, Floats, float], float] | None
    counts: bool = False
    free_dispersion: bool = True
    size: Callable[[Response], float] = lambda r: float(r.w.sum())

    @property
    def proportions(self) -> bool:
        return self.bounds[1] == 1


def _binomial_deviance(y: Floats, mu: Floats) -> Floats:
    if ((y == 0) | (y == 1)).all():
        # The usual case takes one logarithm, and no special function.
        return -2 * np.log(y * mu + (1 - y) * (1 - mu))
    return np.asarray(2 * (scipy.special.rel_entr(y, mu) + scipy.special.rel_entr(1 - y, 1 - mu)))


def _binomial_likelihood(r: Response, mu: Floats, _: float) -> float:
    n, k = np.rint(r.trials), np.rint(r.trials * r.y)
    gammaln = scipy.special.gammaln
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) if (n > 1).any() else 0
    return float(r.w / r.trials @ (ways + k * np.log(mu) + (n - k) * np.log1p(-mu)))


def _poisson_likelihood(r: Response, mu: Floats, _: float) -> float:
    if not whole(r.y).all():
        return np.nan
    return float(r.w @ (r.y * np.log(mu) - mu - scipy.special.gammaln(r.y + 1)))


def _gaussian_likelihood(r: Response, _: Floats, deviance: float) -> float:
    n = len(r.y)
    return float(np.log(r.w).sum() - n * (np.log(2 * np.pi * deviance / n) + 1)) / 2


def _gamma_likelihood(r: Response, mu: Floats, deviance: float) -> float:
    shape = r.w.sum() / deviance
    z = shape * r.y / mu
    return float(r.w @ (shape * np.log(z) - z - np.log(r.y) - scipy.special.gammaln(shape)))


def _inverse_gaussian_likelihood(r: Response, _: Floats, deviance: float) -> float:
    total = r.w.sum()
    return -float(total * (1 + np.log(2 * np.pi * deviance / total)) + 3 * r.w @ np.log(r.y)) / 2


def whole(values: Floats, tolerance: float = 1e-7) -> Bools:
    return np.asarray(np.abs(values - np.rint(values)) <= tolerance)


def _binomial(*, quasi: bool) -> Family:
    return Family(
        "Binomial",
        ("logit", "probit", "cloglog", "cauchit", "log"),
        (0, 1),
        lambda mu: mu * (1 - mu),
        _binomial_deviance,
        lambda r: (r.trials * r.y + 0.5) / (r.trials + 1),
        None if quasi else _binomial_likelihood,
        counts=True,
        free_dispersion=quasi,
    )


def _poisson(*, quasi: bool) -> Family:
    return Family(
        "Poisson",
        ("log", "identity", "sqrt"),
        (0, np.inf),
        lambda mu: mu,
        lambda y, mu: 2 * (scipy.special.rel_entr(y, mu) - (y - mu)),
        lambda r: r.y + 0.1,
        None if quasi else _poisson_likelihood,
        counts=True,
        free_dispersion=quasi,
    )


FAMILIES = {
    "gaussian": Family(
        "Gaussian",
        ("identity", "log", "inverse"),
        (-np.inf, np.inf),
        np.ones_like,
        lambda y, mu: (y - mu) ** 2,
        lambda r: r.y,
        _gaussian_likelihood,
        size=lambda r: len(r.y),
    ),
    "binomial": _binomial(quasi=False),
    "poisson": _poisson(quasi=False),
    "Gamma": Family(
        "Gamma",
        ("inverse", "log", "identity"),
        (0, np.inf),
        np.square,
        lambda y, mu: 2 * ((y - mu) / mu - np.log(y / mu)),
        lambda r: r.y,
        _gamma_likelihood,
    ),
    "inverse.gaussian": Family(
        "InverseGaussian",
        ("1/mu^2", "inverse", "log", "identity"),
        (0, np.inf),
        lambda mu: mu**3,
        lambda y, mu: (y - mu) ** 2 / (y * mu**2),
        lambda r: r.y,
        _inverse_gaussian_likelihood,
    ),
    "quasibinomial": _binomial(quasi=True),
    "quasipoisson": _poisson(quasi=True),
}

# It is not among FAMILIES, since it is a family only once its theta is given.
NEGATIVE_BINOMIAL = "negative.binomial"
FAMILY_NAMES = *FAMILIES, NEGATIVE_BINOMIAL


def family_named(name: str, theta: float = np.inf) -> Family:
    """One of `FAMILIES`, or the negative binomial with the variance mu + mu^2 / theta."""
    if name != NEGATIVE_BINOMIAL:
        return FAMILIES[name]
    if np.isinf(theta):
        return FAMILIES["poisson"]

    def unit_deviance(y: Floats, mu: Floats) -> Floats:
        excess = (y + theta) * np.log1p((y - mu) / (mu + theta))
        return np.asarray(2 * (scipy.special.rel_entr(y, mu) - excess))

    def log_likelihood(r: Response, mu: Floats, _: float) -> float:
        ways = -scipy.special.betaln(theta, r.y + 1) - np.log(theta + r.y)
        return float(r.w @ (ways - theta * np.log1p(mu / theta) - r.y * np.log1p(theta / mu)))

    return Family(
        "NegativeBinomial",
        FAMILIES["poisson"].links,
        (0, np.inf),
        lambda mu: mu + mu**2 / theta,
        unit_deviance,
        lambda r: r.y + 0.1,
        log_likelihood,
        counts=True,
        free_dispersion=False,
    )
