"""The R code that makes the same classifier, from the packages pls and MASS."""

from __future__ import annotations

import numpy as np

from pcrpls.errors import PcrplsError
from pcrpls.models.classes.state import ClassState
from pcrpls.models.components.r_code import r_scale
from pcrpls.rcode.script import Script, literal, no_call, numbers, r_call

# What each rule learns from the training scores, and how it then classifies new rows `x`.
_SCORES = 'predict(pls, x, comps = seq_len(pls$ncomp), type = "scores")'
_RULES = {
    "lda": ("MASS::lda(unclass(scores(pls)), y{prior})", f"predict(rule, {_SCORES})$class"),
    "max": ("NULL", 'max.col(matrix(predict(pls, x, ncomp = pls$ncomp), nrow(x)), "first")'),
    "centroid": (
        "rowsum(unclass(scores(pls)), y) / tabulate(y)",
        f"apply({_SCORES}, 1, function(t) which.min(colSums((t(rule) - t)^2)))",
    ),
}


def _no_call(what: str, state: ClassState) -> PcrplsError:
    """`write_r` is a way out for two classes only."""
    return no_call(what) if len(state.classes) == 2 else PcrplsError(f"R has no call for {what}.")


def classifier_code(state: ClassState, script: Script) -> str:
    """R has no one function for this, so the fit is a list of its parts and a `classify`."""
    regression, method = state.regression, state.classifier
    if not regression.ncomp:
        raise _no_call("a fit without components", state)
    steps, weights = script.matrices()
    if weights:
        raise _no_call("PLS with weights", state)
    assert state.design.outcome is not None
    script.packages.append("pls")
    learned, classify = _RULES[method.rule]
    prior = f", prior = {numbers(np.array(method.prior))}" if method.prior else ""
    settings = {"ncomp": str(regression.ncomp), "scale": r_scale(regression)}
    labels = literal(list(state.design.outcome.labels))
    classes = f"factor(y, levels = {labels})"
    if state.classes.dtype.kind in "iu":
        # As text, R would have 100000 as 1e+05.
        values = numbers(state.classes.to_numpy(float))
        classes = f"factor(as.numeric(as.character(y)), levels = {values}, labels = {labels})"
    steps += [
        "x <- as.matrix(x)",
        f"y <- {classes}",
        "indicators <- diag(nlevels(y))[y, ]",
        f"pls <- {r_call('plsr', 'indicators ~ x', named=settings)}",
        f"rule <- {learned.format(prior=prior)}",
        f"classify <- function(x) levels(y)[{classify}]",
    ]
    script.comments.append("fit$classify takes rows of the model matrix, such as fit$x.")
    if state.validation is not None:
        script.comments.append("The validation is left out: pls does not validate a class rule.")
    return script.text(steps, "list(pls = pls, rule = rule, classify = classify, x = x)")
