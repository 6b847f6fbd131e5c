"""Leaving one row out takes a matrix of rank one from the cross-products."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Bools, Floats, column_squares, divide_or_zero
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample

# A shortcut divides by 1 - leverage. Below this it would lose digits, and the row is refitted.
LEAST_SLACK = 1e-4


@dataclass(frozen=True, eq=False)
class Downdates:
    """Some rows, centred and scaled as in `problem`, each to be left out in turn.

    Without row i, X'X loses `pull[i]**2 * outer(x[i], x[i])`, and X'Y and Y'Y lose likewise.
    The means move away from the row, which leaves it `stretch[i]` times as far from them.
    """

    problem: Problem
    x: Floats
    y: Floats
    weights: Floats
    stretch: Floats
    # The share of each column's sum of squares about its mean that the other rows hold.
    x_share: Floats
    unsafe: Bools

    @classmethod
    def of(cls, sample: Sample, problem: Problem, rows: slice) -> Downdates:
        """A row is `unsafe` if it holds nearly all of the weight, or of a column's spread."""
        w, n, scaling = sample.unit_weights[rows], problem.nobs, problem.scaling
        x = problem.standardise(np.ascontiguousarray(sample.x[rows]))
        x[:, problem.constant] = 0
        y = (sample.y[rows] - problem.y_mean) * problem.y.any(axis=0)
        stretch = 1 / np.maximum(1 - w / n, LEAST_SLACK / 2)
        pull = w * stretch if scaling.center else w
        x_share = _shares(x, pull, problem.norms**2)
        least = np.minimum(1 / stretch, _shares(y, pull, column_squares(problem.y)).min(axis=1))
        if scaling.scale and not scaling.center:
            least = np.minimum(least, x_share.min(axis=1))
            about_mean = sample.x[rows] - sample.origin[: x.shape[1]] - sample.x_shift
            x_share = _shares(about_mean, w * stretch, (n - 1) * problem.x_sd**2)
        unsafe = np.minimum(least, x_share.min(axis=1, initial=1)) < LEAST_SLACK
        # The caller refits these rows. At the mean they are harmless meanwhile.
        x[unsafe], y[unsafe], x_share[unsafe] = 0, 0, 1
        return cls(
            problem, x, y, w, stretch if scaling.center else np.ones(len(w)), x_share, unsafe
        )

    def __len__(self) -> int:
        return len(self.x)

    @property
    def pull(self) -> Floats:
        return np.sqrt(self.weights * self.stretch)

    @property
    def rescaling(self) -> Floats:
        """What each fold multiplies the scaled columns by, up to a factor common to all."""
        return 1 / np.sqrt(self.x_share) ** self.problem.scaling.power

    @property
    def most_components(self) -> Floats:
        """The greatest rank that each fold can have."""
        problem = self.problem
        rows_left = problem.nobs - np.sign(self.weights)
        most: Floats = np.clip(rows_left - problem.scaling.center, 0, problem.rank)
        return most


def loses_digits(problem: Problem, slack: Floats) -> Bools:
    """Mark the folds that keep too small a share, `slack`, of some direction's sum of squares.

    A downdate magnifies the problem's own rounding by the inverse of that share.
    """
    # Few rows keep less than this, so usually the condition number need not be found.
    ample = 0.1
    if (slack >= ample).all():
        return np.zeros(len(slack), bool)
    least = min(max(1e10 * problem.rounding, LEAST_SLACK), ample)
    return ~(slack >= least)


def _shares(values: Floats, pull: Floats, totals: Floats) -> Floats:
    shares = np.square(values)
    shares *= divide_or_zero(-1, totals)
    shares *= pull[:, None]
    shares += 1
    return shares
