"""Rows that cover the space evenly (Kennard and Stone, 1969), with no table of all distances."""

import numpy as np

from pcrpls.arrays import Floats, column_squares
from pcrpls.progress import with_progress

# Squared distances that differ by this share of the greatest are tied, and the first row wins.
_TIE = 1e-14
_BLOCK = 1024


def spread_rows(x: Floats, size: int) -> list[int]:
    """The two rows farthest apart, and then each time the row farthest from those chosen."""
    x = np.ascontiguousarray(x - x.mean(axis=0))
    x /= max(x.max(), -x.min()) or 1
    squares = column_squares(x.T)
    margin = 4 * _TIE * squares.max()
    chosen = list(_farthest_pair(x, squares, margin))[:size]
    nearest = np.full(len(x), np.inf)
    for k in with_progress(range(size - 1), "Choosing rows", size - 1):
        last = chosen[k]
        np.minimum(nearest, squares + squares[last] - 2 * (x @ x[last]), out=nearest)
        nearest[last] = -np.inf
        if k:
            chosen.append(int((nearest >= nearest.max() - margin).argmax()))
    return chosen


def _farthest_pair(x: Floats, squares: Floats, margin: float) -> tuple[int, int]:
    """Rows are taken from the outside in: no pair is farther apart than the sum of its radii."""
    order = np.argsort(-squares, kind="stable")
    radii, best, pair = np.sqrt(squares[order]), -np.inf, (0, 1)
    for first in range(0, len(x), _BLOCK):
        for second in range(first, len(x), _BLOCK):
            if (radii[first] + radii[second]) ** 2 < best - margin:
                break
            i, j = order[first : first + _BLOCK], order[second : second + _BLOCK]
            distances = x[i] @ (-2 * x[j]).T
            distances += squares[i, None]
            distances += squares[j]
            if first == second:
                np.fill_diagonal(distances, -np.inf)
            if (top := distances.max()) < best - margin or top == -np.inf:
                continue
            a, b = np.nonzero(distances >= top - margin)
            low, high = np.minimum(i[a], j[b]), np.maximum(i[a], j[b])
            found = int(low.min()), int(high[low == low.min()].min())
            pair, best = found if top > best + margin else min(pair, found), max(best, top)
    return pair
