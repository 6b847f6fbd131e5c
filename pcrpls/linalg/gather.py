"""Reading the rows of many folds in one pass."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from pcrpls.arrays import THREADS, Floats, Ints, row_blocks
from pcrpls.linalg.sample import Sample

# So many numbers stay in the cache between being fetched and being shifted.
_CACHED = 2**16


def grouped_runs(sample: Sample, groups: Ints, count: int) -> Iterator[dict[int, Floats]]:
    """Runs of `sample.augmented`, as a block for each group. One is valid until the next is drawn.

    Picking one fold's rows from columns would read nearly all of X for each fold. Sorting a run
    of rows by fold reads it once.
    """
    cells = int(np.clip(sample.x.size // 5, 2**20, 2**24))
    runs = list(row_blocks(len(sample), sample.width, max(cells, 2 * count * sample.width**2)))
    buffer = np.empty(runs[0].stop * sample.width)
    for run in runs:
        order = np.argsort(groups[run], kind="stable")
        bounds = np.searchsorted(groups[run][order], np.arange(count + 1))
        block = _sorted_run(sample, run, order, buffer[: len(order) * sample.width])
        present = np.flatnonzero(np.diff(bounds)).tolist()
        yield {group: block[bounds[group] : bounds[group + 1]] for group in present}


def in_order(sample: Sample, rows: Ints) -> Floats:
    """`sample.augmented` of all the rows in another order, quickly however X is laid out."""
    return _sorted_run(sample, slice(0, len(sample)), rows, np.empty(len(sample) * sample.width))


def _sorted_run(sample: Sample, run: slice, order: Ints, buffer: Floats) -> Floats:
    x, p = sample.x[run], sample.x.shape[1]
    if x.size <= 4 * _CACHED:
        return sample.augmented(run.start + order)
    if x.strides[0] < x.strides[1]:
        block = buffer.reshape(-1, len(x)).T
        copy, parts = _copy_columns, list(row_blocks(p, len(x), _CACHED))
    else:
        block = buffer.reshape(len(x), -1)
        copy, parts = _copy_rows, list(row_blocks(len(x), p, _CACHED))
    with ThreadPoolExecutor(THREADS) as pool:
        work = partial(copy, x, sample.origin[:p], order, block[:, 1 : 1 + p])
        list(pool.map(work, [parts[k::THREADS] for k in range(THREADS)]))
    block[:, 0], block[:, 1 + p :] = 1, sample.y[run][order] - sample.origin[p:]
    weights = sample.weights[run][order]
    if (weights != 1).any():
        block *= np.sqrt(weights)[:, None]
    return block


def _copy_columns(x: Floats, origin: Floats, order: Ints, out: Floats, parts: list[slice]) -> None:
    for part in parts:
        shifted = x.T[part] - origin[part, None]
        # In its default mode, `take` would write to a buffer first.
        shifted.take(order, axis=1, out=out.T[part], mode="clip")


def _copy_rows(x: Floats, origin: Floats, order: Ints, out: Floats, parts: list[slice]) -> None:
    for part in parts:
        np.subtract(x[order[part]], origin, out=out[part])
