"""Writes a reference output as JSON in short lines, so that a changed number is a small diff.

Python's scripts call `write_reference`. R's reach it through `common.R`, which runs this file.
"""

import json
import sys
from pathlib import Path

OUTPUTS = Path(__file__).parent / "outputs"


def write_reference(name, values):
    """Write outputs/<name>.json. Every number keeps its exact value, and every key its place."""
    (OUTPUTS / f"{name}.json").write_text(laid_out(values) + "\n", encoding="utf-8")


def laid_out(value, indent=""):
    """The JSON text, with one key, or a few items of a vector, on each line."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{_text(key)}: {laid_out(item, inner)}" for key, item in value.items()]
    elif not isinstance(value, list):
        return _text(value)
    elif any(isinstance(item, list | dict) for item in value):
        lines = [laid_out(item, inner) for item in value]
    else:
        # Lines hold a fixed count. If they were filled to a width, one more digit in a number
        # would move all those after it.
        count = 4 if any(isinstance(item, float | str) for item in value) else 16
        if len(value) <= count:
            return _text(value)
        lines = [_text(value[at : at + count])[1:-1] for at in range(0, len(value), count)]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"


def _text(value):
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


if __name__ == "__main__":
    write_reference(sys.argv[1], json.load(sys.stdin.buffer))
