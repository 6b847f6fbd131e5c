"""The state of interval PLS."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.formula.source import Source
from pcrpls.linalg.problem import Problem
from pcrpls.methods.calibration.ipls import IntervalPath, IntervalSolver, RowsProblem
from pcrpls.methods.solver import Solver
from pcrpls.models.components.state import ComponentState
from pcrpls.results.state import Point


class IPLSState(ComponentState):
    """The components, and the variance that they explain, are those of the chosen columns."""

    title = "Interval partial least squares"
    chooses_as_it_fits = True
    solver: IntervalSolver
    path: IntervalPath

    @classmethod
    def of(cls, source: Source, solver: Solver, problem: Problem, **parts: Any) -> Self:
        assert isinstance(problem, RowsProblem)
        state = super().of(source, solver, problem, **parts)
        norms = problem.norms[state.path.columns]
        point = Point(int(state.path.step_ncomp[-1]), "the search's own least error")
        plain = problem.without_sample()
        return replace(state, x_ss=float(norms @ norms), problem=plain, point=point)

    @property
    def places(self) -> Floats:
        """Where the columns lie, in the solver's order: on the axis, or else by their number."""
        places = np.arange(1.0, self.design.width + 1)
        if (axis := self.design.axis) is not None:
            places[axis.columns] = axis.values
        return places.take(self.solver.order)

    def interval_table(self) -> pd.DataFrame:
        path, bounds = self.path, np.array(self.solver.bounds)
        first, stop = bounds[path.intervals], bounds[path.intervals + 1]
        columns = {
            "from": self.places[first],
            "to": self.places[stop - 1],
            "columns": stop - first,
            "ncomp": path.step_ncomp,
            "search_rmsep": np.sqrt(path.step_msep),
        }
        return pd.DataFrame(columns, pd.Index(path.intervals, name="interval"), copy=True)
