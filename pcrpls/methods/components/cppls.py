"""Canonical powered PLS (Indahl, Liland and Naes, 2009).

Each response, additional ones too, proposes a direction of X. Canonical correlation with the
responses proper mixes those into one. A power shifts the proposals' weight towards the columns
that correlate most (near 1) or that vary most (near 0); at 0.5 they are those of PLS.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import EPS, Floats, Ints, column_squares, divide_or_zero
from pcrpls.errors import warn
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.base import ComponentSolver, component_path
from pcrpls.progress import with_progress

# A column, or a direction among several columns, that keeps less than this share is rounding.
_SPENT = 1e-12
# R's search stops here. Later components follow the power closely, so this one does too.
_POWER_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class CanonicalProblem(Problem):
    """`guides` are the responses and the additional ones. `emphasis` is each row's weight."""

    guides: Floats
    emphasis: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class CanonicalPath(CoefPath):
    """Each component's power, and its squared canonical correlation."""

    powers: Floats
    correlations: Floats


class Direction(NamedTuple):
    """Weights for X, their squared canonical correlation with Y, and their power.

    They are `arbitrary` if several canonical correlations are 1, so that others do as well.
    """

    weights: Floats
    correlation: float
    power: float
    arbitrary: bool = False


def _independent(columns: Floats) -> tuple[Floats, Floats, Ints]:
    """The QR factors of the columns that add something to longer ones, and their positions."""
    q, r, order = scipy.linalg.qr(columns, mode="economic", pivoting=True, check_finite=False)
    added, lengths = np.abs(r.diagonal()), np.sqrt(column_squares(r[:, : len(r)]))
    clear = added > np.maximum(max(columns.shape) * EPS * added[:1], _SPENT * lengths)
    rank = int(clear.cumprod().sum())
    return q[:, :rank], r[:rank, :rank], order[:rank]


def _span(columns: Floats) -> Floats:
    """An orthonormal basis, whatever the columns' units."""
    return _independent(divide_or_zero(columns, np.sqrt(column_squares(columns))))[0]


class _Search:
    """The best direction in `x`, which is what the earlier components left of X.

    As in R, the canonical correlation multiplies each row by its weight, but under a power by
    the root of its weight.
    """

    def __init__(self, problem: CanonicalProblem, x: Floats, powered: bool) -> None:
        self.problem, self.x = problem, x
        self.emphasis = np.sqrt(problem.emphasis) if powered else problem.emphasis
        self.target = _span(self.emphasis * problem.y)

    def plain(self) -> Direction:
        # Only the span of the proposals matters, and an orthonormal basis of it keeps the digits.
        return self._mixed(_independent(self.x.T @ _span(self.problem.guides))[0], 0.5)

    def powered(self, ranges: tuple[tuple[float, float], ...]) -> Direction:
        w = self.problem.emphasis
        x, guides = (w * (v - w.T @ v / w.sum()) for v in (self.x, self.problem.guides))
        spread = np.sqrt(column_squares(x))
        correlations = divide_or_zero(
            x.T @ guides, np.outer(spread, np.sqrt(column_squares(guides)))
        )
        signs = np.sign(correlations)
        spread = divide_or_zero(spread, spread.max())[:, None]
        strength = divide_or_zero(np.abs(correlations), np.abs(correlations).max())

        def at(power: float) -> Direction:
            if power in (0, 1):
                best = (strength if power else spread).max(axis=1).argmax()
                return self._mixed(np.eye(len(spread), 1, -int(best)), power)
            odds = power / (1 - power)
            return self._mixed(signs * strength**odds * spread ** (1 / odds), power)

        def searched(lower: float, upper: float) -> float:
            return float(
                scipy.optimize.fminbound(
                    lambda power: -at(power).correlation, lower, upper, xtol=_POWER_TOLERANCE
                )
            )

        tried = [(low,) if low == up else (low, searched(low, up), up) for low, up in ranges]
        found = (at(power) for powers in tried for power in powers)
        return max(found, key=lambda direction: direction.correlation)

    def _mixed(self, proposals: Floats, power: float) -> Direction:
        """The mix of proposals whose score correlates most with some mix of the responses."""
        if not (proposals.any() and self.target.size):
            return Direction(np.zeros(len(proposals)), 0.0, power)
        proposals = proposals / np.abs(proposals).max()
        basis, triangle, used = _independent(self.emphasis * (self.x @ proposals))
        if not len(used):
            return Direction(np.zeros(len(proposals)), 0.0, power)
        u, d, _ = np.linalg.svd(basis.T @ self.target, full_matrices=False)
        mix = np.linalg.solve(triangle, u[:, 0])
        arbitrary = bool((d[1:] > 1 - _SPENT).any())
        return Direction(proposals[:, used] @ mix, float(d[0] ** 2), power, arbitrary)


