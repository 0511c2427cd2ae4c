"""An append-only file of entries that are durable but not yet in the embedded index."""

import os
import threading
from io import FileIO
from pathlib import Path

import orjson

from esdup.documents import Document
from esdup.engines.base import Entry

_HEADING = 8


class Journal:
    """Writers hold the store's lock. A last line that a crash cut short was never acknowledged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: list[Entry] = []
        self._size = 0
        self._heading = b""
        self._reading = threading.Lock()

    def read(self) -> list[Entry]:
        """All entries, oldest first, parsing only what other processes have added since the last call."""
        with self._reading:
            self._catch_up()
            return list(self._entries)

    def _catch_up(self) -> None:
        try:
            with FileIO(self.path) as file:
                # The random first line tells this file from one that has since taken its name.
                if (heading := file.read(2 * _HEADING + 1)) != self._heading:
                    self._entries, self._size, self._heading = [], len(heading), heading
                file.seek(self._size)
                lines = file.read().split(b"\n")[:-1]
        except FileNotFoundError:
            self._entries, self._size, self._heading, lines = [], 0, b"", []
        for line in lines:
            document, fields = orjson.loads(line)
            self._entries.append(Entry(Document(**document), fields))
            self._size += len(line) + 1

    def append(self, entry: Entry) -> None:
        """Follows a `read` under the same hold of the lock."""
        line = orjson.dumps([entry.document, entry.fields], option=orjson.OPT_APPEND_NEWLINE)
        is_new = not self._heading.endswith(b"\n")
        with self.path.open("ab") as file:
            if file.tell() != (whole := 0 if is_new else self._size):
                file.truncate(whole)
            file.write(os.urandom(_HEADING).hex().encode() + b"\n" + line if is_new else line)
            file.flush()
            os.fsync(file.fileno())

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
