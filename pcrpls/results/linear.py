"""What every linear fit offers: a path of coefficients, standing at one of its points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, column_squares
from pcrpls.errors import PcrplsError, one_of
from pcrpls.results.base import PathResults, state_of
from pcrpls.results.collinearity import inflation_table
from pcrpls.results.cv import LinearValidation
from pcrpls.results.linear_state import IntervalCache, LinearState
from pcrpls.results.page import LinearPage, Page
from pcrpls.results.state import ByResponse
from pcrpls.results.stats.intervals import interval_cache, prediction
from pcrpls.results.stats.jackknife import Jackknife, jackknife_of
from pcrpls.results.stats.nested import NestedValidation, nested_validation
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.stats.standards import transfer_rmsep, transferred
from pcrpls.results.views.kinds import View

L = TypeVar("L", bound=LinearState, covariant=True)


class LinearResults(PathResults[L]):
    """A linear fit. Coefficients and predictions belong to the point where it stands."""

    _page: ClassVar[type[Page[Any]]] = LinearPage

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.results.views.linear import LINEAR

        return LINEAR

    @property
    def params(self) -> ByResponse:
        """The intercept and slopes in the data's units: ``params @ [1, x]`` is the prediction."""
        return self._state.by_response(self._state.estimates, self._state.param_names)

    def coef(self, units: str = "data") -> ByResponse:
        """The slopes, without the intercept.

        Parameters
        ----------
        units : {"data", "scaled"}
            Per unit of each column, or per standard deviation, as R's pls prints them under
            ``scale=TRUE``.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> fit = pcr("y ~ .", datasets.load("cement"), ncomp=2, scale=True)
        >>> fit.coef(units="scaled").round(2).tolist()
        [4.64, 5.62, -3.82, -5.47]
        """
        return self._state.by_response(self._state.slopes(units), self._state.design.columns)

    @property
    def coef_path(self) -> pd.DataFrame:
        """`params` with a row for each point of the path; by response if there are several."""
        values = self._state.with_intercept(self._state.path).transpose(0, 2, 1)
        return self._state.by_response_and(
            values, self._state.index, pd.Index(self._state.param_names)
        )

    @property
    def fittedvalues(self) -> ByResponse:
        """The predictions for the training rows."""
        return self._state.by_row(self._state.fitted)

    @property
    def resid(self) -> ByResponse:
        """The response less `fittedvalues`."""
        return self._state.by_row(self._state.frame.y - self._state.fitted)

    @property
    def ssr(self) -> ByResponse:
        """The weighted sum of squared residuals."""
        return self._state.per_response(self._state.rss_here * self._state.source.mean_weight)

    @property
    def rsquared(self) -> ByResponse:
        """The share of the response's variance that the fit explains; 0 if it has none."""
        return self._state.per_response(self._state.explained(self._state.rss_here))

    @property
    def df_model(self) -> float:
        """The degrees of freedom that the slopes use."""
        return self._state.df_model

    @property
    def df_resid(self) -> float:
        """The rows, less `df_model` and the intercept."""
        return self.nobs - self._state.scaling.center - self._state.df_model

    @property
    def cv(self) -> LinearValidation:
        """The cross-validation's errors, folds and predictions."""
        return LinearValidation(self._state)

    def rmsep(self, testdata: Any = None) -> ByResponse:
        """The root mean squared error along the path, on the complete rows of a test set.

        Parameters
        ----------
        testdata : DataFrame or dict, optional
            A table with the response and the predictors. By default, the training error.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> plsr("octane ~ NIR", gasoline[:50], ncomp=3).rmsep(gasoline[50:]).round(4).tolist()
        [1.5369, 1.1696, 0.2445, 0.2341]
        """
        return self._state.by_response(np.sqrt(self._msep(testdata)), self._state.index)

    def msep(self, testdata: Any = None) -> ByResponse:
        """The square of `rmsep`: on a test set, or by default on the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> plsr("octane ~ NIR", gasoline[:50], ncomp=2).msep(gasoline[50:]).round(2).tolist()
        [2.36, 1.37, 0.06]
        """
        return self._state.by_response(self._msep(testdata), self._state.index)

    def r2(self, testdata: Any = None) -> ByResponse:
        """R-squared along the path: on a test set, about its own mean, or on the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> plsr("octane ~ NIR", datasets.load("gasoline")[:50], ncomp=2).r2().round(4).tolist()
        [0.0, 0.2939, 0.9685]
        """
        if testdata is None:
            return self._state.by_response(
                self._state.explained(self._state.rss), self._state.index
            )
        errors, y = self._state.tested(testdata)
        if not np.ptp(y, axis=0).all():
            raise PcrplsError("R-squared needs a test response that varies. Use msep() instead.")
        r2 = 1 - (errors**2).sum(axis=0) / column_squares(y - y.mean(axis=0))
        return self._state.by_response(r2, self._state.index)

    def get_prediction(self, newdata: Any = None) -> Prediction:
        """Predictions with approximate intervals, from leverage and held-out errors.

        A new row of weight 1 has variance s^2 (1 + h), where h is its leverage in the directions
        that the fit uses. s^2 is set so that this holds for held-out rows: those of the fit's
        validation, or of one that is run for the purpose. It is raised where the validation
        flatters the best points. The interval for the mean takes the directions as given and
        ignores the bias of shrinking, so it is too narrow.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> fit = plsr("octane ~ NIR", gasoline[:50], ncomp=3, validation="LOO")
        >>> limits = fit.get_prediction(gasoline[50:]).summary_frame()
        >>> bool(limits["obs_ci_lower"][50] < gasoline["octane"][50] < limits["obs_ci_upper"][50])
        True
        """
        return prediction(self._state, newdata)

    def vif(self) -> pd.DataFrame:
        """The variance inflation factor of each term, and its ``df``, were this least squares.

        It describes the design, whatever the method. For a term of several columns it is car's
        generalised one. It is infinite for the terms that depend on each other exactly.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> pcr("y ~ .", datasets.load("cement"), ncomp=2).vif()["vif"].round(1).tolist()
        [38.5, 254.4, 46.9, 282.5]
        """
        return inflation_table(self._state.collinearity(), self._state.design)

    def jackknife(self, units: str = "data") -> Jackknife:
        """Approximate t tests of the slopes, from their spread over the validation's folds.

        Parameters
        ----------
        units : {"data", "scaled"}
            Per unit of each column, or per standard deviation, as R's `jack.test` prints them
            under ``scale=TRUE``.

        Returns
        -------
        Jackknife
            A DataFrame of `coef`, `std err`, `t` and `P>|t|`, which also has `cov_params()`,
            `summary()` and `notes`.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> fit = plsr("y ~ .", datasets.load("cement"), ncomp=2, validation="LOO")
        >>> list(fit.jackknife().columns)
        ['coef', 'std err', 't', 'P>|t|']
        """
        return jackknife_of(self._state, one_of("units", units, ["data", "scaled"]))

    def nested(self, rule: str | None = None, *, segments: int | None = None) -> NestedValidation:
        """The error of choosing a point and predicting with it, on rows that had no say in either.

        The least validation error is too hopeful, since it was picked for being least. Here each
        segment is left out in turn, and the rule chooses afresh by validating on the others.

        Parameters
        ----------
        rule : str, optional
            A rule of `select`. By default the one that chose the current point, or else "min".
        segments : int, optional
            Join the fit's segments into this many outer ones. By default they are taken as they
            are, or joined into 10 if there are more than 100.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> fit = plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=10, validation="CV")
        >>> fit.nested("onesigma").chosen.shape
        (10, 1)
        """
        return nested_validation(self._state, rule, segments)

    def transfer(
        self,
        standards: Any,
        *,
        method: str = "bias",
        original: Any = None,
        ncomp: int | None = None,
    ) -> Self:
        """The fit for another instrument, from a few samples that were measured on it.

        New rows are then taken to come from that instrument. The summary gives the standards'
        error before the transfer, and their leave-one-out error after it. Intervals and the
        limits of `diagnostics` widen as far as the standards show that they must.

        Parameters
        ----------
        standards : DataFrame or dict
            The samples, as the new instrument measured them.
        method : {"bias", "slope", "direct"}
            Add the standards' mean error; or regress their measured values on the predicted
            ones; or map the new instrument's raw spectra to the original's by PLS. The first two
            need the response in `standards`.
        original : DataFrame or dict, optional
            For "direct": the same samples from the original instrument, under the same labels.
        ncomp : int, optional
            For "direct": the map's number of components. By default, the fit's own.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> fit = plsr("octane ~ NIR", gasoline[:50], ncomp=3)
        >>> moved = fit.transfer(gasoline[50:55])
        >>> bool(abs(moved.performance(gasoline[50:55]).loc["test", "bias"]) < 1e-12)
        True
        """
        return type(self)(transferred(self._state, standards, method, original, ncomp))

    @property
    def transfer_rmsep(self) -> ByResponse:
        """The standards' RMSEP `before` the transfer, and by leave-one-out `after` it."""
        return self._state.by_response(transfer_rmsep(self._state), ["before", "after"])

    def _msep(self, testdata: Any) -> Floats:
        if testdata is None:
            return self._state.rss / self.nobs
        return np.asarray((self._state.tested(testdata)[0] ** 2).mean(axis=0))

    def _without_rows(self) -> Self:
        state = self._state
        return type(self)(
            replace(state.without_rows(), retained=state.retained or self._retained())
        )

    def _retained(self) -> IntervalCache:
        return interval_cache(self._state, [self._state])


