"""Text files whose cells are parted by commas, semicolons, tabs, bars or spaces."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import THREADS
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
    start_of_line,
    with_doubled_quotes,
)
from pcrpls.data.text.shape import Row, span
from pcrpls.errors import PcrplsError, warn

_TAIL, _PIECE = 100_000, 2**22
_EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?[ \t]*(?![^\r\n])', re.IGNORECASE)
# Other programs' marks of a comment count where the first two lines or more start with one.
_OTHER_COMMENTS = re.compile(rb"(%|//|!)[^\r\n]*+(?:[\r\n]++\1[^\r\n]*+)++")


def read_delimited(data: bytes, options: ReadOptions) -> pd.DataFrame:
    """The table in UTF-8 text. It stays bytes, since pandas reads those and a copy is slow."""
    data, sep = _prepared(data, options)
    records = records_of(lines_of(data), sep)
    head = head_of(records)
    if not head:
        raise PcrplsError(f"the file is empty{' below the lines to skip' * bool(options.skip)}.")
    cells = [Row(r.line, cells_of(r.text, sep), is_quoted=r.text.startswith('"')) for r in head]
    header = find_header(cells, replace(options, sep=sep), "line")
    if sep == SPACES and header.names[:1] == ["#"]:
        header = replace(header, names=header.names[1:])
    sample = chain.from_iterable(row.cells for row in cells[header.start :])
    notation = Notation.of(sample, options.decimal, semicolons=sep == ";")

    # Rows are checked one by one only if the rest of the file is not like its first rows.
    rows = head[header.start :]
    start = None if options.transpose else _start_of_even_rows(data, rows, header, sep)
    if start is None:
        rows = [*rows, *records]
    header, rows = _checked(rows, header, sep, are_all=start is None)
    width = max((row.size for row in rows), default=0)
    if width == 1 and options.sep is None and _ends_in_numbers(data):
        warn(
            "the file is read as one column, as its first lines have, but its last line holds "
            "several numbers. Give skip, the number of lines above the table, or give sep."
        )
    if options.transpose:
        grid = [cells_of(row.text, sep) for row in rows]
        header, grid, options = transposed(header, grid, options, str)
        data, width, sep = _tab_separated(grid), len(header.names), "\t"
    elif start is None:
        data = "".join(row.text for row in rows).encode()
    body = _Body(data, start or 0, width, sep, notation)
    return labelled(body.values(), body.texts, header, notation, options)


def _ends_in_numbers(data: bytes) -> bool:
    last = data[-_TAIL:].decode(errors="ignore").rstrip().rpartition("\n")[2].strip()
    return not is_number(last) and all(map(is_number, re.split(r"[\s;|,]+", last)))


def _prepared(data: bytes, options: ReadOptions) -> tuple[bytes, str]:
    """The text with the quotes of CSV, and its separator. Lines keep their numbers."""
    data, sep = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), options.sep
    if hint := _EXCEL_HINT.match(data):
        sep, data = sep or hint[1].decode(), data[hint.end() :]
    if options.skip:
        start = start_of_line(data, options.skip + 1)
        data = b"\n" * len(data[:start].splitlines()) + data[start:]
    elif options.header is not True and (found := _OTHER_COMMENTS.match(data)):
        data = re.sub(rb"(?<![^\r\n])" + found[1], b"#", found[0]) + data[found.end() :]
    data = with_doubled_quotes(data, sep)
    return data, sep or find_separator(data, options.decimal)


def _start_of_even_rows(
    data: bytes, rows: Sequence[TextRow], header: Header, sep: str
) -> int | None:
    """Where the first of these rows starts, if all from there on are as wide as the header."""
    if not rows:
        return None
    size = len(header.names) + _has_row_names(rows, len(header.names), sep) or rows[0].size
    start = start_of_line(data, rows[0].line)
    are_alike = all(row.size == size and not row.text.startswith("#") for row in rows)
    return start if are_alike and are_even(data, start, sep, size) else None


def _has_row_names(rows: Sequence[TextRow], width: int, sep: str) -> bool:
    """With R's row names, every row has one cell more than the header."""
    most_are_longer = sum(row.size > width for row in rows) > len(rows) / 2
    return width > 0 and most_are_longer and any(_spills(row, width, sep) for row in rows)


def _checked(
    rows: list[TextRow], header: Header, sep: str, *, are_all: bool
) -> tuple[Header, list[TextRow]]:
    """The rows of data, less comments and closing notes, and a header with a cell for each."""
    if not rows:
        return header, rows
    width = len(header.names) or rows[0].size
    rows = [r for r in rows if not (r.text.startswith("#") and _is_comment(r, width, sep))]
    rows = _without_notes(rows, width, sep) if are_all else rows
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


def _tab_separated(rows: Iterable[Sequence[str]]) -> bytes:
    file = io.StringIO()
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    return file.getvalue().encode()


class _Body:
    """The rows of data, from the byte `start` on, for pandas to read."""

    def __init__(self, data: bytes, start: int, width: int, sep: str, notation: Notation) -> None:
        self.data, self.start = data, start
        self.layout = {"sep": sep, "header": None, "names": range(width), "skipinitialspace": True}
        # Pieces save memory, but are slow to join for many columns. If the rows are even, no cell
        # holds a line end, and the pieces can be cut beforehand and read side by side.
        self.is_cut = width < 100 and start > 0
        self.layout["low_memory"] = width < 100 and not self.is_cut
        self.decimal = "," if notation.mark == "," != sep else "."
        # pandas would take 1.234 for a fraction, even where that is in doubt.
        doubt = notation.mark == "," or (notation.mark is None and notation.semicolons)
        self.is_in_doubt = doubt and self.decimal == "." and data.find(b".", start) >= 0

    def values(self) -> pd.DataFrame:
        """Columns of plain numbers or logicals as such, and the others as the file's text."""
        if not self.data:
            return pd.DataFrame()
        gaps = {"keep_default_na": False, "na_values": sorted(MISSING)}
        if self.is_in_doubt:
            return self._read(dtype=object, **gaps)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = self._read(decimal=self.decimal, **gaps, **EXACT_FLOATS)
        # pandas keeps each column apart, and in a wide table every later step would pay for that.
        is_matrix = set(body.dtypes) == {np.dtype(float)}
        body = pd.DataFrame(body.to_numpy(), copy=False) if is_matrix else body.copy()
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
        def read(cut: tuple[int, int]) -> pd.DataFrame:
            file = io.BytesIO(self.data[slice(*cut)])
            frame: pd.DataFrame = pd.read_csv(file, **{**self.layout, **settings})
            return frame

        with ThreadPoolExecutor(THREADS) as pool:
            first, *more = pool.map(read, pairwise(self._cuts()))
        return pd.concat([first, *more], ignore_index=True) if more else first

    def _cuts(self) -> list[int]:
        """The bounds of the pieces, each at the start of a line."""
        end = len(self.data)
        near = range(self.start + _PIECE, end - _PIECE // 2, _PIECE) if self.is_cut else ()
        return sorted({self.start, *(self.data.find(b"\n", at) + 1 or end for at in near), end})
