"""The schema of subset selection."""

from __future__ import annotations

from pcrpls.io.archive.forms import Added, Count, Each, Record, Sizes, by_class, mask, require
from pcrpls.io.archive.schemas.linear import BASELINE, PATH, linear
from pcrpls.methods.subsets.solver import Backward, Exhaustive, Forward, SubsetPath
from pcrpls.models.subsets.results import SubsetsResults
from pcrpls.models.subsets.state import SubsetsState

_SUBSETS = PATH.extended(SubsetPath, which=mask("points columns"), baseline=BASELINE)
_FORCED = Added(Each(Count(below="columns")), ())
_SEARCHES = by_class(
    **{
        search.search: Record(search, size=Count(up_to="columns"), forced=_FORCED)
        for search in (Exhaustive, Forward, Backward)
    }
)


def _check(state: SubsetsState, sizes: Sizes) -> None:
    forced = state.solver.forced
    holds = len(set(forced)) == len(forced) and state.path.which[:, list(forced)].all()
    require(holds, "does not match the path", "solver")


SCHEMAS = {"subsets": linear(SubsetsResults, SubsetsState, _SEARCHES, _SUBSETS, _check)}
