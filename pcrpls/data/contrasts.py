"""Contrasts that travel with a table, as R keeps them on a factor.

They are plain data in the frame's `attrs`, which pandas carries through slices, copies and Parquet.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace

import pandas as pd

from pcrpls.data.values import Contrasts, Factor, Value
from pcrpls.errors import PcrplsError

NAMED = "treatment", "sum", "helmert", "poly", "SAS"
_KEY = "contrasts"


def store_contrasts(frame: pd.DataFrame, name: str, contrast: str | Contrasts) -> None:
    stored = contrast if isinstance(contrast, str) else asdict(contrast)
    frame.attrs[_KEY] = {**frame.attrs.get(_KEY, {}), name: stored}


def stored_contrasts(frame: pd.DataFrame, name: str) -> str | Contrasts | None:
    every = frame.attrs.get(_KEY)
    stored = every.get(name) if isinstance(every, Mapping) else None
    if stored is None or (isinstance(stored, str) and stored in NAMED):
        return stored
    try:
        if (contrast := Contrasts.of(**stored)).is_usable:
            return contrast
    except (TypeError, ValueError):
        pass
    raise PcrplsError(
        f"the contrasts stored with {name!r} are neither a matrix of numbers nor one of R's own. "
        f"To do without them, delete data.attrs[{_KEY!r}][{name!r}]."
    )


def with_stored_contrasts(value: Value, frame: pd.DataFrame, name: str) -> Value:
    if isinstance(value, Factor):
        return replace(value, contrast=stored_contrasts(frame, name))
    return value
