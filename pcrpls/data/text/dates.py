"""Columns of dates, in the spellings that people and spreadsheets use."""

from __future__ import annotations

import re

import pandas as pd

from pcrpls.errors import warn

_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
_ZONE = r"Z|UTC|[+-]\d\d(?::?\d\d)?"
_PART = r"(\d{1,4}|[A-Za-z]{3,9})(?:st|nd|rd|th)?"
_BETWEEN = r"(?:[-/.,년월年月] ?| )"
_DATE = re.compile(
    rf"^{_PART}({_BETWEEN}){_PART}{_BETWEEN}(\d{{1,4}})[.일日]?(?:(?:,? |T)({_TIME}) ?({_ZONE})?)?$"
)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
# The positions of the year, the month and the day.
_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST = (0, 1, 2), (2, 1, 0), (2, 0, 1)


def is_date(text: str) -> bool:
    return bool(_DATE.match(text))


def as_dates(name: str, texts: pd.Series[str]) -> pd.Series[pd.Timestamp] | None:
    """The dates, if every text is one and they can be read in only one way."""
    if not _DATE.match(texts.iloc[0]):
        return None
    matches = [_DATE.match(text) for text in texts]
    found = pd.DataFrame([m.groups("") for m in matches if m], dtype=object)
    if len(found) < len(texts):
        if len(found) > len(texts) / 2:
            stray = texts.iloc[matches.index(None)]
            warn(f"the column {name!r} is read as text, because {stray!r} is not a date.")
        return None
    found.index = texts.index
    parts, between, time, zone = [found[0], found[2], found[3]], found[1], found[4], found[5]
    readings = [
        dates
        for order in _orders(parts, between)
        if (dates := _read([parts[k] for k in order], time, zone)) is not None
    ]
    if all(readings[0].equals(other) for other in readings[1:]):
        return readings[0] if readings else None
    at = next(int(differs.argmax()) for r in readings if (differs := r != readings[0]).any())
    options = " or ".join(dict.fromkeys(f"{r.iloc[at]:%d %B %Y}" for r in readings))
    warn(
        f"the column {name!r} is read as text, because {texts.iloc[at]!r} could be "
        f"{options}. Write the dates as year-month-day, or convert them with pandas.to_datetime."
    )
    return None


def _orders(parts: list[pd.Series[str]], between: pd.Series[str]) -> list[tuple[int, int, int]]:
    if parts[0].str.isalpha().all():
        return [_MONTH_FIRST]
    # Nobody puts the month first between dots, or a short year before a month's name.
    if parts[1].str.isalpha().all():
        return [_YEAR_FIRST if (parts[0].str.len() == 4).all() else _DAY_FIRST]
    if between.str.startswith(".").all():
        short = (parts[0].str.len() + parts[1].str.len() + parts[2].str.len() < 6).any()
        return [] if short else [_YEAR_FIRST, _DAY_FIRST]
    return [_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST]


def _read(
    parts: list[pd.Series[str]], time: pd.Series[str], zone: pd.Series[str]
) -> pd.Series[pd.Timestamp] | None:
    year, month, day = parts
    digits = set(year.str.len())
    if digits not in ({2}, {4}):
        return None
    month = month.map(lambda text: _MONTH_NUMBERS.get(text.lower(), text))
    spelling = "%Y-%m-%d" if digits == {4} else "%y-%m-%d"
    dates = pd.to_datetime(year + "-" + month + "-" + day, format=spelling, errors="coerce")
    if dates.notna().all() and (time != "").any():
        clock = time.map(_on_24_hours) + zone.replace("UTC", "Z")
        stamps = dates.dt.strftime("%Y-%m-%dT") + clock
        dates = pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=any(zone))
    return dates.dt.as_unit("us") if dates.notna().all() else None


def _on_24_hours(time: str) -> str:
    hour, _, rest = (time or "0:00").upper().replace(",", ".").partition(":")
    hours = int(hour) % 12 + 12 * rest.endswith("PM") if rest.endswith("M") else int(hour)
    return f"{hours:02}:{rest.rstrip('APM ')}"
