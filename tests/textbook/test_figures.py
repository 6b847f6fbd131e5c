"""The figures, by the data that they hold."""

import numpy as np
import pytest

from pcrpls import datasets, textbook
from tests.support import assert_close, reference
from tests.textbook.made import assert_rounds_to, made

WITH_FIGURES = [name for name in textbook.names() if "table" not in name]


def panels(name):
    return {ax.get_title(): ax for ax in made(name).figure.axes}


def line(ax, label):
    """The x and y of the one line whose label starts so."""
    (found,) = [line for line in ax.lines if line.get_label().startswith(label)]
    return np.array(found.get_data(), float)


def assert_drawn(ax, x, y, tolerance=1e-8):
    """Some line runs through all of these points."""
    gaps = []
    for drawn in ax.lines:
        xs, ys = np.array(drawn.get_data(), float)
        order = np.argsort(xs)
        gaps.append(np.abs(np.interp(x, xs[order], ys[order]) - y).max())
    assert min(gaps) < tolerance


@pytest.mark.parametrize("name", WITH_FIGURES)
def test_every_panel_is_labelled(name):
    assert made(name).figure.axes
    for ax in made(name).figure.axes:
        assert all([ax.get_title(), ax.get_xlabel(), ax.get_ylabel()])


def test_figure_3_5_has_every_subset_and_joins_the_best():
    result = made("esl-figure-3.5")
    (ax,) = result.figure.axes
    sizes, rss = ax.collections[0].get_offsets().T
    assert np.bincount(sizes.astype(int)).tolist() == [1, 8, 28, 56, 70, 56, 28, 8, 1]
    assert_close([rss[sizes == size].max() for size in range(9)], result.table.worst)
    assert_drawn(ax, range(9), result.table.best)


def test_figure_3_7_marks_the_simplest_fit_within_one_standard_error():
    drawn, table = panels("esl-figure-3.7"), made("esl-figure-3.7").table
    assert list(drawn) == ["Best subset", "Ridge", "Lasso", "PCR", "PLS"]
    for ax, (choice, least) in zip(drawn.values(), table.to_numpy(), strict=True):
        x, error = line(ax, "CV")
        tops = {bar[0, 0]: bar[:, 1].max() for bar in ax.collections[0].get_segments()}
        assert_close(error.min(), least)
        assert_close(x[error <= tops[x[error.argmin()]]].min(), choice)
        assert_close(line(ax, "Chosen")[0], [choice, choice])


def test_figure_3_8_crosses_the_ridge_column():
    result = made("esl-figure-3.8")
    (ax,) = result.figure.axes
    for printed in result.printed["df 5"]:
        assert_drawn(ax, [0, 5], [0, printed], 5e-4)
    assert sorted(text.get_text() for text in ax.texts) == sorted(result.table.index)


def test_figure_3_10_bends_at_the_knots():
    result = made("esl-figure-3.10")
    (ax,) = result.figure.axes
    for _, slopes in result.table.items():
        assert_drawn(ax, slopes.index, slopes)
    assert_close(line(ax, "Chosen")[0], [0.375, 0.375])


def test_figure_3_17_has_both_methods():
    result = made("esl-figure-3.17")
    for method, factors in result.table.items():
        assert_close(line(result.figure.axes[0], method), [range(1, 9), factors])


@pytest.mark.parametrize("rho", [0.5, -0.5])
def test_the_paths_of_figure_3_18_run_from_zero_to_least_squares(rho):
    ax = panels("esl-figure-3.18")[f"rho = {rho}"]
    for method, step in made("esl-figure-3.18").table.loc[f"First step at rho = {rho}"].iterrows():
        assert_close(line(ax, method).T, [[0, 0], step, [4, 2]])
    ridge = line(ax, "Ridge").T
    assert_close(ridge[[0, -1]], [[0, 0], [4, 2]])
    # On ridge's path, the gradient of the RSS is parallel to the coefficients.
    gradient = ([4, 2] - ridge) @ [[1, rho], [rho, 1]]
    assert_close(gradient[:, 0] * ridge[:, 1], gradient[:, 1] * ridge[:, 0])


