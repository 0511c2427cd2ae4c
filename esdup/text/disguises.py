"""Signs that a text was altered to hide a copy from software. `normalise` sees through all of them.

Radical forms and soft hyphens are no sign, since PDF files and web pages have them innocently.
"""

import re
from collections.abc import Iterator, Sequence

from esdup.results import Disguise, Trick
from esdup.text import markup
from esdup.text.characters import FILLERS, HAN_RANGE, to_codes
from esdup.text.normalise import Text

_FEWEST = 3
"""Fewer such characters in a text are a slip of the keyboard, or came with something pasted."""

_APART = 200
"""Characters further apart than this are reported as two stretches."""

# Persian and Indic scripts spell with joiners, so only these letters count as neighbours.
_LETTER = f"[A-Za-z\u0400-\u04ff{HAN_RANGE}]"
_HIDDEN = f"[{markup.INVISIBLE}{FILLERS}]"
_BETWEEN_LETTERS = re.compile(
    f"{_HIDDEN}(?<={_LETTER}[^\0\xad\ufe00-\ufe0f\U000e0100-\U000e01ef]){_HIDDEN}*+(?= ?{_LETTER})"
)


def disguises(text: Text) -> list[Disguise]:
    """In offsets of the raw text, in order."""
    if text.raw.isascii() and text.shown.isascii() and not text.has_look_alikes:
        return []
    found = list(_stretches([each.start() for each in _BETWEEN_LETTERS.finditer(text.raw)], Trick.INVISIBLE))
    if text.has_look_alikes:
        swapped = (to_codes(markup.visible(text.raw)) != to_codes(text.shown)).nonzero()[0].tolist()
        for each in _stretches(swapped, Trick.LOOK_ALIKE):
            found.append(Disguise(*text.offsets.raw_span(each.start, each.end), *each[2:]))
    return sorted(found)


def _stretches(places: Sequence[int], trick: Trick) -> Iterator[Disguise]:
    first = 0
    for number, place in enumerate(places if len(places) >= _FEWEST else (), 1):
        if number == len(places) or places[number] - place > _APART:
            yield Disguise(places[first], place + 1, trick, number - first)
            first = number
