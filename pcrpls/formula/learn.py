"""Evaluates a formula's variables on its training table, and settles its design."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from pcrpls.arrays import Ints
from pcrpls.data.contrasts import stored_contrasts
from pcrpls.data.table import DataTable
from pcrpls.data.values import Factor, Numbers, Value, as_factor
from pcrpls.errors import PcrplsError
from pcrpls.formula import column_checks
from pcrpls.formula.axis import spectrum_among
from pcrpls.formula.blocks import DOT, flattened
from pcrpls.formula.coding import (
    CodedTerm,
    Variable,
    contrast_of,
    full_codings,
    labelled,
    suffixes_of,
)
from pcrpls.formula.design import Design, Run, check_finite
from pcrpls.formula.functions import calls_in, relearning
from pcrpls.formula.functions.arguments import UnusableError, check_size
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.parser import parse_formula
from pcrpls.formula.scope import Kind, Scope
from pcrpls.formula.syntax import Call, Name, Node, names_in, walk
from pcrpls.formula.terms import added_dots, bare_names, expand

MOST_COLUMNS = 2_000_000

# What a model asks for. With "none", a response that is written only chooses rows and columns.
# An "ignored" one is only left out of the dot, and is never read.
# "binomial" is numbers, or labels as 0 for the first level and 1 for the others.
Response: TypeAlias = Literal["none", "ignored", "numbers", "binomial", "classes"]


class EvaluatedVariable(NamedTuple):
    """A variable as it was written, its values on every row, and its settled expression."""

    node: Node
    value: Value
    settled: Node


class Learner:
    """A formula on a table. Every variable is evaluated on all rows before any are dropped.

    `plain` are the numeric columns that are terms on their own, and need no evaluating. One of
    them may stand for a run of the dot's columns: see `plain_names`.
    `evaluated` holds the other variables by position, even those that were only subtracted.
    """

    def __init__(
        self,
        text: str,
        table: DataTable,
        env: Mapping[str, Any],
        reserved: Collection[str],
        smooths: bool = False,
        ignore_response: bool = False,
    ) -> None:
        self.formula, self.text = parse_formula(text), text
        self.scope = Scope(table, env)
        self._find_spectrum(reserved)
        self._runs = self._in_runs(self._dot(reserved))
        self.terms = expand(self.formula, text, list(self._runs))
        if ignore_response:
            self.formula = replace(self.formula, response=None)

        crossed = {j for term in self.terms.terms if len(term) > 1 for j in term}
        alone = frozenset(n.span for j, n in self.terms.written.items() if j not in crossed)
        self.interpreter = Interpreter(self.scope, text, smooth_terms=alone if smooths else None)
        self.used = crossed.union(self.terms.offsets, (term[0] for term in self.terms.terms))
        self.plain = {
            j: variable
            for j, variable in enumerate(self.terms.variables)
            if isinstance(variable, str) and variable in table.positions
            if variable not in table.not_plain and j not in crossed
        }
        others = [j for j in range(len(self.terms.variables)) if j not in self.plain]
        response = [] if self.formula.response is None else [self.formula.response]
        evaluated = self._evaluate([*response, *map(self._node, others)])
        self.outcome = evaluated.pop(0) if response else None
        self.evaluated = dict(zip(others, evaluated, strict=True))

    def design(self, rows: Ints, response: Response) -> tuple[Design, dict[str, Value]]:
        """The design, with the levels that occur in these rows; and its variables' values there."""
        self._check_row_names()
        variables, values, labels = {}, {}, {}
        for j in sorted(self.used.intersection(self.evaluated)):
            variable, value = self._variable(j, rows)
            variables[variable.label], values[variable.label] = variable, value
            labels[j] = variable.label
        outcome, classes = None, None
        if self.outcome is not None and response != "none":
            with self.interpreter.blaming(self.outcome.node):
                outcome = self._response(self.outcome, rows, response)
            classes = self._classes(outcome) if response == "classes" else None
        needed = [*variables.values(), *([outcome] if outcome else [])]
        read = {name for variable in needed for name in names_in(variable.expression)}
        design = Design(
            self.text,
            self.terms.intercept,
            outcome,
            variables,
            tuple(self._parts(labels, variables)),
            tuple(labels[j] for j in self.terms.offsets),
            {name: kind for name, kind in self.scope.kinds.items() if name in read},
            self.scope.functions,
            classes,
        )
        with self.interpreter.blaming(self.formula.right):
            if design.width > MOST_COLUMNS:
                raise UnusableError(
                    f"this would make {design.width:,} columns, and the limit is {MOST_COLUMNS:,}."
                )
            if any(isinstance(part, CodedTerm) for part in design.parts):
                check_size(len(rows), design.width)
        return design, values

    def _find_spectrum(self, reserved: Collection[str]) -> None:
        """Decide which columns the dot stands for inside a spectral function."""
        own = [name for name, value in self.scope.env.items() if callable(value)]
        for node, entry in calls_in(self.formula, own):
            if entry.spectral and DOT in names_in(node):
                table = self.scope.table = flattened(self.scope.table)
                left_out = self._left_out(reserved)
                with Interpreter(self.scope, self.text).blaming(node):
                    names = spectrum_among([name for name in table.names if name not in left_out])
                self.scope.kinds[DOT] = Kind("number", tuple(names), len(names))
                return

    def _left_out(self, reserved: Collection[str]) -> set[str]:
        """The columns of the response, and the `reserved` ones."""
        table, response = self.scope.table, self.formula.response
        taken = [*reserved, *(names_in(response) if response else [])]
        return {*taken, *(member for name in taken for member in table.members(name))}

    def _dot(self, reserved: Collection[str]) -> Sequence[str]:
        """Every column but the response's and the spectrum's. A named block stands for its own."""
        table = self.scope.table
        if DOT not in bare_names(self.formula.right):
            return []
        left_out = self._left_out(reserved)
        if spectrum := self.scope.kinds.get(DOT):
            left_out.update(spectrum.labels or ())
            whole = [name for name in table.block_names if left_out.issuperset(table.members(name))]
            left_out.update(name for name in whole if table.members(name))
        blocks = {
            m: name for name in set(bare_names(self.formula.right)) for m in table.members(name)
        }
        names = list(itertools.filterfalse(left_out.__contains__, table.variables))
        if not names and not spectrum:
            with Interpreter(self.scope, self.text).blaming(self.formula.right):
                raise UnusableError("the dot stands for the other columns, and the data has none.")
        return list(dict.fromkeys(blocks.get(name, name) for name in names)) if blocks else names

    def _in_runs(self, dot: Sequence[str]) -> dict[str, Sequence[str]]:
        """The dot's columns, with each run of plain ones under the name of its first.

        A wide table then costs no more terms than a narrow one.
        """
        table, right = self.scope.table, self.formula.right
        if added_dots(right) < list(walk(right)).count(Name(".")):
            return {name: [name] for name in dot}
        apart = {*names_in(right), *column_checks.ROW_NAMES, *table.not_plain}
        if table.variables is not table.names:
            apart |= set(dot).difference(table.positions)
        alone = list(itertools.compress(itertools.count(), map(apart.__contains__, dot)))
        cuts = sorted({0, len(dot), *alone, *(j + 1 for j in alone)})
        return {dot[start]: dot[start:stop] for start, stop in itertools.pairwise(cuts)}

    def plain_names(self, positions: Iterable[int]) -> list[str]:
        """The columns that these of the `plain` variables stand for."""
        names: list[str] = []
        for name in map(self.plain.__getitem__, positions):
            names += self._runs.get(name, [name])
        return names

    def _node(self, j: int) -> Node:
        variable = self.terms.variables[j]
        if isinstance(variable, str):
            return self.terms.written.get(j) or Name(variable, span=self.formula.right.span)
        return variable

    def _evaluate(self, nodes: Sequence[Node]) -> list[EvaluatedVariable]:
        return [EvaluatedVariable(node, *self.interpreter.column(node)) for node in nodes]

    def _check_labels(self, name: str, value: Factor, rows: Ints, from_dot: bool) -> None:
        index = self.scope.table.index[rows] if value.kind == "text" else None
        column_checks.check_labels(name, value, int((~value.missing).sum()), index, from_dot)

    def _check_row_names(self) -> None:
        table, variables = self.scope.table, self.terms.variables
        for name in set(column_checks.ROW_NAMES).intersection(variables):
            j = variables.index(name)
            if name in table.positions and j in self.used and j not in self.terms.written:
                column_checks.refuse_row_names(name)

    def _variable(self, j: int, rows: Ints) -> tuple[Variable, Value]:
        node, value, settled = self.evaluated[j]
        value = value if are_all(rows, len(value)) else value.take(rows)
        with self.interpreter.blaming(node):
            self._check_finite(node, value, rows)
            if j in self.terms.offsets:
                if isinstance(value, Factor) or value.matrix.shape[1] > 1:
                    raise UnusableError("an offset must be one column of numbers.")
                return Variable(str(node), settled, ("",)), value
            if isinstance(value, Numbers) and (value.kind != "logical" or value.values.ndim == 2):
                return Variable(
                    str(node), settled, suffixes_of(value), None, self._in_folds(node)
                ), value
            if isinstance(value, Factor):
                if isinstance(node, Name):
                    self._check_labels(node.name, value, rows, j not in self.terms.written)
                value = value.with_levels(value.used_levels)
            is_logical, value = isinstance(value, Numbers), labelled(value)
            if is_logical and isinstance(node, Name):
                value = replace(value, contrast=stored_contrasts(self.scope.table.frame, node.name))
            return Variable(str(node), settled, value.levels, contrast_of(value, str(node))), value

    def _check_finite(self, node: Node, value: Value, rows: Ints) -> None:
        if isinstance(value, Numbers):
            label = str(node)
            names = [label + suffix for suffix in suffixes_of(value)]
            check_finite(value.matrix, names, self.scope.table.index[rows])

    def _in_folds(self, node: Node) -> Node | None:
        """The expression settled in all but the calls that learn again in every fold."""
        if not relearning(node, self.scope.functions):
            return None
        every_row = np.arange(len(self.scope.table))
        return replace(self.interpreter, fold=every_row).column(node)[1]

    def _response(self, evaluated: EvaluatedVariable, rows: Ints, response: Response) -> Variable:
        node, value, settled = evaluated
        label = node.name if isinstance(node, Name) else str(node)
        value = value.take(rows)
        self._check_finite(node, value, rows)
        if isinstance(value, Numbers) and response == "classes":
            if value.matrix.shape[1] > 1 or (value.values % 1).any():
                raise UnusableError("classes must be one column of labels or of whole numbers.")
        elif isinstance(value, Numbers):
            return Variable(label, settled, _response_names(label, node, value))
        value = as_factor(value)
        if response != "numbers":
            return Variable(label, settled, value.used_levels, "treatment")
        odd = column_checks.oddest(value.used_levels)
        row = self.scope.table.index[rows[int((value.texts == odd).argmax())]]
        raise PcrplsError(
            f"the response {label!r} must be numbers, but it holds the text {odd!r} in row {row}. "
            'To classify, use plsda, or family="binomial" where it is offered. '
            f'To model one label against the rest, write I({node} == "{odd}").'
        )

    def _classes(self, outcome: Variable) -> tuple[str | int, ...]:
        """The labels as the user has them: text, whole numbers, or True and False."""
        assert self.outcome is not None
        table, node, kind = self.scope.table, self.outcome.node, self.outcome.value.kind
        if len(outcome.labels) < 2:
            raise PcrplsError(f"{node} has only the class {outcome.labels[0]!r} in the rows used.")
        match node:
            case Call(function="factor" | "as.factor", arguments=[only]):
                node = only.value
        if isinstance(node, Name) and node.name in table.positions:
            column = table.series(node.name)
            given = getattr(column.dtype, "categories", column).dtype.kind
            kind = {"i": "number", "u": "number", "b": "logical"}.get(given, kind)
        if kind == "logical":
            return False, True
        return tuple(int(float(label)) if kind == "number" else label for label in outcome.labels)

    def _parts(
        self, labels: Mapping[int, str], variables: Mapping[str, Variable]
    ) -> Iterator[Run | CodedTerm]:
        plain, terms = self.plain, self.terms.terms
        factors = {j for j, label in labels.items() if variables[label].contrast}
        codings = full_codings(
            [t for t in terms if t[0] not in plain], factors, self.terms.intercept
        )
        for is_plain, group in itertools.groupby(terms, key=lambda term: term[0] in plain):
            if is_plain:
                yield Run(tuple(self.plain_names(j for (j,) in group)))
            else:
                yield from (CodedTerm(tuple(labels[j] for j in t), next(codings)) for t in group)


def are_all(rows: Ints, count: int) -> bool:
    return len(rows) == count and bool((rows == np.arange(count)).all())


def _response_names(label: str, node: Node, value: Numbers) -> tuple[str, ...]:
    """R's names, except that a computed column of `cbind`, which R leaves blank, gets its code."""
    width = value.matrix.shape[1]
    if width == 1:
        return (label,)
    fallback = [f"Y{j + 1}" for j in range(width)]
    if isinstance(node, Call) and node.function == "cbind" and len(node.arguments) == width:
        fallback = [str(argument.value) for argument in node.arguments]
    names = tuple(
        own or other for own, other in zip(value.labels or [""] * width, fallback, strict=True)
    )
    if len(set(names)) < width:
        raise PcrplsError(
            f"the responses in {label} need different names, as in cbind(a = y, ...)."
        )
    return names
