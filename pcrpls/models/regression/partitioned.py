"""The rows of a generalised linear model in a Dask DataFrame. Each iteration reads them once."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Ints
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design
from pcrpls.formula.source import RowCounts, Source
from pcrpls.linalg.sample import Sample
from pcrpls.methods.regression.glm_method import GLMMethod
from pcrpls.methods.regression.glm_problem import GLMProblem, RowTotals
from pcrpls.models.regression.generalised import check_response
from pcrpls.models.request import Request
from pcrpls.partitioned.learner import PartitionedLearner
from pcrpls.partitioned.passes import over_partitions
from pcrpls.partitioned.rows import Selection

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class PartitionReader:
    """What a worker needs to turn its partition into a problem."""

    design: Design
    selection: Selection
    method: GLMMethod
    theta: float = np.inf
    columns: Ints | None = None

    def read(self, part: pd.DataFrame) -> tuple[GLMProblem, Ints]:
        """The problem, and the counts of the rows given, selected and complete."""
        design, kept = self.design, self.selection.of(part)
        x, y = kept.matrix(design), kept.response(design)
        check_response(self.method.family, design.responses, y, kept.weights, part.index[kept.rows])
        x = x if self.columns is None else x[:, self.columns]
        sample = Sample(x, y, kept.weights, offset=design.offset(kept.values))
        counts = np.array([len(part), kept.selected, len(kept.rows)])
        return self.method.problem_of(sample).with_theta(self.theta), counts

    def survey(self, part: pd.DataFrame, _: int) -> tuple[RowTotals, Ints]:
        problem, counts = self.read(part)
        return problem.totals, counts

    def apply(self, work: Callable[[GLMProblem], T], part: pd.DataFrame, _: int) -> T | None:
        problem = self.read(part)[0]
        return work(problem) if len(problem.x) else None


@dataclass(frozen=True, eq=False)
class PartitionedProblem:
    """Stands in for a `GLMProblem`."""

    data: Any
    reader: PartitionReader
    totals: RowTotals
    intercept: bool
    family: str
    link: str

    def total(self, work: Callable[[GLMProblem], T]) -> T:
        found: T | None = over_partitions(
            self.data, partial(self.reader.apply, work), operator.add, "Fitting"
        )
        if found is None:
            raise PcrplsError("the partitions changed during the fit: now they have no rows.")
        return found

    def on_columns(self, columns: slice | Bools) -> PartitionedProblem:
        reader, totals = self.reader, replace(self.totals, x=self.totals.x[columns])
        present = np.arange(reader.design.width) if reader.columns is None else reader.columns
        return replace(self, reader=replace(reader, columns=present[columns]), totals=totals)

    def with_theta(self, theta: float) -> PartitionedProblem:
        return replace(self, reader=replace(self.reader, theta=theta))


def partitioned_rows(
    request: Request, family: str, link: str, response: Any
) -> tuple[Source, PartitionedProblem]:
    learner = PartitionedLearner(
        request.formula, request.data, request.env or {}, [], **request.rows
    )
    design, data = learner.learned(response), learner.columns()
    reader = PartitionReader(design, learner.selection, GLMMethod(family, link, design.intercept))
    found = over_partitions(data, reader.survey, _added, "Counting the rows")
    if found is None or not found[0].nobs:
        raise PcrplsError("no rows are left: none is chosen, complete and of positive weight.")
    totals, (given, selected, complete) = found[0], found[1].tolist()
    source = Source(request.call, design, RowCounts(given, selected, complete, totals.nobs), None)
    return source, PartitionedProblem(data, reader, totals, design.intercept, family, link)


def _added(first: tuple[RowTotals, Ints], second: tuple[RowTotals, Ints]) -> tuple[RowTotals, Ints]:
    return first[0] + second[0], first[1] + second[1]
