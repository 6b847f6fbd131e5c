"""The entries of every linear fit, and the schema of a linear method that has none of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.formula.design import Design
from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Added,
    Array,
    Count,
    Each,
    Form,
    Maybe,
    Record,
    Sizes,
    by_class,
    choice,
    mask,
    positions,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, POINT, SCALING, SCHEME, SEGMENTS, Schema
from pcrpls.io.archive.source import OWN_DESIGN
from pcrpls.linalg.leverage import Leverage
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.calibration.transfer import SpectralMap
from pcrpls.methods.components.cppls import CanonicalProblem
from pcrpls.methods.components.nipals import MissingProblem
from pcrpls.methods.solver import Baseline
from pcrpls.resampling.validation import PooledValidation, Validation
from pcrpls.results.base import Results
from pcrpls.results.criteria import Freedom
from pcrpls.results.linear_state import IntervalCache, LinearState
from pcrpls.results.transfer import METHODS, DirectTransfer, Transfer, raw_width

BASELINE = Record(Baseline, null_rss=Array("responses"), full_rss=Array("responses"), rank=COUNT)

PATH = Record(
    CoefPath,
    coef=Array("points columns responses", finite=True),
    x_mean=Array("columns", finite=True),
    x_remainder=Maybe(Array("columns", finite=True)),
    y_mean=Array("responses", finite=True),
)
END = Count(below="points")
_CURVE = Array("points responses")

_VALIDATION = Record(
    Validation,
    fold_ss=Array("folds points responses"),
    fold_weight=Array("folds"),
    bias=_CURVE,
    optimism=_CURVE,
    null_msep=Array("responses"),
    y_variance=Array("responses"),
    nobs=Count(length="used"),
    mean_only=Added(Maybe(mask("points"))),
    own_ss=Added(Maybe(Array("folds responses"))),
    units=Added(Maybe(COUNT)),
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
    scaling=SCALING,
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

_TRANSFER = Record(
    Transfer,
    method=choice(METHODS),
    x=Array("any columns", finite=True),
    y=Maybe(Array("any responses", finite=True)),
    folds=positions("any"),
    direct=Maybe(
        Record(
            DirectTransfer,
            map=Record(
                SpectralMap,
                new_mean=Array("any", finite=True),
                original_mean=Array("any", finite=True),
                projection=Array("any any", finite=True),
                new_loadings=Array("any any", finite=True),
                original_loadings=Array("any any", finite=True),
            ),
            distances=Array("any"),
            unmapped=Array("any columns"),
            original=Array("any columns"),
            reader=Maybe(OWN_DESIGN),
        )
    ),
)


def _check_transfer(transfers: Sequence[Transfer], design: Design) -> None:
    """Check the last. Each has its own number of standards, of components and of raw columns."""
    *earlier, transfer = transfers
    direct, rows = transfer.direct, [transfer.x, transfer.folds]
    rows += [] if transfer.y is None else [transfer.y]
    is_whole = direct is None and transfer.y is not None
    if direct is not None:
        rows += [direct.distances, direct.unmapped, direct.original]
        new, old = raw_width(design, transfers), raw_width(design, earlier)
        count = direct.map.projection.shape[1]
        shapes = [(new,), (old,), (new, count), (new, count), (old, count)]
        is_whole = [part.shape for part in vars(direct.map).values()] == shapes
    is_whole &= len(set(map(len, rows))) == 1 and len(transfer.x) > 0
    require(is_whole and bool(direct) == (transfer.method == "direct"), "is uneven", "transfers")


def components_form(kind: type, leading: str = "") -> Record:
    return Record(
        kind,
        projection=Array(f"{leading} columns components"),
        loadings=Array(f"{leading} columns components"),
        y_loadings=Array(f"{leading} responses components"),
        score_ss=Array(f"{leading} components"),
        weights=Maybe(Array(f"{leading} columns components")),
    )


def linear(
    results: type[Results[Any]],
    state: type[LinearState],
    solver: Form,
    path: Form,
    check: Callable[[Any, Sizes], None] | None = None,
    **more: Form,
) -> Schema:
    """A linear method's schema, from the forms of its solver, its path and any `more` fields."""

    def checked(state: LinearState, sizes: Sizes) -> None:
        path, points = state.path, state.solver.points
        require(len(state.solver.complexity) == len(path) > 0, "does not match the path", "solver")
        require(
            sizes.get("parameters", len(points)) == len(points), "is of another grid", "retained"
        )
        require(
            sizes.get("components", 0) <= max(len(path) - int(state.solver.mean_only.any()), 1),
            "has too many components",
            "path",
        )
        if state.problem is not None:
            require(state.problem.scaling == state.scaling, "is scaled in another way", "problem")
        for k in range(len(state.transfers)):
            _check_transfer(state.transfers[: k + 1], state.design)
        if check:
            check(state, sizes)

    form = Record(
        path=path,
        solver=solver,
        point=POINT,
        scaling=SCALING,
        rss=_CURVE,
        x_sd=Array("columns"),
        y_sd=Array("responses"),
        x_ss=NUMBER,
        notes=NOTES,
        scheme=SCHEME,
        validation=Maybe(by_class(by_fold=_VALIDATION, pooled=_POOLED)),
        segments=SEGMENTS,
        problem=Maybe(_ANY_PROBLEM),
        extra=Maybe(Array("rows any")),
        retained=Maybe(_RETAINED),
        transfers=Added(Each(_TRANSFER), ()),
        **more,
    )
    return Schema(results, state, form, checked)


def derived(results: type[Results[Any]], state: type[LinearState]) -> Schema:
    """A schema from the annotations of the state's `solver`, its `path` and its own fields.

    The names of those fields are then part of the format.
    """
    hints = get_type_hints(state)
    components = Maybe(components_form(Components))
    path = PATH.extended(hints["path"], components=components, **_forms(hints["path"], CoefPath))
    return linear(results, state, _form(hints["solver"]), path, None, **_forms(state, LinearState))


def _forms(kind: Any, beyond: Any = None) -> dict[str, Form]:
    hints, known = get_type_hints(kind), {own.name for own in fields(beyond)} if beyond else set()
    return {own.name: _form(hints[own.name]) for own in fields(kind) if own.name not in known}


def _form(hint: Any) -> Form:
    plain = {
        bool: FLAG,
        int: COUNT,
        float: NUMBER,
        str: TEXT,
        Floats: Array("*"),
        Ints: positions("*"),
        Bools: mask("*"),
    }
    if hint in plain:
        return plain[hint]
    if isinstance(hint, type) and is_dataclass(hint):
        return Record(hint, **_forms(hint))
    if get_origin(hint) is tuple:
        return Each(_form(get_args(hint)[0]))
    require(get_args(hint)[1:] == (NoneType,), f"has no place for {hint}")
    return Maybe(_form(get_args(hint)[0]))