def test_cement_draws_ridge_dotted_and_continuum_solid():
    result = made("cement")
    ax = result.figure.axes[0]
    styles = {drawn.get_label(): drawn.get_linestyle() for drawn in ax.lines}
    assert styles == {"Ridge": ":", "Continuum": "-"}
    for method, index in result.table.items():
        assert_close(np.interp(index.index, *line(ax, method)), index)


def test_lab_6_draws_each_edition_s_validation():
    drawn = panels("islr-lab-6")
    for edition, errors, lam in [
        ("1st", "452 348.9 352.2 353.5", "211.7416"),
        ("2nd", "452 351.9 353.2 355.0", "326.0828"),
    ]:
        assert_rounds_to(line(drawn[f"{edition} edition: PCR"], "CV")[1, :4] ** 0.5, errors)
        grid, error = line(drawn[f"{edition} edition: ridge"], "CV")
        assert_rounds_to(grid[error.argmin()], lam)
    grid, error = line(drawn["2nd edition: lasso"], "CV")
    assert_rounds_to(grid[error.argmin()], "9.286955")


def test_lab_7_draws_the_fitted_curves():
    drawn, wage = panels("islr-lab-7"), datasets.load("Wage")
    ages = np.array([20, 40, 60, 75])
    quartic = np.polynomial.Polynomial.fit(wage.age, wage.wage, 4)
    assert_drawn(drawn["Polynomial"], ages, quartic(ages), 1e-2)
    assert_drawn(drawn["Step function"], ages, 94.158 + np.array([0, 24.053, 23.665, 7.641]), 1e-3)
    by_r = reference("textbook_regression")["loess"][1][1:]
    assert_drawn(drawn["loess with span 0.5"], [20, 40, 60, 80], by_r, 1e-2)
    assert len(drawn) == 8


def test_figure_7_12_draws_the_terms_of_its_table():
    drawn, terms = panels("islr-figure-7.12"), made("islr-figure-7.12").table.Term
    assert list(drawn) == ["s(year, 4)", "s(age, 5)", "education"]
    assert_drawn(drawn["s(year, 4)"], [2003, 2006, 2009], terms[:3], 1e-3)
    assert_drawn(drawn["s(age, 5)"], [20, 40, 60, 80], terms[3:7], 1e-2)


def test_figure_5_4_has_bands_of_two_standard_errors():
    ax, heart = panels("esl-figure-5.4")["ns(age, 4)"], datasets.load("SAheart")
    ends = [heart.age.min(), heart.age.max()]
    terms, se = np.reshape(reference("textbook_regression")["at_ends"]["age"], (2, 2))
    assert_drawn(ax, ends, terms, 1e-7)
    lowest = ax.collections[0].get_paths()[0].vertices[:, 1].min()
    assert_close(lowest, terms[0] - 2 * se[0], 1e-7)


def test_figure_7_8_draws_two_splines_over_the_data():
    result = made("islr-figure-7.8")
    (ax,) = result.figure.axes
    assert_close(ax.collections[0].get_offsets(), datasets.load("Wage")[["age", "wage"]])
    for row, label in ("df 16", "16 df"), ("loo-ties", "6.79 df"):
        curve = np.interp([20, 40, 60, 80], *line(ax, label))
        assert_close(curve, result.table.loc[row][1:], 1e-4)


def test_gasoline_draws_its_errors_and_its_spectra():
    validation, _, _, loadings = made("pls-gasoline").figure.axes
    assert_drawn(validation, range(11), made("pls-gasoline").printed.CV, 5e-4)
    assert_close(line(loadings, "Comp 1")[0], range(900, 1701, 2))
