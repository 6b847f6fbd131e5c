"""Local scoring, with the backfitting equations solved at once.

The predictor is X b plus a nonlinear curve for each smooth term, whose polynomial part is in X.
Backfitting ends where each curve is the smooth of what the others leave, less its polynomial, and
b is least squares on what the curves leave. The curves have few coefficients, so these linear
equations are solved directly, and closely related predictors cost no more than unrelated ones.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import scipy

from pcrpls.arrays import Floats, column_squares
from pcrpls.errors import PcrplsError
from pcrpls.methods.regression import glm
from pcrpls.methods.regression.glm import GLMEstimate
from pcrpls.methods.regression.glm_problem import GLMProblem
from pcrpls.methods.smoothing.backfitting.smoothers import LocalTerm, SplineTerm
from pcrpls.methods.smoothing.loess.interpolated import InterpolatedSurface

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_STEPS = 100
# All the curves together. A spline has about 200 at most, and `lo` 10 to 20 over its span.
MOST_COEFFICIENTS = 5000
# Of the weighted sum of squares of a step, relative to the deviance.
_TOLERANCE = 1e-13
_MOST_HALVINGS = 40


@dataclass(frozen=True, eq=False)
class NonlinearPart:
    """What a smooth term adds to its polynomial, as a function of the model matrix's `column`.

    `score` is the rise in Pearson's statistic when it is dropped and b alone is fitted again.
    """

    name: str
    column: int
    curve: InterpolatedSurface
    df: float
    score: float


@dataclass(frozen=True, eq=False)
class BackfitEstimate:
    """The parametric part, as a `glm` has it, and the curves.

    `sequential` has the sum of squares that each coefficient adds in turn, in the last step's
    regression. `unexplained` is the variance of the residuals over that of the response.
    """

    linear: GLMEstimate
    parts: tuple[NonlinearPart, ...]
    sequential: Floats
    unexplained: float

    @property
    def df(self) -> float:
        return float(self.linear.kept.sum() + sum(part.df for part in self.parts))

    def predictor(self, x: Floats) -> Floats:
        """The additive predictor, without an offset."""
        curves = (part.curve(x[:, [part.column]]) for part in self.parts)
        return sum(curves, self.linear.centred(x) @ self.linear.coef)

    def variance(self, x: Floats) -> Floats:
        """Its variance at a dispersion of 1, with the parts taken as independent (Hastie, 1992)."""
        curves = (part.curve.variance(x[:, [part.column]]) for part in self.parts)
        return sum(curves, column_squares((self.linear.centred(x) @ self.linear.root).T))


class _Term:
    """A smooth term on the training rows."""

    def __init__(self, term: SplineTerm | LocalTerm, x: Floats) -> None:
        self.name, self.column, x = term.name, term.column, x[:, term.column]
        with self.named():
            self.smoother = smoother = term.smoother(x)
        self.basis, self.powers = smoother.basis(x), smoother.powers()
        rows = np.arange(len(x))
        self.pooling = scipy.sparse.csr_array((np.ones(len(x)), (smoother.place, rows)))

    @contextmanager
    def named(self) -> Iterator[None]:
        try:
            yield
        except PcrplsError as error:
            raise PcrplsError(f"in {self.name}, {error}") from None


class _WeightedTerm:
    """A term's smoother at the working weights w, less the polynomial that it leaves alone."""

    def __init__(self, term: _Term, w: Floats) -> None:
        self.term, self.summing = term, (term.pooling * w).tocsr()
        with term.named():
            self.matrix = term.smoother.matrix(term.pooling @ w)
        self.df = self.matrix.trace - term.smoother.degree - 1
        q, r = np.linalg.qr(np.sqrt(w)[:, None] * (term.basis @ term.powers))
        # From a curve's coefficients to those of its least-squares polynomial.
        polynomial = term.powers @ np.linalg.solve(r, (q.T * np.sqrt(w)) @ term.basis)
        self.removal = np.eye(len(polynomial)) - polynomial

    def __call__(self, columns: Floats | csr_array) -> Floats:
        """The coefficients of the nonlinear part of each column's smooth."""
        inner = self.matrix.right @ (self.summing @ columns)
        inner = inner if isinstance(inner, np.ndarray) else inner.toarray()
        return np.asarray(self.removal @ (self.matrix.left @ inner))

    def part(self, coef: Floats, score: float) -> NonlinearPart:
        term, smoother = self.term, self.term.smoother
        at_knots, everywhere = smoother.at_knots(), np.array([-np.inf, np.inf])
        change = at_knots @ self.removal
        covariance = change @ self.matrix.covariance @ change.T
        curve = InterpolatedSurface.of(smoother.knots, everywhere, at_knots @ coef, covariance)
        return NonlinearPart(term.name, term.column, curve, self.df, score)


