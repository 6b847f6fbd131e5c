"""Compiling loops with numba. Every compiled function of the package is made here."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def jit(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles on first use, with numba's `options`.

    The machine code is kept on disk for the next process, if there is a folder to keep it in.
    Division by zero gives infinity, as in numpy.
    """
    options = {"error_model": "numpy", **options}

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:
            # numba found no folder to write in: a read-only installation, and no home folder.
            return cast(Function, numba.njit(**options)(function))

    return decorate


def compiled(function: Function) -> Function:
    """`jit` for loops whose sums may be reordered, so that they run as vectors."""
    return jit(fastmath={"reassoc", "contract"})(function)
