"""A file to be read, whether it is on disk, behind a URL, in memory or inside an archive."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO

from esdup import limits
from esdup.reading.paths import COMPRESSED_EXTENSIONS, STDIN, is_pipe
from esdup.reading.streams import Unpacking, open_file, plain_stream, read_whole
from esdup.reading.urls import is_url, shown_url


@dataclass(frozen=True)
class MemoryFile:
    """A file that is held in memory, such as an upload.

    The name chooses the format and gives the id and the title. It is never looked up on disk.
    """

    name: str
    data: bytes = field(repr=False)


def ignore(value: object) -> None:
    pass


@dataclass(frozen=True)
class InputFile:
    name: str
    """What messages call it. Its extension promises a format."""
    id: str
    """The id of a document that is the whole file. A pipe has none."""
    path: str
    """The `file` of its documents: where it, or the outermost archive that holds it, lies."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    on_bytes: Callable[[int], None] = ignore
    unpacking: Unpacking = field(default_factory=Unpacking)
    depth: int = 0
    """How many archives it is inside."""

    @classmethod
    def at(cls, path: str, on_bytes: Callable[[int], None] = ignore) -> "InputFile":
        # Not `resolve`: a link keeps the name that the user knows it by.
        full = "" if is_pipe(path) else shown_url(path) if is_url(path) else os.path.abspath(path)  # noqa: PTH100
        name = "standard input" if path == STDIN else shown_url(path)
        return cls(name, full, full, partial(open_file, path), on_bytes)

    @classmethod
    def in_memory(cls, file: MemoryFile, on_bytes: Callable[[int], None] = ignore) -> "InputFile":
        return cls(file.name, file.name, "", partial(io.BytesIO, file.data), on_bytes)

    @contextmanager
    def stream(self) -> Iterator[io.BufferedReader]:
        """The content, decompressed. `on_bytes` has been told of the whole file by the end."""

        def count(size: int) -> None:
            self._count(size)
            self.on_bytes(size)

        with self.open() as file:
            try:
                yield plain_stream(file, self.unpacking, count)
            finally:
                if self.path and not self.depth and file.seekable():
                    self.on_bytes(max(0, file.seek(0, io.SEEK_END) - self.unpacking.packed))

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The content for a reader that jumps about. Only a plain file is read where it lies."""
        if self.depth or not self.id or self.name.lower().endswith(COMPRESSED_EXTENSIONS):
            with self.stream() as stream:
                yield io.BytesIO(read_whole(stream, limits.FILE_BYTES))
            return
        with self.open() as file:
            self._count(size := file.seek(0, io.SEEK_END))
            file.seek(0)
            try:
                yield file
            finally:
                self.on_bytes(size)

    def _count(self, size: int) -> None:
        if not self.depth:
            self.unpacking.packed += size
