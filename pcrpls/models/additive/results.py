"""The results of an additive model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from pcrpls.errors import significance_level
from pcrpls.models.additive.base import AdditiveState
from pcrpls.models.additive.r_code import mgcv_call
from pcrpls.models.additive.state import GAMState
from pcrpls.models.regression.generalised import GeneralisedResults
from pcrpls.rcode.script import Script
from pcrpls.results.page import Page
from pcrpls.results.state import ByResponse
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table

# A basis is called too small if the residuals keep a pattern at the first level, or at the
# second when the smooth has also used this share of its coefficients.
_PLAIN_PATTERN, _FAINT_PATTERN, _NEARLY_FULL = 0.001, 0.05, 0.9


Additive = TypeVar("Additive", bound=AdditiveState, covariant=True)


class AdditivePage(Page[Additive]):
    """The facts of any additive model."""

    def choice_facts(self) -> list[tuple[str, Cell]]:
        return []

    def facts(self) -> list[tuple[str, Cell]]:
        state, fit = self.state, GAMResults(self.state)
        facts: list[tuple[str, Cell]] = [
            *self.data_facts(),
            ("Family", state.family_name),
            ("Link", state.link_name),
            *self.choice_facts(),
            ("Df residuals", fit.df_resid),
            ("Deviance", fit.deviance),
            ("Deviance explained", fit.rsquared),
            ("Adj. R-squared", fit.rsquared_adj),
            ("Dispersion", fit.scale),
        ]
        if not np.isnan(fit.llf):
            facts += [("Log-likelihood", fit.llf), ("AIC", fit.aic), ("BIC", fit.bic)]
        return [*facts, *self.validation_facts()]


class GAMPage(AdditivePage[GAMState]):
    """The fit's quality, the parametric coefficients, and the smooth terms with their tests."""

    def choice_facts(self) -> list[tuple[str, Cell]]:
        return [(f"{self.state.estimate.criterion} score", self.state.score)]

    def coefficient_tables(self) -> list[Table]:
        state, tables = self.state, []
        if names := state.parametric_names:
            tables.append(state.inference_table("Parametric coefficients", 0, [*range(len(names))]))
        if state.smooths:
            tests = state.smooth_tests()
            rows: list[list[Cell]] = [
                [smooth.label, smooth.size, *row]
                for smooth, row in zip(state.smooths, tests.to_numpy().tolist(), strict=True)
            ]
            header = ["", "max df", *map(str, tests.columns)]
            tables.append(Table("Smooth terms", header, rows, ["", "", ".3f", ".3f", ".3f", "p"]))
        return tables

    def notes(self) -> list[str]:
        notes, table = list(self.state.notes), self.state.estimate.table
        for smooth, edf, p in zip(self.state.smooths, table.edf, table.pattern, strict=True):
            if p < (_FAINT_PATTERN if edf > _NEARLY_FULL * smooth.size else _PLAIN_PATTERN):
                is_fixed = None not in smooth.term.sp and any(smooth.term.sp)
                notes.append(
                    f"The basis of {smooth.label} may be too small: it uses {edf:.1f} of its "
                    f"{smooth.size} degrees of freedom, and the residuals still follow its "
                    f"variable{'s' * (len(smooth.term.covariates) > 1)} (p {_stated(p)}). "
                    f"Try a larger k{', or a smaller sp' * is_fixed}."
                )
            if not smooth.basis.has_constant and not any(c.levels for c in smooth.term.covariates):
                notes.append(
                    f"{smooth.term.written} has no factor, so it is a single shrunken slope. "
                    "For an effect of each group, put the variable inside factor()."
                )
        return notes


