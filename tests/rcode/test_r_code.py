"""`fit.r_code()`, run in R."""

import numpy as np
import pytest

from pcrpls import (
    PcrplsError,
    RRandom,
    continuum,
    cppls,
    datasets,
    elastic_net,
    gam,
    glm,
    lasso,
    loess,
    ols,
    pca,
    pcr,
    plsr,
    ridge,
    smooth_spline,
    subsets,
)
from pcrpls.data.r.frames import frame_to_r
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close

CEMENT, OIL, WAGE = map(datasets.load, ["cement", "oliveoil", "Wage"])
HITTERS = datasets.load("Hitters")[["Salary", "Hits", "Years", "Walks", "League", "Division"]][:70]
EXTRA = CEMENT.assign(w=np.arange(1.0, 14), fold=[*"abc" * 4, "a"])
GAPPY = CEMENT.mask(np.eye(13, 5, dtype=bool) & (CEMENT.columns != "y"))
HOSTILE = 'x`"); stop("run") #\n\\'
ODD = CEMENT.rename(columns={"x1": HOSTILE}).assign(g=[HOSTILE, "B", "a"] * 4 + ["a"])
MASK = np.arange(70) % 5 > 0
PARTS = "sensory ~ chemical"

# Each has its table, its fit, and the R expression that must equal what follows it.
MVR = "c(fitted(fit)[, , fit$ncomp], if (!is.null(fit$validation)) MSEP(fit, 'CV')$val[, , -1])"


def of_mvr(fit):
    last = fit.at(len(fit.coef_path) - 1)
    errors = [] if fit._state.validation is None else np.ravel(fit.cv.msep[1:])
    return np.append(np.ravel(last.fittedvalues, order="F"), errors)


def mvr(model, formula, table, **options):
    return table, lambda: model(formula, table, **options), MVR, of_mvr


def linear(model, formula, table, in_r="as.numeric(coef(fit))", **options):
    return table, lambda: model(formula, table, **options), in_r, lambda fit: fit.params


def fitted(model, formula, table, **options):
    return table, lambda: model(formula, table, **options), "fitted(fit)", lambda f: f.fittedvalues


def chosen(**options):
    def make():
        return subsets("Salary ~ .", HITTERS, size=3, **options)

    return HITTERS, make, "coef(fit, 3)", lambda fit: fit.params[fit.params != 0]


