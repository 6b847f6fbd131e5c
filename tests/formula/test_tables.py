import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

from pcrpls import PcrplsError, PcrplsWarning, model_matrix, ols, pcr
from pcrpls.data.table import as_table
from pcrpls.formula.build import build_frame
from tests.support import assert_close

rng = np.random.default_rng(2)
N = 40
DATA = pd.DataFrame(
    {
        "y": rng.normal(size=N),
        "x": np.where(np.arange(N) == 3, np.nan, rng.normal(size=N).round(3)),
        "k": rng.integers(0, 100, N),
        "g": [None if i == 5 else "aBbA"[i % 4] for i in range(N)],
        "t": rng.random(N) > 0.5,
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, N), "D"),
    }
)
FORMULA = "y ~ . + I(k^2)"
FORMS = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda d: d.astype(object),
    "objects with NA": lambda d: d.convert_dtypes().astype(object),
    "small integers": lambda d: d.astype({"k": "int8"}),
    "sparse": lambda d: d.astype({"x": "Sparse[float]"}),
    "decimals": lambda d: d.assign(k=[Decimal(int(k)) for k in d.k]),
    "dates": lambda d: d.assign(day=d.day.dt.date),
    "periods": lambda d: d.assign(day=d.day.dt.to_period("D")),
    "categorical": lambda d: d.assign(g=pd.Categorical(d.g, [*"aAbBz"])),
    "dict": lambda d: {name: column.to_numpy() for name, column in d.items()},
    "lists": lambda d: d.to_dict("list"),
    "polars": polars.from_pandas,
    "pyarrow": pyarrow.Table.from_pandas,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_table_gives_the_same_fit(form):
    plain, data = ols(FORMULA, DATA), FORMS[form](DATA)
    fit = ols(FORMULA, data)
    names = "(Intercept) x k gA gb gB tTRUE day I(k^2)".split()
    assert fit.params.index.tolist() == names
    assert_close(fit.params, plain.params, 1e-12)
    assert_close(plain.predict(data), plain.predict(DATA), 1e-13)
    assert plain.predict(data).isna().to_numpy().nonzero()[0].tolist() == [3, 5]


def test_labels_that_are_not_text():
    data = pd.DataFrame(rng.normal(size=(5, 4)), columns=["y", 900, 902.5, 904.0])
    assert model_matrix("y ~ .", data).columns[1:].tolist() == ["`900`", "`902.5`", "`904`"]
    assert model_matrix("y ~ . - `902.5`", data).shape == (5, 3)
    assert model_matrix("~ आयु", {"आयु": [1, 2]}).shape == (2, 2)


def test_dates_keep_their_training_unit():
    assert model_matrix("~ d", {"d": [datetime.date(1970, 1, 11)]}).d.item() == 10
    timed = DATA.assign(day=DATA.day + pd.Timedelta(hours=12))
    for train, new in (DATA, timed), (timed, DATA):
        seconds = ols("y ~ s", train.assign(s=train.day.astype("datetime64[s]").astype(int)))
        expected = seconds.predict({"s": new.day.astype("datetime64[s]").astype(int)})
        assert_close(ols("y ~ day", train).predict(new), expected, 1e-9)
    fit = ols("y ~ I(day - min(day))", DATA)
    assert_close(fit.predict({"day": DATA.day.astype(str)}), fit.fittedvalues, 1e-12)


def test_new_data_may_differ_in_form():
    fit = ols("y ~ x + g + factor(k %% 2) + t", DATA)
    expected = fit.predict(DATA)
    shuffled = DATA.assign(g=pd.Categorical(DATA.g, [*"zBbAa"]), k=DATA.k * 1.0, t=DATA.t * 1)
    assert_close(fit.predict(shuffled.iloc[:, ::-1]), expected, 1e-14)
    for one in DATA.iloc[7], DATA.iloc[[7]], DATA.iloc[7].to_dict():
        assert_close(fit.predict(one), expected[7], 1e-14)
    assert fit.predict(DATA[:0]).empty
    assert fit.predict(DATA[:1].assign(g=np.nan)).isna().all()
    with pytest.raises(PcrplsError, match="column 'x' holds '1,5' in row 0"):
        fit.predict(DATA.assign(x="1,5"))
    with pytest.raises(PcrplsError, match=r"no column named 'x'\. Did you mean 'X'"):
        fit.predict(DATA.rename(columns={"x": "X"}))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"{k},5" for k in range(N)], "'v' looks like numbers but is text, as '0,5' in row 0"),
        ([*map(str, range(N - 1)), "n/a"], "as 'n/a' in row 39"),
        ([*np.arange(N - 1.0), "n/a"], "as 'n/a' in row 39"),
        ([f"id{k}" for k in range(N)], "'v' has 38 different labels in 38 rows, such as 'id0'"),
        (pd.Categorical([f"id{k}" for k in range(N)]), "looks like an identifier"),
    ],
)
def test_text_never_silently_becomes_many_dummies(column, message):
    data = DATA.assign(v=column)
    with pytest.raises(PcrplsError, match=message):
        pcr("y ~ .", data)
    assert pcr("y ~ . - v", data).nobs == 38
    assert model_matrix("y ~ factor(v)", data).shape == (N, N)


