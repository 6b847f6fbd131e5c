"""Logistic regression on a table of numbers and a factor, against R's glm."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.harness import Ratio, agree, benchmark, timed, timed_in_r
from benchmarks.workloads import mixed_table
from pcrpls import glm


def _printed(table: pd.DataFrame) -> Any:
    fit = glm("y ~ .", table, family="binomial")
    fit.summary().as_text()
    return fit


@benchmark
def logistic() -> Iterator[Ratio]:
    for rows, runs in (100_000, 3), (200_000, 1):
        table = mixed_table(rows)
        ours, fit = timed(partial(_printed, table), budget=1.5)
        # The levels are text, which R would read as numbers and so sort in another order.
        theirs, expected = timed_in_r(
            "glm(y ~ ., binomial, data)",
            "unname(coef(summary(fit))[, 1:2])",
            setup="data$g <- factor(as.character(data$g))",
            data=table,
            runs=runs,
        )
        agree(pd.concat([fit.params, fit.bse], axis=1), expected)
        yield Ratio(f"Logistic glm, {rows:,} x 50", ours, "R's glm", theirs, faster=3)
