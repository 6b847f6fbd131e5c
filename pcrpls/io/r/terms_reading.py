"""R's `terms` as a design."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcrpls.data.r.values import RCall, RList, RValue, RVector, r_call
from pcrpls.data.values import Contrasts, Factor, Numbers, Value
from pcrpls.errors import PcrplsError
from pcrpls.formula.coding import LOGICAL_LEVELS, CodedTerm, Variable
from pcrpls.formula.design import Design, Run
from pcrpls.formula.functions.contrasts import CONTRASTS, contrast_matrix
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.formula.scope import Kind
from pcrpls.formula.syntax import Call, Chain, Name, Node, call, constant, names_in, walk
from pcrpls.io.r.dates_reading import dates_among, with_unit
from pcrpls.io.r.expressions import expression
from pcrpls.io.r.fields import Fields, floats, scalar
from pcrpls.io.r.frame_reading import value_from_r
from pcrpls.io.r.language import function_name, tree
from pcrpls.io.r.suffixes import Named, suffixes

UNNAMED_LEVEL = "(first level)"
_KINDS = {"character": "text", "factor": "factor", "ordered": "ordered", "logical": "logical"}
# Any other function keeps the columns of a matrix as they are.
_RESHAPING = {"[", "cbind", "poly", "polym", "bs", "ns"}


@dataclass(frozen=True, eq=False)
class _ReadVariable:
    """One of R's variables, with its column of the model frame if there is one."""

    written: Node
    computed: RValue
    r_label: str
    data_class: str
    column: RValue

    @cached_property
    def label(self) -> str:
        return str(self.written)

    @property
    def heading(self) -> str:
        return self.written.name if isinstance(self.written, Name) else self.label

    @property
    def width(self) -> int | None:
        if self.data_class in _KINDS:
            return None
        return int(self.data_class[8:]) if self.data_class.startswith("nmatrix.") else 1


