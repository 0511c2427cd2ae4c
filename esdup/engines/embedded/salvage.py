"""Read the documents that survive in a damaged index.

Text lies only in the journal and in tantivy's `.store` files, and the `.del` files say which of it was
deleted or replaced. Everything else can be made again.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from operator import itemgetter
from pathlib import Path

import numpy as np
import tantivy

from esdup.engines.base import Entry
from esdup.engines.embedded import segments
from esdup.engines.embedded.checksums import is_intact
from esdup.engines.embedded.pending import as_found
from esdup.engines.embedded.segments import Segment
from esdup.engines.embedded.view import View
from esdup.engines.errors import DocumentsLostError

_MOST_FIELDS = 64

_FAILURES_AT_THE_END = 1000
"""Where nothing says how many documents a file holds, it ends after this many that cannot be read."""


def survivors(view: View) -> Iterator[Entry]:
    """Each document once. Ends with DocumentsLostError if any is lost or may be wrong."""
    losses: list[str] = []
    newer = {entry.document.id: as_found(entry) for entry in view.journal.pending.entries()}
    doubtful = []
    for line in view.journal.damaged:
        if line.document:
            doubtful.append(Entry(line.document, {}))
            losses.append(
                f"{line.document.id!r} comes from damaged line {line.number} of the journal, so check it"
            )
        else:
            losses.append(f"line {line.number} of the journal cannot be read")
    seen: set[str] = set()
    # A doubtful text never takes the place of a sound one.
    for source in (newer.values(), _committed(view.manifest.generation, losses), doubtful):
        for entry in source:
            if entry.document.id not in seen:
                seen.add(entry.document.id)
                yield entry
    if losses:
        raise DocumentsLostError(
            f"{len(seen):,} documents survive in {view.manifest.generation.parent}, but "
            + "; ".join(losses[:5])
            + (f"; and {len(losses) - 5} more such losses" if len(losses) > 5 else "")
        )


def _committed(generation: Path, losses: list[str]) -> Iterator[Entry]:
    """Oldest first. A lost list of deletions leaves several versions of an id, and the newest counts."""
    try:
        found = segments.listed(generation)
    except (FileNotFoundError, ValueError):
        found = _unlisted(generation)
        if not found:
            losses.append(f"{generation.name} has no file of documents")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        newest: dict[str, tuple[int, int, tantivy.Searcher | None]] = {}
        for segment in found:
            reader = _reader(generation / f"{segment.name}.store", Path(scratch, segment.name))
            for name, number, place in _living(generation, segment, reader, losses):
                if name not in newest or newest[name][0] < number:
                    newest[name] = number, place, reader
        for _, place, reader in sorted(newest.values(), key=itemgetter(0)):
            assert reader is not None
            yield _load(reader, place)[0]


def _unlisted(generation: Path) -> list[Segment]:
    """Every segment that has a file of documents, with its latest deletions."""
    found = []
    for store in sorted(generation.glob("*.store")):
        deletions = max(
            generation.glob(f"{store.stem}.*.del"),
            key=lambda path: int(path.name.split(".")[1]),
            default=None,
        )
        found.append(Segment(store.stem, None, deletions.name if deletions else None))
    return found


def _living(
    generation: Path, segment: Segment, reader: tantivy.Searcher | None, losses: list[str]
) -> Iterator[tuple[str, int, int]]:
    """The id, the number and the place in its file of each document that was not deleted and can be read."""
    alive = None
    if segment.deletions and is_intact(generation / segment.deletions):
        # One bit for each document, behind their count.
        bits = np.fromfile(generation / segment.deletions, np.uint8)
        alive = np.unpackbits(bits[4:], bitorder="little")[: int(bits[:4].view("<u4")[0])]
    elif segment.deletions:
        losses.append(f"{segment.deletions} is damaged, so documents that were deleted may be back")
    is_whole = is_intact(generation / f"{segment.name}.store")
    size = segment.size if alive is None else len(alive)
    lost, failures, is_unchecked = 0, 0, False
    for place in count() if size is None else range(size):
        if alive is not None and not alive[place]:
            continue
        entry = None
        if reader is not None:
            with _unreadable_is_lost():
                entry, number = _load(reader, place)
        if entry is not None:
            failures, is_unchecked = 0, number is None
            yield entry.document.id, place if number is None else number, place
            continue
        lost, failures = lost + 1, failures + 1
        if size is None and (is_whole or failures == _FAILURES_AT_THE_END):
            break
    if size is not None and lost:
        losses.append(f"{lost:,} are lost in {segment.name}.store")
    elif reader is None or (not is_whole and (lost or is_unchecked)):
        losses.append(f"some may be lost or altered in {segment.name}.store")


def _load(reader: tantivy.Searcher, place: int) -> tuple[Entry, int | None]:
    [[record]] = reader.doc(tantivy.DocAddress(0, place)).to_dict().values()
    return segments.from_stored(record)


def _reader(store: Path, scratch: Path) -> tantivy.Searcher | None:
    """tantivy opens only whole segments, so the file of documents is lent to a new one."""
    scratch.mkdir()
    # A stored value names its field by position, which differs between formats.
    schema = tantivy.SchemaBuilder()
    for position in range(_MOST_FIELDS):
        schema.add_bytes_field(f"field{position}", stored=True)
    writer = tantivy.Index(schema.build(), str(scratch)).writer(15_000_000, 1)
    writer.add_document(tantivy.Document())
    writer.commit()
    writer.wait_merging_threads()
    [borrowed] = scratch.glob("*.store")
    with _unreadable_is_lost():
        borrowed.unlink()
        if sys.platform == "win32":  # a link takes a privilege there
            shutil.copyfile(store, borrowed)
        else:
            borrowed.symlink_to(store)
        return tantivy.Index.open(str(scratch)).searcher()
    return None


@contextmanager
def _unreadable_is_lost() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not (
            segments.is_panic(error)
            or isinstance(error, FileNotFoundError | ValueError | LookupError | TypeError)
        ):
            raise
