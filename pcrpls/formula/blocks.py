"""Finding in new data the block of columns that a fit was trained on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.data.table import DataTable
from pcrpls.data.text.cells import report_words
from pcrpls.data.values import Numbers
from pcrpls.errors import PcrplsError, quoted
from pcrpls.formula.axis import (
    NumberedColumns,
    axis_or_positions,
    largest,
    numbered,
    numbered_sets,
    pieces_by_spacing,
    positions_at,
)
from pcrpls.formula.column_checks import is_word

# Inside a spectral function, the dot is the name of a block, whose labels are whole column names.
DOT = "."
# In a shorter set, x1.1 and x1.10 are more likely two variables than one wavelength.
_FEWEST_POINTS = 8
OTHER_GRID = (
    " For spectra on another grid, fit with resample() innermost, as in "
    "snv(resample(., seq(860, 1040, 2)))."
)


def flattened(table: DataTable) -> DataTable:
    """The table with each matrix as the columns NIR.850, NIR.852, ..., which the dot can find."""
    frames, names = [table.frame], list(table.names)
    for name, block in table.matrices.items():
        frames.append(pd.DataFrame(block.values, table.index, copy=False))
        names += [
            f"{name}.{label}" for label in block.labels or range(1, block.values.shape[1] + 1)
        ]
    return DataTable(pd.concat(frames, axis=1), names, table.variables) if frames[1:] else table


def matching(wanted: Sequence[str], names: Sequence[str]) -> Ints:
    """The position of each wanted name among `names`, or -1. So 850 also finds 850.0 and X850."""
    position = dict(zip(names, range(len(names)), strict=True))
    found = np.array([position.get(name, -1) for name in wanted], int)
    if (found >= 0).all() or not (old := numbered(wanted)):
        return found
    candidates = _candidates(old, numbered_sets(names))
    each = [(new, positions_at(old.values, new.values)) for new in candidates]
    if not each:
        return found
    most = max(int((at >= 0).sum()) for _, at in each)
    new = largest([new for new, at in each if (at >= 0).sum() == most] if most else candidates[:1])
    at = positions_at(old.values, new.values)
    if len(np.unique(new.values)) < len(new.values):
        raise PcrplsError(f"two of the new data's {new} are at the same place. Leave one out.")
    return np.where(at >= 0, new.positions[at], -1)


def _candidates(old: NumberedColumns, sets: list[NumberedColumns]) -> list[NumberedColumns]:
    """The set that is named as in training; or else those that differ only by an added part.

    Bare numbers may thus stand for X850 or 850 nm, but MIR.850 never stands for NIR.850.
    """

    def agree(ours: str, theirs: str) -> bool:
        ours, theirs = (part.strip(" ._").removeprefix("X") for part in (ours, theirs))
        return ours == theirs or not (ours and theirs)

    same = [new for new in sets if new[:2] == old[:2]]
    return same or [n for n in sets if agree(n.prefix, old.prefix) and agree(n.suffix, old.suffix)]


def on_same_axes(wanted: Sequence[str], names: Sequence[str]) -> set[str]:
    """The wanted names, and those of `names` that spell their spectra otherwise, on any grid."""
    spectra = [old for old in numbered_sets(wanted) if len(old.values) >= _FEWEST_POINTS]
    sets = numbered_sets(names) if spectra else []
    alike = (found[0] for old in spectra if (found := _candidates(old, sets)))
    return {*wanted, *(names[j] for new in alike for j in new.positions)}


def respelt(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Plain columns under the spelling of their number that `names` has: 850 for 850.0."""
    result, known = list(wanted), set(names)
    sets = {new[:2]: new for new in numbered_sets(names)}
    for old in numbered_sets(wanted):
        if (
            (new := sets.get(old[:2]))
            and len(old.values) >= _FEWEST_POINTS
            and len({*old.values}) == len(old.values)
        ):
            for j, k in zip(old.positions, positions_at(old.values, new.values), strict=True):
                if k >= 0 and wanted[j] not in known:
                    result[j] = names[new.positions[k]]
    return result


def has_axis(block: Numbers, labels: Sequence[str]) -> bool:
    """Whether a block of new data says where its columns lie. NIR.1, NIR.2, ... may only count."""
    new, old = numbered(block.labels), numbered(labels)
    if new is None or old is None:
        return False
    is_count = np.array_equal(new.values, np.arange(len(new.values)) + 1)
    return not is_count or bool(old.values.min() <= len(new.values))


def _new_spectra(table: DataTable, names: Sequence[str]) -> Floats:
    """A word in place of a number, such as "ERR", makes its own cell missing and no other."""
    if table.not_plain.isdisjoint(names):
        return table.numbers(names)
    frame, strays = table.frame.copy(deep=False), {}
    for name in filter(table.not_plain.__contains__, names):
        cells = table.series(name).astype(object)
        if (words := cells.map(is_word).to_numpy(bool)).any():
            strays[name] = cells[words]
            frame.isetitem(table.positions[name], cells.mask(words).array)
    report_words(strays)
    return replace(table, frame=frame).numbers(names)


def on_training_grid(
    table: DataTable, name: str, labels: tuple[str, ...], learning: bool = False
) -> tuple[Numbers, set[str]]:
    """A block's columns in the order of its training `labels`, and those it lacks (as NaN)."""
    if name == DOT:
        table = flattened(table)
        found = matching(labels, table.names)
        present = [table.names[j] for j in found[found >= 0]]
        read = DataTable.numbers if learning else _new_spectra
        values = read(table, present) if present else np.zeros((len(table), 0))
    else:
        block = table.value(name)
        assert isinstance(block, Numbers)
        found = matching(labels, block.labels or ())
        values = block.values[:, found[found >= 0]]
    if (found < 0).any():
        values, present_values = np.full((len(table), len(labels)), np.nan), values
        values[:, found >= 0] = present_values
    result = Numbers(values, labels=labels)
    if name == DOT:
        result = replace(result, pieces=pieces_by_spacing(axis_or_positions(result)))
    return result, {labels[j] for j in np.flatnonzero(found < 0)}


def on_own_grid(table: DataTable, labels: Sequence[str], others: Collection[str]) -> Numbers:
    """The new data's spectrum for the dot, whatever its grid. The `others` are not part of it."""
    table, old = flattened(table), numbered(labels)
    names = [name for name in table.names if name not in others]
    sets = numbered_sets(names)
    new = largest((old and _candidates(old, sets)) or [])
    chosen = [names[j] for j in new.positions]
    return Numbers(_new_spectra(table, chosen), labels=tuple(chosen))


def lacking(name: str, absent: Sequence[str]) -> PcrplsError:
    what = "the spectrum" if name == DOT else repr(name)
    return PcrplsError(f"{what} in the new data lacks its columns {quoted(absent)}.{OTHER_GRID}")
