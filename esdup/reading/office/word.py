"""The text of a Word document."""

from collections.abc import Callable, Iterator
from itertools import chain

from esdup.errors import InputError
from esdup.reading.markup import xml_elements
from esdup.reading.office.package import Package, joined_lines
from esdup.reading.office.paragraphs import Paragraphs
from esdup.reading.office.spans import without_idle_links
from esdup.reading.office.styles import Styles
from esdup.records.values import picture_tag

_BODIES = ("word/document.xml", "word/document2.xml")
_NOTES = ("word/footnotes.xml", "word/endnotes.xml")
_DEFINITIONS = ("style", "abstractNum", "num")


def read_word(package: Package, read_embedded: Callable[[bytes], str]) -> tuple[str, str]:
    """The title and the text: a line for each paragraph, in tables and text boxes too, then the notes.

    `read_embedded` gives the text of a file that stands in for paragraphs, which Word calls an altChunk.
    """
    named = (found.target for found in package.relationships("").values() if found.kind == "officeDocument")
    body = next((name for name in chain(named, _BODIES) if name in package), None)
    if body is None or body.startswith("xl/"):
        raise InputError("it is not a document of the kind that its extension names")
    parts = ("word/styles.xml", "word/numbering.xml")
    styles = Styles(element for part in parts for element in package.elements(part, *_DEFINITIONS))

    def lines(part: str) -> Iterator[str]:
        paragraphs = Paragraphs(package, part, styles)
        for element in package.elements(part, "p", "altChunk", "Fallback"):
            if element.tag == "p":
                yield from paragraphs.lines(element)
            elif element.tag == "altChunk":
                chunk = paragraphs.relationships.get(element.get("id", ""))
                yield read_embedded(package.read(chunk.target if chunk else "altChunk"))

    text = joined_lines(filter(None, (joined_lines(lines(part)) for part in (body, *_NOTES))))
    return package.first_text("docProps/core.xml", "title"), without_idle_links(text)


def read_flat_word(markup: str) -> str:
    """The text of a Word document that was saved as one XML file."""
    paragraphs = Paragraphs(None, "", Styles(xml_elements([markup.lstrip()], _DEFINITIONS)))
    elements = xml_elements([markup.lstrip()], ("p", "Fallback", "hdr", "ftr", "comments"))
    lines = (line for found in elements if found.tag == "p" for line in paragraphs.lines(found))
    # The paragraphs know a picture only by a name, and every file uses the same names.
    pictures = xml_elements([markup.lstrip()], ("binData", "binaryData"))
    return joined_lines(
        chain(lines, (picture_tag("".join((each.text or "").split()).encode()) for each in pictures))
    )
