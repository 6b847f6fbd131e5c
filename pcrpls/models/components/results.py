"""The results of regression on components, and their summary."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.models.components.diagnostics import diagnose, distance_moments
from pcrpls.models.components.outliers import outlier_summary
from pcrpls.models.components.r_code import mvr_code
from pcrpls.models.components.state import (
    ComponentState,
    CountedState,
    CPPLSState,
    PCRState,
    PLSState,
)
from pcrpls.rcode.script import Script
from pcrpls.results.linear import LinearResults, criteria, shrinkage_factors
from pcrpls.results.linear_state import IntervalCache
from pcrpls.results.page import LinearPage, Page, PathColumn
from pcrpls.results.state import ByResponse, Point
from pcrpls.results.stats.intervals import interval_cache
from pcrpls.results.views.kinds import View
from pcrpls.tables.summary import Summary

AnyComponents = TypeVar("AnyComponents", bound=ComponentState, covariant=True)


class ComponentPage(LinearPage[AnyComponents]):
    """Adds the variance explained in X, and favours the first components of a long path."""

    training_title = "variance explained (cumulative %)"

    def shared_columns(self) -> list[PathColumn]:
        explained = np.concatenate([[0], self.state.x_explained.cumsum()])
        ncomp = self.state.solver.points["ncomp"].astype(int)
        return [PathColumn("X", explained[np.minimum(ncomp, len(explained) - 1)], ".2f")]

    def outliers(self, test: Any) -> Summary | None:
        return outlier_summary(self.state, test)

    def landmarks(self, count: int) -> list[int]:
        return [*range(11), *(round(k) for k in np.geomspace(10, count - 1, 5))]

    def response_columns(self, response: int) -> list[PathColumn]:
        name = self.design.responses[response]
        return [PathColumn(name, 100 * self.state.explained(self.state.rss)[:, response], ".2f")]


class ComponentResults(LinearResults[AnyComponents]):
    """A regression on orthogonal scores. As in R, these cover every component of the path."""

    _page: ClassVar[type[Page[Any]]] = ComponentPage
    _r_writer: ClassVar[Callable[[Any, Script], str] | None] = mvr_code
    shrinkage_factors = property(shrinkage_factors)

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.components.views import COMPONENTS

        return COMPONENTS

    @property
    def ncomp(self) -> int:
        """The number of components at which the fit stands."""
        return self._state.ncomp

    @property
    def scores(self) -> pd.DataFrame:
        """The training rows' coordinates on each component."""
        return self._state.scores(None)

    @property
    def y_scores(self) -> pd.DataFrame:
        """For each component, the mix of what the earlier ones left of Y that its score fits."""
        left = self._state.sample.y - self._state.here.y_mean
        return self._state.by_component(*self._state.padded(self._state.y_scores(left)))

    def transform(self, newdata: Any = None) -> pd.DataFrame:
        """The scores of new rows on every component: NaN where a predictor is missing.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> plsr("octane ~ NIR", gasoline[:50], ncomp=3).transform(gasoline[50:]).shape
        (10, 3)
        """
        return self._state.scores(newdata)

    @property
    def loadings(self) -> pd.DataFrame:
        """The regression of each centred (and scaled) column on each score."""
        return self._state.by_component(self._state.components.loadings, self._state.column_index)

    @property
    def loading_weights(self) -> pd.DataFrame:
        """The unit directions that give each score from what the earlier ones left of X."""
        return self._state.by_component(self._state.unit_weights, self._state.column_index)

    @property
    def projection(self) -> pd.DataFrame:
        """The matrix that takes the centred (and scaled) X to the scores."""
        return self._state.by_component(self._state.components.projection, self._state.column_index)

    @property
    def y_loadings(self) -> pd.DataFrame:
        """The regression of each response on each score."""
        responses = pd.Index(self._state.responses)
        return self._state.by_component(self._state.components.y_loadings, responses)

    @property
    def explained_variance(self) -> pd.Series:
        """The percentage of the variance of X that each component explains: R's `explvar`."""
        return pd.Series(self._state.x_explained, self._state.component_names, name="X")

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
        return self._state.vip()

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
        return self._state.selectivity_ratio()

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
            `t2_limit`, `q_limit`, `resid_limit`, a flag for each, and `flag` for any of the three
            or for a missing predictor. `extreme` marks the rows beyond a limit at `alpha` over
            the number of rows, which a set of ordinary rows seldom has.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> fit = plsr("octane ~ NIR", gasoline[:50], ncomp=3)
        >>> int(fit.diagnostics(gasoline[50:], q_limit="training")["q_flag"].sum())
        10
        """
        return diagnose(self._state, newdata, alpha, q_limit)

    def _retained(self) -> IntervalCache:
        """For every point: the path gives their leverages, and the rest is a few numbers each."""
        state = self._state
        points = [state.moved(Point(k)) for k in range(len(state.path))]
        known = isinstance(state, CountedState) and state.has_freedom and state.has_problem
        return replace(
            interval_cache(state, points),
            leverage=None,
            distances=distance_moments(points) if state.nobs > 1 else None,
            freedom=state.freedom if known else None,
        )


def _views_with_criteria() -> Sequence[View]:
    from pcrpls.models.components.views import WITH_CRITERIA

    return WITH_CRITERIA


class PCRResults(ComponentResults[PCRState]):
    """The result of `pcr`."""

    _views = staticmethod(_views_with_criteria)
    criteria = property(criteria)


class PLSResults(ComponentResults[PLSState]):
    """The result of `plsr`. With one response, `df_model` is the trace of the fit's Jacobian."""

    _views = staticmethod(_views_with_criteria)
    criteria = property(criteria)


class CPPLSResults(ComponentResults[CPPLSState]):
    """The result of `cppls`."""

    @property
    def powers(self) -> pd.Series:
        """The power of each component: R's `gammas`. NaN once Y has nothing left to explain."""
        return self._of_each(self._state.path.powers, "power")

    @property
    def canonical_correlations(self) -> pd.Series:
        """Each score's canonical correlation with the responses, squared as R gives it."""
        return self._of_each(self._state.path.correlations, "squared correlation")

    def _of_each(self, values: Floats, name: str) -> pd.Series:
        names = self._state.component_names
        return pd.Series(values, names[: len(values)], name=name, copy=True).reindex(names)
