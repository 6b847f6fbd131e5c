"""The lasso's knots among a few columns, from their cross-products. The loop is compiled.

It takes only the plain case. Where events tie, or the active columns are nearly dependent, it
gives up, and `lasso_homotopy` follows the path instead.
"""

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.methods.penalised import cholesky

# Events that differ by less than this share of lam are simultaneous.
_TIE = 1e-11
# A column whose product would fall to this share of lam lies in the span of the active ones.
_IN_THE_SPAN = 1e-9
# The least share of a column's square that must lie outside the span of the active ones.
_LEAST_NEW = 1e-9
GAVE_UP = -1


def next_join(
    gram: Floats, signs: Floats, products: Floats, direction: Floats, drift: Floats, lam: float
) -> tuple[float, int]:
    """How far lam falls until a column joins, and which. Of copies, it is the first."""
    nearest, column = np.inf, -1
    for j in range(len(signs)):
        if signs[j] == 0:
            drift[j] = cholesky.dot(gram[j], direction)
            # The product that would be left at lam = 0. It has the sign that the column joins with.
            left = products[j] - lam * drift[j]
            sign = 1.0 if left > 0 else -1.0
            gap, speed = lam - sign * products[j], 1 - sign * drift[j]
            if abs(left) > _IN_THE_SPAN * lam and gap < speed * (nearest - _TIE * lam):
                nearest, column = gap / speed, j
    return nearest, column


def follow(
    gram: Floats,
    r: Floats,
    active: Ints,
    k: int,
    signs: Floats,
    slopes: Floats,
    products: Floats,
    lam: float,
    least: float,
    floor: float,
    most: int,
    knots: Floats,
    joined: Ints,
) -> int:
    """Go on from `lam` until `knots` is full or lam is `least` at most. Returns their count.

    `r` is the factor of the first `k` of `active`, and `most` columns can be active at once. A
    row of `knots` gets lam, the fall in RSS since the row before, and the slopes. `joined` gets
    the column that joins there, or -1. An event within `floor` of 0 cannot be told from the end.
    """
    direction, drift, work = np.zeros(len(gram)), np.zeros(len(gram)), np.zeros(len(gram))
    for count in range(len(knots)):
        for i in range(k):
            work[i] = signs[active[i]]
        cholesky.solve_transposed(r, k, work)
        steepness = cholesky.dot(work[:k], work[:k])
        cholesky.solve(r, k, work)
        for i in range(k):
            direction[active[i]] = work[i]

        step, column = next_join(gram, signs, products, direction, drift, lam)
        step, leaving = step if k < most else np.inf, -1
        for i in range(k):
            if work[i] * signs[active[i]] < 0 and -slopes[active[i]] / work[i] < step:
                step, leaving = -slopes[active[i]] / work[i], i
        if step < _TIE * lam or abs(lam - step) < floor:
            return GAVE_UP

        step = min(step, lam)
        cholesky.add_multiple(slopes, step, direction)
        cholesky.add_multiple(products, -step, drift)
        knots[count, 0], knots[count, 1] = lam - step, step * (2 * lam - step) * steepness
        lam, joined[count] = lam - step, -1
        if lam > 0 and leaving >= 0:
            column = active[leaving]
            products[column] = lam * signs[column]
            slopes[column] = signs[column] = direction[column] = 0
            cholesky.delete(r, k, leaving)
            k -= 1
            for i in range(leaving, k):
                active[i] = active[i + 1]
        elif lam > 0:
            for i in range(k):
                work[i] = gram[column, active[i]]
            if not cholesky.append(r, k, work, gram[column, column], _LEAST_NEW):
                return GAVE_UP
            active[k], signs[column], joined[count] = column, np.sign(products[column]), column
            k += 1
        for j in range(len(slopes)):
            knots[count, 2 + j] = slopes[j]
        if lam <= least:
            return count + 1
    return len(knots)
