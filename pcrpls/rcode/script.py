"""The parts of R code that every fit shares: its formula, its columns and its rows."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.data.values import collation_key
from pcrpls.errors import PcrplsError
from pcrpls.formula.blocks import DOT
from pcrpls.formula.coding import Variable
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.functions import FUNCTIONS, calls_in, r_name
from pcrpls.formula.functions.dates import names_unit
from pcrpls.formula.parser import parse_expression, parse_formula
from pcrpls.formula.source import PER_ROW, Source
from pcrpls.formula.syntax import (
    Bracket,
    Call,
    Chain,
    Name,
    Node,
    Unary,
    backticked,
    call,
    constant,
    deparse,
    names_in,
    walk,
    written_numbers,
)
from pcrpls.formula.terms import bare_names
from pcrpls.rcode.dialect import (
    NUMERAL,
    SPECTRA,
    contrasts_in_r,
    in_r,
    needs_its_constants,
    rewritten,
    settled_in_r,
)
from pcrpls.registry import columns_named

# The named arguments of a call in R. One that is None is left out.
RArguments = dict[str, str | None]

_WIDTH = 88
_MOST_INLINE = 24


def literal(value: object) -> str:
    """A number, text or flag, or a vector of them, with every digit."""
    node = constant(value)
    return deparse(node.inner if isinstance(node, Bracket) else node, exact=True)


def row_numbers(positions: Ints) -> str:
    """Positions as R counts them, with runs as a:b."""
    runs = np.split(positions + 1, np.flatnonzero(np.diff(positions) != 1) + 1)
    parts = [f"{r[0]}:{r[-1]}" if len(r) > 2 else ", ".join(map(str, r)) for r in runs]
    return parts[0] if len(parts) == 1 and ":" in parts[0] else _wrapped(f"c({', '.join(parts)})")


def numbers(values: Floats) -> str:
    return _wrapped(literal(values))


def _wrapped(vector: str) -> str:
    # R's console cuts a pasted line at 4,096 bytes.
    return textwrap.fill(vector, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def r_call(function: str, *inputs: str, named: Mapping[str, str | None] | None = None) -> str:
    """A call on one line if it fits. An argument that is None is left out."""
    arguments = [*inputs, *(f"{k} = {v}" for k, v in (named or {}).items() if v is not None)]
    if len(line := f"{function}({', '.join(arguments)})") <= _WIDTH:
        return line
    return f"{function}(\n  " + ",\n  ".join(arguments) + "\n)"


def no_call(what: str) -> PcrplsError:
    return PcrplsError(f"R has no call for {what}. To use the fit in R, save it with write_r().")


class Script:
    """Collects what must come before the call, while the call's arguments are asked for."""

    def __init__(self, source: Source) -> None:
        self.source, self.design, self.options = source, source.design, source.call.options
        self.packages: list[str] = []
        self.comments: list[str] = []
        self.steps: list[str] = []
        if excluded := source.call.excluded_rows:
            self.steps.append(f"data <- data[-({row_numbers(np.array(excluded))}), , drop = FALSE]")

    def text(self, steps: Sequence[str], fit: str) -> str:
        """Steps run in a scope of their own, so that the user's variables stay as they are."""
        if before := [*self.steps, *steps]:
            fit = "local({\n" + textwrap.indent("\n".join([*before, fit]), "  ") + "\n})"
        libraries = [f"library({name})" for name in dict.fromkeys(self.packages)]
        comments = [f"# {line}" for line in self.comments]
        return "\n".join([*libraries, f"fit <- {fit}", *comments]) + "\n"

    def frame(self, wanted: str) -> ModelFrame:
        if self.source.frame is None:
            raise PcrplsError(f"R code for {wanted} needs the training rows, which the fit lacks.")
        return self.source.frame

    @cached_property
    def formula(self) -> str:
        """The formula as it was written, but for the terms that R would read otherwise."""
        return self.written_formula(expand_dot=False)

    def written_formula(
        self,
        *,
        expand_dot: bool,
        change: Callable[[Node], Node] = lambda node: node,
        blocks: Sequence[str] = (),
    ) -> str:
        """The formula, with its dot spelt out if asked. It adds `steps`, so call it only once.

        `change` is applied last, to every node. `blocks` are those that other arguments name.
        """
        written, design = parse_formula(self.source.call.formula), self.design
        has_dot = DOT in bare_names(written.right)
        self._bind_blocks(has_dot, blocks)
        for variable in filter(None, [design.outcome, *design.variables.values()]):
            self._set_levels(variable)
        for name, contrast in design.stored_contrasts.items():
            column = f"data[[{literal(name)}]]"
            arguments = [deparse(part, exact=True) for part in contrasts_in_r(contrast)]
            self.steps.append(f"{column} <- {r_call('C', f'as.factor({column})', *arguments)}")
        left = [written.response] if written.response else []
        left = [self._variable(node, design.outcome) if design.outcome else node for node in left]
        expand_dot = expand_dot or DOT in design.kinds
        right = self._terms(self._spelt_out() if has_dot and expand_dot else written.right)
        called = {part.function: entry for n in (*left, right) for part, entry in calls_in(n)}
        self.packages += [entry.r_package for entry in called.values() if entry.r_package]
        self.steps += [f"{n} <- {e.r_definition}" for n, e in called.items() if e.r_definition]
        sides = (deparse(rewritten(n, change), exact=True) for n in (*left, right))
        return "~ " * (not left) + " ~ ".join(sides)

    def rows(self) -> dict[str, str | None]:
        """The arguments of `model.frame` that follow the formula."""
        subset, weights = self.options.get("subset"), self.options.get("weights")
        na_action = self.options.get("na_action")
        arguments: dict[str, str | None] = {"data": "data"}
        if subset is not None:
            condition = self._condition(subset)
            arguments["subset"] = condition or row_numbers(self.frame("this subset").positions)
        if weights is not None:
            arguments["weights"] = self._condition(weights) or self._weights()
        return arguments | {"na.action": f"na.{na_action}" if na_action else None}

    def matrices(self) -> tuple[list[str], str | None]:
        """The steps that give x and y to a function without a formula, and its weights."""
        formula, rows = self.formula, self.rows()
        steps = [
            f"frame <- {r_call('model.frame', formula, named=rows)}",
            "x <- model.matrix(terms(frame), frame)" + "[, -1]" * self.design.intercept,
            "y <- model.response(frame)",
        ]
        return steps, "model.weights(frame)" if "weights" in rows else None

    def refuse_offset(self, function: str) -> None:
        if self.design.offsets:
            raise PcrplsError(
                f"the formula's offset cannot go to R's {function}. Subtract it from the response."
            )

    def on_every_row(self, values: Floats) -> str:
        """Values for the rows kept, among NA for the table's other rows."""
        frame = self.frame("values given row by row")
        padded = np.full(frame.table_rows, np.nan)
        padded[frame.positions] = values
        return numbers(padded)

    def _weights(self) -> str:
        weights = self.frame("these weights").weights
        return "" if weights is None else self.on_every_row(weights)

    def _condition(self, given: object) -> str | None:
        """A column's name or an expression of columns, if R reads it alike."""
        frame = self.source.frame
        if given == PER_ROW or not isinstance(given, str):
            return None
        if frame is not None and given in frame.table.positions:
            return backticked(given)
        node = parse_expression(given)
        if frame is not None and not all(name in frame.table.positions for name in names_in(node)):
            return None
        # R would read a date's text in the zone of its session.
        if frame and any(getattr(frame.table.value(name), "zone", None) for name in names_in(node)):
            return None
        for part in (part for part in walk(node) if isinstance(part, Call)):
            if (
                not (entry := FUNCTIONS.get(part.function))
                or names_unit(part)
                or entry.r_needs_constants
                or entry.r_needs_complete
                or entry.r_definition
                or not entry.is_in_r
            ):
                return None
        return deparse(in_r(node, self.design), exact=True)

    def _terms(self, node: Node) -> Node:
        match node:
            case Name("."):
                return self._dot()
            case Bracket(inner):
                return Bracket(self._terms(inner))
            case Unary("+" | "-" as sign, operand):
                return Unary(sign, self._terms(operand))
            case Chain(operands, operators) if {*operators} <= {*"+-*/:^", "%in%"}:
                return Chain(tuple(map(self._terms, operands)), operators)
        variable = self.design.variables.get(str(node))
        return in_r(node, self.design) if variable is None else self._variable(node, variable)

    def _spelt_out(self) -> Node:
        terms = ["0"] * (not self.design.intercept) + [
            *self.design.term_slices,
            *self.design.offsets,
        ]
        return parse_expression(" + ".join(terms), limited=False)

    def _dot(self) -> Node:
        """R's dot would also take the columns of weights and of folds."""
        taken = set(self.design.predictor_names)
        given = columns_named(self.source.call.function, self.options)
        names = [name for name in given if name != PER_ROW]
        frame = self.source.frame
        others = [n for n in names if n not in taken and (frame is None or n in frame.table)]
        if not others:
            return Name(".")
        return Bracket(Chain((Name("."), *map(Name, others)), ("-",) * len(others)))

    def _variable(self, written: Node, variable: Variable) -> Node:
        if isinstance(written, Name):
            return written
        calls = {r_name(part.function) for part in walk(written) if isinstance(part, Call)}
        counts = self.source.counts
        has_gaps = counts.given > counts.complete
        # Unlike lm and unlike us, pls keeps a level that none of the rows has.
        is_factor = variable.contrast is not None and not calls <= {"I"}
        is_plain_factor = isinstance(written, Call) and calls == {"factor"} and not has_gaps
        reads_labels = any(self._is_labels(name) for name in names_in(written))
        if not (
            needs_its_constants(written, variable)
            or (has_gaps and any(entry.r_needs_complete for _, entry in calls_in(written)))
            or (is_factor and not (is_plain_factor and not reads_labels))
            or (
                reads_labels
                and any(entry.r_takes_codes and entry.chunked for _, entry in calls_in(written))
            )
        ):
            return rewritten(in_r(written, self.design), self._named)
        node = rewritten(settled_in_r(variable, self.design), self._named)
        if variable.contrast is not None and variable.contrast != "treatment":
            return call("C", node, *contrasts_in_r(variable.contrast))
        return node

    def _named(self, node: Node) -> Node:
        """A long vector gets a name, since R makes the formula's text into its columns' names."""
        if not isinstance(node, Call) or len(values := written_numbers(node)) <= _MOST_INLINE:
            return node
        name = f".values{len(self.steps) + 1}"
        self.steps.append(f"{name} <- {numbers(np.array(values))}")
        return Name(name)

    def _is_labels(self, name: str) -> bool:
        kind = self.design.kinds.get(name)
        return kind is not None and kind.name in {"text", "factor", "ordered"}

    def _set_levels(self, variable: Variable) -> None:
        """Spell out a column's levels, unless R finds the same in any locale."""
        node, levels = variable.expression, list(variable.labels)
        if not (isinstance(node, Name) and variable.contrast and self._is_labels(node.name)):
            return
        kind, counts = self.design.kinds[node.name], self.source.counts
        is_sorted = levels == sorted(levels) == sorted(levels, key=collation_key)
        all_used = kind.labels == variable.labels or counts.given == counts.complete
        all_used &= kind.labels in (None, variable.labels)
        could_be_numbers = all(NUMERAL.fullmatch(level) for level in levels)
        if is_sorted and all_used and kind.name != "ordered" and not could_be_numbers:
            return
        self.make_factor(node.name, levels, kind.name == "ordered")

    def make_factor(self, name: str, levels: Sequence[str], ordered: bool) -> None:
        column = f"data[[{literal(name)}]]"
        named = {"levels": literal(levels), "ordered": literal(ordered)}
        if (step := f"{column} <- {r_call('factor', column, named=named)}") not in self.steps:
            self.steps.append(step)

    def _bind_blocks(self, has_dot: bool, others: Sequence[str]) -> None:
        """Let the data hold a block as one matrix column, or as the columns NIR.1, NIR.2, ..."""
        blocks = [name for name, kind in self.design.kinds.items() if kind.width and name != DOT]
        if DOT in self.design.kinds:
            names = [literal(name) for name in self.design.kinds[DOT].labels or ()]
            lines = [", ".join(names[k : k + 6]) for k in range(0, len(names), 6)]
            listed = "c(\n  " + ",\n  ".join(lines) + "\n)"
            self.steps.append(f"data[[{literal(SPECTRA)}]] <- as.matrix(data[{listed}])")
        for name in dict.fromkeys([*blocks, *others]):
            block, stem = f"data[[{literal(name)}]]", literal(f"{name}.")
            lines = [
                f"parts <- startsWith(names(data), {stem})",
                "block <- as.matrix(data[parts])",
                f"colnames(block) <- substring(colnames(block), {len(name) + 2})",
                *itertools.repeat("data <- data[!parts]", has_dot),
                f"{block} <- block",
            ]
            self.steps.append(f"if (is.null({block})) {{\n  " + "\n  ".join(lines) + "\n}")