class TermsReader:
    """An `lm` records its factors' levels and contrasts, and has its offsets.

    An `mvr` does not, so `design` is told the contrasts and the collation of R's session.
    """

    def __init__(self, terms: RCall, model: Fields, responses: Sequence[str]) -> None:
        self._responses, self._model = responses, model
        coefficients = model["coefficients"]
        names = (coefficients and coefficients.names) or model.labels("coefficients", 0)
        self._coefficients = [name for name in names if name != INTERCEPT]
        # The call has the formula as it was typed, with its dot, unless a variable held it.
        typed, frame = model.arguments.get("formula"), model["model"]
        formula = typed if isinstance(typed, RCall) and function_name(typed) == "~" else terms
        self._right = tree(formula.arguments[-1][1])
        written, computed = terms.attributes["variables"], terms.attributes["predvars"]
        codes = terms.attributes["factors"]
        assert isinstance(written, RCall)
        assert isinstance(computed, RCall)
        assert isinstance(codes, RVector)
        columns = frame.values if isinstance(frame, RList) else [None] * len(written.arguments)
        kinds = terms.strings("dataClasses")
        r_labels = codes.dimnames[0] or [str(tree(own)) for _, own in written.arguments]
        self._entries = [
            _ReadVariable(tree(own), computed.arguments[k][1], r_labels[k], kinds[k], columns[k])
            for k, (_, own) in enumerate(written.arguments)
        ]
        self._offsets = [self._entries[k - 1] for k in terms.strings("offset") if "rank" in model]
        if "rank" in model and (given := model.arguments.get("offset")) is not None:
            whole = r_call("offset", given)
            column = model.within("model")["(offset)"]
            self._offsets.append(_ReadVariable(tree(whole), whole, "", "numeric", column))
            self._right = Chain((self._right, tree(whole)), ("+",))
        self.offset_columns = {entry.label: entry.column for entry in self._offsets}
        self.headings = [entry.heading for entry in self._entries]
        if len(set(self.headings)) < len(self.headings):
            raise PcrplsError("two of its variables have one name. In R, fit with data=.")
        self._bare = {e.heading for e in self._entries if isinstance(e.written, Name)}
        self._intercept = bool(scalar(terms.attributes["intercept"]))
        self._coded = list(self._coded_terms(codes))
        used = {label for term in self._coded for label in term.variables}
        self._used = {entry.label: entry for entry in self._entries if entry.label in used}

    def design(self, contrast: str = "treatment", by_code_point: bool = False) -> Design:
        crossed = {v for term in self._coded if len(term.variables) > 1 for v in term.variables}
        plain = {
            label: entry.heading
            for label, entry in self._used.items()
            if isinstance(entry.written, Name) and label not in crossed
            if entry.data_class in {"numeric", "nmatrix.1"}
        }
        variables = {
            label: self._variable(entry, contrast, by_code_point)
            for label, entry in self._used.items()
            if label not in plain
        }
        parts: list[Run | CodedTerm] = []
        for is_plain, group in itertools.groupby(self._coded, lambda term: term.label in plain):
            terms = list(group)
            parts += [Run(tuple(plain[term.label] for term in terms))] if is_plain else terms
        outcome, formula = self._outcome(), f"{self._entries[0].label} ~ {self._right}"
        offsets = {e.label: Variable(e.label, self._expression(e), ("",)) for e in self._offsets}
        variables |= offsets
        kinds = self._kinds({**variables, self._entries[0].label: outcome})
        return Design(
            formula, self._intercept, outcome, variables, tuple(parts), tuple(offsets), kinds
        )

    def _coded_terms(self, codes: RVector) -> Iterator[CodedTerm]:
        """Without an intercept, the first factor takes its place, which R's codes do not show."""
        has_constant = self._intercept
        for column in codes.array.T if codes.values.size else ():
            labels, full = [], []
            for k in np.flatnonzero(column):
                is_factor = self._entries[k].width is None
                labels.append(self._entries[k].label)
                full.append(bool(is_factor and (column[k] == 2 or not has_constant)))
                has_constant = has_constant or is_factor
            yield CodedTerm(tuple(labels), tuple(full))

    @cached_property
    def _suffixes(self) -> dict[tuple[str, bool], tuple[str, ...]]:
        known = {label: Named(entry.r_label, entry.width) for label, entry in self._used.items()}
        return suffixes(self._coefficients, self._coded, known)

    def _expression(self, entry: _ReadVariable) -> Node:
        node = expression(tree(entry.computed), entry.label, self._bare)
        if "rank" in self._model and entry.column is not None:
            return with_unit(node, entry.column.strings("units"))
        return node

    def _variable(self, entry: _ReadVariable, contrast: str, by_code_point: bool) -> Variable:
        node, label = self._expression(entry), entry.label
        value = None if entry.column is None else value_from_r(entry.column, label)
        if entry.width is not None:
            return Variable(label, node, self._column_labels(entry, value))
        if (coding := self._model.within("contrasts")[entry.heading]) is not None:
            known = self._model.within("xlevels")[entry.heading]
            levels = tuple(known.values) if isinstance(known, RVector) else LOGICAL_LEVELS
            return Variable(label, node, levels, _contrast(coding, label, levels))
        if entry.data_class == "logical":
            if value is None and self._suffixes.get((label, False), ("TRUE",)) != ("TRUE",):
                raise PcrplsError(
                    f"the contrasts of {label} are not stored. Fit with model = TRUE."
                )
            return Variable(label, node, LOGICAL_LEVELS, contrast)
        if not isinstance(value, Factor):
            return self._named_factor(entry, node)
        in_order = by_code_point and value.kind == "text"
        levels = tuple(sorted(value.levels)) if in_order else value.levels
        own = entry.column and entry.column.attributes.get("contrasts")
        default = "poly" if value.kind == "ordered" else contrast
        return Variable(label, node, levels, _contrast(own, label, levels) if own else default)

    def _column_labels(self, entry: _ReadVariable, value: Value | None) -> tuple[str, ...]:
        if entry.width == 1:
            return ("",)
        if isinstance(value, Numbers):
            return value.labels or tuple(str(j + 1) for j in range(value.matrix.shape[1]))
        return self._suffixes[entry.label, False]

    def _named_factor(self, entry: _ReadVariable, node: Node) -> Variable:
        """A factor whose levels only the coefficients name, and those may leave out the first."""
        label, coded = entry.label, (entry.label, False) in self._suffixes
        calls = {part.function for part in walk(entry.written) if isinstance(part, Call)}
        if coded and (entry.data_class == "ordered" or "C" in calls):
            raise PcrplsError(
                f"the levels of {label} are not stored. In R, fit with model = TRUE, the default."
            )
        if levels := self._suffixes.get((label, True)):
            if coded and self._suffixes[label, False] != levels[1:]:
                raise PcrplsError(
                    f"the contrasts of {label} are not stored. Fit with model = TRUE."
                )
            return Variable(label, node, levels, "treatment")
        named = self._suffixes[label, False]
        is_named = Chain((node, constant([*named, None])), ("%in%",))
        node = call("ifelse", is_named, call("as.character", node), constant(UNNAMED_LEVEL))
        return Variable(label, node, (UNNAMED_LEVEL, *named), "treatment")

    def _outcome(self) -> Variable:
        entry, names = self._entries[0], self._responses
        if entry.data_class in {"factor", "ordered"} and entry.column is not None:
            return Variable(
                entry.heading,
                self._expression(entry),
                tuple(entry.column.strings("levels")),
                "treatment",
            )
        if len(names) == 1:
            return Variable(entry.heading, self._expression(entry), (entry.heading,))
        fallback = [f"Y{j + 1}" for j in range(len(names))]
        match entry.written:
            case Call("cbind", arguments) if len(arguments) == len(names):
                fallback = [str(argument.value) for argument in arguments]
        labels = tuple(own or other for own, other in zip(names, fallback, strict=True))
        labels = labels if len(set(labels)) == len(labels) else tuple(fallback)
        return Variable(entry.heading, self._expression(entry), labels)

    def _kinds(self, variables: Mapping[str, Variable]) -> dict[str, Kind]:
        """R records what a variable was, but not what went into it."""
        kinds = {n: Kind("any") for v in variables.values() for n in names_in(v.expression)}
        if "rank" in self._model:
            kinds |= dates_among(kinds, [variable.expression for variable in variables.values()])
        for variable in variables.values():
            node, names = variable.expression, names_in(variable.expression)
            calls = {part.function for part in walk(node) if isinstance(part, Call)}
            is_block = variable.contrast is None and len(variable.labels) > 1
            if is_block and len(names) == 1 and not calls & _RESHAPING:
                kinds[names[0]] = _block(variable.labels)
        for entry in self._entries:
            if entry.heading not in self._bare or entry.heading not in kinds:
                continue
            if entry.column is not None and not kinds[entry.heading].width:
                kinds[entry.heading] = Kind.of(value_from_r(entry.column, entry.label))
            elif entry.width is None:
                kinds[entry.heading] = Kind("logical" if entry.data_class == "logical" else "text")
            elif entry.data_class == "numeric":
                kinds[entry.heading] = Kind("number")
        return kinds


def _block(labels: tuple[str, ...]) -> Kind:
    count = len(labels)
    numbered = any(labels == tuple(f"{stem}{j + 1}" for j in range(count)) for stem in ("", "Y"))
    is_named = not numbered and len(set(labels) - {""}) == count
    return Kind("number", labels if is_named else None, count)


def _contrast(given: RValue, label: str, levels: tuple[str, ...]) -> str | Contrasts:
    """Contrasts as R stores them: by the name of their function, or as a matrix."""
    if (name := scalar(given)) in CONTRASTS:
        return CONTRASTS[name]
    if not isinstance(given, RVector) or given.values.dtype.kind == "O" or given.array.ndim != 2:
        raise PcrplsError(
            f"{label} has the contrasts {name!r}, which are not known here. In R, set them as a "
            "matrix."
        )
    for name in dict.fromkeys(CONTRASTS.values()) if not given.dimnames[1] else ():
        known = contrast_matrix(name, len(levels))
        if known.shape == given.array.shape and np.allclose(
            floats(given), known, rtol=0, atol=1e-12
        ):
            return name
    return Contrasts.of(levels, given.dimnames[1], floats(given))
