"""From variables to columns: R's contrasts, R's rule for when they apply, and R's names."""

from __future__ import annotations

import itertools
import math
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.data.values import Contrasts, Factor, Numbers, Value
from pcrpls.errors import quoted, warn
from pcrpls.formula.functions.arguments import UnusableError
from pcrpls.formula.functions.contrasts import contrast_matrix, contrast_suffixes
from pcrpls.formula.functions.factors import check_levels
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.syntax import Node, deparse

LOGICAL_LEVELS = "FALSE", "TRUE"
MOST_ORDERED_LEVELS = 1_000


@dataclass(frozen=True)
class Variable:
    """Something that a formula evaluates: a column, a block, or an expression of them.

    `labels` are a factor's levels, or the suffixes of numeric columns. A factor has a
    `contrast`: the name of one of R's, or a matrix. If a part of the expression learns again in
    every fold, `in_folds` is the expression with that part left unsettled.
    """

    label: str
    expression: Node
    labels: tuple[str, ...]
    contrast: str | Contrasts | None = None
    in_folds: Node | None = None

    def to_dict(self) -> dict[str, Any]:
        nodes = {"expression": self.expression, "in_folds": self.in_folds}
        stored = vars(self) | {k: node and deparse(node, exact=True) for k, node in nodes.items()}
        if isinstance(self.contrast, Contrasts):
            return stored | {"contrast": "matrix", "matrix": asdict(self.contrast)}
        return stored | {"matrix": None}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Variable:
        texts = stored["expression"], stored["in_folds"]
        expression, in_folds = (text and parse_expression(text, limited=False) for text in texts)
        contrast = Contrasts.of(**stored["matrix"]) if stored.get("matrix") else stored["contrast"]
        return cls(stored["label"], expression, tuple(stored["labels"]), contrast, in_folds)

    def suffixes(self, full: bool) -> Sequence[str]:
        """What each column adds to the label. A `full` factor has a column for every level."""
        if self.contrast is None or full:
            return self.labels
        if isinstance(self.contrast, Contrasts):
            return self.contrast.columns
        return contrast_suffixes(self.contrast, self.labels)

    def coding(self, full: bool = False) -> Floats:
        """A factor's matrix, with a row for each level and a column for each of the `suffixes`."""
        if self.contrast is None or full:
            return np.eye(len(self.labels))
        if isinstance(self.contrast, Contrasts):
            return np.array(self.contrast.rows)
        return contrast_matrix(self.contrast, len(self.labels))

    def conformed(self, value: Value) -> Value:
        """New values in the form of the training values."""
        if self.contrast is not None:
            value = labelled(value)
            check_levels(value, self.labels)
            return value.with_levels(self.labels)
        if not isinstance(value, Numbers) or value.matrix.shape[1] != len(self.labels):
            raise UnusableError(
                f"the new data does not give its {len(self.labels)} numeric columns."
            )
        return value


class CodedTerm(NamedTuple):
    """A product of variables. Those marked `full` are factors with a column for every level."""

    variables: tuple[str, ...]
    full: tuple[bool, ...]

    @property
    def label(self) -> str:
        return ":".join(self.variables)

    def width(self, known: Mapping[str, Variable]) -> int:
        return math.prod(len(known[v].suffixes(full)) for v, full in zip(*self, strict=True))

    def columns(self, known: Mapping[str, Variable]) -> list[str]:
        """The names, with the first variable changing fastest."""
        each = [[v + s for s in known[v].suffixes(full)] for v, full in zip(*self, strict=True)]
        return [":".join(parts[::-1]) for parts in itertools.product(*each[::-1])]


def labelled(value: Value) -> Factor:
    """A logical value is a factor that always has both its levels."""
    if isinstance(value, Factor):
        return value
    if value.kind != "logical" and not value.missing.all():
        raise UnusableError("the new data gives numbers, where the training data gave labels.")
    return Factor(np.nan_to_num(value.values.ravel(), nan=-1).astype(int), LOGICAL_LEVELS)


def suffixes_of(value: Numbers) -> tuple[str, ...]:
    width = value.matrix.shape[1]
    return ("",) if width == 1 else value.labels or tuple(str(j + 1) for j in range(width))


