"""The schemas of least squares and of generalised linear models."""

from __future__ import annotations

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    Array,
    Count,
    Record,
    Sizes,
    choice,
    mask,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, VALIDATED, Schema
from pcrpls.io.archive.schemas.linear import PATH, linear
from pcrpls.methods.regression.families import FAMILIES, LINKS
from pcrpls.methods.regression.glm import GLMEstimate
from pcrpls.methods.regression.ols import LeastSquares, OLSSolver
from pcrpls.models.regression.glm_results import GLMResults
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_results import OLSResults
from pcrpls.models.regression.ols_state import OLSState

_LEAST_SQUARES = PATH.extended(
    LeastSquares,
    kept=mask("columns"),
    root=Array("columns rank"),
    effects=Array("rank responses"),
    residual_products=Array("responses responses"),
)
_GLM = Record(
    family=("family_name", choice(FAMILIES)),
    link=("link_name", choice(LINKS)),
    estimate=Record(
        GLMEstimate,
        x_mean=Array("columns", finite=True),
        kept=mask("params"),
        coef=Array("params", finite=True),
        root=Array("params rank"),
        deviance=NUMBER,
        pearson=NOT_NEGATIVE,
        steps=COUNT,
        converged=FLAG,
        at_boundary=FLAG,
        last_move=NUMBER,
    ),
    null_deviance=NUMBER,
    log_likelihood=NUMBER,
    notes=NOTES,
    **VALIDATED,
)


def _check_ols(state: OLSState, sizes: Sizes) -> None:
    require(state.path.kept.sum() == sizes["rank"], "does not match the rank", "path/kept")


def _check_glm(state: GLMState, sizes: Sizes) -> None:
    require(state.estimate.kept.sum() == sizes["rank"], "is not the rank", "estimate/kept")


_ALL_COLUMNS = Record(OLSSolver, size=Count(length="columns"))
SCHEMAS = {
    "ols": linear(OLSResults, OLSState, _ALL_COLUMNS, _LEAST_SQUARES, _check_ols),
    "glm": Schema(GLMResults, GLMState, _GLM, _check_glm),
}
