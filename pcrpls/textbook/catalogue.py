"""What can be reproduced: each name's recipe, and apart from it the values seen in print.

A name has a script in recipes/, which leaves `table` and may leave `figure` and `further` (more
tables, by title). Its file in printed/ has the title, source, notes and printed values.
"""

import re
import tomllib
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from pcrpls.errors import PcrplsError, did_you_mean, quoted

# Printed values by the labels of their row and column. A Decimal remembers its precision.
Cells = dict[tuple[str, str], Decimal]

_FOLDER = Path(__file__).parent
_NAMES = (
    "esl-table-3.1",
    "esl-table-3.2",
    "esl-table-3.3",
    "esl-figure-3.5",
    "esl-figure-3.7",
    "esl-figure-3.8",
    "esl-figure-3.10",
    "esl-figure-3.17",
    "esl-figure-3.18",
    "esl-table-5.1",
    "esl-figure-5.4",
    "cement",
    "islr-lab-5",
    "islr-lab-6",
    "islr-lab-7",
    "islr-figure-7.8",
    "islr-figure-7.12",
    "pls-gasoline",
)


@dataclass(frozen=True)
class Entry:
    """`printed` goes by the title of a section. `format` is for numbers that are not in it."""

    name: str
    title: str
    source: str
    notes: list[str]
    format: str
    printed: dict[str, Cells]

    @property
    def recipe(self) -> Path:
        return _FOLDER / "recipes" / f"{re.sub('[-.]', '_', self.name)}.py"


def names() -> list[str]:
    """The names that `reproduce` takes.

    Examples
    --------
    >>> from pcrpls import textbook
    >>> textbook.names()[:3]
    ['esl-table-3.1', 'esl-table-3.2', 'esl-table-3.3']
    """
    return list(_NAMES)


def titles() -> dict[str, str]:
    return {name: entry(name).title for name in _NAMES}


def entry(name: object) -> Entry:
    known = name.casefold() if isinstance(name, str) else ""
    if known not in _NAMES:
        raise PcrplsError(
            f"no table or figure is named {name!r}.{did_you_mean(known, _NAMES)} "
            f"The names are {quoted(_NAMES, len(_NAMES))}."
        )
    fields = tomllib.loads((_FOLDER / "printed" / f"{known}.toml").read_text("utf-8"))
    printed = {title: _cells(grid) for title, grid in fields.pop("printed", {}).items()}
    return Entry(known, format=fields.pop("format", ".4f"), printed=printed, **fields)


def _cells(grid: str) -> Cells:
    """Read lines split by bars. The first holds the headings, and the others may end early."""
    (_, *headings), *rows = [map(str.strip, line.split("|")) for line in grid.splitlines()]
    return {
        (label, heading): Decimal(text)
        for label, *texts in rows
        for heading, text in zip(headings, texts, strict=False)
        if text
    }
