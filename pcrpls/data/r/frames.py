"""R's data frames as pandas' frames, and back."""

from collections.abc import Collection, Iterator
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcrpls.data.contrasts import store_contrasts, stored_contrasts
from pcrpls.data.labels import column_names, row_index, unique_names
from pcrpls.data.r.values import RList, RValue, RVector, r_value
from pcrpls.data.values import Contrasts
from pcrpls.errors import PcrplsError, warn

_SECONDS_A_DAY = 86_400
# As far from 1970 as microseconds can be counted.
_MOST_SECONDS = 9e12
# R's NA among doubles is a NaN that carries the number 1954.
_NA_REAL = np.uint64(0x7FF00000000007A2).view(np.float64)
_NA_INTEGER64 = np.iinfo(np.int64).min


def is_table(value: RValue) -> bool:
    """Whether the value is a data frame or a matrix."""
    if isinstance(value, RList):
        return "data.frame" in value.classes
    return isinstance(value, RVector) and len(value.strings("dim")) == 2


def frame_from_r(value: RValue) -> pd.DataFrame:
    """A data frame or matrix. Matrix columns are flattened as R does it: `NIR.900 nm`."""
    if value is None or not is_table(value):
        raise PcrplsError("the R object is neither a data frame nor a matrix.")
    try:
        if isinstance(value, RVector):
            (rows, labels), matrix = value.dimnames, _plain(value.array, value)
            names, columns = labels or [""] * len(matrix), matrix
            index = row_index(rows) if rows else pd.RangeIndex(len(value.array))
        else:
            pairs = list(_flattened("", value))
            names, columns = [name for name, _ in pairs], [column for _, column in pairs]
            index = _index(value)
        frame = pd.DataFrame(dict(zip(column_names(names), columns, strict=True)), index=index)
        for name, contrast in _contrasts("", value):
            store_contrasts(frame, name, contrast)
    except (TypeError, ValueError) as error:
        raise PcrplsError(f"the R data frame is malformed: {error}") from None
    return frame


def frame_to_r(frame: pd.DataFrame, matrices: Collection[str] = ()) -> RList:
    """A frame as an R data frame.

    The columns `NIR.900 nm`, `NIR.902 nm`, ... become one matrix column if "NIR" is among
    `matrices`. So do the columns under each top label of two-level columns.
    """
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    names, columns = [], []
    for name, positions, labels in _groups(frame.columns, matrices):
        names.append(name)
        if labels:
            columns.append(_matrix_to_r(name, frame.iloc[:, positions], labels))
        else:
            column = _column_to_r(name, frame.iloc[:, positions[0]])
            columns.append(_with_contrasts(column, stored_contrasts(frame, name)))
    attributes = {
        "names": r_value(np.array(column_names(names), dtype=object)),
        "class": r_value("data.frame"),
        "row.names": _row_names(frame.index),
    }
    return RList(columns, attributes=attributes)


def _index(frame: RValue) -> "pd.Index[Any]":
    names = frame.strings("row.names") if frame else []
    # R stores the names 1 to n as c(NA, -n) or c(NA, n).
    if len(names) == 2 and names[0] is None and isinstance(names[1], int | float):
        return pd.RangeIndex(abs(int(names[1])))
    return row_index(names)


def _flattened(name: str, value: RValue) -> Iterator[tuple[str, Any]]:
    if isinstance(value, RList) and is_table(value):
        for own, column in zip(value.names, value.values, strict=True):
            yield from _flattened(f"{name}.{own}" if name else own, column)
    elif isinstance(value, RVector) and value.array.ndim <= 2:
        columns = _plain(value.array, value)
        if len(columns) == 1:
            yield name, columns[0]
        else:
            labels = value.dimnames[1] or range(1, len(columns) + 1)
            yield from zip((f"{name}.{label}" for label in labels), columns, strict=True)
    else:
        warn(f"the column {name!r} is left out: it is neither a vector nor a matrix.")


