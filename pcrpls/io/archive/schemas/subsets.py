"""The schema of subset selection."""

from __future__ import annotations

from pcrpls.io.archive.forms import Record, by_class, mask
from pcrpls.io.archive.schemas.linear import BASELINE, END, PATH, linear
from pcrpls.methods.subsets.solver import Backward, Exhaustive, Forward, SubsetPath
from pcrpls.models.subsets.results import SubsetsResults
from pcrpls.models.subsets.state import SubsetsState

_SUBSETS = PATH.extended(SubsetPath, which=mask("points columns"), baseline=BASELINE)
_SEARCHES = by_class(**{s.search: Record(s, size=END) for s in (Exhaustive, Forward, Backward)})
SCHEMAS = {"subsets": linear(SubsetsResults, SubsetsState, _SEARCHES, _SUBSETS)}
