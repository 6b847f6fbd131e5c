import pickle

import numpy as np
import pytest

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning, compare, continuum, datasets, ols, pcr, plsr
from tests.support import assert_close


@pytest.fixture(scope="module")
def cement():
    return datasets.load("cement")


@pytest.fixture(scope="module")
def hitters():
    return datasets.load("Hitters")


def test_three_columns_of_esl_table_3_3():
    prostate = datasets.load("prostate")
    x = prostate.drop(columns=["lpsa", "train"])
    table = ((x - x.mean()) / x.std()).assign(lpsa=prostate.lpsa)
    train, test = table[prostate.train], table[~prostate.train]
    fits = {
        "LS": ols("lpsa ~ .", train),
        "Subset": pcrpls.subsets("lpsa ~ .", train, size=2),
        "Lasso": pcrpls.lasso("lpsa ~ .", train, fraction=0.375),
    }
    comparison = compare(fits, test)
    printed = {
        "LS": [2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267, 0.521, 0.179],
        "Subset": [2.477, 0.740, 0.316, 0, 0, 0, 0, 0, 0, 0.492, 0.143],
        "Lasso": [2.468, 0.533, 0.169, 0, 0.002, 0.094, 0, 0, 0, 0.479, 0.164],
    }
    rows = ["(Intercept)", *x.columns, "Test error", "Std error"]
    assert comparison.table.loc[rows].round(3).to_dict("list") == printed
    assert comparison.table.loc["Chosen size", "Subset"] == 2
    assert comparison.table.loc["Chosen fraction", "Lasso"] == pytest.approx(0.375)
    age = next(line for line in str(comparison).splitlines() if line.startswith("age"))
    assert len(age.split()) == 2


def test_cv_errors_and_tuning_are_those_where_each_fit_stands(hitters):
    call = {"scale": True, "validation": "CV", "seed": 2}
    fits = {
        "PCR": pcr("Salary ~ .", hitters, **call).at(1),
        "CR": continuum("Salary ~ .", hitters, gamma=np.inf, ncomp=3, **call),
        "LS": ols("Salary ~ Hits", hitters),
    }
    table = compare(fits).table
    assert (table.loc["CV error"][:2] ** 0.5).round(1).tolist() == [351.9, 355.0]
    assert_close(table.loc["CV std error", "PCR"], fits["PCR"].cv.se[1])
    assert_close(table.loc["Chosen ncomp"], [1, 3, np.nan])
    assert_close(table.loc["Chosen gamma"], [np.nan, np.inf, np.nan])
    assert table.LS.dropna().index.tolist() == ["(Intercept)", "Hits"]
    assert "Test error" not in table.index


def test_splines_and_glm_are_tested_by_their_predicted_mean():
    wage = datasets.load("Wage")
    train, test = wage[:2000], wage[2000:]
    fits = {
        "spline": pcrpls.smooth_spline("wage ~ age", train, df=6),
        "glm": pcrpls.glm("wage ~ age", train, family="Gamma"),
    }
    table = compare(fits, test).table
    for name, fit in fits.items():
        squares = (test.wage - fit.predict(test)) ** 2
        assert_close(table[name][-2:], [squares.mean(), squares.sem()])
    assert table.loc["Chosen df", "spline"] == pytest.approx(6)
    left_out = fits["spline"].resid / (1 - fits["spline"].leverage)
    assert_close(table.loc["CV error"], [(left_out**2).mean(), np.nan])
    assert_close(table.glm[:2], fits["glm"].params)


def test_a_logistic_fit_is_tested_by_its_brier_score():
    wage = datasets.load("Wage")
    fit = pcrpls.glm("jobclass ~ age + wage", wage[:2000], family="binomial")
    test = wage[2000:]
    expected = (((test.jobclass == "2. Information") - fit.predict(test)) ** 2).mean()
    assert_close(compare({"logit": fit}, test).table.loc["Test error"], expected)


def test_successes_and_failures_are_tested_as_a_proportion():
    table = {"x": [1, 2, 3, 4], "yes": [1, 3, 4, 8], "no": [9, 6, 5, 1]}
    fit = pcrpls.glm("cbind(yes, no) ~ x", table, family="binomial")
    test = {"x": [1, 4, 2], "yes": [1, 3, 0], "no": [3, 1, 0]}
    squares = ([0.25, 0.75] - fit.predict(test)[:2]) ** 2
    assert_close(compare({"a": fit}, test).table, [*fit.params, squares.mean(), squares.sem()])


