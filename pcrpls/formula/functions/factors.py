"""Making factors, and turning them back into numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pcrpls.data.columns import converted
from pcrpls.data.values import Contrasts, Factor, Numbers, Value
from pcrpls.errors import did_you_mean, quoted
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    flag,
    labels_of,
    some_value,
    texts,
    vector,
    whole,
)
from pcrpls.formula.functions.dates import in_units
from pcrpls.formula.functions.entry import ChunkedFit, Function, Learned, TransformSpec
from pcrpls.formula.functions.sketches import Distinct
from pcrpls.formula.syntax import Call, Node

_TRUE, _NA = (Numbers(np.array([value]), "logical") for value in (1.0, np.nan))


def check_levels(value: Factor, known: Sequence[str], ignored: Sequence[str] = ()) -> None:
    """Refuse a label that is neither known nor to be ignored."""
    unseen = (value.with_levels([*known, *ignored]).codes < 0) & ~value.missing
    if unseen.any():
        row = int(unseen.argmax())
        raise UnusableError(
            f"the known levels are {quoted(known, 20)}, but there is a new one, "
            f"{value.levels[value.codes[row]]!r},",
            row,
        )


def factor(
    x: RValue,
    levels: RValue = None,
    labels: RValue = None,
    exclude: RValue = _NA,
    ordered: RValue = None,
) -> Learned:
    """Given both `levels` and `exclude`, as it is for new rows, any other label is an error."""
    if exclude is None:
        raise UnusableError('NA cannot be a level. Label it, as in ifelse(is.na(x), "none", x).')
    given, excluded = labels_of(x), texts(exclude, "exclude")
    known = given.used_levels if levels is None else texts(levels, "levels")
    known = [level for level in known if level not in excluded]
    if len(set(known)) < len(known):
        raise UnusableError("levels must all be different.")
    if levels is not None and exclude is not _NA:
        check_levels(given, known, excluded)
    is_ordered = flag(ordered, "ordered", given.kind == "ordered")
    result = Factor(
        given.with_levels(known).codes, tuple(known), "ordered" if is_ordered else "factor"
    )
    left_out = [None, *sorted({*given.used_levels, *excluded} - {*known})]
    learned: dict[str, object] = {"levels": known, "exclude": left_out, "ordered": is_ordered}
    if labels is not None:
        learned["labels"] = names = level_names(labels, len(known))
        result = replace(result, levels=tuple(names)).with_levels(list(dict.fromkeys(names)))
    return Learned(result, learned, function="factor")


def level_names(labels: RValue, count: int) -> list[str]:
    names = texts(labels, "labels")
    if len(names) == 1 < count:
        return [f"{names[0]}{k + 1}" for k in range(count)]
    if len(names) != count:
        raise UnusableError(f"there are {count} levels, but {len(names)} labels.")
    return names


def ordered(x: RValue, levels: RValue = None, labels: RValue = None) -> Learned:
    return factor(x, levels, labels, ordered=_TRUE)


def as_factor_(x: RValue) -> Learned:
    given = labels_of(x)
    result = factor(x, None if given.kind == "text" else Factor.of_text(given.levels))
    return with_contrast(result, given.contrast)


def with_contrast(result: Learned, contrast: str | Contrasts | None) -> Learned:
    assert isinstance(result.value, Factor)
    return replace(result, value=replace(result.value, contrast=contrast))


def relevel(x: RValue, ref: RValue) -> Learned:
    given = labels_of(x)
    if given.kind == "ordered":
        raise UnusableError("an ordered factor has no reference level.")
    if isinstance(ref, Numbers):
        first = given.levels[whole(ref, "ref, as a position,", 1, 1, len(given.levels)) - 1]
    else:
        first = one_level(given, ref)
    return starting_at(given, first)


def one_level(given: Factor, ref: RValue) -> str:
    named = texts(ref, "ref")
    if len(named) != 1 or named[0] not in given.levels:
        hint = did_you_mean(named[0], given.levels) if named else ""
        raise UnusableError(f"the reference must be one of {quoted(given.levels, 20)}.{hint}")
    return named[0]


def starting_at(given: Factor, first: str) -> Learned:
    return factor(given, Factor.of_text([first, *(lv for lv in given.levels if lv != first)]))


def droplevels(x: RValue, exclude: RValue = _NA) -> Learned:
    return factor(x, exclude=exclude)


_STATISTICS = {"sd": "std", "length": "size"} | {
    name: name for name in ["mean", "median", "sum", "min", "max", "var"]
}


def reorder(
    x: RValue,
    X: RValue,  # noqa: N803
    fun: RValue = None,
    *,
    order: RValue = None,
    decreasing: RValue = None,
    na_rm: RValue = None,
) -> Learned:
    """Put the levels in the order of a statistic of X. A level whose statistic is NA comes last."""
    given, scores = labels_of(x), vector(X, "X")
    statistic = "mean" if fun is None else "".join(texts(fun, "FUN"))
    if statistic not in _STATISTICS or len(scores) != len(given):
        raise UnusableError(f"X must be a column, and FUN one of {quoted(_STATISTICS)}.")
    found = pd.Series(scores).groupby(given.codes).agg(_STATISTICS[statistic]).astype(float)
    if not flag(na_rm, "na.rm") and statistic != "length":
        found[np.unique(given.codes[np.isnan(scores)])] = np.nan
    ranked = (-found if flag(decreasing, "decreasing") else found).sort_values(kind="stable")
    levels = [given.levels[code] for code in ranked.index if code >= 0]
    return factor(given, Factor.of_text(levels), ordered=order)


def as_numeric(x: RValue, *, units: RValue = None) -> Value | Learned:
    """Text is read as numbers. As in R, a factor gives the positions of its levels."""
    value = some_value(x)
    if units is not None:
        return in_units(value, units)
    if isinstance(value, Numbers):
        return Numbers(value.values, labels=value.labels, pieces=value.pieces)
    if value.kind == "text":
        return converted(value, "number", "given")
    positions = Numbers(value.per_level(range(1, len(value.levels) + 1)))
    learned = {"levels": value.levels, "exclude": [None]}
    return Learned(positions, learned, function="factor", around="as.numeric")


def as_integer(x: RValue) -> Value | Learned:
    value = as_numeric(x)
    return replace(value, values=np.trunc(value.values)) if isinstance(value, Numbers) else value


def unclass(x: RValue) -> Value | Learned:
    """A factor's codes and a date's number. Text stays text."""
    if some_value(x).kind == "text":
        return Learned(labels_of(x), {}, function="as.character")
    return as_numeric(x) if some_value(x).kind != "logical" else some_value(x)


def interaction(
    *values: RValue, drop: RValue = None, sep: RValue = None, lex_order: RValue = None
) -> Factor:
    """One level for each combination that occurs. Unless `lex_order`, the first changes fastest."""
    way = 1 if flag(lex_order, "lex.order") else -1
    parts = [labels_of(value) for value in values]
    if len({len(part) for part in parts}) != 1:
        raise UnusableError("it needs columns, all of one length.")
    codes = np.column_stack([part.codes for part in parts[::way]])
    complete = (codes >= 0).all(axis=1)
    found, inverse = np.unique(codes[complete], axis=0, return_inverse=True)
    joint = "." if sep is None else "".join(texts(sep, "sep"))
    names = [
        joint.join(p.levels[k] for p, k in zip(parts, row[::way], strict=True)) for row in found
    ]
    if len(set(names)) < len(names):
        raise UnusableError("two combinations would get the same label. Write a:b instead.")
    combined = np.full(len(codes), -1)
    combined[complete] = inverse.ravel()
    return Factor(combined, tuple(names))


def _distinct(spec: TransformSpec, values: list[Value]) -> list[Distinct]:
    return [Distinct.of(values[0], str(spec.inputs[0]))]


def _distinct_if_factor(spec: TransformSpec, values: list[Value]) -> list[Distinct]:
    is_factor = values[0].kind in {"factor", "ordered"}
    return _distinct(spec, [values[0] if is_factor else values[0].take(slice(0))])


def _has_levels(given: Mapping[str, Node]) -> bool:
    return "levels" in given or "labels" not in given


def _has_codes(given: Mapping[str, Node]) -> bool:
    match given["x"]:
        case Call("factor" | "as.factor" | "ordered" as name, arguments):
            return "levels" in FUNCTIONS[name].bound(arguments)
    return True


BY_LEVELS = ChunkedFit(_distinct, lambda spec, found: spec.on(found[0].value))
_CODES = Function(
    as_numeric,
    is_settled=_has_codes,
    chunked=BY_LEVELS._replace(gather=_distinct_if_factor),
    r_takes_codes=True,
)
FUNCTIONS: dict[str, Function] = {
    "factor": Function(factor, is_settled=_has_levels, chunked=BY_LEVELS, r_takes_dates=True),
    "ordered": Function(ordered, is_settled=_has_levels, chunked=BY_LEVELS),
    "as.factor": Function(as_factor_, chunked=BY_LEVELS),
    "as.ordered": Function(ordered, chunked=BY_LEVELS),
    "relevel": Function(relevel, chunked=BY_LEVELS),
    "droplevels": Function(droplevels, chunked=BY_LEVELS),
    "reorder": Function(
        reorder,
        words=("fun", _STATISTICS),
        is_settled=lambda _: False,
        chunked="Give the order, as in factor(x, levels = c(...)).",
        r_needs_constants=True,
    ),
    "as.numeric": _CODES,
    "as.double": _CODES,
    "as.integer": replace(_CODES, compute=as_integer),
    "unclass": replace(_CODES, compute=unclass, r_needs_constants=True),
    "interaction": Function(interaction, chunked="Write a:b.", r_takes_dates=True),
}
