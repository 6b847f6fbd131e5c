"""`opls` against pyopls, and the laws that tie it to PLS."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.figure import Figure

from pcrpls import PcrplsError, PcrplsWarning, datasets, opls, plsda, plsr
from tests import conformance
from tests.r_support import needs_r, run_r
from tests.support import assert_close, assert_close_up_to_sign, reference

HEART = "factor(chd) ~ sbp + tobacco + ldl + adiposity + typea + age"
CASES = {
    "gasoline": ("octane ~ NIR", "gasoline", 5, False),
    "gasoline-scaled": ("octane ~ NIR", "gasoline", 2, True),
    "heart": (HEART, "SAheart", 2, True),
}


@cache
def fitted(name):
    formula, data, northo, scale = CASES[name]
    data = datasets.load(data)
    folds = [list(range(k, len(data), 5)) for k in range(5)]
    return opls(formula, data, northo=northo, scale=scale, segments=folds)


def table(n=20, p=6, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)).cumsum(axis=1)
    return {"X": x, "y": x[:, 1] + rng.normal(size=n), "w": rng.uniform(0.5, 2, n)}


@pytest.mark.parametrize("name", CASES)
def test_it_equals_pyopls(name):
    fit, expected = fitted(name), reference("opls")[name]
    step = 1 if name == "heart" else 20
    assert_close(fit.orthogonal_scores[:20], expected["orthogonal_scores"])
    assert_close(fit.orthogonal_loadings[::step], expected["orthogonal_loadings"])
    assert_close(fit.loading_weights.iloc[::step, 1:], expected["orthogonal_weights"])
    assert_close_up_to_sign(fit.scores[:20], expected["scores"])
    assert_close_up_to_sign(fit.loadings[::step], expected["loadings"])
    for share in "r2x", "r2y", "q2":
        assert_close(getattr(fit, share), expected[share])
        assert fit.glance()[share].item() == getattr(fit, share)
    if name == "heart":
        assert fit.predict()[:20].cat.codes.tolist() == [
            int(value > 0.5) for value in expected["fitted"]
        ]
    else:
        assert_close(fit.predict()[:20], expected["fitted"])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([5, 40]), st.integers(0, 4), st.booleans())
def test_it_is_pls_with_all_that_predicts_in_one_score(seed, p, northo, scale):
    data, keywords = table(20, p, seed), {"scale": scale, "weights": "w", "segments": 4}
    fit = opls("y ~ X", data, northo=4, **keywords).at(northo)
    pls = plsr("y ~ X", data, ncomp=northo + 1, **keywords)
    assert_close(fit.params, pls.params)
    assert_close(fit.q2, pls.cv.r2.iloc[-1])
    assert_close(fit.cv.predictions[northo], pls.cv.predictions[northo + 1])
    assert_close(fit.diagnostics()[["t2", "q"]], pls.diagnostics()[["t2", "q"]])
    t, w = fit.transform(data).to_numpy(), data["w"]
    products = t.T * w @ np.column_stack([t, data["y"]])
    assert_close(products[:, :-1], np.diag(products.diagonal()))
    assert_close(products[:, -1], np.eye(1, northo + 1) * abs(products[0, -1]))


def test_without_northo_the_validation_chooses():
    fit = opls("octane ~ NIR", datasets.load("gasoline"))
    assert fit.cv.msep.index.tolist() == list(range(10))
    assert fit.northo == fit.cv.msep.idxmin()
    heart = opls(HEART, datasets.load("SAheart"), scale=True)
    assert heart.northo == heart.cv.balanced_error.idxmin()


@pytest.mark.parametrize("formula", ["y ~ X", "I(y > 0) ~ X"])
def test_its_permutations_are_those_of_pls(formula):
    fit = opls(formula, table(), northo=2, segments=4)
    same = {"ncomp": 3, "segments": 4}
    pls = (
        plsda(formula, table(), rule="max", **same)
        if "I" in formula
        else plsr(formula, table(), **same)
    )
    assert_close(fit.permutation_test(9).permuted, pls.permutation_test(9).permuted)
    each = [fit.at(k).permutation_test(9).permuted for k in range(3)]
    assert_close(fit.select().permutation_test(9).permuted, np.max(each, axis=0))
    assert (fit.select("one-se").permutation_test(9).permuted <= np.max(each, axis=0)).all()


def test_the_s_plot_has_each_column_s_covariance_and_correlation():
    fit = opls("y ~ X", data := table(), northo=2)
    x, t = pd.DataFrame(data["X"]), fit.scores["Predictive"]
    points = fit.plot("s", Figure().add_subplot()).collections[0].get_offsets()
    assert_close(points, np.column_stack([x.apply(t.cov), x.corrwith(t)]))


@pytest.mark.parametrize("check", conformance.CHECKS)
def test_two_classes_are_a_whole_model_too(check, tmp_path, monkeypatch):
    monkeypatch.setitem(conformance.CALLS, "opls", conformance.CALLS["plsda"])
    monkeypatch.setattr(conformance, "fitted", conformance.fitted.__wrapped__)
    conformance.CHECKS[check](opls, tmp_path)


def test_bad_calls_name_their_cause():
    data = table() | {"kind": list("abc" * 7)[:20], "flat": np.ones(20)}
    for formula, message in {
        "kind ~ X": "two classes, and 'kind' has 3",
        "cbind(y, w) ~ X": "takes one response",
        "y ~ flat": "every column is constant",
        "I(y > 0) ~ flat": "every column is constant",
    }.items():
        with pytest.raises(PcrplsError, match=message):
            opls(formula, data)
    with pytest.warns(PcrplsWarning, match="northo=9 needs more than the rank of X"):
        assert opls("y ~ X", data, northo=9).northo == 5
    with pytest.raises(PcrplsError, match="q2 needs a validated fit"):
        _ = opls("y ~ X", data, validation="none").q2


@needs_r
def test_the_r_code_gives_the_same_path(tmp_path):
    (data := datasets.load("cement")).to_csv(tmp_path / "data.csv", index=False)
    fit = opls("y ~ .", data, northo=2, scale=True, segments=4)
    write = 'write(format(fit$validation$PRESS, digits = 15), "out")'
    run_r(
        f'data <- read.csv("data.csv")\n{fit.r_code()}{write}',
        tmp_path,
    )
    assert_close(np.loadtxt(tmp_path / "out") / 13, fit.cv.msep)
