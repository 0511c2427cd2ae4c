"""A text in the forms that matching needs, with the way back to the offsets that the user knows.

Lengths are weights: a letter or digit weighs 1 and a Chinese character 3, which makes the same
threshold mean about as much in Chinese as in English. Spaces and punctuation weigh nothing.
"""

import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from esdup.lazy import lazy
from esdup.text import markup
from esdup.text.characters import DIGIT, LETTER, STOP, SYLLABLE, Codes, fold, to_text

SIGN = re.compile(
    r"""[-+<>=≤≥≠≈±∓√∞∈∉∪∩⊂⊃⊆⊇∠⊥∥△%‰$€£¥^#*/.:()\[\]|!'}☀-➿🌀-🫿]
    (?: (?<![-#*/.:()$\[\]|!'}])
      | (?<=[.:]) (?: (?<=\d.) | (?<=\d\ .) | (?<=\d\ \ .) ) (?=\ *+\d)
      | (?<=\#) (?<=[a-z].)
      | (?<=\$) (?<!\$.) (?=\ ?\d[\d,.]*+(?![^$ ]*\$))
      | (?<=[-*/]) (?: (?<=[\d)].) | (?<=[\d)]\ .)
                     | (?<=[a-z].)(?<![a-z]{2}.) | (?<=[a-z]\ .)(?<![a-z]{2}\ .) )
                   (?=\ *+(?:[\d(]|[a-z](?![a-z])))
      | (?<=[(\[]) (?=-?\w{1,4},\ ?-?\w{1,4}[)\]]) | (?<=[)\]]) (?: (?<=,\w.) | (?<=,\ \w.) )
      | (?<=\|) (?=[\w+-]{1,9}\|) | (?<=\d!) (?=\ *\w) | (?<=[a-z]') (?='?\() | (?<=\}) (?=\{)
      | (?<=-) (?<![a-z-].) (?=\d)
      | (?<=\() (?=\ ?\w{1,6}\ ?[-+]\ ?\w{1,6}\ ?\)) )""",
    re.X | re.A,
)
"""In folded text, a symbol that carries meaning: `3.5`, `x-y` and `c#`, but not a full stop or a dash."""

FIGURE = re.compile(r"[0-9][0-9]*(?:[.,][0-9]+)*")

_EITHER_SCRIPT = (("著", "着"), ("覆", "复"), ("瞭", "了"), ("藉", "借"))
"""Traditional forms in some words and simplified ones in others, so they cannot be folded one by one."""

_SIGNS_UP_TO = 600
_END_OF_SENTENCE, _END_OF_TEXT = 10, 0


class Text:
    """One normalised text. `normalise` makes them."""

    def __init__(self, raw: str, shown: str, folded: str, letters: str, sentences: bytes) -> None:
        self.raw = raw
        self.shown = shown
        """What a reader sees of `raw`."""
        self.folded = folded
        """`shown` with case, width and script folded, character for character."""
        self.letters = letters.replace("\n", "")
        """Only the letters and digits of `folded`."""
        self.sentences = sentences
        """`stream` with a line feed after each sentence."""
        self.stream = sentences.replace(b"\n", b"")
        """`letters` as one byte for each unit of weight. Hashing and alignment work on this."""
        self.weight = len(self.stream)

    @lazy
    def canonical(self) -> str:
        """Equal for two texts when they are exact copies: the letters, and each sign with those before it."""
        signs = [
            "".join(filter(str.isalnum, self.folded[max(0, sign.start() - 12) : sign.start()]))[-3:] + sign[0]
            for sign in SIGN.finditer(self.folded)
        ]
        canonical = " ".join([self.letters, *signs])
        for traditional, simplified in _EITHER_SCRIPT:
            canonical = canonical.replace(traditional, simplified)
        return canonical

    @property
    def identity(self) -> str:
        """Equal only for exact copies. Finding the signs of a long text is slow, so all its symbols count."""
        return self.canonical if self.weight <= _SIGNS_UP_TO else self.folded.replace(" ", "")

    @lazy
    def figures(self) -> set[str]:
        return {figure.replace(",", "").lstrip("0") for figure in FIGURE.findall(self.folded)}

    @lazy
    def offsets(self) -> markup.Offsets:
        return markup.Offsets(self.raw, is_plain=self.shown is self.raw)

    @lazy
    def weights(self) -> NDArray[np.intp]:
        """For each position in `folded`, its end included, the weight before it."""
        codes, kinds = fold(self.folded)
        weights = np.zeros(len(codes) + 1, np.intp)
        weights[1:] = (
            (kinds >= DIGIT).view(np.uint8)
            + 2 * (kinds >= SYLLABLE).view(np.uint8)
            + ((kinds >= SYLLABLE) & (codes > 0xFFFF))
        )
        return weights.cumsum()

    def folded_span(self, start: int, end: int) -> tuple[int, int]:
        """The characters of `folded` that lie wholly within a span of `stream`."""
        weights = self.weights
        first = int(weights.searchsorted(weights[weights.searchsorted(start)], "right")) - 1
        return first, int(weights.searchsorted(weights[weights.searchsorted(end, "right") - 1]))

    def folded_between(self, start: int, end: int) -> str:
        """The folded text of a span of `stream`."""
        return self.folded[slice(*self.folded_span(start, end))]

    def part(self, start: int, end: int) -> "Text":
        """A span of `stream` as a text of its own."""
        return normalise([self.shown[slice(*self.folded_span(start, end))]])[0]


def normalise(texts: Sequence[str]) -> list[Text]:
    """Normalise many texts in one pass of NumPy."""
    if not texts:
        return []
    shown = [markup.visible(text) for text in texts]
    ends = list(accumulate(len(text) + 1 for text in shown))
    codes, kinds = fold("\n".join([*shown, ""]))
    folded = to_text(codes)

    stops = np.flatnonzero(kinds == STOP)
    codes[stops] = _END_OF_SENTENCE
    kinds[stops[kinds[stops + 1] == DIGIT]] = 0  # a decimal point ends no sentence
    last = np.array(ends) - 1
    codes[last], kinds[last] = _END_OF_TEXT, STOP
    is_foreign = (kinds - np.uint8(DIGIT) <= LETTER - DIGIT) & (codes > 127)
    is_kept = kinds >= STOP
    letters = to_text(codes.compress(is_kept))
    stream = _one_byte_each(codes, is_foreign, is_kept) if is_foreign.any() else letters
    return [
        Text(raw, seen, folded[end - len(seen) - 1 : end - 1], kept, sentences)
        for raw, seen, end, kept, sentences in zip(
            texts, shown, ends, letters.split("\0"), stream.encode().split(b"\0"), strict=False
        )
    ]


def _one_byte_each(codes: Codes, is_foreign: NDArray[np.bool_], is_kept: NDArray[np.bool_]) -> str:
    """Hash the letters of other alphabets into ASCII, so that they weigh what Latin letters do."""
    codes[is_foreign] = codes[is_foreign] % 95 + 32
    return to_text(codes.compress(is_kept))
