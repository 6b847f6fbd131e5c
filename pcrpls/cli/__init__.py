"""The command line: arguments in, and text out. The work is done by the public functions."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial

from pcrpls.cli.arguments import joined, parser
from pcrpls.errors import PcrplsError, PcrplsWarning


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = vars(parser().parse_args(joined(sys.argv[1:] if argv is None else argv)))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", PcrplsWarning)
            # A command may read the same rows for several of its steps.
            say_once = cache(partial(_say, "warning"))
            warnings.showwarning = lambda message, *_, **__: say_once(str(message))
            options.pop("run")(**options)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (PcrplsError, OSError, MemoryError) as error:
        _say("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _say(kind: str, message: object) -> None:
    print(f"pcrpls: {kind}: {message}", file=sys.stderr)
