"""R's `model.matrix`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcrpls.formula.build import build_frame

INTERCEPT = "(Intercept)"


def model_matrix(formula: str, data: Any, *, env: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The design matrix of a formula, with R's names, order and contrasts.

    Parameters
    ----------
    formula : str
        An R formula. The response may be left out, as in ``"~ a * b"``.
    data : DataFrame or dict
        A pandas, polars or pyarrow table, or a dict of arrays.
    env : dict, optional
        Extra values and functions that the formula may name.

    Returns
    -------
    DataFrame
        One row for each complete row of the data, under its label.

    Examples
    --------
    >>> from pcrpls import model_matrix
    >>> model_matrix("~ g + I(k^2)", {"g": ["a", "b", "a"], "k": [1, 2, 3]})
       (Intercept)   gb  I(k^2)
    0          1.0  0.0     1.0
    1          1.0  1.0     4.0
    2          1.0  0.0     9.0
    """
    frame = build_frame(formula, data, env=env, response="none")
    # The columns of a single term may be the table's own memory.
    x = frame.x.copy(order="K") if len(frame.design.parts) == 1 else frame.x
    x.flags.writeable = True
    matrix = pd.DataFrame(x, frame.index, frame.design.columns, copy=False)
    if frame.design.intercept:
        matrix.insert(0, INTERCEPT, 1.0, allow_duplicates=True)
    return matrix
