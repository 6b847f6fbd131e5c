"""Dividing rows into the segments that cross-validation leaves out in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError
from pcrpls.resampling.rrandom import RRandom


@dataclass(frozen=True, eq=False)
class Segments:
    """A partition of the rows: segment k is `rows[bounds[k]:bounds[k + 1]]`.

    If the rows are replicates, `sets` has the number of each row's set.
    """

    rows: Ints
    bounds: Ints
    sets: Ints | None = None

    @classmethod
    def of(cls, parts: Sequence[Ints]) -> Segments:
        return cls(np.concatenate(parts), np.cumsum([0, *map(len, parts)]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[Ints]:
        return (self.span(k, k + 1) for k in range(len(self)))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def one_row_each(self) -> bool:
        return len(self) == len(self.rows)

    def span(self, first: int, stop: int) -> Ints:
        """The rows of segments `first` to `stop - 1`."""
        return self.rows[self.bounds[first] : self.bounds[stop]]

    def without(self, k: int) -> Ints:
        """The training rows of fold k, in the data's order."""
        return np.delete(np.arange(len(self.rows)), self.span(k, k + 1))

    @cached_property
    def labels(self) -> Ints:
        """The segment of each row."""
        # Small numbers stay in the cache while they are scattered.
        labels = np.empty(len(self.rows), np.min_scalar_type(len(self)))
        labels[self.rows] = np.arange(len(self), dtype=labels.dtype).repeat(self.sizes)
        return labels.astype(int)

    @property
    def replicates(self) -> Segments | None:
        return None if self.sets is None else by_label(self.sets)

    def totals(self, values: Floats) -> Floats:
        """Sum values (rows, ...) within each segment."""
        if self.one_row_each:
            return values[self.rows]
        if values.size == len(values):
            sums = np.bincount(self.labels, values.ravel(), len(self))
            return sums.astype(values.dtype).reshape(-1, *values.shape[1:])
        return np.add.reduceat(values[self.rows], self.bounds[:-1], axis=0)


@dataclass(frozen=True)
class Scheme:
    """How the segments were made. It prints as a summary describes it.

    `kind` is "none", "leave-one-out", "replicates" (one set at a time), "column", "given", or a
    `segment_type`. `seed` is text if it was a stream.
    """

    kind: str = "none"
    count: int = 0
    seed: int | str | None = None
    column: str = ""
    stratify: str = ""
    replicates: bool = False
    within_partitions: bool = False

    def __str__(self) -> str:
        own = {
            "column": f"segments by {self.column}",
            "replicates": "sets of replicates, one at a time",
        }
        if self.kind in {"none", "leave-one-out"}:
            return self.kind
        return (
            f"{self.count} {own.get(self.kind, f'{self.kind} segments')}"
            + f" stratified by {self.stratify}" * bool(self.stratify)
            + " within partitions" * self.within_partitions
            + f", seed {self.seed}" * (self.seed is not None)
            + ", replicates together" * self.replicates
        )


def single_rows(n: int) -> Segments:
    return Segments(np.arange(n), np.arange(n + 1))


def consecutive(n: int, count: int) -> Segments:
    return Segments.of(np.array_split(np.arange(n), count))


def interleaved(n: int, count: int) -> Segments:
    return _dealt(np.arange(n), count)


def shuffled(n: int, count: int, random: RRandom) -> Segments:
    """The random segments of R's pls."""
    return _dealt(random.sample(n), count)


def shuffled_as_glmnet(n: int, count: int, random: RRandom) -> Segments:
    """The random folds of R's cv.glmnet."""
    return by_label(random.sample(n) % count)


def stratified_interleaved(strata: Ints, count: int) -> Segments:
    """Deal out one stratum after another, so that every segment has its share of each."""
    return _dealt(np.argsort(strata, kind="stable"), count)


def stratified_consecutive(strata: Ints, count: int) -> Segments:
    """The same shares, each a run of neighbours within its stratum."""
    order, turns = np.argsort(strata, kind="stable"), np.arange(len(strata)) % count
    labels = np.empty(len(strata), int)
    labels[order] = turns[np.lexsort((turns, strata[order]))]
    return by_label(labels)


