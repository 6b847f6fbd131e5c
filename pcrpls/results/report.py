"""A fit as one HTML page that needs no other file."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from importlib.metadata import version
from typing import Any

from pcrpls import __version__
from pcrpls.data.table import DataTable, as_table
from pcrpls.errors import PcrplsError
from pcrpls.plots import html
from pcrpls.plots.panels import Panels
from pcrpls.resampling.segments import Scheme
from pcrpls.results import report_text
from pcrpls.results.page import Page
from pcrpls.results.state import State
from pcrpls.results.views.kinds import View, by_kind

_PACKAGES = "numpy", "scipy", "pandas", "matplotlib"
# In inches. Printed two abreast, a wider figure would have letters too small to read.
_WIDTH = 5.4
# Responses seldom share a unit, so each of the first few has some plots to itself.
_MOST_RESPONSES = 6


def write_report(
    page: Page[State],
    views: Sequence[View],
    path: str | os.PathLike[str],
    title: str | None,
    notes: str | Sequence[str] | None,
    test: Any,
) -> None:
    """What any reader can follow comes first, and what repeats the fit comes last."""
    state, test = page.state, None if test is None else as_table(test)
    versions = [f"pcrpls {__version__}", *(f"{name} {version(name)}" for name in _PACKAGES)]
    parts = [
        *html.paragraphs(notes),
        *_samples(state, test),
        "<h2>Method</h2>\n<ol>",
        *(f"<li>{html.text(step)}</li>" for step in page.method_in_words()),
        "</ol>",
    ]
    has_own = state.source.frame is not None or state.merit_without_rows()
    if state.responses and (has_own or test is not None):
        parts.append(f"<h2>Figures of merit</h2>\n{report_text.merit(state, test).as_html()}")
    if outliers := page.outliers(test):
        parts.append(f"<h2>Outliers</h2>\n{outliers.as_html()}")
    parts += [
        *_plots(state, views, test),
        f"<h2>Summary</h2>\n{page.summary().as_html()}",
        f"<h2>Call</h2>\n<pre>{escape(str(state.source.call))}</pre>",
        f"<p><b>Seed:</b> {html.text(_seed(state.scheme))}<br>",
        f"<b>Versions:</b> {', '.join(versions)}, Python {platform.python_version()}</p>",
    ]
    html.write(path, html.page(state.title if title is None else title, parts))


def _samples(state: State, test: DataTable | None) -> Iterator[str]:
    yield f"<h2>Samples</h2>\n{report_text.samples(state, test).as_html()}"
    frame = state.source.frame
    used = None if frame is None else frame.index[state.sample.weights > 0]
    for which, labels in ("used", used), ("tested", None if test is None else test.index):
        # Rows that are only numbered have no names to list.
        if labels is not None and (labels.name is not None or labels.dtype.kind != "i"):
            names = html.text(report_text.listing(labels))
            yield f"<details><summary>The samples {which}</summary><p>{names}</p></details>"


def _plots(state: State, views: Sequence[View], test: DataTable | None) -> Iterator[str]:
    images, grids, omitted = [], [], []
    names = state.responses[:_MOST_RESPONSES]
    for kind, view in by_kind(views).items():
        sets: list[dict[str, Any]] = [{}] * (view.reported and not view.lack(state))
        if test is not None and view.for_test and not view.lack(state, new_rows=True):
            sets.append({"newdata": test})
        apart = view.by_response and len(names) > 1
        each = [{"response": name} for name in names] if apart else [{}]
        for options in (rows | response for rows in sets for response in each):
            try:
                chart = view.chart(state, **options)
            except PcrplsError as error:
                omitted.append(f"There is no {kind} plot: {error}")
            else:
                if "newdata" in options:
                    chart = replace(chart, title=f"Test set: {chart.title}")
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
