"""Add entries to a generation, and commit them as time passes."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from esdup.engines.base import Entry
from esdup.engines.embedded.commit import Commit
from esdup.engines.embedded.files import patiently
from esdup.engines.embedded.postings import PostingsWriter
from esdup.engines.embedded.segments import remove_unlisted_deletions, to_stored
from esdup.errors import EngineError

_MEMORY = 128_000_000

SHORTEST_INTERVAL, _LONGEST_INTERVAL = 2.0, 30.0
"""Seconds between commits, which is the work that a kill can cost. Each commit adds files to search and to
merge, so the interval grows with the run: it is the time so far, within these bounds."""


class Writer:
    """Whoever makes one holds the writer's lock, and calls `close`."""

    def __init__(self, commit: Commit) -> None:
        if not os.access(commit.generation, os.W_OK):
            raise EngineError(f"{commit.generation} is read-only")
        self._before, self._postings = commit.segments, PostingsWriter(commit.generation)
        self._documents = self._before.index.writer(_MEMORY, 1)
        remove_unlisted_deletions(commit.generation)
        self._seen: set[int] = set()
        self._is_changed, self._turn = False, threading.Lock()
        self._failure: BaseException | None = None

    @property
    def postings_files(self) -> int:
        """How many it has written."""
        return self._postings.files_written

    def add(self, entries: Sequence[Entry]) -> None:
        with self._turn:
            if self._failure:
                raise self._failure
            self._is_changed = self._is_changed or bool(entries)
            for entry, number in zip(entries, self._postings.add(entries), strict=True):
                name, stored = entry.document.id, to_stored(entry, number)
                # A delete costs time in every segment, so one is sent only for an id that may be there.
                is_replacement = hash(name) in self._seen or self._before.holders("id", name) > 0
                self._seen.add(hash(name))
                try:
                    if is_replacement:
                        self._documents.delete_documents_by_term("id", name)
                finally:  # Ctrl-C must not come between the two
                    self._documents.add_document(stored)

    def delete(self, ids: Sequence[str]) -> None:
        with self._turn:
            self._is_changed = True
            self._documents.delete_documents_by_query(self._before.any_of("id", ids))

    @contextmanager
    def committing_as_it_goes(self) -> Iterator[None]:
        """A thread does it, so that what was added is committed even while the input stalls."""
        started, is_over = time.monotonic(), threading.Event()

        def keep_committing() -> None:
            try:
                while not is_over.wait(
                    min(max(SHORTEST_INTERVAL, time.monotonic() - started), _LONGEST_INTERVAL)
                ):
                    self._commit()
            except BaseException as error:  # the next `add` or `close` raises it
                self._failure = error

        thread = threading.Thread(target=keep_committing, name="esdup-commit", daemon=True)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()

    def close(self) -> None:
        try:
            if self._failure:
                raise self._failure
            self._commit()
        except BaseException:
            with suppress(ValueError):  # this frees tantivy's lock, and would hide the cause
                self._documents.wait_merging_threads()
            raise
        self._documents.wait_merging_threads()

    def _commit(self) -> None:
        with self._turn:
            if self._is_changed:
                self._postings.publish()
                patiently(self._documents.commit)
                self._is_changed = False
