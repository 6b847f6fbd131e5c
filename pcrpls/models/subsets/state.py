"""The state of a search among subsets."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.methods.subsets.solver import SubsetPath, SubsetSolver, every_rss
from pcrpls.results.criteria import Freedom
from pcrpls.results.linear_state import LinearState

# Every subset of this many columns can be listed or drawn.
MOST_LISTED = 16


class SubsetsState(LinearState):
    """Least squares on the columns found for each size."""

    title, has_criteria = "Subset selection", True
    path: SubsetPath
    solver: SubsetSolver

    @property
    def size(self) -> int:
        return int(self.values["size"])

    @property
    def chosen(self) -> Bools:
        """The columns of the subset at which the fit stands."""
        return np.asarray(self.path.which[self.size - len(self.solver.forced)])

    @property
    def df_model(self) -> float:
        return int(self.chosen.sum())

    def every_subset(self) -> tuple[Ints, Floats]:
        """Each subset that has the forced columns, as a bit for each column; and its RSS."""
        rss = every_rss(self.known_problem) * self.source.mean_weight
        forced = sum(1 << j for j in self.solver.forced)
        subsets = np.flatnonzero(np.arange(len(rss)) & forced == forced)
        return subsets, rss[subsets]

    @property
    def freedom(self) -> Freedom:
        return Freedom(self.path.which.sum(axis=1).astype(float), self.path.baseline)

    @property
    def null_rss(self) -> Floats:
        """As in lm, a fit without an intercept is measured against 0."""
        return self.path.baseline.null_rss
