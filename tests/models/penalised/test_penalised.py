"""Ridge and the lasso against R and the textbooks."""

import numpy as np
import pandas as pd
import pytest

from pcrpls import Lasso, PcrplsError, Ridge, RRandom, datasets, lasso, ols, ridge
from tests.support import assert_close, reference

HITTERS = datasets.load("Hitters").dropna()
CEMENT = datasets.load("cement")
WIDE = datasets.load("gasoline")[:20][["octane"]].join(
    datasets.load("gasoline").drop(columns="octane").iloc[:, ::10]
)
GLMNET_CASES = {
    "Hitters": ("Salary ~ .", HITTERS, {}),
    "weighted": ("Salary ~ .", HITTERS, {"weights": HITTERS["Years"].to_numpy()}),
    "unscaled": ("Salary ~ .", HITTERS, {"scale": False}),
    "no_intercept": ("Salary ~ .", HITTERS, {"center": False}),
    "given": ("Salary ~ .", HITTERS, {"lam": [500, 50, 5, 0.5]}),
    "wide": ("octane ~ .", WIDE, {}),
    "few": ("Salary ~ AtBat + Hits + HmRun", HITTERS[:14], {"weights": "Years"}),
}
both = pytest.mark.parametrize("method", [ridge, lasso])


def prostate():
    """ESL's training and test rows, standardised together."""
    data = datasets.load("prostate")
    x = data.iloc[:, :8]
    table = ((x - x.mean()) / x.std()).assign(lpsa=data["lpsa"])
    return table[data["train"]], table[~data["train"]]


def assert_printed(actual, printed, decimals=3):
    np.testing.assert_allclose(actual, printed, rtol=0, atol=0.5 * 10.0**-decimals)


def error_on(fit, test, response):
    return ((test[response] - fit.predict(test)) ** 2).mean()


@pytest.mark.parametrize(("name", "formula"), [("Hitters", "Salary ~ ."), ("cement", "y ~ .")])
def test_ridge_equals_lm_ridge(name, formula):
    r, data = reference("ridge")["mass"][name], datasets.load(name).dropna()
    n = len(data)
    fit = ridge(formula, data, lam=np.array(r["lambda"]) * (n - 1) / n)
    assert list(fit.coef_path) == ["(Intercept)", *r["names"]]
    assert_close(fit.coef_path, r["coef"], 1e-10)
    assert_close(fit.criteria["rss"] / (n - fit.criteria["df"]) ** 2, r["gcv"], 1e-10)


@pytest.mark.parametrize(
    ("name", "formula", "data", "scale"),
    [
        ("Hitters", "Salary ~ .", HITTERS, True),
        ("unscaled", "Salary ~ .", HITTERS, False),
        ("wide", "octane ~ .", WIDE, True),
    ],
)
def test_lasso_equals_lars(name, formula, data, scale):
    r, fit = reference("lasso")["lars"][name], lasso(formula, data, lam=1, scale=scale)
    knots, columns = fit.knots, fit.params.index
    assert min(r["actions"]) < 0
    assert_close(knots.index / (np.sqrt(len(data) - 1) if scale else 1), r["lambda"])
    assert_close(knots["rss"], r["rss"])
    changes = [f"{'+' if j > 0 else '-'}{columns[abs(j)]}" for j in r["actions"]]
    assert knots["change"].tolist() == [*changes, ""]
    assert_close([fit.at(lam=lam).coef() for lam in knots.index], r["coef"])
    assert_close([fit.at(fraction=s).coef() for s in r["fractions"]], r["at_fractions"])


def test_a_fraction_is_held_fixed_across_folds_as_in_cv_lars():
    r = reference("lasso")["cv_lars"]
    folds = [np.array(fold) - 1 for fold in r["folds"]]
    fit = lasso("Salary ~ .", HITTERS, fraction=r["fractions"], segments=folds)
    squares = fit.cv.predictions.sub(HITTERS["Salary"], axis=0) ** 2
    assert_close(np.mean([squares.iloc[fold].mean() for fold in folds], axis=0), r["mean_of_folds"])
    assert "same fraction" in str(fit.summary())


@both
@pytest.mark.parametrize("case", GLMNET_CASES)
def test_the_glmnet_convention_equals_cv_glmnet(method, case):
    r, (formula, data, keywords) = reference(method.__name__)["glmnet"][case], GLMNET_CASES[case]
    fit = method(formula, data, convention="glmnet", segments=5, seed=7, **keywords)
    np.testing.assert_allclose(fit.coef_path.index, r["lambda"], rtol=1e-10)
    for ours, theirs in zip(fit.coef_path.to_numpy()[r["kept"]], r["coef"], strict=True):
        assert_close(ours, theirs, 1e-6)
    assert fit.cv.segments == [np.flatnonzero(np.equal(r["fold"], k)).tolist() for k in range(5)]
    assert_close(fit.cv.msep, r["cvm"], 1e-6)
    assert_close(fit.cv.se, r["cvsd"], 1e-6)
    assert_close([fit.lam, fit.select("one-se").lam], [r["lambda_min"], r["lambda_1se"]])


