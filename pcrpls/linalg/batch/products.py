"""A batch of fits, each with its own weights on the rows, and so its own centre and scale.

A method sees the data only through three products, which serve all the fits at once. Every array
has a fit on its first axis. A *variable* is anything with a value on each row: a score, a response
or a residual. A `RowBatch` holds it as those values, and a `GramBatch` as a combination of the
columns of [1, X, Y].
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints, divide_or_zero
from pcrpls.linalg.batch.moments import ColumnMoments
from pcrpls.linalg.reduction import GRAM_CONDITION_LIMIT, Gram, Unreduced
from pcrpls.linalg.sample import Sample, Scaling

# Products with the rows keep ten digits along directions that are within this ratio of all of X.
ROW_CONDITION_LIMIT = 1e6
# Columns whose means are within so many sds of 0 are multiplied as they stand, without a copy.
_NEAR_ZERO = 32
# With more vectors than this, a product is bound by its arithmetic, however it is laid out.
_FEW_VECTORS = 32
# BLAS gains nothing by sharing out a matrix of fewer cells.
_SHARED = 2**18


class Products(ABC):
    """Matrices X, one for each fit. An argument may hold the first few fits only.

    A variable is held as `size` numbers. `floor` is each fit's least singular value that the
    products give to ten digits. It is infinite for a fit that they cannot serve at all.
    """

    floor: Floats
    size: int
    columns: int

    def __len__(self) -> int:
        return len(self.floor)

    @abstractmethod
    def scores(self, directions: Floats) -> Floats:
        """X times directions (fits, any, columns), as variables."""

    @abstractmethod
    def weigh(self, variables: Floats) -> Floats:
        """Apply the weights: `u @ weigh(v)` is the sum of products of u and v in the fit."""

    @abstractmethod
    def covariances(self, weighed: Floats) -> Floats:
        """X' times weighed variables, as (fits, any, columns)."""


class Matrices(Products):
    """Plain matrices (fits, rows, columns)."""

    def __init__(self, matrices: Floats) -> None:
        self._matrices, (self.size, self.columns) = matrices, matrices.shape[1:]
        self.floor = np.sqrt(np.einsum("kij,kij->k", matrices, matrices)) / ROW_CONDITION_LIMIT

    def scores(self, directions: Floats) -> Floats:
        return directions @ self._matrices[: len(directions)].mT

    def weigh(self, variables: Floats) -> Floats:
        return variables

    def covariances(self, weighed: Floats) -> Floats:
        return weighed @ self._matrices[: len(weighed)]


class Batch(Products):
    """Adds the centred responses `y` (fits, responses, ...), and each fit's scaling.

    `multiplier` (fits, columns) takes the columns to the fit's units. It has one row if the fits
    share it. `lengths` is like it, and bounds the lengths of the columns in those units. The
    moments are those of all rows.
    """

    y: Floats
    x_moments: ColumnMoments
    y_moments: ColumnMoments
    _condition_limit: float

    def __init__(
        self,
        whole: ColumnMoments,
        own: ColumnMoments,
        scaling: Scaling,
        ones: Floats,
        squares: Floats,
    ) -> None:
        """`ones` is the constant variable, and `squares` the mean squares of X as it is stored."""
        self.multiplier, self.columns = own.multiplier(scaling), len(whole.origin)
        self._rescales = bool((self.multiplier != 1).any())
        self.lengths = self.multiplier * np.sqrt(whole.nobs * squares)
        weighed = self.weigh(ones)
        self._ones, self.size = ones, ones.shape[2]
        self._averaging = divide_or_zero(weighed * scaling.center, ones @ weighed.mT)
        # Stored numbers are rounded in proportion to their size before centring.
        raw = self.multiplier * np.sqrt(whole.nobs * (whole.variance + whole.mean**2))
        size = np.sqrt(np.vecdot(self.lengths, self.lengths))
        floor = np.maximum(size / self._condition_limit, raw.max(axis=1) / ROW_CONDITION_LIMIT)
        self.floor = np.where(own.sound, floor, np.inf) + np.zeros(len(ones))

    def centred(self, variables: Floats) -> Floats:
        fits = slice(len(variables))
        return variables - variables @ self._averaging[fits].mT * self._ones[fits]

    def scores(self, directions: Floats) -> Floats:
        if self._rescales:
            directions = directions * self.multiplier[: len(directions), None]
        return self.centred(self._times(directions))

    def covariances(self, weighed: Floats) -> Floats:
        fits = slice(len(weighed))
        products = self._transposed_times(
            weighed - weighed @ self._ones[fits].mT * self._averaging[fits]
        )
        if self._rescales:
            products *= self.multiplier[fits, None]
        return products

    @abstractmethod
    def _times(self, directions: Floats) -> Floats:
        """`scores`, of the columns as they are stored."""

    @abstractmethod
    def _transposed_times(self, weighed: Floats) -> Floats:
        """`covariances`, with the columns as they are stored."""

    @abstractmethod
    def on_rows(self, variables: Floats, rows: Ints) -> Floats:
        """The values (any, rows) of one fit's variables."""

    def keeps_digits(self, residuals: Floats, rss: Floats) -> Bools:
        """Mark the fits whose sums of squares (fits, responses) are right to ten digits."""
        return np.ones(len(rss), bool)


