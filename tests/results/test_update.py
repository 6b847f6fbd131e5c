"""`update` gives what the changed call gives, from memory and from an archive."""

import numpy as np
import pandas as pd
import pytest

from pcrpls import (
    PcrplsError,
    RRandom,
    continuum,
    cppls,
    datasets,
    glm,
    load,
    ols,
    pcr,
    plsr,
    ridge,
    save,
)
from tests.support import assert_close, reference

CREDIT = datasets.load("Credit")[:60].set_axis([f"c{k}" for k in range(60)])
GASOLINE = datasets.load("gasoline")


@pytest.fixture(params=["memory", "archive"])
def kept(request, tmp_path):
    def again(fit, env=None):
        if request.param == "memory":
            return fit
        save(fit, tmp_path / "fit")
        return load(tmp_path / "fit", env=env)

    return again


@pytest.mark.parametrize("case", reference("stepwise")["formulas"], ids=str)
def test_the_formula_is_r_s(case):
    old, change, new = case
    assert ols(old, CREDIT).update(change).model.formula == new


def test_a_misspelt_term_is_refused():
    with pytest.raises(PcrplsError, match=r"no term 'Agee' to take out. Did you mean 'Age'"):
        ols("Balance ~ Age + Income", CREDIT).update(". ~ . - Agee")


def test_nothing_is_run_as_python():
    with pytest.raises(PcrplsError):
        ols("Balance ~ Age", CREDIT).update(". ~ . + __import__('os').getpid()")


def test_rows_come_back_with_their_weights(kept):
    holed = CREDIT.assign(Age=CREDIT.Age.where(CREDIT.Cards > 1))
    rows = {"weights": np.arange(1.0, 61), "subset": (CREDIT.Income > 15).to_numpy()}
    fit = kept(ols("Balance ~ Age + Income", holed, **rows)).update(". ~ . - Age")
    assert fit.summary().as_text() == ols("Balance ~ Income", holed, **rows).summary().as_text()


def test_env_and_conditions_are_remembered(kept):
    env = {"k": 2, "z": np.sqrt(np.arange(60.0)), "half": lambda x: x / 2}
    call = {"env": env, "subset": "Education > k + 7", "weights": "1 / Cards"}
    formula = "Balance ~ poly(Age, k) + log(z + 1) + half(Limit) + Income - Rating"
    fit = kept(ols(formula, CREDIT, **call), env).update(validation="LOO", exclude="c3")
    call["env"] = env | {"z": np.delete(env["z"], 3)}
    assert_close(fit.cv.msep, ols(formula, CREDIT.drop("c3"), validation="LOO", **call).cv.msep)


def test_the_dot_does_not_grow(kept):
    table, env = CREDIT[["Balance", "Age", "Income"]], {"z": np.arange(1.0, 61)}
    fit = ols("Balance ~ . + log(z)", table, env=env)
    assert kept(fit).update().params.equals(fit.params)


def test_a_stream_deals_the_same_folds(kept):
    seed = RRandom(4, "Rounding")
    seed.runif(7)
    fit = pcr("Balance ~ Age + Income", CREDIT, validation="CV", seed=seed)
    assert kept(fit).update(scale=True).cv.segments == fit.cv.segments


def test_excluded_rows_teach_nothing_and_are_named(kept):
    fit = plsr("octane ~ msc(NIR)", GASOLINE, max_ncomp=4)
    fit = kept(kept(fit).update(exclude=[4, 14])).update(exclude=["56"])
    plain = plsr("octane ~ msc(NIR)", GASOLINE.drop([4, 14, 56]), max_ncomp=4)
    assert_close(fit.predict(GASOLINE), plain.predict(GASOLINE), 1e-13)
    assert "Left out on request: 4, 14, 56." in kept(fit).summary().notes
    assert "data[-(c(5, 15, 57)), , drop = FALSE]" in fit.r_code()


def test_every_row_with_a_label_goes_and_replicates_stay_together():
    thrice = GASOLINE[:20].loc[lambda d: d.index.repeat(3)]
    fit = plsr("octane ~ NIR", thrice, ncomp=2, replicates=3, validation="LOO").update(exclude=[1])
    assert (fit.nobs, fit.cv.segments[1]) == (57, [3, 4, 5])
    fit = plsr(
        "octane ~ NIR", thrice.reset_index(drop=True), ncomp=2, replicates=3, validation="LOO"
    )
    assert fit.update(exclude=[1]).cv.segments[:2] == [[0, 1], [2, 3, 4]]


