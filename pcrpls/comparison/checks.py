"""Whether several fits saw the same rows, response and folds, so that their errors compare."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Ints
from pcrpls.errors import quoted
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.source import Source
from pcrpls.resampling.segments import Segments
from pcrpls.results.state import State

T = TypeVar("T")


def differences(fits: Mapping[str, State]) -> list[str]:
    """A sentence for each way in which the fits are not on an equal footing."""
    sources = {name: fit.source for name, fit in fits.items()}
    validated = {name: fit for name, fit in fits.items() if fit.validation is not None}
    found = []
    if odd := _unlike(sources, _same_response):
        found.append(f"The responses of {odd} differ, so their errors are not comparable.")
    elif odd := _unlike(sources, lambda a, b: bool(a.design.classes) == bool(b.design.classes)):
        found.append(
            f"The errors of {odd} are not comparable: a classifier's is the share of wrong "
            "classes, and any other fit's is a mean square."
        )
    if odd := _unlike(sources, _same_rows):
        counts = ", ".join(f"{name}: {fit.nobs}" for name, fit in fits.items())
        found.append(
            f"The training rows of {odd} differ ({counts}). For a fair comparison, fit all to "
            "the same complete rows."
        )
    elif odd := _unlike(sources, _same_weights):
        found.append(f"The weights of {odd} differ, and validation errors are weighted.")
    elif odd := _unlike(validated, _same_folds):
        found.append(
            f"The folds of {odd} differ, so part of the gap between their CV errors is chance. "
            "Give all the same validation, segments and seed."
        )
    return found


def _unlike(items: Mapping[str, T], same: Callable[[T, T], bool]) -> str:
    """The first name, and the names of those that differ from it; or nothing."""
    first, *others = items or [""]
    odd = [name for name in others if not same(items[first], items[name])]
    return f"{first!r} and {quoted(odd)}" if odd else ""


def _same_response(a: Source, b: Source) -> bool:
    return set(a.design.responses) == set(b.design.responses)


def _used(frame: ModelFrame) -> Ints:
    """The positions of the rows that count, in an order that depends on their labels alone."""
    order = np.argsort(_keys(frame), kind="stable")
    return order if frame.weights is None else order[frame.weights[order] > 0]


def _keys(frame: ModelFrame) -> Ints:
    return np.asarray(pd.util.hash_pandas_object(frame.index))


def _same_rows(a: Source, b: Source) -> bool:
    if a.counts.used != b.counts.used:
        return False
    if a.frame is None or b.frame is None:
        return True
    ours, theirs = _used(a.frame), _used(b.frame)
    if not np.array_equal(_keys(a.frame)[ours], _keys(b.frame)[theirs]):
        return False
    # Two tables often share the labels 0, 1, 2 and so on, and then only the values tell.
    named_alike = list(a.design.responses) == list(b.design.responses)
    return not named_alike or np.array_equal(a.frame.y[ours], b.frame.y[theirs])


def _same_weights(a: Source, b: Source) -> bool:
    if a.frame is None or b.frame is None:
        return bool(np.isclose(a.log_weights, b.log_weights))
    ours, theirs = (
        1.0 if frame.weights is None else frame.weights[_used(frame)] / mean
        for frame, mean in [(a.frame, a.mean_weight), (b.frame, b.mean_weight)]
    )
    return bool(np.allclose(ours, theirs, rtol=1e-12, atol=0))


def _same_folds(a: State, b: State) -> bool:
    if a.segments is None or b.segments is None or not (a.source.frame and b.source.frame):
        return a.scheme == b.scheme
    return np.array_equal(
        _fold_of(a.source.frame, a.segments), _fold_of(b.source.frame, b.segments)
    )


def _fold_of(frame: ModelFrame, segments: Segments) -> Ints:
    """Each row's fold, numbered so that the order of the folds does not matter."""
    return np.asarray(pd.factorize(segments.labels[_used(frame)])[0])
