"""The results of a smoothing spline, their summary and their R code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.errors import PcrplsError, whole_number
from pcrpls.formula.syntax import Name, backticked
from pcrpls.models.smoothing.spline_state import CRITERION_NAMES, SplineState
from pcrpls.rcode.script import RArguments, Script, literal, no_call, r_call
from pcrpls.results.base import Results
from pcrpls.results.page import Page
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.views.kinds import View
from pcrpls.results.views.variables import as_variable, in_words
from pcrpls.tables.table import Cell, Table

if TYPE_CHECKING:
    from scipy.interpolate import BSpline


class SplinePage(Page[SplineState]):
    """The smoothing, the fit's statistics, and the curve at a few knots, or in full at all."""

    def facts(self) -> list[tuple[str, Cell]]:
        fit = SmoothSplineResults(self.state)
        smooth, chosen_by = self.state.smooth, self.state.chosen_by
        searched = chosen_by in CRITERION_NAMES
        return [
            *self.data_facts(),
            ("Distinct x", smooth.distinct),
            ("Knots", len(smooth.curve.knots)),
            ("Chosen by", f"least {CRITERION_NAMES[chosen_by]}" if searched else chosen_by),
            ("Df", fit.df),
            ("lam", fit.lam),
            ("spar", fit.spar),
            ("Df residuals", fit.df_resid),
            ("R-squared", fit.rsquared),
            ("Residual std. error", fit.scale**0.5),
            *((f"Criterion {name}", value) for name, value in smooth.criteria.items()),
        ]

    def path_tables(self) -> list[Table]:
        curve = self.state.smooth.curve
        count = len(curve.knots)
        shown = np.linspace(0, count - 1, count if self.full else min(count, 9)).round().astype(int)
        se = self.state.standard_errors(curve.knots[shown])
        level, slope, _ = curve.derivatives[:, shown]
        places = in_words(as_variable(self.state, self.design.columns[0], curve.knots[shown]))
        values = np.column_stack([level, se, slope]).tolist()
        rows: list[list[Cell]] = [[place, *row] for place, row in zip(places, values, strict=True)]
        title = "The curve at " + ("its" if len(shown) == count else "some of its") + " knots"
        header = [self.design.columns[0], "fit", "std err", "slope"]
        return [Table(title, header, rows, [".10g"])]


def _smooth_spline(state: SplineState, script: Script) -> str:
    script.refuse_offset("smooth.spline")
    if not 0 < state.smooth.lam < np.inf:
        raise no_call(f"a smoothing spline at lam = {state.smooth.lam:g}")
    steps, weights = script.matrices()
    options, chosen_by = script.options, state.chosen_by
    arguments: RArguments = {"w": weights}
    if chosen_by in {"df", "spar"}:
        arguments[chosen_by] = literal(options[chosen_by])
    elif chosen_by == "loo" and state.nobs == state.smooth.distinct:
        arguments["cv"] = "TRUE"
    elif chosen_by != "gcv":
        arguments["lambda"] = literal(state.smooth.lam)
    arguments["all.knots"] = "TRUE" if options.get("all_knots") else None
    arguments["nknots"] = literal(options["nknots"]) if "nknots" in options else None
    design, counts = script.design, state.source.counts
    is_plain = (
        design.outcome and isinstance(design.outcome.expression, Name) and not design.variables
    )
    if is_plain and counts.given == counts.complete and not {"subset", "weights"} & options.keys():
        x, y = (f"data${backticked(n)}" for n in (*design.predictor_names, *design.responses))
        return script.text([], r_call("smooth.spline", x, y, named=arguments))
    return script.text(steps, r_call("smooth.spline", "x", "y", named=arguments))


class SmoothSplineResults(Results[SplineState]):
    """The result of `smooth_spline`."""

    _page, _r_writer = SplinePage, _smooth_spline

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.smoothing.views import SPLINE

        return SPLINE

    @property
    def df(self) -> float:
        """The effective degrees of freedom: the trace of the smoother matrix."""
        return self._state.smooth.df

    @property
    def lam(self) -> float:
        """The penalty. As in R, it refers to x scaled to [0, 1] and to weights of mean 1."""
        return self._state.smooth.lam

    @property
    def spar(self) -> float:
        """R's scale-free smoothing parameter, which is linear in log(lam)."""
        return self._state.smooth.spar

    @property
    def df_model(self) -> float:
        """`df`, less one for the constant."""
        return self.df - 1

    @property
    def df_resid(self) -> float:
        """`nobs` less `df`."""
        return self._state.smooth.df_resid

    @property
    def ssr(self) -> float:
        """The weighted sum of squared residuals."""
        return self._state.smooth.rss * self._state.source.mean_weight

    @property
    def scale(self) -> float:
        """The residual variance: `ssr` over `df_resid`."""
        return self._state.scale

    @property
    def rsquared(self) -> float:
        """The share of the sum of squares about the mean that the curve explains."""
        return 1 - self._state.smooth.rss / (self._state.smooth.tss or np.nan)

    @property
    def params(self) -> pd.Series:
        """The coefficients of the B-splines: R's `fit$coef`."""
        return self._labelled(self._state.smooth.curve.coef, pd.Index(self._state.param_names))

    @property
    def fittedvalues(self) -> pd.Series:
        """The curve at each training row."""
        return self._labelled(*self._state.padded(self._state.fitted[:, 0]))

    @property
    def resid(self) -> pd.Series:
        """The response less `fittedvalues`."""
        return self._labelled(*self._state.padded(self._state.residuals[0][:, 0]))

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the smoother matrix, for each row. Their sum is `df`."""
        frame, at = self._state.frame, self._state.point_fit
        place = self._state.pooled().place if at.place is None else at.place
        w = 1.0 if frame.weights is None else frame.weights / self._state.source.mean_weight
        values = divide_or_zero(at.leverage, at.points.w)[place] * w
        return pd.Series(*self._state.padded(values), name="leverage")

    @property
    def criteria(self) -> pd.Series:
        """The criteria "gcv", "loo" and "loo-ties" at this fit, each a mean squared error."""
        return pd.Series(dict(self._state.smooth.criteria), dtype=float, name="criteria")

    @property
    def criterion_curve(self) -> pd.Series:
        """The criterion against df, from the straight line to no smoothing, this fit included."""
        return self._state.criterion_curve

    @property
    def spline(self) -> BSpline:
        """The curve as a SciPy `BSpline` in x's own units, with straight pieces at both ends."""
        from scipy.interpolate import BSpline

        curve = self._state.smooth.curve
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
        rows = self._state.rows(newdata)
        values = self._state.smooth.curve(rows.x[:, 0], order)
        return self._labelled(
            values if rows.offset is None or order else values + rows.offset, rows.index
        )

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
        rows = self._state.rows(newdata)
        mean = self._state.predict_rows(rows.x, rows.offset)
        known, se = ~np.isnan(mean[:, 0]), np.full(mean.shape, np.nan)
        se[known, 0] = self._state.standard_errors(rows.x[known, 0])
        return Prediction(
            mean,
            se,
            noise_variance=np.array([self.scale]),
            df=self.df_resid,
            index=rows.index,
            responses=self._state.responses,
        )

    def _labelled(self, values: Floats, index: pd.Index) -> pd.Series:
        return pd.Series(values, index, name=self._state.responses[0], copy=True)
