"""Compare what markup attaches to a text and a reader still meets: pictures, links and underlining."""

import html
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from esdup.differences import lists
from esdup.differences.difference import Difference, Kind
from esdup.results import Span
from esdup.text import markup

_ADDRESS = r"""\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"""
_PICTURE = re.compile(rf"<img\b[^<>]*?\ssrc{_ADDRESS}[^<>]*>|!\[[^\[\]]*\]\(([^\s()]+)\)", re.I)
_LINK = re.compile(
    rf"<a\b[^<>]*?\shref{_ADDRESS}[^<>]*>(?P<words>.{{0,300}}?)</a>|\[(?P<label>[^\[\]]*)\]\(([^\s()]+)\)",
    re.I | re.S,
)
_UNDERLINED = re.compile(r"<(u|s|del|ins|[a-z]+(?=[^<>]*underline))\b[^<>]*>(.{1,600}?)</\1>", re.I | re.S)
_STRESSED = re.compile(r"<(b|strong|i|em|mark)\b[^<>]*>(.{1,600}?)</\1>", re.I | re.S)
_ASKS_ABOUT_STRESS = re.compile(
    "加点|加粗|粗体|斜体|着重|in bold|in italics|(?:bold|italic|highlighted)[a-z]* word"
)
_ATTACHING_TAG = re.compile(r"<(?i:(?:img|a|u|s|del|ins)\b|[^<>]*underline)")


class _Marked(NamedTuple):
    value: str
    span: Span


def has_attachments(raw: str) -> bool:
    """A quick test that every text with one passes."""
    if "](" in raw or _ATTACHING_TAG.search(raw):
        return True
    return bool(_STRESSED.search(raw) and _ASKS_ABOUT_STRESS.search(raw))


def attachment_differences(ours: str, theirs: str, *, is_article: bool) -> Iterator[Difference]:
    """Of two raw texts. A copy may lack links and underlining, and a copy of an article may lack pictures."""
    our_pictures, their_pictures = _pictures(ours), _pictures(theirs)
    our_addresses, their_addresses = (
        [each.value for each in some] for some in (our_pictures, their_pictures)
    )
    if our_addresses != their_addresses:
        only_ours = [each for each in our_pictures if each.value not in set(their_addresses)]
        only_theirs = [each for each in their_pictures if each.value not in set(our_addresses)]
        if is_article and bool(only_ours) != bool(only_theirs):
            yield from _unequal(only_ours, only_theirs, Kind.FRAME)
        else:
            yield from _unequal(our_pictures, their_pictures, Kind.FACT)
    our_links, their_links = _links(ours), _links(theirs)
    for words in (words for words in our_links if words in their_links):
        yield from _unequal(our_links[words], their_links[words], Kind.FACT)
    our_marks, their_marks = _marked(ours), _marked(theirs)
    if our_marks and their_marks:
        yield from _unequal(our_marks, their_marks, Kind.FACT)


def without_tracking(link: str) -> str:
    """One spelling of a link, less the parameters that only say how the reader came by it."""
    from w3lib.url import canonicalize_url, url_query_cleaner

    try:
        trackers = [*lists.words("tracking_parameters"), *re.findall(r"[?&](utm_\w+)", link)]
        cleaned = url_query_cleaner(link, trackers, remove=True, unique=False, keep_fragments=True)
        return re.sub("^https?://", "", canonicalize_url(cleaned, keep_fragments=True))
    except ValueError:
        return link


def _unequal(ours: list[_Marked], theirs: list[_Marked], kind: Kind) -> Iterator[Difference]:
    for one, other in zip_longest(ours, theirs, fillvalue=_Marked("", (0, 0))):
        if one.value != other.value:
            yield Difference(one.value, other.value, kind, one.span, other.span)


def _address(found: re.Match[str]) -> _Marked:
    address = found[1] or found[2] or found[3] or found[found.re.groups] or ""
    return _Marked(without_tracking(html.unescape(address)) if "?" in address else address, found.span())


def _pictures(raw: str) -> list[_Marked]:
    return list(map(_address, _PICTURE.finditer(raw)))


def _links(raw: str) -> dict[str, list[_Marked]]:
    """The links, by the words that carry them."""
    links: dict[str, list[_Marked]] = {}
    for found in _LINK.finditer(raw):
        if words := _letters(found["words"] or found["label"] or ""):
            links.setdefault(words, []).append(_address(found))
    return links


def _marked(raw: str) -> list[_Marked]:
    patterns = [_UNDERLINED, _STRESSED] if _ASKS_ABOUT_STRESS.search(raw) else [_UNDERLINED]
    found = (each for pattern in patterns for each in pattern.finditer(raw))
    return [_Marked(words, each.span(2)) for each in found if (words := _letters(each[2]))]


def _letters(raw: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", markup.visible(raw)))
