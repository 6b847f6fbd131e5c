"""The plots of least squares and of generalised linear models."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.state import RegressionState
from pcrpls.results.views.coefficients import estimates
from pcrpls.results.views.curves import curve_view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.residual_panels import CheckedRows, diagnostic_views
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.terms import terms_view


def _least_squares_rows(state: OLSState) -> CheckedRows:
    influence, used = state.influence(), state.used
    return CheckedRows(
        state.frame.index[used],
        state.fitted[used, 0],
        state.working[1],
        influence.standardised(influence.pearson),
        influence.leverage,
        state.rank,
    )


def _generalised_rows(state: GLMState) -> CheckedRows:
    influence, used, frame = state.influence(), state.used, state.frame
    return CheckedRows(
        frame.index[used],
        state.linear(frame.x, frame.offset)[used],
        influence.pearson,
        influence.standardised(influence.pearson),
        influence.leverage,
        state.rank,
        influence.standardised(influence.deviance),
    )


def _terms(state: RegressionState, labels: list[str]) -> tuple[Floats, Floats, Floats]:
    working = np.full(len(state.used), np.nan)
    working[state.used] = state.working[1]
    return *state.term_effects(state.frame.x, labels), working


_SHARED = residuals, predicted, estimates
LEAST_SQUARES = (
    curve_view(OLSState.prediction),
    *_SHARED,
    *diagnostic_views(_least_squares_rows),
    terms_view(_terms),
    *LINEAR,
)
GENERALISED = (
    curve_view(GLMState.prediction),
    *_SHARED,
    *diagnostic_views(_generalised_rows),
    terms_view(_terms),
)
