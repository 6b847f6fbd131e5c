"""Exact comparisons of two fits: of what they hold, and of what they say."""

import dataclasses

import numpy as np
import pandas as pd

from pcrpls.data.table import DataTable


def assert_same_data(ours, theirs, place="state"):
    """Field by field, so that a field that the schema forgets is noticed."""
    if isinstance(theirs, DataTable):
        for name in ours.variables:
            assert_same_data(ours.value(name), theirs.value(name), name)
    elif dataclasses.is_dataclass(theirs):
        assert type(ours) is type(theirs), place
        for field in dataclasses.fields(theirs):
            if field.compare:
                pair = getattr(ours, field.name), getattr(theirs, field.name)
                assert_same_data(*pair, f"{place}.{field.name}")
    elif isinstance(theirs, pd.Index):
        pd.testing.assert_index_equal(ours, theirs, exact=True)
    elif isinstance(theirs, np.ndarray | float):
        assert np.shape(ours) == np.shape(theirs), place
        np.testing.assert_array_equal(ours, theirs, place)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs), place
        assert_same_data(list(ours.values()), list(theirs.values()), place)
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same_data(*pair, place)
    else:
        assert ours == theirs, place


def sayings(fit, rows):
    """What must not change by a bit. One row goes through other BLAS routines than several."""
    rows = pd.DataFrame(rows)
    answer = fit.predict if fit._state.responses else fit.transform
    tables = [answer(rows), answer(rows[:1])]
    if hasattr(fit, "params"):
        tables.append(fit.params)
    if hasattr(fit, "get_prediction"):
        tables.append(fit.get_prediction(rows).summary_frame())
    return [repr(fit), fit.summary(full=True).as_text(), *(table.to_csv() for table in tables)]
