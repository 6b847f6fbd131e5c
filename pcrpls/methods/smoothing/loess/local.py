"""Local polynomials: the weights that take the responses to the fit at a target.

At each target, a polynomial is fitted to the nearest points by weighted least squares, with
weights that fall with distance as the tricube (1 - d^3)^3. Its value there is linear in y, and the
coefficients of that map are the target's *kernel*.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero, row_blocks
from pcrpls.errors import PcrplsError

# Temporaries of about this many numbers stay in the cache.
_CELLS = 2**15
# Above this ratio of least to greatest eigenvalue, normal equations keep 11 digits.
_WELL_CONDITIONED = 1e-5
# A singular value below this fraction of the greatest is rounding error.
_SINGULAR = 1e-12


class Block(NamedTuple):
    """A rectangle of a matrix, which is zero in the rest of these rows."""

    rows: slice
    columns: slice
    values: Floats


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The points `x` (n, p), sorted by their first column, and how many of them a fit takes."""

    x: Floats
    span: float
    degree: int

    @property
    def size(self) -> int:
        # The allowance is R's: 100 * 0.29 falls just short of 29.
        return int(min(len(self.x), len(self.x) * self.span + 1e-5))

    @property
    def coefficients(self) -> int:
        return comb(self.x.shape[1] + self.degree, self.degree)

    def check_size(self, points: str = "rows") -> None:
        """Refuse too few neighbours. The farthest one has no weight, unless the span exceeds 1."""
        needed, n = self.coefficients + (self.span <= 1), len(self.x)
        if self.size >= needed:
            return
        if n > self.coefficients:
            least = np.ceil(1e3 * (self.coefficients + 1) / n) / 1e3
            advice = f"Use a span of {least:g} or more"
        else:
            advice = "Use a span above 1" if n == self.coefficients else "Give more data"
        raise PcrplsError(
            f"span={self.span:g} is too small for degree={self.degree}: a neighbourhood has "
            f"{self.size} of the {n} {points}, and the polynomial needs {needed}. "
            f"{advice}{', or a lower degree' * (self.degree > 0)}."
        )

    def undetermined(self, place: str) -> PcrplsError:
        """The error for a neighbourhood that has enough rows, but too few distinct ones."""
        return PcrplsError(
            f"span={self.span:g} is too small for degree={self.degree}: near {place}, too few "
            "distinct points have weight to determine the polynomial. Use a larger span"
            f"{', or a lower degree' * (self.degree > 0)}."
        )

    def kernels(self, targets: Floats, weights: Floats, *, slopes: bool) -> Iterator[Block]:
        """The kernels of targets (t, p) that are sorted like the points. NaN if undetermined.

        With `slopes`, each target has two rows: for the value, and for the slope.
        """
        each = 2 if slopes else 1
        columns = np.ascontiguousarray(self.x.T)
        for group, points in self._groups(targets):
            offsets = columns[:, points] - targets[group, :, None]
            kernels = self._solve(offsets, weights[points], each)
            rows = slice(each * group.start, each * group.stop)
            yield Block(rows, points, kernels.reshape(-1, kernels.shape[-1]))

    def _groups(self, targets: Floats) -> Iterator[tuple[slice, slice]]:
        """Runs of targets, each with a run of points that holds all their neighbours."""
        n, size = len(self.x), self.size
        if self.x.shape[1] > 1:
            size, starts = n, np.zeros(len(targets), np.intp)
        else:
            # A window moves on when the point that it would gain is nearer than the one it loses.
            line = self.x[:, 0]
            starts = np.searchsorted(line[: n - size] / 2 + line[size:] / 2, targets[:, 0])
        reach, first = max(size // 8, 64), 0
        while first < len(targets):
            last = int(np.searchsorted(starts, starts[first] + reach, side="right"))
            last = min(last, first + max(1, _CELLS // (size + reach)))
            yield slice(first, last), slice(int(starts[first]), int(starts[last - 1]) + size)
            first = last

    def _solve(self, offsets: Floats, weights: Floats, each: int) -> Floats:
        """From the points' offsets (t, p, points) to the kernels (t, each, points)."""
        targets, p, points = offsets.shape
        if p == 1:
            distance = np.abs(offsets[:, 0])
        else:
            distance = np.sqrt(np.einsum("tpn,tpn->tn", offsets, offsets))
        if points == self.size:
            # At a span of 1e12 all weights are 1, and more would only underflow the offsets.
            radius = distance.max(axis=1) * np.sqrt(min(max(self.span, 1), 1e12))
        else:
            radius = np.partition(distance, self.size - 1, axis=1)[:, self.size - 1]
        unit, parts = divide_or_zero(1, radius)[:, None], list(row_blocks(points, 1, _CELLS))
        design = np.empty((targets, self.coefficients, points))
        for part in parts:
            d = distance[:, part] * unit
            closeness = 1 - d * d * d
            # A point that ties with the farthest has no weight, even if rounding moved it inside.
            closeness *= closeness > 1e-13
            design[:, 0, part] = closeness * np.sqrt(closeness * weights[part])
            self._fill_monomials(design[:, :, part], offsets[:, :, part] * unit[:, None])
        design[radius == 0] = 0
        # A local constant has no slope.
        wanted = min(each, self.coefficients)
        inverse, kernels = _inverse_rows(design, wanted), np.zeros((targets, each, points))
        inverse[:, 1:] *= unit[:, None]
        for part in parts:
            np.multiply(
                inverse @ design[:, :, part], design[:, :1, part], kernels[:, :wanted, part]
            )
        return kernels

    def _fill_monomials(self, design: Floats, offsets: Floats) -> None:
        """After the roots of the weights, put those times the offsets and their products."""
        p = offsets.shape[1]
        if self.degree > 0:
            np.multiply(offsets, design[:, :1], out=design[:, 1 : 1 + p])
        if self.degree > 1:
            for k, (i, j) in enumerate(combinations_with_replacement(range(p), 2), 1 + p):
                np.multiply(design[:, 1 + i], offsets[:, j], out=design[:, k])


def inner_products(left: Floats, right: Floats) -> Floats:
    """Those of each row of `left` with each of `right`. For a few long rows, this beats `@`."""
    parts = row_blocks(max(left.shape[-1], 1), 1, _CELLS)
    return np.asarray(sum(np.vecdot(left[..., None, p], right[..., None, :, p]) for p in parts))


def _inverse_rows(design: Floats, count: int) -> Floats:
    """The first rows of each inverse cross-product. NaN for a coefficient that is not estimable."""
    products = inner_products(design, design)
    scale = divide_or_zero(1, np.sqrt(np.diagonal(products, axis1=1, axis2=2)))
    values, vectors = np.linalg.eigh(products * scale[:, None] * scale[:, :, None])
    hard = values[:, 0] <= _WELL_CONDITIONED * values[:, -1]
    if hard.any():
        triangles = np.linalg.qr(design[hard].transpose(0, 2, 1), mode="r")
        _, singular, right = np.linalg.svd(triangles * scale[hard, None])
        values[hard] = np.where(singular > _SINGULAR * singular[:, :1], singular**2, 0)
        vectors[hard] = right.transpose(0, 2, 1)
    first = vectors[:, :count]
    rows: Floats = divide_or_zero(first, values[:, None]) @ vectors.transpose(0, 2, 1)
    rows[(first**2 * (values == 0)[:, None]).sum(axis=2) > 1e-14] = np.nan
    return np.asarray(rows * scale[:, None] * scale[:, :count, None])
