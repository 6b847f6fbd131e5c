"""What a search among subsets found."""

from __future__ import annotations

import numpy as np

from pcrpls.errors import PcrplsError
from pcrpls.methods.subsets.solver import every_rss
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import MOST_NAMED, down_the_names
from pcrpls.plots.marks import Cells, Line, Points
from pcrpls.results.subsets import _MOST_LISTED, SubsetsResults
from pcrpls.results.views.tracks import track_of


def subsets(fit: SubsetsResults) -> Chart:
    """The RSS of each size's subset, over that of every other if they are few enough to list."""
    track, weight = track_of(fit, None), fit._source.mean_weight
    found = fit._state.rss[track.positions, 0] * weight
    marks: list[Mark] = [Line(track.x, found, "Found by the search", dots=True), *track.choice()]
    if len(fit._source.design.columns) <= _MOST_LISTED and fit._state.problem is not None:
        rss = every_rss(fit._state.problem) * weight
        marks.insert(0, Points(np.bitwise_count(np.arange(len(rss))), rss, "All subsets", None))
    return Chart("Subsets by size", track.axis, Axis("Residual sum of squares"), marks)


def variables(fit: SubsetsResults) -> Chart:
    """Which columns each size has, in the order in which they first appear."""
    track, which, columns = track_of(fit, None), fit._path.which[1:], fit._source.design.columns
    used = np.flatnonzero(which.any(axis=0))
    if not len(used):
        raise PcrplsError("no subset of this fit has a column, so there is nothing to draw.")
    shown = used[np.argsort(which[:, used].argmax(axis=0), kind="stable")][:MOST_NAMED]
    title = "Columns at each size"
    if len(shown) < len(used):
        title += f": the first {len(shown)} of {len(used)} to enter"
    marks: list[Mark] = [Cells(which[:, shown].T), *track.choice()]
    return down_the_names(title, track.axis, [columns[j] for j in shown], marks)
