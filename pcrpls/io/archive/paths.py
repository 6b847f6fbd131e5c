"""The schema of each linear method: its name in the file, its solver, and its path."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    Array,
    Converted,
    Count,
    Each,
    Form,
    Maybe,
    Record,
    by_class,
    mask,
    positions,
)
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.methods.baseline import Baseline
from pcrpls.methods.components.cppls import CanonicalPath, CanonicalSolver
from pcrpls.methods.components.nipals import MissingPath, MissingPCR, MissingPLS
from pcrpls.methods.components.pcr import PCRSolver
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.methods.components.simpls import SimplsSolver
from pcrpls.methods.continuum.solver import ContinuumPath, ContinuumSolver, OneFactorSolver
from pcrpls.methods.foreign import ForeignSolver
from pcrpls.methods.penalised.base import PenalisedPath
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.methods.penalised.lasso import Knots, LassoSolver
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.methods.penalised.ridge_spectrum import RidgeSolution
from pcrpls.methods.regression.ols import LeastSquares, OLSSolver
from pcrpls.methods.subsets.solver import Backward, Exhaustive, Forward, SubsetPath
from pcrpls.results.components import PCRResults, PLSResults
from pcrpls.results.continuum import ContinuumResults, OneFactorResults
from pcrpls.results.lasso import LassoResults
from pcrpls.results.linear import LinearResults
from pcrpls.results.ols import OLSResults
from pcrpls.results.ridge import RidgeResults
from pcrpls.results.subsets import SubsetsResults
from pcrpls.results.variants import CPPLSResults, NipalsPCRResults, NipalsPLSResults, SimplsResults

BASELINE = Record(Baseline, null_rss=Array("responses"), full_rss=Array("responses"), rank=COUNT)

_PATH = Record(
    CoefPath,
    coef=Array("points columns responses", finite=True),
    x_mean=Array("columns", finite=True),
    x_remainder=Maybe(Array("columns", finite=True)),
    y_mean=Array("responses", finite=True),
)
_LEAST_SQUARES = _PATH.extended(
    LeastSquares,
    kept=mask("columns"),
    root=Array("columns rank"),
    effects=Array("rank responses"),
    residual_products=Array("responses responses"),
)
_SUBSETS = _PATH.extended(SubsetPath, which=mask("points columns"), baseline=BASELINE)


def _components(kind: type, leading: str = "") -> Record:
    return Record(
        kind,
        projection=Array(f"{leading} columns components"),
        loadings=Array(f"{leading} columns components"),
        y_loadings=Array(f"{leading} responses components"),
        score_ss=Array(f"{leading} components"),
        weights=Maybe(Array(f"{leading} columns components")),
    )


def _stacked(runs: tuple[Components, ...]) -> dict[str, Any]:
    """One array for each part of all the runs, which keeps each run's columns together."""
    return {
        name: None
        if first is None
        else np.array([getattr(run, name).T for run in runs]).swapaxes(1, -1)
        for name, first in vars(runs[0]).items()
    }


def _runs(stacked: dict[str, Any]) -> tuple[Components, ...]:
    return tuple(
        Components(**{name: part[k] for name, part in stacked.items() if part is not None})
        for k in range(len(stacked["score_ss"]))
    )


_SCORES = _PATH.extended(CoefPath, components=_components(Components))
_GAPPED = _SCORES.extended(MissingPath)
_CANONICAL = _SCORES.extended(CanonicalPath, powers=Array("powered"), correlations=Array("powered"))
_CONTINUUM = _PATH.extended(
    ContinuumPath,
    gamma=Array("runs"),
    delta=Array("runs"),
    factors=Converted(_components(dict, "runs"), _stacked, _runs),
)

_PENALISED = _PATH.extended(PenalisedPath, unit=NOT_NEGATIVE, x_scale=Array("columns", finite=True))
_RIDGE = _PENALISED.extended(
    PenalisedPath,
    spectrum=(
        "solution",
        Record(
            RidgeSolution,
            d=Array("rank", finite=True),
            vt=Array("rank columns", finite=True),
            effects=Array("rank responses", finite=True),
            full_rss=Array("responses"),
        ),
    ),
)
_LASSO = _PENALISED.extended(
    PenalisedPath,
    knots=(
        "solution",
        Record(
            Knots,
            lam=Array("knots", finite=True),
            slopes=Array("knots active", finite=True),
            active=("columns", positions("active", within="columns")),
            rss=("knot_rss", Array("knots")),
            columns=("p", Count(length="columns")),
            rank=COUNT,
        ),
    ),
)

_END = Count(below="points")
_LAMS = Each(NOT_NEGATIVE, "points")
_FRACTIONS = Maybe(_LAMS)


def _to_ncomp(**solvers: type) -> Form:
    """A "foreign" fit was made in R, in a way that cannot be repeated here."""
    kinds = solvers | {"foreign": ForeignSolver}
    return by_class(**{name: Record(kind, ncomp=_END) for name, kind in kinds.items()})


class Method(NamedTuple):
    """The results that a name in the file stands for, and the forms of their solver and path."""

    results: type[LinearResults]
    solver: Form
    path: Form


_NIPALS = by_class(complete=_SCORES, missing=_GAPPED)
METHODS = {
    "ols": Method(OLSResults, Record(OLSSolver, size=Count(length="columns")), _LEAST_SQUARES),
    "pcr": Method(PCRResults, _to_ncomp(plain=PCRSolver), _SCORES),
    "pcr-nipals": Method(NipalsPCRResults, _to_ncomp(plain=PCRSolver, missing=MissingPCR), _NIPALS),
    "pls": Method(PLSResults, _to_ncomp(plain=PLSSolver), _SCORES),
    "pls-nipals": Method(NipalsPLSResults, _to_ncomp(plain=PLSSolver, missing=MissingPLS), _NIPALS),
    "simpls": Method(SimplsResults, _to_ncomp(plain=SimplsSolver), _SCORES),
    "cppls": Method(
        CPPLSResults,
        by_class(
            plain=Record(CanonicalSolver, ncomp=_END, ranges=Each(Each(NUMBER, "2"))),
            foreign=Record(ForeignSolver, ncomp=_END),
        ),
        _CANONICAL,
    ),
    "continuum": Method(
        ContinuumResults,
        Record(ContinuumSolver, gamma=Each(NUMBER, "runs"), ncomp=_END),
        _CONTINUUM,
    ),
    "continuum-one-factor": Method(
        OneFactorResults, Record(OneFactorSolver, delta=Each(NUMBER, "runs")), _CONTINUUM
    ),
    "ridge": Method(
        RidgeResults,
        by_class(
            textbook=Record(RidgeSolver, lam=_LAMS),
            glmnet=Record(GlmnetRidge, lam=_LAMS, own_grids=FLAG),
        ),
        _RIDGE,
    ),
    "lasso": Method(
        LassoResults,
        by_class(
            textbook=Record(LassoSolver, lam=_LAMS, fraction=_FRACTIONS),
            glmnet=Record(GlmnetLasso, lam=_LAMS, fraction=_FRACTIONS, own_grids=FLAG),
        ),
        _LASSO,
    ),
    "subsets": Method(
        SubsetsResults,
        by_class(
            exhaustive=Record(Exhaustive, size=_END),
            forward=Record(Forward, size=_END),
            backward=Record(Backward, size=_END),
        ),
        _SUBSETS,
    ),
}
