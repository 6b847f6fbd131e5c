"""Pretreatments of spectra, which are the rows of a block.

Each gives NaN for a spectrum that it cannot treat, and the interpreter then names the row.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NoReturn

import numpy as np
import scipy

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.data.values import Numbers, Value
from pcrpls.errors import PcrplsError, warn
from pcrpls.formula.axis import axis_or_positions, numbered, pieces_by_spacing, runs
from pcrpls.formula.functions.arguments import RValue, UnusableError, constants, whole
from pcrpls.formula.functions.bands import axis_in_r, block
from pcrpls.formula.functions.entry import (
    ChunkedFit,
    Function,
    Learned,
    Pretreatment,
    TransformSpec,
)
from pcrpls.formula.functions.sketches import Moments
from pcrpls.formula.syntax import Argument, Call, Node, constant

MOST_DEGREE = 10


def _complete(spectra: Floats) -> Bools:
    return np.asarray(np.isfinite(spectra @ np.ones(spectra.shape[1])))


def _with(x: Numbers, spectra: Floats) -> Numbers:
    return Numbers(spectra, labels=x.labels, pieces=x.pieces)


def _centred(spectra: Floats) -> Floats:
    """Each spectrum less its mean. A flat one is exactly 0, with no rounding left to blow up."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    suspects = np.flatnonzero(spectra[:, 0] == spectra[:, -1])
    centred[suspects[np.ptp(spectra[suspects], axis=1) == 0]] = 0
    return np.asarray(centred)


def snv(x: RValue) -> Numbers:
    """The standard normal variate: each spectrum at mean 0 and standard deviation 1."""
    centred = _centred((x := block(x)).values)
    return _with(x, centred / centred.std(axis=1, ddof=1, keepdims=True))


def _mean_spectrum(x: RValue, rows: Ints | slice) -> dict[str, RValue]:
    spectra = block(x).values
    complete = _complete(spectra)
    counts = np.bincount(np.arange(len(spectra))[rows], minlength=len(spectra)) * complete
    if not counts.any():
        raise UnusableError("no spectrum is complete, so there is no mean to correct to.")
    total = counts @ spectra if complete.all() else counts[complete] @ spectra[complete]
    return {"reference": Numbers(total / counts.sum())}


def _reference(x: Numbers, given: RValue) -> Floats:
    given = _mean_spectrum(x, slice(None))["reference"] if given is None else given
    return constants(given, "reference", x.values.shape[1])


def msc(x: RValue, reference: RValue = None) -> Learned:
    """Multiplicative scatter correction: undo each spectrum's regression on the mean one."""
    target = _reference(x := block(x), reference)
    if np.ptp(target) == 0:
        raise UnusableError("the reference spectrum is flat.")
    shape, corrected = target - target.mean(), _centred(x.values)
    corrected /= (corrected @ shape / (shape @ shape))[:, None]
    corrected += target.mean()
    return Learned(_with(x, corrected), {"reference": target})


def _polynomials(x: Numbers, degree: RValue, spare: int) -> Floats:
    """An orthonormal basis of the polynomials in the axis, which leaves `spare` dimensions."""
    axis = axis_or_positions(x)
    most = min(MOST_DEGREE, len(axis) - 1 - spare)
    power = whole(degree, f"degree, with {len(axis)} columns,", 2, 0, max(most, 0))
    unit = 2 * (axis - axis.min()) / np.ptp(axis) - 1
    return np.linalg.qr(np.polynomial.legendre.legvander(unit, power)).Q


def _less_trend(spectra: Floats, basis: Floats) -> Floats:
    centred = _centred(spectra)
    return centred - centred @ basis @ basis.T


def detrend(x: RValue, degree: RValue = None) -> Numbers:
    """Each spectrum less its least-squares polynomial in the axis."""
    return _with(x := block(x), _less_trend(x.values, _polynomials(x, degree, 1)))


def emsc(x: RValue, degree: RValue = None, reference: RValue = None) -> Learned:
    """Extended MSC: regress on the reference and a polynomial, and keep the reference's part."""
    target, basis = _reference(x := block(x), reference), _polynomials(x, degree, 2)
    shape = _less_trend(target[None], basis)[0]
    if np.linalg.norm(shape) <= 1e-12 * np.linalg.norm(target):
        raise UnusableError("the reference spectrum is itself such a polynomial. Lower the degree.")
    corrected = _less_trend(x.values, basis)
    corrected /= (corrected @ shape / (shape @ shape))[:, None]
    corrected += target - shape
    return Learned(_with(x, corrected), {"degree": basis.shape[1] - 1, "reference": target})


