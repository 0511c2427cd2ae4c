"""Split an essay into sentences. What a class has in common is found and reported sentence by sentence."""

import re
from typing import NamedTuple

from esdup.text.normalise import Text

_SENTENCE = re.compile(r"\S[^\n.!?。！？]*+[.!?。！？]*+[\"'”’)）]*+")


class Sentence(NamedTuple):
    start: int
    end: int
    """`start` and `end` are positions in the visible text."""
    stream_start: int
    """Its position in the stream, which is the weight of the text before it."""
    weight: int
    line: int

    @property
    def stream_end(self) -> int:
        return self.stream_start + self.weight


def sentences_of(text: Text) -> list[Sentence]:
    """Those that have a letter or a digit. A line break ends one, so that a heading stands alone."""
    sentences, line, position = [], 0, 0
    for found in _SENTENCE.finditer(text.shown):
        start, end = found.span()
        line += text.shown.count("\n", position, start)
        position = end
        stream_start = int(text.weights[start])
        if weight := int(text.weights[end]) - stream_start:
            sentences.append(Sentence(start, end, stream_start, weight, line))
    return sentences
