"""Finding the column names among the first rows of a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcrpls.data.text import numerals
from pcrpls.data.text.cells import is_gap, tidy
from pcrpls.errors import quoted, warn

# The header is looked for in this many rows, empty ones aside.
HEAD_ROWS = 100
# Its first columns are enough to tell a row of names from a row of numbers.
_COLUMNS_JUDGED = 200

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The names, and the position of the first row of data. With no header, there are no names."""

    names: list[str]
    start: int


def span(row: Row) -> int:
    """How many cells there are up to the last one filled."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1]), 0)


def usual(counts: Sequence[int]) -> int:
    """The commonest count in the later rows, where titles are past; of equals, the largest."""
    tally = Counter(counts[len(counts) // 3 :])
    return max(tally, key=lambda count: (tally[count], count))


def find_header(rows: Sequence[Row]) -> Header:
    """The first row about as full as the data. Any above it are titles. No row may be empty."""
    filled = [sum(map(bool, row)) for row in rows]
    width, numeric = usual(filled), _numeric_positions(rows)
    at = next(k for k, count in enumerate(filled) if count >= width - 1 or 2 * count > width + 2)
    while at + 2 < len(rows) and _is_title(rows[at], rows[at + 1], numeric):
        at += 1
    if _is_data(rows[at], rows[at + 1 :], numeric):
        warn("the first row holds numbers, not names, so the columns are named V1, V2 and so on.")
        return Header([], at)
    names = [tidy(" ".join(name.splitlines())) for name in rows[at]]
    if at + 2 < len(rows) and (units := _units(rows[at + 1], numeric)):
        warn(f"the row below the header is left out, as a row of units: {quoted(units)}.")
        return Header(names, at + 2)
    return Header(names, at + 1)


def _units(row: Row, numeric: Sequence[int]) -> list[str]:
    """The row's words, if it has several and no value where the data have numbers."""
    cells = [row[j] for j in numeric if j < len(row) and row[j]]
    return cells if len(cells) > 1 and not any(map(_is_value, cells)) else []


def _is_value(cell: str) -> bool:
    """Whether the cell could stand among numbers, as NA and <0.1 can."""
    return is_gap(cell) or numerals.is_number(cell.strip("<>=~-%$€£₩() "))


def _numeric_positions(rows: Sequence[Row]) -> list[int]:
    last = rows[max(len(rows) // 2, len(rows) - 7) :]
    votes = Counter(
        j
        for row in last
        for j, cell in enumerate(row[:_COLUMNS_JUDGED])
        if numerals.is_number(cell)
    )
    return sorted(j for j, count in votes.items() if 2 * count >= len(last))


def _is_title(row: Row, below: Row, numeric: Sequence[int]) -> bool:
    """Whether a fuller row of names follows, or the row is a line of prose above such a row."""
    cells = [below[j] for j in numeric if j < len(below)]
    names_follow = bool(cells) and not any(map(_is_value, filter(None, cells)))
    count, count_below = sum(map(bool, row)), sum(map(bool, below))
    if count == 1 and row[0] and len(row) >= len(below) and count_below > 1:
        return True
    prose = count == 1 or row[0].startswith("#") or any(cell.endswith(":") for cell in row)
    return names_follow and (count_below > count or prose)


def _is_data(row: Row, rest: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether the row's numbers are like those below them, and unlike wavelengths."""
    if not (rest and numeric and row[0]) or len(row) <= numeric[-1]:
        return False
    if not all(numerals.is_number(row[j]) or (row[j] and is_gap(row[j])) for j in numeric):
        return False
    first, *others = (
        [numerals.value_of(r[j]) if j < len(r) else np.nan for j in numeric]
        for r in [row, *rest[:20]]
    )
    with np.errstate(invalid="ignore", over="ignore"):
        if _is_axis(first) and not all(map(_is_axis, others)):
            return False
        low, high = np.fmin.reduce(others), np.fmax.reduce(others)
        margin = (3 if len(others) >= 5 else 50) * (high - low)
        apart = (first < low - margin) | (first > high + margin)
    # Against one row any value looks far apart, so ask for whole numbers as well.
    telling = len(others) > 1 or all(value.is_integer() for value in first)
    return not (telling and apart.mean() > 0.5 and len(set(first)) == len(first))


def _is_axis(values: Sequence[float]) -> bool:
    steps = np.diff(values)
    ordered = bool((steps > 0).all() or (steps < 0).all())
    return ordered and (len(steps) >= 7 or (len(steps) >= 2 and np.allclose(steps, steps[0])))
