"""Tell whether stored bytes are still those that were written."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import orjson
from isal.isal_zlib import crc32  # several times as fast as zlib's
from xxhash import xxh3_64_hexdigest

from esdup.engines.embedded.files import Stamp, read, stamp

_SEAL = 17
_CHUNK = 2**18
_TANTIVY_MAGIC = (1337).to_bytes(4, "little")
_LONGEST_FOOTER = 1024
_MEMO = "checked.json"

_CHECKED_AS_READ = (".postings", ".store")
"""These files, which are most of an index, have a checksum for each block or record as well."""


def seal(data: bytes) -> bytes:
    """The data behind its checksum and a space."""
    return b"%b %b" % (xxh3_64_hexdigest(data).encode(), data)


def unseal(sealed: bytes) -> memoryview:
    """The JSON array that was sealed. Raises ValueError if it has changed."""
    if sealed.startswith(b"["):  # format 2 had no checksums
        return memoryview(sealed)
    data = memoryview(sealed)[_SEAL:]
    if xxh3_64_hexdigest(data).encode() != sealed[: _SEAL - 1]:
        raise ValueError("a record does not match its checksum")
    return data


def is_intact(path: Path, checksum: int | None = None) -> bool:
    """Whether a file has this CRC-32 or, if none is given, the one in the footer that tantivy writes."""
    try:
        with path.open("rb") as file:
            left, checksum = _footer(file) if checksum is None else (file.seek(0, os.SEEK_END), checksum)
            file.seek(0)
            found = 0
            while left and (chunk := file.read(min(left, _CHUNK))):
                found, left = crc32(chunk, found), left - len(chunk)
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return False
    return found == checksum


def contents_size(file: BinaryIO) -> int:
    """How many bytes come before the footer in one of tantivy's files."""
    return _footer(file)[0]


def _footer(file: BinaryIO) -> tuple[int, int]:
    """Where the footer starts, and its checksum. It is a JSON object, its length, and a constant."""
    file_size = file.seek(0, os.SEEK_END)
    file.seek(max(0, file_size - _LONGEST_FOOTER))
    if not (ending := file.read()).endswith(_TANTIVY_MAGIC):
        raise ValueError("no footer")
    size = int.from_bytes(ending[-8:-4], "little") + 8
    return file_size - size, orjson.loads(ending[-size:-8])["crc"]


def check(
    folder: Path, checksums: Mapping[str, int | None], checked: Mapping[str, Stamp]
) -> tuple[dict[str, Stamp], list[str]]:
    """The stamps of the files that are intact, and the names of the others.

    A file is read through unless the caller has `checked` it, and nothing has touched it since. For the large
    files, which would take seconds, another process's check counts too, and `checked.json` remembers it.
    What a failing disk changes in those is found when that part of them is used.
    """
    try:
        remembered = {name: tuple(found) for name, found in orjson.loads(read(folder / _MEMO))}
    except (OSError, ValueError, TypeError):
        remembered = {}
    intact = {}
    for name, checksum in checksums.items():
        now, known = stamp(folder / name), remembered if name.endswith(_CHECKED_AS_READ) else {}
        if now and (now in (checked.get(name), known.get(name)) or is_intact(folder / name, checksum)):
            intact[name] = now
    large = {name: now for name, now in intact.items() if name.endswith(_CHECKED_AS_READ)}
    if not large.items() <= remembered.items():
        # Readers hold no lock, so this may come out garbled, and the files are then simply read again.
        with suppress(OSError):
            (folder / _MEMO).write_bytes(orjson.dumps(list(large.items())))
    return intact, [name for name in checksums if name not in intact]


def forget_checks(folder: Path) -> None:
    with suppress(OSError):
        (folder / _MEMO).unlink()
