"""A column of a file's cells as numbers, logicals, dates or text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcrpls.data.text import numerals
from pcrpls.data.text.dates import as_dates, is_date, iso_dates
from pcrpls.data.text.numerals import Notation
from pcrpls.data.values import LOGICAL_SPELLINGS, label_of, levels_meant
from pcrpls.errors import PcrplsError, warn

# Missing in any column. "None", "null" and "Na" are not: they may be levels of a factor.
MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL"}
)
# Missing, in any letter case, among numbers, logicals or dates.
_GAPS = frozenset(
    {text.lower() for text in MISSING}
    | {".", "?", "none", "nat", "n.a.", "\\n", "#div/0!", "#value!", "#num!", "#ref!"}
)
_SAMPLE = 200
_WITH_SIGN = re.compile(r"[-(]?[$€£¥₩] ?-?[\d.,]+\)?|-?[\d.,]+\s?[-%$€£원]|\([\d.,]+\)")


def tidy(text: str) -> str:
    """Text without padding, in which what looks the same is the same."""
    return (
        text.strip()
        if text.isascii()
        else unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
    )


def is_gap(text: str) -> bool:
    return text.lower() in _GAPS


def typed(name: str, cells: pd.Series[Any], notation: Notation) -> pd.Series[Any]:
    """The column in the one type that all its cells allow. Each distinct cell is read once."""
    codes, distinct = pd.factorize(cells)
    tidied = list(map(tidy, distinct.tolist()))
    texts = pd.Series(tidied, dtype=object)
    values = None
    if not _are_words(tidied):
        values = _values(name, texts[[not is_gap(text) for text in tidied]], notation, codes)
    if values is None:
        values = texts[~texts.isin(MISSING)]
        values = values.astype(float) if values.empty else values.infer_objects()
    if values.dtype == bool and not np.isin(codes, values.index).all():
        values = values.astype("boolean")
    return values.reindex(codes).set_axis(cells.index)


def as_labels(cells: pd.Series[Any]) -> pd.Series[Any]:
    """Each cell as it is spelt. Only an empty one is missing."""
    texts = [tidy(c) if isinstance(c, str) else label_of(c) for c in cells.fillna("").tolist()]
    return pd.Series([text or np.nan for text in texts], cells.index, object).infer_objects()


def as_levels(name: str, cells: pd.Series[Any], levels: Sequence[str]) -> pd.Series[Any]:
    """A column that a fit knew as labels. Even NA is a label, if it is one of the `levels`."""
    known = dict.fromkeys(MISSING, np.nan) | {tidy(level): level for level in levels if level}
    found: dict[Any, Any] = {}
    for cell in set(cells.fillna("").tolist()):
        if isinstance(cell, str):
            found[cell] = known.get(tidy(cell), tidy(cell))
        else:
            (found[cell],) = levels_meant([label_of(cell)], levels, name)
    return cells.fillna("").map(found)


def _are_words(texts: Sequence[str]) -> bool:
    """Whether a sample of many distinct texts, such as names, rules out any other type."""
    if len(texts) < 10 * _SAMPLE:
        return False
    sample = texts[:: len(texts) // _SAMPLE]
    values = [numerals.is_number(t) or _WITH_SIGN.fullmatch(t) or is_date(t) for t in sample]
    return not any(values)


def _values(
    name: str, texts: pd.Series[str], notation: Notation, codes: NDArray[np.intp]
) -> pd.Series[Any] | None:
    if texts.empty:
        return None
    if (dates := iso_dates(texts)) is not None:
        return dates
    lowered = set(texts.str.lower())
    # A column of nothing but F is more likely a sex than a logical.
    if lowered <= LOGICAL_SPELLINGS.keys() and lowered not in ({"f"}, {"t"}):
        return texts.str.lower().map(LOGICAL_SPELLINGS).astype(bool)
    numeric = np.array([numerals.is_number(text) for text in texts.tolist()])
    if numeric.all():
        return _numbers(name, texts, notation)
    signed = np.array([bool(_WITH_SIGN.fullmatch(text)) for text in texts])
    counts = np.bincount(codes[codes >= 0])[texts.index]
    if counts[numeric | signed].sum() > counts.sum() * 2 / 3:
        stray = texts[~numeric]
        row = np.argmax(codes == stray.index[0]) + 1
        warn(
            f"the column {name!r} is read as text, because {stray.iloc[0]!r} in row {row} of the "
            "data is not a plain number. If the column is numeric, correct or empty such cells."
        )
        return None
    return as_dates(name, texts)


def _numbers(name: str, texts: pd.Series[str], notation: Notation) -> pd.Series[Any] | None:
    telling = numerals.telling(texts)
    if len(telling) == 2:
        warn(
            f"the column {name!r} is read as text, because it has both a decimal point "
            f"({telling['.'][0]!r}) and a decimal comma ({telling[','][0]!r}). Use only one."
        )
        return None
    for mark, examples in telling.items():
        notation = notation.within(mark, examples)
    for text in texts:
        if not notation.settles(text) and len(numerals.marks_for(text)) == 2:
            raise _ambiguous(name, text, telling)
    spelt = [numerals.plain(text, notation.mark or ".") for text in texts]
    whole = all(text.lstrip("+-").isdigit() and len(text) < 19 for text in spelt)
    return pd.Series(list(map(int if whole else float, spelt)), texts.index)


def _ambiguous(name: str, text: str, telling: dict[str, list[str]]) -> PcrplsError:
    for mark, examples in telling.items():
        return PcrplsError(
            f"the column {name!r} holds both {text!r} and {examples[0]!r}. Correct one of them, "
            f"or give decimal={mark!r} if the first means {numerals.plain(text, mark)}."
        )
    point, comma = (numerals.plain(text, mark) for mark in ".,")
    return PcrplsError(
        f"{text!r} in the column {name!r} could be {point} or {comma}. "
        "Give decimal='.' for the first, or decimal=',' for the second."
    )
