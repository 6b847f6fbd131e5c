"""The plain data behind a generalised linear model's results."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.methods.regression.families import Response
from pcrpls.methods.regression.glm import GLMEstimate, GLMProblem


@dataclass(frozen=True, eq=False)
class GLMFit:
    """The plain data behind the result. `family` and `link` are R's names."""

    source: Source
    family: str
    link: str
    estimate: GLMEstimate
    null_deviance: float
    log_likelihood: float
    notes: tuple[str, ...] = ()


def problem_of(frame: ModelFrame, family: str, link: str) -> GLMProblem:
    response = Response.of(frame.y, frame.weights)
    used = response.w > 0
    offset = np.zeros(used.sum()) if frame.offset is None else frame.offset[used]
    return GLMProblem(
        frame.x[used], frame.design.intercept, response.at(used), offset, family, link
    )
