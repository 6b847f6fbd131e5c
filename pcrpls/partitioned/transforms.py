"""For each function that learns: what to gather from the partitions, and what follows from it."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.values import SECONDS_IN, Factor, Numbers, Value
from pcrpls.errors import PcrplsWarning
from pcrpls.formula.constants import call, constant
from pcrpls.formula.functions import FUNCTIONS
from pcrpls.formula.functions.arguments import (
    Learned,
    RValue,
    UnusableError,
    constants,
    finite,
    flag,
    whole,
)
from pcrpls.formula.functions.bases import MOST_DEGREE, recurrence
from pcrpls.formula.interpreter import settled_call
from pcrpls.formula.syntax import Node
from pcrpls.partitioned.sketches import Distinct, Moments, Quadrature


@dataclass(frozen=True, eq=False)
class TransformSpec:
    """A call whose `inputs` vary by row, and whose `settings` are already known."""

    function: str
    inputs: tuple[Node, ...]
    settings: dict[str, RValue]

    def sketches(self, values: list[Value]) -> list[Any]:
        return CHUNKED_FITS[self.function].gather(self, values)

    def settled(self, sketches: list[Any]) -> tuple[Node, str | None]:
        """The call with its constants written in, and the contrasts that it asks for."""
        return CHUNKED_FITS[self.function].conclude(self, sketches)


class ChunkedFit(NamedTuple):
    """What a worker gathers from a call's inputs, and what the client concludes."""

    gather: Callable[[TransformSpec, list[Value]], list[Any]]
    conclude: Callable[[TransformSpec, list[Any]], tuple[Node, str | None]]


def refuse(what: str, instead: str) -> NoReturn:
    raise UnusableError(
        f"{what} needs all the rows at once, which partitioned data rules out. {instead}"
    )


QUANTILES = "Compute the quantiles with data[column].quantile(), and write them in the formula."


def _pooled_moments(_: TransformSpec, values: list[Value]) -> list[Moments]:
    cells = np.concatenate([finite(value).ravel() for value in values])
    return [Moments.of(cells[:, None], values[0].kind)]


def _column_moments(_: TransformSpec, values: list[Value]) -> list[Moments]:
    return [Moments.of(Numbers(finite(values[0])).matrix, values[0].kind)]


def _complete_moments(_: TransformSpec, values: list[Value]) -> list[Moments]:
    return [Moments.of(Numbers(finite(values[0])).matrix[~values[0].missing], "number")]


def _seen(moments: Moments) -> Moments:
    if not moments.count.all():
        raise UnusableError("there is nothing to learn from: every value is missing.")
    return moments


def _statistic(compute: Callable[[Moments], Any], located: bool = False) -> ChunkedFit:
    def conclude(_: TransformSpec, sketches: list[Moments]) -> tuple[Node, None]:
        moments = _seen(sketches[0])
        kind = moments.kind if located and moments.kind in SECONDS_IN else "number"
        return constant(Numbers(np.ravel(compute(moments)).astype(float), kind)), None

    return ChunkedFit(_pooled_moments, conclude)


