"""Rows as the elastic net's solvers take them: with standardised columns, each a row of `xt`."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from pcrpls.arrays import Floats, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import ROUNDING
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.penalised.net_newton import BINOMIAL, GAUSSIAN, POISSON, NetRows
from pcrpls.methods.regression.families import Response

NET_FAMILIES = {"gaussian": GAUSSIAN, "binomial": BINOMIAL, "poisson": POISSON}


class NetData(NamedTuple):
    """Columns `xt`, which are `ones` columns of ones and then (x - `x_mean`) / `lengths`.

    `level` was put into the offset, and then the response was divided by `y_scale`.
    """

    rows: NetRows
    xt: Floats
    ones: int
    x_mean: Floats
    x_sd: Floats
    lengths: Floats
    level: float
    y_scale: float = 1.0


def least_squares_problem(sample: Sample, scaling: Scaling) -> tuple[Problem, Floats]:
    """The least-squares problem, and the columns' sd with divisor n."""
    y = sample.y if sample.offset is None else sample.y - sample.offset[:, None]
    problem = Problem.of(Sample(sample.x, y, sample.weights), scaling)
    return problem, problem.x_sd * np.sqrt(1 - 1 / problem.nobs)


def for_least_squares(sample: Sample, scaling: Scaling) -> NetData:
    """Under squared error, any rows with the data's cross-products will do, and these are few."""
    problem, sd = least_squares_problem(sample, Scaling(scaling.center))
    root, count = np.sqrt(problem.nobs), len(problem.y)
    scale = float(np.linalg.norm(problem.y)) / root or 1.0
    y = problem.y[:, 0] / (root * scale)
    xt = np.multiply(problem.x.T, divide_or_zero(1, problem.norms)[:, None], order="C")
    rows = NetRows(GAUSSIAN, y, np.ones(count), np.zeros(count), 0.0)
    lengths = problem.norms / root
    return NetData(rows, xt, 0, problem.x_mean, sd, lengths, float(problem.y_mean[0]), scale)


def for_likelihood(sample: Sample, scaling: Scaling, family: str) -> NetData:
    response = Response.of(sample.y, sample.weights)
    sample = replace(sample, y=response.y[:, None], weights=response.w)
    if sample.nobs < len(sample):
        sample = sample.take(np.flatnonzero(sample.weights))
    (n, p), ones = sample.x.shape, int(scaling.center)
    y, w = sample.y[:, 0].copy(), sample.weights / sample.weights.sum()
    xt = np.empty((ones + p, n))
    xt[:ones] = 1
    # From a value that occurs in it, a constant column is exactly 0.
    origin = sample.x[w.argmax()]
    columns = np.subtract(sample.x.T, origin[:, None], out=xt[ones:])
    shift = columns @ w
    columns -= shift[:, None]
    is_even = w.min() == w.max()
    with np.errstate(over="ignore"):
        sd = np.sqrt(column_squares(columns.T) / n if is_even else columns**2 @ w)
    if not np.isfinite(sd).all():
        raise PcrplsError(
            f"predictor {np.isfinite(sd).argmin() + 1} is too large to square. "
            "Divide it by a power of ten."
        )
    mean = origin + shift
    sd[sd <= ROUNDING * np.abs(mean)] = 0
    lengths = sd
    if not scaling.center:
        columns += mean[:, None]
        mean, lengths = np.zeros(p), np.hypot(sd, mean)
    columns *= divide_or_zero(1, lengths)[:, None]

    offset = np.zeros(n) if sample.offset is None else sample.offset
    average, level = float(w @ y), 0.0
    if y.max() == 0 or (family == "binomial" and y.min() == 1):
        raise PcrplsError(
            f"the response is {y[0]:g} in every row that is fitted: nothing is left to explain."
        )
    entropy = scipy.special.xlogy(y, y)
    if family == "binomial":
        saturated = -float(w @ (entropy + scipy.special.xlogy(1 - y, 1 - y)))
        level = float(scipy.special.logit(average) - w @ offset) * ones
    else:
        saturated = float(w @ (y - entropy))
        level = float(np.log(average) - scipy.special.logsumexp(offset, b=w)) * ones
    rows = NetRows(NET_FAMILIES[family], y, w, offset + level, saturated)
    return NetData(rows, xt, ones, mean, sd, lengths, level)
