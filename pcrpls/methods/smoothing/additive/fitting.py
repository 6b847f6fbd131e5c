"""The coefficients at given penalties: penalised least squares, and its reweighting."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from pcrpls.arrays import EPS, Floats, column_squares, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.methods.regression.families import LINKS
from pcrpls.methods.smoothing.additive.likelihood import AdditiveLikelihood, Working

_MOST_STEPS = 200
_MOST_HALVINGS = 40
# Rows are taken in blocks that stay in the cache.
_CELLS = 2**16


def cross_product(x: Floats, weights: Floats) -> Floats:
    total = np.zeros((x.shape[1], x.shape[1]))
    for rows in row_blocks(len(x), min(x.shape[1], 128), _CELLS):
        total += (x[rows].T * weights[rows]) @ x[rows]
    return (total + total.T) / 2


def quadratic_forms(x: Floats, matrix: Floats) -> Floats:
    """The diagonal of x @ matrix @ x.T."""
    forms = np.empty(len(x))
    for rows in row_blocks(len(x), min(x.shape[1], 128), _CELLS):
        forms[rows] = np.einsum("ij,ij->j", matrix @ x[rows].T, x[rows].T)
    return forms


def cholesky(information: Floats, penalty: Floats) -> Floats | None:
    """The upper factor of the information plus a diagonal, if that is positive definite."""
    matrix = information.copy()
    matrix.ravel()[:: len(matrix) + 1] += penalty
    factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, overwrite_a=True)
    return None if failed else np.asarray(factor)


def inverse_root(factor: Floats) -> Floats:
    return np.asarray(scipy.linalg.lapack.dtrtri(factor)[0])


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The deviance near `origin`, as deviance - 2 score'd + d' information d.

    For a gaussian model that is exact, so the search never returns to the rows. Deviances
    below `noise` are rounding.
    """

    origin: Floats
    deviance: float
    score: Floats
    information: Floats
    noise: float

    def solve(self, penalty: Floats, _: PenalisedFit | None = None) -> PenalisedFit | None:
        if (factor := cholesky(self.information, penalty)) is None:
            return None
        step = scipy.linalg.lapack.dpotrs(factor, self.score - penalty * self.origin)[0]
        deviance = self.deviance + step @ (self.information @ step - 2 * self.score)
        return PenalisedFit(
            self.origin + step, max(deviance, 0) + self.noise, penalty, factor, self
        )


@dataclass(frozen=True, eq=False)
class PenalisedFit:
    """The minimum of the penalised deviance. `factor` is the Cholesky factor of half its Hessian.

    `rows` and `working` are there if the weights depend on the fit.
    """

    coef: Floats
    deviance: float
    penalty: Floats
    factor: Floats
    quadratic: Quadratic
    rows: PenalisedRows | None = None
    working: Working | None = None
    converged: bool = True

    @cached_property
    def inverse(self) -> Floats:
        root = inverse_root(self.factor)
        return root @ root.T

    @cached_property
    def expected(self) -> PenalisedFit:
        """The same with Fisher's weights, which the degrees of freedom and the covariance use."""
        if self.rows is None or self.working is None or self.rows.likelihood.is_canonical:
            return self
        quadratic = self.rows.expansion(self.quadratic.origin, self.working, self.working.fisher)
        factor = cholesky(quadratic.information, self.penalty)
        return self if factor is None else replace(self, factor=factor, quadratic=quadratic)

    @cached_property
    def edf(self) -> Floats:
        """The effective degrees of freedom of each coefficient."""
        return 1 - column_squares(inverse_root(self.expected.factor).T) * self.penalty


