"""Fits side by side, in the form of ESL's Table 3.3."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcrpls.comparison.checks import differences
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError, flag, warn
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.results.base import Results, state_of
from pcrpls.results.page import MOST_COEFFICIENTS
from pcrpls.results.state import State
from pcrpls.results.stats.performance import side_by_side
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Bracketed, Cell, Rounded, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATISTICS = {"nobs": "n", "r.squared": "R-squared", "AIC": "AIC"}
# A Unicode noncharacter, which no name holds. NUL would end a string that pandas 2 groups by.
_BEFORE_TERM = "\uffff"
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

    def __init__(
        self, fits: Mapping[str, Results[Any]], test: Any = None, se: bool = False
    ) -> None:
        self._fits = dict(fits)
        self._states = states = {name: state_of(fit) for name, fit in fits.items()}
        self._notes, each = differences(states), states.values()
        keys = _coefficient_keys(list(each))
        self._coefficients = self._join(
            [_labelled(s, s.estimates[s.interpretable], k) for s, k in zip(each, keys, strict=True)]
        )
        self._se, self._statistics = None, self._coefficients.iloc[:0]
        if se:
            columns = [state.tidy_columns().get("std.error", ()) for state in each]
            errors = [_labelled(*parts) for parts in zip(each, columns, keys, strict=True)]
            self._se = self._join(errors).reindex(self._coefficients.index)
            self._statistics = self._join(
                [_statistics(state) for state in each], [*_STATISTICS.values()]
            )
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
        as a second level. With ``se=True``, a row such as "SE x" follows each coefficient's.
        """
        tuning = self._tuning.rename(index="Chosen {}".format)
        estimates = self._coefficients.rename(index=_name_in)
        if self._se is not None:
            errors = self._se.rename(index=lambda key: f"SE {_name_in(key)}")
            in_turn = np.arange(2 * len(errors)).reshape(2, -1).T.ravel()
            estimates = pd.concat([estimates, errors]).iloc[in_turn]
        return pd.concat([estimates, self._statistics, tuning, self._errors])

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
            self._coefficient_table(shown),
            _fit_table(self._statistics),
            _table("Tuning", self._tuning, self._counts),
            _table(self._error_title, self._errors),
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

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        notes: str | Sequence[str] | None = None,
    ) -> None:
        """Write one self-contained HTML page: the calls, the tables and the validation curves.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.
        title : str, optional
            The page's heading.
        notes : str or list of str, optional
            Paragraphs to set under it.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from pcrpls import compare, datasets, ols
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     page = pathlib.Path(folder, "fits.html")
        ...     compare({"LS": ols("y ~ x1", datasets.load("cement"))}, se=True).report(page)
        ...     "Coefficients" in page.read_text("utf-8")
        True
        """
        from pcrpls.comparison.views import write_report

        write_report(self._states, self.summary(), path, title, notes)

    def _coefficient_table(self, shown: pd.DataFrame) -> Table:
        table = _table("Coefficients", shown.rename(index=_name_in))
        if self._se is None:
            return table
        errors = _table("", self._se.iloc[: len(shown)]).rows
        below = [
            ["", *(Bracketed(v) if isinstance(v, float) else None for v in row[1:])]
            for row in errors
        ]
        return replace(
            table, rows=[row for pair in zip(table.rows, below, strict=True) for row in pair]
        )

    @property
    def _classifiers(self) -> list[bool]:
        return [bool(state.design.classes) for state in self._states.values()]

    @property
    def _error_title(self) -> str:
        if all(self._classifiers):
            return "Error rate"
        return "Error" if any(self._classifiers) else "Mean squared error"

    @property
    def _row_errors(self) -> str:
        return "rows' errors" if any(self._classifiers) else "squared errors"

    def _explanations(self) -> list[str]:
        notes = []
        if self._se is not None:
            notes.append("Standard errors are in brackets, for the methods whose own are valid.")
        if self._test_rows:
            notes.append(
                f"Test error is the mean of {self._test_rows} {self._row_errors}. Its standard "
                "error is their sd over the root of that number."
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


def _coefficient_keys(states: Sequence[State]) -> list[list[str]]:
    """The coefficients' names. One that some fit has twice is followed by its term."""
    twice = {
        name for state in states for name, count in Counter(state.param_names).items() if count > 1
    }
    keys = []
    for state in states:
        names, slices = list(state.param_names), state.design.term_slices if twice else {}
        first = len(names) - state.design.width
        for term, own in slices.items() if len(state.estimates) else ():
            for j in range(first + own.start, first + own.stop):
                names[j] += f"{_BEFORE_TERM}{term}" * (names[j] in twice)
        # One term can repeat a name too, as a block may.
        counts = (
            pd.Series(names, dtype=object).groupby(names).cumcount() if twice else [0] * len(names)
        )
        keys.append(
            [name + _BEFORE_TERM * count for name, count in zip(names, counts, strict=True)]
        )
    return keys


def _name_in(key: str) -> str:
    return key.partition(_BEFORE_TERM)[0]


def _fit_table(statistics: pd.DataFrame) -> Table:
    """Each row is rounded as suits it."""
    table = _table("Fit", statistics)
    specs = dict(zip(_STATISTICS.values(), [".0f", ".4f", ".1f"], strict=True))

    def rounded(value: Cell, name: Cell) -> Cell:
        return Rounded.to(specs[str(name)], value) if isinstance(value, float) else value

    return replace(table, rows=[[rounded(value, row[0]) for value in row] for row in table.rows])


def _statistics(state: State) -> pd.DataFrame:
    known = {"nobs": state.nobs} | state.glance_values()
    names = [name for name in _STATISTICS if name in known]
    values = [np.broadcast_to(known[name], max(len(state.responses), 1)) for name in names]
    return _labelled(state, values, [_STATISTICS[name] for name in names])


def _labelled(state: State, values: Any, names: Sequence[str]) -> pd.DataFrame:
    """Label (rows, responses), or one value a row that holds for every response."""
    rows, responses = list(names[: len(values)]), state.responses or [""]
    grid = np.asarray(values, float).reshape(len(rows), -1) if rows else np.empty((0, 1))
    return pd.DataFrame(np.broadcast_to(grid, (len(rows), len(responses))), rows, responses)


def _table(title: str, frame: pd.DataFrame, counts: Collection[str] | None = None) -> Table:
    """Given the rows that are `counts`, each cell has a format of its own."""

    def cell(label: str, value: float) -> Cell:
        if np.isnan(value):
            return None
        if counts is None:
            return value
        return int(value) if label in counts else Rounded.to(".4g", value)

    header = [": ".join(name) if isinstance(name, tuple) else name for name in frame.columns]
    rows = [
        [label, *(cell(label, value) for value in values)]
        for label, values in zip(frame.index, frame.to_numpy().tolist(), strict=True)
    ]
    return Table(title, ["", *header], rows)


def compare(fits: Mapping[str, Results[Any]], test: Any = None, *, se: bool = False) -> Comparison:
    """Set fits side by side: coefficients, tuning values, CV error and test error.

    It warns if the fits' responses, rows, weights or folds differ.

    Parameters
    ----------
    fits : dict
        Fits of any kind, by name. Each is taken at the point where it stands.
    test : DataFrame or dict, optional
        Rows with the response and the predictors, for the mean squared error of prediction.
    se : bool
        Make the table for a paper: standard errors under the estimates, then n, R-squared and AIC.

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
    return Comparison(named, test, flag("se", se))
