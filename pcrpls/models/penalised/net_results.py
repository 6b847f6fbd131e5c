"""The results of `elastic_net`, and their summary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import one_of
from pcrpls.methods.penalised.glmnet import OWN_GRIDS
from pcrpls.models.penalised.net_state import ElasticNetState
from pcrpls.models.penalised.r_code import elastic_net_code
from pcrpls.resampling import rules
from pcrpls.resampling.validation import Loss
from pcrpls.results.base import PathResults
from pcrpls.results.cv import DevianceValidation
from pcrpls.results.page import MOST_COEFFICIENTS, PathColumn, PathPage
from pcrpls.results.state import ByResponse
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table


class ElasticNetPage(PathPage[ElasticNetState]):
    """The path by deviance, and the coefficients. Of many, it shows those that are not 0."""

    def method_facts(self) -> list[tuple[str, Cell]]:
        net, fit = self.state.net, ElasticNetResults(self.state)
        return [
            ("Family", net.family),
            ("alpha", f"{net.alpha:g}"),
            *self.column_facts(),
            ("Slopes not 0", fit.df),
            ("Null deviance", fit.null_deviance),
            ("Deviance", fit.deviance),
        ]

    def shown_losses(self) -> Sequence[Loss]:
        return self.state.losses[:1]

    def training_columns(self) -> list[PathColumn]:
        path = self.state.path
        return [PathColumn("df", path.df, ".0f"), PathColumn("Explained", path.explained, ".4f")]

    def coefficient_tables(self) -> list[Table]:
        state, first = self.state, int(self.state.scaling.center)
        values, names, sd = state.estimates[:, 0], state.param_names, state.path.x_sd
        rows: list[list[Cell]] = [[names[0], float(values[0]), None]] * first
        for j in self.shown_slopes():
            slope = float(values[first + j])
            rows.append([names[first + j], slope, slope * float(sd[j])])
        return [Table(f"Coefficients at {state.where}", ["", "coef", "per sd"], rows)]

    def shown_slopes(self) -> Ints:
        effects = np.abs(self.state.here.coef[0] * self.state.path.x_sd)
        if self.full or len(effects) <= MOST_COEFFICIENTS:
            return np.arange(len(effects))
        count = min(np.count_nonzero(effects), MOST_COEFFICIENTS)
        return np.sort(np.argsort(-effects, kind="stable")[:count])

    def omitted(self) -> list[tuple[int, int, str]]:
        slopes = len(self.shown_slopes()), len(self.design.columns), "slopes (the largest per sd)"
        return [*super().omitted(), slopes]

    def notes(self) -> list[str]:
        notes = [*self.state.notes, self.objective_note()]
        return [*notes, *self.validation_notes(), *self.omission_notes()]

    def objective_note(self) -> str:
        net, scaling = self.state.net, self.state.scaling
        columns = f"divided by {'the root of ' * scaling.pareto}their sd (divisor n)"
        divisor = "(2 sd(y))" if net.family == "gaussian" else "2"
        penalty = f"alpha * |b| + (1 - alpha) * b^2/{divisor}"
        note = (
            "As glmnet does, the fit minimises deviance/(2n) + "
            f"lam * sum({f'v * ({penalty})' if net.factors else penalty}), where b are the slopes "
            f"on the columns {columns if scaling.scale else 'as given'}"
        )
        return note + ", and v are the penalty factors at mean 1" * bool(net.factors) + "."

    def validation_notes(self) -> list[str]:
        lam, validation = self.state.path.lam, self.state.validation
        if validation is None:
            return []
        at_the_end = len(lam) > 1 and lam[rules.minimum(validation, -lam)] == lam.min() > 0
        edge = "The validation error is least at the smallest lam, so a smaller may do better."
        return [OWN_GRIDS] * self.state.net.own_grids + [edge] * bool(at_the_end)


class ElasticNetResults(PathResults[ElasticNetState]):
    """The result of `elastic_net`. At a `lam` that is not on its path, `at` fits the rows again."""

    _page, _r_writer = ElasticNetPage, elastic_net_code

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.penalised.views import ELASTIC_NET

        return ELASTIC_NET

    @property
    def lam(self) -> float:
        """The penalty at which the fit stands: glmnet's lambda."""
        return self._state.lam

    @property
    def alpha(self) -> float:
        """The lasso's share of the penalty."""
        return self._state.net.alpha

    @property
    def params(self) -> ByResponse:
        """The coefficients, in the data's units and on the scale of the link."""
        return self._state.by_response(self._state.estimates, self._state.param_names)

    def coef(self, units: str = "data") -> ByResponse:
        """The slopes, without the intercept.

        Parameters
        ----------
        units : {"data", "scaled"}
            For a unit of each column, or for its standard deviation with divisor n.

        Examples
        --------
        >>> from pcrpls import datasets, elastic_net
        >>> elastic_net("y ~ .", datasets.load("cement"), lam=10).coef("scaled").round(2).tolist()
        [3.21, 2.59, 0.0, -2.64]
        """
        state = self._state
        return state.by_response(
            (state.here.coef * state.unit_lengths(units)).T, state.design.columns
        )

    @property
    def coef_path(self) -> pd.DataFrame:
        """The coefficients at every point of the path, a row for each."""
        state = self._state
        return pd.DataFrame(state.params_of(state.path), state.index, state.param_names)

    @property
    def variables(self) -> list[str]:
        """The columns whose slopes are not 0."""
        names = self._state.design.columns
        return [names[j] for j in np.flatnonzero(self._state.here.coef[0])]

    @property
    def df(self) -> int:
        """The number of slopes that are not 0, as in glmnet."""
        return int(self._state.here.df[0])

    @property
    def deviance(self) -> float:
        """The residual deviance. For the gaussian family it is the residual sum of squares."""
        return float(self._state.here.deviance[0]) * self._state.total_weight

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        return self._state.path.null_deviance * self._state.total_weight

    @property
    def rsquared(self) -> float:
        """The share of the null deviance that the fit explains: glmnet's dev.ratio."""
        return float(self._state.here.explained[0])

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
        """The response less the fitted mean."""
        return self._state.by_row(self._state.residuals[0])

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
        >>> from pcrpls import datasets, elastic_net
        >>> heart = datasets.load("SAheart")
        >>> fit = elastic_net("chd ~ .", heart, family="binomial", lam=0.02)
        >>> fit.predict(heart[:2]).round(2).tolist()
        [0.67, 0.36]
        """
        if one_of("which", which, ["mean", "linear"]) == "mean":
            return super().predict(newdata)
        rows = self._state.rows(newdata)
        eta: Floats = self._state.here.linear(rows.x, rows.offset)
        return self._state.by_response(eta, rows.index)
