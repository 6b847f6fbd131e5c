"""Continuum regression (Stone and Brooks, 1990), and its one-factor form (Sundberg, 1993).

With X = UDV', a factor's unit score is U t and its direction is V (t / d). One decomposition
serves the whole grid, and only the short vectors t differ along it.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats
from pcrpls.errors import PcrplsError
from pcrpls.linalg.jit_budget import JitBudget
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.components.base import NCOMP
from pcrpls.methods.continuum import vectorised
from pcrpls.methods.solver import Parameter, Solver
from pcrpls.progress import with_progress

# Beyond these, a gamma or delta gives the fit of its limit to the last digit.
_AS_ZERO, _AS_INFINITE = 1e-100, 1e30
# The search takes fourth powers of this ratio between singular values.
_WIDEST_SPREAD = 1e60
# About a second and a half of array operations, in nanoseconds. Compiling takes several times as
# long, but only once: after that, loading the compiled code takes less.
_BUDGET = 1.5e9
_UNCOMPILED = JitBudget(_BUDGET)

# On Stone and Brooks's scale, least squares, PLS and PCR are at 0, 1/2 and 1.
GAMMA = Parameter(
    "gamma",
    "gamma, spaced as √(gamma / (1 + gamma))",
    "root",
    order=2,
    place=lambda gamma: 1 - 1 / (1 + gamma),
    ticks=(
        (0, "0\nOLS"),
        *((g, str(g)) for g in (0.01, 0.1, 0.3)),
        (1, "1\nPLS"),
        (np.inf, "inf\nPCR"),
    ),
)
DELTA = Parameter("delta", "Ridge constant (delta)", "log", order=3)


@dataclass(frozen=True, eq=False, kw_only=True)
class ContinuumPath(CoefPath):
    """Equally long runs of points, each with its own factors, gamma and (first) delta."""

    factors: tuple[Components, ...]
    gamma: Floats
    delta: Floats

    def at(self, position: int) -> Self:
        run = position * len(self.factors) // len(self)
        return replace(
            self,
            coef=self.coef[position : position + 1],
            components=self.factors[run],
            factors=self.factors[run : run + 1],
            gamma=self.gamma[run : run + 1],
            delta=self.delta[run : run + 1],
        )


def _principal_response(problem: Problem) -> tuple[Floats, float]:
    """U'y, and the size below which a part of it is rounding."""
    u, d, _ = problem.svd
    if len(d) and d[0] > _WIDEST_SPREAD * d[-1]:
        raise PcrplsError(
            f"the columns differ in size by more than {_WIDEST_SPREAD:g}. Use scale=True."
        )
    z, rounding = u.T @ problem.y[:, 0], 4 * EPS * float(np.linalg.norm(problem.y))
    return np.where(np.abs(z) > rounding, z, 0), rounding


def _unit_scores(d: Floats, z: Floats, gammas: Floats, count: int, rounding: float) -> Floats:
    """The t of each gamma's factors, (gammas, count, rank)."""
    scores, rank = np.tile(np.eye(count, len(d)), (len(gammas), 1, 1)), len(d)
    searched = np.flatnonzero(gammas <= _AS_INFINITE)
    if not (z.any() and len(searched)):
        return scores
    gammas, size = np.where(gammas > _AS_ZERO, gammas, 0), float(np.abs(z).max())
    cost, z, rounding = (d[0] / d) ** 2, z / size, rounding / size
    # Each factor makes some hundreds of calls, and solves a secular equation for each gamma. A fit
    # goes without the compiler if ten folds of it would too.
    work = count * (1.5e6 + 50 * len(searched) * rank * (rank + 20))
    if _UNCOMPILED.covers(work, at_most=_BUDGET / 11):
        scores[searched] = vectorised.factor_scores(cost, z, gammas[searched], count, rounding)
        return scores
    from pcrpls.methods.continuum.compiled import factor_scores

    for k in with_progress(searched, "Finding factors", len(searched)):
        scores[k] = factor_scores(cost, z, gammas[k], count, rounding)
    return scores


def _variances(d: Floats, scores: Floats) -> Floats:
    """The c'Sc of the unit directions that have these unit scores."""
    variances: Floats = 1 / ((scores / d) ** 2).sum(axis=-1)
    return variances


def _regress(problem: Problem, z: Floats, scores: Floats) -> tuple[Floats, tuple[Components, ...]]:
    """From unit scores (runs, factors, rank), each factor's part of the slopes, and the factors."""
    _, d, vt = problem.svd
    variances = _variances(d, scores)
    lengths = np.sqrt(variances)[..., None]
    directions = np.tensordot(scores / d * lengths, vt, 1)
    loadings = np.tensordot(scores * d / lengths, vt, 1)
    y_loadings = scores @ z[:, None] / lengths
    parts = zip(directions, loadings, y_loadings, variances, strict=True)
    return directions * y_loadings, tuple(Components(c.T, p.T, q.T, ss) for c, p, q, ss in parts)


