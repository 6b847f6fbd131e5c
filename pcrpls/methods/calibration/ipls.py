"""Interval PLS (Nørgaard and others, 2000): PLS on the parts of a spectrum that predict best."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.calibration.interval_search import columns_of, search
from pcrpls.methods.components.base import ComponentSolver, completed, component_path
from pcrpls.methods.components.pls import pls_components


@dataclass(frozen=True, eq=False)
class RowsProblem(Problem):
    """A problem that keeps its `sample`, whose `extra` column labels each row's segment."""

    sample: Sample = field(kw_only=True)

    def without_sample(self) -> Problem:
        return Problem(**{own.name: getattr(self, own.name) for own in fields(Problem)})


@dataclass(frozen=True, eq=False, kw_only=True)
class IntervalPath(CoefPath):
    """The slopes are 0 outside the `columns` in use. The rest are the `SearchSteps`."""

    columns: Ints
    intervals: Ints
    step_msep: Floats
    step_ncomp: Ints
    alone: Floats

    @property
    def modelled(self) -> Ints:
        return self.columns


@dataclass(frozen=True)
class IntervalSolver(ComponentSolver):
    """Interval k is the columns `order[bounds[k] : bounds[k + 1]]`. Any others always stay.

    The search is part of `solve`, so every fold of a validation makes its own.
    """

    order: tuple[int, ...]
    bounds: tuple[int, ...]

    needs_rows = True

    def columns(self, intervals: Ints) -> Ints:
        """Those of these intervals, and all that lie outside every interval."""
        places = columns_of(intervals.tolist(), self.bounds, len(self.order))
        return np.sort(np.array(self.order)[places])

    @staticmethod
    def problem_of(sample: Sample, scaling: Scaling) -> RowsProblem:
        return RowsProblem(**vars(Problem.of(sample, scaling)), sample=sample)

    def solve(self, problem: Problem) -> IntervalPath:
        assert isinstance(problem, RowsProblem)
        sample, width = problem.sample, len(problem.x_sd)
        assert sample.extra is not None
        ordered = replace(sample, x=sample.x.take(self.order, axis=1))
        steps = search(ordered, problem.scaling, sample.extra[:, 0], self.bounds, self.ncomp)
        columns = self.columns(steps.intervals)
        chosen = Problem.of(replace(sample, x=sample.x[:, columns]), problem.scaling)
        found = completed(chosen, pls_components(chosen, self.ncomp), self.ncomp)
        assert found.weights is not None
        wide = np.zeros((3, width, len(found)))
        wide[:, columns] = found.projection, found.loadings, found.weights
        components = replace(found, projection=wide[0], loadings=wide[1], weights=wide[2])
        return IntervalPath(
            **vars(component_path(problem, components, self.ncomp)),
            columns=columns,
            intervals=steps.intervals,
            step_msep=steps.msep,
            step_ncomp=steps.ncomp,
            alone=steps.alone,
        )

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        return path
