"""The engine interface, on a folder.

The folder holds a manifest, a journal, and the current generation: tantivy's segments and the postings of
the keys. Writers take turns through a lock. Readers need none, and write nothing that matters.
"""

import re
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from esdup.documents import OnError, raise_error
from esdup.engines.base import Entry, Lookup, Scope
from esdup.engines.damage import DocumentsLostError
from esdup.engines.embedded import checksums, manifest, segments
from esdup.engines.embedded.commit import Commit
from esdup.engines.embedded.files import Stamp, stamp
from esdup.engines.embedded.journal import Contents, Journal
from esdup.engines.embedded.lock import WriterLock
from esdup.engines.embedded.manifest import JOURNAL, MANIFEST, Manifest
from esdup.engines.embedded.pending import Pending
from esdup.engines.embedded.view import View
from esdup.engines.embedded.writer import Writer
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError, UsageError

_JOURNAL_ENTRIES, _JOURNAL_BYTES = 500, 4_000_000
"""A larger journal is committed. A commit is slow, but each process that opens the index reads it whole."""

_JOURNAL_SHARE = 10
"""`write` uses the journal too, for up to one in this many of the documents, so that small adds are quick."""

_KEEP = "DAMAGED"
"""A file of this name keeps an old generation from removal, because a rebuild could not read all of it."""


