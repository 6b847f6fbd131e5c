"""The results of a generalised linear model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import one_of
from pcrpls.methods.regression.families import FAMILIES, LINKS, Response
from pcrpls.methods.regression.glm import GLMProblem
from pcrpls.results.deviance import nested_deviances, sequential_deviances
from pcrpls.results.glm_state import GLMFit, problem_of
from pcrpls.results.inference import Inference, ratio
from pcrpls.results.prediction import Prediction
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Facts

__all__ = ["GLMFit", "GLMResults", "problem_of"]


class GLMResults(Inference):
    """The result of `glm`. As in R, an aliased column has NaN for its coefficient."""

    _title = "Generalised linear model"

    def __init__(self, state: GLMFit) -> None:
        super().__init__(state.source)
        self._state, self._estimate = state, state.estimate
        self._family, self._link = FAMILIES[state.family], LINKS[state.link]

    def __reduce__(self) -> tuple[type[Self], tuple[GLMFit]]:
        return type(self), (self._state,)

    @property
    def params(self) -> pd.Series:
        """The coefficients, on the scale of the link."""
        return self._by_response(self._estimates, self._param_names)

    @property
    def df_model(self) -> int:
        """The number of coefficients estimated, without the intercept."""
        return self._rank - self._source.design.intercept

    @property
    def df_resid(self) -> int:
        """`nobs` less the number of coefficients estimated."""
        return self.nobs - self._rank

    @property
    def deviance(self) -> float:
        """The residual deviance."""
        return self._estimate.deviance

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
        return self._estimate.pearson

    @property
    def scale(self) -> float:
        """The dispersion: 1 for binomial and poisson, else `pearson_chi2` over `df_resid`."""
        free = self._family.free_dispersion
        return self.pearson_chi2 / (self.df_resid or np.nan) if free else 1.0

    @property
    def llf(self) -> float:
        """R's log-likelihood. A quasi family has none, and gives NaN."""
        return self._state.log_likelihood

    @property
    def aic(self) -> float:
        """R's AIC, which counts an estimated dispersion as a parameter."""
        return -2 * self.llf + 2 * (self._rank + self._family.free_dispersion)

    @property
    def bic(self) -> float:
        """R's BIC, which counts an estimated dispersion as a parameter."""
        count = self._rank + self._family.free_dispersion
        return -2 * self.llf + float(np.log(self.nobs)) * count

    @property
    def converged(self) -> bool:
        """Whether the deviance stopped changing."""
        return self._estimate.converged

    @property
    def fittedvalues(self) -> pd.Series:
        """The fitted means."""
        return self.predict()

    @property
    def resid(self) -> pd.Series:
        """The deviance residuals, as from R's `resid`."""
        r, mu = self._training_means()
        with np.errstate(all="ignore"):
            squares = np.where(r.w > 0, r.w * np.maximum(self._family.unit_deviance(r.y, mu), 0), 0)
        return self._by_row((np.sign(r.y - mu) * np.sqrt(squares))[:, None])

    resid_deviance = resid

    @property
    def resid_pearson(self) -> pd.Series:
        """The response less the fitted mean, over its standard deviation at a dispersion of 1."""
        r, mu = self._training_means()
        weights = np.where(r.w > 0, ratio(r.w, self._family.variance(mu)), 0)
        return self._by_row(((r.y - mu) * np.sqrt(weights))[:, None])

    @property
    def resid_response(self) -> pd.Series:
        """The response less the fitted mean."""
        r, mu = self._training_means()
        return self._by_row((r.y - mu)[:, None])

    def predict(self, newdata: Any = None, which: str = "mean") -> pd.Series:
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
        _, eta, index = self._linear(newdata)
        return self._by_response((eta if linear else self._means(eta)[0])[:, None], index)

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
        linear = one_of("which", which, ["mean", "linear"]) == "linear"
        x, eta, index = self._linear(newdata)
        se = np.sqrt(((x @ self._estimate.root) ** 2).sum(axis=1) * self.scale)
        centre = eta[:, None]
        return Prediction(
            centre,
            np.where(np.isnan(eta), np.nan, se)[:, None],
            noise_variance=None,
            df=self._test_df,
            index=index,
            responses=self._response_names,
            to_mean=None if linear else partial(self._means_beside, centre),
        )

    def summary(self, full: bool = False) -> Summary:
        """The deviances, then the coefficients and their tests.

        Parameters
        ----------
        full : bool
            Accepted as on other fits. This page always lists every coefficient.

        Examples
        --------
        >>> from pcrpls import datasets, glm
        >>> fit = glm("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"), family="binomial")
        >>> "701.2" in fit.summary().as_text()
        True
        """
        facts: list[tuple[str, Cell]] = [
            *self._data_facts(),
            ("Family", self._state.family),
            ("Link", self._state.link),
            ("Df model", self.df_model),
            ("Df residuals", self.df_resid),
            ("Null deviance", self.null_deviance),
            ("Deviance", self.deviance),
            ("Dispersion", self.scale),
        ]
        if not np.isnan(self.llf):
            facts += [("Log-likelihood", self.llf), ("AIC", self.aic), ("BIC", self.bic)]
        facts.append(("Iterations", self._estimate.steps))
        tests = self._inference_table("Coefficients", 0, list(range(len(self._param_names))))
        return Summary(self._title, [Facts("", facts), tests], list(self._state.notes))

    def _without_rows(self) -> Self:
        return type(self)(replace(self._state, source=replace(self._source, frame=None)))

    @property
    def _problem(self) -> GLMProblem:
        return problem_of(self._frame, self._state.family, self._state.link)

    @property
    def _rank(self) -> int:
        return int(self._estimate.kept.sum())

    @property
    def _response_names(self) -> list[str]:
        """One name: that of the successes, if the response is cbind(successes, failures)."""
        return list(self._source.design.responses[:1])

    def _by_response(self, values: Floats, index: pd.Index | Sequence[str]) -> pd.Series:
        return pd.Series(values[:, 0], pd.Index(index), name=self._response_names[0], copy=True)

    def _by_row(self, values: Floats) -> pd.Series:
        return self._by_response(*self._with_gaps(values))

    @property
    def _stacked_names(self) -> pd.Index:
        return pd.Index(self._param_names)

    def _uncentred(self, rows: Floats) -> Floats:
        """Rows for the coefficients, moved to the data's own origin, with NaN where aliased."""
        rows = rows.copy()
        if self._source.design.intercept:
            rows[0] -= self._estimate.x_mean @ rows[1:]
        return np.where(self._estimate.kept[:, None], rows, np.nan)

    @property
    def _estimates(self) -> Floats:
        return self._uncentred(self._estimate.coef[:, None])

    @property
    def _unscaled_covariance(self) -> Floats:
        root = self._uncentred(self._estimate.root)
        return root @ root.T

    @property
    def _dispersion(self) -> Floats:
        return np.array([[self.scale]])

    @property
    def _test_df(self) -> float:
        return self.df_resid if self._family.free_dispersion else np.inf

    def _linear(self, newdata: Any) -> tuple[Floats, Floats, pd.Index]:
        """The centred model matrix, the linear predictor, and the rows' labels."""
        rows = self._frame if newdata is None else self._source.design.rows(newdata)
        x = self._estimate.centred(rows.x)
        eta = x @ self._estimate.coef + (0 if rows.offset is None else rows.offset)
        if newdata is None:
            return self._with_gaps(x)[0], *self._with_gaps(eta)
        return x, eta, rows.index

    def _means(self, eta: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            return self._link.mean(eta), self._link.slope(eta)

    def _means_beside(self, centre: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """A link with a pole or a fold at 0 must not carry a limit across it."""
        return self._means(np.where(self._link.one_sided & (eta * centre < 0), 0 * centre, eta))

    def _training_means(self) -> tuple[Response, Floats]:
        frame = self._frame
        eta = self._estimate.centred(frame.x) @ self._estimate.coef
        mu = self._means(eta if frame.offset is None else eta + frame.offset)[0]
        return Response.of(frame.y, frame.weights), mu

    def _anova(self, others: Sequence[Self]) -> pd.DataFrame:
        return nested_deviances([self, *others]) if others else sequential_deviances(self)
