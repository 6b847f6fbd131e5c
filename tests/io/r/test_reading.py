"""Models that R made, from the stored file. No R is needed."""

import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.figure import Figure

import pcrpls
from pcrpls import PcrplsError, PcrplsWarning, read_r, write_r
from pcrpls.cli import main
from pcrpls.data.r.objects import read_objects, write_objects
from pcrpls.data.r.values import RList, r_value
from tests.support import assert_close, reference

MODELS = Path(__file__).parent / "files" / "models.RData"
STORED = reference("r_models")
each_mvr = pytest.mark.parametrize("name", STORED["mvr"])
each_spline = pytest.mark.parametrize("name", STORED["spline"])


@cache
def objects():
    return read_objects(MODELS)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    @cache
    def one(name):
        write_objects({name: objects()[name]}, folder / "one.rds")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the model was stored without")
            return read_r(folder / "one.rds")

    return one


def along_path(fit, new):
    counts = range(1, len(fit.coef_path))
    return np.stack([pd.DataFrame(fit.at(k).predict(new)) for k in counts], axis=2)


@each_mvr
def test_an_mvr_predicts_as_in_r(read, name):
    fit, new, expected = read(name), read("new"), STORED["mvr"][name]["predicted"]
    assert_close(along_path(fit, new), expected, 1e-12)
    assert_close(along_path(fit, new[2:3]), expected[2], 1e-12)


@each_mvr
def test_an_mvr_reports_r_s_numbers(read, name):
    fit, stored = read(name), STORED["mvr"][name]
    assert_close(fit.explained_variance, stored["explvar"], 1e-12)
    assert_close(fit.ssr, stored["ssr"], 1e-12)
    # pls leaves out the name of a matrix that is the only term.
    assert all(map(str.endswith, fit.coef().index, stored["names"]))
    if stored["cv"]:
        assert_close([fit.cv.rmsep.T, fit.cv.adjusted_rmsep.T], stored["cv"], 1e-12)
    if "frameless" not in name:
        # R's nipalspc stops while its scores and loadings still disagree in the seventh digit.
        tolerance = 1e-6 if name == "nipalspc" else 1e-12
        assert_close(fit.scores.dropna()[:3], stored["scores"], tolerance)
    assert "nan" not in fit.summary().as_text()


def test_the_coefficients_are_the_stored_ones_and_no_refit(tmp_path):
    mvr = objects()["pcr"]
    stored = mvr.get("coefficients")
    edited = stored.array.copy()
    edited[:, :, -1] *= 2
    values = [r_value(edited, stored.attributes) if v is stored else v for v in mvr.values]
    write_objects({"m": replace(mvr, values=values)}, tmp_path / "m.rds")
    assert read_r(tmp_path / "m.rds").coef().tolist() == edited[:, 0, -1].tolist()


@pytest.mark.parametrize("name", ["pcr", "scaled", "simpls", "cppls", "excluded"])
def test_folds_that_repeat_r_s_are_at_hand(read, name):
    expected = np.reshape(STORED["mvr"][name]["held_out"], (3, -1))
    predictions = read(name).cv.predictions.dropna()[:3]
    assert_close(
        predictions.drop(columns=0, level=-1 if name in {"simpls", "cppls"} else None),
        expected,
        1e-5,
    )


def test_the_jackknife_and_the_rules_work_on_r_s_folds(read):
    assert_close(read("pcr").jackknife()["std err"], STORED["jackknife"])
    assert read("pcr").select("onesigma").ncomp == STORED["onesigma"]


@pytest.mark.parametrize("name", ["weighted", "own_scale", "msc", "nipals", "frameless"])
def test_folds_that_would_differ_from_r_s_are_refused_but_intervals_remain(read, name):
    with pytest.raises(PcrplsError, match="needs the training rows and their folds"):
        read(name).jackknife()
    limits = read(name).get_prediction(read("new")).conf_int(obs=True).to_numpy()
    assert (limits[:, 0] < limits[:, 1]).all()


def test_rows_that_r_excluded_keep_their_places(read):
    fit = read("excluded")
    assert np.flatnonzero(fit.resid.isna()).tolist() == [1, 6]
    assert (fit.nobs, len(fit.resid)) == (16, 18)


def test_new_rows_are_matched_by_name_and_by_label(read):
    new = read("new")
    as_text = new[new.columns[::-1]].astype({"g": str, "flag": str})
    for name in "scaled", "msc", "frameless_factors":
        assert_close(read(name).predict(as_text), read(name).predict(new), 1e-14)
    with pytest.raises(PcrplsError, match="new one, 'other'"):
        read("scaled").predict(new.assign(g="other"))
    assert read("frameless_factors").predict(new.assign(s=None)).isna().all()


def test_a_level_that_r_did_not_store_is_warned_of():
    with pytest.warns(PcrplsWarning, match="first level of .* has no name") as caught:
        read_r(MODELS, "frameless_factors")
    assert "any label but 'mid', 'high'" in str(caught[0].message)


