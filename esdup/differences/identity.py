"""A quick proof that two texts are exact copies, which needs no alignment."""

import re

from xxhash import xxh3_128_digest

from esdup.differences.attachments import has_attachments
from esdup.differences.spelling import has_notation, with_capitals
from esdup.differences.tokenising import TOKEN
from esdup.text.normalise import Text

_LONGEST_BY_TOKENS = 240
"""Past this weight, cutting every indexed text into tokens would be slow, so all but spacing counts."""

_MEANINGFUL_TAG = re.compile(
    r"<(?i:img|a|u|s|b|i|del|ins|em|strong|su[bp]|m[a-z]{1,6}|[a-z]+ [^<>]*underline)\b"
)
"""One that could be a picture, a link, a mark on a word, or a part of a formula."""

# In a word of three letters or more, these ways to use capitals mean nothing. AABB, a genotype, is no word.
_PLAIN_CAPITALS = re.compile(
    r"(?<![A-Za-z])(?!(?:([A-Z])\1)+(?![A-Za-z]))[A-Z](?:[a-z]{2,}|[A-Z]{2,})(?![A-Za-z])"
)

_SEVERAL_SPACES = re.compile(b"  +")
_AS_SPACES = bytes.maketrans(b"\t\n\v\f\r", b"     ")


def identity(text: Text) -> bytes:
    """A digest that is equal for identical texts and for most exact copies, and for no other pair.

    It is empty for a text with no letter or digit, which is nobody's copy.
    """
    if text.identity is None:
        text.identity = xxh3_128_digest(_spelled_out(text)) if text.weight else b""
    return text.identity


def _spelled_out(text: Text) -> bytes:
    raw = text.article
    if text.weight > _LONGEST_BY_TOKENS:
        has_markup = text.shown is not raw and ("](" in raw or _MEANINGFUL_TAG.search(raw))
        return b"\1" + _singly_spaced(raw if has_markup else text.shown)
    if has_notation(raw) or has_attachments(raw) or "://" in text.folded or "www." in text.folded:
        return b"\2" + _singly_spaced(raw)
    cased = with_capitals(text)
    if cased != text.folded:
        cased = _PLAIN_CAPITALS.sub(lambda word: word[0].lower(), cased)
    return " ".join(TOKEN.findall(cased)).encode()


def _singly_spaced(text: str) -> bytes:
    """With one space between its words. Splitting and joining would make an object for every word."""
    return _SEVERAL_SPACES.sub(b" ", text.encode().translate(_AS_SPACES).strip())
