"""Ridge regression in the principal directions of X, where it only rescales least squares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats, column_squares
from pcrpls.errors import PcrplsError
from pcrpls.linalg.problem import Problem
from pcrpls.methods.penalised.base import Solution
from pcrpls.methods.solver import Baseline


@dataclass(frozen=True, eq=False)
class RidgeSolution(Solution):
    """With X = U diag(`d`) `vt`: the `effects` U'Y, and the RSS that least squares leaves."""

    d: Floats
    vt: Floats
    effects: Floats
    full_rss: Floats

    @classmethod
    def of(cls, problem: Problem) -> RidgeSolution:
        u, d, vt = problem.svd
        effects = u.T @ problem.y
        return cls(d, vt, effects, column_squares(problem.y - u @ effects))

    def kept(self, lam: Floats) -> Floats:
        """The share (lam, directions) of the least-squares coefficient that ridge keeps."""
        kept: Floats = self.d**2 / (self.d**2 + lam[:, None])
        return kept

    def lost(self, lam: Floats) -> Floats:
        """One less `kept`, without the subtraction."""
        with np.errstate(divide="ignore", over="ignore"):
            lost: Floats = 1 / (1 + self.d**2 / lam[:, None])
        return lost

    def coef(self, lam: Floats) -> Floats:
        theta = (self.kept(lam) / self.d)[:, :, None] * self.effects
        return np.tensordot(theta, self.vt, (1, 0)).transpose(0, 2, 1)

    def rss(self, lam: Floats) -> Floats:
        return self.full_rss + self.lost(lam) ** 2 @ self.effects**2

    def df(self, lam: Floats) -> Floats:
        df: Floats = self.kept(lam).sum(axis=1)
        return df

    def lam_at(self, extent: Floats) -> Floats:
        rank = len(self.d)
        if (extent > rank).any():
            raise PcrplsError(
                f"df={extent.max():g} is out of reach: df runs from 0 to {rank}, the rank of X."
            )
        lam = np.where(extent == 0, np.inf, 0.0)
        inside = (extent > 0) & (extent < rank)
        if inside.any():
            # These would be the answer if every singular value were the least, or the greatest.
            low, high = np.outer(self.d[[-1, 0]] ** 2, (rank - extent[inside]) / extent[inside])
            for _ in range(64):
                middle = np.sqrt(low) * np.sqrt(high)
                too_small = self.df(middle) > extent[inside]
                low, high = np.where(too_small, middle, low), np.where(too_small, high, middle)
            lam[inside] = middle
        return lam

    @property
    def baseline(self) -> Baseline:
        return Baseline(self.full_rss + column_squares(self.effects), self.full_rss, len(self.d))
