"""The schemas of PCR, PLS and their variants."""

from __future__ import annotations

from itertools import pairwise

from pcrpls.io.archive.forms import (
    COUNT,
    NUMBER,
    Array,
    Each,
    Form,
    Record,
    Sizes,
    by_class,
    positions,
    require,
)
from pcrpls.io.archive.schemas.linear import END, PATH, components_form, linear
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.methods.calibration.ipls import IntervalPath, IntervalSolver
from pcrpls.methods.components.base import ForeignSolver
from pcrpls.methods.components.cppls import CanonicalPath, CanonicalSolver
from pcrpls.methods.components.nipals import MissingPath, MissingPCR, MissingPLS
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.components.simpls import SimplsSolver
from pcrpls.models.calibration.ipls import IPLSResults
from pcrpls.models.calibration.ipls_state import IPLSState
from pcrpls.models.components.pca import PCAResults, PCAState
from pcrpls.models.components.results import CPPLSResults, PCRResults, PLSResults
from pcrpls.models.components.state import (
    CPPLSState,
    NipalsPCRState,
    NipalsPLSState,
    PCRState,
    PLSState,
    SimplsState,
)

_SCORES = PATH.extended(CoefPath, components=components_form(Components))
_MISSING = _SCORES.extended(MissingPath)
_CANONICAL = _SCORES.extended(CanonicalPath, powers=Array("powered"), correlations=Array("powered"))
_NIPALS = by_class(complete=_SCORES, missing=_MISSING)


def _to_ncomp(**solvers: type) -> Form:
    """A "foreign" fit was made in R, in a way that cannot be repeated here."""
    kinds = solvers | {"foreign": ForeignSolver}
    return by_class(**{name: Record(kind, ncomp=END) for name, kind in kinds.items()})


def _check_powers(state: CPPLSState, sizes: Sizes) -> None:
    if isinstance(state.solver, CanonicalSolver):
        are_powers = all(0 <= low <= high <= 1 for low, high in state.solver.ranges)
        require(are_powers and state.solver.ranges, "must lie from 0 to 1", "solver/plain/ranges")
        require(state.source.frame is None or state.extra is not None, "is missing", "extra")


_POWERED = by_class(
    plain=Record(CanonicalSolver, ncomp=END, ranges=Each(Each(NUMBER, "2"))),
    foreign=Record(ForeignSolver, ncomp=END),
)
_BOUNDED = Record(IntervalSolver, ncomp=END, order=Each(COUNT), bounds=Each(COUNT))
_INTERVALS = _SCORES.extended(
    IntervalPath,
    alone=Array("intervals"),
    columns=positions("modelled", within="columns"),
    intervals=positions("steps", within="intervals"),
    step_msep=Array("steps"),
    step_ncomp=positions("steps", within="points"),
)


def _check_intervals(state: IPLSState, sizes: Sizes) -> None:
    bounds = state.solver.bounds
    rises = all(a < b for a, b in pairwise([*bounds, sizes["columns"] + 1]))
    require(rises and len(bounds) == sizes["intervals"] + 1 > 1, "do not fit", "solver/bounds")
    is_whole = sorted(state.solver.order) == list(range(sizes["columns"]))
    require(is_whole, "does not hold each column once", "solver/order")
    columns = state.solver.columns(state.path.intervals)
    require(columns.tolist() == state.path.columns.tolist(), "are not those chosen", "path/columns")
    require(sizes["steps"] and sizes["responses"] == 1, "has no search of one response", "path")
    has_labels = state.extra is not None and state.extra.size
    require(state.source.frame is None or has_labels, "is missing", "extra")


SCHEMAS = {
    "pcr": linear(PCRResults, PCRState, _to_ncomp(plain=PCRSolver), _SCORES),
    "pcr-nipals": linear(
        PCRResults, NipalsPCRState, _to_ncomp(plain=PCRSolver, missing=MissingPCR), _NIPALS
    ),
    "pca": linear(PCAResults, PCAState, _to_ncomp(plain=PCRSolver), _SCORES),
    "ipls": linear(IPLSResults, IPLSState, _BOUNDED, _INTERVALS, _check_intervals),
    "pls": linear(PLSResults, PLSState, _to_ncomp(plain=PLSSolver), _SCORES),
    "pls-nipals": linear(
        PLSResults, NipalsPLSState, _to_ncomp(plain=PLSSolver, missing=MissingPLS), _NIPALS
    ),
    "simpls": linear(PLSResults, SimplsState, _to_ncomp(plain=SimplsSolver), _SCORES),
    "cppls": linear(CPPLSResults, CPPLSState, _POWERED, _CANONICAL, _check_powers),
}
