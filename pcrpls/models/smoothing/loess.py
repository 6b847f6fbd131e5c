"""`loess`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from pcrpls.errors import PcrplsError, flag, is_real, one_of, quoted, whole_number
from pcrpls.formula.coding import CodedTerm
from pcrpls.formula.design import Design
from pcrpls.linalg.sample import Sample
from pcrpls.methods.smoothing.loess.method import MOST_ITERATIONS, MOST_PREDICTORS, LoessMethod
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.options import VALIDATION_PARAMETERS, ValidationOptions
from pcrpls.models.request import Request, check_one_response, validated
from pcrpls.models.smoothing.loess_results import LoessResults
from pcrpls.models.smoothing.loess_state import LoessState

MOST_SPANS = 1000


@model(validation=VALIDATION_PARAMETERS)
def loess(
    formula: str,
    data: Any,
    *,
    span: ArrayLike = 0.75,
    degree: int = 2,
    family: str = "gaussian",
    surface: str = "interpolate",
    normalize: bool = True,
    iterations: int | None = None,
    **options: Unpack[ValidationOptions],
) -> LoessResults:
    """Fit a local regression in one to four numeric predictors, as R's `loess` does.

    Parameters
    ----------
    {data}
    span : float or list, optional
        The share of the rows in each neighbourhood. Several spans make a path, and the fit stands
        at the least validation error (10 segments, unless told).
    degree : {0, 1, 2}, optional
        That of the local polynomials.
    family : {"gaussian", "symmetric"}, optional
        Least squares, or a fit that resists outliers by Tukey's biweight.
    surface : {"interpolate", "direct"}, optional
        Fit at a few vertices and join them by cubics, or fit at every point. Only the direct
        surface goes beyond the data. With several predictors, the fit is always direct.
    normalize : bool, optional
        Divide each of several predictors by its trimmed standard deviation. Turn it off for those
        that share a unit, such as map coordinates.
    iterations : int, optional
        How many fits the "symmetric" family makes, 4 by default.
    {validation}

    Returns
    -------
    LoessResults

    References
    ----------
    Cleveland and Grosse (1991), Computational methods for local regression.

    Examples
    --------
    >>> from pcrpls import datasets, loess
    >>> fit = loess("wage ~ age", datasets.load("Wage"), span=0.5)
    >>> fit.predict({"age": [20, 40, 60]}).round(1).tolist()
    [66.5, 119.1, 118.0]
    """
    spans, degree = _spans(span), whole_number("degree", degree)
    if degree > 2:
        raise PcrplsError(f"degree must be 0, 1 or 2, not {degree}.")
    family = one_of("family", family, ["gaussian", "symmetric"])
    surface = one_of("surface", surface, ["interpolate", "direct"])
    count, normalize = _iterations(iterations, family), flag("normalize", normalize, True)
    request = Request(
        "loess",
        formula,
        data,
        options,
        span=spans[0] if len(spans) == 1 else spans,
        degree=None if degree == 2 else degree,
        family=None if family == "gaussian" else family,
        surface=None if surface == "interpolate" else surface,
        normalize=None if normalize else False,
        iterations=iterations,
    )
    plan = request.plan("CV" if len(spans) > 1 else None)
    source = request.source(plan)
    columns = _predictors(source.design)
    direct = surface == "direct" or len(columns) > 1
    method = LoessMethod(spans, degree, count, direct, normalize, columns)
    state = LoessState(source, method, ())
    _check_values(state.sample, method, source.design)
    fits, at_rows = zip(*(fit.estimate() for fit in method.fits(state.sample)), strict=True)
    state = validated(replace(state, fits=fits, at_rows=at_rows), plan)
    return LoessResults(state.selected("min") if len(spans) > 1 else state)


class Loess(Model):
    """Local regression, in statsmodels' form. See `loess`.

    Examples
    --------
    >>> from pcrpls import Loess, datasets
    >>> round(Loess("wage ~ age", datasets.load("Wage")).fit(span=0.5).df, 2)
    7.85
    """

    fit = fit_method(loess)


def _spans(span: object) -> tuple[float, ...]:
    values = np.array(span, object).ravel().tolist()
    if not 1 <= len(values) <= MOST_SPANS:
        raise PcrplsError(f"span must have from 1 to {MOST_SPANS} values, not {len(values)}.")
    for value in values:
        if not (is_real(value) and 0 < value < np.inf):
            raise PcrplsError(f"span must be a positive number, or several, not {value!r}.")
    return tuple(dict.fromkeys(map(float, values)))


def _iterations(iterations: int | None, family: str) -> int:
    if iterations is None:
        return 1 if family == "gaussian" else 4
    if family == "gaussian":
        raise PcrplsError('iterations is for family="symmetric". Least squares needs only one fit.')
    if (count := whole_number("iterations", iterations, least=1)) > MOST_ITERATIONS:
        raise PcrplsError(f"iterations may be {MOST_ITERATIONS} at most, not {count}.")
    return count


def _predictors(design: Design) -> tuple[int, ...]:
    """The design's columns without the products, since a local fit has every interaction."""
    check_one_response("loess", design)
    if factors := [label for label, v in design.variables.items() if v.contrast is not None]:
        raise PcrplsError(
            f"loess takes numeric predictors, and {factors[0]!r} is a factor. Fit each level alone "
            "with subset=, or use gam()."
        )
    products = [p for p in design.parts if isinstance(p, CodedTerm) and len(p.variables) > 1]
    terms = dict(design.term_slices)
    for product in products:
        if not all(variable in terms for variable in product.variables):
            written = " + ".join(product.variables)
            raise PcrplsError(f"write {written} for {product.label}: loess lets them interact.")
        del terms[product.label]
    columns = tuple(j for own in terms.values() for j in range(own.start, own.stop))
    if not 1 <= len(columns) <= MOST_PREDICTORS:
        found = f"{len(columns)}: {quoted(design.columns[j] for j in columns)}. For more, use gam()"
        raise PcrplsError(
            f"loess takes 1 to {MOST_PREDICTORS} predictors, but the formula gives "
            f"{found if columns else 'none'}."
        )
    if not design.intercept:
        raise PcrplsError("a local fit always has a constant: leave out the - 1 or + 0.")
    return columns


def _check_values(sample: Sample, method: LoessMethod, design: Design) -> None:
    for j in method.columns:
        if np.ptp(sample.x[sample.weights > 0, j]) == 0:
            raise PcrplsError(
                f"loess needs predictors that vary, and {design.columns[j]!r} does not."
            )
