"""Whether a smooth is needed, and whether its basis is large enough."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import Bools, Floats, divide_or_zero
from pcrpls.methods.smoothing.additive.fitting import PenalisedFit

# The check of a basis looks at no more rows than this.
_CHECKED_ROWS = 20_000


class TermTest(NamedTuple):
    """A chi-squared statistic, the degrees of freedom that it is referred to, and its p-value."""

    statistic: float
    df: float
    pvalue: float


def mixture_tail(weights: Floats, x: float, df_resid: float | None) -> float:
    """P(sum of weights times chi-squares on 1 df > x), where x is over an estimated scale.

    The moment generating function is inverted along rays from its saddle point, which keeps the
    relative accuracy far into the tail.
    """
    if not np.isfinite(x) or x <= 1e-12 * weights.max():
        return np.nan if np.isnan(x) else float(x < np.inf)
    count = len(weights)
    x, (weights, df) = x / weights.max(), np.unique(weights / weights.max(), return_counts=True)
    if df_resid is not None:
        weights, df, x = np.append(weights, -x / df_resid), np.append(df, df_resid), 0.0

    def exponent(s: Floats) -> Floats:
        return np.asarray(-np.log(1 - 2 * np.outer(s, weights)) @ df / 2 - s * x)

    # Below the mean, the path passes left of the pole at 0, and gives the other tail.
    is_upper = x >= weights @ df
    pole = 0.5 if is_upper else 0.5 / weights.min() if df_resid else -np.inf
    sizes = np.exp(np.arange(-12, 35, 0.125))
    candidates = np.sign(pole) * sizes / (1 + sizes / abs(pole) * (1 + 1e-9))
    saddle = candidates[(exponent(candidates) - np.log(abs(candidates))).argmin()]
    # A tilt damps the oscillation, but with many weights it would come near a large pole.
    spacing, angle = 0.05, np.pi / 2 - min(0.37, np.sqrt(2 / count))
    reach = min(abs(saddle), abs(pole - saddle))
    along = reach * np.exp(np.arange(-26, 52, spacing) + 1j * angle)
    total = (np.exp(exponent(saddle + along)) * along / (saddle + along)).imag.sum()
    return float(np.clip(total * spacing / np.pi + (not is_upper), 0, 1))


def wald_test(values: Floats, root: Floats, rank: float, df_resid: float | None) -> TermTest:
    """Wood's (2013a) test that a smooth is 0, with a pseudo-inverse of fractional rank.

    `values` are the smooth's, in orthonormal coordinates, with the covariance root @ root.T.
    """
    vectors, sd, _ = np.linalg.svd(root, full_matrices=False)
    available = int((sd > 1e-7 * sd[0]).sum())
    if not available:
        return TermTest(np.nan, rank, np.nan)
    z = (values @ (vectors * np.where(vectors[0] < 0, -1, 1)))[:available] / sd[:available]
    rank = min(rank, available)
    whole, part = int(rank), rank % 1
    if not whole or not part:
        whole = max(whole, 1)
        statistic = float(z[:whole] @ z[:whole])
        return TermTest(statistic, whole, mixture_tail(np.ones(whole), statistic, df_resid))
    square = float(z[:whole] @ z[:whole] + part * z[whole] ** 2)
    cross = float(np.sqrt(2 * part * (1 - part)) * z[whole - 1] * z[whole])
    larger = (1 + part + np.sqrt(1 - part**2)) / 2
    weights = np.append(np.ones(whole - 1), [larger, 1 + part - larger])
    # The sign of the cross term is that of an eigenvector, which is arbitrary.
    tails = [mixture_tail(weights, square + sign * cross, df_resid) for sign in (1, -1)]
    return TermTest(square + cross, rank, float(np.mean(tails)))


def variance_test(
    own: Bools, random: Bools, solution: PenalisedFit, scale: float, df_resid: float | None
) -> TermTest:
    """Wood's (2013b) test of a smooth that its penalty can shrink to 0.

    The coefficients marked `random` are other random effects, which add to the response's variance.
    """
    information, penalty, rest = solution.quadratic.information, solution.penalty, ~own & ~random
    marginal = information + information[:, random] / penalty[random] @ information[random]
    hessian, inverse = marginal + np.diag(penalty), solution.inverse[own]
    unit = 1 / np.sqrt(hessian.diagonal()[rest])
    between = unit[:, None] * hessian[np.ix_(rest, own)]
    others = hessian[np.ix_(rest, rest)] * np.outer(unit, unit)
    precision = hessian[np.ix_(own, own)] - between.T @ np.linalg.solve(others, between)
    values, vectors = np.linalg.eigh(precision)
    root = vectors * np.sqrt(np.maximum(values, 0))
    weights = np.linalg.eigvalsh(root.T @ inverse @ marginal @ inverse.T @ root)
    if not len(weights := weights[weights > 1e-10 * weights[-1]]):
        return TermTest(np.nan, 0, np.nan)
    statistic = float(((solution.coef[own] @ root) ** 2).sum() / scale)
    return TermTest(statistic, len(weights), mixture_tail(weights, statistic, df_resid))


def leftover_pattern(inputs: Floats, size: int, residuals: Floats, by: Floats) -> float:
    """The p-value of an F test for structure that a basis of this size left in the residuals.

    The covariates are cut into about three cells for each function. Each cell gets its own
    multiple of `by`, which is what the smooth is multiplied by on the residuals' scale.
    """
    rows = np.flatnonzero(by)
    rows = rows[:: -(-len(rows) // _CHECKED_ROWS) or 1]
    inputs, residuals, by = inputs[rows], residuals[rows], by[rows]
    cuts = int(min(3 * size, len(rows) / 3) ** (1 / inputs.shape[1]) + 0.5)
    if cuts < 2:
        return np.nan
    cell = np.zeros(len(rows), np.intp)
    for column in inputs.T:
        edges = np.sort(column)[len(rows) * np.arange(1, cuts) // cuts]
        cell = cell * cuts + np.searchsorted(edges, column, side="right")
    squares = np.bincount(cell, by**2)
    explained = divide_or_zero(np.bincount(cell, by * residuals) ** 2, squares).sum()
    cells, left = np.count_nonzero(squares), residuals @ residuals - explained
    if cells < 2 or cells >= len(rows) or left <= 0:
        return np.nan
    ratio = explained / cells / (left / (len(rows) - cells))
    return float(scipy.special.fdtrc(cells, len(rows) - cells, ratio))
