"""Whether a generalised linear model has no finite estimate (Albert and Anderson, 1984).

That is so if some direction improves the fit of some rows for ever, and spoils that of none.
"""

from __future__ import annotations

import numpy as np
import scipy

from pcrpls.arrays import Floats, column_squares
from pcrpls.linalg.decompose import independent_columns, triangle
from pcrpls.methods.regression.glm import GLMEstimate
from pcrpls.methods.regression.glm_problem import GLMProblem

# So many of the rows that a direction spoils most join the linear programme in each round.
_ROWS_A_ROUND = 500


def may_be_separated(found: GLMEstimate) -> bool:
    """False proves that the estimate is finite, at no cost.

    What a step leaves of the weighted working residuals is orthogonal to the columns. If that
    still has each row's sign, no direction can serve all the rows (Stiemke's lemma). A sign is
    lost at a share of 1; the rest is a margin for rounding.
    """
    return found.last_move > 0.1


def is_separated(problem: GLMProblem) -> bool:
    """The exact test: a linear programme, on as few of the rows as settle it."""
    sides = problem.sides
    if not sides.any() or not (z := orthonormal(problem)).size:
        return False
    objective, chosen = sides @ z, np.zeros(len(z), bool)
    while True:
        free = chosen & (sides != 0)
        fixed = z[chosen & ~free]
        direction = scipy.optimize.linprog(
            -objective,
            A_ub=-sides[free, None] * z[free],
            b_ub=np.zeros(free.sum()),
            A_eq=fixed,
            b_eq=np.zeros(len(fixed)),
            bounds=(-1, 1),
        ).x
        if direction is None:
            return False
        moves = z @ direction
        gains = np.where(sides != 0, sides * moves, -np.abs(moves))
        spoilt = np.flatnonzero((gains < -1e-7) & ~chosen)
        if not len(spoilt):
            return bool(gains.max() > 1e-4)
        chosen[spoilt[np.argsort(gains[spoilt])[:_ROWS_A_ROUND]]] = True


def orthonormal(problem: GLMProblem) -> Floats:
    """Columns of unit mean square that span the model's."""
    totals, first = problem.totals, int(problem.intercept)
    x_mean, n = totals.x / totals.weight * first, totals.nobs
    every, root_w = np.ones(first + len(x_mean), bool), np.sqrt(problem.response.w / totals.weight)
    r = problem.regression(x_mean, every, root_w, np.zeros(n)).r[:, :-1]
    raw_norms = np.sqrt(column_squares(r) + np.pad(x_mean, (first, 0)) ** 2)
    kept = independent_columns(r, raw_norms, min(n, len(r)))
    to_coef = np.zeros((len(kept), kept.sum()))
    to_coef[kept] = np.linalg.inv(triangle(r[:, kept]))
    return np.asarray((problem.x - x_mean) @ to_coef[first:] + to_coef[:first].sum(axis=0))
