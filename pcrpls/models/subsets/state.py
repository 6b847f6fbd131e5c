"""The state of a search among subsets."""

from __future__ import annotations

from pcrpls.arrays import Floats
from pcrpls.methods.subsets.solver import SubsetPath, SubsetSolver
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
    def df_model(self) -> float:
        return int(self.path.which[self.size].sum())

    @property
    def freedom(self) -> Freedom:
        return Freedom(self.path.which.sum(axis=1).astype(float), self.path.baseline)

    @property
    def null_rss(self) -> Floats:
        """As in lm, a fit without an intercept is measured against 0."""
        return self.path.baseline.null_rss
