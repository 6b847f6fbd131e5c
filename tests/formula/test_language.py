import numpy as np
import pandas as pd
import pytest

from pcrpls import FormulaError, PcrplsError, PcrplsWarning, datasets, model_matrix, ols, plsr
from tests.support import assert_close

rng = np.random.default_rng(1)
DATA = pd.DataFrame(rng.uniform(1, 9, (30, 3)), columns=["y", "x", "a b"])
DATA = DATA.assign(g=list("uvw") * 10, k=list(range(5)) * 6)


@pytest.mark.parametrize(
    ("habit", "in_r"),
    [
        ("np.log(x) + np.sqrt(x) + np.maximum(x, 3)", "log(x) + sqrt(x) + pmax(x, 3)"),
        ("C(k)", "factor(k)"),
        ("C(g, Treatment('v'))", "relevel(factor(g), 'v')"),
        ("C(k, Treatment(reference=2))", "relevel(factor(k), '2')"),
        ("C(g, Sum)", "C(g, contr.sum)"),
        ("Q('a b') + I(k**2)", "`a b` + I(k^2)"),
        ("poly(x, 2, raw=True)", "x + I(x^2)"),
        ("bs(x, knots=[3, 5]) + ns(y, knots=(3, 5))", "bs(x, knots=c(3,5)) + ns(y, knots=c(3,5))"),
        ("center(x) + np.where(x > 5, x, 0)", "I(x - mean(x)) + ifelse(x > 5, x, 0)"),
    ],
)
def test_statsmodels_habits(habit, in_r):
    assert_close(model_matrix(f"~ {habit}", DATA), model_matrix(f"~ {in_r}", DATA), 1e-14)


@pytest.mark.parametrize(
    "term",
    [
        "I((x - mean(x))/sd(x))",
        "I(mean(-x)^2 * x)",
        "I(x > median(x))",
        "pmin(x, quantile(x, 0.8))",
        "I(x/max(x))",
        "cut(x, 3)",
        "cut(x, quantile(x), include.lowest = TRUE)",
        "log(scale(x) + 5)",
        "I(poly(x, 2) * 2)",
        "as.numeric(factor(g))",
        "factor(g, labels = c('1st', '2nd', '3rd'))",
        "relevel(factor(g), 'w')",
        "I(ordered(g) > 'u')",
    ],
)
def test_what_is_learned_is_kept_for_new_rows(term):
    fit = ols(f"y ~ {term}", DATA)
    one_by_one = [fit.predict(DATA[i : i + 1]).item() for i in range(4)]
    assert_close(one_by_one, fit.fittedvalues[:4], 1e-13)


def test_functions_learn_before_the_subset_applies():
    whole, part = model_matrix("~ poly(x, 2)", DATA), ols("y ~ poly(x, 2)", DATA, subset="x > 4")
    assert_close(whole[DATA.x > 4] @ part.params, part.fittedvalues, 1e-13)


@pytest.mark.parametrize(
    "term", ["bs(x, 4)", "ns(x, 3)", "scale(x)", "poly(x, 2)", "I(x - mean(x))"]
)
def test_a_missing_value_costs_its_own_row_alone(term):
    holed = DATA.assign(x=DATA.x.where(DATA.index != 7))
    assert_close(model_matrix(f"~ {term}", holed), model_matrix(f"~ {term}", DATA.drop(7)), 1e-13)


def test_env_gives_values_columns_and_functions():
    env = {"knots": [3, 5], "power": 2, "extra": DATA.k.to_numpy(), "f": lambda x, by: x * by}
    fit = ols("y ~ ns(x, knots = knots) + I(`a b`^power) + extra + f(`a b`, by = 3)", DATA, env=env)
    same = ols("y ~ ns(x, knots = c(3, 5)) + I(`a b`^2) + k + I(`a b` * 3)", DATA)
    env["knots"][0] = 4
    assert_close(fit.predict(DATA.assign(extra=DATA.k)), same.fittedvalues, 1e-13)
    with pytest.raises(PcrplsError, match="no column named 'extra'"):
        fit.predict(DATA)


def test_the_callers_variables_are_not_seen():
    local = DATA.x  # noqa: F841
    for name in "local", "DATA", "rng":
        with pytest.raises(FormulaError, match=f"no column is named '{name}'"):
            ols(f"y ~ {name}", DATA)


@pytest.mark.parametrize(
    ("formula", "warning"),
    [
        ("y ~ log(x - 2)", r"log\(x - 2\) is not a number in \d+ of 30 rows"),
        ("y ~ x^2", r"Use I\(x\^2\)"),
        ("y ~ x + y", "also on the right"),
        ("y ~ cut(x, c(2, 5, 9))", "outside its breaks"),
    ],
)
def test_likely_slips_are_warned_of(formula, warning):
    with pytest.warns(PcrplsWarning, match=warning):
        ols(formula, DATA)


