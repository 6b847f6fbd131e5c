"""`spls`, with its state, its summary and its R code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError, is_real
from pcrpls.linalg.path import Components
from pcrpls.methods.components.spls import SparseSolver, active_components
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.components.model import MAX_NCOMP_PARAMETER, ComponentCount, component_count
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.models.training import data_notes
from pcrpls.rcode.script import Script, literal, no_call, r_call
from pcrpls.results.linear import LinearResults
from pcrpls.results.linear_state import LinearState
from pcrpls.results.page import LinearPage, PathColumn
from pcrpls.results.state import Point
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table

DEFAULT_ETA = tuple(k / 10 for k in range(10))
_USUAL_END, _MOST_ETAS = 10, 1000


class SPLSState(LinearState):
    """A surface over eta and ncomp."""

    title = "Sparse partial least squares"
    solver: SparseSolver

    @property
    def sizes(self) -> Floats:
        """The number of columns in use at each point."""
        return np.asarray(np.count_nonzero(self.path.coef[:, :, 0], axis=1), float)

    @property
    def active(self) -> Bools:
        return np.not_equal(self.here.coef.ravel(), 0)

    @property
    def components(self) -> Components:
        """Those of PLS on the active columns, at the current point."""
        return active_components(self.known_problem, self.active, int(self.values["ncomp"]))

    def glance_values(self) -> dict[str, Any]:
        return super().glance_values() | {"variables": np.count_nonzero(self.here.coef)}


class SPLSPage(LinearPage[SPLSState]):
    """The best fit for each eta, and then the path over ncomp at the chosen one."""

    def method_facts(self) -> list[tuple[str, Cell]]:
        return [
            *super().method_facts(),
            ("Columns in use", int(np.count_nonzero(self.state.here.coef))),
        ]

    def shared_columns(self) -> list[PathColumn]:
        return [PathColumn("columns", self.state.sizes, ".0f")]

    def path_tables(self) -> list[Table]:
        state, rows = self.state, list[list[Cell]]()
        if state.validation is None or len(state.solver.eta) == 1:
            return super().path_tables()
        for eta in state.solver.eta:
            k = state.best_with("eta", eta).position or 0
            ncomp, rmsep = int(state.solver.complexity[k]), state.validation.msep[k, 0] ** 0.5
            rows.append([f"{eta:g}", ncomp, int(state.sizes[k]), float(rmsep)])
        best = Table("Least RMSEP for each eta", ["eta", "ncomp", "columns", "CV"], rows)
        return [best, *super().path_tables()]

    def shown_points(self) -> list[int]:
        here = self.state.solver.points["eta"] == self.state.values["eta"]
        return [k for k, is_here in enumerate(here) if is_here or self.full]

    def shown_params(self) -> list[int]:
        used = self.state.estimates[:, 0] != 0
        return [j for j in super().shown_params() if used[j] or self.full or not j]


def spls_code(state: SPLSState, script: Script) -> str:
    script.refuse_offset("spls")
    steps, weights = script.matrices()
    scaling, values = state.scaling, state.values
    if weights or scaling.pareto or not scaling.center or not values["ncomp"]:
        raise no_call("sparse PLS with weights, Pareto scaling, no centring or no component")
    script.packages.append("spls")
    if state.validation is not None:
        script.comments.append("This is the fit at the chosen point. cv.spls draws other folds.")
    named = {
        "K": f"{values['ncomp']:.0f}",
        "eta": literal(values["eta"]),
        "scale.x": literal(bool(scaling.scale)),
    }
    return script.text(steps, r_call("spls", "x", "y", named=named))


class SPLSResults(LinearResults[SPLSState]):
    """The result of `spls`. Its slopes are 0 but for `variables`."""

    _page, _r_writer = SPLSPage, spls_code

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.results.views.linear import LINEAR
        from pcrpls.results.views.validation import surface

        return surface, *LINEAR

    @property
    def ncomp(self) -> int:
        """The number of components at which the fit stands."""
        return int(self._state.values["ncomp"])

    @property
    def eta(self) -> float:
        """Where the fit stands: 0 is PLS on all columns, and a value near 1 keeps the fewest."""
        return self._state.values["eta"]

    @property
    def variables(self) -> list[str]:
        """The columns in use, in the design's order."""
        return [self._state.design.columns[j] for j in np.flatnonzero(self._state.here.coef)]

    @property
    def scores(self) -> pd.DataFrame:
        """The training rows' coordinates on the components of PLS on `variables`."""
        state, active = self._state, self._state.active
        x = (state.frame.x[:, active] - state.here.x_mean[active]) / state.x_scale[active]
        return _by_component(*state.padded(x @ state.components.projection))

    @property
    def loadings(self) -> pd.DataFrame:
        """The regression of each of `variables`, centred (and scaled), on each score."""
        return _by_component(self._state.components.loadings, pd.Index(self.variables))


