"""How often the permutation test rejects at 5% when the response has nothing to do with X.

`python -m validation.permutation_null` prints the table of docs/classification.md, in a few
minutes. It fails if a rate lies outside 2% to 9%. A number after it sets the tables for each case.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

from pcrpls import opls, plsda, plsr, ridge

LEVEL, ALLOWED, TABLES = 0.05, (0.02, 0.09), 500


def noise(rng, rows, columns, classes=0, replicates=1):
    """Classes are of equal size. Replicates share their response, and nearly their X."""
    sets = rows // replicates
    x = rng.normal(size=(sets, columns)).repeat(replicates, axis=0)
    x += 0.2 * rng.normal(size=x.shape)
    y = rng.permutation(sets) % classes if classes else rng.normal(size=sets)
    y = y.repeat(replicates)
    return {"X": x, "y": pd.Categorical(y) if classes else y}


# The model, the table's shape, and the number of shuffles.
CASES = {
    "`plsr`, 2 components, 50 x 10": (partial(plsr, ncomp=2, validation="CV"), (50, 10), 99),
    "`plsr`, 2 components, 20 x 10": (partial(plsr, ncomp=2, validation="CV"), (20, 10), 99),
    "`plsr`, choosing among 5, 20 x 500": (partial(plsr, max_ncomp=5), (20, 500), 99),
    "`plsr`, choosing among 5, 60 x 200 in triplicate": (
        partial(plsr, max_ncomp=5, replicates=3),
        (60, 200, 0, 3),
        99,
    ),
    "`plsda`, 2 components, 2 classes, 20 x 10": (partial(plsda, ncomp=2), (20, 10, 2), 99),
    "`plsda`, choosing, 2 classes, 20 x 500": (plsda, (20, 500, 2), 99),
    "`plsda`, choosing among 5, 3 classes, 45 x 200": (
        partial(plsda, max_ncomp=5),
        (45, 200, 3),
        99,
    ),
    "`opls`, choosing, 2 classes, 30 x 200": (opls, (30, 200, 2), 99),
    "`ridge`, choosing among 3, 20 x 10": (
        partial(ridge, lam=[1, 10, 100], segments=4),
        (20, 10),
        19,
    ),
}
# Ties put this rate near 3%, and it takes more tables to tell that from 2%.
MORE_TABLES = {opls: 3}


def rejected(model, shape, nperm, tables):
    rng = np.random.default_rng(1)
    fits = (model("y ~ X", noise(rng, *shape)) for _ in range(tables))
    return np.mean(
        [fit.permutation_test(nperm, seed=k).pvalue <= LEVEL for k, fit in enumerate(fits)]
    )


def main(tables):
    print("| Fit | Tables | Shuffles | Rejected at 5% |\n|---|---|---|---|")
    rates = []
    for name, (model, shape, nperm) in CASES.items():
        count = tables * MORE_TABLES.get(model, 1)
        rates.append(rejected(model, shape, nperm, count))
        print(f"| {name} | {count:,} | {nperm} | {rates[-1]:.1%} |", flush=True)
    if not ALLOWED[0] <= min(rates) <= max(rates) <= ALLOWED[1]:
        raise SystemExit("A rate lies outside 2% to 9%.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else TABLES)
