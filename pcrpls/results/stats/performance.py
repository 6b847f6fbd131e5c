"""Any fit's figures of merit, on its own rows, on held-out rows and on a test set."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Bools, Floats
from pcrpls.errors import PcrplsError
from pcrpls.results.merit import Figures, merit_table
from pcrpls.results.state import State

# Held-out predictions come for the whole path at once. Past this many, the folds' sums serve.
_MOST_HELD_OUT = 50_000_000


def performance(state: State, test: Any = None) -> pd.DataFrame:
    sets = _own_figures(state)
    if test is not None:
        sets["test"] = _test_figures({"": state}, test)[""]
    if not sets:
        raise PcrplsError("the fit does not hold its training rows. Give some rows as test.")
    return merit_table(sets, state.responses)


def side_by_side(states: Mapping[str, State], test: Any) -> pd.DataFrame:
    """A row for each fit, from the most telling set of rows that all of them have."""
    if test is not None:
        which, found = "test", _test_figures(states, test)
    else:
        own = {name: _own_figures(state) for name, state in states.items()}
        shared = [k for k in ("validation", "calibration") if all(k in v for v in own.values())]
        if not shared:
            raise PcrplsError("some of the fits do not hold their training rows. Give a test set.")
        which, found = shared[0], {name: sets[shared[0]] for name, sets in own.items()}
    tables = {name: pd.DataFrame(found[name], state.responses) for name, state in states.items()}
    table = pd.concat(tables).rename_axis(columns=which)
    return table if len(table) > len(tables) else table.droplevel(1)


def _own_figures(state: State) -> dict[str, Figures]:
    _check_response(state)
    summed = state.merit_without_rows()
    if (frame := state.source.frame) is None:
        return summed
    y, weights = state.observed(frame.y), state.losses[-1].weights(state.sample)
    counted = (weights > 0) & _complete(y)

    def of(predicted: Floats) -> Figures:
        return state.merit(y[counted], predicted[counted], weights[counted])

    sets = summed | {"calibration": of(state.fitted)}
    too_many = y.size * len(state.index) > _MOST_HELD_OUT and "validation" in summed
    if state.validation is not None and state.segments is not None and not too_many:
        try:
            sets["validation"] = of(state.held_out_here)
        except PcrplsError:
            # A fit from R may bring errors of folds that cannot be fitted again here.
            if "validation" not in summed:
                raise
    return sets


def _test_figures(states: Mapping[str, State], test: Any) -> dict[str, Figures]:
    """Each fit's figures, on the rows that all of them can use."""
    pairs = {}
    for name, state in states.items():
        _check_response(state)
        pairs[name] = state.observed(state.design.response(test)), state.predictions(test)[0]
    shared = np.all([_complete(values) for pair in pairs.values() for values in pair], axis=0)
    if not shared.any():
        raise PcrplsError("the test data has no row with the response and every predictor.")
    return {
        name: states[name].merit(y[shared], predicted[shared], np.ones(shared.sum()))
        for name, (y, predicted) in pairs.items()
    }


def _complete(values: Floats) -> Bools:
    return np.asarray(~np.isnan(values).any(axis=1))


def _check_response(state: State) -> None:
    if not state.responses:
        raise PcrplsError(f"{state.title.lower()} has no response, and so no figures of merit.")
