"""The results of `subsets`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.baseline import Baseline
from pcrpls.methods.subsets.solver import SubsetPath, SubsetSolver, every_rss
from pcrpls.results.criteria import CriteriaResults
from pcrpls.results.page import MOST_COEFFICIENTS, Column, Page
from pcrpls.tables.table import Cell, Table

_MOST_LISTED = 16


class SubsetsResults(CriteriaResults):
    """The result of `subsets`: least squares on the columns found for each size."""

    _title = "Subset selection"

    @property
    def size(self) -> int:
        """The number of columns at which the fit stands, the intercept aside."""
        return int(self._point.values["size"])

    @property
    def variables(self) -> list[str]:
        """The columns of the subset at which the fit stands."""
        names = self._source.design.columns
        return [names[j] for j in np.flatnonzero(self._path.which[self.size])]

    @property
    def which(self) -> pd.DataFrame:
        """For each size, True for the columns of its subset."""
        columns = list(self._source.design.columns)
        return pd.DataFrame(self._path.which, self._state.index, columns, copy=True)

    def all_subsets(self) -> pd.DataFrame:
        """The size, RSS and columns of every subset, the best of each size first.

        There may be 16 columns at most, which have 65,536 subsets.

        Examples
        --------
        >>> from pcrpls import datasets, subsets
        >>> table = subsets("y ~ .", datasets.load("cement")).all_subsets()
        >>> len(table), table.query("size == 2")["variables"].tolist()[:2]
        (16, [('x1', 'x2'), ('x1', 'x4')])
        """
        names = self._source.design.columns
        if len(names) > _MOST_LISTED:
            raise PcrplsError(
                f"all_subsets() lists the subsets of {_MOST_LISTED} columns at most, and the "
                f"formula gives {len(names)}. The best of each size is in fit.which."
            )
        variables: list[tuple[str, ...]] = [()]
        for name in names:
            variables += [(*subset, name) for subset in variables]
        rss = every_rss(self._problem) * self._source.mean_weight
        table = pd.DataFrame({"size": map(len, variables), "rss": rss, "variables": variables})
        return table.sort_values(["size", "rss"], ignore_index=True)

    @property
    def _path(self) -> SubsetPath:
        assert isinstance(self._state.path, SubsetPath)
        return self._state.path

    @property
    def _path_df(self) -> Floats:
        df: Floats = self._path.which.sum(axis=1).astype(float)
        return df

    @property
    def _baseline(self) -> Baseline:
        return self._path.baseline

    @property
    def _df_model(self) -> float:
        return len(self.variables)

    def _path_columns(self, response: int) -> list[Column]:
        values = {name: column[:, 0] for name, column in self._criteria_columns().items()}
        return [
            Column("RSS", values["rss"]),
            Column("adj. R-squared", values["adjr2"], ".4f"),
            Column("Cp", values["cp"], ".2f"),
            Column("BIC", values["bic"], ".2f"),
        ]

    def _page(self, full: bool) -> Page:
        return SubsetsPage(self, full)


class SubsetsPage(Page):
    """Marks the columns of each size, and gives the coefficients of the chosen ones."""

    fit: SubsetsResults

    def facts(self) -> list[tuple[str, Cell]]:
        assert isinstance(self.state.solver, SubsetSolver)
        return [*super().facts(), ("Search", self.state.solver.search)]

    def path_tables(self) -> list[Table]:
        sizes = [size for size in self.shown_points() if size]
        which = self.fit._path.which[sizes]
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
        first, chosen = int(self.fit._has_intercept), self.fit._path.which[self.fit.size]
        return [*range(first), *(np.flatnonzero(chosen) + first).tolist()]

    def spread_notes(self) -> list[str]:
        """The columns' units change no subset."""
        return []

    def omission_notes(self) -> list[str]:
        shown, total = len(self.shown_points()), len(self.state.path)
        note = f"Shown: {shown} of {total} sizes. summary(full=True) lists all."
        return [note] if shown < total else []

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.state.validation is not None:
            notes.append("The search is repeated inside every fold.")
        if np.isnan(self.fit._criteria.cp).any():
            notes.append("NA marks a criterion that no degrees of freedom are left to define.")
        return notes
