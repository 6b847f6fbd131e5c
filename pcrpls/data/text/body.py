"""The rows below a file's header, as a frame with names, types and an index."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import dropwhile, zip_longest
from typing import Any, TypeVar

import pandas as pd

from pcrpls.data.labels import column_names, row_index
from pcrpls.data.options import ReadOptions
from pcrpls.data.text.cells import as_labels, as_levels, report_words, typed, words_among
from pcrpls.data.text.header import Header, as_name
from pcrpls.data.text.numerals import Notation
from pcrpls.errors import PcrplsError, quoted, warn

Cell = TypeVar("Cell")

# How R, pandas and readr head a column of row names.
_NO_NAME = {"", "Unnamed: 0", "...1"}
_TOTAL = re.compile(
    r"\s*((grand )?totals?|sum|summe|gesamt|mean|average|합계|총계|평균|合計|合计):?\s*",
    re.IGNORECASE,
)
# These count only beside a total or a mean, since SD may be a state and Max a name.
_STATISTIC = re.compile(
    r"\s*(r?s\.?d\.?|std?\.? ?dev\.?|std|standard deviation|median|m(in|ax)(imum)?|n|count):?\s*",
    re.IGNORECASE,
)


def labelled(
    body: pd.DataFrame,
    spelt: Callable[[list[int]], pd.DataFrame],
    header: Header,
    notation: Notation,
    options: ReadOptions,
) -> pd.DataFrame:
    """Name the columns, read those that are still text, and make row names the index.

    `spelt` gives some of the body's columns as the file spells them.
    """
    stored = body.shape[1]
    named = {j for j, name in enumerate(header.names) if name}
    filled = body.iloc[:, [j for j in range(stored) if j not in named]].notna().any()
    kept = sorted({*named, *filled.index[filled].tolist()})
    given = [header.names[j] if j < len(header.names) else "" for j in kept]
    body = _without_totals(
        body.reindex(columns=kept), options.levels.get(given[0], ()) if kept else ()
    )
    has_row_names = bool(header.names) and len(kept) > 1 and given[0] in _NO_NAME
    first = int(has_row_names and options.index is not False)
    names = [*given[:first], *column_names(given[first:])]
    at = options.index_among(names)

    labels = [j for j, name in enumerate(names) if j == at or name in options.levels]
    present = [kept[j] for j in labels if kept[j] < stored]
    texts = spelt(present).iloc[: len(body)] if present else pd.DataFrame(index=body.index)
    texts = texts.reindex(columns=[kept[j] for j in labels], fill_value="")
    index: pd.Index[Any] = pd.RangeIndex(len(body))
    if at is not None:
        index = pd.Index(as_labels(texts[kept[at]]), name=names[at] or None)
    elif first:
        index = _row_names(body[kept[0]], spelt, header.short)
    read, strays = {}, {}
    numbers = options.numbers(names) if options.numbers else ()
    for j, (column, name, dtype) in enumerate(zip(kept, names, body.dtypes, strict=True)):
        if j < first or j == at:
            continue
        if name in options.levels:
            read[column] = as_levels(name, texts[column], options.levels[name])
        elif dtype.kind not in "ifb":
            cells = body[column]
            # A column with no number at all is more likely a mistake than a failed reading.
            if name in numbers and not (words := words_among(cells))[cells.notna()].all():
                strays[name], cells = cells.set_axis(index)[words], cells.mask(words)
            read[column] = typed(name, cells, notation)
    report_words(strays)
    if read:
        body = pd.concat([body.drop(columns=list(read)), pd.DataFrame(read)], axis=1)
    columns = [j for j in range(first, len(kept)) if j != at]
    body = body.reindex(columns=[kept[j] for j in columns])
    return body.set_axis([names[j] for j in columns], axis=1).set_axis(index)


def transposed(
    header: Header,
    rows: Sequence[Sequence[Cell]],
    options: ReadOptions,
    text_of: Callable[[Cell], str],
) -> tuple[Header, list[list[Any]], ReadOptions]:
    """The table turned, so that its first column is the header and its header the index."""
    grid: list[Sequence[Any]] = [header.names, *rows] if header.names else list(rows)
    turned = (list(column) for column in zip_longest(*grid, fillvalue=""))
    if not (columns := [column for column in turned if any(map(text_of, column))]):
        raise PcrplsError("there are no rows to transpose, only comments.")
    first, *samples = columns
    names = [as_name(text_of(cell)) for cell in first]
    if header.names and options.index != names[0]:
        names[0] = ""
        options = replace(options, index=0) if options.index is None else options
    return Header(names, 0), samples, options


def _without_totals(body: pd.DataFrame, levels: Collection[str]) -> pd.DataFrame:
    """A row of sums would be fitted as one more case, and a very large one."""
    if len(body.columns) < 2:
        return body
    labels = body.iloc[:, 0]
    closing: list[str] = []
    for label in labels.iloc[:1:-1]:
        if not isinstance(label, str) or label.strip() in levels:
            break
        if not (_TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)):
            break
        if (labels == label).sum() > 1:
            break
        closing.insert(0, label.strip())
    # Above the first total, such a label may still be that of the last case.
    closing = list(dropwhile(lambda label: not _TOTAL.fullmatch(label), closing))
    if len(closing) == 1:
        warn(f"the last row, {closing[0]!r}, is left out. If it is a case, give it another name.")
    elif closing:
        warn(f"the last rows, {quoted(closing)}, are left out. If they are cases, rename them.")
    return body.iloc[: len(body) - len(closing)] if closing else body


def _row_names(
    column: pd.Series[Any], spelt: Callable[[list[int]], pd.DataFrame], short: bool
) -> pd.Index[Any]:
    """A first column with no name. Whole numbers stay numbers, unless they are spelt as 007."""
    if short and (column.duplicated().any() or column.dtype.kind == "f"):
        raise PcrplsError(
            "the rows have one cell more than the header has names, and their first cells are "
            "not row names. Add the missing name, or check sep, decimal and skip."
        )
    if column.dtype.kind == "f" and (column % 1 > 0).any():
        warn(
            "the first column has no name, so its numbers are taken as row names. "
            "Give index=0 to confirm that, or index=False if they are data."
        )
    if column.dtype.kind not in "if":
        return row_index(as_labels(column).tolist())
    counts = pd.RangeIndex(len(column))
    labels: pd.Index[Any] = pd.Index(column.tolist())
    if column.dtype.kind == "i":
        if (column == counts).all() or (column == counts + 1).all():
            return counts
        texts = as_labels(spelt([int(str(column.name))]).iloc[: len(column), 0])
        if (texts != column.astype(str)).any():
            labels = pd.Index(texts.tolist())
    return labels
