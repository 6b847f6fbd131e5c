"""The bundled data, each set with its description, source and licence."""

from __future__ import annotations

import functools
import textwrap
import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any

import pandas as pd

from pcrpls.data.exact import EXACT_FLOATS
from pcrpls.errors import PcrplsError, did_you_mean, quoted

__all__ = ["describe", "load", "names"]


def names() -> list[str]:
    """The names of the bundled data sets.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> datasets.names()[:4]
    ['Hitters', 'Wage', 'Credit', 'prostate']
    """
    return list(_catalogue())


def load(name: str) -> pd.DataFrame:
    """A bundled data set, with the values, column names and factor levels that it has in R.

    Parameters
    ----------
    name : str
        One of `names()`, in any letter case.

    Returns
    -------
    DataFrame
        A fresh copy. Factors are categoricals. A matrix column of R's is flattened as R
        does it, into `NIR.900 nm`, `NIR.902 nm` and so on; a formula can name it as `NIR`.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> datasets.load("Hitters").shape
    (322, 20)
    """
    return _read(_known(name)).copy()


def describe(name: str) -> Description:
    """What a bundled data set holds, where it comes from, and its licence.

    Parameters
    ----------
    name : str
        One of `names()`, in any letter case.

    Returns
    -------
    object
        It prints as a page, and has `name`, `description`, `columns` (a dict of meanings),
        `source` and `licence`.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> datasets.describe("cement").columns["y"]
    'Heat evolved, in calories per gram'
    """
    name = _known(name)
    entry = _catalogue()[name]
    return Description(
        name, entry["description"], dict(entry["columns"]), entry["source"], entry["licence"]
    )


@dataclass(frozen=True, repr=False)
class Description:
    """What `describe` says of a bundled data set. It prints as a short page.

    Attributes
    ----------
    name, description, source, licence : str
    columns : dict
        What each column holds.
    """

    name: str
    description: str
    columns: dict[str, str]
    source: str
    licence: str

    def __repr__(self) -> str:
        room = max(map(len, self.columns)) + 2
        columns = [_filled(f"  {name:{room}}", text) for name, text in self.columns.items()]
        credits = [_filled("Source:  ", self.source), _filled("Licence: ", self.licence)]
        return "\n".join([_filled(f"{self.name}: ", self.description), "", *columns, "", *credits])


def _filled(label: str, text: str) -> str:
    return textwrap.fill(text, 80, initial_indent=label, subsequent_indent=" " * len(label))


def _known(name: object) -> str:
    for known in _catalogue():
        if isinstance(name, str) and name.casefold() == known.casefold():
            return known
    raise PcrplsError(
        f"no bundled data set is named {name!r}.{did_you_mean(str(name), names())} "
        f"The sets are {quoted(names(), len(names()))}."
    )


@functools.cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads((resources.files(__name__) / "files/catalogue.toml").read_text("utf-8"))


@functools.cache
def _read(name: str) -> pd.DataFrame:
    entry = _catalogue()[name]
    factors = {column: pd.CategoricalDtype(v) for column, v in entry.get("levels", {}).items()}
    with (resources.files(__name__) / f"files/{name}.csv").open("rb") as file:
        frame: pd.DataFrame = pd.read_csv(
            file, dtype=factors, index_col=entry.get("index"), **EXACT_FLOATS
        )
    # The copy gathers the columns into one block of each type, which later copies keep.
    return frame.copy()
