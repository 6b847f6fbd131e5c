"""The permutation test: how often a shuffled response validates as well as the real one."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.errors import PcrplsError, PcrplsWarning, warn, whole_number
from pcrpls.progress import Progress
from pcrpls.resampling import rules
from pcrpls.resampling.permutation import Shuffler
from pcrpls.resampling.rrandom import RRandom, stream
from pcrpls.results.state import Point, State, reason_at
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Facts, Table

_MOST_PERMUTATIONS = 10**7
# About so many held-out predictions are held at once.
_MOST_HELD = 2**22
# Statistics this close differ by rounding alone, and count as ties.
_TIE = 1e-10
# If more than this share of the shuffles change nothing, no p-value can be significant at it.
_USUAL_LEVEL = 0.05
_QUANTILES = {"min": 0, "5%": 0.05, "median": 0.5, "95%": 0.95, "99%": 0.99, "max": 1}


class PermutationTest:
    """What `permutation_test` returns. It prints as its summary.

    Attributes
    ----------
    observed : float
        The validation's R-squared, or for classes 1 - its balanced error.
    permuted : Series
        The same for each shuffle: NaN if it could not be fitted.
    pvalue : float
        (1 + the shuffles that are at least as good) / (1 + the shuffles).
    notes : list of str

    Examples
    --------
    >>> from pcrpls import datasets, plsr
    >>> test = plsr("octane ~ NIR", datasets.load("gasoline"), max_ncomp=5).permutation_test(99)
    >>> test.pvalue, len(test.permuted)
    (0.01, 99)
    """

    def __init__(
        self, observed: float, permuted: pd.Series, facts: list[tuple[str, Cell]], notes: list[str]
    ) -> None:
        self.observed, self.permuted, self.notes, self._facts = observed, permuted, notes, facts
        self._as_good = int((~(permuted < observed - _TIE)).sum())
        self.pvalue = (1 + self._as_good) / (1 + len(permuted))

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def summary(self) -> Summary:
        """The test as a page: what was shuffled, the p-value, and the spread of the shuffles.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("y ~ x1 + x2", datasets.load("cement"), validation="LOO")
        >>> "p-value" in fit.permutation_test(19).summary().as_text()
        True
        """
        name, values = str(self.permuted.name), self.permuted.dropna()
        result: list[Cell] = [name, self.observed, self._as_good, len(self.permuted), self.pvalue]
        spread = np.quantile(values, list(_QUANTILES.values()), method="nearest").tolist()
        header = ["", "observed", "as good", "shuffles", "p-value"]
        tables = [
            Table("Test", header, [result], [".4f", ".4f", "", "", ".4g"]),
            Table("The shuffles", ["", *_QUANTILES], [[name, *spread]], [".4f"] * 7),
        ]
        return Summary("Permutation test", [Facts("", self._facts), *tables], self.notes)

    def plot(self, ax: Any = None) -> Any:
        """Draw a histogram of the shuffles, with a line at the real response. Returns the axes.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from pcrpls import datasets, plsr
        >>> fit = plsr("y ~ .", datasets.load("cement"), ncomp=2, validation="LOO")
        >>> fit.permutation_test(99).plot(Figure().add_subplot()).get_title()
        'Permutation test: p = 0.01'
        """
        from pcrpls.plots.chart import Axis, Chart
        from pcrpls.plots.marks import Band, Guide

        counts, edges = _histogram(self.permuted.to_numpy())
        heights = np.repeat(counts, 2)
        bars = Band(np.repeat(edges, 2)[1:-1], 0 * heights, heights, "Shuffled responses")
        line = Guide(x=self.observed, label=f"Observed: {self.observed:.3f}", series=1)
        x, y = Axis(str(self.permuted.name)), Axis("Shuffles", "count")
        return Chart(f"Permutation test: p = {self.pvalue:.3g}", x, y, [bars, line]).draw(ax)


def _histogram(values: Floats) -> tuple[Floats, Floats]:
    """Error rates take few values, and each then gets a bar of its own."""
    values, bins = values[np.isfinite(values)].round(9), 30
    distinct = np.unique(values)
    step = np.diff(distinct).min() if len(distinct) > 1 else 0.01
    low, high = (distinct[0], distinct[-1]) if len(distinct) else (0, 0)
    if high - low < 2 * bins * step:
        bins, low, high = round((high - low) / step) + 1, low - step / 2, high + step / 2
    counts, edges = np.histogram(values, bins, (low, high))
    return counts.astype(float), edges


def permutation_test(state: State, nperm: int, seed: int | RRandom) -> PermutationTest:
    nperm, name = whole_number("nperm", nperm, least=1), state.score_name
    if nperm > _MOST_PERMUTATIONS:
        raise PcrplsError(f"nperm can be at most {_MOST_PERMUTATIONS:,}, not {nperm:,}.")
    state.validated("permutation_test()")
    state.check_as_fitted("permutation_test()")
    folds, moving, observed = state.folds(), state.response_columns, state.held_out_score
    if np.isnan(observed):
        raise PcrplsError("a permutation test needs a response that varies.")
    shuffler = Shuffler.of(moving, folds.sample.weights, folds.segments, state.scheme)
    described, random, values, unchanged = repr(seed), stream(seed), list[float](), 0
    outputs = max(len(state.design.classes or ()), len(state.responses)) * len(state.index)
    with warnings.catch_warnings(), Progress("Permuting", nperm) as progress:
        # What goes wrong with a shuffled response says nothing about the user's own.
        warnings.simplefilter("ignore", PcrplsWarning)
        for group in row_blocks(nperm, len(moving) * outputs, _MOST_HELD):
            orders = shuffler.orders(group.stop - group.start, random)
            unchanged += int((moving[orders] == moving).all(axis=(1, 2)).sum())
            for score in _scores(state, orders):
                values.append(score)
                progress.advance()
    permuted = pd.Series(values, pd.RangeIndex(nperm, name="shuffle"), name=name)
    chooses = _rule_of(state) is not None or state.chooses_as_it_fits
    facts: list[tuple[str, Cell]] = [
        ("Model", state.title),
        ("Formula", state.source.call.formula),
        ("Validation", str(state.scheme)),
        ("Shuffled", _what_is_shuffled(shuffler)),
        ("Seed", described),
    ]
    if state.has_path:
        again = f"chosen again in each shuffle ({state.point.reason})"
        facts.append(("Tuning", again if chooses else f"fixed at {state.where}"))
    notes = _troubles(unchanged, int(np.isnan(values).sum()), nperm, shuffler.within_folds)
    for note in notes:
        warn(note)
    return PermutationTest(observed, permuted, facts, notes)


def _rule_of(state: State) -> Callable[[State], Point] | None:
    """What puts another fit where this one's rule would. None if no rule chose."""
    reason = state.point.reason
    for name, (_, why) in state.selection_rules().items():
        if why == reason:
            return partial(lambda name, fit: fit.selected(name).point, name)
    for name, value in state.values.items():
        if reason_at(name) == reason:
            return partial(lambda name, value, fit: fit.best_with(name, value), name, value)
    return None


