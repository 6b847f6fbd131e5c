"""A design as R's `terms`, and its training rows as R's model frame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcrpls.data.r.values import RCall, REnvironment, RList, RSymbol, RValue, r_call, r_value
from pcrpls.data.values import Contrasts, Factor, Numbers, Value
from pcrpls.errors import PcrplsError
from pcrpls.formula.blocks import DOT
from pcrpls.formula.coding import CodedTerm, Variable
from pcrpls.formula.design import Design, Run, evaluated
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.scope import Scope
from pcrpls.formula.syntax import Argument, Call, Keyword, Name, Node, backticked, names_in
from pcrpls.io.r.fields import DESIGN, design_text
from pcrpls.io.r.language import chained, language
from pcrpls.rcode.dialect import SPECTRA, in_r, needs_its_constants, rewritten, settled_in_r

# R's terms grow as the square of their number. Past this many, plain columns are bound as one.
MOST_PLAIN_TERMS = 2_500
# R's polynomial contrasts lose digits from about here on, so ours are written out.
_MOST_NAMED_POLY = 8
# Names that only count the rows take longer to write than all the numbers. Few are worth it.
_MOST_COUNTED = 2_000
_GLOBAL = REnvironment("global")


@dataclass(frozen=True, eq=False)
class _WrittenVariable:
    """One of R's variables: as the formula writes it, and as R computes it for new rows.

    Its values are those of `variable`, or else these `columns` of the design.
    """

    written: Node
    computed: RValue
    variable: Variable | None = None
    columns: slice | int = 0

    @property
    def heading(self) -> str:
        return self.written.name if isinstance(self.written, Name) else str(self.written)


class TermsWriter:
    """The response comes first among the variables, as in R.

    An `lm` keeps its contrasts beside its terms. Any other has `self_contained` terms.
    """

    def __init__(self, design: Design, self_contained: bool = True) -> None:
        self._self_contained = self_contained
        assert design.outcome is not None
        self._design, outcome = design, design.outcome
        is_name = outcome.expression == Name(outcome.label)
        self._response = self._entry(outcome, outcome.expression if is_name else None)
        self._entries: dict[str, _WrittenVariable] = {}
        self._terms = list(self._coded_terms())
        # R crosses an interaction's variables in the order of their rows.
        self._entries |= {label: self._entry(v) for label, v in design.variables.items()}

    def terms(self) -> RValue:
        entries = [self._response, *self._entries.values()]
        written = [language(entry.written) for entry in entries]
        row = {label: k for k, label in enumerate(self._entries, 1)}
        codes = np.zeros((len(entries), len(self._terms)), np.int32, order="F")
        for j, term in enumerate(self._terms):
            codes[[row[label] for label in term.variables], j] = np.add(term.full, 1)
        offsets = [row[label] for label in self._design.offsets]
        labels = [term.label for term in self._terms]
        dimnames = [[str(self._response.written), *row], labels]
        classes = {e.heading: kind for e in entries if (kind := _data_class(e))}
        attributes = {
            "variables": r_call("list", *written),
            "offset": np.add(offsets, 1) if offsets else None,
            "factors": r_value(codes, {"dimnames": dimnames}) if labels else np.arange(0),
            "term.labels": np.array(labels, object),
            "order": np.array([len(term.variables) for term in self._terms], int),
            "intercept": int(self._design.intercept),
            "response": 1,
            "class": ["terms", "formula"],
            ".Environment": _GLOBAL,
            "predvars": r_call("list", *(entry.computed for entry in entries)),
            "dataClasses": r_value(list(classes.values()) or None, {"names": list(classes)}),
            DESIGN: design_text(self._design),
        }
        return r_value(self._formula(), attributes)

    def factors(self) -> dict[str, RValue]:
        """The `xlevels` and `contrasts` of an `lm`."""
        coded = {e.heading: v for e in self._entries.values() if (v := e.variable) and v.contrast}
        return {
            "xlevels": r_value({heading: list(v.labels) for heading, v in coded.items()}),
            "contrasts": r_value({heading: _contrasts(v) for heading, v in coded.items()} or None),
        }

    def model_frame(self, frame: ModelFrame, terms: RValue, rows: RowLabels) -> RValue:
        scope = self._design.scope(frame.table.take(frame.positions))
        y = frame.y[:, 0] if frame.y.shape[1] == 1 else frame.y
        columns = [_column(Numbers(y), self._design.responses)]
        if (outcome := self._design.outcome) and outcome.contrast:
            columns = [_column(_training_value(outcome, outcome.label, scope), [*outcome.labels])]
        for entry in self._entries.values():
            if (variable := entry.variable) is None:
                names = np.atleast_1d(self._design.columns[entry.columns]).tolist()
                columns.append(_column(Numbers(frame.x[:, entry.columns]), names))
            else:
                value = _training_value(variable, entry.heading, scope)
                columns.append(
                    _column(
                        value,
                        list(variable.labels),
                        _contrasts(variable) if self._self_contained else None,
                    )
                )
        headings = [entry.heading for entry in [self._response, *self._entries.values()]]
        if frame.weights is not None:
            headings, columns = [*headings, "(weights)"], [*columns, r_value(frame.weights)]
        attributes = {
            "names": headings,
            "class": "data.frame",
            "row.names": rows.names or np.arange(len(y)) + 1,
            "terms": terms,
            "na.action": rows.dropped,
        }
        return r_value(RList(columns), attributes)

    def _formula(self) -> RCall:
        """For a test set, pls predicts from this formula's model frame, and not from the data.

        So each term must run on its own, and what goes into the terms is named too, subtracted.
        """
        design = self._design
        runnable = {label: self._runnable(entry) for label, entry in self._entries.items()}
        terms = [term.variables for term in self._terms] + [(label,) for label in design.offsets]
        products = [chained([runnable[v] for v in term], ":" * (len(term) - 1)) for term in terms]
        inputs = [n for v in design.variables.values() for n in names_in(v.expression)]
        plain = {name for part in design.parts if isinstance(part, Run) for name in part.names}
        known = {*plain, *runnable, self._response.heading}
        less: list[RValue] = [
            RSymbol(SPECTRA if n == DOT else n)
            for n in dict.fromkeys(inputs)
            if self._self_contained and not {n, backticked(n)} & known
        ]
        less += [] if design.intercept else [r_value(1.0)]
        right = chained([_sum(products or [r_value(1.0)]), *less], "-" * len(less))
        return r_call("~", self._runnable(self._response), right)

    def _runnable(self, entry: _WrittenVariable) -> RValue:
        if entry.variable is None and isinstance(entry.computed, RCall):
            # R would name the bound columns by their code, which is too long for a name.
            names = [name for _, name in entry.computed.arguments]
            return _sum([r_call("(", _sum(names[k : k + 100])) for k in range(0, len(names), 100)])
        if entry.variable is None or needs_its_constants(entry.written, entry.variable):
            return entry.computed
        return language(in_r(entry.written, self._design), standalone=True)

    def _coded_terms(self) -> Iterator[CodedTerm]:
        design = self._design
        many = sum(len(p.names) for p in design.parts if isinstance(p, Run)) > MOST_PLAIN_TERMS
        for part, own in zip(design.parts, design.slices, strict=True):
            if isinstance(part, CodedTerm):
                yield part
                continue
            if many and len(part.names) > 1:
                name, bound = bound_name(part), map(RSymbol, part.names)
                entries = [_WrittenVariable(Name(name), r_call("cbind", *bound), columns=own)]
            else:
                numbered = enumerate(part.names, own.start)
                entries = [
                    _WrittenVariable(Name(name), RSymbol(name), columns=j) for j, name in numbered
                ]
            for entry in entries:
                self._entries[label := backticked(entry.heading)] = entry
                yield CodedTerm((label,), (False,))

    def _entry(self, variable: Variable, written: Node | None = None) -> _WrittenVariable:
        settled = rewritten(settled_in_r(variable, self._design), _keeping_one_row)
        computed = language(settled, standalone=True)
        if variable.contrast is not None and self._self_contained:
            # Named here, the contrasts do not depend on the options of the R session.
            computed = r_call("structure", computed, contrasts=_contrasts(variable))
        for name in names_in(variable.expression):
            kind = self._design.kinds.get(name)
            if kind and kind.width and kind.labels:
                computed = _with_block(name, kind.labels, computed)
        return _WrittenVariable(written or parse_expression(variable.label), computed, variable)


def _sum(terms: list[RValue]) -> RValue:
    return chained(terms, "+" * (len(terms) - 1))


def _training_value(variable: Variable, heading: str, scope: Scope) -> Value:
    """A fit that was read from R holds each variable's values, but not what went into them."""
    if all(_is_held(name, scope) for name in names_in(variable.expression)):
        return evaluated(variable, scope)
    if heading not in scope.table:
        raise PcrplsError(
            f"the fit does not hold the values of {heading}. Write it with data=False."
        )
    return variable.conformed(scope.table.value(heading))


