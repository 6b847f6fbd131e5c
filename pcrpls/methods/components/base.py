"""What the methods that regress on orthogonal scores have in common."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError
from pcrpls.linalg.batch.products import Batch
from pcrpls.linalg.decompose import left_axes, svd
from pcrpls.linalg.path import CoefPath, Components
from pcrpls.linalg.problem import Problem
from pcrpls.methods.solver import Parameter, Solver

NCOMP = Parameter("ncomp", "Number of components", "count", True, "components", order=1)


def component_slopes(components: Components, multiplier: Floats, ncomp: int) -> Floats:
    """The slopes with 0 to `ncomp` components, on columns that were multiplied by `multiplier`.

    Components that do not exist add nothing.
    """
    directions = components.projection.T * multiplier
    slopes = np.zeros((ncomp + 1, len(multiplier), len(components.y_loadings)))
    steps = slopes[1 : len(components) + 1]
    np.multiply(directions[:, :, None], components.y_loadings.T[:, None], out=steps)
    # The scores are orthogonal, so a new component leaves the earlier coefficients as they are.
    for earlier, later in pairwise(slopes):
        later += earlier
    return slopes


def component_path(problem: Problem, components: Components, ncomp: int) -> CoefPath:
    """The fits with 0 to `ncomp` components."""
    slopes = component_slopes(components, ~problem.constant / problem.x_scale, ncomp)
    means = problem.x_mean, problem.y_mean
    return CoefPath(slopes, *means, components, x_remainder=problem.x_remainder)


def completed(problem: Problem, found: Components, ncomp: int) -> Components:
    """Extend components that have exhausted Y with the principal components of the rest of X.

    Every direction is then as good as any other, and these keep the scores well defined.
    """
    missing = 0 if len(found) == ncomp else min(ncomp, problem.rank) - len(found)
    if missing <= 0:
        return found
    rest = problem.x - problem.x @ found.projection @ found.loadings.T
    axes = left_axes(rest) if len(found) and problem.row_axes is not None else None
    v: Floats
    if axes := axes and axes.leading(missing):
        d, v = axes.d, rest.T @ (axes.vectors / axes.d)
    else:
        _, d, vt = svd(rest)
        v = vt[:missing].T
    return Components(
        projection=np.hstack([found.projection, v - found.projection @ (found.loadings.T @ v)]),
        loadings=np.hstack([found.loadings, v]),
        y_loadings=np.pad(found.y_loadings, [(0, 0), (0, missing)]),
        score_ss=np.concatenate([found.score_ss, d[:missing] ** 2]),
        weights=None if found.weights is None else np.hstack([found.weights, v]),
    )


@dataclass(frozen=True)
class ComponentSolver(Solver):
    """A path over the number of components, from 0 to `ncomp`."""

    ncomp: int

    parameters = (NCOMP,)

    @property
    def points(self) -> dict[str, Floats]:
        return {"ncomp": np.arange(self.ncomp + 1.0)}

    @property
    def mean_only(self) -> Bools:
        return np.equal(self.points["ncomp"], 0)

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        assert path.components is not None
        return replace(path, components=completed(problem, path.components, self.ncomp))


class ForeignSolver(ComponentSolver):
    """Stands in for a fit made elsewhere: it knows the path's points, and refuses to refit."""

    needs_rows = True

    def solve(self, problem: Problem) -> CoefPath:
        raise PcrplsError(
            "this needs the model fitted again, and R fitted it in a way that is not repeated "
            "here. Its coefficients, predictions and validation errors are R's own."
        )


class BatchFit(NamedTuple):
    """The components of a batch of fits.

    `scores` (fits, ncomp, ...) are variables of the batch, of length 1 in their own fit, and
    `effects` (fits, ncomp, responses) are the slopes on them. So a fit's residuals are `batch.y`
    less `effects.mT @ scores`. Fits that are not `sure` may hold anything: the caller makes them
    again by the exact route. The fits that were kept have the `projection` (kept, ncomp, columns)
    that gives their scores, and `first` describes the first of them, if it has every component.
    PLS also gives the `lengths` (fits, ncomp) that its scores have for weights of length 1.
    """

    scores: Floats
    effects: Floats
    sure: Bools
    projection: Floats
    first: Components | None
    lengths: Floats | None = None


class AxisFit(NamedTuple):
    """Like a `BatchFit`, with `scores` (fits, ncomp, axes) as coordinates on the principal axes."""

    scores: Floats
    lengths: Floats
    effects: Floats


class IterativeSolver(ComponentSolver):
    """A method whose few components can also be had from products with X, with no reduction."""

    # Whether `solve` decomposes X, and `iterate` must converge to the same axes.
    finds_axes: ClassVar[bool] = False

    def iterates(self, responses: int) -> bool:
        """Whether `iterate` serves so many responses."""
        return True

    @abstractmethod
    def iterate(self, batch: Batch, kept: int = 0) -> BatchFit:
        """Fit a whole batch. The first `kept` fits keep their directions."""

    @abstractmethod
    def on_axes(self, d: Floats, y: Floats) -> AxisFit:
        """Fit many responses (fits, responses, axes), on the axes of singular values `d`."""
