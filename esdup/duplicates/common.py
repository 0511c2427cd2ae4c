"""Text that many different records share: a footer, a signature, a prompt or a reading passage."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Postfix, Prefix

from esdup.results import Span
from esdup.text.normalise import Text

_SHORTEST = 24
"""The weight of the shortest stretch that counts, about eight Chinese characters or five words."""

_OWN_SHARE = 0.3
"""Texts that each have this share of their weight in sentences of their own are taken to be different."""


def have_own_sentences(ours: Text, theirs: Text) -> bool:
    """A quick test that spares most different texts a verdict. A text of one sentence tells nothing."""
    one, other = (set(text.sentences.split(b"\n")) - {b""} for text in (ours, theirs))
    return all(
        len(own) > 1 and sum(map(len, own - rest)) >= _OWN_SHARE * text.weight
        for own, rest, text in ((one, other, ours), (other, one, theirs))
    )


class CommonText:
    """The opening, the ending and the sentences that all of some texts have."""

    def __init__(self, texts: Sequence[Text]) -> None:
        first = texts[0].stream
        self._opening = first[: min(Prefix.similarity(first, text.stream) for text in texts)]
        self._ending = first[len(first) - min(Postfix.similarity(first, text.stream) for text in texts) :]
        self._sentences = set.intersection(*(set(text.sentences.split(b"\n")) for text in texts))

    def spans(self, text: Text) -> list[Span]:
        """Where the text's stream has any of it."""
        return [(start, end) for start, end in self._found(text) if end - start >= _SHORTEST]

    def _found(self, text: Text) -> Iterator[Span]:
        yield 0, Prefix.similarity(self._opening, text.stream)
        yield text.weight - Postfix.similarity(self._ending, text.stream), text.weight
        start = 0
        for sentence in text.sentences.split(b"\n"):
            if sentence in self._sentences:
                yield start, start + len(sentence)
            start += len(sentence)
