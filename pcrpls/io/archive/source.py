"""The schema of what every fit has: its call, its design and its rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.columns import in_pandas
from pcrpls.data.contrasts import NAMED, store_contrasts
from pcrpls.data.table import DataTable
from pcrpls.data.values import Contrasts, Factor, Numbers, Value, is_zone
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design
from pcrpls.formula.frame import ModelFrame
from pcrpls.formula.parser import parse_expression, parse_formula
from pcrpls.formula.source import PER_ROW, ModelCall, RowCounts, Source
from pcrpls.formula.syntax import names_in
from pcrpls.io.archive.forms import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Added,
    Array,
    Converted,
    Count,
    Each,
    Maybe,
    MisfitError,
    Record,
    Sizes,
    Variant,
    choice,
    mask,
    named,
    positions,
    require,
)
from pcrpls.io.archive.labels import INDEX, VALUE
from pcrpls.registry import keyword_rules

_TEXTS = Each(TEXT)
_NUMERIC, _LABELLED = "number logical days seconds", "text factor ordered"
_NAMED = " ".join(NAMED)

CALL = Record(
    ModelCall,
    function=TEXT,
    formula=TEXT,
    options=named(VALUE),
    exclude=Added(Each(VALUE), ()),
    excluded_rows=Added(Each(COUNT), ()),
    steps=Added(Each(Each(VALUE, "4")), ()),
)

_VARIABLE = Record(
    label=TEXT,
    expression=TEXT,
    labels=_TEXTS,
    contrast=Maybe(choice(f"{_NAMED} matrix")),
    matrix=Added(Maybe(Record(levels=_TEXTS, columns=_TEXTS, rows=Each(Each(NUMBER))))),
    in_folds=Maybe(TEXT),
)
DESIGN = Record(
    formula=TEXT,
    intercept=FLAG,
    response=("outcome", Maybe(_VARIABLE)),
    variables=Each(_VARIABLE),
    terms=(
        "parts",
        Each(
            Variant(
                {
                    "columns": Record(names=_TEXTS),
                    "product": Record(variables=_TEXTS, full=Each(FLAG)),
                },
                lambda part: "columns" if "names" in part else "product",
            )
        ),
    ),
    offsets=_TEXTS,
    inputs=(
        "kinds",
        named(
            Record(
                kind=("name", choice(f"{_NUMERIC} {_LABELLED} any")),
                labels=Maybe(_TEXTS),
                width=Maybe(COUNT),
                zone=Added(Maybe(TEXT)),
                is_duration=Added(FLAG, False),
            )
        ),
    ),
    functions=_TEXTS,
    classes=Added(Maybe(Each(VALUE))),
)

COUNTS = Record(
    RowCounts,
    given=Count(length="given"),
    selected=Count(length="selected"),
    complete=Count(length="rows"),
    used=Count(length="used"),
)

_COLUMN = Variant(
    {
        "vector": Record(
            Numbers,
            values=Array("given"),
            kind=choice(_NUMERIC),
            zone=Added(Maybe(TEXT)),
            is_duration=Added(FLAG, False),
        ),
        "block": Record(Numbers, values=Array("given any"), labels=Maybe(_TEXTS)),
        "factor": Record(Factor, codes=positions("given"), levels=_TEXTS, kind=choice(_LABELLED)),
    },
    lambda v: "factor" if isinstance(v, Factor) else "vector" if v.values.ndim == 1 else "block",
)
ROWS = Record(
    x=Array("rows columns"),
    y=Array("rows responses"),
    offset=Maybe(Array("rows", finite=True)),
    weights=Maybe(Array("rows", finite=True)),
    index=INDEX,
    selected=Maybe(INDEX),
    kept=mask("selected"),
    positions=positions("rows", within="given"),
    names=_TEXTS,
    number_names=Each(TEXT, "numeric"),
    numbers=Array("given numeric"),
    others=named(_COLUMN),
    in_dot=Added(Maybe(_TEXTS)),
    per_row=Added(named(Array("*")), {}),
    env=Added(named(VALUE), {}),
)

SOURCE = Record(call=CALL, design=DESIGN, counts=COUNTS, mean_weight=NUMBER, log_weights=NUMBER)

# A design beside the fit's own, which calls no function of the user's.
OWN_DESIGN = Converted(DESIGN, Design.to_dict, lambda stored: _design(stored, {}))


def source_entries(source: Source) -> dict[str, Any]:
    return SOURCE.write({**vars(source), "design": source.design.to_dict()})


def read_source(stored: Any, rows: Any, env: Mapping[str, Any], sizes: Sizes) -> Source:
    parts = SOURCE.read_at("source", stored, sizes)
    counts, design = parts["counts"], _design(parts.pop("design"), env)
    require(0 < counts.used <= counts.complete <= counts.selected, "disagree", "source/counts")
    require(0 < parts["mean_weight"] < np.inf, "must be positive", "source/mean_weight")
    sizes |= {"columns": design.width, "responses": len(design.responses)}
    if rows is None:
        return Source(**parts, design=design, frame=None)
    rows = ROWS.read_at("rows", rows, sizes)
    per_row = {k: v.astype(int) if k == "subset" else v for k, v in rows["per_row"].items()}
    env = {**rows["env"], **design.functions}
    return Source(
        **parts, design=design, frame=_frame(design, rows, sizes), per_row=per_row, env=env
    )


def _design(stored: dict[str, Any], env: Mapping[str, Any]) -> Design:
    def check(condition: object, complaint: str) -> None:
        require(condition, complaint, "source/design")

    try:
        design = Design.from_dict(stored, env)
    except PcrplsError as error:
        if type(error) is PcrplsError:
            raise
        raise MisfitError("has an expression that cannot be read", "source/design") from error
    known, products = design.variables, [part for part in stored["parts"] if "full" in part]
    used = [*design.offsets, *(label for part in products for label in part["variables"])]
    check(known.keys() >= set(used), "uses a variable that it does not define")
    check(all(len(p["variables"]) == len(p["full"]) for p in products), "has an uneven term")
    check(all(part[0] for part in design.parts), "has an empty term")
    for variable in filter(None, [*known.values(), design.outcome]):
        check(variable.labels and variable.expression, "has an empty variable")
        check(variable.contrast != "matrix", "lacks a contrast matrix")
        if isinstance(own := variable.contrast, Contrasts):
            check(own.levels == variable.labels and own.is_usable, "has an uneven contrast matrix")
    if design.classes:
        check(
            design.outcome and len(design.outcome.labels) == len(design.classes),
            "has uneven classes",
        )
    for kind in design.kinds.values():
        check(kind.zone is None or is_zone(kind.zone), "has a time zone that is unknown here")
        check(
            kind.width is None or kind.labels is None or len(kind.labels) == kind.width,
            "has an uneven block",
        )
    return design


def row_entries(source: Source) -> dict[str, Any] | None:
    """The model frame, and the columns of the user's table that the formula or the call names."""
    if (frame := source.frame) is None:
        return None
    table, names = frame.table, _names_read(source, frame.table)
    plain, stored = [name for name in names if name in table.plain], set(names)
    return ROWS.write(
        {
            **vars(frame),
            "index": table.index,
            "selected": None if frame.selected.identical(table.index) else frame.selected,
            "names": names,
            "in_dot": [n for n in table.variables if n in stored or stored & {*table.members(n)}],
            "per_row": source.per_row,
            "env": {name: _plain(v) for name, v in source.env.items() if not callable(v)},
            "number_names": plain,
            "numbers": table.numbers(plain) if plain else np.empty((len(table), 0)),
            "others": {name: table.value(name) for name in names if name not in table.plain},
        }
    )


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if np.ndim(value) else value


