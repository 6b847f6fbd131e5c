"""R's lm and glm objects, in both directions, against a running R."""

import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError, datasets, read_r, write_r
from pcrpls.data.r.objects import read_objects
from pcrpls.io.r.fields import floats
from tests.r_support import needs_r, run_r
from tests.support import assert_close

pytestmark = [needs_r, pytest.mark.filterwarnings("ignore:Aliased")]
DATA = datasets.load("Credit")[:80].eval("Twice = 2 * Age").eval("w = (Cards - 1) / 2")
DATA = DATA.assign(Holed=DATA.Income.mask(DATA.index % 17 == 3), others=10 - DATA.Cards)
DATA["Grade"] = DATA.Region.astype("category").cat.as_ordered()
DATA["day"] = pd.date_range("2020-01-01", periods=80)
DATA["begun"] = pd.date_range("2020-01-01", periods=80, freq="5h", tz="Asia/Tokyo")
DATA["ended"] = DATA.begun + pd.to_timedelta(np.sqrt(DATA.Age), "h").dt.round("s")
# The formula, R's function and further arguments, and our keywords if we write that model too.
MODELS = {
    "plain": ("Balance ~ Income + Region * Student", "lm", "", {}),
    "bases": ("log(Limit) ~ poly(Income, 2) + ns(Age, 3) + I(Cards > 2) + Grade", "lm", "", {}),
    "weighted": (
        "Balance ~ Age + Twice + Own + offset(Income)",
        "lm",
        "weights = w",
        {"weights": "w"},
    ),
    "holed": (
        "Balance ~ Holed + factor(Cards > 2)",
        "lm",
        "na.action = na.exclude",
        {"na_action": "exclude"},
    ),
    "origin": ("Balance ~ 0 + Region + Age", "lm", "", {}),
    "mean": ("Balance ~ 1", "lm", "", {}),
    "sums": (
        "Balance ~ Region + Own",
        "aov",
        "contrasts = list(Region = 'contr.sum', Own = matrix(c(-1, 3)))",
        None,
    ),
    "lean": (
        "Balance ~ Age + Twice + Region + poly(Income, 2)",
        "lm",
        "weights = Cards, model = FALSE",
        None,
    ),
    "logistic": ("Own ~ Holed + Region", "glm", "binomial", {"family": "binomial"}),
    "trials": (
        "cbind(Cards, others) ~ Age",
        "glm",
        "binomial('probit')",
        {"family": "binomial", "link": "probit"},
    ),
    "lean trials": ("cbind(Cards, others) ~ Age + Own", "glm", "binomial, model = FALSE", None),
    "rates": (
        "Cards ~ Own + offset(log(Age))",
        "glm",
        "poisson, weights = Education",
        {"family": "poisson", "weights": "Education"},
    ),
    "argument": ("Cards ~ Own", "glm", "quasipoisson, offset = log(Age)", None),
    "Gamma": (
        "Limit ~ Income + Married",
        "glm",
        "Gamma('log')",
        {"family": "Gamma", "link": "log"},
    ),
    "converged": ("Own ~ Income + Age", "glm", "binomial('cauchit'), epsilon = 1e-15", None),
    "days": (
        "Balance ~ cut(day, as.Date(c('2020-01-01', '2020-01-30', '2021-01-01'))) + "
        "as.numeric(day)",
        "lm",
        "",
        None,
    ),
    "hours": ("Balance ~ I(ended - begun)", "lm", "", None),
    "minutes": (
        "Balance ~ as.numeric(ended - begun, units = 'mins') + "
        "difftime(begun, as.POSIXct('2020-01-01', tz = 'UTC'), units = 'weeks')",
        "lm",
        "",
        None,
    ),
    "negbin": (
        "Rating ~ Income + Own",
        "glm.nb",
        "control = glm.control(1e-12, 100)",
        {"family": "negative.binomial"},
    ),
}
REFUSED = {
    "term I\\(Age - mean": "lm(Balance ~ I(Age - mean(Age)), d)",
    "calls jitter": "lm(Balance ~ jitter(Age), d)",
    "class 'rlm'": "rlm(Balance ~ Age, d)",
    "family, quasi": "glm(Balance ~ Age, quasi, d)",
}
FEW = "Balance ~ Income + Limit + Age, data = d, ncomp = 2"
AGAIN = {
    "subset": "lm(Balance ~ I(Age * Cards + 1) + Own:Student:Age, d, Age > 40)",
    "scaled": f"pls::pcr({FEW}, scale = TRUE, validation = 'CV', segments = 4)",
    "uncentred": f"pls::plsr({FEW}, center = FALSE, validation = 'LOO', method = 'simpls')",
    "canonical": f"pls::cppls({FEW})",
    "spline": "with(d, smooth.spline(Age, Balance, df = 6))",
    "divided": f"pls::pcr({FEW}, scale = c(1, 100, 2))",
}
OURS = [name for name, (*_, keywords) in MODELS.items() if keywords is not None]
SAYS = """
library(splines); library(MASS); pdf(NULL); d <- readRDS("d.rds")
says <- function(m) suppressWarnings({
  class(m) <- setdiff(class(m), "aov")
  if (!is.null(m$model) && m$rank > 1) { plot(m); capture.output(print(summary(m))) }
  p <- predict(m, d[c(2, 9, 30), ], se.fit = TRUE, type = "response")
  list(coef = coef(m), tests = coef(summary(m)), fit = p$fit, se = p$se.fit, aic = AIC(m),
       anova = as.matrix(anova(m)), drop1 = as.matrix(drop1(m)), cooks = cooks.distance(m),
       resid = resid(m), terms = if (m$rank > 1) predict(m, type = "terms") else 0)
})
"""


