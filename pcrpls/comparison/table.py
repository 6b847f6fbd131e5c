"""Fits side by side, in the form of ESL's Table 3.3."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcrpls.comparison.checks import differences
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError, warn
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.results.base import Results, state_of
from pcrpls.results.page import MOST_COEFFICIENTS
from pcrpls.results.state import State
from pcrpls.results.stats.performance import side_by_side
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CV_ROWS = ["CV error", "CV std error"]
_TEST_ROWS = ["Test error", "Std error"]


class Comparison:
    """The result of `compare`. It prints as its summary.

    Examples
    --------
    >>> from pcrpls import compare, datasets, ols, pcr
    >>> cement = datasets.load("cement")
    >>> both = compare({"LS": ols("y ~ .", cement), "PCR": pcr("y ~ .", cement, ncomp=2)})
    >>> both.fits["PCR"].ncomp, list(both.table.columns)
    (2, ['LS', 'PCR'])
    """

    def __init__(self, fits: Mapping[str, Results[Any]], test: Any = None) -> None:
        self._fits = dict(fits)
        self._states = states = {name: state_of(fit) for name, fit in fits.items()}
        self._notes, each = differences(states), states.values()
        self._coefficients = self._join([_labelled(s, s.estimates, s.param_names) for s in each])
        tunings = [state.tuning for state in each]
        parameters = sorted((p for tuning in tunings for p in tuning), key=lambda p: p.order)
        self._counts = {p.name for p in parameters if p.whole}
        tuned = [
            _labelled(s, [*t.values()], [p.name for p in t])
            for s, t in zip(each, tunings, strict=True)
        ]
        self._tuning = self._join(tuned, [p.name for p in parameters])
        errors = [_labelled(state, state.cv_error(), _CV_ROWS) for state in each]
        self._validated = [name for name, own in zip(fits, errors, strict=True) if len(own)]
        self._test, self._test_rows = None if test is None else as_table(test), 0
        if test is not None:
            tested = self._test_errors(test)
            errors = [pd.concat(pair) for pair in zip(errors, tested, strict=True)]
        self._errors = self._join(errors, [*_CV_ROWS, *_TEST_ROWS])
        for note in self._notes:
            warn(note)

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    @property
    def fits(self) -> Mapping[str, Any]:
        """The fits, by name."""
        return MappingProxyType(self._fits)

    @property
    def table(self) -> pd.DataFrame:
        """A column for each fit: its coefficients, tuning values and mean squared errors.

        NaN marks what a fit does not have. With several responses, the columns have the response
        as a second level.
        """
        tuning = self._tuning.rename(index="Chosen {}".format)
        return pd.concat([self._coefficients, tuning, self._errors])

    @property
    def performance(self) -> pd.DataFrame:
        """A row for each fit, with the figures of merit that its own `performance` defines.

        They are those of the test rows that every fit can use. Without a test set they are the
        validation's, or the calibration's unless every fit is validated. The name of the columns
        says which. Several responses add a second level to the index.
        """
        return side_by_side(self._states, self._test)

    def summary(self, *, full: bool = False) -> Summary:
        """The comparison as a page. As in ESL, a coefficient of exactly 0 is left blank.

        Parameters
        ----------
        full : bool
            List every coefficient, however many there are.

        Examples
        --------
        >>> from pcrpls import compare, datasets, ols
        >>> cement = datasets.load("cement")
        >>> page = compare({"LS": ols("y ~ .", cement[:9])}, test=cement[9:]).summary()
        >>> "Test error" in page.as_markdown()
        True
        """
        count, notes = len(self._coefficients), [*self._notes, *self._explanations()]
        shown = self._coefficients.where(self._coefficients != 0)
        if count > MOST_COEFFICIENTS and not full:
            shown = shown.iloc[: MOST_COEFFICIENTS // 4]
            notes.append(
                f"Shown: the first {len(shown)} of {count} coefficients. summary(full=True) lists "
                "all."
            )
        tables = [
            _table("Coefficients", shown),
            _table("Tuning", self._tuning, self._counts),
            _table("Mean squared error", self._errors),
        ]
        return Summary("Comparison of fits", [table for table in tables if table.rows], notes)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        x: str | None = None,
        measure: str = "rmsep",
        bars: bool = False,
        response: str | None = None,
    ) -> Axes:
        """Draw the fits' validation curves together, with a ring where each one stands.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw.
        x, measure, bars, response
            As in a fit's "validation" plot. Fits that share no tuning parameter are each drawn
            against their own count of components, columns or degrees of freedom.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from pcrpls import compare, datasets, pcr, plsr
        >>> cement = datasets.load("cement")
        >>> fits = {f.__name__: f("y ~ .", cement, validation="LOO") for f in (pcr, plsr)}
        >>> compare(fits).plot(Figure().add_subplot()).get_xlabel()
        'Number of components'
        """
        from pcrpls.comparison.views import together

        return together(self._states, x, measure, bars, response).draw(ax)

    def _explanations(self) -> list[str]:
        notes = []
        if self._test_rows:
            notes.append(
                f"Test error is the mean of {self._test_rows} squared errors. Its standard error "
                "is their sd over the root of that number."
            )
        for name, state in self._states.items():
            if name not in self._validated and state.validation:
                notes.append(f"{name!r} stands between the points that were validated.")
            if name in self._validated and not state.validation:
                notes.append(f"The CV error of {name!r} is by leave-one-out, at its lam.")
        return notes

    def _join(self, parts: Sequence[pd.DataFrame], order: Sequence[str] = ()) -> pd.DataFrame:
        """Set (rows, responses) of each fit side by side, with every row that any of them has."""
        present = dict.fromkeys(label for part in parts for label in part.index)
        first = [label for label in (INTERCEPT, *order) if label in present]
        rows = pd.Index(list(dict.fromkeys([*first, *present])))
        table = pd.concat([part.reindex(rows) for part in parts], axis=1, keys=list(self._fits))
        return table if table.shape[1] > len(parts) else table.droplevel(1, axis=1)

    def _test_errors(self, test: Any) -> list[pd.DataFrame]:
        """Each fit's error and its standard error, on the rows that all of them can use."""
        squares = [state.test_errors(test) for state in self._states.values()]
        usable = np.array([~np.isnan(part).any(axis=1) for part in squares])
        shared = usable.all(axis=0)
        self._test_rows = count = int(shared.sum())
        if not count:
            raise PcrplsError("the test data has no row with the response and every predictor.")
        if (usable != shared).any():
            self._notes.append(
                f"Some fits miss a value in test rows that others can use, so all are tested on "
                f"the {count} of {usable.shape[1]} rows that are complete for every fit."
            )
        results = []
        for state, part in zip(self._states.values(), squares, strict=True):
            mean = part[shared].mean(axis=0)
            variance = ((part[shared] - mean) ** 2).sum(axis=0) / (count - 1 or np.nan)
            results.append(_labelled(state, [mean, np.sqrt(variance / count)], _TEST_ROWS))
        return results


