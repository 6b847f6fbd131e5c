"""Errors and criteria along a path, with the choice marked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.errors import PcrplsError, one_of
from pcrpls.linalg.sample import Sample
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.marks import Guide, Line, Ring, Surface
from pcrpls.plots.style import COLOURS
from pcrpls.resampling import rules
from pcrpls.resampling.validation import Loss
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import State
from pcrpls.results.views.kinds import PATH, POINTS, VALIDATION, Need, view
from pcrpls.results.views.options import responses_shown, setting, switch, titled
from pcrpls.results.views.path_axes import PathAxis, across, axis_of, path_axis


class Measure(NamedTuple):
    """A name, and a function of the MSEP, that of the mean alone, and the response's variance."""

    label: str
    of: Callable[[Floats, Any, Any], Floats]


_MEASURES = {
    "rmsep": Measure("RMSEP", lambda msep, null, variance: np.sqrt(msep)),
    "msep": Measure("MSEP", lambda msep, null, variance: msep),
    "r2": Measure(
        "R-squared", lambda msep, null, variance: divide_or_zero(variance - msep, variance)
    ),
    "index": Measure("index", lambda msep, null, variance: divide_or_zero(null - msep, null)),
}
_CRITERIA = {
    "bic": "BIC",
    "aic": "AIC",
    "cp": "Cp",
    "adjr2": "Adjusted R-squared",
    "gcv": "GCV",
    "rss": "Residual sum of squares",
    "rsquared": "R-squared",
}


class ErrorCurve(NamedTuple):
    """The MSEP along the path with its standard error, and what `Measure.of` needs beside it."""

    msep: Floats
    se: Floats
    null: float
    variance: float

    @classmethod
    def of(cls, state: LinearState, response: int | None) -> ErrorCurve:
        """One response's curve. None pools them all, each relative to its error at the mean."""
        held = state.validated("this plot")
        if response is None:
            return cls(held.loss, held.loss_se, 1, float(held.pooled(held.y_variance)))
        columns = held.msep, held.se, held.null_msep, held.y_variance
        return cls._make(column.T[response] for column in columns)

    def measured(self, measure: Measure, shift: float = 0) -> Floats:
        """The curve, moved by `shift` standard errors."""
        msep = np.maximum(self.msep + shift * self.se, 0) if shift else self.msep
        return measure.of(msep, self.null, self.variance)

    def line(self, along: PathAxis, measure: Measure, label: str, series: int, bars: bool) -> Line:
        y, *ends = (self.measured(measure, shift)[along.positions] for shift in (0, -1, 1))
        limits = (np.minimum(*ends), np.maximum(*ends)) if bars else None
        return Line(along.x, y, label, series, True, limits)


def measure_of(name: str) -> Measure:
    return _MEASURES[one_of("measure", name, _MEASURES)]


def one_or_all(state: LinearState, response: str | None) -> int | None:
    """The position of the one response to show, or None if there are several to pool."""
    shown = responses_shown(state, response)
    return next(iter(shown)) if len(shown) == 1 else None


def error_axis(measure: Measure, pooled: bool, bars: bool, source: str = "Cross-validated") -> Axis:
    relative = ", relative to the mean's" if pooled and "MSEP" in measure.label else ""
    return Axis(f"{source} {measure.label}{relative}{' (± 1 SE)' * bars}".strip())


