"""XML as a stream of events, and the limit on nesting."""

from collections.abc import Iterable, Iterator
from xml.parsers import expat

from esdup import limits
from esdup.errors import InputError

Event = tuple[str, str]
"""("start", name), ("end", name) or ("text", characters). A name has no namespace prefix."""


def check_depth(depth: int) -> None:
    if depth > limits.MARKUP_DEPTH:
        raise InputError(f"it is past the markup nesting limit of {limits.MARKUP_DEPTH:,} levels")


def xml_events(pieces: Iterable[bytes] | Iterable[str]) -> Iterator[Event]:
    """Parse without building a tree, so that memory does not grow with the file."""
    events: list[Event] = []
    depth = 0

    def start(name: str, attributes: object) -> None:
        nonlocal depth
        depth += 1
        check_depth(depth)
        events.append(("start", name.rpartition(":")[2]))

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        events.append(("end", name.rpartition(":")[2]))

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: events.append(("text", text))
    # With a default handler, declared entities are not expanded, so they cannot multiply.
    parser.DefaultHandler = lambda text: events.append(("text", text)) if text.startswith("&") else None
    # Feeds use HTML's entities without declaring them.
    parser.UseForeignDTD(True)
    try:
        for piece in pieces:
            parser.Parse(piece)
            yield from events
            events.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(f"it is not valid XML ({error})") from None
    yield from events
