"""The plots of a classifier: its confusion table, its ROC curves, and its components by class."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes

from pcrpls.arrays import Floats, Ints, divide_or_zero
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError
from pcrpls.models.classes.state import ClassState
from pcrpls.models.components import views as components
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.columns import by_column
from pcrpls.plots.marks import Guide, Line
from pcrpls.plots.style import COLOURS, INK, shortened
from pcrpls.results.views.coefficients import UNITS
from pcrpls.results.views.kinds import ROWS, Need, View, view
from pcrpls.results.views.options import titled
from pcrpls.results.views.validation import held_out_loss

# With more classes, the counts would not fit in their cells.
_MOST_COUNTED = 20
_MOST_CURVES = 2 * len(COLOURS)


@dataclass(frozen=True, eq=False)
class CountCells:
    """A table of counts, each cell shaded by its share of its row."""

    counts: Ints

    def draw(self, ax: Axes) -> dict[str, Any]:
        shares = divide_or_zero(self.counts, self.counts.sum(axis=1, keepdims=True))
        edges = np.arange(len(shares) + 1) - 0.5
        ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        for i, j in np.ndindex(shares.shape) if len(shares) <= _MOST_COUNTED else ():
            colour, size = "white" if shares[i, j] > 0.55 else INK, min(10, 120 / len(shares))
            ax.text(j, i, str(self.counts[i, j]), color=colour, size=size, ha="center", va="center")
        return {}


@view("confusion", aliases="confusionmatrix", for_test=True)
def confusion(state: ClassState, *, newdata: Any = None) -> Chart:
    table, which = state.confusion(newdata)
    width = max(60 // len(table), 4)
    across, down = (
        {float(k): shortened(str(name), most) for k, name in enumerate(state.classes)}
        for most in (width, 24)
    )
    limits = -0.5, len(table) - 0.5
    x = Axis("Predicted class", ticks=across, limits=limits)
    y = Axis("True class", ticks=down, limits=limits, reverse=True)
    return Chart(f"{titled('Confusion', state)}: {which}", x, y, [CountCells(table)])


def roc_curve(evidence: Floats, belongs: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The shares of the other rows and of the class's own that pass each threshold in turn."""
    _, steps = np.unique(-evidence, return_inverse=True)
    others, own = (np.bincount(steps + 1, weights * v).cumsum() for v in (1 - belongs, belongs))
    return others / others[-1], own / own[-1]


@view("roc", ROWS, aliases="roccurve auc")
def roc(state: ClassState, *, newdata: Any = None) -> Chart:
    """Each class against the rest; of two classes, the second."""
    weights: Floats
    if newdata is not None:
        y, found = state.design.response(newdata), state.discriminants(state.rows(newdata).x)
        weights, which = 1.0 * ~np.isnan(y[:, 0] + found[:, 0]), "test rows"
    elif state.validation is None:
        y, found = state.frame.y, state.discriminants(state.frame.x)
        weights, which = state.sample.weights, "training rows"
    else:
        y, found = state.frame.y, state.held_out[:, state.position]
        weights, which = state.sample.weights, "cross-validated"
    y, found, weights = (values[weights > 0] for values in (y[:, 0], found, weights))
    if len(present := np.unique(y).astype(int).tolist()) < 2:
        raise PcrplsError("a ROC curve needs complete rows of two classes or more.")
    marks: list[Mark] = [Guide(0, 0)]
    for k in present[len(state.classes) == 2 :][:_MOST_CURVES]:
        others = np.delete(found, k, axis=1)
        rival = scipy.special.logsumexp(others, 1) if state.has_probabilities else others.max(1)
        false, true = roc_curve(found[:, k] - rival, 1.0 * (y == k), weights)
        label = f"{state.classes[k]} (AUC {np.trapezoid(true, false):.3f})"
        marks.append(
            Line(false, true, label, k if len(state.classes) <= _MOST_CURVES else len(marks) - 1)
        )
    x, y_axis = Axis("1 - specificity"), Axis("Sensitivity")
    return Chart(f"{titled('ROC', state)}: {which}", x, y_axis, marks)


@view("coefficients", aliases="coef params")
def coefficients(state: ClassState) -> Chart:
    """The slopes of the first few indicators; of two classes, those of the second."""
    regression = state.regression
    units = "scaled" if state.scaling.scale else "data"
    names = list(map(str, state.classes))[len(state.classes) == 2 :]
    table = pd.DataFrame(regression.slopes(units), regression.column_index, names)
    title, shown = titled("Coefficients", state), table.iloc[:, : len(COLOURS)]
    return by_column(title, UNITS[units], shown, axis=state.design.axis)


def _classes_of(state: ClassState, newdata: Any) -> pd.Series | None:
    """The true classes of the rows that are drawn, if those have any."""
    if newdata is None:
        codes = state.frame.y
    elif all(name in as_table(newdata) for name in state.design.response_names):
        codes = state.design.response(newdata)
    else:
        return None
    labels = state.labels(codes[:, 0]).rename_categories(str)
    index = state.frame.index if newdata is None else as_table(newdata).index
    return pd.Series(labels, index, name=state.responses[0])


def of_components(plain: View) -> View:
    """A plot of the regression's components, with the rows coloured by class unless told."""

    @wraps(plain.chart)
    def chart(state: ClassState, **options: Any) -> Any:
        if "color" in plain.options and options.get("color") is None:
            options["color"] = _classes_of(state, options.get("newdata"))
        return plain.chart(state.regression, **options)

    def of_regression(need: Need) -> Need:
        return replace(need, is_met=lambda state: need.is_met(state.regression))

    return replace(plain, chart=chart, needs=tuple(map(of_regression, plain.needs)))


_OF_COMPONENTS = (
    components.scores,
    components.loadings,
    components.biplot,
    components.vip,
    components.influence,
)
CLASSES = held_out_loss, confusion, roc, *map(of_components, _OF_COMPONENTS), coefficients
