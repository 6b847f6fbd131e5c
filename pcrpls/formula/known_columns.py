"""Reading a file of new rows as a design knew its columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from pcrpls.data.columns import in_pandas, value_of
from pcrpls.data.options import ReadOptions
from pcrpls.data.values import r_number
from pcrpls.errors import PcrplsError
from pcrpls.formula.blocks import DOT, on_same_axes
from pcrpls.formula.design import Design

_LABELS = {"text", "factor", "ordered"}
_LOGICAL_OR_DATE = re.compile(r"TRUE|FALSE|\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?")


def expecting(options: ReadOptions, design: Design) -> ReadOptions:
    """The options, with the design's columns and the levels of those that are labels.

    A factor that was made from numbers, logicals or dates is read as those, so 2.0 is its level 2.
    """
    kinds, levels = design.kinds, {}
    for name, known in design.levels.items():
        if kinds[name].name == "text" or not all(map(_is_value, known)):
            levels[name] = known
    columns = [column for name in design.predictor_names for column in _columns_of(name, design)]
    return replace(options, columns=columns, levels=levels, numbers=number_columns(design))


def number_columns(design: Design) -> Callable[[Sequence[str]], set[str]]:
    """A function that finds, among a table's names, the predictors that must be numbers."""
    kinds = design.kinds
    names = [n for n in design.predictor_names if n not in kinds or kinds[n].name == "number"]
    return partial(on_same_axes, [column for name in names for column in _columns_of(name, design)])


def _columns_of(name: str, design: Design) -> Sequence[str]:
    kind = design.kinds.get(name)
    if kind is None or kind.width is None:
        return [name]
    members = kind.labels or [str(j + 1) for j in range(kind.width)]
    return members if name == DOT else [f"{name}.{member}" for member in members]


def as_known(frame: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The frame with its labels and logicals in the types that they had in training."""
    frame = frame.copy(deep=False)
    for name, kind in design.kinds.items():
        if name in frame and kind.name in {*_LABELS, "logical"} and kind.width is None:
            value = value_of(frame[name], name)
            try:
                value = kind.imposed(value, name, frame.index, design.levels.get(name, ()))
            except PcrplsError:
                # New rows need no response, so its column may hold anything.
                if name in design.predictor_names:
                    raise
                continue
            column = in_pandas(value)
            is_whole = kind.name == "logical" and not value.missing.any()
            frame[name] = column.astype(bool) if is_whole else column
    return frame


def _is_value(level: str) -> bool:
    try:
        return r_number(float(level)) == level
    except ValueError:
        return bool(_LOGICAL_OR_DATE.fullmatch(level))
