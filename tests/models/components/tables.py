"""The tables of validation/scripts/calibration.R."""

import numpy as np
import pandas as pd

from pcrpls import datasets

GASOLINE = datasets.load("gasoline")
TRAIN, TEST = GASOLINE[:50], GASOLINE[50:]
FIVE_FOLDS = {"segments": 5, "segment_type": "interleaved"}


def block(table, name):
    return [column for column in table if column.startswith(f"{name}.")]


def holed(table, name, every):
    """A block with every so many cells missing, counted down the columns."""
    columns, table = block(table, name), table.copy()
    cells = table[columns].to_numpy().ravel(order="F").copy()
    cells[1::every] = np.nan
    table[columns] = cells.reshape(len(table), -1, order="F")
    return table


def _oil():
    oil = datasets.load("oliveoil")
    sensory = oil[block(oil, "sensory")]
    three = sensory.iloc[:, :3].rename(columns=lambda name: name.replace("sensory", "three"))
    more = sensory.iloc[:, 4:].rename(columns=lambda name: name.replace("sensory", "more"))
    table = pd.concat([oil, three, more], axis=1)
    return table.assign(yellow=oil["sensory.yellow"], w=np.arange(1, 17) / 8)


def _mayonnaise():
    table = datasets.load("mayonnaise")
    dummies = pd.get_dummies(table["oil.type"], prefix="dummy", prefix_sep=".", dtype=float)
    return pd.concat([table, dummies], axis=1)[::4].assign(w=np.linspace(0.5, 2, 41))


OIL, MAYONNAISE = _oil(), _mayonnaise()
HOLED_OIL, HOLED_GASOLINE = holed(OIL, "chemical", 13), holed(GASOLINE, "NIR", 997)
