"""The exact search for the best subset of each size: set up, run in short spells, and read."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, Ints, column_squares
from pcrpls.linalg.decompose import ALIASING, triangle
from pcrpls.linalg.jit_budget import JitBudget
from pcrpls.methods.subsets import tree
from pcrpls.progress import Progress

# Each further column makes the search up to half as long again.
MOST_COLUMNS = 60
# The search visits about a million a second.
MOST_BRANCHES = 10**10
# In cubes of the number of columns, which is how the cost of a node grows.
_INTERPRETED = JitBudget(1e7)


def _next_spell(p: int) -> tuple[Callable[..., int], int]:
    """What to run, and for how many nodes. Ctrl-C is heard between spells."""
    if _INTERPRETED.covers(16 * p**3, at_most=16 * 25**3):
        return tree.advance, 16
    from pcrpls.methods.subsets.compiled import advance

    return advance, 10_000


def best_subsets(x: Floats, y: Floats, independent: Bools, size: int) -> list[Ints]:
    """The columns of least RSS for each size from 1 to `size`. All have length 1, as has y."""
    p = x.shape[1]
    damping = _damping(x, independent)
    rows = np.vstack([np.hstack([x, y]), np.diag([damping] * p + [0])])
    factors, bounds = np.zeros((p + 1, p + 1, p + 1)), np.zeros((p + 1, p))
    orders, nodes = np.zeros((p + 1, p), np.int64), np.zeros((p + 1, 3), np.int64)
    factors[0], orders[0], nodes[0, tree.FREE] = triangle(rows), np.arange(p), p
    to_beat, best = np.full(size + 1, np.inf), np.zeros((size + 1, size), np.int64)
    state = factors, bounds, orders, nodes, to_beat, best, np.zeros(p + 1), damping**2 + 1e-28

    depth, shown = 0, 0.0
    with Progress("Searching subsets", 1) as progress:
        while depth >= 0:
            advance, steps = _next_spell(p)
            depth = advance(*state, depth, steps)
            done = max(shown, _share_done(nodes[: max(depth, 0)], bounds, to_beat))
            progress.advance(done - shown)
            shown = done
    subsets: list[Ints] = [np.sort(best[k, :k]) for k in range(1, size + 1)]
    return [_earliest_alike(x, columns) for columns in subsets] if damping else subsets


def _damping(x: Floats, independent: Bools) -> float:
    """A ridge for dependent columns, which keeps the search from fitting y to their rounding.

    It lies midway, in digits, between that rounding and the columns themselves.
    """
    if independent.all():
        return 0.0
    rounding = _distances(x[:, independent], x[:, ~independent]).max()
    return float(0.1 * np.sqrt(max(rounding, EPS)))


def _distances(basis: Floats, columns: Floats) -> Floats:
    q = np.linalg.qr(basis)[0]
    return np.sqrt(column_squares(columns - q @ (q.T @ columns)))


def _earliest_alike(x: Floats, columns: Ints) -> Ints:
    """Every column in the span of these. They all fit alike, and the refit keeps the earliest."""
    if np.abs(triangle(x[:, columns]).diagonal()).min() <= ALIASING:
        return columns
    return np.flatnonzero(_distances(x[:, columns], x) <= ALIASING)


def _share_done(nodes: Ints, bounds: Floats, to_beat: Floats) -> float:
    """A guess, which counts alike all the children of a node that are not ruled out yet."""
    done, share = 0.0, 1.0
    for (fixed, free, waiting), bound in zip(nodes.tolist(), bounds, strict=False):
        rivals = to_beat[fixed + 1 : fixed + 1 + waiting]
        to_come = int((bound[: len(rivals)] < rivals).sum())
        behind = max(min(free - 1, len(to_beat) - 1 - fixed) - waiting - 1, 0)
        share /= behind + 1 + to_come
        done += share * behind
    return done
