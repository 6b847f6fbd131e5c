"""What every linear method returns: coefficients at each point of its tuning path."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from pcrpls.arrays import Floats, Ints, row_blocks

# So many numbers of wide rows stay in the cache between being centred and being multiplied.
_CACHED = 2**16


@dataclass(frozen=True, eq=False)
class Components:
    """Derived directions, one a column, in the units of the centred and scaled X.

    The scores are T = X `projection`, with sums of squares `score_ss`. Then X is about
    T `loadings`' and Y about T `y_loadings`'.
    """

    projection: Floats
    loadings: Floats
    y_loadings: Floats
    score_ss: Floats
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.score_ss)


@dataclass(frozen=True, eq=False)
class CoefPath:
    """Slopes (points, p, responses) in the data's units. Every fit passes through the means.

    `x_remainder` is what `x_mean` lost in rounding, which matters under a huge offset.
    """

    coef: Floats
    x_mean: Floats
    y_mean: Floats
    components: Components | None = None
    x_remainder: Floats | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.coef)

    @property
    def intercept(self) -> Floats:
        """One for each point and response."""
        return self.y_mean - self.x_mean @ self.coef

    @property
    def modelled(self) -> Ints | slice:
        """The columns that the components describe: all, unless the method chose among them."""
        return slice(None)

    @property
    def flat(self) -> Floats:
        """The slopes as (p, points * responses), so that one product serves the whole path."""
        points, p, q = self.coef.shape
        return self.coef.transpose(1, 0, 2).reshape(p, points * q)

    def value_at(self, x: Floats, less: Floats | float = 0.0) -> Floats:
        """The predictions (points, responses) for one row, less a value near them."""
        centred = x - self.x_mean
        if self.x_remainder is not None:
            centred -= self.x_remainder
        return self.y_mean - less + centred @ self.coef

    def at(self, position: int) -> Self:
        """The path cut down to one of its points."""
        return replace(self, coef=self.coef[position : position + 1])

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        """Predictions (rows, points, responses)."""
        slopes = self.flat
        change = np.zeros((len(x), slopes.shape[1]))
        # Centring first keeps the digits of columns with a large offset.
        if x.shape[1] > 16 * max(change.shape):
            for part in row_blocks(x.shape[1], len(x), _CACHED):
                change += (x[:, part] - self.x_mean[part]) @ slopes[part]
        else:
            for rows in row_blocks(*x.shape):
                np.matmul(x[rows] - self.x_mean, slopes, out=change[rows])
        predictions = change.reshape(len(x), len(self), len(self.y_mean))
        predictions += self.value_at(self.x_mean)
        return predictions if offset is None else predictions + offset[:, None, None]

    def residual_combinations(self, origin: Floats) -> Floats:
        """The combinations of [1, X - origin, Y - origin] that are this path's residuals."""
        p, q = self.coef.shape[1:]
        constant = -self.value_at(origin[:p], less=origin[p:])
        return np.vstack([constant.ravel(), -self.flat, np.tile(np.eye(q), len(self))])