def test_bs_warns_when_it_extrapolates():
    with pytest.warns(PcrplsWarning, match="extrapolating"):
        assert np.isfinite(ols("y ~ bs(x)", DATA).predict({"x": [20]})).all()


def test_a_subtracted_column_drops_its_missing_rows_as_in_r_but_says_so():
    holed = DATA.assign(note=[None, "seen"] * 15)
    with pytest.warns(PcrplsWarning, match="15 rows are dropped only for values missing in 'note'"):
        fit = ols("y ~ . - note", holed)
    assert fit.nobs == 15
    assert fit.predict(DATA).notna().all()


@pytest.mark.parametrize("term", ["g", "factor(g)", "C(g)", "relevel(factor(g), 'v'):x"])
def test_an_unseen_level_is_named_with_the_known_ones(term):
    with pytest.raises(PcrplsError, match=r"g.*known levels are .*'w'.*'zz', in row 1"):
        ols(f"y ~ {term}", DATA).predict({"g": ["u", "zz"], "x": [1, 2]})


def test_levels_are_those_of_the_rows_used():
    holed = DATA.assign(y=DATA.y.where(DATA.g != "u"))
    assert ols("y ~ g", holed).params.index.tolist() == ["(Intercept)", "gw"]
    with pytest.raises(FormulaError, match="g has only the level 'v'"):
        ols("y ~ g + x", DATA, subset="g == 'v'")


def test_a_block_is_the_same_in_every_form():
    flat = datasets.load("gasoline")
    spectra = flat.drop(columns="octane").rename(columns=lambda name: name[4:])
    levels = pd.concat({"octane": flat[["octane"]], "NIR": spectra}, axis=1)
    forms = [
        flat,
        levels,
        {"octane": flat.octane, "NIR": spectra.to_numpy()},
        {"octane": flat.octane, "NIR": spectra},
        pd.DataFrame({"octane": flat.octane, "NIR": list(spectra.to_numpy())}),
    ]
    fit = plsr("octane ~ NIR", flat, ncomp=3)
    assert fit.params.index[1] == "NIR900 nm"
    for form in forms:
        assert_close(plsr("octane ~ NIR", form, ncomp=3).params, fit.params, 1e-12)
        assert_close(plsr("octane ~ .", form, ncomp=3).params, fit.params, 1e-12)
        assert_close(fit.predict(form), fit.fittedvalues, 1e-13)
    assert_close(fit.predict(flat.iloc[:, ::-1]), fit.fittedvalues, 1e-13)
    with pytest.raises(PcrplsError, match="'NIR' has 400 columns in the new data, but had 401"):
        fit.predict(flat.iloc[:, :-1])
    with pytest.raises(PcrplsError, match="lacks its columns '900 nm'"):
        fit.predict(flat.rename(columns={"NIR.900 nm": "NIR.899 nm"}))


def test_the_dot_knows_of_blocks():
    oil = datasets.load("oliveoil")
    fit = plsr("sensory ~ .", oil, ncomp=2)
    assert fit.params.shape == (6, 6)
    assert fit.params.columns[0] == "yellow"
    assert model_matrix("~ . - sensory", oil).shape == (16, 6)


def test_a_missing_value_is_not_silently_dropped_where_r_makes_it_a_level():
    with pytest.raises(FormulaError, match="NA cannot be a level"):
        model_matrix("y ~ factor(g, exclude = NULL)", DATA)


@pytest.mark.parametrize(
    "function",
    [np.cumsum, np.argsort, lambda x: x - x.mean(), lambda x: np.where(x > x.min(), "a", "b")],
)
def test_an_own_function_that_reads_other_rows_is_warned_of(function):
    with pytest.warns(PcrplsWarning, match=r"f\(x\) gives a row a value that depends on the other"):
        ols("y ~ f(x)", DATA.sort_values("x"), env={"f": function})


@pytest.mark.parametrize("given", [DATA.x.sort_values(), DATA[["x", "k"]][::-1]])
def test_a_column_from_env_in_another_order_is_refused(given):
    with pytest.raises(FormulaError, match=r"another order.*z\.loc\[data\.index\]"):
        ols("y ~ z", DATA, env={"z": given})


def test_strata_are_said_not_to_be_offered():
    with pytest.raises(FormulaError, match="strata are not offered"):
        ols("y ~ x + Error(g/k)", DATA)


@pytest.mark.parametrize("name", ["paste", "reorder", "ncol", "stdize", "Error", "difftime"])
def test_a_function_in_env_wins(name):
    fit = ols(f"y ~ {name}(x)", DATA, env={name: np.log})
    assert_close(fit.predict(DATA), ols("y ~ log(x)", DATA).fittedvalues)
