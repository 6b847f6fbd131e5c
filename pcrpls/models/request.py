"""One call of a model function, on its way from keywords to rows that a method can fit."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, did_you_mean, one_of, quoted
from pcrpls.formula.build import build_frame, chosen_rows, row_weights
from pcrpls.formula.design import Design
from pcrpls.formula.source import PER_ROW, ModelCall, Source
from pcrpls.formula.syntax import backticked
from pcrpls.linalg.sample import Scaling
from pcrpls.models import partitioned
from pcrpls.models.base import NA_ACTIONS, DataOptions
from pcrpls.models.options import Shuffle, ValidationPlan, scaling_of
from pcrpls.models.training import Training
from pcrpls.resampling.rrandom import RRandom
from pcrpls.resampling.segments import shuffled
from pcrpls.results.linear_state import sample_of
from pcrpls.results.state import State

AnyState = TypeVar("AnyState", bound=State)


class Request:
    """A call with the shared keywords `options`, and the method's `own`. None means not given.

    An own keyword that has a value for each row is given as `PER_ROW`.
    """

    def __init__(
        self, function: str, formula: str, data: Any, options: Mapping[str, Any], /, **own: object
    ) -> None:
        self.function, self.formula, self.data = function, formula, data
        self.options, self.own, self.env = options, own, options.get("env")
        self.na_action = one_of("na_action", options.get("na_action", "omit"), NA_ACTIONS)
        self.rows: dict[str, Any] = {
            "subset": options.get("subset"),
            "weights": options.get("weights"),
            "na_action": self.na_action,
        }

    @property
    def call(self) -> ModelCall:
        shared = {k: v for k, v in self.options.items() if k not in DataOptions.__annotations__}
        given = (
            self.own
            | shared
            | self.rows
            | ({"na_action": None} if self.na_action == "omit" else {})
        )
        plain = {name: _plain(name, value) for name, value in given.items() if value is not None}
        return ModelCall(self.function, self.formula, plain)

    def plan(
        self, default: str | None = None, shuffle: Shuffle = shuffled
    ) -> ValidationPlan | None:
        """The validation that the keywords ask for, or else the method's `default`."""
        return ValidationPlan.of(self.options, default, shuffle)

    def source(
        self, plan: ValidationPlan | None = None, reserved: Collection[str] = (), **reading: Any
    ) -> Source:
        """Evaluate the formula. The plan's columns and the `reserved` ones stay out of the dot."""
        if isinstance(self.data, Source):
            # A model from R comes with its rows coded already.
            return self.data
        reserved = (*reserved, *(plan.columns if plan else ()))
        frame = build_frame(
            self.formula, self.data, env=self.env, reserved=reserved, **self.rows, **reading
        )
        call, env, per_row = self.call, self.env or {}, {}
        for name, on_table in ("subset", chosen_rows), ("weights", row_weights):
            if call.options.get(name) == PER_ROW:
                per_row[name] = np.array(on_table(self.rows[name], frame.table, env))
        # Values with an entry for each row have become columns of the frame's table.
        texts = [self.formula, *(v for v in call.options.values() if isinstance(v, str))]
        named = {
            k: v for k, v in env.items() if k not in frame.table and any(str(k) in t for t in texts)
        }
        return Source.of(call, frame, per_row=per_row, env=named)

    def training(
        self,
        plan: ValidationPlan | None,
        *,
        scale: bool = False,
        center: bool | None = None,
        several_responses: bool = True,
        needs_predictors: bool = True,
        reserved: Collection[str] = (),
        **reading: Any,
    ) -> Training:
        """The rows for a linear method, in memory or partitioned.

        `scale` and `center` are the method's defaults. R's pls centres even if the formula has no
        intercept, whereas lm and its kin, with None, follow the formula.
        """
        if is_partitioned(self.data):
            training = partitioned.training(
                self.call,
                self.data,
                self.env,
                self.rows,
                plan,
                self.options,
                reading.get("response", "numbers"),
            )
        else:
            source = self.source(plan, reserved, **reading)
            assert source.frame is not None
            training = Training(source, Scaling(), sample_of(source.frame))
        design = training.source.design
        if needs_predictors and not design.columns:
            raise PcrplsError(f"{self.function} needs a predictor, and the formula gives none.")
        if not several_responses:
            check_one_response(self.function, design)
        scaling = scaling_of(self.options, center or design.intercept, scale)
        if plan is None or training.source.frame is None:
            return replace(training, scaling=scaling)
        return Training(
            training.source, scaling, training.sample, *plan.divide(training.source.frame)
        )

    def check_in_memory(self, method: str) -> None:
        if is_partitioned(self.data):
            raise PcrplsError(
                f"{method} needs all the rows at once, which partitioned data rules out. Use plsr "
                "or pcr with their default methods, or pass data.compute()."
            )


def validated(state: AnyState, plan: ValidationPlan | None) -> AnyState:
    """Any fit, with the validation that a plan asks for."""
    if plan is None:
        return state
    segments, scheme = plan.divide(state.frame)
    return replace(state, segments=segments, scheme=scheme).cross_validated()


def check_one_response(subject: str, design: Design) -> None:
    if len(design.responses) > 1:
        raise PcrplsError(
            f"{subject} takes one response, and the formula gives "
            f"{len(design.responses)}: {quoted(design.responses)}. Fit each of them alone."
        )


def columns_named(design: Design, name: str, keyword: str) -> slice:
    """The one column of this name, or else all those of the term."""
    for spelling in name, backticked(name):
        if spelling in design.columns:
            return slice(j := design.columns.index(spelling), j + 1)
        if spelling in design.term_slices:
            return design.term_slices[spelling]
    raise PcrplsError(
        f"{keyword} names {name!r}, which is no column or term of the formula."
        f"{did_you_mean(name, design.columns)} The columns are {quoted(design.columns)}."
    )


def _plain(name: str, value: Any) -> object:
    """A keyword's value as plain data, which holds nothing of the user's rows."""
    if isinstance(value, str | numbers.Real | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, RRandom):
        return repr(value)
    if name in {"subset", "weights", "segments"}:
        return PER_ROW
    return np.asarray(list(value) if isinstance(value, range) else value).tolist()
