"""Fits that R made can be saved too."""

import pytest

from pcrpls import load, read_r, save
from pcrpls.data.r.objects import read_objects, write_objects
from tests.io.archive.sameness import assert_same_data
from tests.support import ROOT, reference

STORED = reference("r_models")


@pytest.fixture(scope="module")
def models():
    return read_objects(ROOT / "tests" / "io" / "r" / "files" / "models.RData")


@pytest.mark.filterwarnings("ignore:the model was stored without")
@pytest.mark.parametrize("name", [*STORED["mvr"], *STORED["spline"]])
def test_every_field_and_the_summary_come_back(name, models, tmp_path):
    write_objects({name: models[name]}, tmp_path / "model.rds")
    fit = read_r(tmp_path / "model.rds")
    for data in True, False:
        save(fit, tmp_path / "fit", data=data)
        loaded = load(tmp_path / "fit")
        assert_same_data(loaded._state, (fit if data else fit._without_rows())._state)
        assert loaded.summary().as_text() == fit.summary().as_text()
