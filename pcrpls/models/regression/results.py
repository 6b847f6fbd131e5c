"""What follows a fit by `ols` or `glm`: tests, intervals, influence and terms."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import pandas as pd

from pcrpls.errors import PcrplsError, one_of, significance_level
from pcrpls.models.regression.hypotheses import Hypothesis
from pcrpls.models.regression.state import RegressionState
from pcrpls.results.base import Results
from pcrpls.results.collinearity import inflation_table
from pcrpls.results.state import ByResponse

Regression = TypeVar("Regression", bound=RegressionState, covariant=True)


class RegressionResults(Results[Regression]):
    """A fit whose coefficients have valid standard errors."""

    _to_statsmodels: ClassVar[Callable[[Any], Any]]

    @property
    def bse(self) -> ByResponse:
        """The standard errors of `params`."""
        return self._state.by_response(self._state.standard_errors, self._state.param_names)

    @property
    def tvalues(self) -> ByResponse:
        """Each coefficient over its standard error."""
        return self._state.by_response(self._state.t, self._state.param_names)

    @property
    def pvalues(self) -> ByResponse:
        """Two-sided p-values for a coefficient of zero."""
        return self._state.by_response(self._state.p, self._state.param_names)

    def conf_int(
        self, alpha: float = 0.05, *, level: float | None = None, method: str = "wald"
    ) -> pd.DataFrame:
        """Confidence intervals for the coefficients, in columns 0 and 1.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        level : float, optional
            The confidence level, as in R. Give this or `alpha`.
        method : {"wald", "profile"}
            From the standard errors, or from the profile likelihood, as R's ``confint`` of a
            ``glm``. For `ols` the two are the same.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("y ~ x1 + x2", datasets.load("cement")).conf_int(level=0.9).round(2)
                         0      1
        (Intercept)  48.43  56.72
        x1            1.25   1.69
        x2            0.58   0.75
        """
        state = self._state
        alpha = significance_level(alpha, level)
        profile = one_of("method", method, ["wald", "profile"]) == "profile"
        if profile and state.robust:
            raise PcrplsError(
                "a profile likelihood cannot follow cov_type. Leave out one or the other."
            )
        with warnings.catch_warnings():
            if level is not None:
                # A low level is meant, whereas a high alpha is usually a slip.
                warnings.filterwarnings("ignore", "alpha=")
            limits = state.profile_limits if profile else state.limits
            low, high = limits(significance_level(alpha))
        return pd.DataFrame({0: low.T.ravel(), 1: high.T.ravel()}, state.stacked_names)

    def cov_params(self) -> pd.DataFrame:
        """The covariance of the coefficients; by response and name if there are several.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("y ~ x1", datasets.load("cement")).cov_params().round(3)
                     (Intercept)     x1
        (Intercept)       24.279 -2.068
        x1                -2.068  0.277
        """
        names = self._state.stacked_names
        return pd.DataFrame(self._state.covariance, names, names)

    def t_test(self, hypothesis: Any) -> Any:
        """Test linear equations in the coefficients, each one alone.

        Parameters
        ----------
        hypothesis : str or array
            Equations in the names of `params`, between commas, such as ``"a = 2 * b"``. One
            without a right side equals 0. Or a matrix with a column for each coefficient.

        Returns
        -------
        statsmodels.stats.contrast.ContrastResults
            With ``effect``, ``sd``, ``tvalue``, ``pvalue`` and ``conf_int()``.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> test = ols("y ~ x1 + x2", datasets.load("cement")).t_test("x1 = 2 * x2")
        >>> round(float(test.pvalue), 3)
        0.412
        """
        return self._hypothesis("t_test", hypothesis).t_test(self._state.test_df)

    def f_test(self, hypothesis: Any) -> Any:
        """Test linear equations in the coefficients together, as car's ``linearHypothesis``.

        Parameters
        ----------
        hypothesis : str or array
            As for `t_test`, such as ``"a = 0, b = 0"``.

        Returns
        -------
        statsmodels.stats.contrast.ContrastResults
            With ``fvalue``, ``pvalue``, ``df_num`` and ``df_denom``, which is `df_resid`.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> test = ols("y ~ .", datasets.load("cement")).f_test("x3 = 0, x4 = 0")
        >>> round(test.fvalue, 3)
        0.839
        """
        return self._hypothesis("f_test", hypothesis).f_test(self._state.df_resid)

    def _hypothesis(self, wanted: str, given: Any) -> Hypothesis:
        state = self._state
        state.check_one_response(wanted)
        root = state.uncentred(state.covariance_root)
        return Hypothesis.of(given, state.param_names, state.estimates[:, 0], root)

    def diagnostics(self) -> pd.DataFrame:
        """The influence of each row of positive weight.

        The columns are ``leverage``, ``std_resid``, ``student_resid``, ``cooks_d``, ``dffits``
        and ``covratio``. They are R's ``hatvalues``, ``rstandard``, ``rstudent``,
        ``cooks.distance``, ``dffits`` and ``covratio``, and take no account of `cov_type`.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> table = ols("y ~ .", datasets.load("cement")).diagnostics()
        >>> table["cooks_d"].nlargest(2).round(2).to_dict()
        {7: 0.39, 2: 0.3}
        """
        self._state.check_one_response("diagnostics")
        measures = pd.DataFrame(self._state.influence().measures())
        return self._state.by_used_row(measures.to_numpy(), measures.columns)

    def dfbetas(self) -> pd.DataFrame:
        """How far each row moves each coefficient, in standard errors: R's ``dfbetas``.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("y ~ x1 + x2", datasets.load("cement")).dfbetas().abs().idxmax().to_dict()
        {'(Intercept)': 10, 'x1': 9, 'x2': 12}
        """
        state = self._state
        state.check_one_response("dfbetas")
        influence = state.influence()
        changes = influence.dfbetas(state.uncentred(influence.root)[state.kept])
        return state.by_used_row(changes, pd.Index(state.param_names)[state.kept])

    def vif(self) -> pd.DataFrame:
        """The variance inflation factor of each term, and its ``df``: car's ``vif``.

        For a term of several columns it is the generalised one. It is infinite for the terms
        that depend on each other exactly.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("y ~ .", datasets.load("cement")).vif()["vif"].round(1).tolist()
        [38.5, 254.4, 46.9, 282.5]
        """
        return inflation_table(self._state.collinearity(), self._state.design)

    @property
    def condition_number(self) -> float:
        """The largest over the least singular value of the centred and scaled columns."""
        return self._state.condition_number()

    def predict_terms(self, newdata: Any = None, *, se: bool = False) -> Any:
        """Each term's part of the linear predictor: R's ``predict(type = "terms")``.

        With an intercept, each term has mean 0 over the training rows. The sum of a row is then
        its linear predictor, less any offset and the constant ``attrs["constant"]``.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.
        se : bool
            Return a pair of tables: the terms, and their standard errors.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("wage ~ ns(age, 4) + education", datasets.load("Wage"))
        >>> list(fit.predict_terms())
        ['ns(age, 4)', 'education']
        """
        self._state.check_one_response("predict_terms")
        return self._state.predict_terms(newdata, se)

    @property
    def steps(self) -> pd.DataFrame:
        """For a fit that `step` returned: R's table of the search, with a row for each step."""
        if not (steps := self._state.source.call.steps):
            raise AttributeError("only a fit that step() returned has steps.")
        table = pd.DataFrame(list(steps), columns=["Step", "Resid. Df", "Resid. Dev", "AIC"])
        table.insert(1, "Df", table["Resid. Df"].diff())
        table.insert(2, "Deviance", table["Resid. Dev"].diff().abs())
        return table

    def to_statsmodels(self) -> Any:
        """The same fit as statsmodels' own results, for all of its tools.

        It has the rows of positive weight and the columns that are not aliased, under our names.
        Least squares has any offset subtracted from its response.

        Examples
        --------
        >>> from statsmodels.stats.stattools import durbin_watson
        >>> from pcrpls import datasets, ols
        >>> other = ols("y ~ x1 + x2", datasets.load("cement")).to_statsmodels()
        >>> round(float(durbin_watson(other.resid)), 2)
        1.92
        """
        self._state.check_one_response("to_statsmodels")
        return type(self)._to_statsmodels(self._state)
