"""The state of a smoothing spline."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.formula.frame import ModelFrame
from pcrpls.methods.penalised.base import DF, LAM
from pcrpls.methods.smoothing.spline.points import Pooled, pool
from pcrpls.methods.smoothing.spline.problem import PointFit, Smooth, SplineProblem
from pcrpls.methods.smoothing.spline.search import Profile
from pcrpls.methods.solver import Parameter
from pcrpls.results.state import State

CRITERION_NAMES = {"gcv": "GCV", "loo": "leave-one-out", "loo-ties": "leave-one-x-out"}


@dataclass(frozen=True, eq=False)
class SplineState(State):
    """Only `criterion_curve` and `leverage` need `at_points`.

    `chosen_by` is "df", "lam", "spar" or the criterion. `profile` is kept if there was a search.
    """

    title = "Smoothing spline"

    smooth: Smooth
    criterion: str
    chosen_by: str
    profile: Profile | None = None
    at_points: PointFit | None = None

    def without_rows(self) -> Self:
        return replace(super().without_rows(), at_points=None)

    @property
    def tuning(self) -> dict[Parameter, float]:
        return {LAM: self.smooth.lam, DF: self.smooth.df}

    @property
    def scale(self) -> float:
        return self.smooth.rss * self.source.mean_weight / (self.smooth.df_resid or np.nan)

    @property
    def response_variance(self) -> float:
        return self.smooth.tss / self.nobs

    def glance_values(self) -> dict[str, Any]:
        smooth = self.smooth
        fit = {"r.squared": 1 - smooth.rss / (smooth.tss or np.nan), "sigma": self.scale**0.5}
        return {"spar": smooth.spar, **fit, "df.residual": smooth.df_resid}

    def cv_error(self) -> list[Floats]:
        return [np.array([self.smooth.criteria["loo"]])] if "loo" in self.smooth.criteria else []

    def standard_errors(self, x: Floats) -> Floats:
        smooth = self.smooth
        variance = smooth.posterior.variance(smooth.curve.knots, smooth.lam, x)
        with np.errstate(invalid="ignore"):
            return np.sqrt(variance * self.scale / self.source.mean_weight)

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        return (self.smooth.curve(x[:, 0]) + (0 if offset is None else offset))[:, None]

    @property
    def param_names(self) -> list[str]:
        return [f"B{j + 1}" for j in range(len(self.smooth.curve.coef))]

    @cached_property
    def fitted(self) -> Floats:
        frame, at = self.frame, self.at_points
        if at is None or at.place is None:
            return super().fitted
        x, fitted = frame.x[:, 0], at.fitted[at.place]
        merged = x != at.points.x[at.place]
        fitted[merged] = self.smooth.curve(x[merged])
        return (fitted if frame.offset is None else fitted + frame.offset)[:, None]

    @property
    def point_fit(self) -> PointFit:
        return self.at_points or self.problem().fit(self.smooth.lam)[1]

    @cached_property
    def searched(self) -> Profile:
        return self.profile or self.problem().profile(self.criterion)

    def problem(self) -> SplineProblem:
        """The fit's problem again: from the rows, or failing those from the distinct points."""
        at, smooth = self.at_points, self.smooth
        tied = self.criterion == "loo" and self.nobs > smooth.distinct
        if self.source.frame is not None or at is None or tied:
            return SplineProblem.of(self.pooled(), smooth.curve.knots)
        within = max(smooth.rss - float(at.points.w @ (at.points.y - at.fitted) ** 2), 0.0)
        return SplineProblem(at.points, smooth.curve.knots, self.nobs, within)

    def pooled(self) -> Pooled:
        return pooled_rows(self.frame, self.source.mean_weight, exact=not self.smooth.tolerance)

    @property
    def criterion_curve(self) -> pd.Series:
        name, profile = self.criterion, self.searched
        df, value = profile.df, profile.value
        if name in self.smooth.criteria:
            df, value = np.append(self.smooth.df, df), np.append(self.smooth.criteria[name], value)
        df, first = np.unique(df, return_index=True)
        return pd.Series(value[first], pd.Index(df, name="df"), name=name)


def pooled_rows(frame: ModelFrame, mean_weight: float, *, exact: bool) -> Pooled:
    y = frame.y[:, 0] if frame.offset is None else frame.y[:, 0] - frame.offset
    w = np.ones(len(y)) if frame.weights is None else frame.weights / mean_weight
    return pool(frame.x[:, 0], y, w, exact=exact)
