"""The rows' labels, of any kind that pandas has, and single plain values."""

from __future__ import annotations

import datetime as dt
import numbers
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from pcrpls.io.archive.forms import (
    FLAG,
    NUMBER,
    TEXT,
    Converted,
    Each,
    Form,
    Maybe,
    Plain,
    Record,
    Sizes,
    Variant,
    choice,
    mask,
    named,
    positions,
    require,
)

_WHOLE = Plain(int)
_NUMERIC_TYPES = "bool float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64"


class _Value(Form):
    """JSON's own null, flag, integer or text; anything else under the name of its kind."""

    def write(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.bool_ | np.number) else value
        if value is None or value is pd.NA or value is pd.NaT:
            return None
        if isinstance(value, bool | int):
            return value
        is_known = isinstance(value, tuple(_KINDS))
        return _TAGGED.write(value) if is_known else str(value)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        is_plain = stored is None or type(stored) in (bool, int, str)
        return stored if is_plain else _TAGGED.read(stored, sizes)


VALUE = _Value()
_KINDS: dict[type, tuple[str, Form]] = {
    numbers.Real: ("number", NUMBER),
    list: ("list", Converted(Each(VALUE), list, list)),
    dict: ("named", named(VALUE)),
    tuple: ("tuple", Each(VALUE)),
    dt.datetime: ("moment", Converted(TEXT, lambda value: value.isoformat(), pd.Timestamp)),
    dt.date: ("date", Converted(TEXT, dt.date.isoformat, dt.date.fromisoformat)),
    dt.time: ("time", Converted(TEXT, dt.time.isoformat, dt.time.fromisoformat)),
    Decimal: ("decimal", Converted(TEXT, str, Decimal)),
    UUID: ("uuid", Converted(TEXT, str, UUID)),
    bytes: ("bytes", Converted(TEXT, bytes.hex, bytes.fromhex)),
}
_TAGGED = Variant(
    dict(_KINDS.values()),
    lambda value: next(name for kind, (name, _) in _KINDS.items() if isinstance(value, kind)),
)


class _Texts(Form):
    """A list of texts and nulls, checked in one pass because it has an entry for every row."""

    def write(self, value: Any) -> Any:
        return value.to_numpy(object, na_value=None).tolist()

    def read(self, stored: Any, sizes: Sizes) -> Any:
        is_texts = type(stored) is list and set(map(type, stored)) <= {str, type(None)}
        require(is_texts, "must be a list of texts")
        return stored


class _Numerals(Form):
    """A vector of numbers or flags, which keeps its own type."""

    def write(self, value: Any) -> Any:
        return np.asarray(value)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        is_vector = isinstance(stored, np.ndarray) and stored.ndim == 1
        require(is_vector and stored.dtype.name in _NUMERIC_TYPES.split(), "must be a vector")
        return stored


class _Index(Form):
    """An index, with its names. Its `labels` are stored in the form that suits their kind."""

    def write(self, value: pd.Index) -> Any:
        names = value.names
        if isinstance(value.dtype, pd.ArrowDtype):
            value = pd.Index(value.tolist(), tupleize_cols=False)
        return _NAMED.write({"names": names, "labels": value})

    def read(self, stored: Any, sizes: Sizes) -> Any:
        parts = _NAMED.read(stored, sizes)
        index, names = parts["labels"], list(parts["names"])
        is_fitting = len(names) == index.nlevels and all(map(pd.api.types.is_hashable, names))
        require(is_fitting, "must have a name for each level")
        return index.set_names(names)


INDEX = _Index()


def _kind(make: Callable[..., Any], **parts: tuple[Form, Callable[[Any], Any]]) -> Form:
    """Each part has a form, and a way to get it from the index. `make` takes the parts."""
    return Converted(
        Record(**{key: form for key, (form, _) in parts.items()}),
        lambda index: {key: get(index) for key, (_, get) in parts.items()},
        lambda found: make(**found),
    )


def _range(start: int, stop: int, step: int) -> pd.Index:
    index = pd.RangeIndex(start, stop, step)
    require(len(index) < 2**48, "is too long")
    return index


def _nullable(values: Any, missing: Any) -> Any:
    array = pd.array(values)
    array[missing] = pd.NA
    return pd.Index(array)


def _zone_of(index: pd.DatetimeIndex) -> str | int | None:
    """The zone's name, or its fixed offset in seconds. One that has neither becomes UTC."""
    if index.tz is None:
        return None
    name = getattr(index.tz, "key", None) or getattr(index.tz, "zone", None)
    return name or int((index.tz.utcoffset(None) or dt.timedelta()).total_seconds())


