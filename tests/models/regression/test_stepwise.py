"""`drop1`, `add1` and `step` against R's."""

import numpy as np
import pytest

from pcrpls import (
    PcrplsError,
    PcrplsWarning,
    add1,
    datasets,
    drop1,
    glm,
    load,
    ols,
    pcr,
    save,
    step,
)
from tests.support import assert_close, reference

pytestmark = pytest.mark.filterwarnings("ignore:Aliased", "ignore:Separation")
CREDIT = datasets.load("Credit")[:60].eval("high = 1 * (Balance > 400)").eval("Twice = 2 * Age")
CREDIT["Holed"] = CREDIT.Income.mask(np.isin(np.arange(60), [2, 16]))
MODELS = {
    "weighted": lambda: ols(
        "Balance ~ Holed + Region * Student + poly(Age, 2)", CREDIT, weights="Cards"
    ),
    "aliased": lambda: ols("Balance ~ Age + Twice + Own + Limit + offset(Income)", CREDIT),
    "interaction_first": lambda: ols("Balance ~ Limit:Student + Student + Limit + Age", CREDIT),
    "no_intercept": lambda: ols("Balance ~ 0 + Region + Own + Limit", CREDIT),
    "binomial": lambda: glm("high ~ Holed + Region + Age * Own", CREDIT, family="binomial"),
    "poisson": lambda: glm(
        "Cards ~ Income + Own + Region + offset(log(Age))", CREDIT, family="poisson"
    ),
    "gaussian": lambda: glm("Balance ~ Income + Age + Limit", CREDIT, weights="Cards"),
    "Gamma": lambda: glm("Limit ~ Income + Age + Region", CREDIT, family="Gamma", link="log"),
}
MORE = "~ . + Education * Married"
SEARCHES = {
    "backward": {},
    "both": {"scope": MORE},
    "bic": {"scope": {"lower": "~ 1", "upper": "~ . + Education + Student"}, "k": 4},
}


@pytest.mark.parametrize("test", ["F", "LRT"])
@pytest.mark.parametrize("name", MODELS)
def test_tables_are_r_s(name, test):
    fit, stored = MODELS[name](), reference("stepwise")["tests"][name]
    for ours, theirs in (
        (drop1(fit, test=test), stored["drop1"][test]),
        (add1(fit, MORE, test=test), stored["add1"][test]),
    ):
        assert (list(ours.index), list(ours)) == (theirs["rows"], theirs["columns"])
        for column, values in zip(ours, np.array(theirs["values"], float).T, strict=True):
            assert_close(ours[column], values)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("name", MODELS)
def test_steps_are_r_s(name, search):
    found, theirs = (
        step(MODELS[name](), **SEARCHES[search]),
        reference("stepwise")["tests"][name]["step"][search],
    )
    assert found.steps["Step"].tolist() == theirs["steps"]
    assert_close(found.params, theirs["coef"])
    assert_close(found.steps.iloc[:, 1:], theirs["values"])


def test_forward_adds_an_interaction_after_its_margins(tmp_path):
    found = step(
        ols("Balance ~ 1", CREDIT), "~ (Income + Limit + Student + Age)^2", direction="forward"
    )
    assert found.model.formula == reference("stepwise")["forward"]
    save(found, tmp_path / "fit", data=False)
    assert load(tmp_path / "fit").steps.equals(found.steps)


def test_missing_values_in_a_new_term_are_not_passed_over():
    fit = ols("Balance ~ Limit", CREDIT)
    with pytest.warns(PcrplsWarning, match="58 of the 60"):
        table = add1(fit, ["Holed"])
    assert_close(table, add1(ols("Balance ~ Limit", CREDIT.dropna()), ["Holed"]))
    with pytest.raises(PcrplsError, match="from 60 to 58"):
        step(fit, "~ . + Holed")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: drop1(pcr("Balance ~ Age", CREDIT)), "takes a fit by ols or glm"),
        (lambda: drop1(MODELS["Gamma"](), ["Own"]), "no term 'Own'"),
        (lambda: add1(MODELS["Gamma"](), "~ Age"), "no term that the fit lacks"),
        (lambda: step(MODELS["Gamma"](), {"lower": "~ Own"}), "lower scope has 'Own'"),
        (lambda: step(glm("Cards ~ Age", CREDIT, family="quasipoisson")), "no finite AIC"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(PcrplsError, match=message):
        ask()


def test_a_larger_fit_is_a_scope_and_its_dot_is_not():
    table = CREDIT[["Balance", "Income", "Limit", "Student", "Age"]]
    start, spelt = ols("Balance ~ 1", table), "~ Income + Limit + Student + Age"
    assert step(start, ols("Balance ~ .", table)).steps.equals(step(start, spelt).steps)
    with pytest.warns(PcrplsWarning, match="give that fit as the scope"):
        step(start, "Balance ~ .")


def test_a_new_margin_does_not_recode_the_fit():
    fit = ols("Balance ~ Region / Income", CREDIT)
    table, larger = add1(fit, "~ . + Income + Age"), fit.update(". ~ . + Age")
    assert table["Df"].tolist()[1:] == [0, 1]
    assert_close(table["RSS"], [fit.ssr, fit.ssr, larger.ssr])
    assert_close(table.loc["Age", "F value"], larger.tvalues["Age"] ** 2)


@pytest.mark.filterwarnings("error")
def test_a_lower_scope_alone_is_no_mistake():
    assert "Age" in step(ols("Balance ~ Age + Limit", CREDIT), {"lower": "~ Age"}).params


def test_fewer_rows_keep_the_dispersion_of_the_fit():
    fit = glm("Limit ~ Age", CREDIT, family="Gamma")
    with pytest.warns(PcrplsWarning, match="58 of the 60"):
        table = add1(fit, ["Holed"], test="LRT")
    assert_close(table["scaled dev."].iloc[1], -table["Deviance"].diff().iloc[1] / fit.scale)
