"""Names on points and on the ends of lines, which keep clear of each other at any size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.quiver import Quiver
from matplotlib.text import Annotation, Text

from pcrpls.arrays import Bools, Floats
from pcrpls.plots.style import GREY, as_text, colour, shortened

# In points: the letters' size, a line of them, and how far a name may be set from its point.
_FONT, _LINE, _DISTANCES = 8, 9.5, (3, 9, 17, 27, 40)
_ANGLES = np.tile(np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200]), 5)
_REACH = np.repeat(_DISTANCES, len(_ANGLES) // len(_DISTANCES))[:, None]
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_TO_CORNER = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True)
_MOST_DOTS = 5000


@dataclass(frozen=True, eq=False)
class PointNames:
    """A name beside each point. The first have first choice, and one with no room is hidden."""

    x: Floats
    y: Floats
    names: Sequence[object]

    def draw(self, ax: Axes) -> dict[str, Any]:
        ground = {"facecolor": ax.get_facecolor(), "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        notes = [
            _note(ax, name, (x, y), GREY, ha="center", in_layout=False, bbox=ground)
            for name, x, y in zip(self.names, self.x, self.y, strict=True)
            if np.isfinite([x, y]).all()
        ]
        ax.add_artist(_Scatterer(ax, notes))
        return {}


@dataclass(frozen=True, eq=False)
class EndNames:
    """Names in the right margin, at the heights where the series from `series` on end."""

    y: Floats
    names: Sequence[object]
    series: int = 0

    def draw(self, ax: Axes) -> dict[str, Any]:
        notes = [
            _note(ax, name, (1, y), colour(k), ha="left", xycoords=ax.get_yaxis_transform())
            for k, (name, y) in enumerate(zip(self.names, self.y, strict=True), self.series)
        ]
        ax.set_xmargin(0.012)
        ax.add_artist(_Stacker(ax, notes))
        return {}


def _note(
    ax: Axes, name: object, point: tuple[float, float], leader: str, **options: Any
) -> Annotation:
    line = {"arrowstyle": "-", "color": leader, "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0}
    return ax.annotate(
        shortened(name),
        point,
        xytext=(14, 0),
        textcoords="offset points",
        va="center",
        fontsize=_FONT,
        arrowprops={**line, "relpos": (0 if options["ha"] == "left" else 0.5, 0.5)},
        **options,
        **as_text(str(name)),
    )


class _Arranger(Artist):
    """Moves its notes just before they are drawn, when the size of the axes is known."""

    zorder = 0

    def __init__(self, ax: Axes, notes: Sequence[Annotation]) -> None:
        super().__init__()
        self._ax, self._notes = ax, notes
        self.set_in_layout(False)


class _Scatterer(_Arranger):
    def draw(self, renderer: Any) -> None:
        unit, frame = renderer.points_to_pixels(1), self._ax.bbox
        points = np.array([self._ax.transData.transform(note.xy) for note in self._notes])
        taken = [np.array([point - 2 * unit, point + 2 * unit]) for point in points]
        if legend := self._ax.get_legend():
            taken.append(legend.get_window_extent(renderer).get_points())
        ink = _ink(self._ax)
        for note, point in zip(self._notes, points, strict=True):
            note.set_visible(True)
            half = np.array(Text.get_window_extent(note, renderer).size) / 2 + unit / 2
            offsets = _REACH * _DIRECTIONS * unit + _TO_CORNER * half
            low, high = point + offsets - half, point + offsets + half
            free = ((frame.min <= low) & (high <= frame.max)).all(axis=1)
            free &= ~_overlaps(low, high, np.array(taken))
            near = ink[
                (np.abs(ink - point) < _REACH.max() * unit + 2 * half + 3 * unit).all(axis=1)
            ]
            covers = _overlaps(low, high, np.stack([near - 2 * unit, near + 2 * unit], axis=1))
            # The nearest place that hides nothing, or else the nearest that hides no other name.
            best = np.argmax(free * (2 - covers))
            note.set_visible(bool(free[best] and frame.contains(*point)))
            note.xyann = tuple(offsets[best] / unit)
            taken += [np.array([low[best], high[best]])] * note.get_visible()


def _overlaps(low: Floats, high: Floats, boxes: Floats) -> Bools:
    """For each box from `low` to `high`, whether it meets one of `boxes` (boxes, 2 corners, 2)."""
    meets = (low[:, None] < boxes[:, 1]) & (high[:, None] > boxes[:, 0])
    return np.asarray((meets[..., 0] & meets[..., 1]).any(axis=1))


def _ink(ax: Axes) -> Floats:
    """The pixels of the dots, and some along each arrow and each dashed line."""
    steps, places = np.linspace(0, 1, 80)[:, None, None], [np.empty((0, 2))]
    for item in ax.collections:
        if isinstance(item, Quiver):
            places.append((steps * np.column_stack([item.U, item.V])).reshape(-1, 2))
        else:
            dots = np.asarray(item.get_offsets())
            places.append(dots[:: 1 + len(dots) // _MOST_DOTS])
    ink = [ax.transData.transform(np.concatenate(places))]
    for line in ax.lines:
        if line.is_dashed() and len(ends := np.asarray(line.get_xydata())) == 2:
            start, end = line.get_transform().transform(ends)
            ink.append(start + steps[:, 0] * (end - start))
    return np.concatenate(ink)


class _Stacker(_Arranger):
    def draw(self, renderer: Any) -> None:
        unit, frame = renderer.points_to_pixels(1), self._ax.bbox
        room = int(frame.height / unit / _LINE) + 1
        for position, note in enumerate(self._notes):
            note.set_visible(position < room)
        notes = sorted(self._notes[:room], key=lambda note: note.xy[1])
        to_pixels = self._ax.get_yaxis_transform().transform
        wanted = np.array([to_pixels(note.xy)[1] for note in notes])
        heights = spread(wanted, _LINE * unit, frame.y0, frame.y1)
        for note, shift in zip(notes, (heights - wanted) / unit, strict=True):
            note.xyann = (note.xyann[0], shift)


def spread(wanted: Floats, gap: float, low: float, high: float) -> Floats:
    """The heights nearest to the rising `wanted` that are `gap` apart, and within the limits."""
    from scipy.optimize import isotonic_regression

    steps = gap * np.arange(len(wanted))
    heights: Floats = np.clip(isotonic_regression(wanted - steps).x, low, high - steps[-1]) + steps
    return heights
