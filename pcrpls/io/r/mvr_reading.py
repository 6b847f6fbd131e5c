"""An `mvr` of R's pls as one of our results. The path and the validation are R's own numbers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pcrpls.arrays import Floats, column_squares, divide_or_zero
from pcrpls.data.r.values import RCall, RList
from pcrpls.errors import PcrplsError, quoted
from pcrpls.formula.source import PER_ROW, ModelCall, RowCounts, Source
from pcrpls.formula.syntax import Keyword, Name
from pcrpls.io.r.fields import OURS, Fields
from pcrpls.io.r.frame_reading import GivenRows
from pcrpls.io.r.language import tree
from pcrpls.io.r.mvr_design import design_and_frame
from pcrpls.io.r.mvr_refitting import with_refitting
from pcrpls.io.r.mvr_validation import segments_of, validation_of
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.base import ForeignSolver
from pcrpls.methods.components.cppls import CanonicalPath
from pcrpls.methods.components.nipals import MissingPath
from pcrpls.models.components.results import ComponentResults, CPPLSResults, PCRResults, PLSResults
from pcrpls.models.components.state import (
    ComponentState,
    CPPLSState,
    NipalsPCRState,
    NipalsPLSState,
    PCRState,
    PLSState,
    SimplsState,
)
from pcrpls.results.linear_state import IntervalCache, LinearState
from pcrpls.results.state import Point

_FUNCTIONS: list[tuple[str, type[ComponentResults[Any]], list[type[ComponentState]]]] = [
    ("pcr", PCRResults, [PCRState, NipalsPCRState]),
    ("plsr", PLSResults, [PLSState, SimplsState, NipalsPLSState]),
    ("cppls", CPPLSResults, [CPPLSState]),
]
_METHODS = {
    name: (function, results, kind)
    for function, results, kinds in _FUNCTIONS
    for kind in kinds
    for name in kind.r_methods
}


def read_mvr(value: RList) -> ComponentResults[Any]:
    mvr = Fields(value)
    method = mvr.scalar("method")
    if method not in _METHODS:
        raise PcrplsError(f"the method {method!r} is not one of {quoted(_METHODS)}.")
    function, results, kind = _METHODS[method]
    ours, path = mvr.within(OURS), _path(mvr)
    ncomp, q = len(path) - 1, len(path.y_mean)
    residuals = _residuals(mvr, path)
    y, count = residuals[:, 0] + path.y_mean, len(residuals) or int(mvr.number("nobj"))
    rows = GivenRows.of(len(y), mvr.labels("fitted.values", 0), mvr["na.action"])
    design, frame = design_and_frame(mvr, path, y, rows)

    scaling = Scaling(bool(mvr.scalar("center", True)), "scale" in mvr, "pareto" in ours)
    options = {"ncomp": ncomp} | _options(mvr, method, scaling)
    weights: Floats = np.ones(len(y))
    if frame is not None and frame.weights is not None:
        options["weights"], weights = PER_ROW, frame.weights
    call, given = ModelCall(function, design.formula, options), max(len(rows.kept), count)
    counts = RowCounts(given, given, count, int(ours.scalar("nobs", count)))
    source = Source(call, design, counts, None, ours.scalar("mean.weight", 1.0))
    source = source if frame is None else Source.of(call, frame)
    weights = weights / source.mean_weight

    if len(y):
        rss = np.einsum("i,iaq->aq", weights, residuals**2)
        spread = weights @ (y - np.average(y, axis=0, weights=weights)) ** 2
        y_sd = np.sqrt(spread / max(source.counts.used - 1, 1))
    else:
        rss, y_sd = ours.numbers("rss", ncomp + 1, q), ours.numbers("y.sd", q)
    state: LinearState = kind(
        source,
        ForeignSolver(ncomp),
        path,
        rss,
        _x_sd(mvr, path, None if frame is None else frame.x, count),
        y_sd,
        mvr.number("Xtotvar"),
        notes=tuple(_notes(mvr, ncomp)),
        scaling=scaling,
        point=Point(ncomp, "the end of the path"),
    )
    segments = held_out = None
    if "validation" in mvr:
        cv = mvr.within("validation")
        segments, scheme = segments_of(cv, len(y))
        held_out = cv.numbers("pred", len(y), q, -1)[:, :, :ncomp].transpose(0, 2, 1)
        validation = validation_of(
            cv, segments, y, held_out, weights, residuals, state.scaling.center
        )
        state = replace(state, validation=validation, scheme=scheme)
    state = with_refitting(state, mvr, segments, held_out)
    if state.problem is None:
        state = replace(state, retained=_retained(state, ours))
    if "ncomp" in ours and 0 <= (chosen := int(ours.number("ncomp"))) <= ncomp:
        state = state.moved(Point(chosen, str(ours.scalar("reason"))))
    return results(state)


def _options(mvr: Fields, method: str, scaling: Scaling) -> dict[str, object]:
    """The keywords with which `update` makes the same kind of fit."""
    if method == "cppls":
        options = mvr.options("Y.add", "lower", "upper", "weights")
    else:
        options = {"method": method} | mvr.options()
    if not scaling.center:
        options["center"] = False
    if scaling.scale:
        is_by_deviation = tree(mvr.arguments.get("scale")) in (Keyword("TRUE"), Name("T"))
        options["scale"] = "pareto" if scaling.pareto else is_by_deviation or PER_ROW
    if "validation" in mvr:
        kind = mvr.within("validation").within("segments").list.strings("type")
        is_loo = kind == ["leave-one-out"]
        options |= {"validation": "LOO"} if is_loo else {"validation": "CV", "segments": PER_ROW}
    return options


def _path(mvr: Fields) -> CoefPath:
    """R's coefficients and means are those of the scaled columns."""
    coef = mvr.numbers("coefficients", -1, -1, -1).transpose(2, 0, 1)
    stored, p, q = coef.shape
    sound = np.isfinite(coef).all(axis=(1, 2))
    ncomp = stored if sound.all() else int(sound.argmin())
    if "validation" in mvr:
        ncomp = min(ncomp, mvr.within("validation").numbers("pred", -1, q, -1).shape[2])
    if not ncomp:
        raise PcrplsError("its coefficients are NaN, as when R scales a constant column.")

    def each(name: str, length: int) -> Floats:
        return mvr.numbers(name, length, stored)[:, :ncomp]

    loadings, explained = each("loadings", p), mvr.numbers("Xvar", stored)[:ncomp]
    score_ss = divide_or_zero(explained, column_squares(loadings))
    components = Components(
        each("projection", p),
        loadings,
        each("Yloadings", q),
        score_ss,
        each("loading.weights", p) if "loading.weights" in mvr else None,
    )
    scale = mvr.numbers("scale", p) if "scale" in mvr else np.ones(p)
    slopes = np.concatenate([np.zeros((1, p, q)), coef[:ncomp] / scale[:, None]])
    parts = slopes, mvr.numbers("Xmeans", p) * scale, mvr.numbers("Ymeans", q), components
    if "gammas" in mvr:
        powers, correlations = mvr.numbers("gammas", -1), mvr.numbers("canonical.correlations", -1)
        return CanonicalPath(*parts, powers=powers[:ncomp], correlations=correlations[:ncomp])
    takes_missing = _METHODS[mvr.scalar("method")][2].takes_missing
    return (MissingPath if takes_missing else CoefPath)(*parts)


