"""Finding a table among an R file's objects, or within their lists."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from pcrpls.data.labels import chosen
from pcrpls.data.r.frames import frame_from_r, is_table
from pcrpls.data.r.values import RList, RValue, RVector, r_value
from pcrpls.errors import PcrplsError, did_you_mean, quoted

_STEP = re.compile(r"""\$`([^`]+)`|\$([^$[]+)|\[\[["']([^"']+)["']\]\]|\[\[(\d{1,9})\]\]""")


def part_named(objects: Mapping[str, RValue], path: str) -> tuple[str, list[RValue]]:
    """The last name in a path such as `cal$X`, and each value on the way to that part.

    In a file of one object, the path may start within it: `X`.
    """
    roots = [n for n in objects if path == n or path.startswith((f"{n}$", f"{n}[["))]
    if roots:
        name = max(roots, key=len)
        rest = path[len(name) :]
    elif len(objects) == 1 and isinstance(next(iter(objects.values())), RList):
        name, rest = next(iter(objects)), path if path.startswith(("$", "[[")) else f"${path}"
    else:
        hint = did_you_mean(path, [*objects, *parts_in(objects)])
        raise PcrplsError(f"it holds no object {path!r}, only {quoted(objects)}.{hint}")
    values, reached = [objects[name]], name
    while rest:
        parent, step = values[-1], _STEP.match(rest)
        parts = dict(_children(reached, parent))
        key = step and (step[1] or step[2] or step[3])
        if step and isinstance(parent, RList) and key in parent.names:
            name = str(key)
            values.append(parent.get(name))
        elif step and step[4] and 0 < int(step[4]) <= len(parts):
            values.append([*parts.values()][int(step[4]) - 1])
        else:
            held = f"the parts {quoted(parts)}" if parts else "no parts"
            hint = did_you_mean(reached + rest, parts)
            raise PcrplsError(f"it holds no object {path!r}. {reached!r} has {held}.{hint}")
        reached, rest = reached + step[0], rest[step.end() :]
    return name, values


def parts_in(objects: Mapping[str, RValue]) -> list[str]:
    """The paths to the parts of the objects that are plain lists."""
    plain = ((n, v) for n, v in objects.items() if v is not None and v.classes in ([], ["list"]))
    return [path for name, value in plain for path, _ in _children(name, value)]


def _children(path: str, value: RValue) -> Iterator[tuple[str, RValue]]:
    if isinstance(value, RList):
        names = value.names or [""] * len(value.values)
        for k, (name, part) in enumerate(zip(names, value.values, strict=False)):
            is_own = name and names.index(name) == k
            yield (f"{path}${name}" if is_own else f"{path}[[{k + 1}]]"), part


def is_list_table(value: RValue) -> bool:
    """Whether this is a list of vectors and matrices with equally many rows."""
    if not isinstance(value, RList) or not all(value.names or [""]):
        return False
    parts = [part for part in value.values if part is not None]
    vectors = [part for part in parts if isinstance(part, RVector) and part.array.ndim <= 2]
    return len(vectors) == len(parts) and len({len(part.array) for part in vectors}) == 1


def as_frame(name: str, value: RValue) -> pd.DataFrame | None:
    """A data frame, a matrix, a vector, or a list that is one table. Otherwise None."""
    if is_table(value):
        return frame_from_r(value)
    value = r_value({name: value}) if isinstance(value, RVector) else value
    if not (isinstance(value, RList) and is_list_table(value)):
        return None
    parts = {n: v for n, v in enumerate(value.values) if isinstance(v, RVector)}
    names = [value.names[k] for k in parts]
    labelled = [
        (value.names[k], labels)
        for k, part in parts.items()
        if (labels := part.dimnames[0] or (part.names if part.array.ndim == 1 else []))
    ]
    for other, labels in labelled[1:]:
        if labels != labelled[0][1] and set(labels) == set(labelled[0][1]):
            raise PcrplsError(
                f"{labelled[0][0]!r} and {other!r} name the same rows in different orders. "
                "Align them in R, or read each by its own name."
            )
    count = len(next(iter(parts.values())).array)
    rows = labelled[0][1] if labelled else [str(k) for k in range(count)]
    attributes = {"names": names, "class": "data.frame", "row.names": rows or None}
    return frame_from_r(r_value(RList(list(parts.values())), attributes))


def chosen_table(objects: Mapping[str, RValue], sheet: str | int | None) -> pd.DataFrame:
    """The table that `sheet` names. Lists count only where there is no data frame or matrix."""
    tables = [name for name, value in objects.items() if is_table(value)]
    tables = tables or [name for name, value in objects.items() if is_list_table(value)]
    if isinstance(sheet, str) and (sheet in objects or re.search(r"\$|\[\[", sheet) or not tables):
        name, (*_, value) = part_named(objects, sheet)
        objects = {sheet: value}
    elif tables:
        name = chosen(tables, sheet, "table")
        value = objects[name]
    else:
        name, value = "", None
    if (frame := as_frame(name, value)) is not None:
        return frame
    held = quoted(v.classes[0] if v and v.classes else n for n, v in objects.items())
    raise PcrplsError(
        f"it holds no data frame or matrix, only {held or 'nothing'}."
        + advice_on_parts(objects, "sheet")
    )


def advice_on_parts(objects: Mapping[str, RValue], keyword: str) -> str:
    """A sentence that names the parts of lists, with a leading space; or nothing."""
    if not (parts := parts_in(objects)):
        return ""
    return f" Its parts are {quoted(parts, 20)}. Choose one, such as {keyword}={parts[0]!r}."
