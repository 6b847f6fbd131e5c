"""What R itself does with the objects that are written for it."""

import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import datasets, write_r
from pcrpls.data.r.frames import frame_to_r
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close

pytestmark = needs_r
HITTERS, GASOLINE, OIL, WAGE = map(datasets.load, ["Hitters", "gasoline", "oliveoil", "Wage"])
HITTERS, WAGE = HITTERS[:80], WAGE[:300]
RNG = np.random.default_rng(1)
WIDE = pd.DataFrame(RNG.normal(size=(12, 2601))).add_prefix("x").rename(columns={"x0": "y"})
RANKS = pd.DataFrame(
    {"y": RNG.normal(size=80), "o": pd.Categorical([*range(40)] * 2, ordered=True)}
)
GAPPY = OIL.mask(np.eye(*OIL.shape, dtype=bool) & OIL.columns.str.startswith("chemical"))
ODD = pd.DataFrame(RNG.normal(size=(8, 3)), columns=["y", 'a`"); stop("run', "나이\\"])
TERMS = "log(Salary) ~ poly(Years, 2) * League + ns(Hits, 3) + sqrt(CRuns) + Division"

MVRS = {
    "pcr": (pcrpls.pcr, "Salary ~ .", HITTERS, {"scale": True, "validation": "CV"}),
    "terms": (pcrpls.plsr, TERMS, HITTERS, {"ncomp": 4, "validation": "LOO"}),
    "excluded": (pcrpls.plsr, TERMS, HITTERS, {"ncomp": 2, "na_action": "exclude"}),
    "weights": (pcrpls.plsr, TERMS, HITTERS, {"ncomp": 3, "weights": "Runs", "segments": 4}),
    "msc": (pcrpls.plsr, "octane ~ msc(NIR)", GASOLINE, {"ncomp": 3, "segments": 3}),
    "simpls": (pcrpls.plsr, "sensory ~ chemical", OIL, {"method": "simpls", "validation": "LOO"}),
    "cppls": (pcrpls.cppls, "sensory ~ chemical", OIL, {"ncomp": 2, "lower": 0.2, "upper": 0.8}),
    "nipals": (pcrpls.pcr, "sensory ~ chemical", GAPPY, {"ncomp": 2, "method": "nipals"}),
    "uncentred": (pcrpls.pcr, "sensory ~ chemical", OIL, {"ncomp": 2, "center": False}),
    "2,000 terms": (pcrpls.plsr, "y ~ .", WIDE.iloc[:, :2001], {"ncomp": 2, "validation": "LOO"}),
    "bound terms": (pcrpls.pcr, "y ~ .", WIDE, {"ncomp": 2}),
    "40 ranks": (pcrpls.plsr, "y ~ o", RANKS, {"ncomp": 2, "scale": False}),
    "many rows": (
        pcrpls.plsr,
        "wage ~ bs(age, 4) + race",
        datasets.load("Wage").reset_index(drop=True),
        {"ncomp": 2},
    ),
    "odd names": (pcrpls.pcr, "y ~ .", ODD, {"ncomp": 2}),
}
USE_MVR = """function(file, new, flat) {
  m <- readRDS(paste0(file, ".rds")); lean <- readRDS(paste0(file, " lean.rds"))
  capture.output(print(m), summary(m), print(lean), loadings(m), scores(m))
  for (kind in c("prediction", "validation", "coefficients", "scores", "loadings", "correlation"))
    plot(m, kind)
  plot(lean, "loadings"); plot(lean, "coefficients")
  stopifnot(is.null(lean$model), !length(lean$scores), !length(lean$fitted.values))
  list(
    predicted = predict(m, new), lean = predict(lean, flat), fitted = fitted(m),
    coef = coef(m, intercept = TRUE), scores = unclass(scores(m)), explvar = explvar(m),
    new_scores = predict(m, new, type = "scores"), loadings = unclass(loadings(m)),
    train = RMSEP(m, "train")$val, test = RMSEP(lean, newdata = new, intercept = FALSE)$val,
    cv = if (!is.null(m$validation)) RMSEP(m, c("CV", "adjCV"))$val
  )
}"""


def new_rows(table):
    return table.dropna()[1:6]


@pytest.fixture(scope="module")
def mvrs(tmp_path_factory):
    folder, fits, cases = tmp_path_factory.mktemp("mvr"), {}, {}
    for name, (model, formula, table, options) in MVRS.items():
        fits[name] = model(formula, table, **options)
        write_r(fits[name], folder / f"{name}.rds")
        write_r(fits[name], folder / f"{name} lean.rds", data=False)
        # R's users hold a block as a matrix, and a table from write_r has it as columns.
        new = new_rows(table)
        cases[name] = [name, frame_to_r(new, ["NIR", "sensory", "chemical"]), frame_to_r(new)]
    # Neither the session's contrasts nor its attached packages may matter.
    setup = 'library(pls); pdf(NULL); options(contrasts = c("contr.sum", "contr.helmert"))'
    return fits, each_in_r(USE_MVR, cases, folder, setup)


