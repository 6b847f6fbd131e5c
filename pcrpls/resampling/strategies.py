"""The ways to fit every fold. `Refit` is the definition; the others must agree with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Generic, NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.reduction import Gram, Reduction, Triangular, reduce_groups, reduce_rows
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.solver import Solver
from pcrpls.resampling.segments import Segments

# Up to this many folds, each fold's reduction is kept, and the rows are read only once.
_MOST_KEPT = 32
# A training set this many deviations from the shared origin is measured from one of its own.
_FARTHEST = 1e4


class FoldFit(NamedTuple):
    """The path fitted without one segment, and the predictors to which it applies."""

    path: CoefPath
    x: Floats


class FoldErrors(NamedTuple):
    """Weighted sums (points, responses) of one fold's residuals."""

    held_out_sum: Floats
    held_out_ss: Floats
    overall_ms: Floats


def errors_on(part: Reduction, path: CoefPath, problem: Problem) -> FoldErrors:
    """A fold's errors, from the reduction of its held-out rows and the problem of all rows."""
    total, squares = part.sums(path.residual_combinations(part.origin))
    shape = len(path), -1
    return FoldErrors(
        total.reshape(shape), squares.reshape(shape), problem.rss(path) / problem.nobs
    )


def leave_each_out(
    part: Callable[[int, int], Reduction], first: int, stop: int, rest: Reduction | None = None
) -> Iterator[Reduction]:
    """For each fold in turn, the sum of all the others. `part(a, b)` sums folds a to b - 1.

    Halving takes k log k additions and no subtraction, so an outlier in the fold that is left
    out cannot cost the others their digits.
    """
    if stop - first == 1:
        assert rest is not None
        yield rest
        return
    middle = (first + stop) // 2
    for own, other in ((first, middle), (middle, stop)), ((middle, stop), (first, middle)):
        yield from leave_each_out(part, *own, part(*other) if rest is None else rest + part(*other))


@dataclass(frozen=True, eq=False)
class Refit:
    """Fit each training set from its rows. `relearn` gives X as a training set would build it."""

    sample: Sample
    scaling: Scaling
    segments: Segments
    relearn: Callable[[Ints], Floats] | None = None

    def fit_one(self, solver: Solver, k: int) -> FoldFit:
        train = self.segments.without(k)
        sample = replace(self.sample, x=self.relearn(train)) if self.relearn else self.sample
        return FoldFit(solver.fit(sample.take(train), self.scaling), sample.x)

    def fits(self, solver: Solver, folds: Sequence[int] | None = None) -> Iterator[FoldFit]:
        """Fit these folds, or all."""
        folds = range(len(self.segments)) if folds is None else folds
        return (self.fit_one(solver, k) for k in folds)

    def residuals(self, k: int, fit: FoldFit) -> Floats:
        """The errors (rows, points, responses) on segment k."""
        rows = self.segments.span(k, k + 1)
        residuals = fit.path.predict(fit.x[rows])
        return np.subtract(self.sample.y[rows, None], residuals, out=residuals)

    def errors(self, k: int, fit: FoldFit) -> FoldErrors:
        w = self.sample.weights[self.segments.span(k, k + 1)]
        residuals = self.residuals(k, fit)
        total, squares = np.einsum("i,iaq->aq", w, residuals), _squares(w, residuals)
        return FoldErrors(total, squares, self._overall_ms(fit))

    def _overall_ms(self, fit: FoldFit) -> Floats:
        y, w = self.sample.y, self.sample.unit_weights
        total = np.zeros((len(fit.path), y.shape[1]))
        for rows in row_blocks(len(y), total.size):
            total += _squares(w[rows], y[rows, None] - fit.path.predict(fit.x[rows]))
        return total / self.sample.nobs


def _squares(weights: Floats, residuals: Floats) -> Floats:
    squares: Floats = np.einsum("i,iaq,iaq->aq", weights, residuals, residuals)
    return squares


