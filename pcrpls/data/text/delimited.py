"""Text files whose cells are parted by commas, semicolons, tabs, bars or spaces."""

import io
import re
import warnings
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd

from pcrpls.data.exact import EXACT_FLOATS
from pcrpls.data.text.body import labelled
from pcrpls.data.text.cells import MISSING
from pcrpls.data.text.header import HEAD_ROWS, Header, find_header, span
from pcrpls.data.text.numerals import Notation, is_number
from pcrpls.data.text.records import SPACES, TextRow, cells_of, find_separator, records_of
from pcrpls.errors import PcrplsError, warn

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(
    data: bytes, sep: str | None, decimal: str | None, encoding: str
) -> pd.DataFrame:
    lines = _lines(data, encoding)
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        sep, lines[0] = sep or hint[1], "\n"
    sep = sep or find_separator(lines, decimal)
    records = list(records_of(lines, sep))
    if not records:
        raise PcrplsError("the file is empty.")
    head = [cells_of(record.text, sep) for record in records[:HEAD_ROWS]]
    header = find_header(head)
    if sep == SPACES and header.names[:1] == ["#"]:
        header = Header(header.names[1:], header.start)
    rows = _rows(records[header.start :], header, sep)
    notation = Notation.of(
        chain.from_iterable(head[header.start :]), decimal, semicolons=sep == ";"
    )
    return labelled(_body(rows, sep, notation), header, notation)


def _lines(data: bytes, encoding: str) -> list[str]:
    advice = "Give the file's encoding, such as encoding='cp1252', 'cp949' or 'utf-16'."
    try:
        text = data.decode(encoding)
    except LookupError:
        raise PcrplsError(f"there is no text encoding named {encoding!r}.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise PcrplsError(f"line {line} is not {encoding} text. {advice}") from None
    if "\0" in text:
        raise PcrplsError(f"this is not a file of {encoding} text. {advice}")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return [line + "\n" for line in text.split("\n")]


def _rows(records: Sequence[TextRow], header: Header, sep: str) -> list[TextRow]:
    """The rows of data, less comments and closing notes."""
    if not records:
        return []
    width = len(header.names) or records[0].size
    rows = [r for r in records if not r.text.startswith("#") or r.size - width in {0, 1}]
    rows = _without_notes(rows, width, sep)
    # With R's row names, every row has one cell more than the header.
    if sum(row.size > width for row in rows) > len(rows) / 2 and any(
        _spills(row, width, sep) for row in rows
    ):
        _check_sizes(rows, width + 1, width + 1, sep)
        first = cells_of(rows[0].text, sep)[0]
        if first.isdigit() and first not in {"0", "1"} and not rows[0].text.startswith('"'):
            warn("the header is one name short, so the first column is taken as row names.")
    else:
        _check_sizes(rows, span(header.names) or width, width, sep)
    return rows


def _spills(row: TextRow, width: int, sep: str) -> bool:
    return row.size > width and span(cells_of(row.text, sep)) > width


def _check_sizes(rows: Sequence[TextRow], least: int, most: int, sep: str) -> None:
    for row in rows:
        # Between spaces, nothing shows which cell a short row lacks.
        if _spills(row, most, sep) or (sep == SPACES and row.size < least):
            raise PcrplsError(
                f"line {row.line} has {row.size} cells, where {most} are expected. "
                f"Quote any cell that holds {sep!r}, write NA in empty ones, or give another sep."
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


def _body(rows: Sequence[TextRow], sep: str, notation: Notation) -> pd.DataFrame:
    """Columns of plain numbers as numbers, and the others as the text that the file holds."""
    if not rows:
        return pd.DataFrame()
    data = "".join(row.text for row in rows).encode(errors="replace")
    options: dict[str, Any] = {
        "sep": sep,
        "header": None,
        "names": range(max(row.size for row in rows)),
        "skipinitialspace": True,
        "keep_default_na": False,
        "na_values": sorted(MISSING),
        "decimal": "," if notation.mark == "," != sep else ".",
        **EXACT_FLOATS,
    }
    # pandas would take 1.234 for a fraction, even where that is in doubt.
    doubt = notation.mark == "," or (notation.mark is None and notation.semicolons)
    if doubt and options["decimal"] == "." and b"." in data:
        return pd.DataFrame(pd.read_csv(io.BytesIO(data), dtype=object, **options))
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        body: pd.DataFrame = pd.read_csv(io.BytesIO(data), **options)
    # A column of logicals, or one whose type changed part of the way down, is read again as text.
    mixed = [
        j
        for j, dtype in enumerate(body.dtypes)
        if dtype.kind not in "if" and pd.api.types.infer_dtype(body[j]) != "string"
    ]
    if mixed:
        body = pd.read_csv(io.BytesIO(data), dtype=dict.fromkeys(mixed, object), **options)
    return body