def test_given_segments_and_responses_lose_the_same_rows(kept):
    oil = datasets.load("oliveoil").reset_index(drop=True)
    # In smaller folds several canonical correlations are 1, and rounding chooses among them.
    added, parts = np.arange(16.0) ** 2, [[k, k + 1] for k in range(0, 16, 2)]
    fit = kept(cppls("sensory ~ chemical", oil, ncomp=2, y_add=added, segments=parts))
    parts = [[0], *([k, k + 1] for k in range(1, 15, 2))]
    plain = cppls("sensory ~ chemical", oil[1:], ncomp=2, y_add=added[1:], segments=parts)
    assert_close(fit.update(exclude=[0]).cv.msep, plain.cv.msep)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"exclude": ["c99"]}, "no row has that label"),
        ({"exclude": CREDIT.Age > 50}, "not a mask"),
        ({"data": CREDIT[::-1]}, "weights was given row by row"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(PcrplsError, match=message):
        glm("Balance ~ Age", CREDIT, weights=np.arange(1, 61)).update(**keywords)


def test_a_fit_without_rows_needs_data(tmp_path):
    save(ols("Balance ~ Age", CREDIT), tmp_path / "fit", data=False)
    with pytest.raises(PcrplsError, match=r"update\(data=...\)"):
        load(tmp_path / "fit").update(". ~ . + Income")
    assert load(tmp_path / "fit").update(". ~ . + Income", data=CREDIT).df_model == 2


@pytest.mark.parametrize("model", [pcr, plsr, cppls, continuum])
def test_max_ncomp_chooses_where_ncomp_stands(model):
    fixed = model("octane ~ NIR", GASOLINE, ncomp=15, validation="CV")
    chosen = model("octane ~ NIR", GASOLINE, max_ncomp=15)
    pd.testing.assert_series_equal(chosen.cv.msep, fixed.cv.msep)
    assert chosen.ncomp == fixed.select("min").ncomp
    assert (chosen.ncomp < 15, fixed.ncomp) == (model is not pcr, 15)
    assert chosen.update(ncomp=2).ncomp == 2
    with pytest.raises(PcrplsError, match="not both"):
        model("octane ~ NIR", GASOLINE, ncomp=2, max_ncomp=3)


def test_a_keyword_replaces_the_one_that_it_would_contradict():
    assert ridge("Balance ~ Age + Income", CREDIT, df=1).update(lam=2).lam == 2
    assert continuum("Balance ~ Age + Income", CREDIT, gamma=1, ncomp=1).update(gamma=2).ncomp == 1
    probit = glm("Own ~ Age", CREDIT, family="binomial", link="probit")
    assert "link" not in probit.update("Cards ~ .", family="poisson")._state.source.call.options


def test_an_offset_can_be_taken_out():
    fit = ols("Balance ~ Age + offset(Income)", CREDIT)
    assert fit.update(". ~ . - offset(Income)").model.formula == "Balance ~ Age"


@pytest.mark.filterwarnings("ignore:the response density is also")
@pytest.mark.parametrize("width", [3, 300])
def test_the_former_response_does_not_join_the_dot(width):
    table = GASOLINE.iloc[:, :width].assign(density=np.arange(60.0))
    fit = pcr("octane ~ .", table, ncomp=1)
    plain = pcr("density ~ .", table.drop(columns="octane"), ncomp=1)
    assert fit.update("density ~ .").params.equals(plain.params)
    assert "octane" in fit.update("density ~ . + octane").params
    assert fit.update("log(.) ~ .").model.formula == "log(octane) ~ ."


def test_the_groups_go_with_the_clusters():
    fit = ols("Balance ~ Age", CREDIT, cov_type="cluster", groups="Education")
    assert fit.update(cov_type=None).bse.equals(ols("Balance ~ Age", CREDIT).bse)
    assert fit.update(cov_type="HC1").bse.equals(ols("Balance ~ Age", CREDIT, cov_type="HC1").bse)


def test_positions_after_an_exclusion_count_in_the_whole_table():
    fit = ols("Balance ~ Age", CREDIT).update(exclude="c0")
    with pytest.raises(PcrplsError, match="with them or without"):
        fit.update(subset=range(1, 20))
    assert fit.update(subset=range(1, 20), data=CREDIT).resid.index[0] == "c1"


def test_a_column_that_the_archive_lacks_is_explained(tmp_path):
    save(ols("Balance ~ Age", CREDIT), tmp_path / "fit")
    with pytest.raises(PcrplsError, match=r"(?s)named 'Income'.*after load.*update\(data=...\)"):
        load(tmp_path / "fit").update(". ~ . + Income")


@pytest.mark.parametrize(
    ("keyword", "change"),
    [
        ("weights", {"weights": None}),
        ("segments", {"segments": 3}),
        ("stratify", {"validation": "LOO"}),
        ("replicates", {"replicates": None}),
    ],
)
def test_a_column_that_a_keyword_gives_up_does_not_join_the_dot(kept, keyword, change):
    rows = CREDIT[["Balance", "Income", "Age"]]
    labelled = rows.assign(**{"run no": np.arange(60) % 5 + 1})
    fit = kept(ols("Balance ~ .  # all", labelled, **{keyword: "run no"}))
    expected = ols("Balance ~ .", rows)
    for again in fit.update(**change), fit.update(data=rows, **change):
        assert_close(again.params, expected.params)
        assert_close(again.predict(rows), expected.predict())
    assert len(fit.update(". ~ . + `run no`", data=labelled, **change).params) == 4
