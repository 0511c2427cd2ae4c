"""The text of an EPUB book."""

import re

from esdup.errors import InputError
from esdup.pages.article import whole_text
from esdup.reading.decoding import decode_markup
from esdup.reading.office.package import Package, beside, joined_lines

_EMPTY_ELEMENT = re.compile(r"<(title|script|style|a|span|div)\b([^<>]*)/>")


def read_epub(package: Package) -> tuple[str, str]:
    """The title, and the chapters in reading order."""
    roots = package.elements("META-INF/container.xml", "rootfile")
    contents = next((root.get("full-path", "") for root in roots), "")
    items = {item.get("id"): item for item in package.elements(contents, "item")}
    listed = (items.get(entry.get("idref")) for entry in package.elements(contents, "itemref"))
    chapters = [
        beside(contents, item.get("href", ""))
        for item in listed
        if item is not None
        and "ml" in item.get("media-type", "xml")
        and "nav" not in item.get("properties", "").split()
    ]
    locked = package.elements("META-INF/encryption.xml", "CipherReference")
    if not {beside("", reference.get("URI", "")) for reference in locked}.isdisjoint(chapters):
        raise InputError("it is protected against copying")
    texts = (_chapter_text(package.read(chapter)) for chapter in chapters)
    return package.first_text(contents, "title"), joined_lines(filter(None, texts))


def _chapter_text(data: bytes) -> str:
    # A chapter is XHTML, where `<title/>` is complete. HTML would take all that follows for the title.
    return whole_text(_EMPTY_ELEMENT.sub(r"<\1\2></\1>", decode_markup(data, None)))
