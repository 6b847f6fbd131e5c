"""From the smooth terms of a design to what the method takes."""

from __future__ import annotations

from pcrpls.arrays import Ints
from pcrpls.errors import PcrplsError, whole_number
from pcrpls.formula import smooths
from pcrpls.formula.design import Design
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.smooths import Setting, SmoothCall
from pcrpls.formula.syntax import Node
from pcrpls.methods.smoothing.additive.method import Additive
from pcrpls.methods.smoothing.additive.terms import Covariate, SmoothTerm
from pcrpls.methods.smoothing.backfitting.smoothers import LocalTerm, SplineTerm
from pcrpls.resampling.rrandom import RRandom


def additive_method(design: Design, family: str, link: str, method: str) -> Additive:
    return Additive(smooth_terms(design), design.intercept, family, link, method, draw_as_mgcv)


def smooth_terms(design: Design) -> tuple[SmoothTerm, ...]:
    terms: dict[tuple[str, str], SmoothTerm] = {}
    for label, settled in smooth_calls(design).items():
        if not smooths.hastie_settings(settled):
            call = smooths.described(parse_expression(label, limited=False), settled)
            try:
                term = _term(label, call, design.term_slices[label].start)
            except PcrplsError as error:
                raise PcrplsError(f"in {label}, {error}") from None
            other = terms.setdefault((term.label, term.by.name if term.by else ""), term)
            if other is not term:
                raise PcrplsError(f"{other.written} and {label} smooth the same thing. Keep one.")
    return tuple(sorted(terms.values(), key=lambda term: term.covariates[0].column))


def backfitted_terms(design: Design) -> tuple[SplineTerm | LocalTerm, ...]:
    """The terms of Hastie's gam package, which cannot stand beside mgcv's."""
    asked = {label: smooths.hastie_settings(c) for label, c in smooth_calls(design).items()}
    terms: list[SplineTerm | LocalTerm] = []
    for label, own in design.term_slices.items():
        if "df" in (settings := asked.get(label, {})):
            terms.append(SplineTerm(label, own.start, settings["df"]))
        elif settings:
            terms.append(LocalTerm(label, own.start, settings["span"], int(settings["degree"])))
    if terms and (others := [label for label, settings in asked.items() if not settings]):
        raise PcrplsError(
            f"{terms[0].name} is a term of Hastie's gam and {others[0]} is one of mgcv's, and a "
            "model cannot have both. Give every s a df, as in s(x, 4), or use neither df nor lo."
        )
    return tuple(terms)


def smooth_calls(design: Design) -> dict[str, Node]:
    """The settled call of each smooth term, by its label."""
    settled = {label: variable.expression for label, variable in design.variables.items()}
    return {
        label: node
        for label, node in settled.items()
        if smooths.is_smooth(node) and getattr(node, "function", "") not in design.functions
    }


def draw_as_mgcv(n: int, size: int) -> Ints:
    """The points that mgcv takes as knots when there are too many."""
    return RRandom(1).sample(n, size)


def _term(written: str, call: SmoothCall, start: int) -> SmoothTerm:
    given = [*call.variables, *([call.by] if call.by else [])]
    columns = [Covariate(v.name, start + j, v.levels, v.ordered) for j, v in enumerate(given)]
    is_tensor, count = call.function == "te", len(call.variables)

    def each(name: str) -> Setting:
        values, wanted = call.settings.get(name, (None,)), count if is_tensor else 1
        if len(values) == wanted or values == (None,) or (len(values) == 1 and name != "sp"):
            return values * (wanted // len(values))
        raise PcrplsError(
            f"{name} must have {wanted} value{'s' * (wanted > 1)}, not {len(values)}."
        )

    return SmoothTerm(
        written,
        tuple(columns[:count]),
        is_tensor,
        tuple(("cr" if is_tensor else "tp") if bs is None else str(bs) for bs in each("bs")),
        tuple(None if k is None else whole_number("k", k) for k in each("k")),
        tuple(map(_smoothing_parameter, each("sp"))),
        columns[-1] if call.by else None,
    )


def _smoothing_parameter(value: float | str | None) -> float | None:
    if isinstance(value, str) or (value or 0) > 1e100:
        raise PcrplsError(f"sp must be a number from 0 to 1e100, not {value!r}.")
    return value
