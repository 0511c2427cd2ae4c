"""Users' filters as the Scope that engines apply inside a query."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from esdup import dates
from esdup.engines.base import Engine, Scope
from esdup.errors import UsageError
from esdup.fingerprints.metadata import AMBIGUOUS_DATE, EARLIEST, LATEST, date_key, tag

Filter = Mapping[str, Any]
"""For each metadata field, a value, a list of values, or a date range such as {"gte": "2026-01-01"}."""

_MOST_VALUES = 300
_DAY = 86_400


def to_scope(filter: Filter | None, engine: Engine, exclude: Iterable[str] = ()) -> Scope:
    tags, ranges = [], []
    for name, wanted in (filter or {}).items():
        if name in ("id", "text", "title"):
            raise UsageError(f"filters apply to metadata, and {name!r} is not metadata")
        if isinstance(wanted, Mapping):
            ranges.append(_range(name, wanted))
        else:
            choices = list(wanted) if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
            if not choices or None in choices:
                raise UsageError(f"the filter on {name!r} has no value")
            tags.append(" ".join(tag(name, choice) for choice in choices))
    if sum(each.count(" ") + 1 for each in tags) > _MOST_VALUES:
        raise UsageError(f"a filter may list at most {_MOST_VALUES} values")
    for name in (name for name, wanted in (filter or {}).items() if isinstance(wanted, Mapping)):
        # Counted within the other conditions, so that one tenant learns nothing of another's documents.
        if count := engine.count(Scope(tags=(*tags, tag(name, AMBIGUOUS_DATE)))):
            raise UsageError(
                f"{count} documents spell {name!r} like 01/02/2026, which could be either of two days; "
                "index them with the year first to filter by date"
            )
    return Scope(tuple(tags), tuple(ranges), tuple(exclude))


def _range(name: str, bounds: Mapping[str, Any]) -> tuple[int, int]:
    if not bounds or not bounds.keys() <= {"gt", "gte", "lt", "lte"}:
        raise UsageError(f"a date range on {name!r} takes gt, gte, lt or lte, not {list(bounds)}")
    lowest, highest = EARLIEST, LATEST
    for bound, value in bounds.items():
        first = dates.seconds(value)
        if first is None:
            raise UsageError(f"{value!r} is not a date; write one such as 2026-01-31 or 2026-01-31T08:00")
        last = first + (_DAY - 1 if _is_whole_day(value) else 0)
        if bound.startswith("g"):
            lowest = max(lowest, first if bound == "gte" else last + 1)
        else:
            highest = min(highest, last if bound == "lte" else first - 1)
    return date_key(name, lowest), date_key(name, highest)


def _is_whole_day(value: object) -> bool:
    if isinstance(value, date):
        return not isinstance(value, datetime)
    return re.search(r"\d[:时T]\d|\d{9}", str(value)) is None
