"""Leave-one-out PLS, with a block of folds advancing together."""

from functools import cached_property

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, column_squares
from pcrpls.linalg.decompose import SQUARED_CONDITION_LIMIT
from pcrpls.linalg.downdate import Downdates
from pcrpls.methods.components.batched_pls import dominant_directions
from pcrpls.methods.components.loo.base import BlockFit, Shortcut


class BlockPLS(Shortcut):
    """The steps of `pls_components`, on X = D V' with one more row that counts negatively.

    That row is the one left out, and it is the last entry of every score and response. Arrays
    have a fold on their first axis.
    """

    @property
    def block_size(self) -> int:
        width = self.problem.rank if self.on_axes else self.problem.x.shape[1]
        # Enough to keep the matrix products quick, and few enough to bound the memory.
        quick = max(2**16 // (width * min(self.steps, 20)), 16 if self.on_axes else 64)
        return max(1, min(quick, 2**24 // (width * max(self.steps, len(self.y_on_axes)))))

    def fit(self, rows: Downdates, chosen: int) -> BlockFit:
        (_, d, vt), count, steps = self.problem.svd, len(rows), self.steps
        whitened, loss = rows.x @ vt.T / d, rows.pull**2
        rescaling = None if self.on_axes else rows.rescaling[:, None]
        signs = np.column_stack([np.ones((count, len(d))), -loss])[:, None]
        y = np.empty((count, rows.y.shape[1], len(d) + 1))
        y[:, :, :-1], y[:, :, -1] = self.y_on_axes, rows.y

        weights = np.empty((count, steps, len(d) if self.on_axes else vt.shape[1]))
        scores = np.empty((count, steps, len(d) + 1))
        # Each score as a mix of the weights, and each response's slope on it.
        mixes, theta = np.zeros((count, steps, steps)), np.zeros((count, steps, y.shape[1]))
        slack, live, most = np.ones(count), ~rows.unsafe, rows.most_components
        m = 0
        while m < steps:
            unfitted = y[:, :, :-1] - (loss[:, None, None] * y[:, :, -1:]) * whitened[:, None]
            live &= (m < most) & (np.abs(unfitted) > self._rounding).any(axis=(1, 2))
            if not live.any():
                break
            w = self._from_axes(unfitted * d, rescaling)
            for _ in range(self._passes):
                w = dominant_directions(w - w @ weights[:, :m].mT @ weights[:, :m])
            w *= _inverse_root(np.vecdot(w, w)[:, 0], live)

            t = self._to_axes(w, rescaling) * d
            t = np.concatenate([t, t @ whitened[:, :, None]], axis=2)
            overlap = np.zeros((count, 1, m))
            for _ in range(self._passes):
                along = (t * signs) @ scores[:, :m].mT
                t -= along @ scores[:, :m]
                overlap += along
            on_all_rows = np.vecdot(t[:, 0, :-1], t[:, 0, :-1])
            score_ss = on_all_rows - loss * t[:, 0, -1] ** 2
            share = score_ss / np.where(on_all_rows > 0, on_all_rows, 1)
            np.minimum(slack, share, out=slack, where=live)
            live &= share > EPS
            inverse = _inverse_root(score_ss, live)
            t *= inverse

            weights[:, m], scores[:, m], mixes[:, m, m] = w[:, 0], t[:, 0], inverse[:, 0, 0]
            mixes[:, m, :m] = -(inverse * overlap @ mixes[:, :m, :m])[:, 0]
            theta[:, m] = np.vecdot(y, t * signs)
            y -= theta[:, m, :, None] * t
            m += 1

        def slopes(k: int) -> Floats:
            found = theta[:, :k].mT @ mixes[:, :k, :k] @ weights[:, :k]
            return found if rescaling is None else found * rescaling

        scores[:, m:, -1] = 0
        predicted = theta * scores[:, :, -1:]
        return BlockFit(predicted, theta**2, slopes(m), slopes(min(chosen, m)), slack)

    def _to_axes(self, vectors: Floats, rescaling: Floats | None) -> Floats:
        if rescaling is None:
            return vectors
        return np.tensordot(vectors * rescaling, self.problem.svd.vt.T, 1)

    def _from_axes(self, vectors: Floats, rescaling: Floats | None) -> Floats:
        if rescaling is None:
            return vectors
        return np.tensordot(vectors, self.problem.svd.vt, 1) * rescaling

    @property
    def well_conditioned(self) -> bool:
        d = self.problem.svd.d
        return bool(d[0] ** 2 < SQUARED_CONDITION_LIMIT * d[-1] ** 2)

    @cached_property
    def _passes(self) -> int:
        """One pass sweeps up the rounding, unless X'X spans many orders of magnitude."""
        return 1 if self.well_conditioned else 2

    @cached_property
    def _rounding(self) -> Floats:
        """The rounding in U'Y. A fold with no more than this left to fit is at least squares."""
        return 8 * EPS * np.sqrt(column_squares(self.problem.y))[:, None]


class CompiledPLS(BlockPLS):
    """The kernel algorithm, for one response and work large enough to repay loading the compiler.

    It multiplies by X'X, which keeps its digits if that is diagonal or well conditioned.
    """

    @property
    def block_size(self) -> int:
        return max(1, 2**16 // self.problem.rank) if self.on_axes else super().block_size

    def fit(self, rows: Downdates, chosen: int) -> BlockFit:
        from pcrpls.methods.components.loo import pls_compiled

        (_, d, vt), loss = self.problem.svd, rows.pull**2
        most = np.where(rows.unsafe, 0, rows.most_components)
        x, covariances = rows.x, self.y_on_axes * d
        x, covariances = (x @ vt.T, covariances) if self.on_axes else (x, covariances @ vt)
        covariances = covariances - loss[:, None] * rows.y * x
        if self.on_axes:
            folds = pls_compiled.started(x, loss, most, covariances, self.steps)
            pls_compiled.fit_on_axes(folds, d**2, self._passes, self._rounding[0] * d, chosen)
            slopes = folds.slopes, folds.chosen_slopes
        else:
            rescaling, rounding = rows.rescaling, self._rounding[0] * self.problem.norms
            folds = pls_compiled.started(
                x * rescaling, loss, most, covariances * rescaling, self.steps
            )
            weights = np.empty((len(x), self.steps, x.shape[1]))
            for m in range(self.steps):
                pls_compiled.project_all(folds, m, weights, self._passes, rounding)
                if not folds.live.any():
                    break
                products = self._times_gram(folds.projections * rescaling)
                products *= rescaling
                pls_compiled.regress_all(folds, m, weights, products, chosen)
            slopes = folds.slopes * rescaling, folds.chosen_slopes * rescaling
        predicted, explained = folds.predicted[:, :, None], folds.explained[:, :, None]
        return BlockFit(predicted, explained, slopes[0][:, None], slopes[1][:, None], folds.slack)

    def _times_gram(self, vectors: Floats) -> Floats:
        x = self.problem.x
        return vectors @ x.T @ x if self.problem.is_wide else vectors @ self._gram

    @cached_property
    def _gram(self) -> Floats:
        return self.problem.x.T @ self.problem.x


def _inverse_root(squares: Floats, live: Bools) -> Floats:
    """Multipliers (folds, 1, 1) that give length 1, or 0 in the folds that have ended."""
    usable = live & (squares > 0)
    inverse: Floats = usable / np.sqrt(np.where(usable, squares, 1))
    return inverse[:, None, None]
