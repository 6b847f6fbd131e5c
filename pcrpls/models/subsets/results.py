"""The results of `subsets`, their summary and their R code."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcrpls.errors import PcrplsError
from pcrpls.models.subsets.state import MOST_LISTED, SubsetsState
from pcrpls.rcode.script import RArguments, Script, literal, no_call, r_call, row_numbers
from pcrpls.results.linear import LinearResults, criteria
from pcrpls.results.page import MOST_COEFFICIENTS, LinearPage, PathColumn
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table


class SubsetsPage(LinearPage[SubsetsState]):
    """Marks the columns of each size, and gives the coefficients of the chosen ones."""

    def facts(self) -> list[tuple[str, Cell]]:
        forced = ", ".join(self.design.columns[j] for j in self.state.solver.forced)
        own = [("Search", self.state.solver.search), *[("Forced in", forced)] * bool(forced)]
        return [*super().facts(), *own]

    def path_tables(self) -> list[Table]:
        points = [k for k in self.shown_points() if self.state.index[k]]
        sizes, which = self.state.index[points].tolist(), self.state.path.which[points]
        rows: list[list[Cell]] = [
            [name, *("*" if mark else "" for mark in marks)]
            for name, marks in zip(self.design.columns, which.T, strict=True)
            if self.full or len(self.design.columns) <= MOST_COEFFICIENTS or marks.any()
        ]
        marked = Table("Variables at each size", ["", *map(str, sizes)], rows)
        return [*super().path_tables(), *([marked] if sizes else [])]

    def landmarks(self, count: int) -> list[int]:
        return [*range(11), count - 1]

    def shown_params(self) -> list[int]:
        first, chosen = int(self.state.has_intercept), self.state.chosen
        return [*range(first), *(np.flatnonzero(chosen) + first).tolist()]

    def spread_notes(self) -> list[str]:
        """The columns' units change no subset."""
        return []

    def omitted(self) -> list[tuple[int, int, str]]:
        return [(len(self.shown_points()), len(self.state.path), "sizes")]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.state.validation is not None:
            notes.append("The search is repeated inside every fold.")
        if np.isnan(self.state.criteria.cp).any():
            notes.append("NA marks a criterion that no degrees of freedom are left to define.")
        return notes

    def response_columns(self, response: int) -> list[PathColumn]:
        values = {name: column[:, 0] for name, column in self.state.criteria_columns().items()}
        return [
            PathColumn("RSS", values["rss"]),
            PathColumn("adj. R-squared", values["adjr2"], ".4f"),
            PathColumn("Cp", values["cp"], ".2f"),
            PathColumn("BIC", values["bic"], ".2f"),
        ]


def _regsubsets(state: SubsetsState, script: Script) -> str:
    script.refuse_offset("regsubsets")
    size, forced, columns = state.solver.size, state.solver.forced, len(state.design.columns)
    if size == len(forced) or columns - len(forced) < 2:
        raise no_call("a search with nothing to choose")
    script.packages.append("leaps")
    steps, weights = script.matrices()
    search = script.options.get("search")
    arguments: RArguments = {
        "weights": weights,
        "nvmax": str(size),
        "force.in": row_numbers(np.array(forced)) if forced else None,
        "method": literal(search) if search else None,
        "intercept": None if state.scaling.center else "FALSE",
        "really.big": "TRUE" if columns > 49 else None,
    }
    # regsubsets numbers its models from the first that has a column beside the forced ones.
    number = state.size - len(forced)
    script.comments += [f"The fit stands at coef(fit, {number})."] * (number > 0)
    return script.text(steps, r_call("regsubsets", "x", "y", named=arguments))


class SubsetsResults(LinearResults[SubsetsState]):
    """The result of `subsets`: least squares on the columns found for each size."""

    _page, _r_writer = SubsetsPage, _regsubsets
    criteria = property(criteria)

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.subsets.views import SUBSETS

        return SUBSETS

    @property
    def size(self) -> int:
        """The number of columns at which the fit stands, the intercept aside."""
        return self._state.size

    @property
    def variables(self) -> list[str]:
        """The columns of the subset at which the fit stands."""
        names = self._state.design.columns
        return [names[j] for j in np.flatnonzero(self._state.chosen)]

    @property
    def which(self) -> pd.DataFrame:
        """For each size, True for the columns of its subset."""
        columns = list(self._state.design.columns)
        return pd.DataFrame(self._state.path.which, self._state.index, columns, copy=True)

    def all_subsets(self) -> pd.DataFrame:
        """The size, RSS and columns of every subset, the best of each size first.

        There may be 16 columns at most, which have 65,536 subsets. Those that lack a column of
        `force_in` are left out.

        Examples
        --------
        >>> from pcrpls import datasets, subsets
        >>> table = subsets("y ~ .", datasets.load("cement")).all_subsets()
        >>> len(table), table.query("size == 2")["variables"].tolist()[:2]
        (16, [('x1', 'x2'), ('x1', 'x4')])
        """
        names = self._state.design.columns
        if len(names) > MOST_LISTED:
            raise PcrplsError(
                f"all_subsets() lists the subsets of {MOST_LISTED} columns at most, and the "
                f"formula gives {len(names)}. The best of each size is in fit.which."
            )
        subsets, rss = self._state.every_subset()
        variables = [
            tuple(n for j, n in enumerate(names) if bits >> j & 1) for bits in subsets.tolist()
        ]
        table = pd.DataFrame({"size": map(len, variables), "rss": rss, "variables": variables})
        return table.sort_values(["size", "rss"], ignore_index=True)
