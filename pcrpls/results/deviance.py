"""The analysis of deviance: R's `anova` for generalised linear models."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, warn
from pcrpls.methods.regression.glm import estimate
from pcrpls.results.inference import ratio

if TYPE_CHECKING:
    from pcrpls.results.glm import GLMResults


def sequential_deviances(fit: GLMResults) -> pd.DataFrame:
    """What each term explains, after those before it."""
    problem, terms = fit._problem, fit._source.design.term_slices
    fits = [estimate(problem.on_columns(slice(columns.stop))) for columns in terms.values()]
    residual_df = fit.nobs - np.array([problem.intercept, *(f.kept.sum() for f in fits)], int)
    deviances = np.array([fit.null_deviance, *(f.deviance for f in fits)])
    df, change = _drops(residual_df), np.maximum(_drops(deviances), 0)
    columns = {"Df": df, "Deviance": change, "Resid. Df": residual_df, "Resid. Dev": deviances}
    return pd.DataFrame(columns | _tests(df, change, fit), ["NULL", *terms])


def nested_deviances(fits: Sequence[GLMResults]) -> pd.DataFrame:
    """Each fit against the one before, with the dispersion of the largest."""
    for number, pair in enumerate(pairwise(fits), start=1):
        kinds = [f"{fit._state.family} with the {fit._state.link} link" for fit in pair]
        if pair[0]._state.family != pair[1]._state.family:
            raise PcrplsError(
                f"anova needs fits of one family, but fit {number} is {kinds[0]} and "
                f"fit {number + 1} is {kinds[1]}."
            )
        if kinds[0] != kinds[1] or not _are_nested(*sorted(pair, key=lambda fit: fit.df_resid)):
            warn(f"fits {number} and {number + 1} are not nested, so their test is not valid.")
    residual_df = np.array([fit.df_resid for fit in fits])
    deviances = np.array([fit.deviance for fit in fits])
    df, change = _drops(residual_df), _drops(deviances)
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviances, "Df": df, "Deviance": change}
    tests = _tests(df, change, fits[int(residual_df.argmin())])
    return pd.DataFrame(columns | tests, pd.RangeIndex(1, len(fits) + 1))


def _drops(values: Floats) -> Floats:
    return -np.diff(values, prepend=np.nan)


def _tests(df: Floats, change: Floats, largest: GLMResults) -> dict[str, Floats]:
    """Chi-squared tests, or F tests if the dispersion is estimated."""
    f = ratio(ratio(change, df), largest.scale)
    f[(df == 0) | (f < 0)] = np.nan
    if largest._family.free_dispersion:
        return {"F": f, "Pr(>F)": scipy.special.fdtrc(np.abs(df), largest.df_resid, f)}
    return {"Pr(>Chi)": scipy.special.chdtrc(np.abs(df), f * np.abs(df))}


def _are_nested(large: GLMResults, small: GLMResults) -> bool:
    """The larger model can give the smaller one's linear predictor."""
    if large._source.frame is None or small._source.frame is None:
        return True
    outer, inner = large._problem, small._problem
    eta = small._estimate.centred(inner.x) @ small._estimate.coef + inner.offset
    z, target = outer.orthonormal()[0], eta - outer.offset
    missed = target - z @ np.linalg.lstsq(z, target)[0]
    return bool(np.linalg.norm(missed) <= 1e-6 * np.linalg.norm(eta))
