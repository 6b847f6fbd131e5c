"""SIMPLS (de Jong, 1993): PLS whose directions apply to X itself, not to what is left of it.

With one response it is the usual estimator. As usually written it loses every digit at many
components, so here Y is deflated too, and scores and loadings are orthogonalised twice.
"""

from dataclasses import replace

import numpy as np

from pcrpls.arrays import EPS, Floats, column_squares
from pcrpls.linalg.batch.products import Batch
from pcrpls.linalg.decompose import project_out
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.components.base import AxisFit, BatchFit, IterativeSolver, component_path
from pcrpls.methods.components.batched_pls import pls_on_axes
from pcrpls.methods.components.pls import PLSSolver, dominant_direction, pls_components
from pcrpls.methods.solver import LeftOut


def simpls_components(problem: Problem, ncomp: int) -> Components:
    """Up to `ncomp` components, with scores of length 1."""
    if problem.y.shape[1] == 1:
        return with_unit_scores(pls_components(problem, ncomp))
    (x, y), most = problem.spanned(), min(ncomp, problem.rank)
    projection, loadings, basis = np.zeros((3, most, x.shape[1]))
    scores, y_loadings = np.zeros((most, len(x))), np.zeros((most, y.shape[1]))
    rounding = 4 * EPS * np.outer(np.sqrt(column_squares(x)), np.sqrt(column_squares(y)))

    m = 0
    while m < most and (np.abs(covariances := x.T @ y) > rounding).any():
        # A direction orthogonal to the earlier loadings has a score orthogonal to theirs.
        free = covariances - basis[:m].T @ (basis[:m] @ covariances)
        r, _ = project_out(basis[:m], dominant_direction(free))
        t, overlap = project_out(scores[:m], x @ r)
        if not (length := np.linalg.norm(t)):
            break
        scores[m], projection[m] = t / length, (r - overlap @ projection[:m]) / length
        loadings[m], y_loadings[m] = scores[m] @ x, scores[m] @ y
        new, _ = project_out(basis[:m], loadings[m])
        basis[m] = new / np.linalg.norm(new)
        y = y - np.outer(scores[m], y_loadings[m])
        m += 1
    return Components(projection[:m].T, loadings[:m].T, y_loadings[:m].T, np.ones(m))


def with_unit_scores(found: Components) -> Components:
    lengths = np.sqrt(found.score_ss)
    return Components(
        projection=found.projection / lengths,
        loadings=found.loadings * lengths,
        y_loadings=found.y_loadings * lengths,
        score_ss=np.ones(len(found)),
    )


class SimplsSolver(IterativeSolver):
    """Regress Y on the orthogonal scores of X that covary most with it."""

    rotates = True

    def solve(self, problem: Problem) -> CoefPath:
        return component_path(problem, simpls_components(problem, self.ncomp), self.ncomp)

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        whole = super().finish(problem, path)
        assert whole.components is not None
        return replace(whole, components=with_unit_scores(whole.components))

    def iterates(self, responses: int) -> bool:
        return responses == 1

    def iterate(self, batch: Batch, kept: int = 0) -> BatchFit:
        fit = PLSSolver(self.ncomp).iterate(batch, kept)
        return fit._replace(first=fit.first and with_unit_scores(fit.first))

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut | None:
        if sample.y.shape[1] > 1:
            return None
        return PLSSolver(self.ncomp).leave_one_out(sample, problem, coef_at)

    def on_axes(self, d: Floats, y: Floats) -> AxisFit:
        return pls_on_axes(d, y, self.ncomp)
