"""The flagged rows of a component model by name, and how many flags chance alone would raise."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.models.components.diagnostics import diagnose
from pcrpls.models.components.state import ComponentState
from pcrpls.tables.summary import Summary, table_of
from pcrpls.tables.table import Cell, Facts, Table

_ALPHA, _MOST_ROWS = 0.05, 40
_CHECKS = {"t2": "T²", "q": "Q", "map": "the transfer", "resid": "residual"}
_MEANINGS = (
    "T² is a row's distance from the centre within the components, and Q its squared distance "
    "from them. A high T² is an unusual amount of something known, and a high Q something new."
)
_RESIDUAL = " The residual is the error of prediction, in standard deviations."
_EXTREME = (
    "An extreme row is beyond a limit that is corrected for the number of rows. A clean set "
    "seldom has one, so those are the rows to look into."
)


def outlier_summary(state: ComponentState, test: Any) -> Summary | None:
    sets = {"Calibration": None} if state.source.frame is not None else {}
    sets |= {} if test is None else {"Test": test}
    tallies: list[tuple[str, Cell]] = []
    tables = []
    for name, rows in sets.items():
        try:
            found = diagnose(state, rows, _ALPHA, None)
        except PcrplsError as error:
            tallies.append((name, f"The rows cannot be checked: {error}"))
            continue
        if rows is None and len(found) > len(state.frame.y):
            found = found[state.frame.kept]
        checks = [check for check in _CHECKS if f"{check}_flag" in found]
        tallies.append((name, _tally(found, len(checks))))
        tables += [_flagged(name, found, checks)] if found["flag"].any() else []
    meanings = _MEANINGS + _RESIDUAL * bool(state.responses)
    return Summary("", [Facts("", tallies), *tables], [_EXTREME, meanings]) if sets else None


def _tally(found: pd.DataFrame, checks: int) -> str:
    expected, extreme = len(found) * (1 - (1 - _ALPHA) ** checks), found["extreme"].sum()
    return (
        f"{found['flag'].sum()} of {len(found)} rows flagged, and {extreme or 'none'} extreme. "
        f"Each of the {checks} checks flags {_ALPHA:.0%} of ordinary rows, so about "
        f"{expected:.0f} flags are expected by chance."
    )


def _flagged(name: str, found: pd.DataFrame, checks: list[str]) -> Table:
    """The extreme rows first, and then by how far each is beyond a limit."""
    rows, limits = found[found["flag"]], found.iloc[0]
    columns = {f"{_CHECKS[c]} (limit {limits[f'{c}_limit']:.3g})": rows[c] for c in ("t2", "q")}
    excess = np.fmax(*(divide_or_zero(rows[c], limits[f"{c}_limit"]) for c in ("t2", "q")))
    if "resid" in checks:
        each = rows.filter(like="student_resid").to_numpy()
        worst = each[np.arange(len(each)), np.nan_to_num(np.abs(each)).argmax(axis=1)]
        columns[f"Residual (limit {limits['resid_limit']:.3g})"] = worst
        excess = np.fmax(excess, (worst / limits["resid_limit"]) ** 2)
    raised = rows[[f"{check}_flag" for check in checks]].to_numpy()
    words = np.array([_CHECKS[check] for check in checks])
    table = pd.DataFrame({k: np.asarray(v) for k, v in columns.items()}, rows.index)
    table["Flagged for"] = [", ".join(words[row]) or "a missing value" for row in raised]
    table["Extreme"] = np.where(rows["extreme"], "yes", "")
    order = np.lexsort((-np.nan_to_num(excess), ~rows["extreme"].to_numpy()))[:_MOST_ROWS]
    title = f"{name}: flagged rows" + f", the worst {_MOST_ROWS}" * (len(rows) > _MOST_ROWS)
    return table_of(table.iloc[order], title, [".1f", ".3g", ".2f"])
