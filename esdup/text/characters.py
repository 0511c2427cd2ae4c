"""Fold case, width and script one code point at a time, so that positions survive."""

from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Callable
from functools import cache
from unicodedata import ucd_3_2_0

import numpy as np
from numpy.typing import NDArray

from esdup.text.wordlists import wordlists

Codes = NDArray[np.uint32]

SPACE, SYMBOL, STOP, DIGIT, LETTER, SYLLABLE, HAN = range(1, 8)
"""The kinds of character. A STOP ends a sentence; DIGIT and above are what texts are matched on."""

_PUNCTUATION = dict(zip("。、“”„‘’‐‑‒–—―−∶∕⁄⩽⩾≦≧×÷", """.,""\"''-------://≤≥≤≥*/""", strict=True))
_HAN = ((0x3007, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
HAN_RANGE = "".join(f"{chr(first)}-{chr(last)}" for first, last in _HAN)
"""For a character class in a regular expression."""

FILLERS = "\u115f\u1160\u3164\uffa0\u2800"
"""Letters and a Braille pattern by their category, which show as a blank or as nothing."""

_SYLLABLES = ((0x3040, 0x30FF), (0xAC00, 0xD7AF))
_NEWER_SYMBOLS = (
    (0x2000, 0x2BFF),
    (0x2E00, 0x33FF),
    (0xFE00, 0xFFFF),
    (0x1F000, 0x1FFFF),
    (0xE0000, 0x10FFFF),
)

# For each code point, its kind in the top byte and its folded form below. Filled as they are met.
_table = np.zeros(0x110000, np.uint32)


def to_codes(text: str) -> Codes:
    return np.frombuffer(utf_32_le_encode(text, "replace")[0], "<u4")


def to_text(codes: Codes) -> str:
    return utf_32_le_decode(codes.astype("<u4", copy=False).data)[0]


def fold(text: str) -> tuple[Codes, NDArray[np.uint8]]:
    """The folded code point and the kind of each character."""
    codes = to_codes(text)
    entries = _table.take(codes)
    if np.count_nonzero(entries) < len(entries):
        for code in set(codes[entries == 0].tolist()):
            _table[code] = _entry(chr(code))
        entries = _table.take(codes)
    kinds = (entries >> 24).astype(np.uint8)
    entries &= 0xFFFFFF
    return entries, kinds


def _entry(character: str) -> int:
    if character in FILLERS:
        return SPACE << 24 | ord(" ")
    if "\u2e80" <= character <= "\u2eff":
        character = next((pair[1] for pair in wordlists.words("radicals") if pair[0] == character), character)
    # The frozen Unicode 3.2 database gives the same answer under every version of Python.
    if ucd_3_2_0.category(character) != "Cn":
        compatible = ucd_3_2_0.normalize("NFKC", character)
        character = compatible if len(compatible) == 1 else character
        lower = character.lower()[0].replace("ς", "σ")
        character = character if ucd_3_2_0.category(lower) == "Cn" else lower
    character = _PUNCTUATION.get(character, character)
    kind = _kind(character)
    if kind == HAN:
        character = _simplified(_simplified(character))
    return kind << 24 | ord(" " if kind == SPACE else character)


def _kind(character: str) -> int:
    def within(ranges: tuple[tuple[int, int], ...]) -> bool:
        return any(first <= ord(character) <= last for first, last in ranges)

    category = ucd_3_2_0.category(character)
    if within(_HAN):
        return HAN
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return SPACE
    if category[0] in "PS" or category in ("Co", "Cs") or (category == "Cn" and within(_NEWER_SYMBOLS)):
        return STOP if character in ".!?;" else SYMBOL
    return DIGIT if category[0] == "N" else SYLLABLE if within(_SYLLABLES) else LETTER


def _simplified(character: str) -> str:
    return _converter()(character)[0]


@cache
def _converter() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert
