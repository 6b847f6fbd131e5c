"""A loaded fit is the fit that was saved."""

import json
import pickle
import subprocess
import sys
import zipfile
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError, datasets, load, ols, plsr, save
from tests.io.archive.cases import ALL, BOTH, CASES, ENV, cement, fitted, new_rows
from tests.io.archive.sameness import assert_same_data, sayings
from tests.support import ROOT

each_case = pytest.mark.parametrize("name", CASES)
with_and_without_rows = pytest.mark.parametrize("data", [True, False])
LINEAR = [
    pcrpls.ols,
    pcrpls.pcr,
    pcrpls.plsr,
    partial(pcrpls.plsr, method="simpls"),
    partial(pcrpls.continuum, gamma=[0.5, 2]),
    partial(pcrpls.continuum, delta=3),
    pcrpls.ridge,
    partial(pcrpls.ridge, convention="glmnet"),
    pcrpls.lasso,
    partial(pcrpls.subsets, search="forward"),
]


@pytest.fixture
def again(tmp_path):
    def saved_and_loaded(fit, data=True):
        save(fit, tmp_path / "fit.pcrpls", data=data)
        return load(tmp_path / "fit.pcrpls", env=ENV)

    return saved_and_loaded


def noisy(rows, columns):
    values = np.random.default_rng(rows).normal(100, 1, (rows, columns + 2))
    values[:, :2] += values[:, 2:].cumsum(axis=1)[:, [-1, 1]]
    return pd.DataFrame(values, columns=["y", "z", *(f"v.{j}" for j in range(columns))])


@each_case
@with_and_without_rows
def test_every_field_comes_back(name, data, again):
    fit = fitted(name) if data else fitted(name)._without_rows()
    loaded = again(fitted(name), data)
    assert type(loaded) is type(fit)
    assert_same_data(loaded._state, fit._state)
    assert_same_data(getattr(loaded, "_point", None), getattr(fit, "_point", None))


def test_in_a_new_process_every_bit_is_the_same(tmp_path):
    """Asking first fills the cached properties, which pickle then has to carry."""
    expected = {}
    for name in CASES:
        said = sayings(fitted(name), new_rows())
        expected |= {f"{name}.full": said, f"{name}.lean": said}
        save(fitted(name), tmp_path / f"{name}.full")
        save(fitted(name), tmp_path / f"{name}.lean", data=False)
        if name != "ols-env":
            expected[f"{name}.pickle"] = said
            (tmp_path / f"{name}.pickle").write_bytes(pickle.dumps(fitted(name)))
    script = """if True:
        import json, pathlib, pickle, sys
        from pcrpls import load
        from tests.io.archive.cases import ENV, new_rows
        from tests.io.archive.sameness import sayings
        fits = {
            path.name: pickle.loads(path.read_bytes()) if path.suffix == ".pickle"
            else load(path, env=ENV)
            for path in pathlib.Path(sys.argv[1]).iterdir()
        }
        print(json.dumps({name: sayings(fit, new_rows()) for name, fit in fits.items()}))"""
    command = [sys.executable, "-c", script, tmp_path]
    found = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
    assert [name for name in expected if found[name] != expected[name]] == []


@pytest.mark.filterwarnings("ignore:With more columns than rows")
@pytest.mark.parametrize("method", LINEAR)
@pytest.mark.parametrize("shape", [(90, 37), (14, 41)], ids=["tall", "wide"])
def test_every_bit_is_the_same_where_blas_has_room_to_differ(method, shape, again):
    table = noisy(*shape)
    formulas = ["y ~ v", "cbind(y, z) ~ v"] if method in (*LINEAR[:4], pcrpls.ridge) else ["y ~ v"]
    for formula in formulas:
        fit = method(formula if method is not ols else f"{formula}[, 1:12]", table)
        expected = sayings(fit, table + 1)
        assert sayings(again(fit), table + 1) == expected
        assert sayings(again(fit, data=False), table + 1) == expected
        assert sayings(pickle.loads(pickle.dumps(fit)), table + 1) == expected


@pytest.mark.parametrize("name", ["ols", "pls", "spline", "glm"])
def test_intervals_survive_pickle(name):
    intervals = fitted(name).get_prediction(new_rows())
    assert pickle.loads(pickle.dumps(intervals)).summary_frame().equals(intervals.summary_frame())


@pytest.mark.parametrize("method", [pcrpls.ols, pcrpls.plsr, pcrpls.lasso])
@with_and_without_rows
def test_a_fit_to_dask_data(method, data, again):
    table = noisy(200, 5)
    fit = method("y ~ v", dd.from_pandas(table, 2), validation="CV", segments=3)
    assert sayings(again(fit, data), table[:5]) == sayings(fit, table[:5])


def of_its_rows(fit):
    return pd.DataFrame(
        fit.scores if fit._state.design.classes or not fit._state.responses else fit.resid
    )


