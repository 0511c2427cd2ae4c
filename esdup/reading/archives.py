"""The files inside a zip archive."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO

from esdup import limits
from esdup.errors import InputError
from esdup.reading.decoding import detect
from esdup.reading.inputs import InputFile, ignore
from esdup.reading.paths import is_hidden, is_wanted
from esdup.reading.streams import check_member, damage_refused, open_zip

_NAME_IS_UTF8 = 0x800


def members(outer: InputFile) -> Iterator[tuple[InputFile, bool]]:
    """Each file of an archive in name order, and whether to read it, as in a folder.

    Nothing is unpacked to disk. A member is named as if the archive were a folder.
    """
    if outer.depth >= limits.ARCHIVE_DEPTH:
        raise InputError(f"it is past the limit of {limits.ARCHIVE_DEPTH} archives inside one another")
    with outer.seekable() as file, open_zip(file, outer.unpacking) as archive:
        seen: Counter[str] = Counter()
        for name, member in sorted(_named(archive.infolist()), key=lambda named: named[0].split("/")):
            steps = [step for step in name.split("/") if step not in ("", ".", "..")]
            if name.endswith("/") or any(map(is_hidden, steps)):
                continue
            path = "/".join(steps)
            # Unlike a folder, an archive can hold two files of one name.
            seen[path] += 1
            inner = replace(
                outer,
                name=f"{outer.name}/{path}",
                id=f"{outer.id or outer.name}/{path}" + (f" ({seen[path]})" if seen[path] > 1 else ""),
                open=partial(_open, archive, member),
                on_bytes=ignore,
                depth=outer.depth + 1,
            )
            yield inner, is_wanted(path)


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    check_member(member)
    with damage_refused(ValueError):
        return archive.open(member)


def _named(members: list[zipfile.ZipInfo]) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    """Windows writes names in its own code page without saying which, and zipfile assumes page 437."""
    raw = {
        member: member.orig_filename.encode("cp437")
        for member in members
        if not member.flag_bits & _NAME_IS_UTF8 and not member.orig_filename.isascii()
    }
    encoding = _names_encoding(b"\n".join(raw.values()))
    for member in members:
        name = raw[member].decode(encoding, "backslashreplace") if member in raw else member.filename
        yield name.replace("\\", "/"), member


def _names_encoding(names: bytes) -> str:
    # A few names are too little to detect from, and little else is valid in these two.
    for encoding in ("utf-8", "gb2312"):
        with suppress(UnicodeDecodeError):
            names.decode(encoding)
            return encoding
    with suppress(InputError):
        if (encoding := detect(names)).lower() not in ("cp1252", "utf-8") and "16" not in encoding:
            return encoding
    with suppress(UnicodeDecodeError):
        names.decode("gbk")
        return "gbk"
    return "cp437"
