"""The keywords of validation and scaling, and the folds that they ask for."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pcrpls.arrays import Ints
from pcrpls.errors import PcrplsError, flag, one_of, whole_number
from pcrpls.formula.frame import ModelFrame
from pcrpls.linalg.sample import Scaling
from pcrpls.models.base import DataOptions
from pcrpls.resampling import segments as split
from pcrpls.resampling.rrandom import RRandom, stream
from pcrpls.resampling.segments import Scheme, Segments

VALIDATION_PARAMETERS = """\
validation : {"CV", "LOO", "none"}, optional
    Cross-validate by segments, by leaving out one row at a time, or not at all.
segments : int, list of lists, str or splitter, optional
    How many segments (10 by default), their positions among the rows kept, or the name of a
    column of fold labels. A splitter of scikit-learn, or its (train, test) pairs, will do too.
segment_type : {"random", "consecutive", "interleaved"}, optional
    How rows are dealt into a number of segments.
stratify : str, optional
    A column of labels, each of which gets its share of every segment.
replicates : int or str, optional
    Rows that are left out together: this many in a row (R's `nrep`), or those that share a label
    in this column.
seed : int or RRandom, optional
    Acts as R's `set.seed` just before the call. The default is 1."""
SCALE_PARAMETER = """\
scale : bool or "pareto", optional
    Divide each predictor by its standard deviation, or with "pareto" by the root of that. It is
    learned again in every fold."""
FIT_PARAMETERS = f"""\
{SCALE_PARAMETER}
center : bool, optional
    False centres neither X nor y, and fits no intercept.
{VALIDATION_PARAMETERS}"""

_LEAST_OTHER_WEIGHT, _GREATEST_UNUSED = 1e-14, 1e70

Shuffle = Callable[[int, int, RRandom], Segments]


class ValidationOptions(DataOptions, total=False):
    """The shared keywords of a method that can be validated."""

    validation: str | None
    segments: int | str | Iterable[Any]
    segment_type: str
    stratify: str
    replicates: int | str
    seed: int | RRandom


class CentredOptions(ValidationOptions, total=False):
    """The shared keywords of a method that always centres its columns."""

    scale: bool | Literal["pareto"]


class Options(CentredOptions, total=False):
    """The shared keywords of a linear method."""

    center: bool


def scaling_of(options: Mapping[str, Any], center: bool, scale: bool) -> Scaling:
    """What the keywords ask for, given the method's defaults."""
    center, asked = flag("center", options.get("center"), center), options.get("scale")
    if not isinstance(asked, str):
        return Scaling(center, flag("scale", asked, scale))
    if asked.casefold() != "pareto":
        raise PcrplsError(f'scale must be True or False, or "pareto", not {asked!r}.')
    return Scaling(center, scale=True, pareto=True)


@dataclass(frozen=True)
class ValidationPlan:
    """How to validate, checked before any data is read."""

    leave_one_out: bool
    segments: Any
    segment_type: str
    seed: int | RRandom
    shuffle: Shuffle
    stratify: str | None = None
    replicates: int | str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.stratify, str | None):
            raise PcrplsError("stratify must be the name of a column. Put the labels in one.")
        if not isinstance(self.replicates, str | None):
            whole_number("replicates, unless it names a column,", self.replicates, least=1)
        if self.are_given and (self.stratify or self.replicates):
            raise PcrplsError(
                "stratify and replicates shape a number of segments, but these segments are "
                "already given. Give segments as a count, or leave those keywords out."
            )

    @classmethod
    def of(
        cls,
        options: Mapping[str, Any],
        default: str | None = None,
        shuffle: Shuffle = split.shuffled,
    ) -> ValidationPlan | None:
        """The plan that the keywords ask for. Describing segments asks for "CV"."""
        segments, segment_type = options.get("segments"), options.get("segment_type")
        stratify, replicates = options.get("stratify"), options.get("replicates")
        described = any(value is not None for value in (segments, segment_type, stratify))
        kind = options.get("validation")
        kind = "none" if kind is None else one_of("validation", kind, ["CV", "LOO", "none"])
        if kind == "none":
            if not described and default is None and replicates is None:
                return None
            kind = "CV" if described else default or "CV"
        if kind == "LOO" and described:
            raise PcrplsError('validation="LOO" takes no segments. Use validation="CV" with them.')
        order = one_of("segment_type", segment_type or "random", ["random", *_IN_ORDER])
        seed = options.get("seed")
        seed = 1 if seed is None else seed
        segments = 10 if segments is None else segments
        return cls(kind == "LOO", segments, order, seed, shuffle, stratify, replicates)

    @property
    def are_given(self) -> bool:
        """Whether the segments are listed, named or left to a splitter, rather than counted."""
        return isinstance(self.segments, Iterable) or split.is_splitter(self.segments)

    @property
    def columns(self) -> list[str]:
        """The table's columns that the plan reads, and that the dot must leave out."""
        names = self.segments, self.stratify, self.replicates
        return [name for name in names if isinstance(name, str)]

    @property
    def recorded_seed(self) -> int | str:
        return int(self.seed) if isinstance(self.seed, numbers.Integral) else repr(self.seed)

    def divide(self, frame: ModelFrame) -> tuple[Segments, Scheme]:
        """The segments, and how they were made."""
        n = len(frame.y)
        counted = np.ones(n) if frame.weights is None else np.sign(frame.weights)
        if counted.sum() < 2:
            raise PcrplsError("validation needs at least 2 rows.")
        _check_weighted_rows(frame)
        if self.leave_one_out and self.replicates is None:
            return split.single_rows(n), Scheme("leave-one-out", n)
        segments, scheme = self._k_fold(frame, n)
        if np.count_nonzero(segments.totals(counted)) < 2:
            raise PcrplsError("validation needs 2 segments or more with rows of positive weight.")
        return segments, replace(scheme, count=len(segments))

    def _k_fold(self, frame: ModelFrame, n: int) -> tuple[Segments, Scheme]:
        if isinstance(self.segments, str):
            by_column = split.by_label(label_codes(frame, self.segments))
            return by_column, Scheme("column", column=self.segments)
        if split.is_splitter(self.segments):
            return split.given_by(self.segments, frame.x, frame.y), Scheme("given")
        if isinstance(self.segments, Iterable):
            return split.given(self.segments, n), Scheme("given")
        strata = None if self.stratify is None else label_codes(frame, self.stratify)
        if self.replicates is None:
            return self._dealt(n, strata)
        sets = self._replicate_sets(frame)
        if self.leave_one_out:
            return replace(sets, sets=sets.labels), Scheme("replicates")
        chosen, how = self._dealt(len(sets), None if strata is None else self._shared(sets, strata))
        return replace(split.of_groups(sets, chosen), sets=sets.labels), replace(
            how, replicates=True
        )

    def _dealt(self, n: int, strata: Ints | None) -> tuple[Segments, Scheme]:
        """Divide n rows, or n sets of replicates."""
        count = min(whole_number("segments", self.segments, least=2), n)
        how = Scheme(self.segment_type, stratify=self.stratify or "")
        if self.segment_type in _IN_ORDER:
            plain, stratified = _IN_ORDER[self.segment_type]
            return plain(n, count) if strata is None else stratified(strata, count), how
        how, random = replace(how, seed=self.recorded_seed), stream(self.seed)
        if strata is None:
            return self.shuffle(n, count, random), how
        return split.stratified_shuffled(strata, count, random), how

    def _replicate_sets(self, frame: ModelFrame) -> Segments:
        if isinstance(self.replicates, str):
            return split.by_label(label_codes(frame, self.replicates))
        assert self.replicates is not None
        if len(frame.kept) % self.replicates:
            raise PcrplsError(
                f"the {len(frame.kept)} rows do not fall into sets of {self.replicates} "
                "replicates. Put a label for each set in a column, and give its name."
            )
        # Counting the dropped rows too keeps the later sets whole.
        return split.by_label(np.flatnonzero(frame.kept) // int(self.replicates))

    def _shared(self, sets: Segments, strata: Ints) -> Ints:
        """The stratum of each set of replicates."""
        first: Ints = strata[sets.rows[sets.bounds[:-1]]]
        if (np.repeat(first, sets.sizes) != strata[sets.rows]).any():
            raise PcrplsError(
                f"{self.stratify!r} differs within a set of replicates, which must stay together. "
                "Stratify by something that they share."
            )
        return first


def _check_weighted_rows(frame: ModelFrame) -> None:
    """Refuse what a single fit bears, but the folds' sums of squares cannot hold."""
    if (w := frame.weights) is None:
        return
    heaviest, unused = int(w.argmax()), np.flatnonzero(w == 0)
    if np.delete(w, heaviest).sum() < _LEAST_OTHER_WEIGHT * w[heaviest]:
        raise PcrplsError(
            f"row {frame.index[heaviest]} has the weight {w[heaviest]:g}, beside which the others "
            "are lost in rounding, so the fit cannot be validated. Give it a smaller weight."
        )
    values = np.hstack([frame.x[unused], frame.y[unused]])
    for row, column in np.argwhere(np.abs(values) > _GREATEST_UNUSED)[:1]:
        name = [*frame.design.columns, *frame.design.responses][column]
        raise PcrplsError(
            f"{name!r} is {values[row, column]:g} in row {frame.index[unused[row]]}, which is too "
            "large to square. Its weight is 0, but validation predicts it. Leave it out with "
            "subset."
        )


_IN_ORDER = {
    "consecutive": (split.consecutive, split.stratified_consecutive),
    "interleaved": (split.interleaved, split.stratified_interleaved),
}


def label_codes(frame: ModelFrame, column: str) -> Any:
    """A code for each row's label in a column, in the labels' sorted order."""
    if frame.design.classes and [column] == frame.design.responses:
        return frame.y[:, 0].astype(int)
    labels = frame.column(column)
    codes, _ = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        row = labels.index[int(codes.argmin())]
        raise PcrplsError(f"column {column!r} has no fold label in row {row}.")
    return codes
