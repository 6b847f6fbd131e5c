"""Ordinary input on which the choice of a point, or a comparison, could go silently wrong."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import model_selection as splitters

import pcrpls
from pcrpls import PcrplsError, compare, continuum, cppls, datasets, glm, ols, pcr, plsr, ridge
from tests.support import assert_close

CREDIT, GASOLINE, CEMENT = map(datasets.load, ["Credit", "gasoline", "cement"])
COMPONENTS = pytest.mark.parametrize("model", [plsr, pcr, cppls, continuum])


def stored(fit, folder):
    """The fit, and what is left of it in each kind of file."""
    pcrpls.save(fit, folder / "whole")
    pcrpls.save(fit, folder / "lean", data=False)
    return [fit, pcrpls.load(folder / "whole"), pcrpls.load(folder / "lean")]


@COMPONENTS
@pytest.mark.parametrize("validation", ["CV", "LOO"])
def test_uncentred_no_component_has_the_error_of_predicting_0(model, validation):
    fit = model("Age ~ Income + Cards", CREDIT, center=False, validation=validation)
    assert_close(fit.cv.msep.iloc[0], (CREDIT.Age**2).mean())
    assert_close(fit.cv.predictions.iloc[:, 0] + 1, np.ones(400))
    assert fit.ncomp > 0
    low, high = fit.get_prediction(CREDIT).conf_int(obs=True).T.to_numpy()
    assert CREDIT.Age.between(low, high).mean() > 0.9


def batches():
    rng = np.random.default_rng(3)
    batch = np.repeat(np.arange(3), 20)
    x = rng.normal(size=(60, 3)) + np.outer([0, 4, 5], [1, 0.5, 0])[batch]
    y = np.array([0, 30, 100])[batch] + 8 * x[:, 2]
    return pd.DataFrame(x, columns=[*"abc"]).assign(y=y, batch=batch)


@pytest.mark.parametrize("partitioned", [False, True])
def test_batches_are_chosen_by_their_own_error_of_the_mean(partitioned, tmp_path):
    table = batches()
    fit = plsr("y ~ .", dd.from_pandas(table, 2) if partitioned else table, segments="batch")
    own = np.mean(
        [
            (y - table.y[table.batch != b].mean()) ** 2
            for y, b in zip(table.y, table.batch, strict=True)
        ]
    )
    assert_close(fit.cv.msep[0], table.y.var() * 60 / 59)
    assert fit.cv.msep[0] < fit.cv.msep[1:].min() < own
    for again in stored(fit, tmp_path):
        assert fit.ncomp == again.select("min").ncomp == fit.cv.msep[1:].idxmin()
        assert f"RMSEP of {own**0.5:.4g}," in again.summary().notes[-1]
        band = again.at(0).get_prediction(table[:1]).conf_int(obs=True).to_numpy()
        assert np.ptp(band) / 2 > 1.95 * min(own, fit.cv.msep[1:].min()) ** 0.5
    if not partitioned:
        pcrpls.write_r(fit, tmp_path / "fit.rds")
        assert pcrpls.read_r(tmp_path / "fit.rds").select("min").ncomp == fit.ncomp


@pytest.mark.parametrize("rule", ["onesigma", "randomization", "one-se", "min"])
@pytest.mark.parametrize("validation", ["LOO", "CV"])
def test_a_set_of_replicates_is_one_unit(rule, validation, tmp_path):
    once = plsr("octane ~ NIR", GASOLINE, ncomp=10, validation=validation)
    thrice = once.update(data=GASOLINE.loc[GASOLINE.index.repeat(3)], replicates=3)
    for fit in stored(thrice, tmp_path)[: 2 if rule == "randomization" else 3]:
        assert fit.select(rule).ncomp == once.select(rule).ncomp
    if (rule, validation) == ("onesigma", "CV"):
        assert thrice.nested(rule).chosen.equals(once.nested(rule).chosen)


@pytest.mark.parametrize("model", [plsr, pcr, ols, ridge, glm])
@pytest.mark.parametrize("validation", ["LOO", "CV"])
def test_extreme_weights_and_values_are_named(model, validation):
    w = np.r_[1e18, np.ones(12)]
    with pytest.raises(PcrplsError, match=r"row \d has the weight 1e\+18"):
        model("y ~ .", CEMENT, weights=w, validation=validation)
    huge = CEMENT.astype(float).assign(x2=lambda d: d.x2.where(w == 1, 1e300))
    with pytest.raises(PcrplsError, match=r"'x2' is 1e\+300 in row"):
        model("y ~ .", huge, weights=1 * (w == 1), validation=validation)


@pytest.mark.parametrize("model", [plsr, ols, glm])
def test_a_splitter_or_its_pairs_give_the_segments(model):
    splitter = splitters.KFold(4, shuffle=True, random_state=0)
    tests = [test.tolist() for _, test in splitter.split(CEMENT)]
    for segments in splitter, splitter.split(CEMENT), list(splitter.split(CEMENT)):
        assert model("y ~ .", CEMENT, segments=segments).cv.segments == tests


@pytest.mark.parametrize(
    ("splitter", "message"),
    [
        (splitters.TimeSeriesSplit(3), "must together hold each of the 13 rows"),
        (splitters.ShuffleSplit(3, random_state=0), "must divide the rows"),
        (splitters.GroupKFold(3), "GroupKFold cannot split.*groups"),
    ],
)
def test_test_sets_that_do_not_divide_the_rows_are_refused(splitter, message):
    with pytest.raises(PcrplsError, match=message):
        plsr("y ~ .", CEMENT, segments=splitter)


def test_the_summary_says_that_the_dot_leaves_out_the_weights():
    assert "R would keep" in ols("y ~ .", CEMENT, weights="x1").summary().notes[0]
    assert ols("y ~ x2", CEMENT, weights="x1").summary().notes == []


def test_reordered_additional_responses_are_refused():
    with pytest.raises(PcrplsError, match="another order"):
        cppls("y ~ x1 + x2", CEMENT, y_add=CEMENT.x3.sort_values())


def test_two_coefficients_of_one_name_are_both_shown(tmp_path):
    table = CEMENT.assign(V1=pd.Categorical(np.arange(13) % 2), V11=CEMENT.x1)
    both, one = ols("y ~ V1 + V11", table), plsr("y ~ V11 + x2", table, validation="LOO")
    rows = compare({"one": one, "both": both}).table.loc["V11"]
    assert_close(rows["both"], both.params["V11"][::-1])
    assert_close(rows["one"], [one.params["V11"], np.nan])
    for fit in both, one.update(". ~ . + V1"):
        fit.report(tmp_path / "fit.html")
        assert fit.plot("coefficients", Figure().add_subplot())
        assert fit.tidy().term.tolist().count("V11") == 2
