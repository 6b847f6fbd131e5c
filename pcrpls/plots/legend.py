"""The legend: a strip along the top of the axes, which the data are moved clear of."""

from __future__ import annotations

import textwrap
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from pcrpls.plots.style import as_text, shortened

# In points: the width of a letter, and that of an entry's symbol with its gaps.
_LETTER, _SYMBOL = 4.7, 36
_MOST_SHARE = 0.45


class EarlierCharts(Artist):
    """What earlier charts put on these axes. As an artist, it goes when they are cleared."""

    def __init__(self) -> None:
        super().__init__()
        self.set_in_layout(False)
        self.series = 0
        self.entries: dict[tuple[str, int | None], Any] = {}
        self.uprights: list[Line2D] = []

    def draw(self, renderer: Any) -> None:
        """End the upright lines below the legend, now that its place is known."""
        ax = self.axes
        if not isinstance(ax, Axes) or not (legend := ax.get_legend()):
            return
        box = legend.get_window_extent(renderer).padded(renderer.points_to_pixels(2))
        below = (box.y0 - ax.bbox.y0) / ax.bbox.height
        for line in self.uprights:
            x = line.get_transform().transform(line.get_xydata())[0, 0]
            # A legend that the user moved further down simply covers the line.
            line.set_ydata([0, below if box.containsx(x) and below > 1 - _MOST_SHARE else 1])

    @classmethod
    def on(cls, ax: Axes) -> EarlierCharts:
        if not any(isinstance(artist, cls) for artist in ax.artists):
            ax.add_artist(cls())
        return next(artist for artist in ax.artists if isinstance(artist, cls))


def add_legend(ax: Axes, drawn: EarlierCharts, width: float) -> None:
    """List the entries in as many columns as fit into `width` points."""
    if not drawn.entries:
        return
    letters = max(12, int((width - _SYMBOL) / _LETTER))
    labels = [textwrap.fill(shortened(label, 60), letters) for label, _ in drawn.entries]
    for columns in sorted({-(-len(labels) // rows) for rows in range(1, len(labels) + 1)})[::-1]:
        legend = _legend(ax, list(drawn.entries.values()), labels, columns)
        box = legend.get_window_extent()
        if box.width * 72 / ax.figure.dpi <= width:
            break
    if ax.get_autoscaley_on():
        share = min((box.height + 4 * ax.figure.dpi / 72) / ax.bbox.height, _MOST_SHARE)
        scale = ax.yaxis.get_transform()
        bottom, top = scale.transform(ax.get_ylim())
        raised = scale.inverted().transform([bottom + (top - bottom) / (1 - share)])[0]
        ax.set_ylim(top=raised, auto=None)


def _legend(ax: Axes, handles: list[Any], labels: list[str], columns: int) -> Legend:
    # Matplotlib drops a label that starts with an underscore, so the words are set afterwards.
    legend = ax.legend(
        handles,
        ["x"] * len(labels),
        loc="upper center",
        ncols=columns,
        fontsize=8.5,
        edgecolor="#DDDDDD",
        fancybox=False,
        framealpha=1,
        borderaxespad=0.4,
        columnspacing=1.2,
        handletextpad=0.5,
        labelspacing=0.3,
    )
    legend.set_in_layout(False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **as_text(label))
    return legend
