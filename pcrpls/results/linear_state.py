"""The state of a linear fit: a path of coefficients, found by a solver."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pcrpls.arrays import Floats, Ints, column_squares, divide_or_zero
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError, one_of, quoted, significance_level, warn, whole_number
from pcrpls.formula.design import NewRows
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.model_matrix import INTERCEPT
from pcrpls.formula.source import Source
from pcrpls.linalg.leverage import Leverage
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Sample
from pcrpls.methods.components.base import IterativeSolver
from pcrpls.methods.solver import Solver
from pcrpls.resampling import rules
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.permutation import ShuffledErrors, shuffled_errors
from pcrpls.resampling.randomization import p_values
from pcrpls.resampling.rrandom import RRandom, stream
from pcrpls.resampling.rules import least
from pcrpls.resampling.segments import Segments
from pcrpls.resampling.together import WholeFit
from pcrpls.resampling.validation import Validation
from pcrpls.results.collinearity import Collinearity
from pcrpls.results.criteria import CRITERION_RULES, Criteria, Freedom
from pcrpls.results.merit import ErrorMoments, Figures
from pcrpls.results.state import ByResponse, Point, Rule, State
from pcrpls.results.transfer import Transfer, correction_of, mapped_rows

NOT_KEPT = (
    "intervals at this point need the training rows, and the fit does not hold them. Save it "
    "standing at this point, or with its rows. For partitioned data, fit with "
    'validation="CV", and stand at a point of the path.'
)
# A response's part along a direction is rounding if it is below this share of its length.
_NO_PART = 1e-13


def sample_of(frame: ModelFrame, extra: Floats | None = None) -> Sample:
    y = frame.y if frame.offset is None else frame.y - frame.offset[:, None]
    return Sample(frame.x, y, np.ones(len(y)) if frame.weights is None else frame.weights, extra)


@dataclass(frozen=True, eq=False)
class IntervalCache:
    """What is otherwise worked out from the training rows, kept by a fit that gives them up.

    At the points whose tuning `values` (points, parameters) are listed, `noise` (points,
    responses) and `noise_df` give the intervals, and `distances` (points, 2, 2) the mean and
    variance of Q on training and on held-out rows. `leverage` belongs to the first of those
    points, and is kept if the path cannot give it.
    """

    values: Floats
    noise: Floats
    noise_df: Floats
    leverage: Leverage | None = None
    distances: Floats | None = None
    freedom: Freedom | None = None

    def find(self, values: Mapping[str, float]) -> int | None:
        """Which of the listed points this is."""
        matches = (self.values == list(values.values())).all(axis=1)
        return int(matches.argmax()) if matches.any() else None


@dataclass(frozen=True, eq=False)
class LinearState(State):
    """All that a linear fit knows.

    `rss` (points, responses) uses weights of mean 1, and `x_ss` is the total sum of squares of the
    centred and scaled X. `problem` and `extra` (see `Sample`) grow with the rows, and prediction
    needs neither. A fit that had no use for a `problem` holds none, and `known_problem` makes it
    from the rows when a question needs it. `transfers` act on new rows, which come from another
    instrument than the training rows.
    """

    # Whether rows with missing cells are fitted and predicted, with those cells at their means.
    takes_missing: ClassVar[bool] = False
    # Whether the points have degrees of freedom, so that criteria can choose among them.
    has_criteria: ClassVar[bool] = False

    solver: Solver
    path: CoefPath
    rss: Floats
    x_sd: Floats
    y_sd: Floats
    x_ss: float
    _: KW_ONLY
    validation: Validation | None = None
    problem: Problem | None = None
    extra: Floats | None = None
    retained: IntervalCache | None = None
    transfers: tuple[Transfer, ...] = ()

    @classmethod
    def of(cls, source: Source, solver: Solver, problem: Problem, **parts: Any) -> Self:
        """Solve on all rows, and stand at the end of the path."""
        path, x_ss = solver.solve(problem), float(problem.norms @ problem.norms)
        found = solver.finish(problem, path), problem.rss(path), problem.x_sd, problem.y_sd, x_ss
        whole = WholeFit(*found, problem.constant)
        return cls.of_fit(source, solver, whole, scaling=problem.scaling, problem=problem, **parts)

    @classmethod
    def of_fit(cls, source: Source, solver: Solver, fit: WholeFit, **parts: Any) -> Self:
        end = Point(len(fit.path) - 1, "the end of the path")
        found = fit.path, fit.rss, fit.x_sd, fit.y_sd, fit.x_ss
        return cls(source, solver, *found, point=end, **parts)

    @property
    def method(self) -> Solver:
        return self.solver

    @property
    def sample(self) -> Sample:
        return sample_of(self.frame, self.extra)

    @property
    def has_problem(self) -> bool:
        """Whether `known_problem` is at hand, or can be made."""
        can_reduce = self.source.frame is not None and not self.solver.needs_rows
        return self.problem is not None or can_reduce

    @property
    def known_problem(self) -> Problem:
        if not self.has_problem:
            raise PcrplsError("this needs the training data, and the fit was saved without it.")
        if self.problem is None and "problem" not in self.cache:
            self.cache["problem"] = Problem.of(self.sample, self.scaling)
        problem: Problem = self.problem or self.cache["problem"]
        return problem

    @property
    def may_use_all_of_x(self) -> bool:
        """False if it is plain, without finding the rank, that the fit leaves a direction out."""
        return True

    def without_rows(self) -> Self:
        return replace(super().without_rows(), problem=None, extra=None)

    # The current point.

    @cached_property
    def here(self) -> CoefPath:
        """The path cut down to the current point."""
        return self.path.at(self.point.position or 0)

    @property
    def rss_here(self) -> Floats:
        return np.asarray(self.rss[self.point.position or 0])

    @property
    def df_model(self) -> float:
        """Unless the method knows better, each slope that is not 0 takes a degree of freedom."""
        return min(int(self.here.coef[0].any(axis=1).sum()), self.nobs - self.scaling.center)

    @property
    def has_intercept(self) -> bool:
        return self.design.intercept or self.scaling.center or bool(self.transfers)

    @property
    def param_names(self) -> list[str]:
        return [INTERCEPT] * self.has_intercept + list(self.design.columns)

    @property
    def estimates(self) -> Floats:
        return np.asarray(self.with_intercept(self.here)[0])

    def with_intercept(self, path: CoefPath) -> Floats:
        if not self.has_intercept:
            return path.coef
        intercept, coef = path.intercept, path.coef
        if self.transfers:
            correction = correction_of(self.transfers, path)
            intercept, coef = correction(intercept), correction.slope[:, None] * coef
        return np.concatenate([intercept[:, None], coef], axis=1)

    def unit_lengths(self, units: str) -> Floats:
        scaled = one_of("units", units, ["data", "scaled"]) == "scaled"
        if scaled and np.isnan(self.x_sd).any():
            raise PcrplsError(
                "the fit does not know the columns' standard deviations. In R, fit with model=TRUE."
            )
        return self.x_sd if scaled else np.ones_like(self.x_sd)

    @property
    def x_scale(self) -> Floats:
        return self.scaling.divisors(self.x_sd)

    @property
    def knows_spreads(self) -> bool:
        """A model from R that came without its rows may not tell its columns' sds."""
        return not np.isnan(self.x_sd).any()

    def slopes(self, units: str) -> Floats:
        return self.estimates[self.has_intercept :] * self.unit_lengths(units)[:, None]

    @property
    def tss(self) -> Floats:
        """The sum of squares of each response about its mean."""
        return self.y_sd**2 * (self.nobs - 1)

    @property
    def null_rss(self) -> Floats:
        """What R-squared measures the fit against."""
        return self.tss

    def explained(self, rss: Floats) -> Floats:
        share = divide_or_zero(self.null_rss - rss, self.null_rss)
        # The fit of the mean alone explains nothing, whatever the rounding of the two sums.
        return np.where(np.abs(share) < 1e-14, 0, share)

    def collinearity(self) -> Collinearity:
        center = self.scaling.center
        if self.source.frame is not None:
            return Collinearity.of_rows(self.usable(self.frame.x), self.sample.weights, center)
        problem = self.known_problem
        return Collinearity(problem.x, problem.raw_norms, problem.max_rank)

    def estimates_on(self, sample: Sample) -> tuple[Floats, str]:
        solver, position = self.method_here()
        return self.with_intercept(solver.fit(sample, self.scaling).at(position))[0], ""

    def glance_values(self) -> dict[str, Any]:
        return {"r.squared": self.explained(self.rss_here)}

    def shrinkage(self, d: Floats) -> Floats:
        """The share of least squares kept along directions whose singular values are `d`."""
        problem = self.known_problem
        u, _, vt = problem.svd
        whole = u.T @ problem.y
        kept = d[:, None] * (vt @ (self.here.coef[0] * problem.x_scale[:, None]))
        defined = np.abs(whole) > _NO_PART * np.sqrt(column_squares(problem.y))
        factors: Floats = kept / np.where(defined, whole, np.nan)
        return factors

    def shrinkage_factors(self) -> ByResponse:
        d = self.known_problem.svd.d
        directions = pd.RangeIndex(1, len(d) + 1, name="direction")
        shape = len(d), len(self.responses)
        factors = np.broadcast_to(self.shrinkage(d), shape)
        undefined = np.flatnonzero(np.isnan(factors).any(axis=1))
        if len(undefined):
            warn(
                f"Least squares is 0 along principal direction {quoted(undefined + 1)}, "
                "so the shrinkage factor there is NaN."
            )
        return self.by_response(factors, directions)

    # Prediction.

    def usable(self, x: Floats, new: bool = False) -> Floats:
        """Rows as the slopes take them. A new row of which nothing is known gets no prediction."""
        if not self.takes_missing:
            return x
        missing = np.isnan(x)
        return np.where(missing & ~(new & missing.all(axis=1, keepdims=True)), self.here.x_mean, x)

    def rows(self, newdata: Any) -> NewRows:
        if newdata is None or not self.transfers:
            return super().rows(newdata)
        return mapped_rows(self.design, self.transfers, as_table(newdata))

    def predict_rows(self, x: Floats, offset: Floats | None) -> Floats:
        return self._predict_new(self.here, self.usable(x, new=True), offset)[:, 0]

    # The rows are `usable`, so no subclass of the path may fill a cell that is still missing.
    def _predict_new(self, path: CoefPath, x: Floats, offset: Floats | None) -> Floats:
        if not self.transfers:
            return CoefPath.predict(path, x, offset)
        corrected = correction_of(self.transfers, path)(CoefPath.predict(path, x))
        return corrected if offset is None else corrected + offset[:, None, None]

    def transfer_errors(self) -> tuple[Floats, Floats]:
        """The errors of the last transfer's standards: before it, and left out of it."""
        *earlier, last = self.transfers
        return last.errors(self.here, correction_of(earlier, self.here))

    def check_as_fitted(self, wanted_by: str) -> None:
        if self.transfers:
            raise PcrplsError(
                f"{wanted_by} would lose this fit's transfer to another instrument. Use it on "
                "the fit from before the transfer. save() keeps the transfer."
            )

    @property
    def fitted(self) -> Floats:
        return CoefPath.predict(self.here, self.usable(self.frame.x), self.frame.offset)[:, 0]

    def rows_to_predict(self, newdata: Any) -> tuple[Floats, Floats, pd.Index]:
        if newdata is None:
            x, index = self.padded(self.usable(self.frame.x))
            return x, self.padded(self.fitted)[0], index
        rows = self.rows(newdata)
        x = self.usable(rows.x, new=True)
        return x, self._predict_new(self.here, x, rows.offset)[:, 0], rows.index

    def tested(self, testdata: Any) -> tuple[Floats, Floats]:
        """The errors (rows, points, responses) and the responses, on the complete rows."""
        rows, y = self.rows(testdata), self.design.response(testdata)
        errors = y[:, None] - self._predict_new(
            self.path, self.usable(rows.x, new=True), rows.offset
        )
        complete = ~np.isnan(errors).any(axis=(1, 2))
        if not complete.any():
            raise PcrplsError("the test data has no row with the response and every predictor.")
        return errors[complete], y[complete]

    def leverage_in(self, path: CoefPath, problem: Problem | None) -> Leverage:
        """The leverage under the current point of this fit, or of one of its folds."""
        if problem is None:
            raise PcrplsError(NOT_KEPT)
        return Leverage.of_slopes(problem, np.nan_to_num(path.coef[0]))

    @cached_property
    def leverage(self) -> Leverage:
        retained = self.retained
        if retained and retained.leverage and retained.find(self.values) == 0:
            return retained.leverage
        return self.leverage_in(self.here, self.problem)

    @property
    def mean_leverage(self) -> float | None:
        """That of the training rows, if it can be known."""
        if (problem := self.problem) is None:
            return None
        columns, root = self.leverage.columns, self.leverage.root
        trace = ((problem.x[:, columns] @ (root * problem.x_scale[columns, None])) ** 2).sum()
        return float(self.leverage.at_mean + trace / self.nobs)

    # Validation, and the choice of a point.

    def validated(self, wanted_by: str) -> Validation:
        super().validated(wanted_by)
        assert self.validation is not None
        return self.validation

    def folds(self, segments: Segments | None = None) -> Folds:
        return replace(super().folds(segments), shortcuts=not self.solver.needs_rows)

    def cross_validated(self, method: Any = None) -> Self:
        rss = self.rss if method is None else self.rss_here[None]
        return replace(self, validation=self.folds().validate(method or self.solver, rss))

    @property
    def held_out_residuals(self) -> Floats:
        """Each row's validation error (rows, points, responses)."""
        if "residuals" not in self.cache:
            self.cache["residuals"] = self.folds().residuals(self.solver)
        return np.asarray(self.cache["residuals"])

    @property
    def held_out(self) -> Floats:
        residuals = self.held_out_residuals
        return self.frame.y[:, None] - residuals

    @property
    def held_out_here(self) -> Floats:
        if self.point.position is not None:
            return self.frame.y - self.held_out_residuals[:, self.point.position]
        return self.frame.y - self.folds().residuals(self.method_here()[0])[:, 0]

    @property
    def held_out_score(self) -> float:
        """Several responses have the mean of their own."""
        variance = self.validated("this").y_variance
        varies = variance > 0
        return (
            float(np.mean(1 - self.cv_error()[0][varies] / variance[varies]))
            if varies.any()
            else np.nan
        )

    @property
    def response_columns(self) -> Floats:
        moves = self.solver.extra_is_response and self.extra is not None
        return np.column_stack([super().response_columns, *[np.asarray(self.extra)] * moves])

    def with_response_of(self, rows: Ints) -> Self:
        frame, extra = self.frame.with_response_of(rows), self.extra
        if extra is not None and self.solver.extra_is_response:
            extra = extra[rows]
        problem = self.solver.problem_of(sample_of(frame, extra), self.scaling)
        parts = {"extra": extra, "segments": self.segments, "scheme": self.scheme}
        source = replace(self.source, frame=frame)
        return self.of(source, self.solver, problem, **parts).cross_validated()

    def quick_shuffles(self, orders: Ints) -> ShuffledErrors | None:
        solver = self.solver
        if not (isinstance(solver, IterativeSolver) and solver.iterates(len(self.responses))):
            return None
        return shuffled_errors(self.folds(), solver, orders)

    def merit_without_rows(self) -> dict[str, Figures]:
        n, unknown = self.nobs, np.full(len(self.y_sd), np.nan)
        # The sums are of the response less its offset, which has another spread.
        variance = unknown if self.design.offsets else self.tss / n
        bias, covariance = np.zeros_like(unknown) if self.scaling.center else unknown, unknown
        if (problem := self.problem) and self.scaling.center and not self.solver.needs_rows:
            fitted = problem.x @ (self.here.coef[0] * problem.x_scale[:, None])
            covariance = (problem.y * fitted).sum(axis=0) / n
        sets = {"calibration": ErrorMoments(n, bias, self.rss_here / n, variance, covariance)}
        if (held := self.validation) and (k := self.point.position) is not None:
            sets["validation"] = ErrorMoments(n, held.bias[k], held.msep[k], variance, unknown)
        return {name: moments.figures() for name, moments in sets.items()}

    @property
    def freedom(self) -> Freedom:
        """Only for a fit that `has_criteria`."""
        raise NotImplementedError

    @property
    def criteria(self) -> Criteria:
        freedom = self.freedom
        return Criteria(self.rss, freedom.df, freedom.baseline, self.nobs, self.scaling.center)

    def criteria_columns(self) -> dict[str, Floats]:
        criteria, weight = self.criteria, self.source.mean_weight
        return {
            "df": criteria.df[:, None],
            "rss": criteria.rss * weight,
            "rsquared": self.explained(criteria.rss),
            **{name: getattr(criteria, name) for name in CRITERION_RULES},
        }

    def selection_rules(self) -> dict[str, Rule]:
        known = {name: self.validation_rule(name) for name in rules.RULES}
        if self.has_criteria:
            known |= {
                name: (partial(self.best_by, name), why) for name, why in CRITERION_RULES.items()
            }
        return known | {"randomization": (self._by_randomization, "randomization test")}

    def best_by(self, name: str) -> int:
        loss = self.criteria.loss(name)
        if np.isnan(loss).all():
            raise PcrplsError(
                f"{name!r} is not defined here: {self.nobs} rows leave least squares no degrees of "
                'freedom to estimate the error variance. Choose by validation="CV" instead.'
            )
        return least(np.where(np.isnan(loss), np.inf, loss), self.solver.complexity)

    def _by_randomization(
        self, nperm: int = 999, alpha: float = 0.01, seed: int | RRandom = 1
    ) -> int:
        """The simplest fit whose errors are not significantly larger than those of the best."""
        validation = self.validated("select('randomization')")
        nperm, alpha = whole_number("nperm", nperm, least=1), significance_level(alpha)
        best = rules.minimum_in_r(validation, self.solver.complexity)
        complexity, weights = self.complexity_near_best(), self.folds().sample.weights
        rivals = np.argsort(complexity, kind="stable")[: (complexity < complexity[best]).sum()]
        squares = validation.pooled(self.held_out_residuals**2)
        excess = weights[:, None] * (squares[:, rivals] - squares[:, [best]])
        if self.segments is not None and (sets := self.segments.replicates) is not None:
            by_unit = sets.totals(excess)[sets.totals(weights) > 0]
        else:
            by_unit = excess[weights > 0]
        as_good = rivals[p_values(by_unit, nperm, stream(seed)) > alpha]
        return int(as_good[0]) if len(as_good) else best
