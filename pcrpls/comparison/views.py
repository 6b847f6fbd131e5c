"""The validation curves of several fits on one pair of axes, and the report that shows them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import numpy as np

from pcrpls.errors import PcrplsError, quoted, warn
from pcrpls.plots import html
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.marks import Guide, Ring
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import State
from pcrpls.results.views.options import switch
from pcrpls.results.views.path_axes import PathAxis, axis_of, path_axis
from pcrpls.results.views.validation import ErrorCurve, error_axis, measure_of, one_or_all
from pcrpls.tables.summary import Summary


def together(
    fits: Mapping[str, State], x: str | None, measure: str, bars: bool, response: str | None
) -> Chart:
    scale, bars = measure_of(measure), switch("bars", bars)
    errors = {name: found for name, state in fits.items() if (found := _errors(state, response))}
    if not errors:
        raise PcrplsError('no fit here was validated. Fit again with validation="CV" or "LOO".')
    if left_out := [name for name in fits if name not in errors]:
        warn(f"The plot leaves out {quoted(left_out)}, for want of validation.")
    if classifiers := [name for name in errors if fits[name].design.classes]:
        if len(classifiers) < len(errors):
            raise PcrplsError(
                f"the error rates of {quoted(classifiers)} cannot share an axis with squared "
                "errors. Compare the classifiers among themselves."
            )
        scale = measure_of("msep")._replace(label=fits[classifiers[0]].losses[-1].label)
    laid = _path_axes({name: fits[name] for name in errors}, x)
    marks: list[Mark] = []
    for series, (name, (own, position)) in enumerate(errors.items()):
        y = own.measured(scale)[position or 0]
        if name not in laid:
            marks.append(Guide(y=y, label=name, series=series))
            continue
        marks.append(own.line(laid[name], scale, name, series, bars))
        if position is not None:
            marks.append(Ring(laid[name].here, y, series=series))
    validated = [state for name in errors if isinstance(state := fits[name], LinearState)]
    pooled = any(one_or_all(state, response) is None for state in validated)
    title = f"Validation{f' for {response}' if response else ''}, with each fit's choice ringed"
    return Chart(title, _shared_axis(list(laid.values())), error_axis(scale, pooled, bars), marks)


def _errors(state: State, response: str | None) -> tuple[ErrorCurve, int | None] | None:
    """The held-out errors, and the position among them at which the fit stands."""
    if isinstance(state, LinearState) and state.validation is not None:
        return ErrorCurve.of(state, one_or_all(state, response)), state.point.position
    if not (error := state.cv_error()):
        return None
    curve = state.held_out_losses[state.losses[-1].name] if state.validation else None
    mean, se = (curve.mean[:, 0], curve.se[:, 0]) if curve else (error[0], np.nan * error[0])
    variance, n = state.response_variance, state.nobs
    return ErrorCurve(mean, se, variance * (n / (n - 1)) ** 2, variance), state.point.position


def _path_axes(fits: Mapping[str, State], x: str | None) -> dict[str, PathAxis]:
    """Lay out each fit that has a path: by a count if it has one, since those compare."""
    laid: dict[str, PathAxis] = {}
    for name, state in fits.items():
        count = next((way.parameter.name for way in state.layouts() if way.parameter.counts), None)
        try:
            laid |= {name: path_axis(state, x or count)} if state.has_path else {}
        except PcrplsError as error:
            raise PcrplsError(f"for {name!r}, {error}") from None
    if len({along.parameter.name for along in laid.values()}) == 1:
        return laid
    # What has no count cannot share the axis, and is drawn as a level.
    return {name: along for name, along in laid.items() if along.parameter.counts}


def _shared_axis(laid: list[PathAxis]) -> Axis:
    parameters = list({along.parameter.name: along.parameter for along in laid}.values())
    if len(parameters) == 1:
        return axis_of(parameters[0], np.concatenate([along.x for along in laid]))
    if not parameters:
        return Axis("No tuning parameter", ticks={0.5: ""})
    return Axis(f"Complexity: {', '.join(p.counts for p in parameters)}", "count")


def write_report(
    fits: Mapping[str, State],
    summary: Summary,
    path: str | os.PathLike[str],
    title: str | None,
    notes: str | Sequence[str] | None,
) -> None:
    parts = [
        f"<p>{html.text(note)}</p>" for note in ([notes] if isinstance(notes, str) else notes or [])
    ]
    calls = "\n".join(html.text(f"{name}: {state.source.call}") for name, state in fits.items())
    parts += [f"<h2>Calls</h2>\n<pre>{calls}</pre>", f"<h2>Summary</h2>\n{summary.as_html()}"]
    if validated := {name: state for name, state in fits.items() if state.validation is not None}:
        chart = together(validated, None, "rmsep", False, None)
        parts += ["<h2>Plots</h2>", html.image(chart.figure(), chart.title)]
    html.write(path, html.page(title or summary.title, parts))
