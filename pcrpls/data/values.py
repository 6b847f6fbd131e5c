"""The two kinds of value that a column, or an expression of columns, can have."""

from __future__ import annotations

import math
import numbers
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.errors import PcrplsError

SECONDS_IN = {"days": 86_400.0, "seconds": 1.0}
# The zone of a time written without one. Beside a column of times, it takes that column's zone.
LOCAL_TIME = "local"

# The order in which R's English collation puts these, all before the digits and letters.
_PUNCTUATION = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
LOGICAL_SPELLINGS = {"t": True, "true": True, "f": False, "false": False}
_SPELT_OUT = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335"})


@dataclass(frozen=True, eq=False)
class Numbers:
    """A vector or a matrix of doubles, with NaN for NA.

    `kind` is "number", "logical" (TRUE is 1), or a date's unit since 1970: "days" or "seconds".
    `labels` name a matrix's columns, if they have names. A time may have a `zone`.
    In spectra with known gaps, the columns with no gap between them share one of `pieces`.
    """

    values: Floats
    kind: str = "number"
    labels: tuple[str, ...] | None = None
    zone: str | None = None
    is_duration: bool = False
    pieces: Ints | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def matrix(self) -> Floats:
        return self.values if self.values.ndim == 2 else self.values[:, None]

    @property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.matrix).any(axis=1))

    def take(self, rows: Ints | slice) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Contrasts:
    """A matrix that codes a factor, with one of its `rows` for each of the `levels`."""

    levels: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[tuple[float, ...], ...]

    @classmethod
    def of(cls, levels: Iterable[str], columns: Iterable[str] | None, rows: Any) -> Contrasts:
        """Columns that have no names are numbered."""
        cells = tuple(tuple(map(float, row)) for row in rows)
        numbered = (str(j + 1) for row in cells[:1] for j in range(len(row)))
        return cls(tuple(levels), tuple(columns or numbered), cells)

    @property
    def is_usable(self) -> bool:
        widths = [len(row) for row in self.rows if row]
        return widths == [len(self.columns)] * len(self.levels) and bool(
            np.isfinite(self.rows).all()
        )


