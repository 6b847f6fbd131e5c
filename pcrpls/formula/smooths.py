"""The smooth terms of an additive model, such as `s(x, k = 5)`.

In the design, such a term is just its variables: a column for each, and then one for `by`. A
factor's column holds the positions of its levels. The model builds the basis from those columns.
The settled call has the options as constants, and each factor with its levels.

The terms of Hastie's gam package, `s(x, df)` and `lo(x)`, have the powers of x as their columns.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.values import Factor, Numbers, as_factor
from pcrpls.errors import did_you_mean, quoted, warn
from pcrpls.formula.functions.arguments import RValue, UnusableError, some_value, vector
from pcrpls.formula.functions.factors import check_levels
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.syntax import (
    Argument,
    Call,
    Node,
    Number,
    Text,
    call,
    constant,
    names_in,
)

Evaluate: TypeAlias = Callable[[Node], tuple[RValue, Node]]
Setting: TypeAlias = tuple[float | str | None, ...]

OPTIONS = {
    "s": ("k", "bs", "by", "sp", "df"),
    "te": ("k", "bs", "by", "sp"),
    "lo": ("span", "degree"),
}
_HASTIE_DEFAULTS: dict[str, dict[str, float]] = {"s": {"df": 4}, "lo": {"span": 0.5, "degree": 1}}
_NOT_OFFERED = {"ti": "te(x, z)", "t2": "te(x, z)"}
_INSTEAD = {"fx": " For a term without a penalty, write sp = 0.", "spar": " Give df instead."}


class SmoothVariable(NamedTuple):
    """A variable as it was written. Only a factor has `levels`."""

    name: str
    levels: tuple[str, ...]
    ordered: bool


class SmoothCall(NamedTuple):
    """What a term asks for. In a setting, None stands for NA or a negative number."""

    function: str
    variables: tuple[SmoothVariable, ...]
    by: SmoothVariable | None
    settings: dict[str, Setting]


class _Given(NamedTuple):
    """An argument of a term, on the training rows."""

    name: str | None
    written: Node
    value: RValue
    settled: Node


def is_smooth(node: object) -> bool:
    return isinstance(node, Call) and _function(node) in OPTIONS.keys() | _NOT_OFFERED.keys()


def _function(node: Call) -> str:
    return node.function.removeprefix("mgcv::").removeprefix("gam::")


def misplaced(node: Call, in_gam: bool) -> UnusableError:
    if in_gam:
        return UnusableError(
            f"{node.function}() must be a term of its own, outside any function or interaction. "
            "To let a smooth vary with f, write s(x, by = f)."
        )
    return UnusableError(
        f"{node.function}() is a smooth term of an additive model, which gam() fits. "
        "For a curve in this model, use ns(), bs() or poly()."
    )


def learned(node: Call, evaluate: Evaluate) -> tuple[Numbers, Node]:
    """A term's columns on the training rows, and its settled call."""
    if (function := _function(node)) in _NOT_OFFERED:
        raise UnusableError(f"{function}() is not offered. Use {_NOT_OFFERED[function]}.")
    _check_options(function, [name for name, _ in node.arguments if name])
    given = [_Given(name, written, *evaluate(written)) for name, written in _in_order(node)]
    if function == "s" and given[1:] and given[1].name is None and not names_in(given[1].settled):
        given[1] = given[1]._replace(name="df")
    if function == "lo" or node.function == "gam::s" or any(part.name == "df" for part in given):
        return _learned_hastie(function, given)
    columns, arguments = [], []
    for name, written, value, settled in given:
        if name not in (None, "by"):
            arguments.append(Argument(name, _setting(value, settled, name)))
            continue
        if not names_in(settled):
            raise UnusableError(f"{written} is not a variable. Name an option, as in k = 5.")
        if isinstance(value, Numbers) and value.kind == "logical" and value.values.ndim == 1:
            value = as_factor(value)
        if isinstance(value, Factor):
            value = value.with_levels(value.used_levels)
            kind = "ordered" if value.kind == "ordered" else "factor"
            settled = call(kind, _without_levels(written, settled), levels=constant(value.levels))
            columns.append(value.per_level(range(len(value.levels))))
        else:
            columns.append(vector(value, str(written)))
        arguments.append(Argument(name, settled))
    variables = [written for name, written in node.arguments if name is None]
    if not variables or len(set(variables)) < len(variables):
        raise UnusableError(f"{function}() needs one or more different variables.")
    labels = tuple(f": {written}" for _, written in _in_order(node)[: len(columns)])
    return Numbers(np.array(columns).T, labels=labels), Call(function, tuple(arguments))


def applied(node: Call, evaluate: Evaluate) -> tuple[Numbers, Node]:
    """A settled term's columns on any rows. A new level of a random effect comes after the rest."""
    if settings := hastie_settings(node):
        x = node.arguments[0].value
        return _powers(vector(evaluate(x)[0], str(x)), settings), node
    columns = []
    for name, settled in node.arguments:
        if name not in (None, "by"):
            continue
        if not (levels := _levels(settled)):
            columns.append(vector(evaluate(settled)[0], str(settled)))
            continue
        assert isinstance(settled, Call)
        value = as_factor(some_value(evaluate(inner := settled.arguments[0].value)[0]))
        if name == "by":
            check_levels(value, levels)
        if new := sorted(set(value.used_levels) - set(levels)):
            warn(f"{inner} has the new levels {quoted(new)}, whose random effect is taken as 0.")
        columns.append(_positions(value, levels))
    return Numbers(np.array(columns).T), node


