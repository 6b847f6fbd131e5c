"""The smoothing spline in 80-digit arithmetic: the referee where R is not accurate enough.

It solves the plain normal equations on B-splines, and shares no code with the package. From the
project's root, `python -m validation.scripts.splines_exact` writes outputs/splines_exact.json.
The tests also call `Referee` directly on small problems.
"""

from bisect import bisect_right
from decimal import Decimal, localcontext

import numpy as np

from benchmarks.workloads import noisy_curve
from validation.store import write_reference

DIGITS = 80
ZERO = Decimal(0)


class Referee:
    """Minimises sum w (y - g(x))^2 + lam * integral of g''^2, with the knots scaled to [0, 1]."""

    def __init__(self, x, y, w, knots):
        with localcontext(prec=DIGITS):
            self.low, self.length = Decimal(knots[0]), Decimal(knots[-1]) - Decimal(knots[0])
            inner = [self._scaled(knot) for knot in knots]
            self.t, self.size = inner[:1] * 3 + inner + inner[-1:] * 3, len(knots) + 2
            self.rows = [self._basis(self._scaled(value)) for value in x]
            self.y, self.w = [Decimal(float(v)) for v in y], [Decimal(float(v)) for v in w]
            self.gram, self.penalty = self._band(), self._band()
            self.right = [ZERO] * self.size
            for (first, basis), response, weight in zip(self.rows, self.y, self.w, strict=True):
                _add(self.gram, first, basis, weight)
                for a in range(4):
                    self.right[first + a] += weight * basis[a] * response
            # Simpson's rule is exact for the square of a linear function.
            for first in range(len(knots) - 1):
                left, right = inner[first], inner[first + 1]
                for point, share in [(left, 1), ((left + right) / 2, 4), (right, 1)]:
                    bends = self._basis(point, 2, first)[1]
                    _add(self.penalty, first, bends, (right - left) * share / 6)

    def solve(self, lam):
        """Fit at lam. Sets `coef`, and `inverse`, the band of the system's inverse."""
        with localcontext(prec=DIGITS):
            lam, n = Decimal(lam), self.size
            u = [
                [g + lam * p for g, p in zip(*rows, strict=True)]
                for rows in zip(self.gram, self.penalty, strict=True)
            ]
            coef, self.inverse = self.right + [ZERO] * 3, self._band()
            for i in range(n):
                for a in range(1, 4):
                    factor = u[i][a] / u[i][0]
                    coef[i + a] -= factor * coef[i]
                    for b in range(a, 4):
                        u[i + a][b - a] -= factor * u[i][b]
            for i in reversed(range(n)):
                coef[i] = (coef[i] - sum(u[i][a] * coef[i + a] for a in range(1, 4))) / u[i][0]
                for b in (3, 2, 1, 0):
                    known = sum(u[i][a] * self._covariance(i + a, i + b) for a in range(1, 4))
                    self.inverse[i][b] = ((b == 0) - known) / u[i][0]
            self.coef = coef
        return self

    def df(self):
        with localcontext(prec=DIGITS):
            pairs = zip(self.gram, self.inverse, strict=True)
            return sum(g[b] * v[b] * (2 if b else 1) for g, v in pairs for b in range(4))

    def curve(self, x, deriv=0):
        with localcontext(prec=DIGITS):
            rows = [self._basis(self._scaled(value), deriv) for value in x]
            return [float(self._value(*row) / self.length**deriv) for row in rows]

    def leverage(self, positions):
        with localcontext(prec=DIGITS):
            return [float(self._leverage(i)) for i in positions]

    def criteria(self):
        """GCV, and the mean squared error of leaving out each row."""
        with localcontext(prec=DIGITS):
            n, rss, press = sum(weight > 0 for weight in self.w), ZERO, ZERO
            for i, row in enumerate(self.rows):
                square = self.w[i] * (self.y[i] - self._value(*row)) ** 2
                rss, press = rss + square, press + square / (1 - self._leverage(i)) ** 2
            return float(n * rss / (n - self.df()) ** 2), float(press / n)

    def _value(self, first, basis):
        return sum(b * self.coef[first + a] for a, b in enumerate(basis))

    def _leverage(self, i):
        first, basis = self.rows[i]
        return self.w[i] * sum(
            basis[a] * basis[b] * self._covariance(first + a, first + b)
            for a in range(4)
            for b in range(4)
        )

    def _covariance(self, i, j):
        return self.inverse[min(i, j)][abs(i - j)]

    def _band(self):
        return [[ZERO] * 4 for _ in range(self.size + 3)]

    def _scaled(self, value):
        return (Decimal(float(value)) - self.low) / self.length

    def _basis(self, point, deriv=0, first=None):
        """The number of the first B-spline that covers a point, and the four values there."""
        t = self.t
        first = min(bisect_right(t, point) - 4, self.size - 4) if first is None else first
        values = [Decimal(1)]
        for degree in range(1, 4):
            raised = [ZERO] * (degree + 1)
            for a, value in enumerate(values):
                start, end = t[first + 4 - degree + a], t[first + 4 + a]
                down, up = (-degree, degree) if degree > 3 - deriv else (end - point, point - start)
                raised[a] += value * down / (end - start)
                raised[a + 1] += value * up / (end - start)
            values = raised
        return first, values


def _add(band, first, values, weight):
    for a in range(4):
        for b in range(a, 4):
            band[first + a][b - a] += weight * values[a] * values[b]


def lam_for_df(referee, df):
    """By the secant method on the logarithms, from the asymptotic df = 1 + (n/lam)^(1/4)/sqrt 8."""

    def miss(log_lam):
        return float((referee.solve(np.exp(log_lam)).df() / df).ln())

    old = np.log(len(referee.y) / 64 / (df - 1) ** 4)
    new, old_miss = old + 0.01, miss(old)
    while abs(new_miss := miss(new)) > 1e-14:
        old, new, old_miss = new, new - new_miss * (new - old) / (new_miss - old_miss), new_miss
    return float(np.exp(new))


def main():
    table = noisy_curve(100_000)
    x, order = table["x"].to_numpy(), np.argsort(table["x"].to_numpy())
    referee = Referee(x, table["y"], np.ones(len(x)), x[order])
    # The ends and the closest pairs are the hardest rows.
    closest = np.argsort(np.diff(x[order]))[:10]
    rows = order[np.unique([*range(10), *range(-10, 0), *closest, *range(0, len(x), 250)])]
    fits = []
    for df in (4, 50, 1000):
        lam = lam_for_df(referee, df)
        curves = [referee.curve(x[rows], deriv) for deriv in range(3)]
        fits.append({"df": df, "lam": lam, "curves": curves, "leverage": referee.leverage(rows)})
    output = {"digits": DIGITS, "rows": rows.tolist(), "x": x[rows].tolist(), "fits": fits}
    write_reference("splines_exact", output)


if __name__ == "__main__":
    main()
