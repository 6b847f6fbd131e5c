"""The expressions of R's `predvars` as ours, if they give each new row a value on its own."""

from __future__ import annotations

import math
from collections.abc import Collection

from pcrpls.errors import PcrplsError
from pcrpls.formula.functions import FUNCTIONS, calls_in, r_name
from pcrpls.formula.syntax import (
    Argument,
    Call,
    Keyword,
    Name,
    Node,
    Number,
    call,
    constant,
    names_in,
    walk,
)
from pcrpls.rcode.dialect import rewritten

_TRUE, _FALSE = Keyword("TRUE"), Keyword("FALSE")
# R has no functions of these names, so a formula that calls one means the user's own.
_ONLY_OURS = {name for name, f in FUNCTIONS.items() if f.r_definition or not f.is_in_r}


def expression(node: Node, label: str, columns: Collection[str]) -> Node:
    """`columns` are the names that are variables of the model on their own account."""
    has_columns = bool(set(names_in(node)) - {"pi"})

    def ours(part: Node) -> Node:
        match part:
            case Name("pi") if has_columns and "pi" not in columns:
                return constant(math.pi)
            case Call(function, arguments):
                flagged = tuple(_with_flag(argument, columns) for argument in arguments)
                return _adapted(Call(r_name(function), flagged))
        return part

    node = rewritten(node, ours)
    check_functions(node, label, _ONLY_OURS)
    for part, entry in calls_in(node):
        if names_in(part) and not entry.is_settled(entry.bound(part.arguments)):
            raise PcrplsError(
                f"in {label}, {part.function}() depends on all the rows, and R did not store what "
                "it found there, so new rows cannot be predicted. In R, compute that term as a "
                "column of the data, or write its constants out, and fit again."
            )
    return node


def check_functions(node: Node, label: str, barred: Collection[str] = ()) -> None:
    for part in walk(node):
        if isinstance(part, Call) and (part.function not in FUNCTIONS or part.function in barred):
            raise PcrplsError(
                f"the term {label} calls {part.function}(), which is not known here, and nothing "
                "in a file is run. In R, compute that term as a column of the data, and fit again."
            )


def _with_flag(argument: Argument, columns: Collection[str]) -> Argument:
    """T is TRUE in `raw = T`, but a temperature in `log(T)`."""
    match argument:
        case (str(keyword), Name("T" | "F" as name)) if keyword != "x" and name not in columns:
            return Argument(keyword, _TRUE if name == "T" else _FALSE)
    return argument


def _adapted(node: Call) -> Node:
    named = {name: value for name, value in node.arguments if name}
    inputs = [value for name, value in node.arguments if not name]
    if node.function == "[":
        return Call("[", tuple(argument for argument in node.arguments if argument.name != "drop"))
    # These only order the levels or name the contrasts, which the model's columns tell.
    only_levels = node.function in {"relevel", "reorder", "droplevels", "C"}
    if only_levels and node.arguments and not node.arguments[0].name:
        return inputs[0]
    # R leaves the degree as it was written, which may be a variable of its session.
    match node.function, inputs[0] if inputs else named.get("x"), named.get("coefs"):
        case "poly", Node() as x, Call("list", (("alpha", alpha), _)) as coefs:
            degree = len(alpha.arguments) if isinstance(alpha, Call) else 1
            return call("poly", x, degree=Number(degree), coefs=coefs)
    return node
