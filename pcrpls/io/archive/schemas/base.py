"""What a schema is, and the entries that many share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcrpls.formula.source import Source
from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Added,
    Array,
    Each,
    Form,
    Maybe,
    Record,
    Sizes,
    named,
    positions,
    require,
)
from pcrpls.io.archive.labels import VALUE
from pcrpls.linalg.sample import Scaling
from pcrpls.resampling.segments import Scheme, Segments
from pcrpls.resampling.validation import FoldLoss
from pcrpls.results.base import Results
from pcrpls.results.state import Point, State


@dataclass(frozen=True)
class Schema:
    """`form` lays out a `state`, but for its source. `check` tests what shapes cannot tell."""

    results: type[Results[Any]]
    state: type[State]
    form: Record
    check: Callable[[Any, Sizes], None] = lambda state, sizes: None

    def write(self, state: State) -> dict[str, Any]:
        return self.form.write(
            {name: getattr(state, name) for name, _ in self.form.entries.values()}
        )

    def read(self, stored: Any, source: Source, sizes: Sizes) -> Results[Any]:
        sizes["params"] = sizes["columns"] + source.design.intercept
        state = self.state(source, **self.form.read(stored, sizes))
        self.check(state, sizes)
        position, names = state.point.position, state.method.points.keys()
        on_path = (
            state.point.between.keys() == names if position is None else position < len(state.index)
        )
        require(on_path, "is not on the path", "point")
        if (segments := state.segments) is not None:
            rows, bounds = segments.rows, segments.bounds
            is_cut = len(bounds) > 1 and (bounds[0], bounds[-1]) == (0, len(rows))
            is_whole = is_cut and (np.diff(bounds) > 0).all() and np.bincount(rows).max() == 1
            require(is_whole, "must hold each row once", "segments")
        return self.results(state)


NOTES = Each(TEXT)
SCALING = Record(Scaling, center=FLAG, scale=FLAG, pareto=Added(FLAG, False))
POINT = Record(Point, position=Maybe(COUNT), reason=TEXT, between=named(NUMBER))
SCHEME = Record(
    Scheme,
    kind=TEXT,
    count=COUNT,
    seed=VALUE,
    column=TEXT,
    stratify=TEXT,
    replicates=FLAG,
    within_partitions=FLAG,
)
SEGMENTS = Maybe(
    Record(
        Segments,
        rows=positions("rows", within="rows"),
        bounds=positions("any"),
        sets=Added(Maybe(positions("rows"))),
    )
)
_FOLD_LOSS = Record(FoldLoss, fold_ss=Array("folds points any"), fold_weight=Array("folds"))
# The entries of any fit that is validated by its losses.
VALIDATED: dict[str, Form] = {
    "scheme": Added(SCHEME, Scheme()),
    "segments": Added(SEGMENTS),
    "validation": Added(Maybe(_FOLD_LOSS)),
    "more_losses": Added(named(_FOLD_LOSS), {}),
}
