"""A data file as a DataFrame."""

import io
import os
from pathlib import Path

import pandas as pd

from pcrpls.data.compression import unpacked
from pcrpls.data.labels import chosen
from pcrpls.data.paths import local_path, naming, read_bytes
from pcrpls.data.r import objects as r_objects
from pcrpls.data.r.frames import frame_from_r, is_table
from pcrpls.data.text.delimited import read_delimited
from pcrpls.data.text.records import SPACES
from pcrpls.data.text.workbook import read_workbook
from pcrpls.errors import PcrplsError, one_of, quoted

_WORKBOOKS = {".xlsx", ".xlsm"}
_PARQUET = {".parquet", ".pq"}
_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".sav", ".dta", ".sas7bdat"}
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "\\s+": SPACES, "space": SPACES, "": SPACES}


def read_table(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read a data file: delimited text, an Excel workbook, Parquet, or a data frame saved by R.

    Titles above the header, empty rows and the padding of cells are passed over, and R's row
    names become the index. The options are needed only where a message asks for them.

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
    ...         dose;yield
    ...         1,5;20
    ...         2,5;NA''')
    ...     read_table(file)
       dose  yield
    0   1.5   20.0
    1   2.5    NaN
    """
    file = local_path(path)
    suffix, sep = file.suffix.lower(), _separator(sep)
    if decimal is not None:
        decimal = one_of("decimal", decimal, [".", ","])
    if not isinstance(encoding, str | None):
        raise PcrplsError(f"encoding must be a name, such as 'cp1252', not {encoding!r}.")
    if suffix in r_objects.SUFFIXES:
        return _read_r(file, sheet, encoding)
    data = read_bytes(file)
    with naming(file):
        if suffix in _WORKBOOKS:
            return read_workbook(data, sheet, decimal)
        if suffix in _OTHER_FORMATS:
            raise PcrplsError(f"{suffix} files cannot be read. Save the table as .csv or .xlsx.")
        if sheet is not None:
            raise PcrplsError("sheet is for workbooks and R's files, and this is neither.")
        if suffix in _PARQUET:
            return _read_parquet(data)
        return read_delimited(unpacked(data), sep, decimal, encoding or "UTF-8")


def _separator(sep: object) -> str | None:
    if sep is None:
        return None
    character = _SEPARATOR_NAMES.get(sep, sep) if isinstance(sep, str) else ""
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise PcrplsError(f"sep must be one character, such as ',', ';' or '\\t', not {sep!r}.")
    return character


def _read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow

    try:
        return pd.read_parquet(io.BytesIO(data), engine="pyarrow")
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise PcrplsError(f"this is not a readable Parquet file ({error}).") from None


def _read_r(file: Path, sheet: str | int | None, encoding: str | None) -> pd.DataFrame:
    objects = r_objects.read_objects(file, encoding)
    with naming(file):
        tables = [name for name, value in objects.items() if is_table(value)]
        if not tables:
            held = quoted(
                value.classes[0] if value and value.classes else name
                for name, value in objects.items()
            )
            raise PcrplsError(f"it holds no data frame or matrix, only {held or 'nothing'}.")
        return frame_from_r(objects[chosen(tables, sheet, "table")])
