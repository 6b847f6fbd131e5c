"""A summary as plain text of at most 80 columns, in the look of statsmodels."""

from collections.abc import Sequence
from typing import NamedTuple

from pcrpls.tables.cells import Column, columns_of, decimal_padding, one_line, shown
from pcrpls.tables.table import Facts, Table
from pcrpls.tables.widths import left, right, shortened, width, wrapped

PAGE = 80
_LEAST_GAP, _MOST_GAP = 2, 10
_FACT_GAP = 4
_HALF = (PAGE - _FACT_GAP) // 2
# To keep a table in one panel, its row labels may be cut to the first width. Where there is
# only room for the second, a longer label takes a line of its own.
_SHORT_LABEL, _LEAST_LABEL = 32, 11
_LONGEST_TEXT = 38
_LONGEST_HEADING = 24


class Strip(NamedTuple):
    """A column whose heading and cells are padded to one width."""

    size: int
    lines: list[str]


def render(title: str, tables: Sequence[Table | Facts], notes: Sequence[str]) -> str:
    lines = _centred(title)
    for table in tables:
        lines += ["=" * PAGE, *_centred(table.title)]
        lines += _facts(table) if isinstance(table, Facts) else _table(table)
    lines.append("=" * PAGE)
    if notes:
        lines += ["", "Notes:"]
    for number, note in enumerate(notes, 1):
        lines += _hanging(f"[{number}] ", one_line(note))
    return "\n".join(line.rstrip(" ") for line in lines)


def _centred(title: str) -> list[str]:
    lines = wrapped(one_line(title), PAGE) if title else []
    return [" " * ((PAGE - width(line)) // 2) + line for line in lines]


def _hanging(label: str, text: str) -> list[str]:
    indent = width(label)
    first, *rest = wrapped(text, PAGE - indent)
    return [label + first, *(" " * indent + line for line in rest)]


def _facts(facts: Facts) -> list[str]:
    """Short facts run down two columns. Long ones go across, above if they come first."""
    labels = shortened([one_line(label) for label, _ in facts.pairs], _LONGEST_TEXT)
    above: list[str] = []
    halves: list[str] = []
    below: list[str] = []
    for label, (_, cell) in zip(labels, facts.pairs, strict=True):
        lead, value = f"{label}: ", shown(cell, facts.digits)
        if width(lead + value) <= _HALF:
            halves.append(lead + right(value, _HALF - width(lead)))
        else:
            (below if halves else above).extend(_hanging(lead, value))
    count = (len(halves) + 1) // 2
    pairs = zip(halves[:count], [*halves[count:], ""], strict=False)
    return [*above, *((" " * _FACT_GAP).join(pair) for pair in pairs), *below]


def _table(table: Table) -> list[str]:
    columns = columns_of(table)
    if not columns:
        return []
    labels, *others = _strips(columns)
    lines: list[str] = []
    for panel in _panels(labels, others):
        spare = PAGE - sum(strip.size for strip in panel)
        gap = " " * min(spare // max(len(panel) - 1, 1), _MOST_GAP)
        heading, *body = map(gap.join, zip(*(strip.lines for strip in panel), strict=True))
        lines += ["-" * PAGE] if lines else []
        lines += [heading, "-" * PAGE, *body]
    return lines


def _strips(columns: Sequence[Column]) -> list[Strip]:
    """The columns at the greatest width of text that leaves one panel, if any does."""
    strips = [_strip(column, PAGE) for column in columns]
    excess = _needed(strips) - PAGE
    if excess <= 0:
        return strips
    room = strips[0].size - excess
    if room >= _SHORT_LABEL:
        return [_strip(columns[0], room), *strips[1:]]
    if room >= _LEAST_LABEL:
        labels = [line.rstrip(" ") for line in strips[0].lines]
        lines = [left(s, room) if width(s) <= room else f"{s}\n{' ' * room}" for s in labels]
        return [Strip(room, lines), *strips[1:]]
    headings = shortened([column.heading for column in columns], _LONGEST_HEADING)
    return [
        _strip(column._replace(heading=heading), _LONGEST_TEXT)
        for column, heading in zip(columns, headings, strict=True)
    ]


def _strip(column: Column, room: int) -> Strip:
    texts, pad = column.texts, left
    if column.numeric:
        texts = [t + " " * n for t, n in zip(texts, decimal_padding(column), strict=True)]
        pad = right
    lines = shortened([column.heading, *texts], room)
    size = max(map(width, lines))
    return Strip(size, [pad(line, size) for line in lines])


def _needed(strips: Sequence[Strip]) -> int:
    return sum(strip.size + _LEAST_GAP for strip in strips) - _LEAST_GAP


def _panels(labels: Strip, others: Sequence[Strip]) -> list[list[Strip]]:
    """As many columns side by side as fit, with the row labels again in each panel."""
    panels = [[labels]]
    for strip in others:
        if len(panels[-1]) > 1 and _needed([*panels[-1], strip]) > PAGE:
            panels.append([labels])
        panels[-1].append(strip)
    # A last column with no heading marks rows, which means nothing away from their numbers.
    if len(panels) > 1 and len(panels[-1]) == 2 and not others[-1].lines[0].strip():
        moved = [labels, panels[-2][-1], others[-1]]
        if len(panels[-2]) > 2 and _needed(moved) <= PAGE:
            panels[-2:] = [panels[-2][:-1], moved]
    return panels
