"""Standard errors, tests and intervals, for the fits whose coefficients have valid ones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, flag, warn
from pcrpls.results.state import State
from pcrpls.tables.table import Table


def check_interval_level(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise PcrplsError(f"alpha must lie between 0 and 1 (0.05 gives 95%), not {alpha!r}.")
    if alpha > 0.5:
        warn(
            f"alpha={alpha:g} gives a {100 * (1 - alpha):.4g}% interval. For {100 * alpha:.4g}%, "
            f"give alpha={1 - alpha:.4g}."
        )


def critical_value(alpha: float, df: float | Floats) -> Floats:
    """The two-sided t quantile; the normal one if `df` is infinite."""
    check_interval_level(alpha)
    return -np.where(
        np.isinf(df), scipy.special.ndtri(alpha / 2), scipy.special.stdtrit(df, alpha / 2)
    )


def two_sided_p(t: Floats, df: float) -> Floats:
    tail = scipy.special.ndtr(-abs(t)) if np.isinf(df) else scipy.special.stdtr(df, -abs(t))
    return np.asarray(2 * tail)


def ratio(top: Floats | float, bottom: Floats | float) -> Floats:
    """Divide as R does, where an exact or saturated fit makes a statistic infinite or NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(top, bottom))


class InferenceState(State, ABC):
    """Wald inference, from the `estimates` and their covariance. An aliased one is NaN."""

    @property
    @abstractmethod
    def covariance(self) -> Floats:
        """The covariance of the coefficients, with one response after another."""

    @property
    @abstractmethod
    def standard_errors(self) -> Floats:
        """The standard errors of the `estimates`, in the same shape."""

    @property
    @abstractmethod
    def test_df(self) -> float:
        """The degrees of freedom of the t tests, or infinity for z tests."""

    @abstractmethod
    def term_effects(self, x: Floats, labels: Sequence[str]) -> tuple[Floats, Floats]:
        """Each term's part (rows, terms) of the linear predictor, and its standard error."""

    @property
    @abstractmethod
    def term_constant(self) -> float:
        """What the terms leave of the linear predictor, but for an offset."""

    @property
    def term_labels(self) -> list[str]:
        return list(self.design.term_slices)

    @property
    def t(self) -> Floats:
        return ratio(self.estimates, self.standard_errors)

    @property
    def p(self) -> Floats:
        return two_sided_p(self.t, self.test_df)

    @property
    def stacked_names(self) -> pd.Index:
        responses = self.responses
        if len(responses) == 1:
            return pd.Index(self.param_names)
        return pd.MultiIndex.from_product([list(responses), self.param_names])

    def tidy_columns(self) -> dict[str, Floats]:
        tests = {"statistic": self.t, "p.value": self.p}
        return {"estimate": self.estimates, "std.error": self.standard_errors, **tests}

    def limits(self, alpha: float) -> tuple[Floats, Floats]:
        margin = critical_value(alpha, self.test_df) * self.standard_errors
        return self.estimates - margin, self.estimates + margin

    def predict_terms(self, newdata: Any, se: bool) -> Any:
        rows, labels = self.rows(newdata), self.term_labels
        found = self.term_effects(rows.x, labels)
        effects, errors = (pd.DataFrame(values, rows.index, labels) for values in found)
        effects.attrs["constant"] = self.term_constant
        return (effects, errors) if flag("se", se) else effects

    def inference_table(self, title: str, response: int, shown: list[int]) -> Table:
        """The familiar table for one response, at the positions `shown` of `params`."""
        letter, names = "z" if np.isinf(self.test_df) else "t", self.param_names
        limits = self.limits(0.05)
        columns = np.stack([self.estimates, self.standard_errors, self.t, self.p, *limits])
        return Table(
            title,
            ["", "coef", "std err", letter, f"P>|{letter}|", "[0.025", "0.975]"],
            [[names[j], *columns[:, j, response].tolist()] for j in shown],
            ["", "", "", ".3f", "p"],
        )
