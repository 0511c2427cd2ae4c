"""A file's bytes: counted for progress, unpacked, and held to the size limits."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, cast

from esdup import limits
from esdup.errors import InputError
from esdup.reading.paths import STDIN
from esdup.reading.urls import is_url, open_url

HEAD_BYTES = 2**20
"""How much of a stream `peek` shows, from which its encoding and layout are judged."""

_READ_BYTES = 2**15
"""A decompressor that meets damage drops what it had unpacked in that read."""

_COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_ZIP_ENCRYPTED_OR_PATCHED = 0b0110_0001
# zipfile unpacks the other methods with no bound on what one read gives.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

_Failures = tuple[type[Exception], ...]


class Unpacking:
    """Counts all that is unpacked from one file, archives inside archives included, against its size."""

    def __init__(self) -> None:
        self.packed = 0
        """How much of the file itself has been read."""
        self._unpacked = 0

    def add(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > max(limits.DOCUMENT_BYTES, self.packed * limits.COMPRESSION_RATIO):
            raise InputError(
                "it is past the decompressed size limit of "
                f"{limits.COMPRESSION_RATIO} times the compressed size"
            )


class _Chunks(io.RawIOBase):
    """A stream made of chunks, which ends at the first empty one."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest, self._position = chunks, memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        chunk = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(chunk), len(buffer))
        buffer[:size], self._rest = chunk[:size], chunk[size:]
        self._position += size
        return size


def open_file(path: str) -> AbstractContextManager[IO[bytes]]:
    """Open a local file, a URL or standard input, as it is."""
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    if is_url(path):
        return open_url(path)
    return Path(path).open("rb")


def plain_stream(file: IO[bytes], unpacking: Unpacking, on_bytes: Callable[[int], None]) -> io.BufferedReader:
    """A file's content with any compression undone. `on_bytes` is told of what is read from `file`."""

    def counted() -> Iterator[bytes]:
        for chunk in _full_chunks(file):
            on_bytes(len(chunk))
            yield chunk

    stream = _buffered(counted())
    compressed = _COMPRESSED.match(stream.peek())
    return _buffered(_decompressed(stream, compressed.lastgroup, unpacking)) if compressed else stream


def _buffered(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), HEAD_BYTES)


def _full_chunks(file: Any) -> Iterator[bytes]:
    """Full, so that `peek` sees enough. What precedes any damage comes out before the error.

    One `read` would loop in C, and could go back to wait on a pipe with Ctrl-C still unheard.
    """
    chunk = bytearray()
    try:
        while more := file.read1(min(_READ_BYTES, HEAD_BYTES - len(chunk))):
            chunk += more
            if len(chunk) == HEAD_BYTES:
                yield bytes(chunk)
                chunk.clear()
    except Exception:
        if chunk:
            yield bytes(chunk)
        raise
    yield bytes(chunk)


def _decompressed(stream: io.BufferedReader, method: str | None, unpacking: Unpacking) -> Iterator[bytes]:
    file, failures = _decompressor(stream, method)
    # The file is read ahead of the decompressor, so a count of this stream alone finds a bomb sooner.
    own = Unpacking()
    with damage_refused(*failures):
        for chunk in _full_chunks(file):
            own.packed = stream.tell()
            own.add(len(chunk))
            unpacking.add(len(chunk))
            yield chunk


def _decompressor(stream: io.BufferedReader, method: str | None) -> tuple[io.BufferedIOBase, _Failures]:
    """The decompressing file, and what it raises when the data is damaged."""
    if method == "gzip":
        from isal import igzip, isal_zlib  # three times as fast as the standard library

        file = igzip.GzipFile(fileobj=stream)  # type: ignore[no-untyped-call]
        return file, (igzip.BadGzipFile, cast(type[Exception], isal_zlib.error))
    if method == "bzip2":
        import bz2

        return bz2.BZ2File(stream), (OSError,)
    if method == "xz":
        import lzma

        return lzma.LZMAFile(stream), (lzma.LZMAError,)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    # Corpora are often packed with `--long`, whose window is past what is accepted by default.
    return zstd.ZstdFile(stream, options={zstd.DecompressionParameter.window_log_max: 31}), (zstd.ZstdError,)


@contextmanager
def damage_refused(*failures: type[Exception]) -> Iterator[None]:
    """Turn what an unpacker raises on damaged data into a refusal."""
    failures += (EOFError, zlib.error, zipfile.BadZipFile)
    try:
        yield
    except failures as error:
        raise InputError(f"it is damaged or cut short ({error})") from None


def read_whole(stream: IO[bytes], limit: int, limit_name: str = "file size") -> bytes:
    """All of a stream, which is refused as soon as it passes `limit` bytes."""
    whole = io.BytesIO()
    while chunk := stream.read(HEAD_BYTES):
        whole.write(chunk)
        check_size(whole.tell(), limit, limit_name)
    return whole.getvalue()


def check_size(size: int, limit: int, limit_name: str) -> None:
    if size > limit:
        raise InputError(f"it is past the {limit_name} limit of {limit >> 20} MB")


def open_zip(file: IO[bytes], unpacking: Unpacking) -> zipfile.ZipFile:
    """Open a zip file, unless it would unpack to too much."""
    with damage_refused(NotImplementedError, ValueError):
        archive = zipfile.ZipFile(file)
    # Declared sizes can be trusted, since zipfile reads no further than them.
    unpacking.add(sum(member.file_size for member in archive.infolist()))
    return archive


def check_member(member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ZIP_ENCRYPTED_OR_PATCHED:
        raise InputError("it is protected by a password")
    if member.compress_type not in _ZIP_METHODS:
        raise InputError("it is packed by an unusual method; zip it again with the default one")
