"""Choosing the columns of spectra by their axis: `band` and `resample`."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.data.values import Numbers
from pcrpls.formula.axis import (
    NumberedColumns,
    SpectralAxis,
    axis_or_positions,
    numbered,
    pieces_by_spacing,
    positions_at,
    runs,
    split_further,
    within,
)
from pcrpls.formula.functions.arguments import RValue, UnusableError, check_size, constants, numbers
from pcrpls.formula.functions.entry import Function, Pretreatment
from pcrpls.formula.syntax import (
    Argument,
    Call,
    Chain,
    Keyword,
    Node,
    Number,
    bracketed,
    call,
    constant,
)


def block(x: RValue) -> Numbers:
    numbers(x)
    if not isinstance(x, Numbers) or x.matrix.shape[1] < 2:
        raise UnusableError("it needs a block of columns, with a spectrum in each row.")
    return x


def _numbered(x: Numbers) -> NumberedColumns:
    """The block's axis. Columns without names count from 1."""
    count = x.values.shape[1]
    if x.labels is None:
        return NumberedColumns("", "", np.arange(count), np.arange(1.0, count + 1))
    if (found := numbered(x.labels)) is None:
        raise UnusableError(
            "this block has no axis, since its columns are not named alike but for a number, as "
            "850 nm and 852 nm are. Rename them, or pick by position, as in X[, 1:10]."
        )
    return found


def _range(axis: SpectralAxis) -> str:
    """Such as "860 to 900 and 950 to 1040 nm"."""
    spans = [f"{axis.values[run][0]:g} to {axis.values[run][-1]:g}" for run in runs(axis.pieces)]
    return f"{' and '.join(spans)} {axis.unit}".strip()


def band(x: RValue, *limits: RValue, from_: RValue = None, to: RValue = None) -> Numbers:
    """The columns within pairs of limits, in the axis's order, with a gap between two bands."""
    found, axis = _numbered(x := block(x)), SpectralAxis.of(x)
    given = [limit for limit in (from_, *limits, to) if limit is not None]
    ends = np.concatenate([[], *(numbers(limit, "a limit").ravel() for limit in given)])
    if len(ends) % 2 or np.isnan(ends).any():
        raise UnusableError("the limits must come in pairs, as in band(X, 860, 900, 950, 1040).")
    inside = np.full(len(axis.values), not len(ends))
    for low, high in np.sort(ends.reshape(-1, 2)):
        if not (these := within(axis.values, low, high)).any():
            raise UnusableError(
                f"no column lies from {low:g} to {high:g}. The axis runs from {_range(axis)}. "
                "Give limits in those units, wide enough to hold a column."
            )
        inside |= these
    chosen = np.flatnonzero(inside)
    pieces = split_further(axis.pieces[chosen], chosen - np.arange(len(chosen)))
    columns = np.array(axis.columns)[chosen]
    if (np.diff(found.values) < 0).all():  # Wavenumbers often fall, and may go on doing so.
        columns, pieces = columns[::-1], pieces[::-1]
    labels = tuple(x.labels[j] if x.labels else str(j + 1) for j in columns)
    is_run = (np.diff(columns) == 1).all()
    picked = x.values[:, columns[0] : columns[-1] + 1] if is_run else x.values[:, columns]
    return Numbers(picked, labels=labels, pieces=pieces)


def resample(x: RValue, at: RValue) -> Numbers:
    """The spectra at other places on the axis, by straight lines between neighbouring columns."""
    found, axis = _numbered(x := block(x)), SpectralAxis.of(x)
    places = constants(at, "at")
    if len(places) < 2 or len({*np.sign(np.diff(places))} - {0}) != 1 or not np.diff(places).all():
        raise UnusableError("at must be two or more places on the axis, rising or falling.")
    check_size(len(x), len(places))
    exact = positions_at(places, axis.values)
    above = np.where(exact >= 0, exact, np.searchsorted(axis.values, places))
    below = above - (exact < 0)
    padded = np.concatenate([axis.pieces, [-2, -1]])
    if (beyond := padded[below] != padded[above]).any():
        raise UnusableError(
            f"{places[beyond][0]:g} lies beyond the data, whose axis runs from {_range(axis)}. "
            "Nothing is extrapolated: keep at within the range that every instrument measures."
        )
    columns, values = np.array(axis.columns), axis.values
    share = (places - values[below]) / np.where(exact >= 0, np.inf, values[above] - values[below])
    left, right = x.values[:, columns[below]], x.values[:, columns[above]]
    pieces = split_further(axis.pieces[below], pieces_by_spacing(places))
    labels = tuple(map(found.label, places))
    return Numbers(left + share * (right - left), labels=labels, pieces=pieces)


def _band_in_words(given: Mapping[str, RValue], result: Numbers) -> str:
    if result.values.shape[1] == 1 and result.labels:
        return f"the column {result.labels[0]}"
    return f"the range {_range(SpectralAxis.of(result))}"


def _resample_in_words(given: Mapping[str, RValue], result: Numbers) -> str:
    count = result.values.shape[1]
    return f"linear interpolation at {count} points, {_range(SpectralAxis.of(result))}"


def axis_in_r(values: Floats) -> Node:
    if len(values) > 3 and (np.diff(values) == values[1] - values[0]).all():
        return call(
            "seq", constant(values[0]), constant(values[-1]), by=constant(np.diff(values)[0])
        )
    return constant(values)


def _columns_in_r(positions: Ints) -> Node:
    parts = [positions[run] + 1.0 for run in runs(positions - np.arange(len(positions)))]
    spans = [Chain((Number(part[0]), Number(part[-1])), (":",)) for part in parts]
    nodes = [
        span if len(part) > 1 else span.operands[0] for span, part in zip(spans, parts, strict=True)
    ]
    return nodes[0] if len(nodes) == 1 else call("c", *nodes)


def _input(node: Call) -> Node:
    return FUNCTIONS[node.function].bound(node.arguments)["x"]


def _band_in_r(node: Call, before: Numbers, after: Numbers) -> Node:
    labels = before.labels or [str(j + 1) for j in range(before.values.shape[1])]
    position = {label: j for j, label in enumerate(labels)}
    columns = _columns_in_r(np.array([position[label] for label in after.labels or ()]))
    picking = call("[", bracketed(_input(node)), Keyword(""), columns)
    return Call("[", (*picking.arguments, Argument("drop", Keyword("FALSE"))))


def _resample_in_r(node: Call, before: Numbers, after: Numbers) -> Node:
    axis = axis_or_positions(before)
    at = axis_or_positions(after).clip(axis.min(), axis.max())
    return call("resample", _input(node), at=axis_in_r(at), axis=axis_in_r(axis))


_RESAMPLE_IN_R = """\
function(x, at, axis) {
  resampled <- t(apply(unclass(x), 1, function(row) approx(axis, row, at, na.rm = FALSE)$y))
  structure(resampled, dimnames = list(rownames(x), at))
}"""

FUNCTIONS = {
    "band": Function(
        band,
        spectral=Pretreatment(_band_in_words, needs="its columns", in_r=_band_in_r),
        is_in_r=False,
    ),
    "resample": Function(
        resample,
        spectral=Pretreatment(_resample_in_words, needs="any grid", in_r=_resample_in_r),
        r_definition=_RESAMPLE_IN_R,
    ),
}
