"""`ipls`: PLS on the intervals of a spectrum that a validated search chooses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pcrpls.errors import PcrplsError, whole_number
from pcrpls.formula.design import Design
from pcrpls.methods.calibration.ipls import IntervalSolver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.calibration.ipls_state import IPLSState
from pcrpls.models.components.results import ComponentPage, ComponentResults
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.models.training import data_notes
from pcrpls.results.views.kinds import View
from pcrpls.tables.summary import table_of
from pcrpls.tables.table import Cell, Table


class IPLSPage(ComponentPage[IPLSState]):
    """Adds the steps of the search, and says which error to trust."""

    def method_facts(self) -> list[tuple[str, Cell]]:
        path = self.state.path
        chosen = f"{len(path.intervals)} of {len(path.alone)}, with {len(path.columns)} columns"
        return [*super().method_facts(), ("Intervals", chosen)]

    def path_tables(self) -> list[Table]:
        steps = table_of(self.state.interval_table(), "Intervals, in the order chosen", ["g", "g"])
        return [steps, *super().path_tables()]

    def notes(self) -> list[str]:
        notes = [
            "search_rmsep is the error that chose the intervals, and is too hopeful. CV repeats "
            "the whole search inside every fold, and is the error to report."
        ]
        held = self.state.validated("the summary")
        if held.msep[self.state.ncomp] >= held.null_msep:
            notes.append("By that error, these intervals predict no better than the mean.")
        return [*notes, *super().notes()]


class IPLSResults(ComponentResults[IPLSState]):
    """The result of `ipls`. Its slopes are 0 outside the chosen intervals."""

    _page = IPLSPage

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.calibration.spectra_views import INTERVAL_VIEWS

        return INTERVAL_VIEWS

    @property
    def variables(self) -> list[str]:
        """The columns in use, in the design's order."""
        return [self._state.design.columns[j] for j in self._state.path.columns]

    @property
    def intervals(self) -> pd.DataFrame:
        """The chosen intervals, in the order chosen, by their positions among all intervals.

        `from` and `to` are the places of an interval's ends on the axis, and `columns` is its
        size. `search_rmsep` is the error by which it was chosen, at `ncomp` components.
        """
        return self._state.interval_table()


@model(fit=FIT_PARAMETERS)
def ipls(
    formula: str,
    data: Any,
    *,
    intervals: int = 20,
    max_ncomp: int = 10,
    **options: Unpack[Options],
) -> IPLSResults:
    """Fit PLS to the intervals of a spectrum that lower the validation error most.

    Intervals are added one at a time, until none lowers the error. The fit stands at the number
    of components that the search ended with. The errors in `cv` repeat the whole search inside
    every fold, so they are not flattered by it. Validation is by 10 segments, unless told.

    Parameters
    ----------
    {data}
    intervals : int
        Into how many equal intervals the spectrum is cut. Other predictors always stay.
    max_ncomp : int
        The most components that any set of intervals is tried with.
    {fit}

    Returns
    -------
    IPLSResults

    References
    ----------
    Nørgaard, Saudland, Wagner, Nielsen, Munck and Engelsen (2000), Interval partial least-squares
    regression (iPLS), Applied Spectroscopy 54.

    Examples
    --------
    >>> from pcrpls import datasets, ipls
    >>> fit = ipls("octane ~ NIR", datasets.load("gasoline"), intervals=10, max_ncomp=5)
    >>> len(fit.variables) == fit.intervals["columns"].sum()
    np.True_
    """
    request = Request("ipls", formula, data, options, intervals=intervals, max_ncomp=max_ncomp)
    request.check_in_memory("ipls")
    count, most = whole_number("intervals", intervals, 1), whole_number("max_ncomp", max_ncomp, 1)
    training = request.training(request.plan("CV"), center=True, several_responses=False)
    segments, sample = training.segments, training.sample
    if segments is None or np.count_nonzero(segments.totals(sample.weights)) < 3:
        raise PcrplsError(
            "ipls needs 3 segments or more, since it validates its search inside every fold."
        )
    design, labels = training.source.design, segments.labels[:, None].astype(float)
    training = replace(
        training, sample=replace(sample, extra=labels), read=IntervalSolver.problem_of
    )
    solver = IntervalSolver(
        min(most, design.width, max(training.fewest_rows - 1, 1)), *_intervals(design, count)
    )
    return IPLSResults(training.fit(IPLSState, solver, data_notes(training)))


def _intervals(design: Design, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """All columns, with the spectrum first and along its axis, and its equal intervals' bounds.

    Without a spectrum, all columns are cut. The first intervals are the wider ones.
    """
    spectrum = list(range(design.width)) if design.axis is None else design.axis.columns
    if (np.diff(spectrum) < 0).all():  # Wavenumbers often fall, and may go on doing so.
        spectrum = spectrum[::-1]
    if count > len(spectrum):
        raise PcrplsError(
            f"{len(spectrum)} columns cannot be cut into {count} intervals. Give fewer intervals."
        )
    starts = (int(part[0]) for part in np.array_split(np.arange(len(spectrum)), count))
    others = sorted({*range(design.width)} - {*spectrum})
    return (*spectrum, *others), (*starts, len(spectrum))


class IPLS(Model):
    """Interval partial least squares, in statsmodels' form. See `ipls`.

    Examples
    --------
    >>> from pcrpls import IPLS, datasets
    >>> IPLS("octane ~ NIR", datasets.load("gasoline")).fit(intervals=5, max_ncomp=4).nobs
    60
    """

    fit = fit_method(ipls)
