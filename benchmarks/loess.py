"""loess against R, and as the rows grow."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

import pcrpls
from benchmarks.harness import Ratio, agree, benchmark, peak_megabytes, timed, timed_in_r
from benchmarks.workloads import noisy_curve


def _fitted(table: pd.DataFrame, **keywords: Any) -> Any:
    return pcrpls.loess("y ~ x", table, **keywords).fittedvalues


@benchmark
def loess() -> Iterator[Ratio]:
    table = noisy_curve(20_000)
    ours, fitted = timed(partial(_fitted, table))
    for peer, extra, target in [
        ("R", "", 20),
        ('R, trace.hat = "approximate"', ', trace.hat = "approximate"', None),
    ]:
        theirs, expected = timed_in_r(
            f"loess(y ~ x, data{extra})", "fitted(fit)", data=table, runs=3
        )
        agree(fitted, expected, 1e-9)
        yield Ratio("loess, 20,000 points", ours, peer, theirs, faster=target)
    table = noisy_curve(5_000)
    ours, fitted = timed(partial(_fitted, table, surface="direct"))
    theirs, expected = timed_in_r(
        'loess(y ~ x, data, surface = "direct")', "fitted(fit)", data=table
    )
    agree(fitted, expected, 1e-9)
    yield Ratio("loess, direct, 5,000 points", ours, "R", theirs)


@benchmark
def loess_growth() -> Iterator[Ratio]:
    works = [partial(_fitted, noisy_curve(rows)) for rows in (1_000_000, 100_000)]
    large, small = (timed(work, budget=0, fewest=7)[0] for work in works)
    yield Ratio("loess, a million points", large, "100,000 points", small, at_most=15)
    large, small = map(peak_megabytes, works)
    work = "loess, a million points: peak memory"
    yield Ratio(work, large, "100,000 points", small, at_most=11, unit="MB")