def _contrasts(name: str, value: RValue) -> Iterator[tuple[str, str | Contrasts]]:
    """The contrasts that were set on each factor, by their name or as a matrix."""
    if isinstance(value, RList):
        for own, column in zip(value.names, value.values, strict=False):
            yield from _contrasts(f"{name}.{own}" if name else own, column)
    elif value is not None and "factor" in value.classes and "contrasts" in value.attributes:
        given = value.attributes["contrasts"]
        if not isinstance(given, RVector):
            warn(f"the contrasts of {name!r} are not a plain matrix, and are left out.")
        elif given.values.dtype.kind == "O":
            yield name, str(given.values[0]).removeprefix("contr.")
        else:
            levels = ["NA" if level is None else level for level in value.strings("levels")]
            matrix = np.ma.filled(given.array.astype(float), np.nan).reshape(len(levels), -1)
            yield name, Contrasts.of(levels, given.dimnames[-1], matrix)


def _with_contrasts(column: RValue, contrast: str | Contrasts | None) -> RValue:
    if column is None or contrast is None or "factor" not in column.classes:
        return column
    if isinstance(contrast, str):
        return r_value(column, {"contrasts": f"contr.{contrast}"})
    if contrast.levels != tuple(column.strings("levels")):
        return column
    names = [list(contrast.levels), list(contrast.columns)]
    return r_value(column, {"contrasts": r_value(np.array(contrast.rows), {"dimnames": names})})


def _plain(array: NDArray[Any], vector: RVector) -> list[Any]:
    """The columns of a vector or matrix, each in pandas' type for the vector's class."""
    return [_column(column, vector) for column in (array.T if array.ndim == 2 else [array])]


def _column(values: NDArray[Any], vector: RVector) -> Any:
    classes = vector.classes
    if "haven_labelled_spss" in classes or "labelled_spss" in classes:
        values = _without_missing_codes(values, vector)
    if "factor" in classes:
        levels = ["NA" if level is None else level for level in vector.strings("levels")]
        codes = np.ma.filled(values, 0) - 1
        return pd.Categorical.from_codes(codes, pd.Index(levels), ordered="ordered" in classes)
    if "Date" in classes:
        return _times(values, _SECONDS_A_DAY, "")
    if "POSIXct" in classes:
        return _times(values, 1, next(iter(vector.strings("tzone")), ""))
    if "integer64" in classes:
        values = np.ma.masked_equal(values.view(np.int64), _NA_INTEGER64)
    data, missing = np.ma.getdata(values), np.ma.getmaskarray(values)
    if data.dtype.kind == "f":
        # NA is a signalling NaN, on which NumPy would warn at every sum.
        return np.where(np.isnan(data), np.nan, data)
    if data.dtype.kind in "iu":
        data = data.astype(np.int64)
        return pd.arrays.IntegerArray(data, missing) if missing.any() else data
    return pd.arrays.BooleanArray(data, missing) if missing.any() else data


def _without_missing_codes(values: NDArray[Any], vector: RVector) -> NDArray[Any]:
    """SPSS declares some codes, such as 99, to be missing values."""
    data = np.ma.getdata(values)
    declared = pd.Series(data).isin(vector.strings("na_values")).to_numpy()
    if limits := vector.strings("na_range"):
        declared = declared | pd.Series(data).between(*limits).to_numpy()
    if data.dtype.kind in "fO":
        return np.where(declared, np.nan if data.dtype.kind == "f" else np.array(None), data)
    return np.ma.masked_where(declared, values)


def _times(values: NDArray[Any], seconds_each: int, zone: str) -> pd.DatetimeIndex:
    """Times in UTC, or with no stated zone, come without a zone."""
    counts = np.ma.filled(values.astype(float), np.nan)
    known = np.isfinite(counts)
    if (np.abs(counts[known]) > _MOST_SECONDS / seconds_each).any():
        raise PcrplsError("a date lies hundreds of thousands of years away.")
    fraction, whole = np.modf(np.where(known, counts, 0) * seconds_each)
    micro = whole.astype(np.int64) * 10**6 + np.round(fraction * 1e6).astype(np.int64)
    times = pd.DatetimeIndex(
        np.where(known, micro.view("datetime64[us]"), np.datetime64("NaT", "us"))
    )
    if zone in {"", "UTC", "GMT", None}:
        return times
    try:
        return times.tz_localize("UTC").tz_convert(ZoneInfo(zone))
    except (KeyError, OSError, ValueError):
        warn(f"the time zone {zone!r} is unknown here, so its times are given in UTC.")
        return times


