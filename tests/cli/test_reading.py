"""The options for reading DATA, on a file, a folder and a pattern."""

import io
from pathlib import Path

import pandas as pd
import pytest

from pcrpls import datasets, load, ols, save
from pcrpls.cli import main
from tests.support import assert_close

each_source = pytest.mark.parametrize("source", ["data/0.csv", "data", "data/*.csv"])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()


@each_source
@pytest.mark.parametrize("options", ["--index id", "--no-header --index V1", "--transpose"])
def test_the_layout_options(source, options):
    table = datasets.load("cement").rename_axis("id")
    written = table.T if options == "--transpose" else table
    has_header = "--no-header" not in options
    Path("data/0.csv").write_text("1,2,3,4,5,6\n" + written.to_csv(header=has_header))
    formula = "y ~ ." if has_header else "V6 ~ ."
    assert main(["ols", formula, source, "--skip", "1", *options.split(), "--save", "fit"]) == 0
    assert_close(load("fit").params, ols("y ~ .", table).params)


@each_source
def test_predict_reads_labels_as_the_fit_knew_them(source, capsys):
    levels = pd.Categorical(["1.1", "1.10", "2a"] * 2)
    save(ols("y ~ g", {"y": [0.5, 1.5, 2.5, 1.5, 2.5, 3.5], "g": levels}), "fit")
    Path("data/0.csv").write_text("id,g\n007,1.10\n007,1.1\n")
    assert main(["predict", "fit", source, "--index", "id"]) == 0
    out, err = capsys.readouterr()
    predicted = pd.read_csv(io.StringIO(out), dtype={"id": str})
    assert (predicted.id.tolist(), err) == (["007", "007"], "")
    assert_close(predicted["mean"], [2, 1])


def test_a_bundled_set_takes_an_index_and_refuses_the_rest(capsys):
    assert main(["ols", "y ~ .", "cement", "--index", "x4", "--save", "fit"]) == 0
    assert "x4" not in load("fit").params
    assert main(["ols", "y ~ .", "cement", "--skip", "1"]) == 1
    assert "skip and header are for text files" in capsys.readouterr().err


def test_an_unnamed_first_column_may_be_kept():
    datasets.load("cement").set_index("x1").rename_axis(None).to_csv("data/0.csv")
    assert main(["ols", "y ~ .", "data/0.csv", "--no-index", "--save", "fit"]) == 0
    assert_close(load("fit").params, ols("y ~ .", datasets.load("cement")).params)
