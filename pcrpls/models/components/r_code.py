"""The call of R's pls or prcomp that makes the same fit."""

from __future__ import annotations

from pcrpls.formula.parser import parse_expression
from pcrpls.formula.source import PER_ROW
from pcrpls.formula.syntax import Name, names_in
from pcrpls.methods.components.cppls import CanonicalSolver
from pcrpls.models.components.state import ComponentState
from pcrpls.rcode.script import RArguments, Script, literal, no_call, numbers, r_call, row_numbers


def mvr_code(state: ComponentState, script: Script) -> str:
    method = state.r_method
    if method is None:
        raise no_call(state.title.lower())
    script.refuse_offset("pls")
    if len(state.path) < 2:
        raise no_call("a fit without components")
    script.packages.append("pls")
    formula, ncomp = _formula(script), len(state.path) - 1
    arguments: RArguments = {"ncomp": str(ncomp), **script.rows()}
    if isinstance(state.solver, CanonicalSolver):
        arguments |= _canonical(state, state.solver, script)
    elif "weights" in arguments:
        raise no_call("PCR or PLS with weights")
    function = state.source.call.function
    if method not in {"svdpc", "kernelpls", "cppls"}:
        function, arguments["method"] = "mvr" if function == "pcr" else function, literal(method)
    arguments["scale"] = r_scale(state)
    arguments["center"] = None if state.scaling.center else "FALSE"

    comments = script.comments
    comments += [f"The fit stands at ncomp = {state.ncomp}."] * (state.ncomp < ncomp)
    if state.validation is None:
        return script.text([], r_call(function, formula, named=arguments))
    if state.design.relearns:
        names = " and ".join(f"{name}()" for name in script.design.relearned_functions)
        comments.append(
            f"R's validation learns {names} once. pcrpls learns it again in every fold."
        )
    if state.scaling.pareto:
        comments.append("R's validation keeps these scales. pcrpls learns them in every fold.")
    seed, validation = _validation(state, script)
    code = script.text([], r_call(function, formula, named=arguments | validation))
    return code if seed is None else code.replace("\nfit <- ", f"\nset.seed({seed})\nfit <- ", 1)


def prcomp_code(state: ComponentState, script: Script) -> str:
    formula, rows = script.formula, script.rows()
    if "weights" in rows:
        raise no_call("principal components with weights")
    steps = [
        f"columns <- delete.response(terms({formula}, data = data))",
        f"frame <- {r_call('model.frame', 'columns', named=rows)}",
        "x <- model.matrix(columns, frame)" + "[, -1, drop = FALSE]" * state.design.intercept,
    ]
    arguments = {
        "center": None if state.scaling.center else "FALSE",
        "scale.": r_scale(state),
        "rank.": str(len(state.components)),
    }
    if state.scaling.scale and not state.scaling.center:
        # Without centring, R would divide by the root mean square.
        arguments["scale."] = numbers(state.x_scale)
    return script.text(steps, r_call("prcomp", "x", named=arguments))


def r_scale(state: ComponentState) -> str | None:
    """R has no Pareto scaling, but takes the divisors."""
    if state.scaling.pareto:
        return numbers(state.x_scale)
    if state.scaling.scale and not state.x_sd.all():
        raise no_call("scaling a constant column, where R divides by 0")
    return "TRUE" if state.scaling.scale else None


def _formula(script: Script) -> str:
    """With additional responses, R's cppls cannot expand a dot. They may be blocks, too."""
    added, frame, blocks = script.options.get("y_add"), script.source.frame, []
    if isinstance(added, str) and added != PER_ROW and frame:
        blocks = [name for name in names_in(parse_expression(added)) if frame.table.members(name)]
    return script.written_formula(expand_dot=added is not None, blocks=blocks)


def _canonical(state: ComponentState, solver: CanonicalSolver, script: Script) -> RArguments:
    """R looks for these weights outside the data, and takes one for each row that it keeps."""
    arguments: RArguments = {}
    if solver.ranges != ((0.5, 0.5),):
        arguments["lower"], arguments["upper"] = map(literal, zip(*solver.ranges, strict=True))
    added, extra = script.options.get("y_add"), state.extra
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


def _validation(state: ComponentState, script: Script) -> tuple[int | None, RArguments]:
    """The seed to set, if any, and the arguments that give the same segments."""
    scheme, count = state.scheme, str(state.scheme.count)
    if scheme.kind == "leave-one-out":
        return None, {"validation": '"LOO"'}
    arguments: RArguments = {"validation": '"CV"'}
    if not (scheme.stratify or scheme.replicates or scheme.within_partitions):
        if scheme.kind in {"consecutive", "interleaved"}:
            return None, arguments | {"segments": count, "segment.type": literal(scheme.kind)}
        if isinstance(scheme.seed, int):
            return scheme.seed, arguments | {"segments": None if count == "10" else count}
    if state.segments is None:
        script.comments.append("The validation is left out: the fit does not hold its segments.")
        return None, {}
    return None, arguments | {"segments": r_call("list", *map(row_numbers, state.segments))}