@view("validation", PATH, VALIDATION, POINTS, aliases="cv crossvalidation validationcurve rmsep")
def validation(
    state: LinearState,
    *,
    x: str | None = None,
    measure: str = "rmsep",
    bars: bool = True,
    label: str | None = None,
    response: str | None = None,
    newdata: Any = None,
) -> Chart:
    along, scale, bars = path_axis(state, x), measure_of(measure), switch("bars", bars)
    j, held = one_or_all(state, response), state.validation
    marks: list[Mark] = []
    if held is not None:
        errors = ErrorCurve.of(state, j)
        name = "All responses" if j is None else "Cross-validation" if newdata is not None else ""
        marks.append(errors.line(along, scale, label or name or state.title, 0, bars))
        if j is None and newdata is None and label is None:
            marks += _each_response(state, along, scale)
    if newdata is not None:
        name = f"{label}: test" if label else "Test"
        marks.append(_tested(state, newdata, j).line(along, scale, name, len(marks), False))
    marks += along.choice(0)
    # Rules choose by all the responses together, so one of several does not show their grounds.
    if held is not None and (j is None or len(state.responses) == 1):
        marks += _grounds(state, along, errors, scale)
    source = "Test" if held is None else "Cross-validated" if newdata is None else ""
    y = error_axis(scale, j is None, bars and held is not None, source)
    title = titled(
        "Validation", state, None if j is None else responses_shown(state, response), at=False
    )
    title += across(state, along)
    return Chart(f"{title}: {state.scheme if held else 'test rows'}", along.axis, y, marks)


@view("validation", PATH, VALIDATION, POINTS, aliases="cv crossvalidation validationcurve")
def held_out_loss(
    state: State,
    *,
    x: str | None = None,
    measure: str | None = None,
    bars: bool = True,
    label: str | None = None,
    newdata: Any = None,
) -> Chart:
    """The validation of any fit with one response. `measure` names a loss: by default its first."""
    along, bars, held = path_axis(state, x), switch("bars", bars), state.validation
    losses = {loss.name: loss for loss in state.losses}
    known = [*losses, *["rmsep"] * ("msep" in losses)]
    measure = one_of("measure", measure or known[0], known)
    loss = losses.get(measure) or losses["msep"]
    scale = _MEASURES.get(measure) or _MEASURES["msep"]._replace(label=loss.label)
    marks: list[Mark] = []
    if held is not None:
        found = state.held_out_losses[loss.name]
        errors = ErrorCurve(found.mean[:, 0], found.se[:, 0], np.nan, np.nan)
        name = state.title if newdata is None else "Cross-validation"
        marks.append(errors.line(along, scale, label or name, 0, bars))
    if newdata is not None:
        name = f"{label}: test" if label else "Test"
        marks.append(_test_loss(state, loss, newdata).line(along, scale, name, len(marks), False))
    marks += along.choice(0)
    if held is not None and loss.name == known[0]:
        marks += _grounds(state, along, errors, scale)
    source = "Test" if held is None else "Cross-validated" if newdata is None else ""
    y = error_axis(scale, False, bars and held is not None, source)
    title = f"Validation{across(state, along)}: {state.scheme if held else 'test rows'}"
    return Chart(title, along.axis, y, marks)


def _test_loss(state: State, loss: Loss, newdata: Any) -> ErrorCurve:
    rows, y = state.rows(newdata), state.design.response(newdata)
    found = state.fitted_path.predict(rows.x, rows.offset)
    sample = Sample(rows.x, y, np.ones(len(y)), offset=rows.offset)
    known = np.isfinite(found).all(axis=(1, 2)) & np.isfinite(y).all(axis=1)
    counted = np.flatnonzero(known & (loss.weights(sample) > 0))
    if not len(counted):
        raise PcrplsError("the new data has no complete row with the response.")
    sample = sample.take(counted)
    mean = np.average(loss.of(sample, found[counted])[:, :, 0], 0, loss.weights(sample))
    return ErrorCurve(mean, 0 * mean, np.nan, np.nan)


def _each_response(state: LinearState, along: PathAxis, measure: Measure) -> list[Line]:
    """A curve for each of a few responses, on the scale of the pooled one."""
    names, lines = state.responses, []
    for j, name in enumerate(names if len(names) < len(COLOURS) else []):
        own = ErrorCurve.of(state, j)
        msep, variance = divide_or_zero(own.msep, own.null), divide_or_zero(own.variance, own.null)
        y = measure.of(msep, 1, variance)[along.positions]
        lines.append(Line(along.x, y, name, j + 1, width=0.9))
    return lines


