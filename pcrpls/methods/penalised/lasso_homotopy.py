"""The knots of the lasso's path, found by following it down from the largest lam.

While the active columns A and their signs s stay the same, the slopes are those of least squares
on A less lam (X_A'X_A)^-1 s, and every column's inner product with the residual is linear in lam
too. The next knot is where a slope reaches 0, or an inner product reaches lam. A QR decomposition
of X_A is updated throughout, so X'X is never formed.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import EPS, Floats, Ints
from pcrpls.linalg.decompose import ROUNDING, project_out
from pcrpls.linalg.problem import Problem

# Events this close are simultaneous. They are taken in the columns' order, which cannot cycle.
_TIE = 1 - 1e-12
# Simultaneous events that move the fit by more than this share of y are not one knot.
_JUMP = 1e-10
# A column this close to the span of the active ones stays out: rounding would set its sign.
_TWINS = 1e-10


class Knot(NamedTuple):
    """The fit at one lam: the active columns, their slopes, and the RSS."""

    lam: float
    columns: Ints
    slopes: Floats
    rss: float


class _Segment:
    """One linear piece of the path.

    On it the first `size` of `columns` have slopes `start - lam * fall`, and the inner products
    with the residual are `product + lam * drift`.
    """

    def __init__(self, problem: Problem) -> None:
        self.xt, self.y = np.ascontiguousarray(problem.x.T), problem.y[:, 0]
        self.most = most = problem.max_rank
        y_norm = float(np.linalg.norm(self.y))
        self.norms, self.y_noise = problem.norms, 16 * EPS * y_norm
        self.x_noise = ROUNDING * problem.raw_norms + _TWINS * problem.norms
        self.product_noise = self.norms * self.y_noise
        self.size = 0
        self.columns, self.signs = np.zeros(most, int), np.zeros(most)
        self.qt, self.r = np.zeros((most, len(self.y))), np.zeros((most, most), order="F")
        # R^-T s, so that the residual is that of least squares plus lam Q `tilt`.
        self.tilt, self.start, self.fall = np.zeros((3, most))
        self.effects, self.residual = np.zeros(most), self.y.copy()
        self.product, self.drift = self.xt @ self.y, np.zeros(len(self.xt))

    def events(self) -> Floats:
        """For each column, the lam at which it would join or leave; 0 if it never would."""
        k, product = self.size, self.product
        reach = np.abs(product)
        # A column in the span of the active ones has no product left, and so never joins.
        reach *= (reach > self.product_noise) & (k < self.most)
        events: Floats = reach / np.maximum(1 - np.sign(product) * self.drift, EPS)
        active, signs = self.columns[:k], self.signs[:k]
        events[active] = 0
        crossing = (self.start[:k] * signs * self.norms[active] < -self.y_noise).nonzero()[0]
        if len(crossing):
            start = np.abs(self.start[crossing])
            speed = -self.fall[crossing] * signs[crossing]
            events[active[crossing]] = start / np.maximum(speed, start * 1e-300)
        return events

    def knot(self, lam: float) -> Knot:
        k = self.size
        rss = self.residual.dot(self.residual) + lam**2 * self.tilt[:k].dot(self.tilt[:k])
        # With near twins, `start - lam * fall` would cancel, and blur the fit.
        sizes = self._solve(self.effects[:k] - lam * self.tilt[:k]) * self.signs[:k]
        sizes *= sizes * self.norms[self.columns[:k]] > self.y_noise
        return Knot(lam, self.columns[:k].copy(), sizes * self.signs[:k], rss)

    def add(self, j: int, sign: float) -> bool:
        """Make column j active, unless only rounding sets it apart from those that are."""
        k = self.size
        new, overlap = project_out(self.qt[:k], self.xt[j])
        length = new.dot(new) ** 0.5
        regression = self._solve(overlap)
        if length <= self.x_noise[j] + np.abs(regression).dot(self.x_noise[self.columns[:k]]):
            return False
        q = np.divide(new, length, out=self.qt[k])
        self.r[:k, k], self.r[k, k] = overlap, length
        self.columns[k], self.signs[k], self.size = j, sign, k + 1
        effect, tilt = q.dot(self.residual), (sign - overlap.dot(self.tilt[:k])) / length
        self.tilt[k], self.start[k], self.fall[k] = tilt, effect / length, tilt / length
        self.start[:k] -= regression * self.start[k]
        self.fall[:k] -= regression * self.fall[k]
        self.effects[k] = effect
        self.residual -= effect * q
        along = self.xt.dot(q)
        self.product -= effect * along
        self.drift += tilt * along
        return True

    def drop(self, j: int) -> None:
        k = self.size - 1
        i = int((self.columns[: k + 1] == j).argmax())
        q, r = scipy.linalg.qr_delete(
            self.qt[: k + 1].T, self.r[: k + 1, : k + 1], i, which="col", check_finite=False
        )
        self.qt[:k], self.r[:k, :k], self.size = q.T[:k], r[:k], k
        for values in self.columns, self.signs:
            values[i:k] = values[i + 1 : k + 1]
        self.residual, self.effects[:k] = project_out(self.qt[:k], self.y)
        self.tilt[:k] = self._solve(self.signs[:k], transposed=True)
        self.start[:k], self.fall[:k] = self._solve(self.effects[:k]), self._solve(self.tilt[:k])
        self.product = self.xt @ self.residual
        self.drift = self.xt @ (self.tilt[:k] @ self.qt[:k])

    def _solve(self, vector: Floats, transposed: bool = False) -> Floats:
        if not self.size:
            return vector
        # LAPACK reads the leading triangle in place; solve_triangular would copy and check it.
        solved: Floats = scipy.linalg.lapack.dtrtrs(
            self.r[:, : self.size], vector, trans=int(transposed)
        )[0]
        return solved


def _events(problem: Problem) -> Iterator[Knot]:
    """The fit at each join and each drop, from the side with fewer columns, and then at 0."""
    segment = _Segment(problem)
    # Each choice of columns and signs holds on one interval, so only rounding could revisit it.
    # A choice is a number, with a bit for each column and sign.
    bits: dict[int, int] = {}
    choice, visited = 0, {0}
    lam, events = np.inf, segment.events()
    while (top := float(events.max())) > 0:
        top = top if top < lam * _TIE else lam
        j = int((events >= top * _TIE).argmax())
        rises = bool(segment.product[j] > 0)
        bit = bits.get(j) or 1 << (2 * j + rises)
        events[j] = 0
        if choice ^ bit in visited:
            continue
        if bits.pop(j, None):
            segment.drop(j)
            yield segment.knot(top)
        else:
            before = segment.knot(top)
            if not segment.add(j, 1.0 if rises else -1.0):
                continue
            bits[j] = bit
            yield before
        lam, choice, events = top, choice ^ bit, segment.events()
        visited.add(choice)
    yield segment.knot(0.0)


def follow(problem: Problem, least: float = 0.0) -> Iterator[Knot]:
    """The knots in order of falling lam, down to 0 or to the first at or below `least`."""
    for lam, events in itertools.groupby(_events(problem), key=lambda knot: knot.lam):
        first, *others = events
        if not others:
            yield first
        else:
            yield from _merged(first, others[-1], problem)
        if lam <= least:
            return


def _merged(first: Knot, last: Knot, problem: Problem) -> list[Knot]:
    """One knot for simultaneous events, without the columns that join or leave there.

    A column can also take over from its near twin faster than lam resolves. That takes two knots.
    """
    slopes = np.zeros((2, len(problem.norms)))
    slopes[0, first.columns], slopes[1, last.columns] = first.slopes, last.slopes
    changing = (slopes == 0).any(axis=0)
    if (np.abs(slopes) @ (changing * problem.norms)).max() > _JUMP * np.linalg.norm(problem.y):
        return [first, last._replace(lam=last.lam * (1 + _TIE) / 2)]
    return [first._replace(slopes=first.slopes * ~changing[first.columns])]