class EmbeddedEngine:
    """`timeout` is how many seconds a writer waits for another."""

    is_grouped = False

    def __init__(self, data: Path, name: str, *, timeout: float = 60) -> None:
        if not re.fullmatch(r"\w[\w.+-]{0,199}", name):
            raise UsageError(f"{name!r} cannot name an index; use letters, digits, '-', '_' and '.'")
        self._name, self._folder = name, data.absolute() / name
        self.location = str(data.absolute())
        self._journal, self._lock = Journal(self._folder / JOURNAL), WriterLock(self._folder, timeout)
        self._manifest_path = str(self._folder / MANIFEST)
        self._loaded: tuple[Stamp, Manifest] | None = None
        self._unpublished: Manifest | None = None
        """Set on the engine that a rebuild fills."""
        self._commit: Commit | None = None
        self._caller = threading.local()
        self._has_journalled = self._has_lost = False

    def settings(self) -> dict[str, Any] | None:
        with suppress(IndexMissingError), self._failures():
            settings = self._caller.settings = self._manifest().settings
            return settings
        return None

    def create(self, settings: Mapping[str, Any]) -> None:
        with self._failures():
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._lock.held():
                if manifest.load(self._folder) is None:
                    self._journal.clear()
                    self._new_generation(settings).publish()

    @contextmanager
    def exclusive(self, entries: Sequence[Entry] = ()) -> Iterator[Sequence[Entry]]:
        """Writers take turns here, so no other writer's entries are ever in flight."""
        with self._failures():
            self._manifest()
        with self._lock.held():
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
            committed = self._writable_view().commit.segments.documents
            self._store(until_failure(), 0 if self._unpublished else committed // _JOURNAL_SHARE)
        if failures:
            raise failures[0]

    def admit_all(self, entries: Sequence[Entry], on_error: OnError) -> None:
        with self.exclusive(), self._failures():
            self._require_same_settings()
            self._store(iter([entries]), _JOURNAL_ENTRIES)

    def admit(self, entry: Entry, digest: str) -> str | None:
        with self.exclusive(), self._failures():
            for name in self._view().with_digest(digest):
                if name != entry.document.id:
                    return name
            self.admit_all([Entry(entry.document, {**entry.fields, "digest": digest})], raise_error)
        return None

    def settle(self, digests: Mapping[str, str]) -> dict[str, str]:
        """Writers take turns here, so each has seen all that came before it."""
        return {}

    def admitted(self) -> Sequence[Entry]:
        """Searches read the journal too, so there is nothing that they do not see."""
        return []

    def refresh(self) -> None:
        pass

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        with self._failures():
            view = self._view()
            view.require_intact()
            return list(map(view.search, lookups))

    def get(self, ids: Sequence[str]) -> list[Entry]:
        with self._failures():
            return self._view().get(ids)

    def scan(self, scope: Scope) -> Iterator[Entry]:
        """Of a damaged index, all that survives can still be scanned, though not by a filter."""
        with self._failures():
            view = self._view()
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
            return self._view().count(scope)

    def delete(self, ids: Iterable[str]) -> int:
        with self.exclusive(), self._failures():
            self._commit_journal()
            doomed = list(ids)
            if count := self._view().commit.segments.count_ids(doomed):
                with self._writer() as writer:
                    writer.delete(doomed)
            return count

    @contextmanager
    def rebuild(self, settings: Mapping[str, Any]) -> Iterator[Self]:
        with self.exclusive(), self._failures():
            old, self._commit, self._has_lost = self._manifest(), None, False
            checksums.forget_checks(old.generation)
            fresh = type(self)(self._folder.parent, self._name)
            try:
                fresh._lock, fresh._unpublished = (
                    self._lock,
                    replace(
                        self._new_generation(settings),
                        rebuilds=old.rebuilds + 1,
                        absorbed_journal=self._journal.read().heading,
                    ),
                )
                yield fresh
                if self._has_lost:
                    self._keep(old.generation)
                fresh._unpublished.publish()
                self._caller.settings = None
                self._journal.clear()
            finally:
                self._commit = fresh._commit = None
                self._remove_old_generations()

    def describe(self) -> dict[str, Any]:
        with self._failures():
            view = self._view()
            view.require_intact()
        size = view.commit.size + (self._journal.size if view.pending else 0)
        return {"engine": "embedded", "location": str(self._folder), "bytes": size}

    def close(self) -> None:
        """What is in the journal is safe already, so it is left there if another writer is busy."""
        if self._has_journalled:
            self._has_journalled = False
            with suppress(EsdupError), self._lock.held(wait=False), self._failures():
                self._commit_journal()
        self._commit = None

    def _manifest(self) -> Manifest:
        if self._unpublished:
            return self._unpublished
        now, loaded = stamp(self._manifest_path), self._loaded
        if loaded is None or not now or loaded[0] != now:
            found = manifest.load(self._folder)
            if found is None:
                raise IndexMissingError(f"there is no index {self._name!r} in {self._folder.parent}")
            loaded = self._loaded = now, found
        return loaded[1]

    def _view(self) -> View:
        """All that any process had written before this call."""
        while True:
            # A writer commits the journal before it clears it, so in this order no entry is missed.
            journal, current, commit = self._journal.read(), self._manifest(), self._commit
            if commit is None or commit.generation != current.generation or not commit.is_current():
                commit = self._commit = Commit.latest(current.generation)
                if self._manifest().generation != current.generation:
                    continue  # a rebuild switched over, and may have removed these files
            if self._unpublished or (journal.heading and journal.heading == current.absorbed_journal):
                journal = Contents(journal.heading, Pending())
            return View(current, commit, journal)

    def _writable_view(self) -> View:
        view = self._view()
        view.require_intact()
        if (
            view.journal.heading
            and view.journal.heading == view.manifest.absorbed_journal
            and not self._unpublished
        ):
            self._journal.clear()
            return self._view()
        return view

    def _require_same_settings(self) -> None:
        """A writer that waited for a rebuild may bring entries made with the settings that it replaced."""
        known, self._caller.settings = getattr(self._caller, "settings", None), self._manifest().settings
        if known is not None and known != self._caller.settings:
            raise IndexMismatchError(
                f"index {self._name!r} was rebuilt meanwhile with other settings; add the records again"
            )

    def _store(self, batches: Iterator[Sequence[Entry]], most_pending: int) -> None:
        """Append to the journal for as long as it stays small, and from then on commit."""
        for batch in filter(None, batches):
            count = len(self._writable_view().pending) + len(batch)
            size = self._journal.size + sum(len(entry.document.text) for entry in batch)
            if count <= min(most_pending, _JOURNAL_ENTRIES) and size <= _JOURNAL_BYTES:
                self._has_journalled = True
                self._journal.append(batch)
                continue
            self._commit_journal()
            # Nobody could use the early commits of a rebuild.
            with (
                self._writer() as writer,
                nullcontext() if self._unpublished else writer.committing_as_it_goes(),
            ):
                for each in chain([batch], batches):
                    writer.add(each)

    def _commit_journal(self) -> None:
        if entries := self._writable_view().pending.entries():
            with self._writer() as writer:
                writer.add(entries)
            self._journal.clear()

    @contextmanager
    def _writer(self) -> Iterator[Writer]:
        """Commits what it was given, even if the block fails."""
        writer = Writer(self._view().commit)
        try:
            yield writer
        finally:
            writer.close()
        commit = self._view().commit
        with suppress(OSError, ValueError):  # without space to merge in, searches are only slower
            commit.postings.merge(commit.segments.documents, commit.segments.numbers_from)
        commit = self._view().commit  # this checks the new files, so that the next reader need not
        commit.postings.remove_others()

    def _new_generation(self, settings: Mapping[str, Any]) -> Manifest:
        generation = manifest.new_generation(self._folder)
        segments.create(generation)
        return Manifest(generation, dict(settings))

    def _keep(self, generation: Path) -> None:
        generation.mkdir(exist_ok=True)
        (generation / _KEEP).write_text(
            "esdup no longer uses this folder. Delete it when nothing is missed.\n"
        )
        with suppress(FileNotFoundError):
            shutil.copy(self._journal.path, generation)

    def _remove_old_generations(self) -> None:
        """Windows keeps the files that a reader has open, so the next rebuild removes those."""
        current = self._manifest().generation
        for generation in manifest.generations(self._folder):
            if generation != current and not (generation / _KEEP).exists():
                shutil.rmtree(generation, ignore_errors=True)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """tantivy reports a failure as a ValueError, or else it panics."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, EsdupError) or not (
                isinstance(error, OSError | ValueError) or segments.is_panic(error)
            ):
                raise
            raise EngineError(f"the index in {self._folder} failed: {error}") from error
