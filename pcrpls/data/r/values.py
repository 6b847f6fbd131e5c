"""R's values as a small tree of plain data. None stands for NULL. Nothing here can run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pcrpls.errors import PcrplsError

_LARGEST_INTEGER = 2**31 - 1


@dataclass(frozen=True, eq=False)
class RNode:
    """What any R value may carry."""

    attributes: dict[str, RValue] = field(default_factory=dict, kw_only=True)

    def strings(self, attribute: str) -> list[Any]:
        """The elements of an attribute, or none if it is absent."""
        value = self.attributes.get(attribute)
        return value.values.tolist() if isinstance(value, RVector) else []

    @property
    def classes(self) -> list[str]:
        return self.strings("class")

    @property
    def names(self) -> list[str]:
        return self.strings("names")


RValue: TypeAlias = RNode | None


@dataclass(frozen=True, eq=False)
class RVector(RNode):
    """An atomic vector, flat and in R's column-major order.

    The dtype is bool, int32, float64, complex128, uint8 (raw) or object (strings). NA is a
    masked element in the first two, NaN among doubles, and None among strings.
    """

    values: NDArray[Any]

    @property
    def array(self) -> NDArray[Any]:
        """The values in the shape that `dim` gives."""
        return self.values.reshape(self.strings("dim") or -1, order="F")

    @property
    def dimnames(self) -> list[list[str]]:
        """The labels along each dimension. One without labels has an empty list."""
        labels = self.attributes.get("dimnames")
        if not isinstance(labels, RList):
            return [[] for _ in self.array.shape]
        return [axis.values.tolist() if isinstance(axis, RVector) else [] for axis in labels.values]


@dataclass(frozen=True, eq=False)
class RList(RNode):
    """A list. Pairlists and expression vectors are read as lists too."""

    values: list[RValue]

    def get(self, name: str) -> RValue:
        """The element of exactly that name, or NULL."""
        return next((v for n, v in zip(self.names, self.values, strict=False) if n == name), None)


@dataclass(frozen=True, eq=False)
class RSymbol(RNode):
    """A name in an expression. The empty name is a missing argument, as in `x[, 1]`."""

    name: str


@dataclass(frozen=True, eq=False)
class RCall(RNode):
    """An unevaluated call, such as a formula. An argument without a name has the name ""."""

    function: RValue
    arguments: list[tuple[str, RValue]]


@dataclass(frozen=True, eq=False)
class REnvironment(RNode):
    """An environment's own variables. They may refer back to it.

    `name` is "global", "base", "empty", a package's name, or "" for a local environment.
    """

    name: str
    variables: dict[str, RValue] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class RFunction(RNode):
    """A function to be written, which takes `...` and evaluates `body`. None is ever read."""

    body: RCall


@dataclass(frozen=True, eq=False)
class ROpaque(RNode):
    """Something whose contents are left unread, such as a function. `kind` says what."""

    kind: str


def r_value(value: object, attributes: Mapping[str, object] | None = None) -> RValue:
    """The R value for a scalar, an array, a list of scalars, or a dict (a named list).

    An array of several dimensions gets `dim`. A list that holds anything but scalars, such as
    dimnames, becomes an R list. The attributes are converted likewise, and None is left out.
    """
    extra = {name: r_value(v) for name, v in (attributes or {}).items() if v is not None}
    if value is None or isinstance(value, RNode):
        return replace(value, attributes=value.attributes | extra) if value and extra else value
    if isinstance(value, Mapping):
        names = r_value(np.array(list(value), dtype=object))
        return RList([r_value(v) for v in value.values()], attributes={"names": names} | extra)
    if isinstance(value, list | tuple) and not (value and all(map(np.isscalar, value))):
        return RList([r_value(v) for v in value], attributes=extra)
    array = np.asanyarray(value)
    shape = {"dim": r_value(array.shape)} if array.ndim > 1 else {}
    return RVector(_in_r_type(array.ravel(order="F")), attributes=shape | extra)


def r_call(function: str, *arguments: object, **named: object) -> RCall:
    """A call of the function of that name. Give a variable as an `RSymbol`."""
    pairs = [*(("", argument) for argument in arguments), *named.items()]
    return RCall(RSymbol(function), [(name, r_value(argument)) for name, argument in pairs])


def _in_r_type(values: NDArray[Any]) -> NDArray[Any]:
    kind = values.dtype.kind
    if kind in "iu":
        present = np.ma.compressed(values)
        if ((present >= -_LARGEST_INTEGER) & (present <= _LARGEST_INTEGER)).all():
            return values.astype(np.int32)
    if kind in "iuf":
        return np.ma.filled(values.astype(np.float64), np.nan)
    if kind == "c":
        return values.astype(np.complex128)
    if kind == "b":
        return values
    if kind in "OUT" and all(text is None or isinstance(text, str) for text in values):
        return values.astype(object)
    raise PcrplsError(f"R has no vector for values of type {values.dtype}.")
