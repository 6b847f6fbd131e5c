"""Ridge against scikit-learn, the lasso and elastic net against glmnet, subsets against leaps."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Ratio, agree, benchmark, peak_megabytes, timed, timed_in_r
from benchmarks.workloads import latent_table
from pcrpls import elastic_net, lasso, ridge, subsets

_MATRICES = "x <- as.matrix(data[-1]); y <- data$y"
# As it comes, glmnet stops this far from the exact validation error on collinear columns.
_GLMNET_PRECISION = 1e-2


@benchmark
def ridge_leave_one_out() -> Iterator[Ratio]:
    from sklearn.linear_model import RidgeCV

    data, lam = latent_table(20_000, 300), np.logspace(-2, 6, 100)
    x, y = data.drop(columns="y").to_numpy(), data["y"].to_numpy()
    x = x / x.std(axis=0, ddof=1)
    ours, msep = timed(lambda: ridge("y ~ .", data, lam=lam, validation="LOO").cv.msep)
    agree(msep, RidgeCV(lam, store_cv_results=True).fit(x, y).cv_results_.mean(axis=0))
    theirs, _ = timed(lambda: RidgeCV(lam).fit(x, y), fewest=1)
    yield Ratio("Ridge, 20,000 x 300, 100 lambdas, leave-one-out", ours, "RidgeCV", theirs, 15)


@benchmark
def lasso_ten_fold() -> Iterator[Ratio]:
    data = latent_table(5_000, 200)
    setup = f"library(glmnet); {_MATRICES}"
    # glmnet is timed as it comes, with 4 correct digits here. For the answer it runs on to 5:
    # full convergence on these collinear columns takes it many minutes.
    closer = "{set.seed(1); cv.glmnet(x, y, control = list(thresh = 1e-10, maxit = 1e8))$cvm}"
    theirs, cvm = timed_in_r("set.seed(1); cv.glmnet(x, y)", closer, setup, data, runs=5)
    ours, msep = timed(lambda: lasso("y ~ .", data, convention="glmnet").cv.msep)
    agree(msep, cvm, 1e-5)
    yield Ratio("Lasso, 5,000 x 200, 10-fold", ours, "cv.glmnet", theirs, 2)


@benchmark
def ridge_memory() -> Iterator[Ratio]:
    data = latent_table(1_000_000, 10)
    size = data.to_numpy().nbytes / 1e6
    for validation, name in ("LOO", "leave-one-out"), ("CV", "10-fold"):
        peak = peak_megabytes(partial(_summarised, ridge, data, validation=validation))
        work = f"Ridge, 1,000,000 x 10, {name}: peak memory with the data"
        yield Ratio(work, size + peak, "the data", size, at_most=5, unit="MB")


def _summarised(model: Callable[..., Any], data: pd.DataFrame, **keywords: Any) -> Any:
    fit = model("y ~ .", data, **keywords)
    str(fit.summary())
    return fit


def _cv_glmnet(data: pd.DataFrame, arguments: str = "") -> tuple[float, Any]:
    """With its defaults. A small fit before it loads its code."""
    setup = f"library(glmnet); {_MATRICES}; cv.glmnet(x[1:30, 1:5], x[1:30, 6])"
    runs = 3 if data.size < 200_000 else 1
    return timed_in_r(f"set.seed(1); cv.glmnet(x, y{arguments})", "fit$cvm", setup, data, runs)


@benchmark
def lasso_wide() -> Iterator[Ratio]:
    for rows, columns in (200, 20_000), (100, 5_000), (500, 5_000), (500, 2_000), (100, 1_000):
        data = latent_table(rows, columns)
        theirs, cvm = _cv_glmnet(data)
        ours, fit = timed(partial(_summarised, lasso, data, convention="glmnet"), budget=1)
        agree(fit.cv.msep, cvm, _GLMNET_PRECISION)
        yield Ratio(f"Lasso, {rows} x {columns:,}, 10-fold", ours, "cv.glmnet", theirs, 2)


def _independent_table(rows: int, columns: int) -> pd.DataFrame:
    """Independent columns, ten of which matter."""
    rng, table = np.random.default_rng(0), latent_table(rows, columns)
    table.iloc[:, 1:] = x = rng.standard_normal((rows, columns))
    return table.assign(y=0.4 * x[:, :10].sum(axis=1) + rng.standard_normal(rows))


def _elastic_net(rows: int, columns: int, is_latent: bool) -> Iterator[Ratio]:
    table = (latent_table if is_latent else _independent_table)(rows, columns)
    rng, z = np.random.default_rng(1), (table["y"] - table["y"].mean()) / table["y"].std()
    responses = {
        "gaussian": table["y"],
        "binomial": (rng.logistic(2 * z) > 0).astype(float),
        "poisson": rng.poisson(np.exp(z / 2)).astype(float),
    }
    for family, y in responses.items():
        data = table.assign(y=y)
        theirs, cvm = _cv_glmnet(data, f', family = "{family}", alpha = 0.5')
        ours, fit = timed(partial(_summarised, elastic_net, data, family=family), budget=1)
        # Stopping early, glmnet also ends its grid a few steps from where a converged one does.
        count = min(len(cvm), len(fit.cv.deviance))
        agree(fit.cv.deviance.iloc[:count], cvm[:count], _GLMNET_PRECISION)
        kind = "latent" if is_latent else "independent"
        work = f"Elastic net, {family}, {rows:,} x {columns:,} {kind}, 10-fold"
        yield Ratio(work, ours, "cv.glmnet", theirs, at_most=1)


@benchmark
def elastic_net_wide() -> Iterator[Ratio]:
    for is_latent in True, False:
        yield from _elastic_net(150, 5_000, is_latent)


@benchmark
def elastic_net_tall_latent() -> Iterator[Ratio]:
    yield from _elastic_net(5_000, 200, True)


@benchmark
def elastic_net_tall_independent() -> Iterator[Ratio]:
    yield from _elastic_net(5_000, 200, False)


@benchmark
def best_subset() -> Iterator[Ratio]:
    data = latent_table(1_000, 36)
    setup = f"library(leaps); {_MATRICES}"
    theirs, rss = timed_in_r("regsubsets(x, y, nvmax = 36)", "summary(fit)$rss", setup, data, 1)
    ours, table = timed(lambda: subsets("y ~ .", data).criteria)
    agree(table["rss"].iloc[1:], rss)
    yield Ratio("Best subset, 1,000 x 36, all sizes", ours, "leaps", theirs, 30)