@dataclass(frozen=True)
class CanonicalSolver(ComponentSolver):
    """Search each component's power over `ranges`, which are pairs of limits.

    The sample's `extra` holds the rows' weights, and then the additional responses.
    """

    ranges: tuple[tuple[float, float], ...] = ((0.5, 0.5),)

    needs_rows = extra_is_response = True

    @staticmethod
    def problem_of(sample: Sample, scaling: Scaling) -> CanonicalProblem:
        assert sample.extra is not None
        base, (emphasis, added) = Problem.of(sample, scaling), np.hsplit(sample.extra, [1])
        x = base.standardise(sample.x) * ~base.constant
        y = (sample.y - base.y_mean) * ((base.y_sd > 0) | (not scaling.center))
        if scaling.center:
            shift = emphasis[:, 0] @ x / emphasis.sum()
            x, added = x - shift, added - added[0] - (added - added[0]).mean(axis=0)
            base = replace(base, x_mean=base.x_mean + shift * base.x_scale)
        shared = base.x_mean, base.y_mean, base.x_sd, base.y_sd, base.nobs, scaling
        return CanonicalProblem(
            x,
            y,
            *shared,
            x_remainder=base.x_remainder,
            guides=np.hstack([y, added]),
            emphasis=emphasis,
        )

    def solve(self, problem: Problem) -> CoefPath:
        assert isinstance(problem, CanonicalProblem)
        x, y, most = problem.x.copy(), problem.y, min(self.ncomp, problem.rank)
        w, r, p = np.zeros((3, x.shape[1], most))
        q, score_ss = np.zeros((y.shape[1], most)), np.zeros(most)
        powered = any(limits != (0.5, 0.5) for limits in self.ranges)
        rounding = 64 * EPS * np.outer(problem.norms, np.sqrt(column_squares(y)))

        found: list[Direction] = []
        for m in with_progress(range(most), "Finding components", most):
            search = _Search(problem, x, powered)
            best = search.powered(self.ranges) if powered else search.plain()
            if not best.weights.any() or (np.abs(x.T @ y) <= rounding).all():
                break
            covariances = x @ best.weights @ y
            sign = -1 if covariances[np.abs(covariances).argmax()] < 0 else 1
            w[:, m] = best.weights * (sign / np.linalg.norm(best.weights))
            t = x @ w[:, m]
            score_ss[m] = t @ t
            r[:, m] = w[:, m] - r[:, :m] @ (w[:, m] @ p[:, :m])
            p[:, m], q[:, m] = t @ x / score_ss[m], t @ y / score_ss[m]
            x -= np.outer(t, p[:, m])
            x[:, np.sqrt(column_squares(x)) <= _SPENT * problem.norms] = 0
            y = y - np.outer(t, q[:, m])
            found.append(best)

        if any(direction.arbitrary for direction in found):
            rows = len(np.unique(problem.x, axis=0))
            warn(
                f"several canonical correlations are 1 in a fit to {rows} distinct rows, so its "
                "directions are arbitrary, and rounding picks them. Use more rows, fewer "
                "responses, or plsr."
            )
        m = len(found)
        components = Components(r[:, :m], p[:, :m], q[:, :m], score_ss[:m], w[:, :m])
        return CanonicalPath(
            **vars(component_path(problem, components, self.ncomp)),
            powers=np.array([direction.power for direction in found]),
            correlations=np.array([direction.correlation for direction in found]),
        )
