"""What the two ways of computing a loess surface have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from pcrpls.arrays import Floats


@dataclass(frozen=True, eq=False)
class LoessSurface(ABC):
    """A fitted surface. It is NaN where the data do not determine it."""

    @abstractmethod
    def __call__(self, x: Floats) -> Floats:
        """The fit at x (rows, p)."""

    @abstractmethod
    def variance(self, x: Floats) -> Floats:
        """The variance of the fit at x, for errors of variance 1 at weight 1."""


class Analysis(NamedTuple):
    """The fit L y, and what inference needs of the matrix L.

    `leverage` is L's diagonal. With R = (I - L)(I - L)' over the rows that have weight, `delta1` is
    the trace of R, and `delta2` that of its square.
    """

    fitted: Floats
    leverage: Floats
    delta1: float
    delta2: float


class LocalSmoother(ABC):
    """The matrix L, for sorted points with fixed weights."""

    @abstractmethod
    def smooth(self, y: Floats) -> Floats:
        """The fit at the points."""

    @abstractmethod
    def analyse(self, y: Floats) -> Analysis:
        """The fit at the points, with L's diagonal and traces."""
