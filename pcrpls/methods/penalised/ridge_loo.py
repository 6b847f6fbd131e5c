"""Ridge's leave-one-out in closed form: row i's residual, over 1 - h_i.

The columns' scales and the weights' scale stay at their values on all rows. Both the residual and
1 - h are those of least squares plus what the penalty adds, so a tiny lam costs no digits.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, Ints, column_squares, row_blocks
from pcrpls.linalg.downdate import LEAST_SLACK
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.penalised.ridge_spectrum import RidgeSolution
from pcrpls.methods.solver import LeftOut
from pcrpls.progress import with_progress

# A row this close to the span of the columns lies in it: least squares fits it whatever its y.
_IN_THE_SPAN = 1e-12
# The relative error in a row's part of U that the closed form may have.
_MOST_BLUR = 1e-12


@dataclass(frozen=True, eq=False)
class ClosedForm:
    """The n fits without one row, at each of `lam`. `problem` is of `sample`."""

    sample: Sample
    problem: Problem
    lam: Floats

    def left_out(self, coef_at: int | None = None) -> LeftOut:
        n, q = self.sample.y.shape
        residuals, rss = np.empty((2, n, len(self.lam), q))
        refitted: dict[int, Floats] = {}
        for rows, block in self.blocks(refitted):
            residuals[rows], rss[rows] = block.residuals, block.rss
        coef = None if coef_at is None else self._slopes(coef_at, residuals[:, coef_at])
        if coef is not None:
            for row, slopes in refitted.items():
                coef[row] = slopes[coef_at]
        return LeftOut(residuals, rss, np.zeros(n, bool), coef)

    def blocks(self, refitted: dict[int, Floats] | None = None) -> Iterator[tuple[Ints, LeftOut]]:
        """Every row once, a few at a time. `refitted` collects the slopes of any refits."""

        def block(rows: Ints, u: Floats, squares: Floats, errors: Floats) -> tuple[Ints, LeftOut]:
            rss = self._rss_without(rows, u, squares, errors)
            return rows, LeftOut(errors, rss, np.zeros(len(rows), bool))

        (n, q), found = self.sample.y.shape, []
        for part in row_blocks(n, max(self.sample.width, len(self.lam) * q), cells=2**17):
            rows, u = np.arange(part.start, part.stop), self._whitened(part)
            squares = u * u
            slack = 1 - self._w[part] * (squares.sum(axis=1) + self._mean_leverage)
            found.append(rows[slack < LEAST_SLACK])
            if len(found[-1]):
                rows, u, squares, slack = (
                    v[slack >= LEAST_SLACK] for v in (rows, u, squares, slack)
                )
            yield block(rows, u, squares, self._errors(rows, u, squares, slack))

        steep = np.concatenate(found)
        alone = self._in_the_span(steep)
        if alone.any():
            alone[alone] = ~self._is_blurred(steep[alone])
            u = self._whitened(steep[alone])
            yield block(steep[alone], u, u * u, self._errors_alone(steep[alone], u))
        for row in with_progress(steep[~alone].tolist(), "Cross-validating", int((~alone).sum())):
            errors, rss, slopes = self._refit(row)
            if refitted is not None:
                refitted[row] = slopes
            yield np.array([row]), LeftOut(errors[None], rss[None], np.zeros(1, bool))

    @cached_property
    def _spectrum(self) -> RidgeSolution:
        return RidgeSolution.of(self.problem)

    @cached_property
    def _kept(self) -> Floats:
        return self._spectrum.kept(self.lam).T

    @cached_property
    def _lost(self) -> Floats:
        return self._spectrum.lost(self.lam).T

    @cached_property
    def _relative_lost(self) -> Floats:
        """What each direction loses, over what the last one does."""
        squares = self._spectrum.d[:, None] ** 2
        relative: Floats = 1 / (1 + (squares - squares[-1]) / (squares[-1] + self.lam))
        return relative

    @cached_property
    def _whitening(self) -> Floats:
        return self._spectrum.vt.T / self._spectrum.d / self.problem.x_scale[:, None]

    @property
    def _w(self) -> Floats:
        return self.sample.unit_weights

    @property
    def _mean_leverage(self) -> float:
        return self.problem.scaling.center / self.problem.nobs

    def _whitened(self, rows: Ints | slice) -> Floats:
        """These rows of U, before they are weighted."""
        return self.problem.centre(self.sample.x[rows]) @ self._whitening

    def _fitted(self, u: Floats, shares: Floats) -> Floats:
        """The fit (rows, lam, responses) from these shares (directions, lam) of each effect."""
        return np.tensordot(u, shares[:, :, None] * self._spectrum.effects[:, None], 1)

    def _errors(self, rows: Ints, u: Floats, squares: Floats, slack: Floats) -> Floats:
        unexplained = self.sample.y[rows] - self.problem.y_mean - u @ self._spectrum.effects
        errors = self._fitted(u, self._lost)
        errors += unexplained[:, None]
        divisor = squares @ self._lost
        divisor *= self._w[rows, None]
        divisor += slack[:, None]
        errors /= divisor[:, :, None]
        return errors

    def _errors_alone(self, rows: Ints, u: Floats) -> Floats:
        """Where least squares leaves no slack, lam cancels from the ratio, which holds at 0 too."""
        lost = self._relative_lost
        divisor: Floats = self._w[rows, None] * (u * u @ lost)
        return self._fitted(u, lost) / divisor[:, :, None]

    def _rss_without(
        self, rows: Ints | slice, u: Floats, squares: Floats, errors: Floats
    ) -> Floats:
        """Leaving a row out moves the fit by its column of the hat matrix times its error."""
        pull = errors * self._w[rows, None, None]
        rss: Floats = pull * (squares @ self._kept**2 + self._mean_leverage)[:, :, None]
        rss += self._fitted(u, 2 * self._kept * self._lost)
        rss *= pull
        rss += self._spectrum.rss(self.lam)
        return rss

    def _slopes(self, position: int, errors: Floats) -> Floats:
        slopes = self._whitening * self._kept[:, position]
        change = np.einsum("ip,i,iq->ipq", self._whitened(slice(None)) @ slopes.T, self._w, errors)
        coef: Floats = slopes @ self._spectrum.effects - change
        return coef

    def _in_the_span(self, rows: Ints) -> Bools:
        """Tell a leverage of exactly 1, as of a level seen once, from an outlier's."""
        problem = self.problem
        if not len(rows) or problem.rank == problem.nobs - problem.scaling.center:
            return np.ones(len(rows), bool)
        basis = np.empty((len(self._w), 1 + problem.rank))
        basis[:, 0] = np.sqrt(self._mean_leverage)
        for part in row_blocks(*self.sample.x.shape):
            basis[part, 1:] = self._whitened(part)
        basis *= np.sqrt(self._w)[:, None]
        outside = basis @ -basis[rows].T
        outside[rows, np.arange(len(rows))] += 1
        outside -= basis @ (basis.T @ outside)
        return np.less(column_squares(outside), _IN_THE_SPAN**2)

    def _is_blurred(self, rows: Ints) -> Bools:
        """Find the rows so far out, or so heavy, that rounding hides much of their parts in U."""
        lost = self._relative_lost[:, self.lam.argmin()]
        part = self._whitened(rows) ** 2 @ lost
        lengths = column_squares(self.problem.standardise(self.sample.x[rows]).T)
        rounding = EPS**2 * lengths * (lost @ self._spectrum.d**-2)
        # A row with a usual part is as accurate here as in a refit.
        unusual = self._w[rows] * part < LEAST_SLACK / self.problem.nobs
        is_the_mean = 1 - self._w[rows] * self._mean_leverage < LEAST_SLACK
        blurred: Bools = is_the_mean | unusual & (rounding > _MOST_BLUR**2 * part)
        return blurred

    def _refit(self, row: int) -> tuple[Floats, Floats, Floats]:
        """An outlier's errors, RSS and slopes, from the other rows."""
        problem = self.problem
        # Not the mean: the outlier drags that away, and subtracting it would blur the other rows.
        origin = self.sample.origin[: len(problem.x_mean)] * problem.scaling.center
        x = self.sample.x - origin
        x *= ~problem.constant / problem.x_scale
        scaled = replace(self.sample, x=x)
        others = np.delete(np.arange(len(scaled)), row)
        fold = Problem.of(scaled.take(others), Scaling(problem.scaling.center, scale=False))
        # The fold takes its weights at mean 1 again, and this undoes that.
        lam = self.lam * fold.nobs / self._w[others].sum()
        path = fold.in_data_units(RidgeSolution.of(fold).coef(lam))
        rss = np.zeros((len(lam), scaled.y.shape[1]))
        for rows in row_blocks(len(x), rss.size):
            rss += np.tensordot(
                self._w[rows], (scaled.y[rows, None] - path.predict(x[rows])) ** 2, 1
            )
        return scaled.y[row] - path.predict(x[[row]])[0], rss, path.coef / problem.x_scale[:, None]
