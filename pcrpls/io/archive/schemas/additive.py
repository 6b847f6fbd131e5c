"""The schema of additive models."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NOT_NEGATIVE,
    NUMBER,
    TEXT,
    Array,
    Converted,
    Count,
    Each,
    Form,
    Maybe,
    Record,
    Sizes,
    by_class,
    choice,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, VALIDATED, Schema
from pcrpls.io.archive.schemas.regression import GLM_ESTIMATE
from pcrpls.io.archive.schemas.smoothing import INTERPOLATED, check_interpolated
from pcrpls.methods.regression.families import FAMILIES, LINKS
from pcrpls.methods.smoothing.additive.bases.base import SmoothBasis
from pcrpls.methods.smoothing.additive.bases.piecewise import PiecewiseCubic
from pcrpls.methods.smoothing.additive.bases.random_effect import RandomEffect
from pcrpls.methods.smoothing.additive.bases.tensor import TensorProduct
from pcrpls.methods.smoothing.additive.bases.thin_plate import ThinPlate
from pcrpls.methods.smoothing.additive.estimate import AdditiveEstimate, SmoothTable
from pcrpls.methods.smoothing.additive.method import AdditivePredictor
from pcrpls.methods.smoothing.additive.model_matrix import parametric_columns
from pcrpls.methods.smoothing.additive.terms import CentredSmooth, Covariate, SmoothTerm
from pcrpls.methods.smoothing.backfitting.fit import BackfitEstimate, NonlinearPart
from pcrpls.models.additive.backfit_results import BackfitResults
from pcrpls.models.additive.backfit_state import BackfitState
from pcrpls.models.additive.results import GAMResults
from pcrpls.models.additive.state import GAMState

# Each smooth has lengths of its own, so `_is_whole` compares them.
_MATRIX, _COLUMN = Array("any any", finite=True), Count(below="columns")


def _root(axes: str, axis: int) -> Form:
    """A matrix with its rank, which is the length of an `axis` that nothing else fixes."""

    def checked(stored: dict[str, Any]) -> Any:
        require(stored["root"].shape[axis] == stored["rank"], "does not have its rank", "root")
        return stored["root"]

    form = Record(rank=COUNT, root=Array(axes, finite=True))
    return Converted(form, lambda root: {"rank": root.shape[axis], "root": root}, checked)


_ROOTS = Each(_root("any any", 0))
_CUBIC = Record(
    PiecewiseCubic,
    roots=_ROOTS,
    knots=Array("any", finite=True),
    values=_MATRIX,
    slopes=_MATRIX,
    periodic=FLAG,
)
_BASIS = by_class(
    cubic=_CUBIC,
    thin_plate=Record(
        ThinPlate,
        roots=_ROOTS,
        centre=Array("2", finite=True),
        knots=Array("any 2", finite=True),
        radial=_MATRIX,
        at_knots=_MATRIX,
        plane=Array("3 any", finite=True),
    ),
    tensor=Record(TensorProduct, roots=_ROOTS, margins=Each(_CUBIC)),
    random=Record(RandomEffect, roots=_ROOTS, levels=Each(Each(COUNT))),
)
_COVARIATE = Record(Covariate, name=TEXT, column=_COLUMN, levels=Each(TEXT), ordered=FLAG)
_TERM = Record(
    SmoothTerm,
    written=TEXT,
    covariates=Each(_COVARIATE),
    tensor=FLAG,
    bs=Each(TEXT),
    k=Each(Maybe(COUNT)),
    sp=Each(Maybe(NOT_NEGATIVE)),
    by=Maybe(_COVARIATE),
)
_PREDICTOR = Record(
    AdditivePredictor,
    intercept=FLAG,
    parametric=Each(_COLUMN),
    smooths=Each(
        Record(CentredSmooth, term=_TERM, basis=_BASIS, constraint=_MATRIX, level=Maybe(COUNT)),
        "smooths",
    ),
    link=choice(LINKS),
    coef=Array("coefficients", finite=True),
    root=_root("coefficients rank", 1),
)
_EACH = Array("smooths")
_GAM = Record(
    family=("family_name", choice(FAMILIES)),
    link=("link_name", choice(LINKS)),
    estimate=Record(
        AdditiveEstimate,
        predictor=_PREDICTOR,
        sp=Array("penalties"),
        table=Record(
            SmoothTable, edf=_EACH, ref_df=_EACH, statistic=_EACH, pvalue=_EACH, pattern=_EACH
        ),
        criterion=choice("GCV UBRE REML"),
        score=NUMBER,
        scale=NOT_NEGATIVE,
        deviance=NUMBER,
        pearson=NOT_NEGATIVE,
        unexplained=NUMBER,
        log_likelihood=NUMBER,
        edf=NUMBER,
        ref_df=NUMBER,
        aic_df=NUMBER,
        converged=FLAG,
        exact=FLAG,
        at_limit=FLAG,
    ),
    null_deviance=NUMBER,
    log_likelihood=NUMBER,
    notes=NOTES,
    **VALIDATED,
)


def _is_whole(basis: SmoothBasis, variables: int) -> bool:
    """Whether a basis's arrays agree with each other, and with its number of variables."""
    if len({root.shape[1] for root in basis.roots}) != 1:
        return False
    match basis:
        case PiecewiseCubic(knots=knots):
            fits = basis.values.shape == basis.slopes.shape == (len(knots), basis.size)
            return fits and variables == 1 and len(knots) > 1 and bool((np.diff(knots) > 0).all())
        case ThinPlate():
            fits = basis.radial.shape == basis.at_knots.shape == (len(basis.knots), basis.size)
            return (
                fits
                and variables == 2
                and len(basis.knots) > 0
                and basis.plane.shape[1] == basis.size
            )
        case TensorProduct(margins=margins):
            fits = len(margins) == variables and all(_is_whole(margin, 1) for margin in margins)
            return fits and math.prod(margin.size for margin in margins) == basis.size
        case RandomEffect(levels=levels):
            return len(levels) == variables and math.prod(len(s) or 1 for s in levels) == basis.size
    return False


