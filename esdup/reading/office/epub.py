"""The text of an EPUB book."""

import re

from esdup.errors import InputError
from esdup.pages.layout import lay_out, lines_text, parse
from esdup.pages.styles import class_styles
from esdup.reading.decoding import decode_markup
from esdup.reading.office.package import Package, beside, joined_lines
from esdup.reading.office.spans import without_idle_links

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
    sheets = (
        beside(contents, item.get("href", ""))
        for item in items.values()
        if item.get("media-type") == "text/css"
    )
    classes = class_styles(
        package.read(sheet).decode(errors="replace") for sheet in sheets if sheet in package
    )
    texts = (_chapter_text(package, chapter, classes) for chapter in chapters)
    return package.first_text(contents, "title"), without_idle_links(joined_lines(filter(None, texts)))


def _chapter_text(package: Package, chapter: str, classes: dict[str, str]) -> str:
    # A chapter is XHTML, where `<title/>` is complete. HTML would take all that follows for the title.
    tree = parse(_EMPTY_ELEMENT.sub(r"<\1\2></\1>", decode_markup(package.read(chapter), None)))
    for element in tree.css("[class]") if classes else ():
        styles = [classes.get(name) for name in (element.attrs.get("class") or "").split()]
        element.attrs["style"] = ";".join(filter(None, [element.attrs.get("style"), *styles]))
    # Every book calls its pictures by the same few names, so their content stands for them.
    for picture in tree.css("img"):
        if (name := beside(chapter, picture.attrs.get("src") or "")) in package:
            picture.attrs["src"] = package.digest(name)
    return lines_text(lay_out(tree)[0], with_references=True)