# Not every method has the next two. One that has names it in its class, as a property.


def criteria(fit: LinearResults[LinearState]) -> pd.DataFrame:
    """Along the path: df, rss, rsquared, and adjr2, cp, aic, bic and gcv, which `select` takes.

    A criterion is NaN where no residual degrees of freedom are left to define it. With
    several responses, the response is the first level of the columns.

    Examples
    --------
    >>> from pcrpls import datasets, subsets
    >>> fit = subsets("Salary ~ .", datasets.load("Hitters"))
    >>> round(float(fit.criteria.loc[6, "bic"]), 3)
    -147.917
    """
    state = state_of(fit)
    columns = state.criteria_columns()
    values = np.stack(np.broadcast_arrays(*columns.values()), axis=2)
    return state.by_response_and(values, state.index, pd.Index(list(columns)))


def shrinkage_factors(fit: LinearResults[LinearState]) -> ByResponse:
    """The fit's coefficient over that of least squares, along each principal direction.

    The directions are those of the centred (and scaled) X, by falling variance. PCR has ones
    and zeros, ridge has d^2 / (d^2 + lam), and PLS and continuum regression can exceed 1.

    Examples
    --------
    >>> from pcrpls import datasets, pcr
    >>> pcr("y ~ .", datasets.load("cement"), ncomp=3).shrinkage_factors.round(8).abs().tolist()
    [1.0, 1.0, 1.0, 0.0]
    """
    return state_of(fit).shrinkage_factors()