def _residuals(mvr: Fields, path: CoefPath) -> Floats:
    """(rows, points, responses), from 0 components on. There are none if it was written so."""
    q, ncomp = len(path.y_mean), len(path) - 1
    if OURS in mvr and "residuals" not in mvr:
        return np.zeros((0, ncomp + 1, q))
    residuals = mvr.numbers("residuals", -1, q, -1)[:, :, :ncomp].transpose(0, 2, 1)
    y = mvr.numbers("fitted.values", len(residuals), q, -1)[:, :, 0] + residuals[:, 0]
    if np.isnan(y).any():
        raise PcrplsError("some of its responses are missing. In R, leave those rows out.")
    return np.concatenate([(y - path.y_mean)[:, None], residuals], axis=1)


def _x_sd(mvr: Fields, path: CoefPath, x: Floats | None, count: int) -> Floats:
    """NaN if nothing tells. The loadings do, if the components leave nothing of X."""
    p, components = len(path.x_mean), path.components
    if "x.sd" in mvr.within(OURS):
        return mvr.within(OURS).numbers("x.sd", p)
    if "scale" in mvr:
        return mvr.numbers("scale", p)
    if x is not None:
        return np.asarray(np.nanstd(x, axis=0, ddof=1))
    assert components is not None
    squares = components.loadings**2 @ components.score_ss
    whole = mvr.scalar("center", True) and np.isclose(
        squares.sum(), mvr.number("Xtotvar"), 1e-14, 0
    )
    return np.sqrt(squares / (count - 1)) if whole else np.full(p, np.nan)


def _retained(state: LinearState, ours: Fields) -> IntervalCache:
    """With no folds to refit, intervals take the whole validation error for the noise."""
    values, q = state.solver.points["ncomp"][:, None], len(state.y_sd)
    if "noise" in ours:
        known = ours.numbers("noise.ncomp", -1)
        noise = ours.numbers("noise", len(known), q), ours.numbers("noise.df", len(known))
        return IntervalCache(known[:, None], *noise)
    if state.validation is None:
        return IntervalCache(values[:0], np.zeros((0, q)), np.zeros(0))
    df = state.source.counts.used - state.scaling.center
    return IntervalCache(values, state.validation.msep, np.full(len(values), float(df)))


def _notes(mvr: Fields, ncomp: int) -> Iterator[str]:
    if (stored := int(mvr.number("ncomp"))) > ncomp:
        yield f"Of R's {stored} components, only {ncomp} have finite or validated coefficients."
    if "validation" in mvr and np.isnan(mvr.within("validation").numbers("pred", -1)).any():
        yield "R's validation counts no error for a row with missing cells, so it is too low."
    if isinstance(terms := mvr["terms"], RCall) and terms.strings("offset"):
        yield "R's pls ignores an offset, and so does this fit."
