import numpy as np
import pytest

import pcrpls
from pcrpls import datasets
from tests.support import assert_close, assert_close_up_to_sign, reference


def name(case):
    return f"{case['method']} {case['data']} {case['options']}"


@pytest.fixture(scope="module", params=reference("components")["cases"], ids=name)
def pair(request):
    case = request.param
    options = {key.replace(".", "_"): value for key, value in case["options"].items()}
    function, data = getattr(pcrpls, case["method"]), datasets.load(case["data"])
    return function(case["formula"], data, ncomp=case["ncomp"], seed=case["seed"], **options), case


def assert_each_close(ours, theirs):
    np.testing.assert_allclose(np.squeeze(np.transpose(ours.to_numpy())), theirs, rtol=1e-8)


def test_coefficients(pair):
    fit, case = pair
    units = "scaled" if case["options"].get("scale") else "data"
    # R's pls leaves out the name of a block that stands alone, and model.matrix does not.
    block = case["formula"].split()[-1]
    ours, theirs = fit.coef().index[case["columns"]], case["names"]
    assert [n.removeprefix(block) for n in ours] == [n.removeprefix(block) for n in theirs]
    for m in range(1, case["ncomp"] + 1):
        ours = fit.at(m).coef(units).iloc[case["columns"]]
        assert_close(ours, np.array(case["coef"])[:, :, m - 1])
    assert_close(fit.fittedvalues.iloc[case["rows"]], case["fitted"])


def test_components(pair):
    fit, case = pair
    assert_close_up_to_sign(fit.scores.iloc[case["rows"]], case["scores"])
    assert_close_up_to_sign(fit.loadings.iloc[case["columns"]], case["loadings"])
    assert_close_up_to_sign(fit.y_loadings, case["y_loadings"])
    if case["loading_weights"]:
        assert_close_up_to_sign(fit.loading_weights.iloc[case["columns"]], case["loading_weights"])
    assert_each_close(fit.explained_variance, case["explained"])


def test_validation(pair):
    fit, case = pair
    assert fit.cv.segments == case["segments"]
    # Without centring our fit at 0 components predicts 0, where R reports the error of the mean.
    first = int(case["options"].get("center") is False)
    curves = fit.cv.rmsep, fit.cv.adjusted_rmsep, fit.cv.r2, fit.rmsep()
    for ours, theirs in zip(curves, ["cv", "adjusted", "r2", "train"], strict=True):
        assert_each_close(ours[first:], np.array(case[theirs])[..., first:])
    last = fit.cv.predictions.iloc[case["rows"], case["ncomp"] :: case["ncomp"] + 1]
    assert_close(last, case["predictions"])
    if case["onesigma"] is not None:
        assert fit.select("onesigma").ncomp == case["onesigma"]
