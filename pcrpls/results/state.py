"""All that a fit knows. Summaries, plots, R code and files read a fit through this alone."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError, one_of
from pcrpls.formula.design import Design, NewRows
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.formula.source import Source
from pcrpls.linalg.sample import Sample, Scaling
from pcrpls.methods.solver import Fitted, Method, Parameter
from pcrpls.resampling import rules
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.permutation import ShuffledErrors
from pcrpls.resampling.refits import held_out_predictions
from pcrpls.resampling.rrandom import RRandom
from pcrpls.resampling.segments import Scheme, Segments, joined
from pcrpls.resampling.validation import SQUARED_ERROR, FoldLoss, Loss
from pcrpls.results.merit import ErrorMoments, Figures

# A Series for one response and a DataFrame for several, or a float and a Series. The formula
# decides which, so a type checker cannot know.
ByResponse = Any

_MOST_CACHED = 5_000_000
# A rule gives the position that it chooses, and is named in the summary by the text.
Rule = tuple[Callable[..., int], str]


@dataclass(frozen=True)
class Point:
    """Where on its path a fit stands, and why. One `between` those of the grid has no position."""

    position: int | None = 0
    reason: str = "as asked"
    between: Mapping[str, float] = field(default_factory=dict)


def reason_at(name: str) -> str:
    """Why a fit stands where it does, if validation chose all its parameters but this one."""
    return f"least validation error at that {name}"


class Layout(NamedTuple):
    """A parameter's `values` at every point and its `value` here, to be drawn at `positions`."""

    parameter: Parameter
    values: Floats
    value: float
    positions: Ints


