"""The smoothing spline on fewer knots than there are points, which is R's default."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from pcrpls.arrays import Bools, Floats, Ints, column_squares, row_blocks
from pcrpls.linalg import bspline
from pcrpls.linalg.decompose import ALIASING, triangle
from pcrpls.linalg.spline_basis import Basis, Spectrum
from pcrpls.methods.smoothing.spline.curve import Curve
from pcrpls.methods.smoothing.spline.points import WeightedPoints
from pcrpls.methods.smoothing.spline.smoother import (
    PointSolution,
    Posterior,
    SearchValues,
    Smoother,
)

# A spectrum made at one lam keeps 9 digits down to this fraction of it. Evenly spread x need one
# spectrum; clusters and outliers get more.
_REACH = 1e-14
# The first is made this far below the stiffest lam. That costs 3 of the digits to spare above.
_HEADROOM = 1e-3
# Above this leverage, 1 - leverage and the residual are found without subtracting.
_HIGH = 0.99
# With less slack than this, the other points say next to nothing about a point that is left out.
_NO_SLACK = 1e-15


class ReducedSmoother(Smoother):
    """A penalised regression on B-splines. WeightedPoints may share an x."""

    def __init__(self, points: WeightedPoints, knots: Floats) -> None:
        super().__init__(points, knots)
        self._basis = Basis(knots, points.x)
        self._reduction = self._basis.reduce(points.w, points.y)
        self._spectra: dict[float, Spectrum] = {}

    @cached_property
    def loosest(self) -> float:
        ratios = column_squares(self._reduction.triangle) / bspline.penalty_diagonal(self.knots)
        return float(1e-5 * ratios[ratios > 0].min())

    def scores(self, lams: Floats) -> SearchValues:
        slack, rss = np.empty((2, len(lams)))
        for which, spectrum in self._covering(lams):
            unfitted = spectrum.unfitted(lams[which])
            slack[which] = len(self.used.x) - len(unfitted) + unfitted.sum(axis=0)
            rss[which] = self._reduction.squares[0] + self._effects(spectrum) ** 2 @ unfitted**2
        return SearchValues(slack, rss)

    def press(self, lams: Floats) -> tuple[Floats, Floats]:
        press = np.zeros(len(lams))
        for which, spectrum in self._covering(lams):
            for rows, _, slack, residual in self._at_points(spectrum, lams[which]):
                slack[slack <= _NO_SLACK] = np.nan
                press[which] += self.points.w[rows] @ (residual / slack) ** 2
        return self.scores(lams).slack, press

    def solve(self, lam: float) -> PointSolution:
        lams = np.array([lam])
        ((_, spectrum),) = self._covering(lams)
        per_point = np.empty((3, len(self.points.x), 1))
        for rows, *values in self._at_points(spectrum, lams):
            per_point[:, rows] = values
        leverage, slack, residual = per_point[:, :, 0]
        amounts, length = self._amounts(spectrum, lams)[:, 0], np.ptp(self.knots)
        bends = scipy.linalg.solve_triangular(
            bspline.mass_root(self.knots), spectrum.rough @ amounts
        )
        curve = Curve.from_coef(self.knots, spectrum.modes @ amounts, bends / length / length)
        posterior = BasisPosterior(triangle(sliding_window_view(self.root(lam), 4, axis=0)))
        return PointSolution(curve, posterior, leverage, slack * (slack > _NO_SLACK), residual)

    def root(self, lam: float) -> Floats:
        """R such that R R' is the inverse of B'WB plus lam times the penalty."""
        lams = np.array([lam])
        ((_, spectrum),) = self._covering(lams)
        return np.asarray(spectrum.modes * np.sqrt(spectrum.variances(lams)).T)

    def _covering(self, lams: Floats) -> Iterator[tuple[Bools, Spectrum]]:
        """The spectra that these lams need, each with the lams that it serves."""
        top = self.stiffest * _HEADROOM
        below = np.log(np.minimum(np.maximum(lams, self.loosest), top) / top)
        homes = top * _REACH ** np.floor(below / np.log(_REACH))
        homes[lams < self.loosest / 2] = 0
        for home in np.unique(homes).tolist():
            if home not in self._spectra:
                # The last spectrum serves down to lam = 0, so it must settle the rank.
                lam, least = (home, 0.0) if home else (self.loosest, ALIASING)
                self._spectra[home] = Spectrum.of(
                    self.knots, self._reduction.triangle, lam, stiff=home == top, least=least
                )
            yield homes == home, self._spectra[home]

    def _effects(self, spectrum: Spectrum) -> Floats:
        return self._reduction.inside[:, 0] @ spectrum.directions

    def _amounts(self, spectrum: Spectrum, lams: Floats) -> Floats:
        """How much (modes, lams) of each mode the fit has."""
        return (spectrum.size * self._effects(spectrum))[:, None] * spectrum.variances(lams)

    def _at_points(
        self, spectrum: Spectrum, lams: Floats
    ) -> Iterator[tuple[Ints, Floats, Floats, Floats]]:
        """Groups of points, with their leverages, slacks and residuals (points, lams)."""
        coef, variances = spectrum.modes @ self._amounts(spectrum, lams), spectrum.variances(lams)
        high, modes = [], sliding_window_view(spectrum.modes, 4, axis=0)
        if len(lams) == 1:
            # With one lam, four modes for each interval carry the same covariances.
            modes, variances = triangle(modes * np.sqrt(variances)), np.ones((4, 1))
        for i, (start, end) in enumerate(self._basis.runs):
            for part in row_blocks(end - start, len(lams), 2**16):
                rows = np.arange(start + part.start, start + part.stop)
                basis = self._basis.values[start:end][part]
                leverage = self.points.w[rows, None] * _variances(basis, modes[i].T, variances)
                residual = self.points.y[rows, None] - basis @ coef[i : i + 4]
                low = leverage[:, lams.argmin()] <= _HIGH
                if not low.all():
                    high.append(rows[~low])
                    rows, leverage, residual = rows[low], leverage[low], residual[low]
                yield rows, leverage, 1 - leverage, residual
        if high:
            yield self._at_high_points(np.concatenate(high), spectrum, lams)

    def _at_high_points(
        self, rows: Ints, spectrum: Spectrum, lams: Floats
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """A point's slack is what the fit leaves of a response that is 1 there and 0 elsewhere."""
        reduction = self._basis.reduce(self.points.w, self.points.y, rows)
        along, unfitted = reduction.inside[:, 1:].T @ spectrum.directions, spectrum.unfitted(lams)
        slack = reduction.squares[1:, None] + along**2 @ unfitted
        residual = reduction.products[1:, None] + (along * self._effects(spectrum)) @ unfitted
        return rows, 1 - slack, slack, residual / np.sqrt(self.points.w[rows, None])


