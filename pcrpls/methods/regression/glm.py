"""Generalised linear models, by iteratively reweighted least squares.

Each iteration is one pass over the rows. It regresses the working residuals on the columns, which
gives the change of the coefficients. A step that leaves the family's range or raises the deviance
is halved. The start and the stopping rule are R's, so the standard errors agree with R's to the
last digits.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from pcrpls.arrays import Bools, Floats, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import independent_columns, triangle
from pcrpls.linalg.reduction import Triangular
from pcrpls.methods.regression.families import LINKS, family_named
from pcrpls.methods.regression.glm_problem import GLMProblem, GLMRows

MOST_STEPS = 100
_TOLERANCE = 1e-8
_MOST_HALVINGS = 40
# A step that promised this share of the deviance, and gained nothing, has not found the maximum.
_STALLED = 1e-3


@dataclass(frozen=True, eq=False)
class GLMEstimate:
    """A fit, in terms of the intercept (if any) and the columns less `x_mean`.

    `kept` marks those that are not aliased; the others have zeros in `coef` and `root`.
    `root @ root.T` is the covariance of `coef` at a dispersion of 1. As in R, it has the working
    weights from `before` the last step. `at_boundary` says that the family's range cut that step
    short. `last_move` is the largest share of its working residual that the step gave to a row at
    a limit of the range: see `separation`.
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
    before: Floats | None = None

    def centred(self, x: Floats) -> Floats:
        """Rows of the model matrix, in the terms of `coef`."""
        ones = np.ones((len(x), len(self.coef) - len(self.x_mean)))
        return np.hstack([ones, x - self.x_mean])

    def uncentred(self, values: Floats) -> Floats:
        """`coef` or `root`, for the columns as they are in the data."""
        values = values.copy()
        if len(values) > len(self.x_mean):
            values[0] -= self.x_mean @ values[1:]
        return values


@dataclass(frozen=True, eq=False)
class _Visit:
    """What a pass finds: the deviance and, if asked for, the regression that gives a step."""

    deviance: float
    regression: Triangular | None = None

    def __add__(self, other: _Visit) -> _Visit:
        both = self.regression and other.regression and self.regression + other.regression
        return _Visit(self.deviance + other.deviance, both)

    @property
    def r(self) -> Floats:
        assert self.regression is not None
        return self.regression.r


@dataclass(frozen=True)
class _LastStep:
    pearson: float
    move: float

    def __add__(self, other: _LastStep) -> _LastStep:
        return _LastStep(self.pearson + other.pearson, max(self.move, other.move))


def estimate(rows: GLMRows, start: Floats | None = None) -> GLMEstimate:
    """The maximum of the likelihood. `start` has coefficients in the terms of the data.

    If the iterations fail from there, they are tried from the usual start too.
    """
    found = _attempted(rows, start)
    if start is not None and (found.at_boundary or not found.converged):
        with suppress(PcrplsError):
            return min(_attempted(rows, None), found, key=lambda fit: fit.deviance)
    return found


def _attempted(rows: GLMRows, start: Floats | None) -> GLMEstimate:
    try:
        with np.errstate(over="ignore"):
            return _iterated(rows, start)
    except np.linalg.LinAlgError:
        raise PcrplsError(
            f"the fit diverged for the {rows.family} family with the {rows.link} link: its working "
            "weights vanished. Try start, or another link."
        ) from None


def _iterated(rows: GLMRows, start: Floats | None) -> GLMEstimate:
    totals = rows.totals
    x_mean = totals.x / totals.weight * rows.intercept
    kept, coef, here, first = _start(rows, x_mean, start)

    def visit(coef: Floats, regress: bool = True) -> _Visit:
        return rows.total(partial(_visit, x_mean, coef, kept if regress else None))

    # R adds 0.1 to the deviance in its test, which would end a fit in small units too soon.
    mean_weight = totals.weight / totals.nobs
    floor = 0.1 * min(1.0, mean_weight, here.deviance)
    steps, share, at_boundary, before, r = int(start is None), 1.0, False, None, here.r
    converged = not kept.any() or _is_settled(first, here.deviance, floor)
    while not converged and steps < MOST_STEPS:
        here = here if here.regression else visit(coef)
        before, previous, r, steps = coef, here.deviance, here.r, steps + 1
        step, slack = _solved(r, kept), _TOLERANCE * (previous + floor)
        promised = float(r[:-1, -1] @ r[:-1, -1])
        # A step that promises to be the last needs no regression after it.
        here, share = visit(coef + step, regress=promised > slack), 1.0
        at_boundary = here.deviance == np.inf
        while here.deviance > previous + slack and share:
            share = share / 2 if share > 2.0**-_MOST_HALVINGS else 0
            here = visit(before + share * step, regress=False)
        coef = before + share * step
        converged = _is_settled(previous, here.deviance, floor)
        # Far from the data, means are rounded to their limits, and the deviance is flat.
        if converged and not at_boundary and promised > _STALLED * (previous + mean_weight):
            converged = not family_named(rows.family).counts
            break
    root = np.zeros((len(kept), kept.sum()))
    root[kept] = np.linalg.inv(r[:-1, :-1])
    last = rows.total(partial(_last_step, x_mean, coef if before is None else before, coef))
    move = last.move / share if share else np.inf
    ending = steps, converged, at_boundary, move, before
    return GLMEstimate(x_mean, kept, coef, root, here.deviance, last.pearson, *ending)


def null_deviance(rows: GLMRows) -> float:
    """The deviance of the intercept (if any) and the offset alone."""
    totals = rows.totals
    if rows.intercept and totals.offsets:
        return estimate(rows.on_columns(slice(0))).deviance
    deviance = rows.total(partial(_null_deviance, totals.y / totals.weight))
    return deviance if np.isfinite(deviance) else np.nan


