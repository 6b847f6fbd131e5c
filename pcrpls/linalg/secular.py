"""Eigenvalues after a downdate of rank one, as the roots of the secular equation.

The equation is f(mu) = sum of u^2 / (poles - mu) = 0, and has one root between each two poles
(Bunch, Nielsen and Sorensen, 1978). Each root is sought as a fraction t of the way from its
nearer pole to its farther one, so that every difference `poles - mu` keeps its digits.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, Ints
from pcrpls.linalg.secular_root import MOST_SENSITIVE, MOST_STEPS, TOLERANCE, two_pole_root

# Equations times roots times poles. Below this, loading the compiler takes longer than the work.
_COMPILED_WORK = 5e6


class Roots(NamedTuple):
    """Roots (equations, count), their `vectors` u / (poles - root), and those vectors' squares."""

    values: Floats
    vectors: Floats
    squares: Floats
    sound: Bools


class _Start(NamedTuple):
    """For each equation and root, its nearer and farther pole, and a guess at t."""

    near: Ints
    far: Ints
    t: Floats


@dataclass(frozen=True, eq=False)
class SecularEquations:
    """So many `equations` with the same strictly falling poles, each wanted for `count` roots."""

    poles: Floats
    count: int
    equations: int

    def roots(self, u: Floats) -> Roots:
        """The largest roots for each row of `u`, which must hold no zero."""
        near, far, t = self._start(u**2)
        span = self.poles[far] - self.poles[near]
        vectors = np.zeros((*t.shape, len(self.poles)))
        squares, sound = np.ones(t.shape), np.zeros(t.shape, bool)
        work = self.poles, u, near, span, t, vectors, squares, sound
        if self.equations * self.count * len(self.poles) > _COMPILED_WORK:
            from pcrpls.linalg.secular_steps import refine

            refine(*work)
        else:
            _refine(*work)
        return Roots(self.poles[near] + t * span, vectors, squares, sound)

    def _start(self, weights: Floats) -> _Start:
        """Hold the other poles' terms at their values midway, and solve for the two."""
        upper = np.arange(self.count)
        rest = weights @ self._midway.T
        above, below = weights[:, : self.count], weights[:, 1 : self.count + 1]
        lower_half = rest + 2 * (above - below) > 0
        own, other = np.where(lower_half, below, above), np.where(lower_half, above, below)
        t = two_pole_root(np.where(lower_half, rest, -rest), own, other)
        return _Start(upper + lower_half, upper + ~lower_half, t)

    @cached_property
    def _midway(self) -> Floats:
        poles, upper = self.poles, np.arange(self.count)
        gaps = (poles[upper] - poles[upper + 1])[:, None]
        inverse: Floats = gaps / (poles - poles[upper + 1, None] - gaps / 2)
        inverse[upper, upper] = inverse[upper, upper + 1] = 0
        return inverse


def separated(poles: Floats) -> Floats:
    """Falling positive poles, with ties moved apart by a few units of their last place."""
    poles = poles.copy()
    for k in range(1, len(poles)):
        poles[k] = min(poles[k], poles[k - 1] * (1 - 4 * EPS))
    return poles


def _refine(
    poles: Floats,
    u: Floats,
    near: Ints,
    span: Floats,
    t: Floats,
    vectors: Floats,
    squares: Floats,
    sound: Bools,
) -> None:
    """Improve every `t` until f is zero, and fill in the last three arrays."""
    equation, root = np.indices(t.shape).reshape(2, -1)
    low, high, ones = np.zeros(t.size), np.full(t.size, 0.51), np.ones(len(poles))
    for _ in range(MOST_STEPS):
        live = equation, root
        at, width, pole = t[live], span[live], (np.arange(len(root)), near[live])
        vector, terms = poles - poles[near[live], None], u[equation]
        vector -= (at * width)[:, None]
        np.divide(terms, vector, out=vector)
        own, own_entry = terms[pole] ** 2, vector[pole]
        vector[pole] = 0
        terms *= vector
        # In units of the span, f = rest - own / t, and the rest rises with t.
        rest, slope = terms @ ones * width, np.vecdot(vector, vector) * width**2
        f, size = rest - own / at, np.abs(terms, out=terms) @ ones * np.abs(width) + own / at
        vector[pole] = own_entry

        done = np.abs(f) <= TOLERANCE * size
        found = equation[done], root[done]
        vectors[found], squares[found] = vector[done], (slope / width**2 + own_entry**2)[done]
        sound[found] = (size <= MOST_SENSITIVE * (at * slope + own / at))[done]
        if done.all():
            return
        # Keep the near pole, and let the far one stand for all the others.
        better = two_pole_root(rest - slope * (1 - at), own, slope * (1 - at) ** 2)
        low, high = np.where(f < 0, at, low), np.where(f > 0, at, high)
        better = np.where((low < better) & (better < high), better, (low + high) / 2)
        equation, root, low, high = equation[~done], root[~done], low[~done], high[~done]
        t[equation, root] = better[~done]
