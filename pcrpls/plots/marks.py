"""What a chart can hold. `series` numbers a mark's colour, and `label` puts it in the legend."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from pcrpls.arrays import Bools, Floats
from pcrpls.plots import style
from pcrpls.plots.dates import mark_dates
from pcrpls.plots.legend import EarlierCharts
from pcrpls.plots.style import as_text

# A line of more points than this has no dot at each.
_MOST_DOTS = 40
# Past this many points in all, curves are stored as pixels, so that vector files stay small.
_MOST_POINTS = 200_000


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, with an error bar at each point if it has `limits` (lower, upper).

    One that is `named` at its end stays out of the legend.
    """

    x: ArrayLike
    y: Floats
    label: str = ""
    series: int | None = 0
    dots: bool = False
    limits: tuple[Floats, Floats] | None = None
    named: bool = False
    width: float = 1.5

    def draw(self, ax: Axes) -> dict[str, Any]:
        colour, few = style.colour(self.series), len(self.y) <= _MOST_DOTS
        (line,) = ax.plot(
            self.x,
            self.y,
            color=colour,
            linestyle=style.dashes(self.series),
            linewidth=self.width,
            marker=style.marker(self.series) if (self.dots and few) or len(self.y) == 1 else "",
            markersize=4,
            label=self.label,
        )
        if self.limits is not None:
            errors = np.abs(np.array(self.limits) - self.y)
            faint: dict[str, Any] = {"alpha": 0.55 if few else 0.3, "elinewidth": 1}
            ax.errorbar(self.x, self.y, errors, fmt="none", color=colour, capsize=2 * few, **faint)
        return {} if self.named else {self.label: line}


