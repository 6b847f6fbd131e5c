"""Finding a table's columns, which must stay quick and right however many there are."""

import io

import numpy as np
import pandas as pd
from hypothesis import given, strategies as st

from pcrpls.data.table import Positions, as_table


@given(st.lists(st.text("abc", max_size=2)))
def test_positions_are_those_of_a_dict_before_and_after_many_searches(names):
    positions, expected = Positions(names), {name: j for j, name in enumerate(names)}
    assert len(positions) == len(expected)
    for name in ["", "a", "ab", "cc", "other"] * 60:
        assert positions.get(name) == expected.get(name)
    assert dict(positions) == expected


def test_only_real_numbers_under_a_name_of_their_own_are_plain():
    plain = ["float64", "float32", "int8", "uint64", "Float64", "Int32", "Sparse[float64]"]
    others = ["bool", "complex", "object", "category", "string", "m8[s]", "M8[s]"]
    frame = pd.DataFrame({kind: pd.Series([0, 1]).astype(kind) for kind in plain + others})
    table = as_table(pd.concat([frame, pd.DataFrame(np.eye(2), columns=["x", "x"])], axis=1))
    assert (table.plain, table.not_plain) == (set(plain), {*others, "x"})


def test_the_columns_of_a_wide_csv_are_joined_once():
    values = np.arange(300.0).reshape(3, 100) / 4
    frame = pd.read_csv(io.StringIO(pd.DataFrame(values).to_csv(index=False)))
    table = as_table(frame)
    frame.iloc[0, 1] = -1
    first, again = table.numbers(table.names[1:]), table.numbers(table.names[1:])
    assert np.array_equal(first, values[:, 1:])
    assert np.shares_memory(first, again)
