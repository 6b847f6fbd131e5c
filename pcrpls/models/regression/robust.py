"""The keywords `cov_type` and `groups`: covariances that do not trust the model's variances."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pcrpls.arrays import Ints
from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, one_of, quoted
from pcrpls.methods.regression.influence import COV_TYPES
from pcrpls.models.regression.state import RegressionState, RobustCovariance
from pcrpls.models.training import noted
from pcrpls.registry import KEYWORDS, KeywordRule
from pcrpls.tables.table import Cell

Regression = TypeVar("Regression", bound=RegressionState)

KEYWORDS["cov_type"] = KeywordRule(["groups"], except_for="cluster")
KEYWORDS["groups"] = KeywordRule(names_column=True)

COVARIANCE_PARAMETERS = """\
cov_type : str, optional
    A robust covariance: "HC0", "HC1", "HC2" or "HC3", or "cluster" with `groups`. These are
    ``vcovHC`` and ``vcovCL`` of R's sandwich. Standard errors, tests and intervals follow it.
groups : str, optional
    The column that labels the clusters."""


@dataclass(frozen=True)
class CovarianceChoice:
    """The two keywords, checked. None means not given."""

    cov_type: str | None
    groups: str | None

    @classmethod
    def of(cls, cov_type: object, groups: object, data: Any) -> CovarianceChoice:
        # "nonrobust" is statsmodels' name for the usual covariance.
        given = "nonrobust" if cov_type is None else cov_type
        name = one_of("cov_type", given, [*COV_TYPES, "nonrobust"])
        if not isinstance(groups, str | None):
            raise PcrplsError("groups must be the name of a column. Add the labels to the data.")
        if (name == "cluster") != (groups is not None):
            raise PcrplsError('cov_type="cluster" and groups="a column" go together. Give both.')
        if name != "nonrobust" and is_partitioned(data):
            raise PcrplsError(
                "cov_type needs all the rows at once, which partitioned data rules out. "
                "Use data.compute()."
            )
        return cls(None if name == "nonrobust" else name, groups)

    @property
    def columns(self) -> list[str]:
        return [] if self.groups is None else [self.groups]

    def applied(self, state: Regression, least_squares: bool) -> Regression:
        if self.cov_type is None:
            return state
        state.check_one_response("cov_type")
        influence, codes = state.influence(), cluster_codes(state)
        root = influence.root @ influence.sandwich(self.cov_type, codes, least_squares)
        robust = RobustCovariance(self.cov_type, root, 0 if codes is None else int(codes.max()) + 1)
        notes = []
        if len(exact := state.frame.index[state.used][influence.leverage == 1]) and state.df_resid:
            outcome = "are too small" if np.isfinite(root).all() else "are not defined"
            notes = noted(
                f"A leverage of 1 leaves no residual in row {quoted(exact)}, so the robust "
                f"standard errors that depend on it {outcome}. Leave it out, or merge its level."
            )
        return replace(state, robust=robust, notes=(*state.notes, *notes))


def cluster_codes(state: RegressionState) -> Ints | None:
    """The cluster of each row used, counted from 0; None if the call named no groups."""
    if (name := state.source.call.options.get("groups")) is None:
        return None
    labels = state.frame.column(str(name))[state.used]
    codes, found = pd.factorize(labels)
    if (codes < 0).any():
        raise PcrplsError(
            f"groups: {name!r} is missing in row {labels.index[int(codes.argmin())]}. "
            "Give that row a cluster, or leave it out."
        )
    if len(found) < 2:
        raise PcrplsError(f"groups needs at least 2 clusters, and {name!r} has only one.")
    return codes


def covariance_facts(state: RegressionState) -> list[tuple[str, Cell]]:
    if (robust := state.robust) is None:
        return []
    clusters = f"{robust.clusters} clusters by {state.source.call.options.get('groups')}"
    return [("Covariance", clusters if robust.clusters else robust.cov_type)]
