import zipfile

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pcrpls import PcrplsError, PcrplsWarning, ols, read_table


@pytest.fixture
def book(tmp_path):
    def written(rows, *merged, formats=()):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for cells in merged:
            workbook.active.merge_cells(cells)
        for cell, number_format in dict(formats).items():
            workbook.active[cell].number_format = number_format
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return written


def test_a_formula_with_no_stored_value_is_named(book):
    file = book([["x", "y"], [1, 2], [3, "=A3*2"], [4, "=A4*2"]])
    with pytest.warns(PcrplsWarning, match="formula in 'B3', 'B4'"):
        assert read_table(file).y.isna().tolist() == [False, True, True]


def test_one_with_a_value_is_read_even_if_that_is_empty_text(book, tmp_path):
    file = book([["x", "y"], [3, "=A2*2"], [4, '=""']])
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as target:
        for name in source.namelist():
            data = source.read(name).replace(b"<v></v>", b"<v/>").replace(b"<v />", b"<v/>")
            data = data.replace(b"<v/>", b"<v>6</v>", 1).replace(b'r="B3"', b'r="B3" t="str"')
            target.writestr(name, data)
    assert read_table(tmp_path / "new.xlsx").y.fillna(0).tolist() == [6, 0]


def test_a_value_merged_over_rows_is_in_each_row(book):
    rows = [["Trial"], [], ["g", "y", "x"], ["a", 5, 1], [None, None, 2], ["b", 7, 4], [None, 8, 3]]
    table = read_table(book(rows, "A1:C2", "A4:A5", "B4:B5", "A6:A7"))
    assert table.to_dict("list") == {"g": [*"aabb"], "y": [5, 5, 7, 8], "x": [1, 2, 4, 3]}


@pytest.mark.parametrize("header", [None, True])
@pytest.mark.parametrize("axis", [[900, 902], [900, 902, 904, 906, 908], ["900 nm", "902 nm"]])
@pytest.mark.parametrize("title", [[], [["Trial"], []]])
def test_a_header_of_two_merged_rows(book, axis, header, title):
    count, top = len(axis), len(title) + 1
    rows = [*title, ["y", "NIR"], [None, *axis], [87.5, *[0.1] * count], [88.5, *[0.3] * count]]
    file = book(rows, f"A{top}:A{top + 1}", f"B{top}:{'ABCDEF'[count]}{top}")
    table = read_table(file, header=header)
    assert list(table) == ["y", *(f"NIR.{value}" for value in axis)]
    assert table.y.to_dict() == {0: 87.5, 1: 88.5}


def test_a_group_of_columns_ends_where_its_merged_cell_does(book):
    rows = [["id", "chem", None, None], [None, "a", "b", "y"], ["s", 1, 2, 3], ["t", 5, 4, 2]]
    assert list(read_table(book(rows, "A1:A2", "B1:C1"))) == ["id", "chem.a", "chem.b", "y"]


def test_a_label_merged_over_the_first_rows_is_no_header(book):
    rows = [["g", "x", "y"], ["a", 1, 2], [None, 3, 1], [None, 2, 5], ["b", 4, 4]]
    assert read_table(book(rows, "A2:A4")).g.tolist() == [*"aaab"]


def test_the_options(book):
    rows = [["a", 1], [], ["id", "x"], ["007", 0.5], [7, 1.5], [7, 2.5]]
    file = book(rows, formats={"A6": "000"})
    table = read_table(file, skip=2, index="id")
    assert (table.index.tolist(), table.x.tolist()) == (["007", "7", "007"], [0.5, 1.5, 2.5])
    assert read_table(file, skip=3, header=False).V1.tolist() == [7, 7, 7]


def test_samples_in_columns(book):
    file = book([["nm", "s1", "s2"], ["g", "a", "b"], [900, 0.5, 1], [902.125, 0.25, 2]])
    expected = pd.DataFrame({"g": ["a", "b"], "900": [0.5, 1], "902.125": [0.25, 2]}, ["s1", "s2"])
    assert_frame_equal(read_table(file, transpose=True), expected)


def test_an_instruments_lines(book):
    rows = [["text"], [17]] * 20 + [[400 + k, k % 7 / 8] for k in range(15)]
    with pytest.warns(PcrplsWarning, match="row 41 .*named V1"):
        assert read_table(book(rows)).to_numpy().tolist() == rows[40:]


def test_a_stored_number_stands_for_the_one_level_that_spells_it(book):
    fit = ols("y ~ factor(g)", {"y": range(8), "g": ["1.1", "1.10", "02", "a"] * 2})
    assert read_table(book([["g"], ["1.10"], [2]]), like=fit).g.tolist() == ["1.10", "02"]
    with pytest.raises(PcrplsError, match=r"could be the level '1\.1' or '1\.10'"):
        read_table(book([["g"], [1.1]]), like=fit)
