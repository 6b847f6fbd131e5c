"""The results of least squares, with its full inference."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, warn
from pcrpls.methods.regression.ols import LeastSquares
from pcrpls.results.base import ByResponse
from pcrpls.results.inference import Inference, ratio
from pcrpls.results.linear import LinearResults
from pcrpls.results.page import Page
from pcrpls.results.prediction import Prediction
from pcrpls.results.state import sample_of
from pcrpls.tables.table import Cell, Table


class OLSResults(LinearResults, Inference):
    """The result of `ols`. As in R, an aliased column has NaN for its coefficient."""

    _title = "Least squares regression"

    def __repr__(self) -> str:
        return Inference.__repr__(self)

    @property
    def scale(self) -> ByResponse:
        """The residual variance: the square of R's residual standard error."""
        return self._per_response(self._variance * self._source.mean_weight)

    @property
    def rsquared_adj(self) -> ByResponse:
        """`rsquared`, adjusted for the degrees of freedom."""
        return self._per_response(self._adjusted_r2)

    @property
    def fvalue(self) -> ByResponse:
        """The F statistic for all slopes being zero."""
        return self._per_response(self._f)

    @property
    def f_pvalue(self) -> ByResponse:
        """The p-value of `fvalue`."""
        return self._per_response(scipy.special.fdtrc(self.df_model, self.df_resid, self._f))

    @property
    def llf(self) -> ByResponse:
        """The Gaussian log-likelihood."""
        return self._per_response(self._log_likelihood)

    @property
    def aic(self) -> ByResponse:
        """R's AIC, which counts the error variance as a parameter."""
        return self._per_response(self._criterion(2))

    @property
    def bic(self) -> ByResponse:
        """R's BIC, which counts the error variance as a parameter."""
        return self._per_response(self._criterion(np.log(self.nobs)))

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the hat matrix: R's `hatvalues`."""
        values = sample_of(self._frame).unit_weights * self._unscaled_mean_variance(self._frame.x)
        return pd.Series(*self._with_gaps(values), name="leverage")

    def get_prediction(self, newdata: Any = None) -> Prediction:
        """Predictions with exact intervals for the mean, and for a new row of weight 1.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("wage ~ poly(age, 4)", datasets.load("Wage"))
        >>> fit.get_prediction({"age": [40]}).summary_frame().round(1)
            mean  mean_se  mean_ci_lower  mean_ci_upper  obs_ci_lower  obs_ci_upper
        0  117.4      1.1          115.3          119.4          39.1         195.6
        """
        x, mean, index = self._rows_to_predict(newdata)
        return Prediction(
            mean,
            np.sqrt(np.outer(self._unscaled_mean_variance(x), self._variance)),
            noise_variance=self._variance * self._source.mean_weight,
            df=self.df_resid,
            index=index,
            responses=self._source.design.responses,
        )

    @property
    def _qr(self) -> LeastSquares:
        assert isinstance(self._state.path, LeastSquares)
        return self._state.path

    @property
    def _df_model(self) -> float:
        return int(self._qr.kept.sum())

    @property
    def _has_intercept(self) -> bool:
        return self._state.scaling.center

    @property
    def _tss(self) -> Floats:
        """About the mean, or as in R about zero if there is no intercept."""
        return np.asarray(self._point.rss + self._regression_ss)

    @property
    def _regression_ss(self) -> Floats:
        return np.asarray((self._qr.effects**2).sum(axis=0))

    @property
    def _variance(self) -> Floats:
        """The residual variance, with the weights at mean 1."""
        return self._point.rss / (self.df_resid or np.nan)

    @property
    def _adjusted_r2(self) -> Floats:
        return 1 - ratio(self._variance, self._tss / max(self.nobs - self._has_intercept, 1))

    @property
    def _f(self) -> Floats:
        return ratio(ratio(self._regression_ss, self.df_model), self._variance)

    @property
    def _log_likelihood(self) -> Floats:
        n = self.nobs
        with np.errstate(divide="ignore"):
            log_variance = np.log(2 * np.pi * self._point.rss / n)
        return np.asarray((self._source.log_weights - n * (log_variance + 1)) / 2)

    def _criterion(self, penalty: float) -> Floats:
        return -2 * self._log_likelihood + penalty * (self.nobs - self.df_resid + 1)

    @property
    def _aliased(self) -> Any:
        return np.concatenate([np.zeros(int(self._has_intercept), bool), ~self._qr.kept])

    def _with_intercept(self, path: Any) -> Floats:
        return np.where(self._aliased[:, None], np.nan, super()._with_intercept(path))

    @property
    def _covariance_root(self) -> Floats:
        """A matrix whose product with its transpose is (X'X)^-1, the intercept included."""
        root = self._qr.root
        if self._has_intercept:
            intercept = np.append(-self._qr.x_mean @ root, self.nobs**-0.5)
            root = np.vstack([intercept, np.pad(root, [(0, 0), (0, 1)])])
        return root

    @property
    def _unscaled_covariance(self) -> Floats:
        root = self._covariance_root
        return np.where(self._aliased | self._aliased[:, None], np.nan, root @ root.T)

    @property
    def _unscaled_variances(self) -> Floats:
        return np.where(self._aliased, np.nan, (self._covariance_root**2).sum(axis=1))

    @property
    def _dispersion(self) -> Floats:
        return self._qr.residual_products / (self.df_resid or np.nan)

    @property
    def _test_df(self) -> float:
        return self.df_resid

    def _unscaled_mean_variance(self, x: Floats) -> Floats:
        whitened = (x - self._qr.x_mean) @ self._qr.root
        return np.asarray((whitened**2).sum(axis=1) + self._has_intercept / self.nobs)

    def _points_to_retain(self) -> list[Self]:
        """None: the exact intervals need nothing of the rows."""
        return []

    def _page(self, full: bool) -> Page:
        return OLSPage(self, full)

    def _anova(self, others: Sequence[Self]) -> pd.DataFrame:
        if len(self._source.design.responses) > 1:
            raise PcrplsError("anova tests one response at a time. Fit each of them alone.")
        return _nested_anova([self, *others]) if others else _sequential_anova(self)


