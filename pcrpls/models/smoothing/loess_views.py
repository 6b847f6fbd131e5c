"""A loess fit through its data."""

from __future__ import annotations

import numpy as np

from pcrpls.errors import significance_level
from pcrpls.models.smoothing.loess_state import LoessState
from pcrpls.plots.chart import Chart
from pcrpls.results.stats.inference import critical_value
from pcrpls.results.views.curves import DrawnCurve, curve_chart, surface_chart
from pcrpls.results.views.kinds import ROWS, Need, view
from pcrpls.results.views.options import switch
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.validation import held_out_loss

_STEPS, _MOST_STEPS = 400, 4000


@view("curve", Need(lambda state: len(state.predictors) == 1, "a fit of one predictor"))
def loess_curve(
    state: LoessState,
    *,
    label: str | None = None,
    data: bool = True,
    band: bool = True,
    alpha: float = 0.05,
) -> Chart:
    """Against the formula's term, in which it is smooth."""
    frame, fit, (name,) = state.source.frame, state.here, state.predictors
    low, high = state.limits
    grid = np.linspace(low, high, int(np.clip(10 * fit.df, _STEPS, _MOST_STEPS)))
    points = None
    if frame is not None:
        x = frame.x[:, state.settings.columns[0]]
        # Points at the quantiles follow the curve where the data crowd together.
        grid = np.union1d(grid, np.quantile(x, np.linspace(0, 1, _STEPS)))[:, None]
        points = x, frame.y[:, 0] - (0 if frame.offset is None else frame.offset)
    mean, limits = fit.surface(grid), None
    if switch("band", band) and fit.df_resid > 0:
        t = critical_value(significance_level(alpha), fit.df_resid)
        margin = t * state.standard_errors(grid)
        limits = mean - margin, mean + margin
    drawn = DrawnCurve(grid[:, 0], mean, limits, points if switch("data", data) else None)
    y_name = state.responses[0] + " less the offset" * bool(state.design.offsets)
    label = label or f"loess, {state.where}"
    return curve_chart(state, drawn, name.strip("`"), y_name, label, alpha)


@view(
    "surface",
    Need(lambda state: len(state.predictors) > 1, "a fit of several predictors"),
    ROWS,
    aliases="contour",
    sure=False,
)
def loess_surface(state: LoessState) -> Chart:
    inputs, title = state.frame.x[:, state.settings.columns], f"Fitted {state.responses[0]}"
    middle = float(state.rows_here.fitted.mean())
    return surface_chart(state, title, state.predictors, inputs, state.here.surface, middle)


LOESS = loess_curve, loess_surface, held_out_loss, predicted, residuals
