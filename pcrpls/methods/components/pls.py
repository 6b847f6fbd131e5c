"""Partial least squares (ESL 3.5.2): the estimator of NIPALS and of the kernel algorithms.

Only Y is deflated, and weights and scores are orthogonalised against the earlier ones. That
keeps full accuracy at any number of components.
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
from pcrpls.methods.components.batched_pls import batched_pls, dominant_directions, pls_on_axes
from pcrpls.methods.components.loo.pls import BlockPLS, CompiledPLS
from pcrpls.methods.solver import LeftOut
from pcrpls.progress import with_progress

# Folds times columns times components. Below this, loading the compiler takes longer than the work.
_COMPILED_WORK = 5e6


def dominant_direction(covariances: Floats) -> Floats:
    """The direction of X, not normalised, whose score covaries most with the responses."""
    direction: Floats = dominant_directions(covariances.T[None])[0, 0]
    return direction


def pls_components(problem: Problem, ncomp: int) -> Components:
    """Up to `ncomp` components: fewer if least squares is reached before."""
    most, axes = min(ncomp, problem.rank), problem.row_axes
    if axes is None:
        return components_of(*problem.spanned(), most)
    # Wide data has few principal axes, and PLS finds the same scores from those.
    found = components_of(np.diag(axes.d), axes.vectors.T @ problem.y, most)
    assert found.weights is not None
    stacked = np.hstack([found.projection, found.loadings, found.weights])
    projection, loadings, weights = np.hsplit(problem.off_axes(stacked.T).T, 3)
    return replace(found, projection=projection, loadings=loadings, weights=weights)


def components_of(x: Floats, y: Floats, most: int) -> Components:
    """At most so many components of centred matrices. `x` must have that rank or more."""
    weights, projection = np.zeros((2, most, x.shape[1]))
    scores, lengths = np.zeros((most, len(x))), np.zeros(most)
    y_loadings = np.zeros((most, y.shape[1]))
    norms, y_rounding = np.sqrt(column_squares(x))[:, None], 4 * EPS * np.sqrt(column_squares(y))
    rounding, several = norms * y_rounding, y.shape[1] > 1

    m = 0
    for _ in with_progress(range(most), "Finding components", most):
        covariances = x.T @ y
        # Rounding along the earlier weights would sway the choice among several responses.
        swept = _without(weights[:m], covariances) if several else covariances
        w, _ = project_out(weights[:m], dominant_direction(swept))
        faint = (np.abs(covariances) <= rounding).all()
        if not w.any() or (faint and _only_rounding(covariances, norms, y)):
            break
        weights[m] = w / np.sqrt(w @ w)
        t, overlap = project_out(scores[:m], x @ weights[m])
        lengths[m] = np.sqrt(t @ t)
        # Along a short axis of X, a faint covariance can still explain much of what is left.
        if faint and (np.abs(t @ y) <= lengths[m] * y_rounding).all():
            break
        scores[m] = t / lengths[m]
        projection[m] = weights[m] - (overlap / lengths[:m]) @ projection[:m]
        y_loadings[m] = scores[m] @ y / lengths[m]
        y = y - t[:, None] * y_loadings[m]
        m += 1

    return Components(
        projection=projection[:m].T,
        loadings=(scores[:m] @ x).T / lengths[:m],
        y_loadings=y_loadings[:m].T,
        score_ss=lengths[:m] ** 2,
        weights=weights[:m].T,
    )


def _without(basis: Floats, columns: Floats) -> Floats:
    return columns - basis.T @ (basis @ columns)


def _only_rounding(covariances: Floats, norms: Floats, y: Floats) -> bool:
    return bool((np.abs(covariances) <= 4 * EPS * norms * np.sqrt(column_squares(y))).all())


class PLSSolver(IterativeSolver):
    """Regress Y on the scores that covary most with what is left of it."""

    rotates = True

    def solve(self, problem: Problem) -> CoefPath:
        return component_path(problem, pls_components(problem, self.ncomp), self.ncomp)

    def iterate(self, batch: Batch, kept: int = 0) -> BatchFit:
        return batched_pls(batch, self.ncomp, kept)

    def on_axes(self, d: Floats, y: Floats) -> AxisFit:
        return pls_on_axes(d, y, self.ncomp)

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut | None:
        if not min(self.ncomp, problem.rank):
            return None
        shortcut = BlockPLS(problem, self.ncomp)
        large = sample.x.size * shortcut.steps > _COMPILED_WORK
        if large and sample.y.shape[1] == 1 and (shortcut.on_axes or shortcut.well_conditioned):
            shortcut = CompiledPLS(problem, self.ncomp)
        return shortcut.leave_one_out(sample, coef_at)
