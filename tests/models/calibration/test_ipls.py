"""`ipls`: PLS on the chosen columns, with the search repeated in every fold."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from pcrpls import PcrplsError, ipls, load, plsr, save

NAMES = [f"X.{900 + 2 * j}" for j in range(60)]
OPTIONS = {"intervals": 6, "max_ncomp": 4, "segments": "fold"}


def made(seed, signal=1.0):
    rng = np.random.default_rng(seed)
    x, amount = rng.normal(size=(40, 60)), rng.normal(size=(2, 40, 1))
    x[:, 10:20] += 3 * amount[0]
    x[:, 40:50] += 3 * amount[1]
    y = signal * (amount[0] - amount[1] / 2)[:, 0] + rng.normal(size=40) / 10
    return pd.DataFrame(x, columns=NAMES).assign(y=y, fold=np.arange(40) % 5)


DATA = made(0)


@pytest.fixture(scope="module")
def fit():
    return ipls("y ~ X", DATA, **OPTIONS)


def test_it_is_pls_on_the_intervals_that_matter(fit):
    assert fit.intervals.index[:2].tolist() == [1, 4]
    assert fit.intervals.loc[1, ["from", "to", "columns"]].tolist() == [920, 938, 10]
    kept = [name.replace("X", "X.") for name in fit.variables]
    plain = plsr("y ~ X", DATA[[*kept, "y", "fold"]], ncomp=4, segments="fold").at(fit.ncomp)
    assert_allclose(fit.predict(made(1)), plain.predict(made(1)[kept]))
    assert_allclose(fit.intervals["search_rmsep"].iloc[-1], plain.cv.rmsep.min())
    assert_allclose(fit.explained_variance, plain.explained_variance)
    assert_allclose(fit.diagnostics()[["t2", "q"]], plain.diagnostics()[["t2", "q"]])
    assert (fit.coef().drop(fit.variables) == 0).all()


def test_every_fold_searches_for_itself(fit):
    for k in range(5):
        out = DATA["fold"] == k
        own = ipls("y ~ X", DATA[~out], **OPTIONS).at(fit.ncomp)
        assert_allclose(fit.cv.predictions.loc[out, fit.ncomp], own.predict(DATA[out]))


def test_on_noise_the_reported_error_is_no_better_than_the_mean():
    fits = [ipls("y ~ X", made(seed, signal=0), **OPTIONS) for seed in range(15)]
    reported = [fit.cv.rmsep[fit.ncomp] / fit.cv.rmsep[0] for fit in fits]
    searched = [fit.intervals["search_rmsep"].iloc[-1] / fit.cv.rmsep[0] for fit in fits]
    assert np.mean(searched) < 1 < np.mean(reported)
    assert "no better than the mean" in " ".join(fits[np.argmax(reported)].summary().notes)


def test_other_predictors_always_stay():
    data = DATA.assign(heat=np.arange(40.0) % 7 / 7)
    fit = ipls("y ~ heat + X", data, **OPTIONS)
    assert fit.variables[0] == "heat"
    assert fit.intervals.loc[1, "from"] == 920


def test_the_plot_marks_the_chosen(fit):
    ax = fit.plot("intervals", Figure().add_subplot())
    chosen, others = ax.containers
    assert [bar.get_x() for bar in chosen] == sorted(fit.intervals["from"] - 1)
    assert len(chosen) + len(others) == 6


@pytest.mark.parametrize(
    ("formula", "data", "options", "message"),
    [
        ("y ~ X", DATA, {"intervals": 61}, "60 columns cannot be cut into 61"),
        ("y ~ X", DATA, {"segments": 2}, "3 segments or more"),
        ("y ~ X", DATA, {"max_ncomp": 0}, "max_ncomp must be"),
        ("cbind(y, fold) ~ X", DATA, {}, "takes one response"),
        ("y ~ X", dd.from_pandas(DATA, 2), {}, "needs all the rows at once"),
    ],
)
def test_what_is_refused(formula, data, options, message):
    with pytest.raises(PcrplsError, match=message):
        ipls(formula, data, **options)


def test_intervals_follow_the_axis_and_hold_no_other_column(tmp_path):
    data = DATA.assign(z=np.sin(np.arange(40)))
    mixed = data[[*NAMES[::2], "z", *NAMES[1::2], "y", "fold"]]
    want, got = (ipls("y ~ .", table, **OPTIONS) for table in (data, mixed))
    save(got, tmp_path / "fit.pcrpls")
    for fit in got, load(tmp_path / "fit.pcrpls"):
        pd.testing.assert_frame_equal(fit.intervals, want.intervals)
        assert "z" in fit.variables
        assert_allclose(fit.params[want.params.index], want.params, atol=1e-12)
        assert_allclose(fit.cv.msep, want.cv.msep)


def test_a_falling_axis_is_cut_from_its_first_column(fit):
    falling = ipls("y ~ X", DATA[[*NAMES[::-1], "y", "fold"]], **OPTIONS)
    assert falling.intervals.index.tolist() == (5 - fit.intervals.index).tolist()
    assert falling.intervals["from"].tolist() == fit.intervals["to"].tolist()
