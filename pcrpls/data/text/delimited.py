"""Text files whose cells are parted by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd

from pcrpls.data.exact import EXACT_FLOATS
from pcrpls.data.options import SPACES, ReadOptions
from pcrpls.data.text.body import labelled, transposed
from pcrpls.data.text.cells import MISSING
from pcrpls.data.text.header import Header, find_header, is_comment, is_setting
from pcrpls.data.text.numerals import Notation, is_number
from pcrpls.data.text.records import (
    TextRow,
    are_even,
    cells_of,
    find_separator,
    head_of,
    lines_of,
    records_of,
    with_doubled_quotes,
)
from pcrpls.data.text.shape import Row, span
from pcrpls.errors import PcrplsError, warn

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ \t]*(?=\n)', re.IGNORECASE)


def read_delimited(text: str, options: ReadOptions) -> pd.DataFrame:
    text, sep = _prepared(text, options)
    records = records_of(lines_of(text), sep)
    head = head_of(records)
    if not head:
        raise PcrplsError(f"the file is empty{' below the lines to skip' * bool(options.skip)}.")
    cells = [Row(record.line, cells_of(record.text, sep)) for record in head]
    header = find_header(cells, options, "line")
    if sep == SPACES and header.names[:1] == ["#"]:
        header = replace(header, names=header.names[1:])
    sample = chain.from_iterable(row.cells for row in cells[header.start :])
    notation = Notation.of(sample, options.decimal, semicolons=sep == ";")

    # Rows are checked one by one only if the rest of the file is not like its first rows.
    rows = head[header.start :]
    rest = text.split("\n", head[-1].line + head[-1].text.count("\n") - 1)[-1]
    size = len(header.names) + _has_row_names(rows, len(header.names), sep)
    if options.transpose or not _go_on_evenly(rows, rest, sep, size):
        rows, rest = [*rows, *records], ""
    header, rows = _checked(rows, header, sep, has_more=bool(rest))
    if options.transpose:
        grid = [cells_of(row.text, sep) for row in rows]
        header, grid, options = transposed(header, grid, options, str)
        body = _Body(_tab_separated(grid), len(header.names), "\t", notation)
    else:
        width = max((row.size for row in rows), default=0)
        body = _Body("".join([*(row.text for row in rows), rest]), width, sep, notation)
    return labelled(body.values(), body.texts, header, notation, options)


def _prepared(text: str, options: ReadOptions) -> tuple[str, str]:
    """The text with plain line ends and quotes, and its separator. Lines keep their numbers."""
    text, sep = text.removeprefix("\ufeff").removesuffix("\x1a"), options.sep
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.endswith("\n") or text.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    if hint := _EXCEL_HINT.match(text):
        sep, text = sep or hint[1], text[hint.end() :]
    if options.skip:
        *skipped, text = text.split("\n", min(options.skip, len(text)))
        text = "\n" * len(skipped) + text
    text = with_doubled_quotes(text, sep)
    return text, sep or find_separator(text, options.decimal)


def _go_on_evenly(rows: Sequence[TextRow], rest: str, sep: str, size: int) -> bool:
    if not (rows and rest):
        return False
    size = size or rows[0].size
    is_plain = "#" not in rest or "\n#" not in "\n" + rest
    return is_plain and all(row.size == size for row in rows) and are_even(rest, sep, size)


def _has_row_names(rows: Sequence[TextRow], width: int, sep: str) -> bool:
    """With R's row names, every row has one cell more than the header."""
    most_are_longer = sum(row.size > width for row in rows) > len(rows) / 2
    return width > 0 and most_are_longer and any(_spills(row, width, sep) for row in rows)


def _checked(
    rows: list[TextRow], header: Header, sep: str, *, has_more: bool
) -> tuple[Header, list[TextRow]]:
    """The rows of data, less comments and closing notes, and a header with a cell for each."""
    if not rows:
        return header, rows
    width = len(header.names) or rows[0].size
    rows = [r for r in rows if not (r.text.startswith("#") and _is_comment(r, width, sep))]
    rows = rows if has_more else _without_notes(rows, width, sep)
    if not _has_row_names(rows, len(header.names), sep):
        _check_sizes(rows, span(header.names) or width, width, sep)
        return header, rows
    _check_sizes(rows, width + 1, width + 1, sep)
    first = cells_of(rows[0].text, sep)[0]
    if first.isdigit() and first not in {"0", "1"} and not rows[0].text.startswith('"'):
        warn(
            "the header is one name short, so the first column is taken as row names. "
            "If that line is a title, give skip and header=False."
        )
    return replace(header, names=["", *header.names], short=True), rows


