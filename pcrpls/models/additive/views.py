"""The plots of an additive model."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.values import Factor
from pcrpls.errors import flag
from pcrpls.formula.smooths import variable_of
from pcrpls.linalg.decompose import triangle
from pcrpls.methods.regression.families import Response
from pcrpls.methods.smoothing.additive.terms import CentredSmooth
from pcrpls.models.additive.backfit_state import BackfitState
from pcrpls.models.additive.base import AdditiveState
from pcrpls.models.additive.state import GAMState
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.dates import placed
from pcrpls.plots.marks import Points, Rug
from pcrpls.plots.panels import Panels
from pcrpls.results.stats.inference import ratio
from pcrpls.results.views.curves import curve_view, surface_chart
from pcrpls.results.views.kinds import ROWS, SLOPES, view
from pcrpls.results.views.residual_panels import CheckedRows, diagnostic_views
from pcrpls.results.views.rows import predicted, residuals
from pcrpls.results.views.terms import TermEffect, against_its_variables, chosen_terms, row_effects
from pcrpls.results.views.variables import as_variable

_CURVE_STEPS, _BACKFIT_STEPS = 200, 300


@view("terms", SLOPES, ROWS, aliases="partial smooth")
def terms(state: GAMState, *, terms: Any = None, data: bool = False, alpha: float = 0.05) -> Panels:
    """The smooth terms, then the others. `data` adds the partial residuals."""
    smooths = {smooth.label: smooth for smooth in state.smooths}
    labels, critical, title = chosen_terms(state, [*smooths, *state.parametric_terms], terms, alpha)
    working = state.working()[1] if flag("data", data) else None
    charts = [
        _SmoothPanel(state, smooths[label], critical).chart(working)
        if label in smooths
        else _parametric(state, label, critical, working)
        for label in labels
    ]
    return Panels(title, charts)


def _parametric(state: GAMState, label: str, critical: float, working: Floats | None) -> Chart:
    """Centred, so that it is on the same footing as the smooths."""
    x, own = state.frame.x[:, state.design.term_slices[label]], state.parametric_terms[label]
    x = x - x.mean(axis=0) * state.design.intercept
    effect, root = x @ state.predictor.coef[own], triangle(state.predictor.root[own].T)
    margin = critical * np.sqrt(state.scale) * np.linalg.norm(x @ root.T, axis=1)
    term = TermEffect(label, effect, margin, None if working is None else effect + working)
    return against_its_variables(term, state.frame).chart()


class _SmoothPanel:
    """One smooth, over the rows that it was fitted to."""

    def __init__(self, state: GAMState, smooth: CentredSmooth, critical: float) -> None:
        frame, own = state.frame, state.smooth_terms[smooth.label]
        self.state, self.smooth, self.coef = state, smooth, state.predictor.coef[own]
        self.margin_root = critical * np.sqrt(state.scale) * state.predictor.root[own]
        self.used = Response.of(frame.y, frame.weights).w > 0
        self.rows = (
            self.used if smooth.level is None else self.used & (smooth.multiplier(frame.x) > 0)
        )
        self.inputs = smooth.term.inputs(frame.x[self.rows])
        self.title = f"{smooth.label}, edf {state.smooth_tests()['edf'][smooth.label]:.2f}"

    def chart(self, working: Floats | None) -> Chart:
        if not self.smooth.basis.has_constant:
            return self._levels()
        return self._curve(working) if self.inputs.shape[1] == 1 else self._surface()

    def _curve(self, working: Floats | None) -> Chart:
        (covariate,), by, x = self.smooth.term.covariates, self.smooth.term.by, self.inputs[:, 0]
        grid = np.linspace(x.min(), x.max(), _CURVE_STEPS)
        columns = self.smooth.curve(grid[:, None])
        margin = np.linalg.norm(columns @ self.margin_root, axis=1)
        curve = TermEffect(self.title, columns @ self.coef, margin, x_name=covariate.name)
        if by and not by.levels:
            chart = _curve_panel(self.state, curve, grid, x, None)
            return replace(chart, y=Axis(f"Coefficient of {by.name}"))
        if working is not None:
            effect = self.smooth.effect(self.state.frame.x[self.rows], self.coef)
            working = effect + working[self.rows]
        return _curve_panel(self.state, curve, grid, x, working)

    def _surface(self) -> Chart:
        names = [covariate.name.strip("`") for covariate in self.smooth.term.covariates]
        return surface_chart(
            self.state, self.title, names, self.inputs, lambda x: self.smooth.curve(x) @ self.coef
        )

    def _levels(self) -> Chart:
        """A random effect has a coefficient for each level, with the first factor's fastest."""
        factors = [c for c in self.smooth.term.covariates if c.levels]
        x = self.state.frame.x[self.used]
        seen = [[c.levels[int(code)] for code in np.unique(x[:, c.column])] for c in factors]
        names = tuple(":".join(each[::-1]) for each in itertools.product(*seen[::-1]))
        margin = np.linalg.norm(self.margin_root, axis=1)
        groups = Factor(np.arange(len(names)), names)
        x_name = ":".join(c.name.strip("`") for c in factors)
        return TermEffect(self.title, self.coef, margin, groups=groups, x_name=x_name).chart()


