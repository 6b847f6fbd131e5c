"""PCR and PLS with missing predictor cells: the estimators of R's "nipalspc" and "nipalspls".

A missing cell adds nothing to any sum, and stays out when a component is taken from X. NIPALS
iterates to each direction; here its limit, a leading singular vector, is computed directly.
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, column_squares, divide_or_zero
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.base import ComponentSolver, component_path
from pcrpls.methods.components.pls import dominant_direction
from pcrpls.progress import with_progress


def filled(x: Floats, means: Floats) -> Floats:
    """Rows with each missing cell at its column's mean."""
    missing = np.isnan(x)
    return np.where(missing, means, x) if missing.any() else x


@dataclass(frozen=True, eq=False, kw_only=True)
class MissingProblem(Problem):
    """Means and deviations are those of the `present` cells, and `x` is 0 at the others."""

    present: Bools


@dataclass(frozen=True, eq=False, kw_only=True)
class MissingPath(CoefPath):
    """A path that predicts with each missing cell at its column's mean."""

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        return super().predict(filled(x, self.x_mean), offset)


def deflated_scores(x: Floats, components: Components) -> Floats:
    """The scores of standardised rows, each from what the earlier ones left of the cells."""
    present, left = ~np.isnan(x), np.nan_to_num(x)
    weights = components.projection if components.weights is None else components.weights
    scores = np.empty((len(x), len(components)))
    for m in range(len(components)):
        scores[:, m] = left @ weights[:, m]
        left -= np.outer(scores[:, m], components.loadings[:, m]) * present
    return scores


class MissingSolver(ComponentSolver):
    """Take components from X one at a time, over the cells that are there."""

    needs_rows = True

    @staticmethod
    def problem_of(sample: Sample, scaling: Scaling) -> MissingProblem:
        w, nobs, present = sample.unit_weights, sample.nobs, ~np.isnan(sample.x)
        # Measuring from one of a column's own values leaves a constant column exactly constant.
        first = (present & (w > 0)[:, None]).argmax(axis=0)
        origin = np.nan_to_num(sample.x[first, np.arange(len(first))])
        means = origin + divide_or_zero(w @ np.nan_to_num(sample.x - origin), w @ present)
        rows = filled(sample.x, means)
        base = Problem.of(replace(sample, x=rows), Scaling(scaling.center))

        counts = present[w > 0].sum(axis=0)
        freedom = (w @ present) * divide_or_zero(counts - 1, counts)
        sd = base.x_sd * np.sqrt(divide_or_zero(nobs - 1, freedom))
        multiplier = divide_or_zero(1, sd**scaling.power) if scaling.scale else ~base.constant
        root = np.sqrt(w)[:, None]
        x = root * base.centre(rows) * present * multiplier
        y = root * (sample.y - base.y_mean) * ((base.y_sd > 0) | (not scaling.center))
        return MissingProblem(
            x, y, base.x_mean, base.y_mean, sd, base.y_sd, nobs, scaling, present=present
        )

    @staticmethod
    @abstractmethod
    def direction(x: Floats, y: Floats) -> Floats:
        """The next weights, not normalised, from what is left of X and Y."""

    @staticmethod
    @abstractmethod
    def components(problem: Problem, w: Floats, t: Floats, p: Floats, q: Floats) -> Components:
        """The components of these weights, scores, loadings and Y loadings, one a column."""

    def solve(self, problem: Problem) -> CoefPath:
        assert isinstance(problem, MissingProblem)
        x, y, most = problem.x.copy(), problem.y.copy(), min(self.ncomp, problem.rank)
        w, p = np.zeros((2, x.shape[1], most))
        t, q = np.zeros((len(x), most)), np.zeros((y.shape[1], most))
        count = 0
        for m in with_progress(range(most), "Finding components", most):
            direction = self.direction(x, y)
            if not direction.any():
                break
            w[:, m] = direction / np.linalg.norm(direction)
            t[:, m] = score = x @ w[:, m]
            p[:, m], q[:, m] = score @ x / (score @ score), score @ y / (score @ score)
            x -= np.outer(score, p[:, m]) * problem.present
            y -= np.outer(score, q[:, m])
            count += 1
        found = self.components(problem, *(part[:, :count] for part in (w, t, p, q)))
        return MissingPath(**vars(component_path(problem, found, self.ncomp)))

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        return path


class MissingPLS(MissingSolver):
    """Partial least squares over the cells that are there."""

    @staticmethod
    def direction(x: Floats, y: Floats) -> Floats:
        covariances = x.T @ y
        rounding = 4 * EPS * np.sqrt(np.outer(column_squares(x), column_squares(y)))
        return dominant_direction(covariances) * (np.abs(covariances) > rounding).any()

    @staticmethod
    def components(problem: Problem, w: Floats, t: Floats, p: Floats, q: Floats) -> Components:
        projection = np.linalg.solve(w.T @ p, w.T).T
        return Components(projection, p, q, column_squares(t), w)


class MissingPCR(MissingSolver):
    """Principal components regression over the cells that are there."""

    @staticmethod
    def direction(x: Floats, y: Floats) -> Floats:
        if len(x) < x.shape[1]:
            v = np.linalg.eigh(x @ x.T)[1][:, -1] @ x
        else:
            v = np.linalg.eigh(x.T @ x)[1][:, -1] * x.any(axis=0)
        direction: Floats = v * np.sign(v[np.abs(v).argmax()])
        return direction

    @staticmethod
    def components(problem: Problem, w: Floats, t: Floats, p: Floats, q: Floats) -> Components:
        # As in R, Y itself is regressed on each score, although they are not quite orthogonal.
        score_ss = column_squares(t)
        return Components(w, w, problem.y.T @ t / score_ss, score_ss)
