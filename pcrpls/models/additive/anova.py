"""The analysis of deviance of additive models, among themselves or beside `glm` and `ols`."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from pcrpls.errors import PcrplsError
from pcrpls.models.regression.deviance_tables import ComparedFit, check_comparable, nested_deviances
from pcrpls.models.regression.generalised import GeneralisedState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.models.regression.state import RegressionState
from pcrpls.results.state import State


def nested_fits(fits: Sequence[State]) -> pd.DataFrame:
    compared = [_compared(fit, number) for number, fit in enumerate(fits, start=1)]
    check_comparable(compared, _may_contain)
    return nested_deviances(compared)


def _compared(fit: State, number: int) -> ComparedFit:
    if isinstance(fit, RegressionState):
        fit.warn_if_robust()
    variables = set(fit.design.predictor_names)
    if isinstance(fit, GeneralisedState):
        return ComparedFit(
            fit.family_name, fit.link_name, fit.deviance, fit.df_for_anova, fit.scale, variables
        )
    if isinstance(fit, OLSState):
        rss = float(fit.ssr[0])
        scale = rss / (fit.df_resid or float("nan"))
        return ComparedFit("gaussian", "identity", rss, fit.df_resid, scale, variables)
    raise PcrplsError(
        f"anova tests an additive model against fits by gam, glm or ols, but fit {number} is "
        f"{fit.title.lower()}. Use compare() to set such fits side by side."
    )


def _may_contain(first: ComparedFit, second: ComparedFit) -> bool:
    """Penalised fits are nested only roughly, so only their variables are compared."""
    return first.variables <= second.variables or second.variables <= first.variables
