"""Figures of merit: how predictions stand to the measured values, as a laboratory reports it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats

# Each figure, with a value for each response.
Figures = dict[str, Floats]


class ErrorMoments(NamedTuple):
    """Means over `n` rows, one for each response. An error is measured less predicted.

    `variance` is that of the measured values, and `covariance` theirs with the predictions.
    """

    n: int
    bias: Floats
    squares: Floats
    variance: Floats
    covariance: Floats

    @classmethod
    def of(cls, measured: Floats, predicted: Floats, weights: Floats) -> ErrorMoments:
        w, errors = weights / weights.sum(), measured - predicted
        # Taking out one of the values first makes the spread of a constant exactly 0.
        y = measured - measured[0]
        y, bias = y - w @ y, w @ errors
        return cls(len(w), bias, w @ errors**2, w @ y**2, w @ (y * (y - errors + bias)))

    def figures(self) -> Figures:
        """NaN marks a figure that these rows do not define."""
        n, variance = self.n, np.where(self.variance > 0, self.variance, np.nan)
        spread = np.maximum(self.squares - self.bias**2, 0) if n > 1 else self.bias * np.nan
        with np.errstate(divide="ignore"):
            return {
                "n": np.full(len(variance), n),
                "rmse": np.sqrt(self.squares),
                "r2": 1 - self.squares / variance,
                "bias": self.bias,
                "sep": np.sqrt(spread * n / max(n - 1, 1)),
                "slope": self.covariance / variance,
                "rpd": np.sqrt(variance / spread),
            }


def merit_table(sets: Mapping[str, Figures], responses: Sequence[str]) -> pd.DataFrame:
    """A row for each set of rows. Several responses add a first level to the index."""
    tables = {
        name: pd.DataFrame(
            [{figure: values[j] for figure, values in found.items()} for found in sets.values()],
            list(sets),
        )
        for j, name in enumerate(responses)
    }
    return pd.concat(tables) if len(tables) > 1 else tables[responses[0]]
