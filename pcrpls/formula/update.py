"""R's `update` of a formula, in which a dot stands for what was there."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pcrpls.errors import did_you_mean
from pcrpls.formula.design import Design
from pcrpls.formula.parser import parse_expression, parse_formula
from pcrpls.formula.syntax import (
    Call,
    Chain,
    Formula,
    Name,
    Node,
    bracketed,
    children,
    deparse,
    fail_at,
    with_children,
)
from pcrpls.formula.terms import Terms, expand

# A longer right side is kept as it was written, rather than spelt out term by term.
_MOST_SPELT_OUT = 200


def updated_formula(design: Design, change: str) -> str:
    """The formula that `change` makes of a design's, simplified as R does it."""
    old, new = parse_formula(design.formula), parse_formula(change)
    response = old.response if new.response is None else _substituted(new.response, old.response)
    left = f"{deparse(response, exact=True)} " if response else ""
    labels = [*design.term_slices, *design.offsets]
    if len(labels) > _MOST_SPELT_OUT or new.right == Name("."):
        right = old.right if new.right == Name(".") else _with_terms(new.right, old.right, None)
        return f"{left}~ {deparse(right, exact=True)}"
    before = parse_expression(formula_of(labels, design.intercept), limited=False)
    known = {*map(str, _variables(expand(Formula(None, before), design.formula, [])))}
    right = _with_terms(
        new.right, before, before if len(labels) == 1 and design.intercept else None
    )
    terms = expand(Formula(response, right), change, [])
    used = {j for term in terms.terms for j in term}.union(terms.offsets)
    _check_subtracted(new.right, change, known | {str(_variables(terms)[j]) for j in used})
    names = [deparse(variable, exact=True) for variable in _variables(terms)]
    labels = [":".join(names[j] for j in term) for term in terms.terms]
    return f"{left}~ {formula_of([*labels, *(names[j] for j in terms.offsets)], terms.intercept)}"


def formula_of(labels: Sequence[str], intercept: bool) -> str:
    return (" + ".join(labels) or "1") + " - 1" * (not intercept)


def _variables(terms: Terms) -> list[Node]:
    return [Name(v) if isinstance(v, str) else v for v in terms.variables]


def _substituted(node: Node, dot: Node | None) -> Node:
    if node == Name(".") and dot is not None:
        return dot
    inner = dot if dot is None or isinstance(node, Call) else bracketed(dot)
    return with_children(node, [_substituted(child, inner) for child in children(node)])


def _with_terms(node: Node, terms: Node, in_calls: Node | None) -> Node:
    """Inside a function, the dot is the one old term. If there were several, it is the spectra."""
    if isinstance(node, Call):
        return _substituted(node, in_calls)
    if node == Name("."):
        return bracketed(terms)
    return with_children(node, [_with_terms(child, terms, in_calls) for child in children(node)])


def _check_subtracted(node: Node, text: str, known: Collection[str]) -> None:
    """R lets a misspelt subtraction pass, and so fits the old model again."""
    if not isinstance(node, Chain):
        return
    for operator, operand in zip(node.operators, node.operands[1:], strict=True):
        if (
            operator == "-"
            and isinstance(operand, Name | Call)
            and str(operand) not in {*known, "."}
        ):
            hint = did_you_mean(str(operand), known)
            fail_at(text, operand.span, f"the fit has no term {str(operand)!r} to take out.{hint}")
