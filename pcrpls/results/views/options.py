"""What several views ask of a fit or of the caller."""

from __future__ import annotations

import numpy as np

from pcrpls.errors import PcrplsError, did_you_mean, quoted
from pcrpls.plots.style import COLOURS
from pcrpls.results.state import State


def responses_shown(state: State, response: object, most: int = len(COLOURS)) -> dict[int, str]:
    """The response asked for, or else the first `most`: their names by position."""
    names = state.responses
    if response is None:
        return dict(enumerate(names[:most]))
    if not isinstance(response, str) or response not in names:
        hint = did_you_mean(str(response), names)
        raise PcrplsError(f"response must be one of {quoted(names)}, not {response!r}.{hint}")
    return {names.index(response): response}


def titled(subject: str, state: State, shown: dict[int, str] | None = None, at: bool = True) -> str:
    """A title that says which of several responses are shown, and where the fit stands."""
    count = len(state.responses)
    if shown and len(shown) < count:
        few = f"the first {len(shown)} of {count} responses"
        subject += f" for {few if len(shown) > 1 else next(iter(shown.values()))}"
    return f"{subject} at {where(state)}" if at and where(state) else subject


def where(state: State) -> str:
    """The point at which a fit stands, if it has a path to stand on."""
    return setting(**state.values) if state.has_path else ""


def setting(**values: float) -> str:
    """Tuning values to four digits, with an exponent only from a million on."""
    return ", ".join(f"{name} = {float(f'{value:.4g}'):g}" for name, value in values.items())


def switch(keyword: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise PcrplsError(f"{keyword} must be True or False, not {value!r}.")
    return bool(value)