def _times(ticks: Any, unit: str, zone: Any, step: str | None) -> Any:
    index = pd.DatetimeIndex(ticks.view(f"M8[{unit}]"))
    if zone is not None:
        # Given any text, pandas would open a file that it names, so ZoneInfo checks the name
        # first. pandas then picks its own class of zone, which in pandas 2 is pytz's.
        is_named = isinstance(zone, str)
        info = ZoneInfo(zone).key if is_named else dt.timezone(dt.timedelta(seconds=zone))
        index = index.tz_localize("UTC").tz_convert(info)
    return _stepping(index, step)


def _durations(ticks: Any, unit: str, step: str | None) -> Any:
    return _stepping(pd.TimedeltaIndex(ticks.view(f"m8[{unit}]")), step)


def _stepping(index: Any, step: str | None) -> Any:
    # A frequency changes no label, and some (business days with holidays) have no full name.
    with suppress(ValueError):
        index.freq = step and to_offset(step)
    return index


def _levels(levels: Any, codes: Any) -> pd.Index:
    return pd.MultiIndex(list(levels), list(codes))


def _categories(categories: pd.Index, codes: Any, ordered: bool) -> pd.Index:
    return pd.CategoricalIndex(pd.Categorical.from_codes(codes, categories, ordered))


_TICKS = positions("any"), lambda index: index.asi8
_UNIT = choice("s ms us ns"), lambda index: index.unit
_STEP = Maybe(TEXT), lambda index: index.freqstr
_LABELS = {
    "range": _kind(
        _range,
        start=(_WHOLE, lambda index: index.start),
        stop=(_WHOLE, lambda index: index.stop),
        step=(_WHOLE, lambda index: index.step),
    ),
    "numbers": Converted(_Numerals(), np.asarray, pd.Index),
    "nullable": _kind(
        _nullable,
        values=(_Numerals(), lambda index: index.to_numpy(index.dtype.numpy_dtype, na_value=0)),
        missing=(mask("any"), pd.isna),
    ),
    "texts": _kind(
        lambda values, type: pd.Index(values, dtype=type),
        values=(_Texts(), lambda index: index),
        type=(choice("str string"), lambda index: index.dtype.name),
    ),
    "times": _kind(_times, ticks=_TICKS, unit=_UNIT, zone=(VALUE, _zone_of), step=_STEP),
    "durations": _kind(_durations, ticks=_TICKS, unit=_UNIT, step=_STEP),
    "periods": _kind(
        lambda ticks, step: pd.PeriodIndex.from_ordinals(ticks, freq=step), ticks=_TICKS, step=_STEP
    ),
    "intervals": _kind(
        pd.IntervalIndex.from_arrays,
        left=(INDEX, lambda index: index.left),
        right=(INDEX, lambda index: index.right),
        closed=(choice("left right both neither"), lambda index: index.closed),
    ),
    "categories": _kind(
        _categories,
        categories=(INDEX, lambda index: index.categories),
        codes=(positions("any"), lambda index: index.codes),
        ordered=(FLAG, lambda index: index.ordered),
    ),
    "levels": _kind(
        _levels,
        levels=(Each(INDEX), lambda index: index.levels),
        codes=(positions("any any"), lambda index: index.codes),
    ),
    "values": Converted(
        Each(VALUE), list, lambda values: pd.Index(np.fromiter(values, object), dtype=object)
    ),
}
_NAME_OF_CLASS = {
    pd.RangeIndex: "range",
    pd.DatetimeIndex: "times",
    pd.TimedeltaIndex: "durations",
    pd.PeriodIndex: "periods",
    pd.IntervalIndex: "intervals",
    pd.CategoricalIndex: "categories",
    pd.MultiIndex: "levels",
}


def _name_of(index: pd.Index) -> str:
    if type(index) in _NAME_OF_CLASS:
        return _NAME_OF_CLASS[type(index)]
    if isinstance(index.dtype, pd.StringDtype):
        return "texts"
    if index.dtype.name in _NUMERIC_TYPES.split():
        return "numbers"
    return (
        "nullable"
        if index.dtype.kind in "fiub" and hasattr(index.dtype, "numpy_dtype")
        else "values"
    )


_NAMED = Record(names=Each(VALUE), labels=Variant(_LABELS, _name_of))
