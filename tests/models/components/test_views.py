"""The plots of columns and of rows hold the fit's numbers."""

import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError
from pcrpls.plots.columns import channels_of
from tests.plots import reading as read
from tests.plots.reading import dots, drawn, gasoline_pls, hitters_pcr, line, load, olive_pls
from tests.support import assert_close


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("coefficients", lambda fit: fit.coef()),
        ("loadings", lambda fit: fit.loadings["Comp 1"]),
        ("vip", lambda fit: fit.vip()),
        ("selectivity", lambda fit: fit.selectivity_ratio()),
    ],
)
def test_a_spectrum_is_drawn_over_its_wavelengths(kind, values):
    ax = drawn(gasoline_pls(), kind)
    x, y = read.curves(ax)[0]
    assert (ax.get_xlabel(), x.tolist()) == ("Wavelength (nm)", list(range(900, 1701, 2)))
    assert_close(y, values(gasoline_pls()))


def test_what_counts_as_a_spectrum():
    falling = channels_of([f"`{4000 - 2.5 * j} cm-1`" for j in range(20)])
    assert (falling.label, falling.places[0]) == ("Wavenumber (1/cm)", 3952.5)
    assert falling.positions[0] == 19
    assert channels_of(["temp", *(f"X{j}" for j in range(900, 999))]).positions[0] == 1
    assert channels_of([f"x{j}" for j in range(12)]) is None


def test_few_columns_are_named_bars_for_each_response():
    ax, fit = drawn(olive_pls(), "coefficients"), olive_pls()
    assert_close(read.bars(ax), fit.coef("scaled").T)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(fit.coef().index)
    assert read.legend(ax) == list(fit.coef().columns)


def test_of_2000_columns_the_largest_are_named_and_zeros_left_out():
    x = np.random.default_rng(1).normal(size=(60, 2000))
    table = pd.DataFrame(x, columns=[f"g{j}a" for j in range(2000)]).assign(y=9 * x[:, 777])
    pls = pcrpls.plsr("y ~ .", table, ncomp=2)
    assert read.names(drawn(pls, "coefficients"))["g777a"] == (778, pls.coef()["g777a"])
    ax = drawn(pcrpls.lasso("y ~ .", table, fraction=0.5), "coefficients")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["g777a"]


@pytest.mark.parametrize("method", [pcrpls.ols, pcrpls.glm])
def test_coefficients_with_valid_intervals_show_them(method):
    fit = method("y ~ x1 + x2", load("cement"))
    ax = drawn(fit, "coefficients", alpha=0.1)
    assert_close(read.bars(ax), fit.params[1:])
    assert_close(read.error_bars(ax)[:, :, 0], fit.conf_int(0.1)[1:])


@pytest.mark.parametrize("na_action", ["omit", "exclude"])
@pytest.mark.parametrize("form", [lambda s: s.name, list, lambda s: s[::-1]])
def test_scores_take_the_colours_of_their_own_rows(na_action, form):
    table = load("Hitters")
    fit = pcrpls.pcr("Salary ~ Hits + Runs + Years", table, na_action=na_action)
    ax = drawn(fit, "scores", comps=(3, 1), colour=form(table["Division"]))
    assert read.legend(ax) == ["E", "W"]
    west = table.index[(table["Division"] == "W") & table["Salary"].notna()]
    assert_close(dots(ax)[1].T, fit.scores.loc[west, ["Comp 3", "Comp 1"]])


def test_new_scores_are_shaded_by_a_number():
    new = load("gasoline")[50:]
    ax = drawn(gasoline_pls(), "scores", newdata=new, color="octane", labels=True)
    assert_close(dots(ax)[0].T, gasoline_pls().transform(new).iloc[:, :2])
    assert_close(ax.collections[0].get_array(), new["octane"])
    assert set(read.names(ax)) == set(map(str, new.index))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("plsr", {"scale": True}),
        ("plsr", {"method": "simpls"}),
        ("plsr", {"weights": np.arange(1.0, 14)}),
        ("pcr", {"center": False, "weights": np.arange(1.0, 14)}),
        ("cppls", {}),
        ("continuum", {"gamma": 0.3}),
    ],
)
def test_correlation_loadings_are_correlations(method, options):
    table = load("cement")[["x1", "x2", "x3", "x4", "y"]]
    fit = getattr(pcrpls, method)("y ~ .", table, ncomp=2, **options)
    covariance = np.cov(np.column_stack([fit.scores, table]).T, aweights=options.get("weights"))
    sd = np.sqrt(covariance.diagonal())
    shown = np.hstack(dots(drawn(fit, "correlation")))
    assert_close(shown, (covariance / np.outer(sd, sd))[:2, 2:])


