"""A fit's call made again: with another formula, other keywords or fewer rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools
from pcrpls.data.contrasts import store_contrasts, stored_contrasts
from pcrpls.data.table import DataTable, as_table, is_partitioned
from pcrpls.data.values import Contrasts
from pcrpls.errors import PcrplsError, did_you_mean
from pcrpls.formula.build import chosen_rows
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.parser import parse_formula
from pcrpls.formula.source import FROM_R, PER_ROW, ModelCall
from pcrpls.formula.syntax import backticked, deparse, names_in
from pcrpls.formula.terms import bare_names
from pcrpls.formula.update import updated_formula
from pcrpls.registry import columns_named, keyword_rules, model_named
from pcrpls.resampling.rrandom import RRandom
from pcrpls.resampling.segments import by_label
from pcrpls.results.state import State

_STREAM = re.compile(r"RRandom\((-?\d+)(?:, '(\w+)')?\)(?: after (\d+) draws)?")
_SETS = "set of replicates"


class Rerun(NamedTuple):
    """All that a model function takes."""

    function: Callable[..., Any]
    formula: str
    data: Any
    keywords: dict[str, Any]

    def fit(self) -> Any:
        return self.function(self.formula, self.data, **self.keywords)


def rerun(state: State, formula: str | None, data: Any, changes: Mapping[str, Any]) -> Rerun:
    """The fit's own call, with these changes. A keyword that is None goes back to its default."""
    state.check_as_fitted("fitting again")
    source, call, frame = state.source, state.source.call, state.source.frame
    if data is None and frame is None:
        raise PcrplsError(
            "this needs the training rows, and the fit does not hold them: it was saved without "
            "them, or made from partitioned data. Give the table to update(data=...)."
        )
    withdrawn = {FROM_R, *changes}
    for name, rule in keyword_rules(call.function).items():
        if name in changes and str(changes[name]).lower() != (rule.except_for or "").lower():
            withdrawn.update(rule.replaces)
    # Where a fit has more measures of its tuning than parameters, as with lam and df, one is given.
    measures = {parameter.name for parameter in state.tuning if not parameter.whole}
    if measures & changes.keys() and len(state.tuning) > len(state.method.parameters):
        withdrawn |= measures
    keywords: dict[str, Any] = {k: v for k, v in call.options.items() if k not in withdrawn}
    for name in [name for name, value in keywords.items() if value == PER_ROW]:
        if frame is None or (data is not None and not _same_rows(data, frame)):
            raise PcrplsError(
                f"{name} was given row by row, or in R, and is not known for these rows. "
                f"Give {name} again, or {name}=None."
            )
        keywords[name] = _per_row(state, name)
    if found := _STREAM.fullmatch(str(keywords.get("seed"))):
        keywords["seed"] = RRandom(int(found[1]), found[2] or "Rejection")
        keywords["seed"].runif(int(found[3] or 0))
    keywords |= {name: value for name, value in changes.items() if value is not None}
    keywords["env"] = {**source.design.functions, **source.env, **keywords.get("env", {})}
    text = call.formula if formula is None else updated_formula(state.design, formula)
    if data is not None and FROM_R in call.options and not is_partitioned(data):
        data = _with_contrasts(as_table(data), state.design.stored_contrasts)
    data = state.frame.table if data is None else data
    before, after = (columns_named(call.function, given) for given in (call.options, keywords))
    if freed := set(before) - set(after):
        text = _dot_without(text, freed, data.columns if is_partitioned(data) else as_table(data))
    return Rerun(model_named(call.function), text, data, keywords)


def _with_contrasts(table: DataTable, contrasts: Mapping[str, str | Contrasts]) -> DataTable:
    """R takes contrasts from the call or the session too, and no new table has those."""
    table = replace(table, frame=table.frame.copy(deep=False))
    for name, contrast in contrasts.items():
        if stored_contrasts(table.frame, name) is None:
            store_contrasts(table.frame, name, contrast)
    return table


def _dot_without(formula: str, names: set[str], columns: pd.Index | DataTable) -> str:
    """Weights or fold labels must not turn into predictors when their keyword is withdrawn."""
    parsed = parse_formula(formula)
    if "." not in bare_names(parsed.right):
        return formula
    written = {*names_in(parsed.right), *(names_in(parsed.response) if parsed.response else ())}
    if not (out := [backticked(name) for name in sorted(names - written) if name in columns]):
        return formula
    left = f"{deparse(parsed.response, exact=True)} " if parsed.response else ""
    return f"{left}~ " + " - ".join([deparse(parsed.right, exact=True), *out])


def _same_rows(data: Any, frame: ModelFrame) -> bool:
    return not is_partitioned(data) and as_table(data).index.equals(frame.table.index)


