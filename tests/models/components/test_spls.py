"""`spls` against R's spls, and its laws."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls import PcrplsError, RRandom, datasets, ols, plsr, spls
from tests.r_support import needs_r, run_r
from tests.support import assert_close, reference


def table(n=20, p=6, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return {"X": x, "y": x[:, 1] + rng.normal(size=n)}


@pytest.mark.parametrize(
    ("name", "response", "scale"), [("gasoline", "octane", False), ("Hitters", "Salary", True)]
)
def test_it_equals_r(name, response, scale):
    data, points = datasets.load(name).dropna().select_dtypes("number"), reference("spls")[name]
    keywords = {"scale": scale, "segments": [list(range(k, len(data), 5)) for k in range(5)]}
    path = spls(f"{response} ~ .", data, eta=[p["eta"] for p in points], ncomp=7, **keywords)
    for point in points:
        fit = path.at(eta=point["eta"], ncomp=point["ncomp"])
        slopes = fit.coef("scaled" if scale else "data")
        assert fit.variables == slopes.index[point["columns"]].tolist()
        assert_close(slopes[fit.variables], point["slopes"])
        assert_close(fit.predict(data[:5]), point["fitted"])
        assert_close(fit.cv.msep[fit.eta, fit.ncomp], point["msep"])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([5, 40]), st.floats(0, 0.99), st.booleans())
def test_it_is_pls_on_a_growing_set_of_columns(seed, p, eta, scale):
    data = table(20, p, seed)
    path = spls("y ~ X", data, ncomp=4, eta=eta, scale=scale)
    sets = [np.flatnonzero(path.at(k).coef()) for k in range(5)]
    for k in range(1, 5):
        assert set(sets[k - 1]) <= set(sets[k])
        chosen, ncomp = data | {"X": data["X"][:, sets[k]]}, min(k, len(sets[k]))
        assert_close(
            path.at(k).predict(), plsr("y ~ X", chosen, ncomp=ncomp, scale=scale).predict()
        )
    assert len(spls("y ~ X", data, ncomp=1, eta=0).variables) == p


def test_copies_of_a_column_join_together_and_share_its_slope():
    data = table(p=3)
    twice = data | {"X": np.hstack([data["X"], data["X"]])}
    fit = spls("y ~ X", twice, ncomp=3, eta=0.99)
    assert_close(fit.coef(), np.tile(ols("y ~ X", data).coef() / 2, 2))


def test_validation_chooses_what_is_not_given():
    fit = spls("y ~ X", table(30, 40), max_ncomp=3, segments=5)
    assert (fit.eta, fit.ncomp) == fit.cv.msep.idxmin()
    fixed = spls("y ~ X", table(30, 40), ncomp=3, segments=5)
    assert (fixed.eta, fixed.ncomp) == (fit.cv.msep[:, 3].idxmin(), 3)
    order = RRandom(1).runif(30).argsort()
    again = fixed.update(data=table(30, 40) | {"y": table(30, 40)["y"][order]})
    assert_close(fixed.permutation_test(1).permuted, again.cv.r2[:, 3].max())


def test_noise_does_not_validate_since_every_fold_chooses_its_own_columns():
    data = table(40, 1000) | {"y": np.random.default_rng(9).normal(size=40)}
    fit = spls("y ~ X", data, ncomp=2, eta=0.7, validation="CV")
    chosen = data | {"X": data["X"][:, fit.coef() != 0]}
    assert fit.cv.r2[0.7, 2] < 0.1 < 0.5 < plsr("y ~ X", chosen, ncomp=2, validation="CV").cv.r2[2]


@pytest.mark.parametrize("eta", [1, -0.1, np.nan, "a", [], [0.5, True]])
def test_a_bad_eta_is_refused(eta):
    with pytest.raises(PcrplsError, match="eta must be"):
        spls("y ~ X", table(), eta=eta)


@needs_r
@pytest.mark.parametrize("scale", [False, True])
def test_scores_and_loadings_are_r_s_for_the_chosen_columns(scale, tmp_path):
    data = datasets.load("gasoline")[:30]
    fit = spls("octane ~ NIR", data, eta=[0.5, 0.9], ncomp=4, scale=scale).at(eta=0.9, ncomp=3)
    data.iloc[:, [0, *(1 + np.flatnonzero(fit.coef()))]].to_csv(tmp_path / "data.csv", index=False)
    script = f"""fit <- pls::plsr(octane ~ ., data = read.csv("data.csv"), ncomp = 3,
        scale = {str(scale).upper()})
    write.table(rbind(fit$scores, fit$loadings), "out", row.names = FALSE, col.names = FALSE)"""
    run_r(script, tmp_path)
    expected = np.loadtxt(tmp_path / "out")
    assert fit.loadings.index.tolist() == fit.variables
    assert_close(fit.scores, expected[:30])
    assert_close(fit.loadings, expected[30:])


@pytest.mark.parametrize("p", [5, 40])
def test_scores_span_the_fit_and_keep_the_places_of_dropped_rows(p):
    data = table(20, p)
    data["y"][3], weights = np.nan, np.arange(20) % 4
    path = spls("y ~ X", data, ncomp=3, eta=0.6, weights=weights, na_action="exclude")
    assert path.scores.isna().any(axis=1).tolist() == [k == 3 for k in range(20)]
    on_scores = ols("y ~ T", data | {"T": path.scores.to_numpy()}, weights=weights)
    assert_close(path.fittedvalues.dropna(), on_scores.fittedvalues)
    assert (path.at(0).scores.shape, path.at(0).loadings.shape) == ((20, 0), (0, 0))
