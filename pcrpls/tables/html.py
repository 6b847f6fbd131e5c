"""A summary as an HTML fragment that needs no style sheet."""

from collections.abc import Sequence
from html import escape

from pcrpls.tables.cells import columns_of, decimal_padding, one_line, shown
from pcrpls.tables.table import Facts, Table

_TABLE = (
    "border-collapse:collapse;border-top:3px double;border-bottom:1px solid;"
    "margin:0 0 1em;font-variant-numeric:tabular-nums"
)
_CAPTION = "caption-side:top;text-align:left;font-weight:bold;padding:.2em 0"
_LEFT = "text-align:left;padding:.1em .7em;overflow-wrap:break-word"
_RIGHT = "text-align:right;padding:.1em .7em;white-space:nowrap"


def render(title: str, tables: Sequence[Table | Facts], notes: Sequence[str]) -> str:
    # The two classes keep a notebook's MathJax from reading dollar signs in names.
    lines = ['<div class="pcrpls-summary tex2jax_ignore mathjax_ignore">']
    lines += [f"<h3>{_text(title)}</h3>"] if title else []
    for table in tables:
        lines.append(f'<table style="{_TABLE}">')
        if table.title:
            lines.append(f'<caption style="{_CAPTION}">{_text(table.title)}</caption>')
        lines += _facts(table) if isinstance(table, Facts) else _table(table)
        lines.append("</table>")
    if notes:
        lines += ["<ol>", *(f"<li>{_text(note)}</li>" for note in notes), "</ol>"]
    return "\n".join([*lines, "</div>"])


def _text(text: str) -> str:
    return escape(one_line(text))


def _facts(facts: Facts) -> list[str]:
    return [
        f'<tr><th scope="row" style="{_LEFT}">{_text(label)}</th>'
        f'<td style="{_LEFT}">{escape(shown(value, facts.digits))}</td></tr>'
        for label, value in facts.pairs
    ]


def _table(table: Table) -> list[str]:
    headings, cells = [], []
    for j, column in enumerate(columns_of(table)):
        style = _RIGHT if column.numeric else _LEFT
        start, end = ("td", "td") if j else ('th scope="row"', "th")
        headings.append(f'<th scope="col" style="{style}">{escape(column.heading)}</th>')
        cells.append(
            [
                f'<{start} style="{style}{_after(text, places)}">{escape(text)}</{end}>'
                for text, places in zip(column.texts, decimal_padding(column), strict=True)
            ]
        )
    return [
        f'<thead><tr style="border-bottom:1px solid">{"".join(headings)}</tr></thead>',
        "<tbody>",
        *(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True)),
        "</tbody>",
    ]


def _after(text: str, places: int) -> str:
    """Room at the right that lines up the decimal points. A point is half a digit wide."""
    if not places:
        return ""
    return f";padding-right:calc(.7em + {places if '.' in text else places - 0.5}ch)"
