"""The analysis of deviance of additive models, among themselves or beside `glm` and `ols`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pcrpls.errors import PcrplsError
from pcrpls.methods.regression.families import Family, family_named
from pcrpls.models.regression import deviance_tables
from pcrpls.models.regression.generalised import GeneralisedState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.state import RegressionState
from pcrpls.results.state import State


class _ComparedFit(NamedTuple):
    """What the table needs of a fit."""

    family_name: str
    link_name: str
    deviance: float
    df_resid: float
    scale: float
    variables: set[str]

    @property
    def family(self) -> Family:
        return family_named(self.family_name)


def nested_fits(fits: Sequence[State]) -> pd.DataFrame:
    compared = [_compared(fit, number) for number, fit in enumerate(fits, start=1)]
    deviance_tables.check_comparable(compared, _may_contain)
    return deviance_tables.nested_deviances(compared)


def _compared(fit: State, number: int) -> _ComparedFit:
    if isinstance(fit, RegressionState):
        fit.warn_if_robust()
    variables = set(fit.design.predictor_names)
    if isinstance(fit, GeneralisedState):
        return _ComparedFit(
            fit.family_name, fit.link_name, fit.deviance, fit.df_for_anova, fit.scale, variables
        )
    if isinstance(fit, OLSState):
        rss = float(fit.ssr[0])
        scale = rss / (fit.df_resid or float("nan"))
        return _ComparedFit("gaussian", "identity", rss, fit.df_resid, scale, variables)
    raise PcrplsError(
        f"anova tests an additive model against fits by gam, glm or ols, but fit {number} is "
        f"{fit.title.lower()}. Use compare() to set such fits side by side."
    )


def _may_contain(first: _ComparedFit, second: _ComparedFit) -> bool:
    """Penalised fits are nested only roughly, so only their variables are compared."""
    return first.variables <= second.variables or second.variables <= first.variables
