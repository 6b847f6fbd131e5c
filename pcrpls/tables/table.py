"""The pieces of a summary page, as plain values that any renderer can lay out."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias


class Bracketed(float):
    """A number that prints in brackets, as a standard error does under its estimate."""


class Rounded(float):
    """A number that prints with a format `spec` of its own, and keeps every digit in CSV."""

    spec: str = ""

    @classmethod
    def to(cls, spec: str, value: float) -> "Rounded":
        rounded = cls(value)
        rounded.spec = spec
        return rounded


Cell: TypeAlias = str | int | float | Decimal | None


@dataclass(frozen=True)
class Table:
    """A titled grid whose first column labels the rows.

    A `str` cell is text, whoever wrote it. None is an empty cell, and NaN prints as NA.
    `formats` holds a format specification for each column's floats (".2f", or "p" for
    p-values). A column with "" or none gets at least `digits` significant digits. A
    `Decimal` is rounded already, and prints with exactly its own digits.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    formats: Sequence[str] = ()
    digits: int = 4


@dataclass(frozen=True)
class Facts:
    """Labelled values, set in two columns as at the head of a statsmodels summary."""

    title: str
    pairs: Sequence[tuple[str, Cell]]
    digits: int = 4
