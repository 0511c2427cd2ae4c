"""Fingerprint a user's index, into an esdup index beside it or into its own documents.

Each fingerprinted document records a digest of what it was made from. A run skips what still matches
its digest, so it resumes after an interruption and picks up later changes with no state of its own.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from esdup.documents import Document, OnError, batches
from esdup.engines.base import Engine, Entry, Scope
from esdup.engines.server import ServerEngine
from esdup.engines.server.layouts import field_paths
from esdup.engines.server.source import SourceDocument, SourceIndex
from esdup.errors import IndexMismatchError, InputError, UsageError
from esdup.fingerprints.fields import digest
from esdup.fingerprints.metadata import SOURCE, stamped, tag
from esdup.indexing.indexer import Indexer
from esdup.indexing.refusals import Refusals
from esdup.settings import Settings

_CHECKED_TOGETHER = 500


@dataclass
class Attached:
    """What a run did, or under `dry_run` would do."""

    fingerprinted: int = 0
    unchanged: int = 0
    deleted: int = 0
    passed_over: int = 0
    """Documents that someone changed during the run. The next run takes them."""


class Attachment:
    def __init__(
        self,
        engine: Engine,
        name: str,
        text_fields: Sequence[str],
        title_field: str | None,
        on_error: OnError | None,
        on_progress: Callable[[int, int], None],
    ) -> None:
        if not isinstance(engine, ServerEngine):
            raise UsageError("attach reads an index on a server, so it needs a URL or a client")
        paths = field_paths(text_fields)
        self._engine, self._name, self._layout = (
            engine,
            name,
            {"text_fields": paths, "title_field": title_field},
        )
        self._source = SourceIndex(engine.connection, name, text_fields=paths, title_field=title_field)
        self._refusals, self._on_progress, self._done = Refusals(on_error), on_progress, Attached()

    def beside(self, target: Callable[[], Settings], *, dry_run: bool) -> Attached:
        scanned = self._source.scan(self._refusals.report)
        exists = not dry_run or self._engine.settings() is not None
        settings, mark = target() if exists else Settings(), tag(SOURCE, self._name)
        seen: set[str] = set()

        def changed() -> Iterator[Document]:
            for some in batches(self._accepted(scanned, settings), lambda _: 1, _CHECKED_TOGETHER):
                copies = self._engine.get([each.document.id for each in some]) if exists else []
                stored = {entry.document.id: entry.document for entry in copies}
                for document in (each.document for each in some):
                    if document.id in seen:
                        self._refusals.report(
                            InputError(f"{self._name!r} has two documents with id {document.id!r}")
                        )
                    elif stored.get(document.id) == document:
                        self._done.unchanged += 1
                    else:
                        self._done.fingerprinted += 1
                        yield document
                    seen.add(document.id)

        def marked(entries: list[Entry]) -> list[Entry]:
            """So that a run deletes only its own copies, and no other document of the index."""
            return [Entry(e.document, stamped(e.fields, e.fields["added"], self._name)) for e in entries]

        if dry_run:
            deque(changed(), 0)
        else:
            self._engine.write(
                map(marked, Indexer(self._engine, settings).entries(changed())), self._refusals.by_engine
            )
        copies = self._engine.scan(Scope((mark,))) if exists else iter(())
        gone = [entry.document.id for entry in copies if entry.document.id not in seen]
        self._done.deleted = len(gone) if dry_run or not gone else self._engine.delete(gone)
        return self._finished()

    def in_place(self, wanted: Mapping[str, Any], *, dry_run: bool) -> Attached:
        self._source.check_updatable()
        scanned = self._source.scan(self._refusals.report)
        try:
            stored = self._engine.settings() or {}
        except IndexMismatchError:
            stored = {}
        # An index that the user mapped for esdup to write to stays so, while its text stays where it was.
        before = Settings.from_json(stored)
        layout = before.layout or {}
        is_writable = layout.get("writable") and layout["text_fields"] == self._layout["text_fields"]
        settings = replace(
            before, layout=self._layout | ({"writable": True} if is_writable else {}), **wanted
        )
        basis = digest(orjson.dumps(settings.to_json())).encode()
        waiting: deque[tuple[SourceDocument, str]] = deque()

        def changed() -> Iterator[Document]:
            for each in self._accepted(scanned, settings):
                made_from = digest(basis, orjson.dumps(each.document, option=orjson.OPT_SORT_KEYS))
                if each.fields.get("attached") == made_from:
                    self._done.unchanged += 1
                else:
                    self._done.fingerprinted += 1
                    if not dry_run:
                        waiting.append((each, made_from))
                        yield each.document

        def updates(entries: list[Entry]) -> list[tuple[SourceDocument, Mapping[str, Any]]]:
            pairs = [waiting.popleft() for _ in entries]
            return [
                (each, {**e.fields, "attached": made}) for (each, made), e in zip(pairs, entries, strict=True)
            ]

        if dry_run:
            deque(changed(), 0)
        else:
            self._source.prepare(settings.to_json())
            self._engine.forget()
            entries = Indexer(self._engine if stored else None, settings).entries(changed())
            self._done.passed_over = self._source.update(map(updates, entries), self._refusals.by_engine)
        return self._finished()

    def _accepted(self, scanned: Iterator[SourceDocument], settings: Settings) -> Iterator[SourceDocument]:
        total = self._source.count()
        for number, each in enumerate(scanned, 1):
            if any(self._refusals.accepted([each.document], settings)):
                yield each
            self._on_progress(number, total)

    def _finished(self) -> Attached:
        self._done.fingerprinted = self._refusals.settle(self._done.fingerprinted - self._done.passed_over)
        return self._done
