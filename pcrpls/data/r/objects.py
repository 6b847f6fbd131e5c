"""R's .rds, .rda and .RData files, to and from a tree of R values. Nothing in a file is run."""

import gzip
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pcrpls.data.paths import local_path, naming, read_bytes, written_whole
from pcrpls.data.r.values import RValue
from pcrpls.errors import PcrplsError

WORKSPACE_SUFFIXES = (".rda", ".rdata")
SUFFIXES = (".rds", *WORKSPACE_SUFFIXES)

# rdata takes up to four frames for each term of a formula.
_MOST_FRAMES = 200_000
_recursion_lock = threading.RLock()


def read_objects(path: str | os.PathLike[str], encoding: str | None = None) -> dict[str, RValue]:
    """The objects in a file, by name. The one object of an .rds file has the file's stem.

    `encoding` is that of text which the file does not mark, as old versions of R left it.
    """
    from pcrpls.data.r.reading import objects_in

    file = local_path(path)
    data = read_bytes(file)
    with naming(file), deep_recursion():
        return objects_in(data, file.stem, encoding)


def write_objects(objects: Mapping[str, RValue], path: str | os.PathLike[str]) -> None:
    """Write named objects to an .rda or .RData file, or one object to an .rds file.

    A write that fails leaves an earlier file whole.
    """
    from pcrpls.data.r.writing import rda_bytes, rds_bytes

    file = local_path(path)
    suffix = file.suffix.lower()
    if suffix not in SUFFIXES:
        raise PcrplsError(f"the name {file.name!r} must end in .rds, .rda or .RData.")
    if suffix == ".rds" and len(objects) != 1:
        raise PcrplsError(f"an .rds file holds one object, not {len(objects)}. Write an .RData.")
    with deep_recursion():
        data = rds_bytes(*objects.values()) if suffix == ".rds" else rda_bytes(objects)
    with written_whole(file) as stream:
        stream.write(gzip.compress(data, compresslevel=6, mtime=0))


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Room to walk the tree of a formula with tens of thousands of terms.

    Calls from Python to Python take no C stack. Do not recurse through `map`, generators or `repr`.
    """
    with _recursion_lock:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, _MOST_FRAMES))
        try:
            yield
        except RecursionError:
            raise PcrplsError(
                "an R object is nested too deeply. "
                "In a formula, give many predictors as one matrix column."
            ) from None
        finally:
            sys.setrecursionlimit(limit)
