"""Lines of text as rows of cells, and finding what parts the cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pcrpls.data.text.cells import is_gap
from pcrpls.data.text.header import usual
from pcrpls.data.text.numerals import is_number
from pcrpls.errors import PcrplsError

SPACES = " "
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
# A separator that no text holds, for a file of one column.
_NONE = "\x1f"
_ROWS_JUDGED, _CELLS_JUDGED = 50, 50


class TextRow(NamedTuple):
    """A row's text, which may run over several lines, and how many cells it has."""

    line: int
    text: str
    size: int
    follows_gap: bool


def records_of(lines: Iterable[str], sep: str) -> Iterator[TextRow]:
    """The rows that are not empty. Only a line with a quote needs the csv module."""
    source = (line.replace("\t", " ") for line in lines) if sep == SPACES else iter(lines)
    number, gap = 0, False
    for text in source:
        first = number = number + 1
        if '"' in text:
            text = _whole_record(text, source, sep, first)
            number += text.count("\n") - 1
        if not text.strip(f' \t\n\xa0"{sep}'):
            gap = True
            continue
        if sep == SPACES:
            text = text.strip(" \n") + "\n"
        size = len(cells_of(text, sep)) if sep == SPACES or '"' in text else text.count(sep) + 1
        yield TextRow(first, text, size, gap)
        gap = False


def _whole_record(text: str, source: Iterator[str], sep: str, line: int) -> str:
    taken = [text]

    def more() -> Iterator[str]:
        yield text
        for following in source:
            taken.append(following)
            yield following
        raise csv.Error

    try:
        next(csv.reader(more(), delimiter=sep, skipinitialspace=True))
    except csv.Error:
        raise PcrplsError(f"the quote that opens on line {line} is never closed.") from None
    return "".join(taken)


def cells_of(text: str, sep: str) -> list[str]:
    if '"' in text:
        cells = next(csv.reader([text], delimiter=sep, skipinitialspace=True))
    else:
        cells = list(filter(None, text.split(sep))) if sep == SPACES else text.split(sep)
    return [cell.strip() for cell in cells]


def find_separator(lines: Sequence[str], decimal: str | None) -> str:
    scores = {sep: score for sep in _SEPARATORS if (score := _score(lines, sep))}
    sep = max(scores, key=lambda sep: scores[sep], default=_NONE)
    if sep in {",", SPACES}:
        name, *rest = (r.text.strip() for r in islice(records_of(lines, sep), _ROWS_JUDGED))
        if rest and sep not in name and all(is_number(text) or is_gap(text) for text in rest):
            if decimal:
                return _NONE
            raise PcrplsError(
                f"{rest[0]!r} could be one number, or a row's name and a number. Give "
                f"decimal=',' or decimal='.' for the first, or sep={sep!r} for the second."
            )
    return sep


def _score(lines: Sequence[str], sep: str) -> tuple[float, int] | None:
    """How well the separator leaves whole cells in even rows; then, how many rows are even."""
    rows: list[list[str]] = []
    # An unclosed quote is reported later, when the file is read.
    with suppress(PcrplsError):
        for record in islice(records_of(lines, sep), _ROWS_JUDGED):
            rows.append(cells_of(record.text, sep))
    if not rows or (size := usual([len(row) for row in rows])) < 2:
        return None
    later = rows[len(rows) // 3 :]
    even = [row for row in later if len(row) == size]
    cells = [cell for row in even[-10:] for cell in row[:_CELLS_JUDGED] if cell]
    if sep == SPACES and len(rows[0]) != size and not any(map(is_number, cells)):
        return None
    whole = 1 - sum(map(_is_run_together, cells)) / max(len(cells), 1)
    return whole**2 * len(even) / len(later), sum(len(row) == size for row in rows)


def _is_run_together(cell: str) -> bool:
    """Whether the cell looks like several that another separator would part."""
    if is_number(cell):
        return False
    pieces = re.split("[\t;|,]", cell)
    if len(pieces) > 1:
        return any(is_number(piece.strip()) for piece in pieces)
    return all(map(is_number, cell.split()))
