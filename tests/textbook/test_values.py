"""The recipes against print, and against values computed in R or NumPy that were not printed."""

import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.optimize import minimize_scalar

import pcrpls
from pcrpls import RRandom, datasets, textbook
from pcrpls.textbook import catalogue
from tests.models.penalised.test_penalised import HITTERS, prostate
from tests.support import assert_close, reference
from tests.textbook.made import assert_rounds_to, further, made

YEARS = ["Without year", "Linear in year", "Spline in year"]
# How many printed cells each name has, and the rows of those that should not come out.
PRINTED = {
    "esl-table-3.1": (28, []),
    "esl-table-3.2": (29, []),
    "esl-table-3.3": (56, []),
    "esl-figure-3.5": (0, []),
    "esl-figure-3.7": (5, ["Ridge: df", "Lasso: fraction", "PCR: ncomp", "PLS: ncomp"]),
    "esl-figure-3.8": (8, []),
    "esl-figure-3.10": (4, []),
    "esl-figure-3.17": (0, []),
    "esl-figure-3.18": (0, []),
    "esl-table-5.1": (0, []),
    "esl-figure-5.4": (0, []),
    "cement": (1, []),
    "islr-lab-5": (5, []),
    "islr-lab-6": (36, ["Intercept", "Test MSE, interpolated", "Test MSE, interpolated"]),
    "islr-lab-7": (39, ["df", *YEARS, *YEARS[1:]]),
    "islr-figure-7.8": (1, []),
    "islr-figure-7.12": (0, []),
    "pls-gasoline": (25, []),
}
EDITIONS = {"1st": "first", "2nd": "second"}


def test_the_names():
    assert textbook.names() == list(PRINTED)


@pytest.mark.parametrize("name", PRINTED)
def test_every_printed_cell_agrees_but_those_that_the_notes_explain(name):
    count, differing = PRINTED[name]
    verdicts = [item for part in made(name)._sections for item in part.verdicts().items()]
    assert len(verdicts) == count == sum(map(len, catalogue.entry(name).printed.values()))
    assert [row for (row, _), agrees in verdicts if not agrees] == differing
    page = str(made(name))
    assert page.count("<- differs") == len(differing)
    assert (f"{count - len(differing)} of {count} cells" if count else "no printed values") in page


def test_table_3_3_has_the_book_s_shape_unrounded():
    result, (train, _) = made("esl-table-3.3"), prostate()
    table = result.table
    assert list(table.columns) == ["LS", "Best subset", "Ridge", "Lasso", "PCR", "PLS"]
    assert list(table.index) == ["Intercept", *train.columns[:8], "Test error", "Std error"]
    assert table.round(3).equals(result.printed.fillna(0))
    assert (table == 0).equals(result.printed.isna())
    x = np.column_stack([np.ones(67), train.iloc[:, :8]])
    assert_close(table.LS[:9], np.linalg.lstsq(x, train.lpsa)[0], 1e-12)


def test_the_usual_conventions_miss_table_3_3_by_what_the_note_says():
    train, test = prostate()
    usual = {
        "Ridge": pcrpls.ridge("lpsa ~ .", train, df=5, scale=False),
        "PCR": pcrpls.pcr("lpsa ~ .", train, ncomp=7),
        "PLS": pcrpls.plsr("lpsa ~ .", train, ncomp=2),
    }
    table = pcrpls.compare(usual, test).table.rename(index={"(Intercept)": "Intercept"})
    assert_rounds_to((table - made("esl-table-3.3").printed).abs().max(axis=None), "0.015")


def test_the_values_behind_esl_s_figures():
    subsets = made("esl-figure-3.5").table
    assert subsets.subsets.sum() == 256
    assert_rounds_to(subsets.best, "96.281 44.529 37.092 34.908 32.815 32.069 30.540 29.437 29.426")
    knots = made("esl-figure-3.10").table.index
    assert_rounds_to(knots, ".0000 .1893 .2544 .3724 .3765 .5570 .5992 .9433 1.0000")
    factors = made("esl-figure-3.17").table
    assert_rounds_to(factors.Ridge, ".907 .830 .748 .63545 .584 .524 .43647 .335")
    assert_close(factors.PCR, [1, 1, 1, 1, 1, 1, 1, 0])


def test_the_first_steps_of_figure_3_18():
    steps = made("esl-figure-3.18").table
    above, below = (steps.loc[f"First step at rho = {rho}"] for rho in (0.5, -0.5))
    assert_close(above.loc[["PCR", "Best subset", "Lasso"]], [[3, 3], [5, 0], [2, 0]])
    assert_rounds_to(above.loc["PLS"], "3.361 2.689")
    methods = ["PCR", "PLS", "Best subset", "Lasso"]
    assert_close(below.loc[methods], [[1, -1], [3, 0], [3, 0], [2, 0]])


def test_no_seed_to_100_gives_all_the_choices_of_figure_3_7():
    def as_in_the_book(seed):
        call = {"formula": "lpsa ~ .", "data": train, "validation": "CV", "seed": seed}
        yield pcrpls.pcr(**call).select("one-se").ncomp == 7
        yield pcrpls.plsr(**call).select("one-se").ncomp == 2
        yield pcrpls.subsets(**call).select("one-se").size == 2
        yield round(pcrpls.ridge(**call, df=range(9), scale=False).select("one-se").df) == 5
        lasso = pcrpls.lasso(**call, fraction=np.linspace(0, 1, 9))
        yield lasso.select("one-se").fraction == pytest.approx(0.375)

    train, _ = prostate()
    assert [seed for seed in range(1, 101) if all(as_in_the_book(seed))] == []


