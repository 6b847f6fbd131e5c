"""Best subsets by branch and bound on a dropping tree (Hofmann, Gatu and Kontoghiorghes, 2007).

A node has some columns fixed in the model, and the triangular factor of the free ones and y. The
leading free columns give one subset of each size at no cost. Child i fixes the first i free
columns and drops the next, and no subset below it can fit better than all of its columns do.

These are plain loops over arrays, so that they run as they are or compiled. The whole state is in
the arguments, and a search can be left and taken up again.
"""

import math

from pcrpls.arrays import Floats, Ints

# The columns of `nodes`: how many are fixed, how many are free, and how many children are to come.
FIXED, FREE, WAITING = 0, 1, 2


def rotate(r: Floats, row: int, column: int, last: int) -> None:
    """Zero r[row + 1, column] by a Givens rotation of two rows, as far as column `last`."""
    a, b = r[row, column], r[row + 1, column]
    if b != 0:
        length = math.sqrt(a * a + b * b)
        c, s = a / length, b / length
        for j in range(column, last + 1):
            a, b = r[row, j], r[row + 1, j]
            r[row, j], r[row + 1, j] = c * a + s * b, c * b - s * a
        r[row + 1, column] = 0.0


def find_bounds(r: Floats, free: int, bounds: Floats, work: Floats) -> None:
    """The RSS without each free column: it grows by the squared slope over its variance."""
    for i in range(free):
        for j in range(i, free + 1):
            work[j] = 0.0
        work[i], variance = 1.0, 0.0
        for k in range(i, free):
            entry = work[k] / r[k, k]
            variance += entry * entry
            for j in range(k + 1, free + 1):
                work[j] -= entry * r[k, j]
        bounds[i] = r[free, free] ** 2 + work[free] ** 2 / variance


def put_best_first(r: Floats, fixed: int, free: int, bounds: Floats, order: Ints) -> None:
    """Sort the free columns so that the largest subtrees lack the columns that matter most."""
    for start in range(1, free):
        i = start
        while i > 0 and bounds[i] > bounds[i - 1]:
            bounds[i - 1], bounds[i] = bounds[i], bounds[i - 1]
            order[fixed + i - 1], order[fixed + i] = order[fixed + i], order[fixed + i - 1]
            for k in range(i + 1):
                r[k, i - 1], r[k, i] = r[k, i], r[k, i - 1]
            rotate(r, i - 1, i - 1, free)
            i -= 1


def record(
    r: Floats, fixed: int, free: int, order: Ints, to_beat: Floats, best: Ints, tie: float
) -> None:
    """Keep those of the node's own subsets that are the best so far by more than a tie."""
    rss = 0.0
    for size in range(fixed + free, fixed, -1):
        rss += r[size - fixed, free] ** 2
        if size < len(to_beat) and rss < to_beat[size]:
            to_beat[size] = rss - 1e-13 * math.sqrt(rss) - tie
            for k in range(size):
                best[size, k] = order[k]


def drop(parent: Floats, free: int, i: int, child: Floats) -> None:
    """The factor of the columns after i, with those before it projected out."""
    left = free - i - 1
    for k in range(left + 2):
        for j in range(max(k - 1, 0), left + 1):
            child[k, j] = parent[i + k, i + 1 + j]
    for k in range(left + 1):
        rotate(child, k, k, left)


def advance(
    factors: Floats,
    bounds: Floats,
    orders: Ints,
    nodes: Ints,
    to_beat: Floats,
    best: Ints,
    work: Floats,
    tie: float,
    depth: int,
    steps: int,
) -> int:
    """Visit `steps` nodes, from the one just made at `depth`. Return the next one's, or -1."""
    for _ in range(steps):
        fixed, free = nodes[depth, FIXED], nodes[depth, FREE]
        find_bounds(factors[depth], free, bounds[depth], work)
        put_best_first(factors[depth], fixed, free, bounds[depth], orders[depth])
        record(factors[depth], fixed, free, orders[depth], to_beat, best, tie)
        nodes[depth, WAITING] = free - 1

        promising, i = False, 0
        while not promising:
            while nodes[depth, WAITING] <= 0:
                depth -= 1
                if depth < 0:
                    return -1
            nodes[depth, WAITING] -= 1
            fixed, free, i = nodes[depth, FIXED], nodes[depth, FREE], nodes[depth, WAITING]
            for size in range(fixed + i + 1, min(fixed + free, len(to_beat))):
                promising = promising or bounds[depth, i] < to_beat[size]

        drop(factors[depth], free, i, factors[depth + 1])
        for k in range(fixed + free - 1):
            orders[depth + 1, k] = orders[depth, k + (k >= fixed + i)]
        depth += 1
        nodes[depth, FIXED], nodes[depth, FREE] = fixed + i, free - i - 1
    return depth
