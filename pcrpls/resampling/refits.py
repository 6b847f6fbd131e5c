"""Each fold's whole fit beside the rows that it did not see, for more than their errors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.solver import Method, Solver
from pcrpls.progress import with_progress
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.together import unreduced_fit


class HeldOut(NamedTuple):
    """A fold's problem and path, and its held-out rows of positive weight."""

    problem: Problem
    path: CoefPath
    rows: Sample


def training_set(folds: Folds, k: int) -> tuple[Sample, Sample]:
    """The training rows of fold k, and all rows as that fold builds them."""
    train = folds.segments.without(k)
    whole = replace(folds.sample, x=folds.relearn(train)) if folds.relearn else folds.sample
    return whole.take(train), whole


def held_out_predictions(folds: Folds, method: Method) -> Floats:
    """Each row's prediction (rows, points, outputs) by the fold that left it out."""
    parts, count = [], len(folds.segments)
    for k, rows in with_progress(enumerate(folds.segments), "Cross-validating", count):
        training, whole = training_set(folds, k)
        held = whole.take(rows)
        parts.append(method.fit(training, folds.scaling).predict(held.x, held.offset))
    return np.concatenate(parts)[np.argsort(folds.segments.rows)]


def refits(folds: Folds, solver: Solver) -> Iterator[HeldOut]:
    """Fit every fold that leaves out some weight. Held-out weights have mean 1 over all folds."""
    weights, count = folds.sample.unit_weights, len(folds.segments)
    for k, rows in with_progress(enumerate(folds.segments), "Refitting the folds", count):
        if weights[rows].any():
            training, whole = training_set(folds, k)
            held = replace(whole, weights=weights).take(rows[np.flatnonzero(weights[rows])])
            if found := unreduced_fit(training, folds.scaling, solver):
                yield HeldOut(Problem.unreduced(training, folds.scaling), found.path, held)
            else:
                problem = solver.problem_of(training, folds.scaling)
                yield HeldOut(problem, solver.solve(problem), held)
