"""The labelled view of a fit's cross-validation: `fit.cv`."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import ByResponse, State

S = TypeVar("S", bound=State)


class HeldOutRows(Generic[S]):
    """What every kind of validation has."""

    def __init__(self, state: S) -> None:
        state.validated("fit.cv")
        self._state = state

    def __repr__(self) -> str:
        return f"<Cross-validation: {self._state.scheme}>"

    @property
    def segments(self) -> list[list[int]]:
        """The rows left out in each fold, as positions among the rows kept."""
        return [rows.tolist() for rows in self._state.folds().segments]

    def _along_path(self, values: Floats) -> ByResponse:
        state = self._state
        return (
            state.by_response(values, state.index)
            if state.method.parameters
            else state.per_response(values[0])
        )


class CrossValidation(HeldOutRows[State]):
    """Held-out errors along the path: Series for one response, DataFrames for several.

    A fit that has no path gives numbers.

    Examples
    --------
    >>> from pcrpls import datasets, pcr
    >>> fit = pcr("Salary ~ .", datasets.load("Hitters"), scale=True, validation="CV", seed=2)
    >>> fit.cv.rmsep.round(1).tolist()[:4]
    [452.0, 351.9, 353.2, 355.0]
    """

    @property
    def msep(self) -> ByResponse:
        """The mean squared error of prediction."""
        return self._along_path(self._state.held_out_losses["msep"].mean)

    @property
    def rmsep(self) -> ByResponse:
        """The root of `msep`: R's CV."""
        return self.msep**0.5

    @property
    def se(self) -> ByResponse:
        """From the spread of the folds: the standard error of `deviance` if any, or of `msep`."""
        return self._along_path(self._state.validated("fit.cv").se)

    @property
    def predictions(self) -> ByResponse:
        """Each row's prediction by the fold that left it out, with a column for each point.

        With several responses, the response is the first level of the columns.
        """
        state = self._state
        if not state.method.parameters:
            return state.by_row(state.held_out[:, 0])
        padded, rows = state.padded(state.held_out.transpose(0, 2, 1))
        return state.by_response_and(padded, rows, state.index)


class LinearValidation(CrossValidation):
    """The held-out errors of a linear fit."""

    def __init__(self, state: LinearState) -> None:
        super().__init__(state)
        self._validation = state.validated("fit.cv")

    @property
    def adjusted_rmsep(self) -> ByResponse:
        """R's adjCV: `rmsep` less the bias that comes from training on fewer rows."""
        return self._along_path(np.sqrt(self._validation.adjusted_msep))

    @property
    def r2(self) -> ByResponse:
        """One less `msep` over the variance of the response."""
        return self._along_path(self._validation.r2)


class DevianceValidation(CrossValidation):
    """The held-out errors of a fit with a family. `msep` is on the scale of the response."""

    @property
    def deviance(self) -> ByResponse:
        """The mean deviance of the held-out rows."""
        return self._along_path(self._state.held_out_losses["deviance"].mean)
