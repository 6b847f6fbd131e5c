"""Figures of merit, against their definitions."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcrpls
from pcrpls import PcrplsError, compare, plsr
from pcrpls.results.base import without_rows
from tests.conformance import table

TRAIN, TEST = table()[:36], table()[36:]
FORMULA = "y ~ x1 + x2 + x3 + x4"


def defined(y, predicted):
    e = y - predicted
    return [
        len(y),
        np.sqrt((e**2).mean()),
        1 - (e**2).sum() / ((y - y.mean()) ** 2).sum(),
        e.mean(),
        e.std(ddof=1),
        np.polyfit(y, predicted, 1)[0],
        y.std(ddof=1) / e.std(ddof=1),
    ]


@pytest.mark.parametrize(
    ("model", "options"),
    [(plsr, {"ncomp": 2}), (pcrpls.ridge, {"lam": 5}), (pcrpls.ols, {}), (pcrpls.glm, {})],
)
def test_each_row_follows_the_definitions(model, options):
    fit = model(FORMULA, TRAIN, segments=4, **options)
    held_out = pd.Series(np.nan, TRAIN.index)
    for rows in fit.cv.segments:
        held_out[rows] = model(FORMULA, TRAIN.drop(rows), **options).predict(TRAIN.loc[rows])
    found = fit.performance(TEST)
    assert list(found.index) == ["calibration", "validation", "test"]
    assert list(found.columns) == ["n", "rmse", "r2", "bias", "sep", "slope", "rpd"]
    assert found["n"].dtype.kind == "i"
    pairs = (TRAIN.y, fit.predict(TRAIN)), (TRAIN.y, held_out), (TEST.y, fit.predict(TEST))
    assert_allclose(found, [defined(*pair) for pair in pairs], rtol=1e-9, atol=1e-12)


def test_a_point_between_those_of_the_grid_is_validated_afresh():
    between = pcrpls.ridge(FORMULA, TRAIN, lam=[1, 10], segments=4).at(lam=5).performance()
    exact = pcrpls.ridge(FORMULA, TRAIN, lam=5, segments=4).performance()
    assert_allclose(between, exact, atol=1e-10)


def test_only_the_sets_that_exist():
    assert list(pcrpls.smooth_spline("y ~ x1", TRAIN).performance().index) == ["calibration"]
    with pytest.raises(PcrplsError, match="Give some rows as test"):
        without_rows(pcrpls.glm(FORMULA, TRAIN)).performance()


def test_several_responses_add_a_level():
    fit = plsr("cbind(y, x4) ~ x1 + x2 + x3", TRAIN, ncomp=2)
    found = fit.performance(TEST).loc["x4"].loc["test"]
    assert_allclose(found, defined(TEST.x4, fit.predict(TEST).x4))


def test_incomplete_test_rows_are_left_out():
    fit, holed = plsr(FORMULA, TRAIN, ncomp=2), TEST.copy()
    holed.loc[36, "y"] = holed.loc[37, "x1"] = np.nan
    assert_allclose(fit.performance(holed), fit.performance(TEST[2:]))
    assert fit.performance(TEST[:1]).loc["test", ["r2", "sep", "slope", "rpd"]].isna().all()
    with pytest.raises(PcrplsError, match="no row with the response"):
        fit.performance(holed[:2])


def test_weights_count_as_in_the_fit():
    fit = plsr(FORMULA, TRAIN, ncomp=2, weights=np.arange(36) % 3, segments=4)
    found = fit.performance()
    assert found["n"].tolist() == [24, 24]
    assert_allclose(found["rmse"], [fit.rmsep()[2], fit.cv.rmsep[2]])


def test_the_sums_stand_in_for_the_rows():
    options = {"ncomp": 2, "segments": 4, "segment_type": "consecutive"}
    fit = plsr(FORMULA, TRAIN, **options)
    expected = fit.performance()
    expected.loc["validation", "slope"] = np.nan
    parted = plsr(FORMULA, dd.from_pandas(TRAIN, 2), **options)
    assert_allclose(parted.performance(), expected, atol=1e-10)
    assert_allclose(without_rows(fit).performance(), expected.assign(slope=np.nan), atol=1e-10)


@pytest.mark.filterwarnings("ignore:Some fits miss")
def test_a_comparison_has_a_row_for_each_fit():
    fits = {"a": plsr(FORMULA, TRAIN, segments=4), "b": pcrpls.ols("y ~ x1", TRAIN, segments=4)}
    holed = TEST.assign(x2=TEST.x2.mask(TEST.index == 36))
    for test, rows, which in (holed, TEST[1:], "test"), (None, None, "validation"):
        found = compare(fits, test).performance
        assert (list(found.index), found.columns.name) == (["a", "b"], which)
        assert_allclose(found, [fit.performance(rows).loc[which] for fit in fits.values()])