@dataclass(frozen=True, eq=False)
class Rows:
    """A sample, ready for any number of batches."""

    sample: Sample
    scaling: Scaling

    @cached_property
    def x_moments(self) -> ColumnMoments:
        return self._moments(self.sample.unit_weights[None])

    @cached_property
    def y_moments(self) -> ColumnMoments:
        y, p = self.sample.y, self.sample.x.shape[1]
        return ColumnMoments.of(y, self.sample.origin[p:], self.sample.unit_weights[None])

    def _moments(self, weights: Floats) -> ColumnMoments:
        return ColumnMoments.of(
            self.sample.x, self.sample.origin[: self.sample.x.shape[1]], weights
        )

    @cached_property
    def stored(self) -> tuple[Floats, Floats]:
        """X as it is multiplied, and its mean squares. A large offset is taken off first."""
        whole = self.x_moments
        if not self.scaling.center or (np.abs(whole.mean) <= _NEAR_ZERO * whole.sd).all():
            return self.sample.x, whole.variance + whole.mean**2
        return self.sample.x - whole.origin, whole.squares

    def batch(self, counts: Floats | Bools, y: Floats | None = None) -> RowBatch:
        """Fits that each use row i `counts[fit, i]` times. A mask of training rows will do.

        `y` (fits, responses, rows) gives each fit responses of its own, such as permuted ones.
        Only a mask gives the standard deviations of a refit: counts give them a common factor.
        """
        weights, own = counts * self.sample.unit_weights, self.x_moments
        if self.scaling.scale and (counts != 1).any():
            own = self._moments(weights)
        if y is None:
            y = self.sample.y.T[None]
            if self.scaling.center:
                y = (y - self.y_moments.origin[:, None]) * np.sign(self.y_moments.sd.T)
        return RowBatch(self, own, weights, y)


class RowBatch(Batch):
    """Each product reads X once. Scores have values on the rows that a fit leaves out, too."""

    _condition_limit = ROW_CONDITION_LIMIT

    def __init__(self, rows: Rows, own: ColumnMoments, weights: Floats, y: Floats) -> None:
        (self._x, squares), self._weights = rows.stored, weights[:, None]
        self.x_moments, self.y_moments = rows.x_moments, rows.y_moments
        ones = np.ones_like(self._weights)
        super().__init__(rows.x_moments, own, rows.scaling, ones, squares)
        self.y = self.centred(np.broadcast_to(y, (len(weights), *y.shape[1:])))

    def weigh(self, variables: Floats) -> Floats:
        return variables * self._weights[: len(variables)]

    def _times(self, directions: Floats) -> Floats:
        return _one_product(directions, self._x.T)

    def _transposed_times(self, weighed: Floats) -> Floats:
        return _one_product(weighed, self._x)

    def on_rows(self, variables: Floats, rows: Ints) -> Floats:
        return variables[:, rows]


