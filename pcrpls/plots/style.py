"""Colours and fonts, set on each artist so that matplotlib's global style is left alone."""

from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager, ft2font

from pcrpls.tables.cells import one_line

# Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is too faint.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "^", "s", "D", "v", "P")
DASHES = ("-", "--", "-.", ":")
SHADES = "viridis"
INK, GREY = "#333333", "#999999"

# More marks than this are stored as pixels, so that vector files stay small.
MOST_VECTORS = 1000


def colour(series: int | None) -> str:
    """The colour of the numbered series. None is for what stays in the background."""
    return GREY if series is None else COLOURS[series % len(COLOURS)]


def marker(series: int | None) -> str:
    return MARKERS[(series or 0) % len(MARKERS)]


def dashes(series: int | None) -> str:
    """Solid until the colours run out."""
    return DASHES[(series or 0) // len(COLOURS) % len(DASHES)]


def shortened(name: object, most: int = 28) -> str:
    """A name on one line. A long one loses its middle, since names often differ at the end."""
    text = one_line(str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def as_text(*words: str) -> dict[str, Any]:
    """Text properties that keep mathtext and TeX from reading these words, and can show them."""
    properties: dict[str, Any] = {"parse_math": False, "usetex": False}
    usual = font_manager.findfont(font_manager.FontProperties())
    rare = {letter for word in words if not word.isascii() for letter in word}
    if lacking := sorted(letter for letter in rare if not _has(usual, letter)):
        found = dict.fromkeys(filter(None, map(_family_with, lacking)))
        properties["fontfamily"] = [*matplotlib.rcParams["font.family"], *found]
    return properties


@cache
def _family_with(letter: str) -> str | None:
    """An installed font that has the letter. Matplotlib's own lack Korean, Chinese and Japanese."""
    return next((font.name for font in _upright_fonts() if _has(font.fname, letter)), None)


@cache
def _upright_fonts() -> list[font_manager.FontEntry]:
    # The "Last Resort" fonts have a box for every letter.
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith("Last")
    ]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))


def _has(path: str, letter: str) -> bool:
    return ord(letter) in _letters(path)


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        # Matplotlib's list of fonts outlives those that are removed.
        return frozenset()
