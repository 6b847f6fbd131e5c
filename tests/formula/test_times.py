"""Dates and times, in and out of zones."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, PcrplsWarning, load, model_matrix, ols, save
from pcrpls.data.r.frames import frame_to_r
from pcrpls.formula.build import build_frame
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close, reference

STORED, ZONE = reference("times"), "America/New_York"
DATA = pd.DataFrame(
    {
        name: pd.to_datetime(STORED[name], unit="s", utc=True).tz_convert(ZONE)
        for name in ("t", "end")
    }
).assign(y=np.sin(np.arange(12)))
TERMS = [case["term"] for case in STORED["cases"]]


@pytest.mark.parametrize("case", STORED["cases"], ids=TERMS)
def test_times_give_the_design_of_r(case):
    frame = build_frame(f"y ~ {case['term']}", DATA)
    assert frame.design.columns == case["names"]
    assert_close(frame.x, case["x"], 1e-13)
    clock = DATA.assign(t=DATA.t.dt.tz_localize(None), end=DATA.end.dt.tz_localize(None))
    for new in DATA, DATA.assign(t=DATA.t.dt.tz_convert("Asia/Tokyo")), clock, clock.astype(str):
        assert_close(frame.design.rows(new[2:]).x, frame.x[2:], 1e-13)


@pytest.mark.parametrize("term", [term for term in TERMS if term != "factor(t)"])
def test_partitions_agree_or_refuse(term):
    parts = dd.from_pandas(DATA, 3)
    if term == "cut(t, 3)" or "difftime(end, t)" in term:
        with pytest.raises(PcrplsError, match="needs all the rows at once"):
            ols(f"y ~ {term}", parts)
    else:
        assert_close(ols(f"y ~ {term}", parts).params, ols(f"y ~ {term}", DATA).params)


@needs_r
def test_r_code_does_not_depend_on_the_zone_of_the_session(tmp_path):
    fits = {term: ols(f"y ~ {term}", DATA) for term in TERMS if not term.startswith(("as.D", "fa"))}
    fits["subset"] = ols("y ~ t", DATA, subset='t >= "2020-03-07 06:00"')
    fits["long"] = ols("y ~ t", DATA, subset='as.numeric(end - t, units = "hours") > 3')
    cases = {name: [frame_to_r(DATA), fit.r_code()] for name, fit in fits.items()}
    run = "function(data, code) { eval(parse(text = code)); list(fitted = unname(fitted(fit))) }"
    in_r = each_in_r(run, cases, tmp_path, 'Sys.setenv(TZ = "Asia/Tokyo")')
    for name, fit in fits.items():
        assert_close(in_r(name)["fitted"], fit.fittedvalues, 1e-8)
    for term in "as.Date(t)", 'factor(pmin(t, "2020-03-07 05:00") + 60)':
        with pytest.raises(PcrplsError, match="Compute it as a column"):
            ols(f"y ~ {term}", DATA).r_code()


@pytest.mark.parametrize("zone", [ZONE, "-05:00"])
@pytest.mark.parametrize("start", ['"2020-01-01 06:00"', '"2020-01-01T11:00Z"', "six"])
def test_a_subset_is_read_in_the_zone_of_its_column(zone, start):
    data = DATA.assign(t=pd.date_range("2020-01-01", periods=12, freq="h", tz=zone))
    env = {"six": pd.Timestamp("2020-01-01 06:00")}
    assert ols("y ~ 1", data, subset=f"t >= {start}", env=env).nobs == 6


def test_the_zone_is_saved(tmp_path):
    fit = ols('y ~ I(t >= "2020-03-07 06:00")', DATA)
    save(fit, tmp_path / "fit.pcrpls")
    assert_close(load(tmp_path / "fit.pcrpls").predict(DATA), fit.fittedvalues)


def test_a_difference_stays_in_seconds_and_warns_where_r_has_another_unit():
    with pytest.warns(PcrplsWarning, match="R would choose hours"):
        assert model_matrix("~ 0 + I(end - t)", DATA).iloc[0, 0] == 8100
    env = {"pause": pd.Timedelta("90min")}
    quiet = model_matrix("~ 0 + I(t - min(t)) + I(t - pause)", DATA, env=env)
    assert quiet.iloc[0].tolist() == [0, STORED["t"][0] - 5400]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(t > start + pause)", [0] * 3 + [1] * 9),
        ('I(t - pause >= "2020-03-07 02:00")', [0] * 4 + [1] * 8),
        ('I(t + taken > "2020-03-07 09:00")', [0] * 4 + [1] * 8),
        ('as.numeric(taken, units = "mins")', 135 + 15 * np.arange(12)),
        ('I(as.numeric(taken, units = "h") < as.numeric(day, units = "h") / 8)', [1] * 3 + [0] * 9),
    ],
)
def test_durations_keep_their_meaning_in_new_rows_and_partitions(term, expected):
    data = DATA.assign(taken=DATA.end - DATA.t)
    env = {"start": pd.Timestamp("2020-03-07"), "pause": pd.Timedelta("5h")}
    env["day"] = pd.Timedelta("1D")
    frame = build_frame(f"y ~ {term}", data, env=env)
    assert_close(frame.x[:, 0], expected)
    assert_close(frame.design.rows(data[2:]).x[:, 0], expected[2:])
    if "t - pause" not in term:
        in_parts = ols(f"y ~ {term}", dd.from_pandas(data, 3), env=env)
        assert_close(in_parts.params, ols(f"y ~ {term}", data, env=env).params)


def test_seconds_are_not_compared_with_days():
    with pytest.raises(PcrplsError, match="secs beside days"):
        model_matrix("~ I(t - min(t) > limit)", DATA, env={"limit": pd.Timedelta("1D")})


@pytest.mark.parametrize(
    "breaks",
    [
        "c(min(day), as.Date('2020-01-15'), max(day) + 1)",
        "c(min(day), '2020-01-15', '2020-01-29')",
        "seq(as.Date('2020-01-01'), as.Date('2020-01-29'), by = 14)",
        "seq(min(day), max(day) + 1, by = '2 weeks')",
    ],
)
def test_computed_breaks_are_dates(breaks):
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=28)})
    design = model_matrix(f"~ 0 + cut(day, {breaks})", days)
    assert [name[-10:] for name in design] == ["2020-01-01", "2020-01-15"]
    assert design.sum().tolist() == [14, 14]


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ('cut(t, "fortnight")', "'month'"),
        ('cut(t, "sec")', "10,000"),
        ('cut(t, seq(min(t), max(t), by = "sec"))', "10,000"),
        ('I(t + difftime(end, t, units = "hours"))', "secs beside hours"),
        ('I(difftime(end, t) > difftime(end, t, units = "mins"))', "hours beside mins"),
        ('as.numeric(t, units = "hours")', "a difference of dates"),
        ('difftime(t, y, units = "days")', "two dates"),
        ('difftime(t, end, units = "years")', "'weeks'"),
        ('as.POSIXct("2020-01-01", tz = "Mars")', "no time zone"),
    ],
)
def test_mistakes_are_named(term, message):
    with pytest.raises(PcrplsError, match=message):
        model_matrix(f"~ {term}", DATA)
