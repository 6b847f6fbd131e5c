"""Choosing a kind, what is refused, and fits that hold no rows."""

import os
import pickle
import re
import subprocess
import sys

import dask.dataframe as dd
import matplotlib
import pytest

import pcrpls
from pcrpls import PcrplsError
from tests.plots import reading as read
from tests.plots.reading import drawn, gasoline_pls, hitters_pcr, load, olive_pls
from tests.support import assert_close


def kinds_of(fit):
    with pytest.raises(PcrplsError, match="no plot of kind 'pie'") as refusal:
        fit.plot("pie")
    return re.findall(r"'([\w-]+)'", str(refusal.value).partition("This fit has")[2])


@pytest.mark.parametrize(
    ("method", "options", "default", "count"),
    [
        ("ols", {}, "Residuals", 8),
        ("glm", {}, "Residuals", 8),
        ("pcr", {}, "Predicted", 13),
        ("cppls", {"validation": "LOO"}, "Validation", 13),
        ("continuum", {"gamma": [0.5, 2]}, "Validation", 14),
        ("continuum", {"delta": [0, 1, 100]}, "Validation", 12),
        ("ridge", {"lam": 2}, "Coefficient paths", 5),
        ("lasso", {}, "Validation", 6),
        ("subsets", {}, "BIC", 7),
    ],
)
def test_every_kind_that_is_listed_is_drawn_with_its_labels(method, options, default, count):
    fit = getattr(pcrpls, method)("y ~ .", load("cement"), **options)
    assert drawn(fit).get_title().startswith(default)
    kinds = kinds_of(fit)
    assert len(kinds) == count
    for kind in set(kinds) - {"diagnostics", "terms"}:
        ax = read.axes()
        assert fit.plot(kind, ax) is ax
        assert all([ax.get_title(), ax.get_xlabel(), ax.get_ylabel(), ax.has_data()]), kind


@pytest.mark.parametrize(
    ("spelling", "title"),
    [
        ("Correlation Loadings", "Correlation"),
        ("correlation_loadings", "Correlation"),
        ("predicted against measured", "Predicted"),
        ("prediction", "Predicted"),
        ("scoreplot", "Scores"),
        ("BIPLOT", "Biplot"),
        ("selectivity_ratio", "Selectivity"),
    ],
)
def test_spellings(spelling, title):
    assert drawn(olive_pls(), spelling).get_title().startswith(title)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("scroes", {}, "Did you mean 'scores'"),
        ("surface", {}, "no plot of kind 'surface' here. This fit has 'biplot'"),
        (3, {}, "no plot of kind 3"),
        ("curve", {}, "reads one numeric column"),
        ("scores", {"comp": 1}, "no option 'comp'. Its options are 'comps'"),
        ("scores", {"comps": (1, 6)}, "components 1 to 5"),
        ("scores", {"comps": (1, 2, 3)}, "one or two"),
        ("loadings", {"comps": 0}, "1 or more"),
        ("scores", {"color": "red"}, "names a column"),
        ("scores", {"color": [1, 2]}, "each of the 16 rows"),
        ("predicted", {"color": range(16)}, "choose one by response"),
        ("predicted", {"which": "test"}, "without newdata"),
        ("coefficients", {"response": "yelow"}, "Did you mean 'yellow'"),
        ("validation", {"x": "lam"}, "x must be one of 'ncomp'"),
        ("validation", {"bars": "no"}, "True or False"),
        ("validation", {"ax": [1, 2]}, "one matplotlib Axes"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(PcrplsError, match=message):
        olive_pls().plot(kind, **options)


def test_without_validation_the_error_says_how_to_get_it():
    with pytest.raises(PcrplsError, match='validation="CV"'):
        pcrpls.pcr("y ~ .", load("cement")).plot("validation")


def test_a_fit_without_rows_draws_what_it_can_and_takes_new_rows():
    whole, new = gasoline_pls(), load("gasoline")[50:]
    lean = whole._without_rows()
    assert_close(read.error_bars(drawn(lean)), read.error_bars(drawn(whole)))
    assert_close(*(read.dots(drawn(fit, "correlation"))[0] for fit in (lean, whole)))
    for kind in "scores", "biplot", "predicted", "residuals", "influence":
        with pytest.raises(PcrplsError, match=r"needs the training rows.*newdata"):
            lean.plot(kind)
        assert_close(*(read.dots(drawn(fit, kind, newdata=new)) for fit in (lean, whole)))


def test_a_spline_without_rows_keeps_its_curve():
    whole = pcrpls.smooth_spline("wage ~ age", load("Wage"), df=5)
    lean = whole._without_rows()
    assert kinds_of(lean) == ["curve"]
    assert_close(read.curves(drawn(lean)), read.curves(drawn(whole)))


def test_a_fit_from_dask():
    cement = load("cement")
    parted, whole = (pcrpls.pcr("y ~ .", table) for table in (dd.from_pandas(cement, 2), cement))
    assert "scores" not in kinds_of(parted)
    assert_close(read.bars(drawn(parted)), whole.coef())


def test_global_style_is_left_alone_and_figures_pickle(tmp_path):
    before = matplotlib.rcParams.copy()
    ax = drawn(hitters_pcr(), "path")
    pcrpls.ols("y ~ x1", load("cement"))._without_rows().report(tmp_path / "fit.html")
    assert matplotlib.rcParams.copy() == before
    assert read.names(pickle.loads(pickle.dumps(ax))) == read.names(ax)


def test_with_no_display_pyplot_gets_the_figure_and_a_report_does_not_need_it(tmp_path):
    program = """
import sys, pcrpls
fit = pcrpls.ols("y ~ x1", pcrpls.datasets.load("cement"))
assert "matplotlib" not in sys.modules
fit._without_rows().report(sys.argv[1])
assert "matplotlib.pyplot" not in sys.modules
ax = fit.plot()
import matplotlib.pyplot as plt
assert plt.get_fignums() == [1] and plt.gca() is ax
"""
    unset = {"DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND"}
    env = {name: value for name, value in os.environ.items() if name not in unset}
    subprocess.run([sys.executable, "-c", program, tmp_path / "fit.html"], env=env, check=True)


@pytest.mark.parametrize(
    ("fitted", "kind", "reason"),
    [
        (lambda table: pcrpls.pcr("y ~ x1", table), "selectivity", "ratio is infinite"),
        (lambda table: pcrpls.pcr("y ~ .", table).at(0), "vip", "explains nothing"),
        (lambda table: pcrpls.subsets("y ~ .", table, size=0), "variables", "nothing to draw"),
    ],
)
def test_a_kind_that_the_fits_values_rule_out_is_not_listed(fitted, kind, reason):
    fit = fitted(load("cement"))
    assert kind not in kinds_of(fit)
    with pytest.raises(PcrplsError, match=reason):
        fit.plot(kind)
