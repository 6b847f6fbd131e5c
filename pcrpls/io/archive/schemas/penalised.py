"""The schemas of ridge regression, the lasso and the elastic net."""

from __future__ import annotations

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    Added,
    Array,
    Count,
    Each,
    Maybe,
    Record,
    Sizes,
    by_class,
    choice,
    positions,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, POINT, SCALING, VALIDATED, Schema
from pcrpls.io.archive.schemas.linear import PATH, linear
from pcrpls.methods.penalised.base import PenalisedPath
from pcrpls.methods.penalised.elastic_net import ElasticNetMethod, NetPath
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.methods.penalised.lasso import Knots, LassoSolver
from pcrpls.methods.penalised.net_data import NET_FAMILIES
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.methods.penalised.ridge_spectrum import RidgeSolution
from pcrpls.models.penalised.net_results import ElasticNetResults
from pcrpls.models.penalised.net_state import ElasticNetState
from pcrpls.models.penalised.results import LassoResults, RidgeResults
from pcrpls.models.penalised.state import LassoState, RidgeState

_PENALISED = PATH.extended(PenalisedPath, unit=NOT_NEGATIVE, x_scale=Array("columns", finite=True))
_RIDGE = _PENALISED.extended(
    PenalisedPath,
    spectrum=(
        "solution",
        Record(
            RidgeSolution,
            d=Array("rank", finite=True),
            vt=Array("rank columns", finite=True),
            effects=Array("rank responses", finite=True),
            full_rss=Array("responses"),
        ),
    ),
)
_LASSO = _PENALISED.extended(
    PenalisedPath,
    knots=(
        "solution",
        Record(
            Knots,
            lam=Array("knots", finite=True),
            slopes=Array("knots active", finite=True),
            active=("columns", positions("active", within="columns")),
            rss=("knot_rss", Array("knots")),
            columns=("p", Count(length="columns")),
            rank=COUNT,
            sag=Added(Maybe(Array("knots", finite=True))),
        ),
    ),
)

_LAMS = Each(NOT_NEGATIVE, "points")
_FRACTIONS = Maybe(_LAMS)
_RIDGE_SOLVERS = by_class(
    textbook=Record(RidgeSolver, lam=_LAMS), glmnet=Record(GlmnetRidge, lam=_LAMS, own_grids=FLAG)
)
_LASSO_SOLVERS = by_class(
    textbook=Record(LassoSolver, lam=_LAMS, fraction=_FRACTIONS),
    glmnet=Record(GlmnetLasso, lam=_LAMS, fraction=_FRACTIONS, own_grids=FLAG),
)

_FAMILY = choice(NET_FAMILIES)


def _net_path(points: str, used: str) -> Record:
    return Record(
        NetPath,
        family=_FAMILY,
        lam=Array(points),
        active=("columns", positions(used, within="columns")),
        slopes=Array(f"{points} {used}", finite=True),
        level=Array(points, finite=True),
        deviance=Array(points),
        null_deviance=NOT_NEGATIVE,
        x_mean=Array("columns", finite=True),
        x_sd=Array("columns", finite=True),
    )


_ELASTIC_NET = Record(
    method=(
        "net",
        Record(
            ElasticNetMethod,
            family=_FAMILY,
            alpha=NOT_NEGATIVE,
            lam=_LAMS,
            factors=Maybe(Each(NOT_NEGATIVE, "columns")),
            own_grids=FLAG,
        ),
    ),
    path=_net_path("points", "active"),
    between=Maybe(_net_path("1", "active_between")),
    total_weight=NOT_NEGATIVE,
    scaling=SCALING,
    point=POINT,
    notes=NOTES,
    **VALIDATED,
)


def _check_net(state: ElasticNetState, sizes: Sizes) -> None:
    is_between = state.point.position is None
    require(is_between == (state.between is not None), "does not match the point", "between")
    losses = state.held_out_losses if state.validation else {}
    is_whole = not losses or losses.keys() == {"deviance", "msep"}
    is_whole &= all(loss.fold_ss.shape[2] == 1 for loss in losses.values())
    require(is_whole, "must hold one deviance and one squared error", "validation")
    require(state.net.alpha <= 1, "must be 1 or less", "method/alpha")
    require(state.net.lam == tuple(state.path.lam), "does not match the method", "path/lam")


SCHEMAS = {
    "elastic-net": Schema(ElasticNetResults, ElasticNetState, _ELASTIC_NET, _check_net),
    "ridge": linear(RidgeResults, RidgeState, _RIDGE_SOLVERS, _RIDGE),
    "lasso": linear(LassoResults, LassoState, _LASSO_SOLVERS, _LASSO),
}