def _tested(state: LinearState, newdata: Any, response: int | None) -> ErrorCurve:
    residuals, y = state.tested(newdata)
    msep, variance = (residuals**2).mean(axis=0), y.var(axis=0)
    null = ((y - state.path.y_mean) ** 2).mean(axis=0)
    if response is None:
        msep, variance = (divide_or_zero(v, null).mean(axis=-1) for v in (msep, variance))
        return ErrorCurve(msep, 0 * msep, 1, float(variance))
    return ErrorCurve(msep[:, response], 0 * msep[:, response], null[response], variance[response])


def _grounds(state: State, along: PathAxis, errors: ErrorCurve, measure: Measure) -> list[Mark]:
    """The least error, if the fit stands elsewhere; and the bar of the one-SE rule, if by that."""
    best = rules.minimum(state.validated("this plot"), state.method.complexity)
    if best not in along.positions:
        return []
    marks: list[Mark] = []
    if best != state.point.position:
        x = along.x[along.positions == best][0]
        marks.append(Ring(x, errors.measured(measure)[best], "Least error"))
    if state.point.reason == rules.RULES["one-se"][1]:
        bar = errors.measured(measure, 1)[best]
        marks.append(Guide(y=bar, label="Least error + 1 SE", dashes=":"))
    return marks


@view("criterion", POINTS, aliases="criteria criterioncurve", reported=False)
def criterion(
    state: LinearState,
    *,
    criterion: str = "bic",
    x: str | None = None,
    label: str | None = None,
    response: str | None = None,
) -> Chart:
    name, along = one_of("criterion", criterion, _CRITERIA), path_axis(state, x)
    shown = responses_shown(state, response)
    values = state.criteria_columns()[name][along.positions]
    if np.isnan(values).all():
        raise PcrplsError(f"{name!r} is not defined here: no degrees of freedom are left for it.")
    names = list(shown.values()) if len(shown) > 1 else [label or state.title]
    lines = [Line(along.x, values[:, j], names[k], k, True) for k, j in enumerate(shown)]
    title = titled(f"{_CRITERIA[name]} along the path", state, shown, at=False)
    return Chart(title, along.axis, Axis(_CRITERIA[name]), [*lines, *along.choice(0)])


def _is_grid(state: State) -> bool:
    return len(state.values) == 2 and 1 < len(state.index.unique(0)) < len(state.index)


@view("surface", Need(_is_grid, "several values of both its parameters"), VALIDATION)
def surface(state: LinearState) -> Chart:
    """The error over two parameters, the second of which counts from 0."""
    (first, count), scale = state.method.parameters, measure_of("rmsep")
    grid, order = np.unique(state.method.points[first.name], return_index=True)
    errors = ErrorCurve.of(state, 0).measured(scale).reshape(len(grid), -1)
    values = errors[order.argsort().argsort(), 1:].T
    # The cells meet halfway along the axis as it is drawn.
    power = 2 if first.scale == "root" else 1
    drawn = first.place(grid) ** (1 / power)
    middles = (drawn[1:] + drawn[:-1]) / 2
    edges = np.concatenate([[2 * drawn[0] - middles[0]], middles, [2 * drawn[-1] - middles[-1]]])
    edges *= np.abs(edges) ** (power - 1)
    cells = Surface(
        edges, np.arange(len(values) + 1) + 0.5, values, error_axis(scale, False, False).label
    )
    here = first.place(np.array(state.values[first.name]))
    chosen = f"Chosen: {setting(**state.values)}"
    ring = Ring(float(here), state.values[count.name], chosen, filled=True)
    x = replace(axis_of(first, drawn), limits=(edges[0], edges[-1]))
    return Chart(f"Validation: {state.scheme}", x, axis_of(count, drawn), [cells, ring])
