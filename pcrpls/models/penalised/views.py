"""The slopes of a penalised fit along its whole path."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.methods.penalised.base import LAM
from pcrpls.methods.penalised.lasso import Knots
from pcrpls.models.penalised.state import PenalisedState
from pcrpls.plots.chart import Chart
from pcrpls.results.views.coefficients import profiles, shrinkage
from pcrpls.results.views.kinds import view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.path_axes import PathAxis, path_axis
from pcrpls.results.views.validation import criterion, validation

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
        # The names go at the right, so that is where the slopes must have grown apart.
        along, coef = (
            replace(along, axis=replace(along.axis, reverse=True), x=along.x[::-1]),
            coef[::-1],
        )
    return profiles(state, along, coef, units, response)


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


LASSO = (validation, exact_path, *LINEAR, criterion)
RIDGE = (*LASSO, shrinkage)
