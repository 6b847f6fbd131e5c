"""How often classes are mistaken: the losses, the confusion table and its rates."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import Floats, Ints, divide_or_zero
from pcrpls.linalg.sample import Sample
from pcrpls.resampling.validation import Loss
from pcrpls.results.merit import Figures


def assigned(discriminants: Floats) -> Floats:
    """The code (..., 1) of the class with the greatest discriminant; NaN if they are missing."""
    return np.where(np.isnan(discriminants[..., :1]), np.nan, discriminants.argmax(-1)[..., None])


def _mistaken(sample: Sample, discriminants: Floats) -> Floats:
    return np.asarray(discriminants.argmax(-1)[..., None] != sample.y[:, None], float)


def _alike_by_class(sample: Sample) -> Floats:
    """Weights under which every class counts the same."""
    _, classes = np.unique(sample.y[:, 0], return_inverse=True)
    return divide_or_zero(sample.weights, np.bincount(classes, sample.weights)[classes])


ERROR_RATE = Loss("error", "error rate", _mistaken)
BALANCED_ERROR = Loss("balanced_error", "balanced error", _mistaken, _alike_by_class)


def confusions(sample: Sample, discriminants: Floats) -> Ints:
    """The rows that count, by (point, true class, predicted class)."""
    (_, points, classes), counted = discriminants.shape, sample.weights > 0
    true, predicted = sample.y[counted].astype(int), discriminants[counted].argmax(-1)
    cells = (np.arange(points) * classes + true) * classes + predicted
    return np.bincount(cells.ravel(), minlength=points * classes**2).reshape(-1, classes, classes)


def class_rates(table: Floats | Ints) -> tuple[Floats, Floats]:
    """Each class's sensitivity and specificity; NaN if no row could show it."""
    right, true, predicted = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return right / true, 1 - (predicted - right) / (true.sum() - true)


def class_figures(table: Floats | Ints, rows: int) -> Figures:
    """The balanced error is the mean error of the classes that have rows."""
    return {
        "n": np.array([rows]),
        "error": np.array([1 - table.trace() / table.sum()]),
        "balanced_error": np.array([1 - np.nanmean(class_rates(table)[0])]),
    }
