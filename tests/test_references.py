"""The stored reference outputs can be reviewed."""

import json

from hypothesis import given, strategies as st

from validation.store import OUTPUTS, laid_out

SCALARS = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=20
)


@given(VALUES)
def test_the_layout_changes_no_value(value):
    assert repr(json.loads(laid_out(value))) == repr(value)


def test_a_changed_number_changes_one_line():
    numbers = [k / 8 for k in range(100)]
    before = laid_out({"coef": [numbers, numbers]}).splitlines()
    after = laid_out({"coef": [numbers, [-1 / 3, *numbers[1:]]]}).splitlines()
    assert sum(old != new for old, new in zip(before, after, strict=True)) == 1


def test_every_output_is_in_that_layout():
    texts = {path.name: path.read_text("utf-8") for path in OUTPUTS.glob("*.json")}
    assert texts
    assert [name for name, text in texts.items() if text != laid_out(json.loads(text)) + "\n"] == []
