"""Building vectors and matrices, and picking from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pcrpls.arrays import Ints
from pcrpls.data.values import Factor, Numbers, Value, as_factor
from pcrpls.errors import did_you_mean
from pcrpls.formula.axis import pieces_by_spacing, split_further
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    check_size,
    common_rows,
    constants,
    flag,
    numbers,
    some_value,
    whole,
)
from pcrpls.formula.functions.dates import (
    as_shift,
    calendar_steps,
    dated_like,
    in_one_unit,
    is_moment,
)
from pcrpls.formula.functions.entry import Function
from pcrpls.formula.functions.mathematics import MOST_IN_SEQUENCE, cellwise, sequence
from pcrpls.formula.syntax import Keyword

_MOST_DATES = 10_000


def identity(x: RValue) -> Value:
    return some_value(x)


def as_matrix(x: RValue) -> Value:
    """A block is a matrix already."""
    if isinstance(x, Factor):
        raise UnusableError("a matrix must hold numbers. Use the factor as it is.")
    return some_value(x)


def combine(*values: RValue) -> Value | None:
    """R's `c`: dates if the first part is, and else text if any part is."""
    parts = [some_value(value, "each part") for value in values if value is not None]
    if not parts:
        return None
    parts = in_one_unit(*parts) if is_moment(parts[0]) else parts
    if any(isinstance(part, Factor) for part in parts):
        return Factor.of_text(np.concatenate([as_factor(part).texts for part in parts]))
    kinds = {part.kind for part in parts}
    joined = np.concatenate([numbers(part).ravel(order="F") for part in parts])
    if len(kinds) == 1 and isinstance(first := parts[0], Numbers):
        return Numbers(joined, first.kind, zone=first.zone, is_duration=first.is_duration)
    return dated_like(parts[0], Numbers(joined))


def named_list(*values: RValue, _names: Sequence[str]) -> dict[str, RValue]:
    return {name or str(k + 1): v for k, (name, v) in enumerate(zip(_names, values, strict=True))}


def cbind(*values: RValue, _names: Sequence[str]) -> Numbers:
    parts = [some_value(value, "each part") for value in values]
    if not parts:
        raise UnusableError("there is nothing to bind.")
    rows, blocks, labels = common_rows(*parts), [], list[str]()
    check_size(rows, sum(p.matrix.shape[1] for p in parts if isinstance(p, Numbers)))
    for name, part in zip(_names, parts, strict=True):
        if not isinstance(part, Numbers):
            raise UnusableError(f"{name or 'each part'} must be numbers, not labels.")
        width = part.matrix.shape[1]
        blocks.append(np.broadcast_to(part.matrix, (rows, width)))
        labels += [name] if part.values.ndim == 1 else part.labels or [""] * width
    bound = Numbers(np.hstack(blocks), labels=tuple(labels) if any(labels) else None)
    given = [part.pieces for part in parts if isinstance(part, Numbers)]
    if all(pieces is None for pieces in given):
        return bound
    widths = [block.shape[1] for block in blocks]
    each = [np.zeros(w, int) if p is None else p for p, w in zip(given, widths, strict=True)]
    origins = np.repeat(np.arange(len(widths)), widths)
    return replace(bound, pieces=split_further(np.concatenate(each), origins))


def ifelse(test: RValue, yes: RValue, no: RValue) -> Value:
    def choose(test: Any, yes: Any, no: Any) -> Any:
        return np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no))

    a, b = some_value(yes, "yes"), some_value(no, "no")
    if isinstance(a, Numbers) and isinstance(b, Numbers):
        kind = a.kind if a.kind == b.kind else "number"
        a, b = in_one_unit(a, b) if kind != "number" else [a, b]
        return replace(cellwise(choose, test, a, b, kind=kind), zone=getattr(a, "zone", None))
    levels = list(dict.fromkeys(as_factor(a).levels + as_factor(b).levels))
    codes = [Numbers(as_factor(side).with_levels(levels).codes.astype(float)) for side in (a, b)]
    chosen = np.nan_to_num(cellwise(choose, test, *codes).values.ravel(), nan=-1).astype(int)
    return Factor.of_text(Factor(chosen, tuple(levels)).texts)


