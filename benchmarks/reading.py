"""A plain CSV file, beside pandas, which neither checks its layout nor reads its dates."""

import csv
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Ratio, agree, benchmark, timed
from benchmarks.workloads import latent_table
from pcrpls import read_table


def _with_labels(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return latent_table(rows, 4).assign(
        sample=[f"s{k}" for k in range(rows)],
        site=rng.choice(["north", "south", "west, upper"], rows),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, rows), "D"),
    )


@benchmark
def reading() -> Iterator[Ratio]:
    as_in_r = {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\r\n"}
    cases = [
        ("1,000,000 x 4, to 4 decimals", latent_table(1_000_000, 3).round(4), {}),
        ("200,000 x 11", latent_table(200_000, 10), {}),
        ("1,000 x 1,001", latent_table(1_000, 1_000), {}),
        ("100 x 20,001", latent_table(100, 20_000), {}),
        ("300,000 x 8, with quoted labels and dates", _with_labels(300_000), as_in_r),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for work, table, form in cases:
            table.to_csv(path, index=False, **form)
            ours, read = timed(partial(read_table, path), budget=1)
            theirs, expected = timed(partial(pd.read_csv, path), budget=1)
            agree(read.select_dtypes(float), expected.select_dtypes(float), 1e-14)
            yield Ratio(f"Reading a CSV file, {work}", ours, "pandas", theirs, at_most=3)
