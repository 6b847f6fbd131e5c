"""Statistics of a whole column, and scaling by them. For new rows, they are constants.

Missing values are always skipped, so one of them costs its own row and no other.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.values import SECONDS_IN, Numbers
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    constants,
    finite,
    flag,
    present,
    some_value,
)
from pcrpls.formula.functions.entry import ChunkedFit, Function, Learned, TransformSpec
from pcrpls.formula.functions.sketches import Moments, pooled_moments
from pcrpls.formula.functions.vectors import combine
from pcrpls.formula.syntax import Keyword, Node


def _located(x: RValue, values: Any) -> Numbers:
    """A statistic in the units of x, which is a date if x is."""
    if isinstance(x, Numbers) and x.kind in SECONDS_IN:
        return Numbers(np.atleast_1d(values), x.kind, zone=x.zone, is_duration=x.is_duration)
    return Numbers(np.atleast_1d(values))


def _statistic(compute: Callable[[Floats], Any], located: bool = False) -> Callable[..., Numbers]:
    def function(x: RValue, *, na_rm: RValue = None) -> Numbers:
        values = compute(present(finite(x)))
        return _located(x, values) if located else Numbers(np.atleast_1d(values))

    return function


def _of_all(compute: Callable[[Floats], Any]) -> Callable[..., Numbers]:
    def function(*values: RValue, na_rm: RValue = None) -> Numbers:
        return _statistic(compute, located=True)(combine(*values))

    return function


def _variance(x: Floats) -> float:
    return float(x.var(ddof=1)) if len(x) > 1 else np.nan


def quantile(
    x: RValue, probs: RValue = None, *, na_rm: RValue = None, names: RValue = None
) -> Numbers:
    shares = np.linspace(0, 1, 5) if probs is None else constants(probs, "probs")
    if not len(shares) or np.abs(shares - 0.5).max() > 0.5 + 1e-14:
        raise UnusableError("probs must lie between 0 and 1.")
    return _located(x, np.quantile(present(finite(x)), shares.clip(0, 1)))


def length(x: RValue) -> Numbers:
    return Numbers(np.array([float(len(some_value(x)))]))


def ncol(x: RValue) -> Numbers:
    value = some_value(x)
    return Numbers(np.array([float(value.matrix.shape[1] if isinstance(value, Numbers) else 1)]))


def scale_(
    x: RValue, center: RValue = None, scale: RValue = None, *, _of: Moments | None = None
) -> Learned:
    """Centre and scale by the moments of x, or by those `_of` all partitions."""
    values = Numbers(finite(x)).matrix
    moments = cache(lambda: (_of or Moments.of(values)).seen())

    def setting(given: RValue, name: str, default: float, learn: Callable[[], Floats]) -> Floats:
        if isinstance(given, Numbers) and given.kind != "logical":
            return constants(given, name, values.shape[1])
        return learn() if flag(given, name, True) else np.full(values.shape[1], default)

    centres = setting(center, "center", 0.0, lambda: moments().mean)
    spreads = setting(scale, "scale", 1.0, lambda: moments().spread(centres))
    if not spreads.all():
        raise UnusableError("a constant column has no spread to divide by.")
    assert isinstance(x, Numbers)
    scaled = Numbers((values - centres) / spreads, labels=x.labels, pieces=x.pieces)
    return Learned(scaled, {"center": centres, "scale": spreads}, function="scale")


def centre(x: RValue, *, _of: Moments | None = None) -> Learned:
    """The `center` of patsy."""
    return scale_(x, scale=Numbers(np.zeros(1), "logical"), _of=_of)


def stdize(
    x: RValue, center: RValue = None, scale: RValue = None, *, _of: Moments | None = None
) -> Learned:
    """The `stdize` of pls. Unlike `scale`, it divides by the sd whatever the centre is."""
    if scale is None or (isinstance(scale, Numbers) and scale.kind == "logical"):
        scale = Numbers(np.asarray(scale_(x, scale=scale, _of=_of).constants["scale"]))
    return scale_(x, center, scale, _of=_of)


def _has_scaling(given: Mapping[str, Node]) -> bool:
    return all(given.get(name) not in (None, Keyword("TRUE")) for name in ("center", "scale"))


def _summary(
    compute: Callable[..., Numbers],
    of_moments: Callable[[Moments], Any] | None = None,
    r_needs_constants: bool = False,
) -> Function:
    """On partitioned data, a summary is computed `of_moments`. One without that needs quantiles."""

    def conclude(spec: TransformSpec, sketches: list[Moments]) -> Numbers:
        assert of_moments is not None
        moments = sketches[0].seen()
        like: Numbers = spec.on(replace(moments.like, values=moments.mean))
        return replace(like, values=np.ravel(of_moments(moments)).astype(float))

    advice = "Compute the quantiles with data[column].quantile(), and write them in the formula."
    return Function(
        compute,
        is_summary=True,
        is_settled=lambda _: False,
        chunked=ChunkedFit(pooled_moments, conclude) if of_moments else advice,
        r_needs_constants=r_needs_constants,
        r_needs_complete=True,
    )


_BY_MOMENTS = ChunkedFit(
    lambda _, values: [Moments.of(Numbers(finite(values[0])).matrix)],
    lambda spec, found: spec.on(Numbers(found[0].mean[None]), _of=found[0]),
)
_NCOL = Function(
    ncol,
    is_summary=True,
    chunked=ChunkedFit(
        lambda _, values: [Moments.of(ncol(values[0]).matrix)],
        lambda _, found: Numbers(found[0].most),
    ),
)
_NROW = replace(
    _summary(length),
    chunked=ChunkedFit(lambda _, values: [length(values[0]).values], lambda _, n: Numbers(n[0])),
)
FUNCTIONS = {
    "scale": Function(scale_, is_settled=_has_scaling, chunked=_BY_MOMENTS),
    "stdize": Function(
        stdize, is_settled=_has_scaling, chunked=_BY_MOMENTS, r_needs_constants=True
    ),
    "center": Function(centre, chunked=_BY_MOMENTS, is_in_r=False, r_needs_constants=True),
    "ncol": _NCOL,
    "NCOL": _NCOL,
    "nrow": _NROW,
    "NROW": _NROW,
    "mean": _summary(_statistic(np.mean, located=True), lambda m: m.mean),
    "median": _summary(_statistic(np.median, located=True)),
    "var": _summary(_statistic(_variance), lambda m: m.spread(m.mean) ** 2),
    "sd": _summary(_statistic(lambda x: _variance(x) ** 0.5), lambda m: m.spread(m.mean)),
    "IQR": _summary(_statistic(lambda x: np.diff(np.quantile(x, [0.25, 0.75])))),
    "mad": _summary(_statistic(lambda x: 1.4826 * np.median(np.abs(x - np.median(x))))),
    "min": _summary(_of_all(np.min), lambda m: m.least),
    "max": _summary(_of_all(np.max), lambda m: m.most),
    "range": _summary(_of_all(lambda x: [x.min(), x.max()]), lambda m: [m.least, m.most]),
    "sum": _summary(_of_all(np.sum), lambda m: m.mean * m.count),
    "quantile": _summary(quantile),
    "length": _NROW,
    "np.std": _summary(_statistic(np.std), lambda m: np.sqrt(m.squares / m.count), True),
    "np.var": _summary(_statistic(np.var), lambda m: m.squares / m.count, True),
}
