"""Between pandas' frames and the tables of a summary."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.tables.csv import lines_of
from pcrpls.tables.table import Cell, Facts, Table


def table_of(frame: pd.DataFrame, title: str = "", formats: Sequence[str] = ()) -> Table:
    """A frame as a table whose rows are labelled by the index.

    `formats` has an entry for each of the frame's columns, the index aside.
    """
    levels = [frame.index.get_level_values(k) for k in range(frame.index.nlevels)]
    columns = [[_cell(value) for value in level] for level in levels]
    columns += [[_cell(value) for value in values] for _, values in frame.items()]
    header = [_heading(name) for name in [*frame.index.names, *frame.columns]]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(title, header, rows, [*[".4g"] * len(levels), *formats])


def csv_text(frame: pd.DataFrame, *, header: bool = True) -> str:
    """A frame as CSV at full precision, in which a spreadsheet finds no formula."""
    table = table_of(frame)
    return lines_of([*[table.header] * header, *table.rows])


def frame_of(table: Table | Facts) -> pd.DataFrame:
    """A table's unrounded values, indexed by its first column."""
    header, rows = (
        (["", "value"], table.pairs) if isinstance(table, Facts) else (table.header, table.rows)
    )
    padded = [[*row, *[None] * (len(header) - len(row))] for row in rows]
    index = pd.Index([row[0] for row in padded], name=header[0] or None)
    dtype = object if isinstance(table, Facts) else None
    return pd.DataFrame([row[1:] for row in padded], index, list(header[1:]), dtype=dtype)


def _heading(name: object) -> str:
    if isinstance(name, tuple):
        return " ".join(map(_heading, name)).strip()
    return "" if name is None else str(name)


def _cell(value: Any) -> Cell:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if value is None:
        return None
    return math.nan if value is pd.NA or value is pd.NaT else str(value)
