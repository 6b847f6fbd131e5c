"""What people bring from R and from notebooks: spellings, tidy tables, stars and digits."""

import pytest

from pcrpls import PcrplsError, PcrplsWarning, datasets, lasso, ols, plsr, smooth_spline
from tests.support import assert_close

CEMENT = datasets.load("cement")
FIT = ols("y ~ x1 + x2 + x3", CEMENT)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("coefficients", "params"),
        ("fitted", "fittedvalues"),
        ("vcov", "cov_params"),
        ("parms", "params"),
    ],
)
def test_r_s_spelling_gives_ours(theirs, ours):
    with pytest.raises(AttributeError, match=ours):
        getattr(FIT, theirs)


def test_completion_lists_nothing_private():
    assert "params" in dir(FIT)
    assert [name for name in dir(FIT) if name.startswith("_")] == []


def test_a_notebook_shows_the_message_alone():
    def mistake():
        ols("y ~ x9", CEMENT)

    with pytest.raises(PcrplsError) as caught:
        mistake()
    *lines, message = caught.value._render_traceback_()
    assert message.startswith("FormulaError: no column is named 'x9'")
    assert [line.split()[-1] for line in lines] == ["CEMENT)"]


def test_the_numbers_of_a_column_share_their_decimals():
    lines = FIT.summary().tables[1].as_text().splitlines()[4:-1]
    assert [line.split()[1] for line in lines] == ["48.1936", "1.6959", "0.6569", "0.2500"]
    assert len({line.index(".") for line in lines}) == 1


def test_digits_and_stars():
    page = FIT.summary(digits=7, stars=True)
    assert "48.1936343" in page.as_text()
    assert page.tables[1].to_frame().iloc[:, -1].tolist() == ["***", "***", "***", ""]
    assert "0.001 (***)" in page.notes[-1]
    assert FIT.summary(digits=2).as_csv() == FIT.summary().as_csv()
    assert lasso("y ~ .", CEMENT, lam=1).summary(stars=True).notes[-1].startswith("In the obj")


def test_a_level_given_as_alpha_warns():
    for ask in FIT.conf_int, FIT.get_prediction().summary_frame:
        with pytest.warns(PcrplsWarning, match=r"5% interval. For 95%, give alpha=0.05"):
            ask(0.95)
    with pytest.warns(PcrplsWarning, match="first argument is obs"):
        FIT.get_prediction().conf_int(0.9)


def test_tidy_tables_have_only_what_is_valid():
    oil = datasets.load("oliveoil")
    fit = plsr("sensory ~ chemical", oil, ncomp=2, validation="LOO")
    assert list(fit.tidy()) == ["response", "term", "estimate"]
    assert_close(fit.tidy().query("response == 'green'").estimate, fit.params["green"])
    assert_close(fit.glance()["cv.error"], fit.cv.msep.loc[2])
    assert_close(fit.augment(oil[:3])[".resid.green"], fit.resid["green"][:3])
    assert list(FIT.augment({"x1": [1], "x2": [2], "x3": [3]}))[:4] == ["x1", "x2", "x3", ".fitted"]
    with pytest.raises(PcrplsError, match="no coefficients"):
        smooth_spline("y ~ x2", CEMENT, df=3).tidy()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: lasso("y ~ .", CEMENT, lam=[1, 10**400]),
        lambda: lasso("y ~ .", CEMENT, lam=1).at(lam=10**400),
        lambda: smooth_spline("y ~ x2", CEMENT, df=-(10**400)),
        lambda: FIT.summary(digits=10**400),
    ],
)
def test_a_huge_integer_is_refused(ask):
    with pytest.raises(PcrplsError, match="above 1e308"):
        ask()