@pytest.mark.parametrize(
    ("method", "edition", "kind", "lam"),
    [
        (ridge, "first", "Rounding", 211.7416),
        (ridge, "second", "Rejection", 326.0828),
        (lasso, "first", "Rounding", 16.78016),
        (lasso, "second", "Rejection", 9.286955),
    ],
)
def test_islr_lab_chooses_the_printed_lambda(method, edition, kind, lam):
    train = RRandom(1, kind).sample(263, 131)
    fit = method("Salary ~ .", HITTERS, subset=train, convention="glmnet", seed=RRandom(1, kind))
    assert fit.lam == pytest.approx(lam, rel=3e-7)
    converged = reference(method.__name__)["lab"][edition]["test_mse"]
    assert_close(error_on(fit, HITTERS.drop(HITTERS.index[train]), "Salary"), converged)


def test_islr_ridge_at_fixed_lambdas():
    grid = np.logspace(10, -2, 100)
    fit = ridge("Salary ~ .", HITTERS, lam=grid[49], convention="glmnet")
    assert_printed(fit.params.iloc[0], 407.356)
    assert_printed(np.linalg.norm(fit.coef()), 6.36, 2)
    assert_printed(fit.at(lam=grid[59]).params.iloc[0], 54.354)


def test_esl_ridge_column_and_shrinkage_factors():
    train, test = prostate()
    mean = train["lpsa"].mean()
    train, test = (part.assign(lpsa=part["lpsa"] - mean) for part in (train, test))
    fit = ridge("lpsa ~ . - 1", train, df=5, scale=False)
    assert_printed(fit.lam, 24.1764, 4)
    assert_printed(fit.params, [0.420, 0.238, -0.046, 0.162, 0.227, 0.000, 0.040, 0.133])
    assert_printed(error_on(fit, test, "lpsa"), 0.492)
    d = np.linalg.svd(train.drop(columns="lpsa"), compute_uv=False)
    assert_printed(fit.shrinkage_factors, d**2 / (d**2 + 24.1764), 5)


def test_esl_lasso_column_and_knots():
    train, test = prostate()
    fit = lasso("lpsa ~ .", train, fraction=0.375)
    assert_printed(fit.params, [2.468, 0.533, 0.169, 0, 0.002, 0.094, 0, 0, 0])
    assert_printed(error_on(fit, test, "lpsa"), 0.479)
    knots = [0, 0.1893, 0.2544, 0.3724, 0.3765, 0.5570, 0.5992, 0.9433, 1]
    assert_printed(fit.knots["fraction"], knots, 4)
    assert len(fit.at(fraction=0.36).variables) == 3


def test_the_cross_validatory_index_of_ridge_on_cement():
    delta = np.array([0.001, 0.01, 0.05, 0.1, 0.5, 1, 10])
    index = 1 - ridge("y ~ .", CEMENT, lam=12 * delta).cv.msep / (CEMENT["y"].var() * 13 / 12)
    assert_printed(index, [0.9686, 0.9709, 0.9678, 0.9619, 0.9054, 0.8259, 0.2698], 4)


@both
@pytest.mark.parametrize("convention", ["textbook", "glmnet"])
def test_at_is_exact_off_the_grid(method, convention):
    path = method("Salary ~ .", HITTERS, convention=convention)
    for lam in 0, 3.21, 777.7, 1e12, np.inf:
        moved, own = path.at(lam=lam), method("Salary ~ .", HITTERS, lam=lam, convention=convention)
        assert (moved.lam, moved.df) == (lam, pytest.approx(own.df))
        assert_close(moved.params, own.params, 1e-12)
        assert_close(moved.ssr, (own.resid**2).sum(), 1e-12)
    assert_close(path.at(lam=0).params, ols("Salary ~ .", HITTERS).params, 1e-10)
    assert not path.at(lam=np.inf).coef().any()


@pytest.mark.parametrize("convention", ["textbook", "glmnet"])
def test_df_and_fraction_are_reached_and_lead_back_to_their_lam(convention):
    for method, name, value in (ridge, "df", 2.5), (lasso, "fraction", 0.4):
        fit = method("y ~ .", CEMENT, convention=convention, **{name: value})
        again = method("y ~ .", CEMENT, convention=convention, lam=fit.lam)
        assert getattr(again, name) == pytest.approx(value, rel=1e-12)
        assert_close(fit.params, again.params, 1e-12)


@both
def test_the_order_of_lam_is_kept_and_does_not_sway_a_rule(method):
    mixed, ordered = (method("y ~ .", CEMENT, lam=lam) for lam in ([1, 30, 0, 4], [30, 4, 1, 0]))
    assert mixed.cv.msep.index.tolist() == [1, 30, 0, 4]
    for rule in "min", "one-se", "onesigma", "gcv", "aic", "bic", "cp", "adjr2":
        assert mixed.select(rule).lam == ordered.select(rule).lam


