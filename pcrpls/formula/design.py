"""A formula as learned from its training rows: plain data that gives the columns for any rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.table import DataTable, as_table
from pcrpls.data.values import Contrasts, Numbers, Value, as_factor
from pcrpls.errors import PcrplsError, quoted
from pcrpls.formula.axis import SpectralAxis
from pcrpls.formula.blocks import DOT
from pcrpls.formula.coding import LOGICAL_LEVELS, CodedTerm, Variable, term_columns
from pcrpls.formula.functions import calls_in, relearning
from pcrpls.formula.functions.arguments import finite, numbers
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.pretreatment import ExampleRows
from pcrpls.formula.scope import Kind, Scope
from pcrpls.formula.syntax import Name, all_backticked, names_in


class Run(NamedTuple):
    """Consecutive terms that are plain numeric columns of the table, and are copied together."""

    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class NewRows:
    """A design applied to a table. Every row is there, with NaN where a value is missing."""

    x: Floats
    offset: Floats | None
    index: pd.Index


@dataclass(frozen=True, eq=False)
class Design:
    """The terms in order as `parts`, and the `variables`, by label, that they and `offsets` use.

    The labels of `outcome` name the responses, or are the levels of a factor response.
    If the model asked for `classes`, the response is each row's position among them.
    """

    formula: str
    intercept: bool
    outcome: Variable | None
    variables: Mapping[str, Variable]
    parts: tuple[Run | CodedTerm, ...]
    offsets: tuple[str, ...] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    classes: tuple[str | int, ...] | None = None

    @cached_property
    def columns(self) -> list[str]:
        """R's names for the columns, without the intercept."""
        columns: list[str] = []
        for part in self.parts:
            columns += (
                all_backticked(part.names)
                if isinstance(part, Run)
                else part.columns(self.variables)
            )
        return columns

    @cached_property
    def responses(self) -> list[str]:
        if self.outcome is None:
            return []
        return list(self.outcome.labels) if self.outcome.contrast is None else [self.outcome.label]

    @cached_property
    def slices(self) -> list[slice]:
        """The columns of each part."""
        widths = [
            len(p.names) if isinstance(p, Run) else p.width(self.variables) for p in self.parts
        ]
        stops = np.cumsum(widths, dtype=object).tolist()
        return [slice(stop - width, stop) for stop, width in zip(stops, widths, strict=True)]

    @property
    def width(self) -> int:
        return self.slices[-1].stop if self.parts else 0

    @cached_property
    def term_slices(self) -> dict[str, slice]:
        """The columns of each term, under R's label for it."""
        slices: dict[str, slice] = {}
        for part, own in zip(self.parts, self.slices, strict=True):
            if isinstance(part, Run):
                slices |= {self.columns[j]: slice(j, j + 1) for j in range(own.start, own.stop)}
            else:
                slices[part.label] = own
        return slices

    @cached_property
    def predictor_names(self) -> list[str]:
        """The table's columns and blocks that the right side reads."""
        plain = [name for part in self.parts if isinstance(part, Run) for name in part.names]
        others = [name for v in self.variables.values() for name in names_in(v.expression)]
        return list(dict.fromkeys(plain + self._spelt_out(others)))

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """For each column that held labels, those of them that the design knows."""
        found = {
            name: kind.labels or ()
            for name, kind in self.kinds.items()
            if kind.name in {"text", "factor", "ordered"}
        }
        # A column of text keeps no levels of its own, so they come from the terms that code it.
        for variable in filter(None, [self.outcome, *self.variables.values()]):
            name, *others = [*dict.fromkeys(names_in(variable.expression))] or [""]
            is_coded = variable.contrast is not None and variable.labels != LOGICAL_LEVELS
            if is_coded and not others and name in found and self.kinds[name].name == "text":
                found[name] = tuple(dict.fromkeys(found[name] + variable.labels))
        return found

    @property
    def response_names(self) -> list[str]:
        """The table's columns and blocks that the left side reads."""
        return self._spelt_out(names_in(self.outcome.expression) if self.outcome else [])

    def has_response(self, newdata: Any) -> bool:
        table = as_table(newdata)
        return self.outcome is not None and all(name in table for name in self.response_names)

    def _spelt_out(self, names: Sequence[str]) -> list[str]:
        spectrum = self.kinds[DOT].labels if DOT in self.kinds else None
        return [each for name in names for each in (name == DOT and spectrum) or [name]]

    @cached_property
    def layout(self) -> ExampleRows:
        return ExampleRows(self.kinds, self.functions, self.levels)

    @cached_property
    def raw_block(self) -> str | None:
        """The name of the widest block that the right side reads, which may be the dot."""
        names = [name for v in self.variables.values() for name in names_in(v.expression)]
        widths = {name: width for name in names if (width := self.kinds[name].width)}
        return max(widths, key=widths.__getitem__, default=None)

    @cached_property
    def raw_axis(self) -> SpectralAxis | None:
        """The axis of the `raw_block` in training, whose `columns` are positions in that block."""
        if self.raw_block is None:
            return None
        return SpectralAxis.of(self.layout.block(Name(self.raw_block)), self._is_pretreated)

    @cached_property
    def axis(self) -> SpectralAxis | None:
        """The axis of the design's columns, as far as they are a spectrum."""
        if not self._is_pretreated:
            return SpectralAxis.among(self.columns)
        found = [
            (own.start, self.layout.axis(variable))
            for variable in self._of_raw_block
            if (own := self.term_slices.get(variable.label)) and len(variable.labels) > 1
        ]
        return SpectralAxis.joined(found)

    @cached_property
    def pretreatment(self) -> list[str]:
        """The steps in words, in their order. With several terms of spectra, one entry for each."""
        each = [
            [*self.layout.steps(v.expression, self.raw_block or "")] for v in self._of_raw_block
        ]
        return each[0] if len(each) == 1 else [", then ".join(steps) for steps in each if steps]

    @property
    def _of_raw_block(self) -> list[Variable]:
        return [v for v in self.variables.values() if self.raw_block in names_in(v.expression)]

    @property
    def _is_pretreated(self) -> bool:
        calls = (calls_in(variable.expression, self.functions) for variable in self._of_raw_block)
        return any(entry.spectral for each in calls for _, entry in each)

    @property
    def stored_contrasts(self) -> dict[str, str | Contrasts]:
        """The contrasts that came with a column of the table, where they are not R's default."""
        found = {}
        for variable in self.variables.values():
            node, contrast = variable.expression, variable.contrast
            if contrast and isinstance(node, Name) and variable.label == str(node):
                is_ordered = self.kinds.get(node.name, Kind("any")).name == "ordered"
                if contrast != ("poly" if is_ordered else "treatment"):
                    found[node.name] = contrast
        return found

    @cached_property
    def relearned_functions(self) -> list[str]:
        """The functions that learn again in every fold."""
        unsettled = [variable.in_folds for variable in self.variables.values() if variable.in_folds]
        return sorted({name for node in unsettled for name in relearning(node, self.functions)})

    @property
    def relearns(self) -> bool:
        """Whether some columns must be built again in every fold."""
        return any(variable.in_folds for variable in self.variables.values())

    def rows(self, newdata: Any) -> NewRows:
        """The columns for new rows, using what was learned from the training rows."""
        return self._rows(self.scope(as_table(newdata)))

    def raw_spectra(self, newdata: Any) -> Floats:
        """The `raw_block` of new rows, with its columns as they were in training."""
        assert self.raw_block is not None
        return numbers(self.scope(as_table(newdata)).column(self.raw_block))

    def with_raw_spectra(self, newdata: Any, spectra: Floats) -> NewRows:
        """The columns for new rows, with these `spectra` in the place of their `raw_block`."""
        assert self.raw_block is not None
        scope = self.scope(as_table(newdata))
        like = self.layout.block(Name(self.raw_block))
        scope.read[self.raw_block] = replace(like, values=spectra)
        scope.replaced = self.raw_block
        return self._rows(scope)

    def _rows(self, scope: Scope) -> NewRows:
        values = {label: evaluated(v, scope) for label, v in self.variables.items()}
        x = self.matrix(values, scope)
        check_finite(x, self.columns, scope.table.index)
        return NewRows(x, self.offset(values), scope.table.index)

    def response(self, newdata: Any) -> Floats:
        """The responses (rows, responses) in new data."""
        assert self.outcome is not None
        scope = self.scope(as_table(newdata))
        interpreter, node, label = Interpreter(scope), self.outcome.expression, self.outcome.label
        with interpreter.blaming(node, label):
            y = self.response_matrix(interpreter.column(node, label)[0])
        check_finite(y, self.responses, scope.table.index)
        return y

    def response_matrix(self, value: Value) -> Floats:
        """Numbers as they are, and classes as codes. Other labels are 0 (the first) or 1."""
        assert self.outcome is not None
        value = self.outcome.conformed(as_factor(value) if self.classes else value)
        if isinstance(value, Numbers):
            return value.matrix
        codes = value.per_level(range(len(value.levels)))[:, None]
        return codes if self.classes else np.sign(codes)

    def scope(self, table: DataTable) -> Scope:
        return Scope(table, self.functions, dict(self.kinds), learning=False, levels=self.levels)

    def offset(self, values: Mapping[str, Value]) -> Floats | None:
        parts = [finite(values[label], label).ravel() for label in self.offsets]
        return np.sum(parts, axis=0) if parts else None

    def matrix(self, values: Mapping[str, Value], scope: Scope, rows: Ints | None = None) -> Floats:
        """The design for these rows of the table (all by default), to which `values` belong."""
        if len(self.parts) == 1 and isinstance(part := self.parts[0], Run) and rows is None:
            return scope.numbers(part.names)
        if len(self.parts) == 1 and (block := self._as_given(self.parts[0], values)) is not None:
            return block
        return self.new_matrix(values, scope, rows)

    def new_matrix(self, values: Mapping[str, Value], scope: Scope, rows: Ints | None) -> Floats:
        """The same, in memory that is never the table's own."""
        chosen = slice(None) if rows is None else rows
        x = np.empty((len(scope.table) if rows is None else len(rows), self.width), order="F")
        coded = {}
        for part, own in zip(self.parts, self.slices, strict=True):
            if isinstance(part, Run):
                for cut, block in scope.number_blocks(part.names):
                    x[:, own][:, cut] = block[chosen]
            elif (given := self._as_given(part, values)) is not None:
                x[:, own] = given
            else:
                coded[part] = own
        if coded and len(x):
            positions = np.concatenate([np.arange(own.start, own.stop) for own in coded.values()])
            x[:, positions] = term_columns(list(coded), self.variables, values)
        return x

    @staticmethod
    def _as_given(part: Run | CodedTerm, values: Mapping[str, Value]) -> Floats | None:
        """A term's columns, if it is one numeric variable and so needs no coding."""
        alone = isinstance(part, CodedTerm) and len(part.variables) == 1
        value = values[part[0][0]] if alone else None
        return value.matrix if isinstance(value, Numbers) else None

    def to_dict(self) -> dict[str, Any]:
        """The design as plain data, for JSON. Functions from `env` are kept by name alone."""
        return {
            "formula": self.formula,
            "intercept": self.intercept,
            "outcome": self.outcome and self.outcome.to_dict(),
            "variables": [variable.to_dict() for variable in self.variables.values()],
            "parts": [part._asdict() for part in self.parts],
            "offsets": self.offsets,
            "kinds": {name: asdict(kind) for name, kind in self.kinds.items()},
            "functions": list(self.functions),
            "classes": self.classes,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], env: Mapping[str, Any] | None = None) -> Design:
        env = env or {}
        if absent := [name for name in stored["functions"] if not callable(env.get(name))]:
            raise PcrplsError(
                f"the formula calls {quoted(absent)}, which came from env. Give it again, "
                f"as in env={{{absent[0]!r}: ...}}."
            )
        return cls(
            stored["formula"],
            stored["intercept"],
            stored["outcome"] and Variable.from_dict(stored["outcome"]),
            {entry["label"]: Variable.from_dict(entry) for entry in stored["variables"]},
            tuple((Run if "names" in p else CodedTerm)(**_tuples(p)) for p in stored["parts"]),
            tuple(stored["offsets"]),
            {name: Kind(**_tuples(kind)) for name, kind in stored["kinds"].items()},
            {name: env[name] for name in stored["functions"]},
            tuple(stored.get("classes") or ()) or None,
        )


def evaluated(variable: Variable, scope: Scope, fold: Ints | None = None) -> Value:
    """A variable on new rows; or on the training rows, as the rows `fold` would build it."""
    expression = variable.expression if fold is None else variable.in_folds or variable.expression
    interpreter = Interpreter(scope, fold=fold)
    value, _ = interpreter.column(expression, variable.label)
    with interpreter.blaming(expression, variable.label):
        return variable.conformed(value)


def check_finite(matrix: Floats, names: Sequence[str], index: pd.Index) -> None:
    with np.errstate(all="ignore"):
        suspects = np.flatnonzero(~np.isfinite(matrix.sum(axis=0)))
    for j in suspects.tolist():
        if (infinite := np.isinf(matrix[:, j])).any():
            row = index[int(infinite.argmax())]
            raise PcrplsError(
                f"column {names[j].strip('`')!r} is infinite in row {row}. "
                "Correct that value, or make it missing (NaN)."
            )


def _tuples(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}
