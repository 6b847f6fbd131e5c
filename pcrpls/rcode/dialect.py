"""A formula's expressions as R needs them, where R lacks a function or means another thing."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from pcrpls.data.values import SECONDS_IN, r_number
from pcrpls.errors import PcrplsError
from pcrpls.formula.coding import Variable
from pcrpls.formula.design import Design
from pcrpls.formula.functions import FUNCTIONS, calls_in, r_name
from pcrpls.formula.syntax import (
    Argument,
    Call,
    Chain,
    Keyword,
    Name,
    Node,
    Number,
    Text,
    bracketed,
    call,
    children,
    constant,
    names_in,
    walk,
    with_children,
)

_LABELS = {"text", "factor", "ordered"}
_RANKING = {"<", "<=", ">", ">="}
_DATE_UNITS = {"as.Date": "days", "as.POSIXct": "seconds"}
_ARGUMENT_NAMES = {"boundary.knots": "Boundary.knots", "ordered.result": "ordered_result"}
NUMERAL = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")


def in_r(node: Node, design: Design) -> Node:
    """The expression that gives the same values in R."""
    return _Translator(design, node).of(node)


def settled_in_r(variable: Variable, design: Design) -> Node:
    """A variable with all that it learned. A factor gets its levels, whatever rows it sees."""
    node = in_r(variable.expression, design)
    if variable.contrast is None or _levels_of(node) == constant(variable.labels):
        return node
    return with_levels(node, variable.labels)


def needs_its_constants(written: Node, variable: Variable) -> bool:
    """Whether R cannot compute a variable as it was written, as when it names a value from env."""
    from_env = set(names_in(written)) - {*names_in(variable.expression), "T", "F", "pi"}
    return bool(from_env) or any(entry.r_needs_constants for _, entry in calls_in(written))


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """A tree with `change` applied to every node, from the leaves up."""
    return change(with_children(node, (rewritten(part, change) for part in children(node))))


def with_levels(node: Node, levels: tuple[str, ...], **more: Node) -> Call:
    """R's `factor`. R spells 100000 as 1e+05, so such levels are matched as numbers."""
    if all(map(NUMERAL.fullmatch, levels)) and any(
        r_number(float(level)) == level != r_number(float(level), shortest=True) for level in levels
    ):
        numbers = constant([float(level) for level in levels])
        more = {"labels": constant(levels)} | more
        return call(
            "factor", call("as.numeric", call("as.character", node)), levels=numbers, **more
        )
    return call("factor", node, levels=constant(levels), **more)


def _levels_of(node: Node) -> Node | None:
    if not isinstance(node, Call) or node.function not in {"factor", "cut"}:
        return None
    named = dict(node.arguments)
    return named.get("labels") or named.get("levels")


@dataclass
class _Translator:
    design: Design
    whole: Node

    def of(self, node: Node) -> Node:
        match node:
            case Chain():
                return self._chain(node)
            case Name() | Call() if (unit := self._kind(node)) in SECONDS_IN:
                return self._date(node, unit)
            case Call():
                return self._call(node)
        return with_children(node, map(self.of, children(node)))

    def _kind(self, node: Node) -> str:
        if isinstance(node, Name) and node.name in self.design.kinds:
            return self.design.kinds[node.name].name
        return _DATE_UNITS.get(node.function, "") if isinstance(node, Call) else ""

    def _date(self, node: Node, unit: str) -> Node:
        """A date as its number, whether R holds it as a Date, a POSIXct or text."""
        if len({self._kind(part) for part in walk(self.whole)} & SECONDS_IN.keys()) > 1:
            raise PcrplsError(
                f"{_shown(self.whole)} mixes dates with times, which R counts in other units. "
                "Compute it as a column of the table."
            )
        if isinstance(node, Call):
            node = node.arguments[0].value
            if not isinstance(node, Text) and self._kind(node) not in {"text", unit}:
                return bracketed(self.of(node))
        seconds = call("as.numeric", call("as.POSIXct", node, tz=Text("UTC")))
        days = Chain((seconds, Number(SECONDS_IN["days"])), ("/",))
        return seconds if unit == "seconds" else call("I", days)

    def _chain(self, node: Chain) -> Chain:
        unit = next((k for k in map(self._kind, node.operands) if k in SECONDS_IN), None)
        operands = []
        for operand in node.operands:
            if unit and isinstance(operand, Text):
                operands.append(self._date(operand, unit))
            elif _RANKING & {*node.operators} and self._kind(operand) == "ordered":
                assert isinstance(operand, Name)
                levels = self.design.kinds[operand.name].labels or ()
                operands.append(with_levels(operand, levels, ordered=Keyword("TRUE")))
            else:
                operands.append(self.of(operand))
        return replace(node, operands=tuple(operands))

    def _call(self, node: Call) -> Node:
        if node.function in self.design.functions:
            raise PcrplsError(
                f"the formula calls {node.function!r}, a Python function from env, which R does "
                "not have. Put its values in a column of the table, and fit with that."
            )
        name = r_name(node.function)
        arguments = tuple(self._argument(name, argument) for argument in node.arguments)
        if name in FUNCTIONS and (rewrite := FUNCTIONS[name].r_rewrite):
            return rewrite(*(argument.value for argument in arguments))
        if name == "factor" and {"levels", "exclude"} <= dict(arguments).keys():
            return _factor(arguments)
        # R's poly takes a second variable for the degree if there is one row.
        several = name == "poly" and "degree" in dict(arguments) and not arguments[1].name
        return Call("polym" if several else name, arguments)

    def _argument(self, function: str, argument: Argument) -> Argument:
        name, value = argument
        if name and function not in {"c", "cbind", "list"}:
            name = name.lower().replace("_", ".")
            name = _ARGUMENT_NAMES.get(name, name)
        kind = self._kind(value)
        # R would take a factor's codes here, and we take its labels.
        if kind in _LABELS and function in {"ifelse", "c", "as.numeric", "as.double", "as.integer"}:
            return Argument(name, call("as.character", value))
        if kind in SECONDS_IN and function in {"factor", "as.character", "interaction"}:
            return Argument(name, value)
        return Argument(name, self.of(value))


def _factor(arguments: tuple[Argument, ...]) -> Call:
    """A factor with its learned levels. R needs no `exclude`: any other label is NA there."""
    named = {name: value for name, value in arguments if name}
    if not all(isinstance(part, Text | Call) for part in walk(named["levels"])):
        return Call("factor", arguments)
    levels = tuple(part.value for part in walk(named["levels"]) if isinstance(part, Text))
    kept = {k: named[k] for k in ("labels", "ordered") if k in named}
    return with_levels(arguments[0].value, levels, **kept)


def _shown(node: Node) -> str:
    text = str(node)
    return text if len(text) <= 80 else f"{text[:77]}..."
