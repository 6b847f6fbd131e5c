"""Contrasts that were stored with a table in R."""

import re
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pytest

from pcrpls import PcrplsError, PcrplsWarning, load, ols, read_r, save, write_r
from pcrpls.data.r.frames import frame_to_r
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close, reference

FITS, FORMULA = reference("contrasts")["fits"], "breaks ~ tension * wool"
TABLES = {name: read_r(Path(__file__).with_name("contrasts.RData"), name) for name in FITS}


@pytest.mark.parametrize("name", FITS)
def test_they_travel_with_the_table(name, tmp_path):
    table = TABLES[name]
    write_r(table, tmp_path / "t.rds")
    table.to_parquet(tmp_path / "t.parquet")
    stored = read_r(tmp_path / "t.rds"), pd.read_parquet(tmp_path / "t.parquet")
    for form in table, table[::-1].assign(z=1), dd.from_pandas(table, 2), *stored:
        fit = ols(FORMULA, form)
        assert fit.params.index.tolist() == list(FITS[name])
        assert_close(fit.params, list(FITS[name].values()))
    assert_close(fit.predict(table.astype(str)), fit.fittedvalues)


@pytest.mark.parametrize(
    ("name", "said"), [("matrix", "contr.sum"), ("name", "contr.helmert"), ("own", "3 x 2 matrix")]
)
def test_they_are_saved_and_the_summary_names_them(name, said, tmp_path):
    fit = ols(FORMULA, TABLES[name])
    save(fit, tmp_path / "fit.pcrpls")
    back = load(tmp_path / "fit.pcrpls")
    assert_close(back.predict(TABLES[name].astype(str)), fit.fittedvalues)
    assert re.search(f"Contrasts of tension.*{said}", str(back.summary()))


@needs_r
def test_r_code_sets_them(tmp_path):
    plain = TABLES["own"].copy()
    plain.attrs = {}
    cases = {n: [frame_to_r(plain), ols(FORMULA, t).r_code()] for n, t in TABLES.items()}
    run = "function(data, code) { eval(parse(text = code)); list(coef = unname(coef(fit))) }"
    in_r = each_in_r(run, cases, tmp_path)
    for name, expected in FITS.items():
        assert_close(in_r(name)["coef"], list(expected.values()))


def test_a_matrix_for_other_levels_is_dropped_with_a_warning_as_in_r():
    with pytest.warns(PcrplsWarning, match="default contrasts take its place"):
        fit = ols("breaks ~ tension", TABLES["matrix"], subset='tension != "M"')
    assert fit.params.index[1] == "tensionH"


@pytest.mark.parametrize("stored", ["mine", {"levels": [*"LMH"], "columns": ["a"], "rows": [[1]]}])
def test_unusable_ones_are_refused(stored):
    table = TABLES["own"].copy()
    table.attrs = {"contrasts": {"tension": stored}}
    with pytest.raises(PcrplsError, match="contrasts stored with 'tension'"):
        ols(FORMULA, table)
