"""Writes into expressions what they learn from all the partitions, so that each can work alone."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from pcrpls.data.table import as_table
from pcrpls.data.values import SECONDS_IN, Contrasts, Factor
from pcrpls.errors import PcrplsError, PcrplsWarning
from pcrpls.formula.blocks import DOT
from pcrpls.formula.functions import FUNCTIONS, r_name
from pcrpls.formula.functions.arguments import bind
from pcrpls.formula.functions.entry import ChunkedFit, Learned, TransformSpec, refuse_on_partitions
from pcrpls.formula.functions.sketches import merged_levels
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.scope import Kind, Scope
from pcrpls.formula.syntax import (
    Argument,
    Call,
    Keyword,
    Name,
    Node,
    call,
    children,
    constant,
    names_in,
    with_children,
)
from pcrpls.partitioned.passes import over_partitions


@dataclass(frozen=True)
class Reader:
    """What a worker needs to evaluate settled expressions on its partition."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)

    def interpreter(self, part: pd.DataFrame) -> Interpreter:
        scope = Scope(as_table(part), self.functions, self.kinds, learning=False)
        return Interpreter(scope, partitioned=True)


class TransformFitter:
    """Settles expressions: writes in what they learn, as when `mean(x)` becomes a number.

    It works from the inside out, and all calls at one depth share one pass over the data.
    """

    def __init__(self, data: Any, env: Mapping[str, Any]) -> None:
        self.data, self.env = data, env
        self.layout = as_table(data._meta)
        self.reader = Reader()
        self.contrasts: dict[Node, str | Contrasts | None] = {}
        self._learned: dict[Node, Node] = {}
        self._due: dict[Node, tuple[TransformSpec, Interpreter]] = {}

    def columns(self, names: Sequence[str]) -> Any:
        """The data with these columns and blocks alone, so that no others are read from disk."""
        layout, spectrum = self.layout, self.reader.kinds.get(DOT, Kind("any")).labels
        names = [each for name in names for each in (name == DOT and spectrum) or [name]]
        flat = dict.fromkeys(member for name in names for member in layout.members(name) or [name])
        return self.data[[self.data.columns[layout.positions[name]] for name in flat]]

    def settle(self, nodes: Sequence[tuple[Node, str]]) -> list[Node]:
        """Settle these nodes, each given with the text that it was parsed from."""
        self._learn_kinds([name for node, _ in nodes for name in self._columns_in(node)])
        # In a table of one row, no vector from env has the length to be taken for a column.
        scope = Scope(as_table({}), self.env, functions=self.reader.functions)
        while True:
            settled = [self._settled(node, Interpreter(scope, text)) for node, text in nodes]
            if not self._due:
                return [node for node in settled if node is not None]
            self._learn_calls()

    def _columns_in(self, node: Node) -> list[str]:
        return [name for name in names_in(node) if name in self.layout or name in self.reader.kinds]

    def _settled(self, node: Node, client: Interpreter) -> Node | None:
        """None while something inside still waits for a pass."""
        if not self._columns_in(node):
            if not all(name in self.env for name in names_in(node)):
                # The error for an unknown name should suggest the table's columns.
                client = replace(client, scope=replace(client.scope, table=self.layout))
            return client.evaluate(node).settled
        with client.blaming(node):
            if isinstance(node, Name):
                return node
            if isinstance(node, Call):
                return self._learned.get(node) or self._settled_call(node, client)
            parts = self._all_settled(children(node), client)
            if parts and "%in%" in getattr(node, "operators", ()) and names_in(parts[-1]):
                refuse_on_partitions("looking values up in a column", "List them with c(...).")
            return with_children(node, parts) if parts else None

    def _all_settled(self, nodes: Sequence[Node], client: Interpreter) -> tuple[Node, ...]:
        parts = [self._settled(node, client) for node in nodes]
        return tuple(part for part in parts if part) if all(parts) else ()

    def _settled_call(self, node: Call, client: Interpreter) -> Node | None:
        is_users = client.scope.function(node.function) is not None
        name = node.function if is_users else r_name(node.function)
        if not is_users and name not in FUNCTIONS:
            return client.evaluate(node).settled
        given = node.arguments if is_users else FUNCTIONS[name].with_words(node.arguments)
        parts = self._all_settled([argument.value for argument in given], client)
        if not parts:
            return None
        arguments = tuple(map(Argument, (argument.name for argument in given), parts))
        if is_users or not any(map(names_in, parts)):
            return Call(name, arguments)
        if isinstance(chunked := FUNCTIONS[name].chunked, str):
            refuse_on_partitions(f"{name}() of a column", chunked)
        if name == "[" and (parts[1:2] != (Keyword(""),) or any(map(names_in, parts[1:]))):
            refuse_on_partitions("picking rows by position", "Use a condition in subset=.")
        if chunked is None:
            return Call(name, arguments)
        self._due[node] = _spec(name, arguments, client), client
        return None

    def _learn_kinds(self, names: Sequence[str]) -> None:
        layout, unknown = self.layout, []
        for name in dict.fromkeys(name for name in names if name not in self.reader.kinds):
            if layout.plain.issuperset(layout.members(name) or [name]):
                self.reader.kinds[name] = Kind.of(layout.value(name))
            else:
                unknown.append(name)
        if unknown:
            look = partial(_kinds, unknown)
            found = over_partitions(
                self.columns(unknown), look, _merged_kinds, "Reading the columns"
            )
            self.reader.kinds.update(dict.fromkeys(unknown, Kind("number")) | (found or {}))

    def _learn_calls(self) -> None:
        due, self._due = self._due, {}
        specs = [spec for spec, _ in due.values()]
        names = [name for spec in specs for node in spec.inputs for name in names_in(node)]
        gather = partial(_sketches, self.reader, specs)
        found = over_partitions(self.columns(names), gather, _merged_sketches, "Learning the terms")
        if found is None:
            raise PcrplsError("the data has no rows.")
        for (node, (spec, client)), sketches in zip(due.items(), found, strict=True):
            with client.blaming(node):
                self._learned[node], self.contrasts[node] = _concluded(spec, sketches)


