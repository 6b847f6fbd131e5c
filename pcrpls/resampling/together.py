"""The fit to all rows and the fits to the folds, advanced together with no reduction.

Nothing here is sure to succeed. Each answer comes with a mark on the fits that kept their digits,
and the caller makes the others by the exact route.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.linalg.batch.moments import ColumnMoments
from pcrpls.linalg.batch.products import Batch, CrossProducts, GramBatch, Rows
from pcrpls.linalg.gather import in_order
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.reduction import Gram, Unreduced
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.base import BatchFit, IterativeSolver, component_slopes
from pcrpls.methods.solver import Solver
from pcrpls.progress import Progress
from pcrpls.resampling.costs import Job, Route, cheapest
from pcrpls.resampling.segments import Segments

# Among the folds' numbers, this stands for the fit to all rows.
_ALL = -1


class WholeFit(NamedTuple):
    """A finished path on all rows, and what a result tells of their columns. See `LinearState`."""

    path: CoefPath
    rss: Floats
    x_sd: Floats
    y_sd: Floats
    x_ss: float
    constant: Bools


class ByFold(NamedTuple):
    """Values that are right for the folds marked `sure`."""

    values: Floats
    sure: Bools


class _Fitted(NamedTuple):
    """A batch, with its folds' numbers and their own `rss` (fits, points, responses)."""

    folds: Ints
    batch: Batch
    fit: BatchFit
    rss: Floats


