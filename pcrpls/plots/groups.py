"""Points coloured by a column: by group with a legend, or by value with a colour bar."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.plots.dates import on_calendar
from pcrpls.plots.marks import Points
from pcrpls.plots.style import COLOURS

# With their markers, twice as many groups as colours can still be told apart.
_MOST_GROUPS = 2 * len(COLOURS)


def coloured(x: Floats, y: Floats, by: pd.Series | None) -> list[Points]:
    if by is None:
        return [Points(x, y)]
    name, missing = "" if by.name is None else str(by.name), by.isna().to_numpy()
    unknown = [Points(x[missing], y[missing], "missing", None)] if missing.any() else []
    x, y, by = x[~missing], y[~missing], by[~missing]
    if by.dtype.kind in "fiuM" and by.nunique() > len(COLOURS):
        dated = by.dtype.kind == "M"
        numbers = (by.dt.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds() if dated else by
        shades = on_calendar(numbers.to_numpy(float)) if dated else numbers.to_numpy(float)
        return [Points(x, y, name or "color", shades=shades, dated=dated), *unknown]
    codes, levels = pd.factorize(by, sort=True)
    shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:_MOST_GROUPS])
    # A category keeps its colour from plot to plot, whichever others have rows.
    numbered = list(range(len(shown)))
    if isinstance(levels, pd.CategoricalIndex) and len(levels.categories) <= _MOST_GROUPS:
        numbered = levels.codes.tolist()
    groups = [
        Points(x[codes == code], y[codes == code], _text(levels[code]), series)
        for series, code in zip(numbered, shown, strict=True)
    ]
    if (rest := ~np.isin(codes, shown)).any():
        groups.append(Points(x[rest], y[rest], f"{len(levels) - len(shown)} others", None))
    return [*groups, *unknown]


def coloured_by(title: str, by: pd.Series | None) -> str:
    return title if by is None or by.name is None else f"{title}, by {by.name}"


def _text(level: object) -> str:
    return f"{level:.10g}" if isinstance(level, float) else str(level) or '""'
