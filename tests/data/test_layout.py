"""Where a table starts, what its header is, and the options that settle both."""

import csv
import io
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pandas.testing import assert_frame_equal

from pcrpls import PcrplsError, PcrplsWarning, datasets, ols, read_table, save
from pcrpls.data.options import ReadOptions
from pcrpls.data.text.delimited import read_delimited

SPECTRUM = np.column_stack([400 + np.arange(150) * 0.5, np.sin(np.arange(150.0)).round(4)])
each_separator = pytest.mark.parametrize("sep", [",", ";", "\t", " "])


def read(text, **options):
    return read_delimited(text.encode(), ReadOptions.checked(**options))


def lines(rows, sep=","):
    return "".join(sep.join(map(str, row)) + "\n" for row in rows)


def spectrum(sep, rows=150):
    text = lines(SPECTRUM[:rows], sep)
    return text.replace(".", ",") if sep == ";" else text


PREAMBLES = {
    "comments": "#Seconds=|30\n#Accumulations=|2\n#Operator=|Kim\n",
    "comments without signs": "#Laser|785\n#Seconds|30\n",
    "comments after %": "% Seconds|30\n% Accumulations|2\n",
    "comments after //": "//Seconds|30\n//Accumulations|2\n",
    "settings": "Seconds:|30\nOperator:|Kim\nScans:|16\n",
    "one setting": "Seconds=|30\n",
    "41 cells": "PE IR SUBTECH\n-1\nrun.sp\n24/01/31\n4000.0\n" * 8 + "DATA\n",
    "500 cells": "text\n17\n" * 250,
    "pairs": "TITLE|run\nORIGIN|lab\nNPOINTS|150\nFIRSTX|400\nXYDATA\n",
    "one title": "Spectrum\n",
}


@each_separator
@pytest.mark.parametrize("rows", [8, 150])
@pytest.mark.parametrize("above", PREAMBLES)
def test_an_instruments_lines_above_two_columns_of_numbers(above, rows, sep):
    text = PREAMBLES[above].replace("|", sep) + spectrum(sep, rows)
    with pytest.warns(PcrplsWarning, match="named V1.*above it are passed over.*header=False"):
        table = read(text)
    assert np.array_equal(table, SPECTRUM[:rows])
    assert_frame_equal(read(text, skip=PREAMBLES[above].count("\n"), header=False), table)


@pytest.mark.filterwarnings("ignore:the table is taken to start")
@each_separator
@pytest.mark.parametrize("above", PREAMBLES)
def test_the_same_lines_above_a_header(above, sep):
    table = read((PREAMBLES[above] + "nm|A\n").replace("|", sep) + spectrum(sep))
    assert list(table) == ["nm", "A"]
    assert np.array_equal(table, SPECTRUM)


@pytest.mark.parametrize(
    ("top", "sep", "names"),
    [
        ("# made today\n# nm A\n", " ", ["nm", "A"]),
        ("#Seconds=\t30\n#Wave\t#Counts\n", "\t", ["#Wave", "#Counts"]),
        ("#,A\n", ",", ["#", "A"]),
    ],
)
def test_the_last_comment_may_be_the_header(top, sep, names):
    table = read(top + spectrum(sep))
    assert list(table) == names
    assert np.array_equal(table, SPECTRUM)


@pytest.mark.parametrize("title", ["Title\n", "# c\n"])
@pytest.mark.parametrize(
    "table",
    ["a,b\nu,v\nw,x\n", '"a" "b"\n"u" "v"\n"w" "x"\n', '"b"\n1 "v"\n2 "x"\n', ",b\n0,v\n1,x\n"],
)
def test_a_title_above_a_table_of_words(title, table):
    assert read(title + table).b.tolist() == ["v", "x"]


@pytest.mark.parametrize("title", ["My trial\n\n", "# c\n"])
def test_a_title_of_two_words_does_not_turn_tabs_into_spaces(title):
    table = read(title + "nm\tA\n" + spectrum("\t") + "500\t\n")
    assert np.array_equal(table, [*SPECTRUM, [500, np.nan]], equal_nan=True)