def test_correlation_loadings_pass_over_missing_cells():
    table = load("cement").astype(float)
    table.iloc[2, 1] = np.nan
    fit = pcrpls.plsr("y ~ .", table, method="nipals", ncomp=2)
    expected = [table.drop(columns="y").corrwith(score) for _, score in fit.scores.items()]
    assert_close(dots(drawn(fit, "correlation"))[0], expected)


def test_the_biplot_says_by_how_much_its_arrows_are_stretched():
    ax, fit = drawn(hitters_pcr(), "biplot"), hitters_pcr()
    stretch = float(read.legend(ax)[1].split()[-1])
    assert_close(dots(ax)[0].T, fit.scores.iloc[:, :2])
    tips = [read.names(ax)[name] for name in fit.loadings.index]
    assert_close(tips, stretch * fit.loadings.iloc[:, :2])


def test_predicted_is_held_out_by_default_and_says_so():
    fit, octane = gasoline_pls(), load("gasoline")["octane"]
    new = load("gasoline")[50:]
    for options, label, expected in [
        ({}, "Cross-validated", [octane[:50], fit.cv.predictions[3]]),
        ({"which": "train"}, "Fitted", [octane[:50], fit.fittedvalues]),
        ({"newdata": new}, "Predicted", [octane[50:], fit.predict(new)]),
    ]:
        ax = drawn(fit, "predicted", **options)
        assert ax.get_ylabel() == f"{label} octane"
        assert_close(dots(ax), expected)


def test_residuals_name_the_largest():
    ax, fit = drawn(hitters_pcr(), "residuals"), hitters_pcr()
    assert_close(dots(ax), [fit.fittedvalues, fit.resid])
    assert list(read.names(ax)) == list(fit.resid.abs().nlargest(3).index)
    by_response = dots(drawn(olive_pls(), "residuals"))
    assert_close([y for _, y in by_response], olive_pls().resid.T)


def test_a_binomial_fit_shows_proportions_and_deviance_residuals():
    table = {"s": [1, 3, 4, 9], "f": [9, 5, 4, 1], "x": [1, 2, 3, 4]}
    fit = pcrpls.glm("cbind(s, f) ~ x", table, family="binomial")
    assert_close(dots(drawn(fit, "predicted")), [[0.1, 0.375, 0.5, 0.9], fit.fittedvalues])
    assert_close(dots(drawn(fit, "residuals")), [fit.fittedvalues, fit.resid])


@pytest.mark.parametrize("rows", [None, slice(50, None)])
def test_influence_has_the_diagnostics_limits_and_flags(rows):
    new = rows and load("gasoline")[rows]
    ax, table = drawn(gasoline_pls(), "influence", newdata=new), gasoline_pls().diagnostics(new)
    assert_close(dots(ax), table[["t2", "q"]].T)
    across, upright = (guide.get_xydata()[0] for guide in ax.lines)
    assert [upright[0], across[1]] == table[["t2_limit", "q_limit"]].iloc[0].tolist()
    assert set(read.names(ax)) == set(map(str, table.query("t2_flag or q_flag").index))


def test_one_component_has_scores_but_no_biplot():
    fit = pcrpls.plsr("y ~ .", load("cement"), ncomp=1)
    assert_close(dots(drawn(fit, "scores")), [range(1, 14), fit.scores["Comp 1"]])
    assert_close(line(drawn(fit, "vip"), "VIP")[0], [1, 1])
    with pytest.raises(PcrplsError, match="needs two components"):
        drawn(fit, "biplot")


def test_a_biplot_of_no_rows_has_the_loadings_alone():
    ax = drawn(olive_pls(), "biplot", newdata=load("oliveoil")[:0])
    assert_close(
        list(read.names(ax).values()), olive_pls().loadings.iloc[:, :2].loc[[*read.names(ax)]]
    )
