"""Cut a spelling into the units that are compared: words, Chinese characters, figures, signs and links."""

import re
from itertools import accumulate

from esdup.differences.spelling import Spelling
from esdup.results import Span
from esdup.text.characters import HAN_RANGE

HAN = re.compile(f"[{HAN_RANGE}]")
LINK = r"(?:(?i:https?)://|(?i:www)\.)[!#-&*-;=?-Z_a-z~]*[\w/=](?<![^\0-\x7f])"

_SYLLABLE = f"{HAN_RANGE}\u3040-\u30ff\uac00-\ud7af"
_PUNCTUATION = r"""\s,.;?:!'"`…⋯·•‧・《》〈〉「」『』【】〔〕〖〗¡¿«»‹›"""
"""These only divide prose, except where `_MEANINGFUL_PUNCTUATION` finds them."""

_LONE_LETTER = r"(?<=[A-Za-z].)(?<![A-Za-z']{2}.)"
_MEANINGFUL_PUNCTUATION = (
    rf"!(?:(?==)|(?<=[\d)].)|{_LONE_LETTER})"  # 5! and !=
    r"|[:·](?:(?<=\d.)|(?<=\d .))(?= {0,2}\d)"  # 3:5
    rf"|'{_LONE_LETTER}'*(?![A-Za-z])"  # f'
)
_FIGURE = r"(?:(?<![^\s(=+*/<>$-])\.)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)*"
_WORD = rf"[^\W\d_{_SYLLABLE}]+"

_ANY_TOKEN = rf"{LINK}|{_WORD}|{_FIGURE}|[^{_PUNCTUATION}]|{_MEANINGFUL_PUNCTUATION}"

# The second branch and the lookahead only save time, on the commonest words and gaps of English.
TOKEN = re.compile(rf"([{_SYLLABLE}]|[a-z]++(?=[ ,])|(?![ ,])(?:{_ANY_TOKEN}))")

ENDS_SENTENCE = re.compile(r"[!?\n]|\.(?!\d)")

_INITIAL = re.compile("[a-z]|mrs?|ms|dr")


def weight(folded: str) -> int:
    """About the length of some folded text, in the unit of `Text.weight`."""
    return len(folded.encode())


class Tokens:
    """The tokens of a span of a spelling. Token `n` is `keys[n]`, from `starts[n]` to `ends[n]`."""

    def __init__(self, spelling: Spelling, start: int, end: int) -> None:
        self.spelling, self.start, self.end = spelling, start, end
        parts = TOKEN.split(spelling.folded[start:end])
        edges = list(accumulate(map(len, parts), initial=start))
        self.keys: list[str] = parts[1::2]
        self.starts, self.ends = edges[1::2], edges[2::2]
        self.gaps: list[str] = parts[::2]
        """The spaces and punctuation before each token, and last, those before the end."""
        self.gaps[0] = (spelling.folded[max(0, start - 3) : start] if start else "\n") + self.gaps[0]

    def cased(self, number: int) -> str:
        """A token with its capitals."""
        return self.spelling.cased[self.starts[number] : self.ends[number]]

    def starts_sentence(self, number: int) -> bool:
        """Whether a sentence or a line starts at this token, or the text ends there."""
        if number == len(self.keys) and self.end == len(self.spelling.folded):
            return True
        gap = self.gaps[number]
        if gap in ("", " ") or not ENDS_SENTENCE.search(gap):
            return False
        # The full stops of U.S. and of J. Smith end no sentence.
        return not (number and gap in (".", ". ") and _INITIAL.fullmatch(self.keys[number - 1]))


class Stretch:
    """The tokens from `first` up to `last`, which may be none. It is true if it has any."""

    __slots__ = ("first", "keys", "last", "spelling", "tokens")

    def __init__(self, tokens: Tokens, first: int, last: int) -> None:
        self.tokens, self.spelling, self.first, self.last = tokens, tokens.spelling, first, last
        self.keys = tokens.keys[first:last]

    def __bool__(self) -> bool:
        return self.first < self.last

    @property
    def numbers(self) -> range:
        return range(self.first, self.last)

    @property
    def joined(self) -> str:
        """Its tokens with nothing between them."""
        return "".join(self.keys)

    @property
    def span(self) -> Span:
        """Where it lies in the spelling. An empty one lies at the end of the token before it."""
        tokens = self.tokens
        if self.first < self.last:
            return tokens.starts[self.first], tokens.ends[self.last - 1]
        place = tokens.ends[self.first - 1] if self.first else tokens.start
        return place, place

    @property
    def folded(self) -> str:
        """Its tokens with the spaces and punctuation between them."""
        start, end = self.span
        return self.spelling.folded[start:end]

    @property
    def gap_before(self) -> str:
        return self.tokens.gaps[self.first]

    @property
    def gap_after(self) -> str:
        return self.tokens.gaps[self.last]

    def emptied(self) -> "Stretch":
        """The empty stretch at its start."""
        return Stretch(self.tokens, self.first, self.first)

    def widened(self, left: int, right: int) -> "Stretch":
        return Stretch(self.tokens, max(0, self.first - left), min(len(self.tokens.keys), self.last + right))

    def sentence_breaks(self) -> list[int]:
        """The numbers of the tokens, from `first` to `last` inclusive, at which a sentence starts."""
        tokens = self.tokens
        gaps = enumerate(tokens.gaps[self.first : self.last], self.first)
        candidates = [*(number for number, gap in gaps if gap and gap != " "), self.last]
        return list(filter(tokens.starts_sentence, candidates))
