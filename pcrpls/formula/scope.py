"""What the names in a formula stand for: the table's columns, and then `env`. Nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats, row_blocks
from pcrpls.data.columns import as_times, converted
from pcrpls.data.table import DataTable, as_table
from pcrpls.data.values import (
    LOCAL_TIME,
    SECONDS_IN,
    Factor,
    Numbers,
    Value,
    as_factor,
    collation_key,
    levels_meant,
)
from pcrpls.errors import PcrplsError, did_you_mean, quoted
from pcrpls.formula import blocks
from pcrpls.formula.axis import numbered
from pcrpls.formula.blocks import DOT
from pcrpls.formula.functions.arguments import RValue, UnusableError
from pcrpls.formula.syntax import Node


@dataclass(frozen=True)
class Kind:
    """What a column was in training, so that new data is read alike.

    `labels` are a factor's levels, or the names of the `width` columns of a block. Times may
    have a `zone`, or be durations. A model from R may not say what a column was, and its kind is
    then "any".
    """

    name: str
    labels: tuple[str, ...] | None = None
    width: int | None = None
    zone: str | None = None
    is_duration: bool = False

    @classmethod
    def of(cls, value: Value) -> Kind:
        if isinstance(value, Factor):
            return cls(value.kind, None if value.kind == "text" else value.levels)
        width = value.values.shape[1] if value.values.ndim == 2 else None
        return cls(value.kind, value.labels, width, value.zone, value.is_duration)

    def imposed(
        self, value: Value, name: str, index: pd.Index, levels: Sequence[str] = ()
    ) -> Value:
        """New values as this kind. Numbers stand for those of the `levels` that spell them."""
        if self.name == "any":
            return _undated(value, name)
        is_block = isinstance(value, Numbers) and value.values.ndim == 2
        if self.width is not None or is_block:
            return self._as_block(value, name)
        if self.name in SECONDS_IN and value.kind == "number" and not value.missing.all():
            raise PcrplsError(
                f"column {name!r} held dates in training, but holds numbers in the new data, "
                "which could count from any day. Give dates, such as 2024-01-31."
            )
        if levels and isinstance(value, Numbers):
            value = as_factor(value)
            value = replace(value, levels=tuple(levels_meant(value.levels, levels, name)))
            value = value.with_levels(sorted(set(value.levels), key=collation_key))
        if self.name in SECONDS_IN:
            times = as_times(value, self.name, self.zone, name, index)
            return replace(times, is_duration=getattr(value, "is_duration", False))
        value = converted(value, self.name, name, index)
        if isinstance(value, Factor) and self.labels is not None:
            return value.with_levels(list(dict.fromkeys(self.labels + value.used_levels)))
        return value

    def _as_block(self, value: Value, name: str) -> Numbers:
        """Match columns by name or axis, or by position if either side has no names."""
        expected = self.width or 1
        found = value.matrix.shape[1] if isinstance(value, Numbers) else 1
        if not isinstance(value, Numbers) or found != expected:
            raise PcrplsError(
                f"{name!r} has {found} column{'s' * (found != 1)} in the new data, but had "
                f"{expected} in training. Give each row the same measurements as then."
                f"{blocks.OTHER_GRID if numbered(self.labels) else ''}"
            )
        if self.width is None:
            return Numbers(value.values[:, 0], self.name)
        counted = tuple(str(j + 1) for j in range(expected))
        old, new = self.labels or counted, value.labels or counted
        if old != new and (counted not in (old, new) or set(old) == set(new)):
            if ((at := blocks.matching(old, new)) < 0).any():
                raise blocks.lacking(name, [old[j] for j in np.flatnonzero(at < 0)])
            return Numbers(value.values[:, at], labels=self.labels)
        return Numbers(value.matrix, labels=self.labels)


def _undated(value: Value, name: str) -> Value:
    if value.kind in SECONDS_IN:
        raise PcrplsError(
            f"the model does not say in which unit it had the dates {name!r}. Give them as "
            "numbers: days since 1970 for R's Date, seconds for POSIXct. If the formula subtracts "
            "two POSIXct, count both in the unit that R chose for the difference, such as hours."
        )
    return value


@dataclass(eq=False)
class Scope:
    """Looks names up, and records in `kinds` and `functions` what new data will need.

    A scope for new data starts with the `kinds` of the training data, and is not `learning`.
    `faults` are the spectra that a call could not treat, which matter only if their rows are used.
    `fixed` holds the values that stay the same in every fold. The block `replaced` is given in
    `read`, and is not to be taken from the table.
    """

    table: DataTable
    env: Mapping[str, Any]
    kinds: dict[str, Kind] = field(default_factory=dict)
    learning: bool = True
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    read: dict[str, Value] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    faults: list[tuple[Node, str, Bools]] = field(default_factory=list)
    fixed: dict[Node, Any] = field(default_factory=dict)
    replaced: str | None = None

    def column(self, name: str) -> Value | None:
        """The column or block of that name. In training, `env` may supply one too."""
        if name == DOT and name not in self.read and (labels := self._spectrum()):
            spectra, absent = blocks.on_training_grid(self.table, name, labels, self.learning)
            if absent:
                raise blocks.lacking(name, [label for label in labels if label in absent])
            self.read[name] = spectra
        if name not in self.read:
            if name in self.table:
                value = self.table.value(name)
            elif not self.learning:
                raise self.absent([name])
            elif (given := self.setting(name)) is not None and len(given) == len(self.table) > 1:
                check_row_order(self.env[name], name, self.table.index)
                value = given
            else:
                return None
            if self.learning:
                self.kinds[name] = Kind.of(value)
            else:
                kind = self.kinds.get(name, Kind("number"))
                value = kind.imposed(value, name, self.table.index, self.levels.get(name, ()))
            self.read[name] = value
        return self.read[name]

    def _spectrum(self) -> tuple[str, ...] | None:
        kind = self.kinds.get(DOT)
        return kind.labels if kind and kind.width else None

    def spectra(self, name: str, any_grid: bool) -> tuple[Value | None, set[str]]:
        """A block of new data on its own grid; or on the training grid, with what it lacks."""
        kind = self.kinds.get(name, Kind("any"))
        if name == self.replaced or not (kind.width and kind.labels and numbered(kind.labels)):
            return self.column(name), set()
        if name != DOT:
            given = self.table.value(name) if name in self.table else None
            if not isinstance(given, Numbers) or not blocks.has_axis(given, kind.labels):
                return self.column(name), set()
            if any_grid:
                return given, set()
        elif any_grid:
            return blocks.on_own_grid(
                self.table, kind.labels, self.kinds.keys() - kind.labels
            ), set()
        return blocks.on_training_grid(self.table, name, kind.labels)

    def setting(self, name: str) -> Value | None:
        """A value from `env`."""
        given = self.env.get(name)
        if given is None or callable(given) or isinstance(given, Mapping | type(np)):
            return None
        return from_python(given, name)

    def constant(self, name: str) -> Value | None:
        """A value from `env` that is no column."""
        value = self.setting(name)
        if isinstance(value, Numbers) and value.kind in SECONDS_IN and not value.is_duration:
            return replace(value, zone=value.zone or LOCAL_TIME)
        return value

    def function(self, name: str) -> Callable[..., Any] | None:
        found = self.env.get(name)
        if not callable(found):
            return None
        self.functions[name] = found
        return found  # type: ignore[no-any-return]

    def numbers(self, names: Sequence[str]) -> Floats:
        """Numeric columns as one matrix."""
        return self.table.numbers(self._found(names))

    def number_blocks(self, names: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
        """Numeric columns a few at a time, so that no copy of them all is made."""
        names = self._found(names)
        cuts = row_blocks(len(names), len(self.table))
        return ((cut, self.table.numbers(names[cut])) for cut in cuts)

    def _found(self, names: Sequence[str]) -> Sequence[str]:
        """These columns as the table spells them."""
        known = self.table.positions
        if self.learning or all(map(known.__contains__, names)):
            return names
        names = blocks.respelt(names, self.table.names)
        if absent := [name for name in names if name not in known]:
            raise self.absent(absent)
        return names

    def absent(self, names: Sequence[str]) -> PcrplsError:
        hint = did_you_mean(names[0], self.table.variables) if len(names) == 1 else ""
        if len(names) >= 8 and numbered(names):
            hint = blocks.OTHER_GRID
        return PcrplsError(f"the new data has no column named {quoted(names)}.{hint}")

    def suggestion(self, name: str) -> str:
        return did_you_mean(name, [*self.env, *self.table.block_names, *self.table.variables])


def check_row_order(given: object, name: str, index: pd.Index) -> None:
    """Rows are matched by position, so refuse the table's own labels in another order."""
    if not isinstance(given, pd.Series | pd.DataFrame):
        return
    if not given.index.equals(index) and index.isin(given.index).all():
        raise PcrplsError(
            f"{name} is a {type(given).__name__} whose rows are in another order than the data's. "
            f"To match them by label, give {name}.loc[data.index]; by position, {name}.to_numpy()."
        )


