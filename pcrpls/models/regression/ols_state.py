"""The state of a least-squares fit, and its analysis of variance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.errors import PcrplsError, warn
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.regression.influence import Influence
from pcrpls.methods.regression.ols import LeastSquares, resampled_moves
from pcrpls.models.regression.hypotheses import wald
from pcrpls.models.regression.state import RegressionState
from pcrpls.results.collinearity import Collinearity
from pcrpls.results.linear_state import LinearState
from pcrpls.results.stats.inference import ratio
from pcrpls.results.stats.prediction import Prediction


@dataclass(frozen=True, eq=False)
class OLSState(LinearState, RegressionState):
    """One fit, with the QR decomposition that gives its exact inference."""

    title = "Least squares regression"
    path: LeastSquares

    @property
    def has_path(self) -> bool:
        return False

    @property
    def ssr(self) -> Floats:
        return self.rss_here * self.source.mean_weight

    @property
    def df_model(self) -> float:
        return int(self.path.kept.sum())

    @property
    def has_intercept(self) -> bool:
        return self.scaling.center

    @property
    def null_rss(self) -> Floats:
        """About the mean, or as in R about zero if there is no intercept."""
        return np.asarray(self.rss_here + self.regression_ss)

    @property
    def regression_ss(self) -> Floats:
        return np.asarray((self.path.effects**2).sum(axis=0))

    @property
    def variance(self) -> Floats:
        """The residual variance, with the weights at mean 1."""
        return self.rss_here / (self.test_df or np.nan)

    @property
    def kept(self) -> Bools:
        return np.concatenate([np.ones(int(self.has_intercept), bool), self.path.kept])

    def with_intercept(self, path: Any) -> Floats:
        return np.where(self.kept[:, None], super().with_intercept(path), np.nan)

    @property
    def x_mean(self) -> Floats:
        return self.path.x_mean

    @property
    def centred_coef(self) -> Floats:
        return np.concatenate(
            [self.path.y_mean[: int(self.has_intercept)], self.path.coef[0, :, 0]]
        )

    @property
    def unscaled_root(self) -> Floats:
        """Like the `dispersion`, it takes the weights at mean 1."""
        first = int(self.has_intercept)
        root = np.pad(self.path.root, [(first, 0), (first, 0)])
        root[:first, :first] = self.nobs**-0.5
        return root

    @property
    def dispersion(self) -> Floats:
        return self.path.residual_products / (self.test_df or np.nan)

    @property
    def prior_weights(self) -> Floats:
        return self.sample.weights

    @property
    def working(self) -> tuple[Floats, Floats]:
        used = self.used
        return np.sqrt(self.sample.unit_weights[used]), (self.frame.y - self.fitted)[used, 0]

    def influence(self) -> Influence:
        root_w, residuals = self.working
        weighted = root_w[:, None] * self.centred(self.frame.x[self.used])
        return Influence.of(
            weighted, self.unscaled_root, root_w * residuals, float(self.variance[0])
        )

    def estimates_on(self, sample: Sample) -> tuple[Floats, str]:
        return OLSState.of(self.source, self.solver, Problem.of(sample, self.scaling)).estimates, ""

    def quick_resamples(self, counts: Ints) -> Floats:
        root_w = np.sqrt(self.sample.unit_weights)[:, None]
        q = root_w * self.centred(self.frame.x) @ self.unscaled_root
        moves = resampled_moves(q, root_w * (self.frame.y - self.fitted), counts)
        return self.estimates + self.uncentred(self.unscaled_root) @ moves

    def collinearity(self) -> Collinearity:
        return (RegressionState if self.kept.all() else LinearState).collinearity(self)

    def condition_number(self) -> float:
        if self.has_intercept:
            return self.collinearity().condition_number
        return super().condition_number()

    @property
    def test_df(self) -> float:
        return self.df_resid

    def unscaled_mean_variance(self, x: Floats) -> Floats:
        whitened = (x - self.path.x_mean) @ self.path.root
        return np.asarray((whitened**2).sum(axis=1) + self.has_intercept / self.nobs)

    @property
    def adjusted_r2(self) -> Floats:
        return 1 - ratio(self.variance, self.null_rss / max(self.nobs - self.has_intercept, 1))

    @property
    def log_likelihood(self) -> Floats:
        n = self.nobs
        with np.errstate(divide="ignore"):
            log_variance = np.log(2 * np.pi * self.rss_here / n)
        return np.asarray((self.source.log_weights - n * (log_variance + 1)) / 2)

    def anova(self, others: Sequence[Self]) -> pd.DataFrame:
        if len(self.responses) > 1:
            raise PcrplsError("anova tests one response at a time. Fit each of them alone.")
        max([self, *others], key=lambda fit: bool(fit.robust)).warn_if_robust()
        return _nested_anova([self, *others]) if others else _sequential_anova(self)

    @property
    def f(self) -> Floats:
        if self.robust:
            slopes = np.flatnonzero(self.kept)[int(self.has_intercept) :]
            return np.array([wald(self.centred_coef[slopes], self.robust.root[slopes])])
        return ratio(ratio(self.regression_ss, self.df_model), self.variance)

    def criterion(self, penalty: float) -> Floats:
        return -2 * self.log_likelihood + penalty * (self.nobs - self.test_df + 1)

    def glance_values(self) -> dict[str, Any]:
        return {
            "r.squared": self.explained(self.rss_here),
            "adj.r.squared": self.adjusted_r2,
            "sigma": np.sqrt(self.variance * self.source.mean_weight),
            "statistic": self.f,
            "p.value": scipy.special.fdtrc(self.df_model, self.df_resid, self.f),
            "df": self.df_model,
            "logLik": self.log_likelihood,
            "AIC": self.criterion(2),
            "BIC": self.criterion(np.log(self.nobs)),
            "deviance": self.ssr,
            "df.residual": self.df_resid,
        }

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        columns = super().augment_columns(newdata)
        if newdata is not None or len(self.responses) > 1:
            return columns
        return columns | self.influence_columns(self.source.mean_weight)

    def prediction(self, newdata: Any, weights: Floats | None = None) -> Prediction:
        """A new row has the weight 1, unless its `weights` are given."""
        x, mean, index = self.rows_to_predict(newdata)
        se = np.sqrt(np.outer(self.unscaled_mean_variance(x), self.variance))
        if self.robust:
            se = np.linalg.norm(self.centred(x) @ self.robust.root, axis=1, keepdims=True)
        noise = self.variance * self.source.mean_weight
        return Prediction(
            mean,
            se,
            noise_variance=noise if weights is None else ratio(noise, weights[:, None]),
            df=self.test_df,
            index=index,
            responses=self.responses,
        )


def _sequential_anova(fit: OLSState) -> pd.DataFrame:
    """What each term explains, after those before it."""
    kept = fit.path.kept
    explained = np.zeros(len(kept))
    explained[kept] = fit.path.effects[:, 0] ** 2 * fit.source.mean_weight
    terms = {label: s for label, s in fit.design.term_slices.items() if kept[s].any()}
    df = np.array([*(kept[s].sum() for s in terms.values()), fit.test_df], int)
    squares = np.array([*(explained[s].sum() for s in terms.values()), fit.ssr[0]])
    f = np.append(ratio(squares[:-1] / df[:-1], fit.variance[0] * fit.source.mean_weight), np.nan)
    columns = {"Df": df, "Sum Sq": squares, "Mean Sq": ratio(squares, df), "F value": f}
    columns["Pr(>F)"] = scipy.special.fdtrc(df, fit.test_df, f)
    return pd.DataFrame(columns, [*terms, "Residuals"])


def _nested_anova(fits: Sequence[OLSState]) -> pd.DataFrame:
    """Each fit against the one before, with the error variance of the largest."""
    for number, pair in enumerate(pairwise(fits), start=1):
        if not _are_nested(*sorted(pair, key=lambda fit: fit.test_df)):
            warn(f"fits {number} and {number + 1} are not nested, so their F test is not valid.")
    residual_df = np.array([fit.test_df for fit in fits], int)
    rss = np.array([fit.ssr[0] for fit in fits])
    df, squares = -np.diff(residual_df, prepend=np.nan), -np.diff(rss, prepend=np.nan)
    largest = fits[int(residual_df.argmin())]
    f = ratio(ratio(squares, df), largest.variance[0] * largest.source.mean_weight)
    f[(df == 0) | (f < 0)] = np.nan
    columns = {"Res.Df": residual_df, "RSS": rss, "Df": df, "Sum of Sq": squares, "F": f}
    columns["Pr(>F)"] = scipy.special.fdtrc(np.abs(df), largest.test_df, f)
    return pd.DataFrame(columns, pd.RangeIndex(1, len(fits) + 1))


def _are_nested(large: OLSState, small: OLSState) -> bool:
    """The residuals of a fit are orthogonal to its change from any fit that it contains."""
    if large.source.frame is None or small.source.frame is None:
        return True
    w, y = large.sample.unit_weights, large.frame.y
    overlap = w @ ((y - large.fitted) * (large.fitted - small.fitted))
    return bool(abs(overlap[0]) <= 1e-6 * small.rss_here[0] + 1e-14 * large.null_rss[0])
