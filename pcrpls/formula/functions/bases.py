"""Polynomials and regression splines, which learn from the training rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy

from pcrpls.arrays import Floats
from pcrpls.data.values import Numbers, Value
from pcrpls.errors import warn
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    check_size,
    constants,
    finite,
    flag,
    present,
    vector,
    whole,
)
from pcrpls.formula.functions.entry import (
    ChunkedFit,
    Function,
    Learned,
    TransformSpec,
    refuse_on_partitions,
)
from pcrpls.formula.functions.sketches import Moments, pooled_moments
from pcrpls.formula.syntax import Keyword

MOST_DEGREE = 50
MOST_BASIS_COLUMNS = 5_000


def recurrence(x: Floats, degree: int, weights: Floats | None = None) -> dict[str, Floats]:
    """The three-term recurrence of the polynomials that are orthogonal on x: R's `coefs`."""
    if len(np.unique(x)) <= degree:
        raise UnusableError(f"degree {degree} needs more distinct values than {len(np.unique(x))}.")
    weights = np.ones(len(x)) if weights is None else weights
    centred, basis = x - x.mean(), np.tile(np.sqrt(weights), (degree + 1, 1))
    alpha, norm2 = np.zeros(degree), np.full(degree + 1, weights.sum())
    for k in range(degree):
        column = centred * basis[k]
        alpha[k] = x.mean() + column @ basis[k] / norm2[k]
        for _ in range(2):
            column = column - (basis[: k + 1] @ column / norm2[: k + 1]) @ basis[: k + 1]
        basis[k + 1], norm2[k + 1] = column, column @ column
    return {"alpha": alpha, "norm2": np.append(1.0, norm2)}


def orthogonal_polynomials(x: Floats, alpha: Floats, norm2: Floats) -> Floats:
    """Their values at x, from degree 1 up, at unit length on the training rows."""
    if not (np.isfinite(norm2) & (norm2 > 0)).all():
        raise UnusableError(
            "the powers leave the range of a double. Rescale x, or lower the degree."
        )
    columns = [np.zeros(len(x)), np.ones(len(x))]
    for k in range(len(alpha)):
        columns.append((x - alpha[k]) * columns[-1] - norm2[k + 1] / norm2[k] * columns[-2])
    return np.asarray(np.column_stack(columns[2:]) / np.sqrt(norm2[2:]))


def poly(
    *values: RValue,
    x: RValue = None,
    degree: RValue = None,
    coefs: RValue = None,
    raw: RValue = None,
    simple: RValue = None,
) -> Learned:
    inputs = [x] * (x is not None) + list(values)
    if degree is None and len(inputs) == 2 and finite(inputs[1]).size == 1:
        degree = inputs.pop()
    columns = [column for value in inputs for column in Numbers(finite(value)).matrix.T]
    if len({len(column) for column in columns}) != 1:
        raise UnusableError("it needs columns of one length, as in poly(x, z, degree = 2).")
    most = whole(degree, "degree", 1, 1, MOST_DEGREE)
    _check_width(len(columns[0]), math.comb(most + len(columns), most) - 1)

    learned: dict[str, object] = {"degree": most}
    if flag(raw, "raw"):
        bases = [column[:, None] ** np.arange(1, most + 1) for column in columns]
        learned["raw"] = True
    else:
        each = (
            [recurrence(present(c), most) for c in columns]
            if coefs is None
            else _given(coefs, len(columns), most)
        )
        bases = [orthogonal_polynomials(c, **own) for c, own in zip(columns, each, strict=True)]
        if coefs is None:
            _check_orthogonal(bases)
        learned["coefs"] = each[0] if len(each) == 1 else each
    return Learned(_products(bases, most), learned, inputs=len(inputs))


def _given(coefs: RValue, count: int, degree: int) -> list[dict[str, Floats]]:
    each = list(coefs.values()) if isinstance(coefs, dict) and "alpha" not in coefs else [coefs]
    lists = [own for own in each if isinstance(own, dict)]
    if len(lists) != count:
        raise UnusableError("coefs must be list(alpha = , norm2 = ), once for each variable.")
    sizes = {"alpha": degree, "norm2": degree + 2}
    return [{k: constants(own.get(k), k, size) for k, size in sizes.items()} for own in lists]


def _check_orthogonal(bases: list[Floats]) -> None:
    """On clustered values the recurrence, which new rows need, loses its digits at high degree."""
    for basis in bases:
        rows = basis[~np.isnan(basis[:, 0])]
        if np.abs(np.linalg.norm(rows, axis=0) - 1).max() > 1e-3:
            raise UnusableError("the degree is too high for these values. Lower it, or use ns().")


