"""Sharing out the cores, where that is quicker than leaving them to BLAS."""

import importlib
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

# The limit holds for the whole process. Two overlapping ones could restore each other's.
_LIMITING = Lock()


@cache
def _blas(_has_scipy: bool) -> ThreadpoolController:
    """Finding the libraries takes milliseconds. SciPy brings one more when it is imported."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread(most: float = float("inf")) -> Iterator[int]:
    """Hold BLAS to one thread, unless it has more than `most`. Yields how many it gave up."""
    with _LIMITING:
        blas = _blas("scipy.linalg" in sys.modules)
        threads = min((library["num_threads"] for library in blas.info()), default=1)
        held = 1 < threads <= most
        limit = blas.limit(limits=1) if held else nullcontext()
    with limit:
        yield threads if held else 0


def small_products() -> AbstractContextManager[int]:
    """One thread for a loop of small products, in NumPy's BLAS and in SciPy's, which numba uses.

    Each has threads of its own, and those that wait for work keep the others from the cores.
    """
    importlib.import_module("scipy.linalg")
    return one_blas_thread()


@contextmanager
def side_by_side(tasks: int) -> Iterator[Map]:
    """A `map` that gives each task one of BLAS's threads, if there are tasks for them all.

    Threads that share one product wait for each other, and lose about a quarter of their time.
    """
    with one_blas_thread(tasks) as spare, ThreadPoolExecutor(spare or 1) as pool:
        yield pool.map if spare else map
