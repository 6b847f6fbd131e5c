"""The plots of least squares and of generalised linear models."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pcrpls.errors import flag, one_of
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.state import RegressionState
from pcrpls.plots.chart import Chart
from pcrpls.plots.columns import by_column
from pcrpls.plots.panels import Panels
from pcrpls.results.views.coefficients import UNITS
from pcrpls.results.views.curves import curve_view
from pcrpls.results.views.kinds import ONE_RESPONSE, ROWS, SLOPES, view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.options import responses_shown, titled
from pcrpls.results.views.residual_panels import CheckedRows, diagnostic_views
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.terms import against_its_variables, chosen_terms, row_effects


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


@view("coefficients", SLOPES, aliases="coef params", by_response=True)
def estimates(
    state: RegressionState, *, units: str = "data", response: str | None = None, alpha: float = 0.05
) -> Chart:
    """The slopes of least squares or a glm, with their confidence intervals."""
    shown, columns = responses_shown(state, response), state.design.columns
    units = one_of("units", units, UNITS if isinstance(state, OLSState) else ["data"])
    lengths = state.unit_lengths(units)[:, None] if isinstance(state, OLSState) else 1
    slopes, low, high = (
        pd.DataFrame(values[-len(columns) :] * lengths, columns, state.responses).take([*shown], 1)
        for values in (state.estimates, *state.limits(alpha))
    )
    title = titled("Coefficients", state, shown)
    if len(shown) > 1:
        return by_column(title, UNITS[units], slopes, axis=state.design.axis)
    label = f"{UNITS[units]}, with its {100 * (1 - alpha):g}% confidence interval"
    return by_column(title, label, slopes, limits=pd.concat([low, high], axis=1))


@view("terms", SLOPES, ROWS, ONE_RESPONSE, aliases="partial partialresiduals")
def terms(
    state: RegressionState, *, terms: Any = None, data: bool = True, alpha: float = 0.05
) -> Panels:
    labels, critical, title = chosen_terms(state, state.term_labels, terms, alpha)
    working = np.full(len(state.used), np.nan)
    working[state.used] = state.working[1]
    effects = row_effects(state, labels, critical, working if flag("data", data) else None)
    return Panels(title, [against_its_variables(term, state.frame).chart() for term in effects])


_SHARED = residuals, predicted, estimates
LEAST_SQUARES = (
    curve_view(OLSState.prediction),
    *_SHARED,
    *diagnostic_views(_least_squares_rows),
    terms,
    *LINEAR,
)
GENERALISED = (
    curve_view(GLMState.prediction),
    *_SHARED,
    *diagnostic_views(_generalised_rows),
    terms,
)
