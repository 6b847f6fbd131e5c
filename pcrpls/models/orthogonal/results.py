"""The results of orthogonal PLS, and their summaries."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pcrpls.models.classes.page import ClassPage
from pcrpls.models.classes.results import ClassResults
from pcrpls.models.components.r_code import mvr_code
from pcrpls.models.components.results import ComponentPage, ComponentResults
from pcrpls.models.components.state import PLSState
from pcrpls.models.orthogonal.state import OPLSDAState, OPLSState, shares_explained
from pcrpls.rcode.script import Script
from pcrpls.results.base import Results, state_of
from pcrpls.results.page import Page, PathColumn
from pcrpls.results.state import Point
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell

AnyOrthogonal = Results[OPLSState] | Results[OPLSDAState]


def _share_facts(state: OPLSState | OPLSDAState) -> list[tuple[str, Cell]]:
    shares = {name.upper(): value for name, value in shares_explained(state).items()}
    shares["R2X, predictive"] = state.regression.x_explained[0] / 100
    return [(name, f"{value:.4f}") for name, value in shares.items()]


def _share_columns(state: OPLSState | OPLSDAState) -> list[PathColumn]:
    paths = {"R2X": state.regression.r2x_path, "R2Y": state.regression.r2y_path}
    paths |= {} if state.validation is None else {"Q2": state.q2_path}
    return [PathColumn(name, values, ".4f") for name, values in paths.items()]


class OPLSPage(ComponentPage[OPLSState]):
    """Gives the shares explained under the names that orthogonal PLS has for them."""

    training_title = "shares explained"

    def method_facts(self) -> list[tuple[str, Cell]]:
        return [*super().method_facts(), *_share_facts(self.state)]

    def shared_columns(self) -> list[PathColumn]:
        return _share_columns(self.state)

    def response_columns(self, response: int) -> list[PathColumn]:
        return []


class OPLSDAPage(ClassPage[OPLSDAState]):
    """Adds the same shares to a classifier's page."""

    def method_facts(self) -> list[tuple[str, Cell]]:
        return [*super().method_facts(), *_share_facts(self.state)]

    def training_columns(self) -> list[PathColumn]:
        return _share_columns(self.state)


def pls_code(state: OPLSState, script: Script) -> str:
    """The call of R's pls whose fits, from one component on, are those of this path."""
    script.comments.append("Orthogonal PLS with k orthogonal components is PLS with k + 1.")
    path = replace(state.path, coef=np.pad(state.path.coef, [(1, 0), (0, 0), (0, 0)]))
    pls = PLSState(
        replace(state.source, call=replace(state.source.call, function="plsr")),
        *(state.solver.pls, path, state.rss, state.x_sd, state.y_sd, state.x_ss),
        scaling=state.scaling,
        point=Point(state.ncomp),
        scheme=state.scheme,
        segments=state.segments,
        validation=state.validation,
    )
    return mvr_code(pls, script)


# The results for a number and for two classes both have these, as properties.


def _regression(fit: AnyOrthogonal) -> OPLSState:
    state: OPLSState | OPLSDAState = state_of(fit)  # type: ignore[assignment]
    return state.regression


def _loadings(fit: AnyOrthogonal) -> pd.DataFrame:
    state = _regression(fit)
    return state.by_component(state.components.loadings, state.column_index)


def northo(fit: AnyOrthogonal) -> int:
    """The number of orthogonal components at which the fit stands."""
    return _regression(fit).northo


def scores(fit: AnyOrthogonal) -> pd.DataFrame:
    """The training rows' predictive scores, as one column."""
    return _regression(fit).scores(None).iloc[:, :1]


def orthogonal_scores(fit: AnyOrthogonal) -> pd.DataFrame:
    """The training rows' scores on the components that are uncorrelated with the response."""
    return _regression(fit).scores(None).iloc[:, 1:]


def loadings(fit: AnyOrthogonal) -> pd.DataFrame:
    """The regression of each centred (and scaled) column on the predictive score."""
    return _loadings(fit).iloc[:, :1]


def orthogonal_loadings(fit: AnyOrthogonal) -> pd.DataFrame:
    """The regression of each centred (and scaled) column on each orthogonal score."""
    return _loadings(fit).iloc[:, 1:]


def r2x(fit: AnyOrthogonal) -> float:
    """The share of the sum of squares of X that all the components in use explain."""
    return float(_regression(fit).r2x_path[northo(fit)])


def r2y(fit: AnyOrthogonal) -> float:
    """The share of the response's sum of squares that the fit explains. Classes are 0 and 1."""
    return float(_regression(fit).r2y_path[northo(fit)])


def q2(fit: AnyOrthogonal) -> float:
    """The same for held-out rows: 1 - PRESS / TSS."""
    state: OPLSState | OPLSDAState = state_of(fit)  # type: ignore[assignment]
    return float(state.q2_path[northo(fit)])


class OPLSResults(ComponentResults[OPLSState]):
    """The result of `opls` for a number. `transform` gives both kinds of score."""

    _page: ClassVar[type[Page[Any]]] = OPLSPage
    _r_writer: ClassVar[Callable[[Any, Script], str] | None] = pls_code
    northo, r2x, r2y, q2 = map(property, [northo, r2x, r2y, q2])
    scores, orthogonal_scores = property(scores), property(orthogonal_scores)
    loadings, orthogonal_loadings = property(loadings), property(orthogonal_loadings)

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.orthogonal.views import OF_A_NUMBER

        return OF_A_NUMBER


class OPLSDAResults(ClassResults[OPLSDAState]):
    """The result of `opls` for two classes. `transform` gives both kinds of score."""

    _page: ClassVar[type[Page[Any]]] = OPLSDAPage
    northo, r2x, r2y, q2 = map(property, [northo, r2x, r2y, q2])
    scores, orthogonal_scores = property(scores), property(orthogonal_scores)
    loadings, orthogonal_loadings = property(loadings), property(orthogonal_loadings)

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.orthogonal.views import OF_CLASSES

        return OF_CLASSES
