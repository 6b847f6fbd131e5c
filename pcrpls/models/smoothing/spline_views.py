"""A smoothing spline through its data, and its choice of smoothness."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pcrpls.errors import PcrplsError, significance_level
from pcrpls.models.smoothing.spline_state import CRITERION_NAMES, SplineState
from pcrpls.plots.chart import Axis, Chart
from pcrpls.plots.marks import Guide, Line
from pcrpls.results.stats.inference import critical_value
from pcrpls.results.views.curves import DrawnCurve, curve_chart
from pcrpls.results.views.kinds import DATA, Need, view
from pcrpls.results.views.options import setting, switch
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.validation import validation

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
    """Against the formula's term, in which it is smooth. The knots tell its range."""
    smooth, source = state.smooth, state.source
    knots, frame, design = smooth.curve.knots, source.frame, source.design
    steps = int(np.clip(10 * state.smooth.df, _STEPS, _MOST_STEPS))
    # Points at the knots' quantiles follow the curve where the data crowd together.
    crowded = np.quantile(knots, np.linspace(0, 1, min(steps, len(knots))))
    grid = np.union1d(np.linspace(knots[0], knots[-1], steps), crowded)
    mean, limits, points = smooth.curve(grid), None, None
    if switch("band", band) and state.smooth.df_resid > 0:
        se = np.nan_to_num(state.standard_errors(grid))
        t = critical_value(significance_level(alpha), state.smooth.df_resid)
        limits = mean - t * se, mean + t * se
    if switch("data", data) and frame is not None:
        points = frame.x[:, 0], frame.y[:, 0] - (0 if frame.offset is None else frame.offset)
    y_name = design.responses[0] + " less the offset" * bool(design.offsets)
    label = label or f"Smoothing spline, df = {round(state.smooth.df, 1):g}"
    name = design.columns[0].strip("`")
    return curve_chart(state, DrawnCurve(grid, mean, limits, points), name, y_name, label, alpha)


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


_VALIDATION = replace(
    spline_criterion, kind="validation", aliases=validation.aliases, reported=False
)
SPLINE = spline_curve, spline_criterion, _VALIDATION, predicted, residuals