@view("terms", ROWS, aliases="partial smooth")
def backfitted_terms(
    state: BackfitState, *, terms: Any = None, data: bool = False, alpha: float = 0.05
) -> Panels:
    """In the formula's order, as R's `plot.Gam` draws them. `data` adds the partial residuals."""
    labels, critical, title = chosen_terms(state, state.term_labels, terms, alpha)
    working = state.working()[1] if flag("data", data) else None
    charts = [
        _backfitted_curve(state, term, critical)
        if term.label in state.parts
        else against_its_variables(term, state.frame).chart()
        for term in row_effects(state, labels, critical, working)
    ]
    return Panels(title, charts)


def _backfitted_curve(state: BackfitState, term: TermEffect, critical: float) -> Chart:
    label, columns = term.label, state.frame.x[:, state.design.term_slices[term.label]]
    x = columns[:, 0]
    even = np.linspace(x.min(), x.max(), _BACKFIT_STEPS)
    grid = np.union1d(even, np.quantile(x, np.linspace(0, 1, 100)))
    effect, se = state.effect_of(label, grid[:, None] ** np.arange(1, columns.shape[1] + 1))
    curve = TermEffect(label, effect, critical * se, x_name=variable_of(label))
    return _curve_panel(state, curve, grid, x, term.partial)


def _curve_panel(
    state: AdditiveState, curve: TermEffect, grid: Floats, x: Floats, partial: Floats | None
) -> Chart:
    """A curve over its `grid`, with a rug of the rows' x and any partial residuals."""
    name = curve.x_name.strip("`")
    chart = replace(curve, x=as_variable(state, name, grid), x_name=name).chart()
    x = placed(as_variable(state, name, x))
    marks: list[Mark] = [*chart.marks, Rug(x)]
    if partial is None:
        return replace(chart, marks=marks)
    dots = Points(x, partial, series=None)
    return replace(chart, y=Axis("Effect and partial residual"), marks=[dots, *marks])


def _checked_rows(state: AdditiveState) -> CheckedRows:
    frame, used = state.frame, state.working()[0] > 0
    leverage, pearson = np.minimum(state.leverage()[used], 1), state.residuals_of("pearson")[used]
    spread = np.sqrt(state.scale * np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan))
    spread *= np.nan if state.exact else 1
    is_plain = (state.family_name, state.link_name) == ("gaussian", "identity")
    return CheckedRows(
        frame.index[used],
        state.linear(frame.x, frame.offset)[used],
        pearson,
        ratio(pearson, spread),
        leverage,
        state.edf,
        None if is_plain else ratio(state.residuals_of("deviance")[used], spread),
    )


_WHOLE_FIT = (
    curve_view(AdditiveState.prediction),
    *diagnostic_views(_checked_rows),
    residuals,
    predicted,
)
ADDITIVE = terms, *_WHOLE_FIT
BACKFITTED = backfitted_terms, *_WHOLE_FIT
