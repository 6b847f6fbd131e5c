"""The whole document: its version, and the fit that it describes.

Every release must open every earlier version. To change the schema, raise `VERSION`, mark new
entries as `Added`, put any other change in a step of `UPGRADES`, and add fixtures beside the
earlier ones, which stay as they are.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
import re
from collections.abc import Callable, Mapping
from typing import Any, get_args, get_type_hints

from pcrpls import __version__
from pcrpls.errors import PcrplsError
from pcrpls.io.archive import schemas
from pcrpls.io.archive.container import DOCUMENT, foreign
from pcrpls.io.archive.forms import TEXT, MisfitError, Sizes, choice, require
from pcrpls.io.archive.schemas.base import Schema
from pcrpls.io.archive.schemas.linear import derived
from pcrpls.io.archive.source import read_source, row_entries, source_entries
from pcrpls.registry import all_models
from pcrpls.results.base import Results, state_of
from pcrpls.results.linear import LinearResults

FORMAT, VERSION = "pcrpls", 2
# Version 1 kept the scheme of validation as the phrase that a summary prints.
_PHRASE = re.compile(
    r"(?:(?P<count>\d{1,18}) )?(?:segments by (?P<column>.*)|(?P<sets>sets of replicates.*)|"
    r"(?P<kind>.*?)"
    r"(?: segments(?: stratified by (?P<stratify>.*?))?(?P<within_partitions> within partitions)?"
    r"(?:, seed (?P<seed>.*?))?(?P<replicates>, replicates together)?)?)",
    re.S,
)


def _to_version_2(document: dict[str, Any], sizes: Sizes) -> dict[str, Any]:
    """The scheme becomes data, and a point between those of the grid keeps only its lam."""
    fit = document["fit"]
    if type(fit) is not dict or not fit.keys() >= {"scheme", "point"}:
        return document
    found = _PHRASE.fullmatch(TEXT.read_at("scheme", fit["scheme"], sizes))
    assert found is not None
    kind, seed = found["kind"] or ("replicates" if found["sets"] else "column"), found["seed"]
    scheme = {
        "kind": kind,
        "count": int(found["count"] or sizes["rows"] * (kind == "leave-one-out")),
        "seed": int(seed) if re.fullmatch(r"-?\d{1,18}", seed or "") else seed,
        **{name: found[name] or "" for name in ("column", "stratify")},
        **{name: bool(found[name]) for name in ("replicates", "within_partitions")},
    }
    match fit["point"]:
        case {"on_grid": {"position": position, "reason": reason}}:
            point = {"position": position, "reason": reason, "between": []}
        case {"between": {"lam": lam, "reason": reason}}:
            point = {"position": None, "reason": reason, "between": [{"name": "lam", "value": lam}]}
        case _:
            raise MisfitError("must be on the grid, or between its points", "point")
    return document | {"fit": fit | {"scheme": scheme, "point": point}}


# Under n, the step that rewrites the "fit" of a document of version n as that of version n + 1.
UPGRADES = {1: _to_version_2}


def all_schemas() -> dict[str, Schema]:
    return _schemas(*all_models().values())


@functools.cache
def _schemas(*models: Callable[..., Any]) -> dict[str, Schema]:
    """The schemas that the families list, and a derived one for every other linear model."""
    found: dict[str, Schema] = {}
    for module in pkgutil.iter_modules(schemas.__path__, f"{schemas.__name__}."):
        found |= getattr(importlib.import_module(module.name), "SCHEMAS", {})
    listed = {schema.results for schema in found.values()}
    for function in models:
        results = get_type_hints(function)["return"]
        if (
            isinstance(results, type)
            and issubclass(results, LinearResults)
            and results not in listed
        ):
            found[function.__name__] = derived(
                results, *get_args(vars(results)["__orig_bases__"][0])
            )
    return found


def document_of(fit: Results[Any]) -> dict[str, Any]:
    state = state_of(fit)
    for name, schema in all_schemas().items():
        if (type(fit), type(state)) == (schema.results, schema.state):
            return {
                "format": FORMAT,
                "version": VERSION,
                "written_by": __version__,
                "method": name,
                "source": source_entries(state.source),
                "fit": schema.write(state),
                "rows": row_entries(state.source),
            }
    raise MisfitError(f"has no place for a {type(fit).__name__}")


def check_version(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise foreign(f"its {DOCUMENT} is of another kind")
    version = document.get("version")
    require(type(version) is int and version > 0, "must be a whole number from 1", "version")
    if document["version"] > VERSION:
        raise PcrplsError(
            f"the file is in version {version} of the format, from a newer pcrpls. This one "
            f"({__version__}) reads up to version {VERSION}. Upgrade pcrpls."
        )


def fit_of(document: dict[str, Any], env: Mapping[str, Any]) -> Results[Any]:
    for key in "method", "source", "fit", "rows":
        require(key in document, f"lacks {key!r}")
    sizes, known = {"version": document["version"]}, all_schemas()
    schema = known[choice(known).read_at("method", document["method"], sizes)]
    source = read_source(document["source"], document["rows"], env, sizes)
    try:
        for version in range(document["version"], VERSION):
            document = UPGRADES[version](document, sizes)
        return schema.read(document["fit"], source, sizes)
    except MisfitError as error:
        error.place.insert(0, "fit")
        raise
