"""The results of continuum regression."""

from __future__ import annotations

import numbers
from collections.abc import Mapping

import numpy as np

from pcrpls.arrays import Floats, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.methods.continuum.solver import ContinuumPath
from pcrpls.resampling import rules
from pcrpls.results.components import ComponentResults
from pcrpls.results.linear import Rule
from pcrpls.results.page import Column, Page
from pcrpls.results.shrinkage import Shrinkage
from pcrpls.results.state import Point
from pcrpls.tables.table import Cell, Table

LANDMARKS = {0.0: "least squares", 1.0: "PLS", np.inf: "PCR"}
# The surface shows this many numbers of factors, unless the full page is asked for.
_MOST_COLUMNS = 6
_MOST_LISTED = 25


class ContinuumResults(ComponentResults, Shrinkage):
    """The result of `continuum`. Scores and loadings are those of the gamma where it stands."""

    _title = "Continuum regression"

    @property
    def gamma(self) -> float:
        """Where the fit stands: 0 is least squares, 1 is PLS and infinity is PCR."""
        return float(self._here.gamma[0])

    @property
    def delta(self) -> float:
        """The ridge constant of the first factor, whose direction is (X'X + delta I)^-1 X'y.

        It rises from 0 to infinity as gamma goes from 0 to 1, and is negative beyond.
        """
        return float(self._here.delta[0])

    @property
    def _here(self) -> ContinuumPath:
        assert isinstance(self._point.path, ContinuumPath)
        return self._point.path

    @property
    def _whole(self) -> ContinuumPath:
        assert isinstance(self._state.path, ContinuumPath)
        return self._state.path

    def _locate(self, where: Mapping[str, float]) -> Point:
        name, grid = next(iter(self._state.solver.points.items()))
        if isinstance(given := where.get(name), numbers.Real):
            values = np.unique(grid)
            if not np.isclose(values, float(given), 1e-12, 0).any():
                listed = ", ".join(f"{value:g}" for value in values[:_MOST_LISTED])
                raise PcrplsError(
                    f"{name}={float(given):g} is not on this fit's path, which has {listed}"
                    f"{' and more' * (len(values) > _MOST_LISTED)}. Fit again with that value."
                )
        return super()._locate(where)

    def _rules(self) -> dict[str, Rule]:
        return {name: self._rule(name) for name in rules.RULES}

    def _rule(self, name: str) -> Rule:
        """A rule that looks for a simpler fit only at the gamma of least error.

        Across gammas, fewer factors are not simpler: one factor at gamma = 0 is least squares.
        """
        rule, reason = rules.RULES[name]

        def choose() -> int:
            validation, points = self._validation(f"select({name!r})"), self._state.solver.points
            gamma, ncomp = points["gamma"], points["ncomp"]
            best = gamma[rules.minimum(validation, ncomp)]
            return rule(validation, np.where(gamma == best, ncomp, np.inf))

        return choose, reason

    def _best_with(self, ncomp: int) -> Point:
        """The gamma of least validation error, for this number of factors."""
        points = self._state.solver.points
        loss = np.where(points["ncomp"] == ncomp, self._validation("choosing gamma").loss, np.inf)
        reason = "least validation error at that ncomp"
        return self._state.point(rules.least(loss, points["gamma"]), reason)

    def _page(self, full: bool) -> Page:
        return SurfacePage(self, full)


class OneFactorResults(ContinuumResults):
    """The result of `continuum` with `delta`: a path of one-factor fits."""

    _title = "Continuum regression with one factor"

    @property
    def ncomp(self) -> int:
        """The number of factors: 1, unless no predictor varies."""
        return len(self._components)

    def _locate(self, where: Mapping[str, float]) -> Point:
        # Its one factor may be named, as in at(delta=2, ncomp=1).
        return super()._locate({k: v for k, v in where.items() if (k, v) != ("ncomp", 1)})

    def _rule(self, name: str) -> Rule:
        rule, reason = rules.RULES[name]
        complexity = self._state.solver.complexity
        return lambda: rule(self._validation(f"select({name!r})"), complexity), reason

    def _page(self, full: bool) -> Page:
        return OneFactorPage(self, full)


