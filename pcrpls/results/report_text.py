"""What a report tells a reader who did not make the fit: its samples, method and accuracy."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.table import DataTable
from pcrpls.results.state import State
from pcrpls.results.stats.performance import performance
from pcrpls.tables.summary import Summary, table_of
from pcrpls.tables.table import Cell, Facts, Table

_MOST_NAMES, _MOST_RANGES = 500, 8
_HEADINGS = {"rmse": "RMSE", "r2": "R-squared", "sep": "SEP", "rpd": "RPD", "n": "Rows"}
_SETS = {
    "calibration": "Calibration: the rows that the model was fitted to, which flatter it.",
    "validation": "Validation: the same rows, each predicted by a model fitted without it.",
    "test": "Test: separate rows, which had no part in the fit.",
}
_FIGURES = (
    "An error is the measured value less the predicted one. RMSE is the root of the mean squared "
    "error, bias the mean error, and SEP the errors' standard deviation. The slope is that of "
    "predicted on measured. RPD is the standard deviation of the measured values over SEP. "
    "Programs differ in these definitions."
)


def samples(state: State, test: DataTable | None) -> Summary:
    """The rows used, and those left out, by name as far as the fit knows them."""
    source, counts, frame = state.source, state.source.counts, state.source.frame
    used = str(counts.used)
    left: dict[str, tuple[int, Any]] = {
        "on request": (len(source.call.excluded_rows), source.call.exclude),
        "for a missing value": (counts.selected - counts.complete, ()),
        "by the subset": (max(counts.given - counts.selected, 0), ()),
        "by a weight of zero": (counts.complete - counts.used, ()),
    }
    ranges: list[tuple[str, Cell]] = []
    if frame is not None:
        counted, index = state.sample.weights > 0, frame.table.index
        used = _count(frame.index[counted])
        labels = (
            frame.selected[~frame.kept],
            index[~index.isin(frame.selected)],
            frame.index[~counted],
        )
        left |= {why: (left[why][0], own) for why, own in zip([*left][1:], labels, strict=True)}
        y = state.observed(frame.y)[counted]
        for j, name in enumerate([] if state.design.classes else state.responses[:_MOST_RANGES]):
            ranges.append((f"Range of {name}", f"{np.nanmin(y[:, j]):g} to {np.nanmax(y[:, j]):g}"))
    facts: list[tuple[str, Cell]] = [("Used", used if frame else f"{used} rows"), *ranges]
    for why, (count, names) in left.items():
        listed = f": {listing(names)}" if len(names) else ""
        facts += [(f"Left out {why}", f"{_rows(count)}{listed}")] * bool(count)
    facts += [] if any(count for count, _ in left.values()) else [("Left out", "none")]
    facts += [] if test is None else [("Test set", _count(test.index))]
    return Summary("", [Facts("", facts)])


def listing(labels: Any) -> str:
    names = pd.Index(labels).unique()
    rest = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(str, names[:_MOST_NAMES])) + rest


def _rows(count: int) -> str:
    return f"{count} row{'s' * (count != 1)}"


def _count(index: pd.Index) -> str:
    return _rows(len(index)) + f", of {len(index.unique())} samples" * index.has_duplicates


def merit(state: State, test: Any) -> Summary:
    """The figures of merit, and what they mean."""
    found = performance(state, test)
    sets = found.index.get_level_values(-1).unique()
    notes = [" ".join(_SETS[name] for name in sets), *[_FIGURES] * ("rmse" in found)]
    return Summary("", [merit_as_table(found)], notes)


def merit_as_table(found: pd.DataFrame, title: str = "") -> Table:
    """A figure that is 0 but for rounding, as a calibration's bias is, is shown as 0."""
    if "bias" in found:
        found = found.assign(bias=found["bias"].mask(found["bias"].abs() < 1e-9 * found["rmse"], 0))
    formats = [{"r2": ".4f", "slope": ".3f", "rpd": ".2f"}.get(name, "") for name in found.columns]
    headings = [_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in found.columns]
    return table_of(found.set_axis(headings, axis=1), title, formats)
