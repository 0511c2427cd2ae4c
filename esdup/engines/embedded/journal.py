"""An append-only file of entries that are durable but not yet committed.

Its first line is a random heading, which tells it from a later journal of the same name. Each further line
is one sealed entry. A last line that a crash cut short was never acknowledged, and is passed over.
"""

import json
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple, cast

import orjson

from esdup.documents import Document
from esdup.engines.base import Entry, EntryFields
from esdup.engines.embedded.checksums import seal, unseal
from esdup.engines.embedded.files import patiently, sync_names
from esdup.engines.embedded.pending import Pending
from esdup.engines.embedded.segments import stored_document

_HEADING_SIZE = 17
_HEADING = re.compile(rb"[0-9a-f]{16}\n")
_CUT_SHORT = re.compile(rb"[0-9a-f]{0,16}|([0-9a-f]{16} )?(\[[^\0-\x1f]*)?")


class DamagedLine(NamedTuple):
    number: int
    document: Document | None
    """What the line seems to have held, if that much can still be read."""


class JournalContents(NamedTuple):
    heading: str | None
    pending: Pending
    damaged: Sequence[DamagedLine] = ()


class Journal:
    """Anyone may read it. Those who append to it or clear it hold the writer's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reading = threading.Lock()
        self._heading, self._pending = b"", Pending()
        self._size = self._lines = 0

    def read(self) -> JournalContents:
        """Parses only the lines that are new since the last call."""
        with self._reading:
            contents = self._catch_up()
            # What looks like damage may be a writer at work on the file's first or last line.
            return self._catch_up() if contents.damaged else contents

    def append(self, entries: Sequence[Entry]) -> None:
        lines = [
            seal(orjson.dumps([stored_document(each.document), each.fields])) + b"\n" for each in entries
        ]
        with self._reading:
            if self._catch_up().damaged:
                raise ValueError(f"{self.path.name} is damaged")
            whole = self._size
        with patiently(lambda: self.path.open("ab")) as file:
            if file.tell() != whole:  # a crash cut the last line short
                file.truncate(whole)
            file.write(b"".join(lines if whole else [os.urandom(8).hex().encode(), b"\n", *lines]))
            file.flush()
            os.fsync(file.fileno())
        if not whole:
            sync_names(self.path.parent)

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            patiently(self.path.unlink)
            # A journal that came back after a power cut would undo the deletes that followed it.
            sync_names(self.path.parent)

    @property
    def size(self) -> int:
        """In bytes, at the last `read`."""
        return self._size

    def _catch_up(self) -> JournalContents:
        *lines, rest = self._new_bytes().split(b"\n")
        entries, damaged = [], []
        for line in lines:
            self._size, self._lines = self._size + len(line) + 1, self._lines + 1
            if entry := _entry(line):
                entries.append(entry)
            elif line.strip():
                damaged.append(DamagedLine(self._lines, _surviving_document(line)))
        if rest and (not _CUT_SHORT.fullmatch(rest) or _entry(rest[:-1])):
            damaged.append(DamagedLine(self._lines + 1, _surviving_document(rest)))
        if entries:
            self._pending = self._pending.extended(entries)
        contents = JournalContents(self._heading.hex() or None, self._pending, damaged)
        if damaged:
            self._restart(b"")  # so that the next call finds the damage too, unless it has been mended
        return contents

    def _new_bytes(self) -> bytes:
        try:
            with patiently(lambda: FileIO(self.path)) as file:
                if (heading := file.read(_HEADING_SIZE)) != self._heading:
                    self._restart(heading)
                if len(heading) < _HEADING_SIZE:  # the file ended there, though it may have grown since
                    return heading
                file.seek(self._size)
                return file.readall()
        except FileNotFoundError:
            if self._heading:
                self._restart(b"")
            return b""

    def _restart(self, heading: bytes) -> None:
        self._heading, self._pending = heading, Pending()
        self._size, self._lines = (_HEADING_SIZE, 1) if _HEADING.fullmatch(heading) else (0, 0)


def _entry(line: bytes) -> Entry | None:
    try:
        document, fields = orjson.loads(unseal(line))
        return Entry(Document(**document), cast(EntryFields, dict(fields)))
    except (ValueError, TypeError):
        return None


def _surviving_document(line: bytes) -> Document | None:
    """The document comes first on its line, so it outlives damage to the keys behind it."""
    text = line.decode(errors="replace")
    try:
        return Document(**json.JSONDecoder(strict=False).raw_decode(text, text.index('{"id"'))[0])
    except (ValueError, TypeError):
        return None