def _on_stand_in(spec: TransformSpec, value: Value) -> tuple[Node, str | None, Learned | None]:
    """Let the function itself learn, from a few values that teach it the same as all would."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PcrplsWarning)
        result = FUNCTIONS[spec.function](value, **spec.settings)
    if not isinstance(result, Learned):
        return call(spec.function, *spec.inputs), None, None
    contrast = result.value.contrast if isinstance(result.value, Factor) else None
    return settled_call(spec.function, result, spec.inputs), contrast, result


def _distinct(spec: TransformSpec, values: list[Value]) -> list[Distinct]:
    return [Distinct.of(values[0], str(spec.inputs[0]))]


def _distinct_if_factor(spec: TransformSpec, values: list[Value]) -> list[Distinct]:
    is_factor = values[0].kind in {"factor", "ordered"}
    return _distinct(spec, [values[0] if is_factor else values[0].take(slice(0))])


def _from_levels(spec: TransformSpec, sketches: list[Distinct]) -> tuple[Node, str | None]:
    return _on_stand_in(spec, sketches[0].value)[:2]


def _from_range(spec: TransformSpec, sketches: list[Moments]) -> tuple[Node, str | None]:
    moments, given = _seen(sketches[0]), spec.settings
    if given.get("df") is not None and given.get("knots") is None:
        degree = (
            whole(given.get("degree"), "degree", 3, 1, MOST_DEGREE) if spec.function == "bs" else 1
        )
        if constants(given["df"], "df", 1)[0] > degree + flag(given.get("intercept"), "intercept"):
            refuse("placing knots at quantiles", "Give knots = c(...) in place of df.")
    return _on_stand_in(spec, Numbers(np.append(moments.least, moments.most)))[:2]


def _scaled(spec: TransformSpec, sketches: list[Moments]) -> tuple[Node, None]:
    moments = _seen(sketches[0])

    def setting(name: str, learned: Floats, otherwise: float) -> Floats:
        given = spec.settings.get(name)
        if isinstance(given, Numbers) and given.kind != "logical":
            return constants(given, name, len(learned))
        wanted = flag(given, name, default=name == "center" or spec.function == "scale")
        return learned if wanted else np.full(len(learned), otherwise)

    centre = setting("center", moments.mean, 0)
    spread = setting("scale", moments.spread(centre), 1)
    return call("scale", *spec.inputs, center=constant(centre), scale=constant(spread)), None


def _corrected(spec: TransformSpec, sketches: list[Moments]) -> tuple[Node, None]:
    reference = spec.settings.get("reference") or _seen(sketches[0]).mean
    return call("msc", *spec.inputs, reference=constant(reference)), None


def _degree(spec: TransformSpec) -> int:
    return whole(spec.settings.get("degree"), "degree", 1, 1, MOST_DEGREE)


def _quadratures(spec: TransformSpec, values: list[Value]) -> list[Quadrature]:
    columns = [c[~np.isnan(c)] for value in values for c in Numbers(finite(value)).matrix.T]
    return [Quadrature.of(c, np.ones(len(c)), _degree(spec) + 1) for c in columns]


def _polynomial(spec: TransformSpec, sketches: list[Quadrature]) -> tuple[Node, None]:
    settings: dict[str, object] = {**spec.settings, "degree": _degree(spec)}
    if not flag(spec.settings.get("raw"), "raw") and "coefs" not in settings:
        each = [recurrence(rule.points, _degree(spec), rule.weights) for rule in sketches]
        settings["coefs"] = each[0] if len(each) == 1 else each
    return call("poly", *spec.inputs, **{k: constant(v) for k, v in settings.items()}), None


CHUNKED_FITS: dict[str, ChunkedFit] = {
    "mean": _statistic(lambda m: m.mean, located=True),
    "min": _statistic(lambda m: m.least, located=True),
    "max": _statistic(lambda m: m.most, located=True),
    "range": _statistic(lambda m: [m.least, m.most], located=True),
    "sum": _statistic(lambda m: m.mean * m.count),
    "length": _statistic(lambda m: m.rows),
    "sd": _statistic(lambda m: m.spread(m.mean)),
    "var": _statistic(lambda m: m.spread(m.mean) ** 2),
    "np.std": _statistic(lambda m: np.sqrt(m.squares / m.count)),
    "np.var": _statistic(lambda m: m.squares / m.count),
    "msc": ChunkedFit(_complete_moments, _corrected),
    **dict.fromkeys(["scale", "center"], ChunkedFit(_column_moments, _scaled)),
    **dict.fromkeys(["poly", "polym"], ChunkedFit(_quadratures, _polynomial)),
    **dict.fromkeys(["bs", "ns", "cut"], ChunkedFit(_pooled_moments, _from_range)),
    **dict.fromkeys(
        ["factor", "as.factor", "ordered", "as.ordered", "relevel", "C"],
        ChunkedFit(_distinct, _from_levels),
    ),
    **dict.fromkeys(
        ["as.numeric", "as.double", "as.integer"], ChunkedFit(_distinct_if_factor, _from_levels)
    ),
}

REFUSED = {
    **dict.fromkeys(["median", "quantile", "IQR", "mad"], QUANTILES),
    **dict.fromkeys(["c", "seq", "list"], "Give it numbers, not columns."),
    "interaction": "Write a:b.",
}
