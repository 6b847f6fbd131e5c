"""From R values to the bytes of R's serialization format, through rdata's low-level tree."""

import io
from collections.abc import Iterable, Mapping

import numpy as np
from rdata.parser import CharFlags, RData, RExtraInfo, RObject, RObjectType as Type, RVersions
from rdata.unparser._xdr import UnparserXDR

from pcrpls.data.r.parser import node
from pcrpls.data.r.values import (
    RCall,
    REnvironment,
    RFunction,
    RList,
    RNode,
    ROpaque,
    RSymbol,
    RValue,
    RVector,
)
from pcrpls.errors import PcrplsError

# Format 3, which every R from 3.5.0 reads.
_VERSIONS = RVersions(3, 0x030500, 0x030500)
_NUMBERS = {"b": Type.LGL, "i": Type.INT, "f": Type.REAL, "c": Type.CPLX}
_ENVIRONMENTS = {"base": Type.BASEENV, "empty": Type.EMPTYENV}
_HAS_ENVIRONMENT = 1 << 10
_BARE_CODES = {Type.GLOBALENV, Type.BASEENV, Type.EMPTYENV, Type.MISSINGARG}


def rds_bytes(value: RValue) -> bytes:
    return _serialized(_low_level(value))


def rda_bytes(objects: Mapping[str, RValue]) -> bytes:
    return b"RDX3\n" + _serialized(_pairlist(objects.items()))


class _Unparser(UnparserXDR):
    """Adds the objects that are a bare code. A formula finds `poly` through the first."""

    def unparse_r_object(self, obj: RObject) -> None:
        if obj.info.type in _BARE_CODES:
            self.unparse_int(obj.info.type.value)
        elif obj.info.type is Type.CLO:
            self.unparse_int(Type.CLO.value | _HAS_ENVIRONMENT)
            for part in obj.value:
                self.unparse_r_object(part)
        else:
            UnparserXDR.unparse_r_object(self, obj)

    def unparse_int(self, value: int | np.int32) -> None:
        self.file.write(int(value).to_bytes(4, signed=True))


def _serialized(tree: RObject) -> bytes:
    file = io.BytesIO()
    _Unparser(file).unparse_r_data(RData(_VERSIONS, RExtraInfo("UTF-8"), tree))
    return file.getvalue()


def _low_level(value: RValue) -> RObject:
    if value is None:
        return node(Type.NILVALUE)
    if isinstance(value, RSymbol):
        return node(Type.SYM, _char(value.name)) if value.name else node(Type.MISSINGARG)
    if isinstance(value, REnvironment):
        # Its variables stay behind: a formula's names are then looked up in the user's session.
        return node(_ENVIRONMENTS.get(value.name, Type.GLOBALENV))
    result = _contents(value)
    attributes = [(name, v) for name, v in value.attributes.items() if v is not None]
    if attributes:
        result.attributes = _pairlist(attributes)
        result.info.attributes, result.info.object = True, bool(value.classes)
    return result


def _contents(value: RNode) -> RObject:
    if isinstance(value, RList):
        return node(Type.VEC, [_low_level(element) for element in value.values])
    if isinstance(value, RFunction):
        formals = _pairlist([("...", RSymbol(""))])
        return node(Type.CLO, (node(Type.BASEENV), formals, _low_level(value.body)))
    if isinstance(value, RCall):
        return node(Type.LANG, (_low_level(value.function), _pairlist(value.arguments)))
    if isinstance(value, RVector):
        values, kind = value.values, value.values.dtype.kind
        if kind == "O":
            return node(Type.STR, [_char(text) for text in values])
        if kind in _NUMBERS:
            return node(_NUMBERS[kind], values if np.ma.is_masked(values) else np.asarray(values))
    what = value.kind if isinstance(value, ROpaque) else "raw vector"
    raise PcrplsError(f"an R {what} cannot be written.")


def _pairlist(pairs: Iterable[tuple[str, RValue]]) -> RObject:
    rest = node(Type.NILVALUE)
    for name, value in reversed(list(pairs)):
        rest = node(Type.LIST, (_low_level(value), rest))
        if name:
            rest.tag, rest.info.tag = node(Type.SYM, _char(name)), True
    return rest


def _char(text: str | None) -> RObject:
    if text is None:
        return node(Type.CHAR)
    if "\0" in text or any("\ud800" <= c <= "\udfff" for c in ("" if text.isascii() else text)):
        raise PcrplsError(f"R cannot hold the text {text!r}: it has a character that is not text.")
    flags = CharFlags.ASCII if text.isascii() else CharFlags.UTF8
    return node(Type.CHAR, text.encode(), flags=int(flags))
