"""A data file as a DataFrame, with its columns as a fit knew them if one is given."""

from __future__ import annotations

import os
from typing import Any

import pandas as pd

from pcrpls.data.files import read_file
from pcrpls.data.options import ReadOptions
from pcrpls.data.paths import local_path, naming
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design
from pcrpls.formula.known_columns import as_known, expecting
from pcrpls.results.base import Results, state_of


def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    index: str | int | bool | None = None,
    skip: int | None = None,
    header: bool | None = None,
    transpose: bool = False,
    like: Any = None,
) -> pd.DataFrame:
    """Read a data file: delimited text, an Excel workbook, Parquet, or a data frame saved by R.

    Titles above the header, empty rows and the padding of cells are passed over, and R's row
    names become the index. Where the layout is unclear, a warning says what was assumed, and
    names the option that settles it.

    Parameters
    ----------
    path : str or path
        A local file. One that ends in .xlsx, .xlsm, .parquet, .pq, .rds, .rda or .RData is read
        as such, and any other as text.
    sep : str, optional
        The character between cells, or " " for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark, for numbers such as 1,234 that could have either.
    encoding : str, optional
        The text's encoding. UTF-8 by default: it is never guessed.
    sheet : str or int, optional
        Which sheet of a workbook, or which data frame of an .RData file, by its name or its
        position from 0.
    index : str, int or False, optional
        The column that labels the rows, by its name or its position from 0. The labels are text,
        as the file spells them, and may repeat. False keeps a first column with no name as data.
    skip : int, optional
        How many lines, or rows of a sheet, stand above the table. Empty ones count.
    header : bool, optional
        Whether the table's first row holds names. With False, the columns are V1, V2 and so on.
        With True, all the rows below the first are data.
    transpose : bool
        Whether each column of the file is a sample. The first column then names the variables,
        and the header labels the samples.
    like : result, optional
        A fit. Its columns of labels are read as labels, even if they look like numbers.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pcrpls import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "yield.csv")
    ...     _ = file.write_text('''Field trial
    ...         plot;dose;yield
    ...         007;1,5;20
    ...         008;2,5;NA''')
    ...     read_table(file, index="plot")
          dose  yield
    plot
    007    1.5   20.0
    008    2.5    NaN
    """
    file = local_path(path)
    options = ReadOptions.checked(
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        index=index,
        skip=skip,
        header=header,
        transpose=transpose,
    )
    if like is None:
        return read_file(file, options)
    design = design_of(like)
    frame = read_file(file, expecting(options, design))
    with naming(file):
        return as_known(frame, design)


def design_of(fit: Any) -> Design:
    if not isinstance(fit, Results):
        raise PcrplsError(f"like must be a fit, such as plsr returns, not a {type(fit).__name__}.")
    design: Design = state_of(fit).design
    return design
