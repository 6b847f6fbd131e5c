"""A fit of one variable, as a curve through its data; and one of more, as contours."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.data.columns import in_pandas
from pcrpls.data.table import as_table
from pcrpls.data.values import SECONDS_IN
from pcrpls.errors import PcrplsError, significance_level
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.dates import placed
from pcrpls.plots.marks import Band, ContourMap, Line, Points
from pcrpls.results.state import State
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.views.kinds import ROWS, Need, View
from pcrpls.results.views.options import responses_shown, switch, where
from pcrpls.results.views.variables import as_variable

_STEPS, _SURFACE_STEPS = 400, 60
# A surface is left blank this far from the data, in a square of side 1.
_TOO_FAR = 0.1
_MOST_DOTS = 5000


class DrawnCurve(NamedTuple):
    """The fit at `grid`, the `limits` of its band if it has one, and the data as `points`."""

    grid: Floats
    mean: Floats
    limits: tuple[Floats, Floats] | None
    points: tuple[Floats, Floats] | None = None


def only_variable(state: State) -> str | None:
    """The name of the one numeric column that the right side reads, if that is all it reads."""
    design = state.design
    if len(design.predictor_names) != 1:
        return None
    (name,) = design.predictor_names
    kind = design.kinds.get(name)
    numeric = kind is None or (kind.name in {"number", "any", *SECONDS_IN} and not kind.width)
    # R's model frame holds poly(x, 3), but not x.
    held = state.source.frame is None or name in state.source.frame.table
    return name if numeric and held else None


def curve_view(intervals: Callable[[Any, Any], Prediction]) -> View:
    """The plot for a fit whose band comes from this function of its state and some rows."""
    need = Need(only_variable, "a formula whose right side reads one numeric column")
    return View("curve", partial(_curve, intervals), (need, ROWS), by_response=True)


def _curve(
    intervals: Callable[[Any, Any], Prediction],
    state: State,
    *,
    label: str | None = None,
    data: bool = True,
    band: bool = True,
    alpha: float = 0.05,
    response: str | None = None,
    newdata: Any = None,
) -> Chart:
    ((j, y_name),), name = responses_shown(state, response, 1).items(), only_variable(state)
    assert name is not None
    design = state.design
    table = state.frame.table if newdata is None else as_table(newdata)
    values: Any = design.scope(table).column(name)
    x = values.values[state.frame.positions] if newdata is None else values.values
    if np.isnan(x).all():
        raise PcrplsError(f"the new data has no row with {name!r}.")
    # A number that was made a factor has no fit between its values.
    grid = np.linspace(np.nanmin(x), np.nanmax(x), _STEPS)
    try:
        mean = state.predictions(_as_column(state, name, grid))[0]
    except PcrplsError:
        grid = np.unique(x[~np.isnan(x)])
        mean = state.predictions(_as_column(state, name, grid))[0]
    limits = None
    if switch("band", band):
        prediction = intervals(state, _as_column(state, name, grid))
        ends = prediction.conf_int(alpha=significance_level(alpha)).to_numpy()
        limits = ends[:, 2 * j], ends[:, 2 * j + 1]
    y = _responses(state, newdata) if switch("data", data) else None
    points = None if y is None else (x, state.observed(y)[:, j])
    drawn = DrawnCurve(grid, mean[:, j], limits, points)
    terms = design.formula.partition("~")[2].strip()
    return curve_chart(
        state, drawn, name, y_name, label or f"{terms} {where(state)}".strip(), alpha
    )


def _as_column(state: State, name: str, x: Floats) -> dict[str, Any]:
    """New data, in which dates are dates again."""
    values = as_variable(state, name, x)
    return {name: in_pandas(values) if values.kind in SECONDS_IN else x}


def _responses(state: State, newdata: Any) -> Floats | None:
    """The responses of the training rows or of new ones; None if the new ones lack them."""
    if newdata is None:
        return state.frame.y
    return state.design.response(newdata) if state.design.has_response(newdata) else None


def curve_chart(
    state: State, drawn: DrawnCurve, x_name: str, y_name: str, label: str, alpha: float
) -> Chart:
    grid = as_variable(state, x_name, drawn.grid)
    marks: list[Mark] = []
    if drawn.points:
        x, y = drawn.points
        marks.append(Points(placed(replace(grid, values=x)), y, series=None))
    title = "Fitted curve"
    if drawn.limits:
        marks.append(Band(placed(grid), *drawn.limits))
        title += f", with a {100 * (1 - alpha):g}% pointwise band"
    marks.append(Line(placed(grid), drawn.mean, label, width=2))
    return Chart(title, Axis.along(x_name, grid), Axis(y_name), marks)


def surface_chart(
    state: State,
    title: str,
    names: Sequence[str],
    inputs: Floats,
    height: Callable[[Floats], Floats],
    middle: float = 0.0,
) -> Chart:
    """A function of the `inputs` over their first two columns, with any other at its median."""
    low, high = inputs[:, :2].min(axis=0), inputs[:, :2].max(axis=0)
    steps, span = np.linspace(low, high, _SURFACE_STEPS), np.where(high > low, high - low, 1)
    grid = np.tile(medians := np.median(inputs, axis=0), (_SURFACE_STEPS**2, 1))
    grid[:, :2] = np.stack(np.meshgrid(*steps.T), axis=-1).reshape(-1, 2)
    dots = inputs[:: 1 + len(inputs) // _MOST_DOTS, :2]
    near = scipy.spatial.KDTree(dots / span).query(grid[:, :2] / span)[0] <= _TOO_FAR
    heights = np.full(len(grid), np.nan)
    heights[near] = height(grid[near])
    if np.isnan(heights).all():
        raise PcrplsError("the fit has no surface to draw between its rows.")
    x, y = (as_variable(state, names[j], steps[:, j]) for j in range(2))
    rows = placed(replace(x, values=dots[:, 0])), placed(replace(y, values=dots[:, 1]))
    contours = ContourMap(placed(x), placed(y), heights.reshape(_SURFACE_STEPS, -1), rows, middle)
    held = "".join(f", {name} = {m:.3g}" for name, m in zip(names[2:], medians[2:], strict=True))
    return Chart(title + held, Axis.along(names[0], x), Axis.along(names[1], y), [contours])
