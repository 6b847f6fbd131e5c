import datetime
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pandas.testing import assert_frame_equal

from pcrpls import PcrplsError, PcrplsWarning, datasets, read_table
from pcrpls.data.options import ReadOptions
from pcrpls.data.text.delimited import read_delimited

CLEAN = pd.DataFrame(
    {
        "y": [1.5, np.nan, -1234.25],
        "n": [1, 20, 3000],
        "g": ["a b", "None", "나"],
        "ok": [True, False, True],
    }
)
HEADER, ROWS = "y,n,g,ok\n", "1.5,1,a b,TRUE\nNA,20,None,FALSE\n-1234.25,3000,나,TRUE\n"
TEXT = HEADER + ROWS
SAVED_AS = {
    "clean": TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", " | "),
    "semicolons": TEXT.replace(",", ";").replace(".", ","),
    "spaces": TEXT.replace("a b", '"a b"').replace(",", " \t ").replace("\n", " \n  "),
    "spaces and decimal commas": TEXT.replace("a b", '"a b"').replace(",", " ").replace(".", ","),
    "excel's hint": "sep=;\n" + TEXT.replace(",", ";"),
    "windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r").rstrip(),
    "title": "Trial 7, spring\n\n" + TEXT,
    "title in cells": "Trial 7,,,\nDate:,2024-01-02,,\n,,,\n" + TEXT,
    "group names": "first,,second,\n" + TEXT,
    "comments": "# one, two\n" + TEXT.replace("NA", "# skipped\nNA"),
    "empty rows": "\n" + TEXT.replace("\n", "\n,,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "rows that end in the separator": HEADER + ROWS.replace("\n", ",\n"),
    "padding": TEXT.replace(",", "  ,  "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in TEXT.splitlines()),
    "letter case": TEXT.replace("NA", "na").replace("TRUE", "true").replace("FALSE", "False"),
    "T and F": TEXT.replace("TRUE", "T").replace("FALSE", "F").replace("NA", "."),
    "thousands": TEXT.replace("-1234.25,3000", '"\u22121,234.25","3,000"').replace("NA", "#DIV/0!"),
    "german thousands": TEXT.replace(",", ";")
    .replace("1.5", "1,5")
    .replace("-1234.25;3000", "-1.234,25;3.000"),
    "decomposed letters": TEXT.replace("나", "\u1102\u1161").replace("a b", "a\xa0b"),
    "write.csv": '"",'
    + HEADER
    + "".join(f'"{k}",{r}\n' for k, r in enumerate(ROWS.splitlines(), 1)),
    "write.table": HEADER + "".join(f'"{k}",{r}\n' for k, r in enumerate(ROWS.splitlines(), 1)),
    "pandas": CLEAN.to_csv(),
}


def read(text, **options):
    return read_delimited(text.encode(), ReadOptions.checked(**options))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_equals_the_clean_one(form, tmp_path):
    (tmp_path / "data.CSV").write_bytes(SAVED_AS[form].encode())
    assert_frame_equal(read_table(tmp_path / "data.CSV"), CLEAN, check_exact=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "\nSource: the laboratory\n", "note from line 6"),
        (TEXT + "Total,3021,,\n", "'Total', is left out"),
        (HEADER + "kg,1/min,,\n" + ROWS, "units: 'kg', '1/min'"),
    ],
)
def test_rows_that_are_not_cases_are_left_out_with_a_warning(text, message):
    with pytest.warns(PcrplsWarning, match=message):
        assert_frame_equal(read(text), CLEAN)


@pytest.mark.parametrize("name", datasets.names())
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_the_bundled_sets_come_back_exactly(name, sep, decimal):
    frame = datasets.load(name).rename_axis(None).head(40)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), str))
    text = frame.to_csv(sep=sep, decimal=decimal, na_rep="NA", index_label=False)
    assert_frame_equal(read(text), frame, check_exact=True)


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from([",.", ";,", "\t,"]))
def test_floats_round_trip_exactly(values, marks):
    sep, decimal = marks
    text = f"a{sep}b\n" + "".join(f"0.5{sep}{value!r}\n" for value in values)
    assert read(text.replace(".", decimal)).b.tolist() == values


