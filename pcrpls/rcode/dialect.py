"""A formula's expressions as R needs them, where R lacks a function or means another thing."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pcrpls.data.table import as_table
from pcrpls.data.values import SECONDS_IN, Contrasts, Numbers, r_number
from pcrpls.errors import PcrplsError
from pcrpls.formula.blocks import DOT
from pcrpls.formula.coding import Variable
from pcrpls.formula.design import Design
from pcrpls.formula.functions import FUNCTIONS, calls_in, r_name
from pcrpls.formula.functions.arguments import numbers, some_value
from pcrpls.formula.functions.dates import UNITS, in_one_unit, names_unit
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.scope import Scope
from pcrpls.formula.smooths import is_smooth
from pcrpls.formula.syntax import (
    Argument,
    Bracket,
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

# R would expand the dot, so the spectrum that it stands for is a matrix of this name.
SPECTRA = ".spectra"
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


def contrasts_in_r(contrast: str | Contrasts) -> list[Node]:
    """The arguments with which R's `C` gives a factor these contrasts."""
    if isinstance(contrast, str):
        return [Text(f"contr.{contrast}")]
    columns = map(constant, zip(*contrast.rows, strict=True))
    matrix = Call(
        "cbind", tuple(map(Argument, (name or None for name in contrast.columns), columns))
    )
    return [matrix, Number(len(contrast.columns))]


