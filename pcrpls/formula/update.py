"""R's `update` of a formula, in which a dot stands for what was there."""

from __future__ import annotations

from collections.abc import Sequence

from pcrpls.errors import did_you_mean
from pcrpls.formula.design import Design
from pcrpls.formula.parser import parse_expression, parse_formula
from pcrpls.formula.syntax import (
    Call,
    Chain,
    Formula,
    Name,
    Node,
    backticked,
    bracketed,
    children,
    deparse,
    fail_at,
    names_in,
    with_children,
)
from pcrpls.formula.terms import Terms, bare_names, expand

# A longer right side is kept as it was written, rather than spelt out term by term.
_MOST_SPELT_OUT = 200


def updated_formula(design: Design, change: str) -> str:
    """The formula that `change` makes of a design's, simplified as R does it."""
    old, new = parse_formula(design.formula), parse_formula(change)
    response = old.response if new.response is None else _substituted(new.response, old.response)
    left = f"{deparse(response, exact=True)} " if response else ""
    labels = list(design.term_slices)
    if len(labels) > _MOST_SPELT_OUT or new.right == Name("."):
        before = _without_former_response(design, old.right, response)
        right = before if new.right == Name(".") else _with_terms(new.right, before, None)
        return f"{left}~ {deparse(right, exact=True)}"
    before = parse_expression(formula_of(labels, design.intercept), limited=False)
    right = _with_terms(
        new.right, before, before if len(labels) == 1 and design.intercept else None
    )
    terms, subtracted = expand(Formula(response, right), change, []), _subtracted(new.right)
    names = [deparse(variable, exact=True) for variable in _variables(terms)]
    used = {j for term in terms.terms for j in term}.union(terms.offsets)
    known = {*map(str, _variables(expand(Formula(None, before), design.formula, [])))}
    known |= {*design.offsets, *(str(_variables(terms)[j]) for j in used)}
    # R lets a misspelt subtraction pass, and so fits the old model again.
    for name in [name for name in subtracted if name not in known]:
        hint = did_you_mean(name, known)
        fail_at(change, subtracted[name].span, f"the fit has no term {name!r} to take out.{hint}")
    # The offsets go with the dot, but take no part in its interactions.
    offsets = [o for o in design.offsets if o not in subtracted and "." in names_in(new.right)]
    offsets += [names[j] for j in terms.offsets if names[j] not in offsets]
    labels = [":".join(names[j] for j in term) for term in terms.terms]
    return f"{left}~ {formula_of([*labels, *offsets], terms.intercept)}"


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


def _subtracted(node: Node) -> dict[str, Node]:
    """The single variables that the right side takes out."""
    pairs = zip(node.operators, node.operands[1:], strict=True) if isinstance(node, Chain) else ()
    return {
        str(operand): operand
        for operator, operand in pairs
        if operator == "-" and isinstance(operand, Name | Call) and operand != Name(".")
    }


def _without_former_response(design: Design, right: Node, response: Node | None) -> Node:
    """A dot that is kept as written would take in a column that is no longer the response."""
    used = {*design.predictor_names, *(names_in(response) if response else ())}
    former = [backticked(name) for name in design.response_names if name not in used]
    if not former or "." not in bare_names(right):
        return right
    return parse_expression(" - ".join([deparse(right, exact=True), *former]), limited=False)
