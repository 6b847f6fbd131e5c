"""The elastic net with many more active columns than rows, by Newton's method on the rows.

Given the weighted residuals t, a penalised slope is soft(x't, lam l1) / (lam l2). So each step of
reweighted least squares is a smooth convex problem in t, whose Hessian has a row for each row of
the data. The unpenalised columns Z add the constraint Z't = 0.
"""

import numpy as np
import scipy

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.methods.penalised.net_newton import GAUSSIAN, TOLERANCE, NetRows, evaluate

_MOST_STEPS, _MOST_HALVINGS = 200, 40
# Changes in an objective below this share of its terms are rounding.
_ROUNDING = 1e-13


class DualNewton:
    """The fit at one lam after another. Every column with an `l1` has an `l2` as well."""

    def __init__(self, rows: NetRows, xt: Floats, l1: Floats, l2: Floats, slopes: Floats) -> None:
        self._rows, self._xt, self._l1, self._l2, self._slopes = rows, xt, l1, l2, slopes
        self._free = np.flatnonzero((l2 == 0) & xt.any(axis=1))
        self._inverse = divide_or_zero(1, l2)
        self._eta = rows.offset + slopes @ xt
        self._residual = evaluate(rows, self._eta)[1]
        self._products = xt @ self._residual
        # Sums over the active columns, of x x' / l2 and of x sign l1 / l2.
        self._signs: Floats = np.zeros(len(xt))
        self._kernel, self._shift = np.zeros((len(rows.y),) * 2), np.zeros(len(rows.y))

    def minimise(self, lam: float) -> tuple[Floats, float, Floats] | None:
        """The slopes, deviance and weighted residuals, or None if no minimum is found."""
        rows = self._rows
        for _ in range(_MOST_STEPS if lam else 0):
            loss, residual, curvature = evaluate(rows, self._eta)
            value = loss + self._penalty(lam, self._slopes)
            value += _ROUNDING * (value + abs(rows.saturated))
            curvature = np.maximum(curvature, 1e-12 * rows.w)
            slopes = self._least_squares(
                lam, self._eta - rows.offset + residual / curvature, curvature
            )
            if slopes is None:
                break
            eta = rows.offset + slopes @ self._xt
            # Newton's next step would be about the square of this one.
            done = np.abs(eta - self._eta).max() ** 2 <= TOLERANCE / 100
            for _ in range(_MOST_HALVINGS):
                loss, residual, _ = evaluate(rows, eta)
                if done or loss + self._penalty(lam, slopes) <= value:
                    break
                slopes, eta = (slopes + self._slopes) / 2, (eta + self._eta) / 2
            self._slopes, self._eta = slopes, eta
            if done or rows.family == GAUSSIAN:
                return slopes, 2 * loss, residual
        return None

    def _penalty(self, lam: float, slopes: Floats) -> float:
        return lam * float(self._l1 @ np.abs(slopes) + self._l2 @ slopes**2 / 2)

    def _least_squares(self, lam: float, z: Floats, weights: Floats) -> Floats | None:
        """The penalised slopes for a working response and its weights."""

        def slopes_at(products: Floats) -> Floats:
            limit = lam * self._l1
            return np.asarray((products - products.clip(-limit, limit)) * (self._inverse / lam))

        def dual(t: Floats, products: Floats) -> float:
            return float(t @ (t / weights / 2 - z) + lam * self._l2 @ slopes_at(products) ** 2 / 2)

        for _ in range(_MOST_STEPS):
            self._activate(np.sign(slopes_at(self._products)))
            t, free_slopes = self._newton_point(lam, z, np.sqrt(weights))
            products = self._xt @ t
            slopes = slopes_at(products)
            # A slope that changes sign matters only by as much as the model had it wrong.
            modelled = (products / lam - self._l1 * self._signs) * self._inverse * self._signs**2
            if np.abs(slopes - modelled).max() <= _ROUNDING * np.abs(slopes).max():
                self._residual, self._products, slopes[self._free] = t, products, free_slopes
                return slopes + 0.0
            value = dual(self._residual, self._products)
            for _ in range(_MOST_HALVINGS):
                if dual(t, products) <= value + TOLERANCE**1.5 * abs(value):
                    break
                t, products = (t + self._residual) / 2, (products + self._products) / 2
            self._residual, self._products = t, products
        return None

    def _activate(self, signs: Floats) -> None:
        changed = np.flatnonzero(signs != self._signs)
        xt, new, old = self._xt[changed], signs[changed], self._signs[changed]
        self._shift += ((new - old) * (self._l1 * self._inverse)[changed]) @ xt
        moved = new**2 != old**2
        self._kernel += (xt[moved].T * ((new**2 - old**2) * self._inverse[changed])[moved]) @ xt[
            moved
        ]
        self._signs = signs

    def _newton_point(self, lam: float, z: Floats, root: Floats) -> tuple[Floats, Floats]:
        """The residuals and the unpenalised slopes, if the active columns stay as they are."""
        hessian = self._kernel * root * (root[:, None] / lam) + np.eye(len(root))
        sides = np.column_stack([z + self._shift, self._xt[self._free].T]) * root[:, None]
        factor = scipy.linalg.cho_factor(hessian, overwrite_a=True, check_finite=False)
        solved = scipy.linalg.cho_solve(factor, sides, check_finite=False)
        normal = sides[:, 1:].T @ solved
        free_slopes = np.linalg.lstsq(normal[:, 1:], normal[:, 0], rcond=1e-13)[0]
        return root * (solved[:, 0] - solved[:, 1:] @ free_slopes), free_slopes
