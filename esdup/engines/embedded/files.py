"""Files that other processes read while they are replaced."""

import os
from collections.abc import Iterable
from pathlib import Path


def put(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    """Write a file durably, and whole or not at all. The caller holds the store's lock."""
    draft = path.with_name("draft")  # one name, so that what a killed writer left is written over
    try:
        with draft.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def stamp(path: str) -> tuple[int, ...]:
    """Changes when the file is replaced. The new file exists beside the old first, so its inode differs."""
    status = os.stat(path)  # noqa: PTH116
    return status.st_ino, status.st_mtime_ns, status.st_size
