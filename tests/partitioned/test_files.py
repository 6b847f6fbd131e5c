import datetime
import decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from pcrpls import PcrplsError, PcrplsWarning, ols, plsr
from pcrpls.data.options import ReadOptions
from pcrpls.partitioned import files
from pcrpls.partitioned.files import read_partitioned
from tests.support import assert_close

rng = np.random.default_rng(6)
DATA = pd.DataFrame(rng.normal(size=(60, 2)), columns=["y", "x"]).assign(
    g=["a", "b/c", "d e"] * 20, year=[2023, 2024] * 30
)
each_format = pytest.mark.parametrize("suffix", ["csv", "parquet"])


def written(folder, parts, suffix):
    for k, part in enumerate(parts):
        getattr(part, f"to_{suffix}")(folder / f"{k}.{suffix}", index=False)
    return read_partitioned(str(folder))


def assert_same_fit(parts, table):
    ours, expected = (ols("y ~ .", data).params for data in (parts, table))
    assert ours.index.equals(expected.index)
    assert_close(ours, expected)


@pytest.mark.parametrize("pattern", ["", "*/*/*.parquet"])
def test_folders_named_for_values_give_columns(tmp_path, pattern):
    table = DATA.astype({"g": "category"})
    table.to_parquet(tmp_path, partition_cols=["g", "year"], index=False)
    assert_same_fit(read_partitioned(str(tmp_path / pattern)), DATA)


def test_so_do_those_of_text_files_and_hidden_ones_are_passed_over(tmp_path):
    for name, rows in ("year=2023", DATA[::2]), ("year=2024", DATA[1::2]), ("_temporary", DATA):
        (tmp_path / name).mkdir()
        rows.drop(columns="year").to_csv(tmp_path / name / "part.csv", index=False)
    assert_same_fit(read_partitioned(str(tmp_path)), DATA)


@each_format
def test_the_first_files_may_say_nothing_of_a_columns_type(tmp_path, suffix):
    table = DATA.assign(g=DATA.g.mask(DATA.index < 10))
    (tmp_path / f"9.{suffix}").touch()
    with pytest.warns(PcrplsWarning, match="empty files are passed over"):
        parts = written(tmp_path, [table[:0], table[:10].assign(g=np.nan), table[10:]], suffix)
    assert_same_fit(parts, table)


def test_a_large_parquet_file_is_split(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PARTITION_BYTES", 20 * 4 * 8)
    DATA.to_parquet(tmp_path / "all.parquet", row_group_size=10)
    parts = read_partitioned(str(tmp_path))
    assert parts.map_partitions(len).compute().tolist() == [20, 20, 20]
    assert_same_fit(parts, DATA)


def test_fold_labels_may_be_numbers_in_one_file_alone(tmp_path):
    table = DATA.assign(fold=["1", "2"] * 15 + ["1", "u", "v"] * 10)
    parts = written(tmp_path, [table[:30], table[30:]], "csv")
    ours, expected = (plsr("y ~ .", data, segments="fold").cv.rmsep for data in (parts, table))
    assert_close(ours, expected)


@each_format
def test_an_error_names_the_file(tmp_path, suffix):
    for odd, message in (DATA.assign(x="?!"), "column 'x' holds"), (DATA[["y"]], "differ in the"):
        with pytest.raises(PcrplsError, match=rf"1\.{suffix}.*{message}"):
            ols("y ~ x", written(tmp_path, [DATA, odd], suffix))


def test_a_broken_parquet_file_is_named(tmp_path):
    (tmp_path / "cut.parquet").write_text("y,x\n1,2\n")
    with pytest.raises(PcrplsError, match=r"cut\.parquet is not a readable Parquet"):
        written(tmp_path, [DATA], "parquet")


def test_every_compression_is_read_and_other_files_are_named(tmp_path):
    for k, suffix in enumerate(["gz", "bz2", "xz"]):
        DATA[20 * k : 20 * k + 20].to_csv(tmp_path / f"{k}.csv.{suffix}", index=False)
    for name in "_SUCCESS", ".0.crc", "more.xlsx", "_draft.csv":
        (tmp_path / name).write_text("x")
    with pytest.warns(PcrplsWarning, match=r"passed over: '_draft\.csv', 'more\.xlsx'\."):
        parts = read_partitioned(str(tmp_path))
    assert_same_fit(parts, DATA)


@pytest.mark.parametrize(
    "column",
    [
        [datetime.date(2024, 1 + k % 12, 1 + k % 7) for k in range(60)],
        [decimal.Decimal(k % 9) / 4 for k in range(60)],
        [[k % 7, k % 5 / 2] for k in range(60)],
    ],
    ids=["date", "decimal", "list"],
)
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ odd"])
def test_a_column_of_objects_is_as_from_one_file(tmp_path, column, formula):
    table = DATA.assign(odd=column)
    parts = written(tmp_path, [table[:30], table[30:]], "parquet")
    ours, expected = ols(formula, parts), ols(formula, table)
    assert ours.params.index.equals(expected.params.index)
    assert_close(ours.params, expected.params)
    assert_close(ours.predict(parts).compute(), expected.predict(table))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + g"])
def test_a_categorized_frame(formula):
    parts = dd.from_pandas(DATA, 2).categorize(["g"])
    fit = ols(formula, parts)
    assert_close(fit.params, ols(formula, parts.compute()).params)
    assert_close(fit.predict(parts).compute(), fit.predict(DATA))


@pytest.mark.parametrize("levels", [["b", "C", "a"], [10.5, 2.5, 3.0]])
def test_unknown_categories_have_the_baseline_that_they_have_in_memory(levels):
    table = DATA.assign(g=np.repeat(levels, 20))
    kinds = {"g": "category"}
    assert_same_fit(dd.from_pandas(table, 4).astype(kinds), table.astype(kinds))


def test_so_has_a_categorical_of_polars(tmp_path):
    table = pl.from_pandas(DATA[::-1]).cast({"g": pl.Categorical})
    table[:30].write_parquet(tmp_path / "0.parquet")
    table[30:].write_parquet(tmp_path / "1.parquet")
    assert_same_fit(read_partitioned(str(tmp_path)), table)


@each_format
@pytest.mark.parametrize("index", ["id", 4])
def test_a_column_as_the_index(tmp_path, suffix, index):
    table = DATA.assign(id=[f"{k // 2:03}" for k in range(60)])
    written(tmp_path, [table[:30], table[30:]], suffix)
    parts = read_partitioned(str(tmp_path), ReadOptions(index=index))
    assert_same_fit(parts, DATA)
    assert ols("y ~ x", parts).predict(parts).compute().index.tolist() == table.id.tolist()


def test_files_with_samples_in_columns(tmp_path):
    for k in 0, 30:
        text = DATA[k : k + 30].T.to_csv(header=False)
        (tmp_path / f"{k}.csv").write_text(f"1,2\n{text}")
    options = ReadOptions(skip=1, header=False, transpose=True)
    assert_same_fit(read_partitioned(str(tmp_path), options), DATA)
