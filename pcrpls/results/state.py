"""The plain data behind a linear result: the whole path, and the point where it stands."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.linalg.leverage import Leverage
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.baseline import Baseline
from pcrpls.methods.solver import Solver
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.rrandom import RRandom
from pcrpls.resampling.segments import Segments, joined
from pcrpls.resampling.validation import Validation

# Tuning parameters that count something, and so are shown and looked up as integers.
COUNTS = frozenset({"ncomp", "size"})


def sample_of(frame: ModelFrame, extra: Floats | None = None) -> Sample:
    y = frame.y if frame.offset is None else frame.y - frame.offset[:, None]
    return Sample(frame.x, y, np.ones(len(y)) if frame.weights is None else frame.weights, extra)


def folds_of(
    frame: ModelFrame, sample: Sample, scaling: Scaling, segments: Segments, shortcuts: bool = True
) -> Folds:
    relearn = frame.relearned if frame.design.relearns else None
    return Folds(sample, scaling, segments, relearn, shortcuts)


@dataclass(frozen=True, eq=False)
class Freedom:
    """The degrees of freedom of the slopes at each point, and the two ends of any path."""

    df: Floats
    baseline: Baseline


@dataclass(frozen=True, eq=False)
class PooledValidation(Validation):
    """A validation with its folds summed into one, as there may be a fold for every row."""

    known_se: Floats
    known_loss_se: Floats

    @classmethod
    def of(cls, whole: Validation) -> PooledValidation:
        parts = {field.name: getattr(whole, field.name) for field in fields(Validation)}
        for name in "fold_ss", "fold_weight":
            parts[name] = parts[name].sum(axis=0, keepdims=True)
        return cls(**parts, known_se=whole.se, known_loss_se=whole.loss_se)

    @property
    def se(self) -> Floats:
        return self.known_se

    @property
    def loss_se(self) -> Floats:
        return self.known_loss_se


@dataclass(frozen=True, eq=False)
class IntervalCache:
    """What is otherwise worked out from the training rows, kept by a fit that gives them up.

    At the points whose tuning `values` (points, parameters) are listed, `noise` (points,
    responses) and `noise_df` give the intervals, and `distances` (points, 2, 2) the mean and
    variance of Q on training and on held-out rows. `leverage` belongs to the first of those
    points, and is kept if the path cannot give it.
    """

    values: Floats
    noise: Floats
    noise_df: Floats
    leverage: Leverage | None = None
    distances: Floats | None = None
    freedom: Freedom | None = None

    def find(self, point: Point) -> int | None:
        """Which of the listed points this is."""
        matches = (self.values == list(point.values.values())).all(axis=1)
        return int(matches.argmax()) if matches.any() else None


@dataclass(frozen=True, eq=False)
class PathFit:
    """All that a linear fit knows, shared by every point of its path.

    `rss` (points, responses) uses weights of mean 1, and `x_ss` is the total sum of squares of the
    centred and scaled X. `scheme` says in words how the validation was done. `problem`,
    `segments` and `extra` (see `Sample`) grow with the rows, and prediction needs none of them.
    """

    source: Source
    scaling: Scaling
    solver: Solver
    path: CoefPath
    rss: Floats
    x_sd: Floats
    y_sd: Floats
    x_ss: float
    notes: tuple[str, ...] = ()
    validation: Validation | None = None
    scheme: str = "none"
    problem: Problem | None = None
    segments: Segments | None = None
    extra: Floats | None = None
    retained: IntervalCache | None = None

    @property
    def tss(self) -> Floats:
        """The sum of squares of each response about its mean."""
        return self.y_sd**2 * (self.source.counts.used - 1)

    @cached_property
    def index(self) -> pd.Index:
        """The labels of the path's points."""
        points = self.solver.points
        levels = [v.astype(int) if name in COUNTS else v for name, v in points.items()]
        if len(levels) == 1:
            return pd.Index(levels[0], name=next(iter(points)))
        return pd.MultiIndex.from_arrays(levels, names=list(points))

    def folds(self, segments: Segments | None = None) -> Folds:
        """The validation's folds again, or other ones, for what is computed only when asked for."""
        frame, segments = self.source.frame, segments or self.segments
        if frame is None or segments is None:
            raise PcrplsError(
                "this needs the training rows and their folds, and the fit does not hold them: "
                "it was saved without them, or made from partitioned data."
            )
        sample = sample_of(frame, self.extra)
        return folds_of(frame, sample, self.scaling, segments, not self.solver.needs_rows)

    def few_folds(self, most: int) -> Folds:
        """The validation's segments, joined into `most` at most; without any, random ones."""
        frame, segments = self.source.frame, self.segments
        if frame is None:
            return self.folds()
        if self.source.counts.used < 2:
            raise PcrplsError("this needs validation, and validation needs at least 2 rows.")
        if segments is None:
            segments = Segments(RRandom(1).sample(len(frame.y)), np.arange(len(frame.y) + 1))
        return self.folds(joined(segments, most, sample_of(frame).weights))

    @cached_property
    def held_out_residuals(self) -> Floats:
        """Each row's validation error (rows, points, responses)."""
        return self.folds().residuals(self.solver)

    def point(self, position: int, reason: str) -> Point:
        values = {name: float(values[position]) for name, values in self.solver.points.items()}
        return Point(self.path.at(position), self.rss[position], values, reason, position)


@dataclass(frozen=True, eq=False)
class Point:
    """Where a fit stands, and why. `position` is None between the points of the grid."""

    path: CoefPath
    rss: Floats
    values: Mapping[str, float]
    reason: str
    position: int | None

    def __str__(self) -> str:
        return ", ".join(f"{name} = {value:.6g}" for name, value in self.values.items())
