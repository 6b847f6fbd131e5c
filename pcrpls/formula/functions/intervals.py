"""`cut`: the interval that each number or date falls in."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.data.values import SECONDS_IN, Factor, Numbers, as_factor
from pcrpls.errors import warn
from pcrpls.formula.functions import dates
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    flag,
    numbers,
    present,
    some_value,
    vector,
    whole,
)
from pcrpls.formula.functions.bases import from_range
from pcrpls.formula.functions.entry import (
    ChunkedFit,
    Function,
    Learned,
    TransformSpec,
    refuse_on_partitions,
)
from pcrpls.formula.functions.factors import level_names
from pcrpls.formula.functions.sketches import Moments, pooled_moments
from pcrpls.formula.syntax import Number, Text

MOST_INTERVALS = 10_000


def cut(
    x: RValue,
    breaks: RValue,
    labels: RValue = None,
    include_lowest: RValue = None,
    right: RValue = None,
    dig_lab: RValue = None,
    ordered_result: RValue = None,
) -> Learned:
    """As in R, dates are cut into intervals that are closed on the left, and named by that end."""
    values = vector(x)
    assert isinstance(x, Numbers)
    by_date = dates.is_moment(x)
    if _is_count(breaks):
        edges = _even_breaks(present(values), whole(breaks, "breaks", 2, 2, MOST_INTERVALS))
    elif by_date := by_date and some_value(breaks).kind != "number":
        edges = dates.breaks_for(x, some_value(breaks), MOST_INTERVALS)
    else:
        edges = np.sort(numbers(breaks, "breaks").ravel())
    if not 2 <= len(edges) <= MOST_INTERVALS + 1 or not (np.diff(edges) > 0).all():
        raise UnusableError(f"breaks must all be different, and from 2 to {MOST_INTERVALS:,}.")
    closed_right = flag(right, "right", not by_date)
    closed_end = flag(include_lowest, "include.lowest")
    codes = np.searchsorted(edges, values, "left" if closed_right else "right") - 1
    if closed_end:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if outside := int(((codes < 0) & ~np.isnan(values)).sum()):
        warn(f"cut() leaves {outside} of {len(values)} values outside its breaks, and so missing.")

    is_ordered = flag(ordered_result, "ordered_result")
    learned: dict[str, object] = {"breaks": edges, "right": closed_right}
    learned |= {"include.lowest": closed_end, "ordered_result": is_ordered}
    if isinstance(labels, Numbers) and labels.kind == "logical" and not flag(labels, "labels"):
        return Learned(Numbers(np.where(codes < 0, np.nan, codes + 1)), learned | {"labels": False})
    if labels is None and by_date:
        starts = edges[:-1].copy()
        if _is_count(breaks):  # Such edges are no dates of note, so the earliest date stands in.
            earliest = pd.Series(values[codes >= 0]).groupby(codes[codes >= 0]).min()
            starts[earliest.index] = earliest
        names = list(as_factor(replace(x, values=starts)).texts)
    elif labels is None:
        names = _intervals(edges, whole(dig_lab, "dig.lab", 3, 1, 17), closed_right, closed_end)
    else:
        names = level_names(labels, len(edges) - 1)
    result = Factor(codes, tuple(names), "ordered" if is_ordered else "factor")
    return Learned(result.with_levels(list(dict.fromkeys(names))), learned | {"labels": names})


def _is_count(breaks: RValue) -> bool:
    return isinstance(breaks, Numbers) and breaks.kind == "number" and breaks.values.size == 1


def _even_breaks(values: Floats, count: int) -> Floats:
    """Equal intervals, with the ends moved out by a thousandth of the range."""
    low, high = values.min(), values.max()
    if low == high:
        raise UnusableError("every value is the same, so there is no range to cut.")
    edges = np.linspace(low, high, count + 1)
    edges[0], edges[-1] = low - (high - low) / 1000, high + (high - low) / 1000
    return edges


def _intervals(edges: Floats, digits: int, closed_right: bool, closed_end: bool) -> list[str]:
    """Labels with the fewest digits, from `digits` up, that tell the breaks apart."""
    for shown in range(digits, 18):
        texts = [f"{edge + 0.0:.{shown}g}".replace("inf", "Inf") for edge in edges]
        if len(set(texts)) == len(texts):
            break
    if texts[0] == "-Inf" and texts[-1] == "Inf":
        texts[-1] = " Inf"  # R pads the infinities to one width.
    opening, closing = "(]" if closed_right else "[)"
    names = [f"{opening}{low},{high}{closing}" for low, high in pairwise(texts)]
    if closed_end and closed_right:
        names[0] = f"[{names[0][1:]}"
    elif closed_end:
        names[-1] = f"{names[-1][:-1]}]"
    return names


def _from_range(spec: TransformSpec, sketches: list[Moments]) -> Any:
    if sketches[0].like.kind in SECONDS_IN and _is_count(spec.settings["breaks"]):
        refuse_on_partitions("cutting dates by a count", 'Give the dates, or breaks = "month".')
    return from_range(spec, sketches)


FUNCTIONS = {
    "cut": Function(
        cut,
        is_settled=lambda given: not isinstance(given["breaks"], Number | Text),
        chunked=ChunkedFit(pooled_moments, _from_range),
        r_needs_constants=True,
    )
}
