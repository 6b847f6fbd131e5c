"""The rows of a generalised linear model, and the passes that are made over them.

A pass reduces rows to something small that can be added up. So the same fit serves rows in memory,
a block at a time, and rows that lie in partitions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self, TypeVar

import numpy as np

from pcrpls.arrays import Bools, Floats, row_blocks
from pcrpls.linalg.decompose import SMALL_WORK
from pcrpls.linalg.reduction import Gram, Triangular
from pcrpls.methods.regression.families import LINKS, Family, Response, family_named, whole

T = TypeVar("T")

# A block of so many numbers stays in the cache while it is centred, weighted and multiplied.
_CACHED = 2**17


@dataclass(frozen=True, eq=False)
class RowTotals:
    """The number of rows, their family's `size`, and the sums of w, w y, w y_start and w x.

    y_start is the mean that a row starts from. `offsets` counts the rows that have an offset, and
    `fractions` those whose response is no whole count.
    """

    nobs: int
    size: float
    offsets: int
    fractions: int
    weight: float
    y: float
    start: float
    x: Floats

    def __add__(self, other: RowTotals) -> RowTotals:
        return RowTotals(
            **{name: value + getattr(other, name) for name, value in vars(self).items()}
        )


class GLMRows(Protocol):
    """Rows that can be passed over. A `GLMProblem` has them in memory."""

    @property
    def intercept(self) -> bool: ...
    @property
    def family(self) -> str: ...
    @property
    def link(self) -> str: ...
    @property
    def totals(self) -> RowTotals: ...

    def total(self, work: Callable[[GLMProblem], T]) -> T:
        """The sum of `work` over the parts of the rows: one pass."""

    def on_columns(self, columns: slice | Bools) -> Self: ...
    def with_theta(self, theta: float) -> Self: ...


@dataclass(frozen=True, eq=False)
class GLMProblem:
    """The rows of positive weight. `x` has no column for the intercept.

    Only the negative binomial family reads `theta`.
    """

    x: Floats
    intercept: bool
    response: Response
    offset: Floats
    family: str
    link: str
    theta: float = np.inf

    @property
    def distribution(self) -> Family:
        return family_named(self.family, self.theta)

    @cached_property
    def totals(self) -> RowTotals:
        r, family = self.response, self.distribution
        sums = float(r.w.sum()), float(r.w @ r.y), float(r.w @ family.start(r)), r.w @ self.x
        is_whole = whole(r.trials * r.y, 1e-3) if family.proportions else whole(r.y)
        offsets, fractions = int(np.count_nonzero(self.offset)), int(np.count_nonzero(~is_whole))
        return RowTotals(len(r.y), family.size(r), offsets, fractions, *sums)

    def total(self, work: Callable[[GLMProblem], T]) -> T:
        return work(self)

    def on_columns(self, columns: slice | Bools) -> GLMProblem:
        return replace(self, x=self.x[:, columns])

    def with_theta(self, theta: float) -> GLMProblem:
        return replace(self, theta=theta)

    def deviance(self, eta: Floats) -> float:
        """The deviance at a linear predictor; infinite where the model does not allow it."""
        family, link, r = self.distribution, LINKS[self.link], self.response
        with np.errstate(all="ignore"):
            mu = self.mean(eta)
            deviance = float(r.w @ np.maximum(family.unit_deviance(r.y, mu), 0))
        inside = family.bounds[0] < mu.min() and mu.max() < family.bounds[1]
        allowed = inside and not (link.one_sided and family.bounds[0] == 0 and eta.min() <= 0)
        return deviance if allowed and np.isfinite(deviance) else np.inf

    def mean(self, eta: Floats) -> Floats:
        mu, link = LINKS[self.link].mean(eta), LINKS[self.link]
        # A mean that underflows to 0 is still a valid one.
        return np.maximum(mu, 1e-150) if self.distribution.counts and link.limits else mu

    def working(self, eta: Floats) -> tuple[Floats, Floats]:
        """The roots of the working weights, and the working residuals."""
        mu, slope = self.mean(eta), LINKS[self.link].slope(eta)
        slope = np.where(np.abs(slope) < 1e-150, 1e-150, slope)
        root_w = np.abs(slope) * np.sqrt(self.response.w / self.distribution.variance(mu))
        return root_w, (self.response.y - mu) / slope

    @property
    def sides(self) -> Floats:
        """1 where only an infinite predictor would fit a row exactly, -1 for minus that, else 0."""
        y, limits = self.response.y, LINKS[self.link].limits if self.distribution.counts else ()
        return sum(((y == limit) * (2.0 * limit - 1) for limit in limits), np.zeros(len(y)))

    def linear(self, x_mean: Floats, coef: Floats) -> Floats:
        """The linear predictor, for coefficients of the intercept (if any) and x less `x_mean`."""
        slopes = coef[self.intercept :]
        level = self.offset + (coef[0] if self.intercept else 0)
        # Centring afterwards spares a copy of x, but cancels digits if x lies far from 0.
        if np.abs(x_mean) @ np.abs(slopes) <= 100 * np.abs(coef[: self.intercept]).sum():
            return self.x @ slopes + (level - x_mean @ slopes)
        blocks = row_blocks(len(self.x), len(slopes), _CACHED)
        return np.asarray(
            np.concatenate([(self.x[rows] - x_mean) @ slopes for rows in blocks]) + level
        )

    def regression(self, x_mean: Floats, kept: Bools, root_w: Floats, z: Floats) -> Triangular:
        """The triangular factor of the weighted columns: those `kept` of [1, x - x_mean], then z.

        It comes from cross-products where they keep ten digits, and from QR otherwise.
        """
        width = int(kept.sum()) + 1
        origin = np.zeros(width - 1)
        if len(z) * width**2 > SMALL_WORK:
            with np.errstate(over="ignore", invalid="ignore"):
                blocks = self._weighted(x_mean, kept, root_w, z)
                products = sum((block.T @ block for block in blocks), np.zeros((width, width)))
            if quick := Gram(products, origin, len(z)).factor():
                return quick
        # The rows of zeros make the factor square, however few the rows are.
        empty = Triangular(np.zeros((width, width)), origin, 0)
        blocks = self._weighted(x_mean, kept, root_w, z)
        return sum((Triangular(block, origin, len(block)) for block in blocks), empty)

    def _weighted(self, x_mean: Floats, kept: Bools, root_w: Floats, z: Floats) -> Iterator[Floats]:
        """Blocks of the rows of `regression`. Each is valid until the next is drawn."""
        first, width = int(self.intercept), int(kept.sum()) + 1
        columns = slice(None) if kept.all() else kept[first:]
        blocks = list(row_blocks(len(z), width, max(_CACHED, 8 * width**2)))
        buffer = np.empty((blocks[0].stop, width), order="F" if np.isfortran(self.x) else "C")
        for rows in blocks:
            block = buffer[: rows.stop - rows.start]
            block[:, :first], block[:, -1] = 1, z[rows]
            np.subtract(self.x[rows, columns], x_mean[columns], out=block[:, first:-1])
            block *= root_w[rows, None]
            yield block
