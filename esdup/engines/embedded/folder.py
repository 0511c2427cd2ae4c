"""An index's folder: its manifest, its journal, and its generations.

A generation holds tantivy's segments and the postings of the keys. One is current, and a rebuild fills the
next. Readers take no lock. Every method that changes something expects its caller to hold `lock`.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from esdup.engines.embedded import checksums, manifest, segments
from esdup.engines.embedded.commit import Commit
from esdup.engines.embedded.files import Stamp, stamp
from esdup.engines.embedded.journal import Journal, JournalContents
from esdup.engines.embedded.lock import WriterLock
from esdup.engines.embedded.manifest import JOURNAL, MANIFEST, Manifest
from esdup.engines.embedded.pending import Pending
from esdup.engines.embedded.view import View
from esdup.engines.embedded.writer import Writer
from esdup.errors import IndexMissingError

_KEEP = "DAMAGED"
"""A file of this name keeps an old generation from removal, because a rebuild could not read all of it."""


class IndexFolder:
    def __init__(self, path: Path, lock: WriterLock, unpublished: Manifest | None = None) -> None:
        """With `unpublished`, it shows the generation that a rebuild fills, which has no journal."""
        self.path, self.lock, self.journal = path, lock, Journal(path / JOURNAL)
        self.is_published = unpublished is None
        self._unpublished, self._manifest_path = unpublished, str(path / MANIFEST)
        self._loaded: tuple[Stamp, Manifest] | None = None
        self._commit: Commit | None = None

    def create(self, settings: Mapping[str, Any]) -> None:
        if manifest.load(self.path) is None:
            self.journal.clear()
            self._new_generation(settings).publish()

    def manifest(self) -> Manifest:
        if self._unpublished:
            return self._unpublished
        now, loaded = stamp(self._manifest_path), self._loaded
        if loaded is None or not now or loaded[0] != now:
            found = manifest.load(self.path)
            if found is None:
                raise IndexMissingError(f"there is no index {self.path.name!r} in {self.path.parent}")
            loaded = self._loaded = now, found
        return loaded[1]

    def view(self) -> View:
        """All that any process had written before this call."""
        while True:
            # A writer commits the journal before it clears it, so in this order no entry is missed.
            journal = self.journal.read() if self.is_published else JournalContents(None, Pending())
            current, commit = self.manifest(), self._commit
            if commit is None or commit.generation != current.generation or not commit.is_current():
                commit = self._commit = Commit.latest(current.generation, commit)
                if self.manifest().generation != current.generation:
                    continue  # a rebuild switched over, and may have removed these files
            if current.has_absorbed(journal.heading):
                journal = JournalContents(journal.heading, Pending())
            return View(current, commit, journal)

    def writable_view(self) -> View:
        """Refuses a damaged index, which a write could only make harder to repair."""
        view = self.view()
        view.require_intact()
        if view.manifest.has_absorbed(view.journal.heading):
            self.journal.clear()
        return view

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        """Commits what it was given, even if the block fails."""
        writer = Writer(self.view().commit)
        try:
            yield writer
        finally:
            writer.close()
        commit = self.view().commit
        with suppress(OSError, ValueError):  # without space to merge in, searches are only slower
            # A query searches every file, so a long run leaves only one.
            at_least = max(1, writer.postings_files)
            commit.postings.merge(commit.segments.documents, commit.segments.numbers_from, at_least)
        commit = self.view().commit  # this checks the new files, so that the next reader need not
        commit.postings.remove_others()

    def commit_journal(self) -> None:
        if entries := self.writable_view().pending.entries():
            with self.writer() as writer:
                writer.add(entries)
            self.journal.clear()

    @contextmanager
    def next_generation(self, settings: Mapping[str, Any]) -> Iterator["IndexFolder"]:
        """An empty generation, which replaces the current one and the journal if the block succeeds."""
        rebuilds, heading = self.manifest().rebuilds + 1, self.journal.read().heading
        new = replace(self._new_generation(settings), rebuilds=rebuilds, absorbed_journal=heading)
        fresh = IndexFolder(self.path, self.lock, new)
        try:
            yield fresh
            new.publish()
            self.journal.clear()
        finally:
            # Windows keeps the files that are open. What other readers hold, the next rebuild removes.
            self.release()
            fresh.release()
            current = self.manifest().generation
            for generation in manifest.generations(self.path):
                if generation != current and not (generation / _KEEP).exists():
                    shutil.rmtree(generation, ignore_errors=True)

    def keep_generation(self) -> None:
        """Have the current generation and a copy of the journal outlive a rebuild."""
        generation = self.manifest().generation
        generation.mkdir(exist_ok=True)
        (generation / _KEEP).write_bytes(b"This folder is no longer used. Delete it if nothing is missing.\n")
        with suppress(FileNotFoundError):
            shutil.copy(self.journal.path, generation)

    def distrust(self) -> None:
        """Have the next view read every byte, which also finds what a failing disk changed unannounced."""
        self.release()
        for generation in manifest.generations(self.path):
            checksums.forget_checks(generation)

    def release(self) -> None:
        self._commit = None

    def _new_generation(self, settings: Mapping[str, Any]) -> Manifest:
        generation = manifest.new_generation(self.path)
        segments.create(generation)
        return Manifest(generation, dict(settings))
