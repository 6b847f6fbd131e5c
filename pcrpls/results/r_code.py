"""The R code that makes the same fit, from a data frame named `data`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pcrpls.errors import PcrplsError
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.source import PER_ROW
from pcrpls.formula.syntax import Name, backticked
from pcrpls.methods.components.cppls import CanonicalSolver
from pcrpls.methods.penalised.glmnet import GlmnetLasso, GlmnetRidge
from pcrpls.rcode.script import Script, literal, numbers, r_call, row_numbers
from pcrpls.results.base import Results
from pcrpls.results.components import ComponentResults
from pcrpls.results.glm import GLMResults
from pcrpls.results.lasso import LassoResults
from pcrpls.results.linear import LinearResults
from pcrpls.results.ols import OLSResults
from pcrpls.results.penalised import PenalisedResults
from pcrpls.results.r_methods import FROM_R, mvr_method
from pcrpls.results.ridge import RidgeResults
from pcrpls.results.smooth_spline import SmoothSplineResults
from pcrpls.results.subsets import SubsetsResults

_Arguments = dict[str, str | None]


def r_code(fit: Results) -> str:
    if FROM_R in fit._source.call.options:
        raise PcrplsError("this fit was read from an R object. In R, that has its call as $call.")
    for kind, write in _WRITERS.items():
        if isinstance(fit, kind):
            return write(fit, Script(fit._source))
    raise _no_call(fit._title.lower())


def _no_call(what: str) -> PcrplsError:
    return PcrplsError(f"R has no call for {what}. To use the fit in R, save it with write_r().")


def _lm(fit: OLSResults, script: Script) -> str:
    _check_centring(fit)
    return script.text([], r_call("lm", script.formula, named=script.rows()))


def _glm(fit: GLMResults, script: Script) -> str:
    family = r_call(fit._state.family, named={"link": literal(fit._state.link)})
    return script.text([], r_call("glm", script.formula, named={"family": family, **script.rows()}))


def _mvr(fit: ComponentResults, script: Script) -> str:
    state, method = fit._state, mvr_method(fit)
    if method is None:
        raise _no_call(fit._title.lower())
    _check_no_offset(fit, "pls")
    if state.scaling.scale and not state.x_sd.all():
        raise _no_call("scaling a constant column, where its pls gives NaN")
    if len(state.path) < 2:
        raise _no_call("a fit without components")
    script.packages.append("pls")
    formula, ncomp = script.formula, len(state.path) - 1
    arguments: _Arguments = {"ncomp": str(ncomp), **script.rows()}
    if isinstance(state.solver, CanonicalSolver):
        arguments |= _canonical(fit, state.solver, script)
    elif "weights" in arguments:
        raise _no_call("PCR or PLS with weights")
    function = fit._source.call.function
    if method not in {"svdpc", "kernelpls", "cppls"}:
        function, arguments["method"] = "mvr" if function == "pcr" else function, literal(method)
    arguments["scale"] = "TRUE" if state.scaling.scale else None
    arguments["center"] = None if state.scaling.center else "FALSE"

    comments = script.comments
    comments += [f"The fit stands at ncomp = {fit.ncomp}."] * (fit.ncomp < ncomp)
    if state.validation is None:
        return script.text([], r_call(function, formula, named=arguments))
    if fit._source.design.relearns:
        comments.append("R's validation learns msc() once. pcrpls learns it again in every fold.")
    seed, validation = _validation(fit, script)
    code = script.text([], r_call(function, formula, named=arguments | validation))
    return code if seed is None else code.replace("\nfit <- ", f"\nset.seed({seed})\nfit <- ", 1)


def _canonical(fit: ComponentResults, solver: CanonicalSolver, script: Script) -> _Arguments:
    """R looks for these weights outside the data, and takes one for each row that it keeps."""
    arguments: _Arguments = {}
    if solver.ranges != ((0.5, 0.5),):
        arguments["lower"], arguments["upper"] = map(literal, zip(*solver.ranges, strict=True))
    added, extra = script.options.get("y_add"), fit._state.extra
    if "weights" in script.options or added is not None:
        table = script.frame("weights or y_add").table
        assert extra is not None
        if "weights" in script.options:
            arguments["weights"] = numbers(extra[:, 0])
        node = parse_expression(added) if isinstance(added, str) and added != PER_ROW else None
        if isinstance(node, Name) and (node.name in table.plain or table.members(node.name)):
            arguments["Y.add"] = str(node)
        elif added is not None:
            # R takes only a name here.
            values = r_call("cbind", *map(script.on_every_row, extra[:, 1:].T))
            script.steps.append(f"data$additional.responses <- {values}")
            arguments["Y.add"] = "additional.responses"
    return arguments


def _validation(fit: LinearResults, script: Script) -> tuple[int | None, _Arguments]:
    """The seed to set, if any, and the arguments that give the same segments."""
    state, options = fit._state, script.options
    if state.scheme == "leave-one-out":
        return None, {"validation": '"LOO"'}
    count, kind, *_ = state.scheme.split()
    seed, arguments = options.get("seed", 1), dict[str, str | None](validation='"CV"')
    # Stratified segments, those of replicates and those within partitions are described further.
    if state.scheme in {f"{count} {kind} segments", f"{count} {kind} segments, seed {seed}"}:
        if kind in {"consecutive", "interleaved"}:
            return None, arguments | {"segments": count, "segment.type": literal(kind)}
        if kind == "random" and isinstance(seed, int):
            return seed, arguments | {"segments": None if count == "10" else count}
    if state.segments is None:
        script.comments.append("The validation is left out: the fit does not hold its segments.")
        return None, {}
    return None, arguments | {"segments": r_call("list", *map(row_numbers, state.segments))}


def _ridge(fit: RidgeResults, script: Script) -> str:
    state, design = fit._state, fit._source.design
    if len(design.responses) > 1:
        raise _no_call("ridge with several responses")
    is_plain = (
        state.scaling.scale and state.scaling.center and design.intercept and state.x_sd.all()
    )
    if fit._solver.convention == "glmnet" or "weights" in script.options or not is_plain:
        return _glmnet(fit, script, GlmnetRidge)
    _check_no_offset(fit, "lm.ridge")
    script.packages.append("MASS")
    # lm.ridge scales by standard deviations with divisor n.
    arguments = script.rows() | {"lambda": literal(fit.lam * fit.nobs / (fit.nobs - 1))}
    return script.text([], r_call("lm.ridge", script.formula, named=arguments))


def _lasso(fit: LassoResults, script: Script) -> str:
    return _glmnet(fit, script, GlmnetLasso)


def _glmnet(fit: PenalisedResults, script: Script, kind: type[GlmnetRidge | GlmnetLasso]) -> str:
    _check_no_offset(fit, "glmnet")
    if len(fit._source.design.columns) < 2:
        raise _no_call("a penalised fit on one column")
    scaling, lam = fit._state.scaling, fit.lam
    if fit._solver.convention != "glmnet":
        lam = float(fit._textbook_lam[0]) / kind.unit(fit._problem)
    script.packages.append("glmnet")
    steps, weights = _matrices(script)
    arguments: _Arguments = {
        "weights": weights,
        "alpha": str(round(kind.alpha)),
        "lambda": literal(lam),
        "standardize": None if scaling.scale else "FALSE",
        "intercept": None if scaling.center else "FALSE",
        # By default glmnet stops some digits short of the minimum.
        "control": "list(thresh = 1e-24, maxit = 1e8)",
    }
    return script.text(steps, r_call("glmnet", "x", "y", named=arguments))


def _regsubsets(fit: SubsetsResults, script: Script) -> str:
    _check_no_offset(fit, "regsubsets")
    size, columns = len(fit._state.path) - 1, len(fit._source.design.columns)
    if not size or columns < 2:
        raise _no_call("a search with nothing to choose")
    script.packages.append("leaps")
    steps, weights = _matrices(script)
    search = script.options.get("search")
    arguments: _Arguments = {
        "weights": weights,
        "nvmax": str(size),
        "method": literal(search) if search else None,
        "intercept": None if fit._state.scaling.center else "FALSE",
        "really.big": "TRUE" if columns > 49 else None,
    }
    script.comments += [f"The fit stands at coef(fit, {fit.size})."] * (fit.size > 0)
    return script.text(steps, r_call("regsubsets", "x", "y", named=arguments))


def _smooth_spline(fit: SmoothSplineResults, script: Script) -> str:
    _check_no_offset(fit, "smooth.spline")
    if not 0 < fit.lam < np.inf:
        raise _no_call(f"a smoothing spline at lam = {fit.lam:g}")
    steps, weights = _matrices(script)
    options, chosen_by = script.options, fit._state.chosen_by
    arguments: _Arguments = {"w": weights}
    if chosen_by in {"df", "spar"}:
        arguments[chosen_by] = literal(options[chosen_by])
    elif chosen_by == "loo" and fit.nobs == fit._smooth.distinct:
        arguments["cv"] = "TRUE"
    elif chosen_by != "gcv":
        arguments["lambda"] = literal(fit.lam)
    arguments["all.knots"] = "TRUE" if options.get("all_knots") else None
    arguments["nknots"] = literal(options["nknots"]) if "nknots" in options else None
    design, counts = script.design, fit._source.counts
    is_plain = (
        design.outcome and isinstance(design.outcome.expression, Name) and not design.variables
    )
    if is_plain and counts.given == counts.complete and not {"subset", "weights"} & options.keys():
        x, y = (f"data${backticked(n)}" for n in (*design.predictor_names, *design.responses))
        return script.text([], r_call("smooth.spline", x, y, named=arguments))
    return script.text(steps, r_call("smooth.spline", "x", "y", named=arguments))


def _matrices(script: Script) -> tuple[list[str], str | None]:
    """The steps that give x and y to a function without a formula, and its weights."""
    formula, rows = script.formula, script.rows()
    steps = [
        f"frame <- {r_call('model.frame', formula, named=rows)}",
        "x <- model.matrix(terms(frame), frame)" + "[, -1]" * script.design.intercept,
        "y <- model.response(frame)",
    ]
    return steps, "model.weights(frame)" if "weights" in rows else None


def _check_no_offset(fit: Results, function: str) -> None:
    if fit._source.design.offsets:
        raise PcrplsError(
            f"the formula's offset cannot go to R's {function}. Subtract it from the response."
        )


def _check_centring(fit: LinearResults) -> None:
    if fit._state.scaling.center != fit._source.design.intercept:
        raise _no_call("least squares whose center= disagrees with its formula")


_WRITERS: dict[type, Callable[[Any, Script], str]] = {
    OLSResults: _lm,
    GLMResults: _glm,
    ComponentResults: _mvr,
    RidgeResults: _ridge,
    LassoResults: _lasso,
    SubsetsResults: _regsubsets,
    SmoothSplineResults: _smooth_spline,
}
