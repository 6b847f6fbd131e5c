"""The jackknife, the randomization test, segments and nested validation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import pcrpls
from benchmarks.workloads import latent_table
from pcrpls import PcrplsError, datasets, pcr, plsr
from tests.models.components.tables import FIVE_FOLDS, GASOLINE, HOLED_OIL, OIL, TRAIN
from tests.support import assert_close, reference

R = reference("calibration")
JACKKNIVES = {
    "pcr": (pcr, "sensory ~ chemical", OIL, {"validation": "LOO"}),
    "pcr_scaled": (pcr, "yellow ~ chemical", OIL, {"validation": "LOO", "scale": True}),
    "pls_scaled": (plsr, "three ~ chemical", OIL, {"segments": 5, "scale": True}),
    "wide": (plsr, "octane ~ NIR", GASOLINE, {"validation": "LOO"}),
    "wide_scaled": (plsr, "density ~ NIR", datasets.load("yarn"), {"segments": 10, "scale": True}),
}
POINTS = {
    "ols": {},
    "pcr": {"ncomp": 2},
    "plsr": {"ncomp": 2},
    "cppls": {"ncomp": 2, "lower": 0.7, "upper": 0.7},
    "continuum": {"gamma": 0.5, "ncomp": 2},
    "ridge": {"lam": 3.0},
    "lasso": {"lam": 1.0},
    "subsets": {"size": 2},
}


@pytest.mark.parametrize("name", JACKKNIVES)
def test_jackknife_against_r(name):
    (function, formula, data, options), theirs = JACKKNIVES[name], R["jackknife"][name]
    fit = function(formula, data, ncomp=4, seed=3, **options).at(3)
    table = fit.jackknife("scaled" if options.get("scale") else "data")
    assert table.df_resid == theirs["df"]
    for k, part in enumerate(["coefficients", "sd", "tvalues", "pvalues"]):
        assert_close(table.iloc[:, k::4], theirs[part])
    if "cov" in theirs:
        assert_close(table.cov_params(), theirs["cov"])


def by_refitting(function, formula, data, segments, **options):
    kept = [np.delete(np.arange(len(data)), rows) for rows in segments]
    slopes = np.array([function(formula, data.iloc[rows], **options).coef() for rows in kept])
    return slopes.std(axis=0) * np.sqrt(len(slopes) - 1)


@pytest.mark.parametrize("scheme", [{"validation": "LOO"}, FIVE_FOLDS], ids=str)
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("method", POINTS)
def test_jackknife_of_every_method_is_that_of_refits(method, weights, scheme):
    data = latent_table(15, 4).assign(w=np.linspace(0.5, 2, 15))
    options = {**POINTS[method], "weights": weights}
    if method not in ("ols", "subsets"):
        options["scale"] = True
    if method == "ridge" and "validation" in scheme:
        # The closed form keeps the scale of all rows, for the columns and for the weights.
        options |= {"scale": False, "weights": None}
    function, formula = getattr(pcrpls, method), "y ~ . - w"
    fit = function(formula, data, **options, **scheme)
    expected = by_refitting(function, formula, data, fit.cv.segments, **options)
    assert_close(fit.jackknife()["std err"], expected)
    assert_close(fit.jackknife()["coef"], fit.coef())


def test_scaled_jackknife_takes_each_folds_own_deviations():
    data = latent_table(15, 4).assign(w=np.arange(15) / 4)
    data.loc[6, "x2"] = 1e9
    fitted = partial(plsr, "y ~ .", ncomp=2, scale=True, weights="w")
    fit = fitted(data, **FIVE_FOLDS)
    slopes = [fitted(data.drop(rows)).coef("scaled") for rows in fit.cv.segments]
    assert_close(fit.jackknife("scaled")["std err"], 2 * np.std(slopes, axis=0))


def test_jackknife_with_missing_cells():
    call, options = ("yellow ~ chemical", HOLED_OIL), {"ncomp": 2, "method": "nipals"}
    fit = plsr(*call, **options, **FIVE_FOLDS)
    assert_close(fit.jackknife()["std err"], by_refitting(plsr, *call, fit.cv.segments, **options))


def test_jackknife_between_the_points_of_a_path():
    data = latent_table(20, 4)
    between = pcrpls.ridge("y ~ .", data, lam=[1, 10], **FIVE_FOLDS).at(lam=3)
    assert_close(between.jackknife(), pcrpls.ridge("y ~ .", data, lam=3, **FIVE_FOLDS).jackknife())


def test_jackknife_is_a_table_with_its_caveat():
    table = pcr("yellow ~ chemical", OIL, ncomp=2, validation="LOO").jackknife()
    assert list(table.columns) == ["coef", "std err", "t", "P>|t|"]
    for shown in repr(table), table._repr_html_(), str(table.summary()):
        assert "Jackknife variances are biased" in shown
    assert type(table[table["P>|t|"] < 0.5]) is pd.DataFrame


def test_jackknife_says_that_it_needs_validation():
    with pytest.raises(PcrplsError, match='Fit again with validation="CV" or "LOO"'):
        plsr("octane ~ NIR", TRAIN, ncomp=2).jackknife()


@pytest.mark.parametrize("name", ["gasoline", "hitters", "yarn"])
def test_randomization_draws_what_r_draws(name):
    if name == "gasoline":
        fit = plsr("octane ~ NIR", TRAIN, ncomp=10, validation="LOO")
    elif name == "hitters":
        fit = pcr("Salary ~ .", datasets.load("Hitters"), scale=True, validation="CV", seed=2)
    else:
        fit = plsr("density ~ NIR", datasets.load("yarn"), ncomp=20, scale=True, validation="LOO")
    chosen = [fit.select("randomization", **s).ncomp for s in R["randomization"]["settings"]]
    assert chosen == R["randomization"][name]


def segments_of(labels, **options):
    data = latent_table(len(labels), 2).assign(label=labels)
    return pcr("y ~ x1 + x2", data, ncomp=1, **options).cv.segments


@pytest.mark.parametrize("seed", range(1, len(R["segments"]["cases"]) + 1))
def test_segments_against_r(seed):
    case = R["segments"]["cases"][seed - 1]
    options = {"segments": case["k"], "segment_type": case["type"], "seed": seed}
    if case["nrep"] > 1:
        options["replicates"] = case["nrep"]
    if case["stratified"]:
        options["stratify"] = "label"
    ours = segments_of(np.repeat(R["segments"]["strata"], case["nrep"]), **options)
    assert [sorted(rows) for rows in ours] == [sorted(rows) for rows in case["segments"]]


LABELS = st.lists(st.integers(0, 5), min_size=6, max_size=30).filter(lambda v: len(set(v)) > 1)
TYPES = st.sampled_from(["random", "consecutive", "interleaved"])


@given(LABELS, st.integers(2, 6), TYPES)
def test_every_segment_has_its_share_of_each_stratum(labels, count, kind):
    segments = segments_of(labels, segments=count, segment_type=kind, stratify="label")
    shares = np.array([np.bincount(np.take(labels, rows), minlength=6) for rows in segments])
    assert sorted(np.concatenate(segments)) == list(range(len(labels)))
    assert np.ptp(shares, axis=0).max() <= 1


@given(LABELS, st.integers(2, 6), TYPES)
def test_replicates_stay_together(labels, count, kind):
    segments = segments_of(labels, segments=count, segment_type=kind, replicates="label")
    assert sorted(np.concatenate(segments)) == list(range(len(labels)))
    assert sum(len(set(np.take(labels, rows))) for rows in segments) == len(set(labels))


def test_a_dropped_row_does_not_shift_the_sets_of_replicates():
    data = latent_table(9, 2)
    data.loc[1, "y"] = np.nan
    fit = pcr("y ~ .", data, ncomp=1, validation="LOO", replicates=3)
    assert fit.cv.segments == [[0, 1], [2, 3, 4], [5, 6, 7]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 4}, "do not fall into sets of 4"),
        ({"replicates": 2, "stratify": "label"}, "differs within a set of replicates"),
        ({"replicates": 0}, "whole number of 1 or more"),
        ({"replicates": 6}, "2 segments or more"),
        ({"stratify": "lable"}, "Did you mean 'label'"),
        ({"stratify": [1, 2, 1, 2, 1, 2]}, "name of a column"),
        ({"stratify": "label", "segments": [[0, 1, 2], [3, 4, 5]]}, "already given"),
    ],
)
def test_segments_that_cannot_be_made(options, message):
    with pytest.raises(PcrplsError, match=message):
        segments_of([1, 2, 1, 2, 1, 2], **options)


@pytest.mark.parametrize("rule", ["min", "onesigma"])
def test_nested_against_r(rule):
    nested = plsr("octane ~ NIR", TRAIN, ncomp=10, **FIVE_FOLDS).nested(rule)
    assert nested.chosen["ncomp"].tolist() == R["nested"][rule]["chosen"]
    assert_close(nested.msep, R["nested"][rule]["msep"])
    assert_close(((TRAIN["octane"] - nested.predictions) ** 2).mean(), nested.msep)


@pytest.mark.parametrize(
    ("method", "formula", "path", "rule"),
    [
        ("pcr", "y ~ x", {"ncomp": 4, "scale": True}, "min"),
        ("plsr", "y ~ msc(x)", {"ncomp": 3}, "min"),
        ("plsr", "y ~ x", {"ncomp": 4}, "bic"),
        ("plsr", "y ~ x", {"ncomp": 4, "weights": "w"}, "randomization"),
        ("cppls", "y ~ x", {"ncomp": 3, "y_add": "w"}, "min"),
        ("continuum", "y ~ x", {"ncomp": 2, "gamma": [0.2, 1, 4]}, "min"),
        ("ridge", "y ~ x", {"lam": [0.1, 1, 10, 100], "weights": "w"}, "one-se"),
        ("lasso", "y ~ x", {"lam": [0.1, 1, 3, 10]}, "min"),
        ("subsets", "y ~ x", {}, "cp"),
    ],
)
def test_nested_is_the_whole_procedure_done_by_hand(method, formula, path, rule):
    data = latent_table(32, 6).rename(columns=lambda name: name.replace("x", "x."))
    data = data.assign(fold=np.arange(32) % 4, w=np.linspace(0.5, 2, 32))

    def fitted(rows):
        return getattr(pcrpls, method)(formula, rows, segments="fold", **path)

    expected = pd.concat(
        fitted(data[data["fold"] != k]).select(rule).predict(data[data["fold"] == k])
        for k in range(4)
    )
    assert_close(fitted(data).nested(rule).predictions, expected.sort_index())


def test_nested_takes_the_rule_that_chose_and_needs_three_segments():
    fit = plsr("octane ~ NIR", TRAIN, ncomp=4, **FIVE_FOLDS)
    assert fit.select("one-se").nested().rule == "one-se"
    with pytest.raises(PcrplsError, match="3 segments or more"):
        plsr("octane ~ NIR", TRAIN, ncomp=4, segments=2).nested()
    with pytest.raises(PcrplsError, match="needs a validated fit"):
        plsr("octane ~ NIR", TRAIN, ncomp=4).nested()
