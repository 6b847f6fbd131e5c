"""R's default surface in one variable: local fits at a few vertices, joined by cubics.

The smoother is L = H V, where V takes y to the value and slope at each vertex, and H holds the
cubic Hermite functions at the points. Its rank is low, so its exact traces take time in proportion
to the rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints, divide_or_zero
from pcrpls.linalg.bspline import intervals
from pcrpls.methods.smoothing.loess.local import Block, Neighbourhoods, inner_products
from pcrpls.methods.smoothing.loess.surface import Analysis, LocalSmoother, LoessSurface

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A cell is split while it holds more than this share of a neighbourhood: R's `cell`.
_CELL = 0.2


def place_vertices(x: Floats, span: float) -> Floats:
    """The ends of sorted x, moved out by 0.5% of the range, and the cuts of R's k-d tree."""
    most, margin = int(len(x) * (span * _CELL)), 0.005 * (x[-1] - x[0])
    vertices = [x[0] - margin, x[-1] + margin]
    cells = [(0, len(x) - 1, *vertices)]
    for first, last, low, high in cells:
        # R's tree has room for only so many cells, which matters for a handful of neighbours.
        if len(cells) + 2 > max(200, len(x)):
            break
        if last - first < most or last < first:
            continue
        cut = _median_between_ties(x, first, last)
        if low < x[cut] < high:
            vertices.append(x[cut])
            cells += [(first, cut, low, x[cut]), (cut + 1, last, x[cut], high)]
    return np.sort(vertices)


def _median_between_ties(x: Floats, first: int, last: int) -> int:
    """The last point of the lower half, moved to the nearer end of its run of ties."""
    middle = (first + last) // 2
    above = min(int(x.searchsorted(x[middle], side="right")) - 1, last)
    below = max(int(x.searchsorted(x[middle], side="left")), first) - 1
    nearer = above if above - middle <= middle - below else below
    return nearer if first <= nearer < last else middle


def hermite(vertices: Floats, x: Floats) -> tuple[Ints, Floats]:
    """The cell of each x, and the weights (4, rows) of the value and slope at its two ends.

    Beyond the vertices, they continue the curve as a straight line.
    """
    cell, inside = intervals(vertices, x), np.clip(x, vertices[0], vertices[-1])
    after, beyond = inside - vertices[cell], x - inside
    u = after / np.diff(vertices)[cell]
    upper, bend = u * u * (3 - 2 * u), after * (1 - u)
    slopes = bend * (1 - u) + np.minimum(beyond, 0), np.maximum(beyond, 0) - bend * u
    return cell, np.array([1 - upper, slopes[0], upper, slopes[1]])


@dataclass(frozen=True, eq=False)
class InterpolatedSurface(LoessSurface):
    """Cubic pieces, which are NaN outside the `limits` of the data.

    `coef` has the value and then the slope at each vertex in turn. `covariances` (cells, 4, 4) are
    those of the four that belong to each cell.
    """

    vertices: Floats
    limits: Floats
    coef: Floats
    covariances: Floats

    @classmethod
    def of(
        cls, vertices: Floats, limits: Floats, coef: Floats, covariance: Floats | csr_array
    ) -> InterpolatedSurface:
        """From the whole covariance matrix of `coef`."""
        starts = 2 * np.arange(len(vertices) - 1)
        rows, columns = starts[:, None, None] + np.indices((4, 4))[:, None]
        cells = covariance[rows.ravel(), columns.ravel()]
        return cls(vertices, limits, coef, cells.reshape(-1, 4, 4))

    def __call__(self, x: Floats) -> Floats:
        return _evaluate(*self._hermite(x), self.coef)

    def variance(self, x: Floats) -> Floats:
        cell, basis = self._hermite(x)
        entries = self.covariances.transpose(1, 2, 0)
        terms = (basis[i] * basis[j] * entries[i, j, cell] for i, j in np.ndindex(4, 4))
        return np.maximum(sum(terms), 0)

    def _hermite(self, x: Floats) -> tuple[Ints, Floats]:
        inside = (x[:, 0] >= self.limits[0]) & (x[:, 0] <= self.limits[1])
        return hermite(self.vertices, np.where(inside, x[:, 0], np.nan))


