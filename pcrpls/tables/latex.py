"""A summary as LaTeX that needs no package."""

import re
from collections.abc import Sequence

from pcrpls.tables.cells import Column, columns_of, decimal_padding, one_line, shown, split_at_point
from pcrpls.tables.table import Facts, Table
from pcrpls.tables.widths import width

# A tabular cannot break, so a table larger than a page is set as several.
_PAGE_ROWS, _PAGE_WIDTH = 40, 82
_LONG_TEXT = 32
# From this many characters across, a table needs smaller type to fit an article's page.
_WIDE = 56

_ESCAPES = str.maketrans(
    {special: f"\\{special}" for special in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        # At the start of a row, these would be read as part of the \\ before them.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def render(title: str, tables: Sequence[Table | Facts], notes: Sequence[str]) -> str:
    lines = _centred([_bold(title, r"\large")]) if title else []
    for table in tables:
        heading = [_bold(table.title) + r"\par\nopagebreak\smallskip"] if table.title else []
        for tabular in [_facts(table)] if isinstance(table, Facts) else _tabulars(table):
            lines += _centred([*heading, *tabular])
    if notes:
        items = [rf"\item {_text(note)}" for note in notes]
        lines += [r"\begin{enumerate}\small", *items, r"\end{enumerate}"]
    return "\n".join(lines)


def _text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", one_line(text).translate(_ESCAPES))


def _bold(text: str, size: str = "") -> str:
    return rf"{{{size}\bfseries {_text(text)}}}"


def _centred(lines: Sequence[str]) -> list[str]:
    return [r"\begin{center}", *lines, r"\end{center}"]


def _tabular(alignment: str, *sections: Sequence[Sequence[str]]) -> list[str]:
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline\hline"]
    for rows in sections:
        lines += [*(" & ".join(row) + r" \\" for row in rows), r"\hline"]
    return [*lines, r"\end{tabular}"]


def _facts(facts: Facts) -> list[str]:
    rows = [
        (_text(label), _cell(shown(v, facts.digits), not isinstance(v, str)))
        for label, v in facts.pairs
    ]
    long = any(width(shown(value, facts.digits)) > _LONG_TEXT for _, value in facts.pairs)
    return _tabular(r"lp{0.6\linewidth}" if long else "ll", rows)


def _tabulars(table: Table) -> list[list[str]]:
    tabulars = []
    for panel in _panels(columns_of(table)):
        alignment = "".join(map(_alignment, panel))
        header = [_text(column.heading) for column in panel]
        rows = list(zip(*map(_cells, panel), strict=True))
        small = [r"\footnotesize\setlength{\tabcolsep}{3pt}"] if _width_of(panel) > _WIDE else []
        tabulars += [
            small + _tabular(alignment, [header], rows[start : start + _PAGE_ROWS])
            for start in range(0, max(len(rows), 1), _PAGE_ROWS)
        ]
    return tabulars


def _panels(columns: Sequence[Column]) -> list[list[Column]]:
    panels = [[labels] for labels in columns[:1]]
    for column in columns[1:]:
        full = _width_of([*panels[-1], column]) > _PAGE_WIDTH
        if full and column.heading and len(panels[-1]) > 1:
            panels.append([columns[0]])
        panels[-1].append(column)
    return panels


def _width(column: Column) -> int:
    padded = zip(column.texts, decimal_padding(column), strict=True)
    return max([width(column.heading), *(width(text) + places for text, places in padded)])


def _width_of(panel: Sequence[Column]) -> int:
    return sum(min(_width(column), _LONG_TEXT) + 1 for column in panel)


def _alignment(column: Column) -> str:
    if column.numeric:
        return "r"
    return r"p{0.38\linewidth}" if _width(column) > _LONG_TEXT else "l"


def _cells(column: Column) -> list[str]:
    """Each number is followed by the blank that lines up its decimal point."""
    cells = []
    for text, is_number, places in zip(
        column.texts, column.is_number, decimal_padding(column), strict=True
    ):
        blank = "0" * places if split_at_point(text)[1] else "." + "0" * (places - 1)
        cells.append(_cell(text, is_number) + (rf"\phantom{{{blank}}}" if places else ""))
    return cells


def _cell(text: str, is_number: bool) -> str:
    escaped = _text(text)
    return "$-$" + escaped[1:] if is_number and text.startswith("-") else escaped