def needs_its_constants(written: Node, variable: Variable) -> bool:
    """Whether R cannot compute a variable as it was written, as when it names a value from env."""
    from_env = set(names_in(written)) - {*names_in(variable.expression), "T", "F", "pi"}
    return bool(from_env) or any(
        entry.r_needs_constants or names_unit(part) for part, entry in calls_in(written)
    )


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
            case Name(name) if name == DOT:
                return Name(SPECTRA)
            case Chain():
                return self._chain(node)
            case Name() | Call() if (unit := self._kind(node)) in SECONDS_IN:
                return self._date(node, unit)
            case Call("seq") if not names_in(node) and (found := self._date_unit(node)):
                return self._date(node, found)
            case Call():
                return self._call(node)
        return with_children(node, map(self.of, children(node)))

    def _kind(self, node: Node) -> str:
        if isinstance(node, Name) and node.name in self.design.kinds:
            return self.design.kinds[node.name].name
        return _DATE_UNITS.get(node.function, "") if isinstance(node, Call) else ""

    def _date(self, node: Node, unit: str) -> Node:
        """A date as its number, whether R holds it as a Date, a POSIXct or text."""
        kinds = [self.design.kinds[n] for n in names_in(self.whole) if n in self.design.kinds]
        zone = next((kind.zone for kind in kinds if kind.zone), None)
        varying = {self._kind(part) for part in walk(self.whole) if names_in(part)}
        if not names_in(node):
            unit = next((kind for kind in SECONDS_IN if kind in varying), unit)
            value = some_value(Interpreter(Scope(as_table({}), {})).evaluate(node).value)
            return constant(numbers(in_one_unit(Numbers(np.zeros(1), unit, zone=zone), value)[1]))
        # With further arguments, as.Date and as.POSIXct name a zone or an origin.
        is_converted = isinstance(node, Call) and (zone or len(node.arguments) > 1)
        if len(varying & SECONDS_IN.keys()) > 1 or is_converted:
            raise PcrplsError(
                f"{_shown(self.whole)} mixes dates with times, units or zones, which R counts "
                "otherwise. Compute it as a column of the table."
            )
        if isinstance(node, Call):
            node = node.arguments[0].value
            if self._kind(node) not in {"text", unit}:
                return bracketed(self.of(node))
        if isinstance(node, Name) and self.design.kinds[node.name].is_duration:
            return call("as.numeric", node, units=Text("secs" if unit == "seconds" else unit))
        seconds = call("as.numeric", call("as.POSIXct", node, tz=Text("UTC")))
        days = Chain((seconds, Number(SECONDS_IN["days"])), ("/",))
        return seconds if unit == "seconds" else call("I", days)

    def _elapsed(self, node: Call) -> Node:
        """`difftime` as arithmetic, since dates reach R's functions as numbers."""
        given = FUNCTIONS["difftime"].bound(node.arguments)
        times, units = (given["time1"], given["time2"]), given["units"]
        assert isinstance(units, Text)
        by_column = sorted(times, key=lambda time: not names_in(time))
        unit = next((kind for kind in map(self._kind, by_column) if kind in SECONDS_IN), "seconds")
        difference = Bracket(Chain(tuple(self._date(time, unit) for time in times), ("-",)))
        return call("I", Chain((difference, Number(UNITS[units.value] / SECONDS_IN[unit])), ("/",)))

    def _in_units(self, node: Call) -> Node:
        """`as.numeric(x, units = )` as arithmetic too."""
        given = FUNCTIONS["as.numeric"].bound(node.arguments)
        x, units = given["x"], given["units"]
        assert isinstance(units, Text)
        own = [dict(part.arguments)["units"] for part, _ in calls_in(x) if names_unit(part)]
        sizes = [UNITS[unit.value] for unit in own if isinstance(unit, Text)]
        sizes += [SECONDS_IN.get(self._kind(part), 0) for part in walk(x) if names_in(part)]
        size = next(filter(None, sizes), 1.0)
        return call("I", Chain((bracketed(self.of(x)), Number(UNITS[units.value] / size)), ("/",)))

    def _date_unit(self, node: Node) -> str | None:
        """The unit of a date, also of one that is computed from others."""
        match node:
            case Bracket() | Chain() | Call("I" | "pmin" | "pmax" | "min" | "max" | "c" | "seq"):
                return next(filter(None, map(self._date_unit, children(node))), None)
        return kind if (kind := self._kind(node)) in SECONDS_IN else None

    def _is_date(self, node: Node) -> bool:
        match node:
            case Bracket() | Call("I" | "pmin" | "pmax"):
                return any(map(self._is_date, children(node)))
            case Chain(operands, operators) if {*operators} <= {"+", "-"}:
                return sum(map(self._is_date, operands)) == 1
        return self._kind(node) in SECONDS_IN

    def _chain(self, node: Chain) -> Chain:
        unit = self._date_unit(node)
        operands = []
        for operand in node.operands:
            if unit and _is_text(operand):
                operands.append(self._date(operand, unit))
            elif _RANKING & {*node.operators} and self._kind(operand) == "ordered":
                assert isinstance(operand, Name)
                levels = self.design.kinds[operand.name].labels or ()
                operands.append(with_levels(operand, levels, ordered=Keyword("TRUE")))
            else:
                operands.append(self.of(operand))
        return replace(node, operands=tuple(operands))

    def _call(self, node: Call) -> Node:
        if is_smooth(node):
            # R knows a smooth term by its bare name, and would fit gam::s(x) as a line.
            node = replace(node, function=node.function.rpartition("::")[2])
        if node.function in self.design.functions:
            raise PcrplsError(
                f"the formula calls {node.function!r}, a Python function from env, which R does "
                "not have. Put its values in a column of the table, and fit with that."
            )
        name = r_name(node.function)
        if name == "difftime":
            return self._elapsed(node)
        if name in {"as.numeric", "as.double"} and names_unit(node):
            return self._in_units(node)
        if name in {"pmin", "pmax", "min", "max", "c"} and (unit := self._date_unit(node)):
            parts = (self._date(p, unit) if _is_text(p) else p for p in children(node))
            node = replace(
                node, arguments=tuple(map(Argument, (a.name for a in node.arguments), parts))
            )
        arguments = tuple(self._argument(name, argument) for argument in node.arguments)
        if name in FUNCTIONS and (step := FUNCTIONS[name].spectral) and step.in_r:
            layout, x = self.design.layout, FUNCTIONS[name].bound(node.arguments)["x"]
            return step.in_r(Call(name, arguments), layout.block(x), layout.block(node))
        if name in FUNCTIONS and (rewrite := FUNCTIONS[name].r_rewrite):
            return rewrite(*(argument.value for argument in arguments))
        if name == "factor" and {"levels", "exclude"} <= dict(arguments).keys():
            return _factor(arguments)
        # R's poly takes a second variable for the degree if there is one row.
        several = name == "poly" and "degree" in dict(arguments) and not arguments[1].name
        return Call("polym" if several else name, arguments)

    def _argument(self, function: str, argument: Argument) -> Argument:
        name, value = argument
        if name and function not in {"c", "cbind", "list", "reorder"}:
            name = name.lower().replace("_", ".")
            name = _ARGUMENT_NAMES.get(name, name)
        kind = self._kind(value)
        entry = FUNCTIONS.get(function)
        if entry and entry.r_takes_codes and kind in _LABELS:
            return Argument(name, call("as.character", value))
        if entry and entry.r_takes_dates and kind in SECONDS_IN:
            return Argument(name, value)
        if entry and entry.r_takes_dates and self._is_date(value):
            raise PcrplsError(
                f"{_shown(self.whole)} makes labels of computed dates, which reach R as numbers. "
                "Compute it as a column of the table."
            )
        return Argument(name, self.of(value))


def _is_text(node: Node) -> bool:
    if isinstance(node, Call) and node.function == "c":
        return all(map(_is_text, children(node)))
    return isinstance(node, Text)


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
