"""`save` and `load`. The format is described in docs/archive-format.md."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from pcrpls.data.paths import local_path, naming, opened_to_read, written_whole
from pcrpls.errors import PcrplsError
from pcrpls.io.archive import container
from pcrpls.io.archive.document import check_version, document_of, fit_of
from pcrpls.io.archive.forms import MisfitError
from pcrpls.results.base import Results, state_of, without_rows

__all__ = ["load", "save"]


def save(fit: Results[Any], path: str | os.PathLike[str], *, data: bool = True) -> None:
    """Write a fit to one file, which every later release of pcrpls will open.

    Parameters
    ----------
    fit : a fitted model
        Of any kind. It is saved standing where it stands.
    path : str or path
        The file to write. One that exists is replaced, but only once the new one is complete.
    data : bool
        False leaves out the training rows, and keeps what prediction, its intervals and the
        summary need.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pcrpls import datasets, plsr, save
    >>> fit = plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=10)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "octane.pcrpls")
    ...     save(fit, path, data=False)
    ...     path.stat().st_size < 200_000
    True
    """
    if not isinstance(fit, Results):
        raise PcrplsError(f"save takes a fitted model and then a path, not a {type(fit).__name__}.")
    if not isinstance(data, int | np.bool_):
        raise PcrplsError(f"data must be True or False, not a {type(data).__name__}.")
    try:
        document = document_of(fit if data else without_rows(fit))
        # Nothing is written that could not be read.
        fit_of(document, state_of(fit).design.functions)
    except MisfitError as error:
        raise PcrplsError(f"this fit cannot be saved: {error}.") from error
    with written_whole(path) as file:
        container.write(file, document)


def load(path: str | os.PathLike[str], *, env: Mapping[str, Any] | None = None) -> Any:
    """Read a fit that `save` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        The file to read.
    env : dict, optional
        The functions that the formula took from `env`, under the same names.

    Returns
    -------
    The fit, as the kind of result that it was.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pcrpls import datasets, load, ols, save
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "cement.pcrpls")
    ...     save(ols("y ~ x1 + x2", datasets.load("cement")), path)
    ...     load(path).params.round(3).tolist()
    [52.577, 1.468, 0.662]
    """
    if not isinstance(env, Mapping | None):
        raise PcrplsError(f"env must be a dict of names and values, not {type(env).__name__}.")
    path = local_path(path)
    with opened_to_read(path) as file, naming(path), container.opened(path, file) as archive:
        try:
            check_version(archive.document)
            return fit_of(archive.tree(), env or {})
        except MisfitError as error:
            raise container.damaged(str(error)) from error
        except RecursionError:
            raise container.damaged("it is nested too deeply") from None
