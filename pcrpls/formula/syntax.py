"""The syntax tree of an R expression, how R writes it, and plain values as such trees."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

import numpy as np

from pcrpls.data.values import LOCAL_TIME, SECONDS_IN, Factor, Numbers, as_factor, r_number
from pcrpls.errors import FormulaError

RESERVED = frozenset(
    "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA".split()
)
_SYNTACTIC = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_UNSPACED = {"/", "^", ":", "%%", "%/%"}
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_SHOWN = 72


@dataclass(frozen=True)
class Node:
    """`span` is the node's place in the text, for errors to point at."""

    span: tuple[int, int] = field(default=(0, 0), compare=False, repr=False, kw_only=True)

    def __str__(self) -> str:
        return deparse(self)


@dataclass(frozen=True)
class Name(Node):
    """A column, or something from `env`."""

    name: str


@dataclass(frozen=True)
class Number(Node):
    """A number that is not negative."""

    value: float


@dataclass(frozen=True)
class Text(Node):
    """A quoted string."""

    value: str


@dataclass(frozen=True)
class Keyword(Node):
    """TRUE, FALSE, NA, NaN or NULL; or "", an argument left empty, as in `x[, 1]`."""

    word: str


@dataclass(frozen=True)
class Bracket(Node):
    """An expression in round brackets."""

    inner: Node


@dataclass(frozen=True)
class Unary(Node):
    """A sign, or `!`."""

    operator: str
    operand: Node


@dataclass(frozen=True)
class Chain(Node):
    """Operators of one precedence, applied from the left. Being flat, a long sum is not deep."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


class Argument(NamedTuple):
    """An argument, with its name if it was given one."""

    name: str | None
    value: Node


@dataclass(frozen=True)
class Call(Node):
    """A function call. Indexing is a call of "[", as in R."""

    function: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Formula(Node):
    """`response ~ right`."""

    response: Node | None
    right: Node


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Bracket(inner) | Unary(_, inner):
            return (inner,)
        case Chain(operands):
            return operands
        case Call(_, arguments):
            return tuple(argument.value for argument in arguments)
        case Formula(response, right):
            return (right,) if response is None else (response, right)
    return ()


def with_children(node: Node, parts: Iterable[Node]) -> Node:
    """The same node over other `children`."""
    match node:
        case Bracket():
            return Bracket(*parts)
        case Unary(operator):
            return Unary(operator, *parts)
        case Chain(_, operators):
            return Chain(tuple(parts), operators)
        case Call(function, arguments):
            return Call(function, tuple(map(Argument, (a.name for a in arguments), parts)))
    return node


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order in which they are written."""
    yield node
    for child in children(node):
        yield from walk(child)


def names_in(node: Node) -> list[str]:
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))


def deparse(node: Node, exact: bool = False) -> str:
    """The text that R gives a node. Numbers have R's 15 digits, or with `exact` all they need."""

    def listed(arguments: tuple[Argument, ...]) -> str:
        return ", ".join(
            (f"{backticked(name)} = " if name else "") + deparse(value, exact)
            for name, value in arguments
        )

    match node:
        case Name(name):
            return backticked(name)
        case Number(value):
            text = r_number(value, shortest=True)
            lossy = exact and math.isfinite(value) and float(text) != value
            return repr(value) if lossy else text
        case Text(value):
            return _quoted(value, '"')
        case Keyword(word):
            return word
        case Bracket(inner):
            return f"({deparse(inner, exact)})"
        case Unary(operator, operand):
            return operator + deparse(operand, exact)
        case Chain(operands, operators):
            joints = ["", *(op if op in _UNSPACED else f" {op} " for op in operators)]
            return "".join(j + deparse(o, exact) for j, o in zip(joints, operands, strict=True))
        case Call("[", arguments):
            return f"{deparse(arguments[0].value, exact)}[{listed(arguments[1:])}]"
        case Call(function, arguments):
            return f"{'::'.join(map(backticked, function.split('::')))}({listed(arguments)})"
        case Formula(response, right):
            left = "~" if response is None else f"{deparse(response, exact)} ~ "
            return left + deparse(right, exact)
    raise TypeError(node)


