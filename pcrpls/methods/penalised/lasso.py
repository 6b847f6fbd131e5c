"""The lasso (ESL 3.4.2): the exact path, which is linear in lam between its knots."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from pcrpls.arrays import Floats, Ints, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.linalg.threads import small_products
from pcrpls.methods.penalised.base import PenalisedSolver, Solution, SparsePath, between, log_grid
from pcrpls.methods.penalised.lasso_homotopy import Knot, follow
from pcrpls.methods.penalised.lasso_screened import is_worth_screening, screened
from pcrpls.methods.solver import Baseline
from pcrpls.progress import with_progress

# The default grid ends at this share of the lam at which the first column joins.
_GRID_RATIO = 1e-4
# A smaller share of the RSS cannot be told from the rounding of its own measurement.
_LEAST_SAG = 1e-9


@dataclass(frozen=True, eq=False)
class Knots(Solution):
    """The fits at falling `lam`. `slopes` covers the `columns`, out of `p`, that ever join.

    On nearly dependent columns, rounding puts the RSS between two knots below what lam implies.
    A share t of the way, it does so by t (1 - t) times that piece's `sag`.
    """

    lam: Floats
    slopes: Floats
    columns: Ints
    knot_rss: Floats
    p: int
    rank: int
    sag: Floats | None = None

    @classmethod
    def of(cls, problem: Problem, least: float = 0.0) -> Knots:
        quick = None
        if is_worth_screening(problem):
            with small_products():
                quick = screened(problem, least)
        # With no drops there is a knot for each direction, which is estimate enough for a bar.
        plain = with_progress(follow(problem, least), "Following the path", problem.max_rank + 1)
        knots = cls.gathered(quick or plain, problem)
        return knots if quick else replace(knots, sag=knots._measured_sag(problem))

    @classmethod
    def gathered(cls, found: Iterable[Knot], problem: Problem) -> Knots:
        lam, active, values, rss = zip(*found, strict=True)
        p, every = problem.x.shape[1], np.concatenate(active)
        used = np.bincount(every, minlength=p) > 0
        slopes = np.zeros((len(lam), used.sum()))
        rows = np.repeat(np.arange(len(lam)), [len(columns) for columns in active])
        slopes[rows, (used.cumsum() - 1)[every]] = np.concatenate(values)
        # The rank is costly, and says something only of a path that reaches least squares.
        rank = problem.max_rank if lam[-1] else problem.rank
        return cls(np.array(lam), slopes, np.flatnonzero(used), np.array(rss), p, rank)

    def coef(self, lam: Floats) -> Floats:
        coef = np.zeros((len(lam), self.p, 1))
        # Adding 0 turns -0 into 0.
        coef[:, self.columns, 0] = between(self.lam, self.slopes, lam) + 0.0
        return coef

    def interpolated(self, grid: Floats, lam: Floats) -> Floats:
        slopes = between(self.lam, self.slopes, grid)
        slopes[0] = 0
        return replace(self, lam=grid, slopes=slopes).coef(lam)

    def rss(self, lam: Floats) -> Floats:
        """The part of the residual that grows with lam is orthogonal to the rest."""
        # Each lam lies a share of the way up from one knot to the next.
        steps, share = np.divmod(
            between(self.lam, np.arange(len(self.lam), dtype=float)[::-1], lam), 1
        )
        low = len(self.lam) - 1 - steps.astype(int)
        high = np.maximum(low - 1, 0)
        span = self.lam[high] + self.lam[low]
        squares = share * divide_or_zero(np.minimum(lam, self.lam[0]) + self.lam[low], span)
        rss = self.knot_rss[low] + squares * (self.knot_rss[high] - self.knot_rss[low])
        if self.sag is not None:
            rss -= share * (1 - share) * self.sag[high]
        return np.asarray(rss[:, None])

    def _measured_sag(self, problem: Problem) -> Floats | None:
        moves = column_squares(problem.x[:, self.columns] @ np.diff(self.slopes, axis=0).T)
        high, low = self.lam[:-1], self.lam[1:]
        sag = moves + np.diff(self.knot_rss) * (high - low) / (high + low)
        sag[np.abs(sag) <= _LEAST_SAG * self.knot_rss[:-1]] = 0
        return np.append(sag, 0) if sag.any() else None

    def df(self, lam: Floats) -> Floats:
        """The number of slopes that are not 0 (Zou, Hastie and Tibshirani, 2007)."""
        df: Floats = (between(self.lam, self.slopes, lam) != 0).sum(axis=1).astype(float)
        return df

    def fraction(self, lam: Floats) -> Floats:
        return between(self.lam, self._fractions, lam)

    def lam_at(self, extent: Floats) -> Floats:
        if (extent > 1).any():
            raise PcrplsError(f"fraction must be from 0 to 1, not {extent.max():g}.")
        lam: Floats = np.where(extent == 1, 0, np.interp(extent, self._fractions, self.lam))
        return lam

    @property
    def baseline(self) -> Baseline:
        return Baseline(self.knot_rss[:1], self.knot_rss[-1:], self.rank)

    @property
    def _fractions(self) -> Floats:
        norms = np.maximum.accumulate(np.abs(self.slopes).sum(axis=1))
        return divide_or_zero(norms, norms[-1])


# The grid, the fit and the result all ask for the path of all rows, which is followed once.
_WHOLE_PATHS: WeakKeyDictionary[Problem, Knots] = WeakKeyDictionary()


def largest_product(problem: Problem) -> float:
    """The greatest |x'y|, which is the lam of the first knot; or 1 if no column ever joins."""
    products = np.abs(problem.y[:, 0] @ problem.x)
    noise = 1e-14 * problem.norms * np.linalg.norm(problem.y)
    return float(products[products > noise].max(initial=0)) or 1.0


@dataclass(frozen=True)
class LassoSolver(PenalisedSolver):
    """Minimise RSS/2 + lam |b|_1.

    With `fraction`, each fold is fitted at those fractions, and `lam` is what they are on all rows.
    """

    fraction: tuple[float, ...] | None = None

    objective = "RSS/2 + lam * sum(|b|)"

    @staticmethod
    def solution(problem: Problem, least: float = 0.0) -> Knots:
        knots = _WHOLE_PATHS.get(problem) or Knots.of(problem, least)
        if not least:
            _WHOLE_PATHS[problem] = knots
        return knots

    @classmethod
    def on_default_grid(cls, problem: Problem) -> Self:
        top = largest_product(problem)
        return cls(log_grid(top, top * _GRID_RATIO))

    @classmethod
    def by_extent(cls, problem: Problem, extent: Floats) -> Self:
        return replace(super().by_extent(problem, extent), fraction=tuple(extent.tolist()))

    def fold_note(self) -> str:
        if self.fraction is None:
            return super().fold_note()
        return "Every fold is fitted at the same fraction of its own path; lam is that on all rows."

    def solve(self, problem: Problem) -> CoefPath:
        if self.fraction is None:
            return super().solve(problem)
        knots = self.solution(problem)
        return problem.in_data_units(knots.coef(knots.lam_at(np.array(self.fraction))))

    def fit(self, sample: Sample, scaling: Scaling) -> CoefPath:
        return SparsePath(**vars(super().fit(sample, scaling)))
