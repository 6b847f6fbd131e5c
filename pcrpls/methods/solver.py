"""The contracts between a method and everything that is written once for all methods."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.errors import PcrplsError
from pcrpls.linalg.downdate import LEAST_SLACK
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling

__all__ = ["LEAST_SLACK", "Fitted", "LeftOut", "Method", "Parameter", "Solver"]


@dataclass(frozen=True)
class Parameter:
    """A tuning parameter: its keyword, and the axis along which plots draw it.

    `place` gives a value's place on that axis, where `ticks` may name some values. A parameter
    that counts a fit's complexity says in `counts` of what, and may share an axis with others
    that do. A comparison lists parameters by rising `order`.
    """

    name: str
    label: str
    scale: Literal["linear", "log", "root", "count"] = "linear"
    whole: bool = False
    counts: str = ""
    order: int = 10
    place: Callable[[Floats], Floats] = np.asarray
    ticks: tuple[tuple[float, str], ...] = ()


class Fitted(Protocol):
    """What a method makes of some rows."""

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        """Predictions (rows, points, outputs), such as each response's mean."""


class Method:
    """Any method, with its tuning grid fixed so that every fold gives the same points.

    Subclasses are frozen dataclasses of plain values.
    """

    parameters: ClassVar[tuple[Parameter, ...]] = ()

    @property
    def points(self) -> dict[str, Floats]:
        """The value of each tuning parameter at each point of the path."""
        return {}

    @property
    def complexity(self) -> Floats:
        """An order on the points, for the rules that prefer the simplest good one."""
        return next(iter(self.points.values()), np.zeros(1))

    def fit(self, sample: Sample, scaling: Scaling) -> Fitted:
        """Fit every point of the path to these rows."""
        raise PcrplsError("this needs the model fitted to other rows, which it does not offer.")


@dataclass(frozen=True, eq=False)
class LeftOut:
    """What n fits, each without one row, would have given.

    `residuals` (n, points, responses) is each row's error under the fit without it, and `rss` is
    that fit's residual sum of squares on all n rows, with weights of mean 1. `coef` (n, p,
    responses) holds the slopes at one point, if they were asked for. Rows marked `unsafe` may
    hold anything finite: the caller refits them.
    """

    residuals: Floats
    rss: Floats
    unsafe: Bools
    coef: Floats | None = None


class Solver(Method, ABC):
    """A linear method under squared error, which needs only the data's cross-products."""

    # Rotating the columns rotates the slopes, so wide data can be reduced once for all folds.
    rotates: ClassVar[bool] = False
    # Cross-products are not enough: the method overrides `problem_of` and reads the rows.
    needs_rows: ClassVar[bool] = False
    # The sample's `extra` columns belong to the response, and a permutation moves them with it.
    extra_is_response: ClassVar[bool] = False
    # With fewer rows to a fold than this, standard errors come from the rows and not the folds.
    least_fold: ClassVar[int] = 0

    @abstractmethod
    def solve(self, problem: Problem) -> CoefPath:
        """The whole path. Where the problem runs out of rank, the last fit repeats."""

    @staticmethod
    def problem_of(sample: Sample, scaling: Scaling) -> Problem:
        """The problem that `solve` takes, from rows of data."""
        return Problem.of(sample, scaling)

    def fit(self, sample: Sample, scaling: Scaling) -> CoefPath:
        return self.solve(self.problem_of(sample, scaling))

    def finish(self, problem: Problem, path: CoefPath) -> CoefPath:
        """Add what the final fit reports but the folds can do without."""
        return path

    @property
    def mean_only(self) -> Bools:
        """The points that, as in R's pls, get the leave-one-out error of the mean."""
        return np.zeros(len(self.complexity), bool)

    def leave_one_out(
        self, sample: Sample, problem: Problem, coef_at: int | None = None
    ) -> LeftOut | None:
        """All n fits without refitting, if the method knows how. `problem` is of `sample`."""
        return None

    def leave_one_out_in_blocks(
        self, sample: Sample, problem: Problem
    ) -> Iterator[tuple[Ints, LeftOut]] | None:
        """The same for a few rows at a time, none of them unsafe, so that none need be kept."""
        return None


@dataclass(frozen=True, eq=False)
class Baseline:
    """Each response's RSS with no predictor, and under least squares on all `rank` directions."""

    null_rss: Floats
    full_rss: Floats
    rank: int