def _by_component(values: Floats, rows: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, rows, [f"Comp {m + 1}" for m in range(values.shape[1])])


def _etas(given: object) -> tuple[float, ...]:
    if given is None:
        return DEFAULT_ETA
    values = np.asarray(given, object).ravel().tolist()
    if not 0 < len(values) <= _MOST_ETAS:
        raise PcrplsError(f"eta must be one number, or a list of up to {_MOST_ETAS}.")
    for value in values:
        if not (is_real(value) and 0 <= float(value) < 1):
            raise PcrplsError(f"eta must be at least 0 and below 1, not {value!r}.")
    return tuple(sorted({float(value) for value in values}))


@model(max_ncomp=MAX_NCOMP_PARAMETER, fit=FIT_PARAMETERS)
def spls(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    max_ncomp: int | None = None,
    eta: ArrayLike | None = None,
    **options: Unpack[Options],
) -> SPLSResults:
    """Regress one response by PLS on the columns that covary most with it.

    Before each component, the columns join whose covariance with the residuals is at least `eta`
    times the greatest. What is not fixed by one value is chosen by cross-validation, in 10
    segments unless another kind is asked for. Every fold chooses its own columns.

    Parameters
    ----------
    {data}
    ncomp : int, optional
        The number of components at which the path ends and the fit stands. By default the path
        runs to 10.
    {max_ncomp}
    eta : float or list of float, optional
        From 0, which is PLS, to below 1, which keeps the fewest columns. By default 0, 0.1, and
        so on to 0.9.
    {fit}

    Returns
    -------
    SPLSResults

    References
    ----------
    Chun and Keles (2010), Journal of the Royal Statistical Society B 72, 3-25.

    Examples
    --------
    >>> from pcrpls import datasets, spls
    >>> spls("y ~ .", datasets.load("cement"), ncomp=1, eta=0.9, scale=True).variables
    ['x2', 'x4']
    """
    request = Request("spls", formula, data, options, ncomp=ncomp, max_ncomp=max_ncomp, eta=eta)
    asked, etas = ComponentCount.of(ncomp, max_ncomp), _etas(eta)
    one_point = asked.is_fixed and len(etas) == 1
    plan = request.plan(None if one_point else "CV")
    training = request.training(plan, center=True, several_responses=False)
    notes = data_notes(training)
    count, about_count = component_count(training, asked)
    count = min(count, _USUAL_END) if asked.end is None else count
    state = training.fit(SPLSState, SparseSolver(etas, count), notes + about_count)
    if not asked.is_fixed:
        return SPLSResults(state.selected("min"))
    return SPLSResults(state.moved(Point(count) if one_point else state.best_with("ncomp", count)))


class SPLS(Model):
    """Sparse partial least squares, in statsmodels' form. See `spls`.

    Examples
    --------
    >>> from pcrpls import SPLS, datasets
    >>> SPLS("octane ~ NIR", datasets.load("gasoline")).fit(ncomp=3, eta=0.8).eta
    0.8
    """

    fit = fit_method(spls)
