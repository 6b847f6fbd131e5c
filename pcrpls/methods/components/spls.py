"""Sparse PLS of one response (Chun and Keles, 2010): PLS on a growing set of columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pcrpls.arrays import Bools, Floats, column_squares
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.components.base import NCOMP
from pcrpls.methods.components.pls import components_of, pls_components
from pcrpls.methods.solver import Parameter, Solver

ETA = Parameter("eta", "Sparsity (eta)", order=3)
# A score this short beside the columns may be their rounding, if they depend on each other.
_SHORTEST_SCORE = 1e-7
# Residuals this small a share of the response are rounding, and choose no column.
_EXHAUSTED = 1e-12


def sparse_slopes(problem: Problem, eta: float, ncomp: int) -> Iterator[Floats]:
    """The slopes on the scaled columns, with 0 to `ncomp` components.

    Before each component, a column becomes active if its covariance with the residuals is at least
    `eta` times the greatest. PLS is then fitted afresh to the active columns.
    """
    x, y = problem.x, problem.y[:, 0]
    active, slopes = np.zeros(x.shape[1], bool), np.zeros(x.shape[1])
    yield slopes
    for k in range(1, ncomp + 1):
        residuals = y - x @ slopes
        covariances = np.abs(residuals @ x)
        if (covariances > _EXHAUSTED * np.sqrt(y @ y) * problem.norms).any():
            active |= (covariances >= eta * covariances.max()) & ~problem.constant
            slopes = np.zeros_like(slopes)
            found = active_components(problem, active, k)
            slopes[active] = found.projection @ found.y_loadings[0]
        yield slopes


def active_components(problem: Problem, columns: Bools, ncomp: int) -> Components:
    """Those of PLS on some of the columns."""
    x = problem.x[:, columns]
    found = components_of(x, problem.y, min(ncomp, x.shape[1], problem.max_rank))
    rounding = (_SHORTEST_SCORE * problem.raw_norms[columns].max(initial=0)) ** 2
    if (found.score_ss < rounding * column_squares(found.projection)).any():
        # Only then is it worth the time to find the rank of these columns.
        moments = {"x_mean": problem.x_mean[columns], "x_sd": problem.x_sd[columns]}
        found = pls_components(replace(problem, x=x, x_remainder=None, **moments), ncomp)  # type: ignore[arg-type]
    return found


@dataclass(frozen=True)
class SparseSolver(Solver):
    """For each `eta` in turn, the fits with 0 to `ncomp` components.

    Choosing the columns is part of `solve`, so every fold of a validation chooses its own.
    """

    eta: tuple[float, ...]
    ncomp: int

    parameters = ETA, NCOMP

    @property
    def points(self) -> dict[str, Floats]:
        counts = np.arange(self.ncomp + 1.0)
        return {"eta": np.repeat(self.eta, len(counts)), "ncomp": np.tile(counts, len(self.eta))}

    @property
    def complexity(self) -> Floats:
        return self.points["ncomp"]

    @property
    def mean_only(self) -> Bools:
        return np.equal(self.complexity, 0)

    def solve(self, problem: Problem) -> CoefPath:
        slopes = [each for eta in self.eta for each in sparse_slopes(problem, eta, self.ncomp)]
        return problem.in_data_units(np.array(slopes)[:, :, None])
