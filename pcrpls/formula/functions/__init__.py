"""The fixed table of functions that a formula may call."""

from collections.abc import Collection

from pcrpls.formula.functions import (
    bands,
    bases,
    contrasts,
    dates,
    factors,
    intervals,
    mathematics,
    spectra,
    summaries,
    text,
    vectors,
)
from pcrpls.formula.functions.entry import Function
from pcrpls.formula.syntax import Call, Node, walk

_MODULES = [mathematics, vectors, text, dates, summaries, factors, contrasts, intervals]
_MODULES += [bases, bands, spectra]
FUNCTIONS: dict[str, Function] = {k: v for module in _MODULES for k, v in module.FUNCTIONS.items()}

_R_PACKAGES = {"base", "stats", "splines", "pls"}
# NumPy's names that are not R's. Its std, var and round take other defaults or arguments.
_FROM_NUMPY = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "ceil": "ceiling",
    "maximum": "pmax",
    "minimum": "pmin",
    "where": "ifelse",
}
_SAME_IN_NUMPY = set(
    "abs cos cosh exp expm1 floor log log10 log1p log2 max mean median min quantile round sign "
    "sin sinh sqrt sum tan tanh trunc".split()
)


def r_name(function: str) -> str:
    """The table's name for a function written as `splines::ns` or `np.log`."""
    package, _, name = function.partition("::")
    if package in _R_PACKAGES and name:
        return name
    module, _, name = function.partition(".")
    if module in {"np", "numpy"}:
        return name if name in _SAME_IN_NUMPY else _FROM_NUMPY.get(name, f"np.{name}")
    return function


def calls_in(node: Node, own: Collection[str] = ()) -> list[tuple[Call, Function]]:
    """Each call in an expression with its entry, but for calls of the user's `own` functions."""
    calls = [part for part in walk(node) if isinstance(part, Call) and part.function not in own]
    return [
        (part, FUNCTIONS[name]) for part in calls if (name := r_name(part.function)) in FUNCTIONS
    ]


def relearning(node: Node, own: Collection[str]) -> list[str]:
    """The functions in an expression that learn again in every fold."""
    return [part.function for part, entry in calls_in(node, own) if entry.relearns(part)]
