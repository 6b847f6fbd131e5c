"""Excel workbooks."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from pcrpls.data.labels import chosen
from pcrpls.data.options import ReadOptions
from pcrpls.data.text.body import labelled, transposed
from pcrpls.data.text.cells import is_gap
from pcrpls.data.text.header import find_header
from pcrpls.data.text.numerals import Notation, marks_for
from pcrpls.data.text.shape import HEAD_ROWS, Row
from pcrpls.errors import PcrplsError, quoted, warn

_CELLS_JUDGED = 50_000
_NumberedRows = list[tuple[int, list[Any]]]


class _Padded(NamedTuple):
    """A whole number that the sheet shows with zeros in front, as the format 000 shows 007."""

    value: int
    shown: str


def read_workbook(data: bytes, options: ReadOptions) -> pd.DataFrame:
    grid, merged = _sheet(data, options.sheet)
    numbered = islice(enumerate(grid, 1), min(options.skip or 0, len(grid)), None)
    rows = [(number, row) for number, row in numbered if any(map(_text, row))]
    if not rows:
        raise PcrplsError(f"the sheet is empty{' below the rows to skip' * bool(options.skip)}.")
    head = rows[: min(HEAD_ROWS, 100 + _CELLS_JUDGED // len(grid[0]))]
    cells = [Row(k, list(map(_text, row)), frozenset(merged.get(k, ()))) for k, row in head]
    header = find_header(cells, options, "row")
    body = [row for _, row in _without_notes(rows[header.start :])]
    typed_in = (c.strip() for _, row in head[header.start :] for c in row if isinstance(c, str))
    notation = Notation.of(typed_in, options.decimal)
    if options.transpose:
        header, body, options = transposed(header, body, options, _text)
    columns = list(zip(*body, strict=True))

    def spelt(positions: list[int]) -> pd.DataFrame:
        return pd.DataFrame({j: list(map(_label, columns[j])) for j in positions}, dtype=object)

    values = {j: _column(column, notation.mark or ".") for j, column in enumerate(columns)}
    return labelled(pd.DataFrame(values).copy(), spelt, header, notation, options)


def _sheet(data: bytes, sheet: str | int | None) -> tuple[list[list[Any]], dict[int, set[int]]]:
    """The values in rows of one length; and for each row's number, the cells that are merged."""
    from openpyxl.reader.excel import ExcelReader

    try:
        # openpyxl warns of styles and extensions that it skips, which hold no data.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            reader.read()
            sheets = {each.title: each for each in reader.wb.worksheets}
            name = chosen(
                list(sheets) if sheet is not None else _with_tables(sheets), sheet, "sheet"
            )
            grid = list(_rows(sheets[name]))
            part = next(link.target for s, link in reader.parser.find_sheets() if s.name == name)
            ranges, uncomputed = _merges_and_formulas(reader.archive.read(part))
    except PcrplsError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, in XML or in openpyxl.
        raise PcrplsError(f"this is not a readable .xlsx workbook ({error}).") from None
    if uncomputed:
        warn(
            f"the workbook stores no value for the formula in {quoted(uncomputed)}, so it is read "
            "as missing. Open the workbook in a spreadsheet program, and save it again."
        )
    width = max(map(len, grid), default=0)
    grid = [row + [""] * (width - len(row)) for row in grid]
    return grid, _fill_merged(grid, ranges)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Each row up to its last value. The size that a sheet states may be wrong."""
    sheet.reset_dimensions()
    for cells in sheet.rows:
        row = list(map(_value, cells))
        while row and row[-1] == "":
            row.pop()
        yield row


def _value(cell: Any) -> Any:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int and cell.has_style and re.fullmatch("00+", cell.number_format):
        return _Padded(value, str(value).zfill(len(cell.number_format)))
    return value


def _with_tables(sheets: dict[str, Any]) -> list[str]:
    """Sheets that are empty, or only a column of notes, do not make the choice ambiguous."""
    if len(sheets) == 1:
        return list(sheets)
    sizes = {}
    for name, sheet in sheets.items():
        widths = [len(row) for row in islice(_rows(sheet), 100)]
        sizes[name] = min(len(np.trim_zeros(widths, "b")), max(widths, default=0), 2)
    names = [name for name, size in sizes.items() if size == max(sizes.values())]
    return names if sizes[names[0]] else names[:1]


def _merges_and_formulas(xml: bytes) -> tuple[list[str], list[str]]:
    """The merged ranges, and the formulas with no stored value. openpyxl streams neither."""
    ranges, uncomputed = [], []
    if re.search(rb"[<:](?:mergeCell|f)[\s>/]", xml):
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            tag = element.tag.rpartition("}")[2]
            if tag == "mergeCell":
                ranges.append(element.attrib["ref"])
            elif tag == "c" and element.find("{*}f") is not None:
                # A formula may give empty text, and that is a value.
                stored = element.findtext("{*}v")
                if stored is None or not (stored or element.get("t") == "str"):
                    uncomputed.append(element.get("r", "a cell"))
            elif tag == "row":
                element.clear()
    return ranges, uncomputed


def _fill_merged(grid: list[list[Any]], ranges: Sequence[str]) -> dict[int, set[int]]:
    """Give each row of a merged range its value. Across columns it is a heading, given once."""
    from openpyxl.worksheet.cell_range import CellRange

    merged: dict[int, set[int]] = {}
    for text in ranges:
        try:
            left, top, right, bottom = CellRange(text).bounds
        except (TypeError, ValueError):
            raise PcrplsError(f"the workbook is damaged: {text!r} is no range of cells.") from None
        if top > len(grid) or left > len(grid[0]):
            continue
        merged.setdefault(top, set()).update(range(left, min(right, len(grid[0]))))
        for number, row in enumerate(grid[top:bottom], top + 1):
            # A title merged over rows that are otherwise empty is still one title.
            if any(map(_text, row)):
                row[left - 1] = grid[top - 1][left - 1]
                merged.setdefault(number, set()).add(left - 1)
    return merged


def _without_notes(rows: _NumberedRows) -> _NumberedRows:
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


def _column(cells: Sequence[Any], mark: str) -> pd.Series[Any]:
    cells = [cell.value if type(cell) is _Padded else cell for cell in cells]
    if any(type(cell) is int or type(cell) is float for cell in cells) and all(
        type(cell) in {int, float} or is_gap(_text(cell)) for cell in cells
    ):
        numbers = pd.Series([cell if type(cell) in {int, float} else np.nan for cell in cells])
        return numbers if numbers.dtype.kind in "if" else numbers.astype(float)
    return pd.Series([_text(cell, mark) or None for cell in cells], dtype=object)


def _label(cell: Any) -> Any:
    return cell.shown if type(cell) is _Padded else cell


def _text(cell: object, mark: str | None = None) -> str:
    """The cell as text. With a decimal `mark`, a number reads back as itself under that mark."""
    if isinstance(cell, float) and mark:
        text = repr(cell).replace(".", mark)
        # A fourth decimal keeps a stored 1.234 from being taken for a thousand and more.
        return text + "0" if mark in text and len(marks_for(text)) == 2 else text
    return str(_label(cell)).strip()
