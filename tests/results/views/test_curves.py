"""Curves and their bands are the fit's predictions."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.figure import Figure

from pcrpls import PcrplsError, gam, glm, loess, ols, ridge, smooth_spline
from tests.plots import reading as read
from tests.plots.reading import drawn, line, load
from tests.support import assert_close


@pytest.mark.parametrize(
    "fitted",
    [
        lambda wage: smooth_spline("wage ~ age", wage, df=16),
        lambda wage: smooth_spline("wage ~ age", wage, df=5, weights="year"),
        lambda wage: ols("wage ~ bs(age, knots=c(25, 40, 60))", wage),
        lambda wage: ols("wage ~ cut(age, 4)", wage),
        lambda wage: ols("wage ~ factor(age)", wage),
        lambda wage: glm("I(wage > 250) ~ poly(age, 4)", wage, family="binomial"),
        lambda wage: ridge("wage ~ ns(age, 8)", wage, df=4),
    ],
)
def test_data_curve_and_band(fitted):
    fit = fitted(load("Wage"))
    ax = drawn(fit, "curve", alpha=0.1)
    ((x, y),) = read.curves(ax)
    assert (x[0], x[-1], ax.get_xlabel()) == (18, 80, "age")
    assert_close(y, fit.predict({"age": x}))
    assert_close(read.band(ax, x).T, fit.get_prediction({"age": x}).conf_int(alpha=0.1))
    assert_close(read.dots(ax)[0][0], load("Wage")["age"])


def test_two_curves_get_two_colours_and_one_set_of_dots():
    wage = load("Wage")
    ax = drawn(smooth_spline("wage ~ age", wage, df=16))
    smooth_spline("wage ~ age", wage, criterion="loo").plot(ax=ax, label="_by $LOO$")
    assert read.legend(ax) == ["Smoothing spline, df = 16", "_by $LOO$"]
    assert len({curve.get_color() for curve in ax.lines}) == 2
    assert len(read.dots(ax)) == 1
    first = ax.lines[0].get_color()
    ax.clear()
    ols("wage ~ age", wage).plot(ax=ax, data=False, band=False)
    assert (read.legend(ax), ax.lines[0].get_color(), len(ax.collections)) == (["age"], first, 0)


def test_one_of_several_responses():
    fit = ols("cbind(y, x4) ~ poly(x1, 2)", load("cement"), subset="x1 < 20")
    ax = drawn(fit, response="x4")
    ((x, y),) = read.curves(ax)
    limits = fit.get_prediction({"x1": x}).conf_int()["x4"]
    assert (x[-1], ax.get_ylabel()) == (11, "x4")
    assert_close([y, *read.band(ax, x)], [fit.predict({"x1": x})["x4"], *limits.T.to_numpy()])


@pytest.mark.parametrize("method", [ols, smooth_spline])
@pytest.mark.parametrize(("step", "zone"), [("10D", None), ("7h", None), ("1D", "Asia/Seoul")])
def test_dates_stay_dates(method, step, zone):
    days = pd.date_range("2020-01-01", periods=30, freq=step, tz=zone)
    fit = method("y ~ t", {"t": days, "y": np.sin(np.arange(30) / 5)})
    ax = drawn(fit)
    ((x, y),) = read.curves(ax)
    assert_close(y[[0, -1]], fit.fittedvalues.iloc[[0, -1]])
    assert_close(x[[0, -1]], read.dots(ax)[0][0, [0, -1]], 1e-14)
    assert_close(read.dots(ax)[0][0], dates.date2num(days), 1e-14)
    assert isinstance(ax.xaxis.get_major_locator(), dates.AutoDateLocator)


def test_a_spline_is_drawn_against_its_term_without_the_offset():
    table = load("cement")
    ax = drawn(smooth_spline("y ~ log(x2) + offset(x1)", table, df=3))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("log(x2)", "y less the offset")
    assert_close(read.dots(ax), [np.log(table["x2"]), table["y"] - table["x1"]])


def test_the_splines_criterion_against_df():
    fit = smooth_spline("wage ~ age", load("Wage"), criterion="loo")
    ax = drawn(fit, "criterion")
    df, error = line(ax, "Leave-one-out")
    assert_close(error, fit.criterion_curve)
    assert round(df[error.argmin()], 1) == round(line(ax, "Chosen")[0, 0], 1) == 6.8


@pytest.mark.parametrize("method", [ols, glm])
def test_a_fit_without_rows_draws_its_curve_over_new_ones(method):
    whole = method("log(y) ~ poly(x2, 2)", load("cement"))
    new = pd.DataFrame({"x2": [30, np.nan, 60], "y": [80, 90, 100]})
    ax = drawn(whole._without_rows(), newdata=new)
    ((x, y),) = read.curves(ax)
    assert (x[0], x[-1]) == (30, 60)
    assert_close([y], [whole.predict({"x2": x})])
    assert_close(read.band(ax, x).T, whole.get_prediction({"x2": x}).conf_int())
    assert_close(read.dots(ax)[0][:, [0, 2]], [[30, 60], np.log([80, 100])])
    assert not read.dots(drawn(whole, "curve", newdata={"x2": [30, 60]}))
    with pytest.raises(PcrplsError, match="no row with 'x2'"):
        whole.plot("curve", newdata=new[1:2])


def _over_time(times):
    return {"t": times, "y": np.sin(np.arange(30) / 5) + np.arange(30) % 2, "z": np.arange(30) % 7}


OVER_TIME = [
    lambda table: ols("y ~ t", table).plot("curve", read.axes()),
    lambda table: ols("y ~ t", table).plot("terms", [read.axes()])[0],
    lambda table: gam("y ~ s(t)", table).plot("terms", [read.axes()])[0],
    lambda table: loess("y ~ t", table).plot("curve", read.axes()),
    lambda table: loess("y ~ t + z", table).plot("surface", read.axes()),
]


@pytest.mark.parametrize("plotted", OVER_TIME)
def test_times_are_marked_on_their_own_clock(plotted):
    times = pd.date_range("2020-01-01 09:00", periods=30, freq="10min", tz="Asia/Seoul")
    ax = plotted(_over_time(times))
    marks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert marks["10:00"] == pytest.approx(dates.date2num(times[6]), abs=1e-6)


@pytest.mark.parametrize("plotted", OVER_TIME)
def test_a_duration_is_not_drawn_as_a_date(plotted):
    ax = plotted(_over_time(pd.to_timedelta(np.arange(30), "D")))
    assert ax.get_xlabel() == "t, in days"
    assert not isinstance(ax.xaxis.get_major_locator(), dates.AutoDateLocator)


@pytest.mark.parametrize("step", ["1s", "7min", "100min", "7h", "1D", "2D", "12D", "30D", "400D"])
def test_dates_do_not_collide_in_a_small_panel(step):
    table = _over_time(pd.date_range("2021-03-01 05:00", periods=30, freq=step))
    ax = gam("y ~ s(t)", table).plot("terms", [Figure((3.6, 3)).add_subplot()])[0]
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 1
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))
