"""The analysis of deviance: R's `anova` for fits with a family."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, warn
from pcrpls.methods.regression.families import Family, family_named
from pcrpls.methods.regression.glm import estimate
from pcrpls.methods.regression.glm_problem import GLMProblem
from pcrpls.models.regression.generalised import GeneralisedState
from pcrpls.results.stats.inference import ratio


class ComparedFit(NamedTuple):
    """What a test of deviances needs of a fit, when the fits are of several kinds."""

    family_name: str
    link_name: str
    deviance: float
    df_resid: float
    scale: float
    variables: set[str]

    @property
    def family(self) -> Family:
        return family_named(self.family_name)


DevianceFit = GeneralisedState | ComparedFit
Fit = TypeVar("Fit", bound=DevianceFit)


def sequential_deviances(fit: GeneralisedState, problem: GLMProblem) -> pd.DataFrame:
    """What each term explains, after those before it."""
    terms = fit.design.term_slices
    fits = [estimate(problem.on_columns(slice(columns.stop))) for columns in terms.values()]
    residual_df = fit.nobs - np.array([problem.intercept, *(f.kept.sum() for f in fits)], int)
    deviances = np.array([fit.null_deviance, *(f.deviance for f in fits)])
    df, change = _drops(residual_df), np.maximum(_drops(deviances), 0)
    columns = {"Df": df, "Deviance": change, "Resid. Df": residual_df, "Resid. Dev": deviances}
    return pd.DataFrame(columns | deviance_tests(df, change, fit), ["NULL", *terms])


def check_comparable(fits: Sequence[Fit], contains: Callable[[Fit, Fit], bool]) -> None:
    """Refuse fits of several families, and warn unless each larger fit `contains` its neighbour."""
    for number, pair in enumerate(pairwise(fits), start=1):
        kinds = [f"{fit.family_name} with the {fit.link_name} link" for fit in pair]
        if pair[0].family_name != pair[1].family_name:
            raise PcrplsError(
                f"anova needs fits of one family, but fit {number} is {kinds[0]} and "
                f"fit {number + 1} is {kinds[1]}."
            )
        if kinds[0] != kinds[1] or not contains(*sorted(pair, key=lambda fit: fit.df_resid)):
            warn(f"fits {number} and {number + 1} are not nested, so their test is not valid.")


def nested_deviances(fits: Sequence[DevianceFit]) -> pd.DataFrame:
    """Each fit against the one before, with the dispersion of the largest."""
    residual_df = np.array([fit.df_resid for fit in fits])
    deviances = np.array([fit.deviance for fit in fits])
    df, change = _drops(residual_df), _drops(deviances)
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviances, "Df": df, "Deviance": change}
    tests = deviance_tests(df, change, fits[int(residual_df.argmin())])
    return pd.DataFrame(columns | tests, pd.RangeIndex(1, len(fits) + 1))


def nested_likelihoods(fits: Sequence[GeneralisedState], thetas: Sequence[float]) -> pd.DataFrame:
    """The table of R's glm.nb. Deviances at different thetas cannot be compared."""
    residual_df = np.array([fit.df_resid for fit in fits])
    twice = np.array([2 * fit.log_likelihood for fit in fits])
    df, change = _drops(residual_df), -_drops(twice)
    columns = {"theta": thetas, "Resid. df": residual_df, "2 x log-lik.": twice, "df": df}
    columns |= {"LR stat.": change, "Pr(Chi)": deviance_tests(df, change, fits[0])["Pr(>Chi)"]}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(fits) + 1))


def deviance_tests(df: Floats, change: Floats, largest: DevianceFit) -> dict[str, Floats]:
    """Chi-squared tests, or F tests if the dispersion is estimated."""
    f = ratio(ratio(change, df), largest.scale)
    f[(df == 0) | (f < 0)] = np.nan
    if largest.family.free_dispersion:
        return {"F": f, "Pr(>F)": scipy.special.fdtrc(np.abs(df), largest.df_resid, f)}
    return {"Pr(>Chi)": scipy.special.chdtrc(np.abs(df), f * np.abs(df))}


def _drops(values: Floats) -> Floats:
    return -np.diff(values, prepend=np.nan)