@each_spline
def test_a_spline_is_r_s(read, name):
    fit, stored = read(name), STORED["spline"][name]
    for order, expected in enumerate(stored["predicted"]):
        assert_close(fit.predict({"dose": STORED["grid"]}, order), expected, 1e-10)
    assert (fit.lam, fit.model.formula) == (stored["lambda"], "yield ~ dose")
    if stored["df"]:
        assert fit.df == stored["df"]
        assert fit.criteria["loo" if name == "spline_all" else "gcv"] == pytest.approx(
            stored["criterion"], 1e-10
        )
    if stored["spar"]:
        assert fit.spar == pytest.approx(stored["spar"], 1e-12)
    if stored["fitted"]:
        assert_close(fit.fittedvalues, stored["fitted"], 1e-12)
    assert "nan" not in fit.summary().as_text()
    assert (fit.get_prediction({"dose": STORED["grid"]}).se_mean > 0).all()


@pytest.mark.parametrize("name", [*STORED["mvr"], *STORED["spline"]])
@pytest.mark.parametrize("data", [True, False])
def test_a_model_from_r_is_saved_and_written_again(read, name, data, tmp_path):
    fit, new = read(name), read("new").assign(dose=STORED["grid"])
    pcrpls.save(fit, tmp_path / "m.pcrpls", data=data)
    loaded = pcrpls.load(tmp_path / "m.pcrpls")
    assert loaded.predict(new).equals(fit.predict(new))
    write_r(loaded, tmp_path / "m.rds")
    assert_close(read_r(tmp_path / "m.rds").predict(new), fit.predict(new), 1e-13)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("scaled", "scores"),
        ("weighted", "validation"),
        ("frameless", "loadings"),
        ("bases", None),
        ("spline_bare", None),
    ],
)
def test_a_model_from_r_has_its_plots(read, name, kind):
    assert read(name).plot(kind, ax=Figure().subplots()).has_data()


def test_the_command_line_predicts_from_an_rds(read, tmp_path):
    write_objects({"m": objects()["scaled"]}, tmp_path / "m.rds")
    read("new").to_csv(tmp_path / "new.csv", index=False)
    files = [str(tmp_path / name) for name in ("m.rds", "new.csv", "out.csv")]
    assert main(["predict", *files[:2], "--out", files[2]]) == 0
    expected = np.array(STORED["mvr"]["scaled"]["predicted"])[:, 0, -1]
    assert_close(pd.read_csv(files[2])["mean"], expected, 1e-12)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("own_function", r"half\(a\) calls half\(\), which is not known"),
        ("unstored", r"in I\(a - mean\(a\)\), mean\(\) depends on all the rows"),
        ("unstored_breaks", r"cut\(\) depends on all the rows"),
        ("frameless_ordered", "levels of o are not stored"),
        ("constant", "coefficients are NaN"),
    ],
)
def test_what_cannot_be_represented_is_named(read, name, message):
    with pytest.raises(PcrplsError, match=message):
        read(name)


@pytest.mark.parametrize("name", ["own_contrasts", "lm"])
def test_a_contrast_matrix_and_an_lm_give_r_s_fitted_values(read, name):
    assert_close(read(name).fittedvalues, objects()[name].get("fitted.values").array)


def test_an_object_is_chosen_by_name():
    assert read_r(MODELS, "train").shape == (18, 20)
    with pytest.raises(PcrplsError, match=r"models\.RData: .* Choose one, such as name='pcr'"):
        read_r(MODELS)
    with pytest.raises(PcrplsError, match="Did you mean 'train'"):
        read_r(MODELS, "Train")


def damaged(value, choose, junk):
    """The object with one element or attribute, at any depth, replaced."""
    places = [*value.attributes, *(range(len(value.values)) if isinstance(value, RList) else [])]
    if not places:
        return junk
    place = choose(st.sampled_from(places))
    old = value.attributes[place] if isinstance(place, str) else value.values[place]
    new = damaged(old, choose, junk) if old is not None and choose(st.booleans()) else junk
    if isinstance(place, str):
        return replace(value, attributes=value.attributes | {place: new})
    return replace(value, values=[*value.values[:place], new, *value.values[place + 1 :]])


@settings(max_examples=50)
@given(
    st.sampled_from(["scaled", "cppls", "frameless", "spline", "spline_bare"]),
    st.sampled_from([None, "text", 0.0, -1, [1.5, 2.5], {"a": 1}]),
    st.data(),
)
@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
def test_a_damaged_model_is_read_or_refused(tmp_path_factory, name, junk, data):
    file = tmp_path_factory.getbasetemp() / "damaged.rds"
    write_objects({"m": damaged(objects()[name], data.draw, r_value(junk))}, file)
    try:
        outcome = repr(read_r(file))
    except PcrplsError as error:
        outcome = str(error)
    assert outcome.startswith(("<", "damaged.rds: "))