def _stated(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


class GAMResults(GeneralisedResults[AdditiveState]):
    """The result of `gam`. Standard errors and bands are Bayesian, as in mgcv."""

    _page: ClassVar[type[Page[Any]]] = GAMPage
    _r_writer: ClassVar[Callable[[Any, Script], str]] = mgcv_call

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.additive.views import ADDITIVE

        return ADDITIVE

    @property
    def edf(self) -> pd.Series:
        """The effective degrees of freedom of each smooth term: 1 for a straight line."""
        return self.smooth_tests["edf"]

    @property
    def sp(self) -> pd.Series:
        """The smoothing parameters on mgcv's scale, chosen or given; one for each penalty."""
        return self._state.smoothing_parameters

    @property
    def smooth_tests(self) -> pd.DataFrame:
        """Each smooth's test of being 0: ``edf``, ``Ref.df``, ``F`` or ``Chi.sq``, ``p-value``."""
        return self._state.smooth_tests()

    @property
    def score(self) -> float:
        """The least value of the criterion: GCV, UBRE, or minus the log restricted likelihood."""
        return self._state.score

    @property
    def df_model(self) -> float:
        """The effective degrees of freedom of all terms, without the intercept."""
        return self._state.edf - self._state.design.intercept

    @property
    def df_resid(self) -> float:
        """`nobs` less the effective degrees of freedom."""
        return self._state.df_resid

    @property
    def scale(self) -> float:
        """The dispersion: 1 if the family fixes it, else Fletcher's estimate, as in mgcv."""
        return self._state.scale

    @property
    def rsquared_adj(self) -> float:
        """The share of the response's variance that is explained, adjusted for the edf."""
        return self._state.rsquared_adj

    @property
    def converged(self) -> bool:
        """Whether the search for the smoothing parameters reached a minimum."""
        return self._state.converged

    @property
    def params(self) -> ByResponse:
        """The parametric coefficients, and then those of each smooth, such as ``s(age).1``."""
        return self._by_param(self._state.estimates)

    @property
    def bse(self) -> ByResponse:
        """The standard errors of `params`."""
        return self._by_param(self._state.standard_errors)

    @property
    def tvalues(self) -> ByResponse:
        """Each parametric coefficient over its standard error."""
        return self._by_param(self._state.t).iloc[self._state.interpretable]

    @property
    def pvalues(self) -> ByResponse:
        """Two-sided p-values of the parametric coefficients. For the rest, see `smooth_tests`."""
        return self._by_param(self._state.p).iloc[self._state.interpretable]

    def _by_param(self, values: Any) -> ByResponse:
        return self._state.by_response(values, self._state.param_names)

    def conf_int(self, alpha: float = 0.05, *, level: float | None = None) -> pd.DataFrame:
        """Intervals for the coefficients, in columns 0 and 1.

        Parameters
        ----------
        alpha : float
            One less the confidence level.
        level : float, optional
            The confidence level, as in R. Give this or `alpha`.

        Examples
        --------
        >>> from pcrpls import datasets, gam
        >>> fit = gam("wage ~ year + s(age)", datasets.load("Wage"))
        >>> fit.conf_int().loc["year"].round(2).tolist()
        [0.65, 2.06]
        """
        limits = np.hstack(self._state.limits(significance_level(alpha, level)))
        return pd.DataFrame(limits, self._state.param_names)

    def cov_params(self) -> pd.DataFrame:
        """The posterior covariance of the coefficients: mgcv's ``Vp``.

        Examples
        --------
        >>> from pcrpls import datasets, gam
        >>> gam("wage ~ s(age, k = 5)", datasets.load("Wage")).cov_params().shape
        (5, 5)
        """
        names = self._state.param_names
        return pd.DataFrame(self._state.covariance, names, names)

    def predict_terms(self, newdata: Any = None, *, se: bool = False) -> Any:
        """Each term's part of the linear predictor: mgcv's ``predict(type = "terms")``.

        The parametric terms come first, and as in mgcv they are not centred. The sum of a row is
        its linear predictor, less any offset and the intercept, which is ``attrs["constant"]``.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.
        se : bool
            Return a pair of tables: the terms, and their standard errors.

        Examples
        --------
        >>> from pcrpls import datasets, gam
        >>> fit = gam("wage ~ s(age) + education", datasets.load("Wage"))
        >>> list(fit.predict_terms())
        ['education', 's(age)']
        """
        return self._state.predict_terms(newdata, se)