@each_case
def test_what_needs_the_rows_still_works(name, again):
    fit = fitted(name)
    loaded = again(fit)
    pd.testing.assert_frame_equal(of_its_rows(loaded), of_its_rows(fit))
    if getattr(fit._state, "validation", None):
        assert loaded.cv.segments == fit.cv.segments
        pd.testing.assert_frame_equal(loaded.cv.predictions, fit.cv.predictions)
    if getattr(fit._state, "validation", None) and hasattr(fit, "jackknife"):
        pd.testing.assert_frame_equal(loaded.jackknife(), fit.jackknife())


@with_and_without_rows
def test_a_loaded_fit_moves_along_its_path(data, again):
    for name, move in [
        ("pcr", lambda fit: fit.select("one-se")),
        ("pls", lambda fit: fit.at(1)),
        ("continuum", lambda fit: fit.at(gamma=0.5, ncomp=1)),
        ("ridge", lambda fit: fit.at(df=1.5)),
        ("lasso", lambda fit: fit.at(fraction=0.9)),
        ("subsets", lambda fit: fit.select("bic")),
    ]:
        moved, expected = move(again(fitted(name), data)), move(fitted(name))
        assert moved.predict(new_rows()).equals(expected.predict(new_rows()))
        assert moved.summary().as_text() == expected.summary().as_text()


@each_case
def test_saving_again_gives_the_same_bytes(name, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for data in True, False:
        save(fitted(name), first, data=data)
        save(load(first, env=ENV), second, data=data)
        assert first.read_bytes() == second.read_bytes()


@each_case
def test_without_rows_what_needs_them_says_so(name, again):
    with pytest.raises(PcrplsError, match="training rows"):
        of_its_rows(again(fitted(name), data=False))


@pytest.mark.parametrize("method", [*LINEAR, pcrpls.cppls, pcrpls.glm, pcrpls.smooth_spline])
def test_without_rows_nothing_grows_with_them(method, tmp_path):
    sizes = []
    for rows in 200, 800:
        table = noisy(rows, 2).rename(lambda row: f"patient {row}")
        keywords = {"nknots": 10, "df": 4} if method is pcrpls.smooth_spline else {}
        formula = "y ~ z" if keywords else "y ~ v"
        save(method(formula, table, **keywords), tmp_path / "fit", data=False)
        sizes.append((tmp_path / "fit").stat().st_size)
        assert b"patient" not in (tmp_path / "fit").read_bytes()
    assert sizes[1] < sizes[0] + 600


def test_ten_components_of_gasoline_take_under_200_kb(tmp_path):
    fit = plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=10, validation="LOO")
    save(fit, tmp_path / "fit", data=False)
    assert (tmp_path / "fit").stat().st_size < 200_000


def test_columns_that_the_fit_does_not_name_stay_out(tmp_path):
    save(ols(ALL, cement().assign(patient="Ada", notes=object())), tmp_path / "fit")
    assert b"patient" not in (tmp_path / "fit").read_bytes()


def test_other_programs_can_read_it(tmp_path):
    fit = plsr(BOTH, cement(), ncomp=2)
    save(fit, tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as archive:
        document = json.loads(archive.read("model.json"), parse_constant=pytest.fail)
    with np.load(tmp_path / "fit", allow_pickle=False) as arrays:
        coef = arrays[document["fit"]["path"]["coef"]["$array"]]
    np.testing.assert_array_equal(coef[2], fit.coef())


def test_functions_from_env_are_asked_for_by_name(tmp_path):
    save(fitted("ols-env"), tmp_path / "fit")
    with pytest.raises(PcrplsError, match=r"calls 'halved', which came from env\. Give it again"):
        load(tmp_path / "fit")


def test_values_from_env_are_kept(tmp_path):
    env = {"cuts": [5, 10.1], "k": 1 / 3, "extra": np.arange(13.0) ** 2}
    fit = ols("y ~ ns(x1, knots = cuts) + I(x2^k) + extra", cement(), env=env)
    save(fit, tmp_path / "fit")
    rows = new_rows() | {"extra": [1, 2, 3]}
    assert sayings(load(tmp_path / "fit"), rows) == sayings(fit, rows)


@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
@pytest.mark.parametrize("method", [*LINEAR, pcrpls.cppls, pcrpls.glm])
@pytest.mark.parametrize(
    ("formula", "keywords"),
    [
        ("y ~ I(0 * x1)", {}),
        ("I(0 * y) ~ x1 + x2", {}),
        ("y ~ 0 + x1 + I(2 * x1) + kiln", {"weights": np.arange(13.0)}),
        ("y ~ x1 + x2", {"subset": [3, 1, 1, 7, 8]}),
    ],
)
def test_degenerate_fits(method, formula, keywords, again):
    fit = method(formula, cement(), **keywords)
    assert sayings(again(fit, data=False), new_rows()) == sayings(fit, new_rows())
    assert_same_data(again(fit)._state, fit._state)


@pytest.mark.parametrize("method", [pcrpls.ols, pcrpls.glm])
@with_and_without_rows
def test_the_intercept_alone(method, data, again):
    fit = method("y ~ 1", cement())
    assert sayings(again(fit, data), new_rows()) == sayings(fit, new_rows())
