"""An index that repeats its labels, named where a column of labels may be."""

import dask.dataframe as dd
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pcrpls
from pcrpls import PcrplsError, plsr
from tests.conformance import table

FORMULA = "y ~ X"
FLAT = table().assign(Sample=np.repeat([f"S{k:02}" for k in range(16)], 3))
LABELLED = FLAT.set_index("Sample")


@pytest.mark.parametrize("keyword", ["replicates", "segments", "stratify"])
def test_the_index_serves_as_the_column_does(keyword, tmp_path):
    expected = plsr(FORMULA, FLAT, ncomp=3, **{keyword: "Sample"})
    for data in LABELLED, LABELLED.set_index("kind", append=True):
        fit = plsr(FORMULA, data, ncomp=3, **{keyword: "Sample"})
        assert fit.cv.segments == expected.cv.segments
        assert fit.diagnostics().index.equals(data.index)
        pcrpls.save(fit, tmp_path / "fit.pcrpls")
        assert_allclose(pcrpls.load(tmp_path / "fit.pcrpls").performance(), expected.performance())


def test_partitions_are_divided_by_their_index():
    fit = plsr(FORMULA, dd.from_pandas(LABELLED, 3), ncomp=3, segments="Sample")
    assert_allclose(fit.cv.msep, plsr(FORMULA, FLAT, ncomp=3, segments="Sample").cv.msep)


def test_a_misspelt_index_is_suggested():
    with pytest.raises(PcrplsError, match="Did you mean 'Sample'"):
        plsr(FORMULA, LABELLED, replicates="sample")


def test_scores_are_coloured_by_the_index_and_name_the_extreme_rows():
    data = LABELLED.copy()
    data.iloc[7, data.columns.get_loc("X.5")] += 12
    fit = plsr(FORMULA, data, ncomp=2)
    ax = fit.plot("scores", Figure().add_subplot(), color="Sample")
    assert ax.get_title() == "Scores, by Sample"
    assert "S02" in [text.get_text() for text in ax.texts]
    assert len(ax.texts) < 8
    assert not fit.plot("scores", Figure().add_subplot(), labels=False).texts
