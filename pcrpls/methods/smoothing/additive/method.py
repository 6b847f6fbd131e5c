"""An additive model from rows to its coefficients, and their predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import triangle
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.linalg.threads import one_blas_thread
from pcrpls.methods.regression.families import FAMILIES, LINKS, Response
from pcrpls.methods.smoothing.additive import model_matrix
from pcrpls.methods.smoothing.additive.criteria import GCV, REML, UBRE, Criterion
from pcrpls.methods.smoothing.additive.fitting import PenalisedRows, inverse_root
from pcrpls.methods.smoothing.additive.likelihood import AdditiveLikelihood
from pcrpls.methods.smoothing.additive.search import Trial, choose
from pcrpls.methods.smoothing.additive.terms import CentredSmooth, SmoothTerm
from pcrpls.methods.solver import Method

METHODS = "GCV.Cp", "REML"
# Up to this many columns the products are small, and threads would mostly wait for each other.
_NARROW = 256
_WEIGHT_RATIO = 1e10


@dataclass(frozen=True, eq=False)
class AdditivePredictor:
    """Coefficients, and the columns that they belong to: the intercept, `parametric`, `smooths`.

    `root @ root.T` is their posterior covariance at a scale of 1.
    An aliased coefficient has 0 in both.
    """

    intercept: bool
    parametric: tuple[int, ...]
    smooths: tuple[CentredSmooth, ...]
    link: str
    coef: Floats
    root: Floats

    @cached_property
    def slices(self) -> list[slice]:
        """The coefficients of each smooth."""
        stops = np.cumsum([self.intercept + len(self.parametric), *(s.size for s in self.smooths)])
        return [slice(*pair) for pair in zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True)]

    def linear(self, x: Floats, offset: Floats | None = None) -> Floats:
        """The linear predictor. Like all below, it is NaN in a row with a missing value."""
        eta, first = np.full(len(x), np.nan), int(self.intercept)
        slopes = self.coef[first : first + len(self.parametric)]
        for rows, part in self._complete(x):
            total = self.coef[:first].sum() + part[:, list(self.parametric)] @ slopes
            for smooth, own in zip(self.smooths, self.slices, strict=True):
                total += smooth.effect(part, self.coef[own])
            eta[rows] = total
        return eta if offset is None else eta + offset

    def standard_error(self, x: Floats) -> Floats:
        """That of the linear predictor, at a scale of 1."""
        se = np.full(len(x), np.nan)
        for rows, part in self._complete(x):
            se[rows] = np.linalg.norm(self._columns(part) @ self.root, axis=1)
        return se

    def terms(self, x: Floats, places: Sequence[slice]) -> tuple[Floats, Floats]:
        """The parts (rows, terms) of these coefficients, and their unscaled standard errors."""
        effects, se = np.full((2, len(x), len(places)), np.nan)
        roots = [triangle(self.root[own].T).T for own in places]
        for rows, part in self._complete(x):
            columns = self._columns(part)
            for j, (own, root) in enumerate(zip(places, roots, strict=True)):
                effects[rows, j] = columns[:, own] @ self.coef[own]
                se[rows, j] = np.linalg.norm(columns[:, own] @ root, axis=1)
        return effects, se

    def _complete(self, x: Floats) -> Iterator[tuple[slice | Ints, Floats]]:
        """The complete rows, some at a time."""
        for cut in row_blocks(len(x), len(self.coef), 2**19):
            missing = np.isnan(x[cut]).any(axis=1)
            rows = cut.start + np.flatnonzero(~missing) if missing.any() else cut
            yield rows, x[rows]

    def _columns(self, x: Floats) -> Floats:
        plain = [np.ones((len(x), int(self.intercept))), x[:, list(self.parametric)]]
        return np.hstack([*plain, *(smooth.columns(x) for smooth in self.smooths)])

    def predict(self, x: Floats, offset: Floats | None = None) -> Floats:
        """The means (rows, 1, 1)."""
        with np.errstate(all="ignore"):
            return LINKS[self.link].mean(self.linear(x, offset))[:, None, None]


class AdditiveFit(NamedTuple):
    """The `best` trial of the search, and what it ran on. `x` has the rows of positive weight."""

    x: Floats
    matrix: model_matrix.ModelMatrix
    rows: PenalisedRows
    criterion: Criterion
    best: Trial
    predictor: AdditivePredictor


@dataclass(frozen=True, eq=False)
class Additive(Method):
    """The model. `draw` picks the knots of a thin plate spline from many points, as R does."""

    terms: tuple[SmoothTerm, ...]
    intercept: bool
    family: str
    link: str
    method: str
    draw: Callable[[int, int], Ints]

    def fit(self, sample: Sample, scaling: Scaling) -> AdditivePredictor:
        """Each fold learns its own bases, and chooses its own smoothing parameters."""
        try:
            return self.search(sample).predictor
        except PcrplsError as error:
            raise PcrplsError(f"a part of the rows cannot be fitted alone: {error}") from None

    def search(self, sample: Sample) -> AdditiveFit:
        x, response = sample.x, Response.of(sample.y, sample.weights)
        offset = np.zeros(len(x)) if sample.offset is None else sample.offset
        if not (used := response.w > 0).all():
            x, response, offset = x[used], response.at(used), offset[used]
        if not len(x):
            raise PcrplsError("no row has any successes or failures, so there is nothing to fit.")
        if (largest := response.w.max()) > _WEIGHT_RATIO * (usual := np.median(response.w)):
            raise PcrplsError(
                f"the weight {largest:g} is more than {_WEIGHT_RATIO:g} times the median, "
                f"{usual:g}, so the other rows would be lost in rounding. Give it a smaller one."
            )
        with one_blas_thread():
            matrix = model_matrix.build(x, response.w, self.terms, self.intercept, self.draw)
        likelihood = AdditiveLikelihood(response, self.family, self.link)
        rows = PenalisedRows(matrix.columns, likelihood, offset)
        criterion: Criterion = REML(likelihood, matrix.log_volume)
        if self.method != "REML":
            criterion = (GCV if FAMILIES[self.family].free_dispersion else UBRE)(likelihood)
        with one_blas_thread() if len(matrix.owner) <= _NARROW else nullcontext():
            best = choose(rows, criterion, matrix.penalties, matrix.sp)
        predictor = AdditivePredictor(
            self.intercept,
            tuple(model_matrix.parametric_columns(x.shape[1], self.terms)),
            matrix.smooths,
            self.link,
            matrix.to_coef @ best.solution.coef,
            matrix.to_coef @ inverse_root(best.solution.expected.factor),
        )
        return AdditiveFit(x, matrix, rows, criterion, best, predictor)
