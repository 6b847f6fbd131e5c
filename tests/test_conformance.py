"""Every model is found, and is a whole citizen. So is a new one that has only its own code."""

import inspect
import warnings
from dataclasses import dataclass
from typing import Any, Unpack, get_type_hints

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

import pcrpls
from pcrpls import registry
from pcrpls.io.archive.document import all_schemas
from pcrpls.methods.solver import Parameter, Solver
from pcrpls.models.base import model
from pcrpls.models.options import FIT_PARAMETERS, Options
from pcrpls.models.request import Request
from pcrpls.results.base import Results, state_of
from pcrpls.results.linear import LinearResults
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import State
from tests import conformance
from tests.conformance import CHECKS, fitted, table
from tests.io.archive.test_schema import RECORDS


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("name", registry.all_models())
def test_each_model(name, check, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        CHECKS[check](registry.MODELS[name], tmp_path)


def unregistered():
    """The public functions that take a formula and return a fit, but are not known as models."""
    public = [f for name in pcrpls.__all__ if inspect.isfunction(f := getattr(pcrpls, name))]
    takes_formula = [f for f in public if "formula" in f.__annotations__]
    kinds = {f: get_type_hints(f, localns={"Axes": Axes}).get("return") for f in takes_formula}
    models = {f for f, kind in kinds.items() if inspect.isclass(kind) and issubclass(kind, Results)}
    return {f.__name__ for f in models - set(registry.all_models().values())}


def test_no_model_is_left_out(monkeypatch):
    assert unregistered() == set()
    assert all(getattr(pcrpls, name) is found for name, found in registry.all_models().items())
    monkeypatch.delitem(registry.MODELS, "lasso")
    assert unregistered() == {"lasso"}


def descendants(kind):
    found = [kind]
    for parent in found:
        found += parent.__subclasses__()
    return {c for c in found if c.__module__.startswith("pcrpls") and not inspect.isabstract(c)}


def test_every_solver_and_kind_of_fit_has_a_place_in_the_archive():
    assert descendants(Solver) - {record.kind for record in RECORDS} == set()
    named = {state for state in descendants(State) if "title" in vars(state)}
    assert named == {schema.state for schema in all_schemas().values()}


# A new method, with a new tuning parameter.


@dataclass(frozen=True)
class ThresholdSolver(Solver):
    cut: tuple[float, ...]

    parameters = (Parameter("cut", "Least slope kept"),)

    @property
    def points(self):
        return {"cut": np.array(self.cut)}

    def solve(self, problem):
        slopes = np.linalg.lstsq(problem.x, problem.y)[0]
        return problem.in_data_units(np.array([slopes * (abs(slopes) > c) for c in self.cut]))


class ThresholdState(LinearState):
    title = "Thresholded least squares"
    solver: ThresholdSolver


class ThresholdResults(LinearResults[ThresholdState]):
    pass


def threshold(
    formula: str, data: Any, *, cut: ArrayLike = (2, 0.3, 0), **options: Unpack[Options]
) -> ThresholdResults:
    """Fit by least squares, and set the small slopes to 0.

    Parameters
    ----------
    {data}
    cut : float or list
        The least size of a slope that is kept.
    {fit}

    Examples
    --------
    >>> threshold("y ~ x1", table(), cut=0).nobs
    48
    """
    request = Request("threshold", formula, data, options, cut=cut)
    solver = ThresholdSolver(tuple(np.ravel(cut).astype(float).tolist()))
    state = request.training(request.plan("CV")).fit(ThresholdState, solver)
    return ThresholdResults(state.selected("min"))


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(conformance, "NOT_IN_R", {"threshold"})
    yield model(fit=FIT_PARAMETERS)(threshold)
    del registry.MODELS["threshold"]


@pytest.mark.parametrize("check", [name for name in CHECKS if name != "class_form"])
def test_a_new_method_gets_everything_from_one_registration(check, registered, tmp_path):
    CHECKS[check](registered, tmp_path)


def test_a_new_parameter_is_shown_and_recorded(registered):
    fit = fitted(registered).at(cut=0.3)
    assert (fit.params == 0).tolist() == [False, False, False, False, True]
    assert fit.plot(ax=Figure().add_subplot()).get_xlabel() == "Least slope kept"
    assert "cut = 0.3" in fit.summary().as_text()
    assert pcrpls.compare({"a": fit}).table.loc["Chosen cut", "a"] == 0.3
    assert "cut=[1, 0]" in str(state_of(registered("y ~ x1", table(), cut=[1, 0])).source.call)