def _groups(
    columns: "pd.Index[Any]", matrices: Collection[str]
) -> list[tuple[str, list[int], list[str]]]:
    """Each R column's name, its positions in the frame, and its labels if it is a matrix."""
    groups: dict[str | int, tuple[str, list[int], list[str]]] = {}
    prefixes = sorted(matrices, key=len, reverse=True)
    for position, column in enumerate(columns):
        if isinstance(column, tuple):
            name, label = str(column[0]), ".".join(str(part) for part in column[1:] if part != "")
        else:
            name = next((p for p in prefixes if str(column).startswith(f"{p}.")), str(column))
            label = str(column)[len(name) + 1 :]
        _, positions, labels = groups.setdefault(name if label else position, (name, [], []))
        positions.append(position)
        labels += [label] if label else []
    return list(groups.values())


def _matrix_to_r(name: str, block: pd.DataFrame, labels: list[str]) -> RValue:
    if not all(map(pd.api.types.is_numeric_dtype, block.dtypes)):
        raise PcrplsError(f"the columns of {name!r} cannot be one matrix: not all are numbers.")
    values = _with_na(block.to_numpy(float, na_value=np.nan))
    return r_value(values, {"dimnames": [None, labels], "class": "AsIs"})


def _column_to_r(name: str, column: "pd.Series[Any]") -> RValue:
    missing = column.isna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = np.array(unique_names(list(map(_text, column.cat.categories)), "level"), object)
        codes = np.ma.array(column.cat.codes.to_numpy(np.int32) + 1, mask=missing)
        classes = ["ordered", "factor"] if column.cat.ordered else ["factor"]
        return r_value(codes, {"levels": levels, "class": classes})
    kind = pd.api.types.infer_dtype(column.dropna() if column.dtype == object else column)
    if kind in {"datetime64", "datetime", "date"}:
        return _times_to_r(pd.DatetimeIndex(column))
    if kind in {"timedelta64", "timedelta"}:
        seconds = pd.TimedeltaIndex(column).total_seconds().to_numpy()
        return r_value(_with_na(seconds), {"class": "difftime", "units": "secs"})
    if kind == "boolean":
        return r_value(np.ma.array(column.to_numpy(bool, na_value=False), mask=missing))
    if kind in {"integer", "floating", "mixed-integer-float", "decimal"}:
        values = column.to_numpy(float, na_value=np.nan)
        if kind == "integer" and np.abs(values[~missing]).max(initial=0) < 2**31:
            return r_value(np.ma.array(np.where(missing, 0, values).astype(np.int32), mask=missing))
        return r_value(_with_na(values))
    if kind == "complex":
        return r_value(column.to_numpy(complex))
    if not all(map(pd.api.types.is_scalar, column)):
        raise PcrplsError(f"the column {name!r} holds lists or other objects. Leave it out.")
    texts = [None if gap else _text(cell) for cell, gap in zip(column, missing, strict=True)]
    return r_value(np.array(texts, dtype=object))


def _times_to_r(times: pd.DatetimeIndex) -> RValue:
    micro = times.as_unit("us").tz_convert(None) if times.tz else times.as_unit("us")
    seconds = np.where(times.isna(), np.nan, micro.to_numpy().view(np.int64) / 1e6)
    if times.tz is None and not np.nansum(seconds % _SECONDS_A_DAY):
        return r_value(_with_na(seconds / _SECONDS_A_DAY), {"class": "Date"})
    # A fixed offset has no name that R knows. The instants are the same in UTC.
    zone = getattr(times.tz, "key", None) or getattr(times.tz, "zone", None) or "UTC"
    return r_value(_with_na(seconds), {"class": ["POSIXct", "POSIXt"], "tzone": zone})


def _row_names(index: "pd.Index[Any]") -> RValue:
    if index.equals(pd.RangeIndex(len(index))):
        return r_value(
            np.ma.array([0, -len(index)], mask=[True, False]) if len(index) else np.arange(0)
        )
    if (
        index.dtype.kind == "i"
        and index.is_unique
        and not index.hasnans
        and abs(index.to_numpy()).max() < 2**31
    ):
        return r_value(index.to_numpy(np.int64))
    return r_value(np.array(unique_names([_text(n) for n in index.astype(str)], "row"), object))


def _with_na(values: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.isnan(values), _NA_REAL, values)


def _text(value: object) -> str:
    return str(value).upper() if isinstance(value, bool | np.bool_) else str(value)
