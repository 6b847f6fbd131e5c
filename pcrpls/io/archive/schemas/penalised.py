"""The schemas of ridge regression and the lasso."""

from __future__ import annotations

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    Array,
    Count,
    Each,
    Maybe,
    Record,
    by_class,
    positions,
)
from pcrpls.io.archive.schemas.linear import PATH, linear
from pcrpls.methods.penalised.base import PenalisedPath
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.methods.penalised.lasso import Knots, LassoSolver
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.methods.penalised.ridge_spectrum import RidgeSolution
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
SCHEMAS = {
    "ridge": linear(RidgeResults, RidgeState, _RIDGE_SOLVERS, _RIDGE),
    "lasso": linear(LassoResults, LassoState, _LASSO_SOLVERS, _LASSO),
}