@dataclass(frozen=True, eq=False)
class State:
    """A fit of any kind: a path of one point or more, standing at one of them.

    A subclass adds what its method found, and says how to `predict_rows`. Once it names its
    `method` and its `losses`, it can be validated and resampled. `validation` holds the first of
    those losses, by which rules choose, and `more_losses` holds the others by name.
    """

    title: ClassVar[str]
    score_name: ClassVar[str] = "Cross-validated R-squared"
    # Whether fitting itself sets the point, from the response.
    chooses_as_it_fits: ClassVar[bool] = False

    source: Source
    _: KW_ONLY
    notes: tuple[str, ...] = ()
    scaling: Scaling = field(default_factory=Scaling)
    point: Point = Point()
    scheme: Scheme = field(default_factory=Scheme)
    segments: Segments | None = None
    validation: FoldLoss | None = None
    more_losses: Mapping[str, FoldLoss] = field(default_factory=dict)

    # The method.

    @property
    def method(self) -> Method:
        """What fits the same path to other rows."""
        return Method()

    @property
    def losses(self) -> tuple[Loss, ...]:
        """The first chooses among the points, and the last is the error that a comparison shows."""
        return (SQUARED_ERROR,)

    @property
    def fitted_path(self) -> Fitted:
        """What predicts at every point. A state that holds it need not fit again."""
        return self.method.fit(self.sample, self.scaling)

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        """The predictions (rows, responses) at the current point, for rows of the design."""
        raise PcrplsError(f"{self.title.lower()} has no response to predict.")

    @property
    def estimates(self) -> Floats:
        """The coefficients (params, responses) of the formula's columns; empty if it has none."""
        return np.empty((0, len(self.responses)))

    @property
    def interpretable(self) -> slice:
        """The first of the `estimates`, which `tidy` and `compare` list: those not of a basis."""
        return slice(None)

    def observed(self, y: Floats) -> Floats:
        """The formula's response, on the scale on which it is predicted."""
        return y

    def anova(self, others: Sequence[Self]) -> pd.DataFrame:
        """The table of `anova`, for the kinds of fit that have one."""
        raise PcrplsError(
            "anova needs fits by ols, glm, gam or loess: its tests are not valid for "
            f"{self.title.lower()}. Use compare() to set such fits side by side."
        )

    def mixed_anova(self, fits: Sequence[State]) -> pd.DataFrame | None:
        """That table for fits of several kinds, this one among them, if it can test the others."""
        return None

    def estimates_on(self, sample: Sample) -> tuple[Floats, str]:
        """The `estimates` from other rows, and what went wrong with that sample if anything."""
        raise PcrplsError(
            f"the bootstrap is for linear models and glm, not for {self.title.lower()}."
        )

    def quick_resamples(self, counts: Ints) -> Floats | None:
        """The `estimates` of samples with these counts of each row, or NaN where a refit is due."""
        return None

    def tidy_columns(self) -> dict[str, Floats]:
        """The columns of `tidy`, each (params, responses)."""
        return {"estimate": self.estimates}

    def glance_values(self) -> dict[str, Any]:
        """The statistics of `glance`: each a number, or one for each response."""
        return {}

    def augment_columns(self, newdata: Any) -> dict[str, Any]:
        """What `augment` adds to new rows or to those kept, each (rows,) or (rows, responses)."""
        if newdata is None:
            return {".fitted": self.fitted, ".resid": self.residuals[0]}
        fitted = self.predictions(newdata)[0]
        if not self.design.has_response(newdata):
            return {".fitted": fitted}
        return {".fitted": fitted, ".resid": self.observed(self.design.response(newdata)) - fitted}

    def check_as_fitted(self, wanted_by: str) -> None:
        """Refuse if the fit's call alone would not give these predictions."""

    def without_rows(self) -> Self:
        """The same fit, with nothing that grows with its rows."""
        return replace(
            self,
            source=replace(self.source, frame=None, per_row={}, env={}),
            segments=None,
            validation=self.validation and self.validation.without_folds(),
            more_losses={name: loss.without_folds() for name, loss in self.more_losses.items()},
        )

    # The rows, and their labels.

    @property
    def design(self) -> Design:
        return self.source.design

    @property
    def nobs(self) -> int:
        return self.source.counts.used

    @property
    def responses(self) -> list[str]:
        return self.design.responses

    @property
    def param_names(self) -> list[str]:
        return [INTERCEPT] * self.design.intercept + list(self.design.columns)

    @property
    def frame(self) -> ModelFrame:
        if self.source.frame is None:
            raise PcrplsError(
                "this needs the training rows, and the fit does not hold them: it was saved "
                "without them, or made from partitioned data. Pass the rows to predict(), or fit "
                "again in memory with update(data=...)."
            )
        return self.source.frame

    @property
    def sample(self) -> Sample:
        """The training rows, as the method takes them."""
        frame = self.frame
        weights = np.ones(len(frame.y)) if frame.weights is None else frame.weights
        return Sample(frame.x, frame.y, weights, offset=frame.offset)

    def rows(self, newdata: Any) -> NewRows:
        """The design for new rows, or for the training rows."""
        if newdata is not None:
            return self.design.rows(newdata)
        (x, index), offset = self.padded(self.frame.x), self.frame.offset
        return NewRows(x, None if offset is None else self.padded(offset)[0], index)

    def predictions(self, newdata: Any) -> tuple[Floats, pd.Index]:
        if newdata is None:
            return self.padded(self.fitted)
        rows = self.rows(newdata)
        return self.predict_rows(rows.x, rows.offset), rows.index

    @property
    def fitted(self) -> Floats:
        """The predictions for the rows kept."""
        return self.predict_rows(self.frame.x, self.frame.offset)

    @property
    def residuals(self) -> tuple[Floats, str]:
        """The usual residuals of the rows kept, and what they are called."""
        return self.observed(self.frame.y) - self.fitted, "Residual"

    @property
    def response_variance(self) -> float:
        """The mean square of the one response about its mean; NaN without the rows."""
        if self.source.frame is None:
            return np.nan
        y = self.observed(self.frame.y)[:, 0]
        return float(np.cov(y[y == y], aweights=self.sample.weights[y == y], ddof=0))

    def merit(self, y: Floats, predicted: Floats, weights: Floats) -> Figures:
        """The figures of merit of complete rows, from their `observed` responses."""
        return ErrorMoments.of(y, predicted, weights).figures()

    def merit_without_rows(self) -> dict[str, Figures]:
        """The figures of "calibration" and "validation", as far as the fit's sums give them."""
        return {}

    def test_errors(self, testdata: Any) -> Floats:
        """The last of the `losses` for each new row (rows, responses); NaN if incomplete."""
        return (self.observed(self.design.response(testdata)) - self.predictions(testdata)[0]) ** 2

    def by_response(self, values: Floats, index: pd.Index | Sequence[str]) -> ByResponse:
        """Label a copy of (rows, responses): a Series for one response, else a DataFrame."""
        names = self.responses
        labels = index if isinstance(index, pd.Index) else pd.Index(index)
        if len(names) == 1:
            return pd.Series(values[:, 0], labels, name=names[0], copy=True)
        return pd.DataFrame(values, labels, names, copy=True)

    def per_response(self, values: Floats) -> ByResponse:
        """Label one number for each response: a float for one response, else a Series."""
        names = self.responses
        return float(values[0]) if len(names) == 1 else pd.Series(values, names, copy=True)

    def padded(self, values: Floats) -> tuple[Floats, pd.Index]:
        """Values for the rows kept, with NaN for the dropped ones under na_action="exclude"."""
        frame = self.frame
        if self.source.call.options.get("na_action") != "exclude":
            return values, frame.index
        padded = np.full((len(frame.selected), *values.shape[1:]), np.nan)
        padded[frame.kept] = values
        return padded, frame.selected

    def by_row(self, values: Floats) -> ByResponse:
        """Label (rows kept, responses) with the user's index."""
        return self.by_response(*self.padded(values))

    def by_response_and(self, values: Floats, rows: pd.Index, columns: pd.Index) -> pd.DataFrame:
        """Label (rows, responses, columns). Several responses add a level to the columns."""
        tables = {
            name: pd.DataFrame(values[:, j], rows, columns, copy=True)
            for j, name in enumerate(self.responses)
        }
        return pd.concat(tables, axis=1) if len(tables) > 1 else next(iter(tables.values()))

    # The path.

    @cached_property
    def values(self) -> dict[str, float]:
        """The tuning values at the current point."""
        if self.point.position is None:
            return dict(self.point.between)
        return {name: float(v[self.point.position]) for name, v in self.method.points.items()}

    @property
    def where(self) -> str:
        return ", ".join(f"{name} = {value:.6g}" for name, value in self.values.items())

    @property
    def has_path(self) -> bool:
        return bool(self.method.parameters)

    @property
    def tuning(self) -> dict[Parameter, float]:
        """All that tells how far the fit is tuned, for a comparison."""
        return {layout.parameter: layout.value for layout in self.layouts()}

    @cached_property
    def index(self) -> pd.Index:
        """The labels of the path's points."""
        points = self.method.points
        levels = {
            p.name: points[p.name].astype(int if p.whole else float) for p in self.method.parameters
        }
        if len(levels) > 1:
            return pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))
        return next((pd.Index(v, name=name) for name, v in levels.items()), pd.RangeIndex(1))

    def layouts(self) -> list[Layout]:
        """The ways to lay the path along an axis, the usual one first: cuts through this point."""
        points, layouts = self.method.points, []
        for parameter in sorted(self.method.parameters, key=lambda p: not p.whole) * self.has_path:
            name, fixed = parameter.name, np.ones(len(self.index), bool)
            for other in points.keys() - {name}:
                fixed &= points[other] == self.values[other]
            layouts.append(
                Layout(parameter, points[name], self.values[name], np.flatnonzero(fixed))
            )
        return layouts

    def moved(self, point: Point) -> Self:
        moved = replace(self, point=point)
        vars(moved)["cache"] = self.cache
        return moved

    @cached_property
    def cache(self) -> dict[Any, Any]:
        """What has been worked out from the rows, shared by every point of the path."""
        return {}

    def locate(self, where: Mapping[str, float]) -> Point:
        """The point of the grid with these values. Those not named stay as they are."""
        points = self.method.points
        matches = np.ones(len(self.index), bool)
        for name, value in {**self.values, **where}.items():
            grid = points[one_of("the keyword of at()", name, points)]
            if not isinstance(value, numbers.Real):
                raise PcrplsError(f"at() takes one number for {name}, not {value!r}.")
            here = np.isclose(grid, value, 1e-12, 0)
            if not here.any():
                raise PcrplsError(
                    f"{name}={value!r} is not on this fit's path, where {name} runs from "
                    f"{grid.min():g} to {grid.max():g}. Fit again with that value."
                )
            matches &= here
        return Point(int(matches.argmax()))

    def selection_rules(self) -> dict[str, Rule]:
        return {name: self.validation_rule(name) for name in ("min", "one-se")}

    def selected(self, rule: str, **settings: Any) -> Self:
        choose, reason = self.selection_rules()[rule]
        return self.moved(Point(choose(**settings), reason))

    def validation_rule(self, name: str) -> Rule:
        rule, reason = rules.RULES[name]

        def choose() -> int:
            return rule(self.validated(f"select({name!r})"), self.complexity_near_best())

        return choose, reason

    def best_with(self, name: str, value: float) -> Point:
        """The first point of least validation error, among those with this value of a parameter."""
        loss = self.validated("this choice").on_folds.loss
        loss = np.where(self.method.points[name] == value, loss, np.inf)
        return Point(rules.least(loss, np.arange(len(loss), dtype=float)), reason_at(name))

    def complexity_near_best(self) -> Floats:
        """Each point's complexity, but infinite where another parameter differs from the best's.

        Across a surface, less complex is not simpler: one factor at gamma = 0 is least squares.
        """
        points, complexity = self.method.points, self.method.complexity
        best, beside = rules.minimum(self.validated("select()"), complexity), complexity
        for values in points.values() if len(points) > 1 else ():
            if not np.array_equal(values, complexity):
                beside = np.where(values == values[best], beside, np.inf)
        return beside

    def method_here(self) -> tuple[Any, int]:
        """A method whose path holds the current point, and the point's position in it."""
        method, point = self.method, self.point
        if point.position is not None:
            return method, point.position
        return type(method)(**{name: (value,) for name, value in self.values.items()}), 0

    # The validation.

    def validated(self, wanted_by: str) -> FoldLoss:
        if self.validation is None:
            raise PcrplsError(
                f'{wanted_by} needs a validated fit. Fit again with validation="CV" or "LOO".'
            )
        return self.validation

    @property
    def held_out_losses(self) -> dict[str, FoldLoss]:
        return {self.losses[0].name: self.validated("this"), **self.more_losses}

    def cv_error(self) -> list[Floats]:
        """The last of the `losses` at this point, and its standard error, as far as known."""
        state, position = self, self.point.position
        if self.validation is None or (position is None and self.segments is None):
            return []
        if position is None:
            method, position = self.method_here()
            state = self.cross_validated(method)
        error = state.held_out_losses[self.losses[-1].name]
        return [error.mean[position], error.se[position]]

    def cross_validated(self, method: Any = None) -> Self:
        """The fit with its losses on its `segments`, or with those of another grid."""
        folds = self.folds()
        found = held_out_predictions(folds, method or self.method)
        state = self.scored_by(folds.sample, found)
        if method is None and found.size <= _MOST_CACHED:
            state.cache["held out"] = found
        return state

    def scored_by(self, sample: Sample, held_out: Floats) -> Self:
        """The fit with the losses of these held-out predictions of the sample."""
        assert self.segments is not None
        first, *more = (loss.by_fold(sample, held_out, self.segments) for loss in self.losses)
        names = [loss.name for loss in self.losses[1:]]
        return replace(self, validation=first, more_losses=dict(zip(names, more, strict=True)))

    @property
    def held_out(self) -> Floats:
        """Each row's prediction (rows, points, outputs) by the fold that left it out."""
        if "held out" not in self.cache:
            self.cache["held out"] = held_out_predictions(self.folds(), self.method)
        return np.asarray(self.cache["held out"])

    @property
    def held_out_here(self) -> Floats:
        """The same at the current point, (rows, outputs)."""
        if self.point.position is not None:
            return self.held_out[:, self.point.position]
        return held_out_predictions(self.folds(), self.method_here()[0])[:, 0]

    def folds(self, segments: Segments | None = None) -> Folds:
        """The validation's folds again, or other ones, for what is computed only when asked for."""
        frame, segments = self.source.frame, segments or self.segments
        if frame is None or segments is None:
            raise PcrplsError(
                "this needs the training rows and their folds, and the fit does not hold them: "
                "it was saved without them, or made from partitioned data."
            )
        return folds_of(frame, self.sample, self.scaling, segments)

    def few_folds(self, most: int) -> Folds:
        """The validation's segments, joined into `most` at most; without any, random ones."""
        frame, segments = self.source.frame, self.segments
        if frame is None:
            return self.folds()
        if self.nobs < 2:
            raise PcrplsError("this needs validation, and validation needs at least 2 rows.")
        if segments is None:
            segments = Segments(RRandom(1).sample(len(frame.y)), np.arange(len(frame.y) + 1))
        return self.folds(joined(segments, most, self.sample.weights))

    # Permutations.

    @property
    def held_out_score(self) -> float:
        """What `score_name` names, at this point. It is NaN for a constant response."""
        sample = self.sample
        y, weights = self.observed(sample.y)[:, 0], self.losses[-1].weights(sample)
        variance = np.cov(y[weights > 0], aweights=weights[weights > 0], ddof=0)
        return float(1 - self.cv_error()[0][0] / (variance or np.nan))

    @property
    def response_columns(self) -> Floats:
        """The response (rows, any), followed by all that `with_response_of` moves with it."""
        parts = self.frame.y, self.frame.offset, self.frame.weights
        return np.column_stack([part for part in parts if part is not None])

    def with_response_of(self, rows: Ints) -> Self:
        """The validation in the same folds, once each row has the response of one of `rows`."""
        source = replace(self.source, frame=self.frame.with_response_of(rows))
        return replace(self, source=source).cross_validated()

    def quick_shuffles(self, orders: Ints) -> ShuffledErrors | None:
        """The errors of many orders (shuffles, rows) of the response, if they can share work."""
        return None


def folds_of(
    frame: ModelFrame, sample: Sample, scaling: Scaling, segments: Segments, shortcuts: bool = True
) -> Folds:
    relearn = frame.relearned if frame.design.relearns else None
    return Folds(sample, scaling, segments, relearn, shortcuts)
