"""Times us and a peer in the same run, and holds the ratio to a target."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")

BENCHMARKS: dict[str, Callable[[], Iterator[Ratio]]] = {}


def benchmark(function: Callable[[], Iterator[Ratio]]) -> Callable[[], Iterator[Ratio]]:
    """Register a generator of ratios under its name."""
    BENCHMARKS[function.__name__] = function
    return function


@dataclass(frozen=True)
class Ratio:
    """Our figure beside a peer's. Give one target: times `faster`, or `at_most` times as much.

    `plus` is added to the second kind, for the fixed work that small data cannot repay.
    """

    work: str
    ours: float
    peer: str
    theirs: float
    faster: float | None = None
    at_most: float | None = None
    unit: str = "s"
    plus: float = 0.0

    @property
    def met(self) -> bool:
        if self.at_most is not None:
            return self.ours <= self.at_most * self.theirs + self.plus
        return self.theirs >= (self.faster or 0) * self.ours

    def cells(self) -> list[str]:
        if self.at_most is None and self.ours < self.theirs:
            ratio = f"{self.theirs / self.ours:.1f}x faster"
        else:
            ratio = f"{self.ours / self.theirs:.2f} times"
        figures = f"{self.ours:.3g} {self.unit}", f"{self.peer}: {self.theirs:.3g} {self.unit}"
        if self.at_most is None and self.faster is None:
            return [self.work, *figures, ratio, "none", ""]
        target = f"{self.faster:g}x" if self.faster else f"at most {self.at_most:g}"
        target += f", plus {1000 * self.plus:g} ms" if self.plus else ""
        return [self.work, *figures, ratio, target, "met" if self.met else "**missed**"]


def timed(work: Callable[[], T], budget: float = 3.0, fewest: int = 2) -> tuple[float, T]:
    """The least time of several runs, and the answer. The first may compile, so two by default."""
    times: list[float] = []
    while len(times) < fewest or (sum(times) < budget and len(times) < 50):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most memory that the work holds at once, on top of what was there before."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def agree(ours: Any, theirs: Any, tolerance: float = 1e-8) -> None:
    """Stop unless the answers agree, relative to the largest value."""
    ours, theirs = np.squeeze(np.asarray(ours, float)), np.squeeze(np.asarray(theirs, float))
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def timed_in_r(
    work: str, answer: str, setup: str = "", data: pd.DataFrame | None = None, runs: int = 2
) -> tuple[float, Any]:
    """The least time of `fit <- work` in R, and the value of `answer`. The table is `data`."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("This benchmark needs R. Run `make bench`, or set RSCRIPT.")
    with tempfile.TemporaryDirectory() as folder:
        if data is not None and (data.dtypes == np.float64).all():
            # R takes minutes over a wide CSV file.
            data.to_numpy().T.tofile(Path(folder, "data"))
            Path(folder, "names").write_text("".join(f"{name}\n" for name in data))
            values = f'matrix(readBin("data", "double", {data.size}), {len(data)})'
            setup = f'data <- setNames(as.data.frame({values}), readLines("names"))\n{setup}'
        elif data is not None:
            data.to_csv(Path(folder, "data.csv"), index=False)
            setup = f'data <- read.csv("data.csv", stringsAsFactors = TRUE)\n{setup}'
        script = f"""{setup}
            times <- numeric({runs})
            for (run in seq_along(times)) {{
              start <- Sys.time()
              fit <- {{ {work} }}
              times[run] <- as.numeric(Sys.time() - start, units = "secs")
            }}
            jsonlite::write_json(list(min(times), {answer}), "out.json", digits = NA)"""
        Path(folder, "run.R").write_text(script)
        subprocess.run([rscript, "run.R"], cwd=folder, check=True, capture_output=True)
        (seconds,), value = json.loads(Path(folder, "out.json").read_text())
    return seconds, value
