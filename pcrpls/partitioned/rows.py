"""What a worker makes of its partition: the variables, on the rows that count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.data.values import Value
from pcrpls.errors import PcrplsError
from pcrpls.formula.build import check_weights, missing_in_columns
from pcrpls.formula.design import Design, check_finite
from pcrpls.formula.functions.arguments import numbers
from pcrpls.formula.learn import are_all
from pcrpls.formula.scope import Scope
from pcrpls.formula.syntax import Node
from pcrpls.partitioned.fit_transforms import Reader


class KeptRows(NamedTuple):
    """The complete rows among the `selected` ones, with their weights and variables by label."""

    scope: Scope
    selected: int
    rows: Ints
    weights: Floats
    values: dict[str, Value]

    def matrix(self, design: Design) -> Floats:
        """The design's columns."""
        table = self.scope.table
        values = {label: v.conformed(self.values[label]) for label, v in design.variables.items()}
        x = design.matrix(values, self.scope, None if are_all(self.rows, len(table)) else self.rows)
        check_finite(x, design.columns, table.index[self.rows])
        return x

    def response(self, design: Design) -> Floats:
        """The response, which is the first of the variables."""
        if design.outcome is None:
            return np.zeros((len(self.rows), 0))
        y = design.response_matrix(next(iter(self.values.values())))
        check_finite(y, design.responses, self.scope.table.index[self.rows])
        return y


@dataclass(frozen=True)
class Selection:
    """A formula's settled `variables` by label, its `plain` columns, and which rows to use."""

    reader: Reader
    variables: dict[str, Node]
    plain: Sequence[str]
    subset: Node | None
    weights: Node | None
    must_be_complete: bool

    def of(self, part: pd.DataFrame) -> KeptRows:
        interpreter = self.reader.interpreter(part)
        values = {label: interpreter.column(n, label)[0] for label, n in self.variables.items()}
        chosen = np.ones(len(part), bool)
        weights: Floats = np.ones(len(part))
        if self.subset is not None:
            condition = interpreter.column(self.subset, "subset")[0]
            if condition.kind != "logical":
                raise PcrplsError("subset must be a condition, such as age > 30.")
            chosen = numbers(condition).ravel() == 1
        if self.weights is not None:
            weights = numbers(interpreter.column(self.weights, "weights")[0], "weights").ravel()

        interpreter.check_spectra(np.flatnonzero(chosen))
        gaps: dict[str, Bools] = {label: value.missing for label, value in values.items()}
        gaps |= missing_in_columns(interpreter.scope, self.plain)
        gaps["weights"] = np.isnan(weights)
        complete = chosen.copy()
        for name, missing in gaps.items():
            if self.must_be_complete and (missing & chosen).any():
                row = part.index[int((missing & chosen).argmax())]
                raise PcrplsError(f'{name!r} is missing in row {row}, and na_action is "fail".')
            complete &= ~missing
        rows = np.flatnonzero(complete)
        check_weights(weights[rows], self.weights and str(self.weights), part.index[rows])
        values = {label: value.take(rows) for label, value in values.items()}
        return KeptRows(interpreter.scope, int(chosen.sum()), rows, weights[rows], values)
