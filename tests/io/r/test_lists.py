"""Tables and models that stand inside R's lists."""

import pytest

from pcrpls import PcrplsError, PcrplsWarning, read_r, read_table
from pcrpls.data.r.objects import read_objects, write_objects
from pcrpls.data.r.values import r_value
from tests.support import ROOT, assert_close

FILES = ROOT / "tests" / "data" / "r" / "files"


@pytest.mark.parametrize(
    ("file", "name", "columns"),
    [
        ("one_list.RData", None, ["y", "X.1", "X.2"]),
        ("lists.RData", "cal", ["y", "X.1", "X.2"]),
        ("lists.RData", "cal$X", ["V1", "V2"]),
        ("lists.RData", None, ["x"]),
        ("uneven.rds", "axis", ["axis"]),
        ("workspace.RData", "shapes$named", ["900 nm", "902 nm"]),
    ],
)
def test_a_list_or_its_part_is_a_table(file, name, columns):
    table = read_r(FILES / file, name)
    assert list(table) == columns
    assert table.equals(read_table(FILES / file, sheet=name))


def test_another_list_names_its_parts():
    with pytest.raises(PcrplsError, match=r"'uneven\$axis'.*name='uneven\$X'"):
        read_r(FILES / "uneven.rds")


def test_the_model_of_carets_train_lacks_its_preprocessing(tmp_path):
    """caret adds these entries to the mvr, and keeps its preProcess in the list around it."""
    mvr, file = read_objects(FILES / "mvr.rds")["mvr"], tmp_path / "caret.RData"
    entries = dict(zip(mvr.names, mvr.values, strict=True))
    model = r_value(entries | {"xNames": ["x1", "x2"], "tuneValue": 2}, {"class": "mvr"})
    trains = {
        name: r_value({"finalModel": model, "preProcess": steps}, {"class": "train"})
        for name, steps in {"scaled": {"method": "scale"}, "plain": None}.items()
    }
    write_objects({"model": model, **trains}, file)
    for name in "model", "scaled$finalModel":
        with pytest.warns(PcrplsWarning, match="caret's preprocessing is not in it"):
            read_r(file, name)
    assert_close(read_r(file, "plain$finalModel").params, read_r(FILES / "mvr.rds").params)
    with pytest.raises(PcrplsError, match=r"name='plain\$finalModel'"):
        read_r(file, "plain")
