"""Cross-validation of any solver, by the quickest route that is exact for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.reduction import Gram, Triangular, is_large
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.base import IterativeSolver
from pcrpls.methods.solver import LeftOut, Solver
from pcrpls.progress import with_progress
from pcrpls.resampling.segments import Segments
from pcrpls.resampling.strategies import FoldFit, Merge, Refit
from pcrpls.resampling.together import ByFold, Together, WholeFit
from pcrpls.resampling.validation import MeanErrors, Validation, tally, tally_rows

# With more leave-one-out errors than this along the path, only their sums are kept.
_MOST_KEPT = 2**21
# Rotating blurs the short axes by the rounding of the longest, which an outlier can make huge.
_MOST_UNEVEN = 1e6
# If fitting together fails for more than this share of the folds, all take the exact route.
_MOST_UNSURE = 0.1


@dataclass(frozen=True, eq=False)
class Folds:
    """Rows, and how they are left out. Centring and scaling are learned in each fold.

    With `shortcuts` off, every fold is refitted from its rows.
    """

    sample: Sample
    scaling: Scaling
    segments: Segments
    relearn: Callable[[Ints], Floats] | None = None
    shortcuts: bool = True

    @cached_property
    def problem(self) -> Problem:
        """The problem of all rows. On large data it comes from the folds' own pass."""
        if is_large(self.sample) and self._merge is not None:
            return self._merge.problem
        return Problem.of(self.sample, self.scaling)

    def whole(self, solver: Solver) -> WholeFit | None:
        """The fit to all rows, if it comes with the folds' own. Otherwise solve `problem`.

        Small data is reduced in no time, and that keeps a few more digits.
        """
        if not (is_large(self.sample) and self._found_together(solver, lambda route: route.errors)):
            return None
        route = self.together(solver)
        return route.whole if route else None

    def together(self, solver: Solver) -> Together | None:
        """The route that fits all rows and all folds at once, if it is the cheapest."""
        if not (self.shortcuts and isinstance(solver, IterativeSolver)):
            return None
        if solver not in self._routes:
            data = self.sample, self.scaling, solver, self.segments, self.relearn
            self._routes[solver] = Together.if_cheaper(*data, lambda: self._grams.parts)
        return self._routes[solver]

    def validate(self, solver: Solver, training_rss: Floats) -> Validation:
        """Cross-validate. `training_rss` is that of the solver's path on all rows."""
        w = self.sample.weights
        is_long = len(w) * training_rss.size > _MOST_KEPT and len(w) > self.sample.width
        if is_long and self._columns_are_fixed and self.segments.one_row_each:
            blocks = solver.leave_one_out_in_blocks(self.sample, self.problem)
            if blocks is not None:
                return tally_rows(blocks, w, self._of_the_mean, training_rss, self.sample.nobs)
        return self.tallied(solver, self._errors(solver), training_rss)

    def tallied(
        self, solver: Solver, errors: tuple[Floats, Floats, Floats], training_rss: Floats
    ) -> Validation:
        """The validation whose folds have these three `FoldErrors`."""
        w, totals = self.sample.weights, self.segments.totals
        held = tally(
            errors,
            totals(w),
            self._of_the_mean,
            self._mean_only(solver),
            training_rss,
            self.sample.nobs,
        )
        if (sets := self.segments.replicates) is not None:
            held = replace(held, units=int(np.count_nonzero(sets.totals(w))))
        if len(self.segments) < len(w) < solver.least_fold * len(self.segments):
            squares = w[:, None, None] * self.residuals(solver) ** 2
            return replace(held, fold_ss=squares, fold_weight=w)
        return held

    def residuals(self, solver: Solver) -> Floats:
        """Each row's error (rows, points, responses) under the fit that did not see it."""
        residuals = self._residuals(solver)
        residuals[:, self._mean_only(solver)] = self._mean_errors[1][:, None]
        return residuals

    def coefficients(self, solver: Solver, position: int) -> Floats:
        """Each fold's slopes (folds, p, responses) at one point of the path."""
        if found := self._found_together(solver, lambda route: route.coefficients(position)):
            coef, fits = found
        elif (rotated := self.rotated(solver)) is not self:
            coef = rotated.coefficients(solver, position)
            slopes = self.problem.off_axes(coef.mT.reshape(-1, coef.shape[1]))
            return slopes.reshape(len(coef), coef.shape[2], -1).mT
        else:
            left_out = self._left_out(solver, position)
            coef = np.empty((len(self.segments), self.sample.x.shape[1], self.sample.y.shape[1]))
            if left_out is not None and left_out.coef is not None:
                coef[:] = left_out.coef[self.segments.rows]
            fits = self._remaining(solver, left_out)
        for k, fit in fits:
            coef[k] = fit.path.coef[position]
        return coef

    def _mean_only(self, solver: Solver) -> Bools:
        """Without centring, a fit with no component predicts 0 and not the mean."""
        return solver.mean_only & self.scaling.center

    def _residuals(self, solver: Solver) -> Floats:
        if found := self._found_together(solver, Together.residuals):
            residuals, fits = found
        elif (rotated := self.rotated(solver)) is not self:
            return rotated._residuals(solver)
        else:
            left_out = self._left_out(solver)
            shape = len(self.sample), len(solver.complexity), self.sample.y.shape[1]
            residuals = np.empty(shape) if left_out is None else left_out.residuals
            fits = self._remaining(solver, left_out)
        for k, fit in fits:
            residuals[self.segments.span(k, k + 1)] = self._refit.residuals(k, fit)
        return residuals

    def _errors(self, solver: Solver) -> tuple[Floats, Floats, Floats]:
        """The three `FoldErrors` of every fold, each (folds, points, responses)."""
        if found := self._found_together(solver, lambda route: route.errors):
            (sums, squares, overall), fits = found[0].copy(), found[1]
        elif (rotated := self.rotated(solver)) is not self:
            return rotated._errors(solver)
        elif (left_out := self._left_out(solver)) is None:
            shape = 3, len(self.segments), len(solver.complexity), self.sample.y.shape[1]
            (sums, squares, overall), fits = np.empty(shape), self._remaining(solver, None)
        else:
            rows, fits = self.segments.rows, self._remaining(solver, left_out)
            residuals = left_out.residuals[rows]
            sums = self.sample.weights[rows, None, None] * residuals
            squares, overall = sums * residuals, left_out.rss[rows] / self.sample.nobs
        for k, fit in fits:
            route = self._refit if found else self._route(solver)
            sums[k], squares[k], overall[k] = route.errors(k, fit)
        return sums, squares, overall

    def _found_together(
        self, solver: Solver, ask: Callable[[Together], ByFold]
    ) -> tuple[Floats, Iterator[tuple[int, FoldFit]]] | None:
        """What the folds give when fitted together, and refits of the few that lost digits."""
        while route := self.together(solver):
            values, sure = ask(route)
            unsure = np.flatnonzero(~sure).tolist()
            if len(unsure) <= _MOST_UNSURE * len(sure):
                return values, zip(unsure, self._refit.fits(solver, unsure), strict=True)
            self._routes[solver] = route.next_best()
        return None

    def _left_out(self, solver: Solver, coef_at: int | None = None) -> LeftOut | None:
        if self._columns_are_fixed and self.segments.one_row_each:
            return solver.leave_one_out(self.sample, self.problem, coef_at)
        return None

    def _remaining(self, solver: Solver, left_out: LeftOut | None) -> Iterator[tuple[int, FoldFit]]:
        """Fit the folds that a leave-one-out shortcut did not settle."""
        folds: Sequence[int] = range(len(self.segments))
        if left_out is not None:
            folds = np.flatnonzero(left_out.unsafe[self.segments.rows]).tolist()
        if not folds:
            return iter(())
        fits = zip(folds, self._route(solver).fits(solver, folds), strict=True)
        return with_progress(fits, "Cross-validating", len(folds))

    def _route(self, solver: Solver) -> Refit:
        return self._refit if solver.needs_rows or self._merge is None else self._merge

    def rotated(self, solver: Solver) -> Folds:
        """Wide data in the coordinates of its n principal axes, where that changes nothing."""
        n, p = self.sample.x.shape
        if p <= n or not solver.rotates or self.scaling.scale or not self._columns_are_fixed:
            return self
        # With dependent rows, the rotation's rounding could pass for rank in a fold.
        if self.problem.rank < self.problem.nobs - self.scaling.center:
            return self
        d = (self.problem.row_axes or self.problem.svd).d
        return self if len(d) and d[0] > _MOST_UNEVEN * d[-1] else self._on_axes

    @cached_property
    def _on_axes(self) -> Folds:
        problem, weights = self.problem, self.sample.weights
        if problem.row_axes is not None and (weights == weights[0]).all():
            scores = problem.row_axes.vectors * problem.row_axes.d
        else:
            scores = problem.standardise(self.sample.x) @ problem.off_axes(np.eye(problem.rank)).T
        return replace(self, sample=replace(self.sample, x=scores))

    @property
    def _columns_are_fixed(self) -> bool:
        return self.shortcuts and self.relearn is None

    @cached_property
    def _refit(self) -> Refit:
        return Refit(self.sample, self.scaling, self.segments, self.relearn)

    @cached_property
    def _merge(self) -> Merge[Gram] | Merge[Triangular] | None:
        fewest_rows = len(self.sample) - self.segments.sizes.max()
        if not self._columns_are_fixed or fewest_rows <= self.sample.width:
            return None
        if self._grams.factor is not None:
            return self._grams
        return Merge(Triangular, self.sample, self.scaling, self.segments)

    @cached_property
    def _grams(self) -> Merge[Gram]:
        return Merge(Gram, self.sample, self.scaling, self.segments)

    @cached_property
    def _routes(self) -> dict[Solver, Together | None]:
        """Kept, since the fit to all rows and the validation come from one run."""
        return {}

    @property
    def _of_the_mean(self) -> MeanErrors:
        w, totals = self.sample.weights, self.segments.totals
        about_mean, without_row = self._mean_errors
        return MeanErrors(
            fold_ss=totals(w[:, None] * without_row**2),
            bias=w @ without_row / w.sum(),
            variance=w @ about_mean**2 / w.sum(),
        )

    @cached_property
    def _mean_errors(self) -> tuple[Floats, Floats]:
        """Each row's distance from the mean of Y, and from the mean of the other rows."""
        w, y = self.sample.weights, self.sample.y
        shifted = y - y[w.argmax()]
        about_mean = shifted - w @ shifted / w.sum()
        return about_mean, about_mean * (w.sum() / (w.sum() - w))[:, None]
