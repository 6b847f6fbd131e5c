"""Cells as the strings that a reader sees, before any format escapes them."""

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from pcrpls.tables.table import Bracketed, Cell, Rounded, Table

# To share its column's decimals, a number may show this many digits more than it needs.
_MOST_EXTRA = 5
# Outside this range of sizes, a number is shorter with an exponent.
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-4, 1e10
_SMALLEST_P = 2e-16

_BREAKS = re.compile("\r\n|[\t\n\v\f\r\x85\u2028\u2029]")
# Terminal escapes, marks that reorder the text round them, and what UTF-8 cannot hold.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Column(NamedTuple):
    """A column of a table, with its numbers formatted."""

    heading: str
    texts: list[str]
    is_number: list[bool]

    @property
    def numeric(self) -> bool:
        return any(self.is_number)


def one_line(text: str) -> str:
    """Text with line breaks as spaces, and other control characters spelt out."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], _BREAKS.sub(" ", text))


def columns_of(table: Table) -> list[Column]:
    """The formatted columns. One with neither a heading nor a value is left out."""
    formats = [*table.formats, *[""] * len(table.header)]
    columns = [
        _column(
            heading,
            [row[j] if j < len(row) else None for row in table.rows],
            formats[j],
            table.digits,
        )
        for j, heading in enumerate(table.header)
    ]
    return columns[:1] + [column for column in columns[1:] if column.heading or any(column.texts)]


def shown(fact: Cell, digits: int) -> str:
    """The value of a fact. A large one keeps a decimal, so that two fits' AICs can be compared."""
    is_large = isinstance(fact, float) and abs(fact) >= 10 ** (digits - 2)
    return _shown(fact, ".1f" if is_large else "", digits)


def _shown(cell: Cell, spec: str, digits: int, decimals: int = 0) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        return one_line(cell)
    if isinstance(cell, Bracketed):
        return f"({_float(cell, spec, digits, decimals)})"
    if isinstance(cell, Rounded):
        return _float(cell, cell.spec, digits, decimals)
    if isinstance(cell, Decimal):
        return f"{cell or abs(cell):f}"
    if isinstance(cell, float) or not isinstance(cell, numbers.Integral):
        return _float(float(cell), spec, digits, decimals)
    return str(cell)


def _column(heading: str, cells: Sequence[Cell], spec: str, digits: int) -> Column:
    sizes = (abs(cell) for cell in cells if isinstance(cell, float) and not spec)
    needed = [_decimals(size, digits) for size in sizes if _SMALLEST_PLAIN <= size < _LARGEST_PLAIN]
    decimals = min(max(needed), min(needed) + _MOST_EXTRA) if needed else 0
    return Column(
        one_line(str(heading)),
        [_shown(cell, spec, digits, decimals) for cell in cells],
        [not (cell is None or isinstance(cell, str)) for cell in cells],
    )


def _decimals(size: float, digits: int) -> int:
    """How many decimals give so many significant digits, once rounding has carried."""
    exponent = int(f"{size:.{digits - 1}e}".partition("e")[2])
    return max(digits - 1 - exponent, 0)


def _float(value: float, spec: str, digits: int, decimals: int) -> str:
    if math.isnan(value):
        return "NA"
    if math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    if spec == "p":
        return _p_value(value, digits)
    size = abs(value)
    if spec and not (size >= _LARGEST_PLAIN and spec.endswith("f")):
        text = format(value, spec)
        return text if text.strip("-0.") else text.removeprefix("-")
    if size == 0:
        return "0"
    if _SMALLEST_PLAIN <= size < _LARGEST_PLAIN:
        return f"{value:.{max(_decimals(size, digits), decimals)}f}"
    return f"{value:.{digits - 1}e}"


def _p_value(p: float, digits: int) -> str:
    if p < _SMALLEST_P:
        return f"<{_SMALLEST_P:g}"
    return f"{p:.{digits}f}" if p >= max(1e-3, 10**-digits) else f"{p:.{max(digits - 3, 1)}e}"


def split_at_point(number: str) -> tuple[str, str]:
    """A formatted number as what stands before its decimal point, and the rest."""
    at = number.find(".")
    if at < 0:
        at = number.find("e")
    return (number, "") if at < 0 else (number[:at], number[at:])


def decimal_padding(column: Column) -> list[int]:
    """The places to leave after each cell for the decimal points to line up at the right."""
    tails = [
        len(split_at_point(text)[1]) if is_number else None
        for text, is_number in zip(column.texts, column.is_number, strict=True)
    ]
    longest = max((tail for tail in tails if tail is not None), default=0)
    return [0 if tail is None else longest - tail for tail in tails]
