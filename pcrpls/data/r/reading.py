"""From rdata's low-level tree to R values."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdata.parser import CharFlags, RObject, RObjectType as Type

from pcrpls.data.compression import MOST_BYTES, unpacked
from pcrpls.data.r.parser import parse
from pcrpls.data.r.values import (
    RCall,
    REnvironment,
    RList,
    RNode,
    ROpaque,
    RSymbol,
    RValue,
    RVector,
    r_value,
)
from pcrpls.errors import PcrplsError

_NUMBERS = {Type.LGL, Type.INT, Type.REAL, Type.CPLX, Type.RAW}
_CELLS = {Type.LIST, Type.LANG, Type.DOT}
_ENVIRONMENTS = {Type.GLOBALENV: "global", Type.BASEENV: "base", Type.EMPTYENV: "empty"}
_OPAQUE = {
    Type.CLO: "function",
    Type.BUILTIN: "function",
    Type.SPECIAL: "function",
    Type.PROM: "promise",
    Type.BCODE: "byte code",
    Type.EXTPTR: "external pointer",
    Type.S4: "S4 object",
}
# By latin1 R means Windows' CP1252, which has signs such as the euro where latin1 has controls.
_CP1252 = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(128, 160)}
# rdata has no exception of its own: a damaged file fails wherever it happens to.
_DAMAGE = (
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    OverflowError,
    TypeError,
    ValueError,
)


def objects_in(packed: bytes, stem: str, encoding: str | None) -> dict[str, RValue]:
    data = unpacked(packed)
    try:
        tree, workspace = parse(data)
        # In the C locale R names ASCII, and passes UTF-8 through unmarked.
        stated = (
            None
            if tree.extra.encoding in {"ANSI_X3.4-1968", "ASCII", "US-ASCII"}
            else tree.extra.encoding
        )
        reader = _Reader(encoding or stated or "UTF-8")
        return dict(reader.pairs(tree.object)) if workspace else {stem: reader.value(tree.object)}
    except PcrplsError:
        raise
    except (*_DAMAGE, MemoryError, NotImplementedError) as error:
        # A file that unpacked has passed its checksum, so it is as R wrote it.
        is_whole = data is not packed
        if isinstance(error, EOFError) and not is_whole:
            raise PcrplsError("the file is cut short or damaged. Copy it again.") from error
        raise PcrplsError(
            f"the file {'' if is_whole else 'is cut short, or '}holds an object that only R can "
            "read, such as a compiled function, a Reference Class object or a weak reference. "
            "In R, save the one object that you need with saveRDS()."
        ) from error


class _Reader:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.environments: dict[int, REnvironment] = {}
        self.symbols: dict[int, RSymbol] = {}
        self.expanded_bytes = 0

    def value(self, node: RObject) -> RValue:
        node = node.referenced_object or node
        kind = node.info.type
        if kind in {Type.NIL, Type.NILVALUE}:
            return None
        if kind is Type.SYM:
            if id(node) not in self.symbols:
                self.symbols[id(node)] = RSymbol(self.text(node.value) or "")
            return self.symbols[id(node)]
        if kind is Type.ENV:
            return self.environments.get(id(node)) or self.environment(node)
        if kind in _OPAQUE:
            return ROpaque(_OPAQUE[kind])
        if kind is Type.ALTREP:
            value, attributes = self.expanded(node), node.value[2]
        else:
            value, attributes = self.contents(node), node.attributes
        value.attributes.update(self.pairs(attributes))
        return value

    def contents(self, node: RObject) -> RNode:
        kind = node.info.type
        if kind in _NUMBERS:
            return RVector(node.value)
        if kind is Type.STR:
            return RVector(np.array([self.text(char) for char in node.value], dtype=object))
        if kind in {Type.VEC, Type.EXPR}:
            return RList([self.value(element) for element in node.value])
        if kind is Type.LANG:
            return RCall(self.value(node.value[0]), self.pairs(node.value[1]))
        if kind in _CELLS:
            pairs = self.pairs(node)
            names = [name for name, _ in pairs]
            attributes = {"names": r_value(names)} if any(names) else {}
            return RList([value for _, value in pairs], attributes=attributes)
        if kind is Type.MISSINGARG:
            return RSymbol("")
        if kind is Type.NAMESPACE:
            return REnvironment(self.text(node.value[0]) or "")
        return REnvironment(_ENVIRONMENTS[kind])

    def pairs(self, cell: RObject | None) -> list[tuple[str, RValue]]:
        """The names and values along a pairlist."""
        pairs = []
        while cell is not None and cell.info.type in _CELLS:
            tag = cell.tag and self.value(cell.tag)
            pairs.append((tag.name if isinstance(tag, RSymbol) else "", self.value(cell.value[0])))
            cell = cell.value[1]
        return pairs

    def environment(self, node: RObject) -> REnvironment:
        environment = self.environments[id(node)] = REnvironment("")
        for bucket in [node.value.frame, *(node.value.hash_table.value or [])]:
            environment.variables.update(self.pairs(bucket))
        environment.attributes.update(self.pairs(node.attributes))
        return environment

    def text(self, char: RObject) -> str | None:
        data: bytes | None = char.value
        if data is None:
            return None
        if data.isascii():
            return data.decode("ascii")
        flags = char.info.gp
        if flags & CharFlags.LATIN1:
            return data.decode("latin1").translate(_CP1252)
        encoding = "UTF-8" if flags & CharFlags.UTF8 else self.encoding
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError):
            raise PcrplsError(
                f"the text {data[:40]!r} is not {encoding}. "
                "Give its encoding, such as encoding='cp1252' or encoding='cp949'."
            ) from None

    def expanded(self, node: RObject) -> RNode:
        """One of R's compact vectors. rdata's own expansion cuts 5:1 short and fails on NA."""
        kind, state = self.pairs(node.value[0])[0][1], node.value[1]
        name = kind.name if isinstance(kind, RSymbol) else ""
        if name in {"compact_intseq", "compact_realseq"}:
            length, start, step = state.value
            self.expanded_bytes += 8 * int(length)
            if self.expanded_bytes > MOST_BYTES:
                raise PcrplsError(
                    f"its sequences take more than the limit of {MOST_BYTES:,} bytes."
                )
            values = start + step * np.arange(int(length))
            return RVector(values.astype(np.int32) if name == "compact_intseq" else values)
        if name == "deferred_string":
            numbers, penalty = self.value(state.value[0]), int(state.value[1].value[0])
            assert isinstance(numbers, RVector)
            return RVector(_as_character(numbers.values, penalty))
        if name.startswith("wrap_") and (wrapped := self.value(state.value[0])):
            return replace(wrapped, attributes={})
        raise NotImplementedError(f"a vector of the class {name!r}")


def _as_character(numbers: NDArray[Any], penalty: int) -> NDArray[Any]:
    """R's `as.character`: 15 digits, with an exponent if that is shorter by over `penalty`."""

    def text(number: float | None) -> str | None:
        if number is None or math.isnan(number):
            return None
        if isinstance(number, int):
            return str(number)
        if math.isinf(number):
            return "Inf" if number > 0 else "-Inf"
        rounded = float(f"{number:.15g}") + 0.0
        plain = np.format_float_positional(rounded, trim="-")
        scientific = np.format_float_scientific(rounded, trim="-")
        return scientific if len(plain) > len(scientific) + penalty else plain

    return np.array([text(number) for number in numbers.tolist()], dtype=object)
