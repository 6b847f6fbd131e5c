"""Programs written against the release keep working: its surface may grow, and may not shrink."""

import json
import re
from pathlib import Path

import pytest

from tests.released.surface import parameters, surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text("utf-8"))


def losses(old, new, place=""):
    """What a program that used `old` would miss in `new`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old:
            yield from losses(old[name], new.get(name, "gone"), f"{place} {name}".strip())
        for name in new.keys() - old.keys():
            if is_required(new[name]):
                yield f"{place} {name}: is new, and has no default"
    elif not still_serves(old, new):
        yield f"{place}: was {old}, and is {new}"


def is_required(how):
    return (
        isinstance(how, str)
        and how.startswith(("positional", "keyword", "takes"))
        and (" = " not in how)
    )


def still_serves(old, new):
    """Whether it is the same, or has only gained a default or a position."""
    if not (isinstance(old, str) and isinstance(new, str)):
        return False
    if old == "shared keyword":
        return new == old or "keyword" in new.partition(" = ")[0]
    if old.startswith("keyword"):
        new = re.sub(r"^positional or keyword at \d+", "keyword", new)
    return new == old or new.startswith(f"{old} = ")


def test_nothing_released_is_lost():
    assert [*losses(RELEASED, surface())] == []


def released(formula, ncomp=1, *, scale=False): ...


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda formula, ncomp=1, *, scale=False, new=None: 0, False),
        (lambda formula="y ~ .", ncomp=1, *, scale=False: 0, False),
        (lambda formula, ncomp=1, scale=False: 0, False),
        (lambda formula, ncomp=1: 0, True),
        (lambda text, ncomp=1, *, scale=False: 0, True),
        (lambda formula, ncomp=2, *, scale=False: 0, True),
        (lambda formula, *, ncomp=1, scale=False: 0, True),
        (lambda formula, new=None, ncomp=1, *, scale=False: 0, True),
        (lambda formula, ncomp=1, *, scale=False, new: 0, True),
    ],
)
def test_which_changes_count_as_losses(changed, breaks):
    assert any(losses(parameters(released), parameters(changed))) == breaks
