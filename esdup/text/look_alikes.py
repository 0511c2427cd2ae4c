"""Undo the swapping of letters for those of another alphabet that look the same.

Real words keep to one alphabet, so a text changes only if some word of it mixes two. Russian, Greek and a
text that quotes them are left as they are.
"""

import re
from functools import cache
from typing import NamedTuple

from esdup.text.wordlists import wordlists

_WORD = re.compile(
    "[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u058f\u13a0-\u13ff\u2c80-\u2cff\ua4d0-\ua4f7\uab70-\uabbf]+"
)
_LATIN = re.compile("[A-Za-z\u00c0-\u024f]")
_CYRILLIC = re.compile("[\u0400-\u052f]")

_SYMBOLS = re.compile("[\u03b1-\u03be\u03c0-\u03c9]")
"""Small Greek letters but omicron. Formulae set them among Latin ones, as in `sinα` and `ρgh`."""

_WORDS_PAST_FORMULAE = 12
"""With this many different mixed words, a text is disguised, and its Greek letters are no symbols."""


class _Tables(NamedTuple):
    to_latin: dict[int, str]
    to_cyrillic: dict[int, str]
    mixed: re.Pattern[str]
    """A Latin letter beside a letter that is Cyrillic or looks Latin."""


def restored(text: str) -> str:
    """The text with each word in one alphabet, character for character."""
    if not _tables().mixed.search(text):
        return text
    words = _WORD.findall(text)
    readings = {word: _readings(word) for word in set(words)}
    mixed = [word for word, found in readings.items() if any(found) and word not in found]
    may_have_formulae = len(mixed) < _WORDS_PAST_FORMULAE
    if may_have_formulae and all(map(_SYMBOLS.search, mixed)):
        return text
    alphabets = iter(_alphabets([readings[word] for word in words]))

    def restore(found: re.Match[str]) -> str:
        reading = readings[found[0]][next(alphabets)]
        return found[0] if not reading or (may_have_formulae and _SYMBOLS.search(found[0])) else reading

    return _WORD.sub(restore, text)


def _alphabets(readings: list[tuple[str, str]]) -> list[int]:
    """Which of its readings each word takes. One with both follows the words on either side, or else most
    words."""
    certain = [None if bool(latin) == bool(cyrillic) else int(not latin) for latin, cyrillic in readings]
    usual = int(certain.count(1) > certain.count(0))

    def carried(found: list[int | None]) -> list[int | None]:
        last: int | None = None
        return [last := last if own is None else own for own in found]

    before, after = carried(certain), carried(certain[::-1])[::-1]
    return [
        one if one == other and one is not None else usual for one, other in zip(before, after, strict=True)
    ]


def _readings(word: str) -> tuple[str, str]:
    """The word in Latin and in Cyrillic letters, or "" where some letter has no such look-alike."""
    latin, cyrillic = word.translate(_tables().to_latin), word.translate(_tables().to_cyrillic)
    return "" if _LATIN.sub("", latin) else latin, "" if _CYRILLIC.sub("", cyrillic) else cyrillic


@cache
def _tables() -> _Tables:
    to_latin = {ord(other): line[0] for line in wordlists.lines("look_alikes") for other in line[1:]}
    russian = {ord(latin): chr(other) for other, latin in to_latin.items() if 0x410 <= other <= 0x44F}
    # The Cyrillic letters that pass for these look like them only in some typefaces.
    to_cyrillic = {latin: other for latin, other in russian.items() if chr(latin) not in "brY"}
    others = "".join(map(chr, to_latin)) + "\u0400-\u052f"
    return _Tables(to_latin, to_cyrillic, re.compile(f"[{others}](?:[A-Za-z]|(?<=[A-Za-z].))"))
