"""A fit as one HTML page that needs no other file."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from importlib.metadata import version

from pcrpls import __version__
from pcrpls.errors import PcrplsError
from pcrpls.plots import html
from pcrpls.plots.panels import Panels
from pcrpls.resampling.segments import Scheme
from pcrpls.results.state import State
from pcrpls.results.views.kinds import View, by_kind
from pcrpls.tables.summary import Summary

_PACKAGES = "numpy", "scipy", "pandas", "matplotlib"
# In inches. Printed two abreast, a wider figure would have letters too small to read.
_WIDTH = 5.4
# Responses seldom share a unit, so each of the first few has some plots to itself.
_MOST_RESPONSES = 6


def write_report(
    state: State, summary: Summary, views: Sequence[View], path: str | os.PathLike[str]
) -> None:
    versions = [f"pcrpls {__version__}", *(f"{name} {version(name)}" for name in _PACKAGES)]
    parts = [
        f"<h2>Call</h2>\n<pre>{escape(str(state.source.call))}</pre>",
        f"<p><b>Seed:</b> {html.text(_seed(state.scheme))}<br>",
        f"<b>Versions:</b> {', '.join(versions)}, Python {platform.python_version()}</p>",
        f"<h2>Summary</h2>\n{summary.as_html()}",
        *_plots(state, views),
    ]
    html.write(path, html.page(state.title, parts))


def _plots(state: State, views: Sequence[View]) -> Iterator[str]:
    images, grids, omitted = [], [], []
    names = state.responses[:_MOST_RESPONSES]
    for kind, view in by_kind(views).items():
        if not view.reported or view.lack(state):
            continue
        apart = view.by_response and len(names) > 1
        for options in [{"response": name} for name in names] if apart else [{}]:
            try:
                chart = view.chart(state, **options)
            except PcrplsError as error:
                omitted.append(f"There is no {kind} plot: {error}")
            else:
                if isinstance(chart, Panels):
                    grids.append(html.image(chart.figure(), chart.title))
                    continue
                small = replace(chart, size=(_WIDTH, 0.88 * chart.size[1]))
                images.append(html.image(small.figure(), chart.title))
    if len(names) < (count := len(state.responses)):
        omitted.append(f"Only the first {len(names)} of {count} responses have plots of their own.")
    if state.source.frame is None:
        omitted.append("The fit does not hold its training rows, so plots of them are left out.")
    yield '<h2>Plots</h2>\n<div class="plots">'
    yield "".join(images) + "</div>"
    yield from grids
    yield from (f"<p>{html.text(note)}</p>" for note in dict.fromkeys(omitted))


def _seed(scheme: Scheme) -> str:
    """The seed that dealt the folds, whether it was given or was the default."""
    if scheme.seed is not None:
        return str(scheme.seed)
    return "not known" if scheme.kind == "random" else "none, since there are no random folds"
