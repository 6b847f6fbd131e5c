"""From the standards that a user measured on another instrument to the transferred fit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.table import DataTable, as_table
from pcrpls.errors import PcrplsError, one_of, quoted, whole_number
from pcrpls.formula.blocks import DOT
from pcrpls.formula.build import build_frame
from pcrpls.formula.syntax import backticked
from pcrpls.methods.calibration.transfer import SpectralMap, held_out_spectra
from pcrpls.results.linear_state import LinearState
from pcrpls.results.stats.inference import InferenceState
from pcrpls.results.transfer import (
    METHODS,
    DirectTransfer,
    Transfer,
    correction_of,
    mapped_rows,
    raw_spectra,
)
from pcrpls.tables.summary import table_of
from pcrpls.tables.table import Table

AnyLinear = TypeVar("AnyLinear", bound=LinearState)

# Past this many standards, several are left out at a time.
_MOST_FOLDS = 100


def transferred(
    state: AnyLinear, standards: Any, method: str, original: Any, ncomp: int | None
) -> AnyLinear:
    method, table = one_of("method", method, METHODS), as_table(standards)
    if isinstance(state, InferenceState) or state.design.classes:
        raise PcrplsError(
            f"transfer is for calibrations, and not for {state.title.lower()}. Fit with plsr, or "
            "with pcr, which is least squares when it has all its components."
        )
    if not len(table):
        raise PcrplsError("the standards have no rows.")
    # Scans of one standard share a label, and are left out together.
    folds = pd.factorize(table.index, use_na_sentinel=False)[0] % _MOST_FOLDS
    if method == "direct":
        transfer = _by_map(state, table, folds, original, ncomp)
    elif original is not None or ncomp is not None:
        raise PcrplsError(f'original and ncomp belong to method="direct", not to {method!r}.')
    else:
        transfer = _by_line(state, table, folds, method)
    return replace(state, transfers=(*state.transfers, transfer))


def transfer_rmsep(state: LinearState) -> Floats:
    """The standards' RMSEP (2, responses): before the transfer, and after it."""
    if not state.transfers:
        raise PcrplsError("this fit has not been transferred. See transfer().")
    return np.asarray(np.sqrt(np.mean(np.square(state.transfer_errors()), axis=1)))


def transfer_table(state: LinearState) -> Table:
    (before, after), transfers = transfer_rmsep(state), state.transfers
    columns = {"RMSEP before": before, "after (left out)": after}
    if not all(transfer.direct for transfer in transfers):
        level, slope = correction_of(transfers, state.here)
        columns |= {"Added": level[0], "Slope": slope[0]}
    title = f"Transfer: {'; then '.join(map(str, transfers))}"
    return table_of(pd.DataFrame(columns, state.design.responses), title)


def transfer_notes(state: LinearState) -> list[str]:
    note = (
        "New rows are taken to come from the instrument of the standards. The training fit and "
        "the validation are those of the original instrument."
    )
    against = " The standards' errors are against that instrument's predictions for them."
    return [note + against * (last.y is None) for last in state.transfers[-1:]]


def _by_line(state: LinearState, table: DataTable, folds: Ints, method: str) -> Transfer:
    x = _complete(state.usable(state.rows(table).x, new=True), table, "a missing predictor")
    if (y := _measured(state, table)) is None:
        raise PcrplsError(
            f"method={method!r} needs the standards' measured {quoted(state.responses)}. Add it, "
            'or use method="direct" with their spectra from the original instrument.'
        )
    _complete(y, table, "no measured value")
    if method == "slope" and not (np.ptp([y, state.predict_rows(x, None)], axis=1) > 0).all():
        raise PcrplsError(
            "a slope needs standards that differ in their measured and their predicted values. "
            'Add others, or use method="bias".'
        )
    return Transfer(method, x.copy(), y, folds)