def _check(state: GAMState, sizes: Sizes) -> None:
    predictor, place = state.predictor, "estimate/predictor"
    for smooth in predictor.smooths:
        by, variables = smooth.term.by, len(smooth.term.covariates)
        is_whole = (
            _is_whole(smooth.basis, variables) and len(smooth.constraint) == smooth.basis.size
        )
        require(is_whole, "has a basis whose parts do not agree", place)
        has_level = smooth.level in (range(len(by.levels)) if by and by.levels else [None])
        require(has_level, "has a level that its factor lacks", place)
    terms = tuple(dict.fromkeys(smooth.term for smooth in predictor.smooths))
    as_asked = terms == state.method.terms and predictor.intercept == state.design.intercept
    as_asked &= list(predictor.parametric) == parametric_columns(sizes["columns"], terms)
    require(as_asked, "does not match the formula", place)
    require(
        len(state.param_names) == sizes["coefficients"] >= sizes["rank"] > 0,
        "has the wrong length",
        place,
        "coef",
    )
    penalties = sum(len(smooth.basis.roots) for smooth in predictor.smooths)
    require(penalties == sizes["penalties"], "has the wrong length", "estimate/sp")


_PART = Record(
    NonlinearPart, name=TEXT, column=_COLUMN, curve=INTERPOLATED, df=NUMBER, score=NUMBER
)
_BACKFIT = Record(
    family=("family_name", choice(FAMILIES)),
    link=("link_name", choice(LINKS)),
    estimate=Record(
        BackfitEstimate,
        linear=GLM_ESTIMATE,
        parts=Each(_PART),
        sequential=Array("params"),
        unexplained=NUMBER,
    ),
    centre=Array("columns", finite=True),
    null_deviance=NUMBER,
    log_likelihood=NUMBER,
    notes=NOTES,
    **VALIDATED,
)


def _check_backfit(state: BackfitState, sizes: Sizes) -> None:
    estimate, asked = state.estimate, [(term.name, term.column) for term in state.method.terms]
    require(estimate.linear.kept.sum() == sizes["rank"], "is not the rank", "estimate/linear/kept")
    found = [(part.name, part.column) for part in estimate.parts]
    require(asked and found == asked, "does not match the formula", "estimate/parts")
    for part in estimate.parts:
        check_interpolated(part.curve, "estimate/parts")


SCHEMAS = {
    "gam": Schema(GAMResults, GAMState, _GAM, _check),
    "gam-backfitted": Schema(BackfitResults, BackfitState, _BACKFIT, _check_backfit),
}
