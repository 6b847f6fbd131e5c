"""The commands and their options. A model's options are its function's keywords."""

from __future__ import annotations

import argparse
import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, get_args, get_type_hints

from numpy.typing import ArrayLike

import pcrpls
from pcrpls.cli import commands
from pcrpls.models.base import keywords_of
from pcrpls.registry import all_models


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def count_or_column(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


_NUMBER: dict[str, Any] = {"type": float, "metavar": "X"}
# A keyword's option is read in the first of these ways whose types are all in its annotation.
_READ_AS: list[tuple[set[Any], dict[str, Any]]] = [
    (set(get_args(ArrayLike)), {"type": numbers, "nargs": "+", "metavar": "X"}),
    ({bool}, {"action": argparse.BooleanOptionalAction}),
    ({int, str}, {"type": count_or_column, "metavar": "N|COLUMN"}),
    ({int}, {"type": int, "metavar": "N"}),
    ({float}, _NUMBER),
    ({list[str]}, {"nargs": "+", "metavar": "NAME"}),
    (set(), {"metavar": "TEXT"}),
]
_DATA = "a file, a bundled data set, or a folder or quoted pattern of Parquet or CSV files"
PARETO = "--scale=pareto"


def joined(words: Sequence[str]) -> list[str]:
    """`--scale` is a switch that may stand before FORMULA, so its one value is made part of it."""
    found: list[str] = []
    for word in words:
        if [*found[-1:], word] == PARETO.split("="):
            found[-1] = PARETO
        else:
            found.append(word)
    return found


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        prog="pcrpls",
        description=pcrpls.__doc__,
        epilog='For example: pcrpls pcr "Salary ~ ." Hitters --scale --validation CV --seed 2',
    )
    main.add_argument("--version", action="version", version=f"pcrpls {pcrpls.__version__}")
    group = main.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: Callable[..., None], like: object) -> argparse.ArgumentParser:
        purpose = str(inspect.getdoc(like)).partition("\n")[0].replace("`", "")
        added = group.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.set_defaults(run=run)
        return added

    for name, model in sorted(all_models().items()):
        _fitting(command(name.replace("_", "-"), partial(commands.fit, model), model), model)
    _predicting(command("predict", commands.predict, commands.predict))
    _textbook(command("textbook", commands.textbook, commands.textbook))
    return main


def _purposes(model: Callable[..., Any]) -> dict[str, str]:
    """For each keyword, its choices and its first sentence in the function's docstring."""
    entries = re.findall(r"^(\w[\w, ]*) : (\{.*\})?.*\n((?:    .*\n)+)", model.__doc__ or "", re.M)
    return {
        name: re.sub('[`"]', "", f"{choices} {' '.join(text.split()).split('. ')[0]}").replace(
            "%", "%%"
        )
        for names, choices, text in entries
        for name in names.split(", ")
    }


def _fitting(command: argparse.ArgumentParser, model: Callable[..., Any]) -> None:
    command.add_argument("formula", metavar="FORMULA", help='such as "y ~ ."')
    command.add_argument("data", metavar="DATA", help=_DATA)
    fitting, keywords = command.add_argument_group("the fit"), keywords_of(model)
    purposes = _purposes(model)
    for name in (name for name in keywords if name != "env"):
        types = set(get_args(keywords[name]) or [keywords[name]])
        settings = next(settings for needed, settings in _READ_AS if needed <= types)
        option, purpose = f"--{name.replace('_', '-')}", purposes.get(name)
        fitting.add_argument(option, help=purpose, default=argparse.SUPPRESS, **settings)
    if Literal["pareto"] in get_args(keywords.get("scale")):
        settings = {"action": "store_const", "const": "pareto", "default": argparse.SUPPRESS}
        fitting.add_argument(PARETO, dest="scale", help="divide by the root of the sd", **settings)
    if "scale" in keywords or hasattr(get_type_hints(model)["return"], "select"):
        fitting.add_argument("--select", metavar="RULE", help="min, onesigma, one-se, bic, ...")
    fitting.add_argument(
        "--exclude", action="extend", nargs="+", metavar="LABEL", help="the rows to leave out"
    )
    output = command.add_argument_group("output")
    output.add_argument("--test", metavar="FILE", help="more rows, read like DATA, to judge by")
    _format(output)
    output.add_argument(
        "--save", metavar="FILE", help="keep the fit; as an R object if FILE is .rds"
    )
    output.add_argument("--report", metavar="FILE", help="write an HTML page with plots")
    output.add_argument("--title", metavar="TEXT", help="the report's heading")
    output.add_argument("--notes", action="append", metavar="TEXT", help="a paragraph under it")
    _reading(command)


def _format(group: Any) -> None:
    formats = ["text", "html", "latex", "markdown", "csv"]
    group.add_argument("--format", type=str.lower, choices=formats, default="text", dest="form")


def _predicting(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL", help="a file from --save, or an R model in .rds")
    command.add_argument("data", metavar="DATA", help=_DATA)
    command.add_argument("--alpha", default=0.05, help="0.05 gives 95%% intervals", **_NUMBER)
    command.add_argument("--out", metavar="FILE", help="write here, and not to the screen")
    command.add_argument(
        "--diagnostics",
        action="store_true",
        help="add T^2, Q and a flag; a bad spectrum then costs only its own row",
    )
    _reading(command)


def _textbook(command: argparse.ArgumentParser) -> None:
    which = command.add_mutually_exclusive_group()
    which.add_argument("name", metavar="NAME", nargs="?", help="leave it out to list the names")
    which.add_argument("--all", action="store_true", dest="everything", help="one HTML page of all")
    command.add_argument("--out", metavar="DIR", help="the folder for tables and figures")


def _reading(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("reading DATA")
    group.add_argument("--sep", help="the character between cells")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark, . or ,")
    group.add_argument("--encoding", metavar="NAME", help="of a text file (UTF-8)")
    group.add_argument(
        "--sheet", metavar="NAME", help="of a workbook, or a table in an .RData file"
    )
    group.add_argument("--index", metavar="COLUMN", help="the column that labels the rows")
    group.add_argument(
        "--no-index",
        action="store_const",
        const=False,
        dest="index",
        help="keep a first column with no name as data",
    )
    group.add_argument("--skip", type=int, metavar="N", help="the lines above the table")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names"
    )
    group.add_argument("--transpose", action="store_true", help="each column is a sample")
    group.add_argument("--scheduler", metavar="ADDRESS", help="Dask's, for a folder or pattern")
