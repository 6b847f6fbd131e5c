"""The recipes on resampling, heart disease and additive models, against R."""

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsWarning, datasets, gam
from tests.models.additive.test_backfitting import r_penalty
from tests.support import assert_close, reference
from tests.textbook.made import made

R = reference("textbook_regression")


def test_lab_5():
    values = made("islr-lab-5").table["value"]
    assert_close(values["Leave-one-out error by degree"], R["loo"], 1e-10)
    for name in "Line", "Parabola":
        for how, key in ("the bootstrap", "bootstrap"), ("formula", "formula"):
            found = values[f"{name}: standard errors by {how}"]
            np.testing.assert_allclose(found, R[name.lower()][key], 1e-9)


def test_table_5_1():
    table = made("esl-table-5.1").table
    assert "ns(alcohol, 4)" not in table.index
    expected = pd.DataFrame(R["drop1"], table.index, dtype=float)
    pd.testing.assert_frame_equal(table, expected, rtol=1e-8)


def test_figure_5_4():
    table = made("esl-figure-5.4").table
    for name, ends in R["at_ends"].items():
        assert_close(table[table.index.str.startswith(name)].T.to_numpy().ravel(), ends, 1e-8)


def test_the_end_of_lab_7():
    values = made("islr-lab-7").table["value"]
    for span, (df, *curve) in zip((0.2, 0.5), R["loess"], strict=True):
        assert_close(values[f"loess with span {span}"], [*curve, df], 1e-10)
    mixed, _, graduates = R["others"]
    np.testing.assert_allclose(values["Additive model with lo(age)"], mixed, 1e-6)
    np.testing.assert_allclose(values["Logistic additive model"], graduates, 1e-6)


def test_the_rows_that_lab_7_leaves_out_add_no_deviance():
    formula = "I(wage > 250) ~ year + s(age, df = 5) + education"
    with pytest.warns(PcrplsWarning, match="Separation"):
        whole = gam(formula, datasets.load("Wage"), family="binomial")
    np.testing.assert_allclose([whole.deviance, whole.df_resid], R["others"][1], 1e-6)
    assert_close(whole.deviance, made("islr-lab-7").table.value["Logistic additive model"].iloc[0])


def test_r_s_search_and_penalty_explain_lab_7_s_printed_deviance():
    formula = "wage ~ s(year, {!r}) + s(age, {!r}) + education".format(*R["reached_df"])
    with r_penalty():
        assert_close(gam(formula, datasets.load("Wage")).deviance, R["deviance"], 1e-9)


def test_figure_7_12():
    table, (terms, se) = made("islr-figure-7.12").table, np.transpose(R["figure"])
    assert_close(table["Term"], terms, 1e-4)
    assert_close(table["Std error"], se, 1e-4)
