"""The slopes: at one point, along the whole path, and against those of least squares."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import one_of
from pcrpls.methods.penalised.lasso import Knots
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import by_column, largest, prominent
from pcrpls.plots.labels import EndNames
from pcrpls.plots.marks import Bundle, Guide, Line
from pcrpls.results.inference import Inference
from pcrpls.results.linear import LinearResults
from pcrpls.results.penalised import PenalisedResults
from pcrpls.results.shrinkage import Shrinkage
from pcrpls.results.views.options import (
    knows_spreads,
    response_names,
    responses_shown,
    titled,
    where,
)
from pcrpls.results.views.tracks import Track, across, penalty_track, track_of, tracks

_UNITS = {"data": "Coefficient", "scaled": "Coefficient per standard deviation"}
# A path names every line if it has no more than the first number, and else the second number.
_ALL_NAMED, _SOME_NAMED = 21, 7
_STEPS = 100


def coefficients(
    fit: LinearResults, *, units: str | None = None, response: str | None = None
) -> Chart:
    units = one_of("units", units or ("scaled" if fit._state.scaling.scale else "data"), _UNITS)
    shown = responses_shown(fit, response)
    table = pd.DataFrame(fit.coef(units)).iloc[:, list(shown)]
    return by_column(titled("Coefficients", fit, shown), _UNITS[units], table)


def estimates(
    fit: Inference, *, units: str = "data", response: str | None = None, alpha: float = 0.05
) -> Chart:
    """The slopes of least squares or a glm, with their confidence intervals."""
    shown, columns = responses_shown(fit, response), fit._source.design.columns
    units = one_of("units", units, _UNITS if isinstance(fit, LinearResults) else ["data"])
    lengths = fit._unit_lengths(units)[:, None] if isinstance(fit, LinearResults) else 1
    slopes, low, high = (
        pd.DataFrame(values[-len(columns) :] * lengths, columns, response_names(fit)).iloc[
            :, list(shown)
        ]
        for values in (fit._estimates, *fit._limits(alpha))
    )
    title = titled("Coefficients", fit, shown)
    if len(shown) > 1:
        return by_column(title, _UNITS[units], slopes)
    label = f"{_UNITS[units]}, with its {100 * (1 - alpha):g}% confidence interval"
    return by_column(title, label, slopes, limits=pd.concat([low, high], axis=1))


def path(
    fit: LinearResults,
    *,
    x: str | None = None,
    units: str | None = None,
    response: str | None = None,
) -> Chart:
    track = track_of(fit, x)
    return _profiles(fit, track, fit._state.path.coef[track.positions], units, response)


def exact_path(
    fit: PenalisedResults,
    *,
    x: str | None = None,
    units: str | None = None,
    response: str | None = None,
) -> Chart:
    """A penalised fit knows every point of its path, and not just those of its grid."""
    name = one_of("x", fit._extent if x is None else x, tracks(fit))
    lam = _penalties(fit, logarithmic=name == "lam")
    track, whole = penalty_track(fit, name, lam), fit._path
    coef = whole.solution.coef(lam[track.positions] * whole.unit) / whole.x_scale[:, None]
    if name == "lam":
        # The names go at the right, so that is where the slopes must have grown apart.
        track, coef = (
            replace(track, axis=replace(track.axis, reverse=True), x=track.x[::-1]),
            coef[::-1],
        )
    return _profiles(fit, track, coef, units, response)


def _penalties(fit: PenalisedResults, logarithmic: bool) -> Floats:
    """Enough values of lam that straight lines between them follow the path."""
    solution, unit, grid = fit._path.solution, fit._path.unit, fit._solver.points["lam"]
    if isinstance(solution, Knots):
        whole = solution.lam / unit
    else:
        whole = solution.lam_at(np.linspace(0, solution.baseline.rank, _STEPS + 1)) / unit
    lam = np.concatenate([whole, [fit.lam]])
    if not logarithmic:
        return np.unique(lam)
    span, lam = (v[np.isfinite(v) & (v > 0)] for v in (np.append(grid, fit.lam), lam))
    span = span if len(np.unique(span)) > 2 or not len(lam) else lam
    if not len(span):
        return np.zeros(1)
    low, high = span.min(), span.max()
    inside = lam[(low <= lam) & (lam <= high)]
    to_zero = np.linspace(0, low, _STEPS // 4 if fit.lam == 0 or 0 in grid else 0)
    return np.unique(np.concatenate([to_zero, np.geomspace(low, high, _STEPS), inside]))


def _profiles(
    fit: LinearResults, track: Track, coef: Floats, units: str | None, response: str | None
) -> Chart:
    """A line for each column. Of many, those that count most where the fit stands are named."""
    units = one_of("units", units or ("scaled" if knows_spreads(fit) else "data"), _UNITS)
    shown = responses_shown(fit, response, 1)
    (j,), columns = shown, fit._source.design.columns
    slopes = coef[:, :, j] * fit._unit_lengths(units)
    here = fit._point.path.coef[0, :, j] * fit._unit_lengths(units)
    # Among slopes of 0 where the fit stands, those that grow most elsewhere come first.
    sizes = np.abs(here) + 1e-9 * np.abs(slopes).max(axis=0)
    few = len(columns) <= _ALL_NAMED
    named = largest(sizes, _ALL_NAMED) if few else prominent(sizes, columns, _SOME_NAMED)
    others = np.setdiff1d(np.flatnonzero(slopes.any(axis=0)), named)
    marks: list[Mark] = [Guide(y=0), *([Bundle(track.x, slopes[:, others])] if len(others) else [])]
    marks += [Line(track.x, slopes[:, c], columns[c], k, named=True) for k, c in enumerate(named)]
    marks += [EndNames(slopes[-1, named], [columns[c] for c in named]), *track.choice()]
    title = titled("Coefficient paths", fit, shown, at=False) + across(fit, track)
    return Chart(title, track.axis, Axis(_UNITS[units]), marks)


def shrinkage(fit: Shrinkage, *, label: str | None = None, response: str | None = None) -> Chart:
    shown, factors = responses_shown(fit, response), pd.DataFrame(fit.shrinkage_factors)
    names = list(shown.values()) if len(shown) > 1 else [label or f"{fit._title}, {where(fit)}"]
    lines = [
        Line(factors.index, factors.iloc[:, j].to_numpy(), names[k], k, dots=True)
        for k, j in enumerate(shown)
    ]
    return Chart(
        titled("Shrinkage", fit, shown, at=len(shown) > 1),
        Axis("Principal direction", "count"),
        Axis("Shrinkage factor"),
        [Guide(y=0), Guide(y=1), *lines],
    )
