"""The results of an additive model with the terms of Hastie's gam package."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from pcrpls.models.additive.backfit_state import BackfitState
from pcrpls.models.additive.r_code import hastie_call
from pcrpls.models.additive.results import AdditivePage, GAMResults
from pcrpls.results.views.kinds import View
from pcrpls.tables.table import Table


class BackfitPage(AdditivePage[BackfitState]):
    """The linear coefficients, and R's two tables of tests."""

    def coefficient_tables(self) -> list[Table]:
        state = self.state
        return [
            state.inference_table("Linear coefficients", 0, [*range(len(state.param_names))]),
            _table("Linear parts, each after those above", state.parametric_tests(), ".0f", "", ""),
            _table("Nonlinear parts", state.smooth_tests(), ".2f", ".2f"),
        ]


def _table(title: str, tests: pd.DataFrame, *formats: str) -> Table:
    rows = [list(row) for row in tests.itertuples()]
    return Table(title, ["", *tests.columns], rows, ["", *formats, ".3f", "p"])


class BackfitResults(GAMResults):
    """The result of `gam` with the terms ``s(x, df)`` and ``lo(x)``, as in R's gam package.

    `params` has each smooth term's linear part, and `smooth_tests` tests the rest of it. The terms
    of `predict_terms` are centred, and in the formula's order. `sp` is empty.
    """

    _page, _r_writer = BackfitPage, hastie_call
    _state: BackfitState

    @staticmethod
    def _views() -> Sequence[View]:
        from pcrpls.models.additive.views import BACKFITTED

        return BACKFITTED

    @property
    def parametric_tests(self) -> pd.DataFrame:
        """R's "Anova for Parametric Effects": the linear part of each term, in order."""
        return self._state.parametric_tests()
