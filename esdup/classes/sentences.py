"""An essay's sentences, which are the units in which a class's common text is found."""

import re
from typing import NamedTuple

from esdup.text.normalise import Text

_SENTENCE = re.compile(r"\S[^\n.!?。！？]*+[.!?。！？]*+[\"'”’)）]*+")


class Sentence(NamedTuple):
    start: int
    end: int
    """`start` and `end` are positions in the visible text."""
    before: int
    """The weight of the text before it, which is its position in the stream."""
    weight: int
    line: int


def sentences_of(text: Text) -> list[Sentence]:
    """Those that have a letter or a digit. A line break ends one, so that a heading stands alone."""
    sentences, line, position = [], 0, 0
    for found in _SENTENCE.finditer(text.shown):
        start, end = found.span()
        line += text.shown.count("\n", position, start)
        position = end
        before = int(text.weights[start])
        if weight := int(text.weights[end]) - before:
            sentences.append(Sentence(start, end, before, weight, line))
    return sentences
