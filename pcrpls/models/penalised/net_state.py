"""The state of an elastic net: a path over lam, for a response of one of three families."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, one_of
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.linalg.sample import Sample
from pcrpls.methods.penalised.base import DF, LAM
from pcrpls.methods.penalised.elastic_net import ElasticNetMethod, NetPath
from pcrpls.methods.penalised.glmnet import Glmnet
from pcrpls.methods.regression.families import FAMILIES, Family, Response
from pcrpls.methods.solver import Parameter
from pcrpls.models.penalised.state import one_value, point_at
from pcrpls.resampling.segments import single_rows
from pcrpls.resampling.validation import Loss
from pcrpls.results.state import Layout, Point, State
from pcrpls.results.stats.deviance import family_losses

ALPHA = Parameter("alpha", "Share of the L1 penalty (alpha)", order=7)
# cv.glmnet keeps a held-out probability this far from 0 and 1.
_LEAST_PROBABILITY = 1e-5


@dataclass(frozen=True, eq=False)
class ElasticNetState(State):
    """`between` is the fit at a lam that is not on the path. Deviances are per unit of weight."""

    title = "Elastic net"

    net: ElasticNetMethod
    path: NetPath
    total_weight: float
    between: NetPath | None = None

    @property
    def method(self) -> ElasticNetMethod:
        return self.net

    @property
    def fitted_path(self) -> NetPath:
        return self.path

    @property
    def family(self) -> Family:
        return FAMILIES[self.net.family]

    @property
    def lam(self) -> float:
        return self.values["lam"]

    @cached_property
    def here(self) -> NetPath:
        """The path of the one fit at which this state stands."""
        return self.between or self.path.take(np.array([self.point.position]))

    @property
    def losses(self) -> tuple[Loss, ...]:
        deviance, squares = family_losses(self.family)
        if not self.family.proportions:
            return deviance, squares

        def bounded(sample: Sample, means: Floats) -> Floats:
            return deviance.of(sample, means.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))

        return replace(deviance, of=bounded), squares

    def cross_validated(self, method: Any = None) -> Self:
        state, rows = super().cross_validated(method), len(self.frame.y)
        if (
            method is not None
            or not self.scheme.count < rows < Glmnet.least_fold * self.scheme.count
        ):
            return state
        # As in cv.glmnet, folds this small give way to the rows as the source of standard errors.
        deviance, squares = (
            loss.by_fold(self.sample, state.held_out, single_rows(rows)) for loss in self.losses
        )
        return replace(state, validation=deviance, more_losses={"msep": squares})

    # The coefficients, and the rows.

    @property
    def responses(self) -> list[str]:
        """One name: that of the successes, if the response is cbind(successes, failures)."""
        return self.design.responses[:1]

    @property
    def param_names(self) -> list[str]:
        return [INTERCEPT] * self.scaling.center + list(self.design.columns)

    @property
    def estimates(self) -> Floats:
        return self.params_of(self.here).T

    def estimates_on(self, sample: Sample) -> tuple[Floats, str]:
        try:
            return self.params_of(self.net.at(self.lam).fit(sample, self.scaling)).T, ""
        except PcrplsError:
            return np.nan * self.estimates, "could not be fitted"

    def params_of(self, path: NetPath) -> Floats:
        """The coefficients (points, params), with the intercept if there is one."""
        return np.column_stack([path.intercept, path.coef]) if self.scaling.center else path.coef

    def unit_lengths(self, units: str) -> Floats:
        """What turns slopes in the data's units into these."""
        scaled = one_of("units", units, ["data", "scaled"]) == "scaled"
        return self.path.x_sd if scaled else np.ones_like(self.path.x_sd)

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        return self.here.predict(x, offset)[:, 0]

    def observed(self, y: Floats) -> Floats:
        """cbind(successes, failures) is a proportion, which no trials leave missing."""
        response = Response.of(y, None)
        return np.where(response.w > 0, response.y, np.nan)[:, None]

    def glance_values(self) -> dict[str, Any]:
        here, weight = self.here, self.total_weight
        return {
            "null.deviance": here.null_deviance * weight,
            "deviance": float(here.deviance[0]) * weight,
            "df": int(here.df[0]),
        }

    # The path.

    @property
    def tuning(self) -> dict[Parameter, float]:
        return {**super().tuning, ALPHA: self.net.alpha}

    def layouts(self) -> list[Layout]:
        order = np.argsort(-self.path.lam)
        return [
            Layout(LAM, self.path.lam, self.lam, order),
            Layout(DF, self.path.df, float(self.here.df[0]), order),
        ]

    def locate(self, where: Mapping[str, float]) -> Point:
        for name in where:
            one_of("the keyword of at()", name, ["lam"])
        return point_at(self.path.lam, float(one_value("lam", where["lam"])[0]))

    def moved(self, point: Point) -> Self:
        """Off the path, the fit is made from the rows."""
        between = None
        if point.position is None:
            lam = point.between["lam"]
            if self.source.frame is None:
                raise PcrplsError(
                    f"lam={lam:g} is not on this fit's path, and the fit was saved without the "
                    "rows to fit it from. Choose a value from fit.coef_path.index."
                )
            between = self.net.at(lam).fit(self.sample, self.scaling)
        moved = replace(self, point=point, between=between)
        vars(moved)["cache"] = self.cache
        return moved

    def method_here(self) -> tuple[ElasticNetMethod, int]:
        position = self.point.position
        return (self.net.at(self.lam), 0) if position is None else (self.net, position)
