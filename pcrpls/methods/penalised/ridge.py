"""Ridge regression (ESL 3.4.1): every lam from one singular value decomposition."""

from collections.abc import Iterator
from typing import Self

from pcrpls.arrays import Ints
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.penalised.base import PenalisedSolver, log_grid
from pcrpls.methods.penalised.ridge_loo import ClosedForm
from pcrpls.methods.penalised.ridge_spectrum import RidgeSolution
from pcrpls.methods.solver import LeftOut

# The default grid runs from keeping this share of any direction to losing this share of any.
_MARGIN = 1e-3


class RidgeSolver(PenalisedSolver):
    """Minimise RSS + lam |b|^2."""

    objective = "RSS + lam * sum(b^2)"
    rotates = True

    @staticmethod
    def solution(problem: Problem, least: float = 0.0) -> RidgeSolution:
        return RidgeSolution.of(problem)

    @classmethod
    def on_default_grid(cls, problem: Problem) -> Self:
        first, last = problem.svd.d[[0, -1]] ** 2 if problem.rank else (1.0, 1.0)
        return cls(log_grid(first / _MARGIN, last * _MARGIN))

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut | None:
        return ClosedForm(sample, problem, self.points["lam"]).left_out(coef_at)

    def leave_one_out_in_blocks(
        self, sample: Sample, problem: Problem
    ) -> Iterator[tuple[Ints, LeftOut]] | None:
        return ClosedForm(sample, problem, self.points["lam"]).blocks()