def test_cement():
    index = made("cement").table
    assert list(index.index) == [0.001, 0.01, 0.05, 0.1, 0.5, 1, 10]
    assert_rounds_to(index.Ridge, ".9686 .9709 .9678 .9619 .9054 .8259 .2698")
    assert_rounds_to(index.Continuum, ".9686 .9710 .9692 .9660 .9535 .9483 .9379")
    assert_rounds_to(further("cement", "The best delta"), ".0101 .0118 .97087 .97098")
    assert_rounds_to(further("cement", "Least squares").loc["Index"], ".96538")


def test_what_lab_6_computes_beyond_print():
    values = made("islr-lab-6").table["value"]
    assert values["Best subset: the size by each criterion"].tolist() == [11, 10, 6]
    six = values["Best subset of size 6"]
    assert list(six.index[1:-1]) == ["AtBat", "Hits", "Walks", "CRBI", "DivisionW", "PutOuts"]
    assert_rounds_to(six, "91.512 -1.869 7.604 3.698 0.643 -122.952 0.264 -147.917")
    assert_rounds_to(values["1st edition: test MSE", "PLS"], "101417")
    for edition, lam in ("1st", "16.78016"), ("2nd", "9.286955"):
        assert_rounds_to(values[f"{edition} edition: lasso", "lambda"], lam)
        null = values[f"{edition} edition: PCR, RMSEP by number of components", "CV, 0"]
        assert_rounds_to(null, "451.9788")


def test_lab_6_equals_glmnet_run_to_convergence():
    values, r = made("islr-lab-6").table["value"], reference("textbook")
    assert_close(values["Ridge at lambda 705.48", "Intercept"], r["intercept_at_705"])
    for method in "ridge", "lasso":
        for edition, key in EDITIONS.items():
            ours = values[f"{edition} edition: {method}"].to_dict()
            assert ours == pytest.approx(r[method][key], rel=1e-8)


@pytest.mark.parametrize(
    ("sampler", "rows"), [("Rounding", [70, 98, 150, 237]), ("Rejection", [167, 129, 187, 85])]
)
def test_the_training_rows_of_lab_6(sampler, rows):
    assert (RRandom(1, sampler).sample(263, 131)[:4] + 1).tolist() == rows


def test_exact_paths_in_the_folds_choose_another_lambda_than_glmnet():
    call = {"subset": RRandom(1).sample(263, 131), "convention": "glmnet", "seed": 1}
    grid = pcrpls.lasso("Salary ~ .", HITTERS, **call).coef_path.index
    assert_rounds_to(pcrpls.lasso("Salary ~ .", HITTERS, lam=grid, **call).lam, "10.19242")


def test_what_lab_7_computes_beyond_print():
    values = made("islr-lab-7").table["value"]
    assert_rounds_to(values["Natural spline"], "58.556 60.462 41.963 97.020 9.773")
    assert_rounds_to(values["Logistic polynomial"], "-4.3012 71.964 -85.773 34.163 -47.401 701.22")
    steps = pcrpls.model_matrix("~ cut(age, 4) - 1", datasets.load("Wage"))
    assert steps.columns[0] == "cut(age, 4)(17.9,33.5]"


def test_the_splines_of_figure_7_8():
    table = made("islr-figure-7.8").table
    assert_close(table.df["df 16"], 16)
    # R stops at df 16.0024 and builds its penalty with 0.333 for 1/3, which moves the last digit.
    by_r = [66.186, 118.253, 121.274, 88.621]
    assert table.loc["df 16"][1:].tolist() == pytest.approx(by_r, abs=1.5e-3)


@pytest.mark.parametrize("criterion", ["loo-ties", "loo", "gcv"])
def test_the_df_of_figure_7_8_minimise_the_criteria_as_defined(criterion):
    wage = datasets.load("Wage")
    ages, place, counts = np.unique(wage.age, return_inverse=True, return_counts=True)
    y, means = wage.wage.to_numpy(), wage.groupby("age").wage.mean().to_numpy()
    knots = np.unique(pcrpls.smooth_spline("wage ~ age", wage, df=5).spline.t.clip(18, 80))
    basis = BSpline(np.pad(knots, 3, "edge"), np.eye(len(knots) + 2), 3)
    # Gauss's two-point rule is exact for the square of a second derivative, which is linear.
    widths = np.diff(knots)[:, None]
    bends = basis((knots[:-1, None] + widths * (0.5 + np.array([-1, 1]) / 12**0.5)).ravel(), 2)
    penalty, x = bends.T @ (bends * widths.repeat(2, axis=0) / 2), basis(ages)

    def hat(log_lam):
        return x @ np.linalg.solve(x.T * counts @ x + np.exp(log_lam) * penalty, x.T * counts)

    def error(log_lam):
        h = hat(log_lam)
        if criterion == "loo-ties":
            return counts @ ((means - h @ means) / (1 - h.diagonal())) ** 2
        leverage = (h.diagonal() / counts)[place] if criterion == "loo" else h.trace() / len(y)
        return (((y - (h @ means)[place]) / (1 - leverage)) ** 2).sum()

    best = minimize_scalar(error, bounds=(6, 12), options={"xatol": 1e-7}).x
    assert made("islr-figure-7.8").table.df[criterion] == pytest.approx(hat(best).trace(), abs=2e-5)
