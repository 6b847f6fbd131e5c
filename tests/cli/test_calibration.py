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


@pytest.mark.parametrize("kind", ["commas", "decimal commas", "xlsx", "parquet", "folder"])
@pytest.mark.parametrize("formula", ["fat ~ snv(.)", "fat ~ NIR", "fat ~ ."])
def test_an_unreadable_cell_costs_only_its_row_without_diagnostics(run, tmp_path, formula, kind):
    table = MEAT[::2].round(3).rename(columns=lambda name: name if name == "fat" else f"NIR.{name}")
    fit, today = pcrpls.plsr(formula, table[:100], ncomp=4), table[100:105].drop(columns="fat")
    pcrpls.save(fit, "m")
    cells = today.astype(str)
    cells.iloc[0], cells.iloc[3, 30] = "ERR", "over"
    name = {"xlsx": "t.xlsx", "parquet": "t.parquet", "folder": "t"}.get(kind, "t.csv")
    if kind == "folder":
        (tmp_path / name).mkdir()
        for k, rows in enumerate([cells[:3], cells[3:4], cells[4:]]):
            rows.to_csv(f"t/{k}.csv")
    elif kind == "decimal commas":
        # 2,345 could be in the thousands. Only the file's other columns show that it is not.
        cells["NIR.850"] = ["ERR", *(f"{value:.3f}" for value in today["NIR.850"][1:])]
        cells.map(lambda cell: cell.replace(".", ",")).to_csv(name, sep=";")
    else:
        {"xlsx": cells.to_excel, "parquet": cells.to_parquet}.get(kind, cells.to_csv)(name)
    status, out, err = run(f"predict m {name} --index Sample")
    assert status == 0
    assert ("'M100'" in err, "'M103'" in err, "as text" in err) == (True, True, False)
    expected = fit.predict(today).mask(np.isin(range(5), [0, 3]))
    assert_allclose(pd.read_csv(io.StringIO(out))["mean"], expected)


def test_a_column_with_no_number_at_all_is_an_error(run):
    run('ols "y ~ x1" cement --save m')
    pd.DataFrame({"x1": ["low", "high"], "x2": [1, 2]}).to_csv("t.csv", index=False)
    status, _, err = run("predict m t.csv")
    assert (status, "'low'" in err) == (1, True)
