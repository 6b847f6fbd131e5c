"""The model functions by name, for the commands, the archive and whatever fits a call again."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

MODELS: dict[str, Callable[..., Any]] = {}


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
