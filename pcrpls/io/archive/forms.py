"""The vocabulary of the schema: forms that write a value as plain data, and check it on reading.

An array's axes have names. The first array to use a name fixes its length, and all later ones
must agree, so that NumPy never broadcasts its way past a damaged file.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcrpls.errors import PcrplsError, quoted

# The length of each axis met so far, and the file's "version".
Sizes = dict[str, int]
_NOT_FINITE = ("inf", "-inf", "nan")


class MisfitError(PcrplsError):
    """Something that the schema does not allow, at `place` in the document."""

    def __init__(self, complaint: str, *place: str | int) -> None:
        super().__init__(complaint)
        self.place = list(place)

    def __str__(self) -> str:
        return f"{'/'.join(map(str, self.place)) or 'the document'} {self.args[0]}"


def require(condition: object, complaint: str, *place: str | int) -> None:
    if not condition:
        raise MisfitError(complaint, *place)


class Form(ABC):
    """One kind of value in the document."""

    @abstractmethod
    def write(self, value: Any) -> Any:
        """The value as JSON's types and arrays."""

    @abstractmethod
    def read(self, stored: Any, sizes: Sizes) -> Any:
        """The value again, or a `MisfitError`."""

    def read_at(self, key: str | int, stored: Any, sizes: Sizes) -> Any:
        try:
            return self.read(stored, sizes)
        except MisfitError as error:
            error.place.insert(0, key)
            raise


@dataclass(frozen=True)
class Plain(Form):
    """A flag or a text; one of the `choices`, if there are any."""

    kind: type
    choices: Collection[str] = ()

    def write(self, value: Any) -> Any:
        return self.kind(value)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        require(type(stored) is self.kind, f"must be of type {self.kind.__name__}")
        if self.choices and stored not in self.choices:
            raise MisfitError(f"must be one of {quoted(self.choices, 30)}")
        return stored


@dataclass(frozen=True)
class Count(Form):
    """A whole number from 0: `below` or `up_to` an axis's length, or the `length` of one."""

    below: str | None = None
    length: str | None = None
    up_to: str | None = None

    def write(self, value: Any) -> int:
        return int(value)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        limit = sizes[self.below] if self.below else sizes[self.up_to] + 1 if self.up_to else 2**63
        require(type(stored) is int and 0 <= stored < limit, f"must be a count below {limit}")
        if self.length:
            agree(sizes, self.length, stored)
        return stored


@dataclass(frozen=True)
class Double(Form):
    """A double. JSON has no infinities or NaN, so those are written as text."""

    least: float = -math.inf

    def write(self, value: Any) -> float | str:
        return float(value) if math.isfinite(value) else str(float(value))

    def read(self, stored: Any, sizes: Sizes) -> float:
        is_whole = type(stored) is int and abs(stored) < 2**63
        is_text = type(stored) is str and stored in _NOT_FINITE
        require(type(stored) is float or is_whole or is_text, "must be a number")
        require(not float(stored) < self.least, f"must be {self.least:g} or more")
        return float(stored)


FLAG, TEXT, COUNT, NUMBER = Plain(bool), Plain(str), Count(), Double()
NOT_NEGATIVE = Double(least=0)


def choice(names: Collection[str] | str) -> Form:
    return Plain(str, names.split() if isinstance(names, str) else names)


def agree(sizes: Sizes, axis: str, length: int) -> None:
    """An axis that is a numeral has that length, and "any" has any."""
    if axis != "any":
        expected = int(axis) if axis.isdigit() else sizes.setdefault(axis, length)
        require(length == expected, f"has length {length} along {axis!r}, in place of {expected}")


@dataclass(frozen=True)
class Array(Form):
    """An array of these `axes`, or any for "*". It may have to be `finite`, or `within` one."""

    axes: str
    dtype: type = np.float64
    finite: bool = False
    within: str | None = None

    def write(self, value: Any) -> Any:
        return np.asarray(value, self.dtype)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        axes = ["any"] * np.ndim(stored) if self.axes == "*" else self.axes.split()
        require(
            isinstance(stored, np.ndarray)
            and (stored.dtype, stored.ndim) == (self.dtype, len(axes)),
            f"must be an array of {np.dtype(self.dtype)} with axes ({', '.join(axes)})",
        )
        for axis, length in zip(axes, stored.shape, strict=True):
            agree(sizes, axis, length)
        require(not self.finite or np.isfinite(stored).all(), "must be finite")
        if self.within:
            inside = (stored >= 0) & (stored < sizes[self.within])
            require(inside.all(), f"must hold positions among the {self.within}")
        return stored


