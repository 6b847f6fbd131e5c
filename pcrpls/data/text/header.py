"""Finding where a file's table starts, and the names of its columns.

A row that could be data is never passed over, or taken for names, without a warning.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pcrpls.data.options import SPACES, ReadOptions
from pcrpls.data.text import numerals
from pcrpls.data.text.cells import is_gap, tidy
from pcrpls.data.text.shape import Row, Shape, is_word, span
from pcrpls.errors import quoted, warn


@dataclass(frozen=True)
class Header:
    """The names, and the position of the first row of data. With no header, there are no names.

    It is `short` if the file gave the row names no cell in it, as R's write.table does.
    """

    names: list[str]
    start: int
    short: bool = False


def find_header(rows: Sequence[Row], options: ReadOptions, unit: str) -> Header:
    """The header among a file's first rows. Messages call a row by `unit`: line or row."""
    return _HeaderSearch(rows, Shape.of(rows), options, unit).header()


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("#") and not is_gap(cells[0])


def is_setting(cells: Sequence[str]) -> bool:
    """Whether the cells are names and values in turn, as `Seconds=` and `30` are."""
    filled = [cell for cell in cells[:20] if cell and cell != "#"]
    is_name = [cell.endswith((":", "=")) for cell in filled]
    return any(is_name) and all(is_name[::2]) and not any(is_name[1::2])


def as_name(cell: str) -> str:
    return tidy(" ".join(cell.splitlines()))


