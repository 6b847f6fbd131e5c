"""Scores, loadings, and the columns and rows that matter to a regression on components."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.errors import PcrplsError, whole_number
from pcrpls.models.components.diagnostics import diagnose
from pcrpls.models.components.state import ComponentState
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import MOST_NAMED, by_column, channels_of, largest, prominent, short_names
from pcrpls.plots.groups import coloured, coloured_by
from pcrpls.plots.labels import PointNames
from pcrpls.plots.marks import Arrows, Circles, Guide, Line, Points
from pcrpls.results.views.coefficients import shrinkage
from pcrpls.results.views.kinds import DATA, POINTS, ROWS, Need, view
from pcrpls.results.views.linear import LINEAR
from pcrpls.results.views.options import responses_shown, switch, titled
from pcrpls.results.views.rows import column_of, kept
from pcrpls.results.views.validation import criterion

_CROSS = Guide(x=0), Guide(y=0)
_MOST_ARROWS, _MOST_ROW_NAMES = 20, 200


_MOST_OUTLIER_NAMES = 12
COMPONENT = Need(lambda state: len(state.components), "a component")
_TWO_COMPONENTS = Need(lambda state: len(state.components) > 1, "two components")
_SPREADS = Need(
    lambda state: state.knows_spreads, "the columns' standard deviations. In R, fit with model=TRUE"
)
_MOMENTS = Need(lambda state: state.source.frame or loadings_are_slopes(state), DATA.what)
_FREEDOM = Need(lambda state: state.has_freedom, "known degrees of freedom")


def _chosen(state: ComponentState, comps: Any, most: int | None = 2) -> list[int]:
    """The positions of the components, which users count from 1 as R does."""
    count = len(state.components)
    if comps is None:
        return list(range(min(2, count)))
    given = [
        whole_number("comps", m, 1) for m in (comps if isinstance(comps, Iterable) else [comps])
    ]
    if not given or max(given) > count or len(given) > (most or count):
        how_many = "one or two" if most else "some"
        raise PcrplsError(
            f"comps must be {how_many} of the components 1 to {count}, not {comps!r}."
        )
    return [m - 1 for m in given]


def _name(state: ComponentState, m: int) -> str:
    return f"{state.component_names[m]} ({state.x_explained[m]:.1f}% of X)"


def _scores(state: ComponentState, newdata: Any) -> pd.DataFrame:
    return kept(state, state.scores(None)) if newdata is None else state.scores(newdata)


@view("scores", COMPONENT, ROWS)
def scores(
    state: ComponentState,
    *,
    comps: Any = None,
    color: Any = None,
    labels: bool | None = None,
    newdata: Any = None,
) -> Chart:
    """One component against another; or, if there is only one, against the rows' order.

    The extreme rows are named, unless `labels` asks for all or none.
    """
    chosen, table = _chosen(state, comps), _scores(state, newdata)
    y = table.iloc[:, chosen[-1]].to_numpy()
    x, x_axis = np.arange(1.0, len(y) + 1), Axis("Row", "count")
    if len(chosen) == 2:
        x, x_axis = table.iloc[:, chosen[0]].to_numpy(), Axis(_name(state, chosen[0]))
    by = column_of(state, color, newdata)
    marks: list[Mark] = [*_CROSS[-len(chosen) :], *coloured(x, y, by)]
    variances = state.components.score_ss[chosen] / max(state.nobs - 1, 1)
    t2 = np.nan_to_num(divide_or_zero(table.to_numpy()[:, chosen] ** 2, variances).sum(axis=1))
    if labels is None:
        top = _extreme(state, t2, len(chosen), training=newdata is None)
    else:
        top = largest(t2, _MOST_ROW_NAMES * switch("labels", labels))
    marks += [PointNames(x[top], y[top], list(table.index[top]))] if top else []
    return Chart(coloured_by("Scores", by), x_axis, Axis(_name(state, chosen[-1])), marks)


def _extreme(state: ComponentState, t2: Floats, count: int, training: bool) -> list[int]:
    """The rows past the 95% limit of the `count` scores shown, after any that are `extreme`."""
    excess = t2 / scipy.special.chdtri(count, 0.05)
    # With a component for every other row, the limits no longer tell rows apart.
    if training and 2 * state.ncomp < state.nobs:
        extreme = kept(state, diagnose(state, None, 0.05, None))["extreme"].to_numpy()
        excess += extreme * (2 + excess.max())
    return [k for k in largest(excess, _MOST_OUTLIER_NAMES) if excess[k] > 1]


@view("loadings", COMPONENT)
def loadings(state: ComponentState, *, comps: Any = None) -> Chart:
    chosen = _chosen(state, comps, None)
    names = [_name(state, m) for m in chosen]
    label = "Loading" if len(chosen) > 1 else f"Loading on {names[0]}"
    return by_column(
        "Loadings",
        label,
        pd.DataFrame(state.components.loadings[:, chosen], state.column_index, names),
        axis=state.design.axis,
    )


def loadings_are_slopes(state: ComponentState) -> bool:
    """If so, two standard deviations make each a correlation, and no rows are needed."""
    return state.scaling.center and not state.solver.needs_rows


def _correlations(state: ComponentState) -> Floats:
    """Correlations with the scores: a row for each column of X, and then for each response."""
    components = state.components
    if loadings_are_slopes(state):
        slopes = np.vstack([components.loadings * state.x_scale[:, None], components.y_loadings])
        sd = np.concatenate([state.x_sd, state.y_sd])[:, None]
        return divide_or_zero(slopes * np.sqrt(components.score_ss / (state.nobs - 1)), sd)
    sample, t = state.sample, state.training_scores
    values = np.hstack([sample.x, sample.y])
    w = sample.weights[:, None] * ~np.isnan(values)
    w = divide_or_zero(w, w.sum(axis=0))
    values = np.nan_to_num(values)
    values, t = values - (w * values).sum(axis=0), t - t.mean(axis=0)
    variances = (w * values**2).sum(axis=0)[:, None] * (w.T @ t**2 - (w.T @ t) ** 2)
    return divide_or_zero((w * values).T @ t, np.sqrt(np.maximum(variances, 0)))


@view("correlation-loadings", COMPONENT, _SPREADS, _MOMENTS, aliases="correlation corr")
def correlation_loadings(state: ComponentState, *, comps: Any = None) -> Chart:
    """The circles mark where the two components explain half of a variable, and all of it."""
    chosen, design = _chosen(state, comps), state.design
    r, p = _correlations(state)[:, chosen], len(design.columns)
    if len(chosen) == 1:
        label = f"Correlation with {_name(state, chosen[0])}"
        return by_column(
            "Correlation loadings",
            label,
            pd.DataFrame(r[:p], design.columns),
            axis=state.design.axis,
        )
    named = list(range(p, min(len(r), p + MOST_NAMED)))
    if channels := channels_of(design.columns, design.axis):
        shown = r[channels.positions]
        columns = Points(shown[:, 0], shown[:, 1], channels.label, shades=channels.places)
    else:
        columns = Points(r[:p, 0], r[:p, 1], "Predictors")
        named += largest(np.hypot(*r[:p].T), p if p <= MOST_NAMED else 10)
    names = [*design.columns, *design.responses]
    marks: list[Mark] = [*_CROSS, Circles([0.5**0.5, 1]), columns]
    if design.responses:
        marks.append(Points(r[p:, 0], r[p:, 1], "Responses" if len(r) > p + 1 else "Response", 1))
    marks.append(PointNames(r[named, 0], r[named, 1], [names[j] for j in named]))
    x, y = (Axis(f"Correlation with {_name(state, m)}") for m in chosen)
    return Chart("Correlation loadings", x, y, marks, square=True, size=(6.4, 5.2))


@view("biplot", _TWO_COMPONENTS, ROWS)
def biplot(
    state: ComponentState, *, comps: Any = None, color: Any = None, newdata: Any = None
) -> Chart:
    """The scores, under arrows for the loadings, which are all stretched by one factor."""
    chosen, columns = _chosen(state, comps), state.design.columns
    if len(chosen) < 2:
        raise PcrplsError(f"a biplot needs two components, not comps={comps!r}.")
    t, p = _scores(state, newdata).to_numpy()[:, chosen], state.components.loadings[:, chosen]
    lengths, title = np.hypot(*p.T), "Biplot"
    shown = largest(lengths, _MOST_ARROWS)
    if len(p) > _MOST_ARROWS:
        shown = prominent(lengths, columns, _MOST_ARROWS // 2)
        shown = [j for j in shown if lengths[j] >= lengths[shown[0]] / 4]
        title += f", with {len(shown)} of the {len(p)} columns"
    extent = np.abs(np.nan_to_num(t)).max(axis=0, initial=0)
    reach = divide_or_zero(extent, np.abs(p[shown]).max(axis=0))
    stretch = float(f"{reach[reach > 0].min():.2g}") if reach.any() else 1
    tips, by = p[shown] * stretch, column_of(state, color, newdata)
    points = [Points(t[:, 0], t[:, 1], "Scores")] if by is None else coloured(t[:, 0], t[:, 1], by)
    marks: list[Mark] = [*_CROSS, *points]
    marks.append(Arrows(tips[:, 0], tips[:, 1], f"Loadings, times {stretch:g}"))
    names = short_names(columns, state.design.axis)
    marks.append(PointNames(tips[:, 0], tips[:, 1], [names[j] for j in shown]))
    return Chart(
        coloured_by(title, by), Axis(_name(state, chosen[0])), Axis(_name(state, chosen[1])), marks
    )


@view("vip", sure=False)
def vip(state: ComponentState) -> Chart:
    title = titled("Variable importance in projection", state)
    return by_column(
        title, "VIP", state.vip().to_frame(), threshold=(1, "VIP = 1"), axis=state.design.axis
    )


@view("selectivity", _SPREADS, aliases="selectivityratio", sure=False)
def selectivity(state: ComponentState, *, response: str | None = None) -> Chart:
    shown = responses_shown(state, response)
    table = pd.DataFrame(state.selectivity_ratio()).iloc[:, list(shown)]
    if np.isinf(table.to_numpy()).any():
        name = table.index[np.isinf(table.to_numpy()).any(axis=1)][0]
        raise PcrplsError(
            f"the fit explains all of {name!r}, so its selectivity ratio is infinite."
        )
    return by_column(
        titled("Selectivity ratio", state, shown),
        "Explained over residual variance",
        table,
        axis=state.design.axis,
    )


@view("influence", ROWS, aliases="diagnostics", for_test=True)
def influence(
    state: ComponentState,
    *,
    newdata: Any = None,
    alpha: float = 0.05,
    q_limit: str | None = None,
    color: Any = None,
) -> Chart:
    """Distance from the components against distance within them. Rows past a limit are named."""
    table = diagnose(state, newdata, alpha, q_limit)
    table = kept(state, table) if newdata is None else table
    t2, q = table["t2"].to_numpy(), table["q"].to_numpy()
    t2_limit, q_most = table["t2_limit"].max(), table["q_limit"].max()
    label = f"{100 * (1 - alpha):g}% limits"
    by = column_of(state, color, newdata)
    marks: list[Mark] = [*coloured(t2, q, by), Guide(y=q_most, label=label)]
    marks += [Guide(x=t2_limit, label=label)] if np.isfinite(t2_limit) else []
    excess = np.fmax(divide_or_zero(t2, t2_limit), divide_or_zero(q, q_most))
    beyond = (table["t2_flag"] | table["q_flag"]).to_numpy()
    top = [k for k in largest(excess, _MOST_OUTLIER_NAMES) if beyond[k]]
    marks.append(PointNames(t2[top], q[top], list(table.index[top])))
    x = Axis("Hotelling's T² (distance within the components)")
    # With all the components in use, Q is 0 for every row.
    y = Axis("Q (squared distance from them)", limits=None if (q > 0).any() else (-0.1, 1))
    return Chart(coloured_by(titled("Influence", state), by), x, y, marks)


@view("scree", COMPONENT, aliases="variance explained")
def scree(state: ComponentState) -> Chart:
    """Each component's share of the variance of X, and the share of all so far."""
    shares = state.x_explained
    counts = np.arange(1, len(shares) + 1)
    marks: list[Mark] = [
        Guide(y=0),
        Line(counts, shares, "Each", 0, dots=True),
        Line(counts, shares.cumsum(), "Cumulative", 1, dots=True),
    ]
    return Chart("Scree plot", Axis("Component", "count"), Axis("% of the variance of X"), marks)


WITHOUT_RESPONSE = scree, scores, loadings, correlation_loadings, biplot, influence
COMPONENTS = (
    *LINEAR,
    scores,
    loadings,
    correlation_loadings,
    biplot,
    vip,
    selectivity,
    influence,
    shrinkage,
)
WITH_CRITERIA = (*COMPONENTS, replace(criterion, needs=(POINTS, _FREEDOM)))
