"""The plots of smoothing splines and of loess."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, significance_level
from pcrpls.models.smoothing.loess_state import LoessState
from pcrpls.models.smoothing.spline_state import CRITERION_NAMES, SplineState
from pcrpls.plots.chart import Axis, Chart
from pcrpls.plots.marks import Guide, Line
from pcrpls.results.linear_state import sample_of
from pcrpls.results.state import State
from pcrpls.results.stats.inference import critical_value
from pcrpls.results.views.curves import DrawnCurve, curve_chart, surface_chart
from pcrpls.results.views.kinds import DATA, ROWS, Need, view
from pcrpls.results.views.options import setting, switch
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.validation import held_out_loss, validation

_STEPS, _MOST_STEPS = 400, 4000
_SEARCH = Need(lambda state: state.source.frame or state.profile or state.at_points, DATA.what)


@view("curve")
def spline_curve(
    state: SplineState,
    *,
    label: str | None = None,
    data: bool = True,
    band: bool = True,
    alpha: float = 0.05,
) -> Chart:
    """The curve over the range of its knots. For y ~ log(x), the axis is log(x)."""
    smooth, knots = state.smooth, state.smooth.curve.knots
    steps = int(np.clip(10 * smooth.df, _STEPS, _MOST_STEPS))
    # Points at the knots' quantiles follow the curve where the data crowd together.
    crowded = np.quantile(knots, np.linspace(0, 1, min(steps, len(knots))))
    grid = np.union1d(np.linspace(knots[0], knots[-1], steps), crowded)
    mean, limits = smooth.curve(grid), None
    if switch("band", band) and smooth.df_resid > 0:
        limits = _band(mean, np.nan_to_num(state.standard_errors(grid)), smooth.df_resid, alpha)
    label = label or f"Smoothing spline, df = {round(smooth.df, 1):g}"
    return _through_data(state, 0, DrawnCurve(grid, mean, limits), data, label, alpha)


@view("criterion", _SEARCH, aliases="criteria criterioncurve")
def spline_criterion(state: SplineState, *, label: str | None = None) -> Chart:
    values = state.criterion_curve
    name = CRITERION_NAMES[str(values.name)]
    df, y = values.index.to_numpy(), values.to_numpy()
    known = y[np.isfinite(y)]
    if not len(known):
        raise PcrplsError(f"the {name} error is not defined for this fit.")
    # Near interpolation the criterion soars, which would flatten the part that matters.
    top = max(2 * known[0] - known.min(), 1.2 * known.min(), np.interp(state.smooth.df, df, y))
    spare = 0.05 * (top - known.min())
    limits = (known.min() - spare, top + spare) if known.max() > top > known.min() else None
    chosen = Guide(state.smooth.df, None, f"Chosen: {setting(df=state.smooth.df)}", 0)
    return Chart(
        "Choice of smoothness",
        Axis("Degrees of freedom", "log"),
        Axis("Mean squared error", limits=limits),
        [Line(df, y, label or f"{name[0].upper()}{name[1:]}"), chosen],
    )


@view("curve", Need(lambda state: len(state.predictors) == 1, "a fit of one predictor"))
def loess_curve(
    state: LoessState,
    *,
    label: str | None = None,
    data: bool = True,
    band: bool = True,
    alpha: float = 0.05,
) -> Chart:
    """The curve over the range of the data. For y ~ log(x), the axis is log(x)."""
    frame, fit, (column,) = state.source.frame, state.here, state.settings.columns
    low, high = state.limits
    grid = np.linspace(low, high, int(np.clip(10 * fit.df, _STEPS, _MOST_STEPS)))
    if frame is not None:
        # Points at the quantiles follow the curve where the data crowd together.
        crowded = np.quantile(frame.x[:, column], np.linspace(0, 1, _STEPS))
        grid = np.union1d(grid, crowded)[:, None]
    mean, limits = fit.surface(grid), None
    if switch("band", band) and fit.df_resid > 0:
        limits = _band(mean, state.standard_errors(grid), fit.df_resid, alpha)
    label = label or f"loess, {state.where}"
    return _through_data(state, column, DrawnCurve(grid[:, 0], mean, limits), data, label, alpha)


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


def _band(mean: Floats, se: Floats, df: float, alpha: float) -> tuple[Floats, Floats]:
    margin = critical_value(significance_level(alpha), df) * se
    return mean - margin, mean + margin


def _through_data(
    state: State, column: int, drawn: DrawnCurve, data: bool, label: str, alpha: float
) -> Chart:
    """A curve in this column of the design, among the rows if the fit holds them."""
    frame, design = state.source.frame, state.design
    if switch("data", data) and frame is not None:
        drawn = drawn._replace(points=(frame.x[:, column], sample_of(frame).y[:, 0]))
    y_name = state.responses[0] + " less the offset" * bool(design.offsets)
    return curve_chart(state, drawn, design.columns[column].strip("`"), y_name, label, alpha)


_VALIDATION = replace(
    spline_criterion, kind="validation", aliases=validation.aliases, reported=False
)
SPLINE = spline_curve, spline_criterion, _VALIDATION, predicted, residuals
LOESS = loess_curve, loess_surface, held_out_loss, predicted, residuals
