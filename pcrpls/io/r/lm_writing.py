"""Least squares and generalised linear models as R's `lm` and `glm`."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.r.values import RCall, RFunction, RList, RSymbol, RValue, r_call, r_value
from pcrpls.errors import warn
from pcrpls.formula.design import Run
from pcrpls.io.r.householder import compact_qr, reflected
from pcrpls.io.r.language import qualified
from pcrpls.io.r.list_writing import list_to_r, model_to_r
from pcrpls.io.r.terms_writing import MOST_PLAIN_TERMS, RowLabels, TermsWriter
from pcrpls.methods.regression.families import Response
from pcrpls.methods.regression.glm import MOST_STEPS
from pcrpls.models.regression.glm_state import GLMState
from pcrpls.models.regression.ols_state import OLSState
from pcrpls.results.stats.inference import ratio

# R takes a column for aliased at this share of its length.
_TOLERANCE = 1e-7
_FAMILY_FUNCTIONS = "linkfun linkinv variance dev.resids aic mu.eta validmu valideta".split()


@model_to_r.register
def lm_to_r(state: OLSState, with_rows: bool, fit: object) -> RValue:
    plain = list_to_r(state, **state.values)
    if not _is_whole(state, with_rows):
        return plain
    parts, frame = _LinearParts(state, plain), state.frame
    y = frame.y if frame.offset is None else frame.y - frame.offset[:, None]
    elements = parts.decomposed(np.sqrt(state.prior_weights[state.used]), y[state.used]) | {
        "residuals": parts.by_row(frame.y - state.fitted),
        "fitted.values": parts.by_row(state.fitted),
        "weights": frame.weights,
        "assign": np.repeat(np.arange(len(parts.widths)), parts.widths),
    }
    return parts.whole(elements, r_call("lm"), ["mlm"] * (len(state.responses) > 1) + ["lm"])


@model_to_r.register
def glm_to_r(state: GLMState, with_rows: bool, fit: object) -> RValue:
    plain = list_to_r(state, family=state.family_name, link=state.link_name)
    if not _is_whole(state, with_rows):
        return plain
    parts, frame, used = _LinearParts(state, plain), state.frame, state.used
    root_w, residuals = state.working
    response, eta = Response.of(frame.y, frame.weights), state.linear(frame.x, frame.offset)
    (means, slopes), weights = state.means(eta), np.zeros(len(eta))
    weights[used] = root_w**2
    target = state.linear(frame.x[used], None) + residuals
    maker = _family_call(state)
    elements = parts.decomposed(root_w, target[:, None]) | {
        "residuals": parts.by_row(ratio(response.y - means, slopes)),
        "fitted.values": parts.by_row(means),
        "linear.predictors": parts.by_row(eta),
        "weights": parts.by_row(weights),
        "prior.weights": parts.by_row(response.w),
        "y": parts.by_row(response.y),
        "family": _family(state, maker),
        "deviance": state.deviance,
        "null.deviance": state.null_deviance,
        "aic": state.criterion(2),
        "df.null": state.nobs - state.design.intercept,
        "iter": state.estimate.steps,
        "converged": state.estimate.converged,
        "boundary": state.estimate.at_boundary,
        "control": {"epsilon": 1e-8, "maxit": float(MOST_STEPS), "trace": False},
        "method": "glm.fit",
    }
    if not state.has_theta:
        return parts.whole(elements, r_call("glm", family=maker), ["glm", "lm"])
    elements |= {
        "theta": state.theta,
        "SE.theta": state.theta_se,
        "twologlik": 2 * state.log_likelihood,
    }
    call = RCall(qualified("MASS::glm.nb"), [("link", RSymbol(state.link_name))])
    return parts.whole(elements, call, ["negbin", "glm", "lm"])


def _is_whole(state: OLSState | GLMState, with_rows: bool) -> bool:
    """Whether the fit has all that R's class holds, and a formula that says what R would fit."""
    design = state.design
    plain = sum(len(part.names) for part in design.parts if isinstance(part, Run))
    fits = state.has_intercept == design.intercept and plain <= MOST_PLAIN_TERMS
    return with_rows and state.source.frame is not None and fits


