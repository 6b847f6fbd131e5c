"""Marks along the axis of a spectrum."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from pcrpls.arrays import Floats
from pcrpls.plots import style
from pcrpls.plots.dates import mark_dates
from pcrpls.plots.marks import Points, colour_bar

# Past this many points in all, lines are stored as pixels, so that vector files stay small.
_MOST_POINTS = 200_000


@dataclass(frozen=True, eq=False)
class Curves(Points):
    """A thin line for each column of `y`. With `shades`, a colour bar named `label` is added."""

    def draw(self, ax: Axes) -> dict[str, Any]:
        look: dict[str, Any] = {"color": style.colour(self.series), "linewidth": 0.8}
        look |= {"linestyle": style.dashes(self.series), "rasterized": self.y.size > _MOST_POINTS}
        lines = ax.plot(self.x, self.y, alpha=0.9 if self.y.shape[1] <= 20 else 0.55, **look)
        if self.shades is None:
            return {self.label: lines[0]}
        scale = ScalarMappable(Normalize(), style.SHADES)
        for line, colour in zip(
            lines, scale.to_rgba(np.ma.masked_invalid(self.shades)), strict=True
        ):
            line.set_color(colour)
        bar = colour_bar(ax, scale, self.label)
        if self.dated:
            mark_dates(bar.ax.yaxis)
        return {}


@dataclass(frozen=True, eq=False)
class Blocks:
    """Upright bars of these `heights`, each from `low` to `high`."""

    low: Floats
    high: Floats
    heights: Floats
    label: str = ""
    series: int | None = 0

    def draw(self, ax: Axes) -> dict[str, Any]:
        look: dict[str, Any] = {"color": style.colour(self.series), "edgecolor": "white"}
        bars = ax.bar(self.low, self.heights, self.high - self.low, align="edge", **look)
        return {self.label: bars}
