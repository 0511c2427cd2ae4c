"""Metadata as keys, so that any field of any type can be filtered on with no mapping of its own."""

from collections.abc import Iterator, Mapping
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from esdup import dates
from esdup.documents import Document

ADDED, SOURCE = "\0added", "\0source"
"""The names for what `stamped` adds, which no user's field has."""

AMBIGUOUS_DATE = "\0ambiguous date"
"""The value that a field is also tagged with when it holds a date that cannot be read for sure."""

# A date is one number: 24 bits of its field's hash, above 39 bits of seconds that span 17,000 years.
_SECONDS_BITS = 39
EARLIEST, LATEST = -(2**38), 2**38 - 1


def tag(name: str, value: object) -> str:
    """The same for 7, 7.0 and "7", and for true and "true"."""
    return xxh3_64_hexdigest(f"{name}\0{spelled(value)}".encode(errors="backslashreplace"))


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def date_key(name: str, seconds: int) -> int:
    return (
        xxh3_64_intdigest(name.encode(errors="backslashreplace")) >> 40 << _SECONDS_BITS | seconds - EARLIEST
    )


def values(meta: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each scalar with its dotted name. A list gives each of its items."""
    for name, value in meta.items():
        for item in value if isinstance(value, list) else (value,):
            if isinstance(item, dict):
                yield from values(item, f"{prefix}{name}.")
            elif item is not None:
                yield prefix + name, item


def stamped(fields: Mapping[str, Any], added: int, source: str | None = None) -> dict[str, Any]:
    """The fields with the time of indexing and the index that `attach` read, both stored and filterable."""
    keys = [date_key(ADDED, added), *fields["dates"][1 if "added" in fields else 0 :]]
    origin = {"source": source, "tags": f"{fields.get('tags', '')} {tag(SOURCE, source)}"} if source else {}
    return {**fields, "added": added, "dates": keys, **origin}


def metadata_fields(document: Document) -> dict[str, Any]:
    tags, keys = [], []
    for name, value in values(document.meta):
        tags.append(tag(name, value))
        if (seconds := dates.seconds(value)) is not None:
            keys.append(date_key(name, seconds))
        elif dates.is_ambiguous(value):
            tags.append(tag(name, AMBIGUOUS_DATE))
    return {"tags": " ".join(tags), "dates": keys} if tags else {"dates": keys}
