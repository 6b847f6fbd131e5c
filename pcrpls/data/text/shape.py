"""What the first rows of a file show of its table: its width, and which columns are numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple, Self

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.text import numerals
from pcrpls.data.text.cells import is_gap

# The layout is judged from this many rows, empty ones aside, and from this many columns.
HEAD_ROWS, _COLUMNS_JUDGED = 1000, 200
_ROWS_COMPARED = 20


class Row(NamedTuple):
    """A row that is not empty. In a sheet, the cells at `merged` go on from the left or above."""

    number: int
    cells: Sequence[str]
    merged: frozenset[int] = frozenset()
    is_quoted: bool = False

    def cell(self, j: int) -> str:
        return self.cells[j] if j < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def span(cells: Sequence[str]) -> int:
    """How many cells there are up to the last one filled."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)


def commonest(counts: Iterable[int]) -> int:
    """Of equally common counts, the largest."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count))


def is_word(cell: str) -> bool:
    """Whether the cell could not stand among numbers, as NA and <0.1 can."""
    return not (is_gap(cell) or numerals.is_number(cell.strip("<>=~-%$€£₩() ")))


def surely_data(rows: Sequence[Sequence[str]]) -> slice:
    """The longest run of rows that end in two numbers; if it is short, the later rows."""

    def ends_in_numbers(cells: Sequence[str]) -> bool:
        return sum(map(numerals.is_number, islice(filter(None, reversed(cells)), 2))) == 2

    start, longest = 0, range(0)
    for is_numbers, run in groupby(map(ends_in_numbers, rows)):
        length = len(list(run))
        if is_numbers and length >= len(longest):
            longest = range(start, start + length)
        start += length
    if len(longest) < 3 or (longest.stop < len(rows) and len(longest) < len(rows) / 4):
        longest = range(len(rows))
    return slice(longest.start + len(longest) // 3, longest.stop)


@dataclass(frozen=True)
class Shape:
    """The cells that a row of data fills, the first of them, and those that are numbers."""

    width: int
    left: int
    numeric: list[int]
    # Whether the rows' own labels start with #, so that it marks no comment.
    hashed: bool

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        data = rows[surely_data([row.cells for row in rows])]
        last = data[max(len(data) // 4, len(data) - 7) :]
        votes = Counter(
            j
            for row in last
            for j, cell in enumerate(row.cells[:_COLUMNS_JUDGED])
            if numerals.is_number(cell)
        )
        return cls(
            commonest(row.filled for row in data),
            min(next((j for j, cell in enumerate(row.cells) if cell), 0) for row in data),
            sorted(j for j, count in votes.items() if 2 * count >= len(last)),
            all(row.cell(0).startswith("#") for row in last),
        )

    def words(self, row: Row) -> list[str]:
        """The row's words in the columns of numbers."""
        return [cell for j in self.numeric if is_word(cell := row.cell(j))]

    def compared(self, row: Row, below: Sequence[Row]) -> RowNumbers:
        held = [j for j in self.numeric if numerals.is_number(row.cell(j))]
        values = [
            [numerals.value_of(r.cell(j)) for j in held] for r in [row, *below[:_ROWS_COMPARED]]
        ]
        return RowNumbers(np.array(values[0]), np.array(values[1:]))


class RowNumbers(NamedTuple):
    """A row's numbers and those below them, to tell one more sample from an axis."""

    own: Floats
    below: Floats

    def lie_apart(self, ranges: float) -> float:
        """The share that lie outside their column's range, by so many times that range."""
        low, high = np.fmin.reduce(self.below), np.fmax.reduce(self.below)
        with np.errstate(invalid="ignore", over="ignore"):
            margin = (ranges if len(self.below) >= 5 else 50) * (high - low)
            return float(np.mean((self.own < low - margin) | (self.own > high + margin)))

    @property
    def are_distinct(self) -> bool:
        return len(set(self.own)) == len(self.own)

    @property
    def are_far_larger(self) -> bool:
        """Ten times the largest below, in several columns and nearly all of them."""
        # The next row may be a second axis, in another unit.
        below = self.below[1:] if len(self.below) > 3 else self.below
        larger = np.abs(self.own) / 10 > np.fmax.reduce(np.abs(below))
        return len(larger) > 1 and self.are_distinct and larger.mean() > 0.9

    @property
    def are_ordered(self) -> bool:
        return _is_ordered(self.own)

    @property
    def could_be_axis(self) -> bool:
        return _is_axis(self.own) and not all(map(_is_axis, self.below))

    @property
    def must_be_axis(self) -> bool:
        """Twenty numbers do not fall in order by chance."""
        if self.are_far_larger:
            return True
        is_long = len(self.own) >= 20 and self.are_ordered
        return is_long and (self.lie_apart(3) > 0.5 or not any(map(_is_ordered, self.below)))


def _is_ordered(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _is_axis(values: Floats) -> bool:
    """In order, and either many or evenly spaced."""
    if len(values) < 3 or not _is_ordered(values):
        return False
    with np.errstate(invalid="ignore", over="ignore"):
        return len(values) >= 8 or bool(np.allclose(np.diff(values), values[1] - values[0]))
