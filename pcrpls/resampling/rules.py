"""Rules that choose a point of a path from its validation errors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.errors import PcrplsError
from pcrpls.resampling.validation import FoldLoss, Validation

# Errors this close differ by rounding alone, and the simpler fit should win.
_TIE = 1e-12


def simplest(acceptable: Bools, errors: Floats, complexity: Floats) -> int:
    """The least complex acceptable point, and among equals the one of least error."""
    candidates = np.flatnonzero(acceptable)
    return int(candidates[np.lexsort((errors[candidates], complexity[candidates]))[0]])


def least(errors: Floats, complexity: Floats) -> int:
    if np.isnan(errors).all():
        raise PcrplsError("no point has a validation error, as when weights or values are extreme.")
    best = np.nanmin(errors)
    margin = _TIE * abs(best) if np.isfinite(best) else 0
    return simplest(errors <= best + margin, errors, complexity)


def first_least(errors: Floats) -> Ints:
    """`minimum` for many curves (curves, points) at once, whose points rise in complexity."""
    errors = np.maximum(errors, _TIE**2)
    first: Ints = np.argmax(errors <= errors.min(axis=1, keepdims=True) * (1 + _TIE), axis=1)
    return first


def minimum(validation: FoldLoss, complexity: Floats) -> int:
    """The least validation error."""
    # The loss is 1 at the mean, so that exact fits tie at a tiny share of it.
    return least(np.maximum(validation.on_folds.loss, _TIE**2), complexity)


def minimum_in_r(validation: Validation, complexity: Floats) -> int:
    """The least of the errors that R's pls reports, from which its selectNcomp starts."""
    return minimum(replace(validation, own_ss=None), complexity)


def one_se(validation: FoldLoss, complexity: Floats) -> int:
    """The simplest fit within one standard error of the best, as in ESL and glmnet."""
    loss, best = validation.on_folds.loss, minimum(validation, complexity)
    return simplest(loss <= loss[best] + validation.loss_se[best], loss, complexity)


def one_sigma(validation: Validation, complexity: Floats) -> int:
    """The simplest fit whose RMSEP, less its own standard error, is below the best.

    As in R's selectNcomp, that standard error is the residuals' sd over the root of n. A set of
    replicates counts once in that n.
    """
    rmsep, best = np.sqrt(validation.loss), minimum_in_r(validation, complexity)
    variance = validation.pooled(np.maximum(validation.msep - validation.bias**2, 0))
    sigma = np.sqrt(variance / ((validation.units or validation.nobs) - 1))
    return simplest(rmsep - sigma <= rmsep[best], rmsep, complexity)


RULES: dict[str, tuple[Callable[[Any, Floats], int], str]] = {
    "min": (minimum, "least validation error"),
    "onesigma": (one_sigma, "one-sigma rule"),
    "one-se": (one_se, "one-standard-error rule"),
}
