"""The schema covers the code, the fixtures pin the schema, and the manual describes it."""

import dataclasses
import re

import numpy as np
import pytest

from pcrpls import PcrplsError, load, save
from pcrpls.io.archive import document, source
from pcrpls.io.archive.forms import Added, Converted, Each, Maybe, Record, Variant
from pcrpls.models.regression.ols_results import OLSResults
from tests.io.archive.cases import ENV, FIXTURES, fitted, new_rows
from tests.support import ROOT, assert_close, reference

SCHEMAS = document.all_schemas()
ROOTS = [source.SOURCE, source.ROWS, *(schema.form for schema in SCHEMAS.values())]
EVERY_FIXTURE = sorted(FIXTURES.glob("version-*/*.pcrpls"))


def within(form):
    yield form
    if isinstance(form, Record):
        parts = [inner for _, inner in form.entries.values()]
    elif isinstance(form, Variant):
        parts = form.forms.values()
    else:
        parts = [form.form] if isinstance(form, Added | Maybe | Each | Converted) else []
    for part in parts:
        yield from within(part)


FORMS = [form for root in ROOTS for form in within(root)]
RECORDS = [form for form in FORMS if isinstance(form, Record)]
# R has no prediction for these, so a stored fit must give what a new one gives.
NOT_IN_R = {"pca": "transform", "ipls": "predict", "spls": "predict", "pls-transferred": "predict"}


@pytest.mark.parametrize("path", EVERY_FIXTURE, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_earlier_file_opens_and_predicts_as_r_does(path):
    name = path.name.partition(".")[0]
    # R's penalty for a spline has 0.333 for a third, and its search for theta stops at 1e-8.
    tolerance = 1e-4 if name.startswith("spline") else 1e-8 if "negative" in name else 1e-10
    fit = load(path, env=ENV)
    assert fit.model.formula == fitted(name).model.formula
    assert fit.model.formula[:20] in fit.summary().as_text()
    if name in NOT_IN_R:
        ours, fresh = (getattr(f, NOT_IN_R[name])(new_rows()) for f in (fit, fitted(name)))
        assert_close(ours, fresh, tolerance)
        return
    assert_close(fit.predict(new_rows()), reference("archive")["predictions"][name], tolerance)
    if hasattr(fit, "get_prediction"):
        assert np.isfinite(fit.get_prediction(new_rows()).conf_int()).all(axis=None)
    if ".lean" not in path.name:
        assert_close(fit.fittedvalues.dropna(), fitted(name).fittedvalues.dropna())


@pytest.mark.parametrize("name", ["ols.pcrpls", "ols.lean.pcrpls"])
def test_an_earlier_file_gives_r_s_intervals(name):
    limits = load(FIXTURES / "version-1" / name).get_prediction(new_rows()).conf_int(obs=True)
    assert_close(limits, reference("archive")["ols_intervals"], 1e-10)


def test_each_version_has_a_fixture_of_each_kind_and_a_way_up():
    versions = range(1, document.VERSION + 1)
    assert {path.parent.name for path in EVERY_FIXTURE} == {f"version-{v}" for v in versions}
    assert list(document.UPGRADES) == list(versions[:-1])
    latest = (FIXTURES / f"version-{document.VERSION}").glob("*.lean.pcrpls")
    kinds = {schema.state for schema in SCHEMAS.values()}
    assert {type(load(path, env=ENV)._state) for path in latest} == kinds


def test_an_earlier_version_goes_through_each_upgrade(monkeypatch):
    def noting(text):
        def step(old, sizes):
            return old | {"fit": old["fit"] | {"notes": [*old["fit"]["notes"], text]}}

        return step

    last = document.VERSION
    steps = document.UPGRADES | {last: noting("first"), last + 1: noting("second")}
    monkeypatch.setattr(document, "UPGRADES", steps)
    monkeypatch.setattr(document, "VERSION", last + 2)
    assert load(FIXTURES / "version-1" / "glm.pcrpls")._state.notes[-2:] == ("first", "second")


def test_no_field_of_a_stored_class_is_forgotten():
    """Only the paths of some methods have components, and the fit's source is stored apart."""
    for record in RECORDS:
        if dataclasses.is_dataclass(record.kind):
            fields = {field.name for field in dataclasses.fields(record.kind)}
            stored = {attribute for attribute, _ in record.entries.values()}
            assert stored <= fields
            of_other_forms = {
                "components",
                "labels",
                "kind",
                "contrast",
                "zone",
                "is_duration",
                "pieces",
            }
            assert fields - stored <= of_other_forms, record.kind


def test_a_class_without_a_place_is_refused_and_not_saved_as_another(tmp_path):
    class Robust(OLSResults):
        pass

    with pytest.raises(PcrplsError, match=r"cannot be saved: .* no place for a Robust"):
        save(Robust(fitted("ols")._state), tmp_path / "fit")
    assert list(tmp_path.iterdir()) == []


def test_the_manual_names_every_entry():
    page = (ROOT / "docs" / "archive-format.md").read_text("utf-8")
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    keys = [key for record in RECORDS for key in record.entries]
    keys += [key for form in FORMS if isinstance(form, Variant) for key in form.forms]
    assert sorted({*keys, *SCHEMAS} - named) == []
