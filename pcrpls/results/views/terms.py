"""Each term of an additive predictor, with its band and its partial residuals: R's termplot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.values import Factor, Numbers, Value
from pcrpls.errors import PcrplsError, did_you_mean, quoted, significance_level
from pcrpls.formula.coding import CodedTerm
from pcrpls.formula.design import evaluated
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.syntax import names_in
from pcrpls.plots.chart import Axis, Chart, Mark
from pcrpls.plots.dates import placed
from pcrpls.plots.marks import Band, Levels, Line, Points
from pcrpls.plots.style import COLOURS, shortened
from pcrpls.results.stats.inference import InferenceState, critical_value

MOST_PANELS = 24
# A curve has at most about so many points, and an axis names at most so many levels.
_STEPS, _MOST_LEVELS = 500, 40
# About so many letters fit along the axis of a panel.
_LETTERS_ACROSS = 40
# The most extreme residuals may make an axis so many times as long.
_MOST_STRETCH = 4


@dataclass(frozen=True, eq=False)
class TermEffect:
    """For each row, a term's `effect`, the `margin` of its band, and its `partial` residual.

    It is drawn against the numbers `x`, or at each of the `groups`, or as a curve in each group.
    """

    label: str
    effect: Floats
    margin: Floats
    partial: Floats | None = None
    x: Numbers | None = None
    groups: Factor | None = None
    x_name: str = ""

    def chart(self) -> Chart:
        if self.x is None:
            return self._at_levels()
        x = placed(self.x)
        levels = self.groups.levels if self.groups else ("",)
        marks: list[Mark] = []
        for series, level in enumerate(levels):
            rows = np.flatnonzero(self.groups.codes == series) if self.groups else np.arange(len(x))
            if not len(rows):
                continue
            if self.partial is not None:
                colour = series if self.groups else None
                marks.append(Points(x[rows], self.partial[rows], series=colour))
            along = rows[_along(x[rows])]
            effect, margin = self.effect[along], self.margin[along]
            marks.append(Band(x[along], effect - margin, effect + margin, series=series))
            marks.append(Line(x[along], effect, level, series, width=2))
        return Chart(self.label, Axis.along(self.x_name, self.x), self._effect_axis, marks)

    def _at_levels(self) -> Chart:
        """A bar with its band for each level. Many or long names run down the side."""
        assert self.groups is not None
        codes, first, places = np.unique(self.groups.codes, return_index=True, return_inverse=True)
        names = [shortened(self.groups.levels[code], 22) for code in codes]
        step = -(-len(names) // _MOST_LEVELS)
        ticks = {float(k): names[k] for k in range(0, len(names), step)}
        upright = len(ticks) * (1 + max(map(len, names))) <= _LETTERS_ACROSS
        marks: list[Mark] = []
        if self.partial is not None:
            # The golden ratio spreads the rows evenly, and alike in every run.
            spread = places + 0.5 * (np.arange(len(places)) * 0.618034 % 1 - 0.5)
            x, y = (spread, self.partial) if upright else (self.partial, spread)
            marks.append(Points(x, y, series=None))
        marks.append(Levels(self.effect[first], self.margin[first], upright))
        if upright:
            axis = Axis(self.x_name, ticks=ticks, limits=(-0.6, len(names) - 0.4))
            return Chart(self.label, axis, self._effect_axis, marks)
        axis = Axis("", "names" if step == 1 else "linear", ticks)
        return Chart(self.label, self._effect_axis, axis, marks)

    @property
    def _effect_axis(self) -> Axis:
        """It leaves out a few residuals, and says so, if they would flatten all the rest."""
        if self.partial is None:
            return Axis("Effect")
        partial = self.partial[np.isfinite(self.partial)]
        band = [self.effect - self.margin, self.effect, self.effect + self.margin]
        shown = np.concatenate([*band, np.quantile(partial, [0.025, 0.975])])
        low, high = np.nanmin(shown), np.nanmax(shown)
        if not 0 < _MOST_STRETCH * (high - low) < np.ptp(partial):
            return Axis("Effect and partial residual")
        low, high = low - (high - low) / 10, high + (high - low) / 10
        beyond = np.count_nonzero((partial < low) | (partial > high))
        return Axis(f"Effect and partial residual ({beyond} off the scale)", limits=(low, high))


def chosen_terms(
    state: InferenceState, every: Sequence[str], terms: Any, alpha: float
) -> tuple[list[str], float, str]:
    """The labels of the terms to draw, the critical value of their bands, and the title."""
    labels = _asked_for(every, terms)
    critical = float(critical_value(significance_level(alpha), state.test_df))
    title = f"Terms, with {100 * (1 - alpha):g}% pointwise bands"
    if terms is None and len(labels) < len(every):
        title += f": the first {len(labels)} of {len(every)}"
    return labels, critical, title


def _asked_for(labels: Sequence[str], terms: str | Sequence[str] | None) -> list[str]:
    """The terms that a caller asks for; by default, as many as a figure can hold."""
    if terms is None:
        return list(labels[:MOST_PANELS])
    asked = list(terms) if isinstance(terms, list | tuple | pd.Index) else [terms]
    if not 0 < len(asked) <= MOST_PANELS:
        raise PcrplsError(f"terms must name from 1 to {MOST_PANELS} terms, not {len(asked)}.")
    for term in asked:
        if term not in labels:
            hint = did_you_mean(str(term), labels)
            raise PcrplsError(f"the model has no term {term!r}.{hint} It has {quoted(labels)}.")
    return [str(term) for term in asked]


def row_effects(
    state: InferenceState, labels: list[str], critical: float, working: Floats | None
) -> Iterator[TermEffect]:
    """These terms on the rows kept. The `working` residuals give their partial residuals."""
    effects, se = state.term_effects(state.frame.x, labels)
    for label, effect, margin in zip(labels, effects.T, critical * se.T, strict=True):
        yield TermEffect(label, effect, margin, None if working is None else effect + working)


def against_its_variables(term: TermEffect, frame: ModelFrame) -> TermEffect:
    """Place a term by the one numeric column and the factors that it reads.

    Any other term, such as a product of two numbers, is placed by its column or by its effect.
    """
    design, own = frame.design, frame.design.term_slices.get(term.label, slice(0))
    plain = replace(term, x=Numbers(term.effect), x_name="Fitted effect")
    if own.stop - (own.start or 0) == 1:
        plain = replace(term, x=Numbers(frame.x[:, own.start]), x_name=term.label.strip("`"))
    part = next(
        (p for p in design.parts if isinstance(p, CodedTerm) and p.label == term.label), None
    )
    if part is None:
        return plain
    variables = [design.variables[label] for label in part.variables]
    factors = [variable for variable in variables if variable.contrast is not None]
    names = {name for v in variables if v.contrast is None for name in names_in(v.expression)}
    # A model from R may hold poly(x, 3), but not x.
    if len(names) > 1 or not all(name in frame.table for name in names):
        return plain
    scope = design.scope(frame.table.take(frame.positions))
    groups = reduce(_crossed, [evaluated(v, scope) for v in factors]) if factors else None
    assert not isinstance(groups, Numbers)
    if len(factors) == len(variables):
        return replace(term, groups=groups, x_name=term.label)
    x = scope.column(name := next(iter(names))) if names else None
    if not isinstance(x, Numbers) or x.matrix.shape[1] > 1 or np.isnan(x.values).any():
        return plain
    many = groups is not None and len(groups.levels) > len(COLOURS)
    return plain if many else replace(term, x=x, groups=groups, x_name=name)


def _crossed(first: Value, second: Value) -> Factor:
    assert isinstance(first, Factor)
    assert isinstance(second, Factor)
    levels = tuple(f"{a}:{b}" for a in first.levels for b in second.levels)
    return Factor(first.codes * len(second.levels) + second.codes, levels)


def _along(x: Floats) -> Ints:
    """Rows in the order of x, without those that lie too close to be told apart."""
    order = np.argsort(x, kind="stable")
    marks = np.linspace(x.min(), x.max(), _STEPS)
    after = np.searchsorted(x[order], marks).clip(max=len(x) - 1)
    return np.asarray(order[np.union1d(after, (after - 1).clip(0))])
