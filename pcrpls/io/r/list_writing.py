"""A linear fit for which R has no class of the same meaning, as a plain list."""

from __future__ import annotations

import numpy as np

from pcrpls.data.r.values import RValue, r_value
from pcrpls.io.r.terms_writing import TermsWriter
from pcrpls.results.base import INTERCEPT
from pcrpls.results.glm import GLMResults
from pcrpls.results.linear import LinearResults


def list_to_r(fit: LinearResults | GLMResults) -> RValue:
    """`model.matrix` of its formula, times its coefficients, is the linear predictor."""
    design, names = fit._source.design, fit._param_names
    values = np.asarray(fit.params, float)
    labels = {"names": names} if values.ndim == 1 else {"dimnames": [names, design.responses]}
    # A centred fit has an intercept even if its formula has none.
    formula = r_value(TermsWriter(design).terms(), {"intercept": int(names[:1] == [INTERCEPT])})
    elements: dict[str, object] = {
        "formula": formula,
        "coefficients": r_value(values, labels),
        "method": fit._source.call.function,
    }
    if isinstance(fit, GLMResults):
        return r_value(elements | {"family": fit._state.family, "link": fit._state.link})
    return r_value(elements | dict(fit._point.values))
