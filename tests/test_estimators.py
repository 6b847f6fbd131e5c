"""The scikit-learn estimators."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pcrpls import PcrplsError, PcrplsWarning, continuum, datasets, pcr, plsr, smooth_spline
from pcrpls.estimators import ContinuumRegressor, PCRRegressor, PLSRegressor, SmoothSplineRegressor
from tests.support import assert_close

PROSTATE = datasets.load("prostate")[:96].drop(columns="train")
X, Y = PROSTATE.drop(columns="lpsa"), PROSTATE["lpsa"]
WEIGHTS = np.arange(96) % 4
WAGE = datasets.load("Wage")[:300]
FUNCTIONS = {PCRRegressor: pcr, PLSRegressor: plsr, ContinuumRegressor: continuum}
each_linear = pytest.mark.parametrize("estimator", FUNCTIONS)


@each_linear
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_s_own_checks(estimator):
    checks = check_estimator(estimator(), on_fail=None)
    assert [check for check in checks if check["status"] == "failed"] == []
    assert sum(check["status"] == "passed" for check in checks) > 40


@pytest.mark.parametrize("several", [False, True])
def test_equal_to_scikit_learn_s_own_methods(several):
    x, y = (X.iloc[:, 1:], PROSTATE[["lpsa", "lcavol"]]) if several else (X, Y)
    pairs = [
        (PCRRegressor(3), make_pipeline(PCA(3, svd_solver="full"), LinearRegression())),
        (PLSRegressor(3, scale=False), PLSRegression(3, scale=False, tol=1e-30, max_iter=5000)),
    ]
    for ours, theirs in pairs:
        assert_close(ours.fit(x, y).predict(x), theirs.fit(x, y).predict(x), 1e-10)


@each_linear
@pytest.mark.parametrize(
    "keywords",
    [
        {"ncomp": 2, "scale": True},
        {"ncomp": 0},
        {"ncomp": 3, "center": False},
        {"ncomp": 3, "center": False, "scale": True},
        {"ncomp": None, "validation": "CV", "segments": 5, "seed": 3},
    ],
)
def test_the_function_s_fit_with_its_keywords_and_weights(estimator, keywords):
    model = estimator(**keywords).fit(X, Y, sample_weight=WEIGHTS)
    own = {"gamma": 0.5} if estimator is ContinuumRegressor else {}
    fit = FUNCTIONS[estimator]("lpsa ~ .", PROSTATE, weights=WEIGHTS, **keywords, **own)
    assert_close(model.transform(X), fit.transform(PROSTATE).iloc[:, : fit.ncomp], 1e-12)
    assert model.ncomp_ == fit.ncomp
    assert_close(model.predict(X), fit.predict(PROSTATE), 1e-12)
    assert_close(X @ model.coef_ + model.intercept_, fit.predict(PROSTATE), 1e-12)


@pytest.mark.parametrize("estimator", [PCRRegressor, PLSRegressor])
@pytest.mark.parametrize("shape", [(), (1,), (3,)])
@pytest.mark.parametrize("columns", [1, 3])
def test_shapes_follow_the_response(estimator, shape, columns):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(9, columns)), random.normal(size=(9, *shape))
    model = estimator(coef_layout="features").fit(x, y)
    assert (model.coef_.shape, np.shape(model.intercept_)) == ((columns, *shape), shape)
    assert model.predict(x).shape == y.shape
    assert_close(x @ model.coef_ + model.intercept_, LinearRegression().fit(x, y).predict(x))


def two_responses():
    """Only columns 3 and 4 matter."""
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 6)) * [1, 1, 1, 3, 3, 1]
    return x, x[:, [3, 4]] @ [[2, 1], [1, -2]] + random.normal(size=(80, 2))


@pytest.mark.parametrize("estimator", [PCRRegressor, PLSRegressor])
@pytest.mark.parametrize("responses", [1, 2])
def test_selectors_keep_the_right_columns_in_scikit_learn_s_layout(estimator, responses):
    x, y = two_responses()
    y, model = y[:, :responses], estimator(2, coef_layout="targets")
    for selector in RFE(model, n_features_to_select=2), SelectFromModel(model, max_features=2):
        assert selector.fit(x, y).get_support(indices=True).tolist() == [3, 4]
    full = estimator(coef_layout="targets").fit(x, y)
    assert full.coef_.shape == (responses, 6)
    assert_close(full.coef_, LinearRegression().fit(x, y).coef_)


@pytest.mark.parametrize("estimator", [PCRRegressor, PLSRegressor])
def test_an_unset_layout_is_the_released_one_and_warns_only_when_read(estimator):
    x, y = two_responses()
    model = estimator(2).fit(x, y)
    predicted = model.predict(x)
    with pytest.warns(PcrplsWarning, match="coef_layout='targets'"):
        assert_close(x @ model.coef_ + model.intercept_, predicted)
    with pytest.warns(PcrplsWarning, match="coef_layout"):
        RFE(estimator(1), n_features_to_select=5).fit(x, y)
    with pytest.raises(PcrplsError, match="coef_layout"):
        estimator(coef_layout="rows").fit(x, y)


def test_slopes_that_were_set_or_pickled_by_the_release_are_used():
    model = PLSRegressor.__new__(PLSRegressor)
    model.__setstate__({"coef_": np.array([1.0, 2.0]), "intercept_": 3.0, "n_features_in_": 2})
    assert model.predict([[1, 1]]) == [6]
    model.coef_ = [0, 1]
    assert model.predict([[1, 1]]) == [4]


@each_linear
def test_in_the_middle_of_a_pipeline(estimator):
    pipeline = make_pipeline(StandardScaler(), estimator(3), LinearRegression())
    pipeline.set_output(transform="pandas").fit(X[5:], Y[5:])
    scores = pipeline[:-1].transform(X[2:5])
    names = [f"{estimator.__name__.lower()}{k}" for k in range(3)]
    assert [*scores.columns] == [*pipeline[:-1].get_feature_names_out()] == names
    assert scores.index.equals(X.index[2:5])
    assert_close(pipeline.predict(X), pipeline[:-1].predict(X))


@each_linear
def test_a_constant_column_adds_nothing_to_the_scores(estimator):
    padded = X.assign(constant=0.1)
    with pytest.warns(PcrplsWarning, match="is constant"):
        model = estimator(2, scale=True).fit(padded, Y)
    assert_close(model.transform(padded), estimator(2, scale=True).fit_transform(X, Y))
    assert_close(model.transform(X.assign(constant=5.0)), model.transform(padded))


@each_linear
def test_a_grid_search_in_a_pipeline_finds_the_errors_of_our_own_validation(estimator):
    pipeline = make_pipeline(StandardScaler(), estimator())
    grid = {f"{estimator.__name__.lower()}__ncomp": [1, 2, 3]}
    search = GridSearchCV(pipeline, grid, cv=KFold(4), scoring="neg_mean_squared_error").fit(X, Y)
    own = {"gamma": 0.5} if estimator is ContinuumRegressor else {}
    folds = {"segments": 4, "segment_type": "consecutive"}
    fit = FUNCTIONS[estimator]("lpsa ~ .", PROSTATE, ncomp=3, scale=True, **folds, **own)
    assert_close(-search.cv_results_["mean_test_score"], fit.cv.msep.to_numpy()[1:], 1e-10)


def test_continuum_chooses_among_several_gammas():
    model = ContinuumRegressor(2, gamma=[0.1, 1, 5], scale=True).fit(X, Y)
    fit = continuum("lpsa ~ .", PROSTATE, ncomp=2, gamma=[0.1, 1, 5], scale=True)
    assert model.gamma_ == fit.gamma
    assert_close(model.coef_, fit.coef(), 1e-12)


@pytest.mark.parametrize("keywords", [{}, {"df": 5}, {"criterion": "loo", "all_knots": True}])
@pytest.mark.parametrize("columns", ["age", ["age"]])
def test_the_spline_is_the_function_s(keywords, columns):
    weights = np.arange(300) % 3
    model = SmoothSplineRegressor(**keywords).fit(WAGE[columns], WAGE["wage"], weights)
    fit = smooth_spline("wage ~ age", WAGE, weights=weights, **keywords)
    assert (model.df_, model.lam_, model.spar_) == (fit.df, fit.lam, fit.spar)
    new = WAGE[["age"]] * 1.5
    assert_close(pickle.loads(pickle.dumps(model)).predict(new[columns]), fit.predict(new), 0)


def test_the_spline_in_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), SmoothSplineRegressor())
    search = GridSearchCV(pipeline, {"smoothsplineregressor__df": [3, 6]}, cv=3)
    search.fit(WAGE[["age"]], WAGE["wage"])
    fit = smooth_spline("wage ~ age", WAGE, df=search.best_params_["smoothsplineregressor__df"])
    assert_close(search.predict(WAGE[["age"]]), fit.fittedvalues)


@pytest.mark.parametrize("estimator", [*FUNCTIONS, SmoothSplineRegressor])
def test_bad_input(estimator):
    x = X[["age"]]
    with pytest.raises(NotFittedError):
        estimator().predict(x)
    with pytest.raises(ValueError, match="sample_weight contains NaN"):
        estimator().fit(x, Y, np.where(WEIGHTS, WEIGHTS, np.nan))
    with pytest.raises(ValueError, match="must not be negative"):
        estimator().fit(x, Y, -WEIGHTS)
    with pytest.raises(ValueError, match="feature names"):
        estimator().fit(x, Y).predict(X[["lcp"]])


def test_the_spline_takes_one_column():
    with pytest.raises(PcrplsError, match="takes one column, and X has 8"):
        SmoothSplineRegressor().fit(X, Y)


def test_without_scikit_learn_the_message_names_the_extra():
    script = "import sys; sys.modules['sklearn'] = None; from pcrpls import estimators"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install "pcrpls[sklearn]"' in done.stderr.splitlines()[-1]
