"""The elastic net's fits at falling lam, each started from the one before.

On many columns, a run of fits is made on the active columns and those nearest to joining. One
matrix product then checks the optimality conditions of all the others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints, divide_or_zero
from pcrpls.linalg.jit_budget import JitBudget
from pcrpls.methods.penalised import net_newton
from pcrpls.methods.penalised.net_dual import DualNewton
from pcrpls.methods.penalised.net_newton import ActiveSet, NetRows

# The columns fitted beside the active ones, and the fits in a run.
_CANDIDATES, _RUN = 80, 8
# Up to this many columns, all are fitted and none needs checking.
_FEW = 300
# A fit starts from one at no more than this many times its lam, with steps between if need be.
_LONGEST_STEP, _MOST_BETWEEN = 2.0, 30
# In columns times fits, to which the time of the interpreted loop is proportional.
_INTERPRETED = JitBudget(6e4)


class Fit(NamedTuple):
    """The slopes on all columns, the deviance, and the weighted residuals."""

    slopes: Floats
    deviance: float
    residual: Floats


@dataclass(frozen=True, eq=False)
class Net:
    """Minimise deviance / 2 + lam sum(`l1` |b| + `l2` b^2 / 2) over slopes b on the rows of `xt`.

    Those have a weighted sum of squares of 1, or are 0.
    """

    rows: NetRows
    xt: Floats
    l1: Floats
    l2: Floats

    def unpenalised(self, columns: Ints) -> Fit | None:
        """The fit on these columns alone, or None if they separate the response."""
        slopes = np.zeros(len(self.xt))
        if not len(columns):
            loss, residual, _ = net_newton.evaluate(self.rows, self.rows.offset)
            return Fit(slopes, 2 * loss, residual)
        state = self._state(columns, slopes)
        found = self._run(state, columns, np.zeros(3), np.zeros((2, len(self.xt))))
        return found[0] if found else None

    def fits(self, start: Fit, top: float, lam: Floats) -> Iterator[Fit]:
        """The fits at falling `lam`, up to the first that has no minimum.

        `start` is the fit that holds from `top` upwards, or is near it.
        """
        steps, wanted = _with_steps_between(top, lam)
        found = self._every_fit(start, top, steps)
        return (fit for fit, is_wanted in zip(found, wanted, strict=False) if is_wanted)

    def _every_fit(self, last: Fit, top: float, lam: Floats) -> Iterator[Fit]:
        p, n = self.xt.shape
        lam, before = np.concatenate([[top, top], lam]), np.array([last.slopes] * 2)
        columns, candidates = np.arange(p), _CANDIDATES
        state = self._state(columns, last.slopes) if p <= _FEW else None
        gradient = self.xt @ last.residual
        while len(lam) > 2:
            run = lam[: 2 + (_RUN if p > _FEW else _RUN // 2)]
            if p > _FEW:
                crowd = np.count_nonzero(last.slopes) if self.l1.any() else p
                if self.l2.any() and crowd > max(2 * n, _FEW):
                    yield from self._dual_fits(last, lam[2:])
                    return
                nearness = divide_or_zero(np.abs(gradient), self.l1)
                nearness[(last.slopes != 0) | ((self.l1 == 0) & (gradient != 0))] = np.inf
                size = min(int(np.isinf(nearness).sum()) + candidates, p)
                columns = np.sort(np.argpartition(nearness, -size)[-size:])
                state = self._state(columns, last.slopes)
            assert state is not None
            found = self._run(state, columns, run, before)
            count = len(found)
            if found and len(columns) < p:
                gradients = np.array([fit.residual for fit in found]) @ self.xt.T
                exceeding = np.abs(gradients) > run[2 : 2 + count, None] * self.l1 * (1 + 1e-9)
                exceeding[:, columns] = False
                failing = exceeding.any(axis=1)
                count = int(failing.argmax()) if failing.any() else count
                gradient = gradients[min(count, len(found) - 1)]
                candidates += candidates // 2 if count < len(found) // 2 or not count else 0
            for last in found[:count]:
                before = np.array([before[1], last.slopes])
                yield last
            if count == len(found) < len(run) - 2:
                return
            lam = lam[count:]

    def _dual_fits(self, last: Fit, lam: Floats) -> Iterator[Fit]:
        newton = DualNewton(self.rows, self.xt, self.l1, self.l2, last.slopes)
        for value in lam:
            if (found := newton.minimise(value)) is None:
                return
            yield Fit(*found)

    def _state(self, columns: Ints, slopes: Floats) -> ActiveSet:
        size, n = len(columns), len(self.rows.y)
        xt = self.xt if size == len(self.xt) else self.xt[columns]
        active, counts = np.zeros(size, np.int64), np.zeros(2, np.int64)
        signs, ridge = np.zeros((2, size))
        r = np.empty((size, size))
        state = ActiveSet(xt, slopes[columns], signs, active, counts, r, np.zeros(n), ridge)
        net_newton.reactivate(state)
        return state

    def _run(self, state: ActiveSet, columns: Ints, lam: Floats, before: Floats) -> list[Fit]:
        """The fits at `lam[2:]` on these columns, up to the first that has no minimum."""
        slopes = np.empty((len(lam), len(columns)))
        slopes[:2] = before[:, columns]
        residuals = np.empty((len(lam) - 2, len(self.rows.y)))
        follow = _loop(len(columns), *residuals.shape)
        l1, l2 = self.l1[columns], self.l2[columns]
        deviance = follow(self.rows, state, l1, l2, lam, slopes, residuals)
        whole = np.zeros((np.isfinite(deviance).sum(), len(self.xt)))
        whole[:, columns] = slopes[2 : 2 + len(whole)]
        return [Fit(*fit) for fit in zip(whole, deviance, residuals, strict=False)]


def _loop(columns: int, fits: int, rows: int) -> Callable[..., Floats]:
    """The loop as it is for small work, and compiled once that would take longer than loading."""
    if _INTERPRETED.covers((columns + 4) * fits * (1 + rows / 2000), at_most=300):
        return net_newton.follow
    from pcrpls.methods.penalised.compiled import follow_net

    return follow_net


def _with_steps_between(top: float, lam: Floats) -> tuple[Floats, list[bool]]:
    """The values to fit at, and which of them are those of `lam`."""
    steps, wanted = [], []
    for value in lam.tolist():
        for _ in range(_MOST_BETWEEN):
            if top <= _LONGEST_STEP * value:
                break
            top /= _LONGEST_STEP
            steps.append(top)
            wanted.append(False)
        steps.append(value)
        wanted.append(True)
        top = min(top, value)
    return np.array(steps), wanted