def stratified_shuffled(strata: Ints, count: int, random: RRandom) -> Segments:
    """As in R's pls, the strata are dealt in a random order, but each from its first row on."""
    turn = np.argsort(random.sample(int(strata.max()) + 1))
    parts = [rows[random.sample(len(rows))] for rows in stratified_interleaved(turn[strata], count)]
    return Segments.of([parts[k] for k in random.sample(count)])


def of_groups(groups: Segments, chosen: Segments) -> Segments:
    """The rows of each segment of `chosen`, which divides whole groups."""
    sizes = groups.sizes[chosen.rows]
    ends = sizes.cumsum()
    starts = np.repeat(groups.bounds[chosen.rows] - (ends - sizes), sizes)
    bounds = np.concatenate([[0], ends])[chosen.bounds]
    return Segments(groups.rows[starts + np.arange(len(starts))], bounds)


def joined(segments: Segments, most: int, weights: Floats) -> Segments:
    """Deal whole segments into `most` at most. Those of no weight go last, to spread the rest."""
    if len(segments) <= most:
        return segments
    return of_groups(segments, _dealt(np.argsort(segments.totals(weights) == 0, stable=True), most))


def _dealt(order: Ints, count: int) -> Segments:
    return Segments.of([order[k::count] for k in range(count)])


def by_label(codes: Ints) -> Segments:
    """One segment for each distinct code, in the codes' order."""
    _, sizes = np.unique(codes, return_counts=True)
    return Segments(np.argsort(codes, kind="stable"), np.concatenate([[0], sizes.cumsum()]))


def is_splitter(segments: object) -> bool:
    """Whether this is one of scikit-learn's, such as KFold."""
    return hasattr(segments, "get_n_splits") and hasattr(segments, "split")


def given_by(splitter: Any, x: Floats, y: Floats) -> Segments:
    try:
        pairs = list(splitter.split(x, y[:, 0] if y.shape[1] else None))
    except (TypeError, ValueError) as error:
        raise PcrplsError(
            f"{type(splitter).__name__} cannot split these rows: {str(error).strip()} If it needs "
            "groups or classes, give segments=list(splitter.split(data, classes, groups))."
        ) from error
    return given(pairs, len(x))


def _test_rows(part: Any, k: int, n: int) -> Any:
    """A segment may be a (train, test) pair, if it trains on all the other rows."""
    if not (isinstance(part, tuple | list) and len(part) == 2 and all(map(np.iterable, part))):
        return list(part) if isinstance(part, set) else part
    train, test = (np.flatnonzero(v) if v.dtype == bool else v for v in map(np.asarray, part))
    if not np.array_equal(np.sort(np.append(train, test)), np.arange(n)):
        raise PcrplsError(
            f"in segments[{k}], the training and test rows must together hold each of the {n} rows "
            "kept once: every fold is fitted to all the rows that it does not leave out."
        )
    return test


def given(lists: Iterable[object], n: int) -> Segments:
    """The user's own segments, checked to hold each of the `n` rows once."""
    parts = [np.asarray(_test_rows(part, k, n)) for k, part in enumerate(lists)]
    for k, part in enumerate(parts):
        if part.ndim != 1 or not part.size or part.dtype.kind not in "iuf" or (part % 1).any():
            raise PcrplsError(
                f"segments[{k}] must be a list of row positions, and not an empty one. For a "
                "fold label on each row, put the labels in a column and give its name."
            )
        if part.min() < 0 or part.max() >= n:
            raise PcrplsError(
                f"segments[{k}] holds position {part[(part < 0) | (part >= n)][0]:.0f}, but "
                f"positions run from 0 to {n - 1}, among the {n} rows kept."
            )
    segments = Segments.of([part.astype(int) for part in parts] or [np.zeros(0, int)])
    uses = np.bincount(segments.rows, minlength=n)
    if (uses != 1).any():
        row = int(np.flatnonzero(uses != 1)[0])
        raise PcrplsError(
            f"segments must hold each row once, but position {row} is there {uses[row]} times. "
            "The test sets of a splitter must divide the rows, as those of KFold do."
        )
    return segments
