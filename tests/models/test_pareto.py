"""Pareto scaling, against fits to columns that were divided by hand."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcrpls
from pcrpls import PcrplsError, pcr, plsr
from pcrpls.cli import main
from pcrpls.estimators import PLSRegressor
from tests.resampling.routes import each_route_together, taking

RNG = np.random.default_rng(3)


def made(n, p):
    x = RNG.normal(size=(n, p)) * np.geomspace(0.2, 30, p) + RNG.normal(size=(n, 1)) + 2
    y = x[:, 0] + x[:, -1] / 20 + RNG.normal(size=n)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


TALL, WIDE = made(40, 6), made(14, 25)


def by_hand(model, train, new, **options):
    roots = np.sqrt(train.drop(columns="y").std())
    fit = model("y ~ .", (train[roots.index] / roots).assign(y=train.y), scale=False, **options)
    return fit.predict(new[roots.index] / roots)


def check(model, data, validation, **options):
    fit = model("y ~ .", data, scale="pareto", validation=validation, **options)
    assert_allclose(fit.predict(data), by_hand(model, data, data, **options), rtol=1e-8)
    folds = (by_hand(model, data.drop(k), data.loc[k], **options) for k in fit.cv.segments)
    rmse = np.sqrt(((pd.concat(folds) - data.y) ** 2).mean())
    assert_allclose(fit.performance().loc["validation", "rmse"], rmse, rtol=1e-8)
    assert_allclose(fit.cv.rmsep.iloc[-1], rmse, rtol=1e-8)


@pytest.mark.parametrize("data", [TALL, WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize(
    ("model", "validation", "options"),
    [
        *((model, kind, {"ncomp": 3}) for model in (pcr, plsr) for kind in ("CV", "LOO")),
        (plsr, "LOO", {"ncomp": 3, "center": False}),
        (plsr, "LOO", {"ncomp": 3, "method": "simpls"}),
        (pcrpls.cppls, "CV", {"ncomp": 2}),
        (pcrpls.continuum, "LOO", {"ncomp": 2, "gamma": 0.5}),
        (pcrpls.ridge, "CV", {"lam": 4}),
        (pcrpls.lasso, "CV", {"lam": 4}),
        (pcrpls.lasso, "CV", {"lam": 0.1, "convention": "glmnet"}),
    ],
)
def test_every_fold_learns_its_own_divisors(model, data, validation, options):
    if model is pcrpls.continuum:
        fit = model("y ~ .", data, scale="pareto", **options).at(ncomp=2)
        assert_allclose(fit.predict(data), by_hand(model, data, data, **options), rtol=1e-7)
    else:
        check(model, data, validation, **options)


@each_route_together
@pytest.mark.parametrize("model", [pcr, plsr])
def test_on_the_routes_of_large_data(model, route):
    with taking(route):
        check(model, TALL, "CV", ncomp=2)


def test_the_elastic_net_divides_by_the_root_of_glmnets_sd():
    roots, options = np.sqrt(TALL.drop(columns="y").std(ddof=0)), {"alpha": 0.5, "lam": 0.2}
    divided = (TALL[roots.index] / roots).assign(y=TALL.y)
    expected = pcrpls.elastic_net("y ~ .", divided, scale=False, **options).predict(divided)
    found = pcrpls.elastic_net("y ~ .", TALL, scale="pareto", **options).predict(TALL)
    assert_allclose(found, expected, rtol=1e-6)


def test_with_missing_cells():
    holed = TALL.mask(np.eye(40, 7, dtype=bool) & (TALL.columns != "y"))
    check(plsr, holed, "CV", ncomp=2, method="nipals")


def test_on_partitions_and_in_files(tmp_path):
    options = {"ncomp": 3, "scale": "pareto", "segments": 4, "segment_type": "consecutive"}
    fit = plsr("y ~ .", TALL, **options)
    assert "centred and Pareto scaled" in fit.summary().as_text()
    assert_allclose(plsr("y ~ .", dd.from_pandas(TALL, 3), **options).cv.msep, fit.cv.msep)
    pcrpls.save(fit, tmp_path / "fit.pcrpls")
    pcrpls.write_r(fit, tmp_path / "fit.rds")
    for again in pcrpls.load(tmp_path / "fit.pcrpls"), pcrpls.read_r(tmp_path / "fit.rds"):
        assert_allclose(again.transform(TALL), fit.transform(TALL))
        assert_allclose(
            again.diagnostics(TALL[:4])["q_limit"], fit.diagnostics(TALL)["q_limit"][:4]
        )


def test_what_is_refused():
    with pytest.raises(PcrplsError, match='True or False, or "pareto"'):
        plsr("y ~ .", TALL, scale="uv")
    with pytest.raises(PcrplsError, match="R has no call for a penalised fit with Pareto"):
        pcrpls.ridge("y ~ .", TALL, lam=1, scale="pareto").r_code()


@pytest.mark.parametrize("option", [["--scale", "pareto"], ["--scale=pareto"]])
def test_in_the_command(option, capsys):
    assert main(["plsr", *option, "y ~ .", "cement"]) == 0
    assert "Pareto scaled" in capsys.readouterr().out


def test_in_the_estimators():
    x = TALL.drop(columns="y")
    found = PLSRegressor(ncomp=2, scale="pareto").fit(x, TALL.y).transform(x)
    assert_allclose(found, plsr("y ~ .", TALL, ncomp=2, scale="pareto").scores)
