"""Piecewise cubics in one variable: the form in which every such basis is kept."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints
from pcrpls.methods.smoothing.additive.bases.base import SmoothBasis


@dataclass(frozen=True, eq=False)
class PiecewiseCubic(SmoothBasis):
    """Functions given by their `values` and `slopes` (knots, size) at increasing knots.

    Beyond the knots they go on as lines, or repeat if they are `periodic`.
    """

    knots: Floats
    values: Floats
    slopes: Floats
    periodic: bool = False

    def columns(self, x: Floats) -> Floats:
        piece, t = self._located(x)
        powers, places = np.ones((len(t), 4)), np.empty((len(t), 4), np.int32)
        places[:, 0] = first = (4 * piece).astype(np.int32)
        for j, power in enumerate([t, t * t, t * t * t], start=1):
            powers[:, j], places[:, j] = power, first + j
        table = self._pieces.reshape(-1, self.size)
        rows = (powers.ravel(), places.ravel(), np.arange(0, powers.size + 1, 4, dtype=np.int32))
        return np.asarray(scipy.sparse.csr_array(rows, (len(t), len(table))) @ table)

    def function(self, x: Floats, coef: Floats) -> Floats:
        piece, t = self._located(x)
        a, b, c, d = (column[piece] for column in (self._pieces @ coef).T)
        return np.asarray(a + t * (b + t * (c + t * d)))

    @cached_property
    def _pieces(self) -> Floats:
        """The coefficients (pieces, 4, size) of the powers of t, which runs from 0 to 1 in a piece.

        The first and the last piece are the lines beyond the knots.
        """
        gaps, rises = np.diff(self.knots)[:, None], np.diff(self.values, axis=0)
        left, right = gaps * self.slopes[:-1], gaps * self.slopes[1:]
        pieces = np.zeros((len(self.knots) + 1, 4, self.size))
        cubic = [self.values[:-1], left, 3 * rises - 2 * left - right, left + right - 2 * rises]
        pieces[1:-1] = np.stack(cubic, axis=1)
        for end in 0, -1:
            pieces[end, :2] = self.values[end], self.slopes[end] * np.ptp(self.knots)
        return pieces

    def _located(self, x: Floats) -> tuple[Ints, Floats]:
        """The piece of each x, and its t."""
        at, knots, span = np.ascontiguousarray(x[:, 0]), self.knots, np.ptp(self.knots)
        if self.periodic:
            outside = (at < knots[0]) | (at > knots[-1])
            at = np.where(outside, knots[0] + (at - knots[0]) % span, at)
        if len(knots) > 32:
            piece = np.searchsorted(knots, at, side="right")
        else:
            # On unsorted x, counting a few knots is several times as fast as bisection.
            piece = (at >= knots[:, None]).sum(axis=0, dtype=np.int8).astype(np.intp)
        widths = np.concatenate([[span], np.diff(knots), [span]])
        return piece, (at - np.append(knots[0], knots)[piece]) / widths[piece]
