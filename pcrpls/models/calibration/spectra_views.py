"""Spectra as lines over their axis, and the intervals of them that a search chose."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from pcrpls.formula.frame import ModelFrame
from pcrpls.models.calibration.ipls_state import IPLSState
from pcrpls.models.components.views import COMPONENTS
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import channels_of
from pcrpls.plots.groups import coloured, coloured_by
from pcrpls.plots.marks import Blocks, Curves, Guide
from pcrpls.results.views.kinds import view
from pcrpls.results.views.rows import colour_values


def spectra(frame: ModelFrame, color: Any) -> Chart:
    design, y = frame.design, frame.x.T
    x, label = np.arange(1.0, design.width + 1), "Column number"
    if channels := channels_of(design.columns, design.axis):
        x, y = channels.opened(channels.places), channels.opened(y[channels.positions])
        label = channels.label
    by = None if color is None else colour_values(color, frame.table, frame.positions)
    # The rows are grouped as points would be, with their positions for coordinates.
    rows = np.arange(len(frame.x), dtype=float)
    marks = [
        Curves(**vars(replace(group, x=x, y=y[:, group.y.astype(int)])))
        for group in coloured(rows, rows, by)
    ]
    title = coloured_by(f"{len(rows)} spectra" if len(rows) > 1 else "1 spectrum", by)
    return Chart(title, Axis(label), Axis(" + ".join(design.variables) or "Value"), marks)


@view("intervals")
def intervals(state: IPLSState) -> Chart:
    """The search's error with each interval alone, and with all those that it chose."""
    path, bounds, places, axis = state.path, state.solver.bounds, state.places, state.design.axis
    pieces = np.zeros(len(places), int)
    if axis is not None:
        pieces[axis.columns] = axis.pieces
    # An interval that spans a gap has a bar on each side of it.
    edges = np.union1d(
        bounds, np.flatnonzero(np.diff(pieces.take(state.solver.order[: bounds[-1]]))) + 1
    )
    which = np.searchsorted(bounds, edges[:-1], "right") - 1
    ends = places[[edges[:-1], edges[1:] - 1]]
    steps = np.abs(np.diff(places[: bounds[-1]]))
    half = np.median(steps) / 2 if len(steps) else 0.5
    low, high = ends.min(axis=0) - half, ends.max(axis=0) + half
    errors, chosen = np.sqrt(path.alone)[which], np.isin(which, path.intervals)
    marks: list[Mark] = [Blocks(low[chosen], high[chosen], errors[chosen], "Chosen")]
    if not chosen.all():
        marks.append(Blocks(low[~chosen], high[~chosen], errors[~chosen], "Left out", None))
    marks.append(Guide(y=float(np.sqrt(path.step_msep[-1])), label="The chosen together"))
    channels = channels_of(state.design.columns, axis and replace(axis, declared=True))
    x = Axis(channels.label if channels else "Column number")
    return Chart("Intervals, each alone", x, Axis("RMSEP in the search"), marks)


INTERVAL_VIEWS = (intervals, *COMPONENTS)
