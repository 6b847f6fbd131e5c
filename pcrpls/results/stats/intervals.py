"""Approximate intervals of linear fits: a new row's error has variance s^2 (1 + leverage)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.resampling.refits import refits
from pcrpls.results.linear_state import NOT_KEPT, IntervalCache, LinearState
from pcrpls.results.stats.prediction import Prediction

# With more folds than this, training sets grow by under 5% and the work grows without limit.
MOST_FOLDS = 20
# With this many rows for each column, no linear method can overfit by more than 5% in variance.
PLENTY = 20


class Noise(NamedTuple):
    """One variance for each response, at a row of average weight, and their degrees of freedom."""

    variance: Floats
    df: float


def prediction(state: LinearState, newdata: Any) -> Prediction:
    x, mean, index = state.rows_to_predict(newdata)
    variance, df = noise(state)
    se = np.sqrt(np.outer(state.leverage(x), variance))
    return Prediction(
        mean,
        np.where(np.isnan(mean), np.nan, se),
        noise_variance=variance * state.source.mean_weight,
        df=df,
        index=index,
        responses=state.responses,
    )


def noise(state: LinearState) -> Noise:
    """After a transfer, the noise is at least what its standards show when they are left out."""
    own = _own_noise(state)
    if not state.transfers:
        return own
    last, variance = state.transfers[-1], own.variance
    spread = state.source.mean_weight + state.leverage(last.x)[:, None]
    shown = (state.transfer_errors()[1] ** 2 / spread).mean(axis=0)
    # Errors against the original instrument's predictions lack that instrument's own.
    shown += variance * (last.y is None)
    if not (shown > variance).any():
        return own
    return Noise(np.fmax(shown, variance), min(own.df, len(np.unique(last.folds)) - 1))


def _own_noise(state: LinearState) -> Noise:
    if (retained := state.retained) and (k := retained.find(state.values)) is not None:
        return Noise(retained.noise[k], float(retained.noise_df[k]))
    if (key := ("noise", *state.values.values())) not in state.cache:
        state.cache[key] = _noise_at([state])[0]
    if (found := state.cache[key]) is None:
        raise PcrplsError(NOT_KEPT if state.nobs > 1 else "intervals need at least 2 rows.")
    return Noise(*found)


def interval_cache(state: LinearState, points: Sequence[LinearState]) -> IntervalCache:
    """What the intervals at these points of a fit need once its rows are gone."""
    known = [(at, found) for at, found in zip(points, _noise_at(points), strict=True) if found]
    return IntervalCache(
        np.reshape([list(at.values.values()) for at, _ in known], (len(known), len(state.values))),
        np.reshape([found.variance for _, found in known], (len(known), len(state.responses))),
        np.array([found.df for _, found in known]),
        state.leverage if known and state.has_problem else None,
    )


def has_plenty_of_rows(state: LinearState) -> bool:
    return state.nobs >= PLENTY * max(len(state.x_sd), 1)


def _noise_at(states: Sequence[LinearState]) -> list[Noise | None]:
    """The noise at several points of one path, or None where it cannot be had."""
    direct = [_direct(state) for state in states]
    left = [fit for fit, found in zip(states, direct, strict=True) if found is None]
    if not left or left[0].source.frame is None or left[0].nobs < 2:
        return direct
    held_out = iter(_held_out(left))
    return [found or next(held_out) for found in direct]


def _direct(state: LinearState) -> Noise | None:
    """From the errors at hand, where refitting the folds is impossible or would add nothing."""
    point, plenty = state.point, has_plenty_of_rows(state)
    free, can_refit = state.nobs - state.scaling.center, state.source.frame is not None
    if state.validation is not None and point.position is not None:
        if (can_refit and not plenty) or (mean := state.mean_leverage) is None:
            return None
        msep = np.maximum(state.validation.on_folds.msep[point.position], _least_credible(state))
        return Noise(msep / (1 + mean), free)
    if not state.has_problem or (state.validation is not None and can_refit):
        return None
    if not (plenty or _is_least_squares(state)):
        return None
    df = free - min(state.df_model, state.known_problem.rank)
    return Noise(state.rss_here / df, df)


def _is_least_squares(state: LinearState) -> bool:
    """Whether the fit projects on all of X and leaves residuals, as the exact intervals need."""
    if not state.may_use_all_of_x:
        return False
    rank, centred = state.known_problem.rank, state.scaling.center
    if state.solver.needs_rows or rank >= state.nobs - centred:
        return False
    return (state.mean_leverage or 0) * state.nobs > rank + centred - 1e-8


def _held_out(states: Sequence[LinearState]) -> list[Noise]:
    """The mean of each held-out row's squared error over its own 1 / weight + leverage."""
    first, positions = states[0], [state.method_here()[1] for state in states]
    totals, squares = np.zeros((2, len(states), len(first.y_sd)))
    folds = first.few_folds(MOST_FOLDS)
    for problem, path, rows in refits(folds, first.method_here()[0]):
        x = np.where(np.isnan(rows.x), path.x_mean, rows.x)
        # The fold's leverages are for weights of mean 1 among its own rows.
        mean_weight = (first.nobs - rows.weights.sum()) / problem.nobs
        for k, (state, position) in enumerate(zip(states, positions, strict=True)):
            here = path.at(position)
            leverage = state.leverage_in(here, problem)(x) / mean_weight
            errors = (rows.y - here.predict(x)[:, 0]) ** 2 / first.nobs
            totals[k] += 1 / (1 / rows.weights + leverage) @ errors
            squares[k] += rows.weights @ errors
    totals *= np.maximum(divide_or_zero(_least_credible(first), squares), 1)
    return [Noise(total, first.nobs - folds.scaling.center) for total in totals]


def _least_credible(state: LinearState) -> Floats:
    """The MSEP when each fold is predicted at the point that the other folds like best.

    A point that seems to do better than this owes it to chance, and was likely chosen for it.
    """
    validation = state.validation and state.validation.on_folds
    if validation is None or min(validation.fold_ss.shape[:2]) < 2:
        return np.zeros_like(state.y_sd)
    loss = validation.pooled(validation.fold_ss)
    best = (loss.sum(axis=0) - loss).argmin(axis=1)
    squares = validation.fold_ss[np.arange(len(best)), best].sum(axis=0)
    return divide_or_zero(squares, validation.fold_weight.sum())
