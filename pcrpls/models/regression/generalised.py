"""What all fits with a family and a link share, whether their terms are linear or smooth."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats
from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, one_of, quoted
from pcrpls.methods.regression.families import LINKS, Family, Link, Response, family_named
from pcrpls.methods.regression.glm_problem import GLMRows
from pcrpls.partitioned.passes import lazily
from pcrpls.resampling.validation import Loss
from pcrpls.results.base import Results
from pcrpls.results.cv import DevianceValidation
from pcrpls.results.state import ByResponse, State
from pcrpls.results.stats.deviance import family_losses
from pcrpls.results.stats.inference import ratio
from pcrpls.results.stats.prediction import Prediction


def check_response(
    name: str, names: Sequence[str], y: Floats, weights: Floats | None, index: pd.Index
) -> None:
    """Refuse a response, with these column `names`, that the family `name` cannot have."""
    family = family_named(name)
    if len(names) > 1 + family.proportions:
        raise PcrplsError(
            f"the {name} family takes one response, not {quoted(names)}. Only the binomial "
            "families take two columns, as cbind(successes, failures)."
        )
    wrong: Bools
    if family.proportions and len(names) == 1:
        wrong = (y < 0) | (y > 1)
        need = "a response from 0 to 1, a factor, or cbind(successes, failures)"
    elif family.counts:
        wrong, need = y < 0, "counts of 0 or more"
    else:
        wrong, need = y <= family.bounds[0], "a positive response"
    if weights is not None:
        wrong &= weights[:, None] > 0
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise PcrplsError(
            f"the {name} family needs {need}, but {names[column]!r} is {y[row, column]:g} "
            f"in row {index[row]}."
        )


@dataclass(frozen=True, eq=False)
class GeneralisedState(State, ABC):
    """`family_name` and `link_name` are R's."""

    family_name: str
    link_name: str
    null_deviance: float
    log_likelihood: float

    @abstractmethod
    def linear(self, x: Floats, offset: Floats | None) -> Floats:
        """The linear predictor, for rows of the design."""

    @abstractmethod
    def linear_se(self, x: Floats) -> Floats:
        """The standard error of the linear predictor."""

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    @abstractmethod
    def pearson(self) -> float:
        """The sum of squared Pearson residuals."""

    @property
    @abstractmethod
    def df_resid(self) -> float: ...

    @property
    def family(self) -> Family:
        return family_named(self.family_name)

    @property
    def link(self) -> Link:
        return LINKS[self.link_name]

    @property
    def losses(self) -> tuple[Loss, ...]:
        return family_losses(self.family)

    @property
    def scale(self) -> float:
        return self.pearson / (self.df_resid or np.nan) if self.family.free_dispersion else 1.0

    @property
    def test_df(self) -> float:
        return self.df_resid if self.family.free_dispersion else np.inf

    @property
    def df_for_anova(self) -> float:
        """The residual degrees of freedom in a test against an additive model."""
        return self.df_resid

    @property
    def parameter_count(self) -> float:
        """What AIC and BIC charge for."""
        return self.nobs - self.df_resid + self.family.free_dispersion

    def criterion(self, penalty: float) -> float:
        return -2 * self.log_likelihood + penalty * self.parameter_count

    def glance_values(self) -> dict[str, Any]:
        return {
            "logLik": self.log_likelihood,
            "AIC": self.criterion(2),
            "BIC": self.criterion(float(np.log(self.nobs))),
            "deviance": self.deviance,
            "df.residual": self.df_resid,
        }

    @property
    def responses(self) -> list[str]:
        """One name: that of the successes, if the response is cbind(successes, failures)."""
        return self.design.responses[:1]

    def observed(self, y: Floats) -> Floats:
        """cbind(successes, failures) is a proportion, which no trials leave missing."""
        response = Response.of(y, None)
        return np.where(response.w > 0, response.y, np.nan)[:, None]

    def means(self, eta: Floats) -> tuple[Floats, Floats]:
        """The means, and their slopes in the linear predictor."""
        with np.errstate(all="ignore"):
            return self.link.mean(eta), self.link.slope(eta)

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        return self.means(self.linear(x, offset))[0][:, None]

    def prediction(self, newdata: Any, linear: bool = False) -> Prediction:
        rows = self.rows(newdata)
        eta = self.linear(rows.x, rows.offset)[:, None]
        return Prediction(
            eta,
            np.where(np.isnan(eta), np.nan, self.linear_se(rows.x)[:, None]),
            noise_variance=None,
            df=self.test_df,
            index=rows.index,
            responses=self.responses,
            to_mean=None if linear else partial(self._means_beside, eta),
        )

    def _means_beside(self, centre: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """A link with a pole or a fold at 0 must not carry a limit across it."""
        return self.means(np.where(self.link.one_sided & (eta * centre < 0), 0 * centre, eta))

    def residuals_of(self, kind: str) -> Floats:
        """R's "deviance", "pearson", "working" or "response" residuals, for the rows kept."""
        frame, family = self.frame, self.family
        r = Response.of(frame.y, frame.weights)
        mu, slope = self.means(self.linear(frame.x, frame.offset))
        if kind in {"response", "working"}:
            return r.y - mu if kind == "response" else ratio(r.y - mu, slope)
        with np.errstate(all="ignore"):
            if kind == "pearson":
                residuals = (r.y - mu) * np.sqrt(r.w / family.variance(mu))
            else:
                squares = r.w * np.maximum(family.unit_deviance(r.y, mu), 0)
                residuals = np.sign(r.y - mu) * np.sqrt(squares)
        return np.where(r.w > 0, residuals, 0)

    @property
    def residuals(self) -> tuple[Floats, str]:
        return self.residuals_of("deviance")[:, None], "Deviance residual"


def fraction_note(rows: GLMRows, state: GeneralisedState) -> str:
    """What to say of counts that are not whole, if there are any."""
    if not rows.totals.fractions or state.family.free_dispersion:
        return ""
    if state.family.proportions:
        return (
            "Some numbers of successes are not whole. Give the numbers of trials as weights, or "
            'use family="quasibinomial".'
        )
    no_aic = ", so there is no AIC" * bool(np.isnan(state.log_likelihood))
    return f'Some counts are not whole{no_aic}. Consider family="quasipoisson".'


Generalised = TypeVar("Generalised", bound=GeneralisedState, covariant=True)


class GeneralisedResults(Results[Generalised]):
    """A fit with a family and a link."""

    @property
    def deviance(self) -> float:
        """The residual deviance."""
        return self._state.deviance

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
        return self._state.pearson

    @property
    def scale(self) -> float:
        """The dispersion: 1 if the family fixes it, else `pearson_chi2` over `df_resid`."""
        return self._state.scale

    @property
    def llf(self) -> float:
        """R's log-likelihood. A quasi family has none, and gives NaN."""
        return self._state.log_likelihood

    @property
    def aic(self) -> float:
        """R's AIC, which counts an estimated dispersion as a parameter."""
        return self._state.criterion(2)

    @property
    def bic(self) -> float:
        """R's BIC, which counts an estimated dispersion as a parameter."""
        return self._state.criterion(float(np.log(self.nobs)))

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
        return self._residuals("deviance")

    resid_deviance = resid

    @property
    def resid_pearson(self) -> ByResponse:
        """The response less the fitted mean, over its standard deviation at a dispersion of 1."""
        return self._residuals("pearson")

    @property
    def resid_response(self) -> ByResponse:
        """The response less the fitted mean."""
        return self._residuals("response")

    def _residuals(self, kind: str) -> ByResponse:
        return self._state.by_row(self._state.residuals_of(kind)[:, None])

    def predict(self, newdata: Any = None, which: str = "mean") -> ByResponse:
        """One prediction for each row, with NaN where a predictor is missing.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows. A Dask
            DataFrame gives a Dask result, which is computed when asked for.
        which : {"mean", "linear"}
            The mean (R's type="response"), or the linear predictor (R's default).

        Examples
        --------
        >>> from pcrpls import datasets, glm
        >>> fit = glm("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"), family="binomial")
        >>> fit.predict({"age": [40, 60]}).round(3).tolist()
        [0.034, 0.047]
        """
        state, linear = self._state, one_of("which", which, ["mean", "linear"]) == "linear"
        if is_partitioned(newdata):
            return lazily(partial(self.predict, which=which), newdata, state.responses)
        rows = state.rows(newdata)
        eta = state.linear(rows.x, rows.offset)
        return state.by_response((eta if linear else state.means(eta)[0])[:, None], rows.index)

    def get_prediction(
        self, newdata: Any = None, which: str = "mean", *, weights: Any = None
    ) -> Prediction:
        """Predictions with Wald intervals, which are formed on the scale of the link.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.
        which : {"mean", "linear"}
            The scale to report on.
        weights : None
            Only `ols` has an interval for a new observation, which is what weights would change.

        Examples
        --------
        >>> from pcrpls import datasets, glm
        >>> fit = glm("I(wage > 250) ~ poly(age, 4)", datasets.load("Wage"), family="binomial")
        >>> fit.get_prediction({"age": [40]}).conf_int().round(3)
           mean_ci_lower  mean_ci_upper
        0          0.024          0.048
        """
        if weights is not None:
            raise PcrplsError(
                "weights change only the interval for a new observation, and this model has "
                "only one for a mean. Leave them out, or fit with ols."
            )
        linear = one_of("which", which, ["mean", "linear"]) == "linear"
        return self._state.prediction(newdata, linear)
