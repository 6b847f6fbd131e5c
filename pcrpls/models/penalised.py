"""The steps that `ridge` and `lasso` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, NamedTuple, TypeVar

from pcrpls.errors import PcrplsError, one_of, quoted
from pcrpls.methods.penalised.base import PenalisedSolver
from pcrpls.models.linear import LinearModel, data_notes
from pcrpls.models.options import FitOptions, Shuffle, ValidationPlan
from pcrpls.results.penalised import PenalisedResults, tuning_values

Fitted = TypeVar("Fitted", bound=PenalisedResults)

CONVENTION = """\
convention : {"textbook", "glmnet"}
    "glmnet" takes and reports lam as R's glmnet does, with its grid and the folds of cv.glmnet."""


class Convention(NamedTuple):
    """What lam means, how it is validated unless the call says, and how folds are drawn."""

    solver: type[PenalisedSolver]
    validation: str
    shuffle: Shuffle
    several_responses: bool = False


class PenalisedModel(LinearModel):
    """A path over lam, which may also be given by the method's other measure of extent."""

    _scales_by_default = True
    _conventions: ClassVar[Mapping[str, Convention]]

    def _fit(
        self, results: type[Fitted], lam: object, extent: object, name: str, options: FitOptions
    ) -> Fitted:
        name = one_of("convention", name, self._conventions)
        convention = self._conventions[name]
        if lam is not None and extent is not None:
            raise PcrplsError(f"give lam or {results._extent}, not both: each sets the other.")
        keyword, given = ("lam", lam) if extent is None else (results._extent, extent)
        values = None if given is None else tuning_values(keyword, given)
        one_value = values is not None and len(values) == 1

        default = None if one_value else convention.validation
        own = {"lam": lam, results._extent: extent}
        training = self._training(
            {**own, "convention": None if name == "textbook" else name},
            options,
            ValidationPlan.of(options, default, convention.shuffle),
        )
        responses = training.source.design.responses
        if len(responses) > 1 and not convention.several_responses:
            raise PcrplsError(
                f"convention={name!r} takes one response, and the formula gives "
                f"{len(responses)}: {quoted(responses)}. Fit each of them alone."
            )

        notes = data_notes(training)
        if values is None:
            solver = convention.solver.on_default_grid(training.problem)
        elif extent is None:
            solver = convention.solver(tuple(values.tolist()))
        else:
            solver = convention.solver.by_extent(training.problem, values)
        fit = results(training.fit(solver, notes))
        if values is not None and one_value:
            return fit._standing_at(fit._locate({keyword: float(values[0])}))
        return fit.select("min")
