"""The model functions and their keywords, for the commands, the archive and `update`."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class KeywordRule(NamedTuple):
    """What a call must know of one of its keywords, in order to be stored or made again.

    Changing it withdraws the keywords that it `replaces`, unless its new value is `except_for`.
    If it `names_column`, that column stays out of the dot. If it is `by_row`, it may also be an
    expression of columns, or hold a value for each row.
    """

    replaces: Sequence[str] = ()
    except_for: str | None = None
    names_column: bool = False
    by_row: bool = False


MODELS: dict[str, Callable[..., Any]] = {}
# These belong to every model. A family adds its own.
KEYWORDS = {
    "weights": KeywordRule(names_column=True, by_row=True),
    "validation": KeywordRule(["segments", "segment_type", "stratify"], except_for="CV"),
    **dict.fromkeys(["segments", "stratify", "replicates"], KeywordRule(names_column=True)),
}


def model_named(name: str) -> Callable[..., Any]:
    return MODELS.get(name) or all_models()[name]


def keyword_rules(model: str) -> Mapping[str, KeywordRule]:
    """`KEYWORDS`, once this model's family has added to them."""
    model_named(model)
    return KEYWORDS


def columns_named(model: str, keywords: Mapping[str, Any]) -> list[str]:
    """The values of a call's keywords that may be the names of columns."""
    given = (keywords.get(name) for name, rule in keyword_rules(model).items() if rule.names_column)
    return sorted({value for value in given if isinstance(value, str)})


def all_models() -> dict[str, Callable[..., Any]]:
    """Every model. Each enters `MODELS` when the module that defines it is imported."""
    _import_models()
    return MODELS


@functools.cache
def _import_models() -> None:
    package = importlib.import_module("pcrpls.models")
    for module in pkgutil.walk_packages(package.__path__, "pcrpls.models."):
        # The plots are left for when they are drawn, since they load matplotlib.
        if not module.name.endswith("views"):
            importlib.import_module(module.name)
