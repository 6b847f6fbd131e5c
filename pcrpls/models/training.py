"""A model's rows, made ready for any solver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.formula.source import Source
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.solver import Solver
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import Segments
from pcrpls.resampling.validation import Validation
from pcrpls.results.state import PathFit, folds_of


@dataclass(frozen=True, eq=False)
class Training:
    """Rows in memory. A method looks at `problem` to fix its grid, and then calls `fit`.

    A method that needs the rows themselves gives its own way to `read` them into a problem.
    """

    source: Source
    scaling: Scaling
    sample: Sample
    segments: Segments | None = None
    scheme: str = "none"
    read: Callable[[Sample, Scaling], Problem] | None = None

    @cached_property
    def problem(self) -> Problem:
        if self.read is not None:
            return self.read(self.sample, self.scaling)
        return self._folds.problem if self._folds else Problem.of(self.sample, self.scaling)

    @property
    def fewest_rows(self) -> int:
        """The size of the smallest set that a solver will be fitted to."""
        if self.segments is None:
            return self.sample.nobs
        return self.sample.nobs - int(self.segments.totals(np.sign(self.sample.weights)).max())

    def fit(self, solver: Solver, notes: Sequence[str] = ()) -> PathFit:
        """Solve on all rows, and validate if there are segments."""
        problem = self.problem
        path, rss = self._solve(solver)
        return PathFit(
            source=self.source,
            scaling=self.scaling,
            solver=solver,
            path=solver.finish(problem, path),
            rss=rss,
            x_sd=problem.x_sd,
            y_sd=problem.y_sd,
            x_ss=float(problem.norms @ problem.norms),
            notes=tuple(notes),
            validation=self._validate(solver, rss),
            scheme=self.scheme,
            problem=problem,
            segments=self.segments,
            extra=self.sample.extra,
        )

    def _solve(self, solver: Solver) -> tuple[CoefPath, Floats]:
        path = solver.solve(self.problem)
        return path, self.problem.rss(path)

    def _validate(self, solver: Solver, rss: Floats) -> Validation | None:
        return self._folds.validate(solver, rss) if self._folds else None

    @cached_property
    def _folds(self) -> Folds | None:
        if self.segments is None:
            return None
        assert self.source.frame is not None
        return folds_of(self.source.frame, self.sample, self.scaling, self.segments, not self.read)
