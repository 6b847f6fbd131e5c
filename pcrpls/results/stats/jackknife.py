"""The table that `jackknife()` returns."""

from __future__ import annotations

import html
import textwrap
from typing import ClassVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.resampling.jackknife import deviations
from pcrpls.results.linear_state import LinearState
from pcrpls.results.stats.inference import ratio, two_sided_p
from pcrpls.tables.frames import table_of
from pcrpls.tables.summary import Summary

# The covariance of this many slopes takes 3.2 GB.
_MOST_SLOPES = 20_000
_STATISTICS = ["coef", "std err", "t", "P>|t|"]
_CAVEAT = (
    "Jackknife variances are biased, and the true distribution of t is unknown: Student's, with "
    "{df} degrees of freedom, is assumed. The tests ignore the bias of shrinking, the choice of "
    "the point, and their own number. Read them as a rough guide."
)


class Jackknife(pd.DataFrame):
    """A DataFrame with a row for each slope. Several responses add a level to its columns.

    Attributes
    ----------
    df_resid : int
        The number of segments, less one.
    notes : list of str
        What to bear in mind.

    Examples
    --------
    >>> from pcrpls import datasets, pcr
    >>> pcr("y ~ .", datasets.load("cement"), ncomp=2, validation="LOO").jackknife().df_resid
    12
    """

    _metadata: ClassVar = ["df_resid", "notes", "_parts"]
    df_resid: int
    notes: list[str]
    # The summary's heading, the rows whose cross-products are the covariance, and their labels.
    _parts: tuple[str, Floats, pd.Index]

    def __repr__(self) -> str:
        return "\n\n".join([super().__repr__(), *(textwrap.fill(note, 80) for note in self.notes)])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()  # type: ignore[misc]
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return None if table is None else f"{table}{notes}"

    def cov_params(self) -> pd.DataFrame:
        """The covariance of the slopes; with several responses, labelled by response and column.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> fit = pcr("y ~ .", datasets.load("cement"), ncomp=2, validation="LOO")
        >>> fit.jackknife().cov_params().shape
        (4, 4)
        """
        _, spread, slopes = self._parts
        if len(slopes) > _MOST_SLOPES:
            raise PcrplsError(
                f"the covariance is given for {_MOST_SLOPES} slopes at most, and this fit has "
                f"{len(slopes)}. Their standard errors are in the table."
            )
        return pd.DataFrame(spread.T @ spread, slopes, slopes, copy=False)

    def summary(self) -> Summary:
        """The tests as a page, with a table for each response, and the notes.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> fit = pcr("y ~ .", datasets.load("cement"), ncomp=2, validation="LOO")
        >>> "rough guide" in fit.jackknife().summary().notes[0]
        True
        """
        parts = {"Slopes": pd.DataFrame(self)}
        if self.columns.nlevels > 1:
            parts = {str(name): pd.DataFrame(self[name]) for name in self.columns.unique(0)}
        tables = [table_of(part, name, ["", "", ".3f", ".3f"]) for name, part in parts.items()]
        return Summary(self._parts[0], tables, self.notes)


def jackknife_of(state: LinearState, units: str) -> Jackknife:
    state.validated("jackknife()")
    design, lengths = state.design, state.unit_lengths(units)[:, None]
    # R takes each fold's slopes on that fold's own scaled columns.
    per_own_sd = units == "scaled" and state.scaling.power == 1
    spread = deviations(state.folds(), *state.method_here(), per_own_sd)
    if units == "scaled" and not per_own_sd:
        spread *= lengths
    coef, df = state.here.coef[0] * lengths, len(spread) - 1
    se = np.sqrt(np.einsum("kpq,kpq->pq", spread, spread))
    t = ratio(coef, se)

    values, columns = np.stack([coef, se, t, two_sided_p(t, df)], axis=2), pd.Index(design.columns)
    table = Jackknife(state.by_response_and(values, columns, pd.Index(_STATISTICS)))
    table.df_resid, table.notes = df, [_CAVEAT.format(df=df)]
    if np.isnan(t).any():
        table.notes.append("A slope that is 0 in every fold has no test.")
    heading = f"Jackknife at {state.where}" + (", per sd" if units == "scaled" else "")
    several = len(design.responses) > 1
    slopes = pd.MultiIndex.from_product([design.responses, columns]) if several else columns
    table._parts = heading, spread.mT.reshape(len(spread), -1), slopes
    return table
