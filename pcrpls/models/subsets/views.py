"""What a search among subsets found."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pcrpls.errors import PcrplsError
from pcrpls.models.subsets.state import MOST_LISTED, SubsetsState
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import MOST_NAMED, down_the_names
from pcrpls.plots.marks import Cells, Line, Points
from pcrpls.results.views.kinds import view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.path_axes import path_axis
from pcrpls.results.views.validation import criterion, validation


@view("subsets", aliases="allsubsets")
def subsets(state: SubsetsState) -> Chart:
    """The RSS of each size's subset, over that of every other if they are few enough to list."""
    along, weight = path_axis(state, None), state.source.mean_weight
    found = state.rss[along.positions, 0] * weight
    marks: list[Mark] = [Line(along.x, found, "Found by the search", dots=True), *along.choice()]
    if len(state.design.columns) <= MOST_LISTED and state.problem is not None:
        every, rss = state.every_subset()
        marks.insert(0, Points(np.bitwise_count(every), rss, "All subsets", None))
    return Chart("Subsets by size", along.axis, Axis("Residual sum of squares"), marks)


@view("variables", aliases="which", sure=False)
def variables(state: SubsetsState) -> Chart:
    """Which columns each size has, in the order in which they first appear."""
    along, columns = path_axis(state, None), state.design.columns
    # A row for each size from 1. Those below the number of forced columns stay empty.
    which = np.pad(state.path.which, [(len(state.solver.forced), 0), (0, 0)])[1:]
    used = np.flatnonzero(which.any(axis=0))
    if not len(used):
        raise PcrplsError("no subset of this fit has a column, so there is nothing to draw.")
    shown = used[np.argsort(which[:, used].argmax(axis=0), kind="stable")][:MOST_NAMED]
    title = "Columns at each size"
    if len(shown) < len(used):
        title += f": the first {len(shown)} of {len(used)} to enter"
    marks: list[Mark] = [Cells(which[:, shown].T), *along.choice()]
    return down_the_names(title, along.axis, [columns[j] for j in shown], marks)


SUBSETS = (
    validation,
    replace(criterion, needs=(), reported=True, sure=False),
    variables,
    subsets,
    *LINEAR,
)
