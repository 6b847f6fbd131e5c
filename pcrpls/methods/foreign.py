"""Stands in for the method of a fit that was made elsewhere, and cannot be made again here."""

from pcrpls.errors import PcrplsError
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.methods.components.base import ComponentSolver


class ForeignSolver(ComponentSolver):
    """Knows the points of the path, and refuses whatever needs a refit."""

    needs_rows = True

    def solve(self, problem: Problem) -> CoefPath:
        raise PcrplsError(
            "this needs the model fitted again, and R fitted it in a way that is not repeated "
            "here. Its coefficients, predictions and validation errors are R's own."
        )
