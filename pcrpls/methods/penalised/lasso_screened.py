"""The lasso's path on many columns: followed on a few of them, and then checked on all.

The few are the active columns and those nearest to joining. Inner products with the residual are
linear between knots, so a run of knots is exact if no other column's product exceeds lam at any
of them. One matrix product checks the whole run, and the path is taken up again before the first
knot that fails.
"""

import numpy as np
import scipy

from pcrpls.arrays import EPS, Floats, Ints, divide_or_zero
from pcrpls.linalg.jit_budget import JitBudget
from pcrpls.linalg.problem import Problem
from pcrpls.methods.penalised.lasso_homotopy import Knot
from pcrpls.methods.penalised.lasso_steps import GAVE_UP
from pcrpls.progress import Progress

# In cells of X. Below the first size, following the plain path takes no time.
_SMALL, _LARGE = 5_000, 40_000
_INTERPRETED = JitBudget(5e5)
# The columns followed beside the active ones, the knots in a run, and those between full products.
_CANDIDATES, _RUN, _STRIDE = 150, 32, 8
_MOST_CANDIDATES = 4000
# A column within this share of lam fails the check, since it may tie with one that joined.
_SLACK = 1e-10
# Cross-products square the condition number. If that costs the slopes more than this, give up.
_MOST_ERROR = 1e-9
# Below this share of the first knot, rounding could order the events.
_FLOOR = 1e-9
# The rounding of single precision, and a generous bound on what it loses to underflow.
_SINGLE_EPS, _SINGLE_TINY = 2.0**-23, 1e-30


def is_worth_screening(problem: Problem) -> bool:
    """Whether the time saved repays loading the compiled loop."""
    cells = problem.x.size
    return problem.is_wide and cells > _SMALL and not _INTERPRETED.covers(cells, at_most=_LARGE)


