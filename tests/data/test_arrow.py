import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pcrpls import PcrplsError, ols, read_table
from tests.support import assert_close

Y, X = [1.0, 3, 2, 6, 4], [1, 2, 3, 4, 6]
EXPECTED = np.polyfit(X, Y, 1)[::-1]
NUMBERS = [
    *(pl.Series(X, dtype=kind) for kind in (pl.Int128, pl.UInt128, pl.Float16, pl.Decimal(38, 2))),
    pl.Series([[x] for x in X], dtype=pl.List(pl.Int128)),
    pl.Series([[x] for x in X], dtype=pl.Array(pl.Int128, 1)),
    pl.Series(X, dtype=pl.Object),
    pa.array(map(decimal.Decimal, X), pa.decimal256(50, 2)),
    pa.array(np.float16(X)),
    pa.array([[x] for x in X], pa.list_view(pa.int64())),
    pa.RunEndEncodedArray.from_arrays([1, 2, 3, 4, 5], X),
]
OTHERS = [
    pl.Series([{"a": x} for x in X], dtype=pl.Struct({"a": pl.Int128})),
    pl.Series([b"\xff", b"a"] * 2 + [b"a"]),
    pl.Series([datetime.time(x % 2) for x in X]),
    pl.Series([None] * 5),
    pl.Series([[[x]] for x in X]),
    pa.array([[("a", x)] for x in X], pa.map_(pa.string(), pa.int8())),
    pa.array([(x % 2, 1, 1) for x in X], pa.month_day_nano_interval()),
    pa.array([x % 2 for x in X], pa.time64("ns")),
    pa.UnionArray.from_sparse(pa.array([0] * 5, pa.int8()), [pa.array(X)]),
]


def table_with(column):
    make = pl.DataFrame if isinstance(column, pl.Series) else pa.table
    return make({"y": Y, "x": X, "odd": column})


def kind_of(column):
    return str(column.dtype if isinstance(column, pl.Series) else column.type)


@pytest.mark.parametrize("column", NUMBERS, ids=kind_of)
def test_numbers_of_any_type_are_numbers(column):
    assert_close(ols("y ~ odd", table_with(column)).params, EXPECTED)


@pytest.mark.parametrize("column", NUMBERS[:6], ids=kind_of)
def test_so_they_are_in_a_dict_and_in_env(column):
    assert_close(ols("y ~ odd", {"y": Y, "odd": column}).params, EXPECTED)
    assert_close(ols("y ~ odd", {"y": Y}, env={"odd": column}).params, EXPECTED)


@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
@pytest.mark.parametrize("column", OTHERS, ids=kind_of)
def test_any_other_type_is_no_obstacle_and_gives_no_raw_error(column):
    assert_close(ols("y ~ x", table_with(column)).params, EXPECTED)
    try:
        assert ols("y ~ odd", table_with(column)).nobs == 5
    except PcrplsError as error:
        assert "odd" in str(error)  # noqa: PT017


def test_128_bits_in_parquet_get_advice(tmp_path):
    table_with(NUMBERS[0]).write_parquet(tmp_path / "wide.parquet")
    with pytest.raises(PcrplsError, match="Int128 columns as Int64"):
        read_table(tmp_path / "wide.parquet")


@pytest.mark.parametrize(
    ("kind", "names"), [(pl.Categorical, "gb gc"), (pl.Enum([*"cab"]), "g.L g.Q")]
)
def test_categories_of_polars_come_through_parquet_as_in_memory(kind, names, tmp_path):
    table = pl.DataFrame({"y": Y, "g": pl.Series([*"bcabc"], dtype=kind)})
    table.write_parquet(tmp_path / "g.parquet")
    params = ols("y ~ g", read_table(tmp_path / "g.parquet")).params
    pd.testing.assert_series_equal(params, ols("y ~ g", table).params)
    assert list(params.index[1:]) == names.split()
