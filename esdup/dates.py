"""Read dates as people spell them. One with no time zone is taken to be in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

_YEAR_FIRST = re.compile(
    r"(\d{4})\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)\s*日?(?:[T\s]*(\d\d?)[:时](\d\d)(?:[:分](\d\d))?\S*\s*([AP]M)?)?",
    re.I,
)
_WITH_MONTH_NAME = re.compile(
    r"(?:[a-z]+,?\s+)??(?:(\d\d?)[\s-]+([a-z]{3})[a-z]*\.?|([a-z]{3})[a-z]*\.?\s+(\d\d?)(?:st|nd|rd|th)?)[\s,-]+(\d{4})"
    r"(?:[\s,]+(\d\d?):(\d\d)(?::(\d\d))?\s*([AP]M)?\s*(?:GMT|UTC|([-+]\d{4}))?)?",
    re.I,
)
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}(?:\s.*)?")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_EPOCH_RANGE = range(10**9, 2**32)


def seconds(value: object) -> int | None:
    """Seconds since 1970, or None if the value is no date. A number is one if it can be a Unix time."""
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**63:
        value = str(int(value))
    if not isinstance(value, str) or not 8 <= len(value) <= 40:
        return None
    value = value.strip()
    if value.isdecimal() and len(value) != 8:
        return next((n for n in (int(value), int(value) // 1000) if n in _EPOCH_RANGE), None)
    with suppress(ValueError, OverflowError):
        moment = _moment(value)
        return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    return None


def is_ambiguous(value: object) -> bool:
    """Whether it is spelled as 01/02/2024 is, which countries read differently."""
    return isinstance(value, str) and _YEAR_LAST.fullmatch(value) is not None


def _moment(value: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    zone = None
    if found := _YEAR_FIRST.fullmatch(value):
        year, month, day, hour, minute, second, half = found.groups("0")
    elif found := _WITH_MONTH_NAME.fullmatch(value):
        year, day = found[5], found[1] or found[4]
        month = str(_MONTHS.index((found[2] or found[3]).lower()) + 1)
        hour, minute, second, half = found.groups("0")[5:9]
        zone = datetime.strptime(found[10], "%z").tzinfo if found[10] else None
    else:
        raise ValueError(value)
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.upper() == "PM")
    return datetime(int(year), int(month), int(day), hours, int(minute), int(second), tzinfo=zone)
