"""loess against R, its path of spans, and its refusals."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning, anova, datasets, loess
from pcrpls.methods.smoothing.loess import direct
from tests.r_support import needs_r, run_r
from tests.support import assert_close, reference

R = reference("loess")


def table(name):
    if name == "Wage":
        return datasets.load("Wage").rename(columns={"age": "x", "wage": "y"})
    return pd.DataFrame(R["sets"][name])


def fit_of(case):
    weights = "w" if case["weighted"] else None
    return loess(case["formula"], table(case["set"]), weights=weights, **case["keywords"])


def name_of(case):
    return "-".join(map(str, [case["set"], *case["keywords"].values()]))


@pytest.mark.parametrize("case", R["cases"], ids=name_of)
def test_against_r(case):
    fit, rows = fit_of(case), case["rows"]
    assert_close(fit.fittedvalues.iloc[rows], case["fitted"], 1e-10)
    assert_close(fit.resid @ fit.resid, case["rss"], 1e-10)
    assert_close(fit.robustness_weights.iloc[rows], case["robust"], 1e-10)
    assert_close(fit.predict(case["new"]), case["predicted"], 1e-10)
    assert_close([fit.df, fit.leverage.sum()], [case["df"]] * 2, 1e-10)
    se, s = fit.get_prediction(case["new"]).se_mean, fit.scale**0.5
    assert_close(se / s, np.array(case["se"]) / case["s"], 1e-9)
    if case["exact"]:
        assert_close([s, fit.enp], [case["s"], case["enp"]], 1e-10)
        assert_close(fit.df_resid, case["df_resid"], 1e-10)
    else:
        assert_close(s, case["s"], 1e-3)


def test_several_predictors_are_fitted_directly_and_the_summary_says_so():
    air = table("air")
    fit = loess("y ~ x + x2", air)
    assert fit.surface == "direct"
    assert fit.fittedvalues.equals(loess("y ~ x * x2", air, surface="direct").fittedvalues)
    assert "With several predictors the fit is direct" in str(fit.summary())
    assert 'surface = "direct"' in fit.r_code()


def test_a_predictor_of_two_values_equals_r_at_the_rows_and_has_no_fit_between():
    fit = loess("y ~ x + x2", table("mtcars"), span=0.9)
    assert_close(fit.fittedvalues, R["two_valued"], 1e-9)
    with pytest.warns(PcrplsWarning, match="1 of 2 rows. The rows near them do not determine"):
        assert fit.predict({"x": [3, 3], "x2": [1, 0.5]}).isna().tolist() == [False, True]


def test_only_the_direct_surface_goes_beyond_the_data():
    fit, new = loess("y ~ x", table("cars")), {"x": [3.999, 4, np.nan, 25, 30]}
    message = '2 of 5 rows.* x runs from 4 to 25.*surface="direct"'
    with pytest.warns(PcrplsWarning, match=message):
        assert fit.predict(new).isna().tolist() == [True, False, True, False, True]
    with pytest.warns(PcrplsWarning, match=message):
        assert fit.get_prediction(new).summary_frame().iloc[[0, 2, 4]].isna().all(axis=None)
    with warnings.catch_warnings(action="error"):
        beyond = loess("y ~ x", table("cars"), surface="direct").predict({"x": [1, 30, np.nan]})
    assert_close(beyond, [*R["beyond"], np.nan], 1e-10)


def test_validation_chooses_among_spans():
    spans, wave = R["validation"]["spans"], table("wave")
    fit = loess("y ~ x", wave, span=spans, segments=5, segment_type="consecutive")
    assert_close(fit.cv.msep, R["validation"]["msep"], 1e-10)
    assert list(fit.cv.msep.index) == spans
    assert fit.span == 0.4
    assert fit.select("one-se").span == 0.8
    assert fit.at(span=0.2).predict(wave).equals(loess("y ~ x", wave, span=0.2).predict(wave))
    assert "span = 0.4" in fit.r_code()
    assert len(loess("y ~ x", wave, span=spans).cv.segments) == 10


def test_leave_one_out_refits_without_each_row():
    cars = table("cars")
    fit = loess("y ~ x", cars, surface="direct", validation="LOO")
    each = [
        loess("y ~ x", cars.drop(k), surface="direct").predict(cars[k : k + 1]) for k in cars.index
    ]
    assert_close(fit.cv.predictions, pd.concat(each), 1e-11)


def test_anova_equals_r():
    fits = [loess("y ~ x", table("cars"), span=span) for span in (0.9, 0.5)]
    (enp, *rest), found = np.ravel(R["anova"]), anova(*fits).loc[2]
    assert round(found["ENP"], 2) == enp
    np.testing.assert_allclose(found[["RSS", "F-value", "Pr(>F)"]], rest, 1e-9)


def test_an_offset_is_taken_out_and_put_back():
    wave = table("wave")
    fit = loess("y ~ x + offset(w)", wave, segments=3)
    plain = loess("I(y - w) ~ x", wave, segments=3)
    assert_close(fit.fittedvalues, plain.fittedvalues + wave.w, 1e-12)
    assert_close(fit.predict(wave), fit.fittedvalues, 1e-12)
    assert_close(fit.cv.msep, plain.cv.msep, 1e-12)


def test_a_row_of_weight_zero_cannot_move_the_fit_or_its_bands():
    wave = table("wave").assign(w=np.arange(300) % 7 > 0).astype(float)
    wild = wave.assign(y=wave.y.where(wave.w > 0, 1e6))
    a, b = (
        loess("y ~ x", d, weights="w").get_prediction(wave).summary_frame() for d in (wave, wild)
    )
    assert_close(a, b, 1e-12)
    assert np.isfinite(a).all(axis=None)


@pytest.mark.parametrize("family", ["gaussian", "symmetric"])
@pytest.mark.parametrize("slope", [0, 2])
def test_a_response_without_noise_is_fitted_exactly(family, slope):
    x = np.linspace(0, 1, 40)
    fit = loess("y ~ x", {"x": x, "y": 5 + slope * x}, family=family)
    assert_close(fit.fittedvalues, 5 + slope * x, 1e-13)
    assert fit.scale < 1e-26


def test_a_fit_through_every_row_has_no_standard_errors():
    fit = loess("y ~ x", table("wave")[:20], span=0.2, surface="direct")
    assert (fit.df_resid, round(fit.df)) == (0, 20)
    assert "passes through every row" in str(fit.summary())
    assert fit.get_prediction().se_mean.isna().all()


def test_bands_survive_saving_without_rows_but_a_direct_fit_needs_them(tmp_path):
    path, wave = tmp_path / "fit.pcrpls", table("wave")
    fit = loess("y ~ x", wave, weights="w", span=[0.3, 0.6])
    pcrpls.save(fit, path, data=False)
    bands = [f.at(span=0.6).get_prediction(wave).summary_frame() for f in (fit, pcrpls.load(path))]
    assert bands[0].equals(bands[1])
    fit = loess("y ~ x + w", wave, family="symmetric")
    with pytest.raises(PcrplsError, match="cannot be saved without them"):
        pcrpls.save(fit, path, data=False)
    pcrpls.save(fit, path)
    assert pcrpls.load(path).get_prediction(wave).se_mean.equals(fit.get_prediction(wave).se_mean)


def test_the_curve_is_drawn_with_its_band():
    fit = loess("y ~ x", table("cars"))
    ax = fit.plot(ax=Figure().add_subplot())
    x, y = ax.lines[-1].get_data()
    assert (x[0], x[-1]) == (4, 25)
    assert_close(y, fit.predict({"x": x}), 1e-12)
    top = ax.collections[-1].get_paths()[0].vertices[:, 1].max()
    assert_close(top, fit.get_prediction({"x": [25]}).conf_int().iloc[0, 1], 1e-12)


def test_the_contours_of_a_plane_lie_where_they_should():
    air = table("air").eval("y = 100 + x / 10 - 3 * x2 + x3")
    ax = loess("y ~ x + x2 + x3", air).plot(ax=Figure().add_subplot())
    assert ax.get_title() == "Fitted y, x3 = 79"
    lines = ax.collections[1]
    paths = zip(lines.levels, lines.get_paths(), strict=True)
    gaps = np.concatenate([179 + path.vertices @ [0.1, -3] - level for level, path in paths])
    assert len(gaps) > 100
    assert np.abs(gaps).max() < 1e-8


def test_broom_s_tables():
    fit = loess("y ~ x", table("cars"))
    assert fit.glance().loc[0, ["span", "enp"]].tolist() == [0.75, fit.enp]
    assert_close(fit.augment()[[".resid", ".hat"]].T, [fit.resid, fit.leverage], 0)


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("y ~ x", {"span": 0.02}, "span=0.02 is too small for degree=2.* 2 of the 111 .* 0.037"),
        ("y ~ w", {"span": 0.5}, "span=0.5 is too small for degree=2: near 1, too few distinct"),
        ("y ~ w", {"span": 0.2, "surface": "direct"}, "near 1, too few distinct"),
        (
            "y ~ I(x + y / 97)",
            {"span": [0.06, 1], "segments": 2},
            "in a fit to 5. of the rows, span",
        ),
        ("y ~ x", {"span": 0}, "span must be a positive number"),
        ("y ~ x", {"span": [0.5, np.nan]}, "not nan"),
        ("y ~ x", {"span": "wide"}, "not 'wide'"),
        ("y ~ x", {"span": []}, "from 1 to 1000 values"),
        ("y ~ x", {"degree": 3}, "degree must be 0, 1 or 2"),
        ("y ~ x", {"family": "binomial"}, "'gaussian', 'symmetric'"),
        ("y ~ x", {"iterations": 3}, 'is for family="symmetric"'),
        ("y ~ x + factor(w)", {}, r"'factor\(w\)' is a factor"),
        ("y ~ x:x2", {}, r"write x \+ x2 for x:x2"),
        ("y ~ .", {}, "1 to 4 predictors, but the formula gives 5"),
        ("y ~ 1", {}, "gives none"),
        ("y ~ x - 1", {}, "always has a constant"),
        ("y ~ I(0 * x)", {}, "predictors that vary"),
        ("y ~ x + I(0 + (x > 320))", {}, "predictor 2 has one value.*normalize=False"),
        ("cbind(y, w) ~ x", {}, "one response"),
    ],
)
def test_refusals(formula, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        loess(formula, table("air"), **keywords)


def test_a_direct_fit_of_too_many_rows_is_refused():
    x = np.arange(int(direct.MOST_PAIRS**0.5) + 1.0)
    with pytest.raises(PcrplsError, match=r'at most 50,000 rows.*surface="interpolate"'):
        loess("y ~ x", {"x": x, "y": x}, surface="direct")


def test_r_gets_code_and_not_an_empty_list(tmp_path):
    with pytest.raises(PcrplsError, match=r"no form as an R object.*r_code"):
        pcrpls.write_r(loess("y ~ x", table("cars")), tmp_path / "fit.rds")


@pytest.mark.parametrize("span", [1e12, 1e300])
def test_a_huge_span_gives_the_global_polynomial(span):
    cars = table("cars")
    expected = np.polynomial.Polynomial.fit(cars.x, cars.y, 2)(cars.x)
    assert_close(loess("y ~ x", cars, span=span).fittedvalues, expected, 1e-12)


@pytest.mark.parametrize("iterations", [4, 5, 6])
def test_an_outlier_stays_out_once_the_rest_is_fitted_exactly(iterations):
    x = np.linspace(0, 1, 60)
    y = 1 + 2 * x + 10 * (np.arange(60) == 25)
    fit = loess("y ~ x", {"x": x, "y": y}, family="symmetric", iterations=iterations)
    assert_close(fit.fittedvalues, 1 + 2 * x, 1e-12)
    assert fit.robustness_weights[25] == 0


def _dated():
    wave = table("wave")[:40]
    return wave.assign(day=pd.date_range("2020-01-01", periods=40, freq="3D"))


@pytest.mark.parametrize("smoother", [loess, pcrpls.smooth_spline])
def test_the_summary_names_dates(smoother):
    text = str(smoother("y ~ day", _dated()).summary())
    assert "2020-01-01 " in text
    assert "2020-04-27 " in text


def test_the_warning_beyond_the_data_names_dates():
    with pytest.warns(PcrplsWarning, match="day runs from 2020-01-01 to 2020-04-27"):
        loess("y ~ day", _dated()).predict({"day": pd.to_datetime(["2021-01-01"])})


def test_a_duration_stays_one_without_the_rows(tmp_path):
    aged = _dated().assign(day=lambda table: table["day"] - table["day"].min())
    pcrpls.save(loess("y ~ day", aged), tmp_path / "fit", data=False)
    fit = pcrpls.load(tmp_path / "fit")
    assert "1970" not in str(fit.summary())
    assert fit.plot().get_xlabel() == "day, in days"


@needs_r
@pytest.mark.parametrize("right", ["day", ". - w", "day + I(x * as.numeric(day))"])
@pytest.mark.parametrize("since", [None, "2019-12-01", "2019-12-01 06:00"])
def test_r_code_takes_dates_and_durations(right, since, tmp_path):
    dated = _dated()[["y", "x", "w", "day"]]
    if since:
        dated["day"] -= pd.Timestamp(since)
    fit = loess(f"y ~ {right}", dated)
    pcrpls.write_r(dated, tmp_path / "data.rds")
    last = 'writeLines(format(predict(fit, data), digits = 17), "fitted")'
    run_r(f'data <- readRDS("data.rds")\n{fit.r_code()}{last}', tmp_path)
    assert_close(fit.fittedvalues, np.loadtxt(tmp_path / "fitted"), 1e-9)
