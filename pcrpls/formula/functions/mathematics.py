"""R's operators and elementary functions, cell by cell and in doubles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.data.values import Factor, Numbers, Value, as_factor
from pcrpls.errors import quoted
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    common_rows,
    constants,
    flag,
    numbers,
    some_value,
    whole,
)
from pcrpls.formula.functions.dates import check_units, dated_like, in_one_unit, summed
from pcrpls.formula.functions.entry import Function
from pcrpls.formula.syntax import Chain, Node, Number, bracketed, call

MOST_IN_SEQUENCE = 1_000_000


def cellwise(operation: Callable[..., Any], *given: RValue, kind: str = "number") -> Numbers:
    """Apply an operation to vectors and matrices. A vector goes down each column, as in R."""
    arrays = [numbers(value, "each operand") for value in given]
    values = [value for value in given if isinstance(value, Numbers)]
    common_rows(*values)
    matrices = [value for value in values if value.values.ndim == 2]
    if len(widths := sorted({m.values.shape[1] for m in matrices} - {1})) > 1:
        raise UnusableError(f"the widths {widths[0]} and {widths[1]} do not match.")
    if matrices:
        arrays = [value.matrix for value in values]
    result = np.asarray(operation(*arrays), float)
    if not matrices:
        return Numbers(result, kind)
    widest = max(matrices, key=lambda m: m.values.shape[1])
    return Numbers(result, kind, widest.labels, pieces=widest.pieces)


def _unless_missing(test: Callable[[Floats, Floats], Any]) -> Callable[..., Floats]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))


def _truth(x: Floats) -> Floats:
    return np.abs(np.sign(x))


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
# NA & FALSE is FALSE, and NA | TRUE is TRUE.
_LOGIC: dict[str, Callable[..., Any]] = {
    "&": lambda a, b: np.where((a == 0) | (b == 0), 0, _truth(a) * _truth(b)),
    "|": lambda a, b: np.where((abs(a) > 0) | (abs(b) > 0), 1, a + b),
}


def unary(operator: str, operand: RValue) -> Numbers:
    if operator == "!":
        return cellwise(lambda x: 1 - _truth(x), operand, kind="logical")
    return cellwise(np.negative if operator == "-" else np.positive, operand)


def binary(operator: str, left: RValue, right: RValue) -> Numbers:
    left, right = some_value(left, "each operand"), some_value(right, "each operand")
    a, b = in_one_unit(left, right)
    if operator in {"+", "-", "/", *_COMPARISONS}:
        check_units(a, b)
    if operator in {"+", "-"}:
        return summed(operator, a, b, cellwise(_ARITHMETIC[operator], a, b))
    if operator in _ARITHMETIC:
        return cellwise(_ARITHMETIC[operator], a, b)
    if operator in _COMPARISONS:
        return cellwise(
            _unless_missing(_COMPARISONS[operator]), *_comparable(operator, a, b), kind="logical"
        )
    if operator in _LOGIC:
        return cellwise(_LOGIC[operator], a, b, kind="logical")
    if operator == "%in%":
        return _is_in(a, b)
    if operator == ":":
        first, last = (constants(end, "each end of a:b", 1)[0] for end in (a, b))
        return sequence(first, last, 1 if last >= first else -1)
    hint = f" Row by row, write {operator[0]!r}." if operator[0] in _LOGIC else ""
    raise UnusableError(f"the operator {operator!r} is not supported.{hint}")


def sequence(first: float, last: float, step: float) -> Numbers:
    steps = (last - first) / step if step else -1
    if not 0 <= steps < MOST_IN_SEQUENCE:
        raise UnusableError(f"a sequence must reach its end within {MOST_IN_SEQUENCE:,} steps.")
    return Numbers(first + step * np.arange(int(steps + 1e-10) + 1.0))


def _comparable(operator: str, a: Value, b: Value) -> tuple[Numbers, Numbers]:
    """Numbers that compare as the values do. Beside labels, a number is read as a label."""
    if isinstance(a, Numbers) and isinstance(b, Numbers):
        return a, b
    first, second = as_factor(a), as_factor(b)
    levels = list(dict.fromkeys(first.levels + second.levels))
    if operator not in {"==", "!="}:
        scale = next((f for f in (first, second) if f.kind == "ordered"), None)
        if scale is None:
            raise UnusableError(f"{operator!r} needs numbers, dates or an ordered factor.")
        if unknown := [level for level in levels if level not in scale.levels]:
            raise UnusableError(f"{unknown[0]!r} is not among the levels {quoted(scale.levels)}.")
        levels = list(scale.levels)
    ranks = range(len(levels))
    return Numbers(first.with_levels(levels).per_level(ranks)), Numbers(
        second.with_levels(levels).per_level(ranks)
    )


def _is_in(x: Value, table: Value) -> Numbers:
    if isinstance(x, Factor) or isinstance(table, Factor):
        x, table = _comparable("==", x, table)
    found = np.isin(x.values, table.values) | (np.isnan(x.values) & table.missing.any())
    return Numbers(found.astype(float), "logical")


def _of_one(operation: Callable[..., Any]) -> Callable[..., Numbers]:
    def function(x: RValue) -> Numbers:
        return cellwise(operation, x)

    return function


def _of_two(operation: Callable[..., Any]) -> Callable[..., Numbers]:
    def function(y: RValue, x: RValue) -> Numbers:
        return cellwise(operation, y, x)

    return function


def _special(name: str) -> Callable[..., Numbers]:
    return _of_one(lambda x: getattr(scipy.special, name)(x))


def _extreme(strict: np.ufunc, skipping: np.ufunc) -> Callable[..., Numbers]:
    def function(*values: RValue, na_rm: RValue = None) -> Numbers:
        if not values:
            raise UnusableError("there is nothing to compare.")
        operation = skipping if flag(na_rm, "na.rm") else strict
        parts = in_one_unit(*(some_value(value, "each operand") for value in values))
        return dated_like(parts[0], cellwise(lambda *arrays: reduce(operation, arrays), *parts))

    return function


def log(x: RValue, base: RValue = None) -> Numbers:
    if base is None:
        return cellwise(np.log, x)
    return cellwise(lambda a, b: np.where(b == 10, np.log10(a), np.log2(a) / np.log2(b)), x, base)


def round_(x: RValue, digits: RValue = None) -> Numbers:
    places = whole(digits, "digits", 0, -300, 300)
    return cellwise(lambda values: _rounded(values, places), x)


def signif(x: RValue, digits: RValue = None) -> Numbers:
    kept = whole(digits, "digits", 6, 1, 22)
    magnitude = np.nan_to_num(np.floor(np.log10(np.abs(numbers(x)))), posinf=0, neginf=0)
    scale = 10.0 ** np.minimum(kept - 1 - magnitude, 300)
    return cellwise(lambda values: np.rint(values * scale) / scale, x)


def _rounded(x: Floats, places: int) -> Floats:
    """The nearer of the two candidates as doubles, and the even one in a tie: R's rule."""
    scale = 10.0**places
    steps = np.floor(x * scale)
    below, above = steps / scale, np.ceil(x * scale) / scale
    down = (x - below < above - x) | ((x - below == above - x) & (steps % 2 == 0))
    return np.asarray(np.where(down, below, above))


