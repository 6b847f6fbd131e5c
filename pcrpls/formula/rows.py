"""Which rows a fit uses, and with what weight."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.table import DataTable
from pcrpls.data.values import Numbers, Value
from pcrpls.errors import PcrplsError
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.scope import Scope, check_row_order, from_python
from pcrpls.formula.syntax import backticked, fail_at, names_in


def chosen_rows(subset: Any, table: DataTable, env: Mapping[str, Any]) -> Ints:
    """The positions that `subset` stands for. As in R, a missing condition is not met."""
    count = len(table)
    if subset is None or isinstance(subset, slice):
        return np.arange(count)[subset or slice(None)]
    if isinstance(subset, str):
        condition = _condition(subset, table, env)
        return np.flatnonzero(_one_column(condition, "subset") == 1)
    value = from_python(subset, "subset")
    if value.kind == "logical":
        return np.flatnonzero(_for_each_row(subset, "subset", table) == 1)
    if value.kind != "number" or np.isscalar(subset):
        raise PcrplsError("subset must be a boolean mask, a list of positions, or a condition.")
    if isinstance(subset, pd.Index):
        _check_not_labels(subset, table.index)
    return _positions(_one_column(value, "subset"), count)


def _condition(text: str, table: DataTable, env: Mapping[str, Any]) -> Value:
    is_of_columns = text in table.positions or names_in(parse_expression(text))
    if not is_of_columns or (condition := _evaluated(text, table, env)).kind != "logical":
        fail_at(
            text,
            (0, len(text)),
            "subset must be a condition, such as age > 30. "
            "For positions, give a list or a range, counting from 0.",
        )
    return condition


def _check_not_labels(subset: pd.Index, index: pd.Index) -> None:
    """An index such as `train.index` holds labels, which need not be the rows' positions."""
    if index.nlevels > 1 or not subset.isin(index).all():
        return
    if not index.is_unique or (index.get_indexer(subset) != subset).any():
        raise PcrplsError(
            "subset is an index of row labels, and these differ from the rows' positions. "
            "By label, give data.index.isin(subset); by position, subset.to_numpy()."
        )


def _positions(numbers: Floats, count: int) -> Ints:
    if (wrong := ~((numbers >= 0) & (numbers < count) & (np.floor(numbers) == numbers))).any():
        raise PcrplsError(
            f"subset holds {numbers[wrong][0]:g}, but positions are whole numbers from 0 to "
            f"{count - 1}. To leave rows out, give a boolean mask."
        )
    if len(numbers) == count > 2 and numbers.max() <= 1:
        raise PcrplsError(
            "subset holds only 0 and 1, which as positions would repeat two rows. "
            "For a mask, convert it with .astype(bool)."
        )
    return numbers.astype(int)


def row_weights(weights: Any, table: DataTable, env: Mapping[str, Any]) -> Floats | None:
    """A weight for each row of the table, from a column's name, an expression or an array."""
    if weights is None:
        return None
    if isinstance(weights, str):
        return _one_column(_evaluated(weights, table, env), "weights").copy()
    return _for_each_row(weights, "weights", table)


def check_weights(weights: Floats, given: Any, index: pd.Index) -> None:
    name = f"the weights {given!r}" if isinstance(given, str) else "the weights"
    if (wrong := (weights < 0) | np.isinf(weights)).any():
        raise PcrplsError(
            f"{name} must not be negative or infinite, but row {index[int(wrong.argmax())]} "
            f"has {weights[wrong][0]:g}."
        )


def _evaluated(text: str, table: DataTable, env: Mapping[str, Any]) -> Value:
    text = backticked(text) if text in table.positions else text
    return Interpreter(Scope(table, env), text).column(parse_expression(text))[0]


def _for_each_row(given: Any, name: str, table: DataTable) -> Floats:
    """An array's numbers, which are matched to the rows by position."""
    if np.ndim(given) == 0 or len(given) != len(table):
        found = len(given) if np.ndim(given) else 1
        raise PcrplsError(f"{name} has {found} entries, but the data has {len(table)} rows.")
    check_row_order(given, name, table.index)
    return _one_column(from_python(given, name), name)


def _one_column(value: Value, name: str) -> Floats:
    if not isinstance(value, Numbers) or value.matrix.shape[1] != 1:
        raise PcrplsError(f"{name} must be one column of numbers.")
    return value.values.ravel()
