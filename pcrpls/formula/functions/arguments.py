"""How a formula's functions receive their arguments, and refuse them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.values import Factor, Numbers, Value, as_factor
from pcrpls.errors import PcrplsError, did_you_mean

T = TypeVar("T")

# R's NULL is None, and its list is a dict.
RValue: TypeAlias = "Value | dict[str, RValue] | None"

# The most numbers that a design, or any part of one, may hold: 16 GiB.
MOST_CELLS = 2**31


class UnusableError(PcrplsError):
    """An argument that a function cannot use. The interpreter adds the place, and the `row`."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def bind(
    function: Callable[..., Any], arguments: Sequence[tuple[str | None, T]]
) -> tuple[list[tuple[str | None, T]], dict[str, T]]:
    """Match arguments as R does: by name or its unique start, and the rest by position.

    Returns those that go to `*args`, and the others by parameter, in the function's order.
    """
    leading, keywords, required, variadic = _parameters(function)
    known, bound, rest = [*leading, *keywords], dict[str, T](), []
    for name, value in arguments:
        parameter = name and _parameter(name, known, exactly=variadic)
        if name and not parameter and not variadic:
            raise UnusableError(f"there is no argument {name!r}.{did_you_mean(name, _in_r(known))}")
        if parameter in bound:
            raise UnusableError(f"the argument {name!r} is given twice.")
        if parameter:
            bound[parameter] = value
        else:
            rest.append((name, value))
    for parameter in leading:
        if parameter not in bound and rest:
            bound[parameter] = rest.pop(0)[1]
    if rest and not variadic:
        raise UnusableError(f"there are too many arguments. It takes {', '.join(_in_r(known))}.")
    if absent := [name for name in required if name not in bound]:
        raise UnusableError(f"the argument {_in_r(absent)[0]!r} is missing.")
    return rest, {name: bound[name] for name in known if name in bound}


@cache
def _parameters(function: Callable[..., Any]) -> tuple[list[str], list[str], list[str], bool]:
    parameters = inspect.signature(function).parameters.values()
    leading = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    return (
        [p.name for p in leading],
        [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and not p.name.startswith("_")],
        [p.name for p in leading if p.default is p.empty],
        any(p.kind is p.VAR_POSITIONAL for p in parameters),
    )


def _parameter(name: str, known: Sequence[str], exactly: bool) -> str | None:
    spelt = name if name in known else name.replace(".", "_").lower()
    starts = [parameter for parameter in known if parameter.startswith(spelt) and not exactly]
    return spelt if spelt in known else starts[0] if len(starts) == 1 else None


def _in_r(parameters: Sequence[str]) -> list[str]:
    return [name.rstrip("_").replace("_", ".") for name in parameters]


def numbers(value: RValue, name: str = "x") -> Floats:
    """A numeric vector or matrix."""
    if isinstance(value, Numbers):
        return value.values
    found = f"{value.kind.replace('ordered', 'factor')} values" if isinstance(value, Factor) else ""
    raise UnusableError(f"{name} must be numbers{', not ' * bool(found)}{found}.")


def finite(value: RValue, name: str = "x") -> Floats:
    """Numbers to learn from: some present, and none infinite."""
    values = numbers(value, name)
    if np.isinf(values).any():
        raise UnusableError(f"{name} is infinite", int(np.argwhere(np.isinf(values))[0, 0]))
    return values


def vector(value: RValue, name: str = "x") -> Floats:
    values = finite(value, name)
    if values.ndim == 2 and values.shape[1] != 1:
        raise UnusableError(f"{name} must be one column, not {values.shape[1]}.")
    return values.ravel()


def present(values: Floats) -> Floats:
    """The values that are not missing, of which there must be one."""
    if np.isnan(values).all():
        raise UnusableError("there is nothing to learn from: every value is missing.")
    return values[~np.isnan(values)]


def constants(value: RValue, name: str, length: int | None = None) -> Floats:
    """A setting that is several numbers, such as knots."""
    values = np.zeros(0) if value is None else numbers(value, name).ravel()
    if not np.isfinite(values).all():
        raise UnusableError(f"{name} must be finite numbers.")
    if length is not None and len(values) != length:
        raise UnusableError(
            f"{name} must be {length} number{'s' * (length != 1)}, not {len(values)}."
        )
    return values


def whole(value: RValue, name: str, default: int, least: int, most: int) -> int:
    number = default if value is None else float(constants(value, name, 1)[0])
    if number % 1 or not least <= number <= most:
        raise UnusableError(
            f"{name} must be a whole number from {least} to {most}, not {number:g}."
        )
    return int(number)


def flag(value: RValue, name: str, default: bool = False) -> bool:
    if value is None:
        return default
    if (
        not isinstance(value, Numbers)
        or value.values.size != 1
        or value.values.item() not in (0, 1)
    ):
        raise UnusableError(f"{name} must be TRUE or FALSE.")
    return bool(value.values.item())


def labels_of(value: RValue, name: str = "x") -> Factor:
    """One column of anything, as a factor."""
    value = some_value(value, name)
    if isinstance(value, Numbers) and value.matrix.shape[1] > 1:
        raise UnusableError(f"{name} must be one column, not {value.matrix.shape[1]}.")
    return as_factor(value)


def texts(value: RValue, name: str) -> list[str]:
    return [text for text in labels_of(value, name).texts if text is not None]


def some_value(value: RValue, name: str = "x") -> Value:
    if not isinstance(value, Numbers | Factor):
        raise UnusableError(f"{name} must be a column or a vector, not NULL or a list.")
    return value


def common_rows(*values: Value) -> int:
    """The length that the values share, those of length 1 aside. Nothing else is recycled."""
    lengths = sorted({len(value) for value in values} - {1})
    if len(lengths) > 1:
        raise UnusableError(f"the lengths {lengths[0]} and {lengths[1]} do not match.")
    return lengths[0] if lengths else 1


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise UnusableError(
            f"this would make {rows:,} rows by {columns:,} columns, which is "
            f"{rows * columns * 8 / 2**30:,.0f} GiB. The limit is {MOST_CELLS * 8 // 2**30} GiB."
        )
