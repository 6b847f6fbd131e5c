"""Tukey's jackknife of the slopes, from the folds of a cross-validation."""

import numpy as np
import scipy

from pcrpls.arrays import Bools, Floats, divide_or_zero, row_blocks
from pcrpls.methods.solver import Solver
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.refits import training_set

# If a fold leaves less than this share of a column's squares, subtracting would lose its digits.
_LEAST_LEFT = 1e-4


def deviations(folds: Folds, solver: Solver, position: int, per_own_sd: bool) -> Floats:
    """Rows (folds, p, responses) whose cross-products are the covariance of the slopes.

    With `per_own_sd`, each fold's slopes are per standard deviation of its own training rows.
    """
    slopes = folds.coefficients(solver, position)
    if per_own_sd:
        slopes *= _training_sds(folds, solver)[:, :, None]
    # A segment of no weight leaves out nothing.
    slopes = slopes[folds.segments.totals(folds.sample.weights) > 0]
    slopes -= slopes.mean(axis=0)
    slopes *= np.sqrt(1 - 1 / len(slopes))
    return slopes


def _training_sds(folds: Folds, solver: Solver) -> Floats:
    """The standard deviations (folds, p) by which each fold was scaled."""
    sds: Floats
    if folds.relearn or solver.needs_rows:
        count = len(folds.segments)
        sds, unsafe = np.empty((count, folds.sample.x.shape[1])), np.ones(count, bool)
    else:
        sds, unsafe = _by_subtraction(folds)
    for k in np.flatnonzero(unsafe).tolist():
        sds[k] = solver.problem_of(training_set(folds, k)[0], folds.scaling).x_sd
    return sds


def _by_subtraction(folds: Folds) -> tuple[Floats, Bools]:
    sample, segments, (n, p) = folds.sample, folds.segments, folds.sample.x.shape
    w, totals = sample.unit_weights[:, None], segments.totals
    summing = scipy.sparse.csr_array((w[segments.rows, 0], segments.rows, segments.bounds)).tocsc()
    own_sums, own_squares = np.empty((2, len(segments), p))
    for columns in row_blocks(p, n, cells=2**19):
        x = np.subtract(sample.x[:, columns], sample.origin[columns], order="C")
        own_sums[:, columns] = summing @ x
        own_squares[:, columns] = summing @ np.square(x, out=x)
    whole = own_squares.sum(axis=0)
    weight, count = sample.nobs - totals(w), sample.nobs - totals(np.sign(w))
    squares = whole - own_squares - divide_or_zero((own_sums.sum(axis=0) - own_sums) ** 2, weight)
    variances = divide_or_zero(np.maximum(squares, 0) * count, weight * (count - 1))
    return np.sqrt(variances), (squares < _LEAST_LEFT * whole).any(axis=1)
