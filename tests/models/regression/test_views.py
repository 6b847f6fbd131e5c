"""What the plots of a regression draw, read back from the axes; and its R code, run in R."""

import numpy as np
import pandas as pd
import pytest
import scipy
from matplotlib import pyplot
from matplotlib.figure import Figure

from pcrpls import glm, ols
from pcrpls.data.r.frames import frame_to_r
from tests.models.regression.test_analysis import DATA, R, cases, fitted
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:Aliased")


def panels(fit, kind, count, **options):
    return fit.plot(kind, Figure().subplots(1, count), **options).tolist()


def dots(ax):
    return np.asarray(ax.collections[0].get_offsets()).T


def names(ax):
    return [text.get_text() for text in ax.texts]


def test_the_four_panels_are_r_s():
    fit, measures = (
        ols("y ~ x + z + g", DATA.rename(index="row {}".format)),
        R["cases"][0]["measures"],
    )
    standardised = np.array(measures["std_resid"])
    first, qq, spread, leverage = panels(fit, "diagnostics", 4)
    assert_close(dots(first), [fit.fittedvalues, fit.resid])
    assert_close(first.lines[-1].get_data(), list(R["panels"]["trend"].values()))
    assert_close(dots(qq), [R["panels"]["qq"], standardised])
    assert_close(dots(spread)[1], np.sqrt(np.abs(standardised)))
    assert_close(dots(leverage), [measures["leverage"], standardised])
    for ax, values in (first, fit.resid), (qq, standardised), (leverage, measures["cooks_d"]):
        assert names(ax) == [f"row {k}" for k in np.argsort(-np.abs(np.asarray(values)))[:3]]
    for kind, panel in ("qq", qq), ("scale-location", spread), ("leverage", leverage):
        assert_close(dots(fit.plot(kind, Figure().add_subplot())), dots(panel))
    hat, limit = next(line for line in leverage.lines if line.is_dashed()).get_data()
    assert_close(limit**2 * hat / (1 - hat) / 5, np.full(len(hat), 0.5))


def test_a_glm_has_pearson_s_residuals_and_a_half_normal_plot():
    fit = fitted(r := R["cases"][7])
    first, qq, _, _ = panels(fit, "diagnostics", 4)
    assert_close(dots(first), [fit.predict(which="linear"), fit.resid_pearson])
    assert_close(dots(qq)[1], np.abs(r["measures"]["std_resid"]))
    assert_close(np.sort(dots(qq)[0]), scipy.stats.halfnorm.ppf((np.arange(36) + 0.5) / 36))


@cases(lambda r: r["weights"] != "some" and "holed" not in r["formula"] and not r.get("theta"))
def test_partial_residuals_are_r_s(r):
    axes = panels(fitted(r), "terms", 5)
    assert [ax.get_title() for ax in axes] == list(r["partial"])
    for ax, expected in zip(axes, r["partial"].values(), strict=True):
        drawn = np.concatenate([np.ravel(each.get_offsets()) for each in ax.collections])
        assert np.abs(drawn[:, None] - expected).min(axis=0).max() < 1e-8


def test_a_term_is_drawn_against_its_variable_with_its_band():
    table = DATA.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(DATA.index, "D"))
    fit = ols("y ~ poly(x, 2) + g + day", table)
    curve, levels, days = panels(fit, "terms", 3, alpha=0.1, data=False)
    effects, se = fit.predict_terms(se=True)
    margins, order = se * scipy.stats.t.ppf(0.95, fit.df_resid), DATA.x.argsort()
    assert curve.get_xlabel() == "x"
    assert_close(curve.lines[0].get_data(), [DATA.x[order], effects.iloc[order, 0]])
    band = curve.collections[0].get_paths()[0].vertices[:, 1]
    assert_close(band.max(), (effects + margins).iloc[:, 0].max())
    assert [label.get_text() for label in levels.get_xticklabels()] == ["a", "b", "c"]
    lows = (effects - margins).g.groupby(DATA.g).first()
    assert_close([bar.get_y() for bar in levels.patches], lows)
    assert days.get_xlim()[0] > 18_000


def test_a_far_residual_does_not_flatten_a_term():
    table = pd.concat([DATA] * 3, ignore_index=True)
    table.loc[0, "y"] = 1000
    (ax,) = panels(
        ols("y ~ x + g", table, weights=np.where(table.index, 1, 1e-9)), "terms", 2, terms="x"
    )
    assert ax.get_ylim()[1] < 20
    assert "off the scale" in ax.get_ylabel().replace("\n", " ")


def test_panels_come_as_an_array_and_are_in_the_report(tmp_path):
    fit = glm("yes ~ holed + g", DATA, family="binomial", weights="some", na_action="exclude")
    for kind, count in ("diagnostics", 4), ("terms", 2):
        axes = fit.plot(kind)
        pyplot.close(axes[0].figure)
        assert (type(axes), axes.shape) == (np.ndarray, (count,))
    fit.report(tmp_path / "fit.html")
    page = (tmp_path / "fit.html").read_text("utf-8")
    assert 'alt="Diagnostics"' in page
    assert 'alt="Terms' in page


@needs_r
def test_the_r_code_gives_the_same_fit_and_errors(tmp_path):
    clusters = {"cov_type": "cluster", "groups": "school"}
    table = DATA.assign(school=pd.Categorical(DATA.school))
    fits = [
        ols("y ~ .", table[["y", "x", "school"]], **clusters),
        ols("y ~ holed", table, weights="some", na_action="exclude", **clusters),
        ols("y ~ x", table, subset="school != 's1'", **clusters),
        ols("y ~ x + g", table, weights="some", cov_type="HC3"),
        glm("yes ~ holed", table, family="binomial", link="cauchit", start=[0, 1], **clusters),
        glm("count ~ x", table, family="negative.binomial", link="sqrt", weights="w"),
        glm("count ~ x", table, family="negative.binomial", cov_type="HC1"),
    ]
    function = """function(code, data, columns) {
      data <- data[columns]
      eval(parse(text = code))
      list(coef = coef(fit), se = sqrt(diag(if (exists("covariance")) covariance else vcov(fit))))
    }"""
    given = {
        str(k): {
            "code": fit.r_code(),
            "data": frame_to_r(table),
            "columns": list(table) if k else ["y", "x", "school"],
        }
        for k, fit in enumerate(fits)
    }
    result = each_in_r(function, given, tmp_path)
    for k, fit in enumerate(fits):
        # glm.nb stops sooner than we do.
        tolerance = 1e-5 if "glm.nb" in fit.r_code() else 1e-8
        assert_close(fit.params, result(str(k))["coef"], tolerance)
        assert_close(fit.bse, result(str(k))["se"], tolerance)