@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
@given(st.lists(st.sampled_from([*',;\t "\n\n#.-/1205ax', "NA", "2024-01-02", "inf"])).map("".join))
def test_any_text_gives_a_frame_or_a_message(text):
    try:
        frame = read(text)
    except PcrplsError:
        return
    assert frame.columns.is_unique


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1.5\n2.5\n", {"x": [1.5, 2.5]}),
        ("body weight\n1\n2\n", {"body weight": [1, 2]}),
        ("city\nNew York\nLos Angeles\n", {"city": ["New York", "Los Angeles"]}),
        ("a,b\nSample 1,x 2\nSample 2,x 3\n", {"a": ["Sample 1", "Sample 2"], "b": ["x 2", "x 3"]}),
        ("a;b\nLee, Ann;1\nKim, Bo;2\n", {"a": ["Lee, Ann", "Kim, Bo"], "b": [1, 2]}),
        ('a,b\n"x,\n\n""y""",1\n5" disk,2\n', {"a": ['x,\n\n"y"', '5" disk'], "b": [1, 2]}),
        ("Title\na,b\n1,2\n3,5\n", {"a": [1, 3], "b": [2, 5]}),
        ("sex,ion\nF,Na\nF,K\n", {"sex": ["F", "F"], "ion": ["Na", "K"]}),
        ("900,902,904\n.3,.1,.2\n", {"900": [0.3], "902": [0.1], "904": [0.2]}),
        (
            "id,450,520\na,.3,.1\nb,.2,.4\n",
            {"id": ["a", "b"], "450": [0.3, 0.2], "520": [0.1, 0.4]},
        ),
        ("a,b\n99999999999999999999,1\n", {"a": [1e20], "b": [1]}),
        ("a b\n", {"a": [], "b": []}),
        ("a,b\n", {"a": [], "b": []}),
    ],
)
def test_small_and_odd_tables(text, expected):
    assert read(text).to_dict("list") == expected


@pytest.mark.parametrize("header", ["x,y", ",x,y", '"","x","y"'])
def test_row_names_become_the_index(header):
    assert read(header + "\nG1,1,2\nG2,3,5\n").to_dict("index") == {
        "G1": {"x": 1, "y": 2},
        "G2": {"x": 3, "y": 5},
    }


def test_logicals_with_a_gap_stay_logical():
    assert read("a,b\nTRUE,1\nNA,2\nFALSE,3\n").a.equals(
        pd.Series([True, None, False], dtype="boolean")
    )


@pytest.mark.parametrize(
    ("text", "message", "expected"),
    [
        ("x,x,x.1\n1,2,3\n", "repeated.*'x.2'", {"x": [1], "x.2": [2], "x.1": [3]}),
        ("1.5 7\n2.5 3\n", "named V1", {"V1": [1.5, 2.5], "V2": [7, 3]}),
        ("x\n1\n2\n<0.1\n4\n", "'x'.*'<0.1' in row 3", {"x": ["1", "2", "<0.1", "4"]}),
        ("x\n<1\n2\n3\n4\n", "'x'.*'<1' in row 1", {"x": ["<1", "2", "3", "4"]}),
        ("x\n5%\n7%\n", "'5%' in row 1", {"x": ["5%", "7%"]}),
        ("x;y\n1,5;1\n2.5;2\n", "both a decimal point", {"x": ["1,5", "2.5"], "y": [1, 2]}),
        ("x\n01/02/2024\n", "01 February 2024 or 02 January 2024", {"x": ["01/02/2024"]}),
        ("a,b\n7,5,2\n8,5,3\n", "one name short", {"a": [5, 5], "b": [2, 3]}),
    ],
)
def test_what_is_doubtful_gets_a_warning(text, message, expected):
    with pytest.warns(PcrplsWarning, match=message):
        assert read(text).to_dict("list") == expected


def test_a_short_row_is_named():
    with pytest.warns(PcrplsWarning, match="line 3 has only 2 of 3"):
        assert read("a,b,c\n1,2,3\n4,5\n6,7,8\n").c.isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ('x,y\n"1,234",1\n', ",", [1.234]),
        ('x,y\n"1,234",1\n', ".", [1234]),
        ("x;y\n1.234;1\n", ".", [1.234]),
        ("x;y\n1.234;1\n", ",", [1234]),
        ("x\n1,5\n2,5\n", ",", [1.5, 2.5]),
        ('x,y\n14.891,"1,5"\n', ".", [14.891]),
        ("x;y\n14.891;1\n14,9;2\n", ",", [14891, 14.9]),
    ],
)
def test_an_ambiguous_number_asks_for_the_option_that_settles_it(text, decimal, expected):
    with pytest.raises(PcrplsError, match="decimal="):
        read(text)
    assert read(text, decimal=decimal).x.tolist() == expected


@pytest.mark.parametrize(
    "spelling",
    ["2024-01-31", "2024/1/31", "31.01.2024", "31/01/2024", "1/31/2024", "1/31/24", "31 Jan 2024",
     "31-JAN-24", '"January 31st, 2024"', "2024. 1. 31.", "2024년 1월 31일", "2024-01-31 00:00"],
)  # fmt: skip
def test_dates(spelling):
    days = read(f"day,n\n{spelling},1\nNA,2\n").day
    assert days.equals(pd.Series(["2024-01-31", None], dtype="datetime64[us]"))


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("2024-01-31T13:05:07.25", "2024-01-31 13:05:07.25"),
        ("1/31/2024 1:05 PM", "2024-01-31 13:05"),
        ("1/31/2024 12:05 am", "2024-01-31 00:05"),
        ("2024-01-31 13:05:00+09:00", "2024-01-31 04:05Z"),
    ],
)
def test_times(spelling, expected):
    assert read(f"at,n\n{spelling},1\n")["at"][0] == pd.Timestamp(expected)


