"""What the results of ridge and the lasso share: a path over lam that is exact everywhere."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, one_of
from pcrpls.methods.baseline import Baseline
from pcrpls.methods.penalised.base import PenalisedPath, PenalisedSolver
from pcrpls.resampling import rules
from pcrpls.results.criteria import CriteriaResults
from pcrpls.results.page import Column, Page
from pcrpls.results.state import Point
from pcrpls.tables.table import Cell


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


class PenalisedResults(CriteriaResults):
    """A penalised fit. `at` is exact between the points of the grid, and beyond them."""

    # The method's other measure of how far a fit is from 0, which `at` takes beside lam.
    _extent: ClassVar[str]

    @property
    def lam(self) -> float:
        """The penalty at which the fit stands, in the convention that it was asked in."""
        return self._point.values["lam"]

    @property
    def df(self) -> float:
        """The effective degrees of freedom of the slopes."""
        return float(self._path.solution.df(self._textbook_lam)[0])

    @property
    def _path(self) -> PenalisedPath:
        assert isinstance(self._state.path, PenalisedPath)
        return self._state.path

    @property
    def _solver(self) -> PenalisedSolver:
        assert isinstance(self._state.solver, PenalisedSolver)
        return self._state.solver

    @property
    def _textbook_lam(self) -> Floats:
        return np.array([self.lam * self._path.unit])

    @property
    def _textbook_grid(self) -> Floats:
        return self._solver.points["lam"] * self._path.unit

    @property
    def _df_model(self) -> float:
        return self.df

    @property
    def _path_df(self) -> Floats:
        return self._path.solution.df(self._textbook_grid)

    @property
    def _baseline(self) -> Baseline:
        return self._path.solution.baseline

    def _locate(self, where: Mapping[str, float]) -> Point:
        names = [one_of("the keyword of at()", name, ["lam", self._extent]) for name in where]
        if len(names) > 1:
            raise PcrplsError(f"give lam or {self._extent}, not both: each sets the other.")
        (name,), (given,) = names, where.values()
        values = tuning_values(name, given)
        if len(values) > 1:
            raise PcrplsError(f"at() takes one value of {name}. For several, fit again with them.")
        lam, reason = float(values[0]), "as asked"
        if name != "lam":
            lam = float(self._path.solution.lam_at(values)[0] / self._path.unit)
            reason = f"for {name} = {values[0]:g}"
        on_grid = np.isclose(self._solver.lam, lam, rtol=1e-13, atol=0)
        if on_grid.any():
            return self._state.point(int(on_grid.argmax()), reason)
        return Point(*self._path.exactly_at(lam), {"lam": lam}, reason, None)

    def _page(self, full: bool) -> Page:
        return PenalisedPage(self, full)


class PenalisedPage(Page):
    """Says which objective was minimised, since every program has its own."""

    fit: PenalisedResults

    def facts(self) -> list[tuple[str, Cell]]:
        solver = self.fit._solver
        own = [("Minimises", solver.objective), ("Convention", solver.convention)]
        return [*super().facts(), ("Degrees of freedom", f"{self.fit.df:.4g}"), *own]

    def shared_columns(self) -> list[Column]:
        return [Column("df", self.fit._path_df, ".2f")]

    def notes(self) -> list[str]:
        return [self.objective_note(), *self.fold_notes(), *self.edge_notes(), *super().notes()]

    def objective_note(self) -> str:
        solver, scaled = self.fit._solver, self.state.scaling.scale
        columns = f"divided by their sd (divisor {solver.divisor})" if scaled else "as given"
        note = f"In the objective, b are the slopes on the columns {columns}"
        if "weights" in self.fit._source.call.options:
            note += ", and RSS has weights of mean 1"
        if self.fit._path.unit == 1:
            return f"{note}."
        return f"{note}. In the textbook's convention this fit has lam = {self._textbook:.6g}."

    def fold_notes(self) -> list[str]:
        return [] if self.state.validation is None else [self.fit._solver.fold_note()]

    def edge_notes(self) -> list[str]:
        lam, validation = self.fit._solver.points["lam"], self.state.validation
        if validation is None or len(lam) == 1:
            return []
        if lam[rules.minimum(validation, -lam)] > lam.min() or lam.min() == 0:
            return []
        return ["The validation error is least at the smallest lam, so a smaller may do better."]

    @property
    def _textbook(self) -> float:
        return float(self.fit._textbook_lam[0])
