"""The one form in which every linear method sees its data."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, column_squares, divide_or_zero, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import ROUNDING, SVD, Axes, left_axes, numerical_rank, svd
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.reduction import Triangular, WellConditioned, triangular_factor
from pcrpls.linalg.sample import Sample, Scaling

# PLS squares products of X and Y, and those must neither underflow nor overflow.
LEAST_SD, GREATEST_SD = 1e-70, 1e70


def _check_range(columns: Floats, sd: Floats, p: int) -> None:
    def first(marked: Bools) -> str:
        j = int(marked.argmax())
        return f"predictor {j + 1}" if j < p else f"response {j - p + 1}"

    if (large := ~(sd < GREATEST_SD)).any():
        raise PcrplsError(
            f"{first(large)} is too large to square: its spread is above {GREATEST_SD:g}. "
            "Divide it by a power of ten."
        )
    if (small := (sd <= LEAST_SD) & np.any(columns, axis=0)).any():
        raise PcrplsError(
            f"{first(small)} is too small to square: its spread is below {LEAST_SD:g}. "
            "Multiply it by a power of ten, or leave it out."
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """Matrices `x` and `y` with the cross-products of the centred, scaled, weighted X and Y.

    They are the data itself when it is wide, and a triangular factor when it is tall, so their
    rows need not be observations. The weights are taken at mean 1. A constant column is exactly
    zero in `x`, and gets a slope of exactly zero. Without centring, the means are zero.
    `x_remainder` is what `x_mean` lost in rounding.
    """

    x: Floats
    y: Floats
    x_mean: Floats
    y_mean: Floats
    x_sd: Floats
    y_sd: Floats
    nobs: int
    scaling: Scaling
    well_conditioned: bool = False
    x_remainder: Floats | None = None

    @classmethod
    def of(cls, sample: Sample, scaling: Scaling) -> Problem:
        if len(sample) > sample.width:
            return cls.from_factor(triangular_factor(sample), sample.x.shape[1], scaling)
        return cls.unreduced(sample, scaling)

    @classmethod
    def unreduced(cls, sample: Sample, scaling: Scaling) -> Problem:
        """The problem whose rows are the observations, however many there are."""
        block, p = sample.augmented(slice(None)), sample.x.shape[1]
        root, columns = block[:, 0], block[:, 1:]
        shift = root @ columns / (root @ root)
        for part in row_blocks(len(shift), len(root), cells=2**16):
            columns[:, part] -= root[:, None] * shift[part]
        return cls._from_centred(columns, root, sample.origin, shift, sample.nobs, p, scaling)

    @classmethod
    def from_factor(cls, factor: Triangular, p: int, scaling: Scaling) -> Problem:
        """The problem in a factor whose first `p` columns, after the ones, are predictors."""
        # The first row of R holds the means, and the rows below it are centred.
        root, columns = factor.r[:, 0], factor.r[:, 1:].copy()
        shift = columns[0] / root[0]
        columns[0] = 0
        certified = isinstance(factor, WellConditioned) and scaling.center
        return cls._from_centred(
            columns, root, factor.origin, shift, factor.nobs, p, scaling, certified
        )

    @classmethod
    def _from_centred(
        cls,
        columns: Floats,
        root: Floats,
        origin: Floats,
        shift: Floats,
        nobs: int,
        p: int,
        scaling: Scaling,
        well_conditioned: bool = False,
    ) -> Problem:
        """Finish from centred [X, Y], which is overwritten, and the matching column of ones."""
        means = origin + shift
        remainder = (origin - means + shift)[:p] if scaling.center else None
        to_mean_one = np.sqrt(nobs / (root @ root))
        sd = np.sqrt(column_squares(columns) / max(nobs - 1, 1)) * to_mean_one
        if not (sd.min() > LEAST_SD and sd.max() < GREATEST_SD):
            _check_range(columns, sd, p)
        sd[sd <= ROUNDING * np.maximum(np.abs(means), np.abs(shift))] = 0
        multiplier = np.where(sd > 0, to_mean_one, 0)
        if not scaling.center:
            columns += np.outer(root, means)
            means, multiplier = np.zeros_like(means), np.full_like(means, to_mean_one)
        if scaling.scale:
            multiplier[:p] = divide_or_zero(to_mean_one, sd[:p] ** scaling.power)
        columns *= multiplier
        x, y = columns[:, :p], columns[:, p:].copy()
        return cls(
            x, y, means[:p], means[p:], sd[:p], sd[p:], nobs, scaling, well_conditioned, remainder
        )

    @cached_property
    def norms(self) -> Floats:
        """The length of each column of `x`."""
        return np.sqrt(column_squares(self.x))

    @cached_property
    def constant(self) -> Bools:
        """The columns that carry nothing."""
        return np.equal(self.norms, 0)

    @cached_property
    def x_scale(self) -> Floats:
        """What each column of X was divided by."""
        return self.scaling.divisors(self.x_sd)

    @cached_property
    def raw_norms(self) -> Floats:
        """The columns' lengths before centring, to which their rounding errors are relative."""
        raw: Floats = np.hypot(self.norms, np.sqrt(self.nobs) * self.x_mean / self.x_scale)
        return raw

    @property
    def max_rank(self) -> int:
        """The rank that a table of this shape has, unless its columns are dependent."""
        return min(self.nobs - self.scaling.center, int((~self.constant).sum()))

    @cached_property
    def rank(self) -> int:
        # Under a huge offset, even columns that look independent may differ only by rounding.
        if self.well_conditioned and (self.raw_norms <= 1e6 * self.norms)[~self.constant].all():
            return self.max_rank
        if self.row_axes is not None:
            return self.max_rank
        return numerical_rank(self.x, self.raw_norms, self.nobs, self.max_rank)

    @property
    def is_wide(self) -> bool:
        return bool(self.x.shape[1] > len(self.x))

    @cached_property
    def row_axes(self) -> Axes | None:
        """For large wide `x`, plainly of full rank: its left singular vectors, found cheaply."""
        return self._quick_axes(self.max_rank) if self.is_wide else None

    @cached_property
    def _smaller_axes(self) -> Axes | None:
        """Those of the smaller of x x' and x'x."""
        return left_axes(self.x if self.is_wide else self.x.T)

    def _quick_axes(self, count: int) -> Axes | None:
        axes = self._smaller_axes and self._smaller_axes.leading(count)
        return axes if axes and axes.d[-1] > 1e-6 * self.raw_norms.max() else None

    def off_axes(self, directions: Floats) -> Floats:
        """Rows of coordinates on the principal axes (`row_axes`, if any), as rows over X."""
        if self.row_axes is None:
            return directions @ self.svd.vt
        return directions / self.row_axes.d @ self.row_axes.vectors.T @ self.x

    @cached_property
    def svd(self) -> SVD:
        """The SVD of `x`, cut at the rank. Each direction's largest entry is positive."""
        if self.row_axes is not None:
            return self._completed(self.row_axes)
        if self.well_conditioned and (axes := self._quick_axes(self.rank)):
            return self._completed(axes)
        u, d, vt = svd(self.x)
        return self._signed(u[:, : self.rank], d[: self.rank], vt[: self.rank])

    def leading_svd(self, count: int) -> SVD:
        """The first `count` axes of `svd`. If they are all long, the rest is not worked out."""
        if "svd" not in vars(self) and (axes := self._quick_axes(min(count, self.max_rank))):
            return self._completed(axes)
        u, d, vt = self.svd
        return SVD(u[:, :count], d[:count], vt[:count])

    def _completed(self, axes: Axes) -> SVD:
        """The singular vectors of the longer side, from those of the shorter."""
        vectors, d = axes
        if self.is_wide:
            return self._signed(vectors, d, (vectors / d).T @ self.x)
        return self._signed(self.x @ (vectors / d), d, vectors.T.copy())

    def _signed(self, u: Floats, d: Floats, vt: Floats) -> SVD:
        signs = np.where(vt.max(axis=1, initial=0) >= -vt.min(axis=1, initial=0), 1.0, -1.0)
        vt *= signs[:, None]
        vt[:, self.constant] = 0
        return SVD(u * signs, d, vt)

    @cached_property
    def rounding(self) -> float:
        """About the relative error of the sum of squares along the worst-known direction."""
        if self.rank == 0:
            return EPS
        unit = self.x * divide_or_zero(1, self.norms)
        squares = np.linalg.eigvalsh(unit.T @ unit if len(unit) > unit.shape[1] else unit @ unit.T)
        squared_condition = squares[-1] / max(squares[-self.rank], EPS)
        return EPS * float(squared_condition ** (1 if self.well_conditioned else 0.5))

    def spanned(self) -> tuple[Floats, Floats]:
        """`x` and `y`, without the directions in which dependent columns hold only rounding."""
        if self.rank == self.max_rank:
            return self.x, self.y
        return self.svd.u.T @ self.x, self.svd.u.T @ self.y

    def centre(self, x: Floats) -> Floats:
        """Centre rows of predictors as the training rows were."""
        centred = x - self.x_mean
        if self.x_remainder is not None:
            centred -= self.x_remainder
        return centred

    def standardise(self, x: Floats) -> Floats:
        """Centre and scale rows of predictors as the training rows were."""
        centred = self.centre(x)
        if self.scaling.scale:
            centred /= self.x_scale
        return centred

    def in_data_units(self, coef: Floats) -> CoefPath:
        """The path whose slopes on the scaled columns are `coef` (points, p, responses)."""
        slopes = coef * (~self.constant / self.x_scale)[:, None]
        return CoefPath(slopes, self.x_mean, self.y_mean, x_remainder=self.x_remainder)

    def rss(self, path: CoefPath) -> Floats:
        """The residual sums of squares (points, responses) of any path on these rows."""
        fitted = self.x @ (path.flat * self.x_scale[:, None])
        residuals = self.y[:, None, :] - fitted.reshape(len(fitted), len(path), -1)
        bias = path.value_at(self.x_mean, less=self.y_mean)
        if self.x_remainder is not None:
            bias += self.x_remainder @ path.coef
        rss: Floats = np.einsum("iaq,iaq->aq", residuals, residuals) + self.nobs * bias**2
        return rss
