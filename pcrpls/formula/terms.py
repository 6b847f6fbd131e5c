"""The algebra of a formula's right side (Wilkinson and Rogers, 1973), in R's order."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from pcrpls.errors import warn
from pcrpls.formula.syntax import Bracket, Call, Chain, Formula, Name, Node, Number, Unary, fail_at

MOST_INTERACTIONS = 250_000

# The positions of a term's variables, in increasing order.
Term: TypeAlias = tuple[int, ...]
# A dict keeps its keys in order, and each only once.
_Terms: TypeAlias = dict[Term, None]


@dataclass(frozen=True)
class Terms:
    """An expanded formula. A variable is a column's name, or any other expression.

    `variables` include those that were only subtracted. `written` holds the place of each one
    that the formula spells out: the others come from the dot.
    """

    variables: Sequence[str | Node]
    written: dict[int, Node]
    terms: Sequence[Term]
    offsets: Sequence[int]
    intercept: bool


def expand(formula: Formula, text: str, dot: Sequence[str]) -> Terms:
    """The terms of the right side, simplest first. The dot stands for the columns `dot`."""
    expansion = _Expansion(text, dot)
    terms = expansion.of(formula.right, adding=True)
    positions, written = expansion.positions, expansion.written
    offsets = [j for j, node in written.items() if _is_offset(node)]
    for term in terms if offsets else ():
        if len(term) > 1 and (inside := set(term).intersection(offsets)):
            fail_at(text, written[inside.pop()].span, "an offset cannot be in an interaction.")
    offsets = [j for j in offsets if (j,) in terms]
    for j in offsets:
        del terms[j,]
    response = formula.response and positions.get(_key(formula.response))
    if isinstance(response, int) and (response,) in terms:
        del terms[response,]
        warn(f"the response {formula.response} is also on the right, and is dropped there.")
    return Terms(list(positions), written, sorted(terms, key=len), offsets, expansion.intercept)


def bare_names(node: Node) -> Iterator[str]:
    """The names that stand as terms on their own account, and not inside a function."""
    match node:
        case Name(name):
            yield name
        case Bracket(inner) | Unary(_, inner):
            yield from bare_names(inner)
        case Chain(operands):
            for operand in operands:
                yield from bare_names(operand)


def added_dots(node: Node) -> int:
    """How many dots are only added or subtracted, so that their columns all fare alike."""
    match node:
        case Bracket(inner):
            return added_dots(inner)
        case Chain(operands, operators) if {"+", "-"}.issuperset(operators):
            return sum(map(added_dots, operands))
    return int(node == Name("."))


def _key(node: Node) -> str | Node:
    return node.name if isinstance(node, Name) else node


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _joined(*terms: Iterable[int]) -> Term:
    return tuple(sorted(set().union(*terms)))


class _Expansion:
    def __init__(self, text: str, dot: Sequence[str]) -> None:
        self._text, self._dot = text, dot
        self._crossed = 0
        self.positions: dict[str | Node, int] = {}
        self.written: dict[int, Node] = {}
        self.intercept = True

    def of(self, node: Node, adding: bool) -> _Terms:
        """The terms of a node. Under a minus sign `adding` is False, and 1 means no intercept."""
        match node:
            case Name("."):
                known = self.positions
                return {(known.setdefault(name, len(known)),): None for name in self._dot}
            case Number(0 | 1 as value):
                self.intercept = bool(value) == adding
                return {}
            case Bracket(inner) | Unary("+", inner):
                return self.of(inner, adding)
            case Unary("-", operand):
                self.of(operand, not adding)
                return {}
            case Chain((base, exponent), ("^",)):
                return self._power(self.of(base, adding), exponent, node)
            case Chain(operands, operators) if {"+", "-", "*", "/", ":", "%in%"} >= {*operators}:
                terms = self.of(operands[0], adding)
                for operator, operand in zip(operators, operands[1:], strict=True):
                    right = self.of(operand, adding != (operator == "-"))
                    terms = self._combined(terms, operator, right, node)
                return terms
            case Chain(_, ("|" | "||", *_)):
                self._fail(node, "random effects are not supported. For 'or', write I(a | b).")
            case Name() | Call() | Chain() | Unary():
                position = self.positions.setdefault(_key(node), len(self.positions))
                self.written.setdefault(position, node)
                return {(position,): None}
        return self._fail(
            node,
            f"{node} cannot be a term. Put arithmetic inside I(), "
            "and an unusual column name in backticks.",
        )

    def _combined(self, left: _Terms, operator: str, right: _Terms, node: Node) -> _Terms:
        """Apply an operator. Sums and differences change `left` in place, to stay linear."""
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            for term in right:
                left.pop(term, None)
            return left
        if not left or not right:
            self._fail(
                node, f"'{operator}' needs a variable on each side. For arithmetic, use I()."
            )
        lefts = [_joined(*left)] if operator == "/" else list(left)
        rights = [_joined(*right)] if operator == "%in%" else list(right)
        self._count(len(lefts) * len(rights), node)
        crossed = dict.fromkeys(_joined(a, b) for a in lefts for b in rights)
        return {"*": left | right, "/": left}.get(operator, {}) | crossed

    def _power(self, base: _Terms, exponent: Node, node: Node) -> _Terms:
        if not isinstance(exponent, Number) or exponent.value < 1 or exponent.value % 1 != 0:
            self._fail(
                exponent, "'^' crosses terms, and needs a whole number. For a power, use I()."
            )
        terms, order = list(base), min(int(exponent.value), len(base))
        if len(terms) == 1 and exponent.value > 1:
            warn(f"{node} crosses a term with itself, which changes nothing. Use I({node}).")
        # Up to order 30 there are more terms than the limit allows, so the count can stop there.
        self._count(sum(math.comb(len(terms), k) for k in range(2, min(order, 30) + 1)), node)

        def extended(term: Term, first: int, left: int) -> Iterator[Term]:
            for k in range(first, len(terms)) if left else ():
                yield (longer := _joined(term, terms[k]))
                yield from extended(longer, k + 1, left - 1)

        return dict.fromkeys(extended((), 0, order))

    def _count(self, more: int, node: Node) -> None:
        self._crossed += more
        if self._crossed > MOST_INTERACTIONS:
            self._fail(
                node,
                f"this would make {self._crossed:,} interaction terms, "
                f"and the limit is {MOST_INTERACTIONS:,}.",
            )

    def _fail(self, node: Node, message: str) -> NoReturn:
        fail_at(self._text, node.span, message)
