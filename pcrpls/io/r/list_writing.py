"""Any fit as an R object: a plain list, unless its family registers a class of R's for it."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

from pcrpls.data.r.values import RValue, r_value
from pcrpls.errors import PcrplsError
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.io.r.terms_writing import TermsWriter
from pcrpls.models.additive.terms import smooth_calls
from pcrpls.models.penalised.net_state import ElasticNetState
from pcrpls.results.base import Results
from pcrpls.results.state import State


@singledispatch
def model_to_r(state: State, with_rows: bool, fit: Results[Any]) -> RValue:
    return list_to_r(state, **state.values)


@model_to_r.register
def _net_to_r(state: ElasticNetState, with_rows: bool, fit: object) -> RValue:
    family = {"family": state.net.family, "link": state.family.links[0]}
    return list_to_r(state, lam=state.lam, alpha=state.net.alpha, **family)


def list_to_r(state: State, **settings: object) -> RValue:
    """`model.matrix` of its formula, times its coefficients, is the linear predictor."""
    names, values, function = state.param_names, state.estimates, state.source.call.function
    if (not len(values) and names) or smooth_calls(state.design):
        raise PcrplsError(
            f"a fit by {function} has no form as an R object. Use save(), or r_code()."
        )
    one = values.shape[1] == 1
    labels = {"names": names} if one else {"dimnames": [names, state.responses]}
    # A centred fit has an intercept even if its formula has none.
    formula = r_value(
        TermsWriter(state.design).terms(), {"intercept": int(names[:1] == [INTERCEPT])}
    )
    coefficients = r_value(values[:, 0] if one else values, labels)
    return r_value(
        {"formula": formula, "coefficients": coefficients, "method": function} | settings
    )
