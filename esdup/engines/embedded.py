"""The engine that needs no server: a tantivy index in a folder.

DATA/NAME/index.json holds the settings and names the folder with the segments, so that replacing this
one file switches to a rebuilt index. Writers take turns through a lock; readers need none.
"""

import atexit
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import orjson
import tantivy

from esdup.documents import OnError
from esdup.engines import segments
from esdup.engines.base import MOST_ADMITTED, Entry, Lookup, Scope
from esdup.engines.journal import Journal
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError, UsageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

_WRITER_MEMORY = 128_000_000
_GENERATION = re.compile("segments-[0-9a-f]{12}")


class _View(NamedTuple):
    """The store as it was when its two manifests had these stamps."""

    manifest: tuple[int, ...]
    commit: tuple[int, ...]
    settings: dict[str, Any]
    folder: Path
    store: tantivy.Index
    searcher: tantivy.Searcher


class EmbeddedEngine:
    """`timeout` is how many seconds a writer waits for another."""

    def __init__(self, data: Path, name: str, *, timeout: float = 60) -> None:
        if not re.fullmatch(r"\w[\w.+-]{0,199}", name):
            raise UsageError(f"{name!r} cannot name an index; use letters, digits, '-', '_' and '.'")
        self._name, self._folder, self._timeout = name, data.absolute() / name, timeout
        self.location = str(data.absolute())
        self._manifest = self._folder / "index.json"
        self._journal = Journal(self._folder / "journal.jsonl")
        self._view: _View | None = None
        self._lock: BaseFileLock | None = None

    def settings(self) -> dict[str, Any] | None:
        with self._failures():
            return self._current().settings if self._manifest.exists() else None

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
            self._store(until_failure())
        if failures:
            raise failures[0]

    def admit(self, entry: Entry, digest: str) -> str | None:
        with self._locked():
            waiting = self._journal.read()
            latest = {each.document.id: each.fields["digest"] for each in waiting}
            stored = segments.find(self._current().searcher, segments.any_of("digest", [digest]), 8)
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
        with self._failures():
            searcher = self._current().searcher
            return [segments.look_up(searcher, lookup) for lookup in lookups]

    def get(self, ids: Sequence[str]) -> list[Entry]:
        self.refresh()
        with self._failures():
            return list(segments.find(self._current().searcher, segments.any_of("id", list(ids)), len(ids)))

    def scan(self, scope: Scope) -> Iterator[Entry]:
        with self._failures():
            searcher = self._current().searcher
            hits = searcher.search(segments.within(scope), max(1, searcher.num_docs), count=False).hits
            for _, address in sorted(hits, key=lambda hit: hit[1].segment_ord << 32 | hit[1].doc):
                yield segments.load(searcher, address)

    def count(self, scope: Scope) -> int:
        return self._count(segments.within(scope))

    def delete(self, ids: Iterable[str]) -> int:
        with self._locked():
            self.refresh()
            doomed = segments.any_of("id", list(ids))
            count = self._count(doomed)
            with self._writer() as writer:
                writer.delete_documents_by_query(doomed)
            return count

    @contextmanager
    def rebuild(self, settings: Mapping[str, Any]) -> Iterator[Self]:
        with self._locked():
            self.refresh()
            fresh = type(self)(self._folder.parent, self._name)
            fresh._manifest, fresh._lock = self._folder / "rebuilding.json", self._lock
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
        tantivy.Index(segments.SCHEMA, str(folder))
        draft = self._manifest.with_suffix(".tmp")
        with draft.open("wb") as file:
            file.write(
                orjson.dumps({"segments": folder.name, "settings": settings}, option=orjson.OPT_INDENT_2)
            )
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._manifest)

    def _current(self) -> _View:
        """The last commit, by any process."""
        try:
            manifest, view = _stamp(self._manifest), self._view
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
        commit = _stamp(f"{folder}/meta.json")
        if view is None or (view.manifest, view.commit) != (manifest, commit):
            if store is None or not os.access(folder, os.W_OK):
                store = _open(folder)
            store.reload()
            view = self._view = _View(manifest, commit, settings, folder, store, store.searcher())
        return view

    def _store(self, batches: Iterable[Sequence[Entry]]) -> None:
        # A delete costs time in every segment, so one is sent only for an id that may be there.
        searcher, seen = self._current().searcher, set()
        with self._writer() as writer:
            for batch in batches:
                for entry in batch:
                    name = entry.document.id
                    if hash(name) in seen or searcher.doc_freq("id", name):
                        writer.delete_documents_by_term("id", name)
                    seen.add(hash(name))
                    writer.add_document(segments.to_stored(entry))

    @contextmanager
    def _writer(self) -> Iterator[tantivy.IndexWriter]:
        view = self._current()
        if not os.access(view.folder, os.W_OK):
            raise EngineError(f"{view.folder} is read-only")
        writer = view.store.writer(_WRITER_MEMORY, 1)
        try:
            yield writer
        finally:
            writer.commit()
            writer.wait_merging_threads()

    def _count(self, query: tantivy.Query) -> int:
        with self._failures():
            count: int = self._current().searcher.search(query, 1).count  # type: ignore[attr-defined]
        return count

    @contextmanager
    def _locked(self) -> Iterator[None]:
        import filelock

        if not self._folder.is_dir():
            self._current()
        self._lock = self._lock or filelock.FileLock(self._folder / "lock")
        with self._failures():
            try:
                held = self._lock.acquire(self._timeout, poll_interval=0.002)
            except filelock.Timeout:
                raise EngineError(
                    f"another process is still writing to {self._folder} after {self._timeout:g} seconds"
                ) from None
            with held:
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


def _stamp(path: Path | str) -> tuple[int, ...]:
    """Changes when the file is replaced. The new file exists beside the old first, so its inode differs."""
    status = os.stat(path)  # noqa: PTH116
    return status.st_ino, status.st_mtime_ns, status.st_size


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
