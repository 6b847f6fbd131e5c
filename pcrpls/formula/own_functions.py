"""Calls a function that the user gave in `env`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcrpls.data.values import Factor, Numbers, Value
from pcrpls.errors import PcrplsError
from pcrpls.formula.functions.arguments import RValue, UnusableError
from pcrpls.formula.scope import from_python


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
