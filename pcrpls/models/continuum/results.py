"""The results of continuum regression, and their summaries."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence

import numpy as np

from pcrpls.arrays import Floats, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.methods.components.base import NCOMP
from pcrpls.methods.continuum.solver import DELTA, GAMMA, ContinuumPath
from pcrpls.methods.solver import Parameter
from pcrpls.models.components.results import ComponentPage, ComponentResults
from pcrpls.models.components.state import ComponentState
from pcrpls.resampling import rules
from pcrpls.results.page import Page, PathColumn
from pcrpls.results.state import Layout, Point
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Cell, Table

LANDMARKS = {0.0: "least squares", 1.0: "PLS", np.inf: "PCR"}
# The surface shows this many numbers of factors, unless the full page is asked for.
_MOST_COLUMNS = 6
_MOST_LISTED = 25


class ContinuumState(ComponentState):
    """A surface over gamma and ncomp. The components are those of the gamma where it stands."""

    title = "Continuum regression"
    path: ContinuumPath

    @property
    def gamma(self) -> float:
        return float(self.path.at(self.point.position or 0).gamma[0])

    @property
    def delta(self) -> float:
        return float(self.path.at(self.point.position or 0).delta[0])

    @property
    def tuning(self) -> dict[Parameter, float]:
        return {NCOMP: self.ncomp, GAMMA: self.gamma, DELTA: self.delta}

    def locate(self, where: Mapping[str, float]) -> Point:
        name, grid = next(iter(self.solver.points.items()))
        if isinstance(given := where.get(name), numbers.Real):
            values = np.unique(grid)
            if not np.isclose(values, float(given), 1e-12, 0).any():
                listed = ", ".join(f"{value:g}" for value in values[:_MOST_LISTED])
                raise PcrplsError(
                    f"{name}={float(given):g} is not on this fit's path, which has {listed}"
                    f"{' and more' * (len(values) > _MOST_LISTED)}. Fit again with that value."
                )
        return super().locate(where)


class OneFactorState(ContinuumState):
    """A path of one-factor fits, over delta."""

    title = "Continuum regression with one factor"

    @property
    def ncomp(self) -> int:
        """1, unless no predictor varies."""
        return len(self.components)

    def locate(self, where: Mapping[str, float]) -> Point:
        # Its one factor may be named, as in at(delta=2, ncomp=1).
        return super().locate({k: v for k, v in where.items() if (k, v) != ("ncomp", 1)})

    def layouts(self) -> list[Layout]:
        (by_delta,) = super().layouts()
        by_gamma = Layout(GAMMA, self.path.gamma, self.gamma, by_delta.positions)
        # Past PLS, delta comes back from minus infinity, and only gamma keeps the fits in order.
        return [by_delta, by_gamma] if (self.path.gamma < 1).all() else [by_gamma, by_delta]


class SurfacePage(ComponentPage[ContinuumState]):
    """The error over gamma and ncomp, and then the path over ncomp at the chosen gamma."""

    def __init__(self, state: ContinuumState, full: bool) -> None:
        super().__init__(state, full)
        self.gammas = state.path.gamma
        self.width = len(self.state.path) // len(self.gammas)
        self.row = int(np.argmax(self.gammas == state.gamma))

    def facts(self) -> list[tuple[str, Cell]]:
        return [*super().facts(), ("Delta (first factor)", f"{self.state.delta:.6g}")]

    def path_tables(self) -> list[Table]:
        validation = self.state.validation
        if validation is None or len(self.gammas) == 1 or self.width == 1:
            return super().path_tables()
        rmsep = np.sqrt(validation.msep).reshape(-1, self.width)
        return [self.surface_table(rmsep), *super().path_tables()]

    def surface_table(self, rmsep: Floats) -> Table:
        counts, rows = self.shown_counts(), []
        for row, (gamma, errors) in enumerate(zip(self.gammas.tolist(), rmsep, strict=True)):
            best = rules.least(errors, np.arange(self.width, dtype=float))
            marks = [LANDMARKS.get(gamma, ""), "<- chosen" if row == self.row else ""]
            cells: list[Cell] = [f"{gamma:.6g}", *errors[counts].tolist(), float(errors[best])]
            rows.append([*cells, best, " ".join(filter(None, marks))])
        header = ["gamma", *map(str, counts), "least", "at", ""]
        return Table("Validation (RMSEP) by gamma and ncomp", header, rows)

    def shown_counts(self) -> list[int]:
        """Every ncomp from 1, or of many the first few, the chosen one and the last."""
        last = self.width - 1
        if self.full or last <= _MOST_COLUMNS:
            return list(range(1, last + 1))
        spread = np.geomspace(3, last, _MOST_COLUMNS - 3).round().astype(int).tolist()
        return sorted({1, 2, *spread, max(self.state.ncomp, 1)})

    def shown_points(self) -> list[int]:
        """The chosen gamma's points: all of them, or the first, the last and the chosen."""
        counts, ncomp = range(self.width), self.state.ncomp
        wanted = {*range(11), ncomp - 1, ncomp, ncomp + 1, self.width - 1}
        return [self.row * self.width + k for k in counts if self.full or k in wanted]

    def notes(self) -> list[str]:
        scale = "gamma = 0 is least squares (one factor is enough), 1 is PLS, and inf is PCR."
        return [scale, *super().notes()]

    def omission_notes(self) -> list[str]:
        slopes = len(self.shown_params()) - self.state.has_intercept
        parts = []
        surface = len(self.shown_counts()) + 1 if len(self.gammas) > 1 else self.width
        if min(surface, len(self.shown_points())) < self.width:
            parts.append(f"some of the {self.width - 1} values of ncomp")
        if slopes < len(self.design.columns):
            parts.append(f"{slopes} of {len(self.design.columns)} slopes (the largest per sd)")
        return [f"Shown: {'; '.join(parts)}. summary(full=True) lists all."] if parts else []


