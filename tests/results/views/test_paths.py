"""The plots along a path hold the fit's numbers, or the books'."""

import numpy as np
import pytest

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning
from tests.plots import reading as read
from tests.plots.reading import drawn, gasoline_pls, hitters_pcr, line, load, olive_pls
from tests.support import assert_close


@pytest.fixture(scope="module")
def prostate():
    table = load("prostate")
    return table[table["train"]].drop(columns="train")


def test_validation_has_islrs_errors_with_their_bars_and_the_choice():
    fit = hitters_pcr().select("one-se")
    ax = drawn(fit)
    x, y = line(ax, "Principal")
    assert x.tolist() == list(range(20))
    assert y[:4].round(1).tolist() == [452.0, 351.9, 353.2, 355.0]
    msep, se = fit.cv.msep, fit.cv.se
    assert_close(read.error_bars(ax)[:, :, 1].T ** 2, [msep - se, msep + se])
    assert line(ax, "Chosen")[0, 0] == fit.ncomp
    assert_close(line(ax, "Least error +")[1, 0] ** 2, msep[18] + se[18])
    assert [18, y[18]] in [ring.get_xydata()[0].tolist() for ring in ax.lines]


@pytest.mark.parametrize("measure", ["rmsep", "msep", "r2"])
def test_validation_in_each_measure_with_a_test_set(measure):
    fit, test = gasoline_pls(), load("gasoline")[50:]
    ax = drawn(fit, "validation", measure=measure, newdata=test)
    assert_close(line(ax, "Cross")[1], getattr(fit.cv, measure))
    assert_close(line(ax, "Test")[1], getattr(fit, measure)(test))


def test_several_responses_are_shown_as_the_rules_see_them():
    fit = olive_pls()
    relative, ax = fit.cv.msep / fit.cv.msep.iloc[0], drawn(fit)
    assert_close(line(ax, "All")[1] ** 2, relative.mean(axis=1))
    assert_close(line(ax, "brown")[1] ** 2, relative["brown"])
    assert_close(line(drawn(fit, response="brown"), "Partial")[1], fit.cv.rmsep["brown"])


@pytest.mark.parametrize("convention", ["textbook", "glmnet"])
@pytest.mark.parametrize(
    ("method", "x"), [("ridge", "df"), ("ridge", "lam"), ("lasso", "fraction"), ("lasso", "lam")]
)
def test_penalised_plots_are_exact_on_every_axis(prostate, method, x, convention):
    fit = getattr(pcrpls, method)("lpsa ~ .", prostate, convention=convention)
    ax = drawn(fit, "path", x=x)
    for place, slope in line(ax, "lcp").T[1::7]:
        assert slope == pytest.approx(fit.at(**{x: place}).coef("scaled")["lcp"], abs=1e-9)
    assert line(ax, "Chosen")[0, 0] == getattr(fit, x)
    right = (np.argmin if ax.xaxis_inverted() else np.argmax)(line(ax, "lcp")[0])
    assert read.names(ax)["lcp"][1] == line(ax, "lcp")[1, right]

    expected = sorted((getattr(fit.at(lam=lam), x), e) for lam, e in fit.cv.rmsep.items())
    assert_close(read.curves(drawn(fit, "validation", x=x))[0].T, expected)


def test_the_lasso_path_bends_at_the_knots_of_esl_figure_3_10(prostate):
    fractions = line(drawn(pcrpls.lasso("lpsa ~ .", prostate, lam=0)), "lcavol")[0]
    knots = [0, 0.1893, 0.2544, 0.3724, 0.3765, 0.5570, 0.5992, 0.9433, 1]
    assert fractions.round(4).tolist() == knots


def test_a_penalty_of_zero_has_a_place():
    ax = drawn(pcrpls.ridge("y ~ .", load("cement"), lam=[0, 0.1, 10, np.inf]))
    assert line(ax, "Ridge")[0].tolist() == [0, 0.1, 10]
    assert ax.get_xlim()[0] < 0


def test_a_path_of_many_columns_draws_all_and_names_a_few():
    fit = gasoline_pls()
    ax = drawn(fit, "path", units="data")
    assert len(read.names(ax)) + len(ax.collections[0].get_segments()) == 401
    for name in read.names(ax):
        assert_close(line(ax, name)[1], fit.coef_path[name])


