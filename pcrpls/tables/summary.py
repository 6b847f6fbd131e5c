"""A page of titled tables and notes, which prints itself in five formats."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from pcrpls.errors import PcrplsError, flag, whole_number
from pcrpls.tables import csv, html, latex, markdown, text
from pcrpls.tables.frames import csv_text, frame_of, table_of
from pcrpls.tables.table import Facts, Table

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Summary", "SummaryTable", "csv_text", "styled", "table_of"]

_Parts = tuple[str, list[Table | Facts], list[str]]


class _Printable(ABC):
    """The formats that a whole summary and each of its tables share."""

    @abstractmethod
    def _parts(self) -> _Parts: ...

    def as_text(self) -> str:
        """Plain text of at most 80 columns, which is also what `print` shows.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> summary = ols("y ~ x1 + x2", datasets.load("cement")).summary()
        >>> max(len(line) for line in summary.as_text().splitlines())
        80
        """
        return text.render(*self._parts())

    def as_html(self) -> str:
        """An HTML fragment that needs no style sheet, which is also what a notebook shows.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "<table" in ols("y ~ x1 + x2", datasets.load("cement")).summary().as_html()
        True
        """
        return html.render(*self._parts())

    def as_latex(self) -> str:
        """LaTeX for the body of a document. It needs no package.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "{tabular}" in ols("y ~ x1 + x2", datasets.load("cement")).summary().as_latex()
        True
        """
        return latex.render(*self._parts())

    def as_markdown(self) -> str:
        """Markdown with pipe tables.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "| x1 " in ols("y ~ x1 + x2", datasets.load("cement")).summary().as_markdown()
        True
        """
        return markdown.render(*self._parts())

    def as_csv(self) -> str:
        """CSV with unrounded numbers, and an empty line between tables.

        Text that a spreadsheet would run as a formula gets an apostrophe before it.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "x1,1.4683" in ols("y ~ x1 + x2", datasets.load("cement")).summary().as_csv()
        True
        """
        return csv.render(*self._parts())

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()


class SummaryTable(_Printable):
    """One table of a summary, with its `title`. It has the same formats as the whole.

    Examples
    --------
    >>> from pcrpls import datasets, ols
    >>> ols("y ~ x1 + x2", datasets.load("cement")).summary().tables[1].title
    'Coefficients'
    """

    def __init__(self, table: Table | Facts) -> None:
        self.title = table.title
        self._table = table

    def _parts(self) -> _Parts:
        return "", [self._table], []

    def to_frame(self) -> pd.DataFrame:
        """The unrounded values, indexed by the table's first column.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> summary = ols("y ~ x1 + x2", datasets.load("cement")).summary()
        >>> list(summary.tables[1].to_frame().index)
        ['(Intercept)', 'x1', 'x2']
        """
        return frame_of(self._table)


class Summary(_Printable):
    """A page to print, hand in or publish.

    Attributes
    ----------
    title : str
    tables : list of SummaryTable
    notes : list of str

    Examples
    --------
    >>> from pcrpls import datasets, ols
    >>> summary = ols("y ~ x1 + x2", datasets.load("cement")).summary()
    >>> summary.tables[0].to_frame().loc["Rows used", "value"]
    13
    """

    def __init__(
        self, title: str, tables: Iterable[Table | Facts | SummaryTable], notes: Iterable[str] = ()
    ) -> None:
        self.title = title
        self.tables = [t if isinstance(t, SummaryTable) else SummaryTable(t) for t in tables]
        self.notes = list(notes)

    def _parts(self) -> _Parts:
        return self.title, [table._table for table in self.tables], self.notes


_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_LEGEND = "Stars mark p-values below 0.001 (***), 0.01 (**), 0.05 (*) and 0.1 (.)."


def styled(summary: Summary, digits: int | None, stars: bool) -> Summary:
    """The same page with so many significant digits, and with stars after its p-values."""
    title, tables, notes = summary._parts()
    if digits is not None:
        if (digits := whole_number("digits", digits, least=1)) > 17:
            raise PcrplsError(
                f"digits may be 17 at most, which is all that a number has, not {digits}."
            )
        tables = [_with_digits(table, digits) for table in tables]
    starred = [_with_stars(table) for table in tables] if flag("stars", stars) else tables
    return Summary(
        title, starred, [*notes, *[_LEGEND] * any(map(operator.is_not, starred, tables))]
    )


def _with_digits(table: Table | Facts, digits: int) -> Table | Facts:
    if isinstance(table, Facts):
        return replace(table, digits=digits)
    return replace(table, digits=digits, formats=[spec * (spec == "p") for spec in table.formats])


def _with_stars(table: Table | Facts) -> Table | Facts:
    if isinstance(table, Facts) or "p" not in table.formats:
        return table
    j = list(table.formats).index("p")
    p_values = [p if isinstance(p := row[j], float) else 1 for row in table.rows]
    marks = [next((mark for level, mark in _STARS.items() if p < level), "") for p in p_values]
    rows = [[*row, mark] for row, mark in zip(table.rows, marks, strict=True)]
    return replace(table, header=[*table.header, ""], rows=rows)
