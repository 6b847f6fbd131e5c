"""Tables and fitted models, to and from R's own files."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from pcrpls.data.paths import local_path, naming
from pcrpls.data.r.frames import frame_to_r, is_table
from pcrpls.data.r.objects import deep_recursion, read_objects, write_objects
from pcrpls.data.r.parts import advice_on_parts, as_frame, is_list_table, part_named
from pcrpls.data.r.values import RList, RValue
from pcrpls.data.table import as_table
from pcrpls.errors import PcrplsError, flag, quoted, warn
from pcrpls.io.r import lm_writing, mvr_writing, spline_writing  # noqa: F401 (register writers)
from pcrpls.io.r.list_writing import model_to_r
from pcrpls.io.r.lm_reading import read_lm
from pcrpls.io.r.mvr_reading import read_mvr
from pcrpls.io.r.spline_reading import read_spline
from pcrpls.results.base import Results, state_of

_READERS: dict[str, Callable[[RList], Results[Any]]] = {
    "lm": read_lm,
    "mvr": read_mvr,
    "smooth.spline": read_spline,
}
_READABLE = (
    "data frames, matrices, and models of the classes 'lm', 'glm', 'mvr' and 'smooth.spline'"
)
# What taking apart an object that R did not make, or that was edited, can raise.
_MALFORMED = AssertionError, AttributeError, LookupError, TypeError, ValueError


def read_r(path: str | os.PathLike[str], name: str | None = None) -> Any:
    """Read a data frame, an `lm` or `glm`, an `mvr` of pls, or a `smooth.spline`. R is not needed.

    A model has R's own coefficients. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        A file that R's `saveRDS` or `save` wrote.
    name : str, optional
        Which object of an .RData file, if it holds several that can be read. A part of a list is
        named as in R: "cal$X". A list of vectors and matrices with equally many rows is one table.

    Returns
    -------
    DataFrame, or a result like that of `ols`, `glm`, `pcr`, `plsr`, `cppls` or `smooth_spline`

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pcrpls import datasets, plsr, read_r, write_r
    >>> gasoline = datasets.load("gasoline")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "octane.rds")
    ...     write_r(plsr("octane ~ NIR", gasoline[:50], ncomp=2), file)
    ...     read_r(file).predict(gasoline[50:53]).round(2).tolist()
    [87.94, 87.25, 88.16]
    """
    if not isinstance(name, str | None):
        raise PcrplsError(f"name must be text, such as 'cal' or 'cal$X', not {name!r}.")
    objects = read_objects(path)
    with naming(local_path(path)), deep_recursion():
        path_within = _only_object(objects) if name is None else name
        own_name, (*parents, value) = part_named(objects, path_within)
        kind = _model_class(value)
        if not kind and (frame := as_frame(own_name, value)) is not None:
            return frame
        if not (kind and isinstance(value, RList)):
            raise PcrplsError(
                f"it is {_described(value)}. What can be read are {_READABLE}."
                + advice_on_parts({path_within: value}, "name")
                + f" Its model is name='{path_within}$finalModel'." * _is_from_train(value)
            )
        _check_caret(value, parents[-1] if parents else None)
        try:
            return _READERS[kind](value)
        except PcrplsError:
            raise
        except _MALFORMED as error:
            raise PcrplsError(f"it is not a whole {kind} as R makes one ({error!r}).") from error


def write_r(fit_or_table: Any, path: str | os.PathLike[str], *, data: bool = True) -> None:
    """Write a table or a fit as an R object. R is not needed.

    `ols` and `glm` become an `lm` and a `glm`, if their rows are written too. PCR, PLS and CPPLS
    become an `mvr` of the pls package, and a smoothing spline a `smooth.spline`. Any other fit
    becomes a plain list of its formula and its coefficients.

    Parameters
    ----------
    fit_or_table : result or DataFrame
        A fit, or any table that the models take.
    path : str or path
        A name that ends in .rds; or in .rda or .RData, where the object gets the file's name.
    data : bool
        False leaves out the training rows, and all that has a value for each of them.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pcrpls import datasets, read_r, write_r
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "cement.rds")
    ...     write_r(datasets.load("cement"), file)
    ...     read_r(file).shape
    (13, 5)
    """
    file, with_rows = local_path(path), flag("data", data, True)
    with deep_recursion():
        write_objects({file.stem: _to_r(fit_or_table, with_rows)}, file)


def _to_r(given: Any, with_rows: bool) -> RValue:
    if isinstance(given, Results):
        state_of(given).check_as_fitted("write_r()")
        if not state_of(given).responses:
            raise PcrplsError("write_r takes a fit with a response. Write its scores or loadings.")
        return model_to_r(state_of(given), with_rows, given)
    if isinstance(given, pd.DataFrame | pd.Series):
        return frame_to_r(given.to_frame() if isinstance(given, pd.Series) else given)
    if isinstance(given, str | os.PathLike):
        raise PcrplsError("the fit or table comes first, and then the file's name.")
    table = as_table(given)
    frame = table.frame
    for name, block in table.matrices.items():
        labels = block.labels or range(1, block.matrix.shape[1] + 1)
        columns = pd.DataFrame(block.matrix, frame.index, [f"{name}.{label}" for label in labels])
        frame = pd.concat([frame, columns], axis=1)
    return frame_to_r(frame, table.matrices)


def _model_class(value: RValue) -> str | None:
    return next((name for name in value.classes if name in _READERS), None) if value else None


def _described(value: RValue) -> str:
    if value is not None and value.classes:
        return f"an object of the class {value.classes[0]!r}"
    return "a plain list" if isinstance(value, RList) else "neither a table nor a model"


def _is_from_train(value: RValue) -> bool:
    return value is not None and "train" in value.classes


def _check_caret(model: RList, parent: RValue) -> None:
    """The `train` of caret keeps its preprocessing beside the model, which bears no trace of it."""
    if not {"xNames", "tuneValue"} <= {*model.names}:
        return
    is_known = isinstance(parent, RList) and _is_from_train(parent)
    if not isinstance(parent, RList) or not is_known or parent.get("preProcess") is not None:
        warn(
            "this is the finalModel of caret's train(), and caret's preprocessing is not in it. "
            f"{'Since' if is_known else 'If'} train() was given preProcess, predictions are right "
            "only for rows that have been through predict(fit$preProcess, rows) in R."
        )


def _only_object(objects: dict[str, RValue]) -> str:
    """Lists count as tables only where there is no data frame, matrix or model."""
    readable = [key for key, value in objects.items() if is_table(value) or _model_class(value)]
    readable = readable or [key for key, value in objects.items() if is_list_table(value)]
    if len(candidates := readable or list(objects)) == 1:
        return candidates[0]
    if not readable:
        raise PcrplsError(
            f"it holds {quoted(objects) or 'nothing'}. What can be read are {_READABLE}."
            + advice_on_parts(objects, "name")
        )
    raise PcrplsError(f"it holds {quoted(readable)}. Choose one, such as name={readable[0]!r}.")