class _Step:
    """The additive fit of the working response z, with the roots `root_w` of its weights."""

    def __init__(self, x: Floats, terms: list[_Term], z: Floats, root_w: Floats) -> None:
        self.q, self.r = np.linalg.qr(root_w[:, None] * x)
        self.terms = [_WeightedTerm(term, root_w**2) for term in terms]
        if (df := x.shape[1] + sum(term.df for term in self.terms)) > len(z) + 1e-6:
            raise PcrplsError(
                f"the terms have {df:.4g} degrees of freedom together, and there are only {len(z)} "
                "rows. Use fewer terms, a smaller df, or a larger span."
            )
        basis = scipy.sparse.hstack([term.basis for term in terms], format="csr")
        edges = np.cumsum([0] + [term.basis.shape[1] for term in terms])
        self.places = [slice(*pair) for pair in pairwise(edges)]
        # With b eliminated, each curve smooths (I - P)(z - all curves) + itself, for P the
        # projection on X.
        orthonormal, along = self.q / root_w[:, None], (self.q.T * root_w) @ basis
        left = z - orthonormal @ (self.q.T @ (root_w * z))
        system, target = np.empty((edges[-1], edges[-1])), np.empty(edges[-1])
        for term, place in zip(self.terms, self.places, strict=True):
            system[place] = term(basis)
            system[place, place] = np.eye(place.stop - place.start)
            system[place] -= term(orthonormal) @ along
            target[place] = term(left)
        self.curves = np.linalg.solve(system, target)
        nonlinear = basis @ self.curves
        self.effects = self.q.T @ (root_w * (z - nonlinear))
        self.coef = np.linalg.solve(self.r, self.effects)
        self.fitted = x @ self.coef + nonlinear
        self.root_w, self.residuals = root_w, root_w * (z - self.fitted)

    def parts(self) -> Iterator[NonlinearPart]:
        for weighted, place in zip(self.terms, self.places, strict=True):
            curve = self.root_w * (weighted.term.basis @ self.curves[place])
            curve -= self.q @ (self.q.T @ curve)
            yield weighted.part(self.curves[place], float(curve @ (curve + 2 * self.residuals)))


def backfit(problem: GLMProblem, smooths: Sequence[SplineTerm | LocalTerm]) -> BackfitEstimate:
    """Fit the model, starting from that in which every smooth term is its polynomial."""
    terms = [_Term(term, problem.x) for term in smooths]
    if (size := sum(term.basis.shape[1] for term in terms)) > MOST_COEFFICIENTS:
        raise PcrplsError(
            f"the smooth terms have {size:,} coefficients together, and the limit is "
            f"{MOST_COEFFICIENTS:,}. Use fewer terms, or larger spans."
        )
    start = glm.estimate(problem)
    x = start.centred(problem.x)[:, start.kept]
    eta, steps, converged = x @ start.coef[start.kept] + problem.offset, 0, False
    while not converged and steps < MOST_STEPS:
        root_w, residuals = problem.working(eta)
        step = _Step(x, terms, eta - problem.offset + residuals, root_w)
        move, steps = step.fitted + problem.offset - eta, steps + 1
        shares = (0.5**k for k in range(_MOST_HALVINGS))
        share = next((s for s in shares if problem.deviance(eta + s * move) < np.inf), 0.0)
        eta = eta + share * move
        change = np.square(root_w * move).sum()
        noise = 1e-24 * np.square(root_w * eta).sum()
        settled = share == 1 and change <= _TOLERANCE * problem.deviance(eta) + noise
        converged = settled or (problem.family, problem.link) == ("gaussian", "identity")
    if share < 1:
        raise PcrplsError(
            f"no fit was found with valid means for the {problem.family} family and the "
            f"{problem.link} link. Try another link, or fewer degrees of freedom."
        )
    kept = start.kept
    (coef, sequential), root = np.zeros((2, len(kept))), np.zeros((len(kept), kept.sum()))
    coef[kept], sequential[kept], root[kept] = step.coef, step.effects**2, np.linalg.inv(step.r)
    root_w, residuals = problem.working(eta)
    deviance, pearson = problem.deviance(eta), float(np.square(root_w * residuals).sum())
    # The start's last move still tells whether the linear parts separate the response.
    ending = steps, converged, False, start.last_move
    linear = GLMEstimate(start.x_mean, kept, coef, root, deviance, pearson, *ending)
    unexplained = problem.response.unexplained(problem.mean(eta))
    return BackfitEstimate(linear, tuple(step.parts()), sequential, unexplained)
