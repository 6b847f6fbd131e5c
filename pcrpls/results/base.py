"""What every fitted model offers, whatever its method."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.model_matrix import INTERCEPT as INTERCEPT
from pcrpls.formula.source import Source
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A Series for one response and a DataFrame for several, or a float and a Series. The formula
# decides which, so a type checker cannot know.
ByResponse = Any


class ModelNames(NamedTuple):
    """What statsmodels' own tools look for under `fit.model`."""

    formula: str
    endog_names: str
    exog_names: list[str]


class Results(ABC):
    """A fitted model. It never changes: methods that move it return a new one."""

    _title: ClassVar[str]

    def __init__(self, source: Source) -> None:
        self._source = source

    def __repr__(self) -> str:
        return f"<{self._title}: {self._source.call.formula}, {self.nobs} rows>"

    @abstractmethod
    def summary(self) -> Summary:
        """The fit as a page of tables."""

    @abstractmethod
    def predict(self, newdata: Any = None) -> ByResponse:
        """One value for each row of `newdata`, or the fitted values."""

    @abstractmethod
    def _without_rows(self) -> Self:
        """The same fit, with nothing that grows with its rows."""

    def fit(self) -> Self:
        """Return this fit, so that statsmodels' ``ols(...).fit()`` works too.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("y ~ .", datasets.load("cement")).fit().nobs
        13
        """
        return self

    def r_code(self) -> str:
        """R code that makes the same fit, from a data frame that holds the same table.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "lm(" in ols("y ~ x1 + x2", datasets.load("cement")).r_code()
        True
        """
        from pcrpls.results.r_code import r_code

        return r_code(self)

    def plot(self, kind: str | None = None, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the fit with matplotlib, and return the axes.

        Parameters
        ----------
        kind : str, optional
            "validation", "criterion", "coefficients", "path", "shrinkage", "predicted",
            "residuals" or "curve"; for components also "scores", "loadings",
            "correlation-loadings", "biplot", "vip", "selectivity" and "influence"; "surface" for
            continuum regression; "subsets" and "variables" for subsets. By default, the most
            useful one for this fit.
        ax : Axes, optional
            Where to draw. A second plot on the same axes takes the next colour.
        **options
            Those of the kind, such as ``x="df"``, ``comps=(1, 3)``, ``color="column"``,
            ``response="name"``, ``newdata=table`` or ``label="text"``. See docs/plots.md.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from pcrpls import datasets, plsr
        >>> fit = plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=3)
        >>> fit.plot("loadings", Figure().add_subplot()).get_xlabel()
        'Wavelength (nm)'
        """
        from pcrpls.results.views.kinds import chart_of

        return chart_of(self, kind, options).draw(ax)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page: the call, summary, plots, seed and versions.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from pcrpls import datasets, ols
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     page = pathlib.Path(folder, "fit.html")
        ...     ols("y ~ x1 + x2", datasets.load("cement")).report(page)
        ...     "<h2>Plots</h2>" in page.read_text("utf-8")
        True
        """
        from pcrpls.results.report import write_report

        write_report(self, path)

    @property
    def nobs(self) -> int:
        """The number of rows used. As in R, those of weight zero do not count."""
        return self._source.counts.used

    @property
    def model(self) -> ModelNames:
        """The formula, and the names of the response and of the coefficients."""
        design = self._source.design
        return ModelNames(design.formula, ", ".join(design.responses), self._param_names)

    @property
    def _param_names(self) -> list[str]:
        design = self._source.design
        return [INTERCEPT] * design.intercept + list(design.columns)

    @property
    def _frame(self) -> ModelFrame:
        if self._source.frame is None:
            raise PcrplsError(
                "this needs the training rows, and the fit does not hold them: it was saved "
                "without them, or made from partitioned data. Pass the rows to predict()."
            )
        return self._source.frame

    def _by_response(self, values: Floats, index: pd.Index | Sequence[str]) -> ByResponse:
        """Label a copy of (rows, responses): a Series for one response, else a DataFrame."""
        names = list(self._source.design.responses)
        labels = index if isinstance(index, pd.Index) else pd.Index(index)
        if len(names) == 1:
            return pd.Series(values[:, 0], labels, name=names[0], copy=True)
        return pd.DataFrame(values, labels, names, copy=True)

    def _per_response(self, values: Floats) -> ByResponse:
        """Label one number for each response: a float for one response, else a Series."""
        names = list(self._source.design.responses)
        return float(values[0]) if len(names) == 1 else pd.Series(values, names, copy=True)

    def _with_gaps(self, values: Floats) -> tuple[Floats, pd.Index]:
        """Values for the rows kept, with NaN for the dropped ones under na_action="exclude"."""
        frame = self._frame
        if self._source.call.options.get("na_action") != "exclude":
            return values, frame.index
        padded = np.full((len(frame.selected), *values.shape[1:]), np.nan)
        padded[frame.kept] = values
        return padded, frame.selected

    def _by_row(self, values: Floats) -> ByResponse:
        """Label (rows kept, responses) with the user's index."""
        return self._by_response(*self._with_gaps(values))

    def _data_facts(self) -> list[tuple[str, Cell]]:
        """The first facts of every summary: the formula, and the rows used and dropped."""
        call, counts = self._source.call, self._source.counts
        facts: list[tuple[str, Cell]] = [("Formula", call.formula), ("Rows used", counts.used)]
        if counts.selected > counts.complete:
            facts.append(("Rows dropped (missing)", counts.selected - counts.complete))
        if counts.given > counts.selected:
            facts.append(("Rows outside the subset", counts.given - counts.selected))
        if counts.complete > counts.used:
            facts.append(("Rows of weight zero", counts.complete - counts.used))
        if "weights" in call.options:
            facts.append(("Weights", str(call.options["weights"]).strip("<>")))
        return facts

    def _anova(self, others: Sequence[Self]) -> pd.DataFrame:
        """The table of `anova(self, *others)`, for the kinds of fit that have one."""
        raise PcrplsError(
            f"anova needs fits by ols or glm: its tests are not valid for {self._title.lower()}. "
            "Use compare() to set such fits side by side."
        )