@pytest.mark.parametrize("name", MVRS)
def test_pls_works_on_our_mvr(mvrs, name):
    fit, in_r, new = mvrs[0][name], mvrs[1](name), new_rows(MVRS[name][2])
    path = [fit.at(k) for k in range(1, len(fit.coef_path))]
    predicted = np.stack([pd.DataFrame(point.predict(new)) for point in path], axis=2)
    assert_close(in_r["predicted"], predicted, 1e-10)
    assert_close(in_r["lean"], predicted, 1e-10)
    assert_close(in_r["fitted"][:, :, -1], path[-1].fittedvalues, 1e-10)
    units = "scaled" if MVRS[name][3].get("scale") else "data"
    assert_close(in_r["coef"][1:], path[-1].coef(units), 1e-10)
    assert_close(in_r["coef"][0], path[-1].params.iloc[0], 1e-10)
    assert_close(in_r["scores"], fit.scores.dropna(), 1e-10)
    assert_close(in_r["new_scores"], fit.transform(new), 1e-10)
    assert_close(in_r["loadings"], fit.loadings, 1e-10)
    assert_close(in_r["explvar"], fit.explained_variance, 1e-10)
    assert_close(in_r["test"], fit.rmsep(new)[1:].T, 1e-10)
    if name != "weights":
        assert_close(in_r["train"][0, :, 1:], fit.rmsep()[1:].T, 1e-10)
    if {"validation", "segments"} & MVRS[name][3].keys():
        assert_close(in_r["cv"], [fit.cv.rmsep.T, fit.cv.adjusted_rmsep.T], 1e-10)


X = RNG.uniform(size=300)
SCATTER = pd.DataFrame({"age": 1e6 + X, "wage": np.sin(6 * X) + RNG.normal(size=300)})
SPLINES = {
    "ties": (WAGE, {"df": 8}),
    "weights": (WAGE.assign(w=np.arange(300) % 3), {"weights": "w", "criterion": "loo"}),
    "few knots": (SCATTER, {}),
    "all knots": (SCATTER, {"all_knots": True, "df": 6}),
    "line": (WAGE, {"df": 2}),
}
USE_SPLINE = """function(file, x) {
  s <- readRDS(paste0(file, ".rds")); lean <- readRDS(paste0(file, " lean.rds"))
  capture.output(print(s), summary(s), print(lean)); plot(s); lines(lean)
  stopifnot(is.null(lean$data), is.null(lean$yin))
  list(
    predicted = predict(s, x)$y, lean = predict(lean, x)$y, slope = predict(s, x, 1)$y,
    fitted = fitted(s), resid = residuals(s), leverage = s$lev
  )
}"""


def grid(table):
    return table["age"].min() + np.ptp(table["age"]) * np.linspace(-0.2, 1.2, 30)


@pytest.fixture(scope="module")
def splines(tmp_path_factory):
    folder, fits = tmp_path_factory.mktemp("spline"), {}
    for name, (table, options) in SPLINES.items():
        fits[name] = pcrpls.smooth_spline("wage ~ age", table, **options)
        write_r(fits[name], folder / f"{name}.rds")
        write_r(fits[name], folder / f"{name} lean.rds", data=False)
    cases = {name: [name, grid(table)] for name, (table, _) in SPLINES.items()}
    return fits, each_in_r(USE_SPLINE, cases, folder, "pdf(NULL)")


@pytest.mark.parametrize("name", SPLINES)
def test_r_works_on_our_spline(splines, name):
    fit, in_r, new = splines[0][name], splines[1](name), {"age": grid(SPLINES[name][0])}
    assert_close(in_r["predicted"], fit.predict(new), 1e-10)
    assert_close(in_r["lean"], fit.predict(new), 1e-10)
    assert_close(in_r["slope"], fit.predict(new, 1), 1e-10)
    assert_close(in_r["fitted"], fit.fittedvalues, 1e-10)
    assert_close(in_r["resid"], fit.resid, 1e-10)
    assert_close(in_r["leverage"], fit.leverage.groupby(SPLINES[name][0]["age"]).sum(), 1e-10)


def test_a_plain_list_gives_the_linear_predictor(tmp_path):
    fits = {
        "ols": pcrpls.ols("cbind(Salary, Hits) ~ League * poly(Years, 2)", HITTERS),
        "mean": pcrpls.ols("Salary ~ 1", HITTERS),
        "ridge": pcrpls.ridge(TERMS, HITTERS, df=3),
        "lasso": pcrpls.lasso(TERMS, HITTERS, fraction=0.5, center=False),
        "subsets": pcrpls.subsets("Salary ~ 0 + League + Hits + Runs", HITTERS, size=2),
        "continuum": pcrpls.continuum("Salary ~ 0 + League + Hits", HITTERS, gamma=2, ncomp=1),
        "glm": pcrpls.glm("League ~ ns(Hits, 2)", HITTERS, family="binomial"),
    }
    for name, fit in fits.items():
        write_r(fit, tmp_path / f"{name}.rds")
    function = """function(file, new) {
      m <- readRDS(file); capture.output(print(m))
      eta <- model.matrix(delete.response(m$formula), new) %*% coef(m)
      list(mean = if (is.null(m$link)) eta else make.link(m$link)$linkinv(eta))
    }"""
    new = new_rows(HITTERS)
    in_r = each_in_r(function, {name: [f"{name}.rds", frame_to_r(new)] for name in fits}, tmp_path)
    for name, fit in fits.items():
        assert_close(in_r(name)["mean"], fit.predict(new), 1e-10)
