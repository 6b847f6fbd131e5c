"""Subset selection against R's leaps and the textbooks."""

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, PcrplsWarning, Subsets, datasets, ols, subsets
from tests.models.penalised.test_penalised import (
    CEMENT,
    HITTERS,
    WIDE,
    assert_printed,
    error_on,
    prostate,
)
from tests.support import assert_close, reference

GASOLINE = datasets.load("gasoline")
CASES = {
    "exhaustive": {},
    "forward": {"search": "forward"},
    "backward": {"search": "backward"},
    "weighted": {"weights": HITTERS["Years"].to_numpy()},
    "no_intercept": {"center": False},
}


def assert_equals_leaps(fit, r):
    assert fit.which.to_numpy()[1:].tolist() == r["which"]
    for name in "rss", "rsquared", "adjr2", "cp", "bic":
        assert_close(fit.criteria[name].iloc[1:], r[name])
    params = fit.at(6).params
    assert_close(params[params != 0], list(r["coef"].values()))


@pytest.mark.parametrize("case", CASES)
def test_hitters_equals_leaps(case):
    assert_equals_leaps(subsets("Salary ~ .", HITTERS, **CASES[case]), reference("subsets")[case])


def test_collinear_spectra_equal_leaps():
    data = GASOLINE.drop(columns="octane").iloc[:, ::15].join(GASOLINE["octane"])
    assert_equals_leaps(subsets("octane ~ .", data), reference("subsets")["spectra"])


def test_validation_repeats_the_search_in_every_fold():
    fit = subsets("Salary ~ .", HITTERS, segments=5, segment_type="interleaved")
    expected = reference("subsets")["msep"]
    assert_close(fit.cv.msep.iloc[1:], expected)
    assert fit.size == np.argmin(expected) + 1


def test_islr_lab():
    fit = Subsets("Salary ~ .", datasets.load("Hitters")).fit()
    assert [fit.size, fit.select("cp").size, fit.select("adjr2").size] == [6, 10, 11]
    printed = [91.512, -1.869, 7.604, 3.698, 0.643, -122.952, 0.264]
    assert_printed(fit.params[["(Intercept)", *fit.variables]], printed)


def test_esl_column_and_figure():
    train, test = prostate()
    fit = subsets("lpsa ~ .", train, size=2)
    assert_printed(fit.params, [2.477, 0.740, 0.316, 0, 0, 0, 0, 0, 0])
    assert_printed(error_on(fit, test, "lpsa"), 0.492)
    every = fit.all_subsets()
    best = [96.281, 44.529, 37.092, 34.908, 32.815, 32.069, 30.540, 29.437, 29.426]
    assert_printed(every.groupby("size")["rss"].first(), best)
    assert every["variables"].nunique() == 256
    some = every.iloc[100]
    assert_close(some["rss"], ols(f"lpsa ~ {' + '.join(some['variables'])}", train).ssr)


def test_a_size_ends_the_path_and_cp_still_uses_every_column():
    short, whole = subsets("y ~ .", CEMENT, size=2), subsets("y ~ .", CEMENT)
    pd.testing.assert_frame_equal(short.criteria, whole.criteria[:3])
    assert (short.size, short.df_model, short.df_resid) == (2, 2, 10)
    assert subsets("y ~ .", CEMENT, size=0).variables == []


def test_the_summary_marks_the_variables():
    tables = {table.title: table for table in subsets("y ~ .", CEMENT).summary().tables}
    assert tables["Variables at each size"].to_frame().loc["x4"].tolist() == ["*", "", "*", "*"]
    assert {"RSS", "adj. R-squared", "Cp", "BIC"} <= set(tables["Training fit"].to_frame())


def test_of_exact_fits_the_smallest_is_chosen():
    data = HITTERS.assign(Salary=HITTERS["Hits"] - 2 * HITTERS["Walks"])
    fit = subsets("Salary ~ .", data)
    for rule in "bic", "aic", "cp", "adjr2":
        assert fit.select(rule).variables == ["Hits", "Walks"]


def test_a_sum_of_earlier_columns_can_be_the_best_alone():
    data = CEMENT.assign(total=CEMENT["x1"] + CEMENT["x2"])
    fit = subsets("y ~ .", data)
    assert fit.at(1).variables == ["total"]
    assert fit.at(2).variables == ["x1", "x2"]
    with pytest.warns(PcrplsWarning, match="above the rank"):
        assert subsets("y ~ .", data, size=5).size == 4


def test_with_more_columns_than_rows():
    with pytest.warns(PcrplsWarning, match="BIC favours them"):
        fit = subsets("octane ~ .", WIDE, search="forward")
    assert fit.which.index[-1] == 19 > fit.size
    assert "NA marks" in str(fit.summary())
    with pytest.raises(PcrplsError, match="'cp' is not defined"):
        fit.select("cp")
    pair = subsets("octane ~ .", WIDE, size=2)
    assert pair.at(1).variables == fit.at(1).variables
    assert pair.ssr <= fit.at(2).ssr


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (GASOLINE, {}, '60 columns at most.*401. Use search="forward"'),
        (WIDE, {}, "41 columns and only 20 rows.*Give a smaller size"),
        (WIDE, {"search": "backward"}, 'too few.*search="forward"'),
        (WIDE, {"search": "both"}, "search must be one of"),
        (WIDE, {"size": -1}, "size must be a whole number"),
        (WIDE, {"size": 1.5}, "size must be a whole number"),
    ],
)
def test_what_cannot_be_done_is_refused(data, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        subsets("octane ~ .", data, **keywords)


def test_too_many_subsets_are_not_listed():
    with pytest.raises(PcrplsError, match="16 columns at most"):
        subsets("Salary ~ .", HITTERS, size=1).all_subsets()
