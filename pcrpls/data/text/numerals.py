"""Numbers as people write them: with a decimal point or comma, and perhaps in groups of digits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Self

# Spaces and apostrophes that part groups of digits.
_GAPS = " '\u2019\u00a0\u202f\u2009"
# The typographic minus, and the full-width forms of East Asian keyboards.
_TO_ASCII = {0x2212: "-"} | {0xFEE0 + ord(c): c for c in "0123456789+-.,"}
_CELLS_SAMPLED, _CELLS_JUDGED = 20_000, 250


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    mark, group = re.escape(decimal), re.escape(group)
    ungrouped = rf"(?:\d+(?:{mark}\d+)?|{mark}\d+)(?:e[-+]?\d+)?"
    thousands = rf"[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}})+(?:{mark}\d+)?"
    forms = [ungrouped, thousands, "inf", "infinity"]
    if decimal == ".":
        forms += [r"\d+\.(?:e[-+]?\d+)?", r"[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d+)?"]  # 5. and lakhs
    return re.compile(rf"[-+]?(?:{'|'.join(forms)})", re.IGNORECASE | re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {
    mark: str.maketrans({mark: "."} | dict.fromkeys(group + _GAPS, ""))
    for mark, group in [(".", ","), (",", ".")]
}


def marks_for(text: str) -> list[str]:
    """The decimal marks under which the text is a number: both for 12 and for 1,234."""
    text = _in_ascii(text)
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]


def is_number(text: str) -> bool:
    text = _in_ascii(text)
    return bool(_PATTERNS["."].fullmatch(text) or _PATTERNS[","].fullmatch(text))


def plain(text: str, mark: str) -> str:
    """The number as Python spells it."""
    return _in_ascii(text).translate(_TO_PYTHON[mark])


def value_of(text: str) -> float:
    """A reading of the text that is good enough to judge its size by, or NaN."""
    marks = marks_for(text)
    return float(plain(text, marks[0]) if marks else "nan")


def telling(texts: Iterable[str]) -> dict[str, list[str]]:
    """The numbers that allow only one decimal mark, by that mark."""
    found: dict[str, list[str]] = {}
    for text in texts:
        if len(marks := marks_for(text)) == 1:
            found.setdefault(marks[0], []).append(text)
    return found


@dataclass(frozen=True)
class Notation:
    """What settles numbers such as 1,234 and 1.234, which allow either decimal mark."""

    mark: str | None
    # Whether the other mark is known to part thousands. One slip of the finger, 14,9 among
    # 14.891 and 106.025, must not make the others a thousand times larger.
    grouped: bool
    # Files with semicolons come from where neither reading is the usual one.
    semicolons: bool = False

    @classmethod
    def of(cls, cells: Iterable[str], decimal: str | None, *, semicolons: bool = False) -> Self:
        """The user's choice, or else what a file's first cells show."""
        if decimal:
            return cls(decimal, True, semicolons)
        sample, judged = list(islice(cells, _CELLS_SAMPLED)), []
        for sign in ".,":
            # Three digits after the sign seldom tell, so those cells come last.
            marked = [(cell[-4:-3] == sign, cell) for cell in sample if sign in cell]
            judged += [cell for _, cell in sorted(marked, key=itemgetter(0))[:_CELLS_JUDGED]]
        found = telling(judged)
        if len(found) != 1:
            return cls(None, False, semicolons)
        ((mark, texts),) = found.items()
        return cls(mark, _shows_groups(texts, mark), semicolons)

    def within(self, mark: str, texts: Iterable[str]) -> Self:
        """The notation in a column where `texts` allow only `mark`."""
        grouped = (self.grouped and mark == self.mark) or _shows_groups(texts, mark)
        return type(self)(mark, grouped, self.semicolons)

    def settles(self, text: str) -> bool:
        text = _in_ascii(text)
        held = "," if "," in text else "." if "." in text else None
        if held is None or held == self.mark or (self.mark and self.grouped):
            return True
        return not self.semicolons and (self.mark == "." or (self.mark is None and held == "."))


def _shows_groups(texts: Iterable[str], mark: str) -> bool:
    group = "," if mark == "." else "."
    return any(group in text for text in texts)


def _in_ascii(text: str) -> str:
    return text if text.isascii() else text.translate(_TO_ASCII)
