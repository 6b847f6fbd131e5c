"""A Dask DataFrame, made ready for any solver that needs only cross-products."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, whole_number
from pcrpls.formula.source import ModelCall, RowCounts, Source
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.methods.solver import Solver
from pcrpls.models.options import ValidationPlan
from pcrpls.models.training import Training
from pcrpls.partitioned import assign_folds
from pcrpls.partitioned.folds import Dealer, PartitionedFolds
from pcrpls.partitioned.learner import PartitionedLearner
from pcrpls.resampling.rrandom import stream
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

    def _solve(self, solver: Solver) -> tuple[CoefPath, Floats]:
        if solver.needs_rows:
            raise PcrplsError("this method needs all the rows at once. Use plsr's default method.")
        return super()._solve(solver)

    def _validate(self, solver: Solver, rss: Floats) -> Validation | None:
        validated = len(self.parts.factors) > 1
        return self.parts.validate(solver, self.problem, rss) if validated else None


def divided(
    learner: PartitionedLearner, plan: ValidationPlan | None
) -> tuple[PartitionedFolds, str]:
    """Reduce the partitions fold by fold. Also says how a summary describes the folds."""
    design, data = learner.learned(), learner.columns(plan.columns if plan else [])
    if plan is None:
        return PartitionedFolds(data, design, learner.selection, assign_folds.together), "none"
    if learner.learns_in_folds:
        raise PcrplsError(
            "msc() learns again in every fold, which partitioned data rules out. Give its "
            "reference spectrum, as in msc(NIR, reference), or use snv()."
        )
    deal, how = _dealer(learner, plan)
    parts = PartitionedFolds(data, design, learner.selection, deal)
    if len(parts.factors) < 2:
        raise PcrplsError("validation needs 2 segments or more with rows of positive weight.")
    return parts, f"{len(parts.factors)} {how}"


def check_plan(plan: ValidationPlan) -> None:
    listed = not isinstance(plan.segments, str) and np.iterable(plan.segments)
    if plan.leave_one_out or listed or plan.stratify or plan.replicates:
        what = "leave-one-out" if plan.leave_one_out else "this way of making segments"
        raise PcrplsError(
            f"{what} needs all the rows at once, which partitioned data rules out. Use "
            'validation="CV", with segments as a count or as the name of a column of fold labels.'
        )


def _dealer(learner: PartitionedLearner, plan: ValidationPlan) -> tuple[Dealer, str]:
    if isinstance(plan.segments, str):
        return partial(assign_folds.by_column, plan.segments), f"segments by {plan.segments}"
    count, how = whole_number("segments", plan.segments, least=2), f"{plan.segment_type} segments"
    if plan.segment_type == "random":
        how += f" within partitions, seed {plan.seed!r}"
        return partial(
            assign_folds.at_random, count, int(stream(plan.seed).runif(1)[0] * 2**32)
        ), how
    sizes = assign_folds.partition_sizes(learner.columns(), learner.selection)
    return partial(assign_folds.in_order, count, plan.segment_type == "consecutive", sizes), how


def source_of(call: ModelCall, parts: PartitionedFolds) -> Source:
    used = parts.whole.nobs
    mean = 1.0 if parts.selection.weights is None else float(parts.weights.sum() / used)
    counts = RowCounts(*parts.totals.counts.tolist(), used)  # type: ignore[call-arg]
    logs = parts.totals.log_weights - used * float(np.log(mean))
    return Source(call, parts.design, counts, None, mean, logs)
