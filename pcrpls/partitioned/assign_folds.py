"""Ways for a worker to put its rows into folds without seeing the other partitions."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Ints
from pcrpls.data.columns import value_of
from pcrpls.data.values import as_factor
from pcrpls.errors import PcrplsError
from pcrpls.partitioned.passes import over_partitions
from pcrpls.partitioned.rows import KeptRows, Selection


def together(kept: KeptRows, _: int) -> Ints:
    return np.zeros(len(kept.rows), int)


def by_column(name: str, kept: KeptRows, _: int) -> Any:
    labels = kept.scope.table.labels(name).iloc[kept.rows]
    if labels.isna().any():
        raise PcrplsError(f"column {name!r} has no fold label in row {labels.isna().idxmax()}.")
    # As text, since one file may hold as numbers the labels that another holds among words.
    return as_factor(value_of(labels, name)).texts


def at_random(count: int, seed: int, kept: KeptRows, number: int) -> Ints:
    """Equal shares within each partition, and the same ones whenever it is dealt again."""
    random = np.random.default_rng([seed, number])
    return np.asarray((random.permutation(len(kept.rows)) + random.integers(count)) % count)


def in_order(
    count: int, consecutive: bool, sizes: dict[int, int], kept: KeptRows, number: int
) -> Ints:
    """The folds that the rows would have in memory. `sizes` counts each partition's rows kept."""
    positions = sum(size for k, size in sizes.items() if k < number) + np.arange(len(kept.rows))
    if not consecutive:
        return positions % count
    size, longer = divmod(sum(sizes.values()), count)
    return np.searchsorted(np.cumsum(size + (np.arange(count) < longer)), positions, "right")


def partition_sizes(data: Any, selection: Selection) -> dict[int, int]:
    return over_partitions(data, partial(_size, selection), operator.or_, "Counting the rows") or {}


def _size(selection: Selection, part: pd.DataFrame, number: int) -> dict[int, int]:
    return {number: len(selection.of(part).rows)}
