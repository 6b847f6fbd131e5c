"""Principal components regression (ESL 3.5.1)."""

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.batch.lanczos import leading_axes
from pcrpls.linalg.batch.products import Batch
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.components.base import AxisFit, BatchFit, IterativeSolver, component_path
from pcrpls.methods.components.loo.pcr import ScaledPCR, SecularPCR
from pcrpls.methods.solver import LeftOut


def principal_components(problem: Problem, ncomp: int) -> Components:
    """The leading principal components of X, and the regression of Y on each."""
    u, d, vt = problem.leading_svd(ncomp)
    theta = problem.y.T @ u / d
    return Components(projection=vt.T, loadings=vt.T, y_loadings=theta, score_ss=d**2)


def batched_pcr(batch: Batch, ncomp: int, kept: int) -> BatchFit:
    """The same for a batch of fits, with no more of the decomposition than is used."""
    vt, sure = leading_axes(batch, ncomp)
    highest, lowest = vt[:kept].max(axis=2), vt[:kept].min(axis=2)
    vt[:kept] *= np.copysign(1, highest + lowest)[:, :, None]
    scores = batch.scores(vt)
    weighed = batch.weigh(scores)
    d = np.sqrt(np.vecdot(scores, weighed))[:, :, None]
    scores, weighed, projection = scores / d, weighed / d, vt[:kept] / d[:kept]
    # A short axis's score holds the rounding of the long ones, which would show in a close fit.
    overlaps = np.tril(scores @ weighed.mT, -1)
    sure &= np.abs(overlaps).max(axis=(1, 2)) < 1e-8
    scores -= overlaps @ scores
    effects, first = weighed @ batch.y.mT, None
    effects -= overlaps @ effects
    # Where rounding would choose a sign, the exact route chooses it.
    if kept and (np.abs(highest + lowest)[0] > 1e-9).all():
        v = vt[0].T.copy()
        first = Components(v, v, (effects[0] / d[0]).T, d[0, :, 0] ** 2)
    return BatchFit(scores, effects, sure, projection, first)


class PCRSolver(IterativeSolver):
    """Regress Y on the leading principal components of X, adding one at a time."""

    rotates = True
    finds_axes = True

    def solve(self, problem: Problem) -> CoefPath:
        return component_path(problem, principal_components(problem, self.ncomp), self.ncomp)

    def iterate(self, batch: Batch, kept: int = 0) -> BatchFit:
        return batched_pcr(batch, self.ncomp, kept)

    def on_axes(self, d: Floats, y: Floats) -> AxisFit:
        first = np.eye(self.ncomp, len(d))
        return AxisFit(first[None], (first @ d)[None], first @ y.mT)

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut | None:
        n, p = sample.x.shape
        # Wide and scaled, a fold's eigenproblem is larger than its rows.
        if not min(self.ncomp, problem.rank) or (problem.scaling.scale and p > 2 * n):
            return None
        shortcut = ScaledPCR if problem.scaling.scale else SecularPCR
        return shortcut(problem, self.ncomp).leave_one_out(sample, coef_at)