def _variances(basis: Floats, modes: Floats, variances: Floats) -> Floats:
    """The variance (points, lams) of the curve at some points of one interval."""
    if len(basis) <= 16 or variances.shape[1] == 1:
        # Few points may leave the coefficients so vague that their covariances would cancel.
        return (basis @ modes) ** 2 @ variances
    # Coordinates that are orthonormal over these points do not cancel either.
    q, r = np.linalg.qr(basis)
    modes = r @ modes
    covariance = (modes[:, None] * modes).reshape(16, -1) @ variances
    return np.asarray((q[:, :, None] * q[:, None]).reshape(-1, 16) @ covariance)


@dataclass(frozen=True, eq=False)
class BasisPosterior(Posterior):
    """For each interval, a root R (4, 4) of the covariance R'R of its four coefficients."""

    roots: Floats

    def variance(self, knots: Floats, lam: float, x: Floats) -> Floats:
        inside = np.clip(x, knots[0], knots[-1])
        interval: Ints = bspline.intervals(knots, inside)
        basis, beyond = bspline.values(knots, inside, interval), x - inside
        # The slope at an end is a difference of the last two coefficients there.
        basis[:2] += np.outer([-3, 3], np.minimum(beyond, 0) / (knots[1] - knots[0]))
        basis[2:] += np.outer([-3, 3], np.maximum(beyond, 0) / (knots[-1] - knots[-2]))
        variance = (np.einsum("iab,bi->ia", self.roots[interval], basis) ** 2).sum(axis=1)
        # Out there the prior lets the curve bend, and no data say how.
        far = np.abs(beyond / (knots[-1] - knots[0])) ** 3
        return np.asarray(variance + (far / (3 * lam) if lam else np.where(far > 0, np.inf, 0)))
