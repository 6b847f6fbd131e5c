"""Any table that a user holds in memory, as named columns and blocks of columns."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.arrow import frame_from_arrow, frame_from_polars, without_128_bits
from pcrpls.data.columns import value_of
from pcrpls.data.contrasts import with_stored_contrasts
from pcrpls.data.values import Numbers, Value, label_of
from pcrpls.errors import PcrplsError, did_you_mean

# On a wide table, so many searches of the names take as long as putting them in a dict.
_FEW_SEARCHES = 256
# pandas takes longer to fetch a separate column than to copy so many rows, which tells on so many.
_SHORT, _MANY = 10_000, 32


class Positions(Mapping[str, int]):
    """Where each name last occurs. `y ~ .` asks for only a few, however many there are."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._searches = names, 0
        self._hashes = np.fromiter(map(hash, names), np.int64, len(names))

    @cached_property
    def _all(self) -> dict[str, int]:
        return dict(zip(self._names, range(len(self._names)), strict=True))

    def __getitem__(self, name: str) -> int:
        self._searches += 1
        if self._searches > min(_FEW_SEARCHES, len(self._names) // _FEW_SEARCHES):
            return self._all[name]
        alike = np.flatnonzero(self._hashes == hash(name)).tolist()
        return {self._names[j]: int(j) for j in alike}[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._names if np.diff(np.sort(self._hashes)).all() else self._all)


@dataclass(frozen=True, eq=False)
class DataTable:
    """Columns by name. The user's later edits do not reach it.

    `names` label the columns of `frame`. A block is one of the `matrices`, or the columns
    whose names start with its own and a dot. `variables` is what the dot stands for.
    """

    frame: pd.DataFrame
    names: Sequence[str]
    variables: Sequence[str]
    matrices: Mapping[str, Numbers] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, name: str) -> bool:
        return name in self.positions or name in self.matrices or bool(self.members(name))

    @property
    def index(self) -> pd.Index:
        return self.frame.index

    @cached_property
    def positions(self) -> Mapping[str, int]:
        return Positions(self.names)

    @cached_property
    def repeated(self) -> set[str]:
        if len(self.positions) == len(self.names):
            return set()
        return {name for name, count in Counter(self.names).items() if count > 1}

    @cached_property
    def plain(self) -> set[str]:
        """The columns of real numbers, which go into a design as they are."""
        return set(self.names) - self.not_plain

    @cached_property
    def not_plain(self) -> set[str]:
        """The other columns. On a wide table they are few, and so quicker to list."""
        dtypes = self.frame.dtypes.tolist()
        if dtypes.count(np.dtype(float)) == len(dtypes):
            return self.repeated
        kinds = zip(self.names, dtypes, strict=True)
        return {name for name, dtype in kinds if dtype.kind not in "fiu"} | self.repeated

    def adjacent(self, names: Sequence[str]) -> slice | None:
        """Where these columns are, if they lie side by side in this order."""
        first = self.positions.get(names[0], 0) if names else 0
        place = slice(first, first + len(names))
        return place if _as_list(self.names[place]) == _as_list(names) else None

    @cached_property
    def block_names(self) -> set[str]:
        """The prefixes, up to a dot, that several columns share."""
        prefixes = Counter(prefix for name in self.names if "." in name for prefix in _stems(name))
        return {prefix for prefix, count in prefixes.items() if count > 1}

    def members(self, block: str) -> list[str]:
        """The columns that a name stands for, if it is that of a flattened matrix."""
        if block in self.positions or block in self.matrices or block not in self.block_names:
            return []
        return [name for name in self.names if name.startswith(f"{block}.")]

    def take(self, rows: Ints) -> DataTable:
        matrices = {name: block.take(rows) for name, block in self.matrices.items()}
        return DataTable(self.frame.iloc[rows], self.names, self.variables, matrices)

    def with_columns(self, entries: Mapping[str, Any]) -> DataTable:
        """The table with further columns or blocks, which the dot does not see."""
        more = _from_mapping({name: getattr(e, "array", e) for name, e in entries.items()})
        frame = pd.concat([self.frame, more.frame.set_axis(self.index)], axis=1)
        matrices = {**self.matrices, **more.matrices}
        return DataTable(frame, [*self.names, *more.names], self.variables, matrices)

    def series(self, name: str) -> pd.Series:
        if name in self.repeated:
            raise PcrplsError(f"the data has several columns named {name!r}. Rename them.")
        return self.frame.iloc[:, self.positions[name]]

    def labels(self, name: str) -> pd.Series:
        """A column that labels the rows, which may also be the index or one of its levels."""
        if name in self.positions:
            return self.series(name).rename(name)
        levels = [str(level) for level in self.index.names if level is not None]
        if name not in levels:
            hint = did_you_mean(name, [*self.names, *levels])
            raise PcrplsError(f"no column is named {name!r}.{hint}")
        position = [str(level) for level in self.index.names].index(name)
        return pd.Series(self.index.get_level_values(position), self.index, name=name)

    def value(self, name: str) -> Value:
        if name in self.matrices:
            return self.matrices[name]
        if name in self.positions:
            return with_stored_contrasts(value_of(self.series(name), name), self.frame, name)
        members = self.members(name)
        labels = tuple(member[len(name) + 1 :] for member in members)
        return Numbers(self.numbers(members), labels=labels)

    def numbers(self, names: Sequence[str]) -> Floats:
        """These columns as one matrix, which is a view if the table holds them so."""
        if not self.not_plain or self.not_plain.isdisjoint(names):
            place = self.adjacent(names) or list(map(self.positions.__getitem__, names))
            return self.frame.iloc[:, place].to_numpy(float)
        matrix = np.empty((len(self), len(names)), order="F")
        for j, name in enumerate(names):
            matrix[:, j] = value_of(self.series(name), name, "number").values  # type: ignore[union-attr]
        return matrix