def _products(bases: list[Floats], degree: int) -> Numbers:
    """Every product up to a total degree, with the first variable's power changing fastest."""
    if len(bases) == 1:
        return _numbered(bases[0])
    choices = itertools.combinations_with_replacement(range(len(bases) + 1), degree)
    powers = [[choice.count(j) for j in range(len(bases))] for choice in choices]
    powers = sorted(powers, key=lambda each: each[::-1])[1:]
    columns = [
        np.prod([basis[:, k - 1] for basis, k in zip(bases, each, strict=True) if k], axis=0)
        for each in powers
    ]
    labels = tuple(".".join(map(str, each)) for each in powers)
    return Numbers(np.column_stack(columns), labels=labels)


def bs(
    x: RValue,
    df: RValue = None,
    knots: RValue = None,
    degree: RValue = None,
    intercept: RValue = None,
    boundary_knots: RValue = None,
) -> Learned:
    values, full = vector(x), flag(intercept, "intercept")
    power = whole(degree, "degree", 3, 1, MOST_DEGREE)
    inner, ends = _knots(values, df, knots, boundary_knots, fixed=power + full)
    if ((values < ends[0]) | (values > ends[1])).any():
        warn(
            f"bs() is extrapolating beyond its boundary knots, {ends[0]:g} and {ends[1]:g}. "
            "ns() is linear there, and so safer."
        )
    basis = _b_splines(values, inner, ends, power)[:, 1 - full :]
    learned = {"degree": power, "knots": inner, "Boundary.knots": ends, "intercept": full}
    return Learned(_numbered(basis), learned)


def ns(
    x: RValue,
    df: RValue = None,
    knots: RValue = None,
    intercept: RValue = None,
    boundary_knots: RValue = None,
) -> Learned:
    values, full = vector(x), flag(intercept, "intercept")
    inner, ends = _knots(values, df, knots, boundary_knots, fixed=1 + full)
    inside = values.clip(*ends)
    basis = _b_splines(inside, inner, ends, 3)
    sequence = _knot_sequence(inner, ends, 3)
    each = scipy.interpolate.BSpline(sequence, np.eye(basis.shape[1]), 3)
    beyond = np.flatnonzero(np.abs(values - inside) > 0)
    basis[beyond] += (values - inside)[beyond, None] * each(inside[beyond], nu=1)
    # The natural splines are the combinations with no curvature at either end.
    rotation = np.linalg.qr(each(ends, nu=2).T[1 - full :] + 0.0, mode="complete").Q
    natural = basis[:, 1 - full :] @ rotation[:, 2:]
    return Learned(_numbered(natural), {"knots": inner, "Boundary.knots": ends, "intercept": full})


def _knots(
    x: Floats, df: RValue, knots: RValue, boundary: RValue, fixed: int
) -> tuple[Floats, Floats]:
    """The inner and boundary knots of a basis that has `fixed` columns without inner ones."""
    if boundary is None:
        ends = np.array([present(x).min(), present(x).max()])
    else:
        ends = np.sort(constants(boundary, "Boundary.knots", 2))
    if ends[0] == ends[1]:
        raise UnusableError(f"a spline needs a range, but both ends are {ends[0]:g}.")
    if knots is not None or df is None:
        inner = np.sort(constants(knots, "knots"))
    else:
        count = whole(df, "df", fixed, fixed, MOST_BASIS_COLUMNS) - fixed
        within = present(np.where((x >= ends[0]) & (x <= ends[1]), x, np.nan))
        inner = _off_the_ends(np.quantile(within, np.linspace(0, 1, count + 2)[1:-1]), ends)
    if len(outside := inner[(inner <= ends[0]) | (inner >= ends[1])]):
        raise UnusableError(
            f"the knot {outside[0]:g} is not inside the boundary, {ends[0]:g} to {ends[1]:g}. "
            "Leave it out, or widen Boundary.knots."
        )
    _check_width(len(x), len(inner) + fixed)
    return inner, ends


def _off_the_ends(knots: Floats, ends: Floats) -> Floats:
    """With many ties a quantile can fall on the boundary. R moves it an eighth of the way in."""
    inside = knots[(knots > ends[0]) & (knots < ends[1])]
    if len(inside) == len(knots):
        return knots
    if not len(inside):
        raise UnusableError("there are too many ties to place knots at quantiles. Give knots=.")
    warn("so many values are tied that a knot fell on the boundary. As in R, it was moved inside.")
    return np.asarray(knots.clip(*(ends + (inside[[0, -1]] - ends) / 8)))