def _per_row(state: State, name: str) -> Any:
    frame = state.frame
    if name in state.source.per_row:
        return state.source.per_row[name]
    if name == "segments" and state.segments is not None:
        return list(state.segments)
    # A fit from R, or from version 1 of the archive, knows these for its own rows alone.
    if name == "subset":
        return frame.positions
    if name == "weights" and frame.weights is not None:
        weights = np.full(frame.table_rows, np.nan)
        weights[frame.positions] = frame.weights
        return weights
    raise PcrplsError(f"the fit does not hold its {name}. Give {name} again.")


def update(
    state: State, formula: str | None, data: Any, exclude: Any, changes: Mapping[str, Any]
) -> tuple[Any, dict[str, Any]]:
    again, call = rerun(state, formula, data, changes), state.source.call
    labels = list(exclude) if pd.api.types.is_list_like(exclude) else [exclude]
    labels = [] if exclude is None else labels
    if data is not None:
        return fit_without(again, labels, also=call.exclude)
    subset = changes.get("subset")
    if call.exclude and (isinstance(subset, slice) or np.asarray(subset).dtype.kind in "iuf"):
        raise PcrplsError(
            "rows have been excluded, so positions in subset could count with them or without. "
            "Give the whole table as data= too, or give a condition."
        )
    if "segments" not in changes and call.options.get("segments") == PER_ROW and labels:
        left = ~_labelled(state.frame.index, labels)
        again.keywords["segments"] = list(by_label(state.folds().segments.labels[left]))
    with own_table_advice():
        return fit_without(again, labels, before=call)


@contextmanager
def own_table_advice() -> Iterator[None]:
    """Explain a column that the user can see in the table, and that the fit does not hold."""
    try:
        yield
    except PcrplsError as error:
        if not str(error).startswith("no column is named"):
            raise
        raise type(error)(
            f"{error}\nA fit holds its table as it was at the call; after load or read_r, only "
            "the variables of its formula. For other columns, use update(data=...)."
        ) from None


def fit_without(
    call: Rerun, labels: Sequence[Any], also: Sequence[Any] = (), before: ModelCall | None = None
) -> tuple[Any, dict[str, Any]]:
    """Fit without the rows that have these `labels`, or those of `also`, which may be absent.

    The rows leave the table, so that nothing is learned from them, not even a basis or a mean.
    `before` is the call that has taken rows from this table already. Returns the fit, and what
    its call should record.
    """
    names, rows = (
        (before.exclude, np.array(before.excluded_rows, int)) if before else ((), np.zeros(0, int))
    )
    if labels or also:
        table = as_table(call.data)
        _check_labels(table.index, labels, names)
        out = _labelled(table.index, [*labels, *also])
        names += tuple(table.index[out].unique().tolist())
        rows = np.union1d(rows, np.delete(np.arange(len(out) + len(rows)), rows)[out])
        call = _on_rows(call, table, ~out)
    return call.fit(), {"exclude": names, "excluded_rows": tuple(rows.tolist())}


def _labelled(index: pd.Index, labels: Sequence[Any]) -> Bools:
    """A label may be given as it prints, which is how a command line gives it."""
    printed = [label for label in labels if isinstance(label, str)]
    found = index.to_flat_index().isin(labels)
    return found | index.to_flat_index().astype(str).isin(printed) if printed else found


def _check_labels(index: pd.Index, labels: Sequence[Any], gone: Sequence[Any]) -> None:
    if any(isinstance(label, bool | np.bool_) for label in labels):
        raise PcrplsError("exclude takes row labels, not a mask. Give data.index[mask].")
    for label in labels:
        if label not in gone and not _labelled(index, [label]).any():
            hint = did_you_mean(str(label), map(str, index.unique()[:10_000]))
            raise PcrplsError(
                f"exclude names the row {label!r}, and no row has that "
                f"label.{hint * isinstance(label, str)}"
            )


def _on_rows(call: Rerun, table: DataTable, keep: Bools) -> Rerun:
    """The call on some rows of its table, with everything that is given row by row cut to match."""

    def cut(value: Any) -> Any:
        by_row = (
            not isinstance(value, str) and hasattr(value, "__len__") and len(value) == len(keep)
        )
        return (value if hasattr(value, "shape") else np.asarray(value))[keep] if by_row else value

    keywords, count = dict(call.keywords), call.keywords.get("replicates")
    env = keywords.get("env") or {}
    chosen = chosen_rows(keywords.get("subset"), table, env)
    if not isinstance(keywords.get("subset"), str | None):
        keywords["subset"] = (keep.cumsum() - 1)[chosen[keep[chosen]]]
    if isinstance(count, int):
        # Sets of so many neighbours would shift after a gap, so each gets a label first.
        sets = np.full(len(keep), -1)
        sets[chosen] = np.arange(len(chosen)) // count
        table, keywords["replicates"] = table.with_columns({_SETS: sets}), _SETS
    for name, rule in keyword_rules(call.function.__name__).items():
        if rule.by_row and name in keywords:
            keywords[name] = cut(keywords[name])
    keywords["env"] = {name: cut(value) for name, value in env.items()}
    return call._replace(data=table.take(np.flatnonzero(keep)), keywords=keywords)
