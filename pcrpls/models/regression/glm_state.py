"""The state of a generalised linear model, and its analysis of deviance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, warn
from pcrpls.methods.regression.families import FAMILIES, LINKS, Family, Link, Response
from pcrpls.methods.regression.glm import GLMEstimate, GLMProblem, estimate
from pcrpls.methods.regression.glm_method import FittedGLM, GLMMethod
from pcrpls.methods.regression.separation import orthonormal
from pcrpls.resampling.validation import Loss
from pcrpls.results.stats.deviance import family_losses
from pcrpls.results.stats.inference import InferenceState, ratio
from pcrpls.results.stats.prediction import Prediction


@dataclass(frozen=True, eq=False)
class GLMState(InferenceState):
    """`family_name` and `link_name` are R's."""

    title = "Generalised linear model"

    family_name: str
    link_name: str
    estimate: GLMEstimate
    null_deviance: float
    log_likelihood: float

    @property
    def family(self) -> Family:
        return FAMILIES[self.family_name]

    @property
    def link(self) -> Link:
        return LINKS[self.link_name]

    @property
    def problem(self) -> GLMProblem:
        return self.method.problem_of(self.sample)

    @property
    def method(self) -> GLMMethod:
        return GLMMethod(self.family_name, self.link_name, self.design.intercept)

    @property
    def losses(self) -> tuple[Loss, ...]:
        return family_losses(self.family)

    @property
    def rank(self) -> int:
        return int(self.estimate.kept.sum())

    @property
    def responses(self) -> list[str]:
        """One name: that of the successes, if the response is cbind(successes, failures)."""
        return self.design.responses[:1]

    def uncentred(self, rows: Floats) -> Floats:
        """Rows for the coefficients, moved to the data's own origin, with NaN where aliased."""
        rows = rows.copy()
        if self.design.intercept:
            rows[0] -= self.estimate.x_mean @ rows[1:]
        return np.where(self.estimate.kept[:, None], rows, np.nan)

    @property
    def estimates(self) -> Floats:
        return self.uncentred(self.estimate.coef[:, None])

    @property
    def unscaled_covariance(self) -> Floats:
        root = self.uncentred(self.estimate.root)
        return root @ root.T

    @property
    def dispersion(self) -> Floats:
        return np.array([[self.scale]])

    @property
    def test_df(self) -> float:
        return self.df_resid if self.family.free_dispersion else np.inf

    def linear(self, newdata: Any) -> tuple[Floats, Floats, pd.Index]:
        """The centred model matrix, the linear predictor, and the rows' labels."""
        rows = self.frame if newdata is None else self.design.rows(newdata)
        x = self.estimate.centred(rows.x)
        eta = x @ self.estimate.coef + (0 if rows.offset is None else rows.offset)
        if newdata is None:
            return self.padded(x)[0], *self.padded(eta)
        return x, eta, rows.index

    def means(self, eta: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            return self.link.mean(eta), self.link.slope(eta)

    def means_beside(self, centre: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """A link with a pole or a fold at 0 must not carry a limit across it."""
        return self.means(np.where(self.link.one_sided & (eta * centre < 0), 0 * centre, eta))

    def training_means(self) -> tuple[Response, Floats]:
        return Response.of(self.frame.y, self.frame.weights), self.fitted[:, 0]

    def anova(self, others: Sequence[Self]) -> pd.DataFrame:
        return nested_deviances([self, *others]) if others else sequential_deviances(self)

    @property
    def df_resid(self) -> int:
        return self.nobs - self.rank

    @property
    def scale(self) -> float:
        free = self.family.free_dispersion
        return self.estimate.pearson / (self.df_resid or np.nan) if free else 1.0

    def observed(self, y: Floats) -> Floats:
        """cbind(successes, failures) is a proportion, which no trials leave missing."""
        response = Response.of(y, None)
        return np.where(response.w > 0, response.y, np.nan)[:, None]

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        return FittedGLM(self.estimate, self.link_name).predict(x, offset)[:, 0]

    @property
    def residuals(self) -> tuple[Floats, str]:
        r, mu = self.training_means()
        with np.errstate(all="ignore"):
            squares = np.where(r.w > 0, r.w * np.maximum(self.family.unit_deviance(r.y, mu), 0), 0)
        return (np.sign(r.y - mu) * np.sqrt(squares))[:, None], "Deviance residual"

    def prediction(self, newdata: Any, linear: bool = False) -> Prediction:
        x, eta, index = self.linear(newdata)
        se = np.sqrt(((x @ self.estimate.root) ** 2).sum(axis=1) * self.scale)
        centre = eta[:, None]
        return Prediction(
            centre,
            np.where(np.isnan(eta), np.nan, se)[:, None],
            noise_variance=None,
            df=self.test_df,
            index=index,
            responses=self.responses,
            to_mean=None if linear else partial(self.means_beside, centre),
        )


def sequential_deviances(fit: GLMState) -> pd.DataFrame:
    """What each term explains, after those before it."""
    problem, terms = fit.problem, fit.design.term_slices
    fits = [estimate(problem.on_columns(slice(columns.stop))) for columns in terms.values()]
    residual_df = fit.nobs - np.array([problem.intercept, *(f.kept.sum() for f in fits)], int)
    deviances = np.array([fit.null_deviance, *(f.deviance for f in fits)])
    df, change = _drops(residual_df), np.maximum(_drops(deviances), 0)
    columns = {"Df": df, "Deviance": change, "Resid. Df": residual_df, "Resid. Dev": deviances}
    return pd.DataFrame(columns | _tests(df, change, fit), ["NULL", *terms])


def nested_deviances(fits: Sequence[GLMState]) -> pd.DataFrame:
    """Each fit against the one before, with the dispersion of the largest."""
    for number, pair in enumerate(pairwise(fits), start=1):
        kinds = [f"{fit.family_name} with the {fit.link_name} link" for fit in pair]
        if pair[0].family_name != pair[1].family_name:
            raise PcrplsError(
                f"anova needs fits of one family, but fit {number} is {kinds[0]} and "
                f"fit {number + 1} is {kinds[1]}."
            )
        if kinds[0] != kinds[1] or not _are_nested(*sorted(pair, key=lambda fit: fit.df_resid)):
            warn(f"fits {number} and {number + 1} are not nested, so their test is not valid.")
    residual_df = np.array([fit.df_resid for fit in fits])
    deviances = np.array([fit.estimate.deviance for fit in fits])
    df, change = _drops(residual_df), _drops(deviances)
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviances, "Df": df, "Deviance": change}
    tests = _tests(df, change, fits[int(residual_df.argmin())])
    return pd.DataFrame(columns | tests, pd.RangeIndex(1, len(fits) + 1))


def _drops(values: Floats) -> Floats:
    return -np.diff(values, prepend=np.nan)


def _tests(df: Floats, change: Floats, largest: GLMState) -> dict[str, Floats]:
    """Chi-squared tests, or F tests if the dispersion is estimated."""
    f = ratio(ratio(change, df), largest.scale)
    f[(df == 0) | (f < 0)] = np.nan
    if largest.family.free_dispersion:
        return {"F": f, "Pr(>F)": scipy.special.fdtrc(np.abs(df), largest.df_resid, f)}
    return {"Pr(>Chi)": scipy.special.chdtrc(np.abs(df), f * np.abs(df))}


def _are_nested(large: GLMState, small: GLMState) -> bool:
    """The larger model can give the smaller one's linear predictor."""
    if large.source.frame is None or small.source.frame is None:
        return True
    outer, inner = large.problem, small.problem
    eta = small.estimate.centred(inner.x) @ small.estimate.coef + inner.offset
    z, target = orthonormal(outer), eta - outer.offset
    missed = target - z @ np.linalg.lstsq(z, target)[0]
    return bool(np.linalg.norm(missed) <= 1e-6 * np.linalg.norm(eta))
