"""A column of a file's cells as numbers, logicals, dates or text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pcrpls.arrays import Bools
from pcrpls.data.text import numerals
from pcrpls.data.text.dates import as_dates, is_date
from pcrpls.data.text.numerals import Notation
from pcrpls.data.values import LOGICAL_SPELLINGS, label_of, levels_meant
from pcrpls.errors import PcrplsError, quoted, warn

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
    if (plain := _plain_column(cells)) is not None:
        return plain
    codes, distinct = pd.factorize(cells)
    texts = pd.Series([tidy(text) for text in distinct.tolist()], dtype=object)
    values = _values(name, texts[[not is_gap(text) for text in texts]], notation, codes)
    if values is None:
        values = texts[~texts.isin(MISSING)]
        values = values.astype(float) if values.empty else values.infer_objects()
    if values.dtype == bool and not np.isin(codes, values.index).all():
        values = values.astype("boolean")
    return values.reindex(codes).set_axis(cells.index)


def words_among(cells: pd.Series[Any]) -> Bools:
    """Which cells are text that is neither a number nor missing, such as "ERR"."""
    texts = (tidy(cell) if isinstance(cell, str) else "" for cell in cells.tolist())
    return np.array([not (is_gap(text) or numerals.is_number(text)) for text in texts], bool)


def report_words(columns: Mapping[str, pd.Series[Any]]) -> None:
    """One warning for all the words that are taken as missing, given by column and row."""
    if found := {name: words for name, words in columns.items() if len(words)}:
        name, words = next(iter(found.items()))
        rows = dict.fromkeys(row for each in found.values() for row in each.index)
        count = sum(map(len, found.values()))
        warn(
            f"column {name!r} holds {words.iloc[0]!r} where a number is needed, so it is missing "
            f"in row {quoted(words.index[:1])}."
            + f" In all, {count} such cells are missing, in row {quoted(rows, 20)}."
            * (count > 1)
        )


def filled(cells: pd.Series[Any]) -> pd.Series[Any]:
    """The cells, with "" for a missing one. `fillna` would retype the others in pandas 2."""
    values = np.where(cells.isna(), "", cells.astype(object))
    return pd.Series(values, cells.index, object, cells.name)


def as_labels(cells: pd.Series[Any]) -> pd.Series[Any]:
    """Each cell as it is spelt. Only an empty one is missing."""
    texts = [tidy(c) if isinstance(c, str) else label_of(c) for c in filled(cells).tolist()]
    return pd.Series([text or np.nan for text in texts], cells.index, object).infer_objects()


def as_levels(name: str, cells: pd.Series[Any], levels: Sequence[str]) -> pd.Series[Any]:
    """A column that a fit knew as labels. Even NA is a label, if it is one of the `levels`."""
    known = dict.fromkeys(MISSING, np.nan) | {tidy(level): level for level in levels if level}
    found: dict[Any, Any] = {}
    cells = filled(cells)
    for cell in set(cells.tolist()):
        if isinstance(cell, str):
            found[cell] = known.get(tidy(cell), tidy(cell))
        else:
            (found[cell],) = levels_meant([label_of(cell)], levels, name)
    return cells.map(found)


def _plain_column(cells: pd.Series[Any]) -> pd.Series[Any] | None:
    """A long column of tidy words or of ISO dates, without a loop over its distinct cells."""
    if len(cells) < 10 * _SAMPLE:
        return None
    import pyarrow.compute

    sample = {tidy(text) for text in cells.iloc[:: len(cells) // _SAMPLE].dropna().tolist()}
    if not (sample := {text for text in sample if not is_gap(text)}):
        return None
    texts = pyarrow.array(cells, from_pandas=True)
    if all(map(is_date, sample)):
        with suppress(pyarrow.ArrowInvalid):
            moments = texts.cast(pyarrow.timestamp("us")).to_numpy(zero_copy_only=False)
            return pd.Series(moments, cells.index)
    if any(map(_could_be_value, sample)):
        return None
    if not pyarrow.compute.all(pyarrow.compute.string_is_ascii(texts)).as_py():
        return None
    is_tidy = pyarrow.compute.utf8_trim_whitespace(texts).equals(texts)
    return cells.mask(cells.isin(MISSING)).infer_objects() if is_tidy else None


def _could_be_value(text: str) -> bool:
    is_number = numerals.is_number(text) or bool(_WITH_SIGN.fullmatch(text))
    return is_number or is_date(text) or text.lower() in LOGICAL_SPELLINGS


def _values(
    name: str, texts: pd.Series[str], notation: Notation, codes: NDArray[np.intp]
) -> pd.Series[Any] | None:
    if texts.empty:
        return None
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
