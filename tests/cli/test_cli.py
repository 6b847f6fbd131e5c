import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import datasets
from pcrpls.cli import main
from tests.support import assert_close

EXAMPLE = ["pcr", "Salary ~ .", "Hitters", "--scale", "--validation", "CV", "--seed", "2"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def output(*arguments, status=0):
        assert main(arguments) == status
        out, err = capsys.readouterr()
        return err if status else out

    return output


def test_the_example_prints_what_r_prints_in_a_new_process():
    done = subprocess.run(
        [sys.executable, "-m", "pcrpls", *EXAMPLE], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["1", "351.9", "351.6", "38.31", "40.63"] in rows
    assert ["2", "353.2", "352.7", "60.16", "41.58"] in rows


@pytest.mark.parametrize(
    ("command", "formula", "options", "keywords"),
    [
        ("ols", "y ~ .", "--weights x3 --subset x1>1", {"weights": "x3", "subset": "x1>1"}),
        ("pcr", "y ~ .", "--ncomp 2 --no-center", {"ncomp": 2, "center": False}),
        ("plsr", "y ~ .", "--method simpls --segments 4", {"method": "simpls", "segments": 4}),
        ("cppls", "y ~ .", "--lower 0.1 --upper 0.9", {"lower": 0.1, "upper": 0.9}),
        ("continuum", "y ~ .", "--gamma 0,1 inf", {"gamma": [0, 1, np.inf]}),
        ("ridge", "y ~ .", "--df 2", {"df": 2}),
        ("lasso", "y ~ .", "--lam 1 --convention glmnet", {"lam": 1, "convention": "glmnet"}),
        ("subsets", "y ~ .", "--search forward", {"search": "forward"}),
        ("smooth-spline", "y ~ x2", "--df 3 --all-knots", {"df": 3, "all_knots": True}),
        ("glm", "I(y > 90) ~ x3", "--family binomial", {"family": "binomial"}),
    ],
)
def test_each_command_is_its_function(run, command, formula, options, keywords):
    cement = datasets.load("cement")
    fit = getattr(pcrpls, command.replace("-", "_"))(formula, cement, **keywords)
    out = run(command, formula, "cement", *options.split(), "--save", "m.pcrpls")
    assert out.rstrip() == fit.summary().as_text().rstrip()
    predicted = pd.read_csv(io.StringIO(run("predict", "m.pcrpls", "cement")))
    assert_close(predicted["mean"], fit.predict(cement), 1e-14)
    assert (predicted["mean_ci_lower"] < predicted["mean"]).all()


@pytest.mark.parametrize(
    ("form", "mark"), [("html", "<table"), ("LaTeX", r"\begin{"), ("markdown", "| ncomp")]
)
def test_formats(run, form, mark):
    assert mark in " ".join(run(*EXAMPLE, "--format", form).split())


def test_csv_has_full_precision(run):
    rows = csv.reader(io.StringIO(run(*EXAMPLE, "--format", "csv")))
    assert next(float(row[1]) for row in rows if row[:1] == ["0"]) == pytest.approx(451.9788, 1e-7)


def test_a_file_as_a_spreadsheet_saves_it(run, tmp_path):
    text = (datasets.load("cement") / 4).to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "de.csv").write_text(f"Zement für Hald\n\n{text}", "cp1252", newline="\r\n")
    (datasets.load("cement") / 4).to_csv("clean.csv", index=False)
    assert "encoding" in run("ols", "y ~ .", "de.csv", status=1)
    assert run("ols", "y ~ .", "de.csv", "--encoding", "cp1252") == run("ols", "y ~ .", "clean.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_folder_or_pattern_gives_the_fit_of_one_file(run, tmp_path, suffix):
    table = datasets.load("Credit").assign(fold=np.arange(400) % 3)
    (tmp_path / "parts").mkdir()
    for k in range(4):
        getattr(table[100 * k : 100 * k + 100], f"to_{suffix}")(f"parts/{k}.{suffix}", index=False)
    table.to_csv("all.csv", index=False)
    outputs = {
        run("plsr", "Balance ~ .", data, "--scale", "--segments", "fold", "--save", "m.pcrpls")
        for data in ["parts", f"parts/*.{suffix}", "all.csv"]
    }
    assert len(outputs) == 1
    run("predict", "m.pcrpls", "parts", "--out", "out.csv")
    assert_close(pd.read_csv("out.csv")["mean"], pcrpls.load("m.pcrpls").predict(table), 1e-12)
    for data in "parts", "parts/*":
        refusal = run("predict", "m.pcrpls", data, "--out", f"parts/2.{suffix}", status=1)
        assert "is an input of this command" in refusal


def test_a_model_for_r_predicts_and_a_report_is_written(run, tmp_path):
    run("plsr", "octane ~ NIR", "gasoline", "--ncomp", "3", "--save", "m.rds", "--report", "m.html")
    assert "octane ~ NIR" in (tmp_path / "m.html").read_text("utf-8")
    predicted = pd.read_csv(io.StringIO(run("predict", "m.rds", "gasoline")))
    fit = pcrpls.plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=3)
    assert_close(predicted["mean"], fit.fittedvalues, 1e-12)


def test_textbook(run):
    assert [line.split()[0] for line in run("textbook").splitlines()] == pcrpls.textbook.names()
    assert "2.465" in run("textbook", "esl-table-3.3")
    assert "esl-table-3.3" in run("textbook", "table 9", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pcr", "Salary ~ Hit", "Hitters"], "Did you mean 'Hits'?"),
        (["pcr", "y ~ .", "cemnt"], "Did you mean 'cement'?"),
        (["pcr", "y ~ .", "absent.csv"], "there is no file 'absent.csv'"),
        (["pcr", "y ~ .", "*.parquet"], "there are no Parquet or CSV files"),
        (["pcr", "y ~ .", "cement", "--select", "onesigma"], "needs a validated fit"),
        (["pcr", "y ~ .", "cement", "--save", "absent/m.pcrpls"], "a folder that exists"),
        (["pcr", "y ~ .", "own.csv", "--report", "own.csv"], "is an input"),
        (["pcr", "y ~ .", "cement", "--save", "m", "--report", "./m"], "name one file"),
        (["pcr", "y ~ .", ""], "neither a file nor a bundled data set"),
        (["pcr", "y ~ .", "cement", "--scheduler", "nowhere"], "a folder or a pattern"),
        (["ridge", "y ~ .", "cement", "--lam", "1", "--df", "2"], "df"),
        (["predict", "absent.pcrpls", "cement"], "absent.pcrpls"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(run, arguments, message):
    error = run(*arguments, status=1)
    assert error.startswith("pcrpls: error: ")
    assert message in error


@pytest.mark.parametrize(
    ("arguments", "status"), [(["--version"], 0), (["lasso", "--help"], 0), ([], 2), (["pca"], 2)]
)
def test_help_and_version(arguments, status, capsys):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == status
    assert "pcrpls" in "".join(capsys.readouterr())
