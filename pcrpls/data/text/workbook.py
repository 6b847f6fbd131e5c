"""Excel workbooks."""

import io
import warnings
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.labels import chosen
from pcrpls.data.text.body import labelled
from pcrpls.data.text.cells import is_gap
from pcrpls.data.text.header import HEAD_ROWS, find_header
from pcrpls.data.text.numerals import Notation, marks_for
from pcrpls.errors import PcrplsError, warn


def read_workbook(data: bytes, sheet: str | int | None, decimal: str | None) -> pd.DataFrame:
    grid = _grid(data, sheet)
    rows = [
        (number, row)
        for number, row in enumerate(grid.to_numpy().tolist(), 1)
        if any(map(_text, row))
    ]
    if not rows:
        raise PcrplsError("the sheet is empty.")
    header = find_header([list(map(_text, row)) for _, row in rows[:HEAD_ROWS]])
    rows = _without_notes(rows[header.start :])
    columns = zip(*(row for _, row in rows), strict=True)
    typed_in = (c.strip() for _, row in rows[:HEAD_ROWS] for c in row if isinstance(c, str))
    notation = Notation.of(typed_in, decimal)
    body = pd.DataFrame(
        {j: _column(cells, notation.mark or ".") for j, cells in enumerate(columns)}
    )
    return labelled(body, header, notation)


def _grid(data: bytes, sheet: str | int | None) -> pd.DataFrame:
    options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
    try:
        # openpyxl warns of styles and extensions that it skips, which hold no data.
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            pd.ExcelFile(io.BytesIO(data), engine="openpyxl") as book,
        ):
            names = [str(name) for name in book.sheet_names]
            if sheet is None and len(names) > 1:
                shapes = [pd.read_excel(book, n, nrows=HEAD_ROWS, **options).shape for n in names]
                names = _with_tables(dict(zip(names, shapes, strict=True)))
            grid: pd.DataFrame = pd.read_excel(book, chosen(names, sheet, "sheet"), **options)
    except PcrplsError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, in XML or in openpyxl.
        raise PcrplsError(f"this is not a readable .xlsx workbook ({error}).") from None
    return grid


def _with_tables(shapes: dict[str, tuple[int, int]]) -> list[str]:
    """Sheets that are empty, or only a column of notes, do not make the choice ambiguous."""
    for least in (2, 1):
        if names := [name for name, shape in shapes.items() if min(shape) >= least]:
            return names
    return list(shapes)[:1]


def _without_notes(rows: list[tuple[int, list[Any]]]) -> list[tuple[int, list[Any]]]:
    """Leave out single cells of text that stand apart below the table."""
    end = start = len(rows)
    while start > 1 and len(row := rows[start - 1][1]) > 1:
        filled = [cell for cell in row if _text(cell)]
        if len(filled) > 1 or not isinstance(filled[0], str):
            break
        start -= 1
        if rows[start][0] > rows[start - 1][0] + 1:
            end = start
    if end < len(rows):
        note = "".join(map(_text, rows[end][1]))
        warn(f"the note from row {rows[end][0]} on is left out: {note[:60]!r}.")
    return rows[:end]


def _column(cells: tuple[Any, ...], mark: str) -> "pd.Series[Any]":
    if any(type(cell) is int or type(cell) is float for cell in cells) and all(
        type(cell) in {int, float} or is_gap(_text(cell)) for cell in cells
    ):
        numbers = pd.Series([cell if type(cell) in {int, float} else np.nan for cell in cells])
        return numbers if numbers.dtype.kind in "if" else numbers.astype(float)
    return pd.Series([_text(cell, mark) or None for cell in cells], dtype=object)


def _text(cell: object, mark: str = ".") -> str:
    if isinstance(cell, float):
        text = "" if np.isnan(cell) else repr(cell).replace(".", mark)
        # A fourth decimal keeps a stored 1.234 from being taken for a thousand and more.
        return text + "0" if mark in text and len(marks_for(text)) == 2 else text
    return str(cell).strip()
