"""The state of a regression on orthogonal scores, and what differs between its algorithms."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, column_squares, divide_or_zero, row_blocks
from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError
from pcrpls.linalg.leverage import Leverage
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.components.cppls import CanonicalPath
from pcrpls.methods.components.nipals import deflated_scores
from pcrpls.methods.components.pls_freedom import pls_freedom
from pcrpls.methods.solver import Baseline
from pcrpls.partitioned.passes import lazily
from pcrpls.resampling.rules import least
from pcrpls.results.criteria import Freedom
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import ByResponse


class ComponentState(LinearState):
    """As in R, the scores and loadings cover every component of the path."""

    # The names in R's pls of the algorithms that give this fit, the usual one first.
    r_methods: ClassVar[tuple[str, ...]] = ()

    @property
    def r_method(self) -> str | None:
        asked = self.source.call.options.get("method")
        return str(asked) if asked in self.r_methods else next(iter(self.r_methods), None)

    @property
    def ncomp(self) -> int:
        return int(self.values["ncomp"])

    @property
    def components(self) -> Components:
        assert self.here.components is not None
        return self.here.components

    @property
    def component_names(self) -> pd.Index:
        return pd.Index([f"Comp {m + 1}" for m in range(len(self.components))])

    @property
    def column_index(self) -> pd.Index:
        return pd.Index(self.design.columns)

    def by_component(self, values: Floats, rows: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, rows, self.component_names, copy=True)

    @property
    def unit_weights(self) -> Floats:
        components = self.components
        weights = components.projection if components.weights is None else components.weights
        return divide_or_zero(weights, np.sqrt(column_squares(weights)))

    @property
    def training_scores(self) -> Floats:
        if not self.takes_missing:
            return self.scores_of(self.frame.x)
        return deflated_scores((self.frame.x - self.here.x_mean) / self.x_scale, self.components)

    def y_scores(self, y: Floats) -> Floats:
        """Scaled so that each has a slope of 1 on its score."""
        return divide_or_zero(self.y_mixes(y), column_squares(self.components.y_loadings))

    def y_mixes(self, y: Floats) -> Floats:
        """Each component's Y loadings, applied to what the earlier components left of `y`."""
        q = self.components.y_loadings
        return y @ q - self.training_scores @ np.triu(q.T @ q, 1)

    def leverage_in(self, path: CoefPath, problem: Problem | None) -> Leverage:
        assert path.components is not None
        scale = self.x_scale if problem is None else problem.x_scale
        at_mean = self.scaling.center / (problem or self).nobs
        return Leverage.of_scores(path.components, self.ncomp, path.x_mean, scale, at_mean)

    @property
    def mean_leverage(self) -> float:
        return (self.scaling.center + min(self.ncomp, len(self.components))) / self.nobs

    def scores_of(self, x: Floats) -> Floats:
        projection = self.components.projection / self.x_scale[:, None]
        scores = np.empty((len(x), projection.shape[1]))
        for rows in row_blocks(*x.shape):
            scores[rows] = (x[rows] - self.here.x_mean) @ projection
        return scores

    @property
    def x_explained(self) -> Floats:
        explained = column_squares(self.components.loadings) * self.components.score_ss
        return 100 * divide_or_zero(explained, self.x_ss)

    @property
    def df_model(self) -> float:
        return self.ncomp

    @property
    def may_use_all_of_x(self) -> bool:
        # Without a problem, the route that made the fit has shown that rounding is far smaller.
        return self.problem is not None or self.x_explained[: self.ncomp].sum() > 100 - 1e-6

    def target_projection(self) -> tuple[Floats, Floats, Floats]:
        """X' times the fitted values, their sums of squares, and those of the columns."""
        components = self.components
        if self.problem is not None or not self.scaling.center or self.solver.needs_rows:
            x = self.known_problem.x
            fitted = x @ (self.here.coef[0] * self.x_scale[:, None])
            return x.T @ fitted, column_squares(fitted), column_squares(x)
        q, ss = components.y_loadings[:, : self.ncomp], components.score_ss[: self.ncomp]
        column_ss = (self.unit_lengths("scaled") / self.x_scale) ** 2 * (self.nobs - 1)
        return components.loadings[:, : self.ncomp] @ (q * ss).T, q**2 @ ss, column_ss

    def scores(self, newdata: Any) -> pd.DataFrame:
        if newdata is None:
            return self.by_component(*self.padded(self.training_scores))
        if is_partitioned(newdata):
            parts: pd.DataFrame = lazily(self.scores, newdata, list(self.component_names), True)
            return parts
        x, _, index = self.rows_to_predict(newdata)
        return self.by_component(self.scores_of(x), index)

    def vip(self) -> pd.Series:
        components, used = self.components, slice(self.ncomp)
        explained = (column_squares(components.y_loadings) * components.score_ss)[used]
        if not explained.any():
            raise PcrplsError(f"at {self.where} the fit explains nothing, so no column has a VIP.")
        shares = self.unit_weights[:, used] ** 2 @ (explained / explained.sum())
        return pd.Series(np.sqrt(len(shares) * shares), self.column_index, name="VIP")

    def selectivity_ratio(self) -> ByResponse:
        products, fitted_ss, column_ss = self.target_projection()
        explained = divide_or_zero(products**2, np.outer(column_ss, fitted_ss))
        with np.errstate(divide="ignore"):
            ratios = explained / np.where(explained < 1 - 1e-14, 1 - explained, 0)
        return self.by_response(ratios, self.column_index)


