import csv
import io
import math
import pickle
import re
from decimal import Decimal
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from wcwidth import wcswidth

from pcrpls.tables.summary import Summary, csv_text, table_of
from pcrpls.tables.table import Facts, Table
from pcrpls.tables.widths import shortened, wrapped

NAMES = st.text("ab 나이e\u0301😀\n\t\x1b\u202e<>&|_$\\{}=,\"'", max_size=150)
NUMBERS = st.floats() | st.integers(-(10**12), 10**12) | st.none()


def one_column(values, spec=""):
    table = Table("", ["", "value"], [["row", value] for value in values], ["", spec])
    return Summary("", [table]).as_text().splitlines()[3:-1]


def printed(values, spec=""):
    return [line.split()[1] for line in one_column(values, spec)]


def everywhere(name):
    """A page that has the name in each of the eight places where text can stand."""
    tables = [Facts(name, [(name, name)]), Table(name, ["", name], [[name, -1.5]])]
    return Summary(name, tables, [name])


def test_the_page_has_the_look_of_statsmodels():
    facts = Facts("", [("Formula", "y ~ x"), ("Rows", 263), ("AIC", 3824.26)])
    table = Table("Path", ["ncomp", "CV", ""], [[0, 451.98, ""], [1, 51.9, "<- chosen"]])
    assert str(Summary("Fit", [facts, table], ["A note."])).splitlines() == [
        "                                      Fit",
        "=" * 80,
        "Formula:                         y ~ x    AIC:                            3824.3",
        "Rows:                              263",
        "=" * 80,
        "                                      Path",
        "ncomp              CV",
        "-" * 80,
        "    0          451.98",
        "    1           51.90          <- chosen",
        "=" * 80,
        "",
        "Notes:",
        "[1] A note.",
    ]


@pytest.mark.parametrize(
    ("values", "spec", "expected"),
    [
        ([451.9788, 351.94, 353.21], "", "452.0 351.9 353.2"),
        ([1.54507, 0.29662], "", "1.5451 0.2966"),
        ([1e-8, -123456789.4, 2e15, 0.0, 9.99996], "", "1.000e-08 -123456789.40 2.000e+15 0 10.00"),
        ([math.nan, math.inf, -math.inf, 7, np.int64(8)], "", "NA Inf -Inf 7 8"),
        ([0.5, 0.00123, 1.2e-5, 0.0], "p", "0.5000 0.0012 1.2e-05 <2e-16"),
        ([-1e-9, 38.314, 1e300], ".2f", "0.00 38.31 1.000e+300"),
    ],
)
def test_numbers(values, spec, expected):
    assert printed(values, spec) == expected.split()


@given(st.lists(st.floats(-1e300, 1e300, allow_subnormal=False), min_size=1))
def test_numbers_keep_four_digits_and_line_up_at_the_point(values):
    assert list(map(float, printed(values))) == pytest.approx(values, rel=5.001e-4, abs=0)
    assert len({(line + ".").index(".") for line in one_column(values)}) == 1


@given(NAMES, st.lists(NAMES, min_size=1, max_size=9), st.data())
def test_text_never_exceeds_80_columns(name, header, data):
    row = st.lists(NAMES | NUMBERS, min_size=len(header), max_size=len(header))
    table = Table(name, header, data.draw(st.lists(row, max_size=4)))
    facts = Facts(name, data.draw(st.lists(st.tuples(NAMES, NAMES | NUMBERS), max_size=4)))
    for line in Summary(name, [facts, table], header).as_text().splitlines():
        assert 0 <= wcswidth(line) <= 80


def test_korean_names_keep_the_columns_aligned():
    rows = [["나이", 1.5], ["age", 2.5], ["몸무게" * 30, 3.5]]
    heading, _, *body = Summary("", [Table("", ["", "계수"], rows)]).as_text().splitlines()[1:-1]
    assert len({wcswidth(line) for line in [heading, *body]}) == 1


def test_a_long_label_takes_its_own_line_rather_than_split_the_table():
    label = "education5. Advanced Degree"
    table = Table("", ["", *"abcdef"], [["age", *[-1234567] * 6], [label, *range(6)]])
    *_, age, own, numbers, _ = str(Summary("", [table])).splitlines()
    assert (own, numbers.split(), len(numbers)) == (label, list("012345"), len(age))


