"""`pca`: the components of PCR, without a response."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NoReturn, Self, Unpack

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, quoted, whole_number
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.models.base import DataOptions, Model, fit_method, model
from pcrpls.models.components.diagnostics import diagnose, distance_moments
from pcrpls.models.components.r_code import prcomp_code
from pcrpls.models.components.results import ComponentPage
from pcrpls.models.components.state import ComponentState
from pcrpls.models.options import SCALE_PARAMETER
from pcrpls.models.request import Request
from pcrpls.models.training import noted
from pcrpls.results.base import PathResults
from pcrpls.results.linear_state import IntervalCache
from pcrpls.results.page import MOST_COEFFICIENTS, PathColumn
from pcrpls.results.state import Point, Rule
from pcrpls.results.views.kinds import View
from pcrpls.tables.summary import table_of
from pcrpls.tables.table import Cell, Table

_MOST_LOADINGS = 6


class PCAOptions(DataOptions, total=False):
    """The shared keywords that have a meaning without a response."""

    scale: bool | Literal["pareto"]
    center: bool


class PCAState(ComponentState):
    """A regression on principal components whose response has no columns."""

    title = "Principal components analysis"

    @property
    def sdev(self) -> Floats:
        return np.sqrt(self.components.score_ss / max(self.nobs - 1, 1))

    @property
    def param_names(self) -> list[str]:
        return []

    @property
    def estimates(self) -> Floats:
        return np.empty((0, 0))

    def glance_values(self) -> dict[str, Any]:
        return {"explained": self.x_explained[: self.ncomp].sum() / 100}

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        scores = self.scores_of(self.frame.x if newdata is None else self.rows(newdata).x)
        return {f".fittedPC{m + 1}": score for m, score in enumerate(scores.T)}

    def predictions(self, newdata: Any) -> NoReturn:
        raise PcrplsError("pca has no response to predict. For the scores, use transform().")

    def estimates_on(self, sample: Any) -> NoReturn:
        raise PcrplsError("pca has no coefficients for the bootstrap to resample.")

    def test_errors(self, testdata: Any) -> NoReturn:
        self.predictions(testdata)

    def selection_rules(self) -> dict[str, Rule]:
        raise PcrplsError('pca has no error to choose by. See plot("scree"), and then use at().')


class PCAPage(ComponentPage[PCAState]):
    """The variance of each component, and the loadings if there are few columns."""

    def choice_facts(self) -> list[tuple[str, Cell]]:
        return [("Components in use", self.state.ncomp)]

    def path_tables(self) -> list[Table]:
        sdev, share = (np.append(np.nan, v) for v in (self.state.sdev, self.state.x_explained))
        columns = [
            PathColumn("Std. deviation", sdev),
            PathColumn("% of variance", share, ".2f"),
            PathColumn("Cumulative %", np.nancumsum(share), ".2f"),
        ]
        return [self.path_table("Importance of the components", columns)]

    def shown_points(self) -> list[int]:
        return [k for k in super().shown_points() if k]

    def coefficient_tables(self) -> list[Table]:
        state = self.state
        if not (self.full or len(self.design.columns) <= MOST_COEFFICIENTS):
            return []
        loadings = state.by_component(state.components.loadings, state.column_index)
        loadings = loadings.iloc[:, : None if self.full else _MOST_LOADINGS]
        return [table_of(loadings, "Loadings", [".4f"] * loadings.shape[1])]

    def notes(self) -> list[str]:
        uses_all = self.state.x_explained[: self.state.ncomp].sum() > 100 - 1e-10
        advice = "All components are in use, so Q is 0. To look for outliers, first use at(k)."
        return [*[advice] * bool(uses_all), *super().notes()]

    def omitted(self) -> list[tuple[int, int, str]]:
        count, tables = len(self.state.components), self.coefficient_tables()
        loadings = len(tables[0].header) - 1 if tables else 0
        return [
            (len(self.shown_points()), count, "components"),
            (loadings, count, "components' loadings"),
        ]


class PCAResults(PathResults[PCAState]):
    """The result of `pca`. Scores and loadings cover every component that was found."""

    _page, _r_writer = PCAPage, prcomp_code

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.components.views import WITHOUT_RESPONSE

        return WITHOUT_RESPONSE

    @property
    def ncomp(self) -> int:
        """The number of components by which `diagnostics` judges. `at` changes it."""
        return self._state.ncomp

    @property
    def scores(self) -> pd.DataFrame:
        """The training rows' coordinates on each component: `x` of R's `prcomp`."""
        return self._state.scores(None)

    @property
    def loadings(self) -> pd.DataFrame:
        """Directions of length 1, each with its largest entry positive: R's `rotation`."""
        return self._state.by_component(self._state.components.loadings, self._state.column_index)

    @property
    def sdev(self) -> pd.Series:
        """The standard deviation of each score."""
        return pd.Series(self._state.sdev, self._state.component_names, name="sdev")

    @property
    def explained_variance(self) -> pd.Series:
        """The percentage of the whole variance that each component explains."""
        return pd.Series(self._state.x_explained, self._state.component_names, name="X")

    def transform(self, newdata: Any = None) -> pd.DataFrame:
        """The scores of new rows: NaN where a value is missing. A Dask frame gives a Dask frame.

        Examples
        --------
        >>> from pcrpls import datasets, pca
        >>> gasoline = datasets.load("gasoline")
        >>> pca("~ NIR", gasoline[:50], ncomp=3).transform(gasoline[50:]).shape
        (10, 3)
        """
        return self._state.scores(newdata)

    def diagnostics(
        self, newdata: Any = None, *, alpha: float = 0.05, q_limit: str | None = None
    ) -> pd.DataFrame:
        """Each row's distance within the components in use, `t2`, and from them, `q`.

        The keywords, limits and flags are those of a regression's `diagnostics`, without the
        residual of a response.

        Examples
        --------
        >>> from pcrpls import datasets, pca
        >>> table = pca("~ NIR", datasets.load("gasoline"), ncomp=4).diagnostics()
        >>> list(table)[-4:]
        ['t2_flag', 'q_flag', 'flag', 'extreme']
        """
        return diagnose(self._state, newdata, alpha, q_limit)

    def _without_rows(self) -> Self:
        state, count = self._state, len(self._state.path)
        retained = state.retained or IntervalCache(
            state.solver.points["ncomp"][:, None],
            np.zeros((count, 0)),
            np.zeros(count),
            distances=distance_moments([state.moved(Point(k)) for k in range(count)]),
        )
        return type(self)(replace(state.without_rows(), retained=retained))