def backticked(name: str) -> str:
    """A name as R needs it written."""
    return name if _SYNTACTIC.fullmatch(name) and name not in RESERVED else _quoted(name, "`")


def all_backticked(names: Sequence[str]) -> Sequence[str]:
    """Each name `backticked`. The usual names of a wide table are tested at once."""
    joined = " ".join(["", *names])
    are_plain = joined.count(" ") == len(names) and bool(re.fullmatch("[A-Za-z0-9_. ]*", joined))
    are_plain = are_plain and not re.search(" (?![A-Za-z])", joined)
    return names if are_plain and RESERVED.isdisjoint(names) else list(map(backticked, names))


def _quoted(text: str, quote: str) -> str:
    escapes = _ESCAPES | {quote: f"\\{quote}"}
    return quote + "".join(escapes.get(c, c) for c in text) + quote


def fail_at(text: str, span: tuple[int, int], message: str) -> NoReturn:
    """Raise a `FormulaError` that shows the place; in a long text, only its surroundings."""
    from wcwidth import wcswidth

    line = "".join(c if c.isprintable() else " " for c in text)
    start, stop = span[0], min(span[1], span[0] + _SHOWN // 2)
    first = 0 if stop <= _SHOWN else start - _SHOWN // 3
    before = "..." * (first > 0) + line[first:start]
    shown = before + line[start : first + _SHOWN] + "..." * (len(line) > first + _SHOWN)
    marks = " " * wcswidth(before) + "^" * max(wcswidth(line[start:stop]), 1)
    raise FormulaError(f"{message}\n    {shown}\n    {marks}") from None


def call(function: str, *inputs: Node, **named: Node) -> Call:
    arguments = [Argument(None, node) for node in inputs] + [
        Argument(*item) for item in named.items()
    ]
    return Call(function, tuple(arguments))


def constant(value: object) -> Node:
    """The code for a number, text, flag or vector of them, or for a dict, which is R's list."""
    if isinstance(value, Factor):
        return constant(value.texts)
    if isinstance(value, Numbers):
        if value.kind in SECONDS_IN:
            written = as_factor(value).texts if value.zone == LOCAL_TIME else value.values
            if value.kind == "days":
                return call("as.Date", constant(written))
            zone = {} if value.zone in (None, LOCAL_TIME) else {"tz": constant(value.zone)}
            return call("as.POSIXct", constant(written), **zone)
        flags = [None if math.isnan(number) else bool(number) for number in value.values.ravel()]
        return constant(flags if value.kind == "logical" else value.values.ravel())
    if isinstance(value, Mapping):
        return call("list", **{name: constant(item) for name, item in value.items()})
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = list(value)
        if any(isinstance(item, Mapping) for item in items):
            return call("list", *map(constant, items))
        if len(items) == 1:
            return constant(items[0])
        return call("c", *map(_scalar, items)) if items else Keyword("NULL")
    node = _scalar(value)
    # Without brackets, the square of -3 would be read back as -(3^2).
    return Bracket(node) if isinstance(node, Unary) else node


def _scalar(value: object) -> Node:
    if isinstance(value, str):
        return Text(str(value))
    if isinstance(value, bool | np.bool_):
        return Keyword("TRUE" if value else "FALSE")
    if not isinstance(value, numbers.Real) or math.isnan(value):
        return Keyword("NA")
    magnitude = Number(abs(float(value)))
    return Unary("-", magnitude) if float(value) < 0 else magnitude


def bracketed(node: Node) -> Node:
    return Bracket(node) if isinstance(node, Chain | Unary) else node


def written_numbers(node: Call) -> list[float]:
    """The elements of a vector of written numbers, or nothing if it holds anything else."""
    numbers = []
    for argument in node.arguments if node.function == "c" else ():
        match argument:
            case (None, Number(number)):
                numbers.append(number)
            case (None, Unary("-", Number(number))):
                numbers.append(-number)
            case _:
                return []
    return numbers
