"""The state of a classifier on PLS scores."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats, Ints, row_blocks
from pcrpls.errors import PcrplsError
from pcrpls.formula.source import Source
from pcrpls.linalg.path import CoefPath
from pcrpls.methods.classes.plsda import Classifier, DiscriminantPLS
from pcrpls.models.classes.confusion import (
    BALANCED_ERROR,
    ERROR_RATE,
    assigned,
    class_figures,
    confusions,
)
from pcrpls.models.components.state import ComponentState, PLSState
from pcrpls.resampling.many_responses import held_out_for_each
from pcrpls.resampling.permutation import ShuffledErrors
from pcrpls.resampling.validation import Loss
from pcrpls.results.merit import Figures
from pcrpls.results.state import State


@dataclass(frozen=True, eq=False)
class ClassState(State):
    """Predictions are the classes' codes, and `held_out` has their discriminants.

    `path` and the four fields after it are those of the `regression` of the indicators. The
    confusion tables (points, classes, classes) are kept, so that the summary needs no rows.
    """

    score_name = "1 - cross-validated balanced error"

    classifier: DiscriminantPLS
    path: CoefPath
    rss: Floats
    x_sd: Floats
    y_sd: Floats
    x_ss: float
    _: KW_ONLY
    training_confusion: Ints
    held_out_confusion: Ints | None = None

    @property
    def method(self) -> DiscriminantPLS:
        return self.classifier

    @property
    def losses(self) -> tuple[Loss, ...]:
        return BALANCED_ERROR, ERROR_RATE

    @property
    def fitted_path(self) -> Classifier:
        return Classifier(self.classifier, self.path, self.scaling.divisors(self.x_sd), self.nobs)

    @property
    def position(self) -> int:
        return self.point.position or 0

    @cached_property
    def regression(self) -> ComponentState:
        """The components, as a fit of their own. It names no response, so it judges X alone."""
        return self.pls_state(self.point.position)

    def pls_state(self, ncomp: int | None) -> PLSState:
        found = self.path, self.rss, self.x_sd, self.y_sd, self.x_ss
        return PLSState(
            self._source_of_indicators(),
            self.classifier.solver,
            *found,
            scaling=self.scaling,
            point=replace(self.point, position=ncomp),
            segments=self.segments,
        )

    def _source_of_indicators(self) -> Source:
        design, frame = replace(self.design, outcome=None, classes=None), self.source.frame
        frame = frame and replace(frame, design=design, y=self.classifier.indicators(frame.y))
        return replace(self.source, design=design, frame=frame)

    # Classes.

    @property
    def classes(self) -> pd.Index:
        return pd.Index(self.design.classes or ())

    def labels(self, codes: Floats) -> pd.Categorical[Any]:
        return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), self.classes)

    def label_rows(self, codes: Floats, index: pd.Index) -> pd.Series:
        return pd.Series(self.labels(codes[:, 0]), index, name=self.responses[0])

    def discriminants(self, x: Floats) -> Floats:
        """At the current point, (rows, classes)."""
        found, fitted = np.empty((len(x), len(self.classes))), self.fitted_path
        for rows in row_blocks(len(x), x.shape[1] + found.shape[1] * len(self.index)):
            found[rows] = fitted.predict(x[rows])[:, self.position]
        return found

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        return assigned(self.discriminants(x))

    @property
    def has_probabilities(self) -> bool:
        return self.classifier.rule == "lda"

    def probabilities(self, newdata: Any) -> pd.DataFrame:
        if not self.has_probabilities:
            raise PcrplsError(
                f"the rule {self.classifier.rule!r} gives classes, but no probabilities. "
                'For those, use plsda with rule="lda".'
            )
        rows = self.rows(newdata)
        found = scipy.special.softmax(self.discriminants(rows.x), axis=1)
        return pd.DataFrame(found, rows.index, self.classes)

    @property
    def class_params(self) -> Floats:
        """The intercept and slopes (params, classes) of the indicators."""
        found, complete = self.regression.estimates, self.classifier.every_class
        return np.vstack([complete(found[:1], 1), complete(found[1:])])

    @property
    def param_names(self) -> list[str]:
        return self.regression.param_names

    @property
    def estimates(self) -> Floats:
        """Those of the second of two classes. More classes have no one column to compare."""
        return self.regression.estimates if len(self.classes) == 2 else super().estimates

    def glance_values(self) -> dict[str, Any]:
        figures = class_figures(self.training_confusion[self.position], self.nobs)
        found = {"error": figures["error"], "balanced.error": figures["balanced_error"]}
        if self.validation is not None:
            found["cv.balanced.error"] = self.validation.mean[self.position]
        return found

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        found = self.discriminants(self.frame.x if newdata is None else self.rows(newdata).x)
        columns: dict[str, Any] = {".fitted": self.labels(assigned(found)[:, 0])}
        if self.has_probabilities:
            names = (f".prob.{name}" for name in self.classes)
            columns |= zip(names, scipy.special.softmax(found, axis=1).T, strict=True)
        return columns

    # Errors.

    def merit(self, y: Floats, predicted: Floats, weights: Floats) -> Figures:
        return class_figures(self._tabulated(y, predicted, weights), int(np.count_nonzero(weights)))

    def merit_without_rows(self) -> dict[str, Figures]:
        tables = {"calibration": self.training_confusion, "validation": self.held_out_confusion}
        known = {} if "weights" in self.source.call.options else tables
        return {
            name: class_figures(table[self.position], self.nobs)
            for name, table in known.items()
            if table is not None
        }

    def test_errors(self, testdata: Any) -> Floats:
        return np.abs(np.sign(self.design.response(testdata) - self.predictions(testdata)[0]))

    def confusion(self, test: Any) -> tuple[Ints, str]:
        """The table of the test rows, or else of the most telling own ones; and which they are."""
        if test is None:
            if self.held_out_confusion is None:
                return self.training_confusion[self.position], "training rows"
            return self.held_out_confusion[self.position], "cross-validated"
        y, predicted = self.design.response(test), self.predictions(test)[0]
        if not (complete := ~np.isnan(y + predicted)[:, 0]).any():
            raise PcrplsError("the test data has no row with the class and every predictor.")
        table = self._tabulated(y[complete], predicted[complete], np.ones(complete.sum()))
        return table.astype(int), "test rows"

    def _tabulated(self, y: Floats, predicted: Floats, weights: Floats) -> Floats:
        count = len(self.classes)
        cells = (y * count + predicted)[:, 0].astype(int)
        return np.bincount(cells, weights, count**2).reshape(count, count).astype(float)

    # The validation.

    def _held_out_for(self, codes: Floats) -> Floats:
        """The discriminants (rows, sets, points, classes) for each of `codes` (sets, rows, 1)."""
        method = self.classifier
        y = method.indicators(codes)
        return held_out_for_each(self.folds(), method.solver, y, method.discriminants)

    @property
    def held_out(self) -> Floats:
        if "held out" not in self.cache:
            self.cache["held out"] = self._held_out_for(self.frame.y[None])[:, 0]
        return np.asarray(self.cache["held out"])

    @property
    def held_out_here(self) -> Floats:
        return assigned(self.held_out[:, self.position])

    def cross_validated(self, method: Any = None) -> Self:
        found = self.held_out
        state = replace(self, held_out_confusion=confusions(self.sample, found))
        state = state.scored_by(self.sample, found)
        state.cache["held out"] = found
        return state

    @property
    def held_out_score(self) -> float:
        return float(1 - self.validated("this").mean[self.position, 0])

    def quick_shuffles(self, orders: Ints) -> ShuffledErrors:
        sample, segments, y = self.sample, self.folds().segments, self.frame.y[orders]
        losses = [
            BALANCED_ERROR.by_fold(replace(sample, y=own), found, segments)
            for own, found in zip(y, self._held_out_for(y).swapaxes(0, 1), strict=True)
        ]
        errors = np.array([each.loss for each in losses])
        return ShuffledErrors(errors, 1 - errors, losses.__getitem__)


class PLSDAState(ClassState):
    """PLS discriminant analysis."""

    title = "Partial least squares discriminant analysis"
