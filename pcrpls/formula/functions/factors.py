"""Making factors, and turning them back into numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.columns import converted
from pcrpls.data.values import Factor, Numbers, Value, as_factor
from pcrpls.errors import did_you_mean, quoted, warn
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    flag,
    numbers,
    present,
    some_value,
    vector,
    whole,
)
from pcrpls.formula.functions.bases import from_range
from pcrpls.formula.functions.entry import ChunkedFit, Function, Learned, TransformSpec
from pcrpls.formula.functions.sketches import Distinct, pooled_moments
from pcrpls.formula.syntax import Call, Node, Number

MOST_INTERVALS = 10_000

_TRUE, _NA = (Numbers(np.array([value]), "logical") for value in (1.0, np.nan))


def _labelled(value: RValue, name: str = "x") -> Factor:
    value = some_value(value, name)
    if isinstance(value, Numbers) and value.matrix.shape[1] > 1:
        raise UnusableError(f"{name} must be one column, not {value.matrix.shape[1]}.")
    return as_factor(value)


def _texts(value: RValue, name: str) -> list[str]:
    return [text for text in _labelled(value, name).texts if text is not None]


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
    given, excluded = _labelled(x), _texts(exclude, "exclude")
    known = given.used_levels if levels is None else _texts(levels, "levels")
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
        learned["labels"] = names = _level_names(labels, len(known))
        result = replace(result, levels=tuple(names)).with_levels(list(dict.fromkeys(names)))
    return Learned(result, learned, function="factor")


def _level_names(labels: RValue, count: int) -> list[str]:
    names = _texts(labels, "labels")
    if len(names) == 1 < count:
        return [f"{names[0]}{k + 1}" for k in range(count)]
    if len(names) != count:
        raise UnusableError(f"there are {count} levels, but {len(names)} labels.")
    return names


def ordered(x: RValue, levels: RValue = None, labels: RValue = None) -> Learned:
    return factor(x, levels, labels, ordered=_TRUE)


def as_factor_(x: RValue) -> Learned:
    given = _labelled(x)
    return factor(x, None if given.kind == "text" else Factor.of_text(given.levels))


def relevel(x: RValue, ref: RValue) -> Learned:
    given = _labelled(x)
    if given.kind == "ordered":
        raise UnusableError("an ordered factor has no reference level.")
    if isinstance(ref, Numbers):
        first = given.levels[whole(ref, "ref, as a position,", 1, 1, len(given.levels)) - 1]
    else:
        first = _one_level(given, ref)
    return _starting_at(given, first)


def _one_level(given: Factor, ref: RValue) -> str:
    texts = _texts(ref, "ref")
    if len(texts) != 1 or texts[0] not in given.levels:
        hint = did_you_mean(texts[0], given.levels) if texts else ""
        raise UnusableError(f"the reference must be one of {quoted(given.levels, 20)}.{hint}")
    return texts[0]


def _starting_at(given: Factor, first: str) -> Learned:
    return factor(given, Factor.of_text([first, *(lv for lv in given.levels if lv != first)]))


# R's names for the contrasts, and patsy's. patsy's Sum and Helmert are the same matrices as R's.
CONTRASTS = {
    **{name: name for name in ["treatment", "sum", "helmert", "poly", "SAS"]},
    **{f"contr.{name}": name for name in ["treatment", "sum", "helmert", "poly", "SAS"]},
    **{name.title(): name for name in ["treatment", "sum", "helmert", "poly"]},
}


def treatment(reference: RValue = None) -> dict[str, RValue]:
    """The `Treatment` of patsy, which names a reference level."""
    return {"reference": reference}


def contrasted(x: RValue, contr: RValue = None, *, levels: RValue = None) -> Learned:
    """`C`, which makes a factor of anything, as in patsy, and can set its contrasts, as in R."""
    result, name = factor(x, levels), None
    assert isinstance(result.value, Factor)
    if isinstance(contr, dict):
        name, reference = "treatment", contr.get("reference")
        if reference is not None:
            first = _one_level(result.value, reference)
            result = _starting_at(replace(result.value, kind="factor"), first)
    elif contr is not None:
        name = CONTRASTS.get("".join(_texts(contr, "contr")))
        if name is None:
            raise UnusableError("the contrasts must be treatment, sum, helmert, poly or SAS.")
    assert isinstance(result.value, Factor)
    return replace(result, value=replace(result.value, contrast=name))


def as_numeric(x: RValue) -> Value | Learned:
    """Text is read as numbers. As in R, a factor gives the positions of its levels."""
    value = some_value(x)
    if isinstance(value, Numbers):
        return Numbers(value.values, labels=value.labels)
    if value.kind == "text":
        return converted(value, "number", "given")
    positions = Numbers(value.per_level(range(1, len(value.levels) + 1)))
    learned = {"levels": value.levels, "exclude": [None]}
    return Learned(positions, learned, function="factor", around="as.numeric")


def as_integer(x: RValue) -> Value | Learned:
    value = as_numeric(x)
    return replace(value, values=np.trunc(value.values)) if isinstance(value, Numbers) else value


def as_character(x: RValue) -> Factor:
    return Factor.of_text(_labelled(x).texts)


def cut(
    x: RValue,
    breaks: RValue,
    labels: RValue = None,
    include_lowest: RValue = None,
    right: RValue = None,
    dig_lab: RValue = None,
    ordered_result: RValue = None,
) -> Learned:
    values, edges = vector(x), np.sort(numbers(breaks, "breaks").ravel())
    if len(edges) == 1:
        edges = _even_breaks(present(values), whole(breaks, "breaks", 2, 2, MOST_INTERVALS))
    if not 2 <= len(edges) <= MOST_INTERVALS + 1 or not (np.diff(edges) > 0).all():
        raise UnusableError(f"breaks must all be different, and from 2 to {MOST_INTERVALS:,}.")
    closed_right, closed_end = flag(right, "right", True), flag(include_lowest, "include.lowest")
    codes = np.searchsorted(edges, values, "left" if closed_right else "right") - 1
    if closed_end:
        codes[values == edges[0]], codes[values == edges[-1]] = 0, len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if outside := int(((codes < 0) & ~np.isnan(values)).sum()):
        warn(f"cut() leaves {outside} of {len(values)} values outside its breaks, and so missing.")

    is_ordered = flag(ordered_result, "ordered_result")
    learned: dict[str, object] = {"breaks": edges, "right": closed_right}
    learned |= {"include.lowest": closed_end, "ordered_result": is_ordered}
    if isinstance(labels, Numbers) and labels.kind == "logical" and not flag(labels, "labels"):
        return Learned(Numbers(np.where(codes < 0, np.nan, codes + 1)), learned | {"labels": False})
    if labels is None:
        names = _intervals(edges, whole(dig_lab, "dig.lab", 3, 1, 17), closed_right, closed_end)
    else:
        names = _level_names(labels, len(edges) - 1)
    result = Factor(codes, tuple(names), "ordered" if is_ordered else "factor")
    return Learned(result.with_levels(list(dict.fromkeys(names))), learned | {"labels": names})


def _even_breaks(values: Floats, count: int) -> Floats:
    """Equal intervals, with the ends moved out by a thousandth of the range."""
    low, high = values.min(), values.max()
    if low == high:
        raise UnusableError("every value is the same, so there is no range to cut.")
    edges = np.linspace(low, high, count + 1)
    edges[0], edges[-1] = low - (high - low) / 1000, high + (high - low) / 1000
    return edges


def _intervals(edges: Floats, digits: int, closed_right: bool, closed_end: bool) -> list[str]:
    """Labels with the fewest digits, from `digits` up, that tell the breaks apart."""
    for shown in range(digits, 18):
        texts = [f"{edge + 0.0:.{shown}g}".replace("inf", "Inf") for edge in edges]
        if len(set(texts)) == len(texts):
            break
    if texts[0] == "-Inf" and texts[-1] == "Inf":
        texts[-1] = " Inf"  # R pads the infinities to one width.
    opening, closing = "(]" if closed_right else "[)"
    names = [f"{opening}{low},{high}{closing}" for low, high in pairwise(texts)]
    if closed_end and closed_right:
        names[0] = f"[{names[0][1:]}"
    elif closed_end:
        names[-1] = f"{names[-1][:-1]}]"
    return names


def interaction(*values: RValue, drop: RValue = None, sep: RValue = None) -> Factor:
    """One level for each combination that occurs, with the first factor changing fastest."""
    parts = [_labelled(value) for value in values]
    if len({len(part) for part in parts}) != 1:
        raise UnusableError("it needs columns, all of one length.")
    codes = np.column_stack([part.codes for part in reversed(parts)])
    complete = (codes >= 0).all(axis=1)
    found, inverse = np.unique(codes[complete], axis=0, return_inverse=True)
    joint = "." if sep is None else "".join(_texts(sep, "sep"))
    names = [
        joint.join(p.levels[k] for p, k in zip(parts, row[::-1], strict=True)) for row in found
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


_BY_LEVELS = ChunkedFit(_distinct, lambda spec, found: spec.on(found[0].value))
_BY_CODES = _BY_LEVELS._replace(gather=_distinct_if_factor)
FUNCTIONS: dict[str, Function] = {
    "factor": Function(factor, is_settled=_has_levels, chunked=_BY_LEVELS),
    "ordered": Function(ordered, is_settled=_has_levels, chunked=_BY_LEVELS),
    "as.factor": Function(as_factor_, chunked=_BY_LEVELS),
    "as.ordered": Function(ordered, chunked=_BY_LEVELS),
    "relevel": Function(relevel, chunked=_BY_LEVELS),
    "C": Function(
        contrasted, words=("contr", CONTRASTS), chunked=_BY_LEVELS, r_needs_constants=True
    ),
    "Treatment": Function(treatment, r_needs_constants=True),
    "as.numeric": Function(as_numeric, is_settled=_has_codes, chunked=_BY_CODES),
    "as.double": Function(as_numeric, is_settled=_has_codes, chunked=_BY_CODES),
    "as.integer": Function(as_integer, is_settled=_has_codes, chunked=_BY_CODES),
    "as.character": Function(as_character),
    "cut": Function(
        cut,
        is_settled=lambda given: not isinstance(given["breaks"], Number),
        chunked=ChunkedFit(pooled_moments, from_range),
    ),
    "interaction": Function(interaction, chunked="Write a:b."),
}