def _family_call(state: GLMState) -> RCall:
    link = [("link", r_value(state.link_name))]
    if state.has_theta:
        return RCall(qualified("MASS::negative.binomial"), [("", r_value(state.theta)), *link])
    return RCall(qualified(f"stats::{state.family_name}"), link)


def _family(state: GLMState, maker: RCall) -> RValue:
    """A family object whose every function hands its arguments on to that of R's own."""
    name = (
        f"Negative Binomial({round(state.theta, 4):.15g})" if state.has_theta else state.family_name
    )
    elements: dict[str, object] = {"family": name, "link": state.link_name}
    for part in _FAMILY_FUNCTIONS:
        elements[part] = RFunction(RCall(r_call("$", maker, RSymbol(part)), [("", RSymbol("..."))]))
    elements["initialize"] = r_call("eval", r_call("$", maker, RSymbol("initialize")))
    if not state.has_theta:
        elements["dispersion"] = np.nan if state.family.free_dispersion else 1.0
    return r_value(elements, {"class": "family"})


class _LinearParts:
    """The elements that `lm` and `glm` share, beside those of the `plain` list."""

    def __init__(self, state: OLSState | GLMState, plain: RValue) -> None:
        assert isinstance(plain, RList)
        self.state, self.plain = state, dict(zip(plain.names, plain.values, strict=True))
        self.rows = RowLabels.of(state.frame, state.source.call.options.get("na_action"))
        own = state.design.term_slices.values()
        self.widths = [int(state.design.intercept), *(s.stop - s.start for s in own)]
        if state.robust:
            warn("R's summary of this fit has classical errors. For the robust ones, see r_code().")

    def by_row(self, values: Floats) -> RValue:
        if values.ndim > 1 and values.shape[1] > 1:
            return r_value(values, {"dimnames": [self.rows.names, self.state.responses]})
        return r_value(values.ravel(), {"names": self.rows.names})

    def decomposed(self, root_w: Floats, target: Floats) -> dict[str, object]:
        """The QR decomposition of the weighted rows, with the aliased columns last."""
        state, names = self.state, np.array(self.state.param_names, object)
        x = state.frame.x[state.used]
        x = np.hstack([np.ones((len(x), int(state.has_intercept))), x]) * root_w[:, None]
        pivot = np.argsort(~state.kept, kind="stable")
        packed, first = compact_qr(x[:, pivot])
        effects = reflected(packed, first, range(state.rank), target * root_w[:, None])
        labels = np.append(names[pivot][: state.rank], [""] * (len(x) - state.rank))
        qr: dict[str, object] = {
            "qr": r_value(packed, {"dimnames": [None, names[pivot]]}),
            "qraux": first,
        }
        qr |= {"pivot": pivot + 1, "tol": _TOLERANCE, "rank": state.rank}
        several = {"dimnames": [labels, state.responses]}
        return {
            "qr": r_value(qr, {"class": "qr"}),
            "effects": r_value(effects, several)
            if effects.shape[1] > 1
            else r_value(effects[:, 0], {"names": labels}),
            "rank": state.rank,
            "df.residual": state.nobs - state.rank,
        }

    def whole(self, own: dict[str, object], call: RCall, classes: list[str]) -> RValue:
        state, writer = self.state, TermsWriter(self.state.design, self_contained=False)
        terms = writer.terms()
        assert isinstance(terms, RCall)
        arguments: list[tuple[str, RValue]] = [
            ("formula", RCall(terms.function, terms.arguments)),
            *call.arguments,
        ]
        arguments.append(("data", RSymbol("data")))
        # R's update evaluates the call again, so it must not fit other rows or weights unawares.
        for name in "subset", "weights":
            if (given := state.source.call.options.get(name)) is not None:
                is_column = given in state.frame.table.positions
                arguments.append(
                    (name, RSymbol(str(given) if is_column else f"{name}.not.in.the.file"))
                )
        elements = (
            self.plain
            | own
            | writer.factors()
            | {
                "offset": state.frame.offset,
                "na.action": self.rows.dropped,
                "call": RCall(call.function, arguments),
                "terms": terms,
                "model": writer.model_frame(state.frame, terms, self.rows),
            }
        )
        return r_value({k: v for k, v in elements.items() if v is not None}, {"class": classes})
