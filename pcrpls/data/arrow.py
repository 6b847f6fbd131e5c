"""Tables of polars and pyarrow, and Parquet files, as pandas frames."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from pcrpls.errors import PcrplsError, warn


@contextmanager
def opened_parquet(source: bytes | Path, name: str = "this") -> Iterator[Any]:
    import pyarrow.parquet

    try:
        readable = io.BytesIO(source) if isinstance(source, bytes) else source
        with pyarrow.parquet.ParquetFile(readable) as opened:
            yield opened
    except PcrplsError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        hint = " Write its Int128 columns as Int64 or Float64." * ("64 bits" in str(error))
        raise PcrplsError(f"{name} is not a readable Parquet file ({error}).{hint}") from None


def frame_from_arrow(table: Any) -> pd.DataFrame:
    """A column that pandas has no type for does not stand in the way of the others."""
    import pyarrow

    for j, field in enumerate(table.schema):
        if not pyarrow.types.is_dictionary(kind := field.type):
            continue
        # A Categorical of polars has no order of its own: the codes follow what it saw first.
        if any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ()):
            kind = pyarrow.large_string()
        elif pyarrow.types.is_unsigned_integer(kind.index_type):
            # Older versions of pyarrow cannot give pandas such codes, which an Enum has.
            kind = pyarrow.dictionary(pyarrow.int64(), kind.value_type, kind.ordered)
        table = table.set_column(j, field.name, table.column(j).cast(kind))
    failures = pyarrow.ArrowException, OverflowError, TypeError, ValueError, LookupError
    try:
        return pd.DataFrame(table.to_pandas(), copy=False)
    except failures:
        columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns.append(pd.Series(column.to_pandas(), name=name))
        except failures:
            try:
                columns.append(pd.Series(column.to_pylist(), name=name, dtype=object))
            except failures as error:
                warn(f"the column {name!r} is left out, since pandas cannot hold it ({error}).")
    return pd.concat(columns, axis=1) if columns else pd.DataFrame(index=range(len(table)))


def frame_from_polars(table: Any) -> pd.DataFrame:
    import polars

    objects = {own.name: own.to_list() for own in table if own.dtype == polars.Object}
    columns = [
        polars.Series(own.name, [None] * len(own)) if own.name in objects else own
        for own in without_128_bits(table)
    ]
    texts = [own.cast(polars.String) if own.dtype == polars.Categorical else own for own in columns]
    frame = frame_from_arrow(polars.DataFrame(texts).to_arrow())
    for name, cells in objects.items():
        frame[name] = pd.Series(cells, dtype=object)
    return frame


def without_128_bits(data: Any) -> Any:
    """Neither NumPy nor Arrow has the widest integers of polars, so they become doubles."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(data, polars.Series | polars.DataFrame):
        return data

    def plain(kind: Any) -> Any:
        if isinstance(kind, polars.List):
            return polars.List(plain(kind.inner))
        if isinstance(kind, polars.Array):
            return polars.Array(plain(kind.inner), kind.size)
        if isinstance(kind, polars.Struct):
            return polars.Struct({field.name: plain(field.dtype) for field in kind.fields})
        return polars.Float64 if str(kind) in {"Int128", "UInt128"} else kind

    if isinstance(data, polars.DataFrame):
        return polars.DataFrame([without_128_bits(column) for column in data])
    return data.cast(plain(data.dtype)) if "Int128" in str(data.dtype) else data