def test_a_hash_may_start_a_label_or_a_missing_value():
    assert read("id,x\n#1,2.5\n#2,3.5\n#3,1.5\n").id.tolist() == ["#1", "#2", "#3"]
    assert read("y,x\n#N/A,2.5\n1,3.5\n2,1.5\n").x.tolist() == [2.5, 3.5, 1.5]


@pytest.mark.parametrize("top", ["", "y,,\n"])
@pytest.mark.parametrize(
    "below", ["11,19,35\n12,25,31\n9,22,28\n", "4,1,5\n2,6,3\n3,2,2\n5,4,1\n1,3,4\n2,2,6\n"]
)
def test_numbers_that_could_be_a_header_or_data_are_never_taken_in_silence(top, below):
    text, count = top + "10,20,30\n" + below, below.count("\n")
    with pytest.warns(PcrplsWarning, match="'10', '20', '30'.*header=False"):
        read(text)
    assert list(read(text, header=True)) == ["10", "20", "30"]
    assert len(read(text, skip=len(top) // 4, header=False)) == count + 1
    if top:
        assert list(read(text, skip=0, header=True)) == ["y", "V2", "V3"]


@pytest.mark.parametrize(
    ("text", "message", "shape"),
    [
        (",2.5,3\n1,2.25,4\n2,3.5,1\n", "named V1", (3, 3)),
        ("<0.1,2.5\n1,2.25\n2,3.5\n", "named V1|read as text", (3, 2)),
        ("1.5,n.d,2.5\n1,2,2.25\n2,3,3.5\n", "could be data", (2, 3)),
        ("7,,,\na,b,c,d\n1,2,3,4\n5,6,7,9\n", r"line 1 \('7'\) is passed over.*skip=1", (2, 4)),
        ("x\nlow\n1\n2\n3\n", r"line 1 \('x'\) is passed over", (3, 1)),
        (",a,b\n0.5,1,2\n1.5,4,3\n", "taken as row names.*index=False", (2, 2)),
    ],
)
def test_nothing_that_could_be_data_is_dropped_without_a_word(text, message, shape):
    with pytest.warns(PcrplsWarning, match=message):
        assert read(text).shape == shape


@pytest.mark.parametrize("first", ["Sample:", "", "Sample ID="])
def test_a_header_stays_the_header_above_a_row_of_words(first):
    text = f"{first},a,b\ns0,low,high\ns1,1,2\ns2,4,3\ns3,2,5\n"
    with pytest.warns(PcrplsWarning, match="line 2 is left out.*header=True"):
        assert list(read(text))[-2:] == ["a", "b"]
    with pytest.warns(PcrplsWarning, match="read as text"):
        assert read(text, header=True).a.tolist() == ["low", "1", "4", "2"]
    assert read(f"{first},a,b\ns0,u,v\ns1,w,x\n").a.tolist() == ["u", "w"]


@pytest.mark.parametrize(("name", "second"), [("y", ""), ("y", "nm"), (None, None)])
@pytest.mark.parametrize("count", [2, 3, 40])
def test_a_second_row_of_axis_values_is_named(name, second, count):
    wavenumbers = 10_000 - 50 * np.arange(count)
    values = np.random.default_rng(0).uniform(0, 1, (6, count)).round(3)
    rows = [wavenumbers, (1e7 / wavenumbers).round(1), *values]
    if name:
        rows = [
            [first, *row] for first, row in zip([name, second, *range(80, 86)], rows, strict=True)
        ]
    with pytest.warns(PcrplsWarning, match="line 2 .*second row of axis values"):
        assert np.array_equal(read(lines(rows)).iloc[:, -count:], values)


def test_so_is_one_that_lies_nearer_to_the_data():
    rows = [[5000, 4500, 4000], [2, 2.22, 2.5], *np.random.default_rng(0).uniform(0, 0.5, (6, 3))]
    with pytest.warns(PcrplsWarning, match="line 2 .*looks like axis values"):
        assert len(read(lines(rows))) == 7


def test_two_rows_of_names_as_a_spreadsheet_exports_them():
    text = "y,NIR,,\n,900,902,904\n87.5,.1,.2,.4\n88.5,.3,.2,.1\n"
    with pytest.warns(PcrplsWarning, match="lines 1 and 2 are taken as one header"):
        assert list(read(text)) == ["y", "NIR.900", "NIR.902", "NIR.904"]


@pytest.mark.parametrize("sep", [" ", ",", "\t"])
def test_quotes_as_write_table_escapes_them(sep):
    text = '"g"|"x"\n"1"|"say \\"hi\\""|1\n"2"|"5\\" disk"|2\n"3"|"a\\b, \\"\n"|3\n'
    assert read(text.replace("|", sep)).g.tolist() == ['say "hi"', '5" disk', 'a\\b, "']


def test_a_cell_of_csv_may_end_in_a_backslash():
    table = read('a,b,x\n"C:\\in\\","C:\\out\\",1\n"D:\\","",2\n')
    assert table.a.tolist() == ["C:\\in\\", "D:\\"]


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("a.mat", b"MATLAB 5.0 MAT-file\0\0\x01\xff", "a MATLAB file"),
        ("a.dat", b"MATLAB 7.3 MAT-file\0\0\x01\xff", "a MATLAB file"),
        ("a.mat", b"\0\0\0\0\3\0\0\0", "a MATLAB file"),
        ("a.dx", b"##TITLE=run\r\n##JCAMP-DX=4.24\r\n##XYDATA=(X++(Y..Y))\r\n1 2 3", "JCAMP"),
        ("a.jdx", b"##TITLE=caf\xe9\n", "JCAMP"),
        ("a.spc", b"\0K\xfe", "SPC"),
        ("a.csv", b"PK\x03\x04\0\0", "should end in .xlsx"),
    ],
)
def test_another_format_is_named(name, data, kind, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(PcrplsError, match=f"{kind}.*Export its table as CSV"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("index", ["id", 1, "1"])
def test_an_index_is_spelt_as_in_the_file_and_may_repeat(index):
    table = read("x,id,y\n1,007,2\n2,007,3\n3,1.10,5\n4,NA,7\n", index=index)
    assert table.index.tolist() == ["007", "007", "1.10", "NA"]
    assert (table.index.name, list(table)) == ("id", ["x", "y"])


def test_a_first_column_with_no_name():
    text = ",x,y\n007,1,2\n010,4,3\n"
    assert read(text).index.tolist() == ["007", "010"]
    assert read(text.replace("0", "")).index.tolist() == [7, 1]
    assert read(text, index=False).to_dict("list") == {"V1": [7, 10], "x": [1, 4], "y": [2, 3]}
    assert read(text, index="x").to_dict() == {"y": {"1": 2, "4": 3}}
    assert read("a,1\nb,2\n", header=False, index="V1").V2.to_dict() == {"a": 1, "b": 2}


@each_separator
def test_samples_in_columns(sep):
    text = "Title\n\nnm|007|007|s3\ngroup|a|b|a\ny|1|2|NA\n900|0.5|0.25|1.5\n902|2.5|3.5|4.5\n"
    text = text.replace("|", sep).replace(".", "," if sep == ";" else ".")
    columns = {"y": [1, 2, np.nan], "900": [0.5, 0.25, 1.5], "902": [2.5, 3.5, 4.5]}
    expected = pd.DataFrame({"group": ["a", "b", "a"], **columns}, ["007", "007", "s3"])
    assert_frame_equal(read(text, transpose=True), expected)
    assert_frame_equal(read(text, transpose=True, index="nm"), expected.rename_axis("nm"))
    assert read(text, transpose=True, index="group").index.tolist() == ["a", "b", "a"]
    assert_frame_equal(read(text, transpose=True, skip=4, header=False), pd.DataFrame(columns))


def test_gasoline_in_columns():
    gasoline = datasets.load("gasoline")
    turned = read(gasoline.T.to_csv(), transpose=True)
    assert_frame_equal(turned, gasoline.set_axis(list(map(str, range(60)))), check_exact=True)


def test_a_first_variable_is_not_taken_for_the_samples_names_in_silence():
    with pytest.warns(PcrplsWarning, match="names of the samples.*header=False"):
        read("y,87.5,88.25\n900,0.5,0.25\n902,0.75,0.5\n", transpose=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": "Id"}, "Did you mean 'id'"),
        ({"index": 2}, "no column 2"),
        ({"index": True}, "index must be"),
        ({"index": ["id"]}, "index must be"),
        ({"skip": -1}, "skip must be"),
        ({"skip": 10**12}, "empty below the lines to skip"),
        ({"header": 0}, "True or False.*skip"),
        ({"transpose": "yes"}, "True or False"),
    ],
)
def test_a_bad_option_gets_a_message(options, message):
    with pytest.raises(PcrplsError, match=message):
        read("id,x\na,1\n", **options)


@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
@given(
    st.lists(st.sampled_from([*',,,;\t "\n\n\n#:.\\1205ax', "NA", "900"]), min_size=8).map("".join),
    st.fixed_dictionaries(
        {
            "index": st.sampled_from([None, False, 0, 1, "a"]),
            "skip": st.sampled_from([None, 0, 1]),
            "header": st.sampled_from([None, True, False]),
            "transpose": st.booleans(),
        }
    ),
)
def test_any_text_and_options_give_a_frame_or_a_message(text, options):
    try:
        assert read(text, **options).columns.is_unique
    except PcrplsError as error:
        assert str(error)  # noqa: PT017


LONG = "y,g,x\n" + "".join(f'{k % 7}.5,"a, {k % 3}",{k % 5}\n' for k in range(1500))


def test_a_long_file_is_read_whole():
    assert_frame_equal(read(LONG), pd.read_csv(io.StringIO(LONG)))
    assert read(LONG + '1,"a\n\nb",2\n').g.iloc[-1] == "a\n\nb"


@pytest.mark.parametrize("line", [",,", '"", ,""', "", "# a remark", "#Seconds=,30,"])
def test_what_is_no_row_is_passed_over_far_down_too(line):
    assert len(read(f"{LONG}{line}\n1,b,2\n")) == 1501


@pytest.mark.parametrize("end", ["", "\n", "\n\n\n", "\n,,", "\n# the end"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_however_its_lines_end(end, newline):
    text = f"Title\n{LONG.rstrip()}{end}".replace("\n", newline)
    assert_frame_equal(read(text), pd.read_csv(io.StringIO(LONG)))


def test_uneven_rows_are_named_far_down_too():
    with pytest.warns(PcrplsWarning, match="line 1502 has only 2 of 3"):
        read(LONG + '1,"a, b"\n1,b,2\n')
    with pytest.raises(PcrplsError, match="line 1503 has 4 cells"):
        read(LONG + "1,b\n1,b,2,3\n")


CELLS = ["1", "2.5", "", "NA", "TRUE", "a", '"a, b"', "007", "2024-01-31", str(2**63)]


@given(st.lists(st.tuples(st.sampled_from(CELLS), st.integers(1, 40)), min_size=1, max_size=3))
@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
def test_the_pieces_in_which_a_file_is_read_do_not_show(runs):
    cells = [cell for cell, count in runs for _ in range(count)]
    text = lines([["y", "odd", "x"], *([k / 4, cell, k % 3] for k, cell in enumerate(cells))])
    whole = read(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pcrpls.data.text.delimited._PIECE", 100)
        patch.setattr("pcrpls.data.text.records._BLOCK", 7)
        assert_frame_equal(read(text), whole, check_exact=True)


def test_many_distinct_names_dates_and_numbers_keep_their_types():
    count = 2500
    table = pd.DataFrame(
        {
            "name": [f"s{k}" for k in range(count)],
            "at": pd.date_range("2024-01-01", periods=count, freq="h", unit="us"),
            "n": np.arange(count) + 1_000_000,
        }
    )
    text = table.assign(n=table.n.map("{:,}".format)).to_csv(index=False, quoting=csv.QUOTE_ALL)
    assert_frame_equal(read(text), table)
    table.loc[7, ["name", "at"]] = None
    assert_frame_equal(read(table.to_csv(index=False).replace("s8,", "s8 ,")), table)


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    file = tmp_path / "fit.pcrpls"
    file.write_text("earlier")
    file.chmod(0o444)
    if os.access(file, os.W_OK):
        # Root may write anything, so answer as the system does to the file's owner.
        monkeypatch.setattr(os, "access", lambda path, _: bool(os.stat(path).st_mode & 0o200))
    with pytest.raises(PcrplsError, match="read-only"):
        save(ols("y ~ .", datasets.load("cement")), file)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "text",
    [
        "Survey, June\nname,colour,size\nann,red,s\nbob,blue,m\n",
        "Survey,June,\nname,colour,size\nann,red,s\nbob,blue,m\n",
        "Survey, June\n\nname,colour\nann,red\nbob,blue\n",
        '"Survey"\n"name","colour"\n"ann","red"\n"bob","blue"\n',
        "Survey\n\nname\nann\nbob\n",
        "Field Survey\nname colour\nann red\nbob blue\n",
        'Field survey\n"name" "colour"\n"ann" "red"\n"bob" "blue"\n',
    ],
)
def test_a_title_above_a_table_with_no_numbers_is_not_silently_its_header(text):
    with pytest.warns(PcrplsWarning, match="could be a title.*skip=1"):
        read(text)
    assert read(text, skip=1)["name"].tolist() == ["ann", "bob"]


@each_separator
def test_a_table_below_more_lines_than_are_judged(sep):
    text = "text\n" * 1200 + spectrum(sep)
    with pytest.warns(PcrplsWarning, match="last line holds several numbers"):
        read(text)
    assert read(text, skip=1200, header=False).shape == (150, 2)


def test_one_column_of_names_with_spaces_and_some_numbers():
    names = datasets.load("Auto")[["name"]]
    assert read(names.to_csv(index=False))["name"].tolist() == names["name"].tolist()


def test_words_between_spaces_are_a_header_if_quoted_or_confirmed():
    assert list(read('"name" "colour"\n"ann" "red"\n"bob" "blue"\n')) == ["name", "colour"]
    assert list(read("name colour\nann red\nbob blue\n", header=True)) == ["name", "colour"]


def test_prose_above_columns_between_tabs():
    above = "User: kim\nIntegration Time (sec): 0.1\n>>>>>Begin Spectral Data<<<<<\n"
    with pytest.warns(PcrplsWarning, match="named V1"):
        assert np.array_equal(read(above + spectrum("\t")), SPECTRUM)


def test_statistics_below_a_mean_are_no_samples():
    text = "id,a\nx,1\ny,2\nMax,6\n"
    with pytest.warns(PcrplsWarning, match="'Mean', 'SD', 'Min', are left out"):
        assert read(text + "Mean,3\nSD,2.6\nMin,1\n")["id"].tolist() == ["x", "y", "Max"]
    assert len(read(text + "SD,2\n")) == 4


def test_a_second_axis_within_the_range_of_the_data_is_named():
    wavenumbers = np.arange(4000, 5000, 40)
    counts = np.random.default_rng(0).integers(1000, 9000, (8, 25))
    with pytest.warns(PcrplsWarning, match="line 2 .* looks like axis values"):
        read(lines([[f"{k} cm-1" for k in wavenumbers], (1e7 / wavenumbers).round(1), *counts]))


def test_jcamp_is_known_below_a_comment(tmp_path):
    (file := tmp_path / "scan.dx").write_text("$$ lab\n##JCAMP-DX=4.24\n1 2 3\n4 5 6\n")
    with pytest.raises(PcrplsError, match="JCAMP-DX file"):
        read_table(file)
