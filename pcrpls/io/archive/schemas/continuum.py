"""The schemas of continuum regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcrpls.io.archive.forms import NUMBER, Array, Converted, Each, Record
from pcrpls.io.archive.schemas.linear import END, PATH, components_form, linear
from pcrpls.linalg.path import Components
from pcrpls.methods.continuum.solver import ContinuumPath, ContinuumSolver, OneFactorSolver
from pcrpls.models.continuum.results import (
    ContinuumResults,
    ContinuumState,
    OneFactorResults,
    OneFactorState,
)


def _stacked(runs: tuple[Components, ...]) -> dict[str, Any]:
    """One array for each part of all the runs, which keeps each run's columns together."""
    return {
        name: None
        if first is None
        else np.array([getattr(run, name).T for run in runs]).swapaxes(1, -1)
        for name, first in vars(runs[0]).items()
    }


def _runs(stacked: dict[str, Any]) -> tuple[Components, ...]:
    return tuple(
        Components(**{name: part[k] for name, part in stacked.items() if part is not None})
        for k in range(len(stacked["score_ss"]))
    )


_CONTINUUM = PATH.extended(
    ContinuumPath,
    gamma=Array("runs"),
    delta=Array("runs"),
    factors=Converted(components_form(dict, "runs"), _stacked, _runs),
)

_BY_GAMMA = Record(ContinuumSolver, gamma=Each(NUMBER, "runs"), ncomp=END)
_BY_DELTA = Record(OneFactorSolver, delta=Each(NUMBER, "runs"))
SCHEMAS = {
    "continuum": linear(ContinuumResults, ContinuumState, _BY_GAMMA, _CONTINUUM),
    "continuum-one-factor": linear(OneFactorResults, OneFactorState, _BY_DELTA, _CONTINUUM),
}
