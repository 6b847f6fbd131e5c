"""The results of regression on components."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.methods.baseline import Baseline
from pcrpls.methods.components.pls_freedom import pls_freedom
from pcrpls.resampling.rules import least
from pcrpls.results.base import ByResponse
from pcrpls.results.criteria import CriteriaResults
from pcrpls.results.diagnostics import diagnose, distance_moments
from pcrpls.results.page import Column, Page
from pcrpls.results.scores import Scores
from pcrpls.results.shrinkage import Shrinkage
from pcrpls.results.state import Freedom, IntervalCache


class ComponentResults(Scores):
    """Adds what a calibration asks of its components: which columns matter, and which rows fit."""

    def vip(self) -> pd.Series:
        """Each column's importance in the projection, over the components in use.

        The squares average 1, so a value above 1 is often taken to mark an important column.
        Several responses are pooled, in their own units.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> vip = plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=3).vip()
        >>> round(float((vip**2).mean()), 10)
        1.0
        """
        components, used = self._components, slice(self.ncomp)
        explained = (column_squares(components.y_loadings) * components.score_ss)[used]
        if not explained.any():
            raise PcrplsError(f"at {self._point} the fit explains nothing, so no column has a VIP.")
        shares = self._unit_weights[:, used] ** 2 @ (explained / explained.sum())
        return pd.Series(np.sqrt(len(shares) * shares), self._column_index, name="VIP")

    def selectivity_ratio(self) -> ByResponse:
        """Each column's variance along the fitted values, over the rest of its variance.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> cement = datasets.load("cement")
        >>> fit = pcr("y ~ .", cement, ncomp=2)
        >>> r = cement["x1"].corr(fit.fittedvalues)
        >>> bool(abs(fit.selectivity_ratio()["x1"] - r**2 / (1 - r**2)) < 1e-10)
        True
        """
        products, fitted_ss, column_ss = self._target_projection()
        explained = divide_or_zero(products**2, np.outer(column_ss, fitted_ss))
        with np.errstate(divide="ignore"):
            ratios = explained / np.where(explained < 1 - 1e-14, 1 - explained, 0)
        return self._by_response(ratios, self._column_index)

    def diagnostics(
        self, newdata: Any = None, *, alpha: float = 0.05, q_limit: str | None = None
    ) -> pd.DataFrame:
        """How well each row fits the components in use, with limits and flags.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            Rows to judge, with or without the response. By default, the training rows.
        alpha : float
            The share of ordinary rows that each limit is meant to flag.
        q_limit : {"cv", "training"}, optional
            Set Q's limit from held-out rows (the default for new rows), or from the training
            rows' own residuals (the default for those), which are too small for new ones.

        Returns
        -------
        DataFrame
            `leverage`; Hotelling's `t2`, the distance within the components; `q`, the squared
            distance from them; and `student_resid`, for each response if there are several. Then
            `t2_limit`, `q_limit`, `resid_limit`, a flag for each, and `flag` for any of the three.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> fit = plsr("octane ~ NIR", gasoline[:50], ncomp=3)
        >>> int(fit.diagnostics(gasoline[50:], q_limit="training")["q_flag"].sum())
        10
        """
        return diagnose(self, newdata, alpha, q_limit)

    def _target_projection(self) -> tuple[Floats, Floats, Floats]:
        """X' times the fitted values, their sums of squares, and those of the columns."""
        state, components = self._state, self._components
        if state.problem is not None or not state.scaling.center or state.solver.needs_rows:
            x = self._problem.x
            fitted = x @ (self._point.path.coef[0] * self._x_scale[:, None])
            return x.T @ fitted, column_squares(fitted), column_squares(x)
        q, ss = components.y_loadings[:, : self.ncomp], components.score_ss[: self.ncomp]
        column_ss = (self._unit_lengths("scaled") / self._x_scale) ** 2 * (self.nobs - 1)
        return components.loadings[:, : self.ncomp] @ (q * ss).T, q**2 @ ss, column_ss

    def _points_to_retain(self) -> list[Self]:
        """Every point: the path gives their leverages, and the rest is a few numbers each."""
        positions = range(len(self._state.path))
        return [self._standing_at(self._state.point(k, "")) for k in positions]

    def _retained(self) -> IntervalCache:
        moments = distance_moments(self._points_to_retain()) if self.nobs > 1 else None
        return replace(super()._retained(), leverage=None, distances=moments)

    def _page(self, full: bool) -> Page:
        return ComponentPage(self, full)

    def _path_columns(self, response: int) -> list[Column]:
        name = self._source.design.responses[response]
        return [Column(name, 100 * self._explained(self._state.rss)[:, response], ".2f")]


