"""Ridge and the lasso in the terms of R's glmnet: its lam, its grid and its validation.

glmnet divides the RSS by n, and scales by standard deviations with divisor n. For ridge it also
scales y, which does not cancel. The fits themselves stay exact.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.penalised.base import PenalisedSolver, Solution, log_grid
from pcrpls.methods.penalised.lasso import LassoSolver, largest_product
from pcrpls.methods.penalised.ridge import RidgeSolver

# The defaults of glmnet.control: mnlam, fdev and devmax.
_FEWEST_POINTS = 5
_LEAST_GAIN = 1e-5
MOST_EXPLAINED = 0.999
# The grid for a smaller alpha is the one for this.
LEAST_ALPHA = 1e-3
OWN_GRIDS = "As in cv.glmnet, every fold is fitted on a grid of its own, and interpolated."


def default_grid(top: float, n: int, p: int) -> Floats:
    return np.array(log_grid(top, top * (1e-2 if n < p else 1e-4)))


def ends_the_path(explained: Sequence[float], family: str = "gaussian") -> bool:
    """Whether glmnet stops after fits that explain these shares of the deviance."""
    if len(explained) < _FEWEST_POINTS:
        return False
    last = explained[-1]
    if family == "poisson":
        has_levelled = last - explained[-_FEWEST_POINTS] < 10 * _LEAST_GAIN * last
    else:
        has_levelled = last - explained[-2] < _LEAST_GAIN * (last if family == "gaussian" else 1)
    return has_levelled or last > MOST_EXPLAINED


def _stretch(problem: Problem) -> float:
    """How much longer glmnet's scaled columns are than ours."""
    n = problem.nobs
    return float(np.sqrt(n / (n - 1))) if problem.scaling.power == 1 and n > 1 else 1.0


@dataclass(frozen=True)
class Glmnet(PenalisedSolver):
    """With `own_grids`, as in cv.glmnet, a fold is fitted on its own grid and interpolated."""

    own_grids: bool = False

    convention = "glmnet"
    divisor = "n"
    least_fold = 3
    # glmnet's grid starts at the lasso's first knot over this.
    alpha: ClassVar[float]

    @classmethod
    def on_default_grid(cls, problem: Problem) -> Self:
        return cls(tuple(cls.own_grid(problem, whole=True)[0].tolist()), own_grids=True)

    @classmethod
    def own_grid(cls, problem: Problem, whole: bool = False) -> tuple[Floats, Solution]:
        """The grid that glmnet gives these rows: it ends once the fit stops improving.

        The solution covers that grid, or if `whole` every lam.
        """
        n, p, unit = problem.nobs, problem.x.shape[1], cls.unit(problem)
        top = largest_product(problem) * _stretch(problem) / n / cls.alpha
        lam = default_grid(top, n, p)
        solution = cls.solution(problem, 0 if whole else lam[-1] * unit)
        null_rss = solution.baseline.null_rss
        explained = divide_or_zero(null_rss - solution.rss(lam * unit)[:, 0], null_rss).tolist()
        ends = (k for k in range(len(lam)) if ends_the_path(explained[:k]))
        return lam[: next(ends, None)], solution

    def continued(self, solution: Solution, held_out_rss: Floats) -> None:
        """The grid ends where glmnet's does."""

    def fold_note(self) -> str:
        if not self.own_grids:
            return super().fold_note()
        return OWN_GRIDS

    def solve(self, problem: Problem) -> CoefPath:
        if not self.own_grids:
            return super().solve(problem)
        own, solution = self.own_grid(problem)
        lam, unit = self.points["lam"], self.unit(problem)
        if np.array_equal(own, lam):
            return problem.in_data_units(solution.coef(lam * unit))
        # glmnet labels its first fit with the top of the grid, but makes it at lam = inf.
        return problem.in_data_units(solution.interpolated(own * unit, lam * unit))


@dataclass(frozen=True)
class GlmnetRidge(Glmnet, RidgeSolver):
    """glmnet with alpha = 0."""

    objective = "RSS/(2n) + lam/sd(y) * sum(b^2)/2"
    alpha = LEAST_ALPHA
    # The grid depends on the columns themselves, and the scales on each fold's number of rows.
    rotates = False

    @staticmethod
    def unit(problem: Problem) -> float:
        y_sd = float(np.linalg.norm(problem.y) / np.sqrt(problem.nobs))
        return problem.nobs / (y_sd or 1.0) / _stretch(problem) ** 2

    def leave_one_out(self, sample: Sample, problem: Problem, coef_at: int | None = None) -> None:
        """Each fold is refitted, as cv.glmnet does."""

    def leave_one_out_in_blocks(self, sample: Sample, problem: Problem) -> None:
        """Likewise."""


@dataclass(frozen=True)
class GlmnetLasso(Glmnet, LassoSolver):
    """glmnet with alpha = 1."""

    objective = "RSS/(2n) + lam * sum(|b|)"
    alpha = 1.0

    @staticmethod
    def unit(problem: Problem) -> float:
        return problem.nobs / _stretch(problem)