def test_the_default_validation_and_the_class_form():
    assert len(Ridge("y ~ .", CEMENT).fit().cv.segments) == 13
    assert len(Ridge("y ~ .", CEMENT).fit(convention="glmnet").cv.segments) == 10
    fit = Lasso("y ~ .", CEMENT).fit()
    assert (len(fit.cv.segments), fit.lam) == (10, fit.cv.msep.idxmin())
    with pytest.raises(PcrplsError, match="needs a validated fit"):
        lasso("y ~ .", CEMENT, lam=1).select("min")


def test_gcv_counts_the_intercept_in_the_trace():
    x = np.column_stack([np.ones(13), CEMENT.drop(columns="y")])
    grid = np.logspace(-1, 3, 30)
    hats = [x @ np.linalg.solve(x.T @ x + np.diag([0, *[lam] * 4]), x.T) for lam in grid]
    y = CEMENT["y"].to_numpy()
    gcv = [np.mean((y - hat @ y) ** 2) / (1 - hat.trace() / 13) ** 2 for hat in hats]
    fit = ridge("y ~ .", CEMENT, lam=grid, scale=False)
    assert_close(fit.criteria["gcv"], gcv)
    assert fit.select("gcv").lam == grid[np.argmin(gcv)]


def test_gcv_never_chooses_interpolation():
    assert ridge("octane ~ .", WIDE, lam=[0, 1e-3, 1]).select("gcv").lam > 0


def test_ridge_of_several_responses_is_that_of_each():
    lam, right = [100, 3], "~ Hits + Walks + Years"
    joint = ridge(f"cbind(Salary, Runs) {right}", HITTERS, lam=lam)
    for name in "Salary", "Runs":
        alone = ridge(f"{name} {right}", HITTERS, lam=lam)
        assert_close(joint.coef_path[name], alone.coef_path, 1e-12)
        pd.testing.assert_series_equal(joint.cv.msep[name], alone.cv.msep)
        pd.testing.assert_frame_equal(joint.criteria[name], alone.criteria)
    shares = joint.criteria.xs("gcv", axis=1, level=1) / HITTERS[["Salary", "Runs"]].var()
    assert joint.select("gcv").lam == shares.mean(axis=1).idxmin()
    assert "Runs GCV" in str(joint.summary())


@pytest.mark.parametrize(
    ("method", "keywords", "said"),
    [
        (ridge, {}, "RSS + lam * sum(b^2)"),
        (ridge, {}, "closed form"),
        (ridge, {"df": [1, 2]}, "gives the df on all rows"),
        (ridge, {"convention": "glmnet"}, "RSS/(2n) + lam/sd(y) * sum(b^2)/2"),
        (lasso, {}, "RSS/2 + lam * sum(|b|)"),
        (lasso, {"convention": "glmnet"}, "interpolated"),
        (lasso, {"convention": "glmnet", "lam": 1}, f"lam = {(13 * 12) ** 0.5:.6g}"),
        (lasso, {"lam": [150, 100]}, "a smaller may do better"),
    ],
)
def test_the_summary_says_what_was_done(method, keywords, said):
    assert said in " ".join(str(method("y ~ .", CEMENT, **keywords).summary()).split())


@pytest.mark.parametrize(
    ("method", "keywords", "message"),
    [
        (ridge, {"lam": -1}, "lam must be 0 or more, not -1"),
        (lasso, {"lam": [1, np.nan]}, "lam must be 0 or more, not nan"),
        (ridge, {"lam": "2"}, "lam must be a number"),
        (ridge, {"lam": True}, "lam must be a number"),
        (ridge, {"lam": []}, "lam must be a number"),
        (lasso, {"lam": [[1, 2], [3, 4]]}, "lam must be a number"),
        (ridge, {"lam": 1, "df": 2}, "give lam or df, not both"),
        (lasso, {"lam": 1, "fraction": 0.2}, "give lam or fraction, not both"),
        (ridge, {"df": 4.5}, "df runs from 0 to 4"),
        (lasso, {"fraction": 1.5}, "fraction must be from 0 to 1"),
        (lasso, {"convention": "sklearn"}, "convention must be one of"),
        (lasso, {"size": 2}, None),
    ],
)
def test_bad_values_are_refused_by_fit_and_at(method, keywords, message):
    with pytest.raises(PcrplsError if message else TypeError, match=message):
        method("y ~ .", CEMENT, **keywords)
    with pytest.raises(PcrplsError):
        method("y ~ .", CEMENT, lam=1).at(**keywords)


@pytest.mark.parametrize(("method", "convention"), [(lasso, "textbook"), (ridge, "glmnet")])
def test_several_responses_are_refused_where_undefined(method, convention):
    with pytest.raises(PcrplsError, match="takes one response"):
        method("cbind(y, x1) ~ x2 + x3", CEMENT, convention=convention)
