"""Every fold's components for many responses at once, such as the permutations of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.linalg.batch.products import Rows
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.base import IterativeSolver
from pcrpls.methods.components.scored import ScoredRows
from pcrpls.progress import Progress
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.refits import training_set

# A batch holds about so many scores, which then stay in the cache.
_CACHED = 2**17
# But with fewer fits than this, reading X would take longer than the arithmetic.
_FEWEST_FITS = 16

# A fold's number, the positions of some responses, and the fold's held-out rows under their fits.
_Found = tuple[int, Ints, ScoredRows]


def held_out_for_each(
    folds: Folds, solver: IterativeSolver, y: Floats, predict: Callable[[ScoredRows], Floats]
) -> Floats:
    """Held-out predictions (rows, sets, points, outputs) for each of `y` (sets, rows, responses).

    `predict` gives (fits, points, rows, outputs).
    """
    held_out = np.empty(0)
    route = _on_fixed_axes if solver.finds_axes else _in_batches
    with Progress("Cross-validating", len(y) * len(folds.segments)) as progress:
        for k, sets, rows in route(folds, solver, y):
            found = predict(rows).transpose(2, 0, 1, 3)
            if not held_out.size:
                held_out = np.empty((len(folds.sample), len(y), *found.shape[2:]))
            held_out[folds.segments.span(k, k + 1)[:, None], sets] = found
            progress.advance(len(sets))
    return held_out


def _refitted(folds: Folds, solver: IterativeSolver, k: int, y: Floats) -> ScoredRows:
    """All rows, under the plain fit of fold k to one response."""
    training, whole = training_set(replace(folds, sample=replace(folds.sample, y=y)), k)
    problem = Problem.of(training, folds.scaling)
    path = solver.solve(problem)
    return ScoredRows.of(path, problem.x_scale, problem.nobs, solver.ncomp, whole.x)


def _training_weights(folds: Folds, k: int) -> Floats:
    """Of all rows: 0 for those left out, and of mean 1 for the others that count."""
    weights = folds.sample.weights.copy()
    weights[folds.segments.span(k, k + 1)] = 0
    return weights * float(np.count_nonzero(weights) / weights.sum())


def _means(folds: Folds, weights: Floats, y: Floats) -> Floats:
    return np.asarray(weights @ y / weights.sum() * folds.scaling.center)


def _on_fixed_axes(folds: Folds, solver: IterativeSolver, y: Floats) -> Iterator[_Found]:
    """Principal components do not depend on the response, so each fold finds them once."""
    for k, held in enumerate(folds.segments):
        rows, weights = _refitted(folds, solver, k, y[0]), _training_weights(folds, k)
        means = _means(folds, weights, y)
        effects = rows.scores * weights @ (y - means[:, None])
        found = rows._replace(scores=rows.scores[..., held], effects=effects, y_mean=means)
        yield k, np.arange(len(y)), found


def _in_batches(folds: Folds, solver: IterativeSolver, y: Floats) -> Iterator[_Found]:
    by_response = np.ascontiguousarray(y.mT)
    size = max(_CACHED // (len(folds.sample) * max(solver.ncomp, 1)), _FEWEST_FITS)
    for rows, numbers in _shared_columns(folds, len(y) * solver.ncomp):
        fold_of, set_of = np.repeat(numbers, len(y)), np.tile(np.arange(len(y)), len(numbers))
        for part in row_blocks(len(fold_of), 1, size):
            own, sets = fold_of[part], set_of[part]
            weights = {k: _training_weights(folds, k) for k in np.unique(own).tolist()}
            counts = np.array([*weights.values()])[own - own[0]]
            np.divide(counts, rows.sample.unit_weights, out=counts, where=counts > 0)
            with np.errstate(all="ignore"):
                fit = solver.iterate(rows.batch(counts, by_response[sets]))
            assert fit.lengths is not None
            for k, w in weights.items():
                held, sure = folds.segments.span(k, k + 1), np.flatnonzero((own == k) & fit.sure)
                if len(sure):
                    parts = fit.scores[..., held][sure], fit.lengths[sure], fit.effects[sure]
                    means = _means(folds, w, y[sets[sure]])
                    yield k, sets[sure], ScoredRows(*parts, means, int(np.count_nonzero(w)))
                for i in sets[(own == k) & ~fit.sure]:
                    exact = _refitted(folds, solver, k, y[i])
                    yield k, np.array([i]), exact._replace(scores=exact.scores[..., held])


def _shared_columns(folds: Folds, steps: int) -> Iterator[tuple[Rows, Ints]]:
    """The rows, and the folds that can share them. Each fold will take `steps` components.

    Wide data is rotated onto as many columns as it has rows, where that saves work.
    """
    sample, scaling, count = folds.sample, folds.scaling, len(folds.segments)
    n, p = sample.x.shape
    rotate_each = p > 2 * n and 2 * steps > n
    if folds.relearn is None and not (scaling.scale and rotate_each):
        rotate = p > 2 * n and 2 * steps * count > n and not scaling.scale
        rows = _rotated(sample, sample, scaling) if rotate else Rows(sample, scaling)
        yield rows, np.arange(count)
        return
    for k in range(count):
        training, whole = training_set(folds, k)
        rows = _rotated(training, whole, scaling) if rotate_each else Rows(whole, scaling)
        yield rows, np.array([k])


def _rotated(training: Sample, whole: Sample, scaling: Scaling) -> Rows:
    """Rows with the same inner products as all rows have, once scaled as `training` would be."""
    problem = Problem.unreduced(training, scaling)
    x = problem.standardise(whole.x)
    x[:, problem.constant] = 0
    r = scipy.linalg.qr(x.T, overwrite_a=True, mode="raw", check_finite=False)[1]
    return Rows(replace(whole, x=np.array(r.T, order="C")), Scaling(scaling.center))
