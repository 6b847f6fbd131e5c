"""From a formula and a table to the rows that a model fits, in R's order of steps."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.data.table import DataTable, as_table
from pcrpls.data.values import Numbers, Value
from pcrpls.errors import PcrplsError, quoted, warn
from pcrpls.formula.blocks import DOT
from pcrpls.formula.design import check_finite
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.learn import Learner, Response, are_all
from pcrpls.formula.parser import parse_expression, parse_formula
from pcrpls.formula.scope import Scope, check_row_order, from_python
from pcrpls.formula.syntax import backticked, fail_at, names_in


def build_frame(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
    reserved: Collection[str] = (),
    response: Response = "numbers",
    keep_missing_predictors: bool = False,
    smooths: bool = False,
) -> ModelFrame:
    """Evaluate the variables, choose the subset, drop incomplete rows, and code the terms.

    The dot leaves out the `reserved` columns, and that of the weights.
    """
    if parse_formula(formula).response is None and response not in {"none", "ignored"}:
        fail_at(formula, (0, 1), "the formula needs a response before the '~'.")
    if not isinstance(env, Mapping | None):
        raise PcrplsError(f"env must be a dict of names and values, not {type(env).__name__}.")
    table, env = as_table(data), env or {}
    if not len(table):
        raise PcrplsError("the data has no rows.")
    all_weights, chosen = row_weights(weights, table, env), chosen_rows(subset, table, env)
    if not len(chosen):
        raise PcrplsError("no rows are left: the subset chooses none.")
    reserved = [*reserved, *([weights] * isinstance(weights, str))]
    learner = Learner(formula, table, env, reserved, smooths, response == "ignored")

    learner.interpreter.check_spectra(chosen)
    table = learner.scope.table
    missing = _MissingValues(learner, all_weights, chosen, keep_missing_predictors)
    with learner.interpreter.blaming(learner.formula):
        kept = missing.complete_rows(na_action)
    rows, index = chosen[kept], table.index[chosen[kept]]
    design, values = learner.design(rows, response)
    x = design.matrix(values, learner.scope, None if are_all(rows, len(table)) else rows)
    if missing.may_be_infinite:
        with learner.interpreter.blaming(learner.formula.right):
            check_finite(x, design.columns, index)

    y: Floats = np.zeros((len(rows), 0))
    if learner.outcome is not None and design.outcome is not None:
        y = design.response_matrix(learner.outcome.value.take(rows))
    w = None if all_weights is None else all_weights[rows]
    if w is not None:
        check_weights(w, weights, index)
        if not w.any():
            raise PcrplsError("no rows are left: the weights are all zero.")

    if given := [name for name in design.kinds if name not in table and name != DOT]:
        table = table.with_columns({name: env[name] for name in given})
    x = x.view()
    x.flags.writeable = False
    offset, selected = design.offset(values), table.index[chosen]
    return ModelFrame(design, x, y, offset, w, selected, kept, table, rows, len(table))


class _MissingValues:
    """Where values are missing among the chosen rows, variable by variable."""

    def __init__(
        self, learner: Learner, weights: Floats | None, chosen: Ints, keep_predictors: bool
    ) -> None:
        self._index = learner.scope.table.index[chosen]
        needed = {} if weights is None else {"weights": np.isnan(weights)}
        if learner.outcome is not None:
            needed[str(learner.outcome.node)] = learner.outcome.value.missing
        predictors, subtracted = dict[str, Bools](), dict[str, Bools]()
        for j, evaluated in learner.evaluated.items():
            role = needed if j in learner.terms.offsets else predictors
            (role if j in learner.used else subtracted)[str(evaluated.node)] = (
                evaluated.value.missing
            )
        for role, used in (predictors, True), (subtracted, False):
            names = learner.plain_names(j for j in learner.plain if (j in learner.used) == used)
            role.update(missing_in_columns(learner.scope, names))
        self.may_be_infinite = bool(predictors)
        self._needed = _among(needed if keep_predictors else needed | predictors, chosen)
        self._subtracted = _among({} if keep_predictors else subtracted, chosen)

    def complete_rows(self, na_action: str) -> Bools:
        found_in = self._needed | self._subtracted
        dropped = self._any(found_in)
        if dropped.any() and na_action == "fail":
            row = int(dropped.argmax())
            name = next(name for name, missing in found_in.items() if missing[row])
            raise PcrplsError(
                f'{name!r} is missing in row {self._index[row]}, and na_action is "fail". '
                f"In all, {dropped.sum()} of {len(dropped)} rows are incomplete."
            )
        if dropped.all():
            worst = max(found_in, key=lambda name: int(found_in[name].sum()))
            raise PcrplsError(
                f"no rows are left: each of the {len(dropped)} has a missing value, "
                f"{found_in[worst].sum()} of them in {worst!r}."
            )
        if needless := int((dropped & ~self._any(self._needed)).sum()):
            warn(
                f"{needless} rows are dropped only for values missing in "
                f"{quoted(self._subtracted)}, which the formula subtracts. That is R's rule. "
                "To keep the rows, take the column out of the data."
            )
        return ~dropped

    def _any(self, found_in: Mapping[str, Bools]) -> Bools:
        found = np.zeros(len(self._index), bool)
        for missing in found_in.values():
            found |= missing
        return found


def missing_in_columns(scope: Scope, names: Sequence[str]) -> Iterator[tuple[str, Bools]]:
    """The missing rows of each numeric column that holds anything but finite numbers."""
    for cut, block in scope.number_blocks(names):
        # A column's sum is finite only if all its cells are, and one product gives every sum.
        with np.errstate(all="ignore"):
            suspects = np.flatnonzero(~np.isfinite(np.ones(len(block)) @ block))
        yield from ((names[cut.start + j], np.isnan(block[:, j])) for j in suspects.tolist())


def _among(missing: Mapping[str, Bools], chosen: Ints) -> dict[str, Bools]:
    return {name: rows[chosen] for name, rows in missing.items() if rows.any()}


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
