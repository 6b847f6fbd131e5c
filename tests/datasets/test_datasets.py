import hashlib
import re

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, datasets, glm
from tests.support import reference

FROM_R = [name for name in datasets.names() if name not in {"prostate", "SAheart"}]
R_TYPES = {"float64": "double", "int64": "integer", "bool": "logical", "category": "factor"}


@pytest.mark.parametrize("name", FROM_R)
def test_names_types_and_levels_are_rs(name):
    frame, r = datasets.load(name), reference("datasets")[name]
    assert (len(frame), list(frame.columns)) == (r["rows"], r["columns"])
    assert [R_TYPES[dtype.name] for dtype in frame.dtypes] == r["types"]
    factors = frame.select_dtypes("category")
    assert {column: list(x.cat.categories) for column, x in factors.items()} == r["levels"]


@pytest.mark.parametrize("name", FROM_R)
def test_every_bit_is_rs(name):
    columns = [
        x.cat.codes + 1 if x.dtype == "category" else x for _, x in datasets.load(name).items()
    ]
    values, r = np.concatenate(columns, dtype="<f8"), reference("datasets")[name]
    assert np.flatnonzero(np.isnan(values)).tolist() == r["missing"]
    assert hashlib.md5(values[~np.isnan(values)].tobytes()).hexdigest() == r["md5"]


@pytest.mark.parametrize("name", datasets.names())
def test_row_names_are_kept_where_they_mean_something(name):
    index = datasets.load(name).index
    if name in {"Hitters", "oliveoil"}:
        assert list(index[:3]) == reference("datasets")[name]["row_names"]
    else:
        assert isinstance(index, pd.RangeIndex)


def test_prostate_gives_the_correlations_of_esl_table_3_1():
    prostate = datasets.load("prostate")
    assert (len(prostate), prostate.train.dtype, prostate.train.sum()) == (97, bool, 67)
    assert round(prostate.lweight[31], 4) == 3.8044
    r = prostate[prostate.train].corr().round(3)
    assert [r.lcavol.lweight, r.lcavol.age, r.gleason.pgg45] == [0.300, 0.286, 0.757]


def test_saheart_gives_the_logistic_fit_of_esl_table_4_3():
    heart = datasets.load("SAheart")
    assert (heart.shape, heart.chd.sum()) == ((462, 10), 160)
    fit = glm("chd ~ tobacco + ldl + famhist + age", heart, family="binomial")
    assert fit.params.round(3).tolist() == [-4.204, 0.081, 0.168, 0.924, 0.044]


def test_each_load_is_a_fresh_copy_in_any_letter_case():
    spoilt = datasets.load("CEMENT")
    spoilt.iloc[0, 0] = -1
    spoilt.columns.name = spoilt.index.name = "spoilt"
    fresh = datasets.load("Cement")
    assert (fresh.iloc[0, 0], fresh.columns.name, fresh.index.name) == (7, None, None)


@pytest.mark.parametrize("function", [datasets.load, datasets.describe])
@pytest.mark.parametrize("name", ["Hiters", "../Hitters", None])
def test_an_unknown_name_lists_the_sets(function, name):
    with pytest.raises(PcrplsError, match=r"'Hitters', 'Wage', .* 'mayonnaise'"):
        function(name)


@pytest.mark.parametrize("name", datasets.names())
def test_the_description_covers_every_column(name):
    about, columns = datasets.describe(name), datasets.load(name).columns
    blocks = dict.fromkeys(c if c in about.columns else re.split(r"[.\d]", c)[0] for c in columns)
    assert list(blocks) == list(about.columns)
    assert "GPL" in str(about).partition("Licence:")[2]
    assert max(map(len, str(about).splitlines())) <= 80