def is_na(x: RValue) -> Numbers:
    if isinstance(x, Factor):
        return Numbers(x.missing.astype(float), "logical")
    return cellwise(np.isnan, x, kind="logical")


def _named(names: Sequence[str]) -> dict[str, Callable[..., Numbers]]:
    return {name: _of_one(getattr(np, name)) for name in names}


def _power(base: Node, exponent: Node) -> Node:
    # In I(), so that it is not read as a formula's own operator.
    return call("I", Chain((bracketed(base), bracketed(exponent)), ("^",)))


def _cube_root(x: Node) -> Node:
    root = _power(call("abs", x), Chain((Number(1), Number(3)), ("/",)))
    return call("I", Chain((call("sign", x), root), ("*",)))


_AS_IN_R: dict[str, Callable[..., Any]] = {
    **_named("abs sign sqrt floor trunc exp expm1 log1p log2 log10".split()),
    **_named("sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split()),
    "ceiling": _of_one(np.ceil),
    "atan2": _of_two(np.arctan2),
    "gamma": _special("gamma"),
    "lgamma": _special("gammaln"),
    "plogis": _special("expit"),
    "qlogis": _special("logit"),
    "pnorm": _special("ndtr"),
    "qnorm": _special("ndtri"),
    "log": log,
    "round": round_,
    "signif": signif,
    "pmin": _extreme(np.minimum, np.fmin),
    "pmax": _extreme(np.maximum, np.fmax),
    "is.na": is_na,
}
FUNCTIONS = {
    **{name: Function(compute, warns_of_nan=True) for name, compute in _AS_IN_R.items()},
    "np.power": Function(_of_two(np.power), warns_of_nan=True, r_rewrite=_power),
    "np.square": Function(_of_one(np.square), r_rewrite=lambda x: _power(x, Number(2))),
    "np.cbrt": Function(_of_one(np.cbrt), r_rewrite=_cube_root),
}
