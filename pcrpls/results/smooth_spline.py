"""The results of a smoothing spline."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.errors import PcrplsError, whole_number
from pcrpls.formula.design import NewRows
from pcrpls.methods.smoothing.spline.points import Pooled
from pcrpls.methods.smoothing.spline.problem import PointFit, SplineProblem
from pcrpls.methods.smoothing.spline.search import Profile
from pcrpls.results.base import Results
from pcrpls.results.prediction import Prediction
from pcrpls.results.spline_state import SplineFit, pooled_rows
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Facts, Table

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

__all__ = ["SmoothSplineResults", "SplineFit", "pooled_rows"]

_CRITERION_NAMES = {"gcv": "GCV", "loo": "leave-one-out", "loo-ties": "leave-one-x-out"}


class SmoothSplineResults(Results):
    """The result of `smooth_spline`."""

    _title = "Smoothing spline"

    def __init__(self, state: SplineFit) -> None:
        super().__init__(state.source)
        self._state, self._smooth = state, state.smooth

    @property
    def df(self) -> float:
        """The effective degrees of freedom: the trace of the smoother matrix."""
        return self._smooth.df

    @property
    def lam(self) -> float:
        """The penalty. As in R, it refers to x scaled to [0, 1] and to weights of mean 1."""
        return self._smooth.lam

    @property
    def spar(self) -> float:
        """R's scale-free smoothing parameter, which is linear in log(lam)."""
        return self._smooth.spar

    @property
    def df_model(self) -> float:
        """`df`, less one for the constant."""
        return self.df - 1

    @property
    def df_resid(self) -> float:
        """`nobs` less `df`."""
        return self._smooth.df_resid

    @property
    def ssr(self) -> float:
        """The weighted sum of squared residuals."""
        return self._smooth.rss * self._source.mean_weight

    @property
    def scale(self) -> float:
        """The residual variance: `ssr` over `df_resid`."""
        return self.ssr / (self.df_resid or np.nan)

    @property
    def rsquared(self) -> float:
        """The share of the sum of squares about the mean that the curve explains."""
        return 1 - self._smooth.rss / (self._smooth.tss or np.nan)

    @property
    def params(self) -> pd.Series:
        """The coefficients of the B-splines: R's `fit$coef`."""
        return self._labelled(self._smooth.curve.coef, pd.Index(self._param_names))

    @property
    def fittedvalues(self) -> pd.Series:
        """The curve at each training row."""
        return self._labelled(*self._with_gaps(self._fitted))

    @property
    def resid(self) -> pd.Series:
        """The response less `fittedvalues`."""
        return self._labelled(*self._with_gaps(self._frame.y[:, 0] - self._fitted))

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the smoother matrix, for each row. Their sum is `df`."""
        frame, at = self._frame, self._at_points
        place = self._pooled().place if at.place is None else at.place
        w = 1.0 if frame.weights is None else frame.weights / self._source.mean_weight
        values = divide_or_zero(at.leverage, at.points.w)[place] * w
        return pd.Series(*self._with_gaps(values), name="leverage")

    @property
    def criteria(self) -> pd.Series:
        """The criteria "gcv", "loo" and "loo-ties" at this fit, each a mean squared error."""
        return pd.Series(dict(self._smooth.criteria), dtype=float, name="criteria")

    @property
    def criterion_curve(self) -> pd.Series:
        """The criterion against df, from the straight line to no smoothing, this fit included."""
        name, profile = self._state.criterion, self._profile
        df, value = profile.df, profile.value
        if name in self._smooth.criteria:
            df, value = np.append(self.df, df), np.append(self._smooth.criteria[name], value)
        df, first = np.unique(df, return_index=True)
        return pd.Series(value[first], pd.Index(df, name="df"), name=name)

    @property
    def spline(self) -> BSpline:
        """The curve as a SciPy `BSpline` in x's own units, with straight pieces at both ends."""
        from scipy.interpolate import BSpline

        curve = self._smooth.curve
        first, last, width = curve.knots[0], curve.knots[-1], curve.range
        # SciPy extrapolates the end pieces, so one more on each side carries the tangent on.
        tangent = curve.derivatives[:2, [0, -1]].T @ [[1, 1, 1], np.arange(1, 4) * width / 3]
        before = 2 * curve.coef[0] - tangent[0, ::-1]
        knots = [np.full(4, first - width), curve.knot_sequence[1:-1], np.full(4, last + width)]
        return BSpline(np.concatenate(knots), np.concatenate([before, curve.coef, tangent[1]]), 3)

    def predict(self, newdata: Any = None, deriv: int = 0) -> pd.Series:
        """The curve, or a derivative of it. Beyond the data it is a straight line.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictor. By default, the training rows.
        deriv : {0, 1, 2}
            The order of the derivative, with respect to the formula's term.

        Examples
        --------
        >>> from pcrpls import datasets, smooth_spline
        >>> fit = smooth_spline("wage ~ age", datasets.load("Wage"), df=16)
        >>> fit.predict({"age": [20, 40, 60]}).round(1).tolist()
        [66.2, 118.3, 121.3]
        """
        order = whole_number("deriv", deriv)
        if order > 2:
            raise PcrplsError(f"deriv must be 0, 1 or 2, not {order}.")
        rows = self._rows(newdata)
        return self._labelled(self._evaluate(rows, order), rows.index)

    def get_prediction(self, newdata: Any = None) -> Prediction:
        """The curve with Wahba's Bayesian pointwise bands, and those for a new row of weight 1.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictor. By default, the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, smooth_spline
        >>> fit = smooth_spline("wage ~ age", datasets.load("Wage"), df=16)
        >>> fit.get_prediction({"age": [40]}).se_mean.round(1).tolist()
        [2.2]
        """
        rows, smooth = self._rows(newdata), self._smooth
        mean = self._evaluate(rows, 0)
        known, variance = ~np.isnan(mean), np.full(len(mean), np.nan)
        variance[known] = smooth.posterior.variance(smooth.curve.knots, self.lam, rows.x[known, 0])
        with np.errstate(invalid="ignore"):
            se = np.sqrt(variance * self.scale / self._source.mean_weight)
        return Prediction(
            mean[:, None],
            se[:, None],
            noise_variance=np.array([self.scale]),
            df=self.df_resid,
            index=rows.index,
            responses=self._source.design.responses,
        )

    def summary(self, full: bool = False) -> Summary:
        """The smoothing, the fit's statistics, and the curve at a few knots.

        Parameters
        ----------
        full : bool
            Show the curve at every knot.

        Examples
        --------
        >>> from pcrpls import datasets, smooth_spline
        >>> fit = smooth_spline("wage ~ age", datasets.load("Wage"), criterion="loo")
        >>> "least leave-one-out" in fit.summary().as_text()
        True
        """
        tables: list[Facts | Table] = [Facts("", self._facts()), self._curve_table(full)]
        return Summary(self._title, tables, list(self._state.notes))

    def _without_rows(self) -> Self:
        source = replace(self._source, frame=None)
        return type(self)(replace(self._state, source=source, at_points=None))

    def _facts(self) -> list[tuple[str, Cell]]:
        smooth, chosen_by = self._smooth, self._state.chosen_by
        searched = chosen_by in _CRITERION_NAMES
        return [
            *self._data_facts(),
            ("Distinct x", smooth.distinct),
            ("Knots", len(smooth.curve.knots)),
            ("Chosen by", f"least {_CRITERION_NAMES[chosen_by]}" if searched else chosen_by),
            ("Df", self.df),
            ("lam", self.lam),
            ("spar", self.spar),
            ("Df residuals", self.df_resid),
            ("R-squared", self.rsquared),
            ("Residual std. error", self.scale**0.5),
            *((f"Criterion {name}", value) for name, value in smooth.criteria.items()),
        ]

    def _curve_table(self, full: bool) -> Table:
        curve, smooth = self._smooth.curve, self._smooth
        count = len(curve.knots)
        shown = np.linspace(0, count - 1, count if full else min(count, 9)).round().astype(int)
        variance = smooth.posterior.variance(curve.knots, self.lam, curve.knots[shown])
        with np.errstate(invalid="ignore"):
            se = np.sqrt(variance * self.scale / self._source.mean_weight)
        level, slope, _ = curve.derivatives[:, shown]
        rows = np.column_stack([curve.knots[shown], level, se, slope]).tolist()
        title = "The curve at " + ("its" if len(shown) == count else "some of its") + " knots"
        header = [self._source.design.columns[0], "fit", "std err", "slope"]
        return Table(title, header, rows, [".10g"])

    @property
    def _param_names(self) -> list[str]:
        return [f"B{j + 1}" for j in range(len(self._smooth.curve.coef))]

    @cached_property
    def _fitted(self) -> Floats:
        frame, at = self._frame, self._state.at_points
        if at is None or at.place is None:
            return self._evaluate(NewRows(frame.x, frame.offset, frame.index), 0)
        x, fitted = frame.x[:, 0], at.fitted[at.place]
        merged = x != at.points.x[at.place]
        fitted[merged] = self._smooth.curve(x[merged])
        return fitted if frame.offset is None else fitted + frame.offset

    @property
    def _at_points(self) -> PointFit:
        return self._state.at_points or self._problem().fit(self.lam)[1]

    @cached_property
    def _profile(self) -> Profile:
        return self._state.profile or self._problem().profile(self._state.criterion)

    def _problem(self) -> SplineProblem:
        """The fit's problem again: from the rows, or failing those from the distinct points."""
        at, smooth = self._state.at_points, self._smooth
        tied = self._state.criterion == "loo" and self.nobs > smooth.distinct
        if self._source.frame is not None or at is None or tied:
            return SplineProblem.of(self._pooled(), smooth.curve.knots)
        within = max(smooth.rss - float(at.points.w @ (at.points.y - at.fitted) ** 2), 0.0)
        return SplineProblem(at.points, smooth.curve.knots, self.nobs, within)

    def _pooled(self) -> Pooled:
        return pooled_rows(self._frame, self._source.mean_weight, exact=not self._smooth.tolerance)

    def _rows(self, newdata: Any) -> NewRows:
        if newdata is not None:
            return self._source.design.rows(newdata)
        frame = self._frame
        x, index = self._with_gaps(frame.x)
        return NewRows(x, None if frame.offset is None else self._with_gaps(frame.offset)[0], index)

    def _evaluate(self, rows: NewRows, deriv: int) -> Floats:
        values = self._smooth.curve(rows.x[:, 0], deriv)
        return values if rows.offset is None or deriv else values + rows.offset

    def _labelled(self, values: Floats, index: pd.Index) -> pd.Series:
        return pd.Series(values, index, name=self._source.design.responses[0], copy=True)