class OLSPage(Page):
    """The page of statsmodels' OLS: the fit's statistics, then the coefficients' tests."""

    fit: OLSResults

    def facts(self) -> list[tuple[str, Cell]]:
        fit = self.fit
        facts = [
            *fit._data_facts(),
            ("Df model", int(fit.df_model)),
            ("Df residuals", int(fit.df_resid)),
        ]
        if len(self.design.responses) == 1:
            facts += self._statistics(0)
        if self.state.validation is not None:
            facts.append(("Validation", self.state.scheme))
        return facts

    def path_tables(self) -> list[Table]:
        if len(self.design.responses) == 1:
            return []
        columns = [self._statistics(j) for j in range(len(self.responses))]
        rows = [[row[0][0], *(value for _, value in row)] for row in zip(*columns, strict=True)]
        return [Table("Fit", ["", *self.responses], rows)]

    def coefficient_tables(self) -> list[Table]:
        several, shown = len(self.design.responses) > 1, self.shown_params()
        return [
            self.fit._inference_table(
                f"Coefficients for {name}" if several else "Coefficients", j, shown
            )
            for j, name in enumerate(self.responses)
        ]

    def spread_notes(self) -> list[str]:
        return []

    def _statistics(self, response: int) -> list[tuple[str, Cell]]:
        fit = self.fit
        values = {"R-squared": fit.rsquared}
        if fit.df_resid:
            values |= {"Adj. R-squared": fit.rsquared_adj, "Residual std. error": fit.scale**0.5}
            if fit.df_model:
                values |= {"F-statistic": fit.fvalue, "Prob (F-statistic)": fit.f_pvalue}
            values |= {"Log-likelihood": fit.llf, "AIC": fit.aic, "BIC": fit.bic}
        if self.state.validation is not None:
            values["CV (RMSEP)"] = np.sqrt(self.state.validation.msep[0])
        return [(label, float(np.atleast_1d(value)[response])) for label, value in values.items()]


def _sequential_anova(fit: OLSResults) -> pd.DataFrame:
    """What each term explains, after those before it."""
    kept = fit._qr.kept
    explained = np.zeros(len(kept))
    explained[kept] = fit._qr.effects[:, 0] ** 2 * fit._source.mean_weight
    terms = {label: s for label, s in fit._source.design.term_slices.items() if kept[s].any()}
    df = np.array([*(kept[s].sum() for s in terms.values()), fit.df_resid], int)
    squares = np.array([*(explained[s].sum() for s in terms.values()), fit.ssr])
    f = np.append(ratio(squares[:-1] / df[:-1], fit.scale), np.nan)
    columns = {"Df": df, "Sum Sq": squares, "Mean Sq": ratio(squares, df), "F value": f}
    columns["Pr(>F)"] = scipy.special.fdtrc(df, fit.df_resid, f)
    return pd.DataFrame(columns, [*terms, "Residuals"])


def _nested_anova(fits: Sequence[OLSResults]) -> pd.DataFrame:
    """Each fit against the one before, with the error variance of the largest."""
    for number, pair in enumerate(pairwise(fits), start=1):
        if not _are_nested(*sorted(pair, key=lambda fit: fit.df_resid)):
            warn(f"fits {number} and {number + 1} are not nested, so their F test is not valid.")
    residual_df, rss = (
        np.array([fit.df_resid for fit in fits], int),
        np.array([fit.ssr for fit in fits]),
    )
    df, squares = -np.diff(residual_df, prepend=np.nan), -np.diff(rss, prepend=np.nan)
    largest = fits[int(residual_df.argmin())]
    f = ratio(ratio(squares, df), largest.scale)
    f[(df == 0) | (f < 0)] = np.nan
    columns = {"Res.Df": residual_df, "RSS": rss, "Df": df, "Sum of Sq": squares, "F": f}
    columns["Pr(>F)"] = scipy.special.fdtrc(np.abs(df), largest.df_resid, f)
    return pd.DataFrame(columns, pd.RangeIndex(1, len(fits) + 1))


def _are_nested(large: OLSResults, small: OLSResults) -> bool:
    """The residuals of a fit are orthogonal to its change from any fit that it contains."""
    if large._source.frame is None or small._source.frame is None:
        return True
    w, y = sample_of(large._frame).unit_weights, large._frame.y
    overlap = w @ ((y - large._fitted) * (large._fitted - small._fitted))
    return bool(abs(overlap[0]) <= 1e-6 * small._point.rss[0] + 1e-14 * large._tss[0])
