"""From a call to a fitted and validated classifier."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from pcrpls.errors import PcrplsError
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.linalg.sample import Sample
from pcrpls.methods.classes.plsda import Classifier, DiscriminantPLS
from pcrpls.models.classes.confusion import confusions
from pcrpls.models.classes.state import ClassState
from pcrpls.models.components.model import ComponentCount, component_count
from pcrpls.models.components.state import PLSState
from pcrpls.models.options import ValidationPlan, scaling_of
from pcrpls.models.request import Request
from pcrpls.models.training import Training, constant_columns, noted
from pcrpls.resampling.segments import Scheme, Segments
from pcrpls.results.linear_state import sample_of

AnyClasses = TypeVar("AnyClasses", bound=ClassState)

_MOST_CLASSES = 500


def plan_unless_declined(request: Request) -> ValidationPlan | None:
    """Cross-validation is the default even at a fixed size, since training errors mislead."""
    asked = request.options.get("validation")
    return request.plan(None if isinstance(asked, str) and asked.casefold() == "none" else "CV")


@dataclass(frozen=True, eq=False)
class ClassTraining:
    """The rows with their classes' codes, and the same as a `regression` of the indicators."""

    sample: Sample
    regression: Training

    @classmethod
    def of(cls, request: Request, source: Source, plan: ValidationPlan | None) -> ClassTraining:
        frame, design = source.frame, source.design
        assert frame is not None
        if not design.columns:
            raise PcrplsError(f"{request.function} needs a predictor, and the formula gives none.")
        if design.offsets:
            raise PcrplsError("an offset has no meaning for classes. Take it out of the formula.")
        sample, names = sample_of(frame), design.classes or ()
        if len(names) > _MOST_CLASSES:
            raise PcrplsError(
                f"{design.responses[0]!r} has {len(names)} classes, and at most {_MOST_CLASSES} "
                "are taken. If it is a measurement, use plsr."
            )
        segments, scheme = (None, Scheme()) if plan is None else _stratified(plan, frame)
        _check_classes(sample, segments, names, design.responses[0])
        y = DiscriminantPLS(0, len(names)).indicators(sample.y)
        scaling = scaling_of(request.options, center=True, scale=False)
        return cls(sample, Training(source, scaling, replace(sample, y=y), segments, scheme))

    def fit(
        self, kind: type[AnyClasses], method: DiscriminantPLS, asked: ComponentCount
    ) -> AnyClasses:
        """Fit the path as far as `asked`, and validate it. The caller says where it stands."""
        training = self.regression
        alone = replace(training, segments=None)
        found = alone.unreduced_fit(replace(method, ncomp=asked.end or 0).solver)
        notes = noted(constant_columns(alone, found))
        count, about_count = component_count(training, asked, exist=found is not None)
        method = replace(method, ncomp=count)
        fit = alone.fit(PLSState, method.solver, found=found)
        fitted = Classifier(method, fit.path, fit.x_scale, fit.nobs).predict(self.sample.x)
        state = kind(
            training.source,
            method,
            *(fit.path, fit.rss, fit.x_sd, fit.y_sd, fit.x_ss),
            training_confusion=confusions(self.sample, fitted),
            notes=(*notes, *about_count),
            scaling=training.scaling,
            scheme=training.scheme,
            segments=training.segments,
        )
        return state if state.segments is None else state.cross_validated()


def _stratified(plan: ValidationPlan, frame: ModelFrame) -> tuple[Segments, Scheme]:
    """Give every segment its share of each class, unless the call says how to make them."""
    if not (plan.leave_one_out or plan.are_given or plan.stratify):
        # Replicates that differ in class cannot be dealt by class. Any other fault recurs below.
        with suppress(PcrplsError):
            return replace(plan, stratify=frame.design.responses[0]).divide(frame)
    return plan.divide(frame)


def _check_classes(
    sample: Sample, segments: Segments | None, names: Sequence[object], response: str
) -> None:
    for code, name in enumerate(names):
        own = (sample.y[:, 0] == code) & (sample.weights > 0)
        if not own.any():
            raise PcrplsError(
                f"class {name!r} of {response!r} has only rows of weight zero. Leave them out "
                "with subset."
            )
        if segments is not None and not np.ptp(segments.labels[own]):
            rows = "has only one row" if own.sum() == 1 else "has all its rows in one segment"
            raise PcrplsError(
                f"class {name!r} of {response!r} {rows}, so one fold has none to learn from. "
                'Leave the class out, join it to another, or fit with validation="none" and no '
                "keyword that asks for segments, such as replicates or max_ncomp."
            )
