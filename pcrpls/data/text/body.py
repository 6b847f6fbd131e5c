"""The rows below a file's header, as a frame with names, types and an index."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from pcrpls.data.labels import column_names, row_index
from pcrpls.data.text.cells import tidy, typed
from pcrpls.data.text.header import Header, span
from pcrpls.data.text.numerals import Notation
from pcrpls.errors import PcrplsError, warn

# How R, pandas and readr head a column of row names.
_NO_NAME = {"", "Unnamed: 0", "...1"}
_TOTAL = re.compile(
    r"\s*((grand )?totals?|sum|summe|gesamt|mean|average|합계|총계|평균|合計|合计):?\s*",
    re.IGNORECASE,
)


def labelled(body: pd.DataFrame, header: Header, notation: Notation) -> pd.DataFrame:
    """Name the columns, read those that are still text, and make row names the index."""
    names = header.names[: span(header.names)]
    used = [j for j, filled in enumerate(body.notna().any().tolist()) if filled]
    # R's write.table gives the row names no cell in the header.
    shifted = bool(names and used) and used[-1] == len(header.names) == len(names)
    if shifted:
        names = ["", *names]
    kept = sorted({*used, *(j for j, name in enumerate(names) if name)})
    names = [names[j] if j < len(names) else "" for j in kept]
    body = _without_totals(body.reindex(columns=kept))
    index: pd.Index[Any] = pd.RangeIndex(len(body))
    if header.names and len(kept) > 1 and names[0] in _NO_NAME:
        index, body, names = _row_names(body.iloc[:, 0], shifted), body.iloc[:, 1:], names[1:]
    names = column_names(names)
    body = body.set_axis(names, axis=1)
    for name, dtype in zip(names, body.dtypes, strict=True):
        if dtype.kind not in "if":
            body[name] = typed(name, body[name], notation)
    # The copy gathers the columns into one block of each type.
    return body.set_axis(index).copy()


def _without_totals(body: pd.DataFrame) -> pd.DataFrame:
    """A row of sums would be fitted as one more case, and a very large one."""
    while len(body) > 2 and len(body.columns) > 1:
        labels = body.iloc[:, 0]
        last = labels.iloc[-1]
        if not (isinstance(last, str) and _TOTAL.fullmatch(last) and (labels == last).sum() == 1):
            break
        warn(f"the last row, {last.strip()!r}, is left out. If it is a case, give it another name.")
        body = body.iloc[:-1]
    return body


def _row_names(column: pd.Series[Any], shifted: bool) -> pd.Index[Any]:
    if shifted and (column.duplicated().any() or column.dtype.kind == "f"):
        raise PcrplsError(
            "the rows have one cell more than the header has names, and their first cells are "
            "not row names. Add the missing name, or check sep and decimal."
        )
    return row_index([tidy(name) if isinstance(name, str) else name for name in column.tolist()])
