"""GCV, UBRE and REML, with their derivatives in the log smoothing parameters (Wood, 2011).

Each is written on the scale of a deviance, so that one tolerance serves them all. Below, S_j is a
penalty times its sp, H is the information plus their sum, and b_j = -H^-1 S_j b is how the
coefficients move with log sp_j.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.methods.regression.families import FAMILIES
from pcrpls.methods.smoothing.additive.fitting import PenalisedFit, cross_product, quadratic_forms
from pcrpls.methods.smoothing.additive.likelihood import AdditiveLikelihood, Weights


class Derivatives(NamedTuple):
    """With respect to the log smoothing parameters."""

    gradient: Floats
    hessian: Floats


class Sensitivity:
    """How a solution moves with the log sp of the penalties `each` (m, p).

    Gradients are exact. Unless `exact`, Hessians leave out terms that cost a pass over the rows
    for each penalty, and that fade as the rows grow.
    """

    def __init__(self, solution: PenalisedFit, each: Floats, exact: bool) -> None:
        self.solution, self.each, self._exact = solution, each, exact
        self.moves = -(each * solution.coef) @ solution.inverse
        self._x = None if solution.rows is None else solution.rows.x
        self._eta_moves = None if self._x is None else self.moves @ self._x.T

    def deviance(self) -> Derivatives:
        s = self.solution
        gradient, hessian = self._along(-2 * s.penalty * s.coef)
        return Derivatives(
            gradient, hessian + 2 * self.moves @ s.quadratic.information @ self.moves.T
        )

    def penalised_deviance(self) -> Derivatives:
        pulls = self.each * self.solution.coef
        gradient = pulls @ self.solution.coef
        return Derivatives(gradient, np.diag(gradient) + 2 * pulls @ self.moves.T)

    def log_determinant(self) -> Derivatives:
        """Of H, with Newton's weights."""
        v, working = self.solution.inverse, self.solution.working
        weights = working.newton_changes if working else None
        gradient, hessian = self._trace(v, weights)
        hessian -= self._pairs(v, v, self._reweighted(weights))[0]
        return Derivatives(gradient, hessian)

    def edf(self) -> Derivatives:
        """Of p - tr(H^-1 S), with Fisher's weights."""
        v, working = self.solution.expected.inverse, self.solution.working
        weights = working.fisher_changes if working else None
        middle, changes = (v * self.solution.penalty) @ v, self._reweighted(weights)
        gradient, hessian = self._trace(middle, weights)
        own = self.each @ v.diagonal()
        half = self._pairs(v, v, changes)[1] - self._pairs(v, middle, changes)[0]
        return Derivatives(gradient - own, hessian - np.diag(own) + half + half.T)

    def _along(self, c: Floats) -> Derivatives:
        """Of c'b, for a fixed c."""
        gradient, back = self.moves @ c, self.solution.inverse @ c
        half = (self.each * back) @ self.moves.T
        hessian = np.diag(gradient) - half - half.T
        if (working := self.solution.working) is not None and self._x is not None:
            hessian -= self._squares(self._x @ back * working.newton_changes.first)
        return Derivatives(gradient, hessian)

    def _trace(self, matrix: Floats, weights: Weights | None) -> Derivatives:
        """Of tr(matrix H), for a fixed matrix."""
        own = self.each @ matrix.diagonal()
        if weights is None or self._x is None:
            return Derivatives(own, np.diag(own))
        forms = quadratic_forms(self._x, matrix)
        gradient, hessian = self._along((forms * weights.first) @ self._x)
        hessian += np.diag(own) + self._squares(forms * weights.second)
        return Derivatives(own + gradient, hessian)

    def _squares(self, weights: Floats) -> Floats:
        assert self._eta_moves is not None
        return (self._eta_moves * weights) @ self._eta_moves.T

    def _reweighted(self, weights: Weights | None) -> Floats | None:
        """How the information moves (m, p, p)."""
        if weights is None or self._x is None or self._eta_moves is None or not self._exact:
            return None
        return np.array([cross_product(self._x, weights.first * e) for e in self._eta_moves])

    def _pairs(self, a: Floats, b: Floats, changes: Floats | None) -> tuple[Floats, Floats]:
        """tr(H_j a H_k b) and tr(S_j a H_k b), where H_j is S_j plus its entry of `changes`."""
        plain = self.each @ (a * b) @ self.each.T
        if changes is None:
            return plain, plain
        between = a @ changes @ b
        mixed = self.each @ between.diagonal(axis1=1, axis2=2).T
        both = changes.reshape(len(changes), -1) @ between.reshape(len(changes), -1).T
        return plain + mixed + mixed.T + both, plain + mixed


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    """What the smoothing parameters minimise."""

    likelihood: AdditiveLikelihood

    @property
    def rows(self) -> int:
        return len(self.likelihood.response.y)

    @abstractmethod
    def value(self, solution: PenalisedFit) -> float: ...

    @abstractmethod
    def derivatives(self, sensitivity: Sensitivity) -> Derivatives: ...

    @abstractmethod
    def reported(self, value: float) -> float:
        """A value on the scale that mgcv prints."""


