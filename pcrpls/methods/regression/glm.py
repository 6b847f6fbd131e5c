"""Generalised linear models, by statsmodels' reweighted least squares.

statsmodels takes the steps one at a time, on orthonormal columns. Between steps, one that leaves
the family's range or raises the deviance is halved, which statsmodels does not do. The start and
the stopping rule are R's, so the standard errors agree with R's to the last digits.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from pcrpls.arrays import Bools, Floats, column_squares
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import independent_columns
from pcrpls.methods.regression.families import FAMILIES, LINKS, Response

MOST_STEPS = 100
_TOLERANCE = 1e-8
_MOST_HALVINGS = 40


@dataclass(frozen=True, eq=False)
class GLMEstimate:
    """A fit, in terms of the intercept (if any) and the columns less `x_mean`.

    `kept` marks those that are not aliased; the others have zeros in `coef` and `root`.
    `root @ root.T` is the covariance of `coef` at a dispersion of 1. `last_move` is the largest
    change that the last step made to the linear predictor, and `at_boundary` says that the step
    was cut short by the family's range.
    """

    x_mean: Floats
    kept: Bools
    coef: Floats
    root: Floats
    deviance: float
    pearson: float
    steps: int
    converged: bool
    at_boundary: bool
    last_move: float

    def centred(self, x: Floats) -> Floats:
        """Rows of the model matrix, in the terms of `coef`."""
        ones = np.ones((len(x), len(self.coef) - len(self.x_mean)))
        return np.hstack([ones, x - self.x_mean])


@dataclass(frozen=True, eq=False)
class GLMProblem:
    """The rows of positive weight. `x` has no column for the intercept."""

    x: Floats
    intercept: bool
    response: Response
    offset: Floats
    family: str
    link: str

    def on_columns(self, columns: slice | Bools) -> GLMProblem:
        return replace(self, x=self.x[:, columns])

    def deviance(self, eta: Floats) -> float:
        """The deviance at a linear predictor; infinite where the model does not allow it."""
        family, link, r = FAMILIES[self.family], LINKS[self.link], self.response
        with np.errstate(all="ignore"):
            mu = self.mean(eta)
            deviance = float(r.w @ np.maximum(family.unit_deviance(r.y, mu), 0))
        inside = family.bounds[0] < mu.min() and mu.max() < family.bounds[1]
        allowed = inside and not (link.one_sided and family.bounds[0] == 0 and eta.min() <= 0)
        return deviance if allowed and np.isfinite(deviance) else np.inf

    def mean(self, eta: Floats) -> Floats:
        mu, family = LINKS[self.link].mean(eta), FAMILIES[self.family]
        # A mean that underflows to 0 is still a valid one.
        return np.maximum(mu, 1e-150) if family.counts and LINKS[self.link].limits else mu

    def working(self, eta: Floats) -> tuple[Floats, Floats]:
        """The roots of the working weights, and the working residuals."""
        mu, slope = self.mean(eta), LINKS[self.link].slope(eta)
        slope = np.where(np.abs(slope) < 1e-150, 1e-150, slope)
        root_w = np.abs(slope) * np.sqrt(self.response.w / FAMILIES[self.family].variance(mu))
        return root_w, (self.response.y - mu) / slope

    def orthonormal(self) -> tuple[Floats, Floats, Bools, Floats]:
        """Columns z of unit mean square, x's means, the columns kept, and the map from z's coef."""
        w = self.response.w / self.response.w.sum()
        x_mean = w @ self.x if self.intercept else np.zeros(self.x.shape[1])
        full = np.hstack([np.ones((len(w), int(self.intercept))), self.x - x_mean])
        weighted = np.sqrt(w)[:, None] * full
        raw_norms = np.sqrt(
            column_squares(weighted) + np.pad(x_mean, (int(self.intercept), 0)) ** 2
        )
        kept = independent_columns(weighted, raw_norms, len(w))
        to_coef = np.zeros((len(kept), kept.sum()))
        to_coef[kept] = np.linalg.inv(np.linalg.qr(weighted[:, kept], mode="r"))
        return full @ to_coef, x_mean, kept, to_coef


def estimate(problem: GLMProblem) -> GLMEstimate:
    z, x_mean, kept, to_coef = problem.orthonormal()
    before, coef = _start(problem, z)
    eta = z @ coef + problem.offset
    deviance, steps, at_boundary = problem.deviance(eta), 1, False
    # R adds 0.1 to the deviance here, which would end a fit in small units too soon.
    floor = 0.1 * min(1.0, float(problem.response.w.mean()), deviance)
    converged = not z.size or _is_settled(problem.deviance(before), deviance, floor)
    model = None if converged else _statsmodels(problem, z)
    while not converged and steps < MOST_STEPS:
        before, previous, steps = eta, deviance, steps + 1
        ceiling = previous + _TOLERANCE * (previous + floor)
        proposed = _step(model, coef)
        at_boundary = problem.deviance(z @ proposed + problem.offset) == np.inf
        coef = _shortened(problem, z, coef, proposed, ceiling)
        eta = z @ coef + problem.offset
        deviance = problem.deviance(eta)
        converged = _is_settled(previous, deviance, floor)
    root_w = problem.working(before)[0]
    root = to_coef @ np.linalg.inv(np.linalg.qr(root_w[:, None] * z, mode="r"))
    pearson = float(((root_w * problem.working(eta)[1]) ** 2).sum())
    moved = float(np.abs(eta - before).max())
    return GLMEstimate(
        x_mean, kept, to_coef @ coef, root, deviance, pearson, steps, converged, at_boundary, moved
    )


def null_deviance(problem: GLMProblem) -> float:
    """The deviance of the intercept (if any) and the offset alone."""
    if not problem.intercept:
        deviance = problem.deviance(problem.offset)
        return deviance if np.isfinite(deviance) else np.nan
    if problem.offset.any():
        return estimate(problem.on_columns(slice(0))).deviance
    r = problem.response
    mean = np.full(len(r.y), np.average(r.y, weights=r.w))
    return float(r.w @ np.maximum(FAMILIES[problem.family].unit_deviance(r.y, mean), 0))


def is_separated(problem: GLMProblem) -> bool:
    """Whether some direction improves the fit of some rows for ever, and spoils that of none.

    Then no finite estimate exists (Albert and Anderson, 1984). The test is a linear programme.
    """
    y, limits = problem.response.y, LINKS[problem.link].limits
    if not FAMILIES[problem.family].counts:
        return False
    sides = np.where(np.isin(y, limits), 2 * y - 1, 0)
    z, free = problem.orthonormal()[0], sides != 0
    if not free.any() or not z.size:
        return False
    gains = sides[free, None] * z[free]
    best = scipy.optimize.linprog(
        -gains.sum(axis=0),
        A_ub=-gains,
        b_ub=np.zeros(len(gains)),
        A_eq=z[~free],
        b_eq=np.zeros(len(z) - len(gains)),
        bounds=(-1, 1),
    )
    return best.x is not None and bool((gains @ best.x).max() > 1e-4)


def _is_settled(previous: float, deviance: float, floor: float) -> bool:
    return abs(deviance - previous) <= _TOLERANCE * (deviance + floor)


def _start(problem: GLMProblem, z: Floats) -> tuple[Floats, Floats]:
    """A linear predictor near the data, and the coefficients that best imitate it."""
    r, link = problem.response, LINKS[problem.link].link
    means = FAMILIES[problem.family].start(r)
    with np.errstate(all="ignore"):
        near, level = link(means), link(np.full(len(means), np.average(means, weights=r.w)))
    near = np.where(np.isfinite(near), near, level)
    if np.isfinite(near).all():
        root_w, residuals = problem.working(near)
        target = root_w * (near + residuals - problem.offset)
        coef = np.linalg.lstsq(root_w[:, None] * z, target)[0]
        if np.isfinite(problem.deviance(z @ coef + problem.offset)):
            return near, coef
        # R gives up here. A constant predictor is usually allowed.
        coef = np.linalg.lstsq(z, level - problem.offset)[0]
        if np.isfinite(problem.deviance(z @ coef + problem.offset)):
            return near, coef
    raise PcrplsError(
        f"no coefficients were found that give valid means for the {problem.family} family with "
        f"the {problem.link} link. Try another link."
    )


def _shortened(problem: GLMProblem, z: Floats, old: Floats, new: Floats, ceiling: float) -> Floats:
    for _ in range(_MOST_HALVINGS):
        if problem.deviance(z @ new + problem.offset) <= ceiling:
            return new
        new = (old + new) / 2
    return old


def _statsmodels(problem: GLMProblem, z: Floats) -> Any:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    link = getattr(families.links, LINKS[problem.link].statsmodels)()
    with warnings.catch_warnings():
        # It warns of links that can leave the family's range, which halving takes care of.
        warnings.simplefilter("ignore")
        family = getattr(families, FAMILIES[problem.family].statsmodels)(link)
        r = problem.response
        return GLM(r.y, z, family, problem.offset, var_weights=r.w, hasconst=problem.intercept)


def _step(model: Any, coef: Floats) -> Floats:
    with warnings.catch_warnings():
        # Its warnings are about a step that may yet be halved. The final fit is checked instead.
        warnings.simplefilter("ignore")
        return np.asarray(model.fit(coef, maxiter=1, scale=1.0, wls_method="qr").params)
