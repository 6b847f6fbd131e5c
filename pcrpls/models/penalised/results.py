"""The results of `ridge` and `lasso`, and their summaries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from pcrpls.methods.penalised.base import is_least_squares
from pcrpls.models.penalised.r_code import lasso_code, ridge_code
from pcrpls.models.penalised.state import LassoState, PenalisedState, RidgeState
from pcrpls.results.linear import LinearResults, criteria, shrinkage_factors
from pcrpls.results.page import MOST_COEFFICIENTS, LinearPage, PathColumn
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell

AnyPenalised = TypeVar("AnyPenalised", bound=PenalisedState, covariant=True)


class PenalisedPage(LinearPage[AnyPenalised]):
    """Says which objective was minimised, since every program has its own."""

    def facts(self) -> list[tuple[str, Cell]]:
        solver = self.state.solver
        own = [("Minimises", solver.objective), ("Convention", solver.convention)]
        return [*super().facts(), ("Degrees of freedom", f"{self.state.df_model:.4g}"), *own]

    def shared_columns(self) -> list[PathColumn]:
        return [PathColumn("df", self.state.freedom.df, ".2f")]

    def notes(self) -> list[str]:
        return [self.objective_note(), *self.fold_notes(), *self.edge_notes(), *super().notes()]

    def objective_note(self) -> str:
        solver, scaled = self.state.solver, self.state.scaling.scale
        columns = f"divided by their sd (divisor {solver.divisor})" if scaled else "as given"
        if self.state.scaling.pareto:
            columns = "divided by the root of their sd (divisor n - 1)"
        note = f"In the objective, b are the slopes on the columns {columns}"
        if "weights" in self.state.source.call.options:
            note += ", and RSS has weights of mean 1"
        if self.state.path.unit == 1:
            return f"{note}."
        lam = self.state.textbook_lam[0]
        return f"{note}. In the textbook's convention this fit has lam = {lam:.6g}."

    def fold_notes(self) -> list[str]:
        return [] if self.state.validation is None else [self.state.solver.fold_note()]

    def edge_notes(self) -> list[str]:
        state, error = self.state, self.state.error_if_least_at_the_end()
        least = state.textbook_grid.min(keepdims=True)
        if error is None or not least:
            return []
        exact = is_least_squares(state.path.solution, least, error)[0]
        outlook = (
            "where the fit is all but least squares" if exact else "so a smaller may do better"
        )
        return [f"The validation error is least at the smallest lam, {outlook}."]


class RidgePage(PenalisedPage[RidgeState]):
    """Says when validation is the closed form, which differs a little from refitting."""

    def fold_notes(self) -> list[str]:
        notes = super().fold_notes()
        closed_form = (
            self.state.scheme.count == self.state.source.counts.complete
            and self.state.solver.convention == "textbook"
            and not self.design.relearns
        )
        if notes and "df" in self.state.source.call.options:
            notes = ["Every fold is fitted at the same lam: the one that gives the df on all rows."]
        if closed_form and self.state.scaling.scale:
            notes.append("Leave-one-out is the closed form, which keeps the scaling of all rows.")
        return notes

    def response_columns(self, response: int) -> list[PathColumn]:
        return [
            *super().response_columns(response),
            PathColumn("GCV", self.state.criteria.gcv[:, response]),
        ]


class LassoPage(PenalisedPage[LassoState]):
    """Adds the fraction. Of many slopes, it shows those that are not 0."""

    def facts(self) -> list[tuple[str, Cell]]:
        return [*super().facts(), ("Fraction", f"{self.state.fraction:.4g}")]

    def shared_columns(self) -> list[PathColumn]:
        fraction = self.state.knots.fraction(self.state.textbook_grid)
        return [
            PathColumn("fraction", fraction, ".4f"),
            PathColumn("df", self.state.freedom.df, ".0f"),
        ]

    def shown_params(self) -> list[int]:
        first, slopes = int(self.state.has_intercept), self.state.here.coef[0, :, 0]
        if self.full or not np.count_nonzero(slopes) <= MOST_COEFFICIENTS < len(slopes):
            return super().shown_params()
        return [*range(first), *(np.flatnonzero(slopes) + first).tolist()]


class PenalisedResults(LinearResults[AnyPenalised]):
    """A penalised fit. `at` is exact between the points of the grid, and beyond them."""

    criteria = property(criteria)

    @property
    def lam(self) -> float:
        """The penalty at which the fit stands, in the convention that it was asked in."""
        return self._state.lam

    @property
    def df(self) -> float:
        """The effective degrees of freedom of the slopes."""
        return self._state.df_model


class RidgeResults(PenalisedResults[RidgeState]):
    """The result of `ridge`. It can stand at any `lam` or `df`."""

    _page, _r_writer = RidgePage, ridge_code
    shrinkage_factors = property(shrinkage_factors)

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.penalised.views import RIDGE

        return RIDGE


class LassoResults(PenalisedResults[LassoState]):
    """The result of `lasso`. It can stand at any `lam` or `fraction`."""

    _page, _r_writer = LassoPage, lasso_code

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.penalised.views import LASSO

        return LASSO

    @property
    def fraction(self) -> float:
        """The L1 norm of the slopes on the scaled columns, over that at the end of the path."""
        return self._state.fraction

    @property
    def variables(self) -> list[str]:
        """The columns whose slopes are not 0."""
        names = self._state.design.columns
        return [names[j] for j in np.flatnonzero(self._state.here.coef[0, :, 0])]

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
        knots = self._state.knots
        columns = {
            "fraction": knots.fraction(knots.lam),
            "df": knots.df(knots.lam).astype(int),
            "rss": knots.knot_rss * self._state.source.mean_weight,
            "change": self._changes(),
        }
        return pd.DataFrame(columns, pd.Index(knots.lam / self._state.path.unit, name="lam"))

    def _changes(self) -> list[str]:
        """For each knot, how the columns active below it differ from those above."""
        names, slopes = self._state.design.columns, self._state.knots.slopes
        active = np.pad((slopes[:-1] != 0) | (slopes[1:] != 0), [(1, 0), (0, 0)])
        changes = [
            " ".join(
                f"{'+' if step[j] > 0 else '-'}{names[self._state.knots.columns[j]]}"
                for j in np.flatnonzero(step)
            )
            for step in np.diff(active.astype(np.int8), axis=0)
        ]
        return [*changes, ""]
