"""A document that is a zip of XML parts, as .docx, .pptx, .xlsx and .epub files are."""

import io
import posixpath
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from xxhash import xxh3_64_hexdigest

from esdup import limits
from esdup.errors import InputError
from esdup.reading.markup import xml_elements
from esdup.reading.streams import HEAD_BYTES, Unpacking, check_member, check_size, open_zip
from esdup.records.values import picture_tag


class Relationship(NamedTuple):
    kind: str
    """The last word of its type, such as "image" or "footnotes"."""
    target: str
    """The name of a part, or an outside address, which is never opened."""


class Package:
    def __init__(self, data: bytes, unpacking: Unpacking) -> None:
        self.archive, self.unpacking = open_zip(io.BytesIO(data), unpacking), unpacking
        parts = self.archive.infolist()
        for part in parts:
            check_member(part)
        check_size(sum(part.file_size for part in parts), limits.UNPACKED_BYTES, "decompressed size")
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        self._opened: set[str] = set()
        self._digests: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def read(self, name: str) -> bytes:
        if name not in self:
            raise InputError(f"it is damaged: its part {name} is missing")
        return b"".join(self._chunks(name))

    def elements(self, name: str, *tags: str) -> Iterator[Element]:
        """The outermost elements with these tags in a part. A part that is absent has none."""
        return xml_elements(self._chunks(name), tags) if name in self else iter(())

    def has_element(self, name: str, tag: str) -> bool:
        return next(self.elements(name, tag), None) is not None

    def first_text(self, name: str, tag: str) -> str:
        return next(("".join(element.itertext()) for element in self.elements(name, tag)), "")

    def picture(self, name: str) -> str:
        """The tag that stands for a picture in the text."""
        return picture_tag(self.digest(name) if name in self else name)

    def digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = xxh3_64_hexdigest(self.read(name))
        return self._digests[name]

    def relationships(self, name: str) -> dict[str, Relationship]:
        """What a part of a Word or PowerPoint file refers to, by id. The package's own are under ""."""
        folder, file = posixpath.split(name)
        found = {}
        for entry in self.elements(posixpath.join(folder, "_rels", f"{file}.rels"), "Relationship"):
            target = entry.get("Target", "")
            if entry.get("TargetMode") != "External":
                target = beside(name, target)
            found[entry.get("Id", "")] = Relationship(entry.get("Type", "").rpartition("/")[2], target)
        return found

    def _chunks(self, name: str) -> Iterator[bytes]:
        part = self._parts[name.lower()]
        # Each part was counted once when the archive was opened, but a document can use one many times.
        if part.filename in self._opened:
            self.unpacking.add(part.file_size)
        self._opened.add(part.filename)
        with self.archive.open(part) as file:
            yield from iter(partial(file.read, HEAD_BYTES), b"")


def beside(name: str, reference: str) -> str:
    """The name of the part that another part refers to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), unquote(reference))).lstrip("/")


def joined_lines(lines: Iterable[str]) -> str:
    """The lines as one text, which is refused as soon as it is too long."""
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        size += len(line) + 1
        check_size(size, limits.DOCUMENT_BYTES, "document size")
    return "\n".join(kept).strip("\n")
