"""What the methods that regress on orthogonal scores have in common."""

from dataclasses import dataclass, replace

import numpy as np

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import svd
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.solver import Parameter, Solver

NCOMP = Parameter("ncomp", "Number of components", "count", True, "components", order=1)


def component_path(problem: Problem, components: Components, ncomp: int) -> CoefPath:
    """The fits with 0 to `ncomp` components. Those that do not exist add nothing."""
    steps = np.zeros((ncomp + 1, problem.x.shape[1], problem.y.shape[1]))
    # The scores are orthogonal, so a new component leaves the earlier coefficients as they are.
    steps[1 : len(components) + 1] = np.einsum(
        "pa,qa->apq", components.projection, components.y_loadings
    )
    return problem.in_data_units(steps.cumsum(axis=0), components)


def completed(problem: Problem, found: Components, ncomp: int) -> Components:
    """Extend components that have exhausted Y with the principal components of the rest of X.

    Every direction is then as good as any other, and these keep the scores well defined.
    """
    missing = min(ncomp, problem.rank) - len(found)
    if missing <= 0:
        return found
    _, d, vt = svd(problem.x - problem.x @ found.projection @ found.loadings.T)
    v = vt[:missing].T
    return Components(
        projection=np.hstack([found.projection, v - found.projection @ (found.loadings.T @ v)]),
        loadings=np.hstack([found.loadings, v]),
        y_loadings=np.pad(found.y_loadings, [(0, 0), (0, missing)]),
        score_ss=np.concatenate([found.score_ss, d[:missing] ** 2]),
        weights=None if found.weights is None else np.hstack([found.weights, v]),
    )


@dataclass(frozen=True)
class ComponentSolver(Solver):
    """A path over the number of components, from 0 to `ncomp`."""

    ncomp: int

    parameters = (NCOMP,)

    @property
    def points(self) -> dict[str, Floats]:
        return {"ncomp": np.arange(self.ncomp + 1.0)}

    @property
    def mean_only(self) -> Bools:
        return np.equal(self.points["ncomp"], 0)

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        assert path.components is not None
        return replace(path, components=completed(problem, path.components, self.ncomp))


class ForeignSolver(ComponentSolver):
    """Stands in for a fit made elsewhere: it knows the path's points, and refuses to refit."""

    needs_rows = True

    def solve(self, problem: Problem) -> CoefPath:
        raise PcrplsError(
            "this needs the model fitted again, and R fitted it in a way that is not repeated "
            "here. Its coefficients, predictions and validation errors are R's own."
        )
