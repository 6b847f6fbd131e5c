"""The kinds of response that a model can ask for."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, model_matrix
from pcrpls.formula.build import build_frame
from pcrpls.formula.design import Design
from pcrpls.partitioned.learner import PartitionedLearner

X = [1.0, 2.0, 3.0, 4.0]


@pytest.mark.parametrize(
    ("column", "classes", "codes"),
    [
        (["b", "a", "C", "a"], ("a", "b", "C"), [1, 0, 2, 0]),
        (pd.Categorical([*"baba"], [*"bza"]), ("b", "a"), [0, 1, 0, 1]),
        (pd.Categorical([10, 2, 2, 10]), (2, 10), [1, 0, 0, 1]),
        ([True, False, False, True], (False, True), [1, 0, 0, 1]),
        ([10.0, -2.0, 9.0, 9.0], (-2, 9, 10), [2, 0, 1, 1]),
    ],
)
def test_classes_are_codes_with_their_labels(column, classes, codes):
    data = pd.DataFrame({"y": column, "x": X})
    frame = build_frame("y ~ x", data, response="classes")
    design = Design.from_dict(json.loads(json.dumps(frame.design.to_dict())))
    assert repr(design.classes) == repr(classes)
    assert frame.y.ravel().tolist() == codes
    assert design.response(data[2:3]).item() == codes[2]


def test_what_is_no_class_is_refused():
    design = build_frame("y ~ x", {"y": [1, 2, 1, 2], "x": X}, response="classes").design
    with pytest.raises(PcrplsError, match="new one, '3', in row 1"):
        design.response({"y": [1, 3]})
    for y, message in ([1, 2.5, 1, 2], "whole numbers"), ([*"aaaa"], "only the class 'a'"):
        with pytest.raises(PcrplsError, match=message):
            build_frame("y ~ x", {"y": y, "x": X}, response="classes")


@pytest.mark.parametrize("formula", ["~ x", "y ~ ."])
def test_no_response(formula):
    data = pd.DataFrame({"y": [*"abab"], "x": X})
    frame = build_frame(formula, data, response="none")
    assert (frame.design.columns, frame.y.shape) == (["x"], (4, 0))
    parts = dd.from_pandas(data, 2)
    learner = PartitionedLearner(formula, parts, {}, [], subset=None, weights=None, na_action="")
    assert learner.learned("none").columns == ["x"]


def test_a_model_matrix_is_the_callers_own():
    data = pd.DataFrame({"x": X})
    matrix = model_matrix("~ 0 + x", data)
    matrix.iloc[0, 0] = 9
    np.testing.assert_array_equal(data.x, X)
