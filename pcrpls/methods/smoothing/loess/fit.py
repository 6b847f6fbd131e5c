"""A whole loess fit: scaling, robustness iterations, and the statistics for inference."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import EPS, Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.smoothing.loess.direct import DirectSmoother, DirectSurface
from pcrpls.methods.smoothing.loess.interpolated import InterpolatingSmoother
from pcrpls.methods.smoothing.loess.local import Neighbourhoods
from pcrpls.methods.smoothing.loess.surface import LocalSmoother, LoessSurface


@dataclass(frozen=True)
class LoessSettings:
    """R's arguments. `iterations` counts the fits: 1 is least squares, and 4 R's "symmetric"."""

    span: float = 0.75
    degree: int = 2
    iterations: int = 1
    direct: bool = False
    normalize: bool = True


@dataclass(frozen=True, eq=False)
class LoessEstimate:
    """A surface, with what its bands and its summary need.

    `df` is the trace of the smoother, and `enp` that of its square, R's "equivalent number of
    parameters". `variance` estimates that of an error at weight 1.
    """

    surface: LoessSurface
    df: float
    enp: float
    delta1: float
    delta2: float
    variance: float

    @property
    def df_resid(self) -> float:
        """The degrees of freedom of the chi-squared that best matches `variance`."""
        return self.delta1**2 / self.delta2 if self.delta2 > 0 else 0.0


@dataclass(frozen=True, eq=False)
class LoessRows:
    """For each row: the fit, the leverage, and the share of its weight in the last iteration."""

    fitted: Floats
    leverage: Floats
    robustness: Floats


class LoessFit:
    """The fit of y on x (n, p). The statistics are found only when asked for."""

    def __init__(self, x: Floats, y: Floats, weights: Floats, settings: LoessSettings) -> None:
        self.settings, several = settings, x.shape[1] > 1
        self.divisors = trimmed_sd(x) if several and settings.normalize else np.ones(x.shape[1])
        if not self.divisors.all():
            raise PcrplsError(
                f"predictor {self.divisors.argmin() + 1} has one value in its middle 80% of the "
                "rows, and so no scale. Put the predictors on a common scale yourself, and give "
                "normalize=False."
            )
        self._order = order = np.argsort(x[:, 0])
        self._near = Neighbourhoods(x[order] / self.divisors, settings.span, settings.degree)
        self._near.check_size()
        # Rounding errors are then relative to y's spread, and a constant y is fitted exactly.
        self._centre = float(y[weights.argmax()])
        self._y, self._weights = y[order] - self._centre, weights[order]
        self._robustness: Floats = np.ones(len(y))
        kind = DirectSmoother if settings.direct or several else InterpolatingSmoother
        self._plain: LocalSmoother = kind(self._near, self._weights)
        self._final = self._plain
        for _ in range(settings.iterations - 1):
            sizes = np.abs(self._y - self._final.smooth(self._y))
            if (cutoff := 6 * np.median(sizes)) <= _rounding(self._y):
                break
            self._robustness = _biweights(sizes / cutoff)
            self._final = kind(self._near, self._weights * self._robustness)

    def predict(self, x: Floats) -> Floats:
        """The fit at x. Beyond the data, where there is nothing to interpolate, the direct one."""
        values, ends = np.full(len(x), np.nan), self._near.x[[0, -1], 0]
        if isinstance(final := self._final, InterpolatingSmoother):
            inside = (x[:, 0] >= ends[0]) & (x[:, 0] <= ends[1])
            values[inside] = final.interpolate(self._y, x[inside, 0]) + self._centre
        if (rest := np.isnan(values)).any():
            values[rest] = self._direct()(x[rest])
        return values

    def estimate(self) -> tuple[LoessEstimate, LoessRows]:
        """The surface with its statistics, and the values at the rows."""
        fitted, leverage, delta1, delta2 = self._plain.analyse(self._y)
        residuals, n = self._y - fitted, np.count_nonzero(self._weights)
        if self.settings.iterations > 1:
            fitted = self._final.smooth(self._y)
            pseudo = fitted + self._pseudo_residuals(self._y - fitted)
            residuals = pseudo - self._plain.smooth(pseudo)
        df = float(leverage.sum())
        if delta1 < 1e-9 * n:
            delta1 = delta2 = 0.0
        variance = float(self._weights @ residuals**2) / delta1 if delta1 else np.nan
        estimate = LoessEstimate(self._surface(), df, delta1 + 2 * df - n, delta1, delta2, variance)
        rows = fitted + self._centre, leverage, self._robustness
        return estimate, LoessRows(*map(self._unsorted, rows))

    def _surface(self) -> LoessSurface:
        plain, final = self._plain, self._final
        if isinstance(plain, InterpolatingSmoother) and isinstance(final, InterpolatingSmoother):
            coef = final.coef(self._y)
            coef[::2] += self._centre
            return plain.surface(coef)
        return self._direct()

    def _direct(self) -> DirectSurface:
        y = self._y + self._centre
        return DirectSurface(self._near, self.divisors, y, self._weights, self._robustness)

    def _pseudo_residuals(self, residuals: Floats) -> Floats:
        """Errors with which least squares would vary as the robust fit does.

        They are psi(e) / mean(psi'(e)) for the biweight's psi (Cleveland, Grosse and Shyu, 1992).
        """
        squares = self._weights * residuals**2
        cutoff = 6 * np.median(np.sqrt(squares))
        if cutoff <= _rounding(self._y * np.sqrt(self._weights)):
            return self._robustness * residuals
        slopes = np.sqrt(self._robustness) * (1 - 5 * squares / cutoff**2)
        return np.asarray(self._robustness * residuals / slopes.mean())

    def _unsorted(self, values: Floats) -> Floats:
        result = np.empty(len(values))
        result[self._order] = values
        return result


def trimmed_sd(x: Floats) -> Floats:
    """Each column's standard deviation without its least and its greatest tenth."""
    trim = int(np.ceil(0.1 * len(x)))
    middle = np.sort(x, axis=0)[trim : len(x) - trim]
    return np.asarray(middle.std(axis=0, ddof=1) if len(middle) > 1 else np.zeros(x.shape[1]))


def _biweights(size: Floats) -> Floats:
    """Tukey's weights, which reach 0 at a size of 1."""
    # R rounds the weights at both ends.
    return np.select([size > 0.999, size > 0.001], [0.0, (1 - size**2) ** 2], 1.0)


def _rounding(y: Floats) -> float:
    """Residuals of this size say that the fit is exact, and cannot tell outliers from the rest."""
    return 1e3 * EPS * float(np.median(np.abs(y)))
