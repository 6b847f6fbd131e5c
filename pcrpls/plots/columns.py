"""Values for each column of a design: a spectrum over its wavelengths, or named bars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.formula.axis import SpectralAxis
from pcrpls.plots.chart import SIZE, Axis, Chart, Mark
from pcrpls.plots.labels import PointNames
from pcrpls.plots.marks import Band, Bars, Guide, Line
from pcrpls.plots.style import shortened

MOST_NAMED = 40
_LEAST_CHANNELS = 8
# A few other columns, such as a temperature, do not stop a design from being a spectrum.
_LEAST_SHARE = 0.9
_UNITS = {
    **{unit: f"Wavelength ({unit})" for unit in ("nm", "um", "\u00b5m", "\u03bcm")},
    **dict.fromkeys(("cm-1", "cm^-1", "1/cm", "cm⁻¹"), "Wavenumber (1/cm)"),
    "ppm": "Chemical shift (ppm)",
}


class Channels(NamedTuple):
    """The `positions` of the columns that form a spectrum, and their `places` on its axis.

    `gaps` are the positions among those before which a line is broken.
    """

    positions: list[int]
    places: Floats
    label: str
    gaps: Ints

    def opened(self, values: Floats) -> Floats:
        """Values along the first axis, with NaN in each gap, where matplotlib draws nothing."""
        return np.insert(np.asarray(values, float), self.gaps, np.nan, axis=0)


def channels_of(names: Sequence[str], axis: SpectralAxis | None = None) -> Channels | None:
    """The spectrum on a declared `axis`, or in many columns named as "NIR900 nm", "NIR902 nm"."""
    axis = axis or SpectralAxis.among(names)
    # Names such as g1a and g2a are numbered, but what follows the number is no unit.
    if axis is None or not (axis.declared or axis.unit in {"", *_UNITS}):
        return None
    least = _LEAST_CHANNELS if axis.unit in _UNITS else MOST_NAMED + 1
    if not axis.declared and len(axis.columns) < max(least, _LEAST_SHARE * len(names)):
        return None
    is_count = axis.values[0] <= MOST_NAMED and not (axis.values % 1).any()
    label = _UNITS.get(axis.unit, "Column number" if is_count else "Wavelength")
    if others := len(names) - len(axis.columns):
        label += f"; {others} other column{'s' * (others > 1)} not shown"
    return Channels(axis.columns, axis.values, label, np.flatnonzero(np.diff(axis.pieces)) + 1)


def by_column(
    title: str,
    label: str,
    table: pd.DataFrame,
    *,
    axis: SpectralAxis | None = None,
    limits: pd.DataFrame | None = None,
    threshold: tuple[float, str] | None = None,
) -> Chart:
    """Chart each series of `table`, whose rows are the design's columns.

    `limits` has the lower and upper ends of an interval for a single series.
    """
    channels = channels_of([str(name) for name in table.index], axis)
    used = table.ne(0).any(axis=1).to_numpy()
    if channels is None and 0 < used.sum() <= MOST_NAMED < len(used):
        title += f": {used.sum()} of {len(used)} columns, without the zeros"
        table, limits = table[used], None if limits is None else limits[used]
    names, values = [str(name) for name in table.index], table.to_numpy(float)
    series = [str(name) if table.shape[1] > 1 else "" for name in table.columns]
    ends = None if limits is None else limits.to_numpy(float).T
    marks: list[Mark]
    if channels is None and len(names) <= MOST_NAMED:
        bounds = None if ends is None else (ends[0], ends[1])
        marks = [
            Bars(values[:, k], name, k, k, len(series), bounds) for k, name in enumerate(series)
        ]
        marks += [Guide(x=0), *([Guide(x=threshold[0], label=threshold[1])] if threshold else [])]
        return down_the_names(title, Axis(label), names, marks)
    along = channels or Channels(
        list(range(len(names))), np.arange(1.0, len(names) + 1), "Column number", np.zeros(0, int)
    )
    x, lines = along.opened(along.places), along.opened(values[along.positions])
    marks = [Line(x, lines[:, k], name, k) for k, name in enumerate(series)]
    marks += [Guide(y=0), *([Guide(y=threshold[0], label=threshold[1])] if threshold else [])]
    if ends is not None:
        marks.append(
            Band(x, along.opened(ends[0, along.positions]), along.opened(ends[1, along.positions]))
        )
    if channels is None:
        top = largest(values[:, 0], 10)
        marks.append(PointNames(x[top], values[top, 0], [names[j] for j in top]))
    return Chart(title, Axis(along.label), Axis(label), marks)


def down_the_names(title: str, x: Axis, names: Sequence[str], marks: Sequence[Mark]) -> Chart:
    """A chart with a row for each name, and tall enough for them all."""
    ticks = {float(k): shortened(name) for k, name in enumerate(names)}
    size = SIZE[0], max(SIZE[1], 1.5 + 0.18 * len(names))
    return Chart(title, x, Axis("Column", "names", ticks), marks, size=size)


def prominent(sizes: Floats, names: Sequence[str], count: int) -> list[int]:
    """The `largest` columns; or in a spectrum, where neighbours are alike, its highest peaks."""
    channels = channels_of(names)
    if channels is None or np.count_nonzero(sizes) <= count:
        return largest(sizes, min(count, int(np.count_nonzero(sizes)) or 1))
    left, peaks = np.abs(sizes[channels.positions]), list[int]()
    width = len(left) // (3 * count)
    while len(peaks) < count and left.any():
        peak = int(left.argmax())
        peaks.append(channels.positions[peak])
        left[max(peak - width, 0) : peak + width + 1] = 0
    return peaks


def short_names(names: Sequence[str], axis: SpectralAxis | None) -> list[str]:
    """A pretreated column's name holds the whole pretreatment, so a plot gives only its place."""
    short = list(names)
    if axis is not None and axis.declared:
        for j, place in zip(axis.columns, axis.values, strict=True):
            short[j] = f"{place:g} {axis.unit}".strip()
    return short


def largest(values: Floats, count: int) -> list[int]:
    """The positions of the values of greatest size, the greatest first."""
    positions: list[int] = np.argsort(-np.abs(values), kind="stable")[:count].tolist()
    return positions
