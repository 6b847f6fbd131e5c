"""The search for the smoothing parameters: Newton's method, and a look for lower minima."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError
from pcrpls.methods.regression.families import LINKS
from pcrpls.methods.smoothing.additive.criteria import Criterion, Sensitivity
from pcrpls.methods.smoothing.additive.fitting import PenalisedFit, PenalisedRows, Quadratic
from pcrpls.methods.smoothing.additive.likelihood import Working

Found = TypeVar("Found")

MOST_STEPS = 100
_MOST_REWEIGHTINGS = 15
_LONGEST_STEP = 4.0
# This far in log sp past where a penalty matters, it has changed the edf by 1e-8 of a unit.
_BEYOND = 19.0
# Gaps in the data let a small penalty matter for longer.
_BEFORE = 28.0
# With more penalties than this, a start for each would take longer than it is worth.
_MOST_SWAPS = 12
# Differences in a criterion that rounding and the inner iteration may cause.
_NOISE = 1e-6
# A dip in a profile that is this far above the best minimum may still lead below it.
_PROMISING = 6.0
# Up to this many multiplications in a pass over the rows, every trial uses the true likelihood.
_SMALL_PASS = 1e6
# Above this many rows, the terms that only a full Hessian has are too small to matter.
_MANY_ROWS = 20_000


class Trial(NamedTuple):
    """The fit at some log smoothing parameters. `hessian` is the criterion's, at a minimum."""

    log_sp: Floats
    value: float
    solution: PenalisedFit
    hessian: Floats | None = None
    converged: bool = True


@dataclass(frozen=True, eq=False)
class Search:
    """The `free` penalties (m, p) and the sum of the `fixed` ones.

    Between `low` and `high`, a log sp has a visible effect on the fit.
    """

    criterion: Criterion
    free: Floats
    fixed: Floats
    low: Floats
    high: Floats
    start: Floats

    @classmethod
    def of(cls, criterion: Criterion, penalties: Floats, sp: Floats, information: Floats) -> Search:
        free, given = penalties[np.isnan(sp)], ~np.isnan(sp)
        limits = np.zeros((3, len(free)))
        for j, penalty in enumerate(free):
            # At each of these, the penalty halves one coefficient.
            seen = (penalty > 0) & (information > 1e-20 * information[penalty > 0].max(initial=0))
            if len(ratios := np.log(information[seen] / penalty[seen])):
                limits[:, j] = ratios.min(), ratios.max(), np.quantile(ratios, 0.55)
        return cls(criterion, free, sp[given] @ penalties[given], *limits)

    def penalty(self, log_sp: Floats) -> Floats:
        return self.fixed + np.exp(log_sp) @ self.free

    def at(
        self, surface: Quadratic | PenalisedRows, log_sp: Floats, near: PenalisedFit | None
    ) -> Trial | None:
        solution = surface.solve(self.penalty(log_sp), near)
        return Trial(log_sp, self.criterion.value(solution), solution) if solution else None

    def descend(
        self, surface: Quadratic | PenalisedRows, point: Trial, known: Sequence[Trial] = ()
    ) -> Trial:
        """Newton's method, to the nearest minimum. It ends early on coming to a `known` one."""
        if not len(self.free):
            return point
        exact = self.criterion.rows <= _MANY_ROWS
        least, most = self.low - _BEFORE, self.high + _BEYOND
        for count in range(MOST_STEPS):
            here = point.log_sp
            for other in known:
                if other.value <= point.value and self._distance(here, other.log_sp) < 0.3:
                    return other
            each = np.exp(here)[:, None] * self.free
            sensitivity = Sensitivity(point.solution, each, exact or count > 5)
            gradient, hessian = self.criterion.derivatives(sensitivity)
            point = point._replace(hessian=hessian)
            blocked = np.where(gradient < 0, here >= most, here <= least)
            step = _newton_step(gradient, hessian, ~blocked & (np.abs(gradient) > 1e-8))
            if np.abs(step).max() < 2e-6:
                return point
            for _ in range(25):
                trial = self.at(surface, np.clip(here + step, least, most), point.solution)
                gain = -gradient @ step
                if trial and trial.value < point.value + _NOISE * (gain < _NOISE):
                    break
                step = step / 2
            else:
                break
            # Many steps without any gain mean that only rounding is left.
            if gain < _NOISE * 1e-4 and trial.value >= point.value and count > 20:
                return point
            point = trial
        return point._replace(converged=bool(np.abs(gradient[~blocked]).max(initial=0) < 1e-3))

    def minima(self, surface: Quadratic | PenalisedRows, first: Trial) -> list[Trial]:
        """The minima that are found from `first` and from other starts, the lowest first."""
        found = [self.descend(surface, first)]

        def try_from(start: Trial | None) -> None:
            if start is not None and np.isfinite(start.value):
                end = self.descend(surface, start, found)
                is_new = all(abs(end.value - other.value) > _NOISE for other in found)
                if is_new and end.converged and _is_proper(end.solution):
                    found.append(end)

        for start in (self.low, self.high) if len(self.free) > 1 else ():
            try_from(self.at(surface, start, found[0].solution))
        explored = None
        while (best := min(found, key=lambda point: point.value)) is not explored:
            explored = best
            for start in self._swaps(best.log_sp):
                try_from(self.at(surface, start, best.solution))
            for j in range(len(self.free)):
                for dip in self._dips(surface, best, j):
                    try_from(dip)
        return sorted(found, key=lambda point: point.value)

    def _swaps(self, log_sp: Floats) -> Iterator[Floats]:
        """Make one penalty stiff and loosen the stiff ones: related terms can trade curvature."""
        stiff = log_sp > self.high + 2
        for j in np.flatnonzero(~stiff) if 1 < len(stiff) <= _MOST_SWAPS else ():
            start = np.where(stiff, self.start, np.maximum(log_sp, self.low))
            start[j] = self.high[j] + 3
            yield start

    def _distance(self, a: Floats, b: Floats) -> float:
        ends = self.low - 8, self.high + 3
        return float(np.abs(np.clip(a, *ends) - np.clip(b, *ends)).max())

    def _dips(self, surface: Quadratic | PenalisedRows, best: Trial, j: int) -> Iterator[Trial]:
        """The other low points of the criterion along one log sp."""
        grid = np.arange(self.low[j] - 5, self.high[j] + 6, 1.0)
        for side in grid[grid > best.log_sp[j] + 0.2], grid[grid < best.log_sp[j] - 0.2][::-1]:
            last, falling = best, False
            for place in side:
                log_sp = best.log_sp.copy()
                log_sp[j] = place
                point = self.at(surface, log_sp, last.solution)
                if point is None or not _is_proper(point.solution):
                    break
                if falling and last.value <= point.value and last.value < best.value + _PROMISING:
                    yield last
                last, falling = point, point.value < last.value - _NOISE
                if last.value > best.value + 20 * _PROMISING:
                    break
            if falling and last.value < best.value + _PROMISING:
                yield last


