"""The schemas of the classifiers, and of orthogonal PLS."""

from __future__ import annotations

from pcrpls.io.archive.forms import (
    COUNT,
    NOT_NEGATIVE,
    NUMBER,
    Array,
    Count,
    Each,
    Maybe,
    Record,
    Sizes,
    choice,
    positions,
    require,
)
from pcrpls.io.archive.schemas.base import NOTES, POINT, SCALING, VALIDATED, Schema
from pcrpls.io.archive.schemas.linear import components_form, derived
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.methods.classes.plsda import DiscriminantPLS, OrthogonalDiscriminant
from pcrpls.methods.classes.rules import CLASS_RULES
from pcrpls.models.classes.results import PLSDAResults
from pcrpls.models.classes.state import ClassState, PLSDAState
from pcrpls.models.orthogonal.results import OPLSDAResults, OPLSResults
from pcrpls.models.orthogonal.state import OPLSDAState, OPLSState

_PATH = Record(
    CoefPath,
    coef=Array("sizes columns indicators", finite=True),
    x_mean=Array("columns", finite=True),
    x_remainder=Maybe(Array("columns", finite=True)),
    y_mean=Array("indicators", finite=True),
    components=components_form(Components).extended(
        Components, y_loadings=Array("indicators components")
    ),
)
_CONFUSION = positions("points classes classes")


def _form(method: type[DiscriminantPLS]) -> Record:
    return Record(
        path=_PATH,
        classifier=Record(
            method,
            ncomp=COUNT,
            classes=Count(length="classes"),
            rule=choice(CLASS_RULES),
            prior=Maybe(Each(NOT_NEGATIVE, "classes")),
        ),
        rss=Array("sizes indicators"),
        x_sd=Array("columns"),
        y_sd=Array("indicators"),
        x_ss=NUMBER,
        training_confusion=_CONFUSION,
        held_out_confusion=Maybe(_CONFUSION),
        point=POINT,
        scaling=SCALING,
        notes=NOTES,
        **VALIDATED,
    )


def _check(state: ClassState, sizes: Sizes) -> None:
    method, count = state.classifier, len(state.classes)
    fits = sizes["components"] <= method.ncomp == sizes["sizes"] - 1
    require(fits and len(state.index) == sizes["points"], "does not match the path", "classifier")
    fits = count == method.classes > 1 and sizes["indicators"] == count - (count == 2)
    require(fits, "does not match the design's classes", "classifier")
    require(state.point.position is not None, "is not on the path", "point")
    expected = {loss.name for loss in state.losses[1:]} if state.validation else set()
    require(state.more_losses.keys() == expected, "are not those of a classifier", "more_losses")
    held = state.held_out_losses.values() if state.validation else ()
    require(
        all(loss.fold_ss.shape[2] == 1 for loss in held), "must be of one response", "validation"
    )


SCHEMAS = {
    "plsda": Schema(PLSDAResults, PLSDAState, _form(DiscriminantPLS), _check),
    "opls": derived(OPLSResults, OPLSState),
    "opls-classes": Schema(OPLSDAResults, OPLSDAState, _form(OrthogonalDiscriminant), _check),
}
