"""Every fold's components for many responses at once, such as the permutations of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.linalg.batch.products import Rows
from pcrpls.linalg.problem import Problem
from pcrpls.methods.components.base import IterativeSolver
from pcrpls.methods.components.scored import ScoredRows
from pcrpls.progress import Progress
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.refits import training_set

# A batch holds about so many scores, which then stay in the cache.
_CACHED = 2**17
# But with fewer fits than this, reading X would take longer than the arithmetic.
_FEWEST_FITS = 16
# Decomposing X takes about as long as this many components on the rows, for each of its axes.
_STEPS_FOR_AN_AXIS = 3

# A fold's number, the positions of some responses, and the fold's held-out rows under their fits.
_Found = tuple[int, Ints, ScoredRows]


def held_out_for_each(
    folds: Folds, solver: IterativeSolver, y: Floats, predict: Callable[[ScoredRows], Floats]
) -> Floats:
    """Held-out predictions (rows, sets, points, outputs) for each of `y` (sets, rows, responses).

    `predict` gives (fits, points, rows, outputs).
    """
    held_out, folds = np.empty(0), folds.rotated(solver)
    many = len(y) * solver.ncomp > _STEPS_FOR_AN_AXIS * min(folds.sample.x.shape)
    route = _on_axes if many or solver.finds_axes or not solver.ncomp else _in_batches
    with Progress("Cross-validating", len(y) * len(folds.segments)) as progress:
        for k, sets, rows in route(folds, solver, y):
            found = predict(rows).transpose(2, 0, 1, 3)
            if not held_out.size:
                held_out = np.empty((len(folds.sample), len(y), *found.shape[2:]))
            held_out[folds.segments.span(k, k + 1)[:, None], sets] = found
            progress.advance(len(sets))
    return held_out


def _refitted(folds: Folds, solver: IterativeSolver, k: int, y: Floats) -> ScoredRows:
    """The held-out rows of fold k, under its plain fit to one response."""
    training, whole = training_set(replace(folds, sample=replace(folds.sample, y=y)), k)
    problem = Problem.of(training, folds.scaling)
    path, x = solver.solve(problem), whole.x[folds.segments.span(k, k + 1)]
    return ScoredRows.of(path, problem.x_scale, problem.nobs, solver.ncomp, x)


def _training_weights(folds: Folds, k: int) -> Floats:
    """Of all rows: 0 for those left out, and of mean 1 for the others that count."""
    weights = folds.sample.weights.copy()
    weights[folds.segments.span(k, k + 1)] = 0
    return weights * float(np.count_nonzero(weights) / weights.sum())


def _means(folds: Folds, weights: Floats, y: Floats) -> Floats:
    return np.asarray(weights @ y / weights.sum() * folds.scaling.center)


def _on_axes(folds: Folds, solver: IterativeSolver, y: Floats) -> Iterator[_Found]:
    """Decompose each fold's X once. On its principal axes, a product with X takes no sums."""
    for k, held in enumerate(folds.segments):
        (training, whole), weights = training_set(folds, k), _training_weights(folds, k)
        problem = Problem.of(training, folds.scaling)
        _, d, vt = problem.leading_svd(solver.ncomp) if solver.finds_axes else problem.svd
        axes, means = problem.standardise(whole.x) @ (vt.T / d), _means(folds, weights, y)
        centred = (y - means[:, None]).mT
        along = (centred.reshape(-1, len(axes)) @ (weights[:, None] * axes)).reshape(
            *means.shape, len(d)
        )
        fit = solver.on_axes(d, along)
        scores = np.tensordot(fit.scores, axes[held].T, 1)
        yield (
            k,
            np.arange(len(y)),
            ScoredRows(scores, fit.lengths, fit.effects, means, problem.nobs),
        )


def _in_batches(folds: Folds, solver: IterativeSolver, y: Floats) -> Iterator[_Found]:
    """Fit all folds and responses on the rows themselves, but for any that lose digits there."""
    size = max(_CACHED // (len(folds.sample) * max(solver.ncomp, 1)), _FEWEST_FITS)
    rows, count = Rows(folds.sample, folds.scaling), len(folds.segments)
    fold_of, set_of = np.divmod(np.arange(count * len(y)), len(y))
    # Columns that are learned again are not shared between folds.
    for part in row_blocks(len(fold_of), 1, len(y) if folds.relearn else size):
        own, sets = fold_of[part], set_of[part]
        if folds.relearn:
            rows = Rows(training_set(folds, own[0])[1], folds.scaling)
        weights = {k: _training_weights(folds, k) for k in np.unique(own).tolist()}
        counts = np.array([*weights.values()])[own - own[0]]
        np.divide(counts, rows.sample.unit_weights, out=counts, where=counts > 0)
        with np.errstate(all="ignore"):
            fit = solver.iterate(rows.batch(counts, np.ascontiguousarray(y[sets].mT)))
        assert fit.lengths is not None
        for k, w in weights.items():
            held, sure = folds.segments.span(k, k + 1), np.flatnonzero((own == k) & fit.sure)
            if len(sure):
                parts = fit.scores[..., held][sure], fit.lengths[sure], fit.effects[sure]
                means = _means(folds, w, y[sets[sure]])
                yield k, sets[sure], ScoredRows(*parts, means, int(np.count_nonzero(w)))
            for i in sets[(own == k) & ~fit.sure]:
                yield k, np.array([i]), _refitted(folds, solver, k, y[i])
