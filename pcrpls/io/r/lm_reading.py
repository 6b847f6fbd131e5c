"""R's `lm` or `glm` as one of our fits: fitted again to the rows that it holds, and checked."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from pcrpls.arrays import Bools, Floats
from pcrpls.data.r.values import RCall, RList, RVector
from pcrpls.errors import PcrplsError, PcrplsWarning
from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import PER_ROW, ModelCall, Source
from pcrpls.io.r.fields import Fields, our_design
from pcrpls.io.r.frame_reading import GivenRows, model_frame, table_of, value_from_r
from pcrpls.io.r.householder import reflected
from pcrpls.io.r.terms_reading import TermsReader
from pcrpls.methods.regression.families import FAMILY_NAMES, NEGATIVE_BINOMIAL, family_named
from pcrpls.models.regression.glm import glm
from pcrpls.models.regression.ols import ols
from pcrpls.results.base import Results, state_of

_CLASSES = {"lm", "mlm", "aov", "maov", "glm", "negbin"}
# An iteration stops within this share of the response's size, and any other estimator is far off.
_ALIKE = 1e-4
_SAME = 1e-10


def read_lm(value: RList) -> Results[Any]:
    if unknown := [name for name in value.classes if name not in _CLASSES]:
        raise PcrplsError(
            f"it is of the class {unknown[0]!r}, which is not fitted as lm or glm are."
        )
    model, is_glm = Fields(value), "glm" in value.classes
    keywords = _family(model, "negbin" in value.classes) if is_glm else {}
    fitted = model.numbers("fitted.values", -1)
    fitted = fitted.reshape(
        -1, len(model.labels("coefficients", 1)) or 1 if "mlm" in value.classes else 1, order="F"
    )
    frame = _frame(model, fitted, is_glm)
    options = keywords | model.options()
    options |= {} if frame.weights is None else {"weights": PER_ROW}
    function = glm if is_glm else ols
    source = Source.of(ModelCall(function.__name__, frame.design.formula, options), frame)
    fit: Results[Any] = function(frame.design.formula, source, **keywords)
    if is_glm and _distance(fit, model) > _SAME:
        # R may have had a start or a tolerance of its own, and so have stopped elsewhere.
        start = np.nan_to_num(model.numbers("coefficients", -1))
        with warnings.catch_warnings(action="ignore", category=PcrplsWarning):
            again = glm(frame.design.formula, source, start=start, **keywords)
        fit = min(fit, again, key=lambda found: _distance(found, model))

    state = state_of(fit)
    used = state.sample.weights > 0 if "model" in model else slice(None)
    theirs = fitted[used] if "model" in model else fitted[_decomposed_rows(model, len(fitted))]
    spread = np.ptp(theirs, axis=0) + 1e-8 * np.abs(theirs).max(axis=0)
    if not (np.abs(state.fitted[used] - theirs) <= _ALIKE * spread).all():
        raise PcrplsError(
            "its fitted values are not those of its own rows and formula. It may not have "
            "converged, or was edited."
        )
    return fit


def _distance(fit: Results[Any], model: Fields) -> float:
    """How far the fitted means are from R's, as a share of the greatest."""
    theirs, ours = model.numbers("fitted.values", -1), state_of(fit).fitted.ravel()
    if len(ours) < len(theirs):
        theirs = theirs[_decomposed_rows(model, len(theirs))]
    return float(np.abs(ours - theirs).max() / (np.abs(theirs).max() or 1))


def _family(model: Fields, has_theta: bool) -> dict[str, Any]:
    family = model.within("family")
    name, link = NEGATIVE_BINOMIAL if has_theta else family.scalar("family"), family.scalar("link")
    if name not in FAMILY_NAMES or link not in family_named(name).links:
        raise PcrplsError(f"its family, {name} with the {link} link, is not offered here.")
    return {"family": name, "link": link}


def _frame(model: Fields, fitted: Floats, is_glm: bool) -> ModelFrame:
    terms, stored, labels = model["terms"], model["model"], model["fitted.values"]
    if not isinstance(terms, RCall) or not isinstance(labels, RVector):
        raise PcrplsError("the model lacks its $terms.")
    classes = terms.strings("dataClasses")
    is_pair = is_glm and classes[:1] == ["nmatrix.2"]
    responses = model.labels("coefficients", 1) if fitted.shape[1] > 1 else [""] * (1 + is_pair)
    rows = GivenRows.of(len(fitted), labels.names or labels.dimnames[0], model["na.action"])
    if isinstance(stored, RList) and (design := our_design(terms)) is not None:
        columns = dict(zip(stored.names, stored.values, strict=True))
    else:
        reader = TermsReader(terms, model, responses)
        design = reader.design()
        if not isinstance(stored, RList):
            return _from_decomposition(model, design, fitted, rows, is_glm)
        columns = dict(zip(reader.headings, stored.values, strict=False)) | reader.offset_columns
        columns |= {name: stored.get(name) for name in stored.names if name == "(weights)"}
    y = design.response_matrix(value_from_r(stored.values[0], "the response"))
    return model_frame(design, columns, y, rows)


def _decomposed_rows(model: Fields, count: int) -> Bools:
    """Only the rows of positive weight are in the QR decomposition."""
    return model.numbers("weights", count) > 0 if "weights" in model else np.ones(count, bool)


def _from_decomposition(
    model: Fields, design: Design, fitted: Floats, rows: GivenRows, is_glm: bool
) -> ModelFrame:
    """With model = FALSE, the design is still there, as the product of its Q and R."""
    if "qr" not in model or (is_glm and "y" not in model):
        raise PcrplsError(
            "it holds neither its model frame nor its $qr. In R, fit with model = TRUE."
        )
    qr, used = model.within("qr"), _decomposed_rows(model, len(fitted))
    packed, rank = qr.numbers("qr", int(used.sum()), -1), int(qr.number("rank"))
    upper = np.triu(packed) * (np.arange(len(packed)) < rank)[:, None]
    x = reflected(packed, qr.numbers("qraux", -1), reversed(range(rank)), upper)
    weights = model.numbers("weights", -1)[used] if "weights" in model else None
    x = x[:, np.argsort(qr.numbers("pivot", -1))] / (
        1 if weights is None else np.sqrt(weights)[:, None]
    )
    if is_glm:
        y, prior = model.numbers("y", -1)[used, None], model.numbers("prior.weights", -1)[used]
        weights = None if (prior == 1).all() else prior
        if len(design.responses) == 2:
            y, weights = np.rint(np.hstack([y, 1 - y]) * prior[:, None]), None
    else:
        y = (fitted + model.numbers("residuals", -1).reshape(fitted.shape, order="F"))[used]
    offset = model.numbers("offset", -1)[used] if design.offsets else None
    kept = rows.kept.copy()
    kept[kept] = used
    table, positions = table_of({}, rows.selected), np.flatnonzero(kept)
    return ModelFrame(
        design,
        x[:, design.intercept :],
        y,
        offset,
        weights,
        rows.selected,
        kept,
        table,
        positions,
        len(kept),
    )
