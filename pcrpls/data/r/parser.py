"""rdata's parser of R's serialization format, with the few types that it lacks."""

import io
import re

import numpy as np
from rdata.parser import RData, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from pcrpls.errors import PcrplsError

# Codes of the serialization format. A fit made inside a function holds the last three.
_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 24, 248, 250, 252
_MAGIC = re.compile(rb"(RD[XAB][23]\r?\n)?([XAB])\r?\n(?=\0\0\0[\2\3]|[\2\3]\0\0\0|[23]\r?\n)")


def parse(data: bytes) -> tuple[RData, bool]:
    """The low-level tree, and whether it is a workspace of named objects."""
    magic = _MAGIC.match(data)
    if not magic:
        raise PcrplsError("this is not a file that R's saveRDS() or save() wrote.")
    workspace = magic[1] is not None
    if magic[2] != b"X":
        return parse_data(data[magic.start(2) :], expand_altrep=False, extension=".rds"), workspace
    parser = _RParser(data, magic.end())
    tree = parser.parse_all()
    parser.check_complete()
    return tree, workspace


class _WholeReads(io.BytesIO):
    """rdata does not notice a vector that the end of the file cuts short."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if len(data) != size:
            raise EOFError
        return data


class _RParser(ParserXDR):
    def __init__(self, data: bytes, start: int) -> None:
        super().__init__(memoryview(b""), expand_altrep=False, altrep_constructor_dict={})
        self.data, self.file = data, _WholeReads(data)
        self.file.seek(start)

    def check_complete(self) -> None:
        if self.file.tell() != len(self.data):
            raise ValueError("bytes follow the last object")

    def parse_int(self) -> int:
        return int.from_bytes(self.file.read(4), signed=True)

    def parse_R_object(  # noqa: N802
        self,
        reference_list: list[RObject] | None = None,
        bytecode_rep_list: list[RObject | None] | None = None,
        info_int: int | None = None,
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        # Within byte code, the type may have been read already and no flags follow.
        flagged = info_int not in {2, 6, 21, 239, 240, 243, 244}
        if not flagged:
            return ParserXDR.parse_R_object(self, references, bytecode_rep_list, info_int)
        if self.file.tell() + 4 > len(self.data):
            raise EOFError
        code = self.data[self.file.tell() + 3]
        if code not in {_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND}:
            # An object with flags is written as it is anywhere else, even within byte code.
            return ParserXDR.parse_R_object(self, references)
        flags = self.parse_int()
        if code == _RAW:
            info = parse_r_object_info(flags)
            values = np.frombuffer(self.file.read(self.parse_int()), np.uint8)
            attributes = self.parse_R_object(references) if info.attributes else None
            return RObject(info, values, attributes)
        if code == _PACKAGE:
            self.parse_int()
            names = [self.parse_R_object(references) for _ in range(self.parse_int())]
            references.append(node(RObjectType.NAMESPACE, names))
            return references[-1]
        return node(RObjectType.NILVALUE if code == _UNBOUND else RObjectType.BASEENV)


def node(kind: RObjectType, value: object = None, *, flags: int = 0) -> RObject:
    """A low-level object with no attributes and no tag."""
    return RObject(RObjectInfo(kind, False, False, False, flags, 0), value, None)
