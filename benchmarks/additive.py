"""Additive models against mgcv's `bam` and `gam`, and as the rows grow."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.harness import Ratio, agree, benchmark, peak_megabytes, timed, timed_in_r
from benchmarks.workloads import additive_table
from pcrpls import gam

CUBIC = " + ".join(f's(x{j}, bs = "cr")' for j in range(1, 5))
THIN_PLATES = {
    "Four thin plate curves": "y ~ s(x1) + s(x2) + s(x3) + s(x4)",
    "Two thin plate surfaces": "y ~ s(x1, x2) + s(x3, x4)",
}
RESPONSES = {"gaussian": "y", "binomial": "b"}


def _fitted(formula: str, table: pd.DataFrame, family: str, method: str = "REML") -> Any:
    return gam(formula, table, family=family, method=method).fittedvalues


def _in_mgcv(call: str, table: pd.DataFrame, runs: int) -> tuple[float, Any]:
    return timed_in_r(call, "as.vector(fitted(fit))", "library(mgcv)", table, runs)


@benchmark
def additive() -> Iterator[Ratio]:
    table = additive_table(100_000)
    for family, response in RESPONSES.items():
        formula = f"{response} ~ {CUBIC}"
        ours, fitted = timed(partial(_fitted, formula, table, family), budget=2)
        work = f"Four cubic terms by REML, 100,000 rows, {family}"
        # bam approximates the criterion, and with discrete = TRUE the covariates too.
        for options, target, runs in ("", 4, 2), (", discrete = TRUE", 1, 4):
            theirs, expected = _in_mgcv(f"bam({formula}, {family}, data{options})", table, runs)
            agree(fitted, expected, 0.02 if options else 2e-3)
            yield Ratio(work, ours, f"bam{options}", theirs, faster=target)

    table = additive_table(1000)
    for (name, formula), method in itertools.product(THIN_PLATES.items(), ["GCV.Cp", "REML"]):
        ours, fitted = timed(partial(_fitted, formula, table, "gaussian", method), budget=1)
        theirs, expected = _in_mgcv(f'gam({formula}, data = data, method = "{method}")', table, 5)
        agree(fitted, expected, 1e-3)
        work = f"{name} by {method}, 1,000 rows"
        yield Ratio(work, ours, "mgcv's gam", theirs, faster=1)


@benchmark
def additive_growth() -> Iterator[Ratio]:
    tables = additive_table(1_000_000), additive_table(100_000)
    for family, response in RESPONSES.items():
        fits = [partial(_fitted, f"{response} ~ {CUBIC}", table, family) for table in tables]
        work = f"Four cubic terms by REML, a million rows, {family}"
        large, small = (timed(fit, budget=0, fewest=2)[0] for fit in fits)
        yield Ratio(work, large, "100,000 rows", small, at_most=15)
        large, small = map(peak_megabytes, fits)
        yield Ratio(f"{work}: memory", large, "100,000 rows", small, at_most=11, unit="MB")
