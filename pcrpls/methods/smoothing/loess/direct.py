"""The direct surface: a local fit of its own at every point that is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.methods.smoothing.loess.local import Block, Neighbourhoods
from pcrpls.methods.smoothing.loess.surface import Analysis, LocalSmoother, LoessSurface

# The rows times the distinct points. That many take a minute or two.
MOST_PAIRS = 50_000**2
# The exact delta2 costs the cube of the rows. Above this many, delta1 stands in for it, which moves
# a 95% interval by less than 1e-4 of its width unless the span is tiny.
_EXACT_ROWS = 1500


@dataclass(frozen=True, eq=False)
class DirectSurface(LoessSurface):
    """The rows themselves, with the predictors over their `divisors`.

    The local fits use the `weights` times the `robustness`.
    """

    near: Neighbourhoods
    divisors: Floats
    y: Floats
    weights: Floats
    robustness: Floats

    def __call__(self, x: Floats) -> Floats:
        return self._sums(x, self.y, power=1)

    def variance(self, x: Floats) -> Floats:
        return self._sums(x, divide_or_zero(1, self.weights), power=2)

    def _sums(self, x: Floats, values: Floats, power: int) -> Floats:
        """For each x, the sum of `values` times a power of its kernel."""
        known, result = np.isfinite(x).all(axis=1), np.full(len(x), np.nan)
        targets, place = np.unique(x[known] / self.divisors, axis=0, return_inverse=True)
        sums, weights = np.empty(len(targets)), self.weights * self.robustness
        for rows, columns, kernels in self.near.kernels(targets, weights, slopes=False):
            sums[rows] = kernels**power @ values[columns]
        result[known] = sums[place.ravel()]
        return result


class DirectSmoother(LocalSmoother):
    """Rows that share a point share a kernel. No kernel is kept."""

    def __init__(self, near: Neighbourhoods, weights: Floats) -> None:
        self.near, self.weights = near, weights
        self.targets, place = np.unique(near.x, axis=0, return_inverse=True)
        self.place = place.ravel()
        if len(self.targets) * len(near.x) > MOST_PAIRS:
            advice = 'surface="interpolate"' if near.x.shape[1] == 1 else "a sample, or gam()"
            raise PcrplsError(
                f"a direct fit takes at most 50,000 rows, or more if they are tied; here are "
                f"{len(near.x):,} rows at {len(self.targets):,} distinct points. Use {advice}."
            )

    def smooth(self, y: Floats) -> Floats:
        fitted = [kernels @ y[columns] for _, columns, kernels in self._kernels()]
        return np.concatenate(fitted)[self.place]

    def analyse(self, y: Floats) -> Analysis:
        n, used, order = len(y), self.weights > 0, np.argsort(self.place)
        ends = np.searchsorted(self.place[order], np.arange(len(self.targets) + 1))
        leverage, (fitted, squares) = np.empty(n), np.empty((2, len(self.targets)))
        whole = np.zeros((len(self.targets), n)) if n <= _EXACT_ROWS else None
        for rows, columns, kernels in self._kernels():
            own = order[ends[rows.start] : ends[rows.stop]]
            leverage[own] = kernels[self.place[own] - rows.start, own - columns.start]
            fitted[rows], squares[rows] = kernels @ y[columns], column_squares(kernels.T)
            if whole is not None:
                whole[rows, columns] = kernels
        delta1 = delta2 = float((1 - 2 * leverage + squares[self.place])[used].sum())
        if whole is not None:
            left = (np.eye(n) - whole[self.place])[used]
            delta2 = float(np.square(left @ left.T).sum())
        return Analysis(fitted[self.place], leverage, delta1, delta2)

    def _kernels(self) -> Iterator[Block]:
        # With one predictor, a slope that is determined shows that the polynomial is, so that the
        # curve does not vanish between the points. With more, a two-valued one must be allowed.
        slopes = self.near.x.shape[1] == 1
        each = 1 + slopes
        for rows, columns, kernels in self.near.kernels(self.targets, self.weights, slopes=slopes):
            if (unknown := np.isnan(kernels[:, 0])).any():
                target = self.targets[(rows.start + unknown.argmax()) // each]
                raise self.near.undetermined(f"{target[0]:g}" if slopes else "some of the rows")
            yield Block(slice(rows.start // each, rows.stop // each), columns, kernels[::each])
