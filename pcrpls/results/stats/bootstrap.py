"""The bootstrap of a fit's coefficients, for any fit that can estimate them on other rows."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Bools, Floats, column_squares, divide_or_zero, row_blocks
from pcrpls.errors import warn, whole_number
from pcrpls.formula.coding import CodedTerm
from pcrpls.linalg.sample import Sample
from pcrpls.progress import Progress
from pcrpls.resampling.bootstrap import counts_of, draws, percentile
from pcrpls.resampling.rrandom import RRandom, stream
from pcrpls.results.state import ByResponse, State
from pcrpls.results.stats.inference import check_interval_level
from pcrpls.tables.frames import table_of
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Facts


class Bootstrap:
    """What `bootstrap` returns. It prints as its summary.

    Attributes
    ----------
    samples : DataFrame
        The coefficients, with a row for each sample. One that a sample cannot estimate is NaN.
        With several responses, the response is the first level of the columns.
    notes : list of str
        What went wrong in some of the samples.

    Examples
    --------
    >>> from pcrpls import datasets, ols
    >>> ols("mpg ~ horsepower", datasets.load("Auto")).bootstrap(200).samples.shape
    (200, 2)
    """

    def __init__(self, state: State, values: Floats, seed: object, notes: list[str]) -> None:
        self._state, self._values, self._seed, self.notes = state, values, seed, notes
        samples = pd.RangeIndex(len(values), name="sample")
        self.samples = state.by_response_and(values.mT, samples, pd.Index(state.param_names))

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    @property
    def bse(self) -> ByResponse:
        """The standard deviation of each coefficient over the samples."""
        deviations = self.samples.std().to_numpy().reshape(len(self._state.responses), -1)
        return self._state.by_response(deviations.T, self._state.param_names)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Percentile intervals, in columns 0 and 1, as from R's ``boot.ci(type="perc")``.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("mpg ~ horsepower", datasets.load("Auto")).bootstrap().conf_int().round(2)
                         0      1
        (Intercept)  38.49  41.76
        horsepower   -0.17  -0.14
        """
        check_interval_level(alpha)
        if (len(self.samples) + 1) * alpha < 2:
            warn(
                f"{len(self.samples)} samples are too few for alpha={alpha:g}, so the limits are "
                "their extremes."
            )
        return self._limits(alpha)

    def _limits(self, alpha: float) -> pd.DataFrame:
        columns = self.samples.to_numpy().T
        limits = [
            [percentile(values, share) for share in (alpha / 2, 1 - alpha / 2)]
            for values in columns
        ]
        return pd.DataFrame(limits, self.samples.columns)

    def summary(self) -> Summary:
        """Each coefficient with its bias, its standard error and its 95% interval.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "std err" in str(ols("y ~ x1", datasets.load("cement")).bootstrap().summary())
        True
        """
        state, estimates = self._state, self._state.estimates.T.ravel()
        columns = {
            "coef": estimates,
            "bias": self.samples.mean().to_numpy() - estimates,
            "std err": self.samples.std().to_numpy(),
        }
        table = pd.DataFrame(columns, self.samples.columns)
        table[["[0.025", "0.975]"]] = self._limits(0.05).to_numpy()
        facts: list[tuple[str, Cell]] = [
            ("Formula", state.source.call.formula),
            ("Samples", len(self.samples)),
            ("Seed", str(self._seed)),
        ]
        facts += [("Held fixed", state.where)] * state.has_path
        return Summary(
            f"Bootstrap: {state.title}",
            [Facts("", facts), table_of(table, "Coefficients")],
            self.notes,
        )


def bootstrap(state: State, nboot: int, seed: int | RRandom) -> Bootstrap:
    nboot, sample, shown_seed = whole_number("nboot", nboot, least=2), state.sample, repr(seed)
    if not len(state.estimates):
        state.estimates_on(sample)
    sets = None if state.segments is None else state.segments.sets
    drawn = draws(len(sample) if sets is None else int(sets.max()) + 1, nboot, stream(seed))
    values, troubles = np.empty((nboot, *state.estimates.shape)), Counter[str]()
    levels, aliased = _level_indicators(state), np.isnan(state.estimates[:, 0])
    with Progress("Bootstrapping", nboot) as progress:
        for block in row_blocks(nboot, len(sample)):
            counts = counts_of(drawn[block])[:, slice(None) if sets is None else sets]
            found, quick = values[block], state.quick_resamples(counts)
            found[:] = np.nan if quick is None else quick
            for term, indicators in levels.items():
                troubles[f"lost a level of {term}"] += int(
                    (counts @ indicators == 0).any(axis=1).sum()
                )
            left = np.flatnonzero(np.isnan(found[:, ~aliased]).any(axis=(1, 2)))
            for k in left:
                found[k], trouble = _refitted(
                    state, sample.take(np.repeat(np.arange(len(sample)), counts[k]))
                )
                troubles[trouble] += bool(trouble)
                progress.advance()
            progress.advance(len(counts) - len(left))
    notes = [f"{count} of the {nboot} samples {what}." for what, count in troubles.items() if count]
    if np.isnan(values[:, ~aliased]).any():
        notes.append(
            "What a sample cannot estimate is NaN, and is left out of the errors and intervals."
        )
    if notes:
        warn(" ".join(notes))
    return Bootstrap(
        state,
        values,
        shown_seed,
        notes + ["Each set of replicates is drawn whole."] * (sets is not None),
    )


def _refitted(state: State, sample: Sample) -> tuple[Floats | float, str]:
    """A sample's coefficients, and what was wrong with it if anything."""
    if not sample.nobs:
        return np.nan, "had no row of positive weight"
    estimates, trouble = state.estimates_on(sample)
    aliased, x = np.isnan(state.estimates[:, 0]), sample.x[sample.weights > 0]
    if np.isnan(estimates[~aliased]).any():
        # The columns that are left would stand for other things, as when the baseline is lost.
        full = np.hstack([np.ones((len(x), len(aliased) - x.shape[1])), x])[:, ~aliased]
        unknown = np.ones(len(aliased), bool)
        unknown[~aliased] = _inestimable(full)
        return np.where(unknown[:, None], np.nan, estimates), "lost rank"
    if not trouble and (np.ptp(state.sample.x[:, np.ptp(x, axis=0) == 0], axis=0) > 0).any():
        trouble = "had a constant column, whose slope is 0 there"
    return estimates, trouble


def _inestimable(x: Floats) -> Bools:
    """The coefficients that can change without changing the fitted values."""
    unit = x * divide_or_zero(1, np.sqrt(column_squares(x)))
    null_space = scipy.linalg.null_space(np.linalg.qr(unit, mode="r"), rcond=1e-9)
    return np.asarray((np.abs(null_space) > 1e-7).any(axis=1))


def _level_indicators(state: State) -> dict[str, Any]:
    """For each term of factors alone, a sparse matrix that marks each row's cell."""
    design, found, used = state.design, {}, np.flatnonzero(state.sample.weights)
    for part, own in zip(design.parts, design.slices, strict=True):
        if isinstance(part, CodedTerm) and all(
            design.variables[v].contrast for v in part.variables
        ):
            cells = np.unique(state.frame.x[used, own], axis=0, return_inverse=True)[1].ravel()
            shape = len(state.frame.x), cells.max() + 1
            found[part.label] = scipy.sparse.csr_array((np.ones(len(used)), (used, cells)), shape)
    return found
