"""Preprocessing for spectra, which are the rows of a block."""

from __future__ import annotations

import numpy as np
import scipy

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.data.values import Numbers, Value
from pcrpls.formula.functions.arguments import RValue, UnusableError, constants, finite, whole
from pcrpls.formula.functions.entry import ChunkedFit, Function, Learned, TransformSpec
from pcrpls.formula.functions.sketches import Moments


def _spectra(x: RValue) -> tuple[Floats, tuple[str, ...] | None]:
    values = finite(x)
    if not isinstance(x, Numbers) or x.matrix.shape[1] < 2:
        raise UnusableError("it needs a block of columns, with a spectrum in each row.")
    return values, x.labels


def _refuse(rows: Bools, why: str) -> None:
    if rows.any():
        raise UnusableError(why, int(rows.argmax()))


def _mean_spectrum(x: RValue, rows: Ints | slice) -> dict[str, RValue]:
    spectra = _spectra(x)[0][rows]
    if not (complete := ~Numbers(spectra).missing).any():
        raise UnusableError("no spectrum is complete, so there is no mean to correct to.")
    return {"reference": Numbers(spectra.mean(axis=0, where=complete[:, None]))}


def _complete_moments(_: TransformSpec, values: list[Value]) -> list[Moments]:
    return [Moments.of(Numbers(finite(values[0])).matrix[~values[0].missing])]


def msc(x: RValue, reference: RValue = None) -> Learned:
    """Multiplicative scatter correction: undo each spectrum's regression on the mean one."""
    spectra, labels = _spectra(x)
    reference = reference or _mean_spectrum(x, slice(None))["reference"]
    target = constants(reference, "reference", spectra.shape[1])
    if np.ptp(target) == 0:
        raise UnusableError("the reference spectrum is flat.")
    shape, centred = target - target.mean(), spectra - spectra.mean(axis=1, keepdims=True)
    slopes = (centred * shape).sum(axis=1) / (shape @ shape)
    _refuse((slopes == 0) | (np.ptp(spectra, axis=1) == 0), "the spectrum has no shape to correct")
    corrected = centred / slopes[:, None] + target.mean()
    return Learned(Numbers(corrected, labels=labels), {"reference": target})


def snv(x: RValue) -> Numbers:
    """The standard normal variate: each spectrum at mean 0 and standard deviation 1."""
    spectra, labels = _spectra(x)
    _refuse(np.ptp(spectra, axis=1) == 0, "the spectrum is flat")
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    return Numbers(centred / centred.std(axis=1, ddof=1, keepdims=True), labels=labels)


def savgol(x: RValue, window: RValue, order: RValue = None, deriv: RValue = None) -> Numbers:
    """The Savitzky-Golay filter along each spectrum, with derivatives taken per column."""
    spectra, labels = _spectra(x)
    width, count = whole(window, "window", 1, 1, 10**9), spectra.shape[1]
    if width > count:
        raise UnusableError(
            f"the window of {width} is longer than the {count} columns. Shorten it."
        )
    if width % 2 == 0:
        raise UnusableError(
            f"the window must be odd, to have a centre. Use {width - 1} or {width + 1}."
        )
    power = whole(order, f"order, with a window of {width},", 2, 0, min(width - 1, 10))
    derivative = whole(deriv, f"deriv, with order {power},", 0, 0, power)
    filtered, complete = np.full_like(spectra, np.nan), ~Numbers(spectra).missing
    if complete.any():
        filtered[complete] = scipy.signal.savgol_filter(spectra[complete], width, power, derivative)
    return Numbers(filtered, labels=labels)


_SAVGOL_IN_R = """\
function(x, window, order = 2, deriv = 0) {
  filtered <- x <- unclass(x)
  for (j in seq_len(ncol(x))) {
    near <- min(max(j - window %/% 2, 1), ncol(x) - window + 1) + seq_len(window) - 1
    polynomial <- qr.solve(outer((near - j) / window, 0:order, "^"), diag(window), tol = 0)
    slope <- polynomial[deriv + 1, ] * factorial(deriv) / window^deriv
    filtered[, j] <- x[, near, drop = FALSE] %*% slope
  }
  filtered[rowSums(is.na(x)) > 0, ] <- NA
  filtered
}"""

FUNCTIONS = {
    "msc": Function(
        msc,
        is_settled=lambda given: "reference" in given,
        learn_in_fold=_mean_spectrum,
        chunked=ChunkedFit(
            _complete_moments, lambda spec, found: spec.on(Numbers(found[0].seen().mean[None]))
        ),
        r_package="pls",
        r_needs_complete=True,
    ),
    "snv": Function(snv, r_definition="function(x) (unclass(x) - rowMeans(x)) / apply(x, 1, sd)"),
    "savgol": Function(savgol, r_definition=_SAVGOL_IN_R),
}
