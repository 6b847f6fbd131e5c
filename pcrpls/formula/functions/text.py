"""Text: making it from other values, and reading logical values from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pcrpls.data.values import Factor, Numbers, Value
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    common_rows,
    labels_of,
    some_value,
    texts,
    whole,
)
from pcrpls.formula.functions.entry import Function
from pcrpls.formula.functions.mathematics import cellwise

_TRUTH = {"T": 1.0, "F": 0.0} | {
    spelling(word): float(word == "true")
    for word in ("true", "false")
    for spelling in (str.lower, str.title, str.upper)
}


def _each_label(x: RValue, change: Callable[[str], str]) -> Factor:
    given = labels_of(x)
    return Factor.of_text(replace(given, levels=tuple(map(change, given.levels))).texts)


def as_character(x: RValue) -> Factor:
    return _each_label(x, str)


def toupper(x: RValue) -> Factor:
    return _each_label(x, str.upper)


def tolower(x: RValue) -> Factor:
    return _each_label(x, str.lower)


def substr(x: RValue, start: RValue, stop: RValue) -> Factor:
    first, last = whole(start, "start", 1, 0, 10**9), whole(stop, "stop", 1, 0, 10**9)
    return _each_label(x, lambda label: label[max(first - 1, 0) : last])


def paste(*values: RValue, sep: RValue = None, _names: Sequence[str] = ()) -> Factor:
    """As in R, a missing value is pasted as the text NA."""
    parts = [labels_of(value) for value in values]
    if not parts or "collapse" in _names:
        raise UnusableError("it needs columns to join row by row, and takes no collapse.")
    rows, joint = common_rows(*parts), " " if sep is None else "".join(texts(sep, "sep"))
    columns = [np.broadcast_to(np.array([*p.levels, "NA"], object)[p.codes], rows) for p in parts]
    return Factor.of_text([joint.join(row) for row in zip(*columns, strict=True)])


def paste0(*values: RValue, _names: Sequence[str]) -> Factor:
    return paste(*values, sep=Factor.of_text([""]), _names=_names)


def as_logical(x: RValue) -> Numbers:
    if isinstance(x, Factor):
        return Numbers(x.per_level(_TRUTH.get(level, np.nan) for level in x.levels), "logical")
    return cellwise(lambda values: np.abs(np.sign(values)), x, kind="logical")


def as_vector(x: RValue) -> Value:
    """A factor's labels, a date's number, or a matrix's cells."""
    value = some_value(x)
    if isinstance(value, Factor):
        return as_character(value)
    return Numbers(value.values.ravel("F"), "logical" if value.kind == "logical" else "number")


FUNCTIONS = {
    "as.character": Function(as_character, r_takes_dates=True),
    "toupper": Function(toupper),
    "tolower": Function(tolower),
    "substr": Function(substr, r_takes_dates=True),
    "paste": Function(paste, r_takes_dates=True),
    "paste0": Function(paste0, r_takes_dates=True),
    "as.logical": Function(as_logical, warns_of_nan=True),
    "as.vector": Function(as_vector),
}