@dataclass(frozen=True, eq=False)
class Factor:
    """Labels, as positions in `levels` with -1 for NA. `kind` is "text", "factor" or "ordered"."""

    codes: Ints
    levels: tuple[str, ...]
    kind: str = "factor"
    contrast: str | Contrasts | None = None

    @classmethod
    def of_text(cls, texts: Any) -> Factor:
        """Any values as text, with the levels in R's order."""
        codes, found = pd.factorize(pd.Series(texts, dtype=getattr(texts, "dtype", object)))
        unsorted = cls(codes, tuple(map(label_of, found)), "text")
        return unsorted.with_levels(sorted(set(unsorted.levels), key=collation_key))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Bools:
        return self.codes < 0

    @property
    def texts(self) -> Any:
        """The label of each row, with None for NA."""
        return np.array([*self.levels, None], object)[self.codes]

    @property
    def used_levels(self) -> tuple[str, ...]:
        return tuple(self.levels[code] for code in np.unique(self.codes) if code >= 0)

    def take(self, rows: Ints | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def with_levels(self, levels: Sequence[str]) -> Self:
        """The same labels under other levels. One that is not among them becomes NA."""
        position = {level: k for k, level in enumerate(levels)}
        recoded = np.array([*(position.get(level, -1) for level in self.levels), -1])
        return replace(self, codes=recoded[self.codes], levels=tuple(levels))

    def per_level(self, values: Iterable[float]) -> Floats:
        """Give each row the number that its level has."""
        return np.asarray(np.array([*values, np.nan], float)[self.codes])


Value: TypeAlias = Numbers | Factor


def as_factor(value: Value) -> Factor:
    """A vector's distinct values as levels, in their natural order."""
    if isinstance(value, Factor):
        return value
    codes, found = pd.factorize(value.values.ravel(), sort=True)
    if value.kind == "logical":
        labels = [label_of(bool(number)) for number in found]
    elif value.kind in SECONDS_IN:
        labels = [label_of(moment) for moment in clock_times(replace(value, values=found))]
    else:
        labels = [r_number(float(number)) for number in found]
    # Numbers that agree to 15 digits share a level.
    return Factor(codes, tuple(labels)).with_levels(list(dict.fromkeys(labels)))


def levels_meant(labels: Iterable[str], levels: Sequence[str], name: str) -> list[str]:
    """The levels that numbers or logicals stand for, now that their spelling is lost.

    The number 1 is the level 01, and TRUE is T. One that stands for no level keeps its label.
    """
    spellings: dict[object, list[str]] = {}
    for level in levels:
        spellings.setdefault(_meaning(level), []).append(level)
    meant = []
    for label in labels:
        first, *others = spellings.get(_meaning(label), [label])
        if others:
            raise PcrplsError(
                f"column {name!r} holds the value {label}, which could be the level {first!r} or "
                f"{others[0]!r}. Give the column as text. From a text file, "
                "read_table(path, like=fit) does so."
            )
        meant.append(first)
    return meant


def _meaning(label: str) -> object:
    """What a reader of files would make of the label."""
    try:
        return label if "_" in label else r_number(float(label))
    except ValueError:
        return LOGICAL_SPELLINGS.get(label.strip().casefold(), label)


def clock_times(value: Numbers) -> list[pd.Timestamp]:
    """What a clock in the value's zone shows at each of its times."""
    zone = None if value.zone == LOCAL_TIME else value.zone
    seconds = (value.values.ravel() * SECONDS_IN[value.kind]).tolist()
    return [pd.Timestamp(number, unit="s", tz=zone).tz_localize(None) for number in seconds]


def is_zone(name: str) -> bool:
    try:
        pd.DatetimeTZDtype(tz=name)
    except (KeyError, OSError, ValueError):
        return False
    return True


def in_zone(value: Numbers, zone: str | None) -> Numbers:
    """The times at which a clock in that zone shows what `value` shows in UTC.

    An hour that the clock repeats is taken the first time, and one that it skips is moved on.
    """
    if zone in (None, LOCAL_TIME, "UTC"):
        return replace(value, zone=zone)
    unit = SECONDS_IN[value.kind]
    shown = pd.to_datetime(np.floor(value.values * unit), unit="s")
    actual = shown.tz_localize(zone, np.ones(len(shown), bool), "shift_forward").tz_convert(None)
    shift = (actual - shown).total_seconds().to_numpy()
    return replace(value, values=value.values + shift / unit, zone=zone)


def label_of(value: object) -> str:
    """A level or a column's label, as R writes it."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, numbers.Real):
        return r_number(float(value))
    return str(value).removesuffix(" 00:00:00")


def r_number(number: float, *, shortest: bool = False) -> str:
    """A number to 15 significant digits, as R writes it.

    R takes the exponent form whenever it is shorter (1e+05), but not for its integers, and a
    table's whole numbers usually are those. So that applies to them only if `shortest` is set.
    """
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    mantissa, exponent = f"{number + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(len(mantissa.partition(".")[2]) - int(exponent), 0)
    fixed, scientific = f"{number + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    is_integer = number == int(number) and abs(number) < 2**53 and not shortest
    return fixed if is_integer or len(fixed) <= len(scientific) else scientific


def collation_key(text: str) -> tuple[Any, ...]:
    """Sort as R does in an English locale: by letter, then by accent, then lower case first."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_SPELT_OUT))
    primary = [
        (0, _PUNCTUATION.index(c)) if c in _PUNCTUATION else (1 + c.isalnum(), ord(c))
        for c in letters
        if not unicodedata.combining(c)
    ]
    accents = [ord(c) if unicodedata.combining(c) else 0 for c in letters]
    return primary, accents, [c.isupper() for c in text], text
