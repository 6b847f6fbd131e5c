"""What a reproduction shows and writes, and the code that it shows."""

import ast
import html
import re
import subprocess
import sys
from decimal import Decimal

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError, textbook
from pcrpls.textbook import catalogue, page
from pcrpls.textbook.sections import Section, agrees
from tests.textbook.made import made

every_name = pytest.mark.parametrize("name", textbook.names())

# Feeds each script, line by line, to a prompt of its own. The prompt reports errors on stderr.
PASTE = """
import code, sys
for script in sys.stdin.read().split("\\0"):
    prompt = code.InteractiveConsole({"__name__": "__main__"})
    for line in [*script.splitlines(), ""]:
        prompt.push(line)
    print("\\0")
"""


def test_the_code_shown_runs_when_pasted_into_a_fresh_interpreter(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    results = [made(name) for name in textbook.names()]
    done = subprocess.run(
        [sys.executable, "-W", "ignore:FigureCanvasAgg is non-interactive", "-c", PASTE],
        input="\0".join(str(result).partition("\nCode:\n")[2] for result in results),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == ""
    for result, output in zip(results, done.stdout.split("\0")[:-1], strict=True):
        assert result.table.to_string() in output


@every_name
def test_a_recipe_uses_the_public_interface_alone(name):
    for node in ast.walk(ast.parse(made(name).code)):
        if isinstance(node, ast.ImportFrom) and node.module != "typing":
            assert node.module == "pcrpls"
            assert {alias.name for alias in node.names} <= {*pcrpls.__all__} - {"textbook"}
        elif isinstance(node, ast.Import):
            assert node.names[0].name in {"matplotlib.pyplot", "numpy", "pandas"}
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")


@every_name
def test_the_page_fits_80_columns_and_has_the_notes_and_the_code(name):
    result = made(name)
    text = str(result)
    assert max(map(len, text.splitlines())) <= 80
    assert text.endswith(result.code.rstrip())
    assert result.notes
    assert all(note in " ".join(text.split()) for note in result.notes)
    assert result.printed.index.equals(result.table.index)
    assert result.printed.columns.equals(result.table.columns)


def test_computed_stands_beside_printed():
    lines = [line.split() for line in str(made("esl-table-3.3")).splitlines()]
    assert ["Lasso", "printed", "PCR", "printed", "PLS", "printed"] in lines
    _, second = (line for line in lines if line[:1] == ["age"])
    assert second[:2] + second[3::2] == ["age", "0", "-0.152", "-0.026"]
    assert [float(word) for word in second[2::2]] == pytest.approx([-0.152, -0.026], abs=5e-4)


def test_what_was_not_seen_in_print_is_not_shown_as_printed():
    for name in "esl-figure-3.5", "esl-figure-3.17", "esl-figure-3.18", "cement":
        assert made(name).printed.isna().all(axis=None)
    assert made("islr-lab-6").printed.loc["1st edition: lasso"].isna().all(axis=None)
    assert made("islr-lab-7").printed.loc["Natural spline"].isna().all(axis=None)


@pytest.mark.parametrize(
    ("computed", "printed", "verdict"),
    [
        (0.6795, "0.68", True),
        (0.6794, "0.680", False),
        (-0.0004, "0.000", True),
        (-0.0006, "0.000", False),
        (96015.46, "96016", False),
        (451.98, "452", True),
        (float("nan"), "0", False),
    ],
)
def test_a_cell_agrees_if_it_rounds_to_the_printed_digits(computed, printed, verdict):
    assert agrees(computed, Decimal(printed)) is verdict


def test_a_printed_value_with_no_computed_one_is_not_passed_over():
    section = Section("", pd.DataFrame({"a": [1.0]}, ["x"]), {("y", "a"): Decimal(1)})
    with pytest.raises(KeyError):
        section.verdicts()


def test_an_unknown_name_lists_the_valid_ones():
    for wrong in "esl-table-33", "../printed/cement", None, 3.3:
        with pytest.raises(PcrplsError) as refusal:
            textbook.reproduce(wrong)
        assert all(repr(name) in str(refusal.value) for name in textbook.names())
    assert textbook.reproduce("ESL-Table-3.1").figure is None


def test_pyplot_is_left_as_it_was():
    mine, style = plt.figure(), dict(plt.rcParams)
    before = plt.get_fignums()
    textbook.reproduce("esl-figure-3.17")
    assert (plt.get_fignums(), plt.gcf(), dict(plt.rcParams)) == (before, mine, style)
    plt.close(mine)


def test_save_writes_the_page_the_table_the_code_and_the_figure(tmp_path):
    result, folder = made("esl-figure-3.17"), tmp_path / "new" / "folder"
    text, table, code, png, pdf = paths = result.save(folder)
    assert sorted(paths) == sorted(folder.iterdir())
    assert (text.read_text(), code.read_text()) == (f"{result}\n", result.code)
    written = pd.read_csv(table, index_col=0, dtype=str).map(float)
    assert written.values.tolist() == result.table.values.tolist()
    assert (png.read_bytes()[1:4], pdf.read_bytes()[1:4]) == (b"PNG", b"PDF")
    with pytest.raises(PcrplsError, match="cannot make the folder"):
        result.save(text)


def test_one_page_holds_everything_and_needs_no_other_file(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "reproduce", made)
    page.write_all(tmp_path / "all.html")
    written = (tmp_path / "all.html").read_text("utf-8")
    assert re.findall('<section id="(.*?)"', written) == textbook.names()
    assert re.findall('href="#?(.*?)"', written) == textbook.names()
    assert re.findall('src="(.{5})', written) == ["data:"] * 14
    codes = re.findall("<pre><code>([^<]*)</code>", written)
    assert list(map(html.unescape, codes)) == [made(name).code for name in catalogue.titles()]
    with pytest.raises(PcrplsError, match="cannot write"):
        page.write_all(tmp_path / "absent" / "all.html")
