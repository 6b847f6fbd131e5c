"""Lets a fit from R do what needs its folds again, if our solver repeats R's numbers."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.r.values import RValue, RVector
from pcrpls.errors import PcrplsError
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.syntax import Number, walk
from pcrpls.io.r.fields import Fields, floats
from pcrpls.io.r.language import tree
from pcrpls.methods.components.cppls import CanonicalSolver
from pcrpls.methods.solver import Solver
from pcrpls.models.components.model import PCR_ALGORITHMS, PLS_ALGORITHMS
from pcrpls.resampling.refits import training_set
from pcrpls.resampling.segments import Segments
from pcrpls.results.linear_state import LinearState, sample_of

# R's iterative algorithms stop at about this accuracy, and any other estimator is far from it.
_ALIKE = 1e-5
_METHODS = PCR_ALGORITHMS | PLS_ALGORITHMS


def with_refitting(
    state: LinearState, mvr: Fields, segments: Segments | None, held_out: Floats | None
) -> LinearState:
    """The same path, with a solver, a problem and segments as far as they repeat it.

    R does not store a call's variables, such as weights, so only a trial can tell.
    """
    frame = state.source.frame
    if frame is None:
        return state
    solver, extra = _solver(mvr, frame, len(state.path) - 1)
    sample, spread = sample_of(frame, extra), np.where(state.y_sd > 0, state.y_sd, 1)
    try:
        problem = solver.problem_of(sample, state.scaling)
        differences = solver.solve(problem).predict(frame.x) - state.path.predict(frame.x)
    except PcrplsError:
        return state
    if not (np.abs(differences) <= _ALIKE * spread).all():
        return state
    if state.scaling.scale and not np.allclose(
        problem.x_scale[problem.x_sd > 0], state.x_scale[problem.x_sd > 0]
    ):
        return state
    state = replace(state, solver=solver, problem=problem, extra=extra)
    if segments is None or held_out is None or np.isnan(held_out).any():
        return state
    training, whole = training_set(state.folds(segments), 0)
    rows = segments.span(0, 1)
    differences = solver.fit(training, state.scaling).predict(whole.x[rows])[:, 1:] - held_out[rows]
    return (
        replace(state, segments=segments) if (abs(differences) <= _ALIKE * spread).all() else state
    )


def _solver(mvr: Fields, frame: ModelFrame, ncomp: int) -> tuple[Solver, Floats | None]:
    if method := _METHODS.get(mvr.scalar("method")):
        for_missing = method.for_missing if np.isnan(frame.x).any() else None
        return (for_missing or method.solver)(ncomp), None
    lower, upper = (_limits(mvr.arguments.get(name)) for name in ("lower", "upper"))
    extra: list[Floats] = [np.ones(len(frame.y))]
    # R appends the additional responses to the model frame.
    if "Y.add" in mvr.arguments and isinstance(
        last := mvr.within("model").list.values[-1], RVector
    ):
        extra += [floats(last)] if last.values.dtype.kind != "O" else []
    return CanonicalSolver(ncomp, tuple(zip(lower, upper, strict=False))), np.column_stack(extra)


def _limits(argument: RValue) -> list[float]:
    written = [part.value for part in walk(tree(argument)) if isinstance(part, Number)]
    return [limit for limit in written if limit <= 1] or [0.5]
