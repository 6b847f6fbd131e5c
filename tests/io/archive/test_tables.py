"""Every kind of row label and column comes back."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from pcrpls import load, ols, plsr, save
from pcrpls.io.archive.labels import INDEX
from tests.io.archive.cases import cement
from tests.io.archive.sameness import assert_same_data, sayings

DAYS = pd.date_range("2024-03-25", periods=13, name="day")
LETTERS = list("abcdefghijklm")
INDEXES = [
    pd.RangeIndex(40, 1, -3),
    pd.Index(np.arange(13, dtype="uint8") ** 2, name=("a", 1)),
    pd.Index([np.nan, np.inf, *np.arange(11) / 3]),
    pd.Index([True, False] * 6 + [True]),
    pd.Index([None, *range(12)], dtype="Int32"),
    pd.Index([None, "", "é\n\"'", "$array", *LETTERS[4:]], name="sample"),
    pd.Index([None, *LETTERS[1:]], dtype="string"),
    pd.Index(LETTERS, dtype=object),
    pd.Index([1, "a", 2.5, None, (1, "b"), True, 2**70, b"x", *LETTERS[8:]], dtype=object),
    pd.Index([Decimal("1.10"), uuid.UUID(int=5), dt.time(9), DAYS[0], *LETTERS[4:]]),
    pd.Index(DAYS.date),
    DAYS,
    DAYS.as_unit("ns").insert(0, pd.NaT)[:13],
    DAYS.tz_localize("Europe/Oslo"),
    DAYS.tz_localize("UTC"),
    DAYS.tz_localize(dt.timezone(dt.timedelta(hours=-3.5))),
    DAYS - DAYS[3],
    pd.period_range("2020Q1", periods=13, freq="Q-MAR"),
    pd.interval_range(0, 13, closed="left"),
    pd.CategoricalIndex([None, *"ba" * 6], ["b", "c", "a"], ordered=True),
    pd.MultiIndex.from_arrays([[None, *"ab" * 6], DAYS, range(13)], names=["site", "day", None]),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: str(index.dtype))
@pytest.mark.parametrize("keywords", [{}, {"subset": "x3 > 5", "na_action": "exclude"}])
def test_row_labels(index, keywords, tmp_path):
    table = cement().assign(y=lambda table: table["y"].mask(table.index == 2)).set_axis(index)
    fit = ols("y ~ x1 + kiln", table, **keywords)
    save(fit, tmp_path / "fit")
    resid = load(tmp_path / "fit").resid
    pd.testing.assert_series_equal(resid, fit.resid, check_index_type=True, check_exact=True)


@pytest.mark.parametrize(
    ("index", "labels"),
    [
        (pd.Index(range(13), dtype="int64[pyarrow]"), list(range(13))),
        (pd.Index(np.arange(13) * 1j), [str(k * 1j) for k in range(13)]),
        (pd.bdate_range("2024-01-01", periods=13, freq="C", holidays=["2024-01-03"]), None),
    ],
)
def test_labels_whose_type_is_not_kept(index, labels, tmp_path):
    save(ols("y ~ x1", cement().set_axis(index)), tmp_path / "fit")
    assert load(tmp_path / "fit").resid.index.tolist() == (labels or index.tolist())


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@given(st.lists(st.recursive(SCALARS | st.dates(), lambda inner: st.tuples(inner, inner))))
def test_any_plain_labels(labels):
    index = pd.Index(np.fromiter(labels, object), dtype=object)
    assert repr(INDEX.read(INDEX.write(index), {}).tolist()) == repr(labels)


def test_every_kind_of_column(tmp_path):
    random = np.random.default_rng(1)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, 40), "D")
    table = {
        "y": random.normal(size=40),
        "$array": pd.array([None, *random.integers(0, 9, 39)], "Int64"),
        "flag": pd.array([True, None, *(random.random(38) > 0.5)], "boolean"),
        "text": [*random.choice(["é", 'a "b"', "`"], 39), None],
        "grade": pd.Categorical(random.choice(list("lmh"), 40), list("lmhx"), ordered=True),
        "group": pd.Categorical(random.integers(1, 4, 40)),
        "day": days.insert(5, pd.NaT)[:40],
        "moment": (days + pd.to_timedelta(random.integers(1, 9999, 40), "s")).tz_localize("CET"),
        "wait": pd.to_timedelta(random.integers(0, 50, 40), "D"),
        "matrix": random.normal(size=(40, 3)),
        "labelled": pd.DataFrame(random.normal(size=(40, 2)), columns=["900 nm", "902 nm"]),
        "cells": pd.Series(list(random.normal(size=(40, 2)))),
    }
    fit = plsr("y ~ . + C(group, sum):wait + cut(wait, 2)", table, ncomp=3, scale=True)
    save(fit, tmp_path / "fit")
    loaded = load(tmp_path / "fit")
    assert list(loaded._state.frame.table.variables) != []
    assert_same_data(loaded._state, fit._state)
    assert loaded.predict(table).equals(fit.predict(table))


def test_columns_in_two_levels(tmp_path):
    table = cement()[["y", "x1", "x2", "x3"]]
    table.columns = pd.MultiIndex.from_tuples([("y", ""), ("X", "a"), ("X", "b"), ("X", "c")])
    fit = plsr("y ~ snv(X)", table, ncomp=1)
    save(fit, tmp_path / "fit")
    assert sayings(load(tmp_path / "fit"), table) == sayings(fit, table)
    assert load(tmp_path / "fit").predict(fit._state.frame.variables()).equals(fit.fittedvalues)
