"""A generalised linear model as a method that can be fitted to any rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.regression.families import LINKS, Response
from pcrpls.methods.regression.glm import GLMEstimate, GLMProblem, estimate
from pcrpls.methods.solver import Method


@dataclass(frozen=True)
class GLMMethod(Method):
    """`family` and `link` are R's names."""

    family: str
    link: str
    intercept: bool

    def problem_of(self, sample: Sample) -> GLMProblem:
        response = Response.of(sample.y, sample.weights)
        used = response.w > 0
        offset = np.zeros(used.sum()) if sample.offset is None else sample.offset[used]
        return GLMProblem(
            sample.x[used], self.intercept, response.at(used), offset, self.family, self.link
        )

    def fit(self, sample: Sample, scaling: Scaling) -> FittedGLM:
        return FittedGLM(estimate(self.problem_of(sample)), self.link)


class FittedGLM(NamedTuple):
    """An estimate, with the link that turns its linear predictor into a mean."""

    estimate: GLMEstimate
    link: str

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        eta = self.estimate.centred(x) @ self.estimate.coef
        with np.errstate(all="ignore"):
            return LINKS[self.link].mean(eta if offset is None else eta + offset)[:, None, None]
