"""The outcome of cross-validation: sums over each fold, and the statistics that follow."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints, divide_or_zero
from pcrpls.linalg.sample import Sample
from pcrpls.methods.solver import LeftOut
from pcrpls.resampling.segments import Segments


@dataclass(frozen=True)
class Loss:
    """A way to score predictions.

    `of` takes the rows and their predictions (rows, points, outputs) to each row's loss (rows,
    points, responses). `weights` says how much each row counts in the mean.
    """

    name: str
    label: str
    of: Callable[[Sample, Floats], Floats]
    weights: Callable[[Sample], Floats] = lambda sample: sample.weights

    def by_fold(self, sample: Sample, predictions: Floats, segments: Segments) -> FoldLoss:
        w = self.weights(sample)
        losses = np.where(w[:, None, None] > 0, self.of(sample, predictions), 0)
        return FoldLoss(segments.totals(w[:, None, None] * losses), segments.totals(w))


SQUARED_ERROR = Loss("msep", "MSEP", lambda sample, found: (sample.y[:, None] - found) ** 2)


@dataclass(frozen=True, eq=False)
class FoldLoss:
    """Held-out losses along a path. Curves are (points, responses).

    `fold_ss` (folds, points, responses) holds each fold's weighted sum of losses, and
    `fold_weight` its total weight.
    """

    fold_ss: Floats
    fold_weight: Floats

    @cached_property
    def mean(self) -> Floats:
        mean: Floats = self.fold_ss.sum(axis=0) / self.fold_weight.sum()
        return mean

    @property
    def se(self) -> Floats:
        """The standard error of `mean`, from the spread of the folds' own losses."""
        return self._standard_error(self.fold_ss)

    @cached_property
    def loss(self) -> Floats:
        """One number for each point, in which every response counts alike."""
        return self.pooled(self.mean)

    @property
    def loss_se(self) -> Floats:
        return self._standard_error(self.pooled(self.fold_ss))

    @property
    def on_folds(self) -> Self:
        """The losses with every point judged on the same folds."""
        return self

    def pooled(self, losses: Floats) -> Floats:
        """Average over the responses, which are the last axis."""
        return np.asarray(losses.mean(axis=-1))

    def without_folds(self) -> FoldLoss:
        """The same `mean` and `se` from two folds, since there may be a fold for every row."""
        if len(self.fold_weight) == 2:
            return self
        return FoldLoss(self.mean + np.nan_to_num([-self.se, self.se]), np.ones(2))

    def _standard_error(self, fold_ss: Floats) -> Floats:
        counted = self.fold_weight > 0
        weight = self.fold_weight[counted]
        errors = (fold_ss[counted].T / weight).T
        mean = np.average(errors, axis=0, weights=weight)
        # An infinite loss has no spread.
        with np.errstate(invalid="ignore"):
            variance = np.average((errors - mean) ** 2, axis=0, weights=weight)
        se: Floats = np.sqrt(variance / (len(weight) - 1))
        return se


@dataclass(frozen=True, eq=False)
class Validation(FoldLoss):
    """The squared errors of a linear method.

    `bias` is the mean error. `optimism` is how much worse the folds' fits do on all rows than the
    full fit does, which adjCV takes off. `null_msep` is the leave-one-out error of the mean, and
    `y_variance` the mean square about it.

    As in R's pls, the points that are `mean_only` report that error in `fold_ss`, whatever the
    folds were. `own_ss` (folds, responses) then holds the folds' own. If the rows are
    replicates, `units` is the number of their sets.
    """

    bias: Floats
    optimism: Floats
    null_msep: Floats
    y_variance: Floats
    nobs: int
    mean_only: Bools | None = field(default=None, kw_only=True)
    own_ss: Floats | None = field(default=None, kw_only=True)
    units: int | None = field(default=None, kw_only=True)

    @property
    def msep(self) -> Floats:
        return self.mean

    @cached_property
    def on_folds(self) -> Self:
        if self.own_ss is None or self.mean_only is None:
            return self
        squares = np.where(self.mean_only[:, None], self.own_ss[:, None], self.fold_ss)
        return replace(self, fold_ss=squares, own_ss=None)

    @property
    def adjusted_msep(self) -> Floats:
        """MSEP less the bias from training on fewer rows (Mevik and Cederkvist, 2004)."""
        return np.maximum(self.msep - self.optimism, 0)

    @property
    def r2(self) -> Floats:
        return divide_or_zero(self.y_variance - self.msep, self.y_variance)

    def pooled(self, losses: Floats) -> Floats:
        """Each response counts relative to its error at the mean."""
        pooled: Floats = losses @ divide_or_zero(1 / len(self.null_msep), self.null_msep)
        return pooled

    def without_folds(self) -> PooledValidation:
        parts = {own.name: getattr(self, own.name) for own in fields(Validation)}
        for name in "fold_ss", "fold_weight", *["own_ss"] * (self.own_ss is not None):
            parts[name] = parts[name].sum(axis=0, keepdims=True)
        return PooledValidation(**parts, known_se=self.se, known_loss_se=self.loss_se)