def _runs(x: Numbers, name: str) -> list[slice]:
    """The runs of columns that a filter treats apart. Gaps come from band, resample or the dot."""
    if x.pieces is not None:
        return runs(x.pieces)
    if (found := numbered(x.labels)) and x.labels:
        signs = np.sign(np.diff(found.values))
        if len(turns := np.flatnonzero(signs != (np.sign(signs.sum()) or 1))):
            fault, j = "the axis is out of order", turns[0]
        elif len(jumps := np.flatnonzero(np.diff(pieces_by_spacing(found.values)))):
            fault, j = "the axis has a gap", jumps[0]
        else:
            return [slice(0, len(x.labels))]
        warn(
            f"{fault}, so {name}() runs across the jump from {x.labels[j]!r} to "
            f"{x.labels[j + 1]!r}. Put the block in band(), which orders it and marks its gaps."
        )
    return [slice(0, x.values.shape[1])]


def _filtered(
    x: Numbers, parts: list[slice], each: Callable[[Floats], Floats], keeps_level: bool
) -> Numbers:
    """Filter each run of the complete spectra. A flat run stays exactly flat."""
    result, complete = np.full_like(x.values, np.nan), _complete(x.values)
    for part in parts:
        spectra = x.values[:, part]
        flat = complete & (np.ptp(spectra, axis=1) == 0)
        result[flat, part] = spectra[flat] * keeps_level
        if (rows := complete & ~flat).any():
            result[rows, part] = each(spectra[rows])
    return _with(x, result)


def _shortest(parts: list[slice]) -> tuple[int, str]:
    count = min(part.stop - part.start for part in parts)
    return count, f"the {count} columns" + " of the shortest band" * (len(parts) > 1)


def savgol(x: RValue, window: RValue, order: RValue = None, deriv: RValue = None) -> Numbers:
    """The Savitzky-Golay filter along each spectrum, with derivatives taken per column."""
    parts = _runs(x := block(x), "savgol")
    width, (count, columns) = whole(window, "window", 1, 1, 10**9), _shortest(parts)
    if width > count:
        raise UnusableError(f"the window of {width} is longer than {columns}. Shorten it.")
    if width % 2 == 0:
        raise UnusableError(
            f"the window must be odd, to have a centre. Use {width - 1} or {width + 1}."
        )
    power = whole(order, f"order, with a window of {width},", 2, 0, min(width - 1, MOST_DEGREE))
    derivative = whole(deriv, f"deriv, with order {power},", 0, 0, power)

    def smoothed(spectra: Floats) -> Floats:
        return scipy.signal.savgol_filter(spectra, width, power, derivative)

    return _filtered(x, parts, smoothed, keeps_level=not derivative)


def baseline(x: RValue, lam: RValue = None, p: RValue = None) -> Numbers:
    """Each spectrum less its baseline by asymmetric least squares (Eilers and Boelens, 2005)."""
    from pybaselines import Baseline

    parts = _runs(x := block(x), "baseline")
    stiffness, share = _number(lam, "lam", 1e5), _number(p, "p", 0.01)
    if not (0 < stiffness <= 1e12 and 0 < share < 1):
        raise UnusableError("lam must be above 0 and at most 1e12, and p between 0 and 1.")
    if (shortest := _shortest(parts))[0] < 4:
        raise UnusableError(f"{shortest[1]} are too few to find a baseline.")

    def corrected(spectra: Floats) -> Floats:
        fitter = Baseline()
        try:
            return np.array([row - fitter.asls(row, stiffness, share)[0] for row in spectra])
        except np.linalg.LinAlgError:
            raise UnusableError(
                "the baseline is lost in rounding. Lower lam, or raise p."
            ) from None

    return _filtered(x, parts, corrected, keeps_level=False)


def _number(value: RValue, name: str, default: float) -> float:
    return default if value is None else float(constants(value, name, 1)[0])


def _savgol_in_words(given: Mapping[str, RValue], _: Numbers) -> str:
    window, order = _number(given["window"], "window", 0), _number(given.get("order"), "order", 2)
    deriv = int(_number(given.get("deriv"), "deriv", 0))
    what = ["smoothing", "first derivative", "second derivative"][deriv : deriv + 1]
    name = what[0] if what else f"derivative of order {deriv}"
    return f"Savitzky-Golay {name} ({window:g} points, polynomial of degree {order:g})"


def _with_degree(words: str) -> Callable[[Mapping[str, RValue], Numbers], str]:
    return lambda given, _: words.format(int(_number(given.get("degree"), "degree", 2)))


