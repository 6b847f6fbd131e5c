"""A chart as plain data: a title, two axes and some marks."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import matplotlib.axis
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from pcrpls.arrays import Floats
from pcrpls.data.values import Numbers
from pcrpls.errors import PcrplsError
from pcrpls.plots.dates import is_date, mark_dates
from pcrpls.plots.legend import EarlierCharts, add_legend
from pcrpls.plots.style import as_text, shortened

SIZE = 6.4, 4.4
# In points: the size of the title, the width of a letter in it or in a label, and that of a digit.
_TITLE, _LETTER, _DIGIT = 11, 5.6, 6.4


class Mark(Protocol):
    """Something drawn inside the axes."""

    def draw(self, ax: Axes) -> Mapping[str, Any]:
        """Draw, and return the artists that the legend should show, by label."""


@dataclass(frozen=True)
class Axis:
    """A "count" has whole ticks. "root" spreads out what is near 0. "names" run downwards.

    A "log" axis is linear within `near_zero` of 0, so that it can show 0.
    """

    label: str
    scale: Literal["linear", "log", "root", "count", "names", "dates"] = "linear"
    ticks: Mapping[float, str] = field(default_factory=dict)
    near_zero: float = 0
    reverse: bool = False
    limits: tuple[float, float] | None = None
    zone: str | None = None

    @classmethod
    def along(cls, label: str, x: Numbers) -> Axis:
        """An axis for numbers, dates or durations."""
        if is_date(x):
            return cls(label, "dates", zone=x.zone)
        return cls(f"{label}, in {x.kind}" if x.is_duration else label)

    @classmethod
    def logarithmic(cls, label: str, values: Floats) -> Axis:
        """A "log" axis with a place for each of these values that is finite."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        if not len(sizes):
            return cls(label)
        decade = 10 ** np.ceil(np.log10(sizes.min()))
        return cls(label, "log", near_zero=decade if (values <= 0).any() else 0)

    def rescale(self, set_scale: Any) -> None:
        if self.near_zero:
            set_scale("symlog", linthresh=self.near_zero)
        elif self.scale == "log":
            set_scale("log")
        elif self.scale == "root":
            set_scale("function", functions=(_signed_root, _signed_square))

    def annotate(self, axis: matplotlib.axis.Axis, set_limits: Any, length: float) -> None:
        axis.set_label_text(_wrapped(self.label, length), **as_text(self.label))
        if self.ticks:
            names = list(self.ticks.values())
            axis.set_ticks(list(self.ticks), names, **as_text(*names))
        elif self.scale == "count":
            steps = [1, 2, 5, 10]
            axis.set_major_locator(
                ticker.MaxNLocator("auto", integer=True, min_n_ticks=1, steps=steps)
            )
        elif self.scale == "log" and not self.near_zero:
            # Over a few decades, matplotlib labels so many minor ticks that they collide.
            axis.set_minor_formatter(ticker.NullFormatter())
            if np.ptp(np.log10(axis.get_view_interval())) < 2.7:
                axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
                axis.set_major_formatter("{x:g}")
        elif self.scale == "dates":
            mark_dates(axis, length, self.zone)
        if self.scale == "names":
            set_limits(len(self.ticks) - 0.4, -0.6, auto=None)
            axis.set_tick_params(labelsize=min(10, 0.8 * length / len(self.ticks)))
        elif self.limits:
            set_limits(*self.limits, auto=None)
        if self.reverse:
            axis.set_inverted(True)


@dataclass(frozen=True)
class Chart:
    """`square` gives both axes one scale. `size`, in inches, is for a figure of its own."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    square: bool = False
    size: tuple[float, float] = SIZE

    def figure(self) -> Figure:
        """The chart on a figure that pyplot knows nothing of."""
        figure = Figure(self.size, layout="constrained")
        self.draw(figure.add_subplot())
        return figure

    def draw(self, ax: Axes | None = None) -> Axes:
        """Draw on `ax`, or on a new figure of pyplot's, which `show` and notebooks then find."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=self.size, layout="constrained").add_subplot()
        elif not isinstance(ax, Axes):
            raise PcrplsError(
                f"ax must be one matplotlib Axes, not a {type(ax).__name__}. "
                "Make one with `figure, ax = plt.subplots()`."
            )
        self.x.rescale(ax.set_xscale)
        self.y.rescale(ax.set_yscale)
        drawn = self._add_marks(ax)
        ax.autoscale_view()
        width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi
        if self.square:
            ax.set_aspect("equal")
            width = min(width, height)
        self.x.annotate(ax.xaxis, ax.set_xlim, width)
        self.y.annotate(ax.yaxis, ax.set_ylim, height)
        if self.x.scale == "linear":
            _thin_ticks(ax, width)
        ax.set_title(_wrapped(self.title, width), fontsize=_TITLE, **as_text(self.title))
        if ax.figure.get_layout_engine() is None:
            width -= _keep_on_figure(ax)
        add_legend(ax, drawn, 0.95 * width)
        return ax

    def _add_marks(self, ax: Axes) -> EarlierCharts:
        """Go on from the colours and the legend of any chart that the axes hold already."""
        drawn = EarlierCharts.on(ax)
        first = drawn.series
        for mark in self.marks:
            if (series := getattr(mark, "series", None)) is not None:
                series += first
                mark = replace(mark, series=series)  # type: ignore[type-var]
                drawn.series = max(drawn.series, series + 1)
            drawn.entries |= {(label, series): a for label, a in mark.draw(ax).items() if label}
        return drawn


def _thin_ticks(ax: Axes, width: float) -> None:
    """Matplotlib leaves room for numbers of about five digits, and longer ones would collide."""
    locator, formatter = ax.xaxis.get_major_locator(), ax.xaxis.get_major_formatter()
    longest = max(map(len, formatter.format_ticks(list(locator()))), default=0)
    if longest > 4 and isinstance(locator, ticker.MaxNLocator):
        locator.set_params(nbins=int(np.clip(0.75 * width / (_DIGIT * (longest + 1)), 2, 8)))


def _keep_on_figure(ax: Axes) -> float:
    """Narrow the axes until long names fit beside them, and return the points that this took."""
    box, page, whole = ax.bbox.frozen(), ax.figure.bbox, ax.get_tightbbox() or ax.bbox
    left, right = np.clip([page.x0 + 6 - whole.x0, whole.x1 + 6 - page.x1], 0, box.width / 3)
    if left or right:
        narrower = Bbox([[box.x0 + left, box.y0], [box.x1 - right, box.y1]])
        ax.set_position(narrower.transformed(ax.figure.transSubfigure.inverted()))
        # Setting a position opts out of any later tight_layout().
        ax.set_in_layout(True)
    return float(left + right) * 72 / ax.figure.dpi


def _wrapped(words: str, length: float) -> str:
    return textwrap.fill(shortened(words, 110), max(20, int(length / _LETTER)))


def _signed_root(values: Any) -> Any:
    return np.sign(values) * np.sqrt(np.abs(values))


def _signed_square(values: Any) -> Any:
    return values * np.abs(values)
