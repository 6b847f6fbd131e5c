"""Predictions with their standard errors and intervals, under statsmodels' names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, warn
from pcrpls.results.state import ByResponse
from pcrpls.results.stats.inference import critical_value


def _identity(values: Floats) -> tuple[Floats, Floats]:
    return values, np.ones_like(values)


class Prediction:
    """What `get_prediction` returns.

    Arrays are (rows, responses). `noise_variance` is that of a new observation about its mean,
    if it has one. With `to_mean`, an inverse link that also gives its slope, `centre` and `se`
    are on the link's scale, and the intervals are formed there.
    """

    def __init__(
        self,
        centre: Floats,
        se: Floats,
        *,
        noise_variance: Floats | None,
        df: float | Floats,
        index: pd.Index,
        responses: Sequence[str],
        to_mean: Callable[[Floats], tuple[Floats, Floats]] | None = None,
    ) -> None:
        self._centre, self._se, self._noise_variance, self._df = centre, se, noise_variance, df
        self._index, self._responses = index, list(responses)
        self._to_mean = to_mean or _identity

    @property
    def predicted_mean(self) -> ByResponse:
        """The predictions."""
        return self._column("mean")

    @property
    def se_mean(self) -> ByResponse:
        """The standard error of each predicted mean."""
        return self._column("mean_se")

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> pd.DataFrame:
        """The limits for the mean, or with `obs` for a new observation.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("y ~ x1", datasets.load("cement"))
        >>> fit.get_prediction({"x1": [10]}).conf_int(obs=True).round(1)
           obs_ci_lower  obs_ci_upper
        0          75.5         124.8
        """
        if 0 < obs < 1:
            warn(f"the first argument is obs, so {obs} is taken as True. For a level, give alpha=.")
        if obs and self._noise_variance is None:
            raise PcrplsError("this model has no interval for a new observation, only for a mean.")
        columns, kind = self._columns(alpha), "obs" if obs else "mean"
        return self._table({name: columns[name] for name in columns if f"{kind}_ci" in name})

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """The means, their standard errors and the intervals; by response if there are several.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("y ~ x1", datasets.load("cement"))
        >>> fit.get_prediction({"x1": [10]}).summary_frame().round(1)
            mean  mean_se  mean_ci_lower  mean_ci_upper  obs_ci_lower  obs_ci_upper
        0  100.2      3.3           93.0          107.3          75.5         124.8
        """
        return self._table(self._columns(alpha))

    def _columns(self, alpha: float) -> dict[str, Floats]:
        t = critical_value(alpha, self._df)
        mean, slope = self._to_mean(self._centre)
        ends = [self._to_mean(self._centre + side * t * self._se)[0] for side in (-1, 1)]
        columns = {
            "mean": mean,
            "mean_se": np.abs(slope) * self._se,
            "mean_ci_lower": np.minimum(*ends),
            "mean_ci_upper": np.maximum(*ends),
        }
        if self._noise_variance is not None:
            margin = t * np.sqrt(self._se**2 + self._noise_variance)
            columns |= {"obs_ci_lower": mean - margin, "obs_ci_upper": mean + margin}
        return columns

    def _column(self, name: str) -> ByResponse:
        table = pd.DataFrame(self._columns(0.05)[name], self._index, self._responses)
        return table.iloc[:, 0] if len(self._responses) == 1 else table

    def _table(self, columns: dict[str, Floats]) -> pd.DataFrame:
        labels: pd.Index = pd.Index(list(columns))
        if len(self._responses) > 1:
            labels = pd.MultiIndex.from_product([self._responses, list(columns)])
        values = np.stack(list(columns.values()), axis=-1).reshape(len(self._index), len(labels))
        return pd.DataFrame(values, self._index, labels)
