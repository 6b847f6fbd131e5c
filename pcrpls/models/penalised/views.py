"""The slopes of a penalised fit along its whole path."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.methods.penalised.base import LAM
from pcrpls.methods.penalised.lasso import Knots
from pcrpls.models.penalised.net_state import ElasticNetState
from pcrpls.models.penalised.state import PenalisedState
from pcrpls.plots.chart import Chart
from pcrpls.plots.columns import by_column
from pcrpls.results.views.coefficients import UNITS, profiles, shrinkage, slope_lines
from pcrpls.results.views.kinds import POINTS, view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.options import titled
from pcrpls.results.views.path_axes import PathAxis, path_axis
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.validation import criterion, held_out_loss, validation

_STEPS = 100


@view("path", aliases="coefpath coefficientpath trace")
def exact_path(
    state: PenalisedState,
    *,
    x: str | None = None,
    units: str | None = None,
    response: str | None = None,
) -> Chart:
    """A penalised fit knows every point of its path, and not just those of its grid."""
    parameter = path_axis(state, x or state.extent.name).parameter
    lam = _penalties(state, logarithmic=parameter is LAM)
    along, whole = PathAxis.of(state.layout(parameter, lam)), state.path
    coef = whole.solution.coef(lam[along.positions] * whole.unit) / whole.x_scale[:, None]
    if parameter is LAM:
        along, coef = _reversed(along), coef[::-1]
    return profiles(state, along, coef, units, response)


def _reversed(along: PathAxis) -> PathAxis:
    """The names go at the right, so that is where the slopes must have grown apart."""
    return replace(along, axis=replace(along.axis, reverse=True), x=along.x[::-1])


def _penalties(state: PenalisedState, logarithmic: bool) -> Floats:
    """Enough values of lam that straight lines between them follow the path."""
    solution, unit, grid = state.path.solution, state.path.unit, state.solver.points["lam"]
    if isinstance(solution, Knots):
        whole = solution.lam / unit
    else:
        whole = solution.lam_at(np.linspace(0, solution.baseline.rank, _STEPS + 1)) / unit
    lam = np.concatenate([whole, [state.lam]])
    if not logarithmic:
        return np.unique(lam)
    span, lam = (v[np.isfinite(v) & (v > 0)] for v in (np.append(grid, state.lam), lam))
    span = span if len(np.unique(span)) > 2 or not len(lam) else lam
    if not len(span):
        return np.zeros(1)
    low, high = span.min(), span.max()
    inside = lam[(low <= lam) & (lam <= high)]
    to_zero = np.linspace(0, low, _STEPS // 4 if state.lam == 0 or 0 in grid else 0)
    return np.unique(np.concatenate([to_zero, np.geomspace(low, high, _STEPS), inside]))


@view("path", POINTS, aliases="coefpath coefficientpath trace")
def net_path(state: ElasticNetState, *, x: str | None = None, units: str = "scaled") -> Chart:
    along, lengths = path_axis(state, x), state.unit_lengths(units)
    if along.parameter is LAM:
        along = replace(_reversed(along), positions=along.positions[::-1])
    slopes, here = state.path.coef[along.positions], state.here.coef[0]
    return slope_lines(state, along, slopes * lengths, here * lengths, units)


@view("coefficients", aliases="coef params")
def net_coefficients(state: ElasticNetState, *, units: str | None = None) -> Chart:
    units = units or ("scaled" if state.scaling.scale else "data")
    slopes = state.here.coef[0] * state.unit_lengths(units)
    table = pd.DataFrame(slopes, state.design.columns, state.responses)
    return by_column(titled("Coefficients", state), UNITS[units], table, axis=state.design.axis)


ELASTIC_NET = (held_out_loss, net_path, net_coefficients, predicted, residuals)
LASSO = (validation, exact_path, *LINEAR, criterion)
RIDGE = (*LASSO, shrinkage)
