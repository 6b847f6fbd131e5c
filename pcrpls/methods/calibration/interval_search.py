"""The forward search of interval PLS, with every candidate and every fold advancing together.

A PLS score is XX' times what is left of y, less its part along the earlier scores. A fold is a
row of weights that are 0 where it leaves rows out. Its scores are formed on all rows, so the
errors of the rows left out come with no prediction step.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import EPS, Floats, Ints, column_squares, divide_or_zero, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.linalg.sample import Sample, Scaling

# With more folds than this, training sets grow by under 5% and the work grows without limit.
MOST_FOLDS = 20
# An error this much below another differs from it by more than rounding.
_LOWER = 1 - 1e-9
# The scores of so many candidates are held at once that they fill this many cells.
_CELLS = 2**19


class SearchSteps(NamedTuple):
    """The `intervals` in the order chosen, and the least `msep` after each, at `ncomp`.

    `alone` is the least error of each interval as the only one.
    """

    intervals: Ints
    msep: Floats
    ncomp: Ints
    alone: Floats


def search(
    sample: Sample, scaling: Scaling, labels: Floats, bounds: Sequence[int], ncomp: int
) -> SearchSteps:
    """Add intervals while the error falls, in folds that keep rows of one label together."""
    folds = IntervalFolds(sample, scaling, labels, bounds)
    chosen, errors, counts = list[int](), list[float](), list[int]()
    left, alone = np.arange(len(bounds) - 1), np.zeros(0)
    while len(left):
        msep = folds.errors(chosen, left, ncomp)
        alone = alone if chosen else msep.min(axis=1)
        best, count = np.argwhere(msep * _LOWER <= msep.min())[0]
        if errors and not msep[best, count] < errors[-1] * _LOWER:
            break
        chosen.append(int(left[best]))
        errors.append(float(msep[best, count]))
        counts.append(int(count) + 1)
        left = np.delete(left, best)
    return SearchSteps(np.array(chosen), np.array(errors), np.array(counts), alone)


def columns_of(intervals: Sequence[int], bounds: Sequence[int], width: int) -> Ints:
    """The columns of these intervals, and all that lie outside every interval."""
    kept = np.ones(width, bool)
    kept[bounds[0] : bounds[-1]] = False
    for k in intervals:
        kept[bounds[k] : bounds[k + 1]] = True
    return np.flatnonzero(kept)


class IntervalFolds:
    """Cross-validates PLS on any set of intervals. Centre and scale are each fold's own."""

    def __init__(
        self, sample: Sample, scaling: Scaling, labels: Floats, bounds: Sequence[int]
    ) -> None:
        rows = np.flatnonzero(sample.weights)
        x, y, w = sample.x[rows], sample.y[rows, 0], sample.unit_weights[rows]
        codes = np.unique(labels[rows], return_inverse=True)[1] % MOST_FOLDS
        if not codes.any():
            raise PcrplsError(
                "ipls validates its search inside every fold, and so needs more segments."
            )
        held = codes == np.arange(codes.max() + 1)[:, None]
        self._training, self._held = w * ~held, w * held / w.sum()
        shares = self._training / self._training.sum(axis=1, keepdims=True)
        self._averaging = shares * scaling.center
        self._most = (~held).sum(axis=1) - scaling.center
        shifted = x - sample.origin[:-1]
        self._x = shifted if scaling.center else x
        self._y = self._centred(np.tile(y - y[0] * scaling.center, (len(held), 1)))
        self._bounds, self._blocks = bounds, [slice(*ends) for ends in pairwise(bounds)]
        # What each fold multiplies a column's square by.
        self._inverse = None
        if scaling.scale:
            self._inverse = _inverse_variances(shifted, shares) ** scaling.power
        self._sizes = (self._training @ self._x**2) * (
            1 if self._inverse is None else self._inverse
        )
        self._kernels = None
        # A product with a kernel costs n squared, and one through some columns 2 n for each.
        if not scaling.scale and len(x) * len(self._blocks) <= 6 * x.shape[1]:
            self._kernels = np.array([self._x[:, cut] @ self._x[:, cut].T for cut in self._blocks])

    def errors(self, chosen: Sequence[int], candidates: Ints, ncomp: int) -> Floats:
        """The MSEP (candidates, 1 to `ncomp` components) of adding each to the `chosen`."""
        base = columns_of(chosen, self._bounds, self._x.shape[1])
        groups = row_blocks(len(candidates), self._y.size * ncomp, _CELLS)
        return np.concatenate([self._errors(base, candidates[some], ncomp) for some in groups])

    def _errors(self, base: Ints, candidates: Ints, ncomp: int) -> Floats:
        blocks, x = [self._blocks[k] for k in candidates], self._x[:, base]
        kernels = None if self._kernels is None else self._kernels[candidates] + x @ x.T
        sizes = np.array([self._sizes[:, cut].sum(axis=1) for cut in blocks])
        sizes += self._sizes[:, base].sum(axis=1)
        most = np.minimum.outer([len(base) + cut.stop - cut.start for cut in blocks], self._most)

        left = np.tile(self._y, (len(blocks), 1, 1))
        scores = np.zeros((*left.shape[:2], ncomp, left.shape[2]))
        msep = np.empty((len(blocks), ncomp))
        for m in range(ncomp):
            weighed = left * self._training
            if kernels is None:
                t = self._through(weighed, x, base)
                for k, cut in enumerate(blocks):
                    t[k] += self._through(weighed[k], self._x[:, cut], cut)
            else:
                t = weighed @ kernels
            t, earlier = self._centred(t), scores[:, :, :m]
            # One pass leaves a rounding error along the earlier scores; a second removes it.
            for _ in range(2 if m else 0):
                t -= (((t * self._training)[:, :, None] @ earlier.mT) @ earlier)[:, :, 0]
            length = np.sqrt(np.vecdot(t * self._training, t))
            live = (m < most) & (length > EPS * sizes * np.sqrt(np.vecdot(weighed, left)))
            t *= divide_or_zero(live, length)[:, :, None]
            left -= np.vecdot(t, weighed)[:, :, None] * t
            scores[:, :, m], msep[:, m] = t, np.vecdot(left * self._held, left).sum(axis=1)
        return msep

    def _through(self, weighed: Floats, x: Floats, columns: Ints | slice) -> Floats:
        """XX' times each fold's vector, with X at that fold's scale."""
        n = len(x)
        covariances = (weighed.reshape(-1, n) @ x).reshape(*weighed.shape[:-1], x.shape[1])
        if self._inverse is not None:
            covariances *= self._inverse[:, columns]
        return (covariances.reshape(weighed.size // n, -1) @ x.T).reshape(weighed.shape)

    def _centred(self, values: Floats) -> Floats:
        centred: Floats = values - np.vecdot(values, self._averaging)[..., None]
        return centred


def _inverse_variances(x: Floats, shares: Floats) -> Floats:
    """For each fold, 1 over each column's variance; 0 if that is only rounding."""
    variances = np.array(
        [column_squares(np.sqrt(share)[:, None] * (x - share @ x)) for share in shares]
    )
    return divide_or_zero(variances > (100 * EPS) ** 2 * (shares @ x**2), variances)
