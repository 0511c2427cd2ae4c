"""Build an index again from its own documents."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, cast

from esdup.documents import Document, raise_error
from esdup.engines.base import Engine, Entry, EntryFields, Scope
from esdup.engines.errors import DamagedIndexError, DocumentsLostError
from esdup.errors import EngineError
from esdup.fingerprints.metadata import stamped
from esdup.indexing.indexer import Indexer
from esdup.settings import Settings

_PROVENANCE = ("file", "origin")
"""Stored fields that say where a document came from, and that its text cannot give again."""


def rebuild(
    engine: Engine,
    settings: Settings,
    on_progress: Callable[[int, int], None],
    processes: int,
    *,
    grouped: bool,
) -> int:
    """Fingerprint every document again into a new index, which then takes the old one's place.

    Of a damaged index, what survives is rebuilt. If that is not all, DocumentsLostError then says so.
    """
    indexer = Indexer(None, settings, grouped=grouped)
    old_fields: deque[Mapping[str, Any]] = deque()
    losses: list[DocumentsLostError] = []

    def documents() -> Iterator[Document]:
        try:
            for entry in engine.scan(Scope()):
                old_fields.append(entry.fields)
                yield entry.document
        except DocumentsLostError as error:
            losses.append(error)

    def batches(total: int | None) -> Iterator[list[Entry]]:
        for entries in indexer.entries(documents(), processes):
            yield [_with_history(entry, old_fields.popleft()) for entry in entries]
            on_progress(indexer.count, total or indexer.count)

    with engine.rebuild(settings.to_json()) as fresh:
        total = _count(engine)
        fresh.write(batches(total), raise_error)
        rebuilt = fresh.count(Scope())
        if rebuilt != indexer.count or not {total, _count(engine)} <= {rebuilt, None}:
            raise EngineError("the index was written to during the rebuild, so it stays as it was")
    if losses:
        raise DocumentsLostError(
            f"{losses[0]}. The index is rebuilt from those, and works again: index your sources once more. "
            "The damaged files are kept, in the folder that holds a file named DAMAGED"
        )
    return rebuilt


def _count(engine: Engine) -> int | None:
    """None for an index too damaged to tell."""
    with suppress(DamagedIndexError):
        return engine.count(Scope())
    return None


def _with_history(entry: Entry, old: Mapping[str, Any]) -> Entry:
    """The entry with the time when its document was added, and where that came from."""
    fields = stamped(entry.fields, old.get("added", entry.fields["added"]), old.get("source"))
    return Entry(
        entry.document, cast(EntryFields, fields | {name: old[name] for name in _PROVENANCE if name in old})
    )
