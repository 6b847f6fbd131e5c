"""The R code of an additive model, for mgcv or for Hastie's gam package."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from pcrpls.formula.parser import parse_expression
from pcrpls.formula.smooths import is_smooth
from pcrpls.formula.syntax import Argument, Call, Name, Node, Text, backticked, call, deparse
from pcrpls.methods.regression.families import Response
from pcrpls.models.additive.base import AdditiveState
from pcrpls.models.additive.state import GAMState
from pcrpls.rcode.dialect import in_r, rewritten
from pcrpls.rcode.script import RArguments, Script, literal, r_call, row_numbers


def mgcv_call(state: GAMState, script: Script) -> str:
    script.packages.append("mgcv")
    variables = (c for term in state.method.terms for c in (*term.covariates, term.by) if c)
    factors = {variable.name: variable for variable in variables if variable.levels}
    # mgcv takes neither text nor logicals as a factor.
    for name, kind in state.design.kinds.items():
        if kind.name != "logical" and (factor := factors.pop(backticked(name), None)):
            script.make_factor(name, factor.levels, factor.ordered)
    formula = script.written_formula(expand_dot=True, change=_ForMgcv(script, list(factors)).of)
    arguments = _arguments(state, script) | {"method": literal(state.method.method)}
    return script.text([], r_call("gam", formula, named=arguments))


def hastie_call(state: AdditiveState, script: Script) -> str:
    # Attaching the package would mask mgcv's functions, or be masked by them.
    script.steps += ["s <- gam::s", "lo <- gam::lo"]
    formula = script.written_formula(expand_dot=True)
    return script.text([], r_call("gam::gam", formula, named=_arguments(state, script)))


def _arguments(state: AdditiveState, script: Script) -> RArguments:
    family = r_call(state.family_name, named={"link": literal(state.link_name)})
    arguments = {"family": family, **script.rows()}
    # R would count the rows of weight 0, and place knots by them.
    frame = state.source.frame
    if frame is not None and not (used := Response.of(frame.y, frame.weights).w > 0).all():
        arguments["subset"] = row_numbers(frame.positions[used])
    return arguments


class _ForMgcv:
    """Rewrites the parts of a formula that mgcv cannot read, or would misread."""

    def __init__(self, script: Script, factor_names: list[str]) -> None:
        self.script, self.factor_names = script, factor_names
        self.columns: dict[Node, Name] = {}
        design, frame = script.design, script.source.frame
        self.taken = {*design.predictor_names, *design.responses}
        self.taken |= set() if frame is None else set(frame.table.positions)

    @cached_property
    def factors(self) -> set[Node]:
        """The smooth terms' factors that are no such columns in R, as they look once rewritten."""
        nodes = (parse_expression(name, limited=False) for name in self.factor_names)
        return {rewritten(in_r(node, self.script.design), self.of) for node in nodes}

    def of(self, node: Node) -> Node:
        if isinstance(node, Name) and backticked(node.name) != node.name:
            return self._column(node)
        if not (isinstance(node, Call) and is_smooth(node)):
            return node
        is_random = dict(node.arguments).get("bs") == Text("re")
        return replace(node, arguments=tuple(self._argument(a, is_random) for a in node.arguments))

    def _argument(self, argument: Argument, is_random: bool) -> Argument:
        name, value = argument
        if name not in (None, "by"):
            return argument
        if value in self.factors and getattr(value, "function", "") not in ("factor", "ordered"):
            value = call("factor", value)
        if isinstance(value, Name):
            return argument
        if is_random and name is None:
            return Argument(name, self._column(value))
        # mgcv would take s(x + z) as s(x).
        return Argument(name, value if isinstance(value, Call) else call("I", value))

    def _column(self, node: Node) -> Name:
        """A new column of the data, with a plain name, that holds this expression."""
        if node not in self.columns:
            name = re.sub(r"[\W_]+", ".", str(node)).strip(".")[:30]
            name = name if name and backticked(name) == name else f"X{name}"
            while name in self.taken:
                name += "."
            self.taken.add(name)
            self.columns[node] = Name(name)
            self.script.steps.append(f"data${name} <- with(data, {deparse(node, exact=True)})")
            self.script.comments.append(f"mgcv needs the column {name}, in new data too.")
        return self.columns[node]
