"""Reading and writing the user's own files, and saying plainly why that failed."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pcrpls.errors import PcrplsError, did_you_mean


def local_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise PcrplsError(f"expected the path of a file, not a {type(path).__name__}.")
    name = os.fsdecode(path)
    if "://" in name:
        raise PcrplsError(f"{name!r} is an address. Download the file, and give its local path.")
    return Path(os.path.expanduser(name))


def read_bytes(path: Path) -> bytes:
    with opened_to_read(path) as file:
        return file.read()


@contextmanager
def opened_to_read(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except PcrplsError:
        raise
    except FileNotFoundError:
        beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        raise PcrplsError(
            f"there is no file {str(path)!r}.{did_you_mean(path.name, beside)}"
        ) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise PcrplsError(f"cannot read {str(path)!r}: {reason}.") from None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about its contents."""
    try:
        yield
    except PcrplsError as error:
        raise PcrplsError(f"{path.name}: {error}") from error.__cause__


@contextmanager
def written_whole(target: object) -> Iterator[BinaryIO]:
    """A file that takes the target's place only when it is complete."""
    path = local_path(target).resolve()
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if path.exists() and not path.is_file():
            raise PcrplsError(f"cannot write {str(target)!r}: it is not an ordinary file.")
        # Taking a file's place needs only the folder's permission, not the file's own.
        if path.exists() and not os.access(path, os.W_OK):
            raise PcrplsError(
                f"cannot write {str(target)!r}: it is read-only. Choose another name, or allow "
                "writing to it."
            )
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise PcrplsError(f"cannot write {str(target)!r}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
