"""The entries of an RSS or Atom feed."""

import io
import re
import time
from collections.abc import Iterator
from typing import Any

import xxhash

from esdup.errors import InputError
from esdup.pages.article import whole_text
from esdup.pages.tags import check_markup
from esdup.reading.rows import PlacedRow, whole_row

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w++:)?(\w++)", re.DOTALL)
_FEED_ROOTS = {"rss", "feed", "RDF"}


def feed_entries(source: str) -> list[Any] | None:
    """None if the XML is no feed. Real feeds are often not valid XML, which feedparser forgives."""
    root = next((tag for tag in _ROOT.finditer(source) if tag[1]), None)
    if not root or root[1] not in _FEED_ROOTS:
        return None
    import feedparser  # type: ignore[import-untyped]

    # Cutting off the prologue drops any declared entities, which could multiply.
    source = source[root.start() :]
    check_markup(source)
    parsed = feedparser.parse(
        io.BytesIO(source.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    return list(parsed.entries) or None


def read_entries(entries: list[Any], feed_id: str) -> Iterator[PlacedRow]:
    """A document for each entry: its fullest body, or else its title.

    The id is the feed's, then `#` and the entry's own id or link. A position would name another entry once
    the feed is fetched again.
    """
    names = set()
    for number, entry in enumerate(entries, 1):
        try:
            title = _plain(entry.get("title_detail"))
            body = max(map(_plain, [entry.get("summary_detail"), *entry.get("content", [])]), key=len)
            name = entry.get("id") or entry.get("link")
            if not name or name in names:
                name = xxhash.xxh3_64_hexdigest(f"{name}\n{title}\n{body}".encode(errors="replace"))
            names.add(name)
            row = whole_row(f"{feed_id}#{name}", body or title, title if body else "", _metadata(entry))
        except InputError as error:
            yield f"entry {number}", error
        else:
            yield f"entry {number}", row


def _metadata(entry: Any) -> dict[str, str]:
    moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    date = moment and time.strftime("%Y-%m-%dT%H:%M:%SZ", moment)
    values = {"link": entry.get("link"), "author": entry.get("author"), "date": date}
    return {name: value for name, value in values.items() if value}


def _plain(field: dict[str, str] | None) -> str:
    if not field:
        return ""
    return whole_text(field["value"]) if "html" in field["type"] else field["value"]
