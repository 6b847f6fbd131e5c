"""What each command does with its options."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

import pcrpls
from pcrpls import datasets
from pcrpls.cli.predictions import check_diagnostics, diagnosed, predictions, without_stray_text
from pcrpls.data.files import arranged
from pcrpls.data.options import ReadOptions
from pcrpls.data.paths import written_whole
from pcrpls.data.r import objects as r_objects
from pcrpls.data.table import as_table, is_partitioned
from pcrpls.errors import PcrplsError, did_you_mean
from pcrpls.formula.known_columns import expecting
from pcrpls.io.tables import design_of
from pcrpls.partitioned.files import is_among, names_several, read_partitioned
from pcrpls.results.base import Results, recording
from pcrpls.results.report_text import merit_as_table
from pcrpls.results.update import Rerun, fit_without
from pcrpls.tables.frames import csv_text
from pcrpls.tables.summary import Summary

_READING = "sep", "decimal", "encoding", "sheet", "index", "skip", "header", "transpose"


def fit(
    model: Callable[..., Any],
    formula: str,
    data: str,
    form: str,
    save: str | None,
    report: str | None,
    test: str | None,
    exclude: list[str] | None,
    select: str | None = None,
    **keywords: Any,
) -> None:
    for target in filter(None, [save, report]):
        _check_target(target, data, *filter(None, [test]))
    if save and report and Path(save).resolve() == Path(report).resolve():
        raise PcrplsError("--save and --report name one file. Give each its own.")
    wording = {name: keywords.pop(name) for name in ("title", "notes")}
    if any(wording.values()) and not report:
        raise PcrplsError("--title and --notes go into the report. Add --report FILE.")
    reading = {name: keywords.pop(name) for name in _READING}
    with _opened(data, keywords.pop("scheduler"), **reading) as table:
        call = Rerun(model, formula, table, {key: _flat(value) for key, value in keywords.items()})
        result = recording(*fit_without(call, _labels(exclude or [], table)))
    result = result.select(select) if select else result
    summary, tested = result.summary(), None
    if test:
        with _opened(test, None, result, **reading) as table:
            tested = table.compute() if is_partitioned(table) else table
        figures = merit_as_table(result.performance(tested), "Figures of merit")
        tables = [summary.tables[0], figures, *summary.tables[1:]]
        summary = Summary(summary.title, tables, summary.notes)
    if save:
        (pcrpls.write_r if _is_r(save) else pcrpls.save)(result, save)
    if report:
        result.report(report, test=tested, **wording)
    print(getattr(summary, f"as_{form}")().rstrip("\n"))


def _labels(words: list[str], table: Any) -> list[str]:
    """`--exclude a b` and `--exclude a,b` are alike, unless a row is labelled "a,b"."""
    known = set(as_table(table).index.map(str)) if words else set()
    return [label for word in words for label in ([word] if word in known else word.split(","))]


def predict(
    model: str, data: str, alpha: float, out: str | None, diagnostics: bool, **reading: Any
) -> None:
    """Predict from a saved model, as CSV with intervals."""
    if out:
        _check_target(out, data, model)
    result = pcrpls.read_r(model) if _is_r(model) else pcrpls.load(model)
    if not isinstance(result, Results):
        raise PcrplsError(f"{model} holds a table, not a model. The model comes first.")
    if diagnostics:
        check_diagnostics(result)
    answer, design = diagnosed if diagnostics else predictions, design_of(result)
    with (
        _opened(data, like=result, **reading) as table,
        written_whole(out) if out else nullcontext() as file,
    ):
        parts = (part.compute() for part in table.partitions) if is_partitioned(table) else [table]
        # In a folder, one file may hold a single sample, whose failure must not stop the others.
        even_all = diagnostics or is_partitioned(table)
        for number, part in enumerate(parts):
            rows = without_stray_text(part, design, reading["decimal"], even_all=even_all)
            text = csv_text(answer(result, rows, alpha), header=number == 0)
            file.write(text.encode()) if file else sys.stdout.write(text)


def textbook(name: str | None, everything: bool, out: str | None) -> None:
    """Reproduce a published table or figure."""
    from pcrpls.textbook import catalogue, page, reproduce

    if everything:
        folder = Path(out or ".")
        folder.mkdir(parents=True, exist_ok=True)
        page.write_all(folder / "textbook.html")
        print(f"Wrote {folder / 'textbook.html'}")
    elif name is None:
        for known, title in catalogue.titles().items():
            print(f"{known:<17}{title}")
    else:
        result = reproduce(name)
        print(result)
        for file in result.save(out) if out else []:
            print(f"Wrote {file}")
        if result.figure is not None and not out:
            print("To write the figure to a folder, add --out DIR.")


@contextmanager
def _opened(data: str, scheduler: str | None, like: Any = None, **reading: Any) -> Iterator[Any]:
    """The table that DATA names. A file of that name goes before a bundled set."""
    if not names_several(data):
        if scheduler:
            raise PcrplsError("--scheduler needs DATA to be a folder or a pattern of files.")
        yield _one_table(data, like, reading)
    elif not importlib.util.find_spec("distributed"):
        raise PcrplsError('a folder or pattern needs Dask. Install pcrpls with its "dask" extra.')
    else:
        options = ReadOptions.checked(**reading)
        options = options if like is None else expecting(options, design_of(like))
        with _client(scheduler) if scheduler else nullcontext():
            yield read_partitioned(data, options)


def _client(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise PcrplsError(f"no Dask scheduler answers at {address}: {error}") from None


def _one_table(data: str, like: Any, reading: dict[str, Any]) -> pd.DataFrame:
    names = datasets.names()
    if Path(data).is_file() or Path(data).suffix or len(Path(data).parts) > 1:
        return pcrpls.read_table(data, like=like, **reading)
    if data.casefold() in map(str.casefold, names):
        return arranged(datasets.load(data), ReadOptions.checked(**reading))
    hint = did_you_mean(data, names) or f" The sets are {', '.join(names)}."
    raise PcrplsError(f"{data!r} is neither a file nor a bundled data set.{hint}")


def _check_target(target: str, *inputs: str) -> None:
    """Before any long work, make sure that its result can be kept and destroys no input."""
    path = Path(target)
    if not path.parent.is_dir() or path.is_dir():
        raise PcrplsError(f"cannot write {target}: it must be a file in a folder that exists.")
    for name in inputs:
        if is_among(path, name) if names_several(name) else path.resolve() == Path(name).resolve():
            raise PcrplsError(f"{target} is an input of this command. Write to another file.")


def _is_r(path: str) -> bool:
    return Path(path).suffix.lower() in r_objects.SUFFIXES


def _flat(value: Any) -> Any:
    """`--lam 1 2` and `--lam 1,2` are one path, and a single number is one value."""
    if not isinstance(value, list) or isinstance(value[0], str):
        return value
    numbers = [number for group in value for number in group]
    return numbers[0] if len(numbers) == 1 else numbers
