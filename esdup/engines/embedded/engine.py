"""The engine interface, on a folder. Writers take turns through a lock, and readers need none."""

import copy
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Self

from esdup.documents import OnError
from esdup.engines.base import Entry, Lookup, Scope
from esdup.engines.embedded.folder import IndexFolder
from esdup.engines.embedded.lock import WriterLock
from esdup.engines.embedded.segments import is_panic
from esdup.engines.errors import DocumentsLostError
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError, UsageError

_JOURNAL_ENTRIES, _JOURNAL_BYTES = 500, 4_000_000
"""A larger journal is committed. A commit is slow, but each process that opens the index reads it whole."""

_JOURNAL_SHARE = 10
"""`write` uses the journal too, for up to one in this many of the documents, so that small adds are quick."""


class EmbeddedEngine:
    """`timeout` is how many seconds a writer waits for another."""

    def __init__(self, data: Path, name: str, *, timeout: float = 60) -> None:
        if not re.fullmatch(r"\w[\w.+-]{0,199}", name):
            raise UsageError(f"{name!r} cannot name an index; use letters, digits, '-', '_' and '.'")
        path = data.absolute() / name
        self.location, self._folder = str(path.parent), IndexFolder(path, WriterLock(path, timeout))
        self._caller = threading.local()
        """Has the `settings` that each thread was last told of."""
        self._has_journalled = self._has_lost = False

    def settings(self) -> dict[str, Any] | None:
        with suppress(IndexMissingError), self._failures():
            settings = self._caller.settings = self._folder.manifest().settings
            return settings
        return None

    def create(self, settings: Mapping[str, Any]) -> None:
        with self._failures():
            self._folder.path.mkdir(parents=True, exist_ok=True)
            with self._folder.lock.held():
                self._folder.create(settings)

    @contextmanager
    def exclusive(self, entries: Sequence[Entry] = ()) -> Iterator[Sequence[Entry]]:
        """Writers take turns here, so no other writer's entries are ever in flight."""
        with self._failures():
            self._folder.manifest()
        with self._folder.lock.held():
            yield ()

    def write(self, batches: Iterable[Sequence[Entry]], on_error: OnError) -> None:
        failures = []

        def until_failure() -> Iterator[Sequence[Entry]]:
            """The caller's own exception must not pass for the store's."""
            try:
                yield from batches
            except (OSError, ValueError) as error:
                failures.append(error)

        with self.exclusive(), self._failures():
            self._require_same_settings()
            committed = self._folder.writable_view().commit.segments.documents
            self._store(until_failure(), committed // _JOURNAL_SHARE if self._folder.is_published else 0)
        if failures:
            raise failures[0]

    def admit_all(self, entries: Sequence[Entry], on_error: OnError) -> None:
        with self.exclusive(), self._failures():
            self._require_same_settings()
            self._store(iter([entries]), _JOURNAL_ENTRIES)

    def refresh(self) -> None:
        """Searches read the journal too, so there is nothing that they do not see."""

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        with self._failures():
            view = self._folder.view()
            view.require_intact()
            return list(map(view.search, lookups))

    def get(self, ids: Sequence[str]) -> list[Entry]:
        with self._failures():
            return self._folder.view().get(ids)

    def scan(self, scope: Scope) -> Iterator[Entry]:
        """Of a damaged index, all that survives can still be scanned, though not by a filter."""
        with self._failures():
            view = self._folder.view()
            if scope != Scope() or (view.commit.has_documents and not view.journal.damaged):
                yield from view.scan(scope)
                return
            from esdup.engines.embedded.salvage import survivors

            try:
                yield from survivors(view)
            except DocumentsLostError:
                self._has_lost = True
                raise

    def count(self, scope: Scope) -> int:
        with self._failures():
            return self._folder.view().count(scope)

    def delete(self, ids: Iterable[str]) -> int:
        with self.exclusive(), self._failures():
            self._folder.commit_journal()
            doomed = list(ids)
            if count := self._folder.view().commit.segments.count_ids(doomed):
                with self._folder.writer() as writer:
                    writer.delete(doomed)
            return count

    @contextmanager
    def rebuild(self, settings: Mapping[str, Any]) -> Iterator[Self]:
        with self.exclusive(), self._failures():
            self._folder.distrust()
            self._has_lost, fresh = False, copy.copy(self)
            fresh._caller = threading.local()
            with self._folder.next_generation(settings) as fresh._folder:
                yield fresh
                if self._has_lost:
                    self._folder.keep_generation()
            self._caller.settings = None

    def describe(self) -> dict[str, Any]:
        with self._failures():
            view = self._folder.view()
            view.require_intact()
        size = view.commit.size + (self._folder.journal.size if view.pending else 0)
        return {"engine": "embedded", "location": str(self._folder.path), "bytes": size}

    def close(self) -> None:
        """What is in the journal is safe already, so it is left there if another writer is busy."""
        if self._has_journalled:
            self._has_journalled = False
            with suppress(EsdupError), self._folder.lock.held(wait=False), self._failures():
                self._folder.commit_journal()
        self._folder.release()

    def _require_same_settings(self) -> None:
        """A writer that waited for a rebuild may bring entries made with the settings that it replaced."""
        known, self._caller.settings = (
            getattr(self._caller, "settings", None),
            self._folder.manifest().settings,
        )
        if known is not None and known != self._caller.settings:
            raise IndexMismatchError(
                f"{self._folder.path} was rebuilt meanwhile with other settings; add the records again"
            )

    def _store(self, batches: Iterator[Sequence[Entry]], most_pending: int) -> None:
        """Append to the journal for as long as it stays small, and from then on commit."""
        for batch in filter(None, batches):
            count = len(self._folder.writable_view().pending) + len(batch)
            size = self._folder.journal.size + sum(len(entry.document.text) for entry in batch)
            if count <= min(most_pending, _JOURNAL_ENTRIES) and size <= _JOURNAL_BYTES:
                self._has_journalled = True
                self._folder.journal.append(batch)
                continue
            self._folder.commit_journal()
            # Nobody could use the early commits of a rebuild.
            with (
                self._folder.writer() as writer,
                writer.committing_as_it_goes() if self._folder.is_published else nullcontext(),
            ):
                for each in chain([batch], batches):
                    writer.add(each)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """tantivy reports a failure as a ValueError, or else it panics."""
        try:
            yield
        except EsdupError:
            raise
        except BaseException as error:
            if isinstance(error, ValueError) or is_panic(error):
                self._folder.distrust()
                with suppress(OSError, ValueError):
                    self._folder.view().require_intact()  # if damage is the cause, this names it
            elif not isinstance(error, OSError):
                raise
            raise EngineError(f"the index in {self._folder.path} failed: {error}") from error