def _baseline_in_words(given: Mapping[str, RValue], _: Numbers) -> str:
    lam, p = _number(given.get("lam"), "lam", 1e5), _number(given.get("p"), "p", 0.01)
    return f"baseline removal by asymmetric least squares (lam = {lam:g}, p = {p:g})"


def _with_axis(node: Call, before: Numbers, _: Numbers) -> Node:
    axis = Argument("axis", axis_in_r(axis_or_positions(before)))
    return replace(node, arguments=(*node.arguments, axis))


def _with_runs(node: Call, before: Numbers, _: Numbers) -> Node:
    sizes = [] if before.pieces is None else [run.stop - run.start for run in runs(before.pieces)]
    more = [Argument("bands", constant(sizes))] if len(sizes) > 1 else []
    return replace(node, arguments=(*node.arguments, *more))


def _no_baseline_in_r(*_: object) -> NoReturn:
    raise PcrplsError(
        "R has no function that gives the numbers of baseline(). Make the corrected spectra "
        "with model_matrix(), and fit with those as the data."
    )


_SAVGOL_IN_R = """\
function(x, window, order = 2, deriv = 0, bands = ncol(x)) {
  filtered <- x <- unclass(x)
  last <- rep(cumsum(bands), bands)
  first <- last - rep(bands, bands) + 1
  for (j in seq_len(ncol(x))) {
    near <- min(max(j - window %/% 2, first[j]), last[j] - window + 1) + seq_len(window) - 1
    polynomial <- qr.solve(outer((near - j) / window, 0:order, "^"), diag(window), tol = 0)
    slope <- polynomial[deriv + 1, ] * factorial(deriv) / window^deriv
    filtered[, j] <- x[, near, drop = FALSE] %*% slope
  }
  filtered[rowSums(is.na(x)) > 0, ] <- NA
  filtered
}"""
_DETREND_IN_R = """\
function(x, degree = 2, axis) {
  basis <- qr.Q(qr(outer(c(scale(axis)), 0:degree, "^")))
  unclass(x) - unclass(x) %*% basis %*% t(basis)
}"""
_EMSC_IN_R = """\
function(x, degree, reference, axis) {
  trend <- outer(c(scale(axis)), 0:degree, "^")
  coef <- unclass(x) %*% t(qr.solve(cbind(reference, trend), diag(length(axis)), tol = 0))
  (unclass(x) - coef[, -1, drop = FALSE] %*% t(trend)) / coef[, 1]
}"""


def _complete_moments(_: TransformSpec, values: list[Value]) -> list[Moments]:
    x = block(values[0])
    return [Moments.of(x.values[_complete(x.values)], x)]


def _from_mean(spec: TransformSpec, found: list[Moments]) -> Learned:
    learned: Learned = spec.on(replace(found[0].like, values=found[0].seen().mean[None]))
    return learned


_TO_THE_MEAN = Function(
    msc,
    is_settled=lambda given: "reference" in given,
    learn_in_fold=_mean_spectrum,
    chunked=ChunkedFit(_complete_moments, _from_mean),
    r_needs_complete=True,
)
_NO_SHAPE = "the spectrum has no shape to correct"
FUNCTIONS = {
    "msc": replace(
        _TO_THE_MEAN,
        spectral=Pretreatment(lambda *_: "multiplicative scatter correction", _NO_SHAPE),
        r_package="pls",
    ),
    "emsc": replace(
        _TO_THE_MEAN,
        compute=emsc,
        spectral=Pretreatment(
            _with_degree("extended multiplicative scatter correction of degree {}"),
            _NO_SHAPE,
            in_r=_with_axis,
        ),
        r_definition=_EMSC_IN_R,
        r_needs_constants=True,
    ),
    "snv": Function(
        snv,
        spectral=Pretreatment(lambda *_: "standard normal variate", "the spectrum is flat"),
        r_definition="function(x) (unclass(x) - rowMeans(x)) / apply(x, 1, sd)",
    ),
    "detrend": Function(
        detrend,
        spectral=Pretreatment(_with_degree("removal of a trend of degree {}"), in_r=_with_axis),
        r_definition=_DETREND_IN_R,
    ),
    "savgol": Function(
        savgol, spectral=Pretreatment(_savgol_in_words, in_r=_with_runs), r_definition=_SAVGOL_IN_R
    ),
    "baseline": Function(
        baseline, spectral=Pretreatment(_baseline_in_words, in_r=_no_baseline_in_r), is_in_r=False
    ),
}
