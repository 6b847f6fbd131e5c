"""The elastic net (Zou and Hastie, 2005) for three families, in the terms of R's glmnet.

It minimises deviance / 2 + lam sum(v (alpha |b| + (1 - alpha) b^2 / (2 s))). The weights sum to 1,
the factors v sum to the number of columns, and b are the slopes on columns scaled with divisor n.
For the gaussian family s is that sd of the response, and otherwise it is 1.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from pcrpls.arrays import Floats, Ints, divide_or_zero, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import ROUNDING
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.linalg.threads import small_products
from pcrpls.methods.penalised.base import LAM, between
from pcrpls.methods.penalised.glmnet import LEAST_ALPHA, GlmnetLasso, default_grid, ends_the_path
from pcrpls.methods.penalised.net_data import (
    NetData,
    for_least_squares,
    for_likelihood,
    least_squares_problem,
)
from pcrpls.methods.penalised.net_path import Fit, Net
from pcrpls.methods.regression.families import FAMILIES, LINKS
from pcrpls.methods.solver import Method
from pcrpls.progress import with_progress

# Why a fit can have no minimum.
_FAULTS = {
    "gaussian": "are too nearly dependent for the fit to converge",
    "binomial": "separate the classes perfectly, so their slopes grow without limit",
    "poisson": "set apart rows whose counts are all 0, so their slopes grow without limit",
}


@dataclass(frozen=True, eq=False)
class NetPath:
    """The fits at `lam`. `slopes` (points, used) covers the `columns` that are ever in use.

    `level` is the linear predictor at `x_mean`. `x_sd` has divisor n, and the deviances are for
    weights that sum to 1.
    """

    family: str
    lam: Floats
    columns: Ints
    slopes: Floats
    level: Floats
    deviance: Floats
    null_deviance: float
    x_mean: Floats
    x_sd: Floats

    def __len__(self) -> int:
        return len(self.lam)

    @property
    def coef(self) -> Floats:
        """The slopes (points, p) on all columns."""
        coef = np.zeros((len(self), len(self.x_mean)))
        coef[:, self.columns] = self.slopes
        return coef

    @property
    def intercept(self) -> Floats:
        return self.level - self.slopes @ self.x_mean[self.columns]

    @property
    def df(self) -> Floats:
        """The number of slopes that are not 0."""
        return np.asarray(np.count_nonzero(self.slopes, axis=1), float)

    @property
    def explained(self) -> Floats:
        """The share of the null deviance."""
        return divide_or_zero(np.maximum(self.null_deviance - self.deviance, 0), self.null_deviance)

    def linear(self, x: Floats, offset: Floats | None = None) -> Floats:
        """The linear predictor (rows, points), which is NaN if any column is."""
        eta = np.empty((len(x), len(self)))
        for rows in row_blocks(*x.shape):
            eta[rows] = (x[rows][:, self.columns] - self.x_mean[self.columns]) @ self.slopes.T
        eta += self.level
        eta[np.isnan(x).any(axis=1)] = np.nan
        return eta if offset is None else eta + offset[:, None]

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        """The means (rows, points, 1)."""
        with np.errstate(over="ignore"):
            return LINKS[FAMILIES[self.family].links[0]].mean(self.linear(x, offset))[:, :, None]

    def take(self, points: Ints) -> NetPath:
        return self._at(self.lam[points], lambda values: values[points])

    def interpolated(self, lam: Floats) -> NetPath:
        """Linear between the points of a falling path, and level beyond them."""
        return self._at(lam, lambda values: between(self.lam, values, lam))

    def _at(self, lam: Floats, read: Callable[[Floats], Floats]) -> NetPath:
        slopes, level, deviance = map(read, (self.slopes, self.level, self.deviance))
        return replace(self, lam=lam, slopes=slopes, level=level, deviance=deviance)


@dataclass(frozen=True)
class ElasticNetMethod(Method):
    """A path over `lam`, in the order given. `factors` are the penalty factors, before rescaling.

    With `own_grids`, as in cv.glmnet, other rows are fitted on their own grid and interpolated.
    """

    family: str
    alpha: float
    lam: tuple[float, ...] = ()
    factors: tuple[float, ...] | None = None
    own_grids: bool = False

    parameters = (LAM,)

    @property
    def points(self) -> dict[str, Floats]:
        return {"lam": np.array(self.lam, float)}

    @property
    def complexity(self) -> Floats:
        return -self.points["lam"]

    def fit(self, sample: Sample, scaling: Scaling) -> NetPath:
        """The fits at every point. Where the path ends early, its last fit repeats."""
        lam = self.points["lam"]
        if self.own_grids:
            return self.path(sample, scaling, None, from_nothing=True).interpolated(lam)
        falling = np.unique(lam)[::-1]
        found = self.path(sample, scaling, falling)
        return replace(
            found.take(np.searchsorted(-found.lam, -lam).clip(max=len(found) - 1)), lam=lam
        )

    def settled_on(self, sample: Sample, scaling: Scaling) -> tuple[Self, NetPath]:
        """The method with the points that these rows give or allow, and its fits to them."""
        if not self.lam:
            path = self.path(sample, scaling, None)
            return replace(self, lam=tuple(path.lam.tolist()), own_grids=True), path
        lam = self.points["lam"]
        path = self.path(sample, scaling, np.unique(lam)[::-1])
        path = path.take(np.searchsorted(-path.lam, -lam[lam >= path.lam[-1]]))
        return replace(self, lam=tuple(path.lam.tolist())), path

    def at(self, lam: float) -> Self:
        return replace(self, lam=(lam,), own_grids=False)

    def no_minimum(self, lam: float) -> str:
        return f"at lam = {lam:g} the columns {_FAULTS[self.family]}. Give a larger lam."

    def path(
        self, sample: Sample, scaling: Scaling, lam: Floats | None, from_nothing: bool = False
    ) -> NetPath:
        """The fits at falling `lam` or on glmnet's grid, up to the first that has no minimum.

        glmnet makes its first fit at lam = inf, which differs for alpha near 0. `from_nothing`
        does so too.
        """
        if self.family != "gaussian":
            data = for_likelihood(sample, scaling, self.family)
        elif self.alpha == 1 and self.factors is None and not scaling.pareto:
            return _by_homotopy(sample, scaling, lam)
        else:
            data = for_least_squares(sample, scaling)
        with small_products():
            return self._follow(data, scaling, len(sample), lam, from_nothing)

    def _follow(
        self, data: NetData, scaling: Scaling, rows: int, lam: Floats | None, from_nothing: bool
    ) -> NetPath:
        net, sizes = self._net(data, scaling)
        start = net.unpenalised(np.flatnonzero(sizes == 0))
        null = net.unpenalised(np.arange(data.ones))
        if start is None or null is None:
            raise PcrplsError(
                f"the unpenalised columns {_FAULTS[self.family]}. Give penalty factors above 0."
            )
        gradient = np.abs(net.xt @ start.residual)
        gradient *= gradient > ROUNDING * np.sqrt(data.rows.w @ data.rows.y**2)
        top = float(divide_or_zero(gradient, sizes).max()) / max(self.alpha, LEAST_ALPHA) or 1.0
        grid = default_grid(top, rows, len(data.x_sd)) if lam is None else lam

        start_holds = (grid >= top) & (self.alpha >= LEAST_ALPHA or from_nothing) | np.isinf(grid)
        rest = net.fits(start, top, grid[~start_holds])
        fits, explained = [], []
        for fit in with_progress(chain([start] * start_holds.sum(), rest), "Fitting", len(grid)):
            fits.append(fit)
            explained.append(1 - fit.deviance / (null.deviance or 1.0))
            if lam is None and ends_the_path(explained, self.family):
                break
        if not fits:
            raise PcrplsError(self.no_minimum(grid[0]))
        return self._in_data_units(data, grid[: len(fits)], fits, null)

    def _net(self, data: NetData, scaling: Scaling) -> tuple[Net, Floats]:
        """The problem on standardised columns, and each one's L1 penalty were alpha 1."""
        factors = np.ones(len(data.x_sd)) if self.factors is None else np.array(self.factors)
        left_out = np.isinf(factors) | (data.x_sd == 0)
        data.xt[data.ones :][left_out] = 0
        # As in glmnet, an infinite factor counts as 1 in the sum.
        factors[np.isinf(factors)] = 1
        factors /= factors.mean()
        units = divide_or_zero(scaling.divisors(data.x_sd), data.lengths)
        factors[left_out] = units[left_out] = 1
        none = np.zeros(data.ones)
        sizes = np.append(none, factors * units / data.y_scale)
        l2 = (1 - self.alpha) * sizes * np.append(none, units)
        return Net(data.rows, data.xt, self.alpha * sizes, l2), sizes

    def _in_data_units(self, data: NetData, lam: Floats, fits: list[Fit], null: Fit) -> NetPath:
        found = np.array([fit.slopes for fit in fits])
        used = np.flatnonzero(found[:, data.ones :].any(axis=0))
        deviance = np.maximum([fit.deviance for fit in (null, *fits)], 0) * data.y_scale**2
        return NetPath(
            self.family,
            lam,
            used,
            found[:, used + data.ones] * (data.y_scale / data.lengths[used]),
            found[:, : data.ones].sum(axis=1) + data.level,
            deviance[1:],
            float(deviance[0]),
            data.x_mean,
            data.x_sd,
        )


def _by_homotopy(sample: Sample, scaling: Scaling, lam: Floats | None) -> NetPath:
    """The gaussian lasso, whose exact path is the more accurate on collinear columns."""
    problem, sd = least_squares_problem(sample, scaling)
    unit, n = GlmnetLasso.unit(problem), problem.nobs
    if lam is None:
        lam, knots = GlmnetLasso.own_grid(problem)
    else:
        knots = GlmnetLasso.solution(problem, lam[-1] * unit)
    coef = knots.coef(lam * unit)[:, :, 0]
    used = np.flatnonzero(coef.any(axis=0))
    slopes, level = coef[:, used] / problem.x_scale[used], np.repeat(problem.y_mean, len(lam))
    deviance, null = knots.rss(lam * unit)[:, 0] / n, float(knots.baseline.null_rss[0]) / n
    return NetPath("gaussian", lam, used, slopes, level, deviance, null, problem.x_mean, sd)
