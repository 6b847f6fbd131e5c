"""A data file as a DataFrame: which reader it goes to."""

import re
from pathlib import Path

import pandas as pd

from pcrpls.data.arrow import frame_from_arrow, opened_parquet
from pcrpls.data.compression import unpacked
from pcrpls.data.labels import column_names
from pcrpls.data.options import ReadOptions
from pcrpls.data.paths import naming, read_bytes
from pcrpls.data.r import objects as r_objects
from pcrpls.data.r.parts import chosen_table
from pcrpls.data.text.delimited import read_delimited
from pcrpls.data.text.workbook import read_workbook
from pcrpls.data.values import label_of
from pcrpls.errors import PcrplsError

PARQUET_SUFFIXES = {".parquet", ".pq"}
_WORKBOOKS = {".xlsx", ".xlsm"}
_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".json", ".sav", ".dta", ".sas7bdat"}
_JCAMP = re.compile(rb"(?:\W{0,8}|.{0,4000}?[\r\n] *)##JCAMP", re.IGNORECASE | re.DOTALL)
# What to call a file that is not text: by its first bytes, or else by its suffix.
_SIGNATURES = {
    b"MATLAB": "a MATLAB file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy file",
    b"\x0a\x0a\xfe\xfe": "a Bruker OPUS file",
    b"%PDF": "a PDF document",
    b"PK\x03\x04": "a zip archive, or a workbook whose name should end in .xlsx",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook or a file like it",
    b"PAR1": "a Parquet file, whose name should end in .parquet",
    b"RDX": "a workspace of R, whose name should end in .RData",
    b"X\n\0\0": "an object of R, whose name should end in .rds",
}
_BINARY_SUFFIXES = {
    ".mat": "a MATLAB file",
    ".spc": "an SPC file of spectra",
    ".spa": "an OMNIC file of spectra",
    ".sp": "a PerkinElmer file of spectra",
    ".wdf": "a Renishaw file of spectra",
    ".asd": "an ASD file of spectra",
    ".unsb": "an Unscrambler project",
    ".nc": "a netCDF file",
    ".cdf": "a netCDF file",
    ".feather": "an Arrow file",
    ".arrow": "an Arrow file",
    ".pkl": "a Python pickle",
}


def read_file(file: Path, options: ReadOptions) -> pd.DataFrame:
    suffix = file.suffix.lower()
    if suffix in r_objects.SUFFIXES:
        objects = r_objects.read_objects(file, options.encoding)
        with naming(file):
            return arranged(chosen_table(objects, options.sheet), options)
    data = read_bytes(file)
    with naming(file):
        if suffix in _WORKBOOKS:
            return read_workbook(data, options)
        if suffix in _OTHER_FORMATS:
            raise PcrplsError(f"{suffix} files cannot be read. Save the table as .csv or .xlsx.")
        if options.sheet is not None:
            raise PcrplsError("sheet is for workbooks and R's files, and this is neither.")
        if suffix in PARQUET_SUFFIXES:
            with opened_parquet(data) as opened:
                return arranged(frame_from_arrow(opened.read()), options)
        return read_delimited(_in_utf8(unpacked(data), suffix, options), options)


def _in_utf8(data: bytes, suffix: str, options: ReadOptions) -> bytes:
    if options.skip is None and (_JCAMP.match(data) or suffix in {".jdx", ".jcamp", ".jcm"}):
        raise _foreign("a JCAMP-DX file")
    if options.encoding is None and data.isascii() and b"\0" not in data:
        return data
    encoding = options.encoding or "UTF-8"
    try:
        if "\0" not in (text := data.decode(encoding)):
            return text.encode(errors="replace") if options.encoding else data
        problem = f"this is not a file of {encoding} text"
    except LookupError:
        raise PcrplsError(f"there is no text encoding named {encoding!r}.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        problem = f"line {line} is not {encoding} text"
    signed = (kind for start, kind in _SIGNATURES.items() if data.startswith(start))
    if kind := next(signed, _BINARY_SUFFIXES.get(suffix)):
        raise _foreign(kind)
    raise PcrplsError(
        f"{problem}. Give the file's encoding, such as encoding='cp1252', 'cp949' or 'utf-16'."
        + " If it is a program's own format, export the table as CSV." * (b"\0\0" in data[:1000])
    )


def _foreign(kind: str) -> PcrplsError:
    return PcrplsError(f"this is {kind}. Export its table as CSV, from the program that wrote it.")


def arranged(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Apply the options to a table that was stored with its names and types."""
    if options.skip or options.header is False:
        raise PcrplsError(
            "skip and header are for text files and workbooks. This table has its own names."
        )
    if options.transpose:
        frame = _transposed(frame)
    if options.index is False:
        return frame if frame.index.equals(pd.RangeIndex(len(frame))) else frame.reset_index()
    if options.index is None or options.index == frame.index.name:
        return frame
    at = options.index_among([label_of(name) for name in frame.columns])
    assert at is not None
    return frame.set_index(frame.columns[at])


def _transposed(frame: pd.DataFrame) -> pd.DataFrame:
    """The variables are named by the row names, or else by the first column, if it has a name."""
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        if frame.columns.empty or frame.columns[0] in {"V1", 0}:
            frame = frame.set_axis([""] * len(frame))
        else:
            frame = frame.set_index(frame.columns[0])
    names = column_names([label_of(name) for name in frame.index])
    return frame.set_axis(names).T.infer_objects()