def _newton_step(gradient: Floats, hessian: Floats, active: Bools) -> Floats:
    """Downhill even where the curvature is negative, and no longer than is safe."""
    step = np.zeros(len(gradient))
    if active.any():
        g, h = gradient[active], hessian[np.ix_(active, active)]
        unit = 1 / np.sqrt(np.maximum(np.abs(h.diagonal()), np.abs(g) / _LONGEST_STEP))
        values, vectors = np.linalg.eigh(h * np.outer(unit, unit))
        newton = -unit * (vectors @ ((unit * g) @ vectors / np.maximum(np.abs(values), 1e-8)))
        # Where the criterion levels off exponentially, each of Newton's steps would be just 1.
        levelling = (np.abs(g) < 0.02) & (np.abs(h.diagonal() / np.abs(g) - 1) < 0.05)
        newton[levelling & (newton * g < 0)] *= _LONGEST_STEP - 0.5
        step[active] = newton * min(1, _LONGEST_STEP / np.abs(newton).max())
    return step


def _is_proper(solution: PenalisedFit) -> bool:
    """Whether a fit keeps its means off the limits, where a criterion rewards separation."""
    if (working := solution.working) is None:
        return True
    limits = LINKS[working.likelihood.link].limits
    return solution.converged and all(np.abs(working.mu - end).min() > 1e-14 for end in limits)


def choose(rows: PenalisedRows, criterion: Criterion, penalties: Floats, sp: Floats) -> Trial:
    """The fit at the lowest minimum that is found. An sp that is not NaN stays as it is."""
    first = rows.first_expansion()
    search = Search.of(criterion, penalties, sp, first.information.diagonal())
    coef, working = rows.valid_start(_solved(first.solve(search.penalty(search.start))).coef)
    if rows.likelihood.is_quadratic:
        return _on_cross_products(
            search, rows, rows.expansion(coef, working, working.fisher, first.information)
        )
    quadratic = rows.expansion(coef, working, working.fisher)
    near = replace(
        _solved(quadratic.solve(search.penalty(search.start))), rows=rows, working=working
    )
    if rows.x.size * rows.x.shape[1] <= _SMALL_PASS:
        return search.minima(rows, _solved(search.at(rows, search.start, near)))[0]
    return _on_many_rows(search, rows, quadratic, working)


def _on_cross_products(search: Search, rows: PenalisedRows, quadratic: Quadratic) -> Trial:
    log_sp = search.start
    while True:
        best = search.minima(quadratic, _solved(search.at(quadratic, log_sp, None)))[0]
        # A deviance far below that at the origin has lost digits, so the origin moves.
        if not best.solution.deviance < 1e-3 * quadratic.deviance:
            return best
        working, log_sp = rows.at(coef := best.solution.coef), best.log_sp
        quadratic = rows.expansion(coef, working, working.fisher, quadratic.information)


def _on_many_rows(
    search: Search, rows: PenalisedRows, quadratic: Quadratic, working: Working
) -> Trial:
    """Search on the cross-products of each reweighting, and refine on the true likelihood."""
    point = _solved(search.at(quadratic, search.start, None))
    for _ in range(_MOST_REWEIGHTINGS):
        before, target = quadratic, point.solution
        coef, working = rows.towards(quadratic.origin, working, target.coef, target.penalty)
        quadratic = rows.expansion(coef, working, working.fisher)
        point = _solved(search.at(quadratic, point.log_sp, None))
        # Weights that are still far from their end would mislead the search.
        if math.isclose(before.deviance, quadratic.deviance, rel_tol=0.02):
            point = search.descend(quadratic, point)
            if math.isclose(point.solution.deviance, quadratic.deviance, rel_tol=1e-3):
                break
    rough = search.minima(quadratic, point)
    starts = [each.log_sp for each in rough if each.value < rough[0].value + _PROMISING / 3]
    starts += [search.start] * (len(rows.x) <= _MANY_ROWS)
    near = replace(point.solution, rows=rows, working=working)
    ends = [search.descend(rows, _solved(search.at(rows, start, near))) for start in starts]
    return min(ends, key=lambda end: (not _is_proper(end.solution), end.value))


def _solved(found: Found | None) -> Found:
    if found is None:
        raise PcrplsError(
            "the coefficients are not determined, since some terms repeat each other. "
            "Leave one of them out, or give it a larger sp."
        )
    return found