def _as_list(names: Sequence[str]) -> list[str]:
    return names if isinstance(names, list) else list(names)


def _stems(name: str) -> Iterator[str]:
    dot = name.find(".", 1)
    while dot > 0:
        yield name[:dot]
        dot = name.find(".", dot + 1)


def is_partitioned(data: object) -> bool:
    """Whether this is a Dask DataFrame or Series, found out without importing Dask."""
    return hasattr(type(data), "map_partitions")


def as_table(data: Any) -> DataTable:
    """A pandas, polars or pyarrow table, a dict of arrays, or one row, as a `DataTable`."""
    if isinstance(data, DataTable):
        return data
    if isinstance(data, Mapping):
        return _from_mapping(data)
    frame = _as_frame(data)
    if isinstance(frame.columns, pd.MultiIndex):
        return _from_two_levels(frame)
    names = frame.columns.tolist()
    if set(map(type, names)) != {str}:
        names = [name if type(name) is str else label_of(name) for name in names]
    return DataTable(frame, names, names)


def detached(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy that later edits of `frame` do not reach.

    pandas 3 copies on write, so there it costs nothing until one of the two is edited.
    """
    return frame.copy(deep=pd.__version__.startswith("2.") or _in_short_pieces(frame))


def _in_short_pieces(frame: pd.DataFrame) -> bool:
    """Whether many columns are each an array of its own, as from `read_csv`. A copy joins them."""
    rows, columns = frame.shape
    if rows > _SHORT or columns < _MANY:
        return False
    pair = frame.iloc[:, columns // 2 : columns // 2 + 2].iloc[:1]
    return not np.may_share_memory(pair.to_numpy(), pair.iloc[:, 0].to_numpy())


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return detached(data)
    if isinstance(data, pd.Series) and not isinstance(data.index, pd.RangeIndex):
        return detached(data.to_frame().T.infer_objects())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data, copy=True)
    if isinstance(data, str | os.PathLike):
        raise PcrplsError(f"data must be a table, not a name. Use read_table({str(data)!r}).")
    if is_partitioned(data):
        raise PcrplsError(
            "this needs all the rows at once, and a Dask table holds them in parts. The linear "
            "models and their predict() take one as it is. Here, use data.compute() or a sample."
        )
    import narwhals

    table = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(table, narwhals.DataFrame):
        raise PcrplsError(
            "data must be a pandas, polars or pyarrow table in memory, or a dict of arrays, "
            f"not {type(data).__module__.partition('.')[0]}.{type(data).__name__}."
        )
    if table.implementation.is_polars():
        return frame_from_polars(table.to_native())
    if table.implementation.is_pyarrow():
        return frame_from_arrow(table.to_native())
    frame: pd.DataFrame = table.to_pandas()
    return frame


def _from_two_levels(frame: pd.DataFrame) -> DataTable:
    """Name the columns as R flattens a matrix. One that is alone under its top keeps that name."""
    keys = [[label_of(part) for part in key] for key in frame.columns]
    sizes = Counter(top for top, *_ in keys)
    names = [".".join(filter(None, key)) if sizes[key[0]] > 1 else key[0] for key in keys]
    return DataTable(frame, names, list(sizes))


def _from_mapping(data: Mapping[Any, Any]) -> DataTable:
    entries = {label_of(key): without_128_bits(entry) for key, entry in data.items()}
    index = _shared_index(entries)
    columns, matrices = {}, {}
    for name, entry in entries.items():
        if _dimensions(name, entry) == 2:
            matrices[name] = _matrix(name, entry)
        else:
            columns[name] = entry.array if isinstance(entry, pd.Series) else entry
    frame = pd.DataFrame(columns, index, copy=True)
    return DataTable(frame, list(columns), list(entries), matrices)


def _dimensions(name: str, entry: Any) -> int:
    if isinstance(entry, Mapping | Set | Iterator) or hasattr(entry, "toarray"):
        raise PcrplsError(f"{name!r} must be a list or a dense array, not {type(entry).__name__}.")
    try:
        dimensions = int(np.ndim(entry))
    except ValueError:
        raise PcrplsError(f"the rows of {name!r} are not all of one length.") from None
    if dimensions > 2:
        raise PcrplsError(f"{name!r} has {dimensions} dimensions. Give a vector or a matrix.")
    return dimensions


def _shared_index(entries: Mapping[str, Any]) -> pd.Index:
    """The rows' labels. Entries are matched by position, so those with labels must agree."""
    lengths = {name: len(entry) for name, entry in entries.items() if _dimensions(name, entry)}
    first, rows = next(iter(lengths.items()), ("", 1))
    for name, length in lengths.items():
        if length != rows:
            raise PcrplsError(f"{name!r} has {length} rows, but {first!r} has {rows}.")
    indexes = {n: e.index for n, e in entries.items() if isinstance(e, pd.Series | pd.DataFrame)}
    first, index = next(iter(indexes.items()), ("", pd.RangeIndex(rows)))
    for name, other in indexes.items():
        if not other.equals(index):
            raise PcrplsError(f"{name!r} and {first!r} have different row labels. Align them.")
    return index


def _matrix(name: str, entry: Any) -> Numbers:
    if isinstance(entry, np.ndarray) and entry.dtype.kind in "fiub":
        return Numbers(np.asarray(np.ma.filled(entry.astype(float), np.nan)))
    labelled = hasattr(entry, "columns") and not isinstance(entry.columns, pd.RangeIndex)
    table = as_table(entry if labelled else pd.DataFrame(entry))
    names = [f"{name}.{column}" for column in table.names]
    numbers = DataTable(table.frame, names, names).numbers(names).copy(order="K")
    return Numbers(numbers, labels=tuple(table.names) if labelled else None)
