"""The terms of Hastie's additive model, as R's `plot.Gam` draws them."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import flag, significance_level
from pcrpls.formula.smooths import variable_of
from pcrpls.models.additive.backfit_state import BackfitState
from pcrpls.models.additive.views import WHOLE_FIT, curve_panel
from pcrpls.plots.chart import Chart
from pcrpls.plots.panels import Panels
from pcrpls.results.stats.inference import critical_value
from pcrpls.results.views.kinds import ROWS, view
from pcrpls.results.views.terms import TermEffect, against_its_variables, chosen_terms, terms_title

_STEPS = 300


@view("terms", ROWS, aliases="partial smooth")
def terms(
    state: BackfitState, *, terms: Any = None, data: bool = False, alpha: float = 0.05
) -> Panels:
    """In the formula's order. `data` adds the partial residuals."""
    labels = chosen_terms(state.term_labels, terms)
    critical = float(critical_value(significance_level(alpha), state.test_df))
    effects, se = state.term_effects(state.frame.x, labels)
    working = state.working()[1] if flag("data", data) else None
    charts = []
    for label, effect, margin in zip(labels, effects.T, critical * se.T, strict=True):
        partial = None if working is None else effect + working
        if label in state.parts:
            charts.append(_curve(state, label, critical, partial))
        else:
            term = TermEffect(label, effect, margin, partial)
            charts.append(against_its_variables(term, state.frame).chart())
    left_out = len(state.term_labels) - len(labels) if terms is None else 0
    return Panels(terms_title(alpha, len(labels), left_out), charts)


def _curve(state: BackfitState, label: str, critical: float, partial: Floats | None) -> Chart:
    columns = state.frame.x[:, state.design.term_slices[label]]
    x = columns[:, 0]
    grid = np.union1d(np.linspace(x.min(), x.max(), _STEPS), np.quantile(x, np.linspace(0, 1, 100)))
    effect, se = state.effect_of(label, grid[:, None] ** np.arange(1, columns.shape[1] + 1))
    curve = TermEffect(label, effect, critical * se, x_name=variable_of(label))
    return curve_panel(state, curve, grid, x, partial)


BACKFITTED = terms, *WHOLE_FIT
