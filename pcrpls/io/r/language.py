"""R's calls as syntax trees, and back. Nothing is evaluated."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pcrpls.data.r.values import RCall, RList, RSymbol, RValue, RVector, r_call, r_value
from pcrpls.errors import PcrplsError
from pcrpls.formula.functions import FUNCTIONS
from pcrpls.formula.parser import MOST_NESTING, PRECEDENCE
from pcrpls.formula.syntax import (
    Argument,
    Bracket,
    Call,
    Chain,
    Formula,
    Keyword,
    Name,
    Node,
    Number,
    Text,
    Unary,
    bracketed,
    constant,
    written_numbers,
)

_KEYWORDS: dict[str, RValue] = {
    "TRUE": r_value(True),
    "FALSE": r_value(False),
    "NA": r_value(np.ma.array([False], mask=[True])),
    "NaN": r_value(math.nan),
    "NULL": None,
    "": RSymbol(""),
}
_OPERATORS = set("+ - * / ^ : %% %/% %in% == != < <= > >= & |".split())


def language(node: Node, *, standalone: bool = False) -> RValue:
    """A tree as R's own. If `standalone`, it runs with no package attached and nothing defined."""

    def of(part: Node) -> RValue:
        return language(part, standalone=standalone)

    match node:
        case Name(name):
            return RSymbol(name)
        case Number(value) | Text(value):
            return r_value(value)
        case Keyword(word):
            return _KEYWORDS[word]
        case Bracket(inner):
            return r_call("(", of(inner))
        case Unary(operator, operand):
            return r_call(operator, of(operand))
        case Chain(operands, operators):
            return chained([of(operand) for operand in operands], operators)
        case Formula(response, right) if response is not None:
            return r_call("~", of(response), of(right))
        case Call() if standalone and (numbers := written_numbers(node)):
            return r_value(numbers)
        case Call(name, arguments):
            function = _found_anywhere(name) if standalone else qualified(name)
            return RCall(function, [(label or "", of(value)) for label, value in arguments])
    raise TypeError(node)


def chained(operands: Sequence[RValue], operators: Sequence[str]) -> RValue:
    result = operands[0]
    for operator, operand in zip(operators, operands[1:], strict=True):
        result = r_call(operator, result, operand)
    return result


def qualified(name: str) -> RValue:
    """A function's name, which may start with its package's."""
    parts = [RSymbol(part) for part in name.split("::")]
    return parts[0] if len(parts) == 1 else r_call("::", *parts)


def _found_anywhere(name: str) -> RValue:
    entry = FUNCTIONS.get(name)
    if entry and entry.r_definition:
        return r_call("eval", r_call("str2lang", entry.r_definition), r_call("globalenv"))
    return qualified(f"{entry.r_package}::{name}" if entry and entry.r_package else name)


def tree(value: RValue, depth: int = 0) -> Node:
    """An R expression as a tree. Vectors and lists become their code, and `data$x` is `x`."""
    if depth > MOST_NESTING // 2:
        raise PcrplsError(f"it is nested more than {MOST_NESTING // 2} deep.")
    match value:
        case None:
            return Keyword("NULL")
        case RCall(RSymbol("$"), [_, (_, RSymbol(column))]):
            return Name(column)
        case RSymbol(name):
            return Name(name) if name else Keyword("")
        case RVector(values) if values.dtype.kind in "bifO" and "dim" not in value.attributes:
            return constant(values.tolist())
        case RList(values):
            names = value.names or [""] * len(values)
            return Call("list", _arguments(list(zip(names, values, strict=True)), depth))
        case RCall():
            return _call(value, depth)
    raise PcrplsError("it holds an R object that is neither a name, a call nor a vector.")


def function_name(value: RValue) -> str:
    """What a call calls, or "" if that has no name."""
    match value:
        case RCall(RSymbol(name)):
            return name
        case RCall(RCall(RSymbol("::"), [(_, RSymbol(package)), (_, RSymbol(name))])):
            return f"{package}::{name}"
    return ""


def _call(value: RCall, depth: int) -> Node:
    name, count = function_name(value), len(value.arguments)
    if not name:
        raise PcrplsError("it calls a function that has no name.")
    if name in _OPERATORS and count == 2:
        return _chain(value, name, depth)
    arguments = _arguments(value.arguments, depth)
    if name == "(" and count == 1:
        return Bracket(arguments[0].value)
    if name in {"-", "+", "!"} and count == 1:
        return Unary(name, bracketed(arguments[0].value))
    return Call(name, arguments)


def _chain(value: RCall, operator: str, depth: int) -> Chain:
    """R nests a long sum to the left. A chain is flat."""
    alike = next((both for both in ({"+", "-"}, {"*", "/"}, {":"}) if operator in both), set())
    left, operators, rights = value.arguments[0][1], [operator], [value.arguments[1][1]]
    while isinstance(left, RCall) and function_name(left) in alike and len(left.arguments) == 2:
        operators.append(function_name(left))
        rights.append(left.arguments[1][1])
        left = left.arguments[0][1]
    operands = [_under(operator, tree(operand, depth + 1)) for operand in [left, *rights[::-1]]]
    return Chain(tuple(operands), tuple(operators[::-1]))


def _under(operator: str, operand: Node) -> Node:
    """A call that was built, not parsed, may lack the brackets that its text needs."""
    if not isinstance(operand, Chain):
        return bracketed(operand)
    outer, inner = (PRECEDENCE.get(o, PRECEDENCE["%"]) for o in (operator, operand.operators[0]))
    return operand if inner > outer else Bracket(operand)


def _arguments(pairs: list[tuple[str, RValue]], depth: int) -> tuple[Argument, ...]:
    return tuple(Argument(name or None, tree(value, depth + 1)) for name, value in pairs)
