"""What the package raises and warns about, and the checks that word those messages alike."""

import difflib
import inspect
import itertools
import numbers
import os
import traceback
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeGuard

import numpy as np

_PACKAGE = f"{Path(__file__).parent}{os.sep}"


class PcrplsError(ValueError):
    """The base of every error that bad input causes.

    Examples
    --------
    >>> from pcrpls import PcrplsError, datasets, pcr
    >>> try:
    ...     pcr("y ~ .", datasets.load("cement"), validation="bootstrap")
    ... except PcrplsError as error:
    ...     print(error)
    validation must be one of 'CV', 'LOO', 'none', not 'bootstrap'.
    """

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback: the user's own lines, and the message."""
        frames = traceback.extract_tb(self.__traceback__)[1:]
        own = itertools.takewhile(lambda frame: not frame.filename.startswith(_PACKAGE), frames)
        lines = traceback.format_list(list(own))
        return [*(line.rstrip() for line in lines), f"{type(self).__name__}: {self}"]


class FormulaError(PcrplsError):
    """A formula that cannot be read or evaluated. The message points at the place.

    Examples
    --------
    >>> from pcrpls import FormulaError, datasets, ols
    >>> try:
    ...     ols("Salary ~ Hit + Years", datasets.load("Hitters"))
    ... except FormulaError as error:
    ...     print(error)
    no column is named 'Hit'. Did you mean 'Hits'?
        Salary ~ Hit + Years
                 ^^^
    """


class PcrplsWarning(UserWarning):
    """The base of every warning about the input or the fit.

    Examples
    --------
    >>> import warnings
    >>> from pcrpls import PcrplsWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", PcrplsWarning)
    """


def warn(message: str) -> None:
    """Warn, blaming the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PcrplsWarning, stacklevel=level)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, with a leading space; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def quoted(names: Iterable[object], most: int = 8) -> str:
    """Names in quotes, cut short after `most` of them."""
    texts = [repr(str(name)) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def one_of(keyword: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` spells, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.casefold() == choice.casefold():
            return choice
    raise PcrplsError(f"{keyword} must be one of {quoted(choices, len(choices))}, not {value!r}.")


def check_magnitude(keyword: str, value: object) -> None:
    """Refuse a Python integer that no float can hold, alone or in a list."""
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, int) and abs(item) > 1e308:
            raise PcrplsError(
                f"{keyword} has a number above 1e308, which is too large. For no limit, give "
                'float("inf").'
            )


def is_real(value: object) -> TypeGuard[float]:
    """Whether this is a number. True, False and NaN are not."""
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and value == value


def whole_number(keyword: str, value: object, least: int = 0) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    check_magnitude(keyword, value)
    if is_real(value) and float(value).is_integer() and value >= least:
        return int(float(value))
    raise PcrplsError(f"{keyword} must be a whole number of {least} or more, not {value!r}.")


def significance_level(alpha: object, level: object = None) -> float:
    """`alpha`, or one less the confidence `level` if that is given instead."""
    if level is not None:
        if alpha != 0.05:
            raise PcrplsError("give alpha or level, not both.")
        if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
            raise PcrplsError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
        return 1 - float(level)
    check_magnitude("alpha", alpha)
    if not isinstance(alpha, numbers.Real) or not 0 < float(alpha) < 1:
        raise PcrplsError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    return float(alpha)


def flag(keyword: str, value: object, default: bool = False) -> bool:
    """`value` as a bool, or the default if it is None."""
    if value is None:
        return default
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise PcrplsError(f"{keyword} must be True or False, not {value!r}.")
    return bool(value)