@dataclass(frozen=True, eq=False)
class Bundle:
    """Many grey lines, one for each column of `y`."""

    x: Floats
    y: Floats

    def draw(self, ax: Axes) -> dict[str, Any]:
        lines = [np.column_stack([self.x, y]) for y in self.y.T]
        dense = self.y.size > style.MOST_VECTORS
        ax.add_collection(LineCollection(lines, colors="#C8C8C8", linewidths=0.5, rasterized=dense))
        return {}


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves."""

    x: ArrayLike
    lower: Floats
    upper: Floats
    label: str = ""
    series: int = 0

    def draw(self, ax: Axes) -> dict[str, Any]:
        colour = style.colour(self.series)
        area = ax.fill_between(self.x, self.lower, self.upper, color=colour, alpha=0.3, linewidth=0)
        return {self.label: area}


@dataclass(frozen=True, eq=False)
class Points:
    """Dots, which shrink as they grow many. With `shades`, a colour bar named `label` is added."""

    x: ArrayLike
    y: Floats
    label: str = ""
    series: int | None = 0
    shades: Floats | None = None
    dated: bool = False

    def draw(self, ax: Axes) -> dict[str, Any]:
        count = len(self.y)
        look: dict[str, Any] = {
            "s": 24 if count <= 100 else 14 if count <= 1000 else 6,
            "alpha": 0.85 if count <= 1000 else 0.45,
            "linewidths": 0,
            "rasterized": count > style.MOST_VECTORS,
            "marker": style.marker(self.series),
            "label": self.label,
        }
        if self.series is None:
            look["zorder"] = 0.95
            if self._are_on(ax):
                return {}
        if self.shades is None:
            return {self.label: ax.scatter(self.x, self.y, color=style.colour(self.series), **look)}
        dots = ax.scatter(self.x, self.y, c=self.shades, cmap=style.SHADES, **look)
        _colour_bar(ax, dots, self.label, self.dated)
        return {}

    def _are_on(self, ax: Axes) -> bool:
        """Two fits of the same data share one set of dots."""
        xy = np.column_stack([self.x, self.y])
        return any(np.array_equal(item.get_offsets(), xy) for item in ax.collections)


@dataclass(frozen=True, eq=False)
class Bars:
    """Horizontal bars at 0, 1, 2 and so on. They are the `place`-th of `groups` side by side."""

    values: Floats
    label: str = ""
    series: int = 0
    place: int = 0
    groups: int = 1
    limits: tuple[Floats, Floats] | None = None

    def draw(self, ax: Axes) -> dict[str, Any]:
        width = 0.76 / self.groups
        places = np.arange(len(self.values)) + (self.place - (self.groups - 1) / 2) * width
        errors = None if self.limits is None else np.abs(np.array(self.limits) - self.values)
        colour = style.colour(self.series)
        ax.use_sticky_edges = False
        bars = ax.barh(places, self.values, width, xerr=errors, color=colour, ecolor=style.INK)
        return {self.label: bars}


@dataclass(frozen=True)
class Guide:
    """A line right across the axes: at `x`, at `y`, or through (x, y) with slope 1.

    One that has a label is dashed, and one that has none is faint.
    """

    x: float | None = None
    y: float | None = None
    label: str = ""
    series: int | None = None
    dashes: str = "--"

    def draw(self, ax: Axes) -> dict[str, Any]:
        look: dict[str, Any] = {"color": style.GREY, "linewidth": 0.7, "zorder": 0.9}
        if self.label:
            colour = style.INK if self.series is None else style.colour(self.series)
            look = {"color": colour, "linewidth": 1, "linestyle": self.dashes, "label": self.label}
        if self.x is None:
            return {self.label: ax.axhline(self.y or 0, **look)}
        if self.y is None:
            EarlierCharts.on(ax).uprights.append(line := ax.axvline(self.x, **look))
            return {self.label: line}
        return {self.label: ax.axline((self.x, self.y), slope=1, **look)}


@dataclass(frozen=True)
class Ring:
    """A ring that picks out one point."""

    x: float
    y: float
    label: str = ""
    series: int | None = None
    filled: bool = False

    def draw(self, ax: Axes) -> dict[str, Any]:
        look: dict[str, Any] = {"markersize": 11, "markeredgewidth": 1.5}
        look["color"] = style.INK if self.series is None else style.colour(self.series)
        look |= (
            {"markerfacecolor": "white", "markersize": 8} if self.filled else {"fillstyle": "none"}
        )
        (ring,) = ax.plot(self.x, self.y, "o", clip_on=False, zorder=4, **look)
        ring.set(label=self.label, in_layout=False)
        return {self.label: ring}


@dataclass(frozen=True)
class Circles:
    """Circles about the origin."""

    radii: Sequence[float]

    def draw(self, ax: Axes) -> dict[str, Any]:
        for radius in self.radii:
            ax.add_patch(Circle((0, 0), radius, fill=False, color=style.GREY, linewidth=0.7))
        ax.margins(0.1)
        return {}


@dataclass(frozen=True, eq=False)
class Arrows:
    """Arrows from the origin."""

    x: Floats
    y: Floats
    label: str = ""

    def draw(self, ax: Axes) -> dict[str, Any]:
        origin, colour = np.zeros(len(self.x)), style.INK
        units: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
        ax.quiver(origin, origin, self.x, self.y, color=colour, width=0.003, headwidth=5, **units)
        # Arrows neither widen the axes nor show in a legend, so an unseen line does both.
        (tips,) = ax.plot(self.x, self.y, color=colour, linestyle="", label=self.label)
        ax.margins(0.12)
        return {self.label: type(tips)([], [], color=colour)}


@dataclass(frozen=True, eq=False)
class Surface:
    """Cells coloured by `values` (y, x), between the given edges. Low values get most shades."""

    x_edges: Floats
    y_edges: Floats
    values: Floats
    label: str

    def draw(self, ax: Axes) -> dict[str, Any]:
        cells = ax.pcolormesh(
            self.x_edges, self.y_edges, self.values, cmap=style.SHADES, norm=PowerNorm(0.5)
        )
        cells.set_rasterized(True)
        _colour_bar(ax, cells, self.label)
        return {}


@dataclass(frozen=True, eq=False)
class Cells:
    """A filled cell wherever `marked` (y, x) is true. The first column is at x = 1."""

    marked: Bools

    def draw(self, ax: Axes) -> dict[str, Any]:
        y, x = np.nonzero(self.marked)
        ax.use_sticky_edges = False
        ax.barh(y, 0.84, 0.76, left=x + 0.58, color=style.colour(0))
        return {}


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
        colours = scale.to_rgba(np.ma.masked_invalid(self.shades))
        for line, colour in zip(lines, colours, strict=True):
            line.set_color(colour)
        _colour_bar(ax, scale, self.label, self.dated)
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


def _colour_bar(ax: Axes, shaded: Any, label: str, dated: bool = False) -> None:
    bar = ax.figure.colorbar(shaded, ax=ax)
    bar.set_label(style.shortened(label, 48), **as_text(label))
    if dated:
        mark_dates(bar.ax.yaxis)
