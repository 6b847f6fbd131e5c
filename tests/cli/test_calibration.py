"""A laboratory's job in two commands, from an export with bare wavelengths as headers."""

import io
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcrpls
from pcrpls.cli import main

FORMULA = "fat ~ savgol(snv(band(., 860, 1040)), 11, 2, 1)"
FIT = f"""plsr "{FORMULA}" cal.csv --index Sample --max-ncomp 15 --replicates Sample
    --select onesigma --test val.csv --save fat.pcrpls --report fat.html"""
PREDICT = "predict fat.pcrpls today.csv --index Sample --diagnostics"
MEAT = pcrpls.datasets.load("meatspec").rename(
    columns={f"V{j + 1}": 850 + 2 * j for j in range(100)}
)
MEAT = MEAT.set_axis(pd.Index([f"M{k // 2:03}" for k in range(215)], name="Sample"))
CAL, VAL, TODAY = MEAT[:172], MEAT[172:200], MEAT[200:].drop(columns="fat")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, table in {"cal": CAL, "val": VAL, "today": TODAY}.items():
        table.to_csv(f"{name}.csv")
    return lambda command: (main(shlex.split(command)), *capsys.readouterr())


@pytest.fixture(scope="module")
def fit():
    return pcrpls.plsr(FORMULA, CAL, max_ncomp=15, replicates="Sample").select("onesigma")


def test_the_two_commands(run, fit, tmp_path):
    status, out, err = run(FIT)
    assert (status, err) == (0, "")
    page, rmse = (tmp_path / "fat.html").read_text("utf-8"), fit.rmsep(VAL)[fit.ncomp]
    assert f"{rmse:.3f}" in out
    assert f"{rmse:.3f}" in page
    status, out, err = run(PREDICT)
    found, checks = pd.read_csv(io.StringIO(out), index_col="Sample"), fit.diagnostics(TODAY)
    assert found.index.equals(TODAY.index)
    assert_allclose(found.iloc[:, :6], fit.get_prediction(TODAY).summary_frame())
    assert_allclose(found[["t2", "q"]], checks[["t2", "q"]])
    assert found["flag"].equals(checks["flag"])


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ",")])
def test_a_bad_spectrum_costs_only_its_own_row(run, fit, sep, decimal):
    pcrpls.save(fit, "fat.pcrpls", data=False)
    today = TODAY.map(lambda value: str(value).replace(".", decimal)).assign(fat="pending")
    today.iloc[0, 20], today.iloc[3, 30], today.iloc[5, 40], today.iloc[9] = "", "ERR", "Inf", "2"
    today.to_csv("today.csv", sep=sep)
    status, out, err = run(PREDICT)
    found, bad = pd.read_csv(io.StringIO(out)), np.isin(np.arange(15), [0, 3, 5, 9])
    assert status == 0
    assert "ERR" in err
    assert err.count("the spectrum is flat") == 1
    assert_allclose(found["mean"], fit.predict(TODAY).mask(bad))
    assert found["flag"].tolist() == (fit.diagnostics(TODAY)["flag"] | bad).tolist()


def test_excluded_samples_are_named(run, tmp_path):
    words = '--exclude M003,M021 M040 --report r.html --title "Fat & <i>meat</i>" --notes "Lot 7"'
    status, out, _ = run(f'pcr "fat ~ snv(.)" cal.csv --index Sample --ncomp 3 --save m {words}')
    assert (status, pcrpls.load("m").nobs) == (0, 166)
    assert "M003, M021, M040" in out
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<h1>Fat &amp; &lt;i&gt;meat&lt;/i&gt;</h1>\n<p>Lot 7</p>" in page
    assert "6 rows: M003, M021, M040" in page


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ('plsr "fat ~ ." cal.csv --index Sample --title T', "Add --report FILE"),
        ('plsr "fat ~ ." cal.csv --index Sample --exclude M999', "no row has that label"),
        ('plsr "fat ~ ." cal.csv --test val.csv --report val.csv', "is an input"),
        ('plsr "fat ~ ." cal.csv --index Sample --ncomp 2 --test today.csv', "'fat'"),
        ("predict ridge.pcrpls cement --diagnostics", "has none"),
    ],
)
def test_what_is_refused(run, command, message):
    run('ridge "y ~ ." cement --save ridge.pcrpls')
    status, _, err = run(command)
    assert status == 1
    assert message in err