def test_a_few_numeric_labels_are_a_factor():
    assert model_matrix("~ v", {"v": ["1", "2", "3"] * 5}).shape == (15, 3)
    with pytest.warns(PcrplsWarning, match="looks like numbers"):
        model_matrix("~ v", {"v": ["0,5", "1", "2"] * 5})


def test_saved_row_names_are_not_a_predictor():
    data = DATA.rename_axis("Unnamed: 0").reset_index()
    with pytest.raises(PcrplsError, match="looks like saved row names"):
        ols("y ~ .", data)
    assert_close(ols("y ~ . - `Unnamed: 0`", data).params, ols("y ~ .", DATA).params)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"y": [1, 2, 3], "x": [1, 2]}, "'x' has 2 rows, but 'y' has 3"),
        ({"y": pd.Series([1, 2]), "x": pd.Series([1, 2], [1, 0])}, "different row labels"),
        ({"y": [1, 2], "x": [[1, 2], [3]]}, "not all of one length"),
        ({"y": [1, 2], "x": [1j, 2]}, "neither real numbers nor text"),
        (pd.DataFrame(np.eye(3), columns=[*"yxx"]), "several columns named 'x'"),
        (np.eye(3), "not numpy.ndarray"),
        ("file.csv", "read_table"),
        (DATA[:0], "no rows"),
    ],
)
def test_tables_that_cannot_be_used(data, message):
    with pytest.raises(PcrplsError, match=message):
        ols("y ~ .", data)


def test_the_fit_and_the_users_table_leave_each_other_alone():
    arrays = {"y": rng.normal(size=9), "X": rng.normal(size=(9, 3))}
    frame = pd.DataFrame(rng.normal(size=(9, 4)), columns=[*"yabc"])
    before = frame.copy(), arrays["X"].copy()
    fits = [pcr("y ~ .", data, scale=True, validation="LOO") for data in (frame, arrays)]
    fitted = [fit.fittedvalues for fit in fits]
    pd.testing.assert_frame_equal(frame, before[0])
    np.testing.assert_array_equal(arrays["X"], before[1])
    frame.iloc[:, :], arrays["X"][:] = 0.0, 0.0
    for fit, expected in zip(fits, fitted, strict=True):
        pd.testing.assert_series_equal(fit.fittedvalues, expected)


def test_a_polars_categorical_has_the_levels_of_text_in_whatever_order_they_came():
    table = polars.DataFrame({"g": ["zz", "mm", "aa"] * 2}, {"g": polars.Categorical})
    assert model_matrix("~ g", table).columns.tolist() == ["(Intercept)", "gmm", "gzz"]


@pytest.mark.parametrize("entry", [{1, 2, 3}, {2: 1.0, 1: 5.0, 7: 3.0}, iter([1, 2, 3])])
def test_an_entry_with_no_positions_is_refused(entry):
    with pytest.raises(PcrplsError, match="'x' must be a list or a dense array"):
        ols("y ~ x", {"y": [1, 2, 4], "x": entry})


def test_a_spreadsheets_serial_number_is_not_taken_for_a_date():
    fit = ols("y ~ day", {"y": [1, 2, 3], "day": pd.date_range("2024-01-01", periods=3)})
    assert_close(fit.predict({"day": ["2024-01-05", None]}), [5, np.nan])
    with pytest.raises(PcrplsError, match="'day' held dates in training"):
        fit.predict({"day": [45296]})


def test_only_pandas_2_needs_a_copy_of_the_frame():
    frame = pd.DataFrame(rng.normal(size=(9, 2)), columns=[*"ab"])
    is_shared = np.shares_memory(as_table(frame).numbers(["a", "b"]), frame.to_numpy())
    assert is_shared == (not pd.__version__.startswith("2."))


@pytest.mark.parametrize(
    "right", [".", ". - c", "c + .", ". - b + b", ". + a:d", "(. - a) + log(e)", ". - (. - d)"]
)
def test_the_dot_is_its_columns_written_out(right):
    numbers = np.random.default_rng(0).uniform(1, 2, (9, 8))
    data = pd.DataFrame(numbers, columns=["a", "b", "y", "c", "d", "e", "if", "9 m"])
    data.insert(5, "g", list("uvw") * 3)
    data.loc[4, "d"] = np.nan
    written = right.replace(".", "(a + b + c + d + g + e + `if` + `9 m`)")
    ours, expected = (build_frame(f"y ~ {side}", data) for side in (right, written))
    assert ours.design.columns == expected.design.columns
    assert ours.design.parts == expected.design.parts
    assert np.array_equal(ours.x, expected.x)
