"""`kennard_stone` against its definition, and `plot_spectra`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from pcrpls import PcrplsError, PcrplsWarning, datasets, kennard_stone, plot_spectra

GASOLINE = datasets.load("gasoline")
NIR = GASOLINE.drop(columns="octane").to_numpy()
SNV = (NIR - NIR.mean(axis=1, keepdims=True)) / NIR.std(axis=1, ddof=1, keepdims=True)


def defined(x, size):
    distances = cdist(x, x, "sqeuclidean")
    np.fill_diagonal(distances, -1)
    chosen = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(chosen) < size:
        chosen.append(distances[chosen].min(axis=0).argmax())
    return chosen[:size]


@given(st.integers(0, 10**6), st.integers(1, 25), st.integers(1, 4))
def test_ties_and_repeated_rows_go_to_the_first(seed, rows, columns):
    x = np.random.default_rng(seed).integers(4, size=(rows, columns)) + 1e6
    assert kennard_stone("~ X", {"X": x}, rows) == defined(x, rows)


def test_more_rows_than_one_block():
    x = np.random.default_rng(0).normal(size=(2049, 30))
    assert kennard_stone("~ X", {"X": x}, 40) == defined(x, 40)


def test_distances_are_taken_after_the_pretreatment():
    unmeasured = GASOLINE.assign(octane=np.nan)
    assert kennard_stone("octane ~ snv(NIR)", unmeasured, 20) == defined(SNV, 20)


def test_groups_are_chosen_whole():
    labels = pd.Index(np.tile(np.arange(20)[::-1], 3), name="Sample")
    groups = defined(NIR.reshape(3, 20, -1).mean(axis=0), 5)
    expected = [k + 20 * copy for k in groups for copy in range(3)]
    for data in GASOLINE.set_index(labels), GASOLINE.copy().assign(Sample=labels):
        assert kennard_stone("octane ~ .", data, 5, groups="Sample") == expected
    assert kennard_stone("~ NIR", data, 5, groups=labels) == expected
    with pytest.raises(PcrplsError, match="a label for each of the 60 rows"):
        kennard_stone("~ NIR", data, 5, groups=[1, 2])
    with pytest.raises(PcrplsError, match="no label in row"):
        kennard_stone("~ NIR", data, 5, groups=[None, *range(59)])
    with pytest.raises(PcrplsError, match="size is 21, but there are only 20 groups"):
        kennard_stone("~ NIR", data, 21, groups="Sample")


def test_positions_are_those_of_the_table():
    with pytest.warns(PcrplsWarning, match="left out: '1'"):
        assert kennard_stone("~ x", {"x": [0, np.nan, 4, 9, 10]}, 3) == [0, 4, 2]


def test_a_line_for_each_spectrum():
    ax = plot_spectra("~ snv(NIR)", GASOLINE, color="octane", ax=Figure().add_subplot())
    assert_allclose([line.get_ydata() for line in ax.lines], SNV)
    assert_allclose(ax.lines[0].get_xdata(), np.arange(900, 1701, 2))
    assert ax.figure.axes[1].get_ylabel() == "octane"
    extremes = GASOLINE["octane"].idxmin(), GASOLINE["octane"].idxmax()
    assert np.less(*(ax.lines[k].get_color()[1] for k in extremes))


def test_groups_have_a_legend_and_gaps_stay_open():
    data = GASOLINE.copy().assign(lot=[*"ab"] * 30)
    formula = "~ band(NIR, 900, 1000, 1200, 1300)"
    ax = plot_spectra(formula, data, color="lot", ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    assert np.isnan(ax.lines[0].get_ydata()).sum() == 1
