"""Files that the user names by an fsspec URL, such as `s3://bucket/train/` or `hf://datasets/a/b/*.parquet`."""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from esdup.errors import EsdupError
from esdup.extras import require

_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|(?<=[^/\s])\?[^\s/=]+=\S*")
"""A user and password, or the query string that signs a link."""

_WILDCARD = re.compile(r"[*\[]|\?(?![^/=]+=)")


def is_url(path: str) -> bool:
    return "://" in path and not os.path.exists(path)  # noqa: PTH110 - it never raises


def shown_url(url: str) -> str:
    """A path, a URL or a message that quotes one, without credentials."""
    return _CREDENTIALS.sub("", url) if "://" in url else url


@contextmanager
def located(url: str) -> Iterator[tuple[Any, str]]:
    """Gives a URL's file system and its name there. Whatever fails in the block becomes an OSError."""
    with _as_os_error():
        yield require("fsspec.core").url_to_fs(url)


def list_url(url: str) -> Iterator[tuple[str, bool]]:
    """Each file of a file, a folder or a glob, by name, and whether the user named it rather than its folder.

    What cannot be listed is given as it is. Opening it then fails, and is reported as for any other file.
    """
    try:
        with located(url) as (filesystem, name):
            found = list(_listed(filesystem, name, is_web=url.startswith(("http://", "https://"))))
    except OSError:
        found = []
    for file, is_named in found:
        yield _beside(url, name, file), is_named
    if not found:
        yield url, True


def _listed(filesystem: Any, name: str, *, is_web: bool) -> Iterator[tuple[str, bool]]:
    if is_web:  # fsspec would take a page's links for a folder's files, and they may lead anywhere
        yield name, True
        return
    is_glob = _WILDCARD.search(name) and not filesystem.exists(name)
    for path in sorted(filesystem.glob(name)) if is_glob else [name]:
        if not filesystem.isdir(path):
            yield path, not is_glob
            continue
        for file in sorted(filesystem.find(path), key=lambda file: file.split("/")):
            if "/." not in f"/{file.removeprefix(path)}":
                yield file, False


def _beside(url: str, name: str, file: str) -> str:
    """The URL of another file in the same file system, with the host and the credentials that `url` has."""
    if file == name:
        return url
    first, chain, rest = url.partition("::")
    before, found, _ = first.rpartition(name.strip("/"))
    if not (found and "://" in before):
        return f"{first.partition('://')[0]}://{file}{chain}{rest}"
    return f"{before}{file.lstrip('/')}{chain}{rest}"


def open_url(url: str, **settings: Any) -> IO[bytes]:
    """A seekable file, to be closed by the caller. `settings` are fsspec's."""
    with located(url) as (filesystem, name):
        return io.BufferedReader(_RemoteFile(filesystem.open(name, "rb", **settings)))


class _RemoteFile(io.RawIOBase):
    """An fsspec file that behaves as Python's own do, and fails with an OSError."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _as_os_error():
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _as_os_error():
            self._file.seek(offset, whence)
        return self.tell()

    def tell(self) -> int:
        return int(self._file.tell())

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Each file system raises the exceptions of its own client library, which have no base in common."""
    try:
        yield
    except EsdupError:
        raise
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, "No such file or directory") from None
    except Exception as error:
        raise OSError(errno.EIO, shown_url(str(error)) or type(error).__name__) from None
