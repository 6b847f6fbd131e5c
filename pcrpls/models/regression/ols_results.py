"""The results of least squares, with its full inference."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.data.table import as_table
from pcrpls.formula.build import check_weights, row_weights
from pcrpls.models.regression import r_code, statsmodels_fits
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.results import RegressionResults
from pcrpls.models.regression.robust import covariance_facts
from pcrpls.results.linear import LinearResults
from pcrpls.results.linear_state import IntervalCache
from pcrpls.results.page import LinearPage
from pcrpls.results.state import ByResponse
from pcrpls.results.stats.intervals import interval_cache
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table


class OLSPage(LinearPage[OLSState]):
    """The page of statsmodels' OLS: the fit's statistics, then the coefficients' tests."""

    def facts(self) -> list[tuple[str, Cell]]:
        facts = [
            *self.data_facts(),
            *covariance_facts(self.state),
            ("Df model", int(self.state.df_model)),
            ("Df residuals", int(self.state.test_df)),
        ]
        if len(self.design.responses) == 1:
            facts += self._statistics(0)
        if self.state.validation is not None:
            facts.append(("Validation", str(self.state.scheme)))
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
            self.state.inference_table(
                f"Coefficients for {name}" if several else "Coefficients", j, shown
            )
            for j, name in enumerate(self.responses)
        ]

    def spread_notes(self) -> list[str]:
        return []

    def _statistics(self, response: int) -> list[tuple[str, Cell]]:
        fit = OLSResults(self.state)
        values = {"R-squared": fit.rsquared}
        if fit.df_resid:
            values |= {"Adj. R-squared": fit.rsquared_adj, "Residual std. error": fit.scale**0.5}
            if fit.df_model:
                values |= {"F-statistic": fit.fvalue, "Prob (F-statistic)": fit.f_pvalue}
            values |= {"Log-likelihood": fit.llf, "AIC": fit.aic, "BIC": fit.bic}
        if self.state.validation is not None:
            values["CV (RMSEP)"] = np.sqrt(self.state.validation.msep[0])
        return [(label, float(np.atleast_1d(value)[response])) for label, value in values.items()]


class OLSResults(RegressionResults[OLSState], LinearResults[OLSState]):
    """The result of `ols`. As in R, an aliased column has NaN for its coefficient."""

    _page, _r_writer = OLSPage, r_code.lm
    _to_statsmodels = statsmodels_fits.least_squares

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.regression.views import LEAST_SQUARES

        return LEAST_SQUARES

    @property
    def scale(self) -> ByResponse:
        """The residual variance: the square of R's residual standard error."""
        return self._state.per_response(self._state.variance * self._state.source.mean_weight)

    @property
    def rsquared_adj(self) -> ByResponse:
        """`rsquared`, adjusted for the degrees of freedom."""
        return self._state.per_response(self._state.adjusted_r2)

    @property
    def fvalue(self) -> ByResponse:
        """The F statistic for all slopes being zero. With `cov_type`, it is Wald's."""
        return self._state.per_response(self._state.f)

    @property
    def f_pvalue(self) -> ByResponse:
        """The p-value of `fvalue`."""
        return self._state.per_response(
            scipy.special.fdtrc(self.df_model, self.df_resid, self._state.f)
        )

    @property
    def llf(self) -> ByResponse:
        """The Gaussian log-likelihood."""
        return self._state.per_response(self._state.log_likelihood)

    @property
    def aic(self) -> ByResponse:
        """R's AIC, which counts the error variance as a parameter."""
        return self._state.per_response(self._state.criterion(2))

    @property
    def bic(self) -> ByResponse:
        """R's BIC, which counts the error variance as a parameter."""
        return self._state.per_response(self._state.criterion(np.log(self.nobs)))

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the hat matrix: R's `hatvalues`."""
        state = self._state
        values = state.sample.unit_weights * state.unscaled_mean_variance(state.frame.x)
        return pd.Series(*state.padded(values), name="leverage")

    def get_prediction(self, newdata: Any = None, *, weights: Any = None) -> Prediction:
        """Predictions with exact intervals for the mean, and for a new row.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.
        weights : float, str or array, optional
            The weights of those rows, on the scale of the fit's: one number, a column's name, an
            expression, or a number for each row. By default, 1.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("wage ~ poly(age, 4)", datasets.load("Wage"))
        >>> fit.get_prediction({"age": [40]}).summary_frame().round(1)
            mean  mean_se  mean_ci_lower  mean_ci_upper  obs_ci_lower  obs_ci_upper
        0  117.4      1.1          115.3          119.4          39.1         195.6
        """
        return self._state.prediction(newdata, _new_weights(self._state, newdata, weights))

    def _retained(self) -> IntervalCache:
        """The exact intervals need nothing of the rows."""
        return interval_cache(self._state, [])


def _new_weights(state: OLSState, newdata: Any, given: Any) -> Floats | None:
    """A weight for each row that is predicted."""
    if given is None:
        return None
    table = state.frame.table if newdata is None else as_table(newdata)
    if newdata is None and np.ndim(given) == 1 and len(given) == len(state.frame.y):
        table = table.take(state.frame.positions)
    weights = row_weights(
        np.full(len(table), given) if isinstance(given, Real) else given, table, {}
    )
    assert weights is not None
    check_weights(weights, given, table.index)
    if newdata is not None:
        return weights
    kept = weights[state.frame.positions] if table is state.frame.table else weights
    return state.padded(kept)[0]