def positions(axes: str, within: str | None = None) -> Form:
    return Array(axes, np.int64, within=within)


def mask(axes: str) -> Form:
    return Array(axes, np.bool_)


@dataclass(frozen=True)
class Maybe(Form):
    """A value, or null."""

    form: Form

    def write(self, value: Any) -> Any:
        return None if value is None else self.form.write(value)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        return None if stored is None else self.form.read(stored, sizes)


@dataclass(frozen=True)
class Each(Form):
    """A list of values of one form, which is read as a tuple."""

    form: Form
    axis: str = "any"

    def write(self, value: Any) -> list[Any]:
        return [self.form.write(item) for item in value]

    def read(self, stored: Any, sizes: Sizes) -> tuple[Any, ...]:
        require(type(stored) is list, "must be a list")
        agree(sizes, self.axis, len(stored))
        return tuple(self.form.read_at(k, item, sizes) for k, item in enumerate(stored))


@dataclass(frozen=True)
class Converted(Form):
    """A value that is stored as another: `there` gives that one, and `back` takes it."""

    form: Form
    there: Callable[[Any], Any]
    back: Callable[[Any], Any]

    def write(self, value: Any) -> Any:
        return self.form.write(self.there(value))

    def read(self, stored: Any, sizes: Sizes) -> Any:
        value = self.form.read(stored, sizes)
        try:
            return self.back(value)
        except MisfitError:
            raise
        except (ValueError, TypeError, LookupError, ArithmeticError, OSError) as error:
            raise MisfitError(f"cannot be read ({str(error).splitlines()[0][:100]})") from error


@dataclass(frozen=True)
class Added(Form):
    """An entry that files before this `version` lack. There it has the value `default`."""

    form: Form
    default: Any = None
    version: int = 2

    def write(self, value: Any) -> Any:
        return self.form.write(value)

    def read(self, stored: Any, sizes: Sizes) -> Any:
        return self.form.read(stored, sizes)


class Record(Form):
    """An object, or a dict, with exactly these entries, which are read in this order.

    Each keyword is the name in the file, and never changes. Where the code has another name for
    it, give ``("attribute", form)``.
    """

    def __init__(self, kind: type = dict, /, **entries: Form | tuple[str, Form]) -> None:
        self.kind = kind
        self.entries = {k: e if isinstance(e, tuple) else (k, e) for k, e in entries.items()}

    def extended(self, kind: type, /, **entries: Form | tuple[str, Form]) -> Record:
        return Record(kind, **(self.entries | entries))

    def write(self, value: Any) -> dict[str, Any]:
        require(type(value) is self.kind, f"has no place for a {type(value).__name__}")
        get = dict.__getitem__ if self.kind is dict else getattr
        return {key: form.write(get(value, name)) for key, (name, form) in self.entries.items()}

    def read(self, stored: Any, sizes: Sizes) -> Any:
        require(type(stored) is dict, "must be an object")
        values = {}
        for key, (name, form) in self.entries.items():
            if key in stored:
                values[name] = form.read_at(key, stored[key], sizes)
            elif isinstance(form, Added) and sizes["version"] < form.version:
                values[name] = form.default
            else:
                raise MisfitError(f"lacks {key!r}")
        require(stored.keys() <= self.entries.keys(), f"has {quoted(stored.keys() - self.entries)}")
        return self.kind(**values)


@dataclass(frozen=True)
class Variant(Form):
    """One of several forms, as an object whose one key names it. `name_of` picks it for a value."""

    forms: Mapping[str, Form]
    name_of: Callable[[Any], str]

    def write(self, value: Any) -> dict[str, Any]:
        name = self.name_of(value)
        return {name: self.forms[name].write(value)}

    def read(self, stored: Any, sizes: Sizes) -> Any:
        if type(stored) is not dict or len(stored) != 1 or not stored.keys() <= self.forms.keys():
            raise MisfitError(f"must be an object with one of the keys {quoted(self.forms, 30)}")
        ((name, inner),) = stored.items()
        return self.forms[name].read_at(name, inner, sizes)


def by_class(**records: Record) -> Form:
    names = {record.kind: name for name, record in records.items()}
    return Variant(records, lambda value: names.get(type(value), next(iter(records))))


def named(form: Form) -> Form:
    """A dict whose keys are the user's, as a list of names and values."""
    return Converted(
        Each(Record(name=TEXT, value=form)),
        lambda values: [{"name": name, "value": value} for name, value in values.items()],
        lambda entries: {entry["name"]: entry["value"] for entry in entries},
    )
