"""R's calls for least squares and generalised linear models."""

from __future__ import annotations

import numpy as np

from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.state import RegressionState
from pcrpls.rcode.script import RArguments, Script, literal, no_call, numbers, r_call, row_numbers


def lm(state: OLSState, script: Script) -> str:
    if state.scaling.center != state.design.intercept:
        raise no_call("least squares whose center= disagrees with its formula")
    return _fit(state, script, "lm", {})


def glm(state: GLMState, script: Script) -> str:
    start = state.method.start
    named: RArguments = {"start": None if start is None else numbers(np.array(start))}
    if state.has_theta:
        script.packages.append("MASS")
        return _fit(state, script, "glm.nb", {"link": state.link_name, **named})
    family = r_call(state.family_name, named={"link": literal(state.link_name)})
    return _fit(state, script, "glm", {"family": family, **named})


def _fit(state: RegressionState, script: Script, function: str, named: RArguments) -> str:
    """The call. With `cov_type`, the covariance follows it as `covariance`, and then its tests."""
    formula, rows = script.formula, script.rows()
    if state.robust is None:
        return script.text([], r_call(function, formula, named=named | rows))
    counts = state.source.counts
    if counts.used < counts.complete:
        script.comments.append(
            "The rows of weight 0 are left out, since sandwich would count them."
        )
        rows["subset"] = row_numbers(script.frame("this covariance").positions[state.used])
    script.packages += ["sandwich", "lmtest"]
    covariance = r_call("vcovHC", "fit", named={"type": literal(state.robust.cov_type)})
    if state.robust.clusters:
        column = f"data[[{literal(script.options['groups'])}]]"
        if counts.used < counts.given:
            column += "[match(rownames(model.frame(fit)), rownames(data))]"
        # Without factor(), a level that no row has would count as a cluster.
        covariance = r_call("vcovCL", "fit", named={"cluster": f"factor({column})"})
    fit = script.text([], r_call(function, formula, named=named | rows))
    return f"{fit}covariance <- {covariance}\ncoeftest(fit, vcov. = covariance)\n"
