import gzip
import sys
from pathlib import Path

import numpy as np
import pytest

from pcrpls import PcrplsError
from pcrpls.data.r.objects import read_objects, write_objects
from pcrpls.data.r.values import RCall, ROpaque, RSymbol, r_call, r_value
from tests.support import assert_close, reference

FILES = Path(__file__).parent / "files"


def read(path):
    (value,) = read_objects(FILES / path).values()
    return value


def test_a_fit_made_inside_a_function_is_read_with_its_terms_and_environment():
    fit = read("mvr.rds")
    coefficients, terms = fit.get("coefficients"), fit.get("terms")
    assert fit.classes == ["mvr"]
    assert_close(coefficients.array, reference("r_files")["mvr_coefficients"], 1e-15)
    assert coefficients.dimnames[1:] == [["y"], ["1 comps", "2 comps"]]
    assert terms.function.name == "~"
    assert terms.strings("term.labels") == ["poly(x1, 2)", "log(x2)"]
    _, poly = terms.attributes["predvars"].arguments[1]
    assert dict(poly.arguments)["coefs"].names == ["alpha", "norm2"]
    variables = terms.attributes[".Environment"].variables
    assert variables["unused"].kind == "promise"
    assert variables["fit"].get("terms").attributes[".Environment"].variables is variables


def test_a_spline_is_read():
    assert read("spline.rds").get("df").values[0] == reference("r_files")["spline_df"]


def test_compact_vectors_are_expanded_as_r_expands_them():
    compact = read("compact.rds")
    assert {name: compact.get(name).values.tolist() for name in compact.names} == {
        "falling": [5, 4, 3, 2, 1],
        "real": [2, 3, 4],
        "sorted": [1, 2.5],
        **reference("r_files")["compact"],
    }


def test_functions_are_left_unread():
    objects = read_objects(FILES / "workspace.RData")
    assert objects["compiled"].kind == "function"
    assert objects["bytes"].values.tolist() == [1, 2, 3]


def test_a_formula_of_3000_terms_is_read_and_written(tmp_path):
    limit = sys.getrecursionlimit()
    write_objects({"f": read("long_formula.rds")}, tmp_path / "f.rds")
    _, side = read(tmp_path / "f.rds").arguments[1]
    names = []
    while isinstance(side, RCall):
        (_, side), (_, last) = side.arguments
        names.append(last.name)
    assert [side.name, *reversed(names)] == [f"x{j}" for j in range(1, 3001)]
    assert sys.getrecursionlimit() == limit


def test_built_values_come_back(tmp_path):
    matrix = r_value(np.arange(6.0).reshape(2, 3), {"dimnames": [None, ["a", "b", "나"]]})
    call = r_call("[", RSymbol("x"), RSymbol(""), 2**40, drop=False)
    write_objects({"both": r_value({"m": matrix, "call": call}), "none": None}, tmp_path / "a.rda")
    both, none = read_objects(tmp_path / "a.rda").values()
    assert none is None
    assert both.get("m").array.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert both.get("m").dimnames == [[], ["a", "b", "나"]]
    (_, x), (_, empty), (_, large), (name, drop) = both.get("call").arguments
    assert (x.name, empty.name, large.values[0], name, drop.values[0]) == (
        "x",
        "",
        2**40,
        "drop",
        False,
    )


@pytest.mark.parametrize(
    "name", ["uncompressed.rds", "every_type.rds", "xz.RData", "bzip2_version2.rda"]
)
def test_a_file_cut_short_anywhere_is_refused(name, tmp_path):
    data = (FILES / name).read_bytes()
    for size in [*range(0, len(data), 23), len(data) - 1]:
        (tmp_path / name).write_bytes(data[:size])
        with pytest.raises(PcrplsError, match=r"cut short|not a file that R"):
            read_objects(tmp_path / name)


def test_a_vector_that_the_file_cuts_short_is_not_returned(tmp_path):
    write_objects({"x": r_value(np.arange(9.0))}, tmp_path / "x.rds")
    (tmp_path / "x.rds").write_bytes(gzip.decompress((tmp_path / "x.rds").read_bytes())[:-8])
    with pytest.raises(PcrplsError, match="cut short"):
        read_objects(tmp_path / "x.rds")


@pytest.mark.parametrize(
    ("objects", "name", "message"),
    [
        ({"f": ROpaque("function")}, "old.rds", "function cannot be written"),
        ({"x": r_value("a\0b")}, "old.rds", "cannot hold"),
        ({"a": None, "b": None}, "old.rds", "one object"),
        ({"a": None}, "old.txt", "must end in"),
        ({"a": None}, "absent/old.rds", "cannot write"),
    ],
)
def test_a_failed_write_leaves_the_earlier_file(objects, name, message, tmp_path):
    (tmp_path / "old.rds").write_text("earlier")
    with pytest.raises(PcrplsError, match=message):
        write_objects(objects, tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
