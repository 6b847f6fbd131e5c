"""Corrections for another instrument, learned from standards: a line, or a map of spectra."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcrpls.arrays import Floats, Ints, column_squares, divide_or_zero
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.components.pls import pls_components


class Correction(NamedTuple):
    """A corrected prediction is `level` plus `slope` times the prediction."""

    level: Floats
    slope: Floats

    @classmethod
    def of(cls, predicted: Floats, measured: Floats, with_slope: bool) -> Correction:
        """Least squares over the first axis. Predictions that do not vary get a slope of 1."""
        x, slope = predicted - predicted[0], np.ones(predicted.shape[1:])
        if with_slope:
            x = x - x.mean(axis=0)
            slope += divide_or_zero((x * (measured - predicted)).sum(axis=0), (x * x).sum(axis=0))
        return cls((measured - slope * predicted).mean(axis=0), slope)

    def __call__(self, predicted: Floats) -> Floats:
        return self.level + self.slope * predicted

    def then(self, later: Correction) -> Correction:
        return Correction(later(self.level), later.slope * self.slope)


@dataclass(frozen=True, eq=False)
class SpectralMap:
    """PLS of the original instrument's spectra on the new one's."""

    new_mean: Floats
    original_mean: Floats
    projection: Floats
    new_loadings: Floats
    original_loadings: Floats

    @classmethod
    def of(cls, new: Floats, original: Floats, ncomp: int) -> SpectralMap:
        # The standards span few directions, and PLS is the same in a basis of those.
        mean = original.mean(axis=0)
        basis, coordinates = np.linalg.qr((original - mean).T)
        problem = Problem.of(Sample(new, coordinates.T, np.ones(len(new))), Scaling())
        found = pls_components(problem, ncomp)
        return cls(problem.x_mean, mean, found.projection, found.loadings, basis @ found.y_loadings)

    def __call__(self, spectra: Floats) -> Floats:
        scores = (spectra - self.new_mean) @ self.projection
        return self.original_mean + scores @ self.original_loadings.T

    def distances(self, spectra: Floats) -> Floats:
        """The squared length of what the map drops from each spectrum."""
        centred = spectra - self.new_mean
        return column_squares((centred - centred @ self.projection @ self.new_loadings.T).T)


def held_out_spectra(
    new: Floats, original: Floats, ncomp: int, folds: Ints
) -> tuple[Floats, Floats]:
    """Each standard as mapped without its fold, and its distance from that map."""
    mapped, distances = np.empty_like(original), np.empty(len(new))
    for out in (folds == k for k in np.unique(folds)):
        own = SpectralMap.of(new[~out], original[~out], ncomp)
        mapped[out], distances[out] = own(new[out]), own.distances(new[out])
    return mapped, distances
