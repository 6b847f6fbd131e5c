"""Figures, and whole pages that hold them, as HTML that needs no other file."""

import base64
import io
import os
import warnings
from collections.abc import Iterable
from html import escape

import matplotlib
from matplotlib.figure import Figure

from pcrpls.data.paths import written_whole
from pcrpls.tables.cells import one_line

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 64em; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { font-size: 1.7em; margin-bottom: .3em }
h2 { font-size: 1.25em; border-bottom: 1px solid #bbb; margin-top: 1.8em }
pre { font-size: 13px; background: #f4f4f4; padding: .8em; white-space: pre-wrap;
  overflow-wrap: anywhere }
a { color: #0072b2 }
details { margin: .4em 0 }
summary { cursor: pointer; color: #0072b2 }
img { max-width: 100% }
.plots img { width: 31em; margin: .4em; vertical-align: top }
.pcrpls-summary { overflow-x: auto }
.pcrpls-summary > h3 { display: none }
@page { margin: 16mm }
@media print {
  body { font-size: 9.5pt; max-width: none; margin: 0; padding: 0 }
  pre { font-size: 8pt; border: 1px solid #bbb }
  h2, h3, caption { break-after: avoid }
  img, table, pre { break-inside: avoid }
  section + section { break-before: page }
  .plots img { width: 49%; margin: .4em 0 }
  .pcrpls-summary { overflow-x: visible }
}
"""


def text(words: object) -> str:
    """Anyone's text, safe in an element or an attribute."""
    return escape(one_line(str(words)))


def paragraphs(notes: object) -> list[str]:
    """A paragraph for each line of a text, or of each text in a list."""
    texts = [] if notes is None else notes if isinstance(notes, list | tuple) else [notes]
    lines = (line for words in texts for line in str(words).splitlines())
    return [f"<p>{text(line)}</p>" for line in lines if line.strip()]


def image(figure: Figure, description: str) -> str:
    """The figure as an element. The browser sets its text, and so has every script's letters."""
    drawing = io.BytesIO()
    plain_text = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pcrpls"})
    with plain_text, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(drawing, format="svg", dpi=200, metadata={"Date": None})
    encoded = base64.b64encode(drawing.getvalue()).decode()
    return f'<img alt="{text(description)}" src="data:image/svg+xml;base64,{encoded}">'


def page(title: str, parts: Iterable[str]) -> str:
    """A document with this title, whose body is `parts`, which are HTML already."""
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{text(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
        f"<h1>{text(title)}</h1>",
    ]
    return "\n".join([*head, *parts, "</body>\n</html>\n"])


def write(path: str | os.PathLike[str], content: str) -> None:
    with written_whole(path) as file:
        file.write(content.encode())
