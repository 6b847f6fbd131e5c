"""Which rows do not fit a component model: within its components, off them, or in the response."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Bools, Floats, column_squares, divide_or_zero, row_blocks
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError, one_of, significance_level, warn
from pcrpls.linalg.path import CoefPath
from pcrpls.models.components.state import ComponentState
from pcrpls.resampling.refits import refits
from pcrpls.results.stats.inference import critical_value
from pcrpls.results.stats.intervals import MOST_FOLDS, PLENTY, has_plenty_of_rows, noise
from pcrpls.results.transfer import raw_spectra

_KINDS = ["training", "cv"]
# A residual this small a share of what it came from, both squared, is rounding.
_ROUNDING = 1e-22
# This many rows settle a limit to about 1%.
_ENOUGH_ROWS = 20_000


def diagnose(
    state: ComponentState, newdata: Any, alpha: float, q_limit: str | None
) -> pd.DataFrame:
    alpha, training = significance_level(alpha), newdata is None
    kind = one_of("q_limit", q_limit or _KINDS[not training], _KINDS)
    x, predicted, index = state.rows_to_predict(newdata)
    if not (training or q_limit or state.responses) and _lacks_held_out_limit(state):
        warn("The limit of Q is that of the partitioned training rows, and may flag too many.")
        kind = "training"
    leverage = state.leverage(x)
    t2 = (leverage - state.leverage.at_mean) * (state.nobs - state.scaling.center)
    given = state.rows(newdata).x if state.takes_missing else x
    q = distances(given, state.here, state.x_scale, state.ncomp)[:, -1]
    unknown = np.isnan(x).any(axis=1)
    t2[unknown] = q[unknown] = np.nan
    if training:
        leverage = leverage * state.padded(state.sample.unit_weights)[0]
    measures = {"leverage": leverage, "t2": t2, "q": q}
    checks = {
        "t2": _Check(t2[:, None], partial(_t2_limit, state, training)),
        "q": _Check(q[:, None], partial(_box_limit, _moments(state, kind))),
    }
    if state.transfers and not training:
        checks = _after_transfer(state, checks, _moments(state, kind)[1], newdata)
        measures |= {"map_q": checks["map"].values[:, 0]} if "map" in checks else {}
    if names := state.responses:
        student, df = (
            _studentised(state, predicted, leverage)
            if training
            else _standardised(state, newdata, predicted, leverage)
        )
        headings = [f"student_resid[{name}]" if names[1:] else "student_resid" for name in names]
        measures |= zip(headings, student.T, strict=True)
        checks["resid"] = _Check(np.abs(student), partial(_resid_limit, df, len(names)))

    limits = {f"{name}_limit": check.limit(alpha) for name, check in checks.items()}
    flags = {f"{name}_flag": check.beyond(alpha) for name, check in checks.items()}
    corrected = alpha / max(int((~unknown).sum()), 1)
    verdicts = {
        # A row that cannot be judged has not passed.
        "flag": np.any([unknown, *flags.values()], axis=0),
        "extreme": np.any([check.beyond(corrected) for check in checks.values()], axis=0),
    }
    return pd.DataFrame({**measures, **limits, **flags, **verdicts}, index)


class _Check(NamedTuple):
    """Some `values` for each row, and the `limit` that a given share of ordinary rows exceed."""

    values: Floats
    limit: Callable[[float], float]

    def beyond(self, alpha: float) -> Bools:
        return np.asarray((self.values > self.limit(alpha)).any(axis=1))


def _after_transfer(
    state: ComponentState, checks: dict[str, _Check], q_variance: float, newdata: Any
) -> dict[str, _Check]:
    """The standards show how far out the new instrument's ordinary spectra lie."""
    last = state.transfers[-1]
    t2 = (state.leverage(last.x) - state.leverage.at_mean) * (state.nobs - state.scaling.center)
    q = distances(last.x, state.here, state.x_scale, state.ncomp)[:, -1]

    def widened(check: _Check, shown: Callable[[float], float]) -> _Check:
        return check._replace(limit=lambda alpha: max(check.limit(alpha), shown(alpha)))

    checks = {
        "t2": widened(checks["t2"], partial(_standards_limit, t2, 2 * state.ncomp)),
        "q": widened(checks["q"], partial(_standards_limit, q, q_variance)),
    }
    if last.direct is not None:
        # The map makes any spectrum look like the standards, so what it drops is checked too.
        dropped = last.direct.map.distances(raw_spectra(state.design, state.transfers, newdata))
        checks["map"] = _Check(
            dropped[:, None], partial(_standards_limit, last.direct.distances, 0)
        )
    return checks