def _is_held(name: str, scope: Scope) -> bool:
    needed = (name == DOT and scope.kinds[DOT].labels) or [name]
    return all(column in scope.table for column in needed)


def bound_name(run: Run) -> str:
    return f"{run.names[0]} to {run.names[-1]}"


def _keeping_one_row(node: Node) -> Node:
    """R would turn the columns that are picked from a single row into a vector."""
    if isinstance(node, Call) and node.function == "[" and len(node.arguments) == 3:
        return Call("[", (*node.arguments, Argument("drop", Keyword("FALSE"))))
    return node


def _contrasts(variable: Variable) -> RValue:
    is_long_poly = variable.contrast == "poly" and len(variable.labels) > _MOST_NAMED_POLY
    if is_long_poly or isinstance(variable.contrast, Contrasts):
        return r_value(variable.coding(), {"dimnames": [None, list(variable.suffixes(full=False))]})
    return r_value(variable.contrast and f"contr.{variable.contrast}")


def _with_block(name: str, labels: tuple[str, ...], computed: RValue) -> RCall:
    """Let new data hold a block as one matrix column, or as the columns NIR.1, NIR.2, ..."""
    stem, name = ("", SPECTRA) if name == DOT else (f"{name}.", name)
    members: list[tuple[str, RValue]] = [(label, RSymbol(stem + label)) for label in labels]
    is_flattened = r_call("exists", stem + labels[0], inherits=False)
    block = r_call("if", is_flattened, RCall(RSymbol("cbind"), members), RSymbol(name))
    return r_call("with", RCall(RSymbol("list"), [(name, block)]), computed)


