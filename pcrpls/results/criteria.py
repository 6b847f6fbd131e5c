"""Criteria that judge the points of a path from the training fit alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.methods.solver import Baseline

# Below this share of the null RSS a fit is exact, and differs from other such by rounding alone.
_EXACT = 1e-24
# A fit with fewer residual degrees of freedom than this interpolates.
_NO_FREEDOM = 1e-9
CRITERION_RULES = {
    "aic": "least AIC",
    "bic": "least BIC",
    "cp": "least Cp",
    "adjr2": "greatest adjusted R-squared",
    "gcv": "least GCV",
}


@dataclass(frozen=True, eq=False)
class Criteria:
    """Each is (points, responses), and NaN where no degrees of freedom are left to define it."""

    rss: Floats
    df: Floats
    baseline: Baseline
    nobs: int
    intercept: bool

    @property
    def aic(self) -> Floats:
        return self._deviance + 2 * self._count

    @property
    def bic(self) -> Floats:
        return self._deviance + float(np.log(self.nobs)) * self._count

    @property
    def cp(self) -> Floats:
        """The error variance comes from least squares on all columns."""
        freedom = self.nobs - self.intercept - self.baseline.rank
        variance: Floats = self._share(self.baseline.full_rss) / (freedom or np.nan)
        return self._share(self.rss) / variance - self.nobs + 2 * self._count

    @property
    def adjr2(self) -> Floats:
        return 1 - self._share(self.rss) * (self.nobs - self.intercept) / self._freedom

    @property
    def gcv(self) -> Floats:
        return self.nobs * self.rss / self._freedom**2

    def loss(self, name: str) -> Floats:
        """What a rule minimises. Each response counts relative to its null RSS."""
        baseline = self.baseline
        full = self._share(baseline.full_rss).mean(keepdims=True)
        rss = self._share(self.rss).mean(axis=1, keepdims=True)
        pooled = Criteria(
            rss, self.df, Baseline(np.ones(1), full, baseline.rank), self.nobs, self.intercept
        )
        values: Floats = getattr(pooled, name)[:, 0]
        return -values if name == "adjr2" else values

    def _share(self, rss: Floats) -> Floats:
        null = self.baseline.null_rss
        return np.where(null > 0, np.maximum(divide_or_zero(rss, null), _EXACT), 1.0)

    @property
    def _count(self) -> Floats:
        return self.df[:, None] + self.intercept

    @property
    def _freedom(self) -> Floats:
        freedom = self.nobs - self._count
        return np.where(freedom > _NO_FREEDOM, freedom, np.nan)

    @property
    def _deviance(self) -> Floats:
        return np.where(np.isnan(self._freedom), np.nan, self.nobs * np.log(self._share(self.rss)))


@dataclass(frozen=True, eq=False)
class Freedom:
    """The degrees of freedom of the slopes at each point, and the two ends of any path."""

    df: Floats
    baseline: Baseline
