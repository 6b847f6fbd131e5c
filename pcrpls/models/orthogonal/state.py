"""The states of orthogonal PLS: views of a PLS fit, whose components they rotate."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.linalg.path import Components
from pcrpls.linalg.sample import Sample
from pcrpls.methods.components.opls import OrthogonalSolver, rotated, without_first
from pcrpls.models.classes.confusion import BALANCED_ERROR, ERROR_RATE
from pcrpls.models.classes.state import ClassState
from pcrpls.models.components.state import ComponentState, PLSState
from pcrpls.resampling.permutation import ShuffledErrors, shuffled_errors
from pcrpls.resampling.validation import Loss, Validation
from pcrpls.results.state import Point


def _from_one_component(held: Validation) -> Validation:
    curves = {"fold_ss": held.fold_ss[:, 1:], "bias": held.bias[1:], "optimism": held.optimism[1:]}
    return replace(held, mean_only=None, own_ss=None, **curves)  # type: ignore[arg-type]


class OPLSState(ComponentState):
    """The components are those of the point where it stands, with the predictive one first."""

    title = "Orthogonal partial least squares"
    solver: OrthogonalSolver

    @classmethod
    def of_pls(cls, pls: PLSState, point: Point) -> Self:
        solver, found = OrthogonalSolver(len(pls.path) - 2), (pls.x_sd, pls.y_sd, pls.x_ss)
        return cls(
            *(pls.source, solver, without_first(pls.path), pls.rss[1:], *found),
            notes=pls.notes,
            scaling=pls.scaling,
            point=point,
            scheme=pls.scheme,
            segments=pls.segments,
            validation=pls.validation and _from_one_component(pls.validation),
            problem=pls.problem,
        )

    @property
    def northo(self) -> int:
        return int(self.values["northo"])

    @property
    def ncomp(self) -> int:
        return self.northo + 1

    @cached_property
    def components(self) -> Components:
        return rotated(super().components, self.northo)

    @property
    def component_names(self) -> pd.Index:
        return pd.Index(["Predictive", *(f"Orthogonal {k + 1}" for k in range(self.northo))])

    @property
    def r2x_path(self) -> Floats:
        pls = super().components
        explained: Floats = (pls.loadings**2).sum(axis=0) * pls.score_ss / self.x_ss
        return explained.cumsum()

    @property
    def r2y_path(self) -> Floats:
        return self.explained(self.rss)[:, 0]

    @property
    def q2_path(self) -> Floats:
        return self.validated("q2").r2[:, 0]

    @property
    def regression(self) -> Self:
        """The state of two classes has one too."""
        return self

    def glance_values(self) -> dict[str, Any]:
        return super().glance_values() | shares_explained(self)

    def quick_shuffles(self, orders: Ints) -> ShuffledErrors:
        loss, score, validation = shuffled_errors(self.folds(), self.solver.pls, orders)

        def shortened(shuffle: int) -> Validation:
            held = validation(shuffle)
            assert isinstance(held, Validation)
            return _from_one_component(held)

        return ShuffledErrors(loss[:, 1:], score[:, 1:], shortened)


def _indicator_squares(sample: Sample, indicators: Floats) -> Floats:
    return (sample.y[:, None] - indicators[..., 1:]) ** 2


class OPLSDAState(ClassState):
    """The second class is coded 1, and predicted where the fit is above a half."""

    title = "Orthogonal partial least squares discriminant analysis"

    @property
    def losses(self) -> tuple[Loss, ...]:
        return BALANCED_ERROR, Loss("msep", "MSEP", _indicator_squares), ERROR_RATE

    @cached_property
    def regression(self) -> OPLSState:
        return OPLSState.of_pls(self.pls_state(0), self.point)

    @property
    def q2_path(self) -> Floats:
        self.validated("q2")
        variance = self.y_sd[0] ** 2 * (self.nobs - 1) / self.nobs
        return np.asarray(1 - self.more_losses["msep"].mean[:, 0] / variance)

    def glance_values(self) -> dict[str, Any]:
        return super().glance_values() | shares_explained(self)


def shares_explained(state: OPLSState | OPLSDAState) -> dict[str, float]:
    """R2X, R2Y and, if the fit was validated, Q2."""
    regression = state.regression
    paths = {"r2x": regression.r2x_path, "r2y": regression.r2y_path}
    paths |= {} if state.validation is None else {"q2": state.q2_path}
    return {name: float(values[regression.northo]) for name, values in paths.items()}
