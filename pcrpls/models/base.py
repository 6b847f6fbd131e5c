"""What makes a function a model: its registration, its shared keywords and its class form."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, TypedDict, TypeVar, get_args, get_type_hints

from pcrpls.errors import check_magnitude, did_you_mean, one_of
from pcrpls.registry import MODELS

Keywords = ParamSpec("Keywords")
Fit = TypeVar("Fit")

NA_ACTIONS = "omit", "exclude", "fail"
DATA_PARAMETERS = """\
formula : str
    An R formula, such as ``"y ~ ."`` or ``"cbind(a, b) ~ log(x) + group"``.
data : DataFrame or dict
    A pandas, polars or pyarrow table, or a dict of arrays. It is never changed.
subset : mask, positions or str, optional
    The rows to use: a boolean mask, 0-based positions, or an R expression.
weights : str or array, optional
    Precision weights, as in R's lm: a column's name, or one number for each row.
na_action : {"omit", "exclude", "fail"}
    Drop incomplete rows; also keep their places in `fittedvalues` and `resid`; or refuse.
env : dict, optional
    Extra values and functions that the formula may name."""


class DataOptions(TypedDict, total=False):
    """The keywords that define the data."""

    subset: Any
    weights: Any
    na_action: str
    env: Mapping[str, Any] | None


def keywords_of(function: Callable[..., Any]) -> dict[str, Any]:
    """The types of a model function's own keywords, and then those of the shared ones."""
    hints = get_type_hints(function)
    shared = get_type_hints(get_args(hints.pop("options"))[0])
    return {k: v for k, v in (hints | shared).items() if k not in {"formula", "data", "return"}}


def model(
    hints: Mapping[str, str] | None = None, /, **parameters: str
) -> Callable[[Callable[Keywords, Fit]], Callable[Keywords, Fit]]:
    """Register a model function, which gives it a command and a place in the archive.

    The `{data}` line of its docstring, and any other `{name}` line, get shared `parameters`.
    `hints` has a sentence for each keyword that users may expect, and that it does not take.
    """

    def register(function: Callable[Keywords, Fit]) -> Callable[Keywords, Fit]:
        known = functools.cache(lambda: ["formula", "data", *keywords_of(function)])

        @functools.wraps(function)
        def checked(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Fit:
            for name in keywords.keys() - known():
                own = (hints or {}).get(name)
                hint = f" {own}" if own else did_you_mean(name, known()[2:])
                raise TypeError(f"{function.__name__}() has no keyword {name!r}.{hint}")
            for name, value in keywords.items():
                check_magnitude(name, value)
            return function(*arguments, **keywords)

        checked.__doc__ = inspect.getdoc(function) or ""
        for name, block in {"data": DATA_PARAMETERS, **parameters}.items():
            checked.__doc__ = checked.__doc__.replace(f"{{{name}}}", block)
        MODELS[function.__name__] = checked
        return checked

    return register


class Model:
    """A formula and its data, ready for `fit`."""

    def __init_subclass__(cls) -> None:
        section = f"Parameters\n----------\n{DATA_PARAMETERS}\n\nExamples\n"
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "").replace("Examples\n", section)

    def __init__(
        self,
        formula: str,
        data: Any,
        *,
        subset: Any = None,
        weights: Any = None,
        na_action: str = "omit",
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self._formula, self._data = formula, data
        na_action = one_of("na_action", na_action, NA_ACTIONS)
        self._options = {"subset": subset, "weights": weights, "na_action": na_action, "env": env}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} model: {self._formula}>"


def fit_method(
    function: Callable[Concatenate[str, Any, Keywords], Fit], **defaults: object
) -> Callable[Concatenate[Model, Keywords], Fit]:
    """The `fit` of a model's class form. It takes the keywords that the class does not."""
    call: Callable[..., Fit] = function

    def fit(self: Model, /, *_: Keywords.args, **keywords: Keywords.kwargs) -> Fit:
        for name in keywords.keys() & self._options:
            raise TypeError(f"{name!r} defines the data: give it to the class, not to fit().")
        return call(self._formula, self._data, *_, **(defaults | keywords), **self._options)

    signature = inspect.signature(function)
    own = [
        inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD),
        *(
            p.replace(default=defaults.get(p.name, p.default))
            for p in [*signature.parameters.values()][2:]
        ),
    ]
    vars(fit).update(__signature__=signature.replace(parameters=own), __wrapped__=function)
    fit.__doc__ = f"Fit the model. The keywords are those of `{function.__name__}`."
    return fit
