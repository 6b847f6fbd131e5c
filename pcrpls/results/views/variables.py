"""Places along a variable, as a reader knows them: dates as dates."""

from __future__ import annotations

from collections.abc import Sequence

from pcrpls.arrays import Floats
from pcrpls.data.values import SECONDS_IN, Numbers, clock_times
from pcrpls.results.state import State


def as_variable(state: State, name: str, x: Floats) -> Numbers:
    """Numbers with the unit and the zone of the column of this name, if it holds times."""
    kind = state.design.kinds.get(name.strip("`"))
    if kind is None or kind.name not in SECONDS_IN:
        return Numbers(x)
    return Numbers(x, kind.name, zone=kind.zone, is_duration=kind.is_duration)


def in_words(x: Numbers) -> Sequence[str | float]:
    """Dates as text, with as much of the time as tells them apart. Others stay numbers."""
    if x.kind not in SECONDS_IN or x.is_duration:
        return [float(value) for value in x.values]
    times = clock_times(x)
    for end in (10,) * (x.kind == "days") + (19, 26):
        if len(set(texts := [str(time)[:end] for time in times])) == len(texts):
            break
    return texts
