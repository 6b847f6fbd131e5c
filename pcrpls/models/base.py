"""What every model class shares: the formula, the data, and the record of the call."""

from __future__ import annotations

import inspect
import numbers
import textwrap
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, TypedDict, TypeVar

import numpy as np

from pcrpls.errors import one_of
from pcrpls.formula.build import build_frame
from pcrpls.formula.source import PER_ROW, ModelCall, Source
from pcrpls.resampling.rrandom import RRandom

Documented = TypeVar("Documented", bound=Callable[..., Any])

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


def documented(**parameters: str) -> Callable[[Documented], Documented]:
    """Fill a docstring's `{data}` line, and its other `{name}` lines, with shared parameters."""

    def fill(target: Documented) -> Documented:
        text = inspect.cleandoc(target.__doc__ or "")
        for name, block in {"data": DATA_PARAMETERS, **parameters}.items():
            text = text.replace(f"{{{name}}}", textwrap.dedent(block))
        target.__doc__ = text
        return target

    return fill


class Model:
    """A formula and its data, ready for `fit`."""

    _function: ClassVar[str]
    fit: Callable[..., Any]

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
        self._formula, self._data, self._env = formula, data, env
        self._subset, self._weights = subset, weights
        self._na_action = one_of("na_action", na_action, ["omit", "exclude", "fail"])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} model: {self._formula}>"

    @classmethod
    def _fitted(cls, formula: str, data: Any, **keywords: Any) -> Any:
        """The function form: the class takes the data's keywords, and `fit` the rest."""
        for_data = {
            name: keywords.pop(name) for name in DataOptions.__annotations__ & keywords.keys()
        }
        return cls(formula, data, **for_data).fit(**keywords)

    def _call(self, keywords: Mapping[str, object]) -> ModelCall:
        """The record of a call to `fit` with these keywords. None means not given."""
        for_data = {
            name: value if value is None or isinstance(value, str) else PER_ROW
            for name, value in [("subset", self._subset), ("weights", self._weights)]
        }
        for_data["na_action"] = None if self._na_action == "omit" else self._na_action
        given = {
            name: value for name, value in {**keywords, **for_data}.items() if value is not None
        }
        return ModelCall(self._function, self._formula, {k: _plain(k, v) for k, v in given.items()})

    def _source(
        self, keywords: Mapping[str, object], reserved: Collection[str] = (), **reading: Any
    ) -> Source:
        """Evaluate the formula on the data. `reserved` columns are left out of the dot."""
        frame = build_frame(
            self._formula,
            self._data,
            subset=self._subset,
            weights=self._weights,
            na_action=self._na_action,
            env=self._env,
            reserved=tuple(reserved),
            **reading,
        )
        return Source.of(self._call(keywords), frame)


def _plain(name: str, value: object) -> object:
    """A keyword's value as plain data, which holds nothing of the user's rows."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | numbers.Real):
        return value
    if isinstance(value, RRandom):
        return repr(value)
    is_grid = name in {"lam", "df", "gamma", "delta", "fraction", "ncomp", "size"}
    return (
        np.asarray(list(value) if isinstance(value, range) else value).tolist()
        if is_grid
        else PER_ROW
    )
