"""The steps that every linear method takes, from its keywords to a problem."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, quoted, warn
from pcrpls.formula.source import Source
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.models import partitioned
from pcrpls.models.base import Model
from pcrpls.models.options import FitOptions, ValidationPlan, check_keywords, flag
from pcrpls.models.training import Training
from pcrpls.partitioned.learner import PartitionedLearner
from pcrpls.results.state import sample_of


class LinearModel(Model):
    """A subclass's `fit` gets a `Training`, chooses its solver, and labels what comes back."""

    _scales_by_default: ClassVar[bool] = False
    # R's pls centres even if the formula has no intercept; lm and its kin do not.
    _always_centres: ClassVar[bool] = False
    _needs_predictors: ClassVar[bool] = True
    _takes_several_responses: ClassVar[bool] = True

    def _training(
        self,
        own: Mapping[str, object],
        options: FitOptions,
        plan: ValidationPlan | None,
        reserved: Collection[str] = (),
        **reading: Any,
    ) -> Training:
        """Read the data for a call with the method's `own` keywords and the shared `options`."""
        check_keywords(self._function, options, own)
        reserved = [*reserved, *(plan.columns if plan else [])]
        if is_partitioned(self._data):
            return self._partitioned(own, options, plan, reserved)
        source = self._source({**own, **options}, reserved, **reading)
        scaling = self._scaling(source, options)
        assert source.frame is not None
        sample = sample_of(source.frame)
        if plan is None:
            return Training(source, scaling, sample)
        return Training(source, scaling, sample, *plan.divide(source.frame))

    def _partitioned(
        self,
        own: Mapping[str, object],
        options: FitOptions,
        plan: ValidationPlan | None,
        reserved: Collection[str],
    ) -> Training:
        if plan is not None:
            # A method's own default of leave-one-out gives way to segments.
            asked = str(options.get("validation")).upper() == "LOO"
            plan = replace(plan, leave_one_out=asked)
            partitioned.check_plan(plan)
        learner = PartitionedLearner(
            self._formula,
            self._data,
            self._env or {},
            reserved,
            subset=self._subset,
            weights=self._weights,
            na_action=self._na_action,
        )
        parts, scheme = partitioned.divided(learner, plan)
        source = partitioned.source_of(self._call({**own, **options}), parts)
        no_rows = Sample(np.zeros((0, source.design.width)), np.zeros((0, 1)), np.zeros(0))
        scaling = self._scaling(source, options)
        return partitioned.PartitionedTraining(source, scaling, no_rows, None, scheme, parts=parts)

    def _scaling(self, source: Source, options: FitOptions) -> Scaling:
        """Check that the design suits the method, and settle its centring and scaling."""
        design = source.design
        if self._needs_predictors and not design.columns:
            raise PcrplsError(f"{self._function} needs a predictor, and the formula gives none.")
        if len(design.responses) > 1 and not self._takes_several_responses:
            raise PcrplsError(
                f"{self._function} takes one response, and the formula gives "
                f"{len(design.responses)}: {quoted(design.responses)}. Fit each of them alone."
            )
        center = flag(options, "center", design.intercept or self._always_centres)
        return Scaling(center, flag(options, "scale", self._scales_by_default))


def noted(*sentences: str) -> list[str]:
    """Warn of each thing now, and return them for the summary's notes."""
    said = [sentence for sentence in sentences if sentence]
    for sentence in said:
        warn(sentence)
    return said


def constant_columns(training: Training) -> str:
    names = [training.source.design.columns[j] for j in np.flatnonzero(training.problem.constant)]
    if len(names) > 1:
        return f"Columns {quoted(names)} are constant, so their slopes are 0."
    return f"Column {quoted(names)} is constant, so its slope is 0." if names else ""


def constant_responses(training: Training) -> str:
    problem, responses = training.problem, training.source.design.responses
    names = [responses[j] for j in np.flatnonzero(problem.y_sd == 0)]
    return (
        f"The response {quoted(names)} is constant: there is nothing to explain." if names else ""
    )


def data_notes(training: Training) -> list[str]:
    """Warn of constant columns and responses, and return the notes."""
    return noted(constant_columns(training), constant_responses(training))