class CountedState(ComponentState):
    """Components whose degrees of freedom are known, so that criteria can choose among them."""

    has_criteria = True

    def slope_freedom(self) -> Floats:
        return self.solver.points["ncomp"]

    @property
    def has_freedom(self) -> bool:
        return not self.solver.needs_rows

    @cached_property
    def freedom(self) -> Freedom:
        if not self.has_freedom:
            raise PcrplsError(
                "the degrees of freedom are not known for PLS with several responses, nor with "
                'missing cells, so no criterion is defined. Choose by validation="CV" instead.'
            )
        if (retained := self.retained) and retained.freedom:
            return retained.freedom
        y, u = self.known_problem.y, self.known_problem.svd.u
        ends = Baseline(column_squares(y), column_squares(y - u @ (u.T @ y)), u.shape[1])
        return Freedom(self.slope_freedom(), ends)

    def best_by(self, name: str) -> int:
        """Near interpolation every criterion plunges, so wide data may spend half its rows."""
        free = self.nobs - self.scaling.center
        if self.freedom.baseline.rank < free or name == "cp":
            return super().best_by(name)
        within = np.maximum.accumulate(self.freedom.df) <= free / 2
        return least(self.criteria.loss(name)[within], self.solver.complexity[within])


class PCRState(CountedState):
    """Principal components."""

    title = "Principal components regression"
    r_methods = ("svdpc",)

    def shrinkage(self, d: Floats) -> Floats:
        exact = not (self.takes_missing and self.solver.needs_rows)
        return (np.arange(len(d)) < self.ncomp)[:, None] * 1.0 if exact else super().shrinkage(d)


class PLSState(CountedState):
    """With one response, `df_model` is the trace of the fit's Jacobian."""

    title = "Partial least squares regression"
    r_methods: ClassVar[tuple[str, ...]] = "kernelpls", "widekernelpls", "oscorespls"

    @property
    def has_freedom(self) -> bool:
        return super().has_freedom and len(self.responses) == 1

    def slope_freedom(self) -> Floats:
        return pls_freedom(self.known_problem, self.components)

    @property
    def df_model(self) -> float:
        return float(self.freedom.df[self.ncomp]) if self.has_freedom else self.ncomp


class SimplsState(PLSState):
    """As in R, the scores have length 1."""

    title = "Partial least squares regression (SIMPLS)"
    r_methods = ("simpls",)

    @property
    def unit_weights(self) -> Floats:
        """What is new in each direction. With one response, these are the usual weights."""
        q, r = np.linalg.qr(self.components.projection)
        weights: Floats = q * np.sign(r.diagonal())
        return weights

    def y_scores(self, y: Floats) -> Floats:
        return self.y_mixes(y)


class NipalsPCRState(PCRState):
    """Principal components of the cells that are there."""

    title = "Principal components regression (NIPALS)"
    r_methods, takes_missing = ("nipalspc",), True


class NipalsPLSState(PLSState):
    """PLS on the cells that are there."""

    title = "Partial least squares regression (NIPALS)"
    r_methods, takes_missing = ("nipalspls",), True

    def y_scores(self, y: Floats) -> Floats:
        return self.y_mixes(y)


class CPPLSState(ComponentState):
    """Canonical powered PLS."""

    title = "Canonical powered partial least squares"
    r_methods = ("cppls",)
    path: CanonicalPath

    def y_scores(self, y: Floats) -> Floats:
        """As in R, each but the first is orthogonal to its own score too."""
        y_scores = super().y_scores(y)
        y_scores[:, 1:] -= (self.training_scores * y_scores.any(axis=0))[:, 1:]
        return y_scores
