"""What is written for R, read back here. No R is needed."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pcrpls
from pcrpls import PcrplsError, datasets, read_r, write_r
from pcrpls.data.r.objects import read_objects
from tests.support import assert_close

CEMENT, GASOLINE, WAGE = (datasets.load(name) for name in ("cement", "gasoline", "Wage"))
CEMENT_W = CEMENT.assign(w=[0, *range(1, 13)])
FITS = {
    "msc": lambda: pcrpls.plsr("octane ~ msc(NIR)", GASOLINE, ncomp=3, validation="CV"),
    "chosen": lambda: pcrpls.pcr("y ~ .", CEMENT, scale=True, validation="LOO").select("onesigma"),
    "weighted": lambda: pcrpls.plsr("y ~ .", CEMENT_W, ncomp=2, weights="w", segments=3),
    "spline": lambda: pcrpls.smooth_spline("wage ~ log(age)", WAGE[:200], df=5, weights="year"),
    "exact spline": lambda: pcrpls.smooth_spline("y ~ x2", CEMENT, all_knots=True, lam=0.01),
}
NEW = pd.concat([CEMENT[:4], GASOLINE[:4], WAGE[["age"]][:4].reset_index(drop=True)], axis=1)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("data", [True, False])
def test_a_fit_comes_back_where_it_stood(name, data, tmp_path):
    fit = FITS[name]()
    write_r(fit, tmp_path / "fit.rds", data=data)
    back = read_r(tmp_path / "fit.rds")
    assert (type(back), back.model, back.nobs) == (type(fit), fit.model, fit.nobs)
    assert_close(back.predict(NEW), fit.predict(NEW), 1e-13)
    assert_close([back.ssr, back.rsquared], [fit.ssr, fit.rsquared], 1e-11)
    if data:
        assert_close(back.resid, fit.resid, 1e-11)
    if data and "spline" not in name:
        for curve in "rmsep", "adjusted_rmsep", "se":
            assert_close(getattr(back.cv, curve), getattr(fit.cv, curve), 1e-11)
    if not (data and name == "msc"):
        ours, theirs = (f.get_prediction(NEW).summary_frame() for f in (fit, back))
        assert_close(theirs, ours, 1e-10)


@pytest.mark.parametrize("model", [pcrpls.plsr, pcrpls.smooth_spline])
def test_without_data_the_size_does_not_depend_on_the_rows(model, tmp_path):
    sizes = []
    for n in 200, 4000:
        x, y = np.random.default_rng(n).normal(size=(2, n))
        options = {"validation": "LOO"} if model is pcrpls.plsr else {"nknots": 10, "df": 4}
        write_r(model("y ~ x", {"x": x, "y": y}, **options), tmp_path / "m.rds", data=False)
        sizes.append((tmp_path / "m.rds").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_tables_go_and_come_back(tmp_path):
    hitters = datasets.load("Hitters").rename_axis(None)
    write_r(hitters, tmp_path / "players.RData")
    assert_frame_equal(read_r(tmp_path / "players.RData", "players"), hitters, check_dtype=False)
    write_r({"y": [1.5, 2.5], "X": np.eye(2)}, tmp_path / "block.rds")
    assert read_objects(tmp_path / "block.rds")["block"].names == ["y", "X"]
    assert list(read_r(tmp_path / "block.rds")) == ["y", "X.1", "X.2"]


def test_only_pcr_and_pls_pose_as_an_mvr(tmp_path):
    write_r(pcrpls.continuum("y ~ .", CEMENT, gamma=0.5, ncomp=2), tmp_path / "m.rds")
    written = read_objects(tmp_path / "m.rds")["m"]
    assert written.classes == []
    assert written.names == ["formula", "coefficients", "method", "gamma", "ncomp"]
    with pytest.raises(PcrplsError, match="it is a plain list"):
        read_r(tmp_path / "m.rds")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pcrpls.pcr("y ~ x1 + offset(x2)", CEMENT), r"ignores offset\(x2\)"),
        (lambda: pcrpls.smooth_spline("y ~ x2 + offset(x1)", CEMENT, df=3), r"no offset\(x1\)"),
        (lambda: pcrpls.pcr("y ~ log(x1)", CEMENT, env={"log": np.log2}), "function from env"),
        (lambda: pcrpls.ols("y ~ f(x1)", CEMENT, env={"f": np.log}), "function from env"),
        (lambda: pcrpls.pcr("y ~ .", CEMENT, ncomp=0), "at least one component"),
        (lambda: "fit.rds", "comes first"),
        (lambda: 3, "must be a pandas"),
    ],
)
def test_what_r_would_get_wrong_is_refused_and_the_file_is_kept(make, message, tmp_path):
    (tmp_path / "m.rds").write_text("earlier")
    with pytest.raises(PcrplsError, match=message):
        write_r(make(), tmp_path / "m.rds")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
