"""A file that is not a whole saved fit gets a clear error, and a failed save loses nothing."""

import copy
import io
import json
import pickle
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from pcrpls import PcrplsError, load, save
from pcrpls.io.archive import container
from pcrpls.io.archive.document import document_of, fit_of
from tests.io.archive.cases import CASES, ENV, FIXTURES, cement, fitted, new_rows
from tests.io.archive.sameness import sayings

WHOLE = (FIXTURES / "version-1" / "pcr.pcrpls").read_bytes()
COEF = "fit/path/coef.npy"


@pytest.fixture(scope="module")
def loading(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "model.pcrpls"

    def loaded(content):
        path.write_bytes(content)
        return load(path)

    return loaded


def members():
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in contents.items():
            if content is not None:
                archive.writestr(name, content)
    return file.getvalue()


def with_entry(place, value):
    document = node = json.loads(members()["model.json"])
    *parents, last = place.split("/")
    for key in parents:
        node = node[key]
    node[last] = value
    return zipped(members() | {"model.json": json.dumps(document)})


def with_array(name, array):
    np.save(file := io.BytesIO(), array)
    return zipped(members() | {name: file.getvalue()})


REFUSED = {
    "not a fit saved by pcrpls: it is not a zip": [b"", b"x,y\n1,2\n", pickle.dumps([1])],
    "not a fit saved by pcrpls: it is a zip file without": [zipped({"sheet.xml": "<a/>"})],
    "not a fit saved by pcrpls: its model.json": [zipped({"model.json": t}) for t in ["[]", "{}"]],
    "cut short": [WHOLE[:4], WHOLE[: len(WHOLE) // 2], WHOLE[:-1]],
    "'model.json' cannot be read": [zipped({"model.json": t}) for t in ["{", b"\xff", "[" * 10**5]],
    r"version 99 of the format, from a newer pcrpls\. .* Upgrade": [
        with_entry("version", 99),
        zipped({"model.json": '{"format": "pcrpls", "version": 99}'}),
    ],
    "version must be a whole number": [with_entry("version", v) for v in [0, "1", True, None]],
    "method must be one of .*'ols'": [with_entry("method", "os.system")],
    f"'{COEF}' is missing": [zipped(members() | {COEF: None})],
    f"'{COEF}' cannot be read": [
        with_array(COEF, np.array([{}, {}])),
        zipped(members() | {COEF: members()[COEF][:-8]}),
        zipped(
            members() | {COEF: members()[COEF].replace(b"(5, 4, 1), }     ", b"(5, 4, 999999), }")}
        ),
    ],
    "fit/path/coef must be an array of float64": [
        with_array(COEF, np.zeros((5, 4, 1), "float32")),
        with_array(COEF, np.zeros((5, 4))),
    ],
    "fit/path/coef must be finite": [with_array(COEF, np.full((5, 4, 1), np.nan))],
    "fit/path/x_mean has length 1 along 'columns', in place of 4": [
        with_array("fit/path/x_mean.npy", np.zeros(1))
    ],
    "fit/segments must hold each row once": [
        with_array("fit/segments/rows.npy", np.zeros(13, int))
    ],
    "point(.position must be a count| is not on the path)": [
        with_entry("fit/point/on_grid/position", position) for position in [-1, 5, 2.0]
    ],
    "fit/solver does not match the path": [with_entry("fit/solver/plain/ncomp", 3)],
    "fit has 'surplus'": [with_entry("fit/surplus", 1)],
    "an expression that cannot be read": [
        with_entry("source/design/response/expression", "lambda: {1}")
    ],
    "compressed in an unknown way": [zipped(members(), zipfile.ZIP_BZIP2)],
}


@pytest.mark.parametrize("message", REFUSED)
def test_the_error_names_the_file_and_the_fault(message, loading):
    for content in REFUSED[message]:
        with pytest.raises(PcrplsError, match=rf"^model\.pcrpls: .*{message}"):
            loading(content)


def test_a_small_file_that_unpacks_to_a_huge_one_is_not_unpacked(loading, monkeypatch):
    content = zipped(members() | {COEF: bytes(2**25)}, zipfile.ZIP_DEFLATED)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(PcrplsError, match=r"too large: .* the limit is 50 times"):
        loading(content)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_DOCUMENT_BYTES"])
def test_what_is_past_a_limit_is_neither_read_nor_written(limit, loading, monkeypatch, tmp_path):
    monkeypatch.setattr(container, limit, 1000)
    with pytest.raises(PcrplsError, match=r"too large: .* the limit is"):
        loading(WHOLE)
    with pytest.raises(PcrplsError, match=r"too large: .* data=False"):
        save(fitted("pcr"), tmp_path / "fit")
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_was_packed_again_still_opens(loading):
    repacked = zipped(dict(sorted(members().items())), zipfile.ZIP_DEFLATED)
    assert sayings(loading(repacked), new_rows()) == sayings(loading(WHOLE), new_rows())


@cache
def predicted_by_the_whole_file():
    return load(FIXTURES / "version-1" / "pcr.pcrpls").predict(new_rows())


@settings(max_examples=150)
@given(st.randoms(use_true_random=False), st.integers(0, 7))
def test_a_flipped_bit_gives_an_error_or_changes_nothing(loading, random, bit):
    content = bytearray(WHOLE)
    content[random.randrange(len(WHOLE))] ^= 1 << bit
    expected = predicted_by_the_whole_file()
    with suppress(PcrplsError):
        assert loading(content).predict(new_rows()).equals(expected)


def places(node, place=()):
    inner = (
        node.items() if isinstance(node, dict) else enumerate(node) if type(node) is list else ()
    )
    for key, value in inner:
        yield (*place, key), value
        yield from places(value, (*place, key))


def changed(document, place, value):
    top = node = copy.copy(document)
    for key in place[:-1]:
        node[key] = node = copy.copy(node[key])
    node[place[-1]] = value
    return top


@pytest.mark.parametrize("name", CASES)
def test_an_array_of_any_other_shape_is_refused(name):
    """The last axes listed are tied to nothing else in the file."""
    free = {("fit", "extra"), ("leverage", "root"), ("canonical", "guides"), ("block", "values")}
    for fit in fitted(name), fitted(name)._without_rows():
        document = document_of(fit)
        for place, array in places(document):
            for axis in range(array.ndim - (place[-2:] in free) if hasattr(array, "ndim") else 0):
                if array.shape[axis]:
                    with pytest.raises(PcrplsError):
                        fit_of(changed(document, place, np.delete(array, -1, axis)), ENV)


@pytest.mark.parametrize("name", ["pls", "lasso", "continuum", "spline", "glm"])
def test_an_entry_of_another_type_is_refused(name):
    document = document_of(fitted(name))
    for place, _ in places({key: document[key] for key in ["method", "source", "fit", "rows"]}):
        with pytest.raises(PcrplsError):
            fit_of(changed(document, place, {"other": 0.5}), ENV)


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("ols", "rows/index/labels/range/stop", 10**30),
        ("ols", "source/counts/used", 0),
        ("ols", "source/design/offsets", ["absent"]),
        ("cppls", "fit/solver/plain/ranges", [["nan", 1.0]]),
        ("cppls", "fit/extra", None),
        ("ridge", "fit/path/unit", -1.0),
        ("spline", "fit/smooth/rss", -1.0),
    ],
)
def test_an_impossible_value_is_refused(name, place, value):
    with pytest.raises(PcrplsError, match=place[:10]):
        fit_of(changed(document_of(fitted(name)), place.split("/"), value), ENV)


def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    path = tmp_path / "fit"
    path.write_bytes(WHOLE)
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(PcrplsError, match="No space left"):
        save(fitted("ols"), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], WHOLE)


def test_mistaken_arguments(tmp_path):
    (tmp_path / "model.rds").write_bytes(b"\x1f\x8b")
    fit = fitted("ols")
    for call, message in [
        (lambda: save(tmp_path / "fit", fit), "a fitted model and then a path"),
        (lambda: save(fit, tmp_path / "fit", data=cement()), "data must be True or False"),
        (lambda: save(fit, tmp_path / "absent" / "fit"), "cannot write"),
        (lambda: load(tmp_path / "model.rd"), "there is no file .* Did you mean 'model.rds'"),
        (lambda: load(tmp_path), "cannot read"),
        (lambda: load(tmp_path / "model.rds"), "use read_r"),
        (lambda: load(fit), "expected the path of a file"),
        (lambda: load(tmp_path / "model.rds", env=[np.log]), "env must be a dict"),
    ]:
        with pytest.raises(PcrplsError, match=message):
            call()
