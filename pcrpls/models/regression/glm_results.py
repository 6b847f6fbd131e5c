"""The results of a generalised linear model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pcrpls.errors import one_of
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.rcode.script import Script, literal, r_call
from pcrpls.results.base import InferenceResults
from pcrpls.results.cv import DevianceValidation
from pcrpls.results.page import Page
from pcrpls.results.state import ByResponse
from pcrpls.results.stats.inference import ratio
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table


class GLMPage(Page[GLMState]):
    """The deviances, then the coefficients and their tests."""

    def facts(self) -> list[tuple[str, Cell]]:
        fit = GLMResults(self.state)
        facts: list[tuple[str, Cell]] = [
            *self.data_facts(),
            ("Family", self.state.family_name),
            ("Link", self.state.link_name),
            ("Df model", fit.df_model),
            ("Df residuals", fit.df_resid),
            ("Null deviance", fit.null_deviance),
            ("Deviance", fit.deviance),
            ("Dispersion", fit.scale),
        ]
        if not np.isnan(fit.llf):
            facts += [("Log-likelihood", fit.llf), ("AIC", fit.aic), ("BIC", fit.bic)]
        return [*facts, ("Iterations", self.state.estimate.steps), *self.validation_facts()]

    def coefficient_tables(self) -> list[Table]:
        return [
            self.state.inference_table("Coefficients", 0, list(range(len(self.state.param_names))))
        ]


def _glm(state: GLMState, script: Script) -> str:
    family = r_call(state.family_name, named={"link": literal(state.link_name)})
    return script.text([], r_call("glm", script.formula, named={"family": family, **script.rows()}))


class GLMResults(InferenceResults[GLMState]):
    """The result of `glm`. As in R, an aliased column has NaN for its coefficient."""

    _page, _r_writer = GLMPage, _glm

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.regression.views import GENERALISED

        return GENERALISED

    @property
    def params(self) -> ByResponse:
        """The coefficients, on the scale of the link."""
        return self._state.by_response(self._state.estimates, self._state.param_names)

    @property
    def df_model(self) -> int:
        """The number of coefficients estimated, without the intercept."""
        return self._state.rank - self._state.design.intercept

    @property
    def df_resid(self) -> int:
        """`nobs` less the number of coefficients estimated."""
        return self._state.df_resid

    @property
    def deviance(self) -> float:
        """The residual deviance."""
        return self._state.estimate.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        return self._state.null_deviance

    @property
    def ssr(self) -> float:
        """The sum of squares of `resid`, which is the deviance."""
        return self.deviance

    @property
    def rsquared(self) -> float:
        """The share of the null deviance that the model explains."""
        return 1 - self.deviance / (self.null_deviance or np.nan)

    @property
    def pearson_chi2(self) -> float:
        """The sum of squared Pearson residuals."""
        return self._state.estimate.pearson

    @property
    def scale(self) -> float:
        """The dispersion: 1 for binomial and poisson, else `pearson_chi2` over `df_resid`."""
        return self._state.scale

    @property
    def llf(self) -> float:
        """R's log-likelihood. A quasi family has none, and gives NaN."""
        return self._state.log_likelihood

    @property
    def aic(self) -> float:
        """R's AIC, which counts an estimated dispersion as a parameter."""
        return -2 * self.llf + 2 * (self._state.rank + self._state.family.free_dispersion)

    @property
    def bic(self) -> float:
        """R's BIC, which counts an estimated dispersion as a parameter."""
        count = self._state.rank + self._state.family.free_dispersion
        return -2 * self.llf + float(np.log(self.nobs)) * count

    @property
    def converged(self) -> bool:
        """Whether the deviance stopped changing."""
        return self._state.estimate.converged

    @property
    def cv(self) -> DevianceValidation:
        """The cross-validation's errors, folds and predictions."""
        return DevianceValidation(self._state)

    @property
    def fittedvalues(self) -> ByResponse:
        """The fitted means."""
        return self.predict()

    @property
    def resid(self) -> ByResponse:
        """The deviance residuals, as from R's `resid`."""
        return self._state.by_row(self._state.residuals[0])

    resid_deviance = resid

    @property
    def resid_pearson(self) -> ByResponse:
        """The response less the fitted mean, over its standard deviation at a dispersion of 1."""
        r, mu = self._state.training_means()
        weights = np.where(r.w > 0, ratio(r.w, self._state.family.variance(mu)), 0)
        return self._state.by_row(((r.y - mu) * np.sqrt(weights))[:, None])

    @property
    def resid_response(self) -> ByResponse:
        """The response less the fitted mean."""
        r, mu = self._state.training_means()
        return self._state.by_row((r.y - mu)[:, None])

    def predict(self, newdata: Any = None, which: str = "mean") -> ByResponse:
        """One prediction for each row, with NaN where a predictor is missing.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.
        which : {"mean", "linear"}
            The mean (R's type="response"), or the linear predictor (R's default).

        Examples
        --------
        >>> from pcrpls import datasets, glm
        >>> fit = glm("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"), family="binomial")
        >>> fit.predict({"age": [40, 60]}).round(3).tolist()
        [0.034, 0.047]
        """
        linear = one_of("which", which, ["mean", "linear"]) == "linear"
        _, eta, index = self._state.linear(newdata)
        return self._state.by_response(
            (eta if linear else self._state.means(eta)[0])[:, None], index
        )

    def get_prediction(self, newdata: Any = None, which: str = "mean") -> Prediction:
        """Predictions with Wald intervals, which are formed on the scale of the link.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.
        which : {"mean", "linear"}
            The scale to report on.

        Examples
        --------
        >>> from pcrpls import datasets, glm
        >>> fit = glm("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"), family="binomial")
        >>> fit.get_prediction({"age": [40]}).conf_int().round(3)
           mean_ci_lower  mean_ci_upper
        0          0.024          0.048
        """
        return self._state.prediction(
            newdata, one_of("which", which, ["mean", "linear"]) == "linear"
        )
