"""Several charts on one figure, and the marks that only the panels of a regression use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.plots import style
from pcrpls.plots.chart import Chart
from pcrpls.plots.style import as_text

# In inches: the size of one panel.
_WIDTH, _HEIGHT = 4.2, 3.3


@dataclass(frozen=True)
class Panels:
    """Charts in a grid, in reading order."""

    title: str
    charts: Sequence[Chart]

    def figure(self) -> Figure:
        """The charts on a figure that pyplot knows nothing of."""
        figure = Figure(layout="constrained")
        self.draw(self._grid(figure))
        return figure

    def draw(self, ax: Any = None) -> Any:
        """Draw on these axes, or on a new figure of pyplot's. Returns one Axes for each chart."""
        if ax is None:
            from matplotlib import pyplot

            ax = self._grid(pyplot.figure(layout="constrained"))
        axes, count = np.array(ax, object).ravel(), len(self.charts)
        if len(axes) < count or not all(isinstance(each, Axes) for each in axes):
            raise PcrplsError(
                f"this plot has {count} panels, so ax must hold {count} matplotlib Axes. "
                f"Make them with `figure, ax = plt.subplots(1, {count})`, or leave ax out."
            )
        for chart, each in zip(self.charts, axes, strict=False):
            chart.draw(each)
        return axes[:count]

    def _grid(self, figure: Figure) -> list[Axes]:
        count = len(self.charts)
        columns = 2 if count == 4 else min(count, 3)
        rows = math.ceil(count / columns)
        figure.set_size_inches(_WIDTH * columns, _HEIGHT * rows)
        figure.suptitle(self.title, **as_text(self.title))
        return [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


@dataclass(frozen=True, eq=False)
class Contours:
    """Dashed lines, one for each column of `y`, under one label."""

    x: Floats
    y: Floats
    label: str

    def draw(self, ax: Axes) -> dict[str, Any]:
        lines = ax.plot(self.x, self.y, color=style.GREY, linestyle="--", linewidth=0.9)
        return {self.label: lines[0]}


@dataclass(frozen=True, eq=False)
class Levels:
    """A stroke within a band at 0, 1, 2 and so on: along the x axis if `upright`, else down y."""

    values: Floats
    margins: Floats
    upright: bool = True

    def draw(self, ax: Axes) -> dict[str, Any]:
        places, colour = np.arange(len(self.values)), style.colour(0)
        bars, strokes = (ax.bar, ax.hlines) if self.upright else (ax.barh, ax.vlines)
        ax.use_sticky_edges = False
        margins = np.nan_to_num(self.margins)
        bars(places, 2 * margins, 0.7, self.values - margins, color=colour, alpha=0.3, linewidth=0)
        strokes(self.values, places - 0.35, places + 0.35, color=colour, linewidth=2)
        return {}


@dataclass(frozen=True, eq=False)
class Rug:
    """A tick at the foot of the axes for each x. Of those too close to tell apart, one is drawn."""

    x: Floats

    def draw(self, ax: Axes) -> dict[str, Any]:
        places = np.rint((self.x - self.x.min()) / (np.ptp(self.x) or 1) * 2000)
        x = self.x[np.unique(places, return_index=True)[1]]
        ax.vlines(
            x, 0, 0.03, style.INK, transform=ax.get_xaxis_transform(), linewidth=0.5, alpha=0.6
        )
        ax.margins(y=0.08)
        return {}


@dataclass(frozen=True, eq=False)
class ContourMap:
    """Labelled contours of `heights` (y, x), shaded about `middle`, with `dots` (x, y)."""

    x: Floats
    y: Floats
    heights: Floats
    dots: tuple[Floats, Floats]
    middle: float = 0.0

    def draw(self, ax: Axes) -> dict[str, Any]:
        top = np.nanmax(np.abs(self.heights - self.middle))
        if top > 0:
            grid = self.x, self.y, self.heights
            low, high = self.middle - 1.5 * top, self.middle + 1.5 * top
            shades = ax.contourf(*grid, levels=10, cmap="RdBu_r", vmin=low, vmax=high)
            lines = ax.contour(*grid, levels=shades.levels, colors=style.INK, linewidths=0.6)
            ax.clabel(lines, fontsize=7, fmt="%.3g")
        ax.scatter(*self.dots, s=3, color=style.INK, alpha=0.3, linewidths=0)
        return {}