@dataclass(frozen=True, eq=False)
class PenalisedRows:
    """The columns, and what is fitted to them."""

    x: Floats
    likelihood: AdditiveLikelihood
    offset: Floats

    def at(self, coef: Floats) -> Working:
        return Working(self.likelihood, self.x @ coef + self.offset)

    def expansion(
        self, coef: Floats, working: Working, weights: Floats, information: Floats | None = None
    ) -> Quadratic:
        if information is None:
            information = cross_product(self.x, weights) + np.diag(self._ridge)
        score = working.score @ self.x - self._ridge * coef
        noise = 1e-14 * working.deviance + (30 * EPS) ** 2 * float(working.fisher @ working.eta**2)
        return Quadratic(coef, self._deviance(coef, working), score, information, noise + 1e-300)

    def first_expansion(self) -> Quadratic:
        """The least-squares problem of the working response, at a predictor near the data."""
        near = Working(self.likelihood, self.likelihood.start()[0])
        if not np.isfinite(near.deviance):
            raise self._no_start()
        target = near.fisher * (near.eta - self.offset) + near.score
        information = cross_product(self.x, near.fisher) + np.diag(self._ridge)
        return Quadratic(np.zeros(self.x.shape[1]), 0.0, target @ self.x, information, 0.0)

    def valid_start(self, coef: Floats) -> tuple[Floats, Working]:
        """These coefficients if they give valid means, or else those of a constant."""
        if not np.isfinite((working := self.at(coef)).deviance):
            coef = np.linalg.lstsq(self.x, self.likelihood.start()[1] - self.offset)[0]
            if not np.isfinite((working := self.at(coef)).deviance):
                raise self._no_start()
        return coef, working

    def towards(
        self, coef: Floats, working: Working, target: Floats, penalty: Floats
    ) -> tuple[Floats, Working]:
        """Step to `target`, halving until the penalised deviance does not rise."""
        ceiling = (self._deviance(coef, working) + penalty @ coef**2) * (1 + 1e-11)
        for _ in range(_MOST_HALVINGS):
            there = self.at(target)
            if self._deviance(target, there) + penalty @ target**2 <= ceiling:
                return target, there
            target = (coef + target) / 2
        return coef, working

    def solve(self, penalty: Floats, near: PenalisedFit | None) -> PenalisedFit | None:
        """Newton's method, from a solution at other penalties."""
        assert near is not None
        assert near.working is not None
        coef, working = near.quadratic.origin, near.working
        solution, last_move = near.quadratic.solve(penalty), np.inf
        for _ in range(_MOST_STEPS):
            if solution is not None:
                before = coef
                coef, working = self.towards(coef, working, solution.coef, penalty)
            solution = self.expansion(coef, working, working.newton).solve(penalty)
            # Away from the minimum, a link that is not canonical may curve the wrong way.
            solution = solution or self.expansion(coef, working, working.fisher).solve(penalty)
            if solution is None:
                return None
            move = np.abs(self.x @ (solution.coef - coef)).max() / self._unit(working)
            # A small move that no longer shrinks is rounding.
            if move < 2e-8 or last_move / 2 < move < 1e-5:
                if self.likelihood.is_unbounded or np.isfinite(self.at(solution.coef).deviance):
                    return replace(solution, rows=self, working=working)
                break
            if last_move < np.inf and coef is before:
                break
            last_move = move
        # The last coefficients that were tried give valid means, and the next ones may not.
        assert solution is not None
        reached = replace(solution, coef=coef, deviance=working.deviance, converged=False)
        return replace(reached, rows=self, working=working)

    def _unit(self, working: Working) -> float:
        """The predictor has the response's units, unless the link takes a logarithm."""
        return 1.0 if LINKS[self.likelihood.link].limits else float(np.abs(working.eta).max())

    def _deviance(self, coef: Floats, working: Working) -> float:
        return working.deviance + float(self._ridge @ coef**2)

    @cached_property
    def _ridge(self) -> Floats:
        """Too small to move an estimate, but it keeps one finite where the classes separate."""
        likelihood = self.likelihood
        if not np.isin(likelihood.response.y, LINKS[likelihood.link].limits).any():
            return np.zeros(self.x.shape[1])
        return 1e-9 * min(1.0, likelihood.response.w.mean()) * column_squares(self.x) / len(self.x)

    def _no_start(self) -> PcrplsError:
        return PcrplsError(
            f"no coefficients were found that give valid means for the {self.likelihood.family} "
            f"family with the {self.likelihood.link} link. Try another link."
        )
