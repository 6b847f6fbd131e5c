"""Dates and times: reading them, setting them beside each other, and the time between them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.data.columns import as_times, converted, value_of
from pcrpls.data.values import LOCAL_TIME, SECONDS_IN, Numbers, Value, clock_times, in_zone, is_zone
from pcrpls.errors import quoted, warn
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    common_rows,
    numbers,
    present,
    some_value,
    texts,
    vector,
)
from pcrpls.formula.functions.entry import (
    ChunkedFit,
    Function,
    Learned,
    TransformSpec,
    refuse_on_partitions,
)
from pcrpls.formula.syntax import Call, Node, Text

UNITS = {"secs": 1.0, "mins": 60.0, "hours": 3_600.0, "days": 86_400.0, "weeks": 604_800.0}
# For each unit of `cut`: pandas' period, and the step between two breaks.
_PERIODS = {
    "sec": ("s", "seconds", 1),
    "min": ("min", "minutes", 1),
    "hour": ("h", "hours", 1),
    "day": ("D", "days", 1),
    "DSTday": ("D", "days", 1),
    "week": ("W", "days", 7),
    "month": ("M", "months", 1),
    "quarter": ("Q", "months", 3),
    "year": ("Y", "months", 12),
}


@dataclass(frozen=True, eq=False)
class Elapsed(Numbers):
    """The time between two dates: plain numbers, which know their `unit` in seconds."""

    unit: float = 1.0


def is_moment(value: RValue) -> TypeGuard[Numbers]:
    """Whether this is a date or a time, and no duration."""
    return isinstance(value, Numbers) and value.kind in SECONDS_IN and not value.is_duration


def _unit_of(value: Value) -> float | None:
    return value.unit if isinstance(value, Elapsed) else SECONDS_IN.get(value.kind)


def _zone(tz: RValue) -> str | None:
    if tz is None or not (name := "".join(texts(tz, "tz"))):
        return None
    if not is_zone(name):
        raise UnusableError(f'{name!r} is no time zone, such as "Europe/Oslo".')
    return name


def _is_local(value: Value) -> bool:
    """Whether this is text that names no zone, or a time that was read from such text."""
    if isinstance(value, Numbers):
        return value.zone == LOCAL_TIME
    return not any(re.search(r":\d\d(\.\d*)? ?(Z|[-+]\d)", level) for level in value.levels)


def as_date(x: RValue, *, tz: RValue = None, origin: RValue = None) -> Numbers:
    """As in R, a time gives its date in UTC, unless `tz` names a zone."""
    value = _from_origin(some_value(x), origin, "days")
    days = numbers(converted(value, "days", "the date"))
    if value.kind == "seconds" and not _is_local(value) and (zone := _zone(tz)):
        instants = pd.to_datetime(numbers(value), unit="s", utc=True)
        days = numbers(value_of(pd.Series(instants.tz_convert(zone).tz_localize(None)), "", "days"))
    days = days if value.kind == "number" else np.floor(days)
    return Numbers(days, "days", zone=LOCAL_TIME if _is_local(value) else None)


def as_time(x: RValue, tz: RValue = None, *, origin: RValue = None) -> Numbers:
    value = _from_origin(some_value(x), origin, "seconds")
    zone = _zone(tz) or (LOCAL_TIME if _is_local(value) else getattr(value, "zone", None))
    return _beside(value, "seconds", zone)


def _from_origin(value: Value, origin: RValue, kind: str) -> Value:
    if origin is None or value.kind != "number":
        return value
    return Numbers(numbers(value) + numbers(converted(some_value(origin), kind, "origin")))


def _beside(value: Value, kind: str, zone: str | None) -> Numbers:
    """Only text and times read from it take the zone. A column without one counts as UTC."""
    if isinstance(value, Numbers) and value.zone is None:
        value = replace(value, zone="UTC")
    times = as_times(value, kind, zone, "the date")
    return replace(times, is_duration=getattr(value, "is_duration", False))


def in_one_unit(*values: Value) -> list[Value]:
    """Beside a date, read text as a date, and another date in the same unit and zone."""
    dated = [v for v in values if isinstance(v, Numbers) and v.kind in SECONDS_IN]
    readable = [value.kind in {"text", *SECONDS_IN} for value in values]
    if not dated or sum(readable) < 2:
        return list(values)
    zone = next((value.zone for value in dated if value.zone not in (None, LOCAL_TIME)), None)
    if all(value.zone == LOCAL_TIME for value in dated):
        zone = LOCAL_TIME
    pairs = zip(values, readable, strict=True)
    return [_beside(value, dated[0].kind, zone) if reads else value for value, reads in pairs]


def dated_like(first: Value, result: Numbers) -> Numbers:
    """As in R, what is made of a date and further values is a date."""
    return replace(result, kind=first.kind, zone=first.zone) if is_moment(first) else result


def check_units(a: Value, b: Value) -> None:
    names = {size: name for name, size in UNITS.items()}
    if (left := _unit_of(a)) and (right := _unit_of(b)) and left != right:
        raise UnusableError(
            f"this sets {names[left]} beside {names[right]}. Put both in one unit, as in "
            f'as.numeric(x, units = "{names[left]}").'
        )


def summed(operator: str, a: Value, b: Value, result: Numbers) -> Numbers:
    """The `result` of a + b or a - b, as a date or as the time between two, if it is either."""
    if is_moment(a) and not is_moment(b):
        return dated_like(a, result)
    if is_moment(b) and a.kind == "number" and operator == "+":
        return dated_like(b, result)
    unit = _unit_of(a) or _unit_of(b)
    return Elapsed(result.values, unit=unit) if unit and result.values.ndim == 1 else result


def as_shift(left: RValue, right: RValue) -> Numbers | None:
    """A duration that moves a date, as a number in that date's unit."""
    if not (is_moment(left) and isinstance(right, Numbers) and right.is_duration):
        return None
    return Numbers(right.values * SECONDS_IN[right.kind] / SECONDS_IN[left.kind])