class CrossProducts(NamedTuple):
    """Those of all rows of [1, X, Y], as in a `Gram`, and of the `parts` that make them up."""

    whole: Floats
    parts: Sequence[Gram | Unreduced]


class GramBatch(Batch):
    """The centred fit to all rows, and then one without each part, from cross-products."""

    _condition_limit = GRAM_CONDITION_LIMIT**0.5

    def __init__(self, sample: Sample, scaling: Scaling, products: CrossProducts) -> None:
        (self._whole, parts), p = products, sample.x.shape[1]
        self._sample, self._parts, self._x = sample, parts, slice(1, 1 + p)
        self._to_mean_one, self._turn = sample.nobs / self._whole[0, 0], 1
        # Adding up the other parts, and not subtracting, leaves a constant column exactly 0.
        others = 1 - np.eye(len(parts) + 1, len(parts), -1)
        sums, squares = others @ np.stack([part.totals for part in parts], axis=1)
        nobs = others @ [[part.nobs] for part in parts]

        def moments(fits: slice, columns: slice) -> ColumnMoments:
            means = (divide_or_zero(v[fits, 1:], sums[fits, :1]) for v in (sums, squares))
            shift, mean_squares = (v[:, columns] for v in means)
            return ColumnMoments(sample.origin[columns], shift, mean_squares, nobs[fits])

        self.x_moments = whole = moments(slice(1), slice(p))
        self.y_moments = moments(slice(1), slice(p, None))
        own = moments(slice(None), slice(p)) if scaling.scale else whole
        ones = np.tile(np.eye(1, sample.width), (len(others), 1, 1))
        super().__init__(whole, own, scaling, ones, whole.squares)
        y = np.eye(sample.y.shape[1], sample.width, 1 + p) * np.sign(self.y_moments.sd.T)
        self.y = self.centred(np.tile(y, (len(others), 1, 1)))

    def weigh(self, variables: Floats) -> Floats:
        weighed = _one_product(variables, self._whole)
        # The parts that were read last are still in the cache, so start from that end.
        self._turn = -self._turn
        for k in range(1, len(variables))[:: self._turn]:
            weighed[k] -= self._parts[k - 1].times(variables[k])
        weighed *= self._to_mean_one
        return weighed

    def _times(self, directions: Floats) -> Floats:
        variables = np.zeros((*directions.shape[:2], len(self._whole)))
        variables[:, :, self._x] = directions
        return variables

    def _transposed_times(self, weighed: Floats) -> Floats:
        return weighed[:, :, self._x]

    def on_rows(self, variables: Floats, rows: Ints) -> Floats:
        block = np.hstack([self._sample.x[rows], self._sample.y[rows]])
        block -= self._sample.origin
        return variables[:, :1] + variables[:, 1:] @ block.T

    def keeps_digits(self, residuals: Floats, rss: Floats) -> Bools:
        terms = residuals**2 @ self._whole.diagonal() * self._to_mean_one
        return np.asarray((terms <= GRAM_CONDITION_LIMIT * rss).all(axis=1))


def _one_product(vectors: Floats, matrix: Floats) -> Floats:
    """`vectors @ matrix`, reading the matrix once and not once for each fit."""
    flat = vectors.reshape(-1, len(matrix))
    if not 2 < len(flat) <= _FEW_VECTORS or matrix.size < _SHARED:
        return (flat @ matrix).reshape(*vectors.shape[:2], -1)
    # BLAS takes vectors four at a time, and shares out the work best with the matrix first.
    padded = np.zeros((-(-len(flat) // 4) * 4, len(matrix)))
    padded[: len(flat)] = flat
    return (matrix.T @ padded.T).T[: len(flat)].copy().reshape(*vectors.shape[:2], -1)