def _labelled(state: State, values: Any, names: Sequence[str]) -> pd.DataFrame:
    """Label (rows, responses), or one value a row that holds for every response."""
    rows, responses = list(names[: len(values)]), state.responses
    grid = np.asarray(values, float).reshape(len(rows), -1) if rows else np.empty((0, 1))
    return pd.DataFrame(np.broadcast_to(grid, (len(rows), len(responses))), rows, responses)


def _table(title: str, frame: pd.DataFrame, counts: Collection[str] | None = None) -> Table:
    """Given the rows that are `counts`, each cell has a format of its own."""

    def cell(label: str, value: float) -> Cell:
        if np.isnan(value):
            return None
        return value if counts is None else int(value) if label in counts else f"{value:.4g}"

    header = [": ".join(name) if isinstance(name, tuple) else name for name in frame.columns]
    rows = [
        [label, *(cell(label, value) for value in values)]
        for label, values in zip(frame.index, frame.to_numpy().tolist(), strict=True)
    ]
    return Table(title, ["", *header], rows)


def compare(fits: Mapping[str, Results[Any]], test: Any = None) -> Comparison:
    """Set fits side by side: coefficients, tuning values, CV error and test error.

    It warns if the fits' responses, rows, weights or folds differ.

    Parameters
    ----------
    fits : dict
        Fits of any kind, by name. Each is taken at the point where it stands.
    test : DataFrame or dict, optional
        Rows with the response and the predictors, for the mean squared error of prediction.

    Returns
    -------
    Comparison
        It prints as a summary, and has the numbers in `table`.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, Table 3.3.

    Examples
    --------
    >>> from pcrpls import compare, datasets, pcr, plsr
    >>> gasoline = datasets.load("gasoline")
    >>> train, test = gasoline[:50], gasoline[50:]
    >>> fits = {
    ...     "PCR": pcr("octane ~ NIR", train, ncomp=2),
    ...     "PLS": plsr("octane ~ NIR", train, ncomp=2),
    ... }
    >>> print(f"{compare(fits, test).table.loc['Test error', 'PLS'] ** 0.5:.4f}")
    0.2445
    """
    if not isinstance(fits, Mapping) or not fits:
        raise PcrplsError('compare takes a dict of fits by name, as in {"PCR": a, "PLS": b}.')
    for name, fit in fits.items():
        if not isinstance(fit, Results):
            raise PcrplsError(
                f"{name!r} is a {type(fit).__name__}, not a fit. Give what a function such as "
                "pcr() returns, or what a model's fit() returns."
            )
    named = {str(name): fit for name, fit in fits.items()}
    if len(named) < len(fits):
        raise PcrplsError("two of the fits have names that print alike. Rename one.")
    return Comparison(named, test)
