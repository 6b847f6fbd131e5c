"""Shuffles of a response that respect its folds and replicates, and the validation of many."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.methods.components.base import IterativeSolver
from pcrpls.methods.components.scored import ScoredRows
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.many_responses import held_out_for_each
from pcrpls.resampling.rrandom import RRandom
from pcrpls.resampling.segments import Scheme, Segments, by_label
from pcrpls.resampling.validation import FoldLoss


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Exchanges whole `units` of rows, and only those that share a label in `blocks`.

    The units divide the rows that are `counted`, of `rows` in all. If they are `uniform`, each has
    one response for all its rows, which a unit of any size can take. In a `paired` design, every
    set of replicates holds the same responses, so its rows are exchanged among themselves.
    """

    rows: int
    counted: Ints
    units: Segments
    blocks: Ints
    uniform: bool
    within_folds: bool
    paired: bool = False

    @classmethod
    def of(cls, moving: Floats, weights: Floats, segments: Segments, scheme: Scheme) -> Shuffler:
        """`moving` (rows, any) is the response, followed by all that goes with it."""
        counted = np.flatnonzero(weights)
        units = by_label(counted if segments.sets is None else segments.sets[counted])
        values, first = moving[counted], units.rows[units.bounds[:-1]]
        uniform = bool((values == values[first][units.labels]).all())
        if not uniform and len(units) > 1 and _hold_the_same(values[:, 0], units):
            return cls(len(weights), counted, by_label(counted), units.labels, True, False, True)
        fold_of = np.unique(segments.labels[counted[first]], return_inverse=True)[1]
        # Stratified folds are more even in the response than a free shuffle would leave them.
        by_response = scheme.kind in {"given", "column"} and _is_even(values[first, 0], fold_of)
        within = bool(scheme.stratify or by_response) and fold_of.max() + 1 < len(units)
        kinds = fold_of * within + len(segments) * units.sizes * (not uniform)
        blocks = np.unique(kinds, return_inverse=True)[1]
        return cls(len(weights), counted, units, blocks, uniform, bool(within))

    def orders(self, count: int, random: RRandom) -> Ints:
        """For each shuffle and row, the row whose response it takes: R's order(runif(n))."""
        units, keys = self.units, random.runif(count * len(self.units)).reshape(count, -1)
        source, unit_of = np.empty(keys.shape, int), units.labels
        source[:, np.argsort(self.blocks, kind="stable")] = np.argsort(self.blocks + keys)
        place = (np.argsort(units.rows) - units.bounds[unit_of]) * (not self.uniform)
        orders = np.tile(np.arange(self.rows), (count, 1))
        orders[:, self.counted] = self.counted[units.rows[units.bounds[source[:, unit_of]] + place]]
        return orders


def _hold_the_same(y: Floats, units: Segments) -> bool:
    """Whether every unit has the same values of y, in any order."""
    if np.ptp(units.sizes):
        return False
    return not np.ptp(np.sort(y[units.rows].reshape(len(units), -1)), axis=0).any()


def _is_even(y: Floats, fold_of: Ints) -> bool:
    """Whether the response has few values, and every fold has its share of each."""
    values, codes = np.unique(y, return_inverse=True)
    count = int(fold_of.max()) + 1
    if len(values) * count > len(y):
        return False
    table = np.bincount(codes * count + fold_of, minlength=len(values) * count)
    return bool(np.ptp(table.reshape(-1, count), axis=1).max() <= 1)


class ShuffledErrors(NamedTuple):
    """Each shuffle's `loss` and `score` (shuffles, points), and a way to its whole `validation`.

    The points rise in complexity, and the rule "min" chooses by `loss`.
    """

    loss: Floats
    score: Floats
    validation: Callable[[int], FoldLoss]


def shuffled_errors(folds: Folds, solver: IterativeSolver, orders: Ints) -> ShuffledErrors:
    """For `orders` (shuffles, rows) of rows that weigh alike. No validation has an adjCV."""
    sample, n = folds.sample, folds.sample.nobs
    y = (sample.y - sample.origin[sample.x.shape[1] :] * folds.scaling.center)[orders]
    errors = held_out_for_each(folds, solver, y, ScoredRows.predictions)
    np.subtract(y.swapaxes(0, 1)[:, :, None], errors, out=errors)
    shares = sample.unit_weights / n
    variance = shares @ (y - (shares @ y)[:, None]) ** 2
    varies = np.ptp(sample.y[sample.weights > 0], axis=0) > 0
    msep = np.einsum("i,isaq,isaq->saq", shares, errors, errors)
    loss = (msep[..., varies] / variance[:, None, varies]).mean(axis=2)
    # The mean reports its leave-one-out error, whatever the folds were.
    score = 1 - np.where(solver.mean_only & folds.scaling.center, (n / (n - 1)) ** 2, loss)

    def validation(i: int) -> FoldLoss:
        weighted = sample.weights[:, None, None] * errors[:, i]
        sums, squares = map(folds.segments.totals, (weighted, weighted * errors[:, i]))
        shuffled = replace(folds, sample=replace(sample, y=y[i]))
        return shuffled.tallied(solver, (sums, squares, 0 * sums), 0 * sums[0])

    return ShuffledErrors(loss, score, validation)
