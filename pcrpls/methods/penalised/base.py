"""What ridge and the lasso have in common: a solution for every lam, read off at a grid."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.methods.solver import Baseline, Parameter, Solver

GRID_POINTS = 100
# A fit within this share of least squares is as good as that. Below the second, an RSS is rounding.
_NEGLIGIBLE, _EXACT = 1e-3, 1e-24
LAM = Parameter("lam", "Penalty (lam)", "log", order=4)
DF = Parameter("df", "Degrees of freedom", "count", counts="degrees of freedom", order=5)
FRACTION = Parameter("fraction", "Fraction of the full L1 norm", order=6)


class Solution(ABC):
    """The exact fit at any lam, in the textbook's units and on the scaled columns."""

    @abstractmethod
    def coef(self, lam: Floats) -> Floats:
        """The slopes (lam, p, responses)."""

    def interpolated(self, grid: Floats, lam: Floats) -> Floats:
        """Slopes that are exact on a falling grid, linear between, and 0 from its top upwards."""
        coef = self.coef(grid)
        coef[0] = 0
        return between(grid, coef, lam)

    @abstractmethod
    def rss(self, lam: Floats) -> Floats:
        """The residual sums of squares (lam, responses)."""

    @abstractmethod
    def df(self, lam: Floats) -> Floats:
        """The degrees of freedom of the slopes."""

    @abstractmethod
    def lam_at(self, extent: Floats) -> Floats:
        """The lam at which the method's other measure, df or the fraction, has these values."""

    @property
    @abstractmethod
    def baseline(self) -> Baseline:
        """The two ends of the path."""


class SparsePath(CoefPath):
    """A fold's path, of which few columns are in use. It predicts from those alone."""

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        used, few = self._in_use
        return few.predict(x[:, used], offset)

    @cached_property
    def _in_use(self) -> tuple[Ints, CoefPath]:
        used = np.flatnonzero(self.coef.any(axis=(0, 2)))
        rest = None if self.x_remainder is None else self.x_remainder[used]
        return used, CoefPath(self.coef[:, used], self.x_mean[used], self.y_mean, x_remainder=rest)


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalisedPath(CoefPath):
    """The grid's fits, and the means to find any other. The textbook's lam is `unit` times ours."""

    solution: Solution
    unit: float
    x_scale: Floats

    def exactly_at(self, lam: float) -> tuple[Self, Floats]:
        """The path of the one fit at `lam`, and its residual sums of squares."""
        textbook = np.array([lam * self.unit])
        slopes = self.solution.coef(textbook) / self.x_scale[:, None]
        return replace(self, coef=slopes), self.solution.rss(textbook)[0]


@dataclass(frozen=True)
class PenalisedSolver(Solver):
    """A path over `lam`, in the order given."""

    lam: tuple[float, ...]

    parameters = (LAM,)
    objective: ClassVar[str]
    convention: ClassVar[str] = "textbook"
    # That of the standard deviations by which the objective scales the columns.
    divisor: ClassVar[str] = "n - 1"

    @staticmethod
    @abstractmethod
    def solution(problem: Problem, least: float = 0.0) -> Solution:
        """The fits for every textbook lam from `least` up."""

    @classmethod
    @abstractmethod
    def on_default_grid(cls, problem: Problem) -> Self:
        """The solver for a call that names no values."""

    def continued(self, solution: Solution, held_out_rss: Floats) -> Self | None:
        """The default grid with more steps of the same ratio, or None if it ends at least squares.

        `held_out_rss` is the validation's error at its end, on the scale of the training RSS.
        """
        last = self.lam[-1]
        more = last * (last / self.lam[-2]) ** np.arange(GRID_POINTS)
        done = is_least_squares(solution, more, held_out_rss)
        if done[0]:
            return None
        count = done.argmax() + 1 if done.any() else len(more)
        return replace(self, lam=(*self.lam, *more[1:count].tolist()))

    @classmethod
    def by_extent(cls, problem: Problem, extent: Floats) -> Self:
        """The solver for these values of df or the fraction."""
        return cls(tuple((cls.solution(problem).lam_at(extent) / cls.unit(problem)).tolist()))

    @staticmethod
    def unit(problem: Problem) -> float:
        """The textbook's lam for a lam of 1 in this solver's convention."""
        return 1.0

    @property
    def points(self) -> dict[str, Floats]:
        return {"lam": np.array(self.lam, float)}

    @property
    def complexity(self) -> Floats:
        return -self.points["lam"]

    def fold_note(self) -> str:
        """What a summary says is held fixed across folds."""
        return "Every fold is fitted at the same lam."

    def solve(self, problem: Problem) -> CoefPath:
        lam = self.points["lam"] * self.unit(problem)
        return problem.in_data_units(self.solution(problem, lam.min()).coef(lam))

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        return PenalisedPath(
            **vars(path),
            solution=self.solution(problem),
            unit=self.unit(problem),
            x_scale=problem.x_scale,
        )


def is_least_squares(solution: Solution, lam: Floats, held_out_rss: Floats) -> Bools:
    """Whether less penalty would change neither the slopes nor, beside that error, the fit."""
    ends, baseline = np.append(lam, 0), solution.baseline
    coef, rss = solution.coef(ends), solution.rss(ends)
    change = np.linalg.norm(coef[:-1] - coef[-1], axis=1)
    has_its_slopes = change <= _NEGLIGIBLE * np.linalg.norm(coef[-1], axis=0)
    excess = rss[:-1] - rss[-1]
    has_its_fit = excess <= np.maximum(_NEGLIGIBLE * held_out_rss, _EXACT * baseline.null_rss)
    return np.asarray((has_its_slopes & has_its_fit).all(axis=1))


def log_grid(top: float, bottom: float) -> tuple[float, ...]:
    return tuple(np.geomspace(top, bottom, GRID_POINTS).tolist())


def between(nodes: Floats, values: Floats, at: Floats) -> Floats:
    """Interpolate `values` (nodes, ...) linearly between falling nodes, and level beyond them."""
    if len(nodes) == 1:
        return np.repeat(values, len(at), axis=0)
    at = np.clip(at, nodes[-1], nodes[0])
    below = np.clip(np.searchsorted(-nodes, -at), 1, len(nodes) - 1)
    high, low = nodes[below - 1], nodes[below]
    # A point that misses a node by rounding is that node, so that its zeros stay exact.
    at = np.where(high - at <= 1e-14 * high, high, np.where(at - low <= 1e-14 * low, low, at))
    mixed: Floats = (values[below - 1].T * (at - low) + values[below].T * (high - at)) / (
        high - low
    )
    return mixed.T