def ours(name):
    formula, function, _, keywords = MODELS[name]
    return (pcrpls.ols if function == "lm" else pcrpls.glm)(formula, DATA, **keywords)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lm")
    write_r(DATA, folder / "d.rds")
    lines = [SAYS]
    for name, (formula, function, more, _) in MODELS.items():
        lines.append(f"m <- {function}({formula}, data = d{', ' * bool(more)}{more})")
        lines.append(f"saveRDS(m, '{name}.rds'); saveRDS(says(m), '{name} says.rds')")
    for name in OURS:
        write_r(ours(name), folder / f"our {name}.rds")
        lines.append(f"saveRDS(says(readRDS('our {name}.rds')), 'our {name} says.rds')")
    lines += [f"saveRDS({call}, 'refused {k}.rds')" for k, call in enumerate(REFUSED.values())]
    lines += [f"saveRDS({call}, 'again {name}.rds')" for name, call in AGAIN.items()]
    lines.append("saveRDS(lm(cbind(Balance, Limit) ~ Age + Own, d), 'both.rds')")
    write_r(pcrpls.ols("cbind(Balance, Limit) ~ Age + Own", DATA), folder / "our both.rds")
    lines.append(
        "both <- lapply(c('both.rds', 'our both.rds'), function(f) anova(readRDS(f))$Pillai)"
    )
    lines.append("stopifnot(all.equal(both[[1]], both[[2]], tolerance = 1e-10))")
    run_r("\n".join(lines), folder)
    return folder


def said(folder, name):
    (value,) = read_objects(folder / f"{name} says.rds").values()
    return {key: floats(v) for key, v in zip(value.names, value.values, strict=True)}, value


def tolerance(name):
    """R's glm.nb alternates two iterations, and stops some digits early.

    A deviance that has converged to 1e-15 fixes the coefficients to about the root of that.
    """
    return {"negbin": 1e-6, "converged": 1e-7}.get(name, 1e-8)


@pytest.mark.parametrize("name", [*MODELS, *(f"our {name}" for name in OURS)])
def test_a_model_from_r_says_what_r_says(name, folder):
    fit, (theirs, value) = read_r(folder / f"{name}.rds"), said(folder, name)
    found = fit.get_prediction(DATA.iloc[[1, 8, 29]])
    assert list(fit.params.index) == value.get("coef").names
    pairs = [
        (fit.params, "coef"),
        (found.predicted_mean, "fit"),
        (found.se_mean, "se"),
        (fit.aic, "aic"),
    ]
    for values, key in pairs:
        assert_close(values, theirs[key], tolerance(name.removeprefix("our ")))
    assert_close(fit.bse.dropna(), theirs["tests"][:, 1], tolerance(name.removeprefix("our ")))
    pcrpls.save(fit, folder / "again")
    assert pcrpls.load(folder / "again").summary().as_text() == fit.summary().as_text()


@pytest.mark.parametrize("name", OURS)
def test_r_says_the_same_of_our_fit_as_of_its_own(name, folder):
    found, theirs = said(folder, f"our {name}")[0], said(folder, name)[0]
    for key in theirs:
        assert_close(found[key], theirs[key], tolerance(name))


def test_several_responses(folder):
    fit = pcrpls.ols("cbind(Balance, Limit) ~ Age + Own", DATA)
    assert_close(read_r(folder / "both.rds").predict(DATA), fit.predict(DATA))


@pytest.mark.parametrize(("k", "message"), [*enumerate(REFUSED)])
def test_what_cannot_be_represented_is_named(k, message, folder):
    with pytest.raises(PcrplsError, match=message.removeprefix("term ")):
        read_r(folder / f"refused {k}.rds")


@pytest.mark.parametrize("name", ["scaled", "uncentred", "canonical", "spline"])
def test_update_keeps_the_keywords_of_r_s_call(name, folder):
    fit = read_r(folder / f"again {name}.rds")
    assert_close(fit.update().predict(DATA), fit.predict(DATA), 1e-4 if name == "spline" else 1e-10)
    if name in {"scaled", "uncentred"}:
        assert_close(fit.update().cv.msep, fit.cv.msep)


def test_update_keeps_the_contrasts_of_r_s_call(folder):
    fit = read_r(folder / "sums.rds")
    assert_close(fit.update(data=DATA).params, said(folder, "sums")[0]["coef"])
    assert not DATA.attrs


def test_update_keeps_the_contrasts_of_a_logical(tmp_path):
    table = DATA[["Balance", "Age"]].assign(rich=DATA["Age"] % 2 == 0)
    write_r(table, tmp_path / "data.rds")
    run_r(
        """fit <- lm(Balance ~ Age * rich, readRDS("data.rds"), contrasts = list(rich = contr.sum))
        saveRDS(fit, "fit.rds")
        writeLines(format(coef(fit), digits = 17), "coef")""",
        tmp_path,
    )
    again = read_r(tmp_path / "fit.rds").update(data=table)
    assert again.params.index[2] == "rich1"
    assert_close(again.params, np.loadtxt(tmp_path / "coef"))
    assert_close(again.predict(table), again.fittedvalues)


def test_update_asks_for_what_r_keeps_as_code(folder):
    fit = read_r(folder / "again subset.rds")
    assert fit.model.formula == "Balance ~ I(Age * Cards + 1) + Own:Student:Age"
    with pytest.raises(PcrplsError, match="Give subset again"):
        fit.update(data=DATA)
    assert_close(fit.update(data=DATA, subset="Age > 40").params, fit.params)
    with pytest.raises(PcrplsError, match="Give scale again"):
        read_r(folder / "again divided.rds").update()