class OneFactorPage(ComponentPage[ContinuumState]):
    """The path over delta, with each one's gamma."""

    training_title = "variance explained (%)"

    def facts(self) -> list[tuple[str, Cell]]:
        return [*super().facts(), ("Gamma", f"{self.state.gamma:.6g}")]

    def validation_columns(self, response: int) -> list[PathColumn]:
        columns = [PathColumn("gamma", self.state.path.gamma, ".4g")]
        columns += super().validation_columns(response)
        if (held := self.state.validation) is not None:
            index = divide_or_zero(held.null_msep - held.msep, held.null_msep)
            columns.append(PathColumn("index", index[:, response], ".4f"))
        return columns

    def shared_columns(self) -> list[PathColumn]:
        explained = [column_squares(f.loadings) @ f.score_ss for f in self.state.path.factors]
        return [PathColumn("X", 100 * divide_or_zero(explained, self.state.x_ss), ".2f")]

    def landmarks(self, count: int) -> list[int]:
        return Page.landmarks(self, count)

    def notes(self) -> list[str]:
        index = "The index is 1 - PRESS / PRESS of the mean, as in Stone and Brooks (1990)."
        return [*([index] if self.state.validation else []), *super().notes()]


class ContinuumResults(ComponentResults[ContinuumState]):
    """The result of `continuum`. Scores and loadings are those of the gamma where it stands."""

    _page, _r_writer = SurfacePage, None

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.components.views import COMPONENTS
        from pcrpls.results.views.validation import surface

        return surface, *COMPONENTS

    @property
    def gamma(self) -> float:
        """Where the fit stands: 0 is least squares, 1 is PLS and infinity is PCR."""
        return self._state.gamma

    @property
    def delta(self) -> float:
        """The ridge constant of the first factor, whose direction is (X'X + delta I)^-1 X'y.

        It rises from 0 to infinity as gamma goes from 0 to 1, and is negative beyond.
        """
        return self._state.delta


class OneFactorResults(ComponentResults[OneFactorState]):
    """The result of `continuum` with `delta`: a path of one-factor fits."""

    _page, _r_writer = OneFactorPage, None
    gamma, delta = vars(ContinuumResults)["gamma"], vars(ContinuumResults)["delta"]
