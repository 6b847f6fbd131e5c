"""Around a calibration: the jackknife, interval PLS, the choice of samples, and PCA."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Ratio, agree, benchmark, peak_megabytes, timed, timed_in_r
from benchmarks.workloads import latent_table
from pcrpls import datasets, ipls, kennard_stone, pca, pcr, plsr


@benchmark
def jackknife_beside_validation() -> Iterator[Ratio]:
    tables = {
        "gasoline": datasets.load("gasoline").rename(columns={"octane": "y"}),
        "1,000 by 100": latent_table(1000, 100),
        "100 by 5,000": latent_table(100, 5000),
        "50,000 by 100": latent_table(50_000, 100),
    }
    cases = [
        (plsr, "gasoline", "LOO", False),
        (plsr, "gasoline", "CV", True),
        (plsr, "1,000 by 100", "LOO", False),
        (plsr, "1,000 by 100", "LOO", True),
        (pcr, "1,000 by 100", "LOO", False),
        (plsr, "100 by 5,000", "LOO", False),
        (plsr, "50,000 by 100", "CV", True),
        (pcr, "50,000 by 100", "CV", False),
    ]
    for method, name, validation, scale in cases:
        call = partial(method, "y ~ .", tables[name], ncomp=10, validation=validation, scale=scale)
        theirs, fit = timed(call, budget=1)
        ours, _ = timed(partial(fit.jackknife, "scaled" if scale else "data"), budget=1)
        work = f"Jackknife, {method.__name__}, {name}, {validation}{', scaled' * scale}"
        yield Ratio(work, ours, "the validated fit", theirs, at_most=2)


def _ipls_by_ikpls(x, y, labels, intervals=20, ncomp=10):
    """The same search, and the same repeat of it in every fold, by plain refits."""
    from ikpls.numpy import PLS

    blocks = np.array_split(np.arange(x.shape[1]), intervals)

    def errors(chosen, training, held):
        columns = np.concatenate([blocks[k] for k in sorted(chosen)])
        fit = PLS(algorithm=1, scale_X=False, scale_Y=False)
        fit.fit(x[np.ix_(training, columns)], y[training], ncomp)
        return ((fit.predict(x[np.ix_(held, columns)])[:, :, 0] - y[held]) ** 2).sum(axis=1)

    def search(rows):
        folds = [(rows & (labels != k), labels == k) for k in np.unique(labels[rows])]
        chosen, least = [], np.inf
        while left := [k for k in range(intervals) if k not in chosen]:
            found = [sum(errors([*chosen, k], *fold) for fold in folds).min() for k in left]
            if min(found) >= least:
                break
            chosen, least = [*chosen, left[np.argmin(found)]], min(found)
        return chosen

    held_out = [errors(search(labels != k), labels != k, labels == k) for k in np.unique(labels)]
    return search(np.ones(len(y), bool)), sum(held_out) / len(y)


@benchmark
def interval_pls() -> Iterator[Ratio]:
    table, labels = latent_table(100, 1000), np.arange(100) % 10
    ours, fit = timed(lambda: ipls("y ~ .", table, segment_type="interleaved"))
    x, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    theirs, (chosen, msep) = timed(lambda: _ipls_by_ikpls(x, y, labels), budget=0, fewest=1)
    agree(fit.intervals.index, chosen)
    agree(fit.cv.msep[1:], msep)
    work = "ipls, 100 by 1,000, 20 intervals, searched again in 10 folds"
    yield Ratio(work, ours, "refits with ikpls", theirs, faster=5)


@benchmark
def choosing_samples() -> Iterator[Ratio]:
    table = latent_table(20_000, 200)
    ours = peak_megabytes(lambda: kennard_stone("y ~ .", table, 1000))
    work = "kennard_stone, 1,000 of 20,000 by 200, peak memory"
    yield Ratio(work, ours, "the limit", 1000, at_most=1, unit="MB")


@benchmark
def principal_components() -> Iterator[Ratio]:
    for rows, columns in (20_000, 100), (1000, 1000):
        table = latent_table(rows, columns).drop(columns="y")
        ours, fit = timed(partial(pca, "~ .", table, ncomp=5), budget=1)
        theirs, sdev = timed_in_r(
            "prcomp(x, rank. = 5)", "fit$sdev[1:5]", "x <- as.matrix(data)", table, runs=1
        )
        agree(fit.sdev, sdev)
        yield Ratio(f"pca, 5 components of {rows:,} by {columns:,}", ours, "R's prcomp", theirs)
