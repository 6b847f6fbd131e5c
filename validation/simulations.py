"""Measures the coverage of prediction intervals, and the false alarms of `diagnostics`.

``python -m validation.simulations`` prints the tables of docs/components.md.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.workloads import latent_table
from pcrpls import continuum, cppls, datasets, lasso, ols, pcr, plsr, ridge, subsets

SHAPES = {"tall": (200, 20), "wide": (50, 300)}
NEW_ROWS = 200

Fitter = Callable[[str, pd.DataFrame], Any]
Split = tuple[pd.DataFrame, pd.DataFrame]

FITTERS: dict[str, Fitter] = {
    "plsr, least CV": partial(plsr, validation="CV"),
    "plsr, least LOO": partial(plsr, validation="LOO"),
    "plsr, one sigma": lambda *call: plsr(*call, validation="CV").select("onesigma"),
    "plsr, BIC": lambda *call: plsr(*call).select("bic"),
    "plsr, ncomp=5": partial(plsr, ncomp=5),
    "pcr, least CV": partial(pcr, validation="CV"),
    "pcr, ncomp=5": partial(pcr, ncomp=5),
    "cppls, ncomp=5": partial(cppls, ncomp=5),
    "continuum": partial(continuum, gamma=[0.25, 0.5, 1, 2, 4], ncomp=5),
    "ridge": ridge,
    "lasso": lasso,
    "subsets, forward": partial(subsets, search="forward", validation="CV"),
    "ols": ols,
}


def simulated(shape: str, count: int) -> Iterator[Split]:
    """Training rows, and new rows from the same population, for each seed from 0."""
    rows, columns = SHAPES[shape]
    for seed in range(count):
        table = latent_table(rows + NEW_ROWS, columns, seed)
        yield table[:rows], table[rows:]


def gasoline_splits(count: int) -> Iterator[Split]:
    """Random splits into 50 and 10 spectra."""
    table = datasets.load("gasoline").rename(columns={"octane": "y"})
    for seed in range(count):
        order = np.random.default_rng(seed).permutation(len(table))
        yield table.iloc[order[:50]], table.iloc[order[50:]]


def coverage(fitter: Fitter, splits: Iterator[Split]) -> float:
    """The share of new responses within their 95% prediction interval."""
    shares = []
    for training, new in splits:
        limits = fitter("y ~ .", training).get_prediction(new).summary_frame()
        shares.append(new["y"].between(limits["obs_ci_lower"], limits["obs_ci_upper"]).mean())
    return float(np.mean(shares))


def false_alarms(fitter: Fitter, splits: Iterator[Split]) -> pd.Series:
    """The share of ordinary rows that each limit flags, at alpha = 0.05."""
    shares = []
    for training, new in splits:
        fit = fitter("y ~ .", training)
        own, held_out = fit.diagnostics(), fit.diagnostics(new)
        flags = {
            "new: Q, training limit": fit.diagnostics(new, q_limit="training")["q_flag"],
            "new: Q, CV limit": held_out["q_flag"],
            "new: T2": held_out["t2_flag"],
            "new: residual": held_out["resid_flag"],
            "training: Q": own["q_flag"],
            "training: T2": own["t2_flag"],
            "training: residual": own["resid_flag"],
        }
        shares.append({name: flag.mean() for name, flag in flags.items()})
    return pd.DataFrame(shares).mean()


def main(count: int = 100) -> None:
    sources = {shape: partial(simulated, shape, count) for shape in SHAPES}
    sources["gasoline"] = partial(gasoline_splits, count)
    for source, splits in sources.items():
        for name, fitter in FITTERS.items():
            if fitter is not ols or source == "tall":
                print(f"{source}, {name}: {100 * coverage(fitter, splits()):.1f}%", flush=True)
    rates = {
        (source, ncomp): false_alarms(partial(plsr, ncomp=ncomp, validation="CV"), splits())
        for source, splits in sources.items()
        for ncomp in (3, 8)
    }
    print((100 * pd.DataFrame(rates)).round(1).to_string())


if __name__ == "__main__":
    main()
