"""What the user says about a data file, checked once for every reader."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from pcrpls.errors import PcrplsError, did_you_mean, one_of, quoted, whole_number

# As a separator, a space stands for any run of spaces and tabs.
SPACES = " "
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "\\s+": SPACES, "space": SPACES, "": SPACES}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_table`. None leaves a matter to the reader.

    A fit supplies the last three: the `columns` that it needs, the `levels` of those that are
    labels even where they look like numbers, and which of a file's names it reads as `numbers`.
    """

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    index: str | int | bool | None = None
    skip: int | None = None
    header: bool | None = None
    transpose: bool = False
    columns: Collection[str] = ()
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    numbers: Callable[[Sequence[str]], Collection[str]] | None = None

    @classmethod
    def checked(cls, **given: Any) -> Self:
        given = {name: value for name, value in given.items() if value is not None}
        if "sep" in given:
            given["sep"] = _separator(given["sep"])
        if "decimal" in given:
            given["decimal"] = one_of("decimal", given["decimal"], [".", ","])
        if not isinstance(encoding := given.get("encoding", ""), str):
            raise PcrplsError(f"encoding must be a name, such as 'cp1252', not {encoding!r}.")
        if "skip" in given:
            given["skip"] = whole_number("skip", given["skip"])
        for name in given.keys() & {"header", "transpose"}:
            if not isinstance(given[name], bool | np.bool_):
                hint = " To pass over lines above the header, give skip." * (name == "header")
                raise PcrplsError(f"{name} must be True or False, not {given[name]!r}.{hint}")
            given[name] = bool(given[name])
        index = given.get("index", False)
        if index is True or not isinstance(index, str | int | np.integer):
            raise PcrplsError(
                f"index must be a column's name, its position from 0, or False, not {index!r}."
            )
        return cls(**given)

    def index_among(self, names: Sequence[str]) -> int | None:
        """The position of the column that `index` asks for, if it asks for one."""
        if self.index is None or self.index is False:
            return None
        # A number is a position, unless it is too large for that. The command line gives text.
        text, is_text = str(self.index), isinstance(self.index, str)
        is_position = text.isdecimal() and len(text) < 10 and int(text) < len(names)
        if text in names and (is_text or not is_position):
            return names.index(text)
        if is_position:
            return int(text)
        hint = did_you_mean(text, names) or f" The columns are {quoted(names)}."
        raise PcrplsError(f"there is no column {self.index!r} to be the index.{hint}")


def _separator(sep: object) -> str:
    character = _SEPARATOR_NAMES.get(sep, sep) if isinstance(sep, str) else ""
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise PcrplsError(f"sep must be one character, such as ',', ';' or '\\t', not {sep!r}.")
    return character
