"""The text of a Word document."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial

from esdup import limits
from esdup.errors import InputError
from esdup.reading.markup import Event, xml_events
from esdup.reading.streams import HEAD_BYTES, check_size, open_archive

_BODIES = ("word/document.xml", "word/document2.xml")
_NOTES = ("word/footnotes.xml", "word/endnotes.xml")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked removals, the second copy of each text box, pronunciation guides, and tab stop settings.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr"}


def read_word(data: bytes) -> tuple[str, str]:
    """The title and the text: a line for each paragraph, in tables and text boxes too, then the notes."""
    if not data.startswith(b"PK"):
        raise InputError("it is not a .docx file, or it is protected by a password")
    archive = open_archive(data)
    if not set(_BODIES) & set(archive.namelist()):
        raise InputError("it is not a .docx file")
    text = "\n".join(filter(None, (_text(_events(archive, name)) for name in (*_BODIES, *_NOTES))))
    return _title(_events(archive, "docProps/core.xml")), text


def _events(archive: zipfile.ZipFile, name: str) -> Iterator[Event]:
    if name in archive.namelist():
        with archive.open(name) as part:
            yield from xml_events(iter(partial(part.read, HEAD_BYTES), b""))


def _text(events: Iterator[Event]) -> str:
    # python-docx would leave out tracked insertions, text boxes, content controls and formulae.
    text, unseen, in_text = io.StringIO(), 0, False
    for kind, value in events:
        if kind == "text":
            if in_text and not unseen:
                text.write(value)
                check_size(text.tell(), limits.DOCUMENT_BYTES, "document size")
        elif value in _UNSEEN:
            unseen += 1 if kind == "start" else -1
        elif value == "t":
            in_text = kind == "start"
        elif kind == "end" and not unseen:
            text.write("\n" if value == "p" else _CHARACTERS.get(value, ""))
    return text.getvalue().strip("\n")


def _title(events: Iterator[Event]) -> str:
    for event in events:
        if event == ("start", "title"):
            return "".join(value for _, value in iter(events.__next__, ("end", "title")))
    return ""
