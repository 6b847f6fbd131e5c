"""Cross-validated PLS and PCR, from the formula call to the validation curve."""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Ratio, agree, benchmark, peak_megabytes, timed, timed_in_r
from benchmarks.workloads import latent_table
from pcrpls import datasets, pcr, plsr

TALL = "100,000 x 500, 30 components, 10-fold, scaled"


def arrays(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Peers get bare arrays in C order, outside their time."""
    return np.ascontiguousarray(table.iloc[:, 1:]), table[["y"]].to_numpy()


def fold_labels(segments: list[list[int]]) -> np.ndarray:
    labels = np.empty(sum(map(len, segments)), int)
    for fold, rows in enumerate(segments):
        labels[rows] = fold
    return labels


def validated(method: Callable[..., Any], table: pd.DataFrame, **options: Any) -> Any:
    fit = method("y ~ .", table, **options)
    return fit.cv.msep.to_numpy()[1:], fit


def to_summary(method: Callable[..., Any], formula: str, data: Any, **options: Any) -> Any:
    fit = method(formula, data, **options)
    str(fit.summary())
    return fit


def squared_errors(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return ((predictions - y) ** 2).sum(axis=(1, 2))


def ikpls_algorithms(rows: int, columns: int) -> list[int]:
    """Those that could be the quicker. 1 reads all rows for each component, and 2 forms X'X.

    At 20,000 columns that X'X is 3.2 GB, for each fold.
    """
    return [1] * (rows < 100 * columns) + [2] * (columns <= min(2 * rows, 2000))


def best_of_ikpls(
    table: pd.DataFrame, fit: Any, msep: np.ndarray, scale: bool, budget: float = 6
) -> float:
    """The least time with 1 or 2 jobs and either algorithm, each checked against our curve."""
    import ikpls.fast_cross_validation.numpy as downdating
    import ikpls.numpy as refitting

    (x, y), folds = arrays(table), fold_labels(fit.cv.segments)

    def curve(algorithm: int, jobs: int, rows: slice = slice(None)) -> np.ndarray:
        method = refitting.PLS if algorithm == 1 else downdating.PLS
        model = method(algorithm=algorithm, scale_X=scale, scale_Y=False, copy=False)
        with contextlib.redirect_stdout(io.StringIO()):
            errors = model.cross_validate(
                x[rows], y[rows], len(msep), folds[rows], squared_errors, n_jobs=jobs, verbose=0
            )
        return sum(errors.values()) / len(x)

    algorithms, times = ikpls_algorithms(*x.shape), []
    # With a fold for each row of tall data, refitting is sure to lose.
    for algorithm in algorithms[-1:] if folds.max() + 1 == len(x) else algorithms:
        for jobs in 1, 2:
            # A few rows start its workers, so that a long run need not be repeated.
            if jobs > 1 and len(x) > 100:
                curve(algorithm, jobs, slice(50))
            seconds, theirs = timed(partial(curve, algorithm, jobs), budget, fewest=1)
            agree(msep, theirs)
            times.append(seconds)
    return min(times)


def against_ikpls(work: str, table: pd.DataFrame, faster: float, **options: Any) -> Ratio:
    ours, (msep, fit) = timed(lambda: validated(plsr, table, **options))
    theirs = best_of_ikpls(table, fit, msep, options.get("scale", False))
    return Ratio(work, ours, "ikpls", theirs, faster=faster)


@benchmark
def pls_tall() -> Iterator[Ratio]:
    table, options = latent_table(100_000, 500), {"ncomp": 30, "scale": True, "validation": "CV"}
    x, _ = arrays(table)
    product_time, _ = timed(lambda: x.T @ x)
    ratio = against_ikpls(f"PLS, {TALL}", table, 2, **options)
    yield ratio
    yield Ratio("The same", ratio.ours, "one X'X", product_time, at_most=2.5)
    peak = peak_megabytes(lambda: validated(plsr, table, **options))
    size = table.memory_usage().sum() / 1e6
    yield Ratio("The same, peak memory", peak, "the data", size, at_most=1.5, unit="MB")


@benchmark
def pls_growth() -> Iterator[Ratio]:
    figures = []
    for rows in 50_000, 500_000:
        table = latent_table(rows, 200)

        def work(table: pd.DataFrame = table) -> Any:
            return validated(plsr, table, ncomp=30, scale=True, validation="CV")

        figures.append((timed(work)[0], peak_megabytes(work)))
    (short, small), (long, large) = figures
    name, peer = "PLS, 500,000 x 200, 30 components, 10-fold", "a tenth of the rows"
    yield Ratio(name, long, peer, short, at_most=12)
    yield Ratio("The same, peak memory", large, peer, small, at_most=12, unit="MB")


@benchmark
def pls_leave_one_out() -> Iterator[Ratio]:
    table, options = latent_table(2000, 400), {"ncomp": 20, "validation": "LOO"}
    yield against_ikpls("PLS, 2,000 x 400, 20 components, leave-one-out", table, 8, **options)
    yield against_ikpls("The same, scaled in each fold", table, 4, scale=True, **options)


@benchmark
def pls_wide() -> Iterator[Ratio]:
    work = "PLS, 200 x 20,000, 20 components, leave-one-out"
    yield against_ikpls(work, latent_table(200, 20_000), 40, ncomp=20, validation="LOO")


@benchmark
def pls_wide_scaled() -> Iterator[Ratio]:
    work, table = (
        "PLS, 200 x 20,000, 20 components, leave-one-out, scaled",
        latent_table(200, 20_000),
    )
    yield against_ikpls(work, table, 3, ncomp=20, validation="LOO", scale=True)


@benchmark
def pls_with_msc() -> Iterator[Ratio]:
    for rows, columns in (100, 400), (1000, 1000), (10_000, 200):
        table = latent_table(rows, columns)
        # A shape that the spectra share, for each to be corrected to.
        data = {"y": table["y"], "X": arrays(table)[0] + 10 * np.sin(np.linspace(0, 9, columns))}
        fit = partial(to_summary, plsr, "y ~ msc(X)", data, ncomp=10)
        ours, one = timed(partial(fit, validation="CV"), 1)[0], timed(fit, 0.5)[0]
        work = f"PLS with `msc`, {rows:,} x {columns:,}, 10 components, 10-fold"
        yield Ratio(work, ours, "one fit", one, at_most=12)


@benchmark
def pls_many_responses() -> Iterator[Ratio]:
    for rows, columns in (100, 50), (500, 300):
        x, rng, times = arrays(latent_table(rows, columns))[0], np.random.default_rng(1), {}
        y = x[:, :20] @ rng.standard_normal((20, 10_000)) + rng.standard_normal((rows, 10_000))
        for count in 10_000, 1000:
            data = {"X": x, "Y": y[:, :count].copy()}
            times[count], fit = timed(partial(to_summary, plsr, "Y ~ X", data, ncomp=10))
        theirs, slopes = timed_in_r(
            "pls::plsr(Y ~ X, ncomp = 10)",
            "coef(fit)[, 1000, 1]",
            setup=f"X <- as.matrix(data[1:{columns}]); Y <- as.matrix(data[-(1:{columns})])",
            data=pd.DataFrame(np.hstack([x, y[:, :1000]])),
            runs=3,
        )
        agree(fit.coef().iloc[:, -1], slopes)
        work = f"PLS, {rows} x {columns}, 10 components"
        yield Ratio(f"{work}, 1,000 responses", times[1000], "R pls", theirs, faster=1)
        yield Ratio(f"{work}, 10,000 responses", times[10_000], "1,000", times[1000], at_most=12)


@benchmark
def pcr_leave_one_out() -> Iterator[Ratio]:
    table = latent_table(500, 100)
    ours, (msep, _) = timed(lambda: validated(pcr, table, ncomp=20, validation="LOO"))
    theirs, press = timed_in_r(
        'pls::pcr(y ~ ., ncomp = 20, data = data, validation = "LOO")',
        "drop(fit$validation$PRESS)",
        setup="library(pls)",
        data=table,
    )
    agree(msep * len(table), press)
    yield Ratio("PCR, 500 x 100, 20 components, leave-one-out", ours, "R pls", theirs, faster=30)


def scikit_learn_pcr(x: np.ndarray, y: np.ndarray, folds: np.ndarray, ncomp: int) -> np.ndarray:
    """One PCA and one regression a fold: the scores are orthogonal, so that gives the path."""
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    press = np.zeros(ncomp)
    for fold in np.unique(folds):
        test = folds == fold
        scores = make_pipeline(StandardScaler(copy=False), PCA(ncomp, svd_solver="covariance_eigh"))
        line = LinearRegression().fit(scores.fit_transform(x[~test]), y[~test])
        predictions = line.intercept_ + (scores.transform(x[test]) * line.coef_).cumsum(axis=1)
        press += ((y[test] - predictions) ** 2).sum(axis=0)
    return press / len(x)


@benchmark
def pcr_tall() -> Iterator[Ratio]:
    table = latent_table(100_000, 500)
    ours, (msep, fit) = timed(lambda: validated(pcr, table, ncomp=30, scale=True, validation="CV"))
    (x, y), folds = arrays(table), fold_labels(fit.cv.segments)
    theirs, curve = timed(lambda: scikit_learn_pcr(x, y, folds, 30), fewest=1)
    agree(msep, curve)
    yield Ratio(f"PCR, {TALL}", ours, "scikit-learn", theirs)


@benchmark
def pcr_small() -> Iterator[Ratio]:
    hitters = datasets.load("Hitters")

    def summarised() -> Any:
        fit = pcr("Salary ~ .", hitters, scale=True, validation="CV", seed=2)
        str(fit.summary())
        return fit.cv.msep

    ours, msep = timed(summarised)
    theirs, press = timed_in_r(
        """set.seed(2)
        model <- pcr(Salary ~ ., data = data, scale = TRUE, validation = "CV")
        capture.output(summary(model))
        model""",
        "drop(fit$validation$PRESS)",
        setup="library(pls)",
        data=hitters,
        runs=20,
    )
    agree(msep.to_numpy()[1:] * len(hitters.dropna()), press)
    yield Ratio("PCR, Hitters, 10-fold, to the summary", ours, "R pls", theirs, faster=1)
