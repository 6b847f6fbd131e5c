"""The table that `pcrpls predict` writes: a row for each row that it reads."""

from __future__ import annotations

import inspect
import warnings
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.table import as_table
from pcrpls.data.text.cells import filled, report_words, typed, words_among
from pcrpls.data.text.numerals import Notation
from pcrpls.errors import PcrplsError, PcrplsWarning, warn
from pcrpls.formula.design import Design
from pcrpls.formula.known_columns import number_columns
from pcrpls.results.base import state_of

_LEFT_OUT = "leverage", "extreme"


def predictions(fit: Any, table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """With intervals, if the fit has them. One without a response gives its scores."""
    if not state_of(fit).responses:
        return pd.DataFrame(fit.transform(table))
    if state_of(fit).design.classes:
        columns = state_of(fit).augment_columns(table)
        names = (n.replace(".prob.", "probability ", 1) for n in list(columns)[1:])
        return pd.DataFrame(columns, table.index).set_axis(["class", *names], axis=1)
    means = fit.predict(table)
    try:
        if not hasattr(fit, "get_prediction"):
            raise PcrplsError("this method gives none.")
        prediction = fit.get_prediction(table)
    except PcrplsError as reason:
        warn(f"there are no intervals: {reason}")
        if isinstance(means, pd.DataFrame):
            return means.add_suffix(" mean")
        return pd.DataFrame({"mean": means})
    frame: pd.DataFrame = prediction.summary_frame(alpha)
    if frame.columns.nlevels > 1:
        frame.columns = pd.Index([" ".join(key) for key in frame.columns])
    return frame


def check_diagnostics(fit: Any) -> None:
    if (
        not hasattr(fit, "diagnostics")
        or "newdata" not in inspect.signature(fit.diagnostics).parameters
    ):
        raise PcrplsError(
            "--diagnostics needs limits for T² and Q, and "
            f"{state_of(fit).title.lower()} has none. Leave it out, or fit with plsr or pcr."
        )


def diagnosed(fit: Any, table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Predictions beside diagnostics. A row that cannot be predicted is empty, and flagged."""
    state = state_of(fit)
    # What no rows can mend, such as an absent column, is an error of the whole table.
    state.rows(table[:0])
    usable = np.ones(len(table), bool)
    for position, reason in _unusable(fit, table, 0):
        usable[position] = False
        warn(f"row {table.index[position]} has no prediction: {reason}")
    rows = table[usable]
    checks = fit.diagnostics(rows, alpha=alpha)
    is_measured = all(name in as_table(table[:0]) for name in state.design.response_names)
    kept = [n for n in checks if n not in _LEFT_OUT and (is_measured or "resid" not in n)]
    parts = predictions(fit, rows, alpha), checks[kept]
    found = pd.concat([part.set_axis(np.flatnonzero(usable)) for part in parts], axis=1)
    found = found.reindex(range(len(table))).set_axis(table.index)
    return found.assign(flag=found["flag"].ne(False))


def without_stray_text(
    table: pd.DataFrame, design: Design, decimal: str | None, *, even_all: bool
) -> pd.DataFrame:
    """A word in place of a number, such as "ERR", makes its own cell missing and no other.

    The readers of text have seen to most of these. Left are the responses, tables stored with
    their types, and columns of nothing but words, which stay unless `even_all` is set.
    """
    predictors = number_columns(design)(list(map(str, table.columns)))
    kinds = design.kinds
    responses = {n for n in design.response_names if n not in kinds or kinds[n].name == "number"}
    table, strays = table.copy(deep=False), {}
    for name in table.select_dtypes(["object", "string"]):
        is_response = even_all and (name in responses or str(name).rpartition(".")[0] in responses)
        if not (is_response or str(name) in predictors):
            continue
        cells = table[name]
        words = words_among(cells)
        if words.any() and (even_all or not words[cells.notna()].all()):
            if not is_response:
                strays[str(name)] = cells[words]
            texts = filled(cells.mask(words)).map(str)
            table[name] = typed(str(name), texts, Notation.of(texts, decimal)).array
    report_words(strays)
    return table


def _unusable(fit: Any, table: pd.DataFrame, first: int) -> list[tuple[int, str]]:
    """The positions of the rows that raise an error, found by halving, and each one's cause."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PcrplsWarning)
            state_of(fit).rows(table)
    except PcrplsError as error:
        if len(table) == 1:
            return [(first, str(error).splitlines()[0])]
        half = len(table) // 2
        return _unusable(fit, table[:half], first) + _unusable(fit, table[half:], first + half)
    return []
