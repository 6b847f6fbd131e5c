"""R's `anova`, for one fit or for nested ones."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pcrpls.errors import PcrplsError
from pcrpls.results.base import Results, state_of
from pcrpls.results.state import State


def anova(*fits: Results[State]) -> pd.DataFrame:
    """Test the terms of one fit in order, or each of several nested fits against the last.

    Parameters
    ----------
    *fits : results of `ols`, `glm`, `gam` or `loess`
        Several fits must have the same response on the same rows. They must be of one kind,
        except that a `gam` may be tested against an `ols` or a `glm`.

    Returns
    -------
    DataFrame
        R's table, under R's column names.

    Examples
    --------
    >>> from pcrpls import anova, datasets, ols
    >>> cement = datasets.load("cement")
    >>> anova(ols("y ~ x1 + x2", cement), ols("y ~ .", cement)).round(3)
       Res.Df     RSS   Df  Sum of Sq      F  Pr(>F)
    1      10  57.904  NaN        NaN    NaN     NaN
    2       8  47.864  2.0     10.041  0.839   0.467
    """
    if not fits or not all(isinstance(fit, Results) for fit in fits):
        raise PcrplsError("anova takes fitted models, each as its own argument: anova(small, big).")
    first, *others = states = [state_of(fit) for fit in fits]
    for number, other in enumerate(others, start=2):
        _check_same_rows(first, other, number)
    if not (unlike := [j for j, state in enumerate(states) if state.title != first.title]):
        return first.anova(others)
    for state in states:
        if (table := state.mixed_anova(states)) is not None:
            return table
    raise PcrplsError(
        f"anova needs fits of one kind, but fit 1 is {first.title.lower()} "
        f"and fit {unlike[0] + 1} is {states[unlike[0]].title.lower()}."
    )


def _check_same_rows(first: State, other: State, number: int) -> None:
    if other.nobs != first.nobs:
        raise PcrplsError(
            f"anova needs fits to the same rows, but fit 1 used {first.nobs} and fit {number} "
            f"used {other.nobs}. Drop the incomplete rows before fitting."
        )
    a, b = first.source.frame, other.source.frame
    if a is None or b is None:
        same = first.responses == other.responses
    else:
        same_weights = np.array_equal(first.sample.weights, other.sample.weights)
        same = same_weights and np.array_equal(a.y, b.y)
    if not same:
        raise PcrplsError(
            f"anova needs the same response and weights on the same rows, but fits 1 and "
            f"{number} differ in them."
        )
