"""The four plots by which R checks a regression. As in R, each names its three extreme rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import largest
from pcrpls.plots.labels import PointNames
from pcrpls.plots.marks import Contours, Guide, Line, Points
from pcrpls.plots.panels import Panels
from pcrpls.results.views.kinds import ONE_RESPONSE, ROWS, View

_NAMED = 3
_COOKS_LEVELS = 0.5, 1.0
# The trend of so many rows is as good as that of all.
_MOST_SMOOTHED = 5000


@dataclass(frozen=True, eq=False)
class CheckedRows:
    """One value for each row that the fit used. `rank` may be effective degrees of freedom.

    A generalised model gives its linear predictor as `fitted`, Pearson's as the `residuals` and
    the `standardised` ones, and also its standardised `deviance` residuals.
    """

    labels: pd.Index
    fitted: Floats
    residuals: Floats
    standardised: Floats
    leverage: Floats
    rank: float
    deviance: Floats | None = None

    def panels(self) -> Panels:
        charts = [self.against_fitted(), self.qq(), self.scale_location(), self.against_leverage()]
        return Panels("Diagnostics", charts)

    def against_fitted(self) -> Chart:
        marks = [Guide(y=0), *self._cloud(self.fitted, self.residuals)]
        y = Axis("Residual" if self.deviance is None else "Pearson residual")
        return Chart("Residuals against fitted", self._fitted_axis, y, marks)

    def qq(self) -> Chart:
        """Normal quantiles, with a line through the quartiles; half-normal for a deviance."""
        half = self.deviance is not None
        values = self._known(self.standardised if self.deviance is None else abs(self.deviance))
        order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
        # R's ppoints.
        count, margin = len(order), 3 / 8 if len(order) <= 10 else 1 / 2
        shares = np.append(
            (np.arange(1, count + 1) - margin) / (count + 1 - 2 * margin), [0.25, 0.75]
        )
        quantiles = scipy.special.ndtri((1 + shares) / 2 if half else shares)
        x = np.full(len(values), np.nan)
        x[order], ends = quantiles[:count], quantiles[[0, count - 1]]
        low, high = np.quantile(values[order], [0.25, 0.75])
        line = low + (ends - quantiles[-2]) * (high - low) / (quantiles[-1] - quantiles[-2])
        return Chart(
            "Q-Q plot of the residuals",
            Axis("Half-normal quantile" if half else "Normal quantile"),
            Axis("|Std. deviance residual|" if half else self._standardised_name),
            [Line(ends, line, series=None, width=1), *self._cloud(x, values, trend=False)],
        )

    def scale_location(self) -> Chart:
        roots = np.sqrt(np.abs(self._known(self.standardised)))
        y = Axis(f"√|{self._standardised_name}|")
        return Chart("Scale-location", self._fitted_axis, y, self._cloud(self.fitted, roots))

    def against_leverage(self) -> Chart:
        """With contours of Cook's distance, by which the rows are named."""
        values = self._known(self.standardised)
        hat = np.where(np.isfinite(values), self.leverage, np.nan)
        right = min(1.08 * np.nanmax(hat), 1) or 1
        grid = np.linspace(0, right, 202)[1:-1]
        limits = np.sqrt(np.outer(self.rank * (1 - grid) / grid, _COOKS_LEVELS))
        low, high = min(float(np.nanmin(values)), -1), max(float(np.nanmax(values)), 1)
        y = Axis(self._standardised_name, limits=(1.15 * low, 1.15 * high))
        marks = [Guide(y=0), *self._cloud(hat, values, by=values**2 * hat / (1 - hat))]
        if limits.min() < 1.15 * max(-low, high):
            marks.append(Contours(grid, np.hstack([limits, -limits]), "Cook's distance 0.5 and 1"))
        return Chart("Residuals against leverage", Axis("Leverage", limits=(0, right)), y, marks)

    @property
    def _fitted_axis(self) -> Axis:
        return Axis("Fitted value" if self.deviance is None else "Linear predictor")

    @property
    def _standardised_name(self) -> str:
        return "Standardised residual" if self.deviance is None else "Std. Pearson residual"

    @staticmethod
    def _known(values: Floats) -> Floats:
        if not np.isfinite(values).any():
            raise PcrplsError("the fit is exact, so it has no standardised residuals to plot.")
        return values

    def _cloud(
        self, x: Floats, y: Floats, by: Floats | None = None, trend: bool = True
    ) -> list[Mark]:
        known = np.isfinite(x) & np.isfinite(y)
        x, y, top = x[known], y[known], largest((y if by is None else by)[known], _NAMED)
        names = PointNames(x[top], y[top], list(self.labels[known][top]))
        return [Points(x, y), *(_trend(x, y) if trend else []), names]


def diagnostic_views(rows_of: Callable[[Any], CheckedRows]) -> list[View]:
    """The four panels together, and the three that are not the plain plot of the residuals."""

    def single(kind: str, chart: Callable[[CheckedRows], Chart], aliases: str) -> View:
        return View(
            kind, lambda state: chart(rows_of(state)), needs, aliases, reported=False, sure=False
        )

    needs = ROWS, ONE_RESPONSE
    return [
        View("diagnostics", lambda state: rows_of(state).panels(), needs, sure=False),
        single("qq", CheckedRows.qq, "qqnorm normalqq"),
        single("scale-location", CheckedRows.scale_location, "spreadlocation"),
        single("leverage", CheckedRows.against_leverage, "influence"),
    ]


def _trend(x: Floats, y: Floats) -> list[Line]:
    """R's lowess, with its defaults."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    rows = np.argsort(x, kind="stable")[:: 1 + len(x) // _MOST_SMOOTHED]
    if len(rows) < 5 or np.ptp(x) <= 1e-10 * np.abs(x).max():
        return []
    with np.errstate(all="ignore"):
        curve = lowess(y[rows], x[rows], delta=0.01 * np.ptp(x), is_sorted=True)
    return [Line(curve[:, 0], curve[:, 1], series=1)]
