"""The rows as points: predicted against measured, residuals, and influence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError, did_you_mean, one_of
from pcrpls.methods.regression.families import Response
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import largest
from pcrpls.plots.groups import coloured, coloured_by
from pcrpls.plots.labels import PointNames
from pcrpls.plots.marks import Guide, Points
from pcrpls.results.base import Results
from pcrpls.results.components import ComponentResults
from pcrpls.results.glm import GLMResults
from pcrpls.results.linear import LinearResults
from pcrpls.results.views.options import responses_shown, titled

# Held-out predictions come for the whole path at once. Past this many, they must be asked for.
_MOST_HELD_OUT = 5_000_000
_MOST_NAMED = 12
_SOURCES = {"train": "Fitted", "validation": "Cross-validated", "test": "Predicted"}


class Rows(NamedTuple):
    """The `measured` and `predicted` values (rows, responses), and which rows they are of."""

    measured: Floats
    predicted: Floats
    labels: pd.Index
    which: str


def kept(fit: Results, by_row: Any) -> Any:
    """A labelled result without the gaps that na_action="exclude" leaves."""
    frame = fit._frame
    return by_row if len(by_row) == len(frame.y) else by_row[frame.kept]


def measured(fit: Results, y: Floats) -> Floats:
    """The response as it is predicted: cbind(successes, failures) as a proportion."""
    if not isinstance(fit, GLMResults):
        return y
    response = Response.of(y, None)
    return np.where(response.w > 0, response.y, np.nan)[:, None]


def column_of(fit: Results, color: Any, newdata: Any) -> pd.Series | None:
    """What `color` names or holds, for the new rows or for the training rows that were kept."""
    if color is None:
        return None
    table = fit._frame.table if newdata is None else as_table(newdata)
    positions = fit._frame.positions if newdata is None else np.arange(len(table))
    if isinstance(color, str):
        if color not in table.positions:
            hint = did_you_mean(color, table.names)
            raise PcrplsError(f"color names a column of the data, and none is {color!r}.{hint}")
        return table.series(color).iloc[positions].rename(color)
    if np.ndim(color) != 1 or len(color) not in (len(table), len(positions)):
        raise PcrplsError(
            f"color must name a column, or hold one value for each of the {len(table)} rows."
        )
    values, wanted = pd.Series(color), table.index[positions]
    if isinstance(color, pd.Series) and color.index.is_unique and wanted.isin(color.index).all():
        return values.loc[wanted]
    return values.iloc[positions] if len(values) == len(table) else values


def _rows(fit: Results, which: str | None, newdata: Any) -> Rows:
    if newdata is not None:
        one_of("with newdata, which", which or "test", ["test"])
        y, predictions = fit._source.design.response(newdata), pd.DataFrame(fit.predict(newdata))
        return Rows(measured(fit, y), predictions.to_numpy(), predictions.index, "test")
    frame = fit._frame
    if not isinstance(fit, LinearResults):
        which = one_of("which", which or "train", ["train"])
    elif which is None:
        cheap = frame.y.size * len(fit._state.path) <= _MOST_HELD_OUT
        at_hand = fit._state.segments is not None and fit._point.position is not None
        which = "validation" if cheap and at_hand else "train"
    if one_of("without newdata, which", which, ["train", "validation"]) == "train":
        fitted = kept(fit, pd.DataFrame(fit.predict())).to_numpy()
        return Rows(measured(fit, frame.y), fitted, frame.index, "train")
    assert isinstance(fit, LinearResults)
    fit._validation('which="validation"')
    if fit._point.position is None:
        raise PcrplsError(f"{fit._point} was not validated. Fit again with that value.")
    held_out = frame.y - fit._state.held_out_residuals[:, fit._point.position]
    return Rows(frame.y, held_out, frame.index, "validation")


def _points(x: Floats, y: Floats, shown: dict[int, str], by: pd.Series | None) -> Sequence[Mark]:
    if len(shown) == 1:
        (j,) = shown
        return coloured(x[:, j], y[:, j], by)
    if by is not None:
        raise PcrplsError("colours tell the responses apart. To use color, choose one by response.")
    return [Points(x[:, j], y[:, j], name, j) for j, name in shown.items()]


def _subject(shown: dict[int, str]) -> str:
    return next(iter(shown.values())) if len(shown) == 1 else "value"


def predicted(
    fit: Results,
    *,
    which: str | None = None,
    newdata: Any = None,
    response: str | None = None,
    color: Any = None,
) -> Chart:
    shown, rows = responses_shown(fit, response), _rows(fit, which, newdata)
    by = column_of(fit, color, newdata)
    points = _points(rows.measured, rows.predicted, shown, by)
    known = rows.measured[:, list(shown)]
    if np.isnan(known).all():
        raise PcrplsError("the new data has no row with the response.")
    middle = float(np.nanmean(known))
    return Chart(
        coloured_by(titled("Predicted against measured", fit, shown), by),
        Axis(f"Measured {_subject(shown)}"),
        Axis(f"{_SOURCES[rows.which]} {_subject(shown)}"),
        [Guide(middle, middle), *points],
    )


def residuals(
    fit: Results,
    *,
    which: str | None = None,
    newdata: Any = None,
    response: str | None = None,
    color: Any = None,
) -> Chart:
    """Residuals against predictions. As in R, the three largest are named."""
    which = which or ("train" if newdata is None else "test")
    shown, rows = responses_shown(fit, response), _rows(fit, which, newdata)
    errors, label = rows.measured - rows.predicted, "Residual"
    if isinstance(fit, GLMResults) and newdata is None:
        errors, label = kept(fit, fit.resid).to_numpy()[:, None], "Deviance residual"
    by = column_of(fit, color, newdata)
    marks = [Guide(y=0), *_points(rows.predicted, errors, shown, by)]
    if len(shown) == 1:
        (j,) = shown
        top = largest(errors[:, j], 3)
        marks.append(PointNames(rows.predicted[top, j], errors[top, j], list(rows.labels[top])))
    x = Axis(f"{_SOURCES[rows.which]} {_subject(shown)}")
    return Chart(coloured_by(titled("Residuals", fit, shown), by), x, Axis(label), marks)


def influence(
    fit: ComponentResults,
    *,
    newdata: Any = None,
    alpha: float = 0.05,
    q_limit: str | None = None,
    color: Any = None,
) -> Chart:
    """Distance from the components against distance within them. Rows past a limit are named."""
    table = fit.diagnostics(newdata, alpha=alpha, q_limit=q_limit)
    table = kept(fit, table) if newdata is None else table
    t2, q = table["t2"].to_numpy(), table["q"].to_numpy()
    t2_limit, q_most = table["t2_limit"].max(), table["q_limit"].max()
    label = f"{100 * (1 - alpha):g}% limits"
    by = column_of(fit, color, newdata)
    marks: list[Mark] = [*coloured(t2, q, by), Guide(y=q_most, label=label)]
    marks += [Guide(x=t2_limit, label=label)] if np.isfinite(t2_limit) else []
    excess = np.fmax(divide_or_zero(t2, t2_limit), divide_or_zero(q, q_most))
    beyond = (table["t2_flag"] | table["q_flag"]).to_numpy()
    top = [k for k in largest(excess, _MOST_NAMED) if beyond[k]]
    marks.append(PointNames(t2[top], q[top], list(table.index[top])))
    x = Axis("Hotelling's T² (distance within the components)")
    # With all the components in use, Q is 0 for every row.
    y = Axis("Q (squared distance from them)", limits=None if (q > 0).any() else (-0.1, 1))
    return Chart(coloured_by(titled("Influence", fit), by), x, y, marks)
