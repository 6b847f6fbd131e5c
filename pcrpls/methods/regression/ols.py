"""Least squares, with R's treatment of dependent columns: the later ones are aliased."""

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints, row_blocks
from pcrpls.linalg.decompose import independent_columns, triangle
from pcrpls.linalg.downdate import LEAST_SLACK, Downdates, loses_digits
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.solver import LeftOut, Parameter, Solver


@dataclass(frozen=True, eq=False, kw_only=True)
class LeastSquares(CoefPath):
    """The one fit, with the QR decomposition of the columns `kept`, in the data's units.

    `root` (p, rank) has `root @ root.T` = (X'X)^-1, with zero rows for the aliased columns.
    `effects` (rank, responses) is Q'Y: squared, what each kept column in turn explains.
    `residual_products` (responses, responses) are the residuals' cross-products.
    """

    kept: Bools
    root: Floats
    effects: Floats
    residual_products: Floats


def least_squares(problem: Problem) -> LeastSquares:
    kept = independent_columns(problem.x, problem.raw_norms, problem.max_rank)
    rank, q = int(kept.sum()), problem.y.shape[1]
    r = triangle(np.hstack([problem.x[:, kept], problem.y]))
    effects, rest = r[:rank, rank:], r[rank:, rank:]
    solved = np.zeros((len(kept), q + rank))
    solved[kept] = np.linalg.solve(r[:rank, :rank], np.hstack([effects, np.eye(rank)]))
    solved /= problem.x_scale[:, None]
    # BLAS sums a strided vector in another order, so views would not equal their saved copies.
    coef, root = solved[None, :, :q].copy(), solved[:, q:].copy()
    return LeastSquares(
        coef,
        problem.x_mean,
        problem.y_mean,
        kept=kept,
        root=root,
        effects=effects,
        residual_products=rest.T @ rest,
        x_remainder=problem.x_remainder,
    )


@dataclass(frozen=True)
class OLSSolver(Solver):
    """A path of one point, which uses all `size` columns."""

    size: int

    parameters = (Parameter("size", "Number of columns", "count", whole=True),)

    @property
    def points(self) -> dict[str, Floats]:
        return {"size": np.array([float(self.size)])}

    def solve(self, problem: Problem) -> CoefPath:
        return least_squares(problem)

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut:
        """Without row i, its residual grows by 1 / (1 - h_i), where h_i is its leverage."""
        fit, (n, p), q = least_squares(problem), sample.x.shape, sample.y.shape[1]
        root, slopes = fit.root * problem.x_scale[:, None], fit.coef[0] * problem.x_scale[:, None]
        left_out, rss, unsafe = np.empty((n, q)), np.empty((n, q)), np.empty(n, bool)
        coef = None if coef_at is None else np.empty((n, p, q))
        for block in row_blocks(n, p):
            rows = Downdates.of(sample, problem, block)
            whitened, w = rows.x @ root, rows.weights[:, None]
            slack = 1 - rows.pull**2 * np.vecdot(whitened, whitened)
            unsafe[block] = rows.unsafe | loses_digits(problem, slack)
            residuals = rows.y - rows.x @ slopes
            errors = residuals * (rows.stretch / np.maximum(slack, LEAST_SLACK))[:, None]
            left_out[block] = errors
            rss[block] = fit.residual_products.diagonal() + w * errors * (errors - residuals)
            if coef is not None:
                coef[block] = fit.coef - (whitened @ fit.root.T)[:, :, None] * (w * errors)[:, None]
        return LeftOut(left_out[:, None], rss[:, None], unsafe, coef)


def resampled_moves(q: Floats, residuals: Floats, counts: Ints) -> Floats:
    """How far each sample moves the coefficients (samples, rank, responses) of orthonormal `q`.

    A sample's cross-products are its `counts` times the rows' own. One that is near to losing rank
    gets NaN.
    """
    (n, rank), rows = q.shape, np.hstack([q, residuals])
    products = np.zeros((len(counts), rank, rows.shape[1]))
    if len(counts) < 2 * rank:
        products[:] = [(q.T * own) @ rows for own in counts]
    else:
        for block in row_blocks(n, products[0].size):
            outer = (q[block, :, None] * rows[block, None]).reshape(len(q[block]), -1)
            products += (counts[:, block].astype(float) @ outer).reshape(products.shape)
    inverse = np.linalg.inv(products[:, :, :rank] + 1e-14 * np.eye(rank))
    is_sound = np.abs(inverse).max(axis=(1, 2), initial=0, keepdims=True) < 1e4
    return np.where(is_sound, inverse @ products[:, :, rank:], np.nan)