def _data_class(entry: _WrittenVariable) -> str:
    """What R checks new data against. It knows one computed column as a vector or a matrix."""
    if entry.variable is None:
        return "numeric" if isinstance(entry.columns, int) else ""
    if entry.variable.contrast is not None:
        return ""
    width = len(entry.variable.labels)
    return f"nmatrix.{width}" if width > 1 else ""


def _column(value: Value, labels: list[str], contrasts: RValue = None) -> RValue:
    if isinstance(value, Factor):
        attributes = {"levels": labels, "class": "factor", "contrasts": contrasts}
        return r_value(np.ma.masked_equal(value.codes.astype(int) + 1, 0), attributes)
    if value.matrix.shape[1] == 1:
        return r_value(value.values.ravel())
    return r_value(value.values, {"dimnames": [None, labels]})


@dataclass(frozen=True, eq=False)
class RowLabels:
    """The names of the rows kept, and R's `na.action` for those dropped."""

    names: RValue
    dropped: RValue

    @classmethod
    def of(cls, frame: ModelFrame, na_action: object) -> RowLabels:
        index = frame.selected
        if index.nlevels > 1 or not index.is_unique:
            index = pd.RangeIndex(1, len(index) + 1)
        elif frame.table.index.equals(pd.RangeIndex(len(frame.table))):
            # A table's rows 0, 1, ... are R's rows 1, 2, ...
            index = index + 1
        if (
            len(index) > _MOST_COUNTED
            and frame.kept.all()
            and index.equals(pd.RangeIndex(1, len(index) + 1))
        ):
            return cls(None, None)
        names = np.array([str(name) for name in index], object)
        if frame.kept.all():
            return cls(r_value(names), None)
        attributes = {"names": names[~frame.kept], "class": na_action or "omit"}
        return cls(r_value(names[frame.kept]), r_value(np.flatnonzero(~frame.kept) + 1, attributes))
