"""One pandas column, of any dtype, as numbers or as a factor."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.values import (
    LOCAL_TIME,
    LOGICAL_SPELLINGS,
    SECONDS_IN,
    Factor,
    Numbers,
    Value,
    as_factor,
    in_zone,
    label_of,
)
from pcrpls.errors import PcrplsError

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_EXPECTED = {"number": "a number", "logical": "TRUE or FALSE"}


def value_of(column: pd.Series, name: str, kind: str | None = None) -> Value:
    """A column's values: of its own kind, or of the `kind` that it had in the training data."""
    value = _own_value(column, name)
    return value if kind is None else converted(value, kind, name, column.index)


def in_pandas(value: Value) -> Any:
    """A pandas array that `value_of` reads as this value."""
    if isinstance(value, Factor):
        levels = pd.Index(value.levels, dtype="str")
        labels = pd.Categorical.from_codes(value.codes, levels, value.kind == "ordered")
        return pd.array(value.texts, "string") if value.kind == "text" else labels
    if value.kind not in SECONDS_IN:
        dtype = "boolean" if value.kind == "logical" else "float64"
        return pd.Series(value.values, dtype=dtype).array
    ticks = np.round(value.values * SECONDS_IN[value.kind] * 1e6)
    if value.is_duration:
        return pd.TimedeltaIndex(ticks.astype("m8[us]")).array
    moments = pd.DatetimeIndex(ticks.astype("M8[us]"))
    # Without a zone, times that are all at midnight would be read as dates.
    if value.zone or _dates(pd.Series(moments)).kind != value.kind:
        return moments.tz_localize("UTC").tz_convert(value.zone or "UTC").array
    return moments.array


def _own_value(column: pd.Series, name: str) -> Value:
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow

        # This turns dictionaries into categoricals, and lists into arrays.
        column = pyarrow.chunked_array(pyarrow.array(column)).to_pandas()
        dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = tuple(map(label_of, dtype.categories))
        factor = Factor(column.array.codes, levels, "ordered" if dtype.ordered else "factor")
        return factor.with_levels(list(dict.fromkeys(levels)))
    if dtype.kind in "fiub":
        kind = "logical" if dtype.kind == "b" else "number"
        return Numbers(column.to_numpy(float, na_value=np.nan), kind)
    if isinstance(dtype, pd.PeriodDtype):
        return _dates(column.dt.to_timestamp())
    if dtype.kind in "Mm":
        return _dates(column)
    if isinstance(dtype, pd.StringDtype):
        return Factor.of_text(column)
    return _from_objects(column, name)


def _from_objects(column: pd.Series, name: str) -> Value:
    present = column.notna().to_numpy()
    cells = column.to_numpy(object)[present]
    content = pd.api.types.infer_dtype(cells)
    if content in _NUMBERS or content == "boolean":
        values = np.full(len(column), np.nan)
        values[present] = cells
        return Numbers(values, "logical" if content == "boolean" else "number")
    if content in {"date", "datetime", "datetime64"}:
        return _dates(pd.to_datetime(column, utc=getattr(cells[0], "tzinfo", None) is not None))
    if content in {"timedelta", "timedelta64"}:
        return _dates(pd.to_timedelta(column))
    if all(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return _stacked(cells, present, name)
    if content == "complex" or not all(map(pd.api.types.is_hashable, cells)):
        raise PcrplsError(f"column {name!r} holds values that are neither real numbers nor text.")
    return Factor.of_text(column)


def _stacked(cells: Any, present: Any, name: str) -> Numbers:
    """A column that holds a vector in each cell is a block."""
    try:
        rows = np.array(cells.tolist(), float)
        values = np.full((len(present), rows.shape[1]), np.nan)
        values[present] = rows
    except (ValueError, TypeError):
        raise PcrplsError(f"the lists in column {name!r} must be numbers, of one length.") from None
    return Numbers(values)


def _dates(column: pd.Series) -> Numbers:
    """Days since 1970, as R's Date; or seconds, as its POSIXct, if there is a time or a zone."""
    zone = getattr(column.dtype, "tz", None)
    elapsed = column if column.dtype.kind == "m" else column - pd.Timestamp(0, unit="s", tz=zone)
    seconds = elapsed.to_numpy() / np.timedelta64(1, "s")
    if zone is not None:
        import pyarrow

        # Arrow has one name for a zone, whichever library made it.
        return Numbers(seconds, "seconds", zone=pyarrow.timestamp("s", zone).tz)
    kind = "seconds" if (seconds % SECONDS_IN["days"] > 0).any() else "days"
    return Numbers(seconds / SECONDS_IN[kind], kind, is_duration=column.dtype.kind == "m")


def as_times(
    value: Value, kind: str, zone: str | None, name: str, index: pd.Index | None = None
) -> Numbers:
    """Dates or times of this `kind` and `zone`. Those that name no zone are read in that one."""
    times = converted(value, kind, name, index)
    assert isinstance(times, Numbers)
    if isinstance(value, Factor):
        has_offset = value.per_level(_moment(text).tzinfo is not None for text in value.levels)
        local = in_zone(times, zone)
        return replace(local, values=np.where(has_offset == 1, times.values, local.values))
    is_local = (
        value.kind in SECONDS_IN and value.zone in (None, LOCAL_TIME) and not value.is_duration
    )
    return in_zone(times, zone) if is_local else replace(times, zone=zone)


def converted(value: Value, kind: str, name: str, index: pd.Index | None = None) -> Value:
    """The same values as another kind, where that leaves no doubt."""
    if kind in {"text", "factor", "ordered"}:
        return replace(as_factor(value), kind=kind)
    if isinstance(value, Factor):
        numbers = value.per_level(_parsed(level, kind) for level in value.levels)
        wrong = np.isnan(numbers) & ~value.missing
    elif value.kind in SECONDS_IN and value.kind != kind:
        numbers = value.values * SECONDS_IN[value.kind] / SECONDS_IN.get(kind, np.nan)
        wrong = np.isnan(numbers) & ~value.missing
    elif kind == "logical" and value.values.ndim == 1:
        numbers, wrong = value.values, ~np.isin(value.values, [0, 1]) & ~value.missing
    else:
        return replace(value, kind=kind)
    if wrong.any():
        row = int(wrong.argmax())
        where = "" if index is None else f" in row {index[row]}"
        raise PcrplsError(
            f"column {name!r} holds {as_factor(value).texts[row]!r}{where}, where "
            f"{_EXPECTED.get(kind, 'a date such as 2024-01-31')} is needed."
        )
    return Numbers(numbers, kind)


def _parsed(text: str, kind: str) -> float:
    """The number that a text spells, or NaN."""
    if kind == "logical":
        return float(LOGICAL_SPELLINGS.get(text.strip().casefold(), np.nan))
    if kind == "number":
        try:
            return np.nan if "_" in text else float(text)
        except ValueError:
            return np.nan
    moment = _moment(text)
    return np.nan if pd.isna(moment) else float(moment.timestamp()) / SECONDS_IN[kind]


def _moment(text: str) -> Any:
    return pd.to_datetime(text, format="ISO8601", errors="coerce")
