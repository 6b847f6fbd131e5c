"""Leave-one-out PCR from the downdated cross-products."""

from functools import cached_property

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.linalg.decompose import SQUARED_CONDITION_LIMIT
from pcrpls.linalg.downdate import Downdates
from pcrpls.linalg.secular import SecularEquations, separated
from pcrpls.methods.components.loo.base import BlockFit, Shortcut

# A score of zero would put a root on its pole. One this small changes no digit.
_LEAST_SCORE = 1e-30


class SecularPCR(Shortcut):
    """Unscaled folds. With u the row's part of U, the fold's X'X is D (I - uu') D.

    Its eigenvalues mu solve sum(u^2 / (d^2 - mu)) = (1 - u'u) / mu, a secular equation with a
    last pole at 0, and its eigenvectors are along d u / (d^2 - mu).
    """

    @property
    def block_size(self) -> int:
        cells = self.steps * (self.problem.rank + 1)
        return max(2**17 // cells, min(8, 2**22 // cells), 1)

    @cached_property
    def _equations(self) -> SecularEquations:
        """The poles are the eigenvalues, in units of the largest, and 0."""
        d = self.problem.svd.d
        poles = np.append(separated((d / d[0]) ** 2), 0)
        return SecularEquations(poles, self.steps, self.problem.nobs)

    def fit(self, rows: Downdates, chosen: int) -> BlockFit:
        (_, d, vt), pull = self.problem.svd, rows.pull[:, None]
        whitened = rows.x @ vt.T / d
        u = pull * whitened
        u[np.abs(u) < _LEAST_SCORE] = _LEAST_SCORE
        rest = np.sqrt(np.maximum(1 - np.vecdot(u, u), _LEAST_SCORE**2))
        mu, vectors, squares, sound = self._equations.roots(np.column_stack([u, rest]))
        exists = np.arange(self.steps) < rows.most_components[:, None]

        # The eigenvectors are the rows of `vectors * d`, once divided by their `lengths`.
        vectors, lengths = vectors[:, :, :-1], np.sqrt(mu * squares)[:, :, None]
        residual = pull * (rows.y - whitened @ self.y_on_axes.T)
        theta = vectors @ self.y_on_axes.T - residual[:, None] / mu[:, :, None]
        theta *= exists[:, :, None] / lengths
        along = vectors @ (self._equations.poles[:-1] * whitened)[:, :, None] / lengths
        steps = (theta / lengths).mT

        kept = np.where(sound, mu / (mu + 1 / (mu * squares)), 0)
        return BlockFit(
            predicted=theta * along,
            explained=theta**2 * mu[:, :, None],
            last=steps @ vectors * (d / d[0] ** 2),
            chosen=steps[:, :, :chosen] @ vectors[:, :chosen] * (d / d[0] ** 2),
            slack=kept.min(axis=1, where=exists, initial=1),
        )


class ScaledPCR(Shortcut):
    """Scaled folds. Rescaling is not of rank one, so each has its own eigenproblem."""

    @property
    def block_size(self) -> int:
        return max(1, 2**17 // self.problem.x.shape[1] ** 2)

    @cached_property
    def _products(self) -> tuple[Floats, Floats]:
        x, y = self.problem.x, self.problem.y
        return x.T @ x, x.T @ y

    def fit(self, rows: Downdates, chosen: int) -> BlockFit:
        (xx, xy), rescaling = self._products, rows.rescaling[:, :, None]
        x, y = (rows.pull[:, None, None] * part[:, :, None] for part in (rows.x, rows.y))
        values, vectors = np.linalg.eigh((xx - x * x.mT) * rescaling * rescaling.mT)
        values = values[:, ::-1][:, : self.steps]
        vectors = vectors[:, :, ::-1][:, :, : self.steps] * rescaling
        exists = np.arange(self.steps) < rows.most_components[:, None]
        sound = exists & (values * SQUARED_CONDITION_LIMIT > values[:, :1])
        theta = vectors.mT @ (xy - x * y.mT) * divide_or_zero(sound, values)[:, :, None]
        along = vectors.mT @ rows.x[:, :, None]
        kept = divide_or_zero(sound * values, values + (rows.pull[:, None] * along[:, :, 0]) ** 2)
        return BlockFit(
            predicted=theta * along,
            explained=theta**2 * values[:, :, None],
            last=(vectors @ theta).mT,
            chosen=(vectors[:, :, :chosen] @ theta[:, :chosen]).mT,
            slack=kept.min(axis=1, where=exists, initial=1),
        )