BINOMIAL = {"family": "binomial"}
CASES = {
    "lm": linear(ols, "Salary ~ . + Hits:League", HITTERS, subset="Years > 2", weights="Walks"),
    "lm by row": linear(ols, "Salary ~ .", HITTERS, subset=MASK, weights=np.arange(70) / 7),
    "lm env": fitted(ols, "y ~ poly(x1, k) + I(x2 > c0)", CEMENT, env={"k": 2, "c0": 40.5}),
    "lm exclude": fitted(ols, "Salary ~ Hits + offset(Years)", HITTERS, na_action="exclude"),
    "pareto": mvr(plsr, "y ~ .", CEMENT, ncomp=2, scale="pareto"),
    "prcomp": (
        GAPPY.assign(y=np.nan),
        lambda: pca("y ~ .", GAPPY.assign(y=np.nan), ncomp=2, scale=True),
        "abs(c(fit$x))",
        lambda fit: np.abs(np.ravel(fit.scores, order="F")),
    ),
    "prcomp of spectra": (
        CEMENT,
        lambda: pca("~ snv(.)", CEMENT, ncomp=2, scale="pareto", subset="y > 75"),
        "abs(c(fit$x))",
        lambda fit: np.abs(np.ravel(fit.scores, order="F")),
    ),
    "lm names": fitted(ols, "y ~ .", ODD),
    "glm": linear(glm, "League ~ Hits + Division", HITTERS, family="binomial"),
    "pcr": mvr(pcr, "Salary ~ .", HITTERS, scale=True, validation="CV", seed=2),
    "pcr names": mvr(pcr, "y ~ .", ODD, ncomp=2),
    "unused level": mvr(pcr, "y ~ x1 + fold", EXTRA, scale=True, subset="fold != 'b'"),
    "plsr": mvr(plsr, PARTS, OIL, ncomp=3, validation="LOO", center=False),
    "simpls": mvr(plsr, "sensory ~ .", OIL, ncomp=2, method="simpls", segments=4),
    "nipals": mvr(plsr, "y ~ .", GAPPY, ncomp=2, method="nipals"),
    "nipalspc": mvr(pcr, "y ~ .", CEMENT, ncomp=1, method="nipals"),
    "in order": mvr(plsr, "y ~ .", CEMENT, segments=3, segment_type="interleaved"),
    "by label": mvr(plsr, "y ~ . - w", EXTRA, ncomp=2, segments="fold"),
    "stratified": mvr(plsr, "y ~ .", EXTRA, ncomp=2, segments=3, stratify="fold"),
    "own stream": mvr(plsr, "y ~ .", CEMENT, ncomp=2, segments=3, seed=RRandom(4)),
    "cppls": mvr(cppls, PARTS, OIL, ncomp=2, lower=0.7, upper=0.7, validation="LOO"),
    "cppls added": mvr(cppls, "y ~ . - fold", EXTRA, ncomp=2, y_add="w"),
    "cppls labels": mvr(cppls, "y ~ .", EXTRA, ncomp=2, y_add="fold", weights="w", subset="w > 1"),
    "ridge": linear(ridge, "Salary ~ .", HITTERS),
    "ridge weighted": linear(ridge, "Salary ~ .", HITTERS, df=3, weights="Walks", scale=False),
    "ridge glmnet": linear(ridge, "Salary ~ .", HITTERS, lam=20, convention="glmnet"),
    "lasso": linear(lasso, "Salary ~ .", HITTERS, fraction=0.6),
    "lasso uncentred": linear(lasso, "Salary ~ .", HITTERS, lam=500, center=False),
    "net": linear(elastic_net, "Salary ~ . + offset(Hits)", HITTERS, weights="Walks", scale=False),
    "net classes": linear(elastic_net, "League ~ Hits + Years", HITTERS, lam=1e-3, **BINOMIAL),
    "net trials": linear(elastic_net, "cbind(Hits, Walks) ~ Salary + Years", HITTERS, **BINOMIAL),
    "net shares": linear(elastic_net, "Years / 30 ~ Hits + Walks", HITTERS, lam=1e-3, **BINOMIAL),
    "net counts": linear(
        elastic_net,
        "Years ~ Hits + Walks + Salary",
        HITTERS,
        family="poisson",
        penalty_factor=[0, 1, 2],
    ),
    "subsets": chosen(),
    "forward": chosen(search="forward", weights="Walks"),
    "loess": fitted(loess, "wage ~ log(age)", WAGE[:200], span=[0.5, 1], weights="year"),
    "loess surface": fitted(loess, "Salary ~ Hits * Years", HITTERS, family="symmetric", degree=1),
    "gam with lo": fitted(gam, "wage ~ lo(age, span = a)", WAGE[:200], env={"a": 0.6}),
    "spline df": fitted(smooth_spline, "wage ~ log(age)", WAGE[:200], df=6, weights="year"),
    "spline spar": fitted(smooth_spline, "Salary ~ Hits", HITTERS, nknots=10, spar=0.5),
    "spline loo": fitted(smooth_spline, "wage ~ age", WAGE[:200], criterion="loo", all_knots=True),
}
# R's searches and iterations stop early: those of the spline at four digits.
TOLERANCES = {
    "spline": 1e-3,
    "nipals": 1e-6,
    "nipalspc": 1e-6,
    "glm": 1e-8,
    "lasso": 1e-8,
    "ridge": 1e-8,
    "net": 1e-6,
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    fits = {name: make() for name, (_, make, *_) in CASES.items()}
    cases = {n: [frame_to_r(c[0]), fits[n].r_code(), c[2]] for n, c in CASES.items()}
    function = """function(data, code, wanted) {
      before <- data
      eval(parse(text = code))
      stopifnot(identical(data, before))
      list(found = unname(eval(str2lang(wanted))))
    }"""
    return fits, each_in_r(function, cases, tmp_path_factory.mktemp("code"))


@needs_r
@pytest.mark.parametrize("name", CASES)
def test_the_code_makes_the_same_fit(outcome, name):
    expected = CASES[name][3](outcome[0][name])
    assert_close(outcome[1](name)["found"], expected, TOLERANCES.get(name.split()[0], 1e-10))


def test_a_plain_fit_has_the_code_that_a_user_would_write():
    fit = pcr("Salary ~ .", HITTERS, ncomp=4, scale=True, validation="CV", seed=2)
    assert fit.at(2).r_code().splitlines() == [
        "library(pls)",
        "set.seed(2)",
        'fit <- pcr(Salary ~ ., ncomp = 4, data = data, scale = TRUE, validation = "CV")',
        "# The fit stands at ncomp = 2.",
    ]
    assert ols("y ~ np.log(x1)", CEMENT).r_code() == "fit <- lm(y ~ log(x1), data = data)\n"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: continuum("y ~ .", CEMENT, gamma=2, ncomp=1), "no call for continuum"),
        (lambda: plsr("y ~ . - fold", EXTRA, weights="w"), "PCR or PLS with weights"),
        (lambda: pcr("y ~ x1 + offset(x2)", CEMENT), "offset cannot go to R's pls"),
        (lambda: ridge(PARTS, OIL), "ridge with several responses"),
        (lambda: ols("y ~ f(x1)", CEMENT, env={"f": np.log}), "function from env"),
        (lambda: ols("y ~ x1", CEMENT, center=False), "center="),
    ],
)
def test_a_fit_that_r_cannot_make_says_so(make, message):
    with pytest.raises(PcrplsError, match=message):
        make().r_code()
