"""A permutation test of PLS, beside a loop over a peer's validation."""

import contextlib
import io
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.components import arrays, fold_labels, squared_errors
from benchmarks.harness import Ratio, agree, benchmark, timed
from benchmarks.workloads import latent_table
from pcrpls import RRandom, plsr

SHUFFLES, NCOMP = 999, 10
# The peer validates this many of the same shuffles, and its time is scaled up to all of them.
PEER_SHUFFLES = 20


@benchmark
def permutation_test() -> Iterator[Ratio]:
    from ikpls.numpy import PLS

    table, random = latent_table(100, 5000), RRandom(1)
    (x, y), orders = arrays(table), [random.runif(100).argsort() for _ in range(PEER_SHUFFLES)]

    def ours(**size: int) -> np.ndarray:
        fit = plsr("y ~ .", table, validation="CV", **size)
        return fit.permutation_test(SHUFFLES).permuted.to_numpy()

    folds = fold_labels(plsr("y ~ .", table, ncomp=NCOMP, validation="CV").cv.segments)

    def r_squared(order: np.ndarray, jobs: int) -> float:
        # Its other algorithm forms X'X, which is far slower on wide data.
        model = PLS(algorithm=1, scale_X=False, scale_Y=False, copy=False)
        with contextlib.redirect_stdout(io.StringIO()):
            errors = model.cross_validate(
                x, y[order], NCOMP, folds, squared_errors, n_jobs=jobs, verbose=0
            )
        return 1 - sum(errors.values())[-1] / len(y) / y.var()

    def loop(jobs: int) -> list[float]:
        return [r_squared(order, jobs) for order in orders]

    fixed, permuted = timed(partial(ours, ncomp=NCOMP))
    choosing, _ = timed(partial(ours, max_ncomp=NCOMP))
    times = []
    for jobs in 1, 2:
        r_squared(orders[0], jobs)
        seconds, theirs = timed(partial(loop, jobs), 0, fewest=1)
        agree(permuted[:PEER_SHUFFLES], theirs)
        times.append(seconds * SHUFFLES / PEER_SHUFFLES)
    work = f"{SHUFFLES} permutations of 10-fold PLS, 100 by 5,000"
    peer = f"ikpls, scaled up from {PEER_SHUFFLES}"
    yield Ratio(f"{work}, {NCOMP} components", fixed, peer, min(times), faster=100)
    yield Ratio(f"{work}, choosing among {NCOMP}", choosing, peer, min(times), faster=100)
