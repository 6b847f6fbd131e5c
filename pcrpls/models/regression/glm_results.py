"""The results of a generalised linear model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pcrpls.models.regression import r_code, statsmodels_fits
from pcrpls.models.regression.generalised import GeneralisedResults
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.results import RegressionResults
from pcrpls.models.regression.robust import covariance_facts
from pcrpls.results.page import Page
from pcrpls.results.state import ByResponse
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table


class GLMPage(Page[GLMState]):
    """The deviances, then the coefficients and their tests."""

    def facts(self) -> list[tuple[str, Cell]]:
        state, fit = self.state, GLMResults(self.state)
        facts: list[tuple[str, Cell]] = [
            *self.data_facts(),
            ("Family", state.family_name),
            ("Link", state.link_name),
            *covariance_facts(state),
            ("Df model", fit.df_model),
            ("Df residuals", fit.df_resid),
            ("Null deviance", fit.null_deviance),
            ("Deviance", fit.deviance),
            ("Dispersion", fit.scale),
        ]
        if state.has_theta:
            facts += [("Theta", state.theta), ("Std. error of theta", state.theta_se)]
        if not np.isnan(fit.llf):
            facts += [("Log-likelihood", fit.llf), ("AIC", fit.aic), ("BIC", fit.bic)]
        return [*facts, ("Iterations", state.estimate.steps), *self.validation_facts()]

    def coefficient_tables(self) -> list[Table]:
        every = list(range(len(self.state.param_names)))
        return [self.state.inference_table("Coefficients", 0, every)]


class GLMResults(GeneralisedResults[GLMState], RegressionResults[GLMState]):
    """The result of `glm`. As in R, an aliased column has NaN for its coefficient."""

    _page, _r_writer = GLMPage, r_code.glm
    _to_statsmodels = statsmodels_fits.generalised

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
    def converged(self) -> bool:
        """Whether the deviance stopped changing."""
        return self._state.estimate.converged

    @property
    def theta(self) -> float:
        """The theta in the negative binomial's variance mu + mu^2 / theta; otherwise NaN."""
        return self._state.theta if self._state.has_theta else np.nan
