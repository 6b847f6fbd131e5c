"""Nested cross-validation: the error of a whole procedure, its choice of a point included."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError, one_of, whole_number
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.progress import with_progress
from pcrpls.resampling import rules
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.refits import training_set
from pcrpls.resampling.segments import by_label
from pcrpls.resampling.validation import Validation
from pcrpls.results.linear_state import LinearState, sample_of
from pcrpls.results.state import ByResponse

# Unless told otherwise, more segments than the first number are joined into the second.
_MOST_OUTER, _USUAL_OUTER = 100, 10
_NEED_VALIDATION = {*rules.RULES, "randomization"}


class NestedValidation:
    """What `nested` returns. Errors are floats for one response, and Series for several.

    Attributes
    ----------
    rule : str
        The rule that chose in each outer fold.

    Examples
    --------
    >>> from pcrpls import datasets, subsets
    >>> subsets("y ~ .", datasets.load("cement")).nested().rule
    'bic'
    """

    def __init__(
        self, state: LinearState, rule: str, outer: Folds, errors: Floats, positions: list[int]
    ) -> None:
        self.rule = rule
        self._state, self._outer, self._errors, self._positions = state, outer, errors, positions
        w, y, totals = outer.sample.weights, outer.sample.y, outer.segments.totals
        variance = w @ (y - w @ y / w.sum()) ** 2 / w.sum()
        squares, zero = totals(w[:, None] * errors**2)[:, None], np.zeros((1, y.shape[1]))
        self._validation = Validation(
            squares, totals(w), zero, zero, variance, variance, state.nobs
        )

    def __repr__(self) -> str:
        rmsep = ", ".join(f"{value:.4g}" for value in np.sqrt(self._validation.msep[0]))
        return f"<Nested validation of {self.rule!r}, {len(self._positions)} folds: RMSEP {rmsep}>"

    @property
    def msep(self) -> ByResponse:
        """The mean squared error of prediction."""
        return self._state.per_response(self._validation.msep[0])

    @property
    def rmsep(self) -> ByResponse:
        """The root of `msep`."""
        return self._state.per_response(np.sqrt(self._validation.msep[0]))

    @property
    def se(self) -> ByResponse:
        """The standard error of `msep`, from the spread of the outer folds' errors."""
        return self._state.per_response(self._validation.se[0])

    @property
    def r2(self) -> ByResponse:
        """One less `msep` over the variance of the response."""
        return self._state.per_response(self._validation.r2[0])

    @property
    def chosen(self) -> pd.DataFrame:
        """The point that the rule chose in each outer fold."""
        points = self._state.index[self._positions].to_frame(index=False)
        return points.rename_axis("fold")

    @property
    def segments(self) -> list[list[int]]:
        """The rows left out in each outer fold, as positions among the rows kept."""
        return [rows.tolist() for rows in self._outer.segments]

    @property
    def predictions(self) -> ByResponse:
        """Each row's prediction by the outer fold that left it out."""
        return self._state.by_row(self._state.frame.y - self._errors)


def nested_validation(state: LinearState, rule: str | None, count: int | None) -> NestedValidation:
    known = state.selection_rules()
    chose = (name for name, (_, reason) in known.items() if reason == state.point.reason)
    rule = next(chose, "min") if rule is None else one_of("rule", rule, known)
    if validates := rule in _NEED_VALIDATION:
        state.validated(f"nested({rule!r})")
    if count is None:
        own = len(state.segments or ())
        count = own if 0 < own <= _MOST_OUTER else _USUAL_OUTER
    outer = state.few_folds(whole_number("segments", count, least=2))

    errors, positions = np.empty_like(outer.sample.y), []
    for k, rows in with_progress(enumerate(outer.segments), "Nesting", len(outer.segments)):
        x = training_set(outer, k)[1].x
        inner = _refitted(state, outer.segments.without(k), x, validates)
        positions.append(position := inner.selection_rules()[rule][0]())
        errors[rows] = outer.sample.y[rows] - inner.path.at(position).predict(x[rows])[:, 0]
    return NestedValidation(state, rule, outer, errors, positions)


def _refitted(state: LinearState, rows: Ints, x: Floats, validates: bool) -> LinearState:
    """The same path from these rows of `x` alone, validated on the segments that they hold."""
    assert state.source.frame is not None
    frame = _some_rows(state.source.frame, rows, x)
    extra = None if state.extra is None else state.extra[rows]
    sample, source = sample_of(frame, extra), Source.of(state.source.call, frame)
    inner = state.of(
        source, state.solver, state.solver.problem_of(sample, state.scaling), extra=extra
    )
    if not validates:
        return inner
    assert state.segments is not None
    left = by_label(state.segments.labels[rows])
    if np.count_nonzero(left.totals(sample.weights)) < 2:
        raise PcrplsError("nested validation needs 3 segments or more. Fit again with more.")
    sets = None if state.segments.sets is None else state.segments.sets[rows]
    return replace(inner, segments=replace(left, sets=sets)).cross_validated()


def _some_rows(frame: ModelFrame, rows: Ints, x: Floats) -> ModelFrame:
    return replace(
        frame,
        x=x[rows],
        y=frame.y[rows],
        offset=None if frame.offset is None else frame.offset[rows],
        weights=None if frame.weights is None else frame.weights[rows],
        selected=frame.index[rows],
        kept=np.ones(len(rows), bool),
        positions=frame.positions[rows],
    )
