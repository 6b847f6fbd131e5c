from pathlib import Path

import numpy as np
import pytest

from pcrpls import PcrplsError, read_table
from tests.r_support import needs_r, run_r
from tests.support import assert_close, reference

FILES = Path(__file__).parent / "files"
X = np.sin(np.arange(1, 13)).reshape(2, 6).T


def from_lists(name):
    return read_table(FILES / "lists.RData", sheet=name)


def test_a_list_of_vectors_and_matrices_is_one_table():
    for table in read_table(FILES / "one_list.RData"), from_lists("cal"):
        assert list(table) == ["y", "X.1", "X.2"]
        assert_close(table, np.column_stack([np.arange(1, 7) / 2, X]), 1e-15)
    assert from_lists("named").to_dict("index") == {
        "r": {"class": "u", "NIR.900": 0.5, "NIR.902": 1.5},
        "s": {"class": "v", "NIR.900": 1, "NIR.902": 2},
    }


def test_a_data_frame_goes_before_the_lists_beside_it():
    assert list(from_lists(None)) == ["x"]


def test_a_path_reaches_a_part():
    assert_close(from_lists("cal$X"), X, 1e-15)
    assert from_lists("uneven$axis").to_dict("list") == {"axis": [900, 902]}
    for path in "uneven$more$`the frame`", 'uneven[["more"]][[1]]', "uneven$more$the frame":
        assert from_lists(path).x.tolist() == [1.5, 2.5]
    for path in "X", "$X", "uneven$X":
        assert_close(read_table(FILES / "uneven.rds", sheet=path), X, 1e-15)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("uneven", r"parts are 'uneven\$X', 'uneven\$axis', 'uneven\$more'"),
        ("uneven$more", r"'uneven\$more\[\[2\]\]'"),
        ("cal$x", r"Did you mean 'cal\$X'"),
        ("cal$X$a", "has no parts"),
        ("cal[[3]]", r"parts 'cal\$y', 'cal\$X'"),
        ("crossed", "same rows in different orders"),
    ],
)
def test_other_lists_name_their_parts(name, message):
    with pytest.raises(PcrplsError, match=message):
        from_lists(name)


def test_the_options_apply_to_a_table_from_r():
    file = FILES / "lists.RData"
    assert read_table(file, sheet="named", index="class").index.tolist() == ["u", "v"]
    assert_close(read_table(file, sheet="cal$X", transpose=True), X.T, 1e-15)
    turned = read_table(file, sheet="named$NIR", transpose=True)
    assert turned.to_dict("index") == {"900": {"r": 0.5, "s": 1}, "902": {"r": 1.5, "s": 2}}
    with pytest.raises(PcrplsError, match="skip and header are for text"):
        read_table(file, skip=1)


def test_codes_that_spss_declares_missing_are_missing():
    survey = read_table(FILES / "survey.rds")
    assert survey.iloc[:, 1:].isna().to_dict("list") == reference("r_files")["declared_missing"]
    assert survey.kept.tolist() == [1, 99, 2]
    assert (survey.code[2], survey.range[1], survey.text[1]) == (2, 3, "b")


def test_latin1_is_cp1252():
    assert read_table(FILES / "survey.rds").euro.tolist() == ["5 €", "“café”\x81", "a"]


def test_a_compiled_function_does_not_hide_the_table_beside_it():
    assert read_table(FILES / "nested_code.RData").x.tolist() == [1.5, 2.5]


def test_an_object_that_cannot_be_read_is_not_called_damage():
    with pytest.raises(PcrplsError, match=r"the file holds .*compiled function.*saveRDS"):
        read_table(FILES / "nested_code_ascii.RData")


@needs_r
def test_nor_does_a_reference_class_object(tmp_path):
    run_r(
        """Account <- setRefClass("Account", fields = list(sum = "numeric"))
        account <- Account$new(sum = 1)
        d <- data.frame(x = 1:2)
        save(Account, account, d, file = "all.RData")""",
        tmp_path,
    )
    assert read_table(tmp_path / "all.RData").x.tolist() == [1, 2]
