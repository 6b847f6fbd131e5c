"""A fit that never reduced its rows answers every question as one that did."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, PcrplsWarning, load, pcr, plsr, save
from pcrpls.linalg.problem import Problem
from pcrpls.resampling.costs import Route
from tests.linalg.cases import latent
from tests.resampling.routes import taking
from tests.support import assert_close

methods = pytest.mark.parametrize("method", [pcr, plsr])


def table(rows=260, columns=150):
    rng = np.random.default_rng(0)
    sample = latent(rng, rows, columns)
    frame = pd.DataFrame(sample.x).add_prefix("x")
    return frame.assign(y=sample.y[:, 0], w=rng.uniform(0.5, 2, rows), known=rng.random(rows))


def answers(fit, new):
    found = {
        name: getattr(fit, name)
        for name in ("params", "scores", "loadings", "y_loadings", "explained_variance", "df_model")
    }
    found |= {"ratio": fit.selectivity_ratio(), "shrinkage": fit.shrinkage_factors}
    found |= {"new": fit.diagnostics(new), "intervals": fit.get_prediction(new).summary_frame()}
    return found | {"criteria": fit.criteria, "r2": fit.r2()}


@methods
@pytest.mark.parametrize(
    ("route", "options"),
    [
        (Route.ROWS, {}),
        (Route.ROWS, {"center": False, "weights": "w", "validation": "CV"}),
        (Route.ONE_GRAM, {"scale": True, "validation": "CV"}),
        (Route.SEGMENT_GRAMS, {"weights": "w", "validation": "CV"}),
    ],
)
def test_every_answer_is_that_of_the_reduced_route(method, route, options):
    data, found = table(), []
    for way in Route.REDUCED, route:
        with taking(way):
            fit = method("y ~ . - w - known + offset(known)", data, ncomp=5, **options)
            found.append(answers(fit, data[:5]) | {"page": str(fit.summary())})
            if options:
                found[-1] |= {"cv": fit.cv.adjusted_rmsep, "jackknife": fit.jackknife().iloc[:, :2]}
    expected, ours = found
    assert ours.pop("page") == expected.pop("page")
    for name in ours:
        assert_close(ours[name], expected[name], 1e-9)


@methods
@pytest.mark.parametrize("validation", ["none", "CV"])
def test_fitting_printing_predicting_and_saving_reduce_nothing(method, validation, tmp_path):
    data = table(700, 600)
    with patch.object(Problem, "of", side_effect=AssertionError("the rows were reduced")):
        fit = method("y ~ .", data, ncomp=4, validation=validation)
        str(fit.summary())
        intervals = fit.get_prediction(data[:3]).summary_frame()
        save(fit, tmp_path / "fit.pcrpls")
        again = load(tmp_path / "fit.pcrpls")
    assert again.df_model == fit.df_model
    assert_close(again.get_prediction(data[:3]).summary_frame(), intervals, 1e-12)


@methods
def test_a_fit_saved_without_its_rows_keeps_what_was_put_off(method, tmp_path):
    data = table()
    with taking(Route.ROWS):
        fit = method("y ~ .", data, ncomp=4)
    save(fit, tmp_path / "fit.pcrpls", data=False)
    lean = load(tmp_path / "fit.pcrpls")
    assert_close(lean.criteria, fit.criteria, 1e-12)
    assert_close(lean.get_prediction(data[:3]).se_mean, fit.get_prediction(data[:3]).se_mean, 1e-12)


@methods
def test_the_notes_and_refusals_are_the_same(method):
    data = table()[["y", "x0", "x1", "x2"]].assign(twice=lambda d: 2 * d.x0, flat=0.1)
    with taking(Route.ROWS):
        with pytest.warns(PcrplsWarning, match="'flat' is constant"):
            assert method("y ~ .", data, ncomp=2).params["flat"] == 0
        with pytest.warns(PcrplsWarning, match="above the rank of X, so the path ends at 3"):
            method("y ~ . - flat", data, ncomp=4)
        with pytest.raises(PcrplsError, match="too large to square"):
            method("y ~ x0 + I(x1 * 1e100)", data, ncomp=1, scale=True)