def _knot_sequence(inner: Floats, ends: Floats, degree: int) -> Floats:
    return np.sort(np.concatenate([inner, np.repeat(ends, degree + 1)]))


def _b_splines(x: Floats, inner: Floats, ends: Floats, degree: int) -> Floats:
    """Every B-spline at x. Beyond the ends, the outer polynomial pieces go on."""
    sequence, known = _knot_sequence(inner, ends, degree), ~np.isnan(x)
    basis = np.full((len(x), len(inner) + degree + 1), np.nan)
    if known.any():
        sparse = scipy.interpolate.BSpline.design_matrix(x[known], sequence, degree, True)
        basis[known] = sparse.toarray()
    return basis


def _numbered(basis: Floats) -> Numbers:
    return Numbers(basis, labels=tuple(str(j + 1) for j in range(basis.shape[1])))


def _check_width(rows: int, columns: int) -> None:
    if columns > MOST_BASIS_COLUMNS:
        raise UnusableError(
            f"this has {columns:,} columns, and the limit is {MOST_BASIS_COLUMNS:,}."
        )
    check_size(rows, columns)


@dataclass(frozen=True, eq=False)
class Quadrature:
    """Gauss's rule: `size` weighted points that have the data's first 2 `size` moments.

    The polynomials orthogonal on these points are thus those of the data, below degree `size`.
    """

    points: Floats
    weights: Floats
    size: int

    @classmethod
    def of(cls, x: Floats, weights: Floats, size: int) -> Self:
        points, which = np.unique(x, return_inverse=True)
        weights = np.bincount(which, weights).astype(float)
        if len(points) <= size:
            return cls(points, weights, size)
        centre, unit = points.mean(), np.ptp(points)
        terms = recurrence((points - centre) / unit, size, weights)
        coupling = np.sqrt(terms["norm2"][2:-1] / terms["norm2"][1:-2])
        roots, vectors = np.linalg.eigh(np.diag(terms["alpha"]) + np.diag(coupling, -1))
        return cls(centre + unit * roots, weights.sum() * vectors[0] ** 2, size)

    def __add__(self, other: Self) -> Self:
        points = np.append(self.points, other.points)
        return self.of(points, np.append(self.weights, other.weights), self.size)


def _degree(spec: TransformSpec) -> int:
    return whole(spec.settings.get("degree"), "degree", 1, 1, MOST_DEGREE)


def _quadratures(spec: TransformSpec, values: list[Value]) -> list[Quadrature]:
    columns = [c[~np.isnan(c)] for value in values for c in Numbers(finite(value)).matrix.T]
    return [Quadrature.of(c, np.ones(len(c)), _degree(spec) + 1) for c in columns]


def _from_quadratures(spec: TransformSpec, rules: list[Quadrature]) -> Learned:
    settings: dict[str, object] = {**spec.settings, "degree": _degree(spec)}
    if not flag(spec.settings.get("raw"), "raw") and "coefs" not in settings:
        each = [recurrence(rule.points, _degree(spec), rule.weights) for rule in rules]
        settings["coefs"] = each[0] if len(each) == 1 else each
    return Learned(Numbers(np.zeros(0)), settings, len(spec.inputs), "poly")


def from_range(spec: TransformSpec, sketches: list[Moments]) -> Any:
    """Learn from the least and the greatest value. They cannot place a spline's inner knots."""
    moments, given = sketches[0].seen(), spec.settings
    if given.get("df") is not None and given.get("knots") is None:
        degree = whole(
            given.get("degree"), "degree", 3 if spec.compute is bs else 1, 1, MOST_DEGREE
        )
        if constants(given["df"], "df", 1)[0] > degree + flag(given.get("intercept"), "intercept"):
            refuse_on_partitions(
                "placing knots at quantiles", "Give knots = c(...) in place of df."
            )
    return spec.on(replace(moments.like, values=np.append(moments.least, moments.most)))


def _spline(compute: Callable[..., Learned]) -> Function:
    return Function(
        compute,
        is_settled=lambda given: (
            "boundary_knots" in given and ("knots" in given or "df" not in given)
        ),
        chunked=ChunkedFit(pooled_moments, from_range),
        r_package="splines",
    )


_POLY = Function(
    poly,
    is_settled=lambda given: "coefs" in given or given.get("raw") == Keyword("TRUE"),
    chunked=ChunkedFit(_quadratures, _from_quadratures),
    r_needs_complete=True,
)
FUNCTIONS = {"poly": _POLY, "polym": _POLY, "bs": _spline(bs), "ns": _spline(ns)}