@pytest.mark.parametrize("label", ["1.2.10", "2024-13-45", "12-345-6789", "Lot 12 3"])
def test_labels_that_are_not_dates_stay_text(label):
    assert read(f"id,n\n{label},1\n").id[0] == label


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "empty"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", {}, "line 3 has 3 cells, where 2"),
        (b"a b c\n1 2 3\n4 5\n6 7 8\n", {}, "line 3 has 2 cells, where 3"),
        (b"a,b\n1,5,2\n1,7,3\n", {}, "not row names"),
        (b'a,b\n1,2\n"3,4\n5,6\n', {}, "line 3 is never closed"),
        (b"a,b\ncaf\xe9,1\n", {}, "line 2 is not UTF-8.*encoding="),
        ("a,b".encode("utf-16-le"), {}, "encoding="),
        (b"a,b", {"encoding": "klingon"}, "no text encoding named 'klingon'"),
        (b"a,b", {"sep": "ab"}, "sep must be one character"),
        (b"a,b", {"decimal": ";"}, "decimal must be one of"),
        (b"a,b", {"sheet": "x"}, "sheet is for workbooks"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-9], {}, "cut short"),
    ],
)
def test_a_bad_file_gets_a_message(data, options, message, tmp_path):
    (tmp_path / "bad.csv").write_bytes(data)
    with pytest.raises(PcrplsError, match=message):
        read_table(tmp_path / "bad.csv", **options)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "rds", "xls"])
def test_a_file_that_is_not_what_its_name_says(suffix, tmp_path):
    (tmp_path / f"bad.{suffix}").write_text("a,b\n1,2\n")
    with pytest.raises(PcrplsError, match=f"^bad.{suffix}: "):
        read_table(tmp_path / f"bad.{suffix}")


def test_only_local_files_are_read(tmp_path):
    (tmp_path / "spectra.csv").write_text("a,b\n1,2\n")
    for path, message in [
        ((tmp_path / "spectra.csv").as_uri(), "is an address"),
        (tmp_path / "spectra.cvs", "Did you mean 'spectra.csv'"),
        (tmp_path / "spectra.csv" / "x", "spectra.csv"),
        (tmp_path, "cannot read"),
        (CLEAN, "not a DataFrame"),
    ]:
        with pytest.raises(PcrplsError, match=message):
            read_table(path)


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_another_encoding_and_compression(encoding, tmp_path):
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(TEXT.encode(encoding)))
    assert_frame_equal(read_table(tmp_path / "data.csv.gz", encoding=encoding), CLEAN)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("pcrpls.data.compression.MOST_BYTES", 1000)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b"1\n" * 501))
    with pytest.raises(PcrplsError, match="limit of 1,000 bytes"):
        read_table(tmp_path / "big.gz")


def test_parquet(tmp_path):
    datasets.load("Hitters").to_parquet(tmp_path / "data.Parquet")
    assert_frame_equal(read_table(tmp_path / "data.Parquet"), datasets.load("Hitters"))


def test_a_workbook_as_people_lay_it_out(tmp_path):
    table = [
        [None, "Trial 7"],
        [],
        [None, " y", "n", "g", "ok"],
        [None, 1.5, "1", "a b ", True],
        [],
        [None, "n/a", 20, "None", "false"],
        [None, -1234.25, 3000, "나", True],
    ]
    file = workbook(tmp_path / "data.XLSX", Notes=[["Read me"]], Data=table, Empty=[])
    assert_frame_equal(read_table(file), CLEAN, check_exact=True)


def test_a_workbook_with_dates_wavelengths_and_a_note(tmp_path):
    day = datetime.datetime(2024, 1, 2)
    rows = [["day", 900, 902.5], [day, 0.125, 0.25], [day, 0.5, 0.75], [], ["Measured twice"]]
    with pytest.warns(PcrplsWarning, match="note from row 5"):
        frame = read_table(workbook(tmp_path / "data.xlsx", Data=rows))
    assert frame.to_dict("list") == {"day": [day, day], "900": [0.125, 0.5], "902.5": [0.25, 0.75]}


def test_stored_numbers_beside_typed_ones_keep_their_size(tmp_path):
    file = workbook(tmp_path / "data.xlsx", Data=[["x"], [1.234], ["2,5"]])
    assert read_table(file).x.tolist() == [1.234, 2.5]


def test_several_sheets_ask_for_one(tmp_path):
    file = workbook(tmp_path / "data.xlsx", Train=[["x", "y"], [1, 2]], Test=[["x", "y"], [3, 4]])
    with pytest.raises(PcrplsError, match=r"'Train', 'Test'.*sheet="):
        read_table(file)
    with pytest.raises(PcrplsError, match="no sheet 2"):
        read_table(file, sheet=2)
    assert [read_table(file, sheet=sheet).x[0] for sheet in ("test", 1, "1", 0)] == [3, 3, 3, 1]