def from_python(given: Any, name: str) -> Value:
    """A scalar, sequence or array as a value."""
    if isinstance(given, set | frozenset | range):
        given = list(given)
    return as_table({name: given}).value(name)


@dataclass(frozen=True)
class OwnCall:
    """A call of a function from `env`. An argument is (keyword, value, varies by row)."""

    name: str
    function: Callable[..., Any]
    arguments: Sequence[tuple[str | None, RValue, bool]]

    def value(self, rows: slice = slice(None)) -> Value:
        given = [(key, _received(value, varies, rows)) for key, value, varies in self.arguments]
        positional = [value for key, value in given if not key]
        try:
            result = self.function(*positional, **{key: value for key, value in given if key})
        except Exception as error:
            raise UnusableError(f"{self.name} raised {error!r}.") from error
        value = from_python(result, self.name)
        for _, block, _ in self.arguments:
            # The function got a bare array, so the axis and its gaps are put back.
            if not (isinstance(block, Numbers) and isinstance(value, Numbers)):
                continue
            if block.pieces is not None and value.values.shape[1:] == block.values.shape[1:]:
                return replace(value, labels=value.labels or block.labels, pieces=block.pieces)
        return value

    def reads_other_rows(self, whole: Value) -> bool:
        """Whether the later rows get other values when they are given alone, as ranks do."""
        later = slice(len(whole) // 2, None)
        try:
            alone, among_all = self.value(later), whole.take(later)
        except PcrplsError:
            return True
        if isinstance(alone, Factor) and isinstance(among_all, Factor):
            return not np.array_equal(alone.texts, among_all.texts)
        if isinstance(alone, Numbers) and isinstance(among_all, Numbers):
            a, b = alone.matrix, among_all.matrix
            rounding = 1e-6 * np.abs(b).max(initial=0, where=np.isfinite(b))
            return a.shape != b.shape or not np.allclose(a, b, 0, rounding, equal_nan=True)
        return not alone.missing.all()


def _received(value: RValue, varies: bool, rows: slice) -> Any:
    """A column as a new array, and a single constant as Python's own number or text."""
    if varies and isinstance(value, Numbers | Factor):
        return _array(value.take(rows))
    if np.size(given := _array(value)) != 1:
        return given
    single = np.asarray(given).item()
    return int(single) if isinstance(single, float) and single.is_integer() else single


def _array(value: RValue) -> Any:
    if isinstance(value, Numbers):
        is_flags = value.kind == "logical" and not value.missing.any()
        return value.values.astype(bool if is_flags else float)
    if isinstance(value, Factor):
        return value.texts
    return value and {name: _array(item) for name, item in value.items()}