class _Path:
    """The knots so far, and the working `columns`, in order, with their cross-products."""

    def __init__(self, problem: Problem) -> None:
        self.x, self.y, self.norms = problem.x, problem.y[:, 0], problem.norms
        self.most = problem.max_rank
        self.noise = 16 * EPS * float(np.linalg.norm(self.y)) * self.norms
        self.residual: Floats = self.y
        self.nearness = np.abs(self.y @ self.x)
        # Passes over all columns are bound by the memory, and only rule columns out. So they read
        # the columns in single precision, where the longest has length 1.
        self.longest = float(self.norms.max()) or 1.0
        self.rough = np.multiply(self.x, 1 / self.longest, out=np.empty_like(self.x, np.float32))
        self.blur = (len(self.y) + 4) * _SINGLE_EPS * self.norms + _SINGLE_TINY * self.longest
        self.sizes = self.nearness.copy()
        first = int((self.nearness >= self.nearness.max() * (1 - 1e-12)).argmax())
        self.knots = [
            Knot(self.nearness[first], np.array([first]), np.zeros(1), float(self.y @ self.y))
        ]
        self.candidates = _CANDIDATES
        self.columns: Ints = np.zeros(0, int)
        self.working = np.zeros(len(self.norms), bool)
        self.xt: Floats = np.zeros((0, len(self.y)))
        self.gram: Floats = np.zeros((0, 0))

    def extend(self, least: float) -> bool:
        """Follow one run of knots, and keep those that hold. Returns False on giving up."""
        from pcrpls.methods.penalised.compiled import follow_lasso

        self._choose_columns()
        last, size = self.knots[-1], len(self.columns)
        k, active = len(last.columns), np.zeros(size, np.int64)
        active[:k] = np.searchsorted(self.columns, last.columns)
        if self.candidates > _MOST_CANDIDATES or (checked := self.check()) is None:
            return False
        factor, error = checked
        r = np.empty((min(size, k + _RUN),) * 2)
        r[:k, :k] = factor
        products, (signs, slopes) = self.xt @ self.residual, np.zeros((2, size))
        signs[active[:k]], slopes[active[:k]] = np.sign(products[active[:k]]), last.slopes + error
        products -= error @ self.gram[active[:k]]

        found, joined = np.empty((_RUN, 2 + size)), np.empty(_RUN, np.int64)
        limits = float(last.lam), least, _FLOOR * self.knots[0].lam, self.most
        count = follow_lasso(
            self.gram, r, active, k, signs, slopes, products, *limits, found, joined
        )
        if count != GAVE_UP:
            self._keep_those_that_hold(found[:count], joined)
        return count != GAVE_UP

    def _choose_columns(self) -> None:
        """Take the active columns and the nearest others. Known cross-products are kept."""
        active = self.knots[-1].columns
        self.nearness[active] = np.inf
        size = min(len(active) + self.candidates, len(self.nearness))
        columns = np.sort(np.argpartition(self.nearness, -size)[-size:])
        new = np.flatnonzero(~self.working[columns])
        self.working[self.columns], self.working[columns] = False, True
        if len(new) == size:
            self.xt = np.ascontiguousarray(self.x.T[columns])
            self.gram = self.xt @ self.xt.T
        else:
            old = np.minimum(np.searchsorted(self.columns, columns), len(self.columns) - 1)
            self.xt, self.gram = self.xt[old], self.gram[old].take(old, axis=1)
            self.xt[new] = self.x.T[columns[new]]
            fresh = self.xt[new] @ self.xt.T
            self.gram[new], self.gram[:, new] = fresh, fresh.T
        self.columns = columns

    def check(self) -> tuple[Floats, Floats] | None:
        """The factor of the last knot's columns and its slopes' errors, if those are small."""
        last = self.knots[-1]
        active = np.searchsorted(self.columns, last.columns)
        gram = self.gram[active].take(active, axis=1)
        lower, failed = scipy.linalg.lapack.dpotrf(gram.T, lower=1, overwrite_a=1, clean=0)
        # Near twins of the active columns can pass for copies, until their products exceed lam.
        products = self.xt @ self.residual
        exceeds = np.abs(products) > (1 + _MOST_ERROR) * last.lam + self.noise[self.columns]
        exceeds[active] = False
        if failed or (len(active) < self.most and exceeds.any()):
            return None
        products, norms = products[active], self.norms[last.columns]
        excess = products - last.lam * np.sign(products)
        error = scipy.linalg.lapack.dpotrs(lower, excess, lower=1)[0]
        # At the first knot the slopes are 0, and only rounding can be wrong.
        holds = len(self.knots) == 1 or np.abs(error) @ norms <= _MOST_ERROR * (
            np.abs(last.slopes) @ norms
        )
        return (lower.T, error) if holds else None

    def _keep_those_that_hold(self, found: Floats, joined: Ints) -> None:
        lam, falls, slopes = found[:, 0], found[:, 1], found[:, 2:]
        residuals = self.y - slopes @ self.xt
        suspects, last_sizes = self._suspects(lam, residuals)
        xt = self.x.T if len(suspects) == len(self.noise) else self.x.T[suspects]
        exceeding = np.abs(residuals @ xt.T) > (1 - _SLACK) * lam[:, None] + self.noise[suspects]
        exceeding &= ~self.working[suspects]
        failing = exceeding.any(axis=1)
        count = int(failing.argmax()) if failing.any() else len(lam)
        if count:
            self.residual = residuals[count - 1]
            self.sizes = last_sizes if count == len(lam) else self._sizes(self.residual[None])[0]
            # Summing from the end keeps the digits of a small RSS.
            rss = np.cumsum([self.residual @ self.residual, *falls[count - 1 : 0 : -1]])[::-1]
            for i, used in enumerate(slopes[:count] != 0):
                used[joined[i]] |= joined[i] >= 0
                self.knots.append(Knot(lam[i], self.columns[used], slopes[i][used], rss[i]))
        self.nearness = self.sizes.copy()
        self.nearness[suspects[exceeding[count : count + _STRIDE].any(axis=0)]] += self.knots[
            -1
        ].lam
        if 2 * count < len(lam):
            self.candidates += self.candidates // 2
        elif count == _RUN:
            self.candidates = max(self.candidates * 9 // 10, _CANDIDATES // 2)

    def _sizes(self, vectors: Floats) -> Floats:
        """Upper bounds, a row for each vector, on the sizes of its products with all columns."""
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        rough = divide_or_zero(vectors, lengths).astype(np.float32) @ self.rough
        sizes: Floats = np.multiply(np.abs(rough), self.longest, dtype=float)
        sizes += self.blur
        sizes *= lengths
        return sizes

    def _suspects(self, lam: Floats, residuals: Floats) -> tuple[Ints, Floats]:
        """The columns whose products might exceed lam in this run, and all `_sizes` at its end.

        Products are taken only at every few knots. Between those, residual / lam strays a little
        from a straight line, which can add no more than that times a column's length.
        """
        everything = np.arange(len(self.norms))
        if not lam[-1]:
            return everything, self._sizes(residuals[-1:])[0]
        points = np.vstack([self.residual / self.knots[-1].lam, residuals / lam[:, None]])
        ends = np.append(np.arange(0, len(lam), _STRIDE), len(lam))
        piece = np.arange(len(lam)) // _STRIDE
        chords, offsets = np.diff(points[ends], axis=0)[piece], points[:-1] - points[ends[piece]]
        shares = divide_or_zero(np.vecdot(offsets, chords), np.vecdot(chords, chords)).clip(0, 1)
        stray = np.linalg.norm(offsets - shares[:, None] * chords, axis=1).max()
        ratios = self._sizes(points[ends[1:]])
        bound = np.maximum(ratios.max(axis=0), self.sizes / self.knots[-1].lam)
        bound += stray * self.norms
        bound[self.columns] = 0
        suspects = np.flatnonzero(bound > 1 - _SLACK)
        # Gathering most of the columns would take longer than multiplying them all.
        return everything if 3 * len(suspects) > len(bound) else suspects, ratios[-1] * lam[-1]


def screened(problem: Problem, least: float = 0.0) -> list[Knot] | None:
    """The knots down to the first at or below `least`, or None if they are not the plain case."""
    path = _Path(problem)
    if (path.nearness <= path.noise).all():
        return None
    with Progress("Following the path", problem.max_rank) as progress:
        while (last := path.knots[-1]).lam > least:
            if not path.extend(least):
                return None
            progress.advance(len(path.knots[-1].columns) - len(last.columns))
    if len(path.knots) > 1 and not path.check():
        return None
    # The path stops before a column that joins at its last knot has moved.
    used = last.slopes != 0
    return [*path.knots[:-1], last._replace(columns=last.columns[used], slopes=last.slopes[used])]
