"""What R's terms reveal of the dates inside them, whose class R does not record."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from pcrpls.formula.functions.dates import UNITS, names_unit
from pcrpls.formula.scope import Kind
from pcrpls.formula.syntax import Call, Chain, Name, Node, Text, call, children, names_in, walk

_COMPARISONS = {"<", "<=", ">", ">=", "==", "!="}


def with_unit(node: Node, units: Sequence[str]) -> Node:
    """A difference with the unit that R chose for it, which its column of the model frame has."""
    match node, units:
        case Call("I", ((None, Chain((later, earlier), ("-",))),)), [unit] if unit in UNITS:
            if all(
                isinstance(side, Name) or _written(side) == "seconds" for side in (later, earlier)
            ):
                return call("difftime", later, earlier, units=Text(unit))
    return node


def dates_among(names: Collection[str], expressions: Sequence[Node]) -> dict[str, Kind]:
    """The kinds of the columns that must be dates, where no unit or zone is left in doubt."""
    nodes = [node for expression in expressions for node in walk(expression)]
    shown = [pair for node in nodes for pair in _uses(node)]
    kinds = {}
    for name in names:
        found = [kind for used, kind in shown if used == name]
        if "days" in found:
            kinds[name] = Kind("days")
        elif found and len(found) == nodes.count(Name(name)):
            kinds[name] = Kind("seconds")
    return kinds


def _uses(node: Node) -> Iterator[tuple[str, str]]:
    """Columns, with "days" for a Date, and "seconds" where either class gives the same result."""
    match node:
        case Call("as.numeric" | "as.double", ((None, Chain(sides, ("-",))), _)) if names_unit(
            node
        ):
            is_free = True
        case Call("difftime"):
            sides, is_free = tuple(children(node))[:2], True
        case Call("cut"):
            sides, is_free = tuple(children(node))[:2], False
        case Chain(sides, (operator,)) if operator in {"-", *_COMPARISONS}:
            is_free = False
        case _:
            return
    columns = [side.name for side in sides if isinstance(side, Name)]
    others = [_written(side) for side in sides if not isinstance(side, Name)]
    is_difference = isinstance(node, Chain) and node.operators == ("-",)
    if is_free and all(others):
        yield from ((name, "seconds") for name in columns)
    elif others == ["days"] or (others == ["seconds"] and not is_difference):
        yield from ((name, str(others[0])) for name in columns)


def _written(node: Node) -> str | None:
    """The unit of a constant date. A time without `tz` was in the zone of R's session."""
    if not isinstance(node, Call) or names_in(node):
        return None
    if node.function == "as.POSIXct" and dict(node.arguments).get("tz", Text("")) != Text(""):
        return "seconds"
    return "days" if node.function == "as.Date" else None
