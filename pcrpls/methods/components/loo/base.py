"""Leave-one-out for component methods, a block of folds at a time and without refitting."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Bools, Floats, row_blocks
from pcrpls.linalg.downdate import Downdates, loses_digits
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.solver import LeftOut
from pcrpls.progress import Progress


class BlockFit(NamedTuple):
    """The fits of a block of folds.

    For each component, (folds, components, responses), `predicted` is what it adds to the slopes
    times the row left out, and `explained` what it takes off the fold's own RSS. `last` and
    `chosen` (folds, responses, columns) are the slopes with all components and with the number
    asked for. `slack` is the least share of a component's sum of squares that the fold keeps,
    or 0 if the fit is not to be trusted.
    """

    predicted: Floats
    explained: Floats
    last: Floats
    chosen: Floats
    slack: Floats


@dataclass(frozen=True, eq=False)
class Shortcut(ABC):
    """A way to fit many folds at once, with `ncomp` components at most.

    Unscaled folds work along the principal axes, where X'X is diagonal. Scaled folds each have
    axes of their own, and work on the columns.
    """

    problem: Problem
    ncomp: int

    @property
    @abstractmethod
    def block_size(self) -> int:
        """How many folds to fit at once."""

    @abstractmethod
    def fit(self, rows: Downdates, chosen: int) -> BlockFit:
        """Fit a block, and keep the slopes at `chosen` components."""

    @property
    def steps(self) -> int:
        return min(self.ncomp, self.problem.rank)

    @property
    def on_axes(self) -> bool:
        return not self.problem.scaling.scale

    @cached_property
    def y_on_axes(self) -> Floats:
        """U'Y, as (responses, rank)."""
        return self.problem.y.T @ self.problem.svd.u

    def leave_one_out(self, sample: Sample, coef_at: int | None) -> LeftOut:
        problem, (n, p), q = self.problem, sample.x.shape, sample.y.shape[1]
        residuals, rss = np.empty((n, self.ncomp + 1, q)), np.empty((n, self.ncomp + 1, q))
        unsafe, coef = np.empty(n, bool), None if coef_at is None else np.empty((n, p, q))
        with Progress("Cross-validating", n) as progress:
            for block in row_blocks(n, 1, self.block_size):
                rows = Downdates.of(sample, problem, block)
                fit = self.fit(rows, min(coef_at or 0, self.steps))
                residuals[block], rss[block] = self._errors(rows, fit)
                unsafe[block] = self._unsafe(rows, fit)
                if coef is not None:
                    slopes = fit.chosen.reshape(len(rows) * q, -1)
                    slopes = slopes @ problem.svd.vt if self.on_axes else slopes / problem.x_scale
                    coef[block] = slopes.reshape(-1, q, p).mT * ~problem.constant[:, None]
                progress.advance(len(rows))
        return LeftOut(residuals, rss, unsafe, coef)

    def _unsafe(self, rows: Downdates, fit: BlockFit) -> Bools:
        return np.logical_or(rows.unsafe, loses_digits(self.problem, fit.slack))

    def _errors(self, rows: Downdates, fit: BlockFit) -> tuple[Floats, Floats]:
        """The left-out residuals, and the RSS on all rows, at every point."""
        predicted, to_come = np.zeros((2, len(rows), self.ncomp + 1, rows.y.shape[1]))
        predicted[:, 1 : self.steps + 1] = fit.predicted
        residuals = (rows.y[:, None] - predicted.cumsum(axis=1)) * rows.stretch[:, None, None]
        held_out = rows.weights[:, None, None] * residuals**2
        # Counting back from the last fit adds positive numbers, so a close fit keeps its digits.
        to_come[:, : self.steps] = fit.explained[:, ::-1].cumsum(axis=1)[:, ::-1]
        own_rss = self._rss(fit.last) - held_out[:, -1] / rows.stretch[:, None]
        return residuals, own_rss[:, None] + to_come + held_out

    def _rss(self, slopes: Floats) -> Floats:
        """The RSS on all rows of slopes (folds, responses, columns), through all rows' means."""
        if self.on_axes:
            return _squares(self.y_on_axes - slopes * self.problem.svd.d) + self._least_rss
        fitted = slopes.reshape(-1, slopes.shape[2]) @ self.problem.x.T
        return _squares(self.problem.y.T - fitted.reshape(*slopes.shape[:2], -1))

    @cached_property
    def _least_rss(self) -> Floats:
        return _squares(self.problem.y.T - self.y_on_axes @ self.problem.svd.u.T)


def _squares(vectors: Floats) -> Floats:
    squares: Floats = np.vecdot(vectors, vectors)
    return squares
