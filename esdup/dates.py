"""Read dates as people spell them. One with no time zone is taken to be in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from esdup.errors import UsageError

# dateutil fills in whatever a text lacks, so it gets only those that open with a day, a month and a year.
_WHOLE_DATE = re.compile(
    r"""(?:[a-z]{3,9}\.?,?\s+)??
    (?: \d{4} ([-/.]) (?:0?\d|1[012]|[a-z]{3}) \1 \d\d?
      | \d{8}
      | \d\d?(?:st|nd|rd|th)? [\s.-]+ (?:of\s)? [a-z]{3,9} [\s.,-]+ (?:\d\d){1,2}
      | [a-z]{3,9}\.? \s+ \d\d?(?:st|nd|rd|th)? [\s,]+ (?:[\d:]{5,8}\s(?:\S+\s)?)? \d{4} )
    (?P<time> [\sT,]+ (?:at\s)? \d\d? (?: [:\d] | \s*[ap]\.?m ) .* )?""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}(?:[\s,].*)?")
_CHINESE_DATE = re.compile(
    r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*[日号]?\s*(?:[(（]?(?:星期|周|週).[)）]?)?"
)
_CHINESE_TIME = re.compile(
    r"(上午|早上|凌晨|中午|下午|晚上)?\s*(\d\d?)[:：时時点點](\d\d?)?(?:[:：分](\d\d?)?秒?)?"
)
_EPOCH_RANGE = range(10**9, 2**32)
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "CET": 1, "CEST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
}  # fmt: skip
"""CST, BST and IST are left out, since each names several zones."""

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def seconds(value: object) -> int | None:
    """Seconds since 1970, or None if the value is no sure date. A number is one if it can be a Unix time."""
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**63:
        value = str(int(value))
    if not isinstance(value, str) or not 8 <= len(value) <= 60:
        return None
    value = value.strip()
    if value.isdecimal() and len(value) not in (8, 14):
        return next((n for n in (int(value), int(value) // 1000) if n in _EPOCH_RANGE), None)
    with suppress(ValueError, OverflowError):
        moment = _moment(value)
        return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    return None


def is_ambiguous(value: object) -> bool:
    """Whether it is a date that countries read differently, such as 01/02/2024 or one in the zone CST."""
    if not isinstance(value, str) or len(value) > 60:
        return False
    is_dated = _YEAR_LAST.fullmatch(value.strip()) or (":" in value and _WHOLE_DATE.fullmatch(value.strip()))
    return bool(is_dated) and seconds(value) is None


def duration(text: str) -> timedelta:
    """A span of time written as a number and a unit, such as 12h or 30d."""
    if not (found := re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?)\s*([smhdw])\s*", text)):
        raise UsageError(
            f"{text!r} is no span of time; give a number and a unit (s, m, h, d or w), such as 30d"
        )
    return timedelta(**{_UNITS[found[2]]: float(found[1])})


def _moment(value: str) -> datetime:
    if value.isdecimal() and len(value) == 14 and value.startswith(("19", "20")):
        value = f"{value[:8]}T{value[8:]}"
    if not value.isdecimal() or len(value) == 8:
        with suppress(ValueError):
            return datetime.fromisoformat(value)
    if not value.isascii():
        value = _CHINESE_TIME.sub(_clock_time, _CHINESE_DATE.sub(r"\1-\2-\3 ", value), count=1).strip()
    if not _WHOLE_DATE.fullmatch(value):
        raise ValueError(value)
    from dateutil import parser

    # dateutil reads GMT+8 as POSIX does, eight hours behind, where people mean eight hours ahead.
    value = re.sub(r"(?:GMT|UTC)\s*(?=[-+]\d)", " ", value)
    return parser.parse(value, tzinfos=_zone_offset)


def _clock_time(time: re.Match[str]) -> str:
    part_of_day, hour, minute, second = time.groups("0")
    hours = int(hour)
    if part_of_day in ("下午", "晚上") or (part_of_day == "中午" and hours < 3):
        hours = hours % 12 + 12
    elif part_of_day in ("上午", "凌晨"):
        hours %= 12
    return f" {hours}:{minute:0>2}:{second:0>2}"


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    """Left to itself, dateutil would drop a zone that it does not know, or take this machine's."""
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600
