"""Each shuffle's statistic is that of the whole call, made again on the shuffled table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.figure import Figure

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning, RRandom, plsda, plsr
from pcrpls.resampling import many_responses
from pcrpls.resampling.permutation import Shuffler
from pcrpls.resampling.segments import Scheme, Segments, by_label
from pcrpls.results.base import state_of
from tests.support import assert_close


def table(n=24, p=5):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(n, p))
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(
            y=x[:, 0] + rng.normal(size=n),
            z=rng.normal(size=n),
            count=rng.poisson(3, n),
            w=rng.uniform(0.5, 2, n),
            kind=np.resize(list("aabcbc"), n),
        )
    )


def columns(p):
    return " + ".join(f"x{j}" for j in range(p))


X, WIDE = columns(5), f"cbind({columns(60).replace(' +', ',')})"
CALLS = {
    "pls": ("plsr", f"y ~ {X}", {"max_ncomp": 4}),
    "pls-fixed": ("plsr", f"I(y + 1e6) ~ {X}", {"ncomp": 2, "scale": True}),
    "pls-wide": ("plsr", f"y ~ {WIDE}", {}),
    "pls-wide-scaled": ("plsr", f"y ~ {WIDE}", {"ncomp": 3, "scale": True}),
    "pls-msc": ("plsr", f"y ~ msc({WIDE})", {"ncomp": 3}),
    "pls-uncentred": ("plsr", f"y ~ {WIDE}", {"ncomp": 3, "center": False}),
    "pls-dependent": ("plsr", f"y ~ {X} + I(x0 + 1e-9 * x5)", {"ncomp": 6}),
    "pls-two": ("plsr", f"cbind(y, z) ~ {X}", {"max_ncomp": 3}),
    "pls-weighted": ("plsr", f"y ~ {X} + offset(z)", {"max_ncomp": 3, "weights": "w"}),
    "simpls": ("plsr", f"cbind(y, z) ~ {X}", {"ncomp": 2, "method": "simpls"}),
    "pcr": ("pcr", f"y ~ {WIDE}", {"max_ncomp": 5, "scale": True}),
    "cppls": ("cppls", f"y ~ {X}", {"ncomp": 2, "y_add": "z"}),
    "continuum": ("continuum", f"y ~ {X}", {"ncomp": 2, "gamma": [0, 1, 5]}),
    "ipls": ("ipls", f"y ~ {X}", {"intervals": 3, "max_ncomp": 2}),
    "ridge": ("ridge", f"y ~ {X}", {"lam": [0.1, 10, 1000]}),
    "ols": ("ols", f"y ~ {X}", {}),
    "glm": ("glm", "count ~ x0 + offset(log(w))", {"family": "poisson"}),
    "loess": ("loess", "y ~ x0", {"span": [0.7, 2]}),
}


def shuffled(data, order):
    names = ["y", "z", "count", "w", "kind"]
    return data.assign(**{name: data[name].to_numpy()[order] for name in names})


def r_squared(fit):
    state = state_of(fit)
    y, w = state.sample.y, state.sample.weights
    variance = np.average((y - np.average(y, 0, w)) ** 2, 0, w)
    return np.mean(1 - state.cv_error()[0] / variance)


@pytest.fixture(params=["axes", "rows"])
def route(request, monkeypatch):
    monkeypatch.setattr(many_responses, "_STEPS_FOR_AN_AXIS", 0 if request.param == "axes" else 1e9)


@pytest.mark.parametrize("name", CALLS)
def test_each_shuffle_is_the_call_on_a_shuffled_table(name, route):
    (function, formula, keywords), data, random = CALLS[name], table(p=60), RRandom(7)
    fit = getattr(pcrpls, function)(formula, data, segments=4, **keywords)
    test = fit.permutation_test(5, seed=7)
    expected = [
        r_squared(fit.update(data=shuffled(data, random.runif(24).argsort()))) for _ in range(5)
    ]
    assert_close(test.permuted, expected, 1e-5 if name == "pls-dependent" else 1e-8)
    assert_close(test.observed, r_squared(fit))
    assert test.pvalue == (1 + sum(value >= r_squared(fit) - 1e-10 for value in expected)) / 6


@pytest.mark.parametrize("rule", ["onesigma", "one-se", "bic"])
def test_the_rule_that_chose_chooses_again(rule):
    fit, random = plsr(f"y ~ {X}", table(), max_ncomp=4), RRandom(1)
    again = [fit.update(data=shuffled(table(), random.runif(24).argsort())) for _ in range(12)]
    expected = [r_squared(each.select(rule)) for each in again]
    assert_close(fit.select(rule).permutation_test(12).permuted, expected)
    assert_close(fit.at(3).permutation_test(12).permuted, [each.cv.r2[3] for each in again])


@pytest.mark.parametrize("rule", ["lda", "max", "centroid"])
def test_classes_are_shuffled_within_their_folds(rule, route):
    data = table(p=60)
    fit = plsda(f"kind ~ {WIDE}", data, max_ncomp=4, segments=4, rule=rule)
    state, folds, expected = state_of(fit), fit.cv.segments, []
    shuffler = Shuffler.of(state.frame.y, np.ones(24), state.segments, state.scheme)
    for order in shuffler.orders(6, RRandom(1)):
        assert all(set(order[rows]) == set(rows) for rows in folds)
        again = fit.update(data=shuffled(data, order), segments=folds)
        expected.append(1 - again.cv.balanced_error.min())
    test = fit.permutation_test(6)
    assert_close(test.permuted, expected)
    assert_close(test.observed, 1 - fit.cv.balanced_error.min())
    assert "within each fold" in str(fit.update(segments=folds).permutation_test(1))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 3), min_size=4, max_size=9), st.booleans(), st.integers(1, 99))
def test_sets_of_replicates_move_as_wholes(sizes, uniform, seed):
    sets = np.repeat(np.arange(len(sizes)), sizes)[RRandom(seed).sample(sum(sizes))]
    folds, y = by_label(sets % 2), 1.0 * (sets if uniform else np.arange(len(sets)))
    segments = Segments(folds.rows, folds.bounds, sets)
    shuffler = Shuffler.of(y[:, None], np.ones(len(y)), segments, Scheme("random"))
    (order,) = shuffler.orders(1, RRandom(seed))
    pairs = set(zip(sets, sets[order], strict=True))
    assert len(pairs) == len({source for _, source in pairs}) == len(sizes)
    assert uniform or sorted(order) == list(range(len(y)))


def test_a_paired_design_is_shuffled_within_its_sets():
    sets, y = np.tile(np.arange(12), 2), np.repeat([0.0, 1.0], 12)
    folds = by_label(sets % 4)
    segments = Segments(folds.rows, folds.bounds, sets)
    orders = Shuffler.of(y[:, None], np.ones(24), segments, Scheme("random")).orders(
        400, RRandom(1)
    )
    assert (sets[orders] == sets).all()
    assert (np.sort(orders) == np.arange(24)).all()
    assert 0.45 < (y[orders] != y).mean() < 0.55

    x = RRandom(2).rnorm(24 * 3).reshape(24, 3) + 8 * y[:, None]
    data = {"X": x, "after": y == 1, "subject": sets}
    test = plsda("after ~ X", data, ncomp=1, replicates="subject").permutation_test(99)
    assert test.pvalue <= 0.02
    assert "within each set" in " ".join(str(test.summary()).split())


def test_rows_of_weight_zero_take_no_part():
    data, folds = table(), [list(range(k, 24, 4)) for k in range(4)]
    fit = plsr(f"y ~ {X}", data, ncomp=2, segments=folds, weights=1.0 * (data.index < 20))
    plain = plsr(f"y ~ {X}", data[:20], ncomp=2, segments=[rows[:-1] for rows in folds])
    assert_close(fit.permutation_test(5).permuted, plain.permutation_test(5).permuted)


def test_the_plot_holds_every_shuffle_and_the_observed_value():
    test = plsda(f"kind ~ {X}", table(), ncomp=2, segments=4).permutation_test(50)
    ax = test.plot(Figure().add_subplot())
    assert ax.lines[0].get_xdata()[0] == test.observed
    assert (
        ax.collections[0].get_paths()[0].vertices[:, 1].max()
        == test.permuted.round(9).value_counts().max()
    )


def test_too_few_ways_to_shuffle_are_told():
    with pytest.warns(PcrplsWarning, match="left the response as it was.*fewer segments"):
        plsda("I(y > 0) ~ x0", table()[:11]).permutation_test(99)


def test_bad_calls_name_their_cause(tmp_path):
    fit = plsr(f"y ~ {X}", table(), ncomp=2)
    with pytest.raises(PcrplsError, match="needs a validated fit"):
        fit.permutation_test()
    with pytest.raises(PcrplsError, match="nperm must be"):
        fit.update(segments=3).permutation_test(0)
    pcrpls.save(fit.update(segments=3), tmp_path / "fit", data=False)
    with pytest.raises(PcrplsError, match="needs the training rows"):
        pcrpls.load(tmp_path / "fit").permutation_test()