def _far_from_origin(factor: Triangular) -> bool:
    """Whether centring would cancel most of some column, whose mean is in the first row."""
    spread = np.abs(factor.r[1:, 1:]).max(axis=0, initial=0)
    return bool((np.abs(factor.r[0, 1:]) > _FARTHEST * spread).any())


class Merge(Refit, Generic[Reduction]):
    """For tall data: reduce each segment once, and build each training set from the others."""

    def __init__(
        self, kind: type[Reduction], sample: Sample, scaling: Scaling, segments: Segments
    ) -> None:
        super().__init__(sample, scaling, segments)
        self._kind: type[Reduction] = kind

    @cached_property
    def _kept(self) -> list[Reduction] | None:
        count, width = len(self.segments), self.sample.width
        if count > _MOST_KEPT or count * width**2 > max(self.sample.x.size / 2, 2**23):
            return None
        return self.parts

    @cached_property
    def parts(self) -> list[Reduction]:
        """The reduction of each segment."""
        groups = self.segments.labels.astype(np.int8)
        return reduce_groups(self._kind, self.sample, groups, len(self.segments))

    def _sum(self, folds: Ints) -> Reduction:
        """The reduction of these segments together."""
        if (kept := self._kept) is not None:
            return reduce(lambda total, part: total + part, [kept[int(k)] for k in folds])
        bounds = self.segments.bounds
        sizes = bounds[folds + 1] - bounds[folds]
        starts = bounds[folds] - (sizes.cumsum() - sizes)
        rows = self.segments.rows[np.repeat(starts, sizes) + np.arange(sizes.sum())]
        return reduce_rows(self._kind, self.sample, np.sort(rows))

    @cached_property
    def _halves(self) -> list[Reduction]:
        count = len(self.segments)
        return [self._sum(half) for half in np.split(np.arange(count), [count // 2])]

    @cached_property
    def _whole(self) -> Reduction:
        if self._kept is None:
            return reduce_rows(self._kind, self.sample)
        return self._halves[0] + self._halves[1]

    @cached_property
    def _all_sound(self) -> bool:
        """Every training set holds one half of the folds, so two checks can stand for all."""
        whole = self._whole
        if self._kept is None or not isinstance(whole, Gram):
            return False
        return all(half.secures(whole) for half in self._halves)

    def _factor(self, rows: Reduction) -> Triangular | None:
        if isinstance(rows, Gram) and self._all_sound:
            return replace(rows, sound=True).factor()
        return rows.factor()

    @cached_property
    def factor(self) -> Triangular | None:
        """The factor of all rows; None if this kind of reduction would lose digits."""
        return self._factor(self._whole)

    @cached_property
    def problem(self) -> Problem:
        assert self.factor is not None
        return Problem.from_factor(self.factor, self.sample.x.shape[1], self.scaling)

    def fits(self, solver: Solver, folds: Sequence[int] | None = None) -> Iterator[FoldFit]:
        x, every = self.sample.x, np.arange(len(self.segments))
        wanted = every if folds is None else np.array(folds)
        rest = None if len(wanted) == len(every) else self._sum(np.delete(every, wanted))
        sets = leave_each_out(lambda a, b: self._sum(wanted[a:b]), 0, len(wanted), rest)
        for k, training in zip(wanted.tolist(), sets, strict=True):
            factor = self._factor(training)
            if factor is None or (isinstance(training, Triangular) and _far_from_origin(factor)):
                yield self.fit_one(solver, k)
            else:
                problem = Problem.from_factor(factor, x.shape[1], self.scaling)
                yield FoldFit(solver.solve(problem), x)

    def errors(self, k: int, fit: FoldFit) -> FoldErrors:
        if self._kept is None:
            return super().errors(k, fit)
        return errors_on(self._kept[k], fit.path, self.problem)

    def _overall_ms(self, fit: FoldFit) -> Floats:
        return self.problem.rss(fit.path) / self.problem.nobs