def seq(from_: RValue, to: RValue, by: RValue = None, length_out: RValue = None) -> Numbers:
    start, end = in_one_unit(some_value(from_, "from"), some_value(to, "to"))
    first, last = constants(start, "from", 1)[0], constants(end, "to", 1)[0]
    if length_out is not None:
        if by is not None:
            raise UnusableError("give by or length.out, not both.")
        count = whole(length_out, "length.out", 1, 1, MOST_IN_SEQUENCE)
        return dated_like(start, Numbers(np.linspace(first, last, count)))
    if is_moment(start) and isinstance(by, Factor):
        return dated_like(start, Numbers(calendar_steps(start, end, by, _MOST_DATES)))
    by = as_shift(start, by) or by
    step = (1 if last >= first else -1) if by is None else constants(by, "by", 1)[0]
    return dated_like(start, sequence(first, last, step))


def index(x: RValue, i: RValue = None, j: RValue = None, *, drop: RValue = None) -> Value:
    """`X[, columns]` or `v[positions]`, counting from 1. Negative positions are left out."""
    value = some_value(x)
    if not isinstance(value, Numbers) or value.values.ndim == 1:
        if j is not None:
            raise UnusableError("this is one column, so it has no columns to pick.")
        return value.take(_positions(i, [""] * len(value)))
    if i is not None:
        raise UnusableError("pick a block's columns as in X[, 1:10], and rows with subset=.")
    chosen = _positions(j, value.labels or [""] * value.values.shape[1])
    if len(chosen) == 1 and flag(drop, "drop", True):
        return Numbers(value.values[:, chosen[0]], value.kind)
    labels = value.labels and tuple(value.labels[k] for k in chosen)
    pieces = value.pieces
    if pieces is not None:
        pieces = split_further(pieces[chosen], pieces_by_spacing(chosen + 0.0))
    return Numbers(value.values[:, chosen], value.kind, labels, pieces=pieces)


def _positions(which: RValue, labels: Sequence[str]) -> Ints:
    count = len(labels)
    if isinstance(which, Factor):
        known = {label: k for k, label in enumerate(labels)}
        if unknown := [str(text) for text in which.texts if text not in known]:
            raise UnusableError(
                f"no column is named {unknown[0]!r}.{did_you_mean(unknown[0], known)}"
            )
        return np.array([known[text] for text in which.texts])
    wanted = np.arange(1.0, count + 1) if which is None else constants(which, "the index")
    if isinstance(which, Numbers) and which.kind == "logical":
        wanted = np.flatnonzero(constants(which, "a logical index", count)) + 1.0
    if (wanted % 1).any() or np.abs(wanted).max(initial=0) > count or len({*np.sign(wanted)}) != 1:
        raise UnusableError(f"positions must be whole numbers from 1 to {count}, all of one sign.")
    if wanted[0] == 0:
        raise UnusableError("positions count from 1, as in R.")
    positions = np.abs(wanted).astype(int) - 1
    return positions if wanted[0] > 0 else np.delete(np.arange(count), positions)


def _across(operation: Callable[..., Any]) -> Callable[..., Numbers]:
    def function(x: RValue) -> Numbers:
        return Numbers(operation(Numbers(numbers(x)).matrix, axis=1))

    return function


_NO_COLUMNS = "Give it numbers, not columns."
FUNCTIONS = {
    "I": Function(identity),
    "offset": Function(identity),
    "as.matrix": Function(as_matrix),
    "c": Function(combine, chunked=_NO_COLUMNS, r_takes_codes=True),
    "list": Function(named_list, chunked=_NO_COLUMNS),
    "seq": Function(seq, chunked=_NO_COLUMNS),
    "cbind": Function(cbind),
    "ifelse": Function(ifelse, r_takes_codes=True),
    "[": Function(index, is_settled=lambda given: given.get("i", Keyword("")) == Keyword("")),
    "rowSums": Function(_across(np.sum)),
    "rowMeans": Function(_across(np.mean)),
}