def _is_comment(row: TextRow, width: int, sep: str) -> bool:
    """Among the data, a line as wide as the table may be a sample labelled #3."""
    cells = cells_of(row.text, sep)
    return is_comment(cells) and (row.size - width not in {0, 1} or is_setting(cells))


def _spills(row: TextRow, width: int, sep: str) -> bool:
    return row.size > width and span(cells_of(row.text, sep)) > width


def _check_sizes(rows: Sequence[TextRow], least: int, most: int, sep: str) -> None:
    for row in rows:
        # Between spaces, nothing shows which cell a short row lacks.
        if _spills(row, most, sep) or (sep == SPACES and row.size < least):
            raise PcrplsError(
                f"line {row.line} has {row.size} cells, where {most} are expected. "
                f"Quote any cell that holds {sep!r}, write NA in empty ones, or give another sep. "
                "If the table starts further down, give skip."
            )
    if short := next((row for row in rows if row.size < least), None):
        warn(
            f"line {short.line} has only {short.size} of {least} cells. "
            "Where a row is short, its last cells are taken as missing."
        )


def _without_notes(rows: list[TextRow], width: int, sep: str) -> list[TextRow]:
    """Leave out lines of text that stand apart below the table."""
    end = start = len(rows)
    while start > 1 and width > 1 and _is_note(rows[start - 1], width, sep):
        start -= 1
        if rows[start].follows_gap or rows[start].size < width:
            end = start
    if end < len(rows):
        warn(
            f"the note from line {rows[end].line} on is left out: {rows[end].text.strip()[:60]!r}."
        )
    return rows[:end]


def _is_note(row: TextRow, width: int, sep: str) -> bool:
    cells = cells_of(row.text, sep)
    if is_number(cells[0]):
        return False
    return span(cells) == 1 or (
        row.size != width and not any(map(is_number, cells)) and row.follows_gap
    )


def _tab_separated(rows: Iterable[Sequence[str]]) -> str:
    file = io.StringIO()
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    return file.getvalue()


class _Body:
    """The rows of data, for pandas to read."""

    def __init__(self, text: str, width: int, sep: str, notation: Notation) -> None:
        self.data = text.encode(errors="replace")
        self.layout = {"sep": sep, "header": None, "names": range(width), "skipinitialspace": True}
        self.decimal = "," if notation.mark == "," != sep else "."
        # pandas would take 1.234 for a fraction, even where that is in doubt.
        doubt = notation.mark == "," or (notation.mark is None and notation.semicolons)
        self.is_in_doubt = doubt and self.decimal == "." and b"." in self.data

    def values(self) -> pd.DataFrame:
        """Columns of plain numbers or logicals as such, and the others as the file's text."""
        if not self.data:
            return pd.DataFrame()
        gaps = {"keep_default_na": False, "na_values": sorted(MISSING)}
        if self.is_in_doubt:
            return self._read(dtype=object, **gaps)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = self._read(decimal=self.decimal, **gaps, **EXACT_FLOATS)
        # A column whose type changed part of the way down is read again, as text.
        mixed = [
            j
            for j, dtype in enumerate(body.dtypes)
            if dtype.kind not in "ifb" and pd.api.types.infer_dtype(body[j]) != "string"
        ]
        if mixed:
            body[mixed] = self._read(usecols=mixed, dtype=object, **gaps)
        return body

    def texts(self, columns: list[int]) -> pd.DataFrame:
        """These columns just as the file spells them."""
        return self._read(usecols=columns, dtype=object, na_filter=False)

    def _read(self, **settings: Any) -> pd.DataFrame:
        frame: pd.DataFrame = pd.read_csv(io.BytesIO(self.data), **{**self.layout, **settings})
        return frame
