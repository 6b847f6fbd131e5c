import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls import FormulaError, PcrplsWarning, model_matrix
from pcrpls.formula.functions import FUNCTIONS
from pcrpls.formula.parser import MOST_NESTING, parse_formula
from pcrpls.formula.syntax import backticked, deparse

rng = np.random.default_rng(0)
DATA = pd.DataFrame(rng.uniform(1, 2, (12, 6)), columns=["y", "x", "a~b", "S.1", "S.2", "S.3"])
DATA = DATA.assign(g=list("uvw") * 4, t=[True, False] * 6, k=range(12))

ATOMS = (
    "x y g t k S `a~b` . 0 1 2 3 0.5 1e3 1e999 2L TRUE NA NULL 'u' \"2024-01-01\" pi nope".split()
)
OPERATORS = "+ - * / : ^ ** %in% %% %/% == != < >= & | &&".split()
ARGUMENTS = ["", "", "", "df = ", "degree = ", "knots = ", "levels = ", "labels = ", "x = "]


def grown(parts):
    arguments = st.lists(st.builds("{}{}".format, st.sampled_from(ARGUMENTS), parts), max_size=3)
    functions = st.sampled_from(sorted(FUNCTIONS.keys() - {"["}))
    return st.one_of(
        st.builds("{} {} {}".format, parts, st.sampled_from(OPERATORS), parts),
        st.builds(str.format, st.sampled_from(["({})", "-{}", "!{}", "S[, {}]", "x[{}]"]), parts),
        st.builds("{}({})".format, functions, arguments.map(", ".join)),
    )


expressions = st.recursive(st.sampled_from(ATOMS), grown, max_leaves=6)
grammatical = st.builds("y ~ {}".format, expressions)
soup = st.lists(st.sampled_from([*ATOMS, *OPERATORS, *"~()[],=`'$ ", "log(", "poly("])).map("".join)


@settings(max_examples=600)
@given(st.one_of(grammatical, grammatical, soup, st.text(), st.text().map("y ~ {}".format)))
def test_any_string_gives_a_design_or_a_formula_error(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PcrplsWarning)
        try:
            matrix = model_matrix(text, DATA)
        except FormulaError as error:
            outcome = "^" in str(error)
        else:
            outcome = np.isfinite(matrix.to_numpy()).all()
    assert outcome


@settings(max_examples=300)
@given(st.one_of(grammatical, soup))
def test_a_parsed_formula_prints_and_parses_back(text):
    try:
        formula = parse_formula(text)
    except FormulaError:
        return
    assert parse_formula(deparse(formula, exact=True)) == formula


@given(st.text(), st.floats(min_value=0))
def test_any_name_and_number_survive_printing(name, number):
    formula = parse_formula(f"{backticked(name)} ~ I({abs(number)!r})".replace("(inf", "(Inf"))
    assert formula.response.name == name
    assert parse_formula(deparse(formula, exact=True)).right.arguments[0].value.value == number


@pytest.mark.parametrize(
    ("formula", "message", "marked"),
    [
        ("y ~ x + gg", "Did you mean 'g'", "gg"),
        ("y ~ . - kk", "Did you mean 'k'", "kk"),
        ("Y ~ x", "Did you mean 'y'", "Y"),
        ("y ~ lgo(x)", "Did you mean 'log'", "lgo(x)"),
        ("y ~ bs(x, dgree = 2)", "Did you mean 'degree'", "bs(x, dgree = 2)"),
        ("y ~ x k", "operator is missing", "k"),
        ("y ~ a b", "backticks", "b"),
        ("y ~ d$x", "Name the column alone", "$"),
        ("y = x", "'=' cannot stand here", "="),
        ("y ~ x ~ k", "'~' cannot stand here", "~"),
        ("y ~ 2 * x", "inside I()", "2"),
        ("y ~ x^0.5", "use I()", "0.5"),
        ("y ~ I(1 < x < 2)", "do not chain", "<"),
        ("y ~ x + (1 | g)", "random effects", "1 | g"),
        ("y ~ log(g)", "must be numbers", "log(g)"),
        ("y ~ I(x + c(1, 2))", "lengths 2 and 12", "x + c(1, 2)"),
        ("y ~ mean(x)", "length 1", "mean(x)"),
        ("y ~ log(.)", "cannot be inside a function", "."),
        ("y ~ x:offset(k)", "interaction", "offset(k)"),
        ("y ~ __import__('os')", "no function is named", "__import__('os')"),
        ("y ~ np.load('f')", "no function is named", "np.load('f')"),
    ],
)
def test_errors_point_at_their_place(formula, message, marked):
    with pytest.raises(FormulaError) as caught:
        model_matrix(formula, DATA)
    first, shown, marks = str(caught.value).splitlines()
    assert message in first
    assert shown[marks.index("^") : len(marks)] == marked


def test_the_marks_allow_for_wide_letters_and_long_formulas():
    with pytest.raises(FormulaError) as caught:
        model_matrix("~ 나이 + nope", {"나이": [1, 2]})
    assert str(caught.value).splitlines()[-1] == " " * 13 + "^^^^"
    with pytest.raises(FormulaError) as caught:
        model_matrix("y ~ " + "x + " * 500 + "nope + x", DATA)
    _, shown, marks = str(caught.value).splitlines()
    assert len(shown) < 90
    assert shown[marks.index("^") : len(marks)] == "nope"


@pytest.mark.parametrize(("opening", "closing"), [("(", ")"), ("log(", ")"), ("-", ""), ("x^", "")])
def test_nesting_has_a_limit(opening, closing):
    with pytest.raises(FormulaError, match=f"nested more than {MOST_NESTING}"):
        model_matrix(f"y ~ I({opening * 5000}x{closing * 5000})", DATA)


def test_nesting_up_to_the_limit_works():
    depth = MOST_NESTING - 2
    assert model_matrix(f"y ~ {'abs(' * depth}x{')' * depth}", DATA).shape == (12, 2)


def test_a_long_sum_is_not_nested():
    names = [f"v{j}" for j in range(3000)]
    data = pd.DataFrame(np.ones((2, 3000)), columns=names)
    assert model_matrix("~" + " + ".join(names), data).shape == (2, 3001)
    assert model_matrix(f"~ I({' + '.join(names)})", data).iloc[0, 1] == 3000


def test_too_large_a_design_is_refused_with_its_size():
    wide = pd.DataFrame(np.ones((3, 400))).add_prefix("v")
    with pytest.raises(FormulaError, match="1,061,406,500 interaction terms"):
        model_matrix("~ .^4", wide)
    tall = {"i": np.arange(50_000), "j": np.arange(50_000) % 1000}
    with pytest.raises(FormulaError, match="50,000 rows by 49,999 columns, which is 19 GiB"):
        model_matrix("~ factor(i)", tall)
    with pytest.raises(FormulaError, match="50,000,000 columns"):
        model_matrix("~ factor(i):factor(j)", tall)
