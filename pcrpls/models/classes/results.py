"""The results of classification on PLS scores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pcrpls.data.table import is_partitioned
from pcrpls.models.classes.confusion import assigned
from pcrpls.models.classes.page import AnyClasses, ClassPage
from pcrpls.models.classes.r_code import classifier_code
from pcrpls.models.classes.state import ClassState, PLSDAState
from pcrpls.models.components.diagnostics import diagnose
from pcrpls.partitioned.passes import lazily
from pcrpls.rcode.script import Script
from pcrpls.results.base import PathResults
from pcrpls.results.cv import HeldOutRows
from pcrpls.results.page import Page
from pcrpls.results.state import ByResponse
from pcrpls.results.views.kinds import View


class ClassValidation(HeldOutRows[ClassState]):
    """A classifier's held-out errors, each a Series along the path.

    Examples
    --------
    >>> from pcrpls import datasets, plsda
    >>> fit = plsda("oil.type ~ NIR", datasets.load("mayonnaise"), ncomp=15, replicates=3)
    >>> bool(fit.cv.balanced_error[15] < 0.1 < fit.cv.balanced_error[3])
    True
    """

    @property
    def error(self) -> ByResponse:
        """The share of the rows that are given a wrong class."""
        return self._along_path(self._state.held_out_losses["error"].mean)

    @property
    def balanced_error(self) -> ByResponse:
        """The mean of the classes' own error rates, by which `select` chooses."""
        return self._along_path(self._state.held_out_losses["balanced_error"].mean)

    @property
    def se(self) -> ByResponse:
        """The standard error of `balanced_error`, from the spread of the folds."""
        return self._along_path(self._state.validated("fit.cv").se)

    @property
    def predictions(self) -> pd.DataFrame:
        """Each row's class by the fold that left it out, with a column for each point."""
        state = self._state
        codes, rows = state.padded(assigned(state.held_out)[:, :, 0])
        table = pd.DataFrame(dict(enumerate(map(state.labels, codes.T))), rows)
        return table.set_axis(state.index, axis=1)


