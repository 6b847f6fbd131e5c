"""The axis of a spectrum, read from its columns' names: 850, 850.5, X850, 850 nm or NIR.850."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.data.values import Numbers, r_number
from pcrpls.errors import PcrplsError

# The last number in a name. The 1 of the unit cm-1 is not one, and a hyphen in abs-850 is no sign.
_NUMBER = re.compile(
    r"(?P<number>(?<![\w.])\d{1,3}(?:,\d{3}\.|\.\d{3},)\d{1,20}"
    r"|(?:(?<![^\W_])-)?(?<!\d)\d{1,15}(?:[.,]\d{1,20})?(?:[eE][-+]\d\d)?)"
    r"(?P<suffix>\D*(?:(?:cm[-^.({]{1,3}1|1/cm)\D*)?)$"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# A step this many times the usual one is a gap. One dead pixel or an uneven grid makes none.
_GAP = 8
# Headers that went through single precision still name the same wavelength.
_SAME = 1e-7


class NumberedColumns(NamedTuple):
    """Columns named alike but for a number: their `positions` among the names, and the numbers."""

    prefix: str
    suffix: str
    positions: Ints
    values: Floats

    def label(self, value: float) -> str:
        return f"{self.prefix}{r_number(value)}{self.suffix}"

    def __str__(self) -> str:
        ends = self.label(self.values.min()), self.label(self.values.max())
        return f"{len(self.values)} columns from {ends[0]!r} to {ends[1]!r}"


@dataclass(frozen=True, eq=False)
class SpectralAxis:
    """Where some `columns` lie on an axis. Those with no gap between them share one of `pieces`.

    An axis is `declared` if a spectral function is applied to it, and else only guessed from names.
    """

    columns: list[int]
    values: Floats
    pieces: Ints
    unit: str = ""
    declared: bool = False

    @classmethod
    def of(cls, block: Numbers, declared: bool = False) -> SpectralAxis:
        """A block's axis, in rising order. Without numbered names, the columns count from 1."""
        found, values = numbered(block.labels), axis_or_positions(block)
        order = np.argsort(values, kind="stable")
        pieces = pieces_by_spacing(values[order]) if block.pieces is None else block.pieces[order]
        unit = found.suffix.strip(" ._()[]`") if found else ""
        return cls(order.tolist(), values[order], pieces, unit, declared)

    @classmethod
    def joined(cls, terms: Sequence[tuple[int, SpectralAxis]]) -> SpectralAxis | None:
        """One axis for terms that start at these columns. Of two that overlap, the wider counts."""
        kept: list[tuple[int, SpectralAxis]] = []
        for start, axis in sorted(terms, key=lambda term: -len(term[1].columns)):
            low, high = axis.values[[0, -1]]
            if all(high < other.values[0] or low > other.values[-1] for _, other in kept):
                kept.append((start, axis))
        if not kept:
            return None
        kept.sort(key=lambda term: term[1].values[0])
        origins = np.concatenate([np.full(len(axis.columns), start) for start, axis in kept])
        return replace(
            kept[0][1],
            columns=[start + j for start, axis in kept for j in axis.columns],
            values=np.concatenate([axis.values for _, axis in kept]),
            pieces=split_further(np.concatenate([axis.pieces for _, axis in kept]), origins),
        )

    @classmethod
    def among(cls, names: Sequence[str]) -> SpectralAxis | None:
        """The axis of the largest set of numbered names, if there is one."""
        if not (sets := numbered_sets([name.strip("`") for name in names])):
            return None
        found = sets[0]
        order = np.argsort(found.values, kind="stable")
        values, unit = found.values[order], found.suffix.strip(" ._()[]")
        return cls(found.positions[order].tolist(), values, pieces_by_spacing(values), unit)


def numbered_sets(names: Sequence[str]) -> list[NumberedColumns]:
    """Every set of two or more names that are alike but for a number, the largest first."""
    groups: defaultdict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for position, name in enumerate(names):
        if found := _NUMBER.search(name):
            key = name[: found.start()].lstrip(), found["suffix"].rstrip()
            groups[key][position] = found["number"]
    for (prefix, suffix), numbers in list(groups.items()):
        if prefix[-1:].isalpha() and _are_stems(list(numbers.values())):
            for position, text in groups.pop((prefix, suffix)).items():
                stem, _, number = text.partition(".")
                groups[f"{prefix}{stem}.", suffix][position] = number
    sets = [
        NumberedColumns(*key, np.array(list(texts)), _values(list(texts.values())))
        for key, texts in groups.items()
        if len(texts) > 1
    ]
    return sorted(sets, key=lambda found: -len(found.values))


