"""A file's bytes: counted for progress, unpacked, and held to the size limits."""

import gzip
import io
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from esdup import limits
from esdup.errors import InputError
from esdup.reading.paths import STDIN

HEAD_BYTES = 2**20
"""How much of a stream `peek` shows, from which its encoding and layout are judged."""

_GZIP_MAGIC = b"\x1f\x8b"


class _Meter(io.RawIOBase):
    """Passes a stream on, reporting the size of each piece."""

    def __init__(self, read: Callable[[int], bytes], report: Callable[[int], None]) -> None:
        self._read, self._report = read, report
        self.total = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._read(len(buffer))
        buffer[: len(piece)] = piece
        self.total += len(piece)
        self._report(len(piece))
        return len(piece)


@contextmanager
def open_bytes(path: str, on_bytes: Callable[[int], None]) -> Iterator[io.BufferedReader]:
    """Open a file or standard input, undoing gzip. `on_bytes` is told of the whole file by the end."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
        disk = _Meter(file.read, on_bytes)
        stream: io.BufferedReader = io.BufferedReader(disk, HEAD_BYTES)
        try:
            if stream.peek().startswith(_GZIP_MAGIC):
                packed = gzip.GzipFile(fileobj=stream)
                unpacked: _Meter = _Meter(packed.read, lambda _: _check_ratio(unpacked.total, disk.total))
                stream = io.BufferedReader(unpacked, HEAD_BYTES)
            yield stream
        finally:
            if path != STDIN and (unread := Path(path).stat().st_size - disk.total) > 0:
                on_bytes(unread)


def read_whole(stream: IO[bytes], limit: int, limit_name: str = "file size") -> bytes:
    """All of a stream, which is refused as soon as it passes `limit` bytes."""
    whole = io.BytesIO()
    while piece := stream.read(HEAD_BYTES):
        whole.write(piece)
        check_size(whole.tell(), limit, limit_name)
    return whole.getvalue()


def check_size(size: int, limit: int, limit_name: str) -> None:
    if size > limit:
        raise InputError(f"it is past the {limit_name} limit of {limit >> 20} MB")


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Open a Word or Excel file, unless it would unpack to too much."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    # Declared sizes can be trusted, since zipfile reads no further than them.
    size = sum(part.file_size for part in archive.infolist())
    check_size(size, limits.UNPACKED_BYTES, "decompressed size")
    _check_ratio(size, len(data))
    return archive


def _check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > max(limits.DOCUMENT_BYTES, packed * limits.COMPRESSION_RATIO):
        raise InputError(
            f"it is past the decompressed size limit of {limits.COMPRESSION_RATIO} times the compressed size"
        )