@model(scale=SCALE_PARAMETER)
def pca(
    formula: str, data: Any, *, ncomp: int | None = None, **options: Unpack[PCAOptions]
) -> PCAResults:
    """Find the directions in which the columns vary most, as R's `prcomp` does.

    The formula needs no response, as in ``"~ ."`` or ``"~ snv(.)"``. One that is written is only
    left out of the dot.

    Parameters
    ----------
    {data}
    ncomp : int, optional
        How many components to find. By default, as many as the rank.
    {scale}
    center : bool, optional
        False takes the directions through the origin.

    Returns
    -------
    PCAResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 14.5.1.

    Examples
    --------
    >>> from pcrpls import datasets, pca
    >>> pca("Salary ~ .", datasets.load("Hitters").dropna(), scale=True).explained_variance[:2]
    Comp 1    38.31...
    Comp 2    21.84...
    Name: X, dtype: float64
    """
    request = Request("pca", formula, data, options, ncomp=ncomp)
    count = None if ncomp is None else whole_number("ncomp", ncomp, least=1)
    training = request.training(None, center=True, response="ignored")
    if training.source.design.offsets:
        raise PcrplsError("pca has no response for an offset to act on. Leave it out.")
    found = None if count is None else training.unreduced_fit(PCRSolver(count))
    notes = []
    if found is None or count is None:
        if not (rank := training.problem.rank):
            raise PcrplsError("pca needs a column that varies, over 2 rows or more.")
        if count and count > rank:
            notes = noted(f"ncomp={count} is above the rank of X, so there are {rank} components.")
        count = min(count or rank, rank)
    if len(constant := np.flatnonzero((found or training.problem).constant)):
        names = quoted(training.source.design.columns[j] for j in constant)
        notes += noted(f"Constant, and so without loadings: {names}.")
    return PCAResults(training.fit(PCAState, PCRSolver(count), notes, found))


class PCA(Model):
    """Principal components analysis, in statsmodels' form. See `pca`.

    Examples
    --------
    >>> from pcrpls import PCA, datasets
    >>> PCA("~ NIR", datasets.load("gasoline")).fit(ncomp=3).loadings.shape
    (401, 3)
    """

    fit = fit_method(pca)
