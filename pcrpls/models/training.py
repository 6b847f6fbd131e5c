"""A model's rows, made ready for any solver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import quoted, warn
from pcrpls.formula.source import Source
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.solver import Solver
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import Scheme, Segments
from pcrpls.resampling.together import WholeFit, fewest_rows, unreduced_fit
from pcrpls.resampling.validation import Validation
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import folds_of

AnyLinear = TypeVar("AnyLinear", bound=LinearState)


@dataclass(frozen=True, eq=False)
class Training:
    """Rows in memory. A method looks at `problem` to fix its grid, and then calls `fit`.

    A method that needs the rows themselves gives its own way to `read` them into a problem.
    """

    source: Source
    scaling: Scaling
    sample: Sample
    segments: Segments | None = None
    scheme: Scheme = field(default_factory=Scheme)
    read: Callable[[Sample, Scaling], Problem] | None = None

    @cached_property
    def problem(self) -> Problem:
        if self.read is not None:
            return self.read(self.sample, self.scaling)
        return self._folds.problem if self._folds else Problem.of(self.sample, self.scaling)

    @property
    def fewest_rows(self) -> int:
        """The size of the smallest set that a solver will be fitted to."""
        return fewest_rows(self.sample, self.segments)

    def unreduced_fit(self, solver: Solver) -> WholeFit | None:
        """The fit to all rows, if a few components are had sooner without `problem`."""
        if self.read is not None:
            return None
        if self._folds:
            return self._folds.whole(solver)
        return unreduced_fit(self.sample, self.scaling, solver)

    def fit(
        self,
        kind: type[AnyLinear],
        solver: Solver,
        notes: Sequence[str] = (),
        found: WholeFit | None = None,
    ) -> AnyLinear:
        """Solve on all rows, unless that fit was `found`, and validate if there are segments."""
        parts: dict[str, Any] = {"scheme": self.scheme, "segments": self.segments}
        parts |= {"notes": tuple(notes), "extra": self.sample.extra}
        if found is None:
            state = kind.of(self.source, solver, self.problem, **parts)
        else:
            state = kind.of_fit(self.source, solver, found, scaling=self.scaling, **parts)
        return replace(state, validation=self._validate(solver, state.rss))

    def unscaled_if_uncentred(self) -> Self:
        """For least squares, which scaling changes only by dropping a column of ones."""
        return self if self.scaling.center else replace(self, scaling=Scaling(False, False))

    def _validate(self, solver: Solver, rss: Floats) -> Validation | None:
        return self._folds.validate(solver, rss) if self._folds else None

    @cached_property
    def _folds(self) -> Folds | None:
        if self.segments is None:
            return None
        assert self.source.frame is not None
        return folds_of(self.source.frame, self.sample, self.scaling, self.segments, not self.read)


def noted(*sentences: str) -> list[str]:
    """Warn of each thing now, and return them for the summary's notes."""
    said = [sentence for sentence in sentences if sentence]
    for sentence in said:
        warn(sentence)
    return said


def constant_columns(training: Training, found: WholeFit | None = None) -> str:
    constant = (found or training.problem).constant
    names = [training.source.design.columns[j] for j in np.flatnonzero(constant)]
    return constant_note(names)


def constant_note(names: Sequence[str]) -> str:
    if len(names) > 1:
        return f"Columns {quoted(names)} are constant, so their slopes are 0."
    return f"Column {quoted(names)} is constant, so its slope is 0." if names else ""


def constant_responses(training: Training, found: WholeFit | None = None) -> str:
    y_sd, responses = (found or training.problem).y_sd, training.source.design.responses
    names = [responses[j] for j in np.flatnonzero(y_sd == 0)]
    return (
        f"The response {quoted(names)} is constant: there is nothing to explain." if names else ""
    )


def data_notes(training: Training, found: WholeFit | None = None) -> list[str]:
    """Warn of constant columns and responses, and return the notes."""
    return noted(constant_columns(training, found), constant_responses(training, found))


def aliasing(names: Sequence[str]) -> str:
    if not names:
        return ""
    return (
        f"Aliased, and so not estimated: {quoted(names)}. An aliased column is constant, or a "
        "combination of the columns before it."
    )
