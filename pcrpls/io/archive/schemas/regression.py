"""The schemas of least squares and of generalised linear models."""

from __future__ import annotations

import numpy as np

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    Added,
    Array,
    Count,
    Maybe,
    Record,
    Sizes,
    choice,
    mask,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, VALIDATED, Schema
from pcrpls.io.archive.schemas.linear import PATH, linear
from pcrpls.methods.regression.families import FAMILY_NAMES, LINKS
from pcrpls.methods.regression.glm import GLMEstimate
from pcrpls.methods.regression.influence import COV_TYPES
from pcrpls.methods.regression.ols import LeastSquares, OLSSolver
from pcrpls.models.regression.glm_results import GLMResults
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_results import OLSResults
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.state import RegressionState, RobustCovariance

_LEAST_SQUARES = PATH.extended(
    LeastSquares,
    kept=mask("columns"),
    root=Array("columns rank"),
    effects=Array("rank responses"),
    residual_products=Array("responses responses"),
)
_ROBUST = Added(
    Maybe(
        Record(RobustCovariance, cov_type=choice(COV_TYPES), root=Array("any any"), clusters=COUNT)
    )
)
GLM_ESTIMATE = Record(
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
    before=Added(Maybe(Array("params", finite=True))),
)
_GLM = Record(
    family=("family_name", choice(FAMILY_NAMES)),
    link=("link_name", choice(LINKS)),
    estimate=GLM_ESTIMATE,
    null_deviance=NUMBER,
    log_likelihood=NUMBER,
    theta=Added(NUMBER, np.inf),
    theta_se=Added(NUMBER, np.nan),
    robust=_ROBUST,
    notes=NOTES,
    **VALIDATED,
)


def _check_ols(state: OLSState, sizes: Sizes) -> None:
    require(state.path.kept.sum() == sizes["rank"], "does not match the rank", "path/kept")
    _check_robust(state)


def _check_glm(state: GLMState, sizes: Sizes) -> None:
    require(state.estimate.kept.sum() == sizes["rank"], "is not the rank", "estimate/kept")
    require(
        state.theta > 0 and (state.has_theta or state.theta == np.inf), "is out of range", "theta"
    )
    _check_robust(state)


def _check_robust(state: RegressionState) -> None:
    if state.robust:
        fits = state.robust.root.shape == state.unscaled_root.shape and len(state.responses) == 1
        require(fits, "does not match the coefficients", "robust/root")


_ALL_COLUMNS = Record(OLSSolver, size=Count(length="columns"))
SCHEMAS = {
    "ols": linear(OLSResults, OLSState, _ALL_COLUMNS, _LEAST_SQUARES, _check_ols, robust=_ROBUST),
    "glm": Schema(GLMResults, GLMState, _GLM, _check_glm),
}
