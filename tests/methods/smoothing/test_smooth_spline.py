"""The smoothing spline's laws and hard cases, and its accuracy against 80-digit arithmetic."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.workloads import noisy_curve
from pcrpls import PcrplsError, ols, smooth_spline
from pcrpls.methods.smoothing.spline.points import knot_count, pool, spaced_knots
from pcrpls.methods.smoothing.spline.problem import SplineProblem
from tests.support import assert_close, reference
from validation.scripts.splines_exact import Referee

seeds = st.integers(0, 2**32 - 1)
either_knots = pytest.mark.parametrize("all_knots", [False, True])


def fit_to(x, y, w=None, **options):
    return smooth_spline("y ~ x", {"x": x, "y": y}, weights=w, **options)


def problem_of(x, y, w, count=None):
    pooled = pool(x, y, w, exact=True)
    distinct = pooled.points.x
    return SplineProblem.of(pooled, spaced_knots(distinct, count or len(distinct)))


def tied_sample(seed, n=30):
    """Unsorted x with ties, and uneven weights."""
    rng = np.random.default_rng(seed)
    x = rng.permutation(np.append(np.arange(10), rng.integers(0, 25, n - 10))).astype(float)
    return x, np.sin(x / 3) + 0.3 * rng.standard_normal(n), rng.uniform(0.2, 3, n)


def test_knots_are_r_s():
    stored = reference("splines")["knots"]
    for size, ranks in zip(stored["sizes"], stored["ranks"], strict=True):
        assert spaced_knots(np.arange(size), knot_count(size)).tolist() == ranks


@pytest.mark.parametrize("exact", reference("splines_exact")["fits"], ids=lambda e: e["df"])
def test_all_knots_on_100000_points(exact):
    table, stored = noisy_curve(100_000), reference("splines_exact")
    rows = table.iloc[stored["rows"]]
    assert rows.x.tolist() == stored["x"]
    fit = smooth_spline("y ~ x", table, df=exact["df"], all_knots=True)
    assert fit.df == pytest.approx(exact["df"], abs=1e-6)
    np.testing.assert_allclose(fit.fittedvalues[rows.index], exact["curves"][0], rtol=0, atol=1e-9)
    np.testing.assert_allclose(fit.leverage[rows.index], exact["leverage"], rtol=1e-9)
    for deriv in range(3):
        assert_close(fit.predict(rows, deriv=deriv), exact["curves"][deriv], 1e-9)
    assert_close(fit.spline(rows.x), exact["curves"][0], 1e-9)


SPACINGS = {
    "uniform": lambda rng: rng.random(120),
    "as many B-splines as points": lambda rng: np.arange(55.0),
    "skewed": lambda rng: np.exp(3 * rng.standard_normal(120)),
    "an outlier": lambda rng: np.append(rng.random(119), 1e4),
    "clusters": lambda rng: np.arange(120) // 40 + 1e-4 * rng.random(120),
    "near ties": lambda rng: np.append(np.arange(60.0), np.arange(60) + 1e-12),
    "epoch seconds": lambda rng: 1.7e9 + 100 * rng.random(120),
}


@either_knots
@pytest.mark.parametrize("spacing", SPACINGS)
def test_accurate_over_the_whole_range_of_lam(spacing, all_knots):
    rng = np.random.default_rng(1)
    x = np.sort(SPACINGS[spacing](rng))
    y, w = np.sin(np.arange(len(x)) / 9) + rng.normal(0, 0.3, len(x)), rng.uniform(0.5, 2, len(x))
    pooled = pool(x, y, w, exact=all_knots)
    x, distinct = pooled.rows.x, pooled.points.x
    knots = distinct if all_knots else spaced_knots(distinct, knot_count(len(distinct)))
    problem, referee = SplineProblem.of(pooled, knots), Referee(x, y, w, knots)
    tolerance, between = 1e-11 if all_knots else 1e-7, (knots[1:] + knots[:-1]) / 2
    for lam in np.geomspace(1e6, problem.smoother.loosest, 10):
        smooth, at = problem.fit(lam)
        gcv, loo = referee.solve(lam).criteria()
        assert_close(at.fitted, referee.curve(distinct), tolerance)
        for deriv in range(3):
            assert_close(smooth.curve(between, deriv), referee.curve(between, deriv), tolerance)
        assert smooth.df == pytest.approx(float(referee.df()), abs=tolerance)
        assert smooth.criteria["gcv"] == pytest.approx(gcv, rel=tolerance)
        # On reduced knots, a far point's left-out error is dropped once it is beyond reach.
        if all_knots or loo < 1e6:
            assert smooth.criteria["loo"] == pytest.approx(loo, rel=100 * tolerance)


@settings(max_examples=15)
@given(seeds, st.sampled_from([None, 7]), st.floats(-9, 1))
def test_leave_one_out_equals_refits(seed, count, log_lam):
    (x, y, w), lam = tied_sample(seed, 14), 10**log_lam
    problem = problem_of(x, y, w, count)
    groups = {"loo": np.eye(len(x), dtype=bool), "loo-ties": x == np.unique(x)[:, None]}
    for name, masks in groups.items():
        # A weight of zero removes a row, and leaves the knots and the range as they were.
        refits = [problem_of(x, y, w * ~out, count).fit(lam)[0].curve for out in masks]
        press = sum(w[m] @ (y[m] - g(x[m])) ** 2 for m, g in zip(masks, refits, strict=True))
        assert problem.fit(lam)[0].criteria[name] == pytest.approx(press / len(x), rel=1e-8)
        searched = problem._criterion(name)(np.array([lam]))[1]
        assert searched == pytest.approx(press / len(x), rel=1e-8)


@given(seeds, st.sampled_from([{}, {"nknots": 7}]), st.sampled_from([1e14, np.inf]))
def test_a_huge_lam_gives_the_least_squares_line(seed, knots, lam):
    x, y, w = tied_sample(seed)
    fit, line = fit_to(x, y, w, lam=lam, **knots), ols("y ~ x", {"x": x, "y": y}, weights=w)
    new = {"x": [-20, 3.5, 50]}
    assert fit.df == pytest.approx(2)
    assert_close(fit.leverage, line.leverage)
    assert_close(fit.get_prediction(new).summary_frame(), line.get_prediction(new).summary_frame())
    assert fit_to(x, y, w, df=2, **knots).lam == np.inf


@given(seeds, st.sampled_from([1e-22, 0]))
def test_a_tiny_lam_interpolates_the_means(seed, lam):
    x, y, w = tied_sample(seed)
    fit, means = fit_to(x, y, w, lam=lam), ols("y ~ factor(x)", {"x": x, "y": y}, weights=w)
    assert fit.df == pytest.approx(len(set(x)))
    assert_close(fit.fittedvalues, means.fittedvalues)
    assert fit_to(x, y, w, df=len(set(x))).lam == 0


def test_no_penalty_on_reduced_knots_is_a_regression_spline():
    table = noisy_curve(200).assign(x=np.arange(200.0))
    fit = smooth_spline("y ~ x", table, lam=0, nknots=5)
    plain = ols("y ~ bs(x, knots = c(49, 99, 149))", table)
    assert_close(fit.get_prediction().summary_frame(), plain.get_prediction().summary_frame())
    assert fit.df == 7


def test_interpolation_has_no_error_variance():
    fit = fit_to([1, 2, 4, 8], [3, 1, 4, 1], lam=0)
    assert (fit.df, fit.df_resid, fit.ssr, fit.spar) == (4, 0, 0, -np.inf)
    assert fit.get_prediction({"x": [2, 3]}).se_mean.isna().all()
    assert "NA" in fit.summary().as_text()


@given(seeds, st.sampled_from([None, 7]), st.floats(1e-7, 1 - 1e-7))
def test_any_df_in_range_is_met(seed, count, share):
    problem = problem_of(*tied_sample(seed), count)
    df = 2 + share * (problem.fit(0.0)[0].df - 2)
    assert problem.fit(problem.lam_for_df(df))[0].df == pytest.approx(df, abs=1e-9)


@pytest.mark.parametrize("count", [None, 40])
@pytest.mark.parametrize("criterion", ["gcv", "loo"])
def test_the_search_finds_the_global_minimum(criterion, count):
    several, winners = 0, set()
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x = rng.random(70)
        y = np.sin(4 * x) + rng.uniform(0.15, 0.4) * np.sin(45 * x) + rng.normal(0, 0.25, 70)
        problem = problem_of(x, y, np.ones(70), count)
        values = problem._criterion(criterion)(np.geomspace(1e4, problem.smoother.loosest, 900))[1]
        dips = np.flatnonzero((values[1:-1] < values[:-2]) & (values[1:-1] < values[2:])) + 1
        several += len(dips) > 1
        winners.add(values.argmin() == dips[0])
        found = problem.fit(problem.best_lam(criterion)[0])[0].criteria[criterion]
        assert found <= values.min() * (1 + 1e-9)
    assert several >= 8
    assert winners == {True, False}


@either_knots
def test_bands_cover_95_percent_on_average(all_knots):
    rng, covered = np.random.default_rng(3), []
    for _ in range(40):
        x, w, new = rng.random(200), rng.uniform(1, 4, 200), rng.random(50)
        y = np.sin(8 * x) + rng.normal(0, 0.5 / np.sqrt(w))
        band = fit_to(x, y, w, all_knots=all_knots).get_prediction({"x": new}).conf_int()
        covered.append(
            (band.mean_ci_lower < np.sin(8 * new)) & (np.sin(8 * new) < band.mean_ci_upper)
        )
    assert 0.92 <= np.mean(covered) <= 0.98


def test_bands_are_the_posterior_of_wahba_s_prior():
    x, y, w = tied_sample(4)
    fit, new = fit_to(x, y, w, df=6), np.array([-6, 0, 2.5, 11.2, 30])
    # Kriging, with the generalised covariance |d|^3 / (12 lam) and an unknown line.
    t, s = x / np.ptp(x), new / np.ptp(x)
    line, noise = np.array([np.ones(len(t)), t]), np.diag(w.mean() / w)
    prior = np.abs(t - t[:, None]) ** 3 / (12 * fit.lam)
    system = np.block([[prior + noise, line.T], [line, np.zeros((2, 2))]])
    right = np.vstack([np.abs(s - t[:, None]) ** 3 / (12 * fit.lam), np.ones(len(s)), s])
    variance = -(right * np.linalg.solve(system, right)).sum(axis=0) * fit.scale / w.mean()
    np.testing.assert_allclose(fit.get_prediction({"x": new}).se_mean ** 2, variance, rtol=1e-8)


def test_reduced_knots_give_nearly_the_exact_bands():
    table, new = noisy_curve(300), {"x": np.linspace(-0.5, 1.5, 41)}
    fits = [smooth_spline("y ~ x", table, df=8, all_knots=exact) for exact in (False, True)]
    np.testing.assert_allclose(*(fit.get_prediction(new).se_mean for fit in fits), rtol=1e-3)


@either_knots
def test_near_ties_and_order_change_nothing(all_knots):
    rng = np.random.default_rng(0)
    x, y = np.repeat(np.arange(80.0), 2), rng.standard_normal(160) + np.sin(np.arange(160) / 20)
    order, nudged = rng.permutation(160), x + np.tile([0, 1e-12], 80)
    plain = fit_to(x, y, df=7, all_knots=all_knots)
    other = fit_to(nudged[order], y[order], df=7, all_knots=all_knots)
    assert_close(other.fittedvalues, plain.fittedvalues[order], 1e-10)
    assert_close(other.leverage, plain.leverage[order], 1e-10)


def test_rows_of_weight_zero_only_get_a_fitted_value():
    x, y, w = tied_sample(2)
    w[(x == 0) | (x == 5) | (np.arange(30) == 1)] = 0
    y[w == 0] = 1e12
    fit, rest = fit_to(x, y, w), fit_to(x[w > 0], y[w > 0], w[w > 0])
    assert_close(fit.fittedvalues, rest.predict({"x": x}), 1e-7)
    assert (fit.nobs, fit.df, fit.ssr) == pytest.approx((rest.nobs, rest.df, rest.ssr))
    with pytest.raises(PcrplsError, match="are 3 among the rows of positive weight"):
        fit_to([1, 2, 3, 4], [1, 2, 4, 3], [1, 1, 1, 0])


@either_knots
@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x * 1e-9,
        lambda x: x * 1e12,
        lambda x: 1.7e9 + x,
        lambda x: pd.Timestamp("2020-01-01") + pd.to_timedelta(x, "D"),
        lambda x: (pd.Timestamp("2020-01-01") + pd.to_timedelta(x, "min")).to_numpy(),
    ],
    ids=["tiny", "huge", "epoch", "days", "minutes"],
)
def test_the_units_of_x_change_nothing(convert, all_knots):
    x, y, new = np.arange(90.0), np.sin(np.arange(90) / 9) + noisy_curve(90).y, np.array([-9, 30.5])
    plain, other = (fit_to(values, y, all_knots=all_knots) for values in (x, convert(x)))
    assert (other.df, other.lam) == pytest.approx((plain.df, plain.lam), rel=1e-6)
    assert_close(other.predict({"x": convert(new)}), plain.predict({"x": new}), 1e-7)


@either_knots
def test_the_units_of_y_and_of_the_weights_change_nothing(all_knots):
    table = noisy_curve(90)
    x, y = table.x, np.round(table.y * 1024) / 1024
    plain = fit_to(x, y, all_knots=all_knots)
    for other in (y + 2.0**30, y * 1e-30):
        assert fit_to(x, other, np.full(90, 1e-9), all_knots=all_knots).df == pytest.approx(
            plain.df
        )


@either_knots
@pytest.mark.parametrize("criterion", ["gcv", "loo"])
@pytest.mark.parametrize("slope", [0, 0.3])
def test_a_response_on_a_line_gets_the_line(slope, criterion, all_knots):
    x = noisy_curve(90).x
    fit = fit_to(x, 0.7 + slope * x, criterion=criterion, all_knots=all_knots)
    assert fit.df == 2
    assert_close(fit.predict({"x": [5]}), 0.7 + slope * 5, 1e-12)


@either_knots
def test_beyond_the_data_the_curve_is_the_tangent(all_knots):
    table = noisy_curve(200)
    fit = smooth_spline("y ~ x", table, all_knots=all_knots)
    ends, steps = {"x": [table.x.min(), table.x.max()]}, np.array([-3.0, 7.0])
    far, slopes = {"x": ends["x"] + steps}, fit.predict(ends, deriv=1)
    assert_close(fit.predict(far), fit.predict(ends) + steps * slopes)
    assert_close(fit.predict(far, deriv=1), slopes)
    assert fit.predict(far, deriv=2).tolist() == [0, 0]