def _r_unit(seconds: Floats) -> str:
    """The unit that R gives differences: the largest, up to days, that the least of them fills."""
    least = np.abs(seconds).min(initial=np.inf, where=np.isfinite(seconds))
    return next((u for u in ("days", "hours", "mins") if UNITS[u] <= least < np.inf), "secs")


def _seconds_between(time1: Value, time2: Value) -> Floats:
    a, b = in_one_unit(time1, time2)
    if not a.kind == b.kind in SECONDS_IN:
        raise UnusableError("it needs two dates or times.")
    common_rows(a, b)
    return (vector(a) - vector(b)) * SECONDS_IN[a.kind]


def difftime(time1: RValue, time2: RValue, *, units: RValue = None) -> Learned:
    return _counted(_seconds_between(some_value(time1), some_value(time2)), units, inputs=2)


def in_units(x: Value, units: RValue) -> Learned:
    """R's `as.numeric(x, units = )`."""
    unit = _unit_of(x)
    if unit is None or is_moment(x):
        raise UnusableError("units needs a difference of dates or times, which this is not.")
    found = _counted(vector(x) * unit, units, inputs=1)
    return replace(found, value=Numbers(numbers(found.value)))


def _counted(seconds: Floats, units: RValue, inputs: int) -> Learned:
    word = "auto" if units is None else "".join(texts(units, "units"))
    found = [unit for unit in UNITS if unit.startswith(word)]
    if word != "auto" and len(found) != 1:
        raise UnusableError(f"units must be one of {quoted(UNITS)}.")
    unit = found[0] if found else _r_unit(seconds)
    return Learned(Elapsed(seconds / UNITS[unit], unit=UNITS[unit]), {"units": unit}, inputs)


def names_unit(node: Call) -> bool:
    return any(name and "units".startswith(name) for name, _ in node.arguments)


def warn_of_seconds(difference: Node, left: RValue, right: RValue) -> None:
    if is_moment(left) and is_moment(right) and left.kind == right.kind == "seconds":
        unit = _r_unit(_seconds_between(left, right))
        if unit != "secs":
            warn(
                f"the difference of times in {difference} is in seconds, where R would choose "
                f'{unit}. To name the unit, write difftime(a, b, units = "{unit}").'
            )


def breaks_for(x: Numbers, breaks: Value, most: int) -> Floats:
    """Sorted breaks in the unit of x, from dates or from a step such as "2 weeks"."""
    if isinstance(breaks, Numbers) or len(breaks) > 1:
        return np.sort(vector(_beside(breaks, x.kind, x.zone), "breaks"))
    period, offset = _step(breaks, "breaks must be dates")
    ends = np.array([present(x.values).min(), present(x.values).max()])
    first, last = clock_times(replace(x, values=ends))
    shown = [first.to_period(period).start_time]
    while shown[-1] <= last and len(shown) <= most + 1:
        shown.append(shown[-1] + offset)
    return _when_shown(shown, x)


def calendar_steps(start: Numbers, end: Value, by: Value, most: int) -> Floats:
    """R's `seq` by a step such as "month". As there, the 31st of a short month runs over."""
    _, offset = _step(by, "by must be a number")
    first, last = (clock_times(replace(start, values=vector(side)))[0] for side in (start, end))
    days_in, shown = pd.Timedelta(days=first.day - 1), list[pd.Timestamp]()
    while (moment := first - days_in + offset * len(shown) + days_in) <= last:
        shown.append(moment)
        if len(shown) > most:
            break
    if not 0 < len(shown) <= most:
        raise UnusableError(f"a sequence of dates must reach its end within {most:,} steps.")
    return _when_shown(shown, start)


def _step(given: Value, otherwise: str) -> tuple[str, pd.DateOffset]:
    step = re.fullmatch(r"(?:([1-9]\d{0,2}) )?([a-zA-Z]+?)s?", "".join(texts(given, "the step")))
    if not step or step[2] not in _PERIODS:
        raise UnusableError(f"{otherwise}, or a count and one of {quoted(_PERIODS, 9)}.")
    period, unit, size = _PERIODS[step[2]]
    offset: dict[str, Any] = {unit: size * int(step[1] or 1)}
    return period, pd.DateOffset(**offset)


def _when_shown(shown: Sequence[pd.Timestamp], like: Numbers) -> Floats:
    seconds = np.array([moment.timestamp() for moment in shown])
    return np.unique(in_zone(Numbers(seconds / SECONDS_IN[like.kind], like.kind), like.zone).values)


def _with_units(spec: TransformSpec, _: list[Any]) -> Any:
    if spec.settings.get("units") is None or texts(spec.settings["units"], "units") == ["auto"]:
        refuse_on_partitions("choosing the unit", 'Name it, as in units = "hours".')
    epoch = Numbers(np.zeros(1), "seconds")
    return spec.on(epoch, time2=epoch)


FUNCTIONS = {
    "as.Date": Function(as_date),
    "as.POSIXct": Function(as_time),
    "difftime": Function(
        difftime,
        inputs=("time1", "time2"),
        is_settled=lambda given: given.get("units") not in (None, Text("auto")),
        chunked=ChunkedFit(lambda *_: [], _with_units),
        r_needs_constants=True,
    ),
}
