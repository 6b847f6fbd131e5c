"""The variance s^2 for which a new row's error has variance s^2 (1 + leverage)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.methods.components.nipals import filled
from pcrpls.resampling.refits import refits

if TYPE_CHECKING:
    from pcrpls.results.uncertainty import Uncertainty

# With more folds than this, training sets grow by under 5% and the work grows without limit.
MOST_FOLDS = 20
# With this many rows for each column, no linear method can overfit by more than 5% in variance.
PLENTY = 20

NOT_KEPT = (
    "intervals at this point need the training rows, and the fit does not hold them. Save it "
    "standing at this point, or with its rows. For partitioned data, fit with "
    'validation="CV", and stand at a point of the path.'
)


class Noise(NamedTuple):
    """One variance for each response, at a row of average weight, and their degrees of freedom."""

    variance: Floats
    df: float


def has_plenty_of_rows(fit: Uncertainty) -> bool:
    return fit.nobs >= PLENTY * max(len(fit._state.x_sd), 1)


def noise_of(fits: Sequence[Uncertainty]) -> list[Noise | None]:
    """The noise at several points of one path, or None where it cannot be had."""
    direct = [_direct(fit) for fit in fits]
    left = [fit for fit, noise in zip(fits, direct, strict=True) if noise is None]
    if not left or left[0]._source.frame is None or left[0].nobs < 2:
        return direct
    held_out = iter(_held_out(left))
    return [noise or next(held_out) for noise in direct]


def _direct(fit: Uncertainty) -> Noise | None:
    """From the errors at hand, where refitting the folds is impossible or would add nothing."""
    state, point, plenty = fit._state, fit._point, has_plenty_of_rows(fit)
    free, can_refit = fit.nobs - state.scaling.center, state.source.frame is not None
    if state.validation is not None and point.position is not None:
        if (can_refit and not plenty) or (mean := fit._mean_leverage) is None:
            return None
        msep = np.maximum(state.validation.msep[point.position], _least_credible(fit))
        return Noise(msep / (1 + mean), free)
    if state.problem is None or (state.validation is not None and can_refit):
        return None
    if not (plenty or _is_least_squares(fit)):
        return None
    df = free - min(fit._df_model, state.problem.rank)
    return Noise(point.rss / df, df)


def _is_least_squares(fit: Uncertainty) -> bool:
    """Whether the fit projects on all of X and leaves residuals, as the exact intervals need."""
    rank, centred = fit._problem.rank, fit._state.scaling.center
    if fit._state.solver.needs_rows or rank >= fit.nobs - centred:
        return False
    return (fit._mean_leverage or 0) * fit.nobs > rank + centred - 1e-8


def _held_out(fits: Sequence[Uncertainty]) -> list[Noise]:
    """The mean of each held-out row's squared error over its own 1 / weight + leverage."""
    first, positions = fits[0], [fit._solver_here()[1] for fit in fits]
    totals, squares = np.zeros((2, len(fits), len(first._state.y_sd)))
    folds = first._state.few_folds(MOST_FOLDS)
    for problem, path, rows in refits(folds, first._solver_here()[0]):
        x = filled(rows.x, path.x_mean)
        # The fold's leverages are for weights of mean 1 among its own rows.
        mean_weight = (first.nobs - rows.weights.sum()) / problem.nobs
        for k, (fit, position) in enumerate(zip(fits, positions, strict=True)):
            here = path.at(position)
            leverage = fit._leverage_in(here, problem)(x) / mean_weight
            errors = (rows.y - here.predict(x)[:, 0]) ** 2 / first.nobs
            totals[k] += 1 / (1 / rows.weights + leverage) @ errors
            squares[k] += rows.weights @ errors
    totals *= np.maximum(divide_or_zero(_least_credible(first), squares), 1)
    return [Noise(total, first.nobs - folds.scaling.center) for total in totals]


def _least_credible(fit: Uncertainty) -> Floats:
    """The MSEP when each fold is predicted at the point that the other folds like best.

    A point that seems to do better than this owes it to chance, and was likely chosen for it.
    """
    validation = fit._state.validation
    if validation is None or min(validation.fold_ss.shape[:2]) < 2:
        return np.zeros_like(fit._state.y_sd)
    loss = validation.pooled(validation.fold_ss)
    best = (loss.sum(axis=0) - loss).argmin(axis=1)
    squares = validation.fold_ss[np.arange(len(best)), best].sum(axis=0)
    return divide_or_zero(squares, validation.fold_weight.sum())