def _by_map(
    state: LinearState, table: DataTable, folds: Ints, original: Any, ncomp: int | None
) -> Transfer:
    if original is None:
        raise PcrplsError(
            'method="direct" needs the same standards as the original instrument measured them. '
            "Give that table as original=."
        )
    own = [value for parameter, value in state.tuning.items() if parameter.counts == "components"]
    if ncomp is None and not own:
        raise PcrplsError("this fit has no number of components to lend the map. Give ncomp.")
    count = whole_number("ncomp", own[0] if ncomp is None else ncomp, least=1)
    if count >= len(table) or folds.max() < 2:
        raise PcrplsError(
            f"a map of {count} components needs {max(count + 1, 3)} standards or more. Measure "
            "more of them, or give a smaller ncomp."
        )
    design, earlier, pairs = state.design, state.transfers, _paired(table, as_table(original))
    old, reader = _complete(raw_spectra(design, earlier, pairs), pairs, "a missing cell"), None
    try:
        new = raw_spectra(design, earlier, table)
    except PcrplsError:
        if design.raw_block is None:
            raise
        # The map can also take one grid to another, so the standards may bring their own.
        block = design.raw_block if design.raw_block == DOT else backticked(design.raw_block)
        reader = build_frame(f"~ band({block})", table, response="ignored").design
        new = reader.raw_spectra(table)
    _complete(new, table, "a missing cell")
    known = [y for t in (table, pairs) if (y := _measured(state, t)) is not None]
    known = [y for y in known if not np.isnan(y).any()]
    if known and len(odd := np.flatnonzero(~np.isclose(known[0], known[-1], 1e-3).all(axis=1))):
        raise PcrplsError(
            f"the standards do not pair up: {quoted(table.index[odd])} has another measured "
            "value in original. Give both tables the same samples under the same labels."
        )
    held_out, distances = held_out_spectra(new, old, count, folds)
    x, there = (mapped_rows(design, earlier, table, spectra).x for spectra in (held_out, old))
    unmapped = x * np.nan if reader else mapped_rows(design, earlier, table, new).x.copy()
    direct = DirectTransfer(SpectralMap.of(new, old, count), distances, unmapped, there, reader)
    _complete(x + there, table, "a missing predictor")
    return Transfer("direct", x, known[0] if known else None, folds, direct)


def _paired(standards: DataTable, original: DataTable) -> DataTable:
    """The original rows in the standards' order: by label, or by position if one has no labels."""
    ours, theirs = standards.index, original.index
    if len(ours) != len(theirs):
        raise PcrplsError(
            f"the standards do not pair up: there are {len(ours)} rows, and original has "
            f"{len(theirs)}. Give the same samples, as each instrument measured them."
        )
    if ours.equals(theirs):
        return original
    keys = [
        pd.MultiIndex.from_arrays([labels, pd.Series(labels).groupby(labels).cumcount()])
        for labels in (index.map(str).to_numpy() for index in (ours, theirs))
    ]
    order = keys[1].get_indexer(keys[0])
    if (order >= 0).all():
        return original.take(order)
    if any(i.name is None and i.equals(pd.RangeIndex(len(i))) for i in (ours, theirs)):
        return original
    raise PcrplsError(
        f"the standards do not pair up: original has no row {quoted(ours[order < 0])}. Give both "
        "tables the same labels, or pair them by position with reset_index(drop=True)."
    )


def _measured(state: LinearState, table: DataTable) -> Floats | None:
    """The responses less any offset, if the table has them."""
    design = state.design
    if not design.has_response(table):
        return None
    offset = state.rows(table).offset if design.offsets else None
    return design.response(table) - (0 if offset is None else offset[:, None])


def _complete(values: Floats, table: DataTable, lack: str) -> Floats:
    if len(wrong := np.flatnonzero(~np.isfinite(values).all(axis=1))):
        raise PcrplsError(
            f"the standard {quoted(table.index[wrong])} has {lack}. Correct it, or leave it out."
        )
    return values
