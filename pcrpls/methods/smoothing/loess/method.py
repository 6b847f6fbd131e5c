"""loess as a path over spans, which can be fitted to any rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.smoothing.loess.fit import LoessFit, LoessSettings
from pcrpls.methods.solver import Method, Parameter

SPAN = Parameter("span", "Span")
MOST_PREDICTORS = 4
MOST_ITERATIONS = 100


@dataclass(frozen=True)
class LoessMethod(Method):
    """The fields are those of `LoessSettings`, and the `columns` of x that are predictors."""

    span: tuple[float, ...]
    degree: int
    iterations: int
    direct: bool
    normalize: bool
    columns: tuple[int, ...]

    parameters = (SPAN,)

    @property
    def points(self) -> dict[str, Floats]:
        return {"span": np.array(self.span)}

    @property
    def complexity(self) -> Floats:
        return np.reciprocal(self.span)

    def fits(self, sample: Sample) -> Iterator[LoessFit]:
        """One for each span in turn, so that only one holds its kernels at a time."""
        x = sample.x[:, self.columns]
        y = sample.y[:, 0] if sample.offset is None else sample.y[:, 0] - sample.offset
        for span in self.span:
            settings = LoessSettings(
                span, self.degree, self.iterations, self.direct, self.normalize
            )
            yield LoessFit(x, y, sample.weights, settings)

    def fit(self, sample: Sample, scaling: Scaling) -> FittedLoess:
        return FittedLoess(self, sample)


@dataclass(frozen=True, eq=False)
class FittedLoess:
    """The rows that a fold keeps. They are smoothed when other rows are predicted."""

    method: LoessMethod
    sample: Sample

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        x = x[:, self.method.columns]
        try:
            values = np.column_stack([fit.predict(x) for fit in self.method.fits(self.sample)])
        except PcrplsError as error:
            raise PcrplsError(f"in a fit to {len(self.sample)} of the rows, {error}") from None
        if (unknown := np.isnan(values).any(axis=0)).any():
            raise PcrplsError(
                f"span={self.method.span[unknown.argmax()]:g} is too small for validation: the "
                "other rows do not determine the fit at a row that is left out. Use a larger "
                "span, or a lower degree."
            )
        return (values if offset is None else values + offset[:, None])[:, :, None]