def test_a_wide_table_is_split_into_panels_that_lose_nothing():
    header = ["", *(f"response{j}" for j in range(20))]
    text = str(Summary("", [Table("", header, [["label", *range(1000, 1020)]])]))
    assert re.findall(r"response\d+", text) == header[1:]
    rows = [line.split() for line in text.splitlines() if line.startswith("label")]
    assert len(rows) > 1
    assert [int(cell) for row in rows for cell in row[1:]] == list(range(1000, 1020))


@given(st.lists(st.text("ab나", max_size=4), unique=True), st.integers(20, 40))
def test_shortened_names_fit_and_stay_distinct(middles, room):
    names = [f"{'x' * (30 + k % 2 * 30)}{middle}{'y' * 30}" for k, middle in enumerate(middles)]
    short = shortened(names, room)
    assert len(set(short)) == len(names)
    assert all(wcswidth(name) <= room for name in short)


def test_shortening_keeps_the_part_in_which_names_differ():
    names = [f"{'a' * 40}{level}{'z' * 40}" for level in ("North", "South")]
    north, south = shortened(names, 30)
    assert "North" in north
    assert "South" in south


@given(st.text("ab 나+", max_size=300))
def test_wrapping_loses_only_spaces(text):
    assert "".join(wrapped(text, 20)).replace(" ", "") == text.replace(" ", "")


def test_names_stay_text_in_html():
    name, tags, texts = '<script>alert("x")</script> &amp; $a$', set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(everywhere(name)._repr_html_())
    assert "script" not in tags
    assert texts.count(name) == 8


def test_names_stay_text_in_latex():
    latex = everywhere("[\\input{x} #$%&_^~<|>--\n\n*").as_latex()
    expected = (
        r"{[}\textbackslash{}input\{x\} \#\$\%\&\_\textasciicircum{}\textasciitilde{}"
        r"\textless{}\textbar{}\textgreater{}-{}-  {*}"
    )
    assert latex.count(expected) == 8
    assert "$-$1.500" in latex


def test_names_stay_text_in_markdown():
    markdown = everywhere("a|b_c_ <i> $x$ [l](http://u) `k`*\nz").as_markdown()
    assert markdown.count(r"a\|b\_c\_ &lt;i&gt; \$x\$ \[l\](http\://u) \`k\`\* z") == 8


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "\ta", "\ra", " =a", "\n=a"])
def test_csv_guards_text_that_a_spreadsheet_would_run(name):
    cells = [c for row in csv.reader(io.StringIO(everywhere(name).as_csv())) for c in row]
    assert cells.count("'" + name) == 8
    assert "-1.5" in cells


@given(st.text('a,"\n\r;나').map("x".__add__), st.floats(allow_nan=False))
def test_csv_keeps_names_and_every_bit(name, number):
    text = Summary("", [Table("", ["", "v"], [[name, np.float64(number)]])]).as_csv()
    _, (label, value) = csv.reader(io.StringIO(text, newline=""))
    assert (label, float(value)) == (name, number)


def test_control_characters_are_spelt_out():
    assert r"a\x1b[31m b" in everywhere("a\x1b[31m\r\nb").as_text()


def test_a_frame_goes_to_a_table_and_back():
    frame = pd.DataFrame({"a": [0.1, np.nan], "n": [1, 2]}, pd.Index(["r", "s"], name="row"))
    (table,) = pickle.loads(pickle.dumps(Summary("", [table_of(frame, "Title")]))).tables
    pd.testing.assert_frame_equal(table.to_frame(), frame)
    assert table.title in repr(table)
    assert "0.1000" in repr(table)


def test_csv_text():
    frame = pd.DataFrame(
        {"=a": [-1 / 3, np.nan], "ok": [True, False], "n": pd.array([1, None])}, ["-x", "y,z"]
    )
    assert csv_text(frame) == ",'=a,ok,n\n'-x,-0.3333333333333333,TRUE,1\n\"y,z\",NA,FALSE,NA\n"


def test_a_decimal_keeps_its_own_digits_and_lines_up_at_the_point():
    values = [Decimal(text) for text in ("0.680", "452", "-0.000", "1E-7")]
    assert printed(values, ".1f") == ["0.680", "452", "0.000", "0.0000001"]
    assert len({line.index(".") for line in one_column(values) if "." in line}) == 1
