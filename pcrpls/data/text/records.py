"""Lines of text as rows of cells, and finding what parts the cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcrpls.arrays import THREADS, Bools
from pcrpls.data.options import SPACES
from pcrpls.data.text.cells import is_gap
from pcrpls.data.text.numerals import is_number
from pcrpls.data.text.shape import HEAD_ROWS, commonest, surely_data
from pcrpls.errors import PcrplsError

_SEPARATORS = ("\t", ";", "|", ",", SPACES)
# A separator that no text holds, for a file of one column.
_NONE = "\x1f"
_ROWS_JUDGED, _CELLS_JUDGED = 50, 50
# Of long rows, fewer are needed to judge a file by.
_HEAD_CHARACTERS, _LONG_ROW = 100_000, 8_000
_LF, _CR, _QUOTE = b'\n\r"'
# So many bytes stay in the cache while they are searched.
_BLOCK = 2**20


class TextRow(NamedTuple):
    """A row's text, which may run over several lines, and how many cells it has."""

    line: int
    text: str
    size: int
    follows_gap: bool


def lines_of(data: bytes) -> Iterator[str]:
    """The lines of UTF-8 text, one at a time, each ending in a plain newline."""
    return (line.rstrip("\n") + "\n" for line in io.TextIOWrapper(io.BytesIO(data), "utf-8"))


def start_of_line(data: bytes, number: int) -> int:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    return sum(len(line.encode()) for line in islice(lines, min(number - 1, len(data))))


def head_of(records: Iterable[TextRow]) -> list[TextRow]:
    """The first rows, from which the layout is judged."""
    head, characters = [], 0
    for record in records:
        head.append(record)
        characters += min(len(record.text), _LONG_ROW)
        if len(head) == HEAD_ROWS or characters >= _HEAD_CHARACTERS:
            break
    return head


def with_doubled_quotes(data: bytes, sep: str | None) -> bytes:
    """R's write.table puts a backslash before a quote in a cell, where CSV doubles the quote.

    A cell of CSV may end in a backslash, so R's rule holds only if it accounts for every quote.
    """
    if b"\\" not in data or b'\\"' not in data:
        return data
    edges = re.escape(sep or "".join(_SEPARATORS))
    cell = rf'(?<![^\s{edges}])"(?:\\"|[^"])*+"(?![^\s{edges}])'.encode()
    return data if b'"' in re.sub(cell, b"", data) else data.replace(b'\\"', b'""')


