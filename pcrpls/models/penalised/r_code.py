"""The call of R's lm.ridge or glmnet that makes the same fit."""

from __future__ import annotations

import numpy as np

from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.models.penalised.net_state import ElasticNetState
from pcrpls.models.penalised.state import LassoState, PenalisedState, RidgeState
from pcrpls.rcode.script import RArguments, Script, literal, no_call, numbers, r_call
from pcrpls.results.state import State


def ridge_code(state: RidgeState, script: Script) -> str:
    design = state.design
    if len(design.responses) > 1:
        raise no_call("ridge with several responses")
    is_plain = (
        state.scaling == Scaling(center=True, scale=True) and design.intercept and state.x_sd.all()
    )
    if state.solver.convention == "glmnet" or "weights" in script.options or not is_plain:
        return _glmnet(state, script, GlmnetRidge)
    script.refuse_offset("lm.ridge")
    script.packages.append("MASS")
    # lm.ridge scales by standard deviations with divisor n.
    arguments = script.rows() | {"lambda": literal(state.lam * state.nobs / (state.nobs - 1))}
    return script.text([], r_call("lm.ridge", script.formula, named=arguments))


def lasso_code(state: LassoState, script: Script) -> str:
    return _glmnet(state, script, GlmnetLasso)


def _glmnet(state: PenalisedState, script: Script, kind: type[GlmnetRidge | GlmnetLasso]) -> str:
    script.refuse_offset("glmnet")
    lam = state.lam
    if state.solver.convention != "glmnet":
        lam = float(state.textbook_lam[0]) / kind.unit(state.known_problem)
    return _glmnet_call(
        state, script, "y", {"alpha": str(round(kind.alpha)), "lambda": literal(lam)}
    )


def elastic_net_code(state: ElasticNetState, script: Script) -> str:
    net, frame, outcome, y = state.net, state.source.frame, state.design.outcome, "y"
    # glmnet takes proportions or counts as two columns, with the successes second.
    if len(state.design.responses) == 2:
        y = "y[, 2:1]"
    elif state.family.proportions and outcome and len(outcome.labels) < 2:
        y = "cbind(1 - y, y)" if frame is None or (frame.y % 1).any() else y
    arguments: RArguments = {
        "family": literal(net.family),
        "offset": "model.offset(frame)" if state.design.offsets else None,
        "alpha": literal(net.alpha),
        "lambda": literal(state.lam),
        "penalty.factor": None if net.factors is None else numbers(np.array(net.factors)),
    }
    return _glmnet_call(state, script, y, arguments)


def _glmnet_call(state: State, script: Script, y: str, own: RArguments) -> str:
    if len(state.design.columns) < 2:
        raise no_call("a penalised fit on one column")
    if state.scaling.pareto:
        raise no_call("a penalised fit with Pareto scaling")
    script.packages.append("glmnet")
    steps, weights = script.matrices()
    arguments: RArguments = {
        "weights": weights,
        **own,
        "standardize": None if state.scaling.scale else "FALSE",
        "intercept": None if state.scaling.center else "FALSE",
        # By default glmnet stops some digits short of the minimum.
        "control": "list(thresh = 1e-24, maxit = 1e8)",
    }
    return script.text(steps, r_call("glmnet", "x", y, named=arguments))
