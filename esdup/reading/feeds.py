"""The text of an RSS or Atom feed, or of any other XML."""

import io
import re

import feedparser  # type: ignore[import-untyped]

from esdup.reading.markup import check_markup, xml_events
from esdup.reading.pages import fragment_text
from esdup.reading.streams import HEAD_BYTES

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w++:)?(\w++)", re.DOTALL)
_FEED_ROOTS = {"rss", "feed", "RDF"}


def read_xml(source: str) -> tuple[str, str]:
    """The title and the text. Of a feed, that is each entry's title and its fullest body."""
    root = next((tag for tag in _ROOT.finditer(source) if tag[1]), None)
    # Cutting off the prologue drops any declared entities, which could multiply.
    if root and root[1] in _FEED_ROOTS and (feed := _read_feed(source[root.start() :])):
        return feed
    source = source.lstrip()
    events = xml_events(source[start : start + HEAD_BYTES] for start in range(0, len(source), HEAD_BYTES))
    lines = "".join(value if kind == "text" else "\n" for kind, value in events).split("\n")
    return "", "\n".join(filter(None, map(str.strip, lines)))


def _read_feed(source: str) -> tuple[str, str] | None:
    """None if it has no entries. Real feeds are often not valid XML, which feedparser forgives."""
    check_markup(source)
    parsed = feedparser.parse(
        io.BytesIO(source.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.entries:
        return None
    title = _plain(parsed.feed.get("title_detail"))
    lines = [title, _plain(parsed.feed.get("subtitle_detail"))]
    for entry in parsed.entries:
        bodies = [entry.get("summary_detail"), *entry.get("content", [])]
        lines += [_plain(entry.get("title_detail")), max(map(_plain, bodies), key=len)]
    return title, "\n".join(filter(None, lines))


def _plain(field: dict[str, str] | None) -> str:
    if not field:
        return ""
    return fragment_text(field["value"]) if "html" in field["type"] else field["value"]
