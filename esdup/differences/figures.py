"""The values of figures and dates, however they are spelled."""

import re
from decimal import Decimal, InvalidOperation

from esdup.differences import lists
from esdup.differences.tokenising import Stretch

NUMERALS = frozenset("零〇一二两三四五六七八九十百千万亿")

_DATE = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?: ?[日号])?")
_DATE_LENGTH = 16
_IN_DIGITS = re.compile(r"([\d,]*\.?\d+)(?:st|nd|rd|th)?")
_IN_CHINESE = re.compile(rf"[\d.{''.join(NUMERALS)}]{{1,30}}")
_AS_DIGITS = str.maketrans("零〇一二两三四五六七八九", "001223456789")
_MULTIPLIERS = {"亿": 10**8, "万": 10**4, "千": 1000, "百": 100, "十": 10}


def is_numeral(key: str) -> bool:
    return key[-1].isdigit() or key in NUMERALS or key in lists.words("number_words")


def are_one_figure(ours: Stretch, theirs: Stretch) -> bool:
    """Whether these are two spellings of a number: 三 and 3, ten and 10, or 1,000 and 1000."""
    one, other = ours.folded, theirs.folded
    # A line may break anywhere in Chinese, but lines that hold only figures are a list of them.
    if (
        ours.joined == theirs.joined
        and " " not in ours.spelling.shown[slice(*ours.span)] + theirs.spelling.shown[slice(*theirs.span)]
    ):
        return all(re.fullmatch(r"[\d\s.]+", each) for each in (one, other)) and _follows_chinese(ours)
    value = _value(one)
    return value is not None and value == _value(other)


def are_one_date(ours: Stretch, theirs: Stretch) -> bool:
    """Whether these are parts of two spellings of a date, such as 2026-03-05 and 2026年3月5日."""
    date = _date_around(ours)
    return date is not None and date == _date_around(theirs)


def _follows_chinese(stretch: Stretch) -> bool:
    start = stretch.span[0]
    before = stretch.spelling.folded[max(0, start - 1) : start]
    return before.isalpha() and not before.isascii()


def _date_around(stretch: Stretch) -> tuple[int, ...] | None:
    start, end = stretch.span
    for date in _DATE.finditer(stretch.spelling.folded, max(0, start - _DATE_LENGTH), end + _DATE_LENGTH):
        if date.start() <= start and end <= date.end():
            return tuple(map(int, date.groups()))
    return None


def _value(figure: str) -> str | None:
    """In digits. Zeros stay where they may tell versions or codes apart, as in 1.10 and 007."""
    if digits := _IN_DIGITS.fullmatch(figure):
        plain = re.sub(r"^\.", "0.", digits[1].replace(",", ""))
        return re.sub(r"^0(?=\d$)", "", plain)
    if figure in lists.words("number_words"):
        return next(line.split()[0] for line in lists.lines("number_words") if figure in line.split())
    if re.search(r"\d\D*[\s,]\d", figure):  # several figures
        return None
    figure = figure.replace(" ", "")
    # Two digits in a row, as in 三四天, are a range.
    if not _IN_CHINESE.fullmatch(figure) or re.fullmatch("[一二两三四五六七八九]{2}", figure):
        return None
    try:
        return f"{_chinese_number(figure.translate(_AS_DIGITS)).normalize():f}"
    except InvalidOperation:
        return None


def _chinese_number(figure: str) -> Decimal:
    """The value of digits with Chinese multipliers among them, such as 3百05, 十2 or 1.5万."""
    for multiplier, value in _MULTIPLIERS.items():
        times, found, rest = figure.rpartition(multiplier)
        if not found:
            continue
        if multiplier in times or not (times or multiplier == "十"):  # 万一 and 千万 are words
            raise InvalidOperation
        if len(rest) == 1 and rest.isdigit():  # 一万五 is 15,000
            return (_chinese_number(times or "1") + Decimal(rest) / 10) * value
        if (smaller := _chinese_number(rest or "0")) >= value:
            raise InvalidOperation
        return _chinese_number(times or "1") * value + smaller
    return Decimal(figure)
