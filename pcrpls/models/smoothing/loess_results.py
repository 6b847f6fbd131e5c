"""The results of loess, their summary and their R code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.data.values import SECONDS_IN
from pcrpls.formula.syntax import Call, Name, Node, children, with_children
from pcrpls.models.smoothing.loess_state import LoessState
from pcrpls.rcode.dialect import in_r
from pcrpls.rcode.script import RArguments, Script, literal, r_call
from pcrpls.results.base import PathResults
from pcrpls.results.cv import CrossValidation
from pcrpls.results.page import PathColumn, PathPage
from pcrpls.results.stats.prediction import Prediction
from pcrpls.results.views.kinds import View
from pcrpls.results.views.variables import as_variable, in_words
from pcrpls.tables.table import Cell, Table


class LoessPage(PathPage[LoessState]):
    """The settings, the fit's statistics, the spans tried, and the curve at a few places."""

    def method_facts(self) -> list[tuple[str, Cell]]:
        fit = LoessResults(self.state)
        return [
            ("Span", f"{fit.span:g}"),
            ("Degree", fit.degree),
            ("Family", fit.family),
            ("Surface", fit.surface),
            ("Df", fit.df),
            ("Equivalent parameters", fit.enp),
            ("Df residuals", fit.df_resid),
            ("Residual std. error", fit.scale**0.5),
        ]

    def choice_facts(self) -> list[tuple[str, Cell]]:
        return super().choice_facts() if len(self.state.fits) > 1 else self.validation_facts()

    def training_columns(self) -> list[PathColumn]:
        fits = self.state.fits
        return [
            PathColumn("Df", np.array([fit.df for fit in fits]), ".2f"),
            PathColumn("Residual std. error", np.sqrt([fit.variance for fit in fits])),
        ]

    def path_tables(self) -> list[Table]:
        return super().path_tables() if len(self.state.fits) > 1 else []

    def coefficient_tables(self) -> list[Table]:
        state = self.state
        if len(state.predictors) > 1:
            return []
        x = np.linspace(state.limits[0], state.limits[1], 41 if self.full else 9)
        places = in_words(as_variable(state, state.predictors[0], x[:, 0]))
        values = np.column_stack([state.here.surface(x), state.standard_errors(x)]).tolist()
        rows: list[list[Cell]] = [[place, *row] for place, row in zip(places, values, strict=True)]
        return [Table("The curve", [*state.predictors, "fit", "std err"], rows, [".7g"])]

    def notes(self) -> list[str]:
        state, notes = self.state, super().notes()
        if len(state.predictors) > 1 and "surface" not in state.source.call.options:
            notes.append(
                "With several predictors the fit is direct. R interpolates by default, and gives "
                'these values with surface = "direct".'
            )
        if not state.here.delta1:
            notes.append("The fit passes through every row, so it has no standard errors.")
        spans = state.settings.span
        if (
            len(spans) > 2
            and state.values["span"] == min(spans)
            and state.point.reason != "as asked"
        ):
            notes.append("The chosen span is the least of those tried. Consider smaller ones.")
        return notes


def _formula(script: Script) -> str:
    """R's loess takes a date only as its number."""
    design = script.design
    dates = [Name(name) for name, kind in design.kinds.items() if kind.name in SECONDS_IN]
    numbers: dict[Node, Node] = {date: in_r(date, design) for date in dates}

    def change(node: Node) -> Node:
        if isinstance(node, Call) and node.function == "as.POSIXct":
            # A date inside an expression is being made a number already.
            as_written = {number: date for date, number in numbers.items()}
            return with_children(node, (as_written.get(part, part) for part in children(node)))
        return numbers.get(node, node)

    return script.written_formula(expand_dot=bool(dates), change=change)


def _loess(state: LoessState, script: Script) -> str:
    script.refuse_offset("loess")
    fit, iterations = LoessResults(state), script.options.get("iterations")
    formula, rows = _formula(script), script.rows()
    arguments: RArguments = {
        "span": literal(fit.span),
        "degree": literal(fit.degree),
        "family": literal(fit.family) if fit.family == "symmetric" else None,
        "surface": literal(fit.surface) if state.settings.direct else None,
        "normalize": None if state.settings.normalize else "FALSE",
        "iterations": None if iterations is None else literal(iterations),
    }
    if len(state.fits) > 1:
        script.comments.append("R's loess does not validate: this is the span that was chosen.")
    return script.text([], r_call("loess", formula, named=rows | arguments))


class LoessResults(PathResults[LoessState]):
    """The result of `loess`."""

    _page, _r_writer = LoessPage, _loess

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.smoothing.views import LOESS

        return LOESS

    @property
    def span(self) -> float:
        """The span at which the fit stands."""
        return self._state.values["span"]

    @property
    def degree(self) -> int:
        """The degree of the local polynomials."""
        return self._state.settings.degree

    @property
    def family(self) -> str:
        """Either "gaussian" or "symmetric"."""
        return str(self._state.source.call.options.get("family", "gaussian"))

    @property
    def surface(self) -> str:
        """How the fit was computed: "interpolate" or "direct"."""
        return "direct" if self._state.settings.direct else "interpolate"

    @property
    def df(self) -> float:
        """The effective degrees of freedom: the trace of the smoother matrix, R's `trace.hat`."""
        return self._state.here.df

    @property
    def enp(self) -> float:
        """R's equivalent number of parameters: the sum of squares of the smoother matrix."""
        return self._state.here.enp

    @property
    def df_resid(self) -> float:
        """The degrees of freedom of `scale`, which the intervals use: `df` of R's `predict`."""
        return self._state.here.df_resid

    @property
    def scale(self) -> float:
        """The residual variance at weight 1: the square of R's `s`."""
        return self._state.here.variance

    @property
    def ssr(self) -> float:
        """The weighted sum of squared residuals."""
        return float(self._state.sample.weights @ self._state.residuals[0][:, 0] ** 2)

    @property
    def rsquared(self) -> float:
        """The share of the sum of squares about the mean that the fit explains."""
        total = self._state.response_variance * float(self._state.sample.weights.sum())
        return 1 - self.ssr / (total or np.nan)

    @property
    def fittedvalues(self) -> pd.Series:
        """The fit at each training row."""
        return self._by_row(self._state.fitted[:, 0], self._state.responses[0])

    @property
    def resid(self) -> pd.Series:
        """The response less `fittedvalues`."""
        return self._by_row(self._state.residuals[0][:, 0], self._state.responses[0])

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the smoother matrix, without robustness weights. Its sum is `df`."""
        return self._by_row(self._state.rows_here.leverage, "leverage")

    @property
    def robustness_weights(self) -> pd.Series:
        """The share of its weight that each row has in the last fit: R's `robust`."""
        return self._by_row(self._state.rows_here.robustness, "robustness")

    @property
    def cv(self) -> CrossValidation:
        """The held-out errors of each span."""
        return CrossValidation(self._state)

    def get_prediction(self, newdata: Any = None) -> Prediction:
        """The fit with its standard errors and pointwise intervals, which ignore its bias.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, loess
        >>> fit = loess("wage ~ age", datasets.load("Wage"), span=0.5)
        >>> fit.get_prediction({"age": [40]}).se_mean.round(1).tolist()
        [1.7]
        """
        return self._state.prediction(newdata)

    def _by_row(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(*self._state.padded(values), name=name, copy=True)