def are_even(data: bytes, start: int, sep: str, size: int) -> bool:
    """Whether all lines from `start` on have `size` cells, and none is empty or a comment."""
    end = len(data)
    while end > start and data[end - 1] in b"\r\n":
        end -= 1
    if sep == SPACES or not sep.isascii():
        return False
    # The last two bytes are those of a non-breaking space.
    blank = f' \t\r"{sep}\xa0'.encode()
    text = np.frombuffer(data, np.uint8)[:end]
    with ThreadPoolExecutor(THREADS) as pool:
        outline_of = partial(_outline, text, ord(sep), np.isin(range(256), [*blank, *b"#\n"]))
        outlines = list(pool.map(outline_of, range(start, end, _BLOCK)))
    no_row = re.compile(rb"\n(?:#|[%b]*+(?:\n|\Z))" % re.escape(blank))
    if any(doubt for _, doubt in outlines) and no_row.search(data, start, end):
        return False
    outline, row = b"".join(marks for marks, _ in outlines), sep.encode() * (size - 1)
    if outline + b"\n" == (row + b"\n") * (len(outline) // size + 1):
        return True
    lines = {line.removesuffix(b"\r") for line in set(outline.split(b"\n"))}
    return all(re.sub(b'"[^"]*"', b"", line) == row for line in lines)


def _outline(text: NDArray[np.uint8], sep: int, odd: Bools, start: int) -> tuple[bytes, bool]:
    """A block's line ends, quotes and separators; and whether a line starts with an `odd` byte."""
    block = text[start : start + _BLOCK]
    at = np.flatnonzero((block == sep) | (block == _LF) | (block == _CR) | (block == _QUOTE))
    marks = block[at]
    firsts = at[marks == _LF] + start + 1
    firsts += text.take(firsts, mode="clip") == _QUOTE
    return marks.tobytes(), bool(odd[text.take(firsts, mode="clip")].any())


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
    return list(map(str.strip, cells))


def find_separator(file: bytes, decimal: str | None) -> str:
    """The separator that leaves whole cells in even rows, where the file surely has data."""
    lines = (TextRow(k, line, 1, False) for k, line in enumerate(lines_of(file), 1))
    head = head_of(line for line in lines if line.text.strip(' \n"' + "".join(_SEPARATORS)))
    if not head:
        return _NONE
    data = head[surely_data([re.split(r'[\s;|,"]+', line.text[-80:]) for line in head])]
    wanted = range(data[0].line, data[:_ROWS_JUDGED][-1].line + 1)
    present = [sep for sep in _SEPARATORS if any(sep in line.text for line in head)]
    scores = {sep: score for sep in present if (score := _score(file, sep, wanted))}
    sep = max(scores, key=lambda sep: scores[sep], default=_NONE)
    if sep == SPACES and "\t" in scores and scores["\t"][0] >= scores[sep][0]:
        # A title of two words is no reason to lose the empty cells between tabs.
        # Spaces are needed only for a header that has them in place of the tabs below it.
        above = [line.text for line in head if line.line < data[0].line and "\t" not in line.text]
        is_too_wide = bool(above) and len(cells_of(above[-1], sep)) > data[0].text.count("\t") + 1
        has_names = any(re.search(r"\t[^\W\d]", line.text) for line in head)
        sep = "\t" if has_names or (is_too_wide and not above[-1].startswith("#")) else sep
    if sep in {",", SPACES}:
        name, *rest = (line.text.strip() for line in head)
        if rest and sep not in name and all(is_number(text) or is_gap(text) for text in rest):
            if decimal:
                return _NONE
            raise PcrplsError(
                f"{rest[0]!r} could be one number, or a row's name and a number. Give "
                f"decimal=',' or decimal='.' for the first, or sep={sep!r} for the second."
            )
    return sep


def _score(file: bytes, sep: str, wanted: range) -> tuple[float, int] | None:
    """How well the separator parts the `wanted` lines; then, how many rows are even."""
    records: list[TextRow] = []
    # An unclosed quote is reported later, when the file is read.
    with suppress(PcrplsError):
        records += takewhile(lambda r: r.line < wanted.stop, records_of(lines_of(file), sep))
    data = [record for record in records if record.line in wanted] or records
    if not data or (size := commonest(record.size for record in data)) < 2:
        return None
    even = [record for record in data if record.size == size]
    cells = [c for r in even[-10:] for c in cells_of(r.text[:_LONG_ROW], sep)[:_CELLS_JUDGED] if c]
    # Names such as "fiat 128" hold a number here and there, but are of uneven lengths.
    numbers = sum(map(is_number, cells))
    is_words = not numbers or (len(even) < 0.8 * len(data) and 2 * numbers < len(cells))
    is_prose = is_words and not any('"' in record.text for record in even)
    if sep == SPACES and records[0].size != size and is_prose:
        return None
    whole = 1 - sum(map(_is_run_together, cells)) / max(len(cells), 1)
    return whole**2 * len(even) / len(data), sum(record.size == size for record in records)


def _is_run_together(cell: str) -> bool:
    """Whether the cell looks like several that another separator would part."""
    if is_number(cell):
        return False
    pieces = re.split("[\t;|,]", cell)
    if len(pieces) > 1:
        return any(is_number(piece.strip()) for piece in pieces)
    return all(map(is_number, cell.split()))
