"""R's model frame as the rows of a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats
from pcrpls.data.columns import in_pandas
from pcrpls.data.contrasts import store_contrasts
from pcrpls.data.labels import row_index
from pcrpls.data.r.values import RValue, RVector
from pcrpls.data.table import DataTable
from pcrpls.data.values import Factor, Numbers, Value
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design, Run
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.syntax import Name
from pcrpls.io.r.fields import floats
from pcrpls.io.r.terms_writing import bound_name

_DATES = {"Date": "days", "POSIXct": "seconds"}


class GivenRows(NamedTuple):
    """The labels of the rows that R was given, and which of them were complete."""

    selected: pd.Index
    kept: Bools

    @classmethod
    def of(cls, count: int, names: Sequence[str], na_action: RValue) -> GivenRows:
        dropped = na_action if isinstance(na_action, RVector) else RVector(np.arange(0))
        kept = np.ones(count + len(dropped.values), bool)
        kept[dropped.values.astype(int) - 1] = False
        labels = np.arange(1, len(kept) + 1).astype(object)
        if names and len(dropped.names) == len(dropped.values):
            labels[kept], labels[~kept] = names, dropped.names
        numbered = all(str(label).isdecimal() and str(label)[0] != "0" for label in labels)
        return cls(row_index([int(label) if numbered else label for label in labels]), kept)


def value_from_r(column: RValue, name: str) -> Value:
    if not isinstance(column, RVector) or column.values.dtype.kind not in "bifO":
        raise PcrplsError(f"the variable {name} is neither numbers nor labels.")
    if "factor" in column.classes:
        levels = tuple(column.strings("levels"))
        if None in levels:
            raise PcrplsError(f"the factor {name} has NA as a level. In R, give that level a name.")
        kind = "ordered" if "ordered" in column.classes else "factor"
        return Factor(np.ma.filled(column.values, 0).astype(int) - 1, levels, kind)
    if column.values.dtype.kind == "O":
        return Factor.of_text(column.values)
    values = floats(column)
    if values.ndim == 2 and values.shape[1] > 1:
        return Numbers(values, labels=tuple(t or "" for t in column.dimnames[1]) or None)
    kind = "logical" if column.values.dtype.kind == "b" else "number"
    return Numbers(values.ravel(), next((_DATES[c] for c in column.classes if c in _DATES), kind))


def model_frame(
    design: Design, columns: Mapping[str, RValue], y: Floats, rows: GivenRows
) -> ModelFrame:
    """Its table has each variable under its label: R keeps `log(x)`, and not x."""
    held = {name: value_from_r(column, name) for name, column in columns.items()}
    for part in design.parts:
        if isinstance(part, Run) and isinstance(bound := held.pop(bound_name(part), None), Numbers):
            held |= dict(zip(part.names, map(Numbers, bound.matrix.T), strict=True))
    weights = held.pop("(weights)", None)
    table = table_of({name: _with_gaps(v, rows.kept) for name, v in held.items()}, rows.selected)
    for name, contrast in design.stored_contrasts.items():
        store_contrasts(table.frame, name, contrast)
    values = {label: v.conformed(held[_heading(label)]) for label, v in design.variables.items()}
    positions = np.flatnonzero(rows.kept)
    x = design.matrix(values, design.scope(table), None if rows.kept.all() else positions)
    w = weights.values if isinstance(weights, Numbers) else None
    return ModelFrame(
        design, x, y, design.offset(values), w, *rows, table, positions, len(rows.kept)
    )


def table_of(held: Mapping[str, Value], index: pd.Index) -> DataTable:
    matrices = {n: v for n, v in held.items() if isinstance(v, Numbers) and v.values.ndim == 2}
    plain = {name: in_pandas(value) for name, value in held.items() if name not in matrices}
    return DataTable(pd.DataFrame(plain, index), list(plain), list(held), matrices)


def _with_gaps(value: Value, kept: Bools) -> Value:
    """The values among missing ones for the rows that R dropped."""
    if kept.all():
        return value
    spread = value.take(kept.cumsum() - 1)
    if isinstance(spread, Factor):
        spread.codes[~kept] = -1
    else:
        spread.values[~kept] = np.nan
    return spread


def _heading(label: str) -> str:
    node = parse_expression(label, limited=False)
    return node.name if isinstance(node, Name) else label
