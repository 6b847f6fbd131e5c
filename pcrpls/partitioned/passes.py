"""One pass over the partitions: a summary of each, merged in a tree."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

import pandas as pd

from pcrpls.errors import PcrplsError
from pcrpls.progress import Progress

T = TypeVar("T")

_BRANCHES = 4


def over_partitions(
    data: Any, summarise: Callable[[pd.DataFrame, int], T], merge: Callable[[T, T], T], task: str
) -> T | None:
    """Merge, in order, the summaries of the partitions that have rows; None if none has.

    `summarise` also gets the partition's number. Both functions must give the same answer when
    they are run again, which is how Dask makes up for a lost worker.
    """
    import dask

    leaf = dask.delayed(partial(_unless_empty, summarise), name="summarise")
    branch = dask.delayed(partial(_merged, merge), name="merge")
    level = leaves = [leaf(part, number) for number, part in enumerate(_partitions(data))]
    while len(level) > 1:
        level = [branch(*level[k : k + _BRANCHES]) for k in range(0, len(level), _BRANCHES)]
    with Progress(task, len(leaves)) as progress:
        total: T | None = _computed(level[0], leaves, progress)
    return total


def _partitions(data: Any) -> Any:
    """Dask's optimiser is what leaves unused columns on disk, so it is tried first."""
    try:
        return data.to_delayed()
    except (KeyError, ValueError):
        # It fails on a selection of columns from what `categorize` returns.
        return data.to_delayed(optimize_graph=False)


def _unless_empty(
    summarise: Callable[[pd.DataFrame, int], T], part: pd.DataFrame, number: int
) -> T | None:
    try:
        return summarise(part, number) if len(part) else None
    except PcrplsError as error:
        # Each partition may number its rows from 0, so a row's label alone does not find it.
        raise PcrplsError(f"{part.attrs.get('file', f'partition {number}')}: {error}") from None


def _merged(merge: Callable[[T, T], T], *summaries: T | None) -> T | None:
    present = [summary for summary in summaries if summary is not None]
    return reduce(merge, present) if present else None


def _computed(total: Any, leaves: Sequence[Any], progress: Progress) -> Any:
    import dask
    from dask.callbacks import Callback

    client = getattr(dask.base.get_scheduler(), "__self__", None)
    if client is None:
        keys = {leaf.key for leaf in leaves}
        with Callback(posttask=lambda key, *_: progress.advance(key in keys)):
            return total.compute()
    # Waiting on the leaves themselves would keep every one of them in the workers' memory.
    future, *ticks = client.compute([total, *(dask.delayed(bool)(leaf) for leaf in leaves)])
    for _ in sys.modules["distributed"].as_completed(ticks, loop=client.loop):
        progress.advance()
    return future.result()


def lazily(
    function: Callable[[pd.DataFrame], Any],
    data: Any,
    names: Sequence[Any],
    as_table: bool = False,
    dtype: Any = float,
) -> Any:
    """Apply a function of rows to each partition, when asked: a Series for one name, by default."""
    empty = pd.DataFrame(index=data._meta.index, columns=list(names)).astype(dtype)
    return data.map_partitions(
        function, meta=empty if as_table or len(names) > 1 else empty[names[0]]
    )
