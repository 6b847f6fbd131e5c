"""A fit as the three plain tables of R's broom."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError
from pcrpls.results.state import State


def tidy_table(state: State) -> pd.DataFrame:
    columns = state.tidy_columns()
    if not len(columns["estimate"]):
        raise PcrplsError(
            f"{state.title.lower()} has no coefficients for its terms. Use glance() or augment()."
        )
    terms = np.tile(state.param_names[state.interpretable], (len(state.responses), 1)).T
    return _by_response(state, {"term": terms, **columns})


def glance_table(state: State) -> pd.DataFrame:
    values: dict[str, Any] = {p.name: int(v) if p.whole else v for p, v in state.tuning.items()}
    values |= state.glance_values()
    if state.validation:
        values |= zip(["cv.error", "cv.std.error"], state.cv_error(), strict=False)
    values["nobs"] = state.nobs
    shape = 1, max(len(state.responses), 1)
    return _by_response(state, {name: np.broadcast_to(v, shape) for name, v in values.items()})


def _by_response(state: State, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Stack arrays (rows, responses). Several responses get a column that names them."""
    table = pd.DataFrame({name: np.ravel(values, "F") for name, values in columns.items()})
    if len(names := state.responses) > 1:
        table.insert(0, "response", np.repeat(names, len(table) // len(names)))
    return table


def augment_table(state: State, newdata: Any) -> pd.DataFrame:
    if newdata is None:
        rows: pd.DataFrame = state.frame.variables()
    else:
        rows = newdata if isinstance(newdata, pd.DataFrame) else as_table(newdata).frame
    added: dict[str, Any] = {}
    for name, values in state.augment_columns(newdata).items():
        parts = values.T if values.ndim > 1 else [values]
        labels = [name] if len(parts) == 1 else [f"{name}.{each}" for each in state.responses]
        added |= dict(zip(labels, parts, strict=True))
    return pd.concat(
        [rows.drop(columns=list(added), errors="ignore"), pd.DataFrame(added, rows.index)], axis=1
    )
