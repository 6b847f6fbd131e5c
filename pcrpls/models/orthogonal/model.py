"""`opls`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar, Unpack

import numpy as np

from pcrpls.errors import PcrplsError, quoted, whole_number
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.interpreter import Interpreter
from pcrpls.methods.classes.plsda import OrthogonalDiscriminant
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.classes.fitting import ClassTraining, plan_unless_declined
from pcrpls.models.components.model import ComponentCount, fit_components
from pcrpls.models.components.state import PLSState
from pcrpls.models.options import (
    SCALE_PARAMETER,
    VALIDATION_PARAMETERS,
    CentredOptions,
    ValidationPlan,
)
from pcrpls.models.orthogonal.results import OPLSDAResults, OPLSResults
from pcrpls.models.orthogonal.state import OPLSDAState, OPLSState
from pcrpls.models.request import Request
from pcrpls.models.training import Training, noted
from pcrpls.results.state import Point, State

AnyState = TypeVar("AnyState", bound=State)

_USUAL_END = 9
_HINTS = dict.fromkeys(["ncomp", "max_ncomp"], "Give northo, which is one less than ncomp.")


def _has_labels(frame: ModelFrame) -> bool:
    """Whether the response is text, categories, or True and False."""
    design, outcome = frame.design, frame.design.outcome
    assert outcome is not None
    if outcome.contrast is not None:
        return True
    interpreter = Interpreter(design.scope(frame.table))
    return interpreter.column(outcome.expression, outcome.label)[0].kind == "logical"


def _count(training: Training, northo: int | None) -> ComponentCount:
    """The components of PLS. As a greatest number, they end at the rank without a word."""
    x = training.sample.x[training.sample.weights > 0]
    if not np.ptp(x, axis=0).any():
        raise PcrplsError("opls needs a predictor that varies, and every column is constant.")
    end = min(_USUAL_END, max(training.fewest_rows - 3, 0)) if northo is None else northo
    return ComponentCount(end + 1, to_choose=True)


def _placed(state: AnyState, northo: int | None) -> AnyState:
    end = len(state.index) - 1
    if northo is not None:
        return replace(state, notes=(*state.notes, *_shortfall(northo, end)), point=Point(end))
    at_end = state.moved(Point(end, "the end of the path"))
    return at_end if state.validation is None else state.selected("min")


def _shortfall(northo: int, end: int) -> list[str]:
    note = f"northo={northo} needs more than the rank of X, so the path ends at {end}."
    return noted(note * (end < northo))


def _of_a_number(request: Request, plan: ValidationPlan | None, northo: int | None) -> OPLSResults:
    training = request.training(plan, center=True, several_responses=False)
    pls = fit_components(PLSState, training, PLSSolver, _count(training, northo))
    return OPLSResults(_placed(OPLSState.of_pls(pls, Point()), northo))


def _of_classes(request: Request, plan: ValidationPlan | None, northo: int | None) -> OPLSDAResults:
    source = request.source(plan, response="classes")
    if len(classes := source.design.classes or ()) > 2:
        raise PcrplsError(
            f"opls takes two classes, and {source.design.responses[0]!r} has {len(classes)}: "
            f"{quoted(classes)}. Choose two with subset, or use plsda."
        )
    training = ClassTraining.of(request, source, plan)
    method, count = OrthogonalDiscriminant(0, 2, "max"), _count(training.regression, northo)
    return OPLSDAResults(_placed(training.fit(OPLSDAState, method, count), northo))


@model(_HINTS, scale=SCALE_PARAMETER, validation=VALIDATION_PARAMETERS)
def opls(
    formula: str, data: Any, *, northo: int | None = None, **options: Unpack[CentredOptions]
) -> OPLSResults | OPLSDAResults:
    """Split the predictors into one component that predicts and others orthogonal to the response.

    The response is one number, or two classes given as text, categories, or True and False. The
    predictions are those of PLS with one component more than `northo`. The fit is validated in 10
    segments, unless another kind or ``validation="none"`` is asked for.

    Parameters
    ----------
    {data}
    northo : int, optional
        The number of orthogonal components, where the path ends and the fit stands. By default it
        runs to 9, and the fit stands at the least squared error, or for classes balanced error.
    {scale}
    {validation}

    Returns
    -------
    OPLSResults or OPLSDAResults

    References
    ----------
    Trygg and Wold (2002), Orthogonal projections to latent structures, Journal of Chemometrics 16.

    Examples
    --------
    >>> from pcrpls import datasets, opls
    >>> fit = opls("octane ~ NIR", datasets.load("gasoline")[:50], northo=1, validation="LOO")
    >>> round(fit.r2y, 4), round(float(fit.cv.rmsep[1]), 4)
    (0.9685, 0.2966)
    """
    request = Request("opls", formula, data, options, northo=northo)
    request.check_in_memory("opls")
    northo = None if northo is None else whole_number("northo", northo)
    plan = plan_unless_declined(request)
    frame = request.source(plan, response="binomial").frame
    assert frame is not None
    return (_of_classes if _has_labels(frame) else _of_a_number)(request, plan, northo)


class OPLS(Model):
    """Orthogonal partial least squares, in statsmodels' form. See `opls`.

    Examples
    --------
    >>> from pcrpls import OPLS, datasets
    >>> OPLS("octane ~ NIR", datasets.load("gasoline")).fit(northo=2).orthogonal_scores.shape
    (60, 2)
    """

    fit = fit_method(opls)
