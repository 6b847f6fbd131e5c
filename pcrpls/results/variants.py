"""The results of SIMPLS, of NIPALS with missing cells, and of canonical powered PLS."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.methods.components.cppls import CanonicalPath
from pcrpls.methods.components.nipals import deflated_scores, filled
from pcrpls.results.components import ComponentResults, PCRResults, PLSResults
from pcrpls.results.shrinkage import Shrinkage


class SimplsResults(PLSResults):
    """The result of `plsr` with ``method="simpls"``. As in R, the scores have length 1."""

    _title = "Partial least squares regression (SIMPLS)"

    @property
    def _unit_weights(self) -> Floats:
        """What is new in each direction. With one response, these are the usual weights."""
        q, r = np.linalg.qr(self._components.projection)
        weights: Floats = q * np.sign(r.diagonal())
        return weights

    def _y_scores(self, y: Floats) -> Floats:
        return self._y_mixes(y)


class MissingResults(ComponentResults):
    """A fit that keeps rows with missing cells, and predicts with those cells at their means."""

    _bears_gaps = True

    def _usable(self, x: Floats, new: bool = False) -> Floats:
        rows = filled(x, self._point.path.x_mean)
        # A new row of which nothing is known gets no prediction.
        return np.where(np.isnan(x).all(axis=1, keepdims=True), np.nan, rows) if new else rows

    @property
    def _training_scores(self) -> Floats:
        standardised = (self._frame.x - self._point.path.x_mean) / self._x_scale
        return deflated_scores(standardised, self._components)


class NipalsPCRResults(MissingResults, PCRResults):
    """The result of `pcr` with ``method="nipals"``."""

    _title = "Principal components regression (NIPALS)"

    def _shrinkage(self, d: Floats) -> Floats:
        exact = not self._state.solver.needs_rows
        return super()._shrinkage(d) if exact else Shrinkage._shrinkage(self, d)


class NipalsPLSResults(MissingResults, PLSResults):
    """The result of `plsr` with ``method="nipals"``."""

    _title = "Partial least squares regression (NIPALS)"

    def _y_scores(self, y: Floats) -> Floats:
        return self._y_mixes(y)


class CPPLSResults(ComponentResults, Shrinkage):
    """The result of `cppls`."""

    _title = "Canonical powered partial least squares"

    @property
    def powers(self) -> pd.Series:
        """The power of each component: R's `gammas`. NaN once Y has nothing left to explain."""
        return self._of_each(self._path.powers, "power")

    @property
    def canonical_correlations(self) -> pd.Series:
        """Each score's canonical correlation with the responses, squared as R gives it."""
        return self._of_each(self._path.correlations, "squared correlation")

    @property
    def _path(self) -> CanonicalPath:
        assert isinstance(self._state.path, CanonicalPath)
        return self._state.path

    def _of_each(self, values: Floats, name: str) -> pd.Series:
        names = self._component_names
        return pd.Series(values, names[: len(values)], name=name, copy=True).reindex(names)

    def _y_scores(self, y: Floats) -> Floats:
        """As in R, each but the first is orthogonal to its own score too."""
        y_scores = super()._y_scores(y)
        y_scores[:, 1:] -= (self._training_scores * y_scores.any(axis=0))[:, 1:]
        return y_scores
