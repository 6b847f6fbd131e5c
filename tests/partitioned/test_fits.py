import itertools

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError, ols, pcr, plsr, ridge
from tests.support import assert_close

rng = np.random.default_rng(4)
N = 400
DATA = pd.DataFrame(rng.normal(size=(N, 5)), columns=["x", "z", "S.1", "S.2", "S.3"])
DATA = DATA.assign(
    x=DATA.x.sort_values().to_numpy() + 1e4,
    g=["Only here"] * 9 + rng.choice(["b", "c", "A"], N - 9).tolist(),
    o=pd.Categorical(rng.choice([*"SML"], N), [*"SMLX"], ordered=True),
    k=np.arange(N) // 50 * 3,
    day=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.r_[np.arange(N - 1), 0.5], "D"),
    w=rng.integers(0, 4, N) / 3,
    fold=rng.choice([*"vwxyz"], N),
    y=DATA.z + DATA["S.1"] + rng.normal(size=N),
)
DATA.loc[[3, 200], "z"] = DATA.loc[[77], "y"] = DATA.loc[[150], "g"] = None


def in_parts(table):
    cuts = [0, 0, 20, 21, 150, 151, 151, 300, N]
    parts = [dask.delayed(table[a:b]) for a, b in itertools.pairwise(cuts)]
    return dd.from_delayed(parts, meta=table[:0])


PARTS = in_parts(DATA)


def assert_same_fit(ours, expected):
    assert ours.params.index.equals(expected.params.index)
    assert ours.nobs == expected.nobs
    assert_close(ours.coef_path, expected.coef_path)
    assert_close(ours.coef(units="scaled"), expected.coef(units="scaled"))
    assert_close(ours.ssr, expected.ssr)
    complete = DATA[DATA.y.notna()]
    assert_close(ours.predict(complete), expected.predict(complete))


@pytest.mark.parametrize("name", ["ols", "pcr", "plsr", "continuum", "ridge", "lasso", "subsets"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_each_method_gives_the_fit_in_memory(name, weights):
    keywords = {"segments": "fold", "weights": weights, "scale": True}
    ours, expected = (
        getattr(pcrpls, name)("y ~ . - o - day", d, **keywords) for d in (PARTS, DATA)
    )
    assert_same_fit(ours, expected)
    for curve in "msep", "adjusted_rmsep", "r2", "se":
        assert_close(getattr(ours.cv, curve), getattr(expected.cv, curve))
    assert str(ours.select("onesigma").summary()) == str(expected.select("onesigma").summary())


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ poly(x, 5) + poly(z, 2, raw = TRUE)",
        "y ~ poly(x, z, degree = 2) + poly(k, 7)",
        "y ~ scale(x) + scale(S, center = FALSE) + center(z)",
        "y ~ I((x - mean(x))/sd(x)) + I(z/max(abs(z - mean(z)), k))",
        "y ~ ns(x, knots = mean(x) + c(-1, 1)) + bs(z, df = 3)",
        "y ~ cut(x, 4) + o + (z > 0)",
        "y ~ factor(k) + relevel(factor(g), 'c') * z",
        "y ~ C(g, sum) + as.numeric(o) + ifelse(z > 0, 'up', 'down')",
        "y ~ day + I(S^power) + twice(z)",
        "y ~ msc(S)[, 1] + snv(S)[, 2] + offset(z)",
        "cbind(y, z) ~ 0 + g + S",
        "y ~ stdize(S, center = FALSE)[, 2:ncol(S), drop = FALSE] + I(z/nrow(S))",
        "y ~ C(g, base = 2) + C(droplevels(o), , 1) + as.logical(k) + cut(day, 'quarter')",
        "y ~ paste(o, z > 0) + C(g, contr.sum(4), 2) + as.vector(x)",
        "y ~ unclass(o) + unclass(g) + unclass(day)",
    ],
)
def test_what_is_learned_is_the_same_across_partitions(formula):
    env = {"power": 2, "twice": lambda x: 2 * x}
    ours, expected = (ols(formula, data, env=env) for data in (PARTS, DATA))
    assert_same_fit(ours, expected)
    assert_close(ours.bse, expected.bse)


