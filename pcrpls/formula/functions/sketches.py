"""Sketches: small exact summaries of one partition's column, which add up to the whole's."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.data.columns import converted
from pcrpls.data.values import Factor, Numbers, Value, collation_key
from pcrpls.errors import PcrplsError
from pcrpls.formula.functions.arguments import UnusableError, finite
from pcrpls.formula.functions.entry import TransformSpec

MOST_LEVELS = 5_000


@dataclass(frozen=True, eq=False)
class Distinct:
    """Each value that occurs, once. `what` names them in an error."""

    value: Value
    what: str

    @classmethod
    def of(cls, value: Value, what: str) -> Self:
        if isinstance(value, Factor):
            value = replace(value, codes=np.unique(value.codes[~value.missing]))
        else:
            value = replace(value, values=np.unique(value.values[~value.missing]))
        if len(value) > MOST_LEVELS:
            raise PcrplsError(
                f"{what} has more than {MOST_LEVELS:,} different values, such as "
                f"{value.texts[0] if isinstance(value, Factor) else value.values[0]}, which is too "
                "many levels. If they are numbers held as text, convert them; if they are "
                "identifiers, leave the column out."
            )
        return cls(value, what)

    def __add__(self, other: Self) -> Self:
        a, b = self.value, other.value
        if not len(a) or not len(b):
            return self if len(a) else other
        if isinstance(a, Numbers) and isinstance(b, Numbers):
            return self.of(replace(a, values=np.append(a.values, b.values)), self.what)
        kind = a.kind if isinstance(a, Factor) else b.kind
        first, second = (converted(value, kind, self.what) for value in (a, b))
        assert isinstance(first, Factor)
        assert isinstance(second, Factor)
        levels = merged_levels(first.levels, second.levels, kind)
        codes = np.append(first.with_levels(levels).codes, second.with_levels(levels).codes)
        return self.of(replace(first, codes=codes, levels=levels), self.what)


def merged_levels(a: tuple[str, ...], b: tuple[str, ...], kind: str) -> tuple[str, ...]:
    """The order that the partitions share, or that pandas would give the whole column."""
    if a == b:
        return a
    if kind == "ordered":
        raise PcrplsError(
            "an ordered column has other categories in each partition. Give them all, with "
            "data[column].astype(pandas.CategoricalDtype([...], ordered=True))."
        )
    # pandas sorts categories as numbers, or else by code point, so that B comes before a.
    keys: list[Callable[[str], Any]] = [float, str] if kind == "factor" else []
    for key in keys:
        with suppress(ValueError):
            if all(list(levels) == sorted(levels, key=key) for levels in (a, b)):
                return tuple(sorted(sorted({*a, *b}), key=key))
    return tuple(sorted({*a, *b}, key=collation_key))


@dataclass(frozen=True, eq=False)
class Moments:
    """For each column: the count of values, their mean, the squares about it, and their range."""

    count: Floats
    mean: Floats
    squares: Floats
    least: Floats
    most: Floats
    # The values without their rows, for their kind and their zone.
    like: Numbers

    @classmethod
    def of(cls, matrix: Floats, like: Numbers | None = None) -> Self:
        known = ~np.isnan(matrix)
        least = matrix.min(axis=0, where=known, initial=np.inf)
        most = matrix.max(axis=0, where=known, initial=-np.inf)
        # Measured from its least value, a constant column has an exact mean, and so no spread.
        count, origin = known.sum(axis=0) + 0.0, np.where(known.any(axis=0), least, 0)
        mean = origin + divide_or_zero((matrix - origin).sum(axis=0, where=known), count)
        squares = ((matrix - mean) ** 2).sum(axis=0, where=known)
        empty = replace(Numbers(mean) if like is None else like, values=np.zeros(0))
        return cls(count, mean, squares, least, most, empty)

    def __add__(self, other: Self) -> Self:
        """The pairwise update of Chan, Golub and LeVeque, which subtracts no large squares."""
        count, step = self.count + other.count, other.mean - self.mean
        share = divide_or_zero(other.count, count)
        return replace(
            self,
            count=count,
            mean=self.mean + share * step,
            squares=self.squares + other.squares + self.count * share * step**2,
            least=np.minimum(self.least, other.least),
            most=np.maximum(self.most, other.most),
        )

    def seen(self) -> Self:
        if not self.count.all():
            raise UnusableError("there is nothing to learn from: every value is missing.")
        return self

    def spread(self, about: Floats) -> Floats:
        """The root mean square about any centre, with R's divisor of n - 1."""
        squares = self.squares + self.count * (self.mean - about) ** 2
        return np.asarray(np.sqrt(squares / np.maximum(self.count - 1, 1)))


def pooled_moments(_: TransformSpec, values: list[Value]) -> list[Moments]:
    """The moments of all cells of all the inputs together."""
    cells = np.concatenate([finite(value).ravel() for value in values])
    assert isinstance(values[0], Numbers)
    return [Moments.of(cells[:, None], values[0])]
