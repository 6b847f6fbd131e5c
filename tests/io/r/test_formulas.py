"""Every formula of the references, in R itself: written, read, and as R code."""

import warnings

import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, ols, plsr, read_r
from pcrpls.data.r.frames import frame_to_r
from pcrpls.io.r import _to_r
from tests.formula.test_against_r import STORED, table
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close

pytestmark = [needs_r, pytest.mark.filterwarnings("ignore::pcrpls.PcrplsWarning")]
USES = {case["formula"]: tuple(case["uses"]) for case in STORED["cases"] if case["names"][1:]}
# What pcrpls reads and R does not, or reads otherwise.
OURS = [
    "y ~ np.log(x) + np.power(z, 2) + np.cbrt(z) + np.square(w) + center(x) + I(x / np.std(x))",
    "y ~ C(a, Sum) + C(k) + C(f, Treatment('mid')) + Q('900 nm')",
    "y ~ snv(X) + savgol(X, 3, 2, 1)",
    "y ~ poly(gap, 2) + I(gap - mean(gap))",
    "y ~ ordered(round(x * 100) %% 2) + as.numeric(f) + I(o > 'M') + I(day > '2024-05-01')",
    "y ~ ifelse(flag, a, f) + factor(k * 100000)",
]
# R crosses variables in the order of the formula, and not of the sorted terms.
USES |= dict.fromkeys([*OURS, "y ~ poly(x, 2):a + a"], max(USES.values(), key=len))
FORMULAS = list(USES)
TABLES = {uses: [table(name, list(uses)) for name in ("train", "new")] for uses in USES.values()}

IN_R = """function(written, code, formula, tables, file) {
  data <- tables[[1]]; new <- tables[[2]]
  out <- list(written = written_by(written, new), alone = written_by(written, new[4, ]))
  if (!is.null(code)) out$refitted <- local({ eval(parse(text = code)); unname(fitted(fit)) })
  own <- try(plsr(as.formula(formula, globalenv()), 1, data = data), silent = TRUE)
  if (inherits(own, "mvr")) {
    saveRDS(own, file)
    saveRDS(replace(own, "model", NULL), paste0("bare", file))
    out$own <- tryCatch(predict(own, rbind(new, data))[1:6, , 1], error = function(e) NULL)
  }
  out
}"""
SETUP = """
library(pls); library(splines)
written_by <- function(m, new) if (inherits(m, "mvr")) predict(m, new)[, , m$ncomp] else {
  frame <- model.frame(delete.response(m$formula), new, na.action = na.pass)
  model.matrix(terms(frame), frame) %*% m$coefficients + model.offset(frame)
}"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder, fits, cases = tmp_path_factory.mktemp("formulas"), {}, {}
    in_r = {uses: [frame_to_r(t, ["X"]) for t in tables] for uses, tables in TABLES.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for k, formula in enumerate(FORMULAS):
            train = TABLES[USES[formula]][0]
            has_offset = "offset(" in formula
            fit = fits[formula] = (
                ols(formula, train) if has_offset else plsr(formula, train, ncomp=1)
            )
            written, tables = _to_r(fit, with_rows=True), in_r[USES[formula]]
            cases[formula] = [written, fit.r_code(), formula, tables, f"{k}.rds"]
    return fits, each_in_r(IN_R, cases, folder, SETUP), folder


@pytest.mark.parametrize("formula", FORMULAS)
def test_r_predicts_as_we_do_from_our_model_and_from_our_code(outcome, formula):
    fit, in_r = outcome[0][formula], outcome[1](formula)
    expected = fit.predict(TABLES[USES[formula]][1])
    assert_close(in_r["written"], expected, 1e-10)
    assert_close(in_r["alone"], expected[3:4], 1e-10)
    assert_close(in_r["refitted"], fit.fittedvalues, 1e-10)


@pytest.mark.parametrize("prefix", ["", "bare"])
def test_we_predict_as_r_does_from_its_model_or_say_why_not(outcome, prefix):
    refused, agreed = {}, 0
    for k, formula in enumerate(FORMULAS):
        # R's pls reorders the levels again on new rows, and so predicts them wrongly.
        if "reorder(" in formula:
            continue
        if formula in OURS or (expected := outcome[1](formula).get("own")) is None:
            continue
        try:
            fit = read_r(outcome[2] / f"{prefix}{k}.rds")
            predicted = pd.DataFrame(fit.predict(TABLES[USES[formula]][1])).to_numpy()
        except PcrplsError as error:
            refused[formula] = str(error)
            continue
        expected = expected.reshape(predicted.shape)
        np.testing.assert_allclose(predicted, expected, 1e-10, err_msg=formula)
        agreed += 1
    reasons = (
        "depends on all the rows",
        "in which unit it had the dates",
        "has contrasts of its own",
        *(["model = TRUE"] if prefix else []),
    )
    assert {f: why for f, why in refused.items() if not any(r in why for r in reasons)} == {}
    assert agreed > 180