def _spec(name: str, arguments: Sequence[Argument], client: Interpreter) -> TransformSpec:
    rest, bound = bind(FUNCTIONS[name].compute, arguments)
    inputs = [bound.pop(key) for key in FUNCTIONS[name].inputs if key in bound]
    inputs += [node for _, node in rest]
    # In poly(x, 2), the last of the inputs is the degree.
    if name in {"poly", "polym"} and "degree" not in bound and not names_in(inputs[-1]):
        bound["degree"] = inputs.pop()
    if not all(map(names_in, inputs)) and len(FUNCTIONS[name].inputs) == 1:
        refuse_on_partitions(
            f"{name}() of columns and constants together", "Take it of the columns alone."
        )
    if any(map(names_in, bound.values())):
        refuse_on_partitions(
            f"a column as a setting of {name}()", "Give the setting as numbers or labels."
        )
    settings = {key: client.evaluate(node).value for key, node in bound.items()}
    return TransformSpec(name, FUNCTIONS[name].compute, tuple(inputs), settings)


def _chunked(spec: TransformSpec) -> ChunkedFit:
    chunked = FUNCTIONS[spec.name].chunked
    assert isinstance(chunked, ChunkedFit)
    return chunked


def _concluded(spec: TransformSpec, sketches: list[Any]) -> tuple[Node, str | Contrasts | None]:
    """The call with its constants written in, and the contrasts that it asks for."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PcrplsWarning)
        result = _chunked(spec).conclude(spec, sketches)
    if FUNCTIONS[spec.name].is_summary:
        return constant(result), None
    if not isinstance(result, Learned):
        return call(spec.name, *spec.inputs), None
    contrast = result.value.contrast if isinstance(result.value, Factor) else None
    return result.settled(spec.name, spec.inputs), contrast


def _kinds(names: Sequence[str], part: pd.DataFrame, _: int) -> dict[str, Kind]:
    table = as_table(part)
    values = {name: table.value(name) for name in names}
    return {name: Kind.of(value) for name, value in values.items() if not value.missing.all()}


def _merged_kinds(first: dict[str, Kind], second: dict[str, Kind]) -> dict[str, Kind]:
    kinds = first | second
    for name in first.keys() & second.keys():
        a, b = first[name], second[name]
        if {a.name, b.name} == set(SECONDS_IN):
            kinds[name] = Kind("seconds", zone=a.zone or b.zone, is_duration=a.is_duration)
        elif (a.name, a.width) != (b.name, b.width):
            raise PcrplsError(
                f"column {name!r} is of the kind {a.name!r} in one partition and {b.name!r} in "
                "another. Give it one type throughout, or leave it out."
            )
        elif a.width is None and a.labels and b.labels:
            kinds[name] = Kind(a.name, merged_levels(a.labels, b.labels, a.name))
    return kinds


def _sketches(
    reader: Reader, specs: Sequence[TransformSpec], part: pd.DataFrame, _: int
) -> list[Any]:
    interpreter, sketches = reader.interpreter(part), []
    for spec in specs:
        label = f"{spec.name}({spec.inputs[0]})"
        values = [interpreter.column(node, label)[0] for node in spec.inputs if names_in(node)]
        with interpreter.blaming(spec.inputs[0], label):
            sketches.append(_chunked(spec).gather(spec, values))
    return sketches


def _merged_sketches(first: list[Any], second: list[Any]) -> list[Any]:
    pairs = zip(first, second, strict=True)
    return [[a + b for a, b in zip(ours, theirs, strict=True)] for ours, theirs in pairs]
