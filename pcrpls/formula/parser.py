"""Reads R's grammar, by operator precedence. Nothing is evaluated here."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from pcrpls.errors import FormulaError
from pcrpls.formula import syntax
from pcrpls.formula.syntax import Argument, Bracket, Call, Chain, Formula, Name, Node, Text, fail_at

MOST_NESTING = 60
MOST_CHARACTERS = 2_000_000

# R's table of precedence, from the loosest. A prefix operator has a level of its own.
_LEVELS = ["| ||", "& &&", "not", "== != < <= > >=", "+ -", "* /", "%", ":", "sign", "^"]
PRECEDENCE = {op: level for level, group in enumerate(_LEVELS) for op in group.split()}
_PREFIXES = {"!": PRECEDENCE.pop("not"), **dict.fromkeys("+-", PRECEDENCE.pop("sign"))}

_KEYWORDS = {word: word for word in ["TRUE", "FALSE", "NA", "NaN", "NULL"]}
_KEYWORDS |= {"True": "TRUE", "False": "FALSE", "None": "NULL"}
_KEYWORDS |= dict.fromkeys(["NA_real_", "NA_integer_", "NA_character_"], "NA")

_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
      | (?P<name>(?:[^\W0-9]|\.)[\w.]*(?:::[A-Za-z][\w.]*(?=\s*\())?)
      | (?P<backticked>`(?:[^`\\]|\\.)*`)
      | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<symbol>%[^%\s]*%|\*\*|[<>=!]=|&&|\|\||[-+*/^:<>!&|~()\[\],=])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_HINTS = {
    "$": " Name the column alone: the data is given apart from the formula.",
    "{": " For arithmetic, write I(...).",
    **dict.fromkeys("`\"'", " This quote is never closed."),
}
_BACKTICKS = " A name with spaces or signs goes in backticks: `900 nm`."
_PYTHON_WORDS = {
    "and": " For 'and', write &.",
    "or": " For 'or', write |.",
    "in": " For 'in', write %in%.",
}


class Token(NamedTuple):
    """A word or sign, and its place."""

    kind: str
    text: str
    span: tuple[int, int]


def parse_formula(text: str) -> Formula:
    """Read `response ~ terms`, or `~ terms`."""
    if not isinstance(text, str):
        raise FormulaError(
            f'the formula must be text, such as "y ~ x", not {type(text).__name__}. '
            "The formula comes first, and then the data."
        )
    parser = _Parser(text)
    response = None if parser.peek.text == "~" else parser.expression()
    if parser.peek.kind == "end":
        parser.fail("a formula needs a '~' between the response and the predictors.")
    parser.expect("~")
    right = parser.expression()
    parser.expect("")
    return Formula(response, right, span=(0, len(text)))


def parse_expression(text: str, *, limited: bool = True) -> Node:
    """Read one R expression. A stored one, which spells out its constants, is not `limited`."""
    parser = _Parser(text, limited)
    node = parser.expression()
    parser.expect("")
    return node


def _tokens(text: str) -> Iterator[Token]:
    # Python's \w leaves out the marks that Hindi, Thai and decomposed accents write letters with.
    masked = text
    if not text.isascii():
        masked = "".join("ª" if unicodedata.category(c)[0] == "M" else c for c in text)
    position = 0
    while position < len(text):
        found = _TOKEN.match(masked, position)
        if found is None:
            sign = text[position]
            hint = _HINTS.get(sign, _BACKTICKS)
            fail_at(text, (position, position + 1), f"{sign!r} cannot stand here.{hint}")
        if found.lastgroup != "space":
            word = text[position : found.end()]
            yield Token(str(found.lastgroup), "^" if word == "**" else word, found.span())
        position = found.end()
    yield Token("end", "", (position, position))


def _unquoted(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(character, text[1:-1])


def _precedence(token: Token) -> int:
    return PRECEDENCE.get("%" if token.text.startswith("%") else token.text, -1)


class _Parser:
    def __init__(self, text: str, limited: bool = True) -> None:
        if limited and len(text) > MOST_CHARACTERS:
            raise FormulaError(
                f"the formula has {len(text):,} characters, and the limit is "
                f"{MOST_CHARACTERS:,}. Name many columns with '.' or as a block."
            )
        self._text, self._tokens, self._position, self._depth = text, list(_tokens(text)), 0, 0
        self._most_depth = MOST_NESTING * (1 if limited else 2)

    @property
    def peek(self) -> Token:
        return self._tokens[self._position]

    def fail(self, message: str) -> NoReturn:
        fail_at(self._text, self.peek.span, message)

    def expect(self, symbol: str) -> None:
        token = self.peek
        if token.text == symbol:
            self._advance()
        elif token.kind == "end":
            self.fail(f"a {symbol!r} is missing.")
        elif token.kind != "symbol":
            hint = _PYTHON_WORDS.get(token.text, _BACKTICKS)
            self.fail(f"an operator is missing before {token.text}.{hint}")
        else:
            hint = " To compare, write '=='." if token.text == "=" else ""
            self.fail(f"{token.text!r} cannot stand here.{hint}")

    def expression(self, loosest: int = 0) -> Node:
        """An operand, and every following operator that binds at least this tightly."""
        depth, start = self._depth, self.peek.span[0]
        self._deepen()
        node = self._operand()
        while (level := _precedence(self.peek)) >= loosest:
            operands, operators = [node], list[str]()
            while _precedence(self.peek) == level:
                if operators and level == PRECEDENCE["<"]:
                    self.fail("comparisons do not chain. Write (a < x) & (x < b).")
                operators.append(self._advance().text)
                # Powers group from the right, and all else from the left.
                operands.append(self.expression(level + (operators[-1] != "^")))
            node = Chain(tuple(operands), tuple(operators), span=self._since(start))
        self._depth = depth
        return node

    def _operand(self) -> Node:
        start = self.peek.span[0]
        if self.peek.text in _PREFIXES:
            operator = self._advance().text
            operand = self.expression(_PREFIXES[operator])
            return syntax.Unary(operator, operand, span=self._since(start))
        node = self._primary()
        while self.peek.text == "[":
            self._deepen()
            arguments = (Argument(None, node), *self._arguments("]", gaps=True))
            node = Call("[", arguments, span=self._since(start))
        return node

    def _primary(self) -> Node:
        token = self.peek
        if token.text in {"(", "["}:
            return self._bracketed()
        if token.kind in {"symbol", "end"}:
            self.fail("a name, a number or a bracket is missing here.")
        self._advance()
        word, span = token.text, token.span
        if token.kind == "number" or word == "Inf":
            return syntax.Number(float(word.removesuffix("L")), span=span)
        if token.kind == "text":
            return Text(_unquoted(word), span=span)
        if word in _KEYWORDS:
            return syntax.Keyword(_KEYWORDS[word], span=span)
        if self.peek.text == "(" and token.kind == "name":
            return self._call(word, span[0])
        return Name(word if token.kind == "name" else _unquoted(word), span=span)

    def _call(self, function: str, start: int) -> Node:
        if function in syntax.RESERVED:
            self.fail(f"{function!r} is not supported in a formula. Give a function in env=.")
        match function, self._arguments(")", gaps=function != "c"):
            case "Q", (Argument(None, Text(name)),):
                return Name(name, span=self._since(start))
            case _, arguments:
                return Call(function, arguments, span=self._since(start))

    def _bracketed(self) -> Node:
        """Brackets around an expression; or Python's list or tuple, which is R's `c`."""
        opening = self.peek
        items = self._arguments(")" if opening.text == "(" else "]")
        span = self._since(opening.span[0])
        if not items or any(item.name for item in items):
            fail_at(self._text, span, "these brackets need a value, and one without a name.")
        if opening.text == "(" and len(items) == 1:
            return Bracket(items[0].value, span=span)
        return Call("c", items, span=span)

    def _arguments(self, closing: str, gaps: bool = False) -> tuple[Argument, ...]:
        self._advance()
        arguments = []
        # Python allows a last comma in a call. In x[1, ] it starts an empty argument.
        while self.peek.text != closing or (gaps and closing == "]"):
            token, name = self.peek, None
            named = token.kind in {"name", "backticked", "text"}
            if named and self._tokens[self._position + 1].text == "=":
                name = token.text if token.kind == "name" else _unquoted(token.text)
                self._position += 2
            is_gap = gaps and self.peek.text in {",", closing}
            value = syntax.Keyword("", span=self.peek.span) if is_gap else self.expression()
            arguments.append(Argument(name or None, value))
            if self.peek.text != ",":
                break
            self._advance()
        self.expect(closing)
        return tuple(arguments)

    def _advance(self) -> Token:
        token = self.peek
        self._position += token.kind != "end"
        return token

    def _since(self, start: int) -> tuple[int, int]:
        return start, self._tokens[self._position - 1].span[1]

    def _deepen(self) -> None:
        self._depth += 1
        if self._depth > self._most_depth:
            self.fail(f"the formula is nested more than {MOST_NESTING} deep.")
