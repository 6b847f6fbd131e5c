"""How sure a linear fit is: intervals, the jackknife and nested validation, for every method."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, one_of
from pcrpls.linalg.leverage import Leverage
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.results.jackknife import Jackknife, jackknife_of
from pcrpls.results.nested import NestedValidation, nested_validation
from pcrpls.results.noise import NOT_KEPT, Noise, noise_of
from pcrpls.results.prediction import Prediction
from pcrpls.results.standing import PathResults
from pcrpls.results.state import IntervalCache, PooledValidation


class Uncertainty(PathResults):
    """Each of these is worked out when it is asked for, at the point where the fit stands."""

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
        x, mean, index = self._rows_to_predict(newdata)
        variance, df = self._noise
        se = np.sqrt(np.outer(self._leverage(x), variance))
        return Prediction(
            mean,
            np.where(np.isnan(mean), np.nan, se),
            noise_variance=variance * self._source.mean_weight,
            df=df,
            index=index,
            responses=self._source.design.responses,
        )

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
        return jackknife_of(self, one_of("units", units, ["data", "scaled"]))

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
        return nested_validation(self, rule, segments)

    @abstractmethod
    def _rows_to_predict(self, newdata: Any) -> tuple[Floats, Floats, pd.Index]:
        """The predictors, predictions and labels of new rows, or of the training rows."""

    @property
    def _df_model(self) -> float:
        raise NotImplementedError

    def _unit_lengths(self, units: str) -> Floats:
        scaled = one_of("units", units, ["data", "scaled"]) == "scaled"
        if scaled and np.isnan(self._state.x_sd).any():
            raise PcrplsError(
                "the fit does not know the columns' standard deviations. In R, fit with model=TRUE."
            )
        return self._state.x_sd if scaled else np.ones_like(self._state.x_sd)

    def _leverage_in(self, path: CoefPath, problem: Problem | None) -> Leverage:
        """The leverage under the current point of this fit, or of one of its folds."""
        if problem is None:
            raise PcrplsError(NOT_KEPT)
        return Leverage.of_slopes(problem, np.nan_to_num(path.coef[0]))

    @cached_property
    def _leverage(self) -> Leverage:
        retained = self._state.retained
        if retained and retained.leverage and retained.find(self._point) == 0:
            return retained.leverage
        return self._leverage_in(self._point.path, self._state.problem)

    @property
    def _mean_leverage(self) -> float | None:
        """That of the training rows, if it can be known."""
        if (problem := self._state.problem) is None:
            return None
        columns, root = self._leverage.columns, self._leverage.root
        trace = ((problem.x[:, columns] @ (root * problem.x_scale[columns, None])) ** 2).sum()
        return float(self._leverage.at_mean + trace / self.nobs)

    @cached_property
    def _noise(self) -> Noise:
        retained = self._state.retained
        if retained and (k := retained.find(self._point)) is not None:
            return Noise(retained.noise[k], float(retained.noise_df[k]))
        if (noise := noise_of([self])[0]) is None:
            raise PcrplsError(NOT_KEPT if self.nobs > 1 else "intervals need at least 2 rows.")
        return noise

    def _without_rows(self) -> Self:
        """The fit with nothing that grows with its rows, but with what its intervals need."""
        state = self._state
        lean = replace(
            state,
            source=replace(state.source, frame=None),
            validation=state.validation and PooledValidation.of(state.validation),
            problem=None,
            segments=None,
            extra=None,
            retained=state.retained or self._retained(),
        )
        return type(self)(lean, self._point)

    def _points_to_retain(self) -> list[Self]:
        return [self]

    def _retained(self) -> IntervalCache:
        fits = self._points_to_retain()
        known = [(fit, noise) for fit, noise in zip(fits, noise_of(fits), strict=True) if noise]
        count, responses = len(known), len(self._source.design.responses)
        values = [list(fit._point.values.values()) for fit, _ in known]
        return IntervalCache(
            np.reshape(values, (count, len(self._point.values))),
            np.reshape([noise.variance for _, noise in known], (count, responses)),
            np.array([noise.df for _, noise in known]),
            self._leverage if known and self._state.problem else None,
        )