def test_shrinkage_of_two_fits_shares_the_axes(prostate):
    ridge, pcr = pcrpls.ridge("lpsa ~ .", prostate, df=5), pcrpls.pcr("lpsa ~ .", prostate, ncomp=7)
    ax = pcr.plot("shrinkage", drawn(ridge, "shrinkage", label="ridge"), label="PCR")
    assert_close(line(ax, "ridge")[1], ridge.shrinkage_factors)
    assert line(ax, "PCR").tolist() == [list(range(1, 9)), [1] * 7 + [0]]
    assert read.legend(ax) == ["ridge", "PCR"]


def test_the_surface_has_each_error_in_the_cell_of_its_gamma():
    fit = pcrpls.continuum("y ~ .", load("cement"), gamma=[1, 0, np.inf, 0.1], validation="LOO")
    ax, errors = drawn(fit), fit.cv.rmsep.unstack("gamma").sort_index(axis=1)
    (cells,) = ax.collections
    assert_close(cells.get_array(), errors[1:])
    edges, alpha = cells.get_coordinates()[0, :, 0], [0, 1 / 11, 0.5, 1]
    assert np.searchsorted(edges, alpha).tolist() == [1, 2, 3, 4]
    assert_close(line(ax, "Chosen"), [alpha[errors.columns.get_loc(fit.gamma)], fit.ncomp])
    across = drawn(fit, "validation", x="gamma")
    assert_close(line(across, "Continuum"), [alpha, errors.loc[fit.ncomp]])
    assert_close(line(drawn(fit, "validation"), "Continuum")[1], errors[fit.gamma])


def test_subsets_as_in_esl_figure_3_5(prostate):
    fit = pcrpls.subsets("lpsa ~ .", prostate)
    ax = drawn(fit, "subsets")
    ((size, rss),) = read.dots(ax)
    best = [96.281, 44.529, 37.092, 34.908, 32.815, 32.069, 30.540, 29.437, 29.426]
    assert line(ax, "Found")[1].round(3).tolist() == best
    assert [round(rss[size == k].min(), 3) for k in range(9)] == best
    assert len(rss) == 256
    assert_close(line(drawn(fit, criterion="cp"), "Subset")[1], fit.criteria["cp"])


def test_the_variables_of_each_size():
    fit = pcrpls.subsets("y ~ .", load("cement"))
    ax = drawn(fit, "variables")
    rows = [label.get_text() for label in ax.get_yticklabels()]
    cells = {(round(x), rows[round(y)]) for x, y in (cell.get_center() for cell in ax.patches)}
    assert cells == {(size, name) for size in range(5) for name in fit.at(size).variables}


def test_a_comparison_draws_each_validated_fit():
    cement = load("cement")
    fits = {
        m: getattr(pcrpls, m)("y ~ .", cement, validation="LOO") for m in ("pcr", "ridge", "ols")
    }
    with pytest.warns(PcrplsWarning, match="leaves out 'plain'"):
        ax = pcrpls.compare({**fits, "plain": pcrpls.plsr("y ~ .", cement)}).plot(read.axes())
    assert read.legend(ax) == list(fits)
    assert_close(line(ax, "pcr"), [range(5), fits["pcr"].cv.rmsep])
    assert_close(line(ax, "ridge"), [fits["ridge"].criteria["df"], fits["ridge"].cv.rmsep])
    assert_close(line(ax, "ols")[1, 0], fits["ols"].cv.rmsep)
    with pytest.raises(PcrplsError, match="for 'pcr', x must be one of 'ncomp'"):
        pcrpls.compare(fits).plot(read.axes(), x="lam")
    with pytest.raises(PcrplsError, match="no fit here was validated"):
        pcrpls.compare({"plain": pcrpls.ols("y ~ .", cement)}).plot(read.axes())


def test_a_spline_is_a_level_in_a_comparison():
    spline = pcrpls.smooth_spline("wage ~ age", load("Wage"), criterion="loo")
    ax = pcrpls.compare({"spline": spline}).plot(read.axes(), measure="msep")
    assert line(ax, "spline")[1, 0] == spline.criteria["loo"]


def test_a_path_across_a_surface_says_where_it_cuts():
    fit = pcrpls.continuum("y ~ .", load("cement"), gamma=[0.5, 2]).at(gamma=0.5, ncomp=2)
    assert drawn(fit, "path").get_title() == "Coefficient paths at gamma = 0.5"
    assert drawn(fit, "path", x="gamma").get_title() == "Coefficient paths at ncomp = 2"