def _values(texts: Sequence[str]) -> Floats:
    """A number's last mark is its decimal one, unless the set runs on from 998 to 1,000."""
    marked = [text for text in texts if not text.isdecimal()]
    whole = [int(text) for text in texts if text.isdecimal()]
    if whole and marked and all(map(_THOUSANDS.fullmatch, marked)):
        values = np.array([float(text.replace(",", "").replace(".", "")) for text in texts])
        if 100 <= min(whole) <= max(whole) < 1000 and values[values >= 1000].min() < 2000:
            return values
    dotted = (text.replace(",", ".") for text in texts)
    return np.array([float(text.replace(".", "", text.count(".") - 1)) for text in dotted])


def _are_stems(numbers: Sequence[str]) -> bool:
    """Whether m5.1100, m5.1102, ... are the columns of a block m5, and not m at 5.11 and so on.

    Ten true decimals between two whole numbers would include one such as .05, or none at all.
    Those that cover less are known by their order: X1.105, X1.11 and X1.115 rise only as decimals.
    """
    parts = [text.partition(".") for text in numbers]
    are_whole = all(rest.isdecimal() and rest[0] != "0" for _, _, rest in parts)
    if not are_whole or max(Counter(stem for stem, _, _ in parts).values()) < 10:
        return False
    pairs, decimals = [(int(stem), int(rest)) for stem, _, rest in parts], list(map(float, numbers))
    return _is_ordered(pairs) or not _is_ordered(decimals)


def _is_ordered(values: Sequence[Any]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def numbered(labels: Sequence[str] | None) -> NumberedColumns | None:
    """The labels as one set, if they are all alike but for a number, and no number is repeated."""
    return _numbered(tuple(labels or ()))


# Every step of a pretreatment asks again, in every fold.
@lru_cache(maxsize=8)
def _numbered(labels: tuple[str, ...]) -> NumberedColumns | None:
    sets = numbered_sets(labels)
    return sets[0] if sets and len(np.unique(sets[0].values)) == len(labels) else None


def axis_or_positions(block: Numbers) -> Floats:
    found = numbered(block.labels)
    return found.values if found else np.arange(1.0, block.matrix.shape[1] + 1)


def spectrum_among(names: Sequence[str]) -> list[str]:
    """What the dot stands for inside a spectral function: the largest set, in rising order."""
    found = largest(numbered_sets(names))
    order = np.argsort(found.values, kind="stable")
    chosen = [names[j] for j in found.positions[order]]
    for j in np.flatnonzero(np.diff(found.values[order]) == 0):
        raise PcrplsError(
            f"the columns {chosen[j]!r} and {chosen[j + 1]!r} are at the same place in the "
            "spectrum. Leave one of them out."
        )
    return chosen


def largest(sets: Sequence[NumberedColumns]) -> NumberedColumns:
    if not sets:
        raise PcrplsError(
            "the dot in a spectral function stands for columns that are named alike but for a "
            "number, such as 850 and 852, or X850 and X852. The data has none."
        )
    tied = [found for found in sets if len(found.values) == len(sets[0].values)]
    if len(tied) > 1:
        raise PcrplsError(
            f"the spectrum could be the {', or the '.join(map(str, tied[:8]))}. Keep one set in "
            "the data, or name its block: NIR stands for NIR.850, NIR.852 and so on."
        )
    return sets[0]


def positions_at(wanted: Floats, values: Floats) -> Ints:
    """The position of each wanted value among the `values`, or -1 if it is not there."""
    order, slack = np.argsort(values), _SAME * np.abs(wanted)
    after = np.searchsorted(values[order], wanted).clip(max=len(values) - 1)
    near = order[np.stack([after, np.maximum(after - 1, 0)])]
    found = np.choose(np.abs(values[near] - wanted).argmin(axis=0), near)
    return np.where(np.abs(values[found] - wanted) <= slack, found, -1)


def within(values: Floats, low: float, high: float) -> Bools:
    return (values >= low - _SAME * abs(low)) & (values <= high + _SAME * abs(high))


def pieces_by_spacing(values: Floats) -> Ints:
    """Number the runs of an ordered axis. A gap is far longer than the usual step and the next."""
    steps = np.abs(np.diff(values))
    if len(steps) < 2:
        return np.zeros(len(values), int)
    nearer = np.minimum(np.append(np.inf, steps[:-1]), np.append(steps[1:], np.inf))
    return np.append(0, np.cumsum(steps > _GAP * np.maximum(nearer, np.median(steps))))


def split_further(pieces: Ints, others: Ints) -> Ints:
    """The runs that have a gap wherever either numbering has one."""
    return np.append(0, np.cumsum((np.diff(pieces) != 0) | (np.diff(others) != 0)))


def runs(pieces: Ints) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(pieces)) + 1).tolist(), len(pieces)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
