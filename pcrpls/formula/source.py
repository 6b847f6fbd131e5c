"""Where a fit came from: the call, the design and the rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame


@dataclass(frozen=True)
class ModelCall:
    """The public function, and the keywords that the user gave it.

    Values are plain: numbers, text, lists. One that has an entry for every row (a mask, an array
    of weights) is recorded as `PER_ROW`, and is kept with the rows. `exclude` holds the labels
    that `update` left out, and `excluded_rows` their positions in the user's table. `steps` are
    those by which `step` reached the formula: the change, residual df, deviance and AIC.
    """

    function: str
    formula: str
    options: Mapping[str, object]
    exclude: tuple[object, ...] = ()
    excluded_rows: tuple[int, ...] = ()
    steps: tuple[tuple[Any, ...], ...] = ()

    def __str__(self) -> str:
        keywords = "".join(
            f", {name}={'...' if value == PER_ROW else repr(value)}"
            for name, value in self.options.items()
        )
        excluding = f".update(exclude={list(self.exclude)})" * bool(self.exclude)
        return f"{self.function}({self.formula!r}, data{keywords}){excluding}"


PER_ROW = "<one for each row>"
# This keyword marks the call of a fit that was read from an R object.
FROM_R = "read_from_r"


@dataclass(frozen=True)
class RowCounts:
    """How many rows the table had, `subset` chose, were complete, and had a positive weight."""

    given: int
    selected: int
    complete: int
    used: int

    @classmethod
    def of(cls, frame: ModelFrame) -> RowCounts:
        complete = len(frame.y)
        used = complete if frame.weights is None else int((frame.weights > 0).sum())
        return cls(frame.table_rows, len(frame.selected), complete, used)


@dataclass(frozen=True, eq=False)
class Source:
    """What every kind of fit knows of its data. `frame` is None if the rows are not at hand.

    `log_weights` is the sum of the logarithms of the positive weights, taken at mean 1.
    To fit the call again, `per_row` has the keywords that are `PER_ROW`, with a value for each row
    of the table (for `subset`, its positions), and `env` has the user's values and functions.
    """

    call: ModelCall
    design: Design
    counts: RowCounts
    frame: ModelFrame | None
    mean_weight: float = 1.0
    log_weights: float = 0.0
    per_row: Mapping[str, Any] = field(default_factory=dict)
    env: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, call: ModelCall, frame: ModelFrame, **given: Any) -> Source:
        w = np.ones(1) if frame.weights is None else frame.weights[frame.weights > 0]
        mean, logs = float(w.mean()), float(np.log(w / w.mean()).sum())
        return cls(call, frame.design, RowCounts.of(frame), frame, mean, logs, **given)
