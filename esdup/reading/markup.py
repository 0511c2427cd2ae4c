"""What the readers of HTML and XML share: the limit on nesting, and XML as a stream of events."""

import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from esdup import limits
from esdup.errors import InputError

Event = tuple[str, str]
"""("start", name), ("end", name) or ("text", characters). A name has no namespace prefix."""


def name_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


BLOCKS = name_set(
    "address article aside blockquote body br caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main menu nav noscript ol p pre section "
    "summary table td th tr ul"
)
"""The HTML elements that start a new line."""

_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*+)[^<>]*+>",
    re.DOTALL | re.IGNORECASE,
)
_NEVER_NESTED = name_set(
    "area base br col embed hr img input link meta param source track wbr "
    "a p li dd dt td th tr tbody thead option html head body form"
)


def check_markup(source: str) -> None:
    """Refuse markup before it is parsed, which takes memory for each tag and time in the depth squared."""
    if source.count("<") > limits.MARKUP_TAGS:
        raise InputError(f"it is past the limit of {limits.MARKUP_TAGS:,} tags")
    stack: list[str] = []
    for tag in _TAG.finditer(source):
        name = (tag[3] or "").lower()
        if not name or name in _NEVER_NESTED:
            continue
        if not tag[2]:
            if name in BLOCKS or not tag[0].endswith("/>"):
                stack.append(name)
                _check_depth(len(stack))
        elif stack and (stack[-1] == name or (name in BLOCKS and name in stack)):
            while stack.pop() != name:
                pass


def _check_depth(depth: int) -> None:
    if depth > limits.MARKUP_DEPTH:
        raise InputError(f"it is past the markup nesting limit of {limits.MARKUP_DEPTH:,} levels")


def xml_events(pieces: Iterable[bytes] | Iterable[str]) -> Iterator[Event]:
    """Parse without building a tree, so that memory does not grow with the file."""
    events: list[Event] = []
    depth = 0

    def start(name: str, attributes: object) -> None:
        nonlocal depth
        depth += 1
        _check_depth(depth)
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
    # This lets through entities such as &nbsp;, which are often used without being declared.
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
