"""A text in the forms that matching needs, with the way back to the offsets that the user knows.

Lengths are weights: a letter or digit weighs 1 and a Chinese character 3, which makes the same
threshold mean about as much in Chinese as in English. Spaces and punctuation weigh nothing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from esdup.lazy import lazy
from esdup.pages import article_in_place
from esdup.text import look_alikes, markup
from esdup.text.characters import DIGIT, HAN, LETTER, STOP, SYLLABLE, fold, to_codes, to_text
from esdup.text.hashing import starts_of

_WEIGHTS = np.zeros(HAN + 1, np.intp)
_WEIGHTS[[DIGIT, LETTER, SYLLABLE, HAN]] = 1, 1, 3, 3

_END_OF_SENTENCE, _END_OF_TEXT = 10, 0


class Text:
    """One normalised text. `normalise` makes them."""

    def __init__(self, raw: str, shown: str, folded: str, kinds: NDArray[np.uint8], sentences: bytes) -> None:
        self.raw = raw
        self.shown = shown
        """What a reader sees of `raw`: no markup, and no letter that only looks like another."""
        self.folded = folded
        """`shown` with case, width and script folded, character for character."""
        self.kinds = kinds
        """The kind of each character of `folded`, and then of one separator."""
        self.sentences = sentences
        """`stream` with a line feed after each sentence."""
        self.stream = sentences.replace(b"\n", b"")
        """`letters` as one byte for each unit of weight. Hashing and alignment work on this."""
        self.weight = len(self.stream)
        self.has_look_alikes = False
        """Whether `shown` has letters that stand in `raw` as their look-alikes."""
        self.identity: bytes | None = None
        """Where `differences.identity` keeps its answer."""

    @lazy
    def article(self) -> str:
        """`raw`, with all but the article blanked out if it is a whole web page. Positions stay the same."""
        return self.raw if self.shown is self.raw else article_in_place(self.raw)

    @lazy
    def lined(self) -> str:
        """`folded` with the line feeds of `shown`, which it has as spaces."""
        return to_text(np.where(to_codes(self.shown) == 10, 10, to_codes(self.folded)))

    @lazy
    def letters(self) -> str:
        """Only the letters and digits of `folded`. `normalise` sets them where `stream` cannot tell."""
        return self.stream.decode()

    @lazy
    def offsets(self) -> markup.Offsets:
        return markup.Offsets(self.raw, is_plain=self.shown is self.raw)

    @lazy
    def weights(self) -> NDArray[np.intp]:
        """For each position in `folded`, its end included, the weight before it."""
        steps = _WEIGHTS.take(self.kinds)
        weights = starts_of(steps[:-1])
        if weights[-1] != self.weight:  # rare Chinese characters take four bytes
            weights = starts_of(steps[:-1] + ((steps[:-1] > 1) & (to_codes(self.folded) > 0xFFFF)))
        return weights

    def folded_span(self, start: int, end: int) -> tuple[int, int]:
        """The characters of `folded` that lie wholly within a span of `stream`."""
        weights = self.weights.data
        first = bisect_right(weights, weights[bisect_left(weights, start)]) - 1
        return first, bisect_left(weights, weights[bisect_right(weights, end) - 1])

    def folded_between(self, start: int, end: int) -> str:
        """The folded text of a span of `stream`."""
        return self.folded[slice(*self.folded_span(start, end))]

    def part(self, start: int, end: int) -> "Text":
        """A span of `stream` as a text of its own."""
        return normalise([self.shown[slice(*self.folded_span(start, end))]])[0]


def normalise(texts: Sequence[str]) -> list[Text]:
    """Normalise many texts in one pass of NumPy."""
    return _normalised(texts, markup.all_visible(texts)) if texts else []


def _normalised(texts: Sequence[str], shown: Sequence[str]) -> list[Text]:
    ends = list(accumulate(len(text) + 1 for text in shown))
    codes, kinds = fold("\n".join([*shown, ""]))
    folded = to_text(codes)

    is_kept = kinds >= STOP
    stops = (kinds == STOP).nonzero()[0]
    codes[stops] = _END_OF_SENTENCE
    is_kept[stops] = kinds[1:][stops] != DIGIT  # a decimal point ends no sentence
    last = np.array(ends) - 1
    codes[last], is_kept[last] = _END_OF_TEXT, True
    foreign = ((kinds - np.uint8(DIGIT) <= LETTER - DIGIT) & (codes > 127)).nonzero()[0]
    letters = {}
    for number in np.bincount(last.searchsorted(foreign)).nonzero()[0].tolist() if len(foreign) else ():
        part = slice(ends[number] - len(shown[number]) - 1, ends[number])
        letters[number] = to_text(codes[part][kinds[part] >= DIGIT])
    if letters:  # other alphabets are hashed into ASCII, so that they weigh what Latin letters do
        codes[foreign] = codes[foreign] % 95 + 32
    streams = to_text(codes.compress(is_kept)).encode().split(b"\0")
    made = [
        Text(raw, seen, folded[start : end - 1], kinds[start:end], sentences)
        for raw, seen, start, end, sentences in zip(texts, shown, [0, *ends], ends, streams, strict=False)
    ]
    for number, own in letters.items():
        made[number].letters = own
        if (restored := look_alikes.restored(shown[number])) != shown[number]:
            [made[number]] = _normalised([texts[number]], [restored])
            made[number].has_look_alikes = True
    return made
