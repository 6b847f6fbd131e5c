"""The schema of a linear fit: a path, the point where it stands, and its validation."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from pcrpls.formula.source import Source
from pcrpls.io.archive.forms import (
    FLAG,
    NUMBER,
    TEXT,
    Array,
    Count,
    Each,
    Maybe,
    Record,
    Sizes,
    Variant,
    by_class,
    mask,
    positions,
    require,
)
from pcrpls.io.archive.kind import Kind
from pcrpls.io.archive.paths import BASELINE, Method
from pcrpls.linalg.leverage import Leverage
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.cppls import CanonicalProblem, CanonicalSolver
from pcrpls.methods.components.nipals import MissingProblem
from pcrpls.methods.penalised.base import PenalisedPath
from pcrpls.methods.regression.ols import LeastSquares
from pcrpls.resampling.segments import Segments
from pcrpls.resampling.validation import Validation
from pcrpls.results.base import Results
from pcrpls.results.linear import LinearResults
from pcrpls.results.state import Freedom, IntervalCache, PathFit, Point, PooledValidation

_SCALING = Record(Scaling, center=FLAG, scale=FLAG)
_CURVE = Array("points responses")

_POINT = Variant(
    {
        "on_grid": Record(position=Count(below="points"), reason=TEXT),
        "between": Record(
            lam=NUMBER,
            coef=Array("1 columns responses", finite=True),
            rss=Array("responses"),
            reason=TEXT,
        ),
    },
    lambda point: "between" if point["position"] is None else "on_grid",
)

_VALIDATION = Record(
    Validation,
    fold_ss=Array("folds points responses"),
    fold_weight=Array("folds"),
    bias=_CURVE,
    optimism=_CURVE,
    null_msep=Array("responses"),
    y_variance=Array("responses"),
    nobs=Count(length="used"),
)
_POOLED = _VALIDATION.extended(
    PooledValidation, se=("known_se", _CURVE), loss_se=("known_loss_se", Array("points"))
)

_PROBLEM = Record(
    Problem,
    x=Array("reduced columns", finite=True),
    y=Array("reduced responses", finite=True),
    x_mean=Array("columns"),
    x_remainder=Maybe(Array("columns")),
    y_mean=Array("responses"),
    x_sd=Array("columns"),
    y_sd=Array("responses"),
    nobs=Count(length="used"),
    scaling=_SCALING,
    well_conditioned=FLAG,
)
_ANY_PROBLEM = by_class(
    plain=_PROBLEM,
    missing=_PROBLEM.extended(MissingProblem, present=mask("reduced columns")),
    canonical=_PROBLEM.extended(
        CanonicalProblem, guides=Array("reduced any"), emphasis=Array("reduced 1")
    ),
)

_RETAINED = Record(
    IntervalCache,
    values=Array("retained parameters"),
    noise=Array("retained responses"),
    noise_df=Array("retained"),
    leverage=Maybe(
        Record(
            Leverage,
            columns=positions("in_use", within="columns"),
            x_mean=Array("in_use"),
            root=Array("in_use any"),
            at_mean=NUMBER,
        )
    ),
    distances=Maybe(Array("retained 2 2")),
    freedom=Maybe(Record(Freedom, df=Array("points"), baseline=BASELINE)),
)


class Linear(Kind):
    """One of the linear methods."""

    def __init__(self, method: Method) -> None:
        self.results = method.results
        self.form = Record(
            path=method.path,
            solver=method.solver,
            point=_POINT,
            scaling=_SCALING,
            rss=_CURVE,
            x_sd=Array("columns"),
            y_sd=Array("responses"),
            x_ss=NUMBER,
            notes=Each(TEXT),
            scheme=TEXT,
            validation=Maybe(by_class(by_fold=_VALIDATION, pooled=_POOLED)),
            segments=Maybe(
                Record(Segments, rows=positions("rows", within="rows"), bounds=positions("any"))
            ),
            problem=Maybe(_ANY_PROBLEM),
            extra=Maybe(Array("rows any")),
            retained=Maybe(_RETAINED),
        )

    def entries(self, fit: LinearResults) -> dict[str, Any]:
        point = {**vars(fit._point), **fit._point.values, "coef": fit._point.path.coef}
        return self.form.write({**vars(fit._state), "point": point})

    def restored(self, stored: Any, source: Source, sizes: Sizes) -> Results:
        parts = self.form.read(stored, sizes)
        point = parts.pop("point")
        state = PathFit(source, **parts)
        _check(state, sizes)
        if "position" in point:
            return self.results(state, state.point(**point))
        require(isinstance(state.path, PenalisedPath), "must be on the grid", "point")
        here = replace(state.path, coef=point["coef"])
        between = Point(here, point["rss"], {"lam": point["lam"]}, point["reason"], None)
        return self.results(state, between)


def _check(state: PathFit, sizes: Sizes) -> None:
    """What the shapes alone do not settle."""
    path, points = state.path, state.solver.points
    require(len(state.solver.complexity) == len(path) > 0, "does not match the path", "solver")
    require(sizes.get("parameters", len(points)) == len(points), "is of another grid", "retained")
    require(sizes.get("components", 0) <= max(len(path) - 1, 1), "has too many components", "path")
    if isinstance(path, LeastSquares):
        require(path.kept.sum() == sizes["rank"], "does not match the rank", "path/kept")
    if isinstance(state.solver, CanonicalSolver):
        are_powers = all(0 <= low <= high <= 1 for low, high in state.solver.ranges)
        require(are_powers and state.solver.ranges, "must lie from 0 to 1", "solver/plain/ranges")
        require(state.source.frame is None or state.extra is not None, "is missing", "extra")
    if state.problem is not None:
        require(state.problem.scaling == state.scaling, "is scaled in another way", "problem")
    if (segments := state.segments) is not None:
        rows, bounds = segments.rows, segments.bounds
        is_cut = len(bounds) > 1 and (bounds[0], bounds[-1]) == (0, len(rows))
        is_whole = is_cut and (np.diff(bounds) > 0).all() and np.bincount(rows).max() == 1
        require(is_whole, "must hold each row once", "segments")
