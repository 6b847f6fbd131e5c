"""Methods that read the rows themselves, because cross-products do not hold all that they need."""

from abc import abstractmethod

from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.base import ComponentSolver
from pcrpls.methods.solver import Solver


class RowSolver(ComponentSolver):
    """Solves a problem of its own kind, whose rows are the observations."""

    needs_rows = True

    @staticmethod
    @abstractmethod
    def problem_of(sample: Sample, scaling: Scaling) -> Problem:
        """The problem that `solve` takes."""

    def fit(self, sample: Sample, scaling: Scaling) -> CoefPath:
        return self.solve(self.problem_of(sample, scaling))


def problem_for(solver: Solver, sample: Sample, scaling: Scaling) -> Problem:
    """The problem that any solver takes, from rows of data."""
    read = solver.problem_of if isinstance(solver, RowSolver) else Problem.of
    return read(sample, scaling)
