"""What least squares and generalised linear models know alike."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError, quoted, warn
from pcrpls.linalg.decompose import triangle
from pcrpls.methods.regression.influence import Influence
from pcrpls.results.collinearity import Collinearity
from pcrpls.results.stats.inference import InferenceState


@dataclass(frozen=True, eq=False)
class RobustCovariance:
    """`root` (params, rank) is a root of the covariance of the centred coefficients."""

    cov_type: str
    root: Floats
    clusters: int = 0


@dataclass(frozen=True, eq=False)
class RegressionState(InferenceState):
    """A fit in terms of the intercept (if any) and the columns less `x_mean`.

    An aliased column has zeros in `centred_coef` and in the roots.
    """

    _: KW_ONLY
    robust: RobustCovariance | None = None

    @property
    @abstractmethod
    def x_mean(self) -> Floats: ...

    @property
    @abstractmethod
    def kept(self) -> Bools:
        """Which of the coefficients are not aliased."""

    @property
    @abstractmethod
    def centred_coef(self) -> Floats: ...

    @property
    @abstractmethod
    def unscaled_root(self) -> Floats:
        """A root (params, rank) of the inverse of the weighted cross-products."""

    @property
    @abstractmethod
    def dispersion(self) -> Floats:
        """The covariance (responses, responses) of the errors."""

    @property
    @abstractmethod
    def prior_weights(self) -> Floats:
        """One for each row kept. Binomial trials count among them."""

    @property
    @abstractmethod
    def working(self) -> tuple[Floats, Floats]:
        """The roots of the working weights, and the working residuals, of the rows `used`."""

    @abstractmethod
    def influence(self) -> Influence:
        """The leverages and residuals of the rows `used`."""

    @property
    def rank(self) -> int:
        return int(self.kept.sum())

    @property
    def df_resid(self) -> int:
        return self.nobs - self.rank

    @property
    def has_intercept(self) -> bool:
        return self.design.intercept

    @property
    def used(self) -> Bools:
        """The rows of positive weight, among those kept."""
        return self.prior_weights > 0

    def check_one_response(self, wanted: str) -> None:
        if len(self.responses) > 1:
            raise PcrplsError(
                f"{wanted} takes one response, and the fit has {quoted(self.responses)}. "
                "Fit each of them alone."
            )

    # The covariance.

    def centred(self, x: Floats) -> Floats:
        """Rows of the design, in the terms of `centred_coef`."""
        return np.hstack([np.ones((len(x), int(self.has_intercept))), x - self.x_mean])

    def uncentred(self, rows: Floats) -> Floats:
        """Rows for the coefficients, moved to the data's own origin, with NaN where aliased."""
        rows = rows.copy()
        if self.has_intercept:
            rows[0] -= self.x_mean @ rows[1:]
        return np.where(self.kept[:, None], rows, np.nan)

    @property
    def covariance_root(self) -> Floats:
        """A root of the covariance of `centred_coef`, which is the robust one if there is one."""
        if self.robust:
            return self.robust.root
        return np.asarray(self.unscaled_root * np.sqrt(self.dispersion[0, 0]))

    @property
    def covariance(self) -> Floats:
        root = self.uncentred(self.robust.root if self.robust else self.unscaled_root)
        return root @ root.T if self.robust else np.kron(self.dispersion, root @ root.T)

    @property
    def standard_errors(self) -> Floats:
        root = self.uncentred(self.robust.root if self.robust else self.unscaled_root)
        variances = np.where(self.kept, (root**2).sum(axis=1), np.nan)
        return np.asarray(
            np.sqrt(np.outer(variances, 1 if self.robust else self.dispersion.diagonal()))
        )

    def profile_limits(self, alpha: float) -> tuple[Floats, Floats]:
        """The profile of least squares is a parabola, so its limits are Wald's."""
        return self.limits(alpha)

    def warn_if_robust(self) -> None:
        if self.robust:
            warn(
                f"this table's tests take no account of cov_type={self.robust.cov_type!r}. "
                "For a test that does, use f_test()."
            )

    # The rows and the terms.

    def by_used_row(self, values: Floats, columns: Any) -> pd.DataFrame:
        """Label (rows used, columns). As in R, a row of weight zero is not listed."""
        every = np.full((len(self.used), values.shape[1]), np.nan)
        every[self.used] = values
        listed = self.padded(self.used.astype(float))[0] != 0
        padded, index = self.padded(every)
        return pd.DataFrame(padded[listed], index[listed], columns)

    def influence_columns(self, mean_weight: float = 1) -> dict[str, Floats]:
        """The columns of broom's augment. Leaving out a row of weight zero changes nothing."""
        influence = self.influence()
        unit = np.sqrt(mean_weight)
        sigma = np.sqrt(influence.deviance @ influence.deviance / (self.df_resid or np.nan))
        columns: dict[str, Floats] = {
            name: np.zeros(len(self.used)) for name in (".hat", ".sigma", ".cooksd", ".std.resid")
        }
        columns[".sigma"] += sigma * unit
        standardised = influence.standardised(influence.deviance)
        found = influence.leverage, influence.sigma * unit, influence.cooks_distance, standardised
        for column, values in zip(columns.values(), found, strict=True):
            column[self.used] = values
        return columns

    def term_effects(self, x: Floats, labels: Sequence[str]) -> tuple[Floats, Floats]:
        """As in R, a model with an intercept has them centred on the plain means of its rows."""
        x, first = x - self._plain_means(), int(self.has_intercept)
        coef, root = self.centred_coef[first:], self.covariance_root[first:]
        effects, se = np.empty((2, len(x), len(labels)))
        for k, own in enumerate(map(self.design.term_slices.__getitem__, labels)):
            effects[:, k] = x[:, own] @ coef[own]
            # A square root of the term's covariance spares a product of rows by rank.
            square = triangle(root[own].T).T
            se[:, k] = np.linalg.norm(x[:, own] @ square, axis=1)
        return effects, np.where(np.isnan(effects), np.nan, se)

    @property
    def term_constant(self) -> float:
        return float(self.centred(self._plain_means()[None])[0] @ self.centred_coef)

    def _plain_means(self) -> Floats:
        has_trials = len(self.design.responses) > len(self.responses)
        weighted = has_trials or "weights" in self.source.call.options
        if self.has_intercept and (weighted or self.source.frame is not None):
            return np.asarray(self.frame.x.mean(axis=0))
        return self.x_mean

    def collinearity(self) -> Collinearity:
        """The columns are taken under the working weights, as in car's vif."""
        if self.kept.all():
            return Collinearity.of_covariance(self.unscaled_root[int(self.has_intercept) :])
        x, root_w = self.frame.x[self.used], self.working[0]
        return Collinearity.of_rows(x, root_w**2, self.has_intercept)

    def condition_number(self) -> float:
        return Collinearity.of_rows(self.frame.x, self.prior_weights, True).condition_number