def _path(
    problem: Problem, coef: Floats, factors: tuple[Components, ...], gamma: Floats, delta: Floats
) -> ContinuumPath:
    path = problem.in_data_units(coef.reshape(-1, problem.x.shape[1], 1))
    shared = {field.name: getattr(path, field.name) for field in fields(path)}
    return ContinuumPath(**shared, factors=factors, gamma=gamma, delta=delta)


def _with_weights(factors: Components) -> Components:
    """Add what is new in each direction: at gamma = 1, the loading weights of PLS."""
    q, r = np.linalg.qr(factors.projection)
    return replace(factors, weights=q * np.where(r.diagonal() < 0, -1, 1))


def _delta_of(gamma: float, variance: float) -> float:
    """Sundberg's relation, from the first factor's c'Sc."""
    if gamma == 1:
        return np.inf
    return -variance if gamma == np.inf else variance * (gamma / (1 - gamma))


def _gamma_of(delta: float, variance: float) -> float:
    if delta in (0, np.inf):
        return min(delta, 1.0)
    return np.inf if delta < 0 <= delta * (1 - 8 * EPS) + variance else delta / (delta + variance)


@dataclass(frozen=True)
class ContinuumSolver(Solver):
    """For each gamma in turn, the fits with 0 to `ncomp` factors."""

    gamma: tuple[float, ...]
    ncomp: int

    parameters = GAMMA, NCOMP
    rotates = True

    @property
    def points(self) -> dict[str, Floats]:
        counts = np.arange(self.ncomp + 1.0)
        return {
            "gamma": np.repeat(self.gamma, len(counts)),
            "ncomp": np.tile(counts, len(self.gamma)),
        }

    @property
    def complexity(self) -> Floats:
        return self.points["ncomp"]

    @property
    def mean_only(self) -> Bools:
        return np.equal(self.complexity, 0)

    def solve(self, problem: Problem) -> ContinuumPath:
        d, (z, rounding) = problem.svd.d, _principal_response(problem)
        # Delta belongs to the first factor, which is therefore found even if none is asked for.
        count = min(max(self.ncomp, 1), len(d))
        scores = _unit_scores(d, z, np.array(self.gamma, float), count, rounding)
        first = _variances(d, scores[:, :1]).sum(axis=1)
        delta = np.array([_delta_of(*pair) for pair in zip(self.gamma, first, strict=True)])

        steps, factors = _regress(problem, z, scores[:, : self.ncomp])
        coef = np.zeros((len(self.gamma), self.ncomp + 1, problem.x.shape[1]))
        coef[:, 1 : 1 + steps.shape[1]] = steps
        # The scores are orthogonal, so a new factor leaves the earlier coefficients as they are.
        np.cumsum(coef, axis=1, out=coef)
        return _path(problem, coef, factors, np.array(self.gamma), delta)

    def finish(self, problem: Problem, path: CoefPath) -> ContinuumPath:
        assert isinstance(path, ContinuumPath)
        return replace(path, factors=tuple(map(_with_weights, path.factors)))


def _ridge_score(d: Floats, z: Floats, delta: float) -> Floats:
    """The unit score (1, rank) of the direction (S + delta I)^-1 s."""
    # A negative delta ends at minus the top eigenvalue, in the first principal component.
    if not z.any() or -(d[0] ** 2) <= delta < 0:
        return np.eye(min(len(d), 1), len(d))
    t = z * (d / d[0]) ** 2
    if abs(delta) < _AS_INFINITE * d[0] ** 2:
        t *= d[0] ** 2 / np.abs(d**2 + delta)
    t /= np.abs(t).max()
    score: Floats = t[None] / np.linalg.norm(t)
    return score


@dataclass(frozen=True)
class OneFactorSolver(Solver):
    """For each delta, ridge's direction with its length chosen by least squares."""

    delta: tuple[float, ...]

    parameters = (DELTA,)
    rotates = True

    @property
    def points(self) -> dict[str, Floats]:
        return {"delta": np.array(self.delta)}

    @property
    def complexity(self) -> Floats:
        """Falls from least squares at 0, through PLS at infinity, to PCR among the negatives."""
        with np.errstate(divide="ignore", over="ignore"):
            return np.reciprocal(self.points["delta"])

    def solve(self, problem: Problem) -> ContinuumPath:
        d, (z, _) = problem.svd.d, _principal_response(problem)
        scores = np.stack([_ridge_score(d, z, delta) for delta in self.delta])
        first = _variances(d, scores).sum(axis=1)
        gamma = np.array([_gamma_of(*pair) for pair in zip(self.delta, first, strict=True)])
        steps, factors = _regress(problem, z, scores)
        return _path(problem, steps.sum(axis=1), factors, gamma, np.array(self.delta))
