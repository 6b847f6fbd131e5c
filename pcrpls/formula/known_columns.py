"""Reading a file of new rows as a design knew its columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pcrpls.data.columns import in_pandas, value_of
from pcrpls.data.options import ReadOptions
from pcrpls.data.values import r_number
from pcrpls.errors import PcrplsError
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
    columns: list[str] = []
    for name in design.predictor_names:
        members: Sequence[str] = kinds[name].labels or () if name in kinds else ()
        is_block = members and kinds[name].width is not None
        columns += [f"{name}.{member}" for member in members] if is_block else [name]
    return replace(options, columns=columns, levels=levels)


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