def log_likelihood(rows: GLMRows, found: GLMEstimate) -> float:
    """R's log-likelihood at a fit. A quasi family has none, and gives NaN."""
    return rows.total(partial(_log_likelihood, found, found.deviance / rows.totals.size))


def _is_settled(previous: float, deviance: float, floor: float) -> bool:
    return abs(deviance - previous) <= _TOLERANCE * (deviance + floor)


def _solved(r: Floats, kept: Bools) -> Floats:
    """The coefficients of a regression, from the factor of the columns `kept` and the response."""
    coef = np.zeros(len(kept))
    coef[kept] = np.linalg.solve(r[:-1, :-1], r[:-1, -1])
    return coef


def _start(
    rows: GLMRows, x_mean: Floats, given: Floats | None
) -> tuple[Bools, Floats, _Visit, float]:
    """The columns to keep, the first coefficients, a visit there, and the deviance before it."""
    every = np.ones(rows.intercept + len(x_mean), bool)
    with np.errstate(all="ignore"):
        level = LINKS[rows.link].link(np.array([rows.totals.start / rows.totals.weight]))[0]
    if given is None:
        near = rows.total(partial(_near_the_data, x_mean, level))
    else:
        coef = given.copy()
        coef[: rows.intercept] += x_mean @ given[rows.intercept :]
        near = rows.total(partial(_visit, x_mean, coef, every))
    if near.regression is not None:
        kept = _independent(rows, x_mean, near.r)
        if given is not None and kept.all():
            return kept, coef, near, np.inf
        if not kept.all():
            # Uneven working weights must not be the only reason to give up a column.
            kept = _independent(rows, x_mean, rows.total(partial(_constant, x_mean, 0, True)).r)

        def imitating(r: Floats, target: Floats) -> tuple[Floats, _Visit]:
            coef = _solved(triangle(np.column_stack([r[:, :-1][:, kept], target])), kept)
            return coef, rows.total(partial(_visit, x_mean, coef, kept))

        coef, here = imitating(near.r, near.r[:, -1] if given is None else near.r[:, :-1] @ coef)
        if here.regression is None and np.isfinite(level):
            # R gives up here. A constant predictor is usually allowed.
            r = rows.total(partial(_constant, x_mean, level, False)).r
            coef, here = imitating(r, r[:, -1])
        if here.regression is not None:
            return kept, coef, here, near.deviance if given is None else np.inf
    model = f"valid means for the {rows.family} family with the {rows.link} link"
    if given is not None:
        raise PcrplsError(f"start does not give {model}. Change it, or leave it out.")
    raise PcrplsError(f"no coefficients were found that give {model}. Try start, or another link.")


def _independent(rows: GLMRows, x_mean: Floats, r: Floats) -> Bools:
    """The columns that are not aliased, from the factor of all of them and a response."""
    x = r[:, :-1]
    raw = x + x[:, :1] * np.pad(x_mean, (int(rows.intercept), 0))
    return independent_columns(x, np.sqrt(column_squares(raw)), min(rows.totals.nobs, len(x)))


def _visit(x_mean: Floats, coef: Floats, kept: Bools | None, part: GLMProblem) -> _Visit:
    eta = part.linear(x_mean, coef)
    deviance = part.deviance(eta)
    if kept is None or deviance == np.inf:
        return _Visit(deviance)
    return _Visit(deviance, part.regression(x_mean, kept, *part.working(eta)))


def _near_the_data(x_mean: Floats, level: float, part: GLMProblem) -> _Visit:
    """The regression that best imitates a linear predictor near the responses."""
    with np.errstate(all="ignore"):
        eta = LINKS[part.link].link(part.distribution.start(part.response))
    eta = np.where(np.isfinite(eta), eta, level)
    if not np.isfinite(eta).all():
        return _Visit(np.inf)
    (root_w, residuals), every = part.working(eta), np.ones(part.intercept + len(x_mean), bool)
    regression = part.regression(x_mean, every, root_w, eta + residuals - part.offset)
    return _Visit(part.deviance(eta), regression)


def _constant(x_mean: Floats, level: float, weighted: bool, part: GLMProblem) -> Triangular:
    """The regression that best imitates a constant linear predictor, with prior weights or none."""
    every = np.ones(part.intercept + len(x_mean), bool)
    root_w = np.sqrt(part.response.w) if weighted else np.ones(len(part.x))
    return part.regression(x_mean, every, root_w, level - part.offset)


def _last_step(x_mean: Floats, before: Floats, coef: Floats, part: GLMProblem) -> _LastStep:
    old, new = part.linear(x_mean, before), part.linear(x_mean, coef)
    root_w, residuals = part.working(old)
    pearson = root_w * part.working(new)[1]
    moves = divide_or_zero(new - old, residuals) * np.abs(part.sides)
    return _LastStep(float(pearson @ pearson), float(moves.max()))


def _null_deviance(mean: float, part: GLMProblem) -> float:
    if not part.intercept:
        return part.deviance(part.offset)
    r = part.response
    return float(r.w @ np.maximum(part.distribution.unit_deviance(r.y, np.full(len(r.y), mean)), 0))


def _log_likelihood(found: GLMEstimate, dispersion: float, part: GLMProblem) -> float:
    family, r = part.distribution, part.response
    if family.log_likelihood is None:
        return np.nan
    mu = part.mean(part.linear(found.x_mean, found.coef))
    with np.errstate(all="ignore"):
        # A part is given its share of the deviance, so that all use the same dispersion.
        return family.log_likelihood(r, mu, np.float64(dispersion * family.size(r)))
