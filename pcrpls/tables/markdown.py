"""A summary as Markdown with pipe tables, as GitHub, Jupyter and pandoc read it."""

import re
from collections.abc import Sequence

from pcrpls.tables.cells import Column, columns_of, decimal_padding, one_line, shown
from pcrpls.tables.table import Facts, Table
from pcrpls.tables.widths import left, right, width

_ESCAPES = str.maketrans(
    {special: f"\\{special}" for special in "\\`*_[]{}|#$~^@"}
    | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
)
# What would start a list or a rule, at the start of a note; and what would become a link.
_BLOCK_START = re.compile(r"^(\d*)([-+.)=])")
_ADDRESS = re.compile(r":(?=//)|(?<=www)\.", re.IGNORECASE)


def render(title: str, tables: Sequence[Table | Facts], notes: Sequence[str]) -> str:
    blocks = [f"## {_text(title)}"] if title else []
    for table in tables:
        blocks += [f"### {_text(table.title)}"] if table.title else []
        blocks.append(
            _grid(_fact_columns(table) if isinstance(table, Facts) else columns_of(table))
        )
    if notes:
        texts = [_BLOCK_START.sub(r"\1\\\2", _text(note).strip()) for note in notes]
        blocks += ["Notes:", "\n".join(f"{k}. {text}" for k, text in enumerate(texts, 1))]
    return "\n\n".join(blocks)


def _text(text: str) -> str:
    return _ADDRESS.sub(r"\\\g<0>", one_line(text).translate(_ESCAPES))


def _fact_columns(facts: Facts) -> list[Column]:
    as_text = [False] * len(facts.pairs)
    return [
        Column("", [label for label, _ in facts.pairs], as_text),
        Column("", [shown(value, facts.digits) for _, value in facts.pairs], as_text),
    ]


def _grid(columns: Sequence[Column]) -> str:
    rows = zip(*map(_lines, columns), strict=True)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _lines(column: Column) -> list[str]:
    heading = _text(column.heading)
    texts = [_text(t) + " " * n for t, n in zip(column.texts, decimal_padding(column), strict=True)]
    size = max(3, *map(width, [heading, *texts]))
    dashes = "-" * (size - 1)
    pad, rule = (right, dashes + ":") if column.numeric else (left, ":" + dashes)
    return [pad(text, size) for text in [heading, rule, *texts]]