@dataclass(frozen=True, eq=False)
class PooledValidation(Validation):
    """A validation with its folds summed into one, as there may be a fold for every row."""

    known_se: Floats
    known_loss_se: Floats

    @property
    def se(self) -> Floats:
        return self.known_se

    @property
    def loss_se(self) -> Floats:
        return self.known_loss_se


class MeanErrors(NamedTuple):
    """How the mean does as a prediction of each response.

    Its leave-one-out errors have the weighted squares `fold_ss` (folds, responses), and the mean
    `bias`. `variance` is the mean square about it.
    """

    fold_ss: Floats
    bias: Floats
    variance: Floats


def tally(
    errors: tuple[Floats, Floats, Floats],
    fold_weight: Floats,
    mean: MeanErrors,
    mean_only: Bools,
    training_rss: Floats,
    nobs: int,
) -> Validation:
    """`errors` are the three `FoldErrors` of all folds. The points `mean_only` get the mean's."""
    sums, squares, overall = errors
    bias = sums.sum(axis=0) / fold_weight.sum()
    optimism = np.average(overall, axis=0, weights=fold_weight) - training_rss / nobs
    own_ss = squares[:, mean_only.argmax()].copy() if mean_only.any() else None
    squares[:, mean_only] = mean.fold_ss[:, None]
    bias[mean_only], optimism[mean_only] = mean.bias, 0
    null_msep = mean.fold_ss.sum(axis=0) / fold_weight.sum()
    return Validation(
        squares,
        fold_weight,
        bias,
        optimism,
        null_msep,
        mean.variance,
        nobs,
        mean_only=mean_only,
        own_ss=own_ss,
    )


def tally_rows(
    blocks: Iterable[tuple[Ints, LeftOut]],
    weights: Floats,
    mean: MeanErrors,
    training_rss: Floats,
    nobs: int,
) -> PooledValidation:
    """Leave-one-out errors that come in blocks of rows, and are summed without being kept."""
    total, shape = weights.sum(), training_rss.shape
    null_msep = mean.fold_ss.sum(axis=0) / total
    pooling = divide_or_zero(1 / len(null_msep), null_msep)
    bias, overall = np.zeros((2, *shape))
    # Of each response's squared error, and then of the pooled one: the mean so far, and the
    # sum of squares about it.
    msep, scatter = np.zeros((2, shape[0], shape[1] + 1))
    seen = 0.0
    for rows, block in blocks:
        w = weights[rows]
        if not (weight := w.sum()):
            continue
        bias += np.tensordot(w, block.residuals, 1)
        overall += np.tensordot(w, block.rss, 1)
        squares = np.empty((len(w), *msep.shape))
        np.square(block.residuals, out=squares[:, :, :-1])
        squares[:, :, -1] = np.tensordot(squares[:, :, :-1], pooling, 1)
        own = np.tensordot(w, squares, 1) / weight
        squares -= own
        scatter += np.tensordot(w, np.square(squares, out=squares), 1)
        scatter += (own - msep) ** 2 * (seen * weight / (seen + weight))
        seen += weight
        msep += (own - msep) * (weight / seen)
    se = np.sqrt(scatter / total / (nobs - 1))
    optimism = (overall / total - training_rss) / nobs
    sums = msep[None, :, :-1] * total, np.array([total]), bias / total
    return PooledValidation(*sums, optimism, null_msep, mean.variance, nobs, se[:, :-1], se[:, -1])