class ClassResults(PathResults[AnyClasses]):
    """A classifier on the scores of a regression of the classes' indicators."""

    _page: ClassVar[type[Page[Any]]] = ClassPage
    _r_writer: ClassVar[Callable[[Any, Script], str] | None] = classifier_code

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.classes.views import CLASSES

        return CLASSES

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of every table."""
        return list(self._state.classes)

    @property
    def ncomp(self) -> int:
        """The number of components at which the fit stands."""
        return self._state.regression.ncomp

    @property
    def cv(self) -> ClassValidation:
        """The cross-validation's errors, folds and predictions."""
        return ClassValidation(self._state)

    def predict(self, newdata: Any = None) -> ByResponse:
        """Each row's class, as a categorical Series: missing where a predictor is.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            The rows to classify, which may be a Dask DataFrame. By default, the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> oils = datasets.load("mayonnaise")
        >>> fit = plsda("oil.type ~ NIR", oils[oils["train"]], ncomp=10)
        >>> fit.predict(oils[~oils["train"]]).tolist() == oils["oil.type"][120:].tolist()
        True
        """
        state = self._state
        if is_partitioned(newdata):
            return lazily(
                self.predict, newdata, state.responses, dtype=pd.CategoricalDtype(state.classes)
            )
        return state.label_rows(*state.predictions(newdata))

    def predict_proba(self, newdata: Any = None) -> pd.DataFrame:
        """Each row's probability of each class, under the rule "lda".

        LDA takes the scores as given, though they were made to separate the training rows. So on
        wide data these probabilities are too near 0 and 1.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            As in `predict`.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> oils = datasets.load("mayonnaise")
        >>> plsda("oil.type ~ NIR", oils, ncomp=10).predict_proba(oils[:2]).shape
        (2, 6)
        """
        if is_partitioned(newdata):
            lazy: pd.DataFrame = lazily(self.predict_proba, newdata, self.classes)
            return lazy
        return self._state.probabilities(newdata)

    def confusion(self, test: Any = None) -> pd.DataFrame:
        """Count the rows by their true class (in rows) and their predicted class (in columns).

        Parameters
        ----------
        test : DataFrame or dict, optional
            Rows with the class and the predictors. Incomplete ones are left out. By default the
            table is the cross-validation's, or without one that of the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> oils = datasets.load("mayonnaise")
        >>> fit = plsda("oil.type ~ NIR", oils[oils["train"]], ncomp=5)
        >>> int(fit.confusion(oils[~oils["train"]]).to_numpy().trace())
        36
        """
        classes, table = self._state.classes, self._state.confusion(test)[0]
        return pd.DataFrame(table, classes.rename("true"), classes.rename("predicted"), copy=True)

    @property
    def fittedvalues(self) -> ByResponse:
        """The classes predicted for the training rows."""
        return self.predict()

    @property
    def params(self) -> pd.DataFrame:
        """The intercept and slopes of each class's indicator, in the data's units."""
        return pd.DataFrame(self._state.class_params, self._state.param_names, self._state.classes)

    def tidy(self) -> pd.DataFrame:
        """A row for each coefficient of each class's indicator, under the names of R's broom.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> list(plsda("oil.type ~ NIR", datasets.load("mayonnaise"), ncomp=3).tidy())
        ['y.level', 'term', 'estimate']
        """
        state = self._state
        names, values = state.param_names, state.class_params
        levels, terms = state.classes.repeat(len(names)), np.tile(names, values.shape[1])
        return pd.DataFrame({"y.level": levels, "term": terms, "estimate": values.ravel("F")})

    @property
    def scores(self) -> pd.DataFrame:
        """The training rows' coordinates on each component."""
        return self._state.regression.scores(None)

    def transform(self, newdata: Any = None) -> pd.DataFrame:
        """The scores of new rows on every component: NaN where a predictor is missing.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> oils = datasets.load("mayonnaise")
        >>> plsda("oil.type ~ NIR", oils, ncomp=3).transform(oils[:5]).shape
        (5, 3)
        """
        return self._state.regression.scores(newdata)

    @property
    def loadings(self) -> pd.DataFrame:
        """The regression of each centred (and scaled) column on each score."""
        regression = self._state.regression
        return regression.by_component(regression.components.loadings, regression.column_index)

    @property
    def loading_weights(self) -> pd.DataFrame:
        """The unit directions that give each score from what the earlier ones left of X."""
        regression = self._state.regression
        return regression.by_component(regression.unit_weights, regression.column_index)

    @property
    def explained_variance(self) -> pd.Series:
        """The percentage of the variance of X that each component explains."""
        regression = self._state.regression
        return pd.Series(regression.x_explained, regression.component_names, name="X")

    def vip(self) -> pd.Series:
        """Each column's importance for all classes together. The squares average 1.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> vip = plsda("oil.type ~ NIR", datasets.load("mayonnaise"), ncomp=5).vip()
        >>> round(float((vip**2).mean()), 10)
        1.0
        """
        return self._state.regression.vip()

    def diagnostics(
        self, newdata: Any = None, *, alpha: float = 0.05, q_limit: str | None = None
    ) -> pd.DataFrame:
        """Hotelling's `t2` and the distance `q` of each row, with limits and flags.

        Every row is given some class, even one that is like none of them. These flag such rows.

        Parameters
        ----------
        newdata, alpha, q_limit
            As in the `diagnostics` of `plsr`.

        Examples
        --------
        >>> from pcrpls import datasets, plsda
        >>> oils = datasets.load("mayonnaise")
        >>> fit = plsda("oil.type ~ NIR", oils, ncomp=5)
        >>> fit.diagnostics(oils[:1].assign(**{"NIR.9": 2.0}))["q_flag"].tolist()
        [True]
        """
        return diagnose(self._state.regression, newdata, alpha, q_limit)


class PLSDAResults(ClassResults[PLSDAState]):
    """The result of `plsda`. As in R, scores and loadings cover every component of the path."""