class ComponentPage(Page):
    """Adds the variance explained in X, and favours the first components of a long path."""

    fit: ComponentResults
    training_title = "variance explained (cumulative %)"

    def shared_columns(self) -> list[Column]:
        explained = np.concatenate([[0], self.fit._x_explained.cumsum()])
        ncomp = self.state.solver.points["ncomp"].astype(int)
        return [Column("X", explained[np.minimum(ncomp, len(explained) - 1)], ".2f")]

    def landmarks(self, count: int) -> list[int]:
        return [*range(11), *(round(k) for k in np.geomspace(10, count - 1, 5))]


class CountedResults(ComponentResults, CriteriaResults, Shrinkage):
    """Components whose degrees of freedom are known, so that criteria can choose among them."""

    def _slope_freedom(self) -> Floats:
        return self._state.solver.points["ncomp"]

    @property
    def _has_freedom(self) -> bool:
        return not self._state.solver.needs_rows

    @cached_property
    def _freedom(self) -> Freedom:
        if not self._has_freedom:
            raise PcrplsError(
                "the degrees of freedom are not known for PLS with several responses, nor with "
                'missing cells, so no criterion is defined. Choose by validation="CV" instead.'
            )
        if (retained := self._state.retained) and retained.freedom:
            return retained.freedom
        y, u = self._problem.y, self._problem.svd.u
        ends = Baseline(column_squares(y), column_squares(y - u @ (u.T @ y)), u.shape[1])
        return Freedom(self._slope_freedom(), ends)

    @property
    def _path_df(self) -> Floats:
        return self._freedom.df

    @property
    def _baseline(self) -> Baseline:
        return self._freedom.baseline

    @property
    def _tss(self) -> Floats:
        """As in R's pls, about the mean even if nothing is centred."""
        return self._state.tss

    def _best_by(self, name: str) -> int:
        """Near interpolation every criterion plunges, so wide data may spend half its rows."""
        free = self.nobs - self._state.scaling.center
        if self._baseline.rank < free or name == "cp":
            return super()._best_by(name)
        within = np.maximum.accumulate(self._path_df) <= free / 2
        return least(self._criteria.loss(name)[within], self._state.solver.complexity[within])

    def _retained(self) -> IntervalCache:
        known = self._has_freedom and self._state.problem is not None
        return replace(super()._retained(), freedom=self._freedom if known else None)


class PCRResults(CountedResults):
    """The result of `pcr`."""

    _title = "Principal components regression"

    def _shrinkage(self, d: Floats) -> Floats:
        return (np.arange(len(d)) < self.ncomp)[:, None] * 1.0


class PLSResults(CountedResults):
    """The result of `plsr`. With one response, `df_model` is the trace of the fit's Jacobian."""

    _title = "Partial least squares regression"

    @property
    def _has_freedom(self) -> bool:
        return super()._has_freedom and len(self._source.design.responses) == 1

    def _slope_freedom(self) -> Floats:
        return pls_freedom(self._problem, self._components)

    @property
    def _df_model(self) -> float:
        return float(self._path_df[self.ncomp]) if self._has_freedom else self.ncomp