@dataclass(frozen=True)
class _HeaderSearch:
    rows: Sequence[Row]
    shape: Shape
    options: ReadOptions
    unit: str

    def header(self) -> Header:
        at = self._first_row()
        if self.options.header is not False and self._comment_has_names(at):
            at -= 1
        elif not self._has_names(at):
            self._report_above(at, has_header=False)
            return Header([], at)
        if self._are_two_levels(at + 1):
            at += 1
        two_levels = self._are_two_levels(at)
        self._report_above(at - two_levels, has_header=True)
        names = self._joined(at) if two_levels else list(map(as_name, self.rows[at].cells))
        start = at + 1
        if not (self.options.header or self.options.transpose):
            labels = {self.options.index, *self.options.levels}
            numeric = [j for j in self.shape.numeric if j >= len(names) or names[j] not in labels]
            search = replace(self, shape=replace(self.shape, numeric=numeric))
            while start + 1 < len(self.rows) and start < at + 4 and search.describes(start, at):
                start += 1
        return Header(names, start)

    def _place(self, at: int) -> str:
        return (
            f"{self.unit} {self.rows[at].number} ({quoted(filter(None, self.rows[at].cells), 3)})"
        )

    def _is_comment(self, row: Row) -> bool:
        return is_comment(row.cells) and not self.shape.hashed

    def _first_row(self) -> int:
        """The first row about as full as the data, unless a better header follows it."""
        rows, width = self.rows, self.shape.width
        left = [k for k, row in enumerate(rows) if not self._is_comment(row)] or [0]
        if self.options.skip is not None:
            return 0 if self.options.header else left[0]
        full = [k for k in left if (n := rows[k].filled) >= width - 1 or 2 * n > width + 2] or left
        if width == 2:
            full = full[full.index(self._end_of_settings(full) or full[0]) :]
        for k, at in enumerate(full[:-1]):
            later = (other for other in full[k + 1 :] if self._named(rows[other]) >= width)
            if not self._is_title(at, next(later, full[k + 1]), at == left[0]):
                return at
        return full[-1]

    def _end_of_settings(self, full: Sequence[int]) -> int:
        """Lines of a name and a value are as wide as a spectrum's two columns, but have words."""
        rows, words = self.rows, self.shape.words
        data = next((k for k in full if rows[k].filled > 1 and not words(rows[k])), 0)
        above = [k for k in full if k < data]
        if len(self.shape.numeric) < 2 or len(above) < 3 or self.options.transpose:
            return 0
        if rows[above[-1]].filled == 1:
            return data
        pairs = [k for k in above if rows[k].filled > 1]
        return above[-1] if len(pairs) > 2 and len(words(rows[above[-1]])) == 2 else 0

    def _is_title(self, at: int, following: int, is_first: bool) -> bool:
        """Whether to pass over a row, given the next one that is as full as the data."""
        shape, row, below = self.shape, self.rows[at], self.rows[following]
        if self._is_expected(row):
            return False
        names_follow = following + 1 < len(self.rows) and self._is_all_names(following)
        if row.filled == 1 < self._named(below) and row.cell(shape.left):
            # One name stands above two columns only if the first holds R's row names.
            if 0 in shape.numeric:
                has_labels = (is_first or row.is_quoted) and below.cell(0).isdecimal()
            else:
                has_labels = row.is_quoted or bool(shape.numeric)
            is_short = len(row.cells) < len(below.cells) and following == at + 1
            return names_follow or not (is_short and has_labels)
        if is_setting(row.cells):
            has_value = shape.left in shape.numeric and not is_word(row.cell(shape.left + 1))
            is_among_others = is_setting(self.rows[at + 1].cells)
            return names_follow or has_value or is_among_others or row.filled < shape.width
        if not names_follow:
            return False
        is_shorter = self._named(row) < self._named(below)
        stands_apart = self.rows[at + 1].number > row.number + 1
        is_prose = row.cell(0).endswith(":") and not self._is_all_names(at)
        return is_shorter or stands_apart or is_prose or row.filled == 1

    def _named(self, row: Row) -> int:
        """How many columns the row could head. The cell above the row names may be empty."""
        return row.filled + (not row.cell(self.shape.left))

    def _is_expected(self, row: Row) -> bool:
        """Whether the row names most of the columns that a fit needs."""
        expected = self.options.columns
        return bool(expected) and 2 * len({*expected} & {*row.cells}) > len(expected)

    def _is_all_names(self, at: int) -> bool:
        """Whether the row has words where the data have numbers, and no number but an axis."""
        row = self.rows[at]
        words = self.shape.words(row)
        if len(words) == sum(bool(row.cell(j)) for j in self.shape.numeric):
            is_above_row_names = self.shape.numeric == [0] and row.filled >= self.shape.width - 1
            return bool(words) or is_above_row_names
        numbers = self.shape.compared(row, self.rows[at + 1 :])
        return bool(words) and len(numbers.own) > 1 and numbers.must_be_axis

    def _has_names(self, at: int) -> bool:
        """Whether the table's first row is its header. It says so where that is a guess."""
        if self.options.header is not None:
            return self.options.header
        is_header, is_sure = self._judged(self.rows[at], self.rows[at + 1 :])
        what = "samples" if self.options.transpose else "columns"
        if not is_header:
            unnamed = "have no names" if self.options.transpose else "are named V1, V2 and so on"
            above = f" The {self.unit}s above it are passed over." * (at > 0)
            warn(
                f"{self._place(at)} holds numbers, not names, so the {what} {unnamed}.{above} "
                "Give header=False to confirm that, or header=True if it is the header."
            )
        elif not self.shape.numeric and self._could_be_title(at):
            warn(
                f"{self._place(at)} is taken as the names of the {what}, but it could be a title. "
                f"Give header=True to confirm that, or skip={self.rows[at].number} if it is one."
            )
        elif not is_sure:
            warn(
                f"{self._place(at)} is taken as the names of the {what}, but it could be data. "
                "Give header=True to confirm that, or header=False if it is data."
            )
        return is_header

    def _could_be_title(self, at: int) -> bool:
        """With no numbers to tell by: whether the row is short of names, or stands apart.

        Between spaces, any title of so many words looks like a header, unless they are quoted.
        """
        if at + 1 == len(self.rows) or self.options.skip is not None:
            return False
        row, below = self.rows[at], self.rows[at + 1]
        is_short = self._named(row) < self.shape.width and below.cell(0) != "1"
        stands_apart = below.number > row.number + 1 and not any("\n" in c for c in row.cells)
        is_spaced = at + 2 < len(self.rows) and self.rows[at + 2].number > below.number + 1
        is_prose = self.options.sep == SPACES and not row.is_quoted
        is_odd = is_short or is_prose or (stands_apart and not is_spaced)
        return is_odd and not self._is_expected(row)

    def _judged(self, row: Row, below: Sequence[Row]) -> tuple[bool, bool]:
        """Whether the row is a header, and whether that is beyond doubt."""
        shape = self.shape
        if not (below and shape.numeric) or self._is_expected(row):
            return True, True
        if len(row.cells) == len(below[0].cells) - 1:
            row = Row(row.number, ["", *row.cells])
        numbers, words = shape.compared(row, below), shape.words(row)
        if not len(numbers.own):
            return not all(row.cell(j) and is_gap(row.cell(j)) for j in shape.numeric), True
        is_whole = all(value.is_integer() for value in numbers.own)
        if words and self.options.transpose:
            return True, is_whole
        # Against one row any value looks far apart, so ask for whole numbers as well.
        is_apart = (len(below) > 1 or is_whole) and numbers.lie_apart(3) > 0.5
        is_unlike = numbers.could_be_axis or (is_apart and numbers.are_distinct)
        if words:
            return True, is_unlike or is_whole or len(words) > len(numbers.own)
        if not row.cell(shape.left) and all(other.cell(shape.left) for other in below):
            is_header = is_unlike or (is_whole and numbers.are_ordered)
            return is_header, numbers.must_be_axis or numbers.own[0] in {0, 1}
        return is_unlike or (is_whole and numbers.are_far_larger), numbers.must_be_axis

    def _comment_has_names(self, at: int) -> bool:
        """Whether the last comment names the columns, as in numpy's `# x y`."""
        row, rest = self.rows[at - 1], self.rows[at:]
        if not (at and self._is_comment(row)) or is_setting(row.cells):
            return False
        if row.cells[0] == "#" and row.filled > self.shape.width:
            row = Row(row.number, row.cells[1:])
        if len(row.cells) != len(rest[0].cells) or span(row.cells) < span(rest[0].cells):
            return False
        if not self.shape.numeric:
            return not f"{row.cells[0]} ".startswith("# ")
        if self.shape.words(rest[0]) or self._judged(rest[0], rest[1:]) == (True, True):
            return False
        numbers = self.shape.compared(row, rest)
        return not len(numbers.own) or numbers.could_be_axis or numbers.are_far_larger

    def _are_two_levels(self, at: int) -> bool:
        """Whether some names in the row above stand alone, and others head groups of this row's."""
        if not 0 < at < len(self.rows) - 1 or self.options.transpose:
            return False
        upper, lower = self.rows[at - 1], self.rows[at]
        alone = [j for j, name in enumerate(upper.cells) if name and j in lower.merged]
        if alone := [j for j in alone if upper.cell(j) == lower.cell(j)]:
            return any(is_word(lower.cell(j)) for j in alone) and self._is_unlike_data(at)
        if self.options.header or len(upper.cells) != len(lower.cells):
            return False
        if upper.filled < 2 or is_setting(upper.cells) or self._is_comment(upper):
            return False
        pairs = list(zip(upper.cells, lower.cells, strict=True))[self.shape.left :]
        has_group = any(
            names[1] and after[1] and names[0] and after[0] in {"", names[0]}
            for names, after in pairwise(pairs)
        )
        is_next = lower.number == upper.number + 1
        has_alone = any(top and not own for top, own in pairs)
        return is_next and has_alone and has_group and self._is_unlike_data(at)

    def _is_unlike_data(self, at: int) -> bool:
        numbers = self.shape.compared(self.rows[at], self.rows[at + 1 :])
        if self.shape.words(self.rows[at]):
            return True
        return len(numbers.own) > 0 and (numbers.could_be_axis or numbers.are_far_larger)

    def _joined(self, at: int) -> list[str]:
        """`y` alone is y, and `NIR` above 900 is NIR.900, as R flattens a matrix."""
        upper, lower = self.rows[at - 1], self.rows[at]
        names, group, is_merged = [], "", False
        for j, (top, own) in enumerate(zip(upper.cells, lower.cells, strict=True)):
            if top:
                group, is_merged = top if own not in {"", top} else "", j + 1 in upper.merged
            elif not own or (is_merged and j not in upper.merged):
                group = ""
            names.append(as_name(f"{group}.{own}" if group else top or own))
        if not lower.merged:
            warn(
                f"{self.unit}s {upper.number} and {lower.number} are taken as one header: "
                f"{quoted(filter(None, names), 3)}. If only the second is the header, "
                f"give skip={upper.number}."
            )
        return names

    def _report_above(self, at: int, has_header: bool) -> None:
        """Titles and comments are passed over in silence, but not what could be data or names."""
        if not has_header and self.options.header is None:
            return
        for k, row in enumerate(self.rows[:at]):
            if self._is_comment(row):
                continue
            is_full = (row.filled if has_header else len(row.cells)) >= self.shape.width
            is_next = self.rows[at].number - row.number == at - k
            if (is_full and is_next) or all(map(numerals.is_number, filter(None, row.cells))):
                warn(
                    f"the table is taken to start at {self._place(at)}, so {self._place(k)} is "
                    f"passed over. Give skip={self.rows[at].number - 1} to confirm that, or "
                    "another number of lines to pass over."
                )
                return

    def describes(self, at: int, header: int) -> bool:
        """Whether a row below the header describes the columns, and is no sample."""
        row = self.rows[at]
        words, numbers = self.shape.words(row), self.shape.compared(row, self.rows[at + 1 :])
        advice = (
            f"Give header=True if it is a sample, or skip={row.number - 1} if it is the header."
        )
        if len(words) > 1 and len(words) == sum(bool(row.cell(j)) for j in self.shape.numeric):
            if self.options.columns and len(set(words)) == 1 and row.cell(0) not in {"", *words}:
                # Among rows to predict, a name and then ERR throughout is a failed reading.
                return False
            warn(
                f"{self.unit} {row.number} is left out, as a row of units: {quoted(words)}. "
                + advice
            )
            return True
        if len(numbers.own) < 2 or not numbers.are_ordered:
            return False
        under_axis = any(char.isdigit() for char in self.rows[header].cell(self.shape.numeric[-1]))
        if numbers.are_far_larger and len(numbers.own) > 2 - under_axis:
            warn(f"{self._place(at)} is left out, as a second row of axis values. {advice}")
            return True
        is_apart = min(numbers.below.shape) > 2 and numbers.lie_apart(1) == 1
        if under_axis and (is_apart or (len(numbers.below) > 2 and numbers.must_be_axis)):
            warn(f"{self._place(at)} is taken as a sample, but looks like axis values. {advice}")
        return False
