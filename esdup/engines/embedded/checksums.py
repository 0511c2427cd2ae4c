"""Tell whether stored bytes are still those that were written."""

import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import orjson
from xxhash import xxh3_64_hexdigest

from esdup.engines.embedded.files import Stamp, read, stamp

_SEAL = 17
_CHUNK = 2**20
_TANTIVY_MAGIC = (1337).to_bytes(4, "little")
_LONGEST_FOOTER = 1024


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
            left = file.seek(0, os.SEEK_END)
            if checksum is None:
                file.seek(max(0, left - _LONGEST_FOOTER))
                footer_size, checksum = _footer(file.read())
                left -= footer_size
            file.seek(0)
            found = 0
            while left and (chunk := file.read(min(left, _CHUNK))):
                found, left = zlib.crc32(chunk, found), left - len(chunk)
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return False
    return found == checksum


def _footer(ending: bytes) -> tuple[int, int]:
    """The footer's size and checksum. It is a JSON object, that object's length, and a fixed number."""
    if not ending.endswith(_TANTIVY_MAGIC):
        raise ValueError("no footer")
    size = int.from_bytes(ending[-8:-4], "little") + 8
    return size, orjson.loads(ending[-size:-8])["crc"]


def check(folder: Path, checksums: Mapping[str, int | None]) -> tuple[dict[str, Stamp], list[str]]:
    """The stamps of the files that are intact, and the names of the others.

    Reading a large index through for every query would take seconds. So `checked.json` remembers which files
    were found intact, and one is read again only when its stamp shows that something has touched it.
    """
    memo = folder / "checked.json"
    try:
        known = {name: tuple(found) for name, found in orjson.loads(read(memo))}
    except (OSError, ValueError, TypeError):
        known = {}
    stamps = {name: stamp(folder / name) for name in checksums}
    intact = {
        name: found
        for name, found in stamps.items()
        if found and (known.get(name) == found or is_intact(folder / name, checksums[name]))
    }
    if not intact.items() <= known.items():
        # Readers hold no lock, so this may come out garbled, and the files are then simply read again.
        with suppress(OSError):
            memo.write_bytes(orjson.dumps(list(intact.items())))
    return intact, [name for name in stamps if name not in intact]


def forget_checks(folder: Path) -> None:
    with suppress(OSError):
        (folder / "checked.json").unlink()
