"""The text of an RSS or Atom feed, or of any other XML."""

from esdup.reading.markup import xml_events
from esdup.reading.pages import fragment_text
from esdup.reading.streams import HEAD_BYTES

_FEED_ROOTS = {"rss", "feed", "RDF"}
_ENTRIES = {"item", "entry"}
_BODIES = {"description", "summary", "content", "encoded"}


def read_xml(source: str) -> tuple[str, str]:
    """The first title, and the text. Of a feed that is each entry's title and its fullest body."""
    source = source.lstrip()
    events = xml_events(source[start : start + HEAD_BYTES] for start in range(0, len(source), HEAD_BYTES))
    _, root = next(events)
    title, body = "", ""
    pieces: list[str] = []
    starts: list[int] = [0]
    entries: list[str] = []
    for kind, value in events:
        if kind == "text":
            pieces.append(value)
        elif kind == "start":
            starts.append(len(pieces))
            pieces.append(f"<{value}>" if root in _FEED_ROOTS else "<p>")
        else:
            start = starts.pop()
            pieces.append(f"</{value}>" if root in _FEED_ROOTS and value != "br" else "")
            if value == "title" and (root in _FEED_ROOTS or not title):
                entries.append(fragment_text("".join(pieces[start + 1 : -1])))
                title = title or entries[-1]
            elif value in _BODIES and root in _FEED_ROOTS:
                body = max(body, fragment_text("".join(pieces[start + 1 : -1])), key=len)
                del pieces[start:]
            elif value in _ENTRIES:
                entries.append(body)
                body = ""
    if root in _FEED_ROOTS:
        return title, "\n".join(filter(None, [*entries, body]))
    return title, "\n".join(piece.strip() for piece in pieces if piece != "<p>" and piece.strip())
