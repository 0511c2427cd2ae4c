"""Build an index again from its own documents."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from esdup.documents import Document, raise_error
from esdup.engines.base import Engine, Entry, Scope
from esdup.errors import EngineError
from esdup.fingerprints.metadata import stamped
from esdup.indexing.indexer import Indexer
from esdup.settings import Settings


def rebuild(
    engine: Engine, settings: Settings, on_progress: Callable[[int, int], None], processes: int
) -> int:
    """Fingerprint every document again into a new index, which then takes the old one's place."""
    with engine.rebuild(settings.to_json()) as fresh:
        total, indexer = engine.count(Scope()), Indexer(None, settings, grouped=engine.is_grouped)

        origins: deque[Mapping[str, Any]] = deque()

        def documents() -> Iterator[Document]:
            for entry in engine.scan(Scope()):
                origins.append(entry.fields)
                yield entry.document

        def restamped(entry: Entry) -> Entry:
            old = {**entry.fields, **origins.popleft()}
            return Entry(entry.document, stamped(entry.fields, old["added"], old.get("source")))

        def batches() -> Iterator[list[Entry]]:
            for entries in indexer.entries(documents(), processes):
                yield list(map(restamped, entries))
                on_progress(indexer.count, total)

        fresh.write(batches(), raise_error)
        if not fresh.count(Scope()) == total == engine.count(Scope()):
            raise EngineError("the index was written to during the rebuild, so it stays as it was")
    return total
