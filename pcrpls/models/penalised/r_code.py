"""The call of R's lm.ridge or glmnet that makes the same fit."""

from __future__ import annotations

from pcrpls.linalg.sample import Scaling
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.models.penalised.state import LassoState, PenalisedState, RidgeState
from pcrpls.rcode.script import RArguments, Script, literal, no_call, r_call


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
    if len(state.design.columns) < 2:
        raise no_call("a penalised fit on one column")
    if state.scaling.pareto:
        raise no_call("a penalised fit with Pareto scaling")
    scaling, lam = state.scaling, state.lam
    if state.solver.convention != "glmnet":
        lam = float(state.textbook_lam[0]) / kind.unit(state.known_problem)
    script.packages.append("glmnet")
    steps, weights = script.matrices()
    arguments: RArguments = {
        "weights": weights,
        "alpha": str(round(kind.alpha)),
        "lambda": literal(lam),
        "standardize": None if scaling.scale else "FALSE",
        "intercept": None if scaling.center else "FALSE",
        # By default glmnet stops some digits short of the minimum.
        "control": "list(thresh = 1e-24, maxit = 1e8)",
    }
    return script.text(steps, r_call("glmnet", "x", "y", named=arguments))
