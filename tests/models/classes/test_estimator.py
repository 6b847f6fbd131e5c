"""The scikit-learn classifier."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from pcrpls import datasets, plsda
from pcrpls.estimators import PLSDAClassifier
from tests.support import assert_close


@pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")
@parametrize_with_checks([PLSDAClassifier(), PLSDAClassifier(2, rule="max", scale=True)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_it_is_the_function_s_fit():
    oils = datasets.load("mayonnaise")
    x, y = oils.filter(like="NIR"), oils["oil.type"] * 3
    model, fit = PLSDAClassifier().fit(x, y), plsda("oil.type ~ NIR", oils)
    assert (model.ncomp_, model.classes_.tolist()) == (fit.ncomp, [3, 6, 9, 12, 15, 18])
    assert_close(model.predict_proba(x), fit.predict_proba())
    assert_close(model.transform(x), fit.scores.iloc[:, : fit.ncomp])
    assert not hasattr(PLSDAClassifier(rule="centroid"), "predict_proba")
