"""The search of interval PLS, against the same search by plain refits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.calibration.interval_search import columns_of, search
from pcrpls.methods.components.pls import PLSSolver


def by_refits(sample, scaling, labels, bounds, ncomp):
    def errors(intervals):
        x = sample.x[:, columns_of(intervals, bounds, sample.x.shape[1])]
        part, total = Sample(x, sample.y, sample.weights), 0
        for out in (labels == k for k in np.unique(labels)):
            path = PLSSolver(ncomp).fit(part.take(np.flatnonzero(~out)), scaling)
            total += sample.weights[out] @ (sample.y[out] - path.predict(x[out])[:, 1:, 0]) ** 2
        return total / sample.weights.sum()

    chosen, least = [], []
    while left := [k for k in range(len(bounds) - 1) if k not in chosen]:
        best = min(left, key=lambda k: errors([*chosen, k]).min())
        if least and errors([*chosen, best]).min() >= least[-1]:
            break
        chosen.append(best)
        least.append(errors(chosen).min())
    return chosen, least, errors(chosen).argmin() + 1


@pytest.mark.parametrize(
    "scaling", [Scaling(), Scaling(scale=True), Scaling(False), Scaling(True, True, True)], ids=str
)
@pytest.mark.parametrize(
    ("rows", "bounds"),
    [(18, [0, 8, 16, 24, 32]), (60, [0, 2, 5, 8, 10, 12]), (9, [2, 12, 22, 30])],
    ids=["kernels", "tall", "columns that stay"],
)
def test_it_finds_what_refits_find(rows, bounds, scaling):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, bounds[-1] + bounds[0])).cumsum(axis=1) + 3
    x[:, 6] = 3.3
    y = x[:, 3] - x[:, 4] + x[:, -1] - x[:, -2] + rng.normal(size=rows) / 5
    sample = Sample(x, y[:, None], np.arange(rows) % 4 / 2)
    labels = np.arange(rows) % 3
    found = search(sample, scaling, labels, bounds, 5)
    chosen, least, ncomp = by_refits(sample, scaling, labels, bounds, 5)
    assert found.intervals.tolist() == chosen
    assert_allclose(found.msep, least, rtol=1e-8)
    assert found.ncomp[-1] == ncomp
