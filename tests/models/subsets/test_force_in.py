from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from matplotlib.figure import Figure

from pcrpls import PcrplsError, datasets, ols, subsets
from pcrpls.cli import main
from tests.linalg.cases import plain, seeds
from tests.support import assert_close, reference

HITTERS, CEMENT = datasets.load("Hitters").dropna(), datasets.load("cement")
FORCED = ["League", "Years", "HmRun"]
searches = pytest.mark.parametrize("search", ["exhaustive", "forward", "backward"])


@searches
def test_it_equals_leaps(search):
    weights, r = HITTERS["Years"].to_numpy(), reference("subsets")["forced"][search]
    fit = subsets("Salary ~ .", HITTERS, search=search, force_in=FORCED, weights=weights)
    assert fit.which.index.tolist() == list(range(3, 20))
    assert fit.which.to_numpy()[1:].tolist() == r["which"]
    for name in "rss", "rsquared", "adjr2", "cp", "bic":
        assert_close(fit.criteria[name].iloc[1:], r[name])
    assert_close(fit.at(9).params[list(r["coef"])], list(r["coef"].values()))
    alone = ols("Salary ~ HmRun + Years + League", HITTERS, weights=weights).params
    assert fit.at(3).variables == list(alone.index[1:])
    assert_close(fit.at(3).params[alone.index], alone)


def test_every_fold_keeps_them():
    fit = subsets("Salary ~ .", HITTERS, force_in=FORCED, segments=5, segment_type="interleaved")
    assert_close(fit.cv.msep.iloc[1:], reference("subsets")["forced_msep"])


@settings(max_examples=10)
@given(seeds)
def test_it_is_the_best_of_the_subsets_that_hold_them(seed):
    sample = plain(np.random.default_rng(seed), 12, 6)
    sample.x[:, 5] = sample.x[:, 1] - sample.x[:, 3]
    table = pd.DataFrame(np.hstack([sample.x, sample.y]), columns=list("abcdefy"))
    fit = subsets("y ~ .", table, force_in=["d", "b"])

    def rss(others):
        x = np.column_stack([np.ones(12), sample.x[:, [1, 3, *others]]])
        return ((sample.y - x @ np.linalg.lstsq(x, sample.y, 1e-10)[0]) ** 2).sum()

    best = [min(map(rss, combinations([0, 2, 4, 5], k))) for k in range(4)]
    assert_close(fit.criteria["rss"], best)
    assert_close(fit.all_subsets().groupby("size")["rss"].min()[:4], best)


@searches
def test_a_forced_column_may_be_constant_in_a_fold(search):
    table = CEMENT.assign(once=np.arange(13) == 4)
    fit = subsets("y ~ x1 + once", table, force_in="once", search=search, validation="LOO")
    assert fit.cv.predictions.loc[4, 1] == pytest.approx(table.y.drop(4).mean())


def test_it_is_shown_and_has_an_option(capsys):
    fit = subsets("y ~ .", CEMENT, force_in=["x3", "x4"])
    assert main(["subsets", "y ~ .", "cement", "--force-in", "x3", "x4"]) == 0
    assert capsys.readouterr().out.strip() == fit.summary().as_text().strip()
    assert "x3, x4" in fit.summary().as_text()
    assert "force.in = c(3, 4)" in fit.r_code()
    bars = fit.plot("variables", Figure().add_subplot()).patches
    assert sorted(round(bar.get_center()[0]) for bar in bars) == [2, 2, 3, 3, 3, 4, 4, 4, 4]
    assert subsets("y ~ x1 + x2", CEMENT, force_in=["x1", "x2"]).size == 2


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"force_in": ["x5"]}, "names 'x5', which is no column"),
        ({"force_in": [0]}, "names of columns or terms, not 0"),
        ({"force_in": ["x1", "x2"], "size": 1}, "below the 2 columns"),
        ({"force_in": ["x1", "twice"]}, "'twice', which cannot be estimated"),
    ],
)
def test_bad_names_are_refused(keywords, message):
    with pytest.raises(PcrplsError, match=message):
        subsets("y ~ .", CEMENT.assign(twice=2 * CEMENT.x1), **keywords)
