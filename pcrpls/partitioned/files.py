"""A folder or pattern of data files as one Dask DataFrame."""

from __future__ import annotations

import glob
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from pcrpls.data.arrow import frame_from_arrow, opened_parquet
from pcrpls.data.files import PARQUET_SUFFIXES, arranged, read_file
from pcrpls.data.options import ReadOptions
from pcrpls.data.paths import naming
from pcrpls.errors import PcrplsError, quoted, warn

_DATA_SUFFIXES = PARQUET_SUFFIXES | {".csv", ".tsv", ".txt", ".gz", ".bz2", ".xz"}
_PARTITION_BYTES = 2**28
_MISSING_KEY = "__HIVE_DEFAULT_PARTITION__"


class _Piece(NamedTuple):
    """A text file, or some `groups` of a Parquet file's rows. `keys` come from its folders."""

    file: Path
    groups: list[int] | None
    keys: dict[str, Any]


def names_several(name: str) -> bool:
    return os.path.isdir(name) or (not os.path.exists(name) and _is_pattern(name))


def is_among(file: Path, name: str) -> bool:
    """Whether this is one of the data files that a folder or pattern stands for."""
    return file.exists() and any(map(file.samefile, _matches(name)[0]))


def read_partitioned(name: str, options: ReadOptions | None = None) -> Any:
    """Parquet is split by row groups. A text file is one partition, read as `read_table` does."""
    import dask
    import dask.dataframe as dd

    root, options = Path(name), options or ReadOptions()
    if not root.is_dir():
        root = Path(*itertools.takewhile(lambda part: not _is_pattern(part), root.parts))
    files = _data_files(name)
    is_parquet = [file.suffix.lower() in PARQUET_SUFFIXES for file in files]
    if any(is_parquet) and not all(is_parquet):
        raise PcrplsError(f"{name} holds both Parquet and text files. Give a pattern for one kind.")
    if any(is_parquet) and options.transpose:
        raise PcrplsError("Parquet files in a folder cannot be transposed. Give one file.")
    pieces = [
        _Piece(file.resolve(), groups, keys)
        for file, keys in zip(files, _folder_keys(files, root), strict=True)
        for groups in (_row_groups(file) if is_parquet[0] else [None])
    ]
    layouts = (dask.delayed(_layout, traverse=False)(piece, options).compute() for piece in pieces)
    layout = next((found for found in layouts if found is not None), None)
    if layout is None:
        raise PcrplsError(f"the files in {name} have no rows.")
    settings = {"expected": list(layout.columns), "options": options}
    # Dask would turn every column of objects into text, dates and lists among them.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(_partition, pieces, meta=layout, enforce_metadata=False, **settings)


def _is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def _matches(name: str) -> tuple[list[Path], list[Path]]:
    """The data files, and a folder's other files, less those that programs keep for themselves."""
    if not Path(name).is_dir():
        return [file for file in map(Path, glob.glob(name, recursive=True)) if file.is_file()], []
    data, others = [], []
    for file in filter(Path.is_file, Path(name).rglob("*")):
        *folders, own = file.relative_to(name).parts
        is_data = file.suffix.lower() in _DATA_SUFFIXES
        if own.startswith(".") or any(folder.startswith((".", "_")) for folder in folders):
            continue
        if is_data and not own.startswith("_"):
            data.append(file)
        elif is_data or not own.startswith("_"):
            others.append(file)
    return data, sorted(others)


def _data_files(name: str) -> list[Path]:
    """In natural order, so that part.2 comes before part.10."""
    files, others = _matches(name)
    sizes = {file: file.stat().st_size for file in files}
    if others:
        warn(
            f"these files in {name} are passed over: "
            f"{quoted(file.relative_to(name) for file in others)}. "
            f"To choose the files yourself, give a pattern such as {os.path.join(name, '*.csv')!r}."
        )
    if not any(sizes.values()):
        raise PcrplsError(f"there are no Parquet or CSV files in {name}.")
    if empty := [file for file, size in sizes.items() if not size]:
        warn(f"empty files are passed over: {quoted(empty)}.")
    return sorted(
        (file for file, size in sizes.items() if size),
        key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)),
    )


def _folder_keys(files: Sequence[Path], root: Path) -> list[dict[str, Any]]:
    """What folders such as year=2024 say of each file's rows: numbers, if all the values are."""
    folders = (file.parent.relative_to(root).parts for file in files)
    pairs = ([part.split("=", 1) for part in own if "=" in part] for own in folders)
    keys = pd.DataFrame([{unquote(name): unquote(text) for name, text in own} for own in pairs])
    keys = keys.mask(keys == _MISSING_KEY)
    for name, texts in keys.items():
        numbers = pd.to_numeric(texts, errors="coerce")
        keys[name] = numbers if numbers.count() == texts.count() else texts
    return [{str(name): keys[name].iloc[k] for name in keys} for k in range(len(files))]


def _row_groups(file: Path) -> list[list[int]]:
    """Runs of row groups, each of about one partition's size."""
    with opened_parquet(file, str(file)) as opened:
        about = opened.metadata
    # Encoded sizes say little of the size in memory, where most cells take eight bytes.
    cells = [about.row_group(k).num_rows * about.num_columns for k in range(about.num_row_groups)]
    runs = 8 * np.cumsum([0, *cells])[:-1] // _PARTITION_BYTES
    return [np.flatnonzero(runs == run).tolist() for run in np.unique(runs)]


def _layout(piece: _Piece, options: ReadOptions) -> pd.DataFrame | None:
    """A piece's columns and their types, if it has rows to judge them by."""
    table = _read(piece, options).assign(**piece.keys)
    # A column that is empty here may hold anything elsewhere. As text, it will be looked at.
    unknown = dict.fromkeys(table.columns[table.isna().all()], "string")
    return table.head(0).astype(unknown) if len(table) else None


def _partition(
    piece: _Piece, expected: list[str], options: ReadOptions, columns: list[str] | None = None
) -> pd.DataFrame:
    """Dask passes the `columns` that are needed, so that no others are read from Parquet."""
    wanted = expected if columns is None else columns
    table = _read(piece, options, wanted, expected)
    table = table.assign(**piece.keys)[wanted]
    table.attrs["file"] = str(piece.file)
    return table


def _read(
    piece: _Piece,
    options: ReadOptions,
    wanted: list[str] | None = None,
    expected: list[str] | None = None,
) -> pd.DataFrame:
    if piece.groups is None:
        table = read_file(piece.file, options)
        _check_columns(piece, table.columns, expected)
        return table
    with opened_parquet(piece.file, str(piece.file)) as opened:
        layout = frame_from_arrow(opened.schema_arrow.empty_table())
        with naming(piece.file):
            stored = arranged(layout, options).columns
        _check_columns(piece, stored, expected)
        # The column that `index` names is read too.
        unwanted = set() if wanted is None else {*stored} - {*wanted}
        names = [str(name) for name in layout.columns if name not in unwanted]
        rows = opened.read_row_groups(piece.groups, names, use_pandas_metadata=True)
    label = next((name for name in layout.columns if name not in stored), None)
    return arranged(frame_from_arrow(rows), replace(options, index=label or options.index))


def _check_columns(piece: _Piece, stored: Iterable[str], expected: list[str] | None) -> None:
    if expected is not None and (different := {*stored, *piece.keys} ^ {*expected}):
        raise PcrplsError(
            f"{piece.file} and the first file differ in the columns "
            f"{quoted(sorted(map(str, different)))}."
        )