def test_several_responses_add_a_level(cement):
    fits = {name: f("cbind(y, x4) ~ .", cement[:9], ncomp=2) for name, f in [(1, pcr), (2, plsr)]}
    comparison = compare(fits, cement[9:])
    assert comparison.table.columns.tolist() == [("1", "y"), ("1", "x4"), ("2", "y"), ("2", "x4")]
    assert_close(comparison.table["2"].loc["Test error"], fits[2].rmsep(cement[9:]).loc[2] ** 2)
    assert "2: x4" in str(comparison)


def test_all_fits_are_tested_on_the_same_rows(cement):
    fits = {"a": ols("y ~ x1", cement[:8]), "b": ols("y ~ x2", cement[:8])}
    test = cement[8:].assign(x2=[np.nan, *cement.x2[9:]])
    with pytest.warns(PcrplsWarning, match="4 of 5 rows"):
        comparison = compare(fits, test)
    assert comparison.table.equals(compare(fits, cement[9:]).table)
    with pytest.raises(PcrplsError, match="no row"):
        compare(fits, test.assign(x1=np.nan))


def test_one_test_row_has_no_standard_error(cement):
    table = compare({"a": ols("y ~ x1", cement[:8])}, cement[12:]).table
    assert table.a[-2:].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formula": "log(y) ~ ."}, "responses of 'a' and 'b' differ"),
        ({"subset": range(12)}, r"rows of 'a' and 'b' differ \(a: 13, b: 12\)"),
        ({"weights": np.arange(1.0, 14)}, "weights of 'a' and 'b' differ"),
        ({"seed": 7}, "folds of 'a' and 'b' differ"),
    ],
)
def test_it_warns_when_fits_are_not_on_an_equal_footing(cement, change, message):
    call = {"formula": "y ~ .", "data": cement, "segments": 4}
    with pytest.warns(PcrplsWarning, match=message) as warned:
        comparison = compare({"a": pcr(**call), "b": plsr(**call | change)})
    assert [str(w.message) for w in warned] == comparison.summary().notes


def test_other_rows_are_noticed_when_counts_or_labels_agree(cement):
    first = ols("y ~ x1", cement[:6].reset_index(drop=True))
    for other in cement[6:12], cement[6:12].reset_index(drop=True):
        with pytest.warns(PcrplsWarning, match="training rows"):
            compare({"a": first, "b": ols("y ~ x1", other)})


def test_the_order_of_rows_and_folds_and_the_unit_of_weights_do_not_matter(cement):
    table = cement.assign(fold=np.arange(13) % 3)
    turned = table[::-1].assign(fold=lambda rows: -rows.fold)
    fits = {
        "a": pcr("y ~ .", table, segments="fold"),
        "b": pcr("y ~ .", turned, segments="fold", weights=np.full(13, 2.0)),
    }
    comparison = compare(fits)
    assert comparison.summary().notes == []
    assert_close(comparison.table.a, comparison.table.b)


@pytest.mark.parametrize("method", [pcrpls.ridge, pcrpls.lasso])
@pytest.mark.parametrize("validation", ["CV", "LOO"])
@pytest.mark.parametrize("convention", ["textbook", "glmnet"])
def test_a_fit_between_validated_points_is_validated_there(cement, method, validation, convention):
    options = {"validation": validation, "convention": convention, "weights": "x2"}
    between = method("y ~ .", cement, **options).at(lam=1.234)
    table = compare({"a": between, "b": method("y ~ .", cement, lam=1.234, **options)}).table
    assert_close(table.a[["CV error", "CV std error"]], table.b[["CV error", "CV std error"]])


def test_without_its_rows_such_a_fit_has_no_cv_error_and_says_so(cement):
    fit = pcrpls.ridge("y ~ .", cement)._without_rows()
    comparison = compare({"best": fit, "df 2": fit.at(df=2)})
    assert comparison.table.loc["CV error"].isna().tolist() == [False, True]
    assert "'df 2' stands between the points that were validated." in comparison.summary().notes


def test_many_coefficients_are_cut_short_in_print_alone():
    comparison = compare({"PLS": plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=2)})
    assert len(str(comparison).splitlines()) < 40
    assert len(comparison.summary(full=True).tables[0].to_frame()) == 402


def test_names_stay_text_and_the_result_pickles(cement):
    comparison = pickle.loads(pickle.dumps(compare({"<b>": ols("y ~ .", cement)})))
    assert "<b>" not in comparison._repr_html_()
    assert comparison.fits["<b>"].nobs == 13


def test_what_is_not_a_dict_of_fits_is_refused(cement):
    fit = ols("y ~ .", cement)
    for wrong, message in [
        ([fit], "dict of fits"),
        ({}, "dict of fits"),
        ({"a": pcrpls.OLS("y ~ .", cement)}, "'a' is .* not a fit"),
        ({1: fit, "1": fit}, "print alike"),
    ]:
        with pytest.raises(PcrplsError, match=message):
            compare(wrong)
