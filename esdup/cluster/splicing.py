"""Putting the `esdup` object into a document's own JSON, and leaving all else as it was spelled.

Parsing a document and writing it out again would turn 19.90 into 19.9 and 1.10 into 1.1, after which it no
longer matches the user's keyword and date queries.
"""

import json
import re
from collections.abc import Iterator

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)
_SOURCE = re.compile(r'"_source"\s*:\s*')
_BETWEEN = re.compile(r"[\s,:]*")


def raw_sources(reply: bytes) -> Iterator[str]:
    """The text of each `_source` in a server's reply, in order."""
    text, end = reply.decode(errors="surrogateescape"), 0
    while found := _SOURCE.search(text, end):
        end = _DECODER.raw_decode(text, found.end())[1]
        yield text[found.end() : end]


def spliced(source: str, esdup: bytes) -> bytes:
    """One line of a bulk request: the document, with this as its `esdup` object in place of any other."""
    kept = [source[start:end] for name, start, end in _members(source) if name != "esdup"]
    # JSON has line breaks only between its tokens.
    members = "".join(f"{each}," for each in kept).replace("\n", " ").replace("\r", " ")
    return b'{%s"esdup":%s}\n' % (members.encode(errors="surrogateescape"), esdup)


def _members(source: str) -> Iterator[tuple[str, int, int]]:
    """The name of each member of an object, and where the member starts and ends."""

    def skip(place: int) -> int:
        return found.end() if (found := _BETWEEN.match(source, place)) else place

    start = skip(1)
    while source[start] != "}":
        name, end = _DECODER.raw_decode(source, start)
        end = _DECODER.raw_decode(source, skip(end))[1]
        yield name, start, end
        start = skip(end)