def _standards_limit(values: Floats, variance: float, alpha: float) -> float:
    """The limit for one more of these distances, whose cube roots are about normal.

    Fewer than 3 tell nothing of their spread, and the training rows' `variance` stands in.
    """
    if (count := len(values)) < 3:
        return _box_limit(np.array([values.mean(), variance]), alpha)
    roots, t = np.cbrt(values), scipy.special.stdtrit(count - 1, 1 - alpha)
    return float((roots.mean() + t * roots.std(ddof=1) * np.sqrt(1 + 1 / count)) ** 3)


def distances(x: Floats, path: CoefPath, scale: Floats, most: int) -> Floats:
    """Q (rows, 0 to `most` components): the squared residual of each row's scaled cells.

    A missing cell counts at its mean in the scores, and as the average of the others in Q.
    """
    assert path.components is not None
    used = path.modelled
    projection, loadings = path.components.projection[used, :most], path.components.loadings[used]
    x, mean, scale = x[:, used], path.x_mean[used], scale[used]
    q = np.empty((len(x), most + 1))
    for rows in row_blocks(len(x), x.shape[1], cells=2**16):
        present = ~np.isnan(x[rows])
        left = np.where(present, (x[rows] - mean) / scale, 0)
        q[rows] = column_squares(left.T)[:, None]
        for m, score in enumerate((left @ projection).T):
            left -= np.outer(score, loadings[:, m]) * present
            q[rows, m + 1 :] = column_squares(left.T)[:, None]
        q[rows] *= divide_or_zero(1, present.mean(axis=1))[:, None]
    # Centring leaves an error relative to the means, however small the spread.
    floor = _ROUNDING * (q[:, :1] + 1e-8 * ((mean / scale) ** 2).sum())
    return np.where(q > floor, q, 0)


