"""New rows, read and matched as a fit knew their columns."""

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, datasets, load, ols, plsr, read_table, save
from tests.support import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:column .* looks like numbers but is text")


def fit_to(levels, formula="y ~ g", kind=object):
    """Each level's mean is its position."""
    positions = np.tile(np.arange(len(levels)), 2)
    g = pd.Series(levels * 2, dtype=kind)
    return ols(
        formula, pd.DataFrame({"y": positions + np.repeat([-0.1, 0.1], len(levels)), "g": g})
    )


@pytest.fixture
def file(tmp_path):
    def written(text):
        (tmp_path / "new.csv").write_text(text)
        return tmp_path / "new.csv"

    return written


@pytest.mark.parametrize("kind", [object, "category"])
@pytest.mark.parametrize("formula", ["y ~ g", "y ~ factor(g)", "y ~ ."])
@pytest.mark.parametrize(
    "levels",
    [
        ["1.1", "1.10", "2a"],
        ["01", "02", "x"],
        ["T", "F", "M"],
        ["1e3", "1000", "x"],
        ["NA", "EU", "x"],
        ["1/2/24", "13/2/24", "x"],
    ],
)
def test_labels_are_read_as_labels(levels, formula, kind, file):
    fit = fit_to(levels, formula, kind)
    new = read_table(file(f"g,x\n{levels[1]},1\n{levels[0]},2\n,3\n"), like=fit)
    assert new.g.tolist()[:2] == levels[1::-1]
    assert isinstance(new.g.dtype, pd.CategoricalDtype) == (kind == "category")
    assert_close(fit.predict(new), [1, 0, np.nan])


def test_a_saved_fit_knows_them_too(file, tmp_path):
    save(fit_to(["1.1", "1.10", "2a"]), tmp_path / "fit.pcrpls", data=False)
    fit = load(tmp_path / "fit.pcrpls")
    assert_close(fit.predict(read_table(file("g\n1.10\n1.1\n"), like=fit)), [1, 0])


@pytest.mark.parametrize("kind", [object, "category"])
@pytest.mark.parametrize("formula", ["y ~ g", "y ~ factor(g)"])
def test_a_number_that_could_be_either_of_two_levels_is_an_error(formula, kind):
    fit = fit_to(["1.1", "1.10", "02", "T"], formula, kind)
    with pytest.raises(PcrplsError, match=r"could be the level '1\.1' or '1\.10'"):
        fit.predict({"g": [2, 1.1]})
    assert_close(fit.predict({"g": [2]}), 2)
    assert_close(fit.predict({"g": [True]}), 3)


def test_another_spelling_in_a_file_is_another_level(file):
    fit = fit_to(["1.1", "2a"])
    with pytest.raises(PcrplsError, match=r"1\.10"):
        fit.predict(read_table(file("g\n1.10\n"), like=fit))


def test_a_factor_of_numbers_is_read_as_numbers(file):
    fit = fit_to([0.5, 2.0], kind="category")
    assert_close(fit.predict(read_table(file("g;x\n2,0;1\n0,50;2\n"), like=fit)), [1, 0])


def test_a_logical_that_is_all_f(file):
    assert read_table(file("g\nF\nF\n"), like=fit_to([False, True], kind=bool)).g.dtype == bool


def test_labels_are_not_taken_for_units_or_totals(file):
    train = {"y": range(9), "g": ["1", "Mean", "2a"] * 3, "h": [*"111222bbb"]}
    text = "g,h\n2a,b\n1,1\n1,2\n1,1\n1,2\n1,1\nMean,2\n"
    assert len(read_table(file(text), like=ols("y ~ g + h", train))) == 7


def test_the_fits_columns_settle_a_header_of_numbers(file):
    train = datasets.load("cement").set_axis(["10", "20", "30", "40", "y"], axis=1)
    new = read_table(file(train.iloc[:, :4].to_csv(index=False)), like=plsr("y ~ .", train))
    assert new.shape == (13, 4)


def test_the_response_may_hold_anything(file):
    fit = ols("ok ~ x", {"ok": [True, False, True, True], "x": [1, 2, 3, 5]})
    assert read_table(file("ok,x\nunknown,1\n"), like=fit).ok.tolist() == ["unknown"]


def test_like_must_be_a_fit(file):
    with pytest.raises(PcrplsError, match="like must be a fit"):
        read_table(file("g\n1\n"), like="fit.pcrpls")
