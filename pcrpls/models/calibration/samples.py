"""`kennard_stone` and `plot_spectra`: what a laboratory does with spectra before it calibrates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from pcrpls.arrays import Ints
from pcrpls.errors import PcrplsError, quoted, warn, whole_number
from pcrpls.formula.build import build_frame
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.scope import check_row_order
from pcrpls.methods.calibration.kennard_stone import spread_rows
from pcrpls.resampling.segments import by_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def kennard_stone(
    formula: str,
    data: Any,
    size: int,
    *,
    groups: Any = None,
    env: Mapping[str, Any] | None = None,
) -> list[int]:
    """Choose rows that cover the predictors' space evenly, such as those worth a reference value.

    It starts from the two rows farthest apart, and then adds the row that is farthest from its
    nearest chosen one. Distances are Euclidean, and of tied rows the first is taken.

    Parameters
    ----------
    formula : str
        The columns between which distances are taken, such as ``"~ snv(.)"``. A response is only
        left out of the dot, and may be missing.
    data : DataFrame or dict
        A row with a missing predictor is never chosen.
    size : int
        How many rows to choose, or how many groups.
    groups : str or array, optional
        Labels that mark replicates: a column, the index, or one for each row. The choice is then
        among the groups' means, and takes every row of a chosen group.
    env : dict, optional
        Extra values and functions that the formula may name.

    Returns
    -------
    list of int
        Positions in `data`, in the order chosen.

    References
    ----------
    Kennard and Stone (1969), Computer aided design of experiments, Technometrics 11.

    Examples
    --------
    >>> from pcrpls import kennard_stone
    >>> kennard_stone("~ x", {"x": [0, 1, 4, 9, 10]}, 3)
    [0, 4, 2]
    """
    size = whole_number("size", size, least=1)
    frame = _predictors(formula, data, env, groups)
    sets = by_label(np.arange(len(frame.x)) if groups is None else _group_codes(frame, groups))
    if size > len(sets):
        what = "complete rows" if groups is None else "groups"
        raise PcrplsError(f"size is {size}, but there are only {len(sets)} {what}.")
    means = frame.x if groups is None else sets.totals(frame.x) / sets.sizes[:, None]
    rows = np.concatenate([sets.span(k, k + 1) for k in spread_rows(means, size)])
    positions: list[int] = frame.positions[rows].tolist()
    return positions


def plot_spectra(
    formula: str,
    data: Any,
    *,
    color: Any = None,
    ax: Axes | None = None,
    env: Mapping[str, Any] | None = None,
) -> Axes:
    """Draw a line for each row, against the axis of the spectra.

    Parameters
    ----------
    formula : str
        The spectra with their pretreatment, such as ``"~ snv(.)"``. ``"~ band(.)"`` draws them
        as they are.
    data : DataFrame or dict
        A row with a missing cell is left out, with a warning.
    color : str or array, optional
        A column, the index, or a value for each row. Numbers give shades, and labels colours.
    ax : Axes, optional
        Where to draw.
    env : dict, optional
        Extra values and functions that the formula may name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from pcrpls import datasets, plot_spectra
    >>> gasoline, ax = datasets.load("gasoline"), Figure().add_subplot()
    >>> plot_spectra("~ snv(NIR)", gasoline, color="octane", ax=ax).get_xlabel()
    'Wavelength (nm)'
    """
    from pcrpls.models.calibration.spectra_views import spectra

    return spectra(_predictors(formula, data, env, color), color).draw(ax)


def _group_codes(frame: ModelFrame, groups: Any) -> Ints:
    """Groups are numbered as they come in the table, so that the first of tied ones is taken."""
    if isinstance(groups, str):
        labels = frame.column(groups)
    elif is_list_like(groups, allow_sets=False) and np.shape(groups) == (len(frame.table),):
        check_row_order(groups, "groups", frame.table.index)
        labels = pd.Series(list(groups), frame.table.index).iloc[frame.positions]
    else:
        raise PcrplsError(
            f"groups must name a column, or hold a label for each of the {len(frame.table)} rows."
        )
    if (missing := labels.isna().to_numpy()).any():
        raise PcrplsError(f"groups has no label in row {quoted(labels.index[missing])}.")
    return pd.factorize(labels)[0]


def _predictors(formula: str, data: Any, env: Any, labels: object) -> ModelFrame:
    """The rows of a formula without a response. The dot leaves out a column of `labels`."""
    reserved = [labels] if isinstance(labels, str) else []
    frame = build_frame(formula, data, env=env, reserved=reserved, response="ignored")
    if not frame.design.columns:
        raise PcrplsError('the formula gives no column. Name the spectra, as in "~ snv(.)".')
    if not frame.kept.all():
        warn(f"Rows with a missing value are left out: {quoted(frame.selected[~frame.kept])}.")
    return frame