def distance_moments(
    states: Sequence[ComponentState], kinds: Sequence[str] = _KINDS
) -> Floats | None:
    """The mean and variance of Q (points, kinds, 2) along one path; NaN or None if unknown."""
    first = states[0]
    if first.source.frame is None:
        if first.problem is None:
            return None
        known = [kind == "training" or has_plenty_of_rows(first) for kind in kinds]
        moments = np.array([_normal_moments(state) for state in states])
        return np.where(np.array(known)[:, None], moments[:, None], np.nan)
    counted = np.flatnonzero(first.sample.weights)
    x = first.frame.x[counted[:: 1 + len(counted) // _ENOUGH_ROWS]]
    q = dict.fromkeys(kinds, _at_each(states, x, first.path, first.x_scale))
    if "cv" in kinds and not has_plenty_of_rows(first):
        folds = refits(first.few_folds(MOST_FOLDS), first.solver)
        q["cv"] = np.hstack(
            [
                _at_each(states, rows.x, first.solver.finish(problem, path), problem.x_scale)
                for problem, path, rows in folds
            ]
        )
    ddof = int(first.nobs > 1)
    return np.transpose([[v.mean(axis=1), v.var(axis=1, ddof=ddof)] for v in q.values()], (2, 0, 1))


def _at_each(states: Sequence[ComponentState], x: Floats, path: CoefPath, scale: Floats) -> Floats:
    """Q (points, rows). Points that share their components share the work."""
    q, done = np.empty((len(states), len(x))), None
    most = max(state.ncomp for state in states)
    for k, state in enumerate(states):
        here = path.at(state.method_here()[1])
        if here.components is not done:
            table, done = distances(x, here, scale, most), here.components
        q[k] = table[:, state.ncomp]
    return q


def _normal_moments(state: ComponentState) -> tuple[float, float]:
    """The mean and variance of Q from cross-products alone, were the residuals of X normal."""
    x, components, used = state.known_problem.x, state.components, slice(state.ncomp)
    left = x - x @ components.projection[:, used] @ components.loadings[:, used].T
    variances = np.linalg.svd(left, compute_uv=False) ** 2 / state.nobs
    variances[variances <= _ROUNDING * state.x_ss / state.nobs] = 0
    return float(variances.sum()), 2 * float(variances @ variances)


def _lacks_held_out_limit(state: ComponentState) -> bool:
    return state.source.frame is None and bool(np.isnan(_known_moments(state, "cv")).any())


def _known_moments(state: ComponentState, kind: str) -> Floats:
    retained = state.retained
    if (
        retained
        and retained.distances is not None
        and (k := retained.find(state.values)) is not None
    ):
        moments = retained.distances[k, _KINDS.index(kind)]
    else:
        moments = distance_moments([state], [kind])
    if moments is None:
        raise PcrplsError("the limit of Q needs the training rows, and the fit does not hold them.")
    return np.ravel(moments)


def _moments(state: ComponentState, kind: str) -> Floats:
    if np.isnan(moments := _known_moments(state, kind)).any():
        raise PcrplsError(
            f"partitioned data gives Q a cross-validated limit only with {PLENTY} rows for each "
            'column. Fit from a table in memory, or use q_limit="training".'
        )
    return moments


def _box_limit(moments: Floats, alpha: float) -> float:
    """The quantile of the multiple of a chi-square that has these moments (Box, 1954)."""
    mean, variance = float(moments[0]), float(moments[1])
    if variance <= 1e-20 * mean**2:
        return mean * (1 + 1e-9)
    return float(variance / (2 * mean) * scipy.special.chdtri(2 * mean**2 / variance, alpha))


def _t2_limit(state: ComponentState, training: bool, alpha: float) -> float:
    """For normal scores: a beta quantile for a training row, and an F quantile for a new one."""
    n, k, centred = state.nobs, min(state.ncomp, len(state.components)), state.scaling.center
    free = n - centred
    if not k:
        return 0.0
    if not training:
        quantile = scipy.special.fdtri(k, free - k + 1, 1 - alpha)
        return float((1 + centred / n) * k * free / (free - k + 1) * quantile)
    if free == k:
        # Every training row is then equally far out, and none stands apart.
        return np.nan
    return float(free**2 / n * scipy.special.betaincinv(k / 2, (free - k) / 2, 1 - alpha))


def _resid_limit(df: float, responses: int, alpha: float) -> float:
    """Any of the responses can raise the flag, so they share the level."""
    return float(critical_value(alpha / responses, df)) if df > 0 else np.nan


def _studentised(state: ComponentState, fitted: Floats, leverage: Floats) -> tuple[Floats, float]:
    """R's `rstudent` for the regression on the scores: each row is left out of its own scale."""
    y, w = (state.padded(v)[0] for v in (state.frame.y, state.sample.unit_weights))
    df, rss = state.nobs - state.scaling.center - state.ncomp - 1, state.rss_here
    slack = np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan)
    scaled = (y - fitted) * np.sqrt(w / slack)[:, None]
    # An exact fit has no scale to measure by.
    rss = np.where((rss > _ROUNDING * state.tss) & (df > 0), rss, np.nan)
    with np.errstate(divide="ignore"):
        return scaled / np.sqrt(np.maximum(rss - scaled**2, 0) / max(df, 1)), df


def _standardised(
    state: ComponentState, newdata: Any, predicted: Floats, leverage: Floats
) -> tuple[Floats, float]:
    """Errors over the standard deviation that `get_prediction` gives them; NaN if y is absent."""
    design, table = state.design, as_table(newdata)
    variance, df = noise(state)
    if not design.has_response(table):
        return np.full_like(predicted, np.nan), df
    spread = np.sqrt(np.outer(state.source.mean_weight + leverage, variance))
    with np.errstate(divide="ignore", invalid="ignore"):
        return (design.response(newdata) - predicted) / spread, df
