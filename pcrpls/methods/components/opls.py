"""Orthogonal PLS (Trygg and Wold, 2002): PLS of one response, with its components rotated.

One predictive and k orthogonal components span the scores of PLS with k + 1, and so predict alike.
"""

from dataclasses import dataclass, replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.solver import Parameter, Solver

NORTHO = Parameter("northo", "Number of orthogonal components", "count", True, order=2)


def rotated(pls: Components, northo: int) -> Components:
    """The predictive component, and then `northo` orthogonal ones, from the components of PLS.

    The orthogonal weights are those of PLS after the first, and their scores are made orthogonal
    in turn. The predictive score is that of the first weight, less its part along those.
    """
    assert pls.weights is not None
    used = slice(northo + 1)
    lengths, weights = np.sqrt(pls.score_ss[used]), pls.weights[:, used]
    # X times the weights, in the coordinates of PLS's unit scores, with the first taken last.
    coordinates = lengths[:, None] * (pls.loadings[:, used].T @ weights)
    q, r = np.linalg.qr(np.roll(coordinates, -1, axis=1))
    # Each orthogonal score is signed so that a positive multiple of it was taken out.
    signs = np.roll(np.where(r.diagonal() * r[:, -1] < 0, -1, 1), 1)
    scores, score_ss = np.roll(q * r.diagonal(), 1, axis=1) * signs, np.roll(r.diagonal() ** 2, 1)
    slopes = lengths[:, None] * scores / score_ss
    return Components(
        projection=pls.projection[:, used] / lengths @ scores,
        loadings=pls.loadings[:, used] @ slopes,
        y_loadings=pls.y_loadings[:, used] @ slopes * np.eye(1, len(lengths)),
        score_ss=score_ss,
        weights=weights * signs,
    )


@dataclass(frozen=True)
class OrthogonalSolver(Solver):
    """A path over 0 to `northo` orthogonal components. It holds the components of PLS."""

    northo: int

    parameters, rotates = (NORTHO,), True

    @property
    def pls(self) -> PLSSolver:
        """Its path is this one, after a first point without components."""
        return PLSSolver(self.northo + 1)

    @property
    def points(self) -> dict[str, Floats]:
        return {"northo": np.arange(self.northo + 1.0)}

    def solve(self, problem: Problem) -> CoefPath:
        return without_first(self.pls.solve(problem))

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        return self.pls.finish(problem, path)


def without_first(path: CoefPath) -> CoefPath:
    return replace(path, coef=path.coef[1:])
