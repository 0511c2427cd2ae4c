"""Entries made of literal tokens, so that engines are tested apart from the fingerprints."""

from collections.abc import Iterable
from typing import Any

from esdup.documents import Document, raise_error
from esdup.engines.base import KEY_FIELDS, Engine, Entry, Lookup, Scope
from esdup.fingerprints.tokens import KEY_CHARACTERS

SETTINGS = {"format": 3, "lean": False, "tenant": None, "probe": ["a-b_", 2**62], "dictionary": {"idf": "x"}}


def as_keys(names: str) -> str:
    """A key for each of these names, which must differ in their last five characters."""
    return "".join(f"{name[-KEY_CHARACTERS:]} " for name in names.split())


def entry(name: str, keys: str = "common", *, text: str | None = None, **fields: Any) -> Entry:
    document = Document(name, f"text of {name}" if text is None else text)
    fields = {"keys": keys, "group": "group0", "simhash": "00ff", **fields}
    return Entry(document, fields | {name: as_keys(fields[name]) for name in KEY_FIELDS if name in fields})


def numbered(count: int, start: int = 0, padding: int = 0) -> list[Entry]:
    numbers = range(start, start + count)
    return [entry(f"{number:05}", f"common k{number:05}", text="x" * padding) for number in numbers]


def put(engine: Engine, *entries: Entry) -> None:
    engine.write([entries], raise_error)


def ids(entries: Iterable[Entry]) -> list[str]:
    return [one.document.id for one in entries]


def stored(engine: Engine) -> list[str]:
    return sorted(ids(engine.scan(Scope())))


def found(engine: Engine, tokens: str, field: str = "keys", size: int = 10, **options: Any) -> list[str]:
    [hits] = engine.search(
        [Lookup(field, as_keys(tokens) if field in KEY_FIELDS else tokens, size, **options)]
    )
    return ids(hits)


def created(engine: Engine, *entries: Entry) -> Engine:
    engine.create(SETTINGS)
    if entries:
        put(engine, *entries)
    return engine
