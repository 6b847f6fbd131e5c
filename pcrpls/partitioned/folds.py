"""Each fold of partitioned data as one triangular factor, and validation from those alone."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.reduction import Triangular, triangular_factor
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.solver import Solver
from pcrpls.partitioned.passes import over_partitions
from pcrpls.partitioned.rows import KeptRows, Selection
from pcrpls.progress import with_progress
from pcrpls.resampling.strategies import errors_on, leave_each_out
from pcrpls.resampling.validation import MeanErrors, Validation, tally

MOST_FOLDS = 200

# Gives the fold label of each row kept, from those rows and their partition's number.
FoldAssigner = Callable[[KeptRows, int], Any]


class FoldTotals(NamedTuple):
    """Each fold's factor. `counts` are the rows given, selected and complete."""

    factors: dict[Hashable, Triangular]
    counts: Any
    log_weights: float


@dataclass(frozen=True, eq=False)
class PartitionedFolds:
    """The rows of `data` that `selection` keeps, in the folds that `assign` puts them in."""

    data: Any
    design: Design
    selection: Selection
    assign: FoldAssigner

    @cached_property
    def totals(self) -> FoldTotals:
        work = partial(_reduced, self.design, self.selection, self.assign)
        totals = over_partitions(self.data, work, _merged, "Reducing the partitions")
        if totals is None or not totals.factors:
            raise PcrplsError("no rows are left: none is chosen, complete and of positive weight.")
        return totals

    @cached_property
    def labels(self) -> list[Any]:
        return sorted(self.totals.factors)

    @cached_property
    def factors(self) -> list[Triangular]:
        return [self.totals.factors[label] for label in self.labels]

    @cached_property
    def whole(self) -> Triangular:
        return reduce(_sum, self.factors)

    @property
    def weights(self) -> Floats:
        """The total weight of each fold."""
        return np.array([factor.r[0, 0] ** 2 for factor in self.factors])

    def problem(self, scaling: Scaling, factor: Triangular | None = None) -> Problem:
        return Problem.from_factor(factor or self.whole, self.design.width, scaling)

    def validate(self, solver: Solver, problem: Problem, training_rss: Floats) -> Validation:
        factors, errors = self.factors, []
        sets = leave_each_out(lambda a, b: reduce(_sum, factors[a:b]), 0, len(factors))
        for held_out, training in zip(
            factors, with_progress(sets, "Cross-validating", len(factors)), strict=True
        ):
            path = solver.solve(self.problem(problem.scaling, training))
            errors.append(errors_on(held_out, path, problem))
        sums, squares, overall = np.stack(errors, axis=1)
        return tally(
            (sums, squares, overall),
            self.weights,
            self._mean_errors,
            solver.mean_only & problem.scaling.center,
            training_rss,
            problem.nobs,
        )

    @cached_property
    def _mean_errors(self) -> MeanErrors:
        """Leaving a row out of the mean stretches its error by a factor that its weight sets."""
        p, weight, whole = self.design.width, self.weights.sum(), self.whole
        mean = whole.origin.copy()
        mean[p:] += whole.r[0, 1 + p :] / whole.r[0, 0]
        about_mean = np.array(
            [(f.about(mean).r[:, 1 + p :] ** 2).sum(axis=0) for f in self.factors]
        )
        variance = about_mean.sum(axis=0) / weight
        if self.selection.weights is None:
            return MeanErrors(about_mean * (weight / (weight - 1)) ** 2, 0 * variance, variance)
        work = partial(
            _left_out_of_mean, self.design, self.selection, self.assign, mean[p:], weight
        )
        found = over_partitions(self.data, work, _added, "Validating the mean") or {}
        sums, squares = np.stack([found[label] for label in self.labels], axis=1)
        return MeanErrors(squares, sums.sum(axis=0) / weight, variance)


def _responses(design: Design, kept: KeptRows) -> Floats:
    """The responses, less any offset."""
    y, offset = kept.response(design), design.offset(kept.values)
    return y if offset is None else y - offset[:, None]


def _rows_by_fold(assign: FoldAssigner, kept: KeptRows, number: int) -> dict[Hashable, Any]:
    codes, labels = pd.factorize(assign(kept, number))
    _check_count(len(labels))
    rows = {
        label: np.flatnonzero((codes == k) & (kept.weights > 0)) for k, label in enumerate(labels)
    }
    return {label: own for label, own in rows.items() if len(own)}


def _reduced(
    design: Design, selection: Selection, assign: FoldAssigner, part: pd.DataFrame, number: int
) -> FoldTotals:
    kept = selection.of(part)
    sample = Sample(kept.matrix(design), _responses(design, kept), kept.weights)
    folds = _rows_by_fold(assign, kept, number)
    return FoldTotals(
        {label: triangular_factor(sample.take(rows)) for label, rows in folds.items()},
        np.array([len(part), kept.selected, len(kept.rows)]),
        float(np.log(kept.weights[kept.weights > 0]).sum()),
    )


def _left_out_of_mean(
    design: Design,
    selection: Selection,
    assign: FoldAssigner,
    mean: Floats,
    weight: float,
    part: pd.DataFrame,
    number: int,
) -> dict[Hashable, Floats]:
    kept = selection.of(part)
    w, folds = kept.weights, _rows_by_fold(assign, kept, number)
    errors = (_responses(design, kept) - mean) * (weight / (weight - w))[:, None]
    return {
        label: w[rows] @ np.stack([errors[rows], errors[rows] ** 2])
        for label, rows in folds.items()
    }


def _sum(a: Triangular, b: Triangular) -> Triangular:
    """A sum is measured from its first part's origin, and the larger part's is the more typical."""
    return a + b if a.nobs >= b.nobs else b + a


def _added(
    first: dict[Hashable, Any], second: dict[Hashable, Any], add: Callable[[Any, Any], Any] = np.add
) -> dict[Hashable, Any]:
    sums = {key: add(first[key], second[key]) for key in first.keys() & second.keys()}
    both = first | second | sums
    _check_count(len(both))
    return both


def _merged(a: FoldTotals, b: FoldTotals) -> FoldTotals:
    return FoldTotals(
        _added(a.factors, b.factors, _sum), a.counts + b.counts, a.log_weights + b.log_weights
    )


def _check_count(folds: int) -> None:
    if folds > MOST_FOLDS:
        raise PcrplsError(
            f"partitioned data takes at most {MOST_FOLDS} segments. Group the labels."
        )
