"""The first few principal axes of many fits, by the Lanczos steps of Golub and Kahan."""

import numpy as np

from pcrpls.arrays import EPS, Bools, Floats, row_blocks
from pcrpls.linalg.batch.products import ROW_CONDITION_LIMIT, Products
from pcrpls.progress import with_progress

# An axis has converged when its error, the residual over the gap to the next, is below this.
_TOLERANCE = 1e-12
# Singular values this close, relative to the largest, leave their axes to rounding.
_TIED = 1e-8
# About the chance that a repeated singular value goes unnoticed.
_CHANCE = 1e-6
_CACHED = 2**17


class _Bidiagonal:
    """For each fit, orthonormal `directions` V and scores T with X V = T B.

    B has `alpha` on its diagonal, and `beta` above it. Keeping V orthogonal is enough (Simon and
    Zha, 2000), so only the latest score is held. A fit that runs out of rank gets zeros.
    """

    def __init__(self, products: Products, most: int) -> None:
        self._products, self.count = products, 0
        self.directions = np.empty((len(products), most + 1, products.columns))
        self.alpha, self.beta = np.zeros((2, most + 1, len(products), 1, 1))
        self._rounding = 8 * EPS * ROW_CONDITION_LIMIT * products.floor[:, None, None]
        self._random = np.random.default_rng(0)
        self.start()

    def start(self) -> None:
        """Go on from a random direction within the span of each fit's rows."""
        products = self._products
        v = np.tile(self._random.random(products.columns) - 0.5, (len(products), 1, 1))
        t = products.scores(v)
        self._score, weighed = 0 * t, products.weigh(t)
        self._add(products.covariances(weighed / np.sqrt(t @ weighed.mT + self._rounding**2)))
        self.beta[self.count] = 0

    def keep(self, mixes: list[Floats]) -> None:
        """Replace each fit's directions with these mixes of them."""
        self.count = max(map(len, mixes))
        for directions, mix in zip(self.directions, mixes, strict=True):
            directions[: len(mix)] = mix @ directions[: mix.shape[1]]
            directions[len(mix) : self.count] = 0

    def step(self) -> None:
        products, m = self._products, self.count
        v = self.directions[:, m : m + 1]
        t = products.scores(v)
        t -= self.beta[m] * self._score
        weighed = products.weigh(t)
        self.alpha[m], inverse = self._length(t @ weighed.mT)
        self._score, self.count = t * inverse, m + 1
        self._add(products.covariances(weighed * inverse) - self.alpha[m] * v)

    def _add(self, v: Floats) -> None:
        earlier = self.directions[:, : self.count]
        # The directions are read twice, so take only as many fits as stay in the cache.
        for fits in row_blocks(len(v), earlier[0].size, _CACHED):
            _orthogonalise(v[fits], earlier[fits])
        self.beta[self.count], inverse = self._length(v @ v.mT)
        np.multiply(v, inverse, out=self.directions[:, self.count : self.count + 1])

    def _length(self, squares: Floats) -> tuple[Floats, Floats]:
        """Lengths and their inverses. Both are 0 for what is only rounding."""
        length = np.sqrt(np.abs(squares))
        exists = length > self._rounding
        return np.where(exists, length, 0), 1 / np.where(exists, length, np.inf)

    def matrix(self, fit: int) -> Floats:
        """One fit's B."""
        alpha, beta = (v[: self.count, fit, 0, 0] for v in (self.alpha, self.beta))
        return np.nan_to_num(np.diag(alpha) + np.diag(beta[1:], 1), posinf=0)


def _orthogonalise(v: Floats, earlier: Floats) -> None:
    along = v @ earlier.mT
    v -= along @ earlier
    # A pass that removes much leaves rounding of its own, and is repeated.
    if (along @ along.mT > v @ v.mT).any():
        v -= v @ earlier.mT @ earlier


def most_steps(count: int) -> int:
    """Well above what pure noise takes, whose singular values lie closest together."""
    return 300 + 20 * count


def leading_axes(products: Products, count: int) -> tuple[Floats, Bools]:
    """Each fit's first right singular vectors (fits, count, columns), and whether they are sure.

    A fit is not sure if it has not converged, or if its axes are tied or too short.
    """
    # On wide data, rounding outside the span of the rows can take up a few of the steps.
    fits, most = len(products), min(products.columns, products.size + 8, most_steps(count))
    basis = _Bidiagonal(products, most + most // 2 + 10)
    mixes: list[Floats] = [np.zeros((count, 0))] * fits
    least, sure = np.zeros(fits), np.zeros(fits, bool)
    pending, due = np.flatnonzero(products.floor < np.inf).tolist(), min(most, 2 * count + 4)
    for m in with_progress(range(1, most + 1), "Finding components", most):
        if not pending:
            break
        basis.step()
        if m < due:
            continue
        due = min(most, m + 2 + m // 8)
        # The fits converge at about the same step, so one that has not spares testing the rest.
        for k in pending.copy():
            u, d, vt = np.linalg.svd(basis.matrix(k))
            gaps = -np.diff(d, prepend=np.inf, append=0)
            gaps = np.minimum(gaps[:count], gaps[1 : count + 1])
            residuals = basis.beta[m, k, 0] * np.abs(u[-1])
            if (residuals[:count] <= np.maximum(_TOLERANCE * gaps, EPS * d[0])).all():
                # Later axes that have nearly converged too need not be searched again.
                known = residuals**2 <= 1e-4 * gaps.min() * (d[count - 1] - d)
                mixes[k], least[k] = vt[known | (np.arange(m) < count)], d[count - 1]
                sure[k] = d[count - 1] > products.floor[k] and gaps.min() > _TIED * d[0]
                pending.remove(k)
            elif d[count - 1] < products.floor[k] / 2:
                # It is unlikely to grow past the floor, and giving up is always safe.
                pending.remove(k)
            elif m < most:
                break

    basis.keep(mixes)
    axes = basis.directions[:, :count].copy()
    return axes, _none_missed(basis, least, sure) if sure.any() else sure


@np.errstate(all="ignore")
def _none_missed(basis: _Bidiagonal, least: Floats, fits: Bools) -> Bools:
    """Which of these fits have no axis, beside those in the basis, that is as long as `least`.

    One start reaches only one axis of a repeated singular value, so this takes a second. Each new
    direction is a polynomial in X'X times that start, and has length 1. Where the polynomial has
    grown large, the start can have had next to no part along an axis. A random one has a part.
    """
    basis.start()
    enough = np.sqrt(basis.directions.shape[2]) / _CHANCE
    value, before = np.ones(len(least)), np.zeros(len(least))
    pending, clear = fits.copy(), np.zeros_like(fits)
    for _ in range(basis.count + 1, len(basis.alpha)):
        basis.step()
        m = basis.count
        alpha, (beta, next_beta) = basis.alpha[m - 1, :, 0, 0], basis.beta[m - 1 : m + 1, :, 0, 0]
        grown = (least**2 - alpha**2 - beta**2) * value - before
        value, before = grown / (alpha * next_beta), alpha * next_beta * value
        # A change of sign shows a singular value above `least`.
        clear |= pending & (value > enough)
        pending &= (value > 0) & ~clear
        if not pending.any():
            break
    return clear
