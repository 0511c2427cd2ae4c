"""Files that other processes read while they are replaced."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

Value = TypeVar("Value")

Stamp = tuple[int, ...]
"""Changes whenever a file is written to or replaced. It is empty for a file that does not exist."""

OPEN_FILES_BLOCK = sys.platform == "win32"
"""Windows refuses to replace or delete a file that is open, and to open one that is being replaced."""

_PATIENCE_SECONDS, _PAUSE_SECONDS = 5, 0.01


def patiently(action: Callable[[], Value]) -> Value:
    """Do something to a file, waiting where the system demands it for others to close that file."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except (PermissionError, ValueError) as error:
            # tantivy reports the system's errors as text: 5 is "access denied" and 32 is "in use".
            is_busy = isinstance(error, PermissionError) or any(
                mark in str(error) for mark in ("os error 5)", "os error 32)", "PermissionDenied")
            )
            if not (OPEN_FILES_BLOCK and is_busy) or time.monotonic() > deadline:
                raise
            time.sleep(_PAUSE_SECONDS)


def read(path: Path) -> bytes:
    return patiently(path.read_bytes)


def put(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    """Write a file durably, and whole or not at all. The caller holds the writer's lock."""
    temporary = path.with_name("temporary")  # one name, so that what a killed writer left is written over
    try:
        with temporary.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)
    sync_names(path.parent)


def sync_names(folder: Path) -> None:
    """Make a folder's new and renamed files outlive a power cut. Windows has no call for this."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def stamp(path: str | Path) -> Stamp:
    try:
        status = patiently(lambda: os.stat(path))  # noqa: PTH116 - it is asked for every query
    except (FileNotFoundError, NotADirectoryError):
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