def _scores(state: State, orders: Ints) -> Iterable[float]:
    rule, weights = _rule_of(state), state.sample.weights
    by_folds = rule is None or any(why == state.point.reason for _, why in rules.RULES.values())
    # Shuffles can share their work if the weights stay as they are, and no criterion needs a refit.
    shares = by_folds and not np.ptp(weights[weights > 0])
    if not (shares and (quick := state.quick_shuffles(orders))):
        return (_score_alone(state, rule, order) for order in orders)
    every = range(len(orders))
    if rule is None:
        chosen = np.full(len(orders), state.point.position)
    elif state.point.reason == rules.RULES["min"][1]:
        chosen = rules.first_least(quick.loss)
    else:
        fits = (replace(state, validation=quick.validation(i)) for i in every)
        chosen = np.array([rule(fit).position for fit in fits])
    return list(quick.score[every, chosen])


def _score_alone(state: State, rule: Callable[[State], Point] | None, order: Ints) -> float:
    try:
        fit = state.with_response_of(order)
        point = rule(fit) if rule else fit.point if state.chooses_as_it_fits else state.point
        return fit.moved(point).held_out_score
    except PcrplsError:
        # A method that cannot even be fitted to the real response again says why.
        if "refits" not in state.cache:
            state.cache["refits"] = bool(state.with_response_of(np.arange(len(order))))
        return np.nan


def _what_is_shuffled(shuffler: Shuffler) -> str:
    what = "rows" if shuffler.units.one_row_each else "sets of replicates"
    return (
        f"the responses of {len(shuffler.units)} {what}"
        + ", within each fold" * shuffler.within_folds
        + ", within each set of replicates" * shuffler.paired
    )


def _troubles(unchanged: int, failed: int, nperm: int, within_folds: bool) -> list[str]:
    if failed == nperm:
        raise PcrplsError("none of the shuffled responses could be fitted, so there is no test.")
    notes = []
    if unchanged > max(_USUAL_LEVEL * nperm, 2):
        notes.append(
            f"{unchanged} of the {nperm} shuffles left the response as it was, so the p-value "
            "cannot be small." + " Validate in fewer segments." * within_folds
        )
    if failed:
        notes.append(
            f"{failed} of the {nperm} shuffles could not be fitted. They count as at least as "
            "good, so the p-value may be too large."
        )
    return notes
