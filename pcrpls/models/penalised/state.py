"""The state of ridge and of the lasso: a path over lam that is exact everywhere."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, one_of
from pcrpls.linalg.path import CoefPath
from pcrpls.methods.penalised.base import DF, FRACTION, LAM, PenalisedPath, PenalisedSolver
from pcrpls.methods.penalised.lasso import Knots
from pcrpls.methods.solver import Parameter
from pcrpls.resampling import rules
from pcrpls.results.criteria import Freedom
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import Layout, Point


def tuning_values(name: str, given: object) -> Floats:
    """One number or several, none of them negative, as an array."""
    values = np.atleast_1d(np.asarray(given, object))
    wrong = [v for v in values.flat if isinstance(v, bool) or not isinstance(v, numbers.Real)]
    if wrong or values.ndim > 1 or not values.size:
        shown = wrong[0] if wrong else given
        raise PcrplsError(f"{name} must be a number or a list of numbers, not {shown!r}.")
    floats: Floats = values.astype(float)
    if not (floats >= 0).all():
        raise PcrplsError(f"{name} must be 0 or more, not {floats[~(floats >= 0)][0]:g}.")
    return floats + 0.0


def one_value(name: str, given: object) -> Floats:
    values = tuning_values(name, given)
    if len(values) > 1:
        raise PcrplsError(f"at() takes one value of {name}. For several, fit again with them.")
    return values


def point_at(grid: Floats, lam: float, reason: str = "as asked") -> Point:
    """The point of the grid that has this lam, or else one between those of the grid."""
    on_grid = np.isclose(grid, lam, rtol=1e-13, atol=0)
    return (
        Point(int(on_grid.argmax()), reason) if on_grid.any() else Point(None, reason, {"lam": lam})
    )


class PenalisedState(LinearState):
    """A penalised fit, which can stand between the points of its grid and beyond them."""

    has_criteria = True
    # The method's other measure of how far a fit is from 0, which `at` takes beside lam.
    extent: ClassVar[Parameter]
    path: PenalisedPath
    solver: PenalisedSolver

    @property
    def lam(self) -> float:
        return self.values["lam"]

    @cached_property
    def here(self) -> CoefPath:
        position = self.point.position
        return self.path.exactly_at(self.lam)[0] if position is None else self.path.at(position)

    @property
    def rss_here(self) -> Floats:
        between = self.point.position is None
        return self.path.solution.rss(self.textbook_lam)[0] if between else super().rss_here

    @property
    def textbook_lam(self) -> Floats:
        return np.array([self.lam * self.path.unit])

    @property
    def textbook_grid(self) -> Floats:
        return self.solver.points["lam"] * self.path.unit

    @property
    def df_model(self) -> float:
        return float(self.path.solution.df(self.textbook_lam)[0])

    @property
    def freedom(self) -> Freedom:
        return Freedom(self.path.solution.df(self.textbook_grid), self.path.solution.baseline)

    @property
    def null_rss(self) -> Floats:
        """As in lm, a fit without an intercept is measured against 0."""
        return self.path.solution.baseline.null_rss

    def error_if_least_at_the_end(self) -> Floats | None:
        """Each response's held-out RSS at the smallest lam, if no other lam does better."""
        lam, validation = self.solver.points["lam"], self.validation
        if validation is None or len(lam) == 1:
            return None
        best = rules.minimum(validation, -lam)
        return validation.msep[best] * self.nobs if lam[best] == lam.min() else None

    def locate(self, where: Mapping[str, float]) -> Point:
        names = [one_of("the keyword of at()", name, ["lam", self.extent.name]) for name in where]
        if len(names) > 1:
            raise PcrplsError(f"give lam or {self.extent.name}, not both: each sets the other.")
        (name,), (given,) = names, where.values()
        values = one_value(name, given)
        lam, reason = float(values[0]), "as asked"
        if name != "lam":
            lam = float(self.path.solution.lam_at(values)[0] / self.path.unit)
            reason = f"for {name} = {values[0]:g}"
        return point_at(self.solver.points["lam"], lam, reason)

    def layouts(self) -> list[Layout]:
        return [
            self.layout(p, self.solver.points["lam"]) for p in dict.fromkeys([LAM, self.extent, DF])
        ]

    def layout(self, parameter: Parameter, lam: Floats) -> Layout:
        """At any values of lam. Where df stays level, they keep their order along the path."""
        values = np.append(lam, self.lam)
        if parameter is not LAM:
            values = getattr(self.path.solution, parameter.name)(values * self.path.unit)
        return Layout(parameter, values[:-1], float(values[-1]), np.argsort(-lam))


class RidgeState(PenalisedState):
    """Ridge regression."""

    title, extent = "Ridge regression", DF

    def shrinkage(self, d: Floats) -> Floats:
        return (d**2 / (d**2 + self.textbook_lam))[:, None]


class LassoState(PenalisedState):
    """The lasso."""

    title, extent = "Lasso", FRACTION

    @property
    def knots(self) -> Knots:
        assert isinstance(self.path.solution, Knots)
        return self.path.solution

    @property
    def fraction(self) -> float:
        return float(self.knots.fraction(self.textbook_lam)[0])

    def criteria_columns(self) -> dict[str, Floats]:
        fraction = self.knots.fraction(self.textbook_grid)[:, None]
        return {"fraction": fraction, **super().criteria_columns()}
