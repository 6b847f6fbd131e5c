"""PCR, PLS and CPPLS as the `mvr` of R's pls."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.r.values import RCall, RSymbol, RValue, r_value
from pcrpls.errors import PcrplsError
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.parser import parse_formula
from pcrpls.io.r.fields import OURS
from pcrpls.io.r.language import language, qualified
from pcrpls.io.r.list_writing import list_to_r, model_to_r
from pcrpls.io.r.mvr_validation import validation_to_r
from pcrpls.io.r.terms_writing import RowLabels, TermsWriter
from pcrpls.methods.components.cppls import CanonicalPath, CanonicalSolver
from pcrpls.models.components.state import ComponentState
from pcrpls.results.base import state_of, without_rows
from pcrpls.results.linear_state import IntervalCache


@model_to_r.register
def mvr_to_r(state: ComponentState, with_rows: bool, fit: Any) -> RValue:
    design = state.design
    if state.r_method is None:
        return list_to_r(state, **state.values)
    if design.offsets:
        raise PcrplsError(
            f"R's pls ignores {design.offsets[0]}, and would predict other numbers. "
            "Subtract it from the response instead."
        )
    if len(state.path) < 2:
        raise PcrplsError("an mvr needs at least one component, and this fit has none.")
    frame = state.source.frame if with_rows else None
    writer, parts, scale = TermsWriter(design), _Parts(state), state.x_scale
    components, terms = state.components, writer.terms()
    slopes = (state.path.coef[1:] * scale[:, None]).transpose(1, 2, 0)
    elements: dict[str, object] = {
        "coefficients": parts.by_count(slopes, design.columns),
        "loadings": parts.by_component(components.loadings, design.columns, "loadings"),
        "loading.weights": None
        if components.weights is None
        else parts.by_component(components.weights, design.columns, "loadings"),
        "Yloadings": parts.by_component(components.y_loadings, design.responses, "loadings"),
        "projection": parts.by_component(components.projection, design.columns),
        "Xmeans": state.path.x_mean / scale,
        "Ymeans": state.path.y_mean,
        # pls takes the names of components and responses from these, even without rows.
        "scores": parts.by_component(components.loadings[:0], None, "scores"),
        "fitted.values": parts.by_count(slopes[:0], None),
        "Xvar": r_value(parts.padded(state.x_explained * state.x_ss / 100), {"names": parts.names}),
        "Xtotvar": state.x_ss,
        "fit.time": r_value(0.0, {"names": "elapsed"}),
        "ncomp": float(parts.ncomp),
        "method": state.r_method,
        "center": state.scaling.center,
        "scale": r_value(scale, {"names": design.columns}) if state.scaling.scale else None,
        "call": _call(state, frame is not None),
        "terms": terms,
        "nobjOrig": state.source.counts.selected,
        "nobj": state.source.counts.complete,
    }
    if isinstance(state.path, CanonicalPath):
        elements["gammas"] = state.path.powers
        elements["canonical.correlations"] = state.path.correlations
    if frame is not None:
        rows = RowLabels.of(frame, state.source.call.options.get("na_action"))
        elements |= parts.of_rows(frame, rows) | {"model": writer.model_frame(frame, terms, rows)}
    elements[OURS] = _ours(state, None if frame else state_of(without_rows(fit)).retained)
    return r_value({k: v for k, v in elements.items() if v is not None}, {"class": "mvr"})


class _Parts:
    """Labels arrays as pls does."""

    def __init__(self, state: ComponentState) -> None:
        self.state, self.ncomp = state, len(state.path) - 1
        self.names = [f"Comp {m + 1}" for m in range(self.ncomp)]
        self.axes = [state.responses, [f"{m + 1} comps" for m in range(self.ncomp)]]

    def padded(self, values: Floats) -> Floats:
        """With missing cells, the components may run out before the path ends."""
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, self.ncomp - values.shape[-1])])

    def by_component(self, values: Floats, rows: object, kind: str | None = None) -> RValue:
        return r_value(self.padded(values), {"dimnames": [rows, self.names], "class": kind})

    def by_count(self, values: Floats, rows: object) -> RValue:
        return r_value(values, {"dimnames": [rows, *self.axes]})

    def of_rows(self, frame: ModelFrame, rows: RowLabels) -> dict[str, object]:
        state = self.state
        fitted = state.path.predict(state.usable(frame.x))[:, 1:].transpose(0, 2, 1)
        residuals = frame.y[:, :, None] - fitted
        y_scores = state.y_scores(frame.y - state.path.y_mean)
        return {
            "scores": self.by_component(state.training_scores, rows.names, "scores"),
            "Yscores": self.by_component(y_scores, rows.names, "scores"),
            "fitted.values": self.by_count(fitted, rows.names),
            "residuals": self.by_count(residuals, rows.names),
            "na.action": rows.dropped,
            "validation": validation_to_r(state, frame.y, residuals, [rows.names, *self.axes]),
        }


def _call(state: ComponentState, with_rows: bool) -> RCall:
    """Lacking the rows, pls evaluates this again, and must then find no other table."""
    arguments: dict[str, object] = {
        "formula": language(parse_formula(state.source.call.formula)),
        "ncomp": float(len(state.path) - 1),
        "data": RSymbol("data" if with_rows else "training.rows.left.out"),
        "method": state.r_method,
    }
    arguments |= {"scale": True} if state.scaling.scale else {}
    arguments |= {"scale": state.x_scale} if state.scaling.pareto else {}
    arguments |= {} if state.scaling.center else {"center": False}
    if isinstance(state.solver, CanonicalSolver):
        arguments["lower"], arguments["upper"] = np.transpose(state.solver.ranges)
    return RCall(qualified("pls::mvr"), [(name, r_value(v)) for name, v in arguments.items()])


def _ours(state: ComponentState, retained: IntervalCache | None) -> dict[str, object]:
    """Where the fit stands; and without rows, what its summary and intervals need."""
    ours: dict[str, object] = {
        "ncomp": state.ncomp,
        "reason": state.point.reason,
        "x.sd": state.x_sd,
    }
    ours |= {"pareto": True} if state.scaling.pareto else {}
    if retained is None:
        return ours
    ours |= {"nobs": state.nobs, "mean.weight": state.source.mean_weight}
    ours |= {"y.sd": state.y_sd, "rss": state.rss, "noise": retained.noise}
    return ours | {"noise.ncomp": retained.values[:, 0], "noise.df": retained.noise_df}
