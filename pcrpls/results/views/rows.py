"""The rows as points: predicted against measured, and residuals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.table import DataTable, as_table
from pcrpls.errors import PcrplsError, did_you_mean, one_of
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import largest
from pcrpls.plots.groups import coloured, coloured_by
from pcrpls.plots.labels import PointNames
from pcrpls.plots.marks import Guide, Points
from pcrpls.results.state import State
from pcrpls.results.views.kinds import ROWS, view
from pcrpls.results.views.options import responses_shown, titled

# Held-out predictions come for the whole path at once. Past this many, they must be asked for.
_MOST_HELD_OUT = 5_000_000
_SOURCES = {"train": "Fitted", "validation": "Cross-validated", "test": "Predicted"}


class _PlottedRows(NamedTuple):
    """The `measured` and `predicted` values (rows, responses), and which rows they are of."""

    measured: Floats
    predicted: Floats
    labels: pd.Index
    which: str


def kept(state: State, by_row: Any) -> Any:
    """A labelled result without the gaps that na_action="exclude" leaves."""
    frame = state.frame
    return by_row if len(by_row) == len(frame.y) else by_row[frame.kept]


def column_of(state: State, color: Any, newdata: Any) -> pd.Series | None:
    """What `color` names or holds, for the new rows or for the training rows that were kept."""
    if color is None:
        return None
    if newdata is None:
        return colour_values(color, state.frame.table, state.frame.positions)
    table = as_table(newdata)
    return colour_values(color, table, np.arange(len(table)))


def colour_values(color: Any, table: DataTable, positions: Ints) -> pd.Series:
    if isinstance(color, str):
        if color not in table.positions and color not in table.index.names:
            hint = did_you_mean(color, table.names)
            raise PcrplsError(f"color names a column of the data, and none is {color!r}.{hint}")
        return table.labels(color).iloc[positions]
    if np.ndim(color) != 1 or len(color) not in (len(table), len(positions)):
        raise PcrplsError(
            f"color must name a column, or hold one value for each of the {len(table)} rows."
        )
    values, wanted = pd.Series(color), table.index[positions]
    if isinstance(color, pd.Series) and color.index.is_unique and wanted.isin(color.index).all():
        return values.loc[wanted]
    return values.iloc[positions] if len(values) == len(table) else values


def _rows(state: State, which: str | None, newdata: Any) -> _PlottedRows:
    if newdata is not None:
        one_of("with newdata, which", which or "test", ["test"])
        return _PlottedRows(
            state.observed(state.design.response(newdata)), *state.predictions(newdata), "test"
        )
    frame, position = state.frame, state.point.position
    if which is None:
        cheap = frame.y.size * len(state.index) <= _MOST_HELD_OUT
        can_validate = state.segments is not None and position is not None
        which = "validation" if cheap and can_validate else "train"
    if one_of("without newdata, which", which, ["train", "validation"]) == "train":
        return _PlottedRows(state.observed(frame.y), state.fitted, frame.index, "train")
    state.validated('which="validation"')
    if position is None:
        raise PcrplsError(f"{state.where} was not validated. Fit again with that value.")
    return _PlottedRows(
        state.observed(frame.y), state.held_out[:, position], frame.index, "validation"
    )


def _points(x: Floats, y: Floats, shown: dict[int, str], by: pd.Series | None) -> Sequence[Mark]:
    if len(shown) == 1:
        (j,) = shown
        return coloured(x[:, j], y[:, j], by)
    if by is not None:
        raise PcrplsError("colours tell the responses apart. To use color, choose one by response.")
    return [Points(x[:, j], y[:, j], name, j) for j, name in shown.items()]


def _subject(shown: dict[int, str]) -> str:
    return next(iter(shown.values())) if len(shown) == 1 else "value"


@view(
    "predicted",
    ROWS,
    aliases="prediction pred predictedagainstmeasured predictedvsmeasured fitted",
    by_response=True,
    for_test=True,
)
def predicted(
    state: State,
    *,
    which: str | None = None,
    newdata: Any = None,
    response: str | None = None,
    color: Any = None,
) -> Chart:
    shown, rows = responses_shown(state, response), _rows(state, which, newdata)
    by = column_of(state, color, newdata)
    points = _points(rows.measured, rows.predicted, shown, by)
    known = rows.measured[:, list(shown)]
    if np.isnan(known).all():
        raise PcrplsError("the new data has no row with the response.")
    middle = float(np.nanmean(known))
    return Chart(
        coloured_by(titled("Predicted against measured", state, shown), by),
        Axis(f"Measured {_subject(shown)}"),
        Axis(f"{_SOURCES[rows.which]} {_subject(shown)}"),
        [Guide(middle, middle), *points],
    )


@view("residuals", ROWS, aliases="resid", by_response=True)
def residuals(
    state: State,
    *,
    which: str | None = None,
    newdata: Any = None,
    response: str | None = None,
    color: Any = None,
) -> Chart:
    """Residuals against predictions. As in R, the three largest are named."""
    which = which or ("train" if newdata is None else "test")
    shown, rows = responses_shown(state, response), _rows(state, which, newdata)
    own = rows.which == "train"
    errors, label = state.residuals if own else (rows.measured - rows.predicted, "Residual")
    by = column_of(state, color, newdata)
    marks = [Guide(y=0), *_points(rows.predicted, errors, shown, by)]
    if len(shown) == 1:
        (j,) = shown
        top = largest(errors[:, j], 3)
        marks.append(PointNames(rows.predicted[top, j], errors[top, j], list(rows.labels[top])))
    x = Axis(f"{_SOURCES[rows.which]} {_subject(shown)}")
    return Chart(coloured_by(titled("Residuals", state, shown), by), x, Axis(label), marks)