class SurfacePage(Page):
    """The error over gamma and ncomp, and then the path over ncomp at the chosen gamma."""

    fit: ContinuumResults

    def __init__(self, fit: ContinuumResults, full: bool) -> None:
        super().__init__(fit, full)
        self.gammas = fit._whole.gamma
        self.width = len(self.state.path) // len(self.gammas)
        self.row = int(np.argmax(self.gammas == fit.gamma))

    def facts(self) -> list[tuple[str, Cell]]:
        return [*super().facts(), ("Delta (first factor)", f"{self.fit.delta:.6g}")]

    def path_tables(self) -> list[Table]:
        validation = self.state.validation
        if validation is None or len(self.gammas) == 1 or self.width == 1:
            return [self.factor_table()]
        rmsep = np.sqrt(validation.msep).reshape(-1, self.width)
        return [self.surface_table(rmsep), self.factor_table()]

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
        return sorted({1, 2, *spread, max(self.fit.ncomp, 1)})

    def factor_table(self) -> Table:
        explained = np.concatenate([[0], self.fit._x_explained.cumsum()])
        ncomp = self.state.solver.points["ncomp"].astype(int)
        x = Column("X", explained[np.minimum(ncomp, len(explained) - 1)], ".2f")
        title = "variance explained (cumulative %)"
        title = f"Validation (RMSEP) and {title}" if self.state.validation else title.capitalize()
        return self.path_table(title, [*self.validation_columns(0), x, *self.fit._path_columns(0)])

    def shown_points(self) -> list[int]:
        """The chosen gamma's points: all of them, or the first, the last and the chosen."""
        counts, ncomp = range(self.width), self.fit.ncomp
        wanted = {*range(11), ncomp - 1, ncomp, ncomp + 1, self.width - 1}
        return [self.row * self.width + k for k in counts if self.full or k in wanted]

    def notes(self) -> list[str]:
        scale = "gamma = 0 is least squares (one factor is enough), 1 is PLS, and inf is PCR."
        return [scale, *super().notes()]

    def omission_notes(self) -> list[str]:
        slopes = len(self.shown_params()) - self.fit._has_intercept
        parts = []
        surface = len(self.shown_counts()) + 1 if len(self.gammas) > 1 else self.width
        if min(surface, len(self.shown_points())) < self.width:
            parts.append(f"some of the {self.width - 1} values of ncomp")
        if slopes < len(self.design.columns):
            parts.append(f"{slopes} of {len(self.design.columns)} slopes (the largest per sd)")
        return [f"Shown: {'; '.join(parts)}. summary(full=True) lists all."] if parts else []


class OneFactorPage(Page):
    """The path over delta, with each one's gamma."""

    fit: OneFactorResults
    training_title = "variance explained (%)"

    def facts(self) -> list[tuple[str, Cell]]:
        return [*super().facts(), ("Gamma", f"{self.fit.gamma:.6g}")]

    def validation_columns(self, response: int) -> list[Column]:
        validation, columns = self.state.validation, super().validation_columns(response)
        if validation is None:
            return [Column("gamma", self.fit._whole.gamma, ".4g")]
        index = divide_or_zero(validation.null_msep - validation.msep, validation.null_msep)
        return [
            Column("gamma", self.fit._whole.gamma, ".4g"),
            *columns,
            Column("index", index[:, response], ".4f"),
        ]

    def shared_columns(self) -> list[Column]:
        explained = [column_squares(f.loadings) @ f.score_ss for f in self.fit._whole.factors]
        return [Column("X", 100 * divide_or_zero(explained, self.state.x_ss), ".2f")]

    def notes(self) -> list[str]:
        index = "The index is 1 - PRESS / PRESS of the mean, as in Stone and Brooks (1990)."
        return [*([index] if self.state.validation else []), *super().notes()]
