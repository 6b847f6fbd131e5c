"""`plsda`."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcrpls.errors import PcrplsError, one_of, quoted
from pcrpls.methods.classes.plsda import DiscriminantPLS
from pcrpls.methods.classes.rules import CLASS_RULES
from pcrpls.models.base import Model, fit_method, model
from pcrpls.models.classes.fitting import ClassTraining, plan_unless_declined
from pcrpls.models.classes.results import PLSDAResults
from pcrpls.models.classes.state import PLSDAState
from pcrpls.models.components.model import MAX_NCOMP_PARAMETER, ComponentCount
from pcrpls.models.options import SCALE_PARAMETER, VALIDATION_PARAMETERS, CentredOptions
from pcrpls.models.request import Request
from pcrpls.results.state import Point

# Unless told, a path has this many components, or so many for each class if that is more.
_USUAL_END, _FOR_EACH_CLASS = 20, 3


def _prior(given: Any, classes: Sequence[object]) -> tuple[float, ...]:
    """The probabilities in the order of the classes."""
    names = list(map(str, classes))
    if isinstance(given, Mapping | pd.Series):
        by_name = {str(name): share for name, share in given.items()}
        if sorted(by_name) != sorted(names):
            raise PcrplsError(
                f"prior must name the classes {quoted(names)}, not {quoted(by_name)}."
            )
        given = [by_name[name] for name in names]
    shares = np.atleast_1d(np.asarray(given, object)).tolist()
    if len(shares) != len(names):
        raise PcrplsError(
            f"prior needs a probability for each of the classes {quoted(names)}, and has "
            f"{len(shares)}."
        )
    if (
        not all(isinstance(v, numbers.Real) and float(v) > 0 for v in shares)
        or abs(sum(shares) - 1) > 1e-5
    ):
        raise PcrplsError(f"prior must be positive numbers that sum to 1, not {shares}.")
    return tuple(map(float, shares))


@model(max_ncomp=MAX_NCOMP_PARAMETER, scale=SCALE_PARAMETER, validation=VALIDATION_PARAMETERS)
def plsda(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    max_ncomp: int | None = None,
    rule: str = "lda",
    prior: ArrayLike | Mapping[Any, float] | None = None,
    **options: Unpack[CentredOptions],
) -> PLSDAResults:
    """Classify rows by their scores in a PLS regression of the classes' indicators.

    The response may be text, categories, True and False, or whole numbers. The fit is validated
    in 10 segments that are stratified by class, unless another kind or ``validation="none"`` is
    asked for. Every fold learns the rule again.

    Parameters
    ----------
    {data}
    ncomp : int, optional
        Where the path ends and the fit stands. By default it runs to 20 components, or to 3 for
        each class if that is more, and the fit stands at the least balanced error.
    {max_ncomp}
    rule : {"lda", "max", "centroid"}
        Linear discriminant analysis of the scores, the greatest predicted indicator, or the
        nearest of the classes' mean scores.
    prior : list or dict, optional
        For "lda", the probability of each class, in their order. A dict gives them by name. By
        default, their shares of the training rows.
    {scale}
    {validation}

    Returns
    -------
    PLSDAResults

    Examples
    --------
    >>> from pcrpls import datasets, plsda
    >>> oils = datasets.load("mayonnaise")
    >>> fit = plsda("oil.type ~ NIR", oils[oils["train"]], ncomp=10, replicates=3)
    >>> float(fit.performance(oils[~oils["train"]]).loc["test", "error"])
    0.0
    """
    rule, asked = one_of("rule", rule, CLASS_RULES), ComponentCount.of(ncomp, max_ncomp)
    if prior is not None and rule != "lda":
        raise PcrplsError(f'the rule {rule!r} takes no prior. Use rule="lda" with one.')
    own = {"ncomp": ncomp, "max_ncomp": max_ncomp, "rule": None if rule == "lda" else rule}
    request = Request("plsda", formula, data, options, **own)
    request.check_in_memory("plsda")
    plan = request.plan("CV") if asked.to_choose else plan_unless_declined(request)
    source = request.source(plan, response="classes")
    classes = source.design.classes or ()
    shares = request.own["prior"] = None if prior is None else _prior(prior, classes)
    training = ClassTraining.of(request, replace(source, call=request.call), plan)
    if asked.end is None:
        # Beyond this, the smallest fold has no spread left within its classes.
        most = max(training.regression.fewest_rows - len(classes), 1)
        usual = max(_USUAL_END, _FOR_EACH_CLASS * len(classes))
        asked = ComponentCount(min(usual, most), to_choose=True)
    state = training.fit(PLSDAState, DiscriminantPLS(0, len(classes), rule, shares), asked)
    if asked.is_fixed or plan is None:
        reason = "as asked" if asked.is_fixed else "the end of the path"
        return PLSDAResults(state.moved(Point(state.classifier.ncomp, reason)))
    return PLSDAResults(state.selected("min"))


class PLSDA(Model):
    """PLS discriminant analysis, in statsmodels' form. See `plsda`.

    Examples
    --------
    >>> from pcrpls import PLSDA, datasets
    >>> PLSDA("oil.type ~ NIR", datasets.load("mayonnaise")).fit(ncomp=5).classes
    [1, 2, 3, 4, 5, 6]
    """

    fit = fit_method(plsda)