@dataclass(frozen=True, eq=False)
class Together:
    """Works on the cross-products `grams` if they are given, and else on the rows."""

    sample: Sample
    scaling: Scaling
    solver: IterativeSolver
    segments: Segments | None = None
    relearn: Callable[[Ints], Floats] | None = None
    grams: CrossProducts | None = None

    @classmethod
    def if_cheaper(
        cls,
        sample: Sample,
        scaling: Scaling,
        solver: Solver,
        segments: Segments | None = None,
        relearn: Callable[[Ints], Floats] | None = None,
        grams: Callable[[], Sequence[Gram]] = tuple,
    ) -> Together | None:
        """None if the method has no such route, or if reducing the rows would take no longer.

        `grams` reduces each segment. The caller can then use that again, if this route fails.
        """
        if not (isinstance(solver, IterativeSolver) and solver.iterates(sample.y.shape[1])):
            return None
        on_rows = cls(sample, scaling, solver, segments, relearn)
        route = cheapest(on_rows.job)
        if route in (Route.REDUCED, Route.ROWS) or segments is None:
            return on_rows if route is Route.ROWS else None
        parts: Sequence[Gram | Unreduced]
        # If these overflow, no fit is sure.
        with np.errstate(over="ignore", invalid="ignore"):
            if route is Route.SEGMENT_GRAMS:
                parts = each = grams()
                whole = each[0].products.copy()
                for part in each[1:]:
                    whole += part.products
            else:
                block = in_order(sample, segments.rows)
                parts = [Unreduced(rows) for rows in np.split(block, segments.bounds[1:-1])]
                whole = block.T @ block
        return replace(on_rows, grams=CrossProducts(whole, parts))

    def next_best(self) -> Together | None:
        """What to try if this route fails. The rows keep digits that cross-products lose."""
        if (
            self.grams is None
            or cheapest(replace(self.job, ill_conditioned=True)) is not Route.ROWS
        ):
            return None
        return replace(self, grams=None)

    @cached_property
    def job(self) -> Job:
        sample, segments = self.sample, self.segments
        return Job(
            rows=len(sample),
            columns=sample.x.shape[1],
            responses=sample.y.shape[1],
            ncomp=self.solver.ncomp,
            finds_axes=self.solver.finds_axes,
            center=self.scaling.center,
            scale=bool(self.scaling.scale),
            fewest_rows=fewest_rows(sample, segments),
            folds=self._count,
            relearns=self.relearn is not None,
        )

    @property
    def whole(self) -> WholeFit | None:
        """The fit to all rows, if it has every component. X then has at least that rank."""
        return self._validated[0]

    @property
    def errors(self) -> ByFold:
        """The three `FoldErrors` of every fold, as (3, folds, points, responses)."""
        return self._validated[1]

    @cached_property
    @np.errstate(all="ignore")
    def _validated(self) -> tuple[WholeFit | None, ByFold]:
        whole, weights = None, self.sample.weights
        errors, sure = np.zeros((3, self._count, *self._points)), np.zeros(self._count, bool)
        for fitted in self._fitted(self.solver):
            if fitted.folds[0] == _ALL:
                whole = self._whole(fitted)
            for i, k in _sure_folds(fitted):
                sums, squares = self._held_out_sums(fitted, i, k)
                overall = fitted.rss[i] / self.sample.nobs + squares / weights.sum()
                errors[:, k], sure[k] = (sums, squares, overall), np.isfinite(overall).all()
        return whole, ByFold(errors, sure)

    @np.errstate(all="ignore")
    def residuals(self) -> ByFold:
        """Each row's error (rows, points, responses) under the fit that did not see it."""
        residuals, sure = np.empty((len(self.sample), *self._points)), np.zeros(self._count, bool)
        for fitted in self._fitted(self.solver):
            for i, k in _sure_folds(fitted):
                held_out = self._held_out(fitted, i, k).transpose(2, 0, 1)
                residuals[self._rows_of(k)], sure[k] = held_out, True
        return ByFold(residuals, sure)

    @np.errstate(all="ignore")
    def coefficients(self, ncomp: int) -> ByFold:
        """Each fold's slopes (folds, p, responses) with so many components."""
        shape = self._count, self.sample.x.shape[1], self.sample.y.shape[1]
        coef, sure = np.zeros(shape), np.full(self._count, not ncomp)
        for fitted in self._fitted(replace(self.solver, ncomp=ncomp), True) if ncomp else ():
            slopes = fitted.fit.projection.mT @ fitted.fit.effects
            slopes *= fitted.batch.multiplier[:, :, None]
            for i, k in _sure_folds(fitted):
                coef[k], sure[k] = slopes[i], True
        return ByFold(coef, sure)

    def _fitted(self, solver: IterativeSolver, keep_all: bool = False) -> Iterator[_Fitted]:
        with Progress("Cross-validating", self._count + 1) as progress:
            for folds, batch in self._batches(keep_all):
                if not np.isfinite(batch.floor).any():
                    return
                fit = solver.iterate(batch, len(batch) if keep_all else int(folds[0] == _ALL))
                residuals = batch.y - fit.effects.mT @ fit.scores
                last = np.vecdot(residuals, batch.weigh(residuals))
                # Counting back from the last fit adds positive numbers, and so keeps the digits.
                gains = np.concatenate([fit.effects**2, last[:, None]], axis=1)
                sure = fit.sure & batch.keeps_digits(residuals, last)
                if not sure.any():
                    return
                rss = gains[:, ::-1].cumsum(axis=1)[:, ::-1]
                yield _Fitted(folds, batch, fit._replace(sure=sure), rss)
                progress.advance(len(batch))

    def _batches(self, keep_all: bool) -> Iterator[tuple[Ints, Batch]]:
        every = np.arange(_ALL, self._count)
        if self.grams is not None:
            yield every, GramBatch(self.sample, self.scaling, self.grams)
            return
        size = self.job.batch_size
        if keep_all:
            # Keeping every fit's directions takes about as much room as finding axes does.
            size = min(size, replace(self.job, finds_axes=True).batch_size)
        rows = Rows(self.sample, self.scaling)
        for folds in np.array_split(every, -(-len(every) // size)):
            mask = np.ones((len(folds), len(self.sample)), bool)
            for i, k in enumerate(folds):
                if k != _ALL:
                    mask[i, self._rows_of(k)] = False
            if self.relearn and folds[0] != _ALL:
                x = self.relearn(np.flatnonzero(mask[0]))
                rows = Rows(replace(self.sample, x=x), self.scaling)
            yield folds, rows.batch(mask)

    def _whole(self, fitted: _Fitted) -> WholeFit | None:
        batch, components = fitted.batch, fitted.fit.first
        x, y = batch.x_moments, batch.y_moments
        if components is None or not fitted.fit.sure[0]:
            return None
        # The exact route says what is wrong with such columns.
        if not _usual(x, self.sample.x) or not _usual(y, self.sample.y):
            return None
        multiplier, nobs = batch.multiplier[0], self.sample.nobs
        slopes = component_slopes(components, multiplier, len(components))
        if self.scaling.center:
            path = CoefPath(slopes, x.mean[0], y.mean[0], components, x_remainder=x.remainder[0])
            squares = x.variance[0]
        else:
            path = CoefPath(slopes, np.zeros_like(x.origin), np.zeros_like(y.origin), components)
            squares = x.variance[0] + x.mean[0] ** 2
        squares = nobs * squares * multiplier**2
        rss = fitted.rss[0].copy()
        return WholeFit(path, rss, x.sd[0], y.sd[0], float(squares.sum()), squares == 0)

    def _held_out(self, fitted: _Fitted, i: int, k: int) -> Floats:
        """The errors (points, responses, rows) on segment k, which fit i of the batch left out."""
        batch, fit, rows = fitted.batch, fitted.fit, self._rows_of(k)
        y, scores = batch.on_rows(batch.y[i], rows), batch.on_rows(fit.scores[i], rows)
        return _residuals(y, scores, fit.effects[i])

    def _held_out_sums(self, fitted: _Fitted, i: int, k: int) -> tuple[Floats, Floats]:
        """Their weighted sums and sums of squares."""
        if self.grams is None:
            residuals, w = self._held_out(fitted, i, k), self.sample.weights[self._rows_of(k)]
            return residuals @ w, np.square(residuals, out=residuals) @ w
        combinations = _residuals(fitted.batch.y[i], fitted.fit.scores[i], fitted.fit.effects[i])
        sums, squares = self.grams.parts[k].sums(combinations.reshape(-1, self.sample.width).T)
        return sums.reshape(self._points), squares.reshape(self._points)

    def _rows_of(self, k: int) -> Ints:
        assert self.segments is not None
        return self.segments.span(k, k + 1)

    @property
    def _count(self) -> int:
        return len(self.segments or ())

    @property
    def _points(self) -> tuple[int, int]:
        return self.solver.ncomp + 1, self.sample.y.shape[1]


def unreduced_fit(sample: Sample, scaling: Scaling, solver: Solver) -> WholeFit | None:
    """One fit, if it is cheaper without reducing the rows, and keeps its digits that way."""
    route = Together.if_cheaper(sample, scaling, solver)
    return route.whole if route else None


def fewest_rows(sample: Sample, segments: Segments | None) -> int:
    """The size of the smallest set that a solver will be fitted to."""
    if segments is None:
        return sample.nobs
    all_count = sample.nobs == len(sample)
    sizes = segments.sizes if all_count else segments.totals(np.sign(sample.weights))
    return sample.nobs - int(sizes.max())


def _sure_folds(fitted: _Fitted) -> list[tuple[int, int]]:
    """The place in the batch, and the number, of each fold that kept its digits."""
    return [(i, k) for i, k in enumerate(fitted.folds.tolist()) if k != _ALL and fitted.fit.sure[i]]


def _usual(moments: ColumnMoments, columns: Floats) -> bool:
    return bool(moments.sound[0]) and not moments.underflows(columns)


def _residuals(y: Floats, scores: Floats, effects: Floats) -> Floats:
    """What is left (points, responses, ...) of y after each component."""
    residuals = np.empty((len(scores) + 1, *y.shape))
    residuals[0] = y
    np.multiply(-effects[:, :, None], scores[:, None], out=residuals[1:])
    return np.cumsum(residuals, axis=0, out=residuals)