class InterpolatingSmoother(LocalSmoother):
    """`kernels` are the blocks of V."""

    def __init__(self, near: Neighbourhoods, weights: Floats) -> None:
        self.x, self.weights = near.x[:, 0], weights
        self.vertices = place_vertices(self.x, near.span)
        self.kernels = list(near.kernels(self.vertices[:, None], weights, slopes=True))
        for rows, _, values in self.kernels:
            if (unknown := np.isnan(values[:, 0])).any():
                vertex = self.vertices[(rows.start + unknown.argmax()) // 2]
                raise near.undetermined(f"{np.clip(vertex, self.x[0], self.x[-1]):g}")

    def coef(self, y: Floats) -> Floats:
        """V y: the values and slopes at the vertices."""
        return np.concatenate([values @ y[columns] for _, columns, values in self.kernels])

    def kernel_matrix(self) -> csr_array:
        """V itself."""
        return _sparse(self.kernels, len(self.x))

    def smooth(self, y: Floats) -> Floats:
        return _evaluate(*self._basis, self.coef(y))

    def interpolate(self, y: Floats, x: Floats) -> Floats:
        """The fit of y, at other x."""
        return _evaluate(*hermite(self.vertices, x), self.coef(y))

    @cached_property
    def covariance(self) -> csr_array:
        """That of `coef`, for errors of variance 1 at weight 1."""
        return _products(self.kernels, self.kernels, divide_or_zero(1, self.weights))

    def surface(self, coef: Floats) -> InterpolatedSurface:
        """The curve with these values and slopes, and this smoother's variances."""
        return InterpolatedSurface.of(self.vertices, self.x[[0, -1]], coef, self.covariance)

    def analyse(self, y: Floats) -> Analysis:
        used, basis = self.weights > 0, [self._hermite_rows(rows) for rows, _, _ in self.kernels]
        leverage = np.zeros(len(self.x))
        for h, v in zip(basis, self.kernels, strict=True):
            shared, left, right = _shared(h, v)
            leverage[shared] += np.einsum("ij,ij->j", left, right)
        hh, vh = _products(basis, basis, np.sign(self.weights)), _products(self.kernels, basis)
        vv = self.covariance if (self.weights == 1).all() else _products(self.kernels, self.kernels)
        # R - I = H vv H' - H V - V'H' has the eigenvalues of this small matrix.
        small = scipy.sparse.block_array([[vv @ hh - vh, vv @ vh.T - vv], [-hh, -vh.T]])
        n, trace = np.count_nonzero(used), small.trace()
        delta2 = n + 2 * trace + (small * small.T).sum()
        return Analysis(self.smooth(y), leverage, float(n + trace), float(delta2))

    @cached_property
    def _basis(self) -> tuple[Ints, Floats]:
        return hermite(self.vertices, self.x)

    def _hermite_rows(self, rows: slice) -> Block:
        """The rows of H' for some vertices, over the points of the cells that touch them."""
        (cell, basis), first, stop = self._basis, rows.start // 2, rows.stop // 2
        points = slice(*np.searchsorted(cell, [first - 1, stop]).tolist())
        values = np.zeros((rows.stop - rows.start, points.stop - points.start))
        for k, vertex in enumerate(range(first, stop)):
            start, middle, end = np.searchsorted(cell[points], [vertex - 1, vertex, vertex + 1])
            values[2 * k : 2 * k + 2, start:middle] = basis[2:, points][:, start:middle]
            values[2 * k : 2 * k + 2, middle:end] = basis[:2, points][:, middle:end]
        return Block(rows, points, values)


def _evaluate(cell: Ints, basis: Floats, coef: Floats) -> Floats:
    return np.asarray(sum(basis[k] * coef[k::2][cell] for k in range(4)))


def _shared(a: Block, b: Block) -> tuple[slice, Floats, Floats]:
    """The columns that two blocks share, and their values there."""
    start = max(a.columns.start, b.columns.start)
    stop = max(start, min(a.columns.stop, b.columns.stop))
    left, right = (c.values[:, start - c.columns.start : stop - c.columns.start] for c in (a, b))
    return slice(start, stop), left, right


def _products(left: list[Block], right: list[Block], weights: Floats | None = None) -> csr_array:
    """A diag(weights) B', for two matrices whose blocks move rightwards as they go down."""
    starts, stops = np.array([(b.columns.start, b.columns.stop) for b in right]).T
    strips, weights = [], None if weights is None or (weights == 1).all() else weights
    for a in left:
        near = right[stops.searchsorted(a.columns.start) : starts.searchsorted(a.columns.stop) + 1]
        weighted = a if weights is None else a._replace(values=a.values * weights[a.columns])
        pairs = (_shared(weighted, b) for b in near)
        strip = np.hstack([inner_products(x, y) for _, x, y in pairs])
        strips.append(Block(a.rows, slice(near[0].rows.start, near[-1].rows.stop), strip))
    return _sparse(strips, right[-1].rows.stop)


def _sparse(blocks: list[Block], width: int) -> csr_array:
    """The matrix that has these blocks, each below the last."""
    entries = np.concatenate([values.ravel() for _, _, values in blocks])
    columns = np.concatenate([np.tile(np.r_[c], len(values)) for _, c, values in blocks])
    lengths = np.concatenate([np.full(*values.shape) for _, _, values in blocks])
    starts = np.append(0, lengths.cumsum())
    return scipy.sparse.csr_array((entries, columns, starts), shape=(len(lengths), width))
