"""A Dask DataFrame, made ready for any solver that needs only cross-products."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, whole_number
from pcrpls.formula.learn import Response
from pcrpls.formula.source import ModelCall, RowCounts, Source
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.solver import Solver
from pcrpls.models.options import ValidationPlan
from pcrpls.models.training import Training
from pcrpls.partitioned import assign_folds
from pcrpls.partitioned.folds import FoldAssigner, PartitionedFolds
from pcrpls.partitioned.learner import PartitionedLearner
from pcrpls.resampling.rrandom import stream
from pcrpls.resampling.segments import Scheme
from pcrpls.resampling.validation import Validation


@dataclass(frozen=True, eq=False)
class PartitionedTraining(Training):
    """Stands in for rows in memory. Its `sample` is empty: the `parts` hold all that is known."""

    parts: PartitionedFolds = field(kw_only=True)

    @cached_property
    def problem(self) -> Problem:
        return self.parts.problem(self.scaling)

    @property
    def fewest_rows(self) -> int:
        sizes = [factor.nobs for factor in self.parts.factors]
        return sum(sizes) - max(sizes) * (len(sizes) > 1)

    def unreduced_fit(self, solver: Solver) -> None:
        """The rows were reduced as they were read."""

    def _validate(self, solver: Solver, rss: Floats) -> Validation | None:
        validated = len(self.parts.factors) > 1
        return self.parts.validate(solver, self.problem, rss) if validated else None


def training(
    call: ModelCall,
    data: Any,
    env: Any,
    rows: Mapping[str, Any],
    plan: ValidationPlan | None,
    options: Mapping[str, Any],
    response: Response = "numbers",
) -> Training:
    if plan is not None:
        # A method's own default of leave-one-out gives way to segments.
        plan = replace(plan, leave_one_out=str(options.get("validation")).upper() == "LOO")
        check_plan(plan)
    reserved, ignore = plan.columns if plan else [], response == "ignored"
    learner = PartitionedLearner(
        call.formula, data, env or {}, reserved, **rows, ignore_response=ignore
    )
    parts, scheme = divided(learner, plan, response)
    no_rows = Sample(np.zeros((0, parts.design.width)), np.zeros((0, 1)), np.zeros(0))
    return PartitionedTraining(
        source_of(call, parts), Scaling(), no_rows, None, scheme, parts=parts
    )


def divided(
    learner: PartitionedLearner, plan: ValidationPlan | None, response: Response = "numbers"
) -> tuple[PartitionedFolds, Scheme]:
    """Reduce the partitions fold by fold. Also says how the folds were made."""
    design, data = learner.learned(response), learner.columns(plan.columns if plan else [])
    if plan is None:
        return PartitionedFolds(data, design, learner.selection, assign_folds.together), Scheme()
    learner.check_folds()
    assign, how = _assigner(learner, plan)
    parts = PartitionedFolds(data, design, learner.selection, assign)
    if len(parts.factors) < 2:
        raise PcrplsError("validation needs 2 segments or more with rows of positive weight.")
    return parts, replace(how, count=len(parts.factors))


def check_plan(plan: ValidationPlan) -> None:
    listed = plan.are_given and not isinstance(plan.segments, str)
    if plan.leave_one_out or listed or plan.stratify or plan.replicates:
        what = "leave-one-out" if plan.leave_one_out else "this way of making segments"
        raise PcrplsError(
            f"{what} needs all the rows at once, which partitioned data rules out. Use "
            'validation="CV", with segments as a count or as the name of a column of fold labels.'
        )


def _assigner(learner: PartitionedLearner, plan: ValidationPlan) -> tuple[FoldAssigner, Scheme]:
    if isinstance(plan.segments, str):
        scheme = Scheme("column", column=plan.segments)
        return partial(assign_folds.by_column, plan.segments), scheme
    count, how = whole_number("segments", plan.segments, least=2), Scheme(plan.segment_type)
    if plan.segment_type == "random":
        how = replace(how, seed=plan.recorded_seed, within_partitions=True)
        seed = int(stream(plan.seed).runif(1)[0] * 2**32)
        return partial(assign_folds.at_random, count, seed), how
    sizes = assign_folds.partition_sizes(learner.columns(), learner.selection)
    return partial(assign_folds.in_order, count, plan.segment_type == "consecutive", sizes), how


def source_of(call: ModelCall, parts: PartitionedFolds) -> Source:
    used = parts.whole.nobs
    mean = 1.0 if parts.selection.weights is None else float(parts.weights.sum() / used)
    counts = RowCounts(*parts.totals.counts.tolist(), used)  # type: ignore[call-arg]
    logs = parts.totals.log_weights - used * float(np.log(mean))
    return Source(call, parts.design, counts, None, mean, logs)