def test_subsets_and_weights():
    expected = ols("y ~ g + z", DATA, subset="x > mean(x)", weights=DATA.w + 1)
    for subset, weights in ("x > mean(x)", "w + 1"), (PARTS.x > DATA.x.mean(), PARTS.w + 1):
        ours = ols("y ~ g + z", PARTS, subset=subset, weights=weights)
        assert_close(ours.params, expected.params)
        assert ours.aic == pytest.approx(expected.aic, rel=1e-10)


def test_categories_that_each_partition_found_for_itself():
    kinds = {"g": "category", "k": "category"}
    ours, expected = (ols("y ~ g + k", data.astype(kinds)).params for data in (PARTS, DATA))
    assert ours.index.equals(expected.index)
    assert_close(ours, expected)


@pytest.mark.parametrize("kind", ["consecutive", "interleaved"])
def test_segments_in_order(kind):
    ours, expected = (plsr("y ~ z + S", d, segments=7, segment_type=kind) for d in (PARTS, DATA))
    assert_close(ours.cv.rmsep, expected.cv.rmsep)


def test_random_folds_follow_the_seed():
    first, again, other = (pcr("y ~ S", PARTS, validation="CV", seed=s).cv.rmsep for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert "10 random segments" in str(ridge("y ~ S", PARTS).summary())


@pytest.mark.parametrize("formula", ["y ~ g + poly(z, 2)", "cbind(y, x) ~ S"])
def test_prediction_is_lazy(formula):
    fit = plsr(formula, PARTS, ncomp=2)
    lazy = fit.predict(PARTS)
    assert isinstance(lazy, dd.DataFrame if "cbind" in formula else dd.Series)
    assert_close(lazy.compute(), fit.predict(DATA), 1e-13)
    assert lazy.compute().index.equals(DATA.index)


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("y ~ x", {"validation": "LOO"}, 'leave-one-out needs all the rows.*validation="CV"'),
        ("y ~ x", {"segments": [[0], [1]]}, "column of fold labels"),
        ("y ~ x", {"segments": "z"}, "at most 200 segments|no fold label"),
        ("y ~ x", {"subset": [0, 1]}, "rows have no positions"),
        ("y ~ x", {"subset": "x < 0"}, "no rows are left"),
        ("y ~ z", {"na_action": "fail"}, "is missing in row"),
        ("y ~ x", {"weights": "-w"}, "must not be negative"),
        ("y ~ ns(x, df = 4)", {}, r"knots at quantiles.*Give knots = c"),
        ("y ~ I(x > median(x))", {}, r"median\(\) of a column"),
        ("y ~ I(x - x[1])", {}, "picking rows by position"),
        ("y ~ I(x - f(x))", {"env": {"f": np.mean}}, "one value for each row"),
        ("y ~ f(x)", {"env": {"f": np.cumsum}}, "depends on the other rows"),
        ("y ~ msc(S)", {"validation": "CV"}, "reference spectrum"),
        ("y ~ log(dya)", {}, "Did you mean 'day'"),
        ("y ~ I(x + dya)", {}, "Did you mean 'day'"),
        ("g ~ x", {}, "must be numbers"),
    ],
)
def test_what_cannot_be_done_is_refused(formula, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        plsr(formula, PARTS, **keywords)


def test_what_needs_the_rows_says_so():
    with pytest.raises(PcrplsError, match="partitioned data"):
        _ = pcr("y ~ S", PARTS).fittedvalues
    with pytest.raises(PcrplsError, match=r"data\.compute"):
        pcrpls.smooth_spline("y ~ x", PARTS)
