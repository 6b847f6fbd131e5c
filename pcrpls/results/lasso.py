"""The results of `lasso`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.methods.penalised.lasso import Knots
from pcrpls.results.page import MOST_COEFFICIENTS, Column, Page
from pcrpls.results.penalised import PenalisedPage, PenalisedResults
from pcrpls.tables.table import Cell


class LassoResults(PenalisedResults):
    """The result of `lasso`. It can stand at any `lam` or `fraction`."""

    _title = "Lasso"
    _extent = "fraction"

    @property
    def fraction(self) -> float:
        """The L1 norm of the slopes on the scaled columns, over that at the end of the path."""
        return float(self._knots.fraction(self._textbook_lam)[0])

    @property
    def variables(self) -> list[str]:
        """The columns whose slopes are not 0."""
        names = self._source.design.columns
        return [names[j] for j in np.flatnonzero(self._point.path.coef[0, :, 0])]

    @property
    def knots(self) -> pd.DataFrame:
        """Where the exact path bends, by lam: the fraction, df, RSS, and what joins or leaves.

        The slopes are linear in lam between knots, so those at ``lam=fit.knots.index`` are the
        whole path.

        Examples
        --------
        >>> from pcrpls import datasets, lasso
        >>> lasso("y ~ .", datasets.load("cement"), lam=1).knots["change"].tolist()
        ['+x4', '+x1', '+x2', '+x3', '']
        """
        knots = self._knots
        columns = {
            "fraction": knots.fraction(knots.lam),
            "df": knots.df(knots.lam).astype(int),
            "rss": knots.knot_rss * self._source.mean_weight,
            "change": self._changes(),
        }
        return pd.DataFrame(columns, pd.Index(knots.lam / self._path.unit, name="lam"))

    @property
    def _knots(self) -> Knots:
        assert isinstance(self._path.solution, Knots)
        return self._path.solution

    def _changes(self) -> list[str]:
        """For each knot, how the columns active below it differ from those above."""
        names, slopes = self._source.design.columns, self._knots.slopes
        active = np.pad((slopes[:-1] != 0) | (slopes[1:] != 0), [(1, 0), (0, 0)])
        changes = [
            " ".join(
                f"{'+' if step[j] > 0 else '-'}{names[self._knots.columns[j]]}"
                for j in np.flatnonzero(step)
            )
            for step in np.diff(active.astype(np.int8), axis=0)
        ]
        return [*changes, ""]

    def _criteria_columns(self) -> dict[str, Floats]:
        fraction = self._knots.fraction(self._textbook_grid)[:, None]
        return {"fraction": fraction, **super()._criteria_columns()}

    def _page(self, full: bool) -> Page:
        return LassoPage(self, full)


class LassoPage(PenalisedPage):
    """Adds the fraction. Of many slopes, it shows those that are not 0."""

    fit: LassoResults

    def facts(self) -> list[tuple[str, Cell]]:
        return [*super().facts(), ("Fraction", f"{self.fit.fraction:.4g}")]

    def shared_columns(self) -> list[Column]:
        fraction = self.fit._knots.fraction(self.fit._textbook_grid)
        return [Column("fraction", fraction, ".4f"), Column("df", self.fit._path_df, ".0f")]

    def shown_params(self) -> list[int]:
        first, slopes = int(self.fit._has_intercept), self.point.path.coef[0, :, 0]
        if self.full or not np.count_nonzero(slopes) <= MOST_COEFFICIENTS < len(slopes):
            return super().shown_params()
        return [*range(first), *(np.flatnonzero(slopes) + first).tolist()]
