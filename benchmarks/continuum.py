"""What continuum regression costs for each gamma, and on its first use."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Ratio, agree, benchmark, timed
from pcrpls import continuum, datasets, plsr


@benchmark
def continuum_for_each_gamma() -> Iterator[Ratio]:
    call = {"data": datasets.load("gasoline"), "ncomp": 10, "validation": "CV", "segments": 10}
    theirs, pls = timed(lambda: plsr("octane ~ NIR", **call).cv.rmsep)
    ours, surface = timed(lambda: continuum("octane ~ NIR", **call).cv.rmsep)
    agree(surface.loc[1.0], pls)
    work, count = "Continuum, gasoline, 10 factors, 10 folds", len(surface.index.unique("gamma"))
    yield Ratio(f"{work}: each of {count} gammas", ours / count, "plsr", theirs, at_most=4)

    # Alone, a gamma shares neither the formula nor the folds' decompositions.
    for gamma in 0.5, 2.0:
        ours, curve = timed(lambda g=gamma: continuum("octane ~ NIR", gamma=g, **call).cv.rmsep)
        agree(curve, surface.loc[gamma])
        yield Ratio(f"{work}: gamma = {gamma:g} alone", ours, "plsr", theirs, at_most=4)


def first_command(*arguments: str) -> None:
    """Run a command with nothing compiled, as after installing."""
    with tempfile.TemporaryDirectory() as empty:
        command, env = [sys.executable, "-m", "pcrpls", *arguments], {"NUMBA_CACHE_DIR": empty}
        subprocess.run(command, env=os.environ | env, check=True, capture_output=True)


@benchmark
def continuum_first_command() -> Iterator[Ratio]:
    for formula, name in ("Salary ~ .", "Hitters"), ("octane ~ NIR", "gasoline"):
        ours, _ = timed(partial(first_command, "continuum", formula, name))
        theirs, _ = timed(partial(first_command, "pcr", formula, name))
        yield Ratio(
            f"The first `pcrpls continuum`, {name}", ours, "`pcrpls pcr`", theirs, at_most=2
        )