def contrast_of(value: Factor, label: str) -> str | Contrasts:
    if len(value.levels) < 2:
        raise UnusableError(
            f"{label} has only the level {value.levels[0]!r} in the rows used, so it has no "
            "contrast to estimate. Leave it out."
        )
    own = value.contrast
    if isinstance(own, Contrasts) and {*own.levels} == {*value.levels}:
        row_of = dict(zip(own.levels, own.rows, strict=True))
        return Contrasts.of(value.levels, own.columns, [row_of[level] for level in value.levels])
    if isinstance(own, Contrasts):
        warn(
            f"the contrast matrix of {label} is for the levels {quoted(own.levels)}, and the rows "
            f"used have {quoted(value.levels)}. As in R, the default contrasts take its place."
        )
        own = None
    contrast = own or ("poly" if value.kind == "ordered" else "treatment")
    if contrast == "poly" and len(value.levels) > MOST_ORDERED_LEVELS:
        raise UnusableError(f"polynomial contrasts take at most {MOST_ORDERED_LEVELS:,} levels.")
    return contrast


def full_codings(
    terms: Sequence[tuple[int, ...]], factors: Collection[int], intercept: bool
) -> Iterator[tuple[bool, ...]]:
    """For each variable of each term, whether it needs a column for every level.

    A factor needs none for its first level if the rest of its term lies within an earlier term.
    Without an intercept, the first factor of all takes the intercept's place.
    """
    earlier: defaultdict[int, set[int]] = defaultdict(set)

    def is_spanned(rest: Sequence[int]) -> bool:
        return not rest or bool(set.intersection(*sorted((earlier[j] for j in rest), key=len)))

    has_constant = intercept
    for position, term in enumerate(terms):
        full = []
        for j in term:
            others = [k for k in term if k != j]
            full.append(j in factors and not (has_constant and is_spanned(others)))
            has_constant = has_constant or j in factors
        yield tuple(full)
        for j in term:
            earlier[j].add(position)


@dataclass(frozen=True)
class _PatsyFactor:
    """A factor in patsy's sense, whose values are already there."""

    label: str
    origin: None = None

    def name(self) -> str:
        return self.label

    def eval(self, state: object, data: Mapping[str, Any]) -> Any:
        return data[self.label]


def term_columns(
    terms: Sequence[CodedTerm], known: Mapping[str, Variable], values: Mapping[str, Value]
) -> Floats:
    """The columns of these terms, built by patsy. A term is NaN where a variable of it is."""
    import patsy

    data: dict[str, Any] = {}
    factors, codings, gaps = {}, {}, []
    for label in dict.fromkeys(label for term in terms for label in term.variables):
        value, factor = values[label], _PatsyFactor(label)
        if isinstance(value, Factor):
            # patsy refuses a missing label, so those rows are blanked afterwards.
            levels = range(len(value.levels))
            data[label] = pd.Categorical.from_codes(value.codes.clip(0), levels)  # type: ignore[call-overload]
            factors[factor] = patsy.FactorInfo(factor, "categorical", {}, categories=levels)
        else:
            data[label] = value.matrix
            factors[factor] = patsy.FactorInfo(factor, "numerical", {}, value.matrix.shape[1])

    width = 0
    for term in terms:
        members, contrasts = [_PatsyFactor(label) for label in term.variables], {}
        columns = slice(width, width := width + term.width(known))
        for member, full in zip(members, term.full, strict=True):
            variable = known[member.label]
            if variable.contrast is not None:
                matrix = variable.coding(full)
                contrasts[member] = patsy.ContrastMatrix(matrix, list(variable.suffixes(full)))
                gaps.append((values[member.label].missing, columns))
        codings[patsy.Term(members)] = [
            patsy.SubtermInfo(members, contrasts, width - columns.start)
        ]

    design = patsy.DesignInfo(list(map(str, range(width))), factors, OrderedDict(codings))
    (built,) = patsy.build_design_matrices([design], data, patsy.NAAction(NA_types=[]))
    matrix = np.asarray(built)
    for rows, columns in gaps:
        matrix[rows, columns] = np.nan
    return matrix
