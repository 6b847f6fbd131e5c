"""The numbers that a formula computes from its training table: what the models fit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.data.table import DataTable
from pcrpls.data.values import Value
from pcrpls.formula.design import Design, evaluated
from pcrpls.formula.scope import Scope


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The training rows, after `subset` and after incomplete rows are dropped.

    `x` is (rows, columns), without the intercept, and `y` is (rows, responses). `selected`
    labels the rows that `subset` chose, and `kept` marks the complete ones among them. `table`
    holds the rows kept at its `positions`. `table_rows` is how many rows the user gave.
    """

    design: Design
    x: Floats
    y: Floats
    offset: Floats | None
    weights: Floats | None
    selected: pd.Index
    kept: Bools
    table: DataTable
    positions: Ints
    table_rows: int

    @cached_property
    def index(self) -> pd.Index:
        """The user's labels for the rows kept."""
        return self.selected if self.kept.all() else self.selected[self.kept]

    def column(self, name: str) -> pd.Series:
        """Any column of the user's table, or its index, on the rows kept."""
        return self.table.labels(name).iloc[self.positions]

    def variables(self) -> pd.DataFrame:
        """The columns that the formula reads, on the rows kept, with blocks flattened."""
        table, names = self.table, [*self.design.response_names, *self.design.predictor_names]
        flat = list(dict.fromkeys(m for name in names for m in table.members(name) or [name]))
        plain = [name for name in flat if name in table.positions]
        chosen = table.frame.iloc[self.positions, [table.positions[name] for name in plain]]
        blocks = [chosen.set_axis(plain, axis=1)]
        for name in flat:
            if (block := table.matrices.get(name)) is not None:
                labels = block.labels or range(1, block.matrix.shape[1] + 1)
                columns = [f"{name}.{label}" for label in labels]
                blocks.append(pd.DataFrame(block.values[self.positions], chosen.index, columns))
        return pd.concat(blocks, axis=1)

    def with_response_of(self, rows: Ints) -> ModelFrame:
        """Each row takes the response of one of `rows`, and with it the weight and the offset."""
        offset, weights = (None if v is None else v[rows] for v in (self.offset, self.weights))
        return replace(self, y=self.y[rows], offset=offset, weights=weights)

    def relearned(self, train: Ints) -> Floats:
        """`x` for all the rows kept, as a fold that saw only the rows `train` would build it."""
        scope, fixed = self._unchanging
        learning = {label: v for label, v in self.design.variables.items() if v.in_folds}
        values = {label: evaluated(variable, scope, train) for label, variable in learning.items()}
        return self.design.matrix(fixed | values, scope)

    @cached_property
    def _unchanging(self) -> tuple[Scope, dict[str, Value]]:
        """A scope that all folds share, and the variables that learn nothing in them."""
        is_whole = np.array_equal(self.positions, np.arange(len(self.table)))
        scope = self.design.scope(self.table if is_whole else self.table.take(self.positions))
        variables = self.design.variables.items()
        return scope, {label: evaluated(v, scope) for label, v in variables if not v.in_folds}
