"""What each row does to a regression: its influence, and its share of a robust covariance.

A generalised linear model is treated as the weighted least squares of its last iteration.
statsmodels has some of these measures, but refits once for each row, and defines them otherwise
than R for a generalised model. The closed forms are those of Belsley, Kuh and Welsch (1980).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcrpls.arrays import EPS, Floats, Ints

COV_TYPES = "HC0", "HC1", "HC2", "HC3", "cluster"


@dataclass(frozen=True, eq=False)
class Influence:
    """The rows of positive weight, in a fit whose unscaled covariance is `root @ root.T`.

    `q` (rows, rank) is the weighted model matrix times `root`, so its columns are orthonormal.
    `scores` are the working residuals times the roots of the working weights. In least squares
    they, and the `deviance` and `pearson` residuals, are all the weighted residuals.
    `scale` is the dispersion, which leaving out a row does not change if it is a `known_scale`.
    """

    q: Floats
    root: Floats
    scores: Floats
    deviance: Floats
    pearson: Floats
    scale: float
    known_scale: bool

    @classmethod
    def of(
        cls,
        weighted: Floats,
        root: Floats,
        scores: Floats,
        scale: float,
        *,
        deviance: Floats | None = None,
        pearson: Floats | None = None,
        known_scale: bool = False,
    ) -> Influence:
        # Orthonormalising once more tells a leverage of 1 from one near it, whatever the fit lost.
        q = weighted @ root
        polish = np.linalg.inv(np.linalg.cholesky(q.T @ q)).T
        deviance, pearson = (scores if given is None else given for given in (deviance, pearson))
        return cls(q @ polish, root @ polish, scores, deviance, pearson, scale, known_scale)

    @cached_property
    def leverage(self) -> Floats:
        hat = np.vecdot(self.q, self.q)
        return np.where(hat > 1 - 1e4 * EPS, 1.0, hat)

    @cached_property
    def _slack(self) -> Floats:
        """One less the leverage. A row that is fitted whatever its response has no measures."""
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def sigma(self) -> Floats:
        """The residual standard deviation without each row."""
        (n, rank), squares = self.q.shape, self.deviance**2
        rest = np.maximum(squares.sum() - np.nan_to_num(squares / self._slack), 0)
        return np.asarray(np.sqrt(rest / (n - rank - 1 if n - rank > 1 else np.nan)))

    def standardised(self, residuals: Floats) -> Floats:
        return np.asarray(residuals / np.sqrt((self.scale or np.nan) * self._slack))

    @property
    def cooks_distance(self) -> Floats:
        rank = self.q.shape[1] or np.nan
        return self.standardised(self.pearson) ** 2 * self.leverage / (self._slack * rank)

    def measures(self) -> dict[str, Floats]:
        """R's hatvalues, rstandard, rstudent, cooks.distance, dffits and covratio."""
        (n, rank), hat, slack, d = self.q.shape, self.leverage, self._slack, self.deviance
        # Williams (1987): the fall in deviance when a row is left out.
        deleted = np.sign(d) * np.sqrt(d**2 + hat * self.pearson**2 / slack)
        with np.errstate(all="ignore"):
            external = d / (self.sigma * np.sqrt(slack))
            return {
                "leverage": hat,
                "std_resid": self.standardised(d),
                "student_resid": deleted if self.known_scale else deleted / self.sigma,
                "cooks_d": self.cooks_distance,
                "dffits": external * np.sqrt(hat / slack),
                "covratio": 1 / (slack * ((n - rank - 1 + external**2) / (n - rank)) ** rank),
            }

    def dfbetas(self, root: Floats) -> Floats:
        """The change of each coefficient without each row, in its standard errors."""
        directions = root / np.linalg.norm(root, axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            return np.asarray(
                self.q @ directions.T * (self.deviance / (self._slack * self.sigma))[:, None]
            )

    def sandwich(self, cov_type: str, groups: Ints | None = None, linear: bool = True) -> Floats:
        """A square matrix S for which `root @ S` is a root of the robust covariance.

        As in R's vcovCL, only a `linear` model's clusters are corrected for its rank.
        """
        from statsmodels.stats import sandwich_covariance

        (n, rank), power = self.q.shape, {"HC2": 0.5, "HC3": 1}.get(cov_type, 0)
        scores = self.q * (self.scores / self._slack**power)[:, None]
        if n == rank or not np.isfinite(scores).all():
            return np.full((rank, rank), np.nan)
        if groups is None:
            meat = sandwich_covariance.S_white_simple(scores)
            meat *= n / (n - rank) if cov_type == "HC1" else 1
        else:
            count = int(groups.max()) + 1
            meat = sandwich_covariance.S_crosssection(scores, groups) if rank else np.eye(0)
            meat *= count / (count - 1) * ((n - 1) / (n - rank) if linear else 1)
        values, vectors = np.linalg.eigh(meat)
        # With fewer clusters than columns, some variances are exactly 0.
        values[values < rank * EPS * values.max(initial=0)] = 0
        return np.asarray(vectors * np.sqrt(values))