def described(written: Node, settled: Node) -> SmoothCall:
    assert isinstance(written, Call)
    assert isinstance(settled, Call)
    variables, by, settings = [], None, {}
    for (name, as_written), (_, node) in zip(_in_order(written), settled.arguments, strict=True):
        if name not in (None, "by"):
            settings[name] = _literals(node)
            continue
        is_ordered = isinstance(node, Call) and node.function == "ordered"
        variable = SmoothVariable(str(as_written), _levels(node), is_ordered)
        if name:
            by = variable
        else:
            variables.append(variable)
    return SmoothCall(settled.function, tuple(variables), by, settings)


def hastie_settings(settled: Node) -> dict[str, float]:
    """The df of `s(x, df)`, or the span and the degree of `lo`. Other terms have none."""
    arguments = settled.arguments if isinstance(settled, Call) else ()
    known = "df", "span", "degree"
    return {str(n): v.value for n, v in arguments if n in known and isinstance(v, Number)}


def variable_of(label: str) -> str:
    """The first variable of the smooth term with this label."""
    term = parse_expression(label, limited=False)
    assert isinstance(term, Call)
    return str(_in_order(term)[0].value).strip("`")


def _without_levels(written: Node, settled: Node) -> Node:
    """The g of a plain factor(g), whose learned levels would refuse a random effect's new ones."""
    match written, settled:
        case Call("factor" | "as.factor", [_]), Call(_, [first, Argument("levels", _), *_]):
            return first.value
    return settled


def _learned_hastie(function: str, given: list[_Given]) -> tuple[Numbers, Node]:
    variables = [part for part in given if part.name is None]
    if len(variables) != 1 or not names_in(variables[0].settled):
        raise UnusableError(
            "s(x, df) and lo(x, span = 0.5) take one variable, and lo needs its options by name. "
            "For a surface, use s(x, z), te(x, z) or loess()."
        )
    (x,), settings = variables, dict(_HASTIE_DEFAULTS[function])
    if isinstance(x.value, Factor):
        raise UnusableError(
            f"{x.written} is a factor, which has no smooth. Use it as a plain term."
        )
    options = [part for part in given if part.name]
    _check_options(function, [str(part.name) for part in options])
    for name, written, value, settled in options:
        if name not in settings:
            raise UnusableError(
                f"df belongs to Hastie's s(x, df), and {name} to mgcv's s. Keep one."
            )
        number, *more = _literals(_setting(value, settled, name)) or [None]
        if more or not isinstance(number, float | int) or not 0 < number < np.inf:
            raise UnusableError(f"{name} must be one positive number, not {written}.")
        settings[name] = number
    if settings.get("degree", 1) not in (1, 2):
        raise UnusableError(f"degree must be 1 or 2, not {settings['degree']:g}.")
    constants = {name: constant(value) for name, value in settings.items()}
    return _powers(vector(x.value, str(x.written)), settings), call(
        function, x.settled, **constants
    )


def _powers(x: Floats, settings: dict[str, float]) -> Numbers:
    if settings.get("degree") == 2:
        return Numbers(np.column_stack([x, x * x]), labels=("1", "2"))
    return Numbers(x)


def _check_options(function: str, names: list[str]) -> None:
    for name in names:
        if name not in (known := OPTIONS[function]):
            raise UnusableError(
                f"{function}() does not offer {name!r}. Its options are {quoted(known)}."
                f"{_INSTEAD.get(name) or did_you_mean(name, known)}"
            )
        if names.count(name) > 1:
            raise UnusableError(f"{name} is given twice.")


def _in_order(node: Call) -> list[Argument]:
    """The variables, then `by`, then the settings."""
    return sorted(node.arguments, key=lambda a: (a.name is not None, a.name != "by"))


def _setting(value: RValue, settled: Node, name: str) -> Node:
    if names_in(settled):
        raise UnusableError(f"{name} must be a constant, and not a column of the data.")
    if value is None:
        return constant(-1)
    if isinstance(value := some_value(value, name), Numbers):
        return constant(np.where(value.values >= 0, value.values, -1).ravel())
    return constant(value)


def _literals(node: Node) -> Setting:
    if isinstance(node, Call):
        return tuple(_literals(argument.value)[0] for argument in node.arguments)
    return (node.value if isinstance(node, Number | Text) else None,)


def _levels(node: Node) -> tuple[str, ...]:
    if isinstance(node, Call) and node.function in ("factor", "ordered"):
        return tuple(map(str, _literals(node.arguments[-1].value)))
    return ()


def _positions(value: Factor, levels: tuple[str, ...]) -> Floats:
    position = {level: j for j, level in enumerate(levels)}
    return value.per_level(position.get(level, len(levels)) for level in value.levels)