def _names_read(source: Source, table: DataTable) -> list[str]:
    design = source.design
    wanted = {*design.predictor_names, *design.response_names}
    # A fit from R holds its variables as they were evaluated, under their labels.
    wanted |= {*design.variables, *([design.outcome.label] if design.outcome else [])}
    wanted |= {value for value in source.call.options.values() if isinstance(value, str)}
    wanted.update(names_in(parse_formula(source.call.formula)))
    by_row = [name for name, rule in keyword_rules(source.call.function).items() if rule.by_row]
    for text in map(source.call.options.get, ["subset", *by_row]):
        if isinstance(text, str) and text != PER_ROW and text not in table:
            wanted.update(names_in(parse_expression(text)))
    wanted.update(*[table.members(name) for name in wanted & table.block_names])
    wanted -= table.repeated
    return [name for name in [*table.names, *table.matrices] if name in wanted]


def _frame(design: Design, rows: dict[str, Any], sizes: Sizes) -> ModelFrame:
    index, kept, weights = rows["index"], rows["kept"], rows["weights"]
    selected = index if rows["selected"] is None else rows["selected"]
    is_labelled = (len(index), len(selected)) == (sizes["given"], sizes["selected"])
    require(is_labelled and kept.sum() == sizes["rows"], "do not match their counts", "rows")
    require(weights is None or (weights >= 0).all(), "must not be negative", "rows/weights")
    require((rows["offset"] is None) != bool(design.offsets), "is out of place", "rows/offset")
    arrays = rows["x"], rows["y"], rows["offset"], weights
    return ModelFrame(
        design, *arrays, selected, kept, _table(rows, design), rows["positions"], len(index)
    )


def _table(rows: dict[str, Any], design: Design) -> DataTable:
    names, others = list(rows["names"]), rows["others"]
    require(sorted(names) == sorted({*rows["number_names"], *others}), "disagree", "rows/names")
    blocks = {n: v for n, v in others.items() if isinstance(v, Numbers) and v.values.ndim == 2}
    numbers = pd.DataFrame(rows["numbers"], columns=list(rows["number_names"]), copy=False)
    columns = {name: _column(name, value) for name, value in others.items() if name not in blocks}
    frame = pd.concat([numbers, pd.DataFrame(columns, numbers.index)], axis=1)
    flat = [name for name in names if name not in blocks]
    frame = frame[flat].set_axis(rows["index"])
    for name, contrast in design.stored_contrasts.items():
        store_contrasts(frame, name, contrast)
    return DataTable(frame, flat, rows["in_dot"] or names, blocks)


def _column(name: str, value: Value) -> Any:
    try:
        return in_pandas(value)
    except (ValueError, TypeError, KeyError, OSError) as error:
        raise MisfitError(f"has values that {name!r} cannot hold", "rows/others") from error
