"""A file's bytes: counted for progress, unpacked, and held to the size limits."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from esdup import limits
from esdup.errors import InputError
from esdup.reading.paths import STDIN

HEAD_BYTES = 2**20
"""How much of a stream `peek` shows, from which its encoding and layout are judged."""

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_ENCRYPTED_OR_PATCHED = 0b0110_0001
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class _Pieces(io.RawIOBase):
    """A stream made of pieces, which ends at the first empty one."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest, self._position = pieces, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(piece), len(buffer))
        buffer[:size], self._rest = piece[:size], piece[size:]
        self._position += size
        return size


@contextmanager
def open_bytes(path: str, on_bytes: Callable[[int], None]) -> Iterator[io.BufferedReader]:
    """Open a file or standard input, undoing gzip. `on_bytes` is told of the whole file by the end."""
    consumed = 0

    def counted(file: Any) -> Iterator[bytes]:
        nonlocal consumed
        for piece in _full_pieces(file):
            consumed += len(piece)
            on_bytes(len(piece))
            yield piece

    with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as file:
        stream = _buffered(counted(file))
        try:
            yield _buffered(_gunzip(stream)) if stream.peek().startswith(_GZIP_MAGIC) else stream
        finally:
            if path != STDIN and (unread := os.fstat(file.fileno()).st_size - consumed) > 0:
                on_bytes(unread)


def _buffered(pieces: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Pieces(pieces), HEAD_BYTES)


def _full_pieces(file: io.BufferedIOBase) -> Iterator[bytes]:
    """Full, so that `peek` sees enough. What precedes any damage comes out before the error.

    One `read` would loop in C, and could go back to wait on a pipe with Ctrl-C still unheard.
    """
    piece = bytearray()
    try:
        while more := file.read1(HEAD_BYTES - len(piece)):
            piece += more
            if len(piece) == HEAD_BYTES:
                yield bytes(piece)
                piece.clear()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        if piece:
            yield bytes(piece)
        raise
    yield bytes(piece)


def _gunzip(stream: io.BufferedReader) -> Iterator[bytes]:
    unpacked = 0
    for piece in _full_pieces(gzip.GzipFile(fileobj=stream)):
        unpacked += len(piece)
        _check_ratio(unpacked, stream.tell())
        yield piece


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
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except NotImplementedError as error:
        raise zipfile.BadZipFile(error) from None
    for part in archive.infolist():
        if part.flag_bits & _ZIP_ENCRYPTED_OR_PATCHED or part.compress_type not in _ZIP_METHODS:
            raise InputError("it is encrypted, or packed in a way that Office does not use")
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
