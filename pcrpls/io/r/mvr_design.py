"""The design and the rows of an `mvr`, checked against the numbers that R computed from them."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.r.values import RCall, RList
from pcrpls.errors import PcrplsError, quoted, warn
from pcrpls.formula.coding import CodedTerm
from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.syntax import names_in
from pcrpls.io.r.fields import Fields, our_design
from pcrpls.io.r.frame_reading import GivenRows, model_frame
from pcrpls.io.r.terms_reading import UNNAMED_LEVEL, TermsReader
from pcrpls.linalg.path import CoefPath

_SESSION_CONTRASTS = "treatment", "sum", "helmert", "SAS"


def design_and_frame(
    mvr: Fields, path: CoefPath, y: Floats, rows: GivenRows
) -> tuple[Design, ModelFrame | None]:
    terms, model = mvr["terms"], mvr["model"]
    if not isinstance(terms, RCall):
        raise PcrplsError("the model lacks its $terms.")
    if (ours := our_design(terms)) is not None:
        design = ours
        _check_width(design, path)
        if not isinstance(model, RList):
            return design, None
        columns = dict(zip(model.names, model.values, strict=True))
        design = _learning_only_from(design, set(columns))
        return design, model_frame(design, columns, y, rows)

    responses = mvr.labels("coefficients", 1) or [""] * len(path.y_mean)
    reader = TermsReader(terms, mvr, responses)
    if not isinstance(model, RList):
        design = reader.design()
        _check_width(design, path)
        _check_unnamed_levels(design, path)
        return design, None
    columns = dict(zip(reader.headings, model.values, strict=False))
    for contrast, by_code_point in itertools.product(_SESSION_CONTRASTS, [False, True]):
        design = reader.design(contrast, by_code_point)
        _check_width(design, path)
        frame = model_frame(design, columns, y, rows)
        if _gives_fitted_values(mvr, path, frame.x):
            return design, frame
    factors = [label for label, variable in design.variables.items() if variable.contrast]
    cause = (
        f"The contrasts of {quoted(factors)} may be unusual ones" if factors else "It was edited"
    )
    raise PcrplsError(f"its coefficients do not give its fitted values. {cause}.")


def _learning_only_from(design: Design, columns: set[str]) -> Design:
    """A fold cannot learn a variable again if the model frame lacks its inputs."""
    variables = {
        label: v if columns.issuperset(names_in(v.expression)) else replace(v, in_folds=None)
        for label, v in design.variables.items()
    }
    return replace(design, variables=variables)


def _check_width(design: Design, path: CoefPath) -> None:
    if (design.width, len(design.responses)) != path.coef.shape[1:]:
        raise PcrplsError(
            f"its formula gives {design.width} columns here, but it has {path.coef.shape[1]} "
            "coefficients. A factor may have unusual contrasts."
        )


def _gives_fitted_values(mvr: Fields, path: CoefPath, x: Floats) -> bool:
    """With one component, where every algorithm is accurate, and on the complete rows."""
    complete = ~np.isnan(x).any(axis=1)
    if not complete.all():
        # With missing cells, R's fitted values come from the scores, and differ a little.
        return bool(np.allclose(np.nanmean(x, axis=0) * path.x_mean.any(), path.x_mean, 1e-6, 1e-9))
    theirs = mvr.numbers("fitted.values", len(x), len(path.y_mean), -1)[:, :, 0]
    size = np.abs(x) @ np.abs(path.coef[1]) + np.abs(path.y_mean)
    return bool((np.abs(path.at(1).predict(x)[:, 0] - theirs) <= 1e-9 * size.max(axis=0)).all())


def _check_unnamed_levels(design: Design, path: CoefPath) -> None:
    for label, variable in design.variables.items():
        if variable.labels[0] != UNNAMED_LEVEL:
            continue
        named = variable.labels[1:]
        if CodedTerm((label,), (False,)) in design.parts and path.x_mean.any():
            # Under treatment contrasts, the columns' means are the levels' shares of the rows.
            shares = path.x_mean[design.term_slices[label]]
            if shares.min() < 0 or shares.sum() > 1 + 1e-9:
                raise PcrplsError(
                    f"the contrasts of {label} are not stored. Fit with model = TRUE."
                )
        warn(
            f"the model was stored without its model frame, so the first level of {label} has no "
            f"name. R's default contrasts are assumed, and any label but {quoted(named)} is taken "
            "for the first level."
        )
