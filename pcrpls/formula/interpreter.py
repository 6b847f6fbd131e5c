"""Evaluates an expression on a table, by walking its tree. Nothing is passed to `eval`.

Each evaluation also gives the *settled* expression, in which all that was learned from these rows
is written as constants, as in R's `predvars`. For example, `x - mean(x)` settles to `x - 4.2`.
A settled expression works row by row, and so on new data.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pcrpls.arrays import Ints
from pcrpls.data.values import Factor, Numbers, Value
from pcrpls.errors import FormulaError, PcrplsError, did_you_mean, quoted, warn
from pcrpls.formula import blocks, smooths, syntax
from pcrpls.formula.functions import FUNCTIONS, dates, mathematics, r_name, relearning
from pcrpls.formula.functions.arguments import RValue, UnusableError, bind, some_value
from pcrpls.formula.functions.dates import names_unit
from pcrpls.formula.functions.entry import Function, Learned, Pretreatment
from pcrpls.formula.scope import OwnCall, Scope, from_python
from pcrpls.formula.syntax import (
    Argument,
    Bracket,
    Call,
    Chain,
    Name,
    Node,
    Unary,
    constant,
    fail_at,
)

_KEYWORDS = {"TRUE": 1.0, "FALSE": 0.0, "NA": np.nan, "NaN": np.nan}
_BUILT_IN: dict[str, object] = {"T": True, "F": False, "pi": np.pi, "np.pi": np.pi, "np.e": np.e}
_BUILT_IN |= {"np.inf": np.inf, "np.nan": np.nan}


class Evaluated(NamedTuple):
    """A value, and the settled expression that gives the like for new rows."""

    value: RValue
    settled: Node


@dataclass(frozen=True)
class Interpreter:
    """`text` is what the nodes were parsed from; a settled expression has none.

    With `fold`, the functions that learn in each fold do so from those rows, and stay unsettled.
    If `partitioned`, the table is only a part of the training rows.
    `smooth_terms` are the places where the text may have one, if the model takes any.
    With `unit_named`, the node stands in a call that says in which unit a difference is wanted.
    """

    scope: Scope
    text: str | None = None
    fold: Ints | None = None
    partitioned: bool = False
    smooth_terms: frozenset[tuple[int, int]] | None = None
    unit_named: bool = False

    def column(self, node: Node, label: str | None = None) -> tuple[Value, Node]:
        """Evaluate something that has a value for each row."""
        with self.blaming(node, label), np.errstate(all="ignore"):
            value, settled = self.evaluate(node)
            value, rows = some_value(value, "a term"), len(self.scope.table)
            if len(value) != rows:
                raise UnusableError(f"this has length {len(value)}, but the data has {rows} rows.")
            if isinstance(value, Numbers) and value.matrix.shape[1] == 0:
                raise UnusableError("this has no columns.")
        return value, settled

    @contextmanager
    def blaming(self, node: Node, label: str | None = None) -> Iterator[None]:
        """Add the row and the place to an error. In new data, the place is the term's `label`."""
        try:
            yield
        except FormulaError:
            raise
        except PcrplsError as error:
            if self.text is None and (label is None or not isinstance(error, UnusableError)):
                raise
            message, row = str(error), getattr(error, "row", None)
            if row is not None:
                index = self.scope.table.index
                message += f" in row {index[row]}." if row < len(index) else "."
            if self.text is None:
                raise PcrplsError(f"in {label}, {message}") from None
            fail_at(self.text, node.span, message)

    def evaluate(self, node: Node) -> Evaluated:
        match node:
            case syntax.Number(number):
                return Evaluated(Numbers(np.array([number])), node)
            case syntax.Text(text):
                return Evaluated(Factor(np.zeros(1, int), (text,), "text"), node)
            case syntax.Keyword(word):
                known = word in _KEYWORDS
                return Evaluated(
                    Numbers(np.array([_KEYWORDS[word]]), "logical") if known else None, node
                )
            case Bracket(inner):
                value, settled = self.evaluate(inner)
                return Evaluated(value, Bracket(settled))
        with self.blaming(node):
            match node:
                case Name(name):
                    return self._name(name)
                case Unary(operator, operand):
                    value, settled = self.evaluate(operand)
                    return Evaluated(mathematics.unary(operator, value), Unary(operator, settled))
                case Chain():
                    return self._chain(node)
                case Call():
                    return self._call(node)
        raise TypeError(node)

    def _name(self, name: str) -> Evaluated:
        if (column := self.scope.column(name)) is not None:
            return Evaluated(column, Name(name))
        value = self.scope.constant(name)
        if value is None and name in _BUILT_IN:
            value = from_python(_BUILT_IN[name], name)
        if name == ".":
            raise UnusableError(
                "the dot stands for terms, and cannot be inside a function, unless that is a "
                "spectral one: band(.) is the whole spectrum."
            )
        if value is None:
            raise UnusableError(f"no column is named {name!r}.{self.scope.suggestion(name)}")
        if isinstance(value, Numbers) and value.values.ndim == 2:
            raise UnusableError(f"{name!r} has {len(value)} rows, not {len(self.scope.table)}.")
        return Evaluated(value, constant(value))

    def _chain(self, node: Chain) -> Evaluated:
        value, first = self.evaluate(node.operands[0])
        operands = [first]
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            right, settled = self.evaluate(operand)
            shift = dates.as_shift(value, right) if operator in {"+", "-"} else None
            if shift is not None and not syntax.names_in(settled):
                # Stored with its unit, a constant duration would be read back as a date.
                right, settled = shift, constant(shift)
            before, value = [value, right], mathematics.binary(operator, value, right)
            self._note_new_nans(node, value, before)
            is_first_pass = self.scope.learning and self.fold is None
            if operator == "-" and is_first_pass and not self.unit_named:
                dates.warn_of_seconds(node, *before)
            operands.append(constant(right) if operator == "%in%" else settled)
        return Evaluated(value, Chain(tuple(operands), node.operators))

    def _call(self, node: Call) -> Evaluated:
        if (own := self.scope.function(node.function)) is not None:
            return self._call_own(node, own)
        if smooths.is_smooth(node):
            return self._call_smooth(node)
        name = r_name(node.function)
        if name == "Error":
            raise UnusableError(
                "Error() strata are not offered. To adjust for blocks, add the factor as a term."
            )
        if name not in FUNCTIONS:
            hint = did_you_mean(name, [*FUNCTIONS, *self.scope.env])
            raise UnusableError(
                f"no function is named {node.function!r}.{hint} Your own can be given in env=."
            )
        if numbers := syntax.written_numbers(node):  # In one step: a learned vector can be long.
            return Evaluated(Numbers(np.array(numbers)), node)
        entry = FUNCTIONS[name]
        absent: set[str] = set()
        if entry.spectral:
            parts, absent = self._spectral_arguments(node, entry)
        else:
            inner = replace(self, unit_named=True) if names_unit(node) else self
            parts = [(key, inner.evaluate(part)) for key, part in entry.with_words(node.arguments)]
        rest, bound = bind(entry.compute, parts)
        values, keywords = [part.value for _, part in rest], dict[str, Any]()
        keywords.update({parameter: part.value for parameter, part in bound.items()})
        if "_names" in inspect.signature(entry.compute).parameters:
            keywords["_names"] = [a.name or getattr(a.value, "name", "") for a in node.arguments]

        in_fold = False
        if self.fold is not None and entry.learn_in_fold and (in_fold := entry.relearns(node)):
            keywords.update(entry.learn_in_fold(keywords["x"], self.fold))
        leading = [keywords.pop("x")] if entry.spectral else []
        result = entry.compute(*leading, *values, **keywords)
        if entry.spectral:
            result = self._checked(node, entry.spectral, leading[0], result, absent)

        if entry.is_summary:
            return Evaluated(result, constant(result))
        if isinstance(result, Learned) and not in_fold:
            first = [part for key, part in bound.items() if key in entry.inputs]
            first += [part for _, part in rest]
            inputs = [part.settled for part in first]
            if names_unit(node) and not any(map(syntax.names_in, inputs)):
                return Evaluated(result.value, constant(result.value))
            learning = self.scope.learning
            return Evaluated(result.value, result.settled(name, inputs) if learning else node)
        value = result.value if isinstance(result, Learned) else result
        if entry.warns_of_nan:
            self._note_new_nans(node, value, [part.value for _, part in parts])
        return Evaluated(value, Call(name, tuple(Argument(n, part.settled) for n, part in parts)))

    def _call_smooth(self, node: Call) -> Evaluated:
        if self.text is None:
            return Evaluated(*smooths.applied(node, self.evaluate))
        if node.span not in (self.smooth_terms or ()):
            raise smooths.misplaced(node, in_gam=self.smooth_terms is not None)
        return Evaluated(*smooths.learned(node, self.evaluate))

    def _spectral_arguments(
        self, node: Call, entry: Function
    ) -> tuple[list[tuple[str | None, Evaluated]], set[str]]:
        """The arguments, and the training columns that the new data lacks, if it may lack some."""
        assert entry.spectral is not None
        scope, x, absent = self.scope, entry.bound(node.arguments)["x"], set[str]()
        if isinstance(x, Name) and not scope.learning and entry.spectral.needs != "the same grid":
            with self.blaming(x):
                value, absent = scope.spectra(x.name, entry.spectral.needs == "any grid")
            spectra = Evaluated(value, x)
        elif entry.learn_in_fold and not relearning(x, scope.functions):
            spectra = scope.fixed[x] = scope.fixed.get(x) or self.evaluate(x)
        else:
            spectra = self.evaluate(x)

        def setting(part: Node) -> Evaluated:
            # A vector from env is no column here, even if it is as long as the table.
            if isinstance(part, Name) and part.name not in scope.table and scope.learning:
                value = scope.constant(part.name)
                return self.evaluate(part) if value is None else Evaluated(value, constant(value))
            return self.evaluate(part)

        return [(k, spectra if part is x else setting(part)) for k, part in node.arguments], absent

    def _checked(
        self, node: Call, step: Pretreatment, x: Numbers, result: Any, absent: set[str]
    ) -> Any:
        """A spectral function's result, with NaN for each spectrum that it could not treat."""
        block = result.value if isinstance(result, Learned) else result
        assert isinstance(block, Numbers)
        if lacking := absent and [label for label in block.labels or () if label in absent]:
            raise blocks.lacking(blocks.DOT, lacking)
        suspects = np.flatnonzero(~np.isfinite(block.values @ np.ones(block.values.shape[1])))
        before, after = x.values[suspects], block.values[suspects]
        failed = np.zeros(len(block), bool)
        failed[suspects] = ~np.isnan(before).any(axis=1) | np.isinf(after).any(axis=1)
        if not failed.any():
            return result
        row = int(failed.argmax())
        fault = "the spectrum is infinite" if np.isinf(x.values[row]).any() else step.fault
        if self.scope.learning or self.partitioned:
            self.scope.faults.append((node, fault, failed))
        elif self.fold is not None:
            raise UnusableError(fault, row)
        else:
            rows = self.scope.table.index[failed]
            warn(
                f"in {node.function}(), {fault} in row{'s' * (len(rows) > 1)} {quoted(rows)}. "
                "The result there is missing."
            )
        block = replace(block, values=np.where(failed[:, None], np.nan, block.values))
        return replace(result, value=block) if isinstance(result, Learned) else block

    def check_spectra(self, chosen: Ints) -> None:
        """Refuse training rows whose spectra could not be treated."""
        for node, fault, failed in self.scope.faults:
            if len(rows := chosen[failed[chosen]]):
                with self.blaming(node, f"{node.function}()" if isinstance(node, Call) else None):
                    raise UnusableError(fault, int(rows[0]))

    def _call_own(self, node: Call, function: Callable[..., Any]) -> Evaluated:
        parts = [(name, self.evaluate(argument)) for name, argument in node.arguments]
        given = [(name, part.value, bool(syntax.names_in(part.settled))) for name, part in parts]
        own = OwnCall(node.function, function, given)
        value = own.value()
        if len(value) != len(self.scope.table):
            if not self.scope.learning:
                raise UnusableError(f"{node.function} must give one value for each row.")
            return Evaluated(value, constant(value))
        if self.partitioned and own.reads_other_rows(value):
            raise UnusableError(
                f"{node.function} gives a row a value that depends on the other rows, so it would "
                "differ between partitions. Compute that column before the fit."
            )
        if self.scope.learning and self.fold is None and own.reads_other_rows(value):
            warn(
                f"{node} gives a row a value that depends on the other rows. For predictions, it "
                "is computed from the new rows alone, and keeps nothing of the training rows."
            )
        arguments = tuple(Argument(name, part.settled) for name, part in parts)
        return Evaluated(value, replace(node, arguments=arguments))

    def _note_new_nans(self, node: Node, value: RValue, inputs: Sequence[RValue]) -> None:
        """Warn where mathematics, and not the data, makes a value missing."""
        if not isinstance(value, Numbers) or not (new := value.missing).any():
            return
        for given in inputs:
            if isinstance(given, Numbers | Factor) and len(given) in (1, len(new)):
                new = new & ~given.missing
        if new.any() and len(new) == len(self.scope.table) and self.fold is None:
            warn(
                f"{node} is not a number in {new.sum()} of {len(new)} rows (the first is row "
                f"{self.scope.table.index[int(new.argmax())]}), and counts as missing there."
            )
