"""The slopes: at one point, along the whole path, and against those of least squares."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import one_of
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import by_column, largest, prominent, short_names
from pcrpls.plots.labels import EndNames
from pcrpls.plots.marks import Bundle, Guide, Line
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import State
from pcrpls.results.views.kinds import DATA, PATH, POINTS, SLOPES, view
from pcrpls.results.views.options import responses_shown, titled, where
from pcrpls.results.views.path_axes import PathAxis, across, path_axis

UNITS = {"data": "Coefficient", "scaled": "Coefficient per standard deviation"}
# A path names every line if it has no more than the first number, and else the second number.
_ALL_NAMED, _SOME_NAMED = 21, 7


@view("coefficients", SLOPES, aliases="coef params", by_response=True)
def coefficients(
    state: LinearState, *, units: str | None = None, response: str | None = None
) -> Chart:
    units = one_of("units", units or ("scaled" if state.scaling.scale else "data"), UNITS)
    shown = responses_shown(state, response)
    table = pd.DataFrame(state.slopes(units), state.design.columns, state.responses)
    title = titled("Coefficients", state, shown)
    return by_column(title, UNITS[units], table.iloc[:, list(shown)], axis=state.design.axis)


@view("path", PATH, POINTS, aliases="coefpath coefficientpath trace")
def path(
    state: LinearState,
    *,
    x: str | None = None,
    units: str | None = None,
    response: str | None = None,
) -> Chart:
    along = path_axis(state, x)
    return profiles(state, along, state.path.coef[along.positions], units, response)


def profiles(
    state: LinearState, along: PathAxis, coef: Floats, units: str | None, response: str | None
) -> Chart:
    units = one_of("units", units or ("scaled" if state.knows_spreads else "data"), UNITS)
    shown = responses_shown(state, response, 1)
    (j,), lengths = shown, state.unit_lengths(units)
    slopes, here = coef[:, :, j] * lengths, state.here.coef[0, :, j] * lengths
    return slope_lines(state, along, slopes, here, units, shown)


def slope_lines(
    state: State,
    along: PathAxis,
    slopes: Floats,
    here: Floats,
    units: str,
    shown: dict[int, str] | None = None,
) -> Chart:
    """A line for each column. Of many, those that count most where the fit stands are named."""
    columns = state.design.columns
    # Among slopes of 0 where the fit stands, those that grow most elsewhere come first.
    sizes = np.abs(here) + 1e-9 * np.abs(slopes).max(axis=0)
    few = len(columns) <= _ALL_NAMED
    named = largest(sizes, _ALL_NAMED) if few else prominent(sizes, columns, _SOME_NAMED)
    others = np.setdiff1d(np.flatnonzero(slopes.any(axis=0)), named)
    marks: list[Mark] = [Guide(y=0), *([Bundle(along.x, slopes[:, others])] if len(others) else [])]
    names = short_names(columns, state.design.axis)
    marks += [Line(along.x, slopes[:, c], names[c], k, named=True) for k, c in enumerate(named)]
    marks += [EndNames(slopes[-1, named], [names[c] for c in named]), *along.choice()]
    title = titled("Coefficient paths", state, shown, at=False) + across(state, along)
    return Chart(title, along.axis, Axis(UNITS[units]), marks)


@view("shrinkage", DATA, aliases="shrinkagefactors", reported=False)
def shrinkage(
    state: LinearState, *, label: str | None = None, response: str | None = None
) -> Chart:
    shown, factors = responses_shown(state, response), pd.DataFrame(state.shrinkage_factors())
    names = list(shown.values()) if len(shown) > 1 else [label or f"{state.title}, {where(state)}"]
    lines = [
        Line(factors.index, factors.iloc[:, j].to_numpy(), names[k], k, dots=True)
        for k, j in enumerate(shown)
    ]
    return Chart(
        titled("Shrinkage", state, shown, at=len(shown) > 1),
        Axis("Principal direction", "count"),
        Axis("Shrinkage factor"),
        [Guide(y=0), Guide(y=1), *lines],
    )
