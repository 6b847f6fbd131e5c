"""Columns that would silently make a senseless design: numbers held as text, and identifiers."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pcrpls.data.values import Factor
from pcrpls.errors import PcrplsError, warn
from pcrpls.formula.syntax import backticked

# What pandas calls a first column with no heading, which is where R and pandas write row names.
ROW_NAMES = ("Unnamed: 0", "")

_FEW_LEVELS = 10
_MANY_LEVELS = 100
_FEWEST_TO_JUDGE = 6
_LOOKS_NUMERIC = re.compile(r"\s*[-+<>\u2212$€£]?\s*[.,]?\d[\d.,' \xa0]*(?:[eE][-+]?\d+)?\s*%?\s*")


def check_labels(
    name: str, value: Factor, rows: int, index: pd.Index | None, from_dot: bool
) -> None:
    """Check a column of labels that stands as a term, without `factor()` around it."""
    if value.kind != "text" and not from_dot:
        return
    levels, code = value.used_levels, backticked(name)
    is_varied = len(levels) > _FEW_LEVELS or len(levels) > rows / 2
    if value.kind == "text" and len(levels) > 2 and _mostly_numeric(levels):
        odd = oddest(levels)
        where = "" if index is None else f" in row {index[int((value.texts == odd).argmax())]}"
        message = (
            f"column {name!r} looks like numbers but is text, as {odd!r}{where} is. "
            f"Convert it to numbers, or write factor({code}) to use its {len(levels)} levels."
        )
        if is_varied:
            raise PcrplsError(message)
        if not all(level.isdigit() for level in levels):
            warn(message)
    elif len(levels) == rows >= _FEWEST_TO_JUDGE or len(levels) > max(_MANY_LEVELS, rows / 2):
        raise PcrplsError(
            f"column {name!r} has {len(levels)} different labels in {rows} rows, such as "
            f"{levels[0]!r}, so it looks like an identifier. Leave it out with '- {code}', or "
            f"write factor({code}) if each label should have its own coefficient."
        )
    elif value.kind == "text" and len(levels) > _MANY_LEVELS:
        warn(
            f"column {name!r} is text with {len(levels)} different labels, such as {levels[0]!r}, "
            f"and each gets a coefficient. If that is meant, write factor({code})."
        )


def refuse_row_names(name: str) -> None:
    raise PcrplsError(
        f"column {name!r} had no heading in its file, so it looks like saved row names. "
        f"Read the file with read_table, or write '- {backticked(name)}'."
    )


def is_word(cell: object) -> bool:
    """Whether this is text such as "ERR", and not a number in some notation."""
    return isinstance(cell, str) and not _LOOKS_NUMERIC.fullmatch(cell)


def _mostly_numeric(levels: tuple[str, ...]) -> bool:
    return sum(bool(_LOOKS_NUMERIC.fullmatch(level)) for level in levels) > len(levels) / 2


def oddest(levels: tuple[str, ...]) -> str:
    """The label most likely to have kept the column from being read as numbers."""
    unreadable = np.isnan(pd.to_numeric(np.array(levels, object), errors="coerce"))
    ranks = [
        (not _LOOKS_NUMERIC.fullmatch(lv), bad) for lv, bad in zip(levels, unreadable, strict=True)
    ]
    return levels[ranks.index(max(ranks))]
