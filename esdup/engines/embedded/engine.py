"""The engine interface, on a folder with a tantivy index and the postings of the keys.

DATA/NAME/index.json holds the settings and names the folder with those two, so that replacing this
one file switches to a rebuilt index. Writers take turns through a lock; readers need none.
"""

import atexit
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson
import tantivy

from esdup.documents import OnError
from esdup.engines.base import KEY_FIELDS, MOST_ADMITTED, Entry, Lookup, Scope
from esdup.engines.embedded import segments
from esdup.engines.embedded.files import put, stamp
from esdup.engines.embedded.journal import Journal
from esdup.engines.embedded.postings import Draft, Postings
from esdup.engines.embedded.segments import Segments
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError, UsageError

_WRITER_MEMORY = 128_000_000
_LOCK_POLL_SECONDS = 0.002
_GENERATION = re.compile("segments-[0-9a-f]{12}")


class _View(NamedTuple):
    """The store as it was when its two manifests had these stamps."""

    manifest: tuple[int, ...]
    commit: tuple[int, ...]
    settings: dict[str, Any]
    folder: Path
    store: tantivy.Index
    segments: Segments
    postings: Postings | None
    """None if a file is lost or cut short. The documents can still be read, and rebuilt."""


class EmbeddedEngine:
    """`timeout` is how many seconds a writer waits for another."""

    is_grouped = False

    def __init__(self, data: Path, name: str, *, timeout: float = 60) -> None:
        if not re.fullmatch(r"\w[\w.+-]{0,199}", name):
            raise UsageError(f"{name!r} cannot name an index; use letters, digits, '-', '_' and '.'")
        self._name, self._folder, self._timeout = name, data.absolute() / name, timeout
        self.location = str(data.absolute())
        self._manifest = self._folder / "index.json"
        self._journal = Journal(self._folder / "journal.jsonl")
        self._view: _View | None = None
        self._lock, self._thread = self._folder / "lock", threading.local()

    def settings(self) -> dict[str, Any] | None:
        with suppress(IndexMissingError), self._failures():
            return self._current().settings
        return None

    def create(self, settings: Mapping[str, Any]) -> None:
        with self._failures():
            self._folder.mkdir(parents=True, exist_ok=True)
        with self._locked():
            if not self._manifest.exists():
                self._start(settings)

    def write(self, batches: Iterable[Sequence[Entry]], on_error: OnError) -> None:
        failures = []

        def until_failure() -> Iterator[Sequence[Entry]]:
            """The caller's own exception must not pass for the store's."""
            try:
                yield from batches
            except (OSError, ValueError) as error:
                failures.append(error)

        with self._locked():
            self.refresh()
            self._postings(self._current())  # new numbers must follow the lost ones
            self._store(until_failure())
        if failures:
            raise failures[0]

    def admit(self, entry: Entry, digest: str) -> str | None:
        with self._locked():
            waiting = self._journal.read()
            latest = {each.document.id: each.fields["digest"] for each in waiting}
            committed = self._current().segments
            stored = committed.find(committed.any_of("digest", [digest]), 8)
            holders = {each.document.id: digest for each in stored} | latest
            for name, held in holders.items():
                if held == digest and name != entry.document.id:
                    return name
            self._journal.append(Entry(entry.document, {**entry.fields, "digest": digest}))
            if len(waiting) + 1 >= MOST_ADMITTED:
                self.refresh()
        return None

    def settle(self, digests: Mapping[str, str]) -> dict[str, str]:
        """Writers take turns here, so each has seen all that came before it."""
        return {}

    def admitted(self) -> Sequence[Entry]:
        with self._failures():
            return self._journal.read()

    def refresh(self) -> None:
        if self._journal.path.exists():
            with self._locked():
                self._store([self._journal.read()])
                self._journal.clear()

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        def hits(lookup: Lookup) -> list[Entry]:
            if lookup.field not in KEY_FIELDS:
                return view.segments.ranked(lookup)
            numbers = self._postings(view).holders(lookup.field, lookup.tokens, lookup.least)
            return view.segments.first_of(numbers, lookup.scope, lookup.size)

        with self._failures():
            view = self._current()
            return list(map(hits, lookups))

    def get(self, ids: Sequence[str]) -> list[Entry]:
        self.refresh()
        with self._failures():
            committed = self._current().segments
            return committed.find(committed.any_of("id", list(ids)), len(ids))

    def scan(self, scope: Scope) -> Iterator[Entry]:
        with self._failures():
            yield from self._current().segments.scan(scope)

    def count(self, scope: Scope) -> int:
        with self._failures():
            committed = self._current().segments
            return committed.count(committed.within(scope))

    def delete(self, ids: Iterable[str]) -> int:
        with self._locked():
            self.refresh()
            committed = self._current().segments
            doomed = committed.any_of("id", list(ids))
            with self._writers() as (writer, _):
                writer.delete_documents_by_query(doomed)
            return committed.count(doomed)

    @contextmanager
    def rebuild(self, settings: Mapping[str, Any]) -> Iterator[Self]:
        with self._locked():
            self.refresh()
            fresh = type(self)(self._folder.parent, self._name)
            fresh._manifest, fresh._thread = self._folder / "rebuilding.json", self._thread
            try:
                fresh._start(settings)
                yield fresh
                fresh._manifest.replace(self._manifest)
            finally:
                fresh._manifest.unlink(missing_ok=True)
                for folder in self._folder.iterdir():
                    if _GENERATION.fullmatch(folder.name) and folder != self._current().folder:
                        shutil.rmtree(folder, ignore_errors=True)

    def describe(self) -> dict[str, Any]:
        with self._failures():
            size = sum(file.stat().st_size for file in self._current().folder.iterdir())
        return {"engine": "embedded", "location": str(self._folder), "bytes": size}

    def close(self) -> None:
        self.refresh()
        self._view = None

    def _start(self, settings: Mapping[str, Any]) -> None:
        folder = self._folder / f"segments-{os.urandom(6).hex()}"
        folder.mkdir()
        segments.create(str(folder))
        manifest = {"segments": folder.name, "settings": settings}
        put(self._manifest, [orjson.dumps(manifest, option=orjson.OPT_INDENT_2)])

    def _current(self) -> _View:
        """The last commit, by any process."""
        try:
            manifest, view = stamp(str(self._manifest)), self._view
        except FileNotFoundError:
            raise IndexMissingError(f"there is no index {self._name!r} in {self._folder.parent}") from None
        if view is not None and view.manifest == manifest:
            settings, folder, store = view.settings, view.folder, view.store
        else:
            stored = orjson.loads(self._manifest.read_bytes())
            if not isinstance(stored, dict) or not _GENERATION.fullmatch(str(stored.get("segments"))):
                raise IndexMismatchError(f"{self._folder} is not an esdup index")
            settings, folder = stored["settings"], self._folder / stored["segments"]
            store = None
        commit = stamp(f"{folder}/meta.json")
        if view is not None and (view.manifest, view.commit) == (manifest, commit):
            return view
        if store is None or not os.access(folder, os.W_OK):
            store = _open(folder)
        # Postings are published before their commit and purged after it, so these two agree.
        committed = Segments(store)
        postings = Postings.covering(folder, committed.documents)
        view = _View(manifest, commit, settings, folder, store, committed, postings)
        if commit != stamp(f"{folder}/meta.json"):
            return self._current()
        self._view = view
        return view

    def _postings(self, view: _View) -> Postings:
        if view.postings is None:
            raise EngineError(f"the index in {self._folder} has lost keys; `esdup reindex` restores them")
        return view.postings

    def _store(self, batches: Iterable[Sequence[Entry]]) -> None:
        # A delete costs time in every segment, so one is sent only for an id that may be there.
        committed, seen = self._current().segments, set()
        with self._writers() as (writer, draft):
            for batch in batches:
                for entry, number in zip(batch, draft.add(batch), strict=True):
                    name = entry.document.id
                    if hash(name) in seen or committed.may_have(name):
                        writer.delete_documents_by_term("id", name)
                    seen.add(hash(name))
                    writer.add_document(segments.to_stored(entry, number))

    @contextmanager
    def _writers(self) -> Iterator[tuple[tantivy.IndexWriter, Draft]]:
        """Commits what they were given, even if the block fails."""
        view = self._current()
        if not os.access(view.folder, os.W_OK):
            raise EngineError(f"{view.folder} is read-only")
        writer, draft = view.store.writer(_WRITER_MEMORY, 1), Draft(view.folder)
        try:
            yield writer, draft
        finally:
            try:
                draft.publish()
                writer.commit()
            except BaseException:
                with suppress(ValueError):  # this frees tantivy's lock, and would hide the cause
                    writer.wait_merging_threads()
                raise
            writer.wait_merging_threads()
        self._view = view._replace(commit=())
        view = self._current()
        with suppress(OSError, ValueError):  # without space to merge in, searches are only slower
            if view.postings:
                view.postings.tidy(view.segments.documents, view.segments.numbers_from)
        self._view = view._replace(commit=())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A thread that holds the lock may take it again."""
        import portalocker

        with self._failures(), ExitStack() as held:
            if not getattr(self._thread, "holds_lock", False):
                if not self._folder.is_dir():
                    self._current()
                try:
                    held.enter_context(portalocker.Lock(self._lock, "ab", self._timeout, _LOCK_POLL_SECONDS))
                except portalocker.AlreadyLocked:
                    raise EngineError(
                        f"another process is still writing to {self._folder} after {self._timeout:g} seconds"
                    ) from None
                except portalocker.LockException as error:
                    raise EngineError(f"cannot lock {self._lock}: {error.strerror}") from None
                held.callback(setattr, self._thread, "holds_lock", False)
                self._thread.holds_lock = True
            yield

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """tantivy reports every failure as a ValueError."""
        try:
            yield
        except EsdupError:
            raise
        except (OSError, ValueError) as error:
            raise EngineError(f"the index in {self._folder} failed: {error}") from error


def _open(folder: Path) -> tantivy.Index:
    """tantivy writes a lock file even to read, so a read-only folder is opened through links to its files."""
    if not os.access(folder, os.W_OK):
        links = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, links, ignore_errors=True)
        for file in folder.iterdir():
            if file.suffix != ".lock":
                (links / file.name).symlink_to(file)
        folder = links
    store = tantivy.Index.open(str(folder))
    store.config_reader("manual")
    return store
