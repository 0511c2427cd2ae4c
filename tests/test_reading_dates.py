"""Dates as people spell them."""

from datetime import timedelta

import pytest

from esdup import dates
from esdup.errors import UsageError

EIGHT_PM_UTC = 1772740800


@pytest.mark.parametrize(
    "spelling",
    ["2026/03/06 04:00:00+08:00", "2026/3/5 8:00PM", "2026-03-05 8:00 p.m.", "2026/3/6 4:00 GMT+8",
     "2026.3.5 20:00Z", "2026/3/5 15:00 EST", "2026年3月5日 星期四 下午8点", "2026/3/5 下午 08:00:00",
     "Fri Mar 06 2026 04:00:00 GMT+0800", "Thu Mar  5 20:00:00 +0000 2026", "5th March 2026 at 8pm",
     "20260305200000"],
)  # fmt: skip
def test_the_zone_and_the_half_of_the_day_are_kept(spelling):
    assert dates.seconds(spelling) == EIGHT_PM_UTC


@pytest.mark.parametrize("spelling", ["05/03/2026", "5.3.26 8:00", "2026/3/5 8:00 CST"])
def test_what_countries_read_differently_is_not_guessed(spelling):
    assert dates.seconds(spelling) is None and dates.is_ambiguous(spelling)


@pytest.mark.parametrize("value", ["March 2026", "Monday 8:00", "2026-13-01", "12345678 12", "10.0.0.12"])
def test_nothing_is_filled_in(value):
    assert dates.seconds(value) is None


def test_durations():
    assert dates.duration("1.5d") == timedelta(hours=36)
    with pytest.raises(UsageError, match="a number and a unit"):
        dates.duration("3")
