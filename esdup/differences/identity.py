"""A quick proof that two texts are exact copies, which needs no alignment."""

import re

from esdup.differences.attachments import has_attachments
from esdup.differences.spelling import has_notation, with_capitals
from esdup.differences.tokens import TOKEN
from esdup.text.normalise import Text

_SHORT = 600
"""Past this weight, cutting every indexed text into tokens would be slow, so all but spacing counts."""

# In a word of three letters or more, these ways to use capitals mean nothing. AABB, a genotype, is no word.
_PLAIN_CAPITALS = re.compile(
    r"(?<![A-Za-z])(?!(?:([A-Z])\1)+(?![A-Za-z]))[A-Z](?:[a-z]{2,}|[A-Z]{2,})(?![A-Za-z])"
)


def identity(text: Text) -> bytes:
    """Equal for identical texts and for most exact copies, and for no other pair.

    It is empty for a text with no letter or digit, which is nobody's copy.
    """
    if not text.weight:
        return b""
    if text.shown is not text.raw and (has_attachments(text.raw) or has_notation(text.raw)):
        return b"\1" + b" ".join(text.raw.encode().split())
    if text.weight > _SHORT or "://" in text.folded or "www." in text.folded:
        return b"\2" + b" ".join(text.shown.encode().split())
    if has_notation(text.raw):
        return b"\1" + b" ".join(text.raw.encode().split())
    cased = with_capitals(text)
    if cased is not text.folded:
        cased = _PLAIN_CAPITALS.sub(lambda word: word[0].lower(), cased)
    return " ".join(TOKEN.findall(cased)).encode()
