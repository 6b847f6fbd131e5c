"""Principal components regression (ESL 3.5.1)."""

from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.components.base import ComponentSolver, component_path
from pcrpls.methods.components.loo.pcr import ScaledPCR, SecularPCR
from pcrpls.methods.solver import LeftOut


def principal_components(problem: Problem, ncomp: int) -> Components:
    """The leading principal components of X, and the regression of Y on each."""
    u, d, vt = problem.svd
    u, d, v = u[:, :ncomp], d[:ncomp], vt[:ncomp].T
    theta = problem.y.T @ u / d
    return Components(projection=v, loadings=v, y_loadings=theta, score_ss=d**2)


class PCRSolver(ComponentSolver):
    """Regress Y on the leading principal components of X, adding one at a time."""

    rotates = True

    def solve(self, problem: Problem) -> CoefPath:
        return component_path(problem, principal_components(problem, self.ncomp), self.ncomp)

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut | None:
        n, p = sample.x.shape
        # Wide and scaled, a fold's eigenproblem is larger than its rows.
        if not min(self.ncomp, problem.rank) or (problem.scaling.scale and p > 2 * n):
            return None
        shortcut = ScaledPCR if problem.scaling.scale else SecularPCR
        return shortcut(problem, self.ncomp).leave_one_out(sample, coef_at)