class GCV(Criterion):
    """n log of n deviance / (n - edf)^2."""

    def value(self, solution: PenalisedFit) -> float:
        n, left = self.rows, self.rows - solution.edf.sum()
        return float(n * np.log(n * solution.deviance / left**2)) if left > 0 else np.inf

    def derivatives(self, sensitivity: Sensitivity) -> Derivatives:
        n, solution = self.rows, sensitivity.solution
        d, dd = (part / solution.deviance for part in sensitivity.deviance())
        t, tt = (part / (n - solution.edf.sum()) for part in sensitivity.edf())
        return Derivatives(n * (d + 2 * t), n * (dd - np.outer(d, d) + 2 * (tt + np.outer(t, t))))

    def reported(self, value: float) -> float:
        return float(np.exp(value / self.rows))


class UBRE(Criterion):
    """The deviance plus twice the edf, for a known scale of 1."""

    def value(self, solution: PenalisedFit) -> float:
        return float(solution.deviance + 2 * solution.edf.sum())

    def derivatives(self, sensitivity: Sensitivity) -> Derivatives:
        (d, dd), (t, tt) = sensitivity.deviance(), sensitivity.edf()
        return Derivatives(d + 2 * t, dd + 2 * tt)

    def reported(self, value: float) -> float:
        return value / self.rows - 1


@dataclass(frozen=True, eq=False)
class REML(Criterion):
    """-2 times Laplace's approximation to the log restricted likelihood, at its best scale."""

    log_volume: float = 0.0

    def value(self, solution: PenalisedFit) -> float:
        penalty, scale = solution.penalty, self.scale(solution)[0]
        determinants = (
            2 * np.log(solution.factor.diagonal()).sum() - np.log(penalty[penalty > 0]).sum()
        )
        unpenalised = np.count_nonzero(penalty == 0) * np.log(2 * np.pi * scale)
        fit = _penalised_deviance(solution) / scale + self.likelihood.saturated(scale)[0]
        return float(fit + determinants - unpenalised)

    def derivatives(self, sensitivity: Sensitivity) -> Derivatives:
        penalty = sensitivity.solution.penalty
        scale, curvature = self.scale(sensitivity.solution)
        d, dd = (part / scale for part in sensitivity.penalised_deviance())
        h, hh = sensitivity.log_determinant()
        shares = sensitivity.each[:, penalty > 0] / penalty[penalty > 0]
        s = shares.sum(axis=1)
        hessian = dd - np.outer(d, d) / curvature + hh - np.diag(s) + shares @ shares.T
        return Derivatives(d + h - s, hessian)

    def reported(self, value: float) -> float:
        return value / 2 - self.log_volume

    def scale(self, solution: PenalisedFit) -> tuple[float, float]:
        """The best scale, and the criterion's second derivative in its logarithm."""
        if not FAMILIES[self.likelihood.family].free_dispersion:
            return 1.0, np.inf
        total, unpenalised = _penalised_deviance(solution), int((solution.penalty == 0).sum())
        scale = total / max(self.rows - unpenalised, 1)
        for _ in range(50):
            _, first, second = self.likelihood.saturated(scale)
            step = (total / scale + unpenalised - first) / (curvature := total / scale + second)
            if abs(step) < 1e-11:
                break
            scale *= np.exp(np.clip(step, -1, 1))
        return scale, curvature


def _penalised_deviance(solution: PenalisedFit) -> float:
    return float(solution.deviance + solution.penalty @ solution.coef**2)
