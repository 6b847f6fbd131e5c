"""The state of a generalised linear model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError
from pcrpls.linalg.sample import Sample
from pcrpls.methods.regression.families import NEGATIVE_BINOMIAL, Family, Response, family_named
from pcrpls.methods.regression.glm import GLMEstimate
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.regression.glm_problem import GLMProblem
from pcrpls.methods.regression.influence import Influence
from pcrpls.methods.regression.profile import profile_limits
from pcrpls.methods.regression.separation import may_be_separated, orthonormal
from pcrpls.models.regression import deviance_tables
from pcrpls.models.regression.generalised import GeneralisedState
from pcrpls.models.regression.state import RegressionState
from pcrpls.results.stats.inference import critical_value


@dataclass(frozen=True, eq=False)
class GLMState(RegressionState, GeneralisedState):
    """Only the negative binomial family has a `theta`. Whatever follows the fit holds it fixed."""

    title = "Generalised linear model"

    estimate: GLMEstimate
    theta: float = np.inf
    theta_se: float = np.nan

    @property
    def has_theta(self) -> bool:
        return self.family_name == NEGATIVE_BINOMIAL

    @property
    def family(self) -> Family:
        return family_named(self.family_name, self.theta)

    @property
    def method(self) -> GLMMethod:
        start = self.source.call.options.get("start")
        given = tuple(start) if isinstance(start, list | tuple) else None
        return GLMMethod(self.family_name, self.link_name, self.design.intercept, given)

    @property
    def problem(self) -> GLMProblem:
        return self.method.problem_of(self.sample).with_theta(self.theta)

    @property
    def x_mean(self) -> Floats:
        return self.estimate.x_mean

    @property
    def kept(self) -> Bools:
        return self.estimate.kept

    @property
    def centred_coef(self) -> Floats:
        return self.estimate.coef

    @property
    def unscaled_root(self) -> Floats:
        return self.estimate.root

    @property
    def estimates(self) -> Floats:
        return self.uncentred(self.estimate.coef[:, None])

    @property
    def deviance(self) -> float:
        return self.estimate.deviance

    @property
    def pearson(self) -> float:
        return self.estimate.pearson

    @property
    def dispersion(self) -> Floats:
        return np.array([[self.scale]])

    @property
    def test_df(self) -> float:
        return self.df_resid if self.family.free_dispersion and not self.robust else np.inf

    @property
    def parameter_count(self) -> float:
        return self.rank + self.family.free_dispersion + self.has_theta

    def linear(self, x: Floats, offset: Floats | None) -> Floats:
        return self.centred(x) @ self.estimate.coef + (0 if offset is None else offset)

    def linear_se(self, x: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self.centred(x) @ self.covariance_root, axis=1))

    @property
    def prior_weights(self) -> Floats:
        return Response.of(self.frame.y, self.frame.weights).w

    @property
    def working(self) -> tuple[Floats, Floats]:
        problem, found = self.problem, self.estimate
        before = found.coef if found.before is None else found.before
        root_w = problem.working(problem.linear(found.x_mean, before))[0]
        return root_w, problem.working(problem.linear(found.x_mean, found.coef))[1]

    def estimates_on(self, sample: Sample) -> tuple[Floats, str]:
        try:
            found = self.method.fit(sample, self.scaling).estimate
        except PcrplsError:
            return np.nan * self.estimates, "could not be fitted"
        is_settled = found.converged and not may_be_separated(found)
        trouble = "" if is_settled else "were separated or did not converge"
        return replace(self, estimate=found).estimates, trouble

    def influence(self) -> Influence:
        used, (root_w, residuals) = self.used, self.working
        return Influence.of(
            root_w[:, None] * self.centred(self.frame.x[used]),
            self.unscaled_root,
            root_w * residuals,
            self.scale,
            deviance=self.residuals_of("deviance")[used],
            pearson=self.residuals_of("pearson")[used],
            # R's rstudent takes the dispersion as known only for the binomial and the Poisson.
            known_scale=not (self.family.free_dispersion or self.has_theta),
        )

    def glance_values(self) -> dict[str, Any]:
        null = {"null.deviance": self.null_deviance, "df.null": self.nobs - self.has_intercept}
        return null | super().glance_values()

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        """As in broom, `.fitted` is the linear predictor, and `.resid` the deviance residual."""
        rows = self.frame if newdata is None else self.design.rows(newdata)
        columns = {".fitted": self.linear(rows.x, rows.offset)}
        if newdata is not None:
            return columns
        return columns | {".resid": self.residuals_of("deviance")} | self.influence_columns()

    def profile_limits(self, alpha: float) -> tuple[Floats, Floats]:
        z = float(critical_value(alpha, np.inf))
        limits = profile_limits(self.problem, self.estimate, self.scale, z)
        return limits[:, :1], limits[:, 1:]

    def anova(self, others: Sequence[Self]) -> pd.DataFrame:
        fits = [self, *others]
        max(fits, key=lambda fit: bool(fit.robust)).warn_if_robust()
        if not others:
            return deviance_tables.sequential_deviances(self, self.problem)
        deviance_tables.check_comparable(fits, _contains)
        if self.has_theta:
            return deviance_tables.nested_likelihoods(fits, [fit.theta for fit in fits])
        return deviance_tables.nested_deviances(fits)


def _contains(large: GLMState, small: GLMState) -> bool:
    """The larger model can give the smaller one's linear predictor."""
    if large.source.frame is None or small.source.frame is None:
        return True
    outer, inner = large.problem, small.problem
    eta = small.linear(inner.x, inner.offset)
    z, target = orthonormal(outer), eta - outer.offset
    missed = target - z @ np.linalg.lstsq(z, target)[0]
    return bool(np.linalg.norm(missed) <= 1e-6 * np.linalg.norm(eta))
