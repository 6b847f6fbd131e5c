import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pcrpls import PcrplsError, PcrplsWarning, datasets, read_table
from pcrpls.data.r.frames import frame_to_r
from pcrpls.data.r.objects import read_objects, write_objects
from tests.r_support import needs_r, run_r

FILES = Path(__file__).parent / "files"
SEOUL = ZoneInfo("Asia/Seoul")


def times(*texts):
    return pd.DatetimeIndex(texts, dtype="datetime64[us]")


# The frame that validation/scripts/r_files.R types out in R.
EVERY_TYPE = pd.DataFrame(
    {
        "double": [0.1, np.nan, -np.inf],
        "integer": pd.array([1, None, -3]),
        "whole": [3, 2, 1],
        "logical": pd.array([True, None, False]),
        "text": ["가나", None, "NA"],
        "latin": ["café", "", "b"],
        "factor": pd.Categorical(["b", None, "a"], ["b", "unused", "a"]),
        "ordered": pd.Categorical(["low", "high", None], ["low", "high"], ordered=True),
        "date": times("2024-02-29", None, "1900-01-01"),
        "utc": times("2024-01-02 03:04:05.25", None, "1969-12-31 23:59:59"),
        "seoul": times("2024-01-02 03:04:05", None, "2000-06-01").tz_localize(SEOUL),
    },
    ["one", "둘", "three"],
)


def from_workspace(name):
    return read_table(FILES / "workspace.RData", sheet=name)


def round_trip(frame, folder, matrices=()):
    write_objects({"frame": frame_to_r(frame, matrices)}, folder / "frame.RData")
    return read_table(folder / "frame.RData")


@pytest.mark.parametrize(
    "name", ["every_type.rds", "uncompressed.rds", "ascii.rds", "xz.RData", "bzip2_version2.rda"]
)
def test_every_type_in_every_format(name):
    assert_frame_equal(read_table(FILES / name), EVERY_TYPE, check_exact=True)


def test_matrix_columns_are_flattened_as_r_flattens_them():
    assert_frame_equal(from_workspace("oliveoil"), datasets.load("oliveoil").rename_axis(None))
    assert from_workspace("shapes").to_dict("list") == {
        "days": [1.5, 2],
        "named.900 nm": [0.5, 1],
        "named.902 nm": [1.5, 2],
        "bare.1": [1, None],
        "bare.2": [3, 4],
        "scaled": [-1, 1],
        "inner.a": [1, 2],
        "inner.b": ["x", "y"],
    }


def test_tibbles_matrices_subsets_and_empty_frames():
    assert_frame_equal(from_workspace("tibble"), pd.DataFrame({"x": [1.5, 2.5]}))
    assert from_workspace("plain_matrix").loc["s"].to_dict() == {"V1": 1, "V2": 2}
    assert from_workspace("rows_kept").y.to_dict() == {9: 93.1, 2: 74.3, 5: 95.9}
    assert from_workspace("no_rows").shape == (0, 5)


def test_a_list_column_is_left_out_with_a_warning():
    with pytest.warns(PcrplsWarning, match="'l' is left out"):
        assert list(from_workspace("with_list")) == ["x"]


def test_a_file_must_hold_one_table_or_be_told_which():
    with pytest.raises(PcrplsError, match=r"several tables.*sheet='shapes'"):
        read_table(FILES / "workspace.RData")
    with pytest.raises(PcrplsError, match="no data frame or matrix, only 'mvr'"):
        read_table(FILES / "mvr.rds")


@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(0)])
def test_every_type_comes_back(rows, tmp_path):
    frame = EVERY_TYPE[rows]
    back = round_trip(frame, tmp_path)
    assert list(back) == list(frame)
    assert back.to_numpy().astype(str).tolist() == frame.to_numpy().astype(str).tolist()


def test_blocks_are_written_as_matrix_columns(tmp_path):
    gasoline = datasets.load("gasoline")
    assert frame_to_r(gasoline, ["NIR"]).get("NIR").array.shape == (60, 401)
    assert_frame_equal(round_trip(gasoline, tmp_path, ["NIR"]), gasoline, check_exact=True)
    levels = pd.DataFrame([[1.0, 2, 3]], columns=[["y", "X", "X"], ["", "a", "b"]])
    assert frame_to_r(levels).names == ["y", "X"]


def test_other_dtypes_take_rs_nearest_type(tmp_path):
    frame = pd.DataFrame(
        {
            900: [2**40, -(2**31)],
            "arrow": pd.array([1.5, None], dtype="float64[pyarrow]"),
            "objects": pd.Series([1, 2.5], dtype=object),
            "day": [datetime.date(2024, 1, 2), None],
            "span": pd.to_timedelta(["90s", "1h"]),
            "codes": pd.Categorical([10, 2]),
        }
    )
    assert round_trip(frame, tmp_path).iloc[0].to_dict() == {
        "900": 2**40,
        "arrow": 1.5,
        "objects": 1,
        "day": pd.Timestamp("2024-01-02"),
        "span": 90,
        "codes": "10",
    }
    with pytest.raises(PcrplsError, match="'x' holds lists"):
        frame_to_r(pd.DataFrame({"x": [[1], [2]]}))


@needs_r
def test_r_finds_what_is_written_identical_to_its_own(tmp_path):
    objects = {
        "every": frame_to_r(EVERY_TYPE),
        "oil": frame_to_r(datasets.load("oliveoil"), ["chemical", "sensory"]),
        "hitters": frame_to_r(datasets.load("Hitters")),
        "credit": frame_to_r(datasets.load("Credit")),
        **read_objects(FILES / "mvr.rds"),
        **read_objects(FILES / "spline.rds"),
    }
    write_objects(objects, tmp_path / "ours.RData")
    script = """
        load("ours.RData"); setwd(commandArgs(TRUE)); library(pls)
        new <- MASS::cement[1:3, ]
        rownames(oil$chemical) <- rownames(oil$sensory) <- rownames(oil)
        stopifnot(
          identical(every, readRDS("every_type.rds")), identical(oil, oliveoil),
          identical(hitters, ISLR2::Hitters), identical(credit, ISLR2::Credit),
          identical(predict(mvr, new), predict(readRDS("mvr.rds"), new)),
          identical(spline, readRDS("spline.rds"))
        )
    """
    run_r(script, tmp_path, FILES)
