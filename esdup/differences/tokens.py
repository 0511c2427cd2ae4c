"""Cut a spelling into the units that are compared: words, Chinese characters, figures, signs and links."""

import re

from esdup.differences.spelling import Spelling
from esdup.lazy import lazy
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
    r"|[:·](?:(?<=\d.)|(?<=\d .))(?= ?\d)"  # 3:5
    rf"|'{_LONE_LETTER}'*(?![A-Za-z])"  # f'
)
_FIGURE = r"(?:(?<![^\s(=+*/<>$-])\.)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)*"
_WORD = rf"[^\W\d_{_SYLLABLE}]+"

TOKEN = re.compile(rf"[{_SYLLABLE}]|{LINK}|{_WORD}|{_FIGURE}|[^{_PUNCTUATION}]|{_MEANINGFUL_PUNCTUATION}")

ENDS_SENTENCE = re.compile(r"[!?\n]|\.(?!\d)")


def weight(key: str) -> int:
    """The size of some tokens, in the unit of `Text.weight`."""
    return len(key.encode())


class Tokens:
    """The tokens of one stretch of a spelling. Token `n` is `keys[n]`, and lies at `spans[n]`."""

    def __init__(self, spelling: Spelling, start: int, end: int) -> None:
        self.spelling, self.start, self.end = spelling, start, end
        self.keys: list[str] = TOKEN.findall(spelling.folded, start, end)

    @lazy
    def spans(self) -> list[Span]:
        return list(map(re.Match.span, TOKEN.finditer(self.spelling.folded, self.start, self.end)))

    @lazy
    def cased(self) -> list[str]:
        """The keys with their capitals."""
        cased = self.spelling.cased[self.start : self.end]
        if cased == self.spelling.folded[self.start : self.end]:
            return self.keys
        found: list[str] = TOKEN.findall(self.spelling.cased, self.start, self.end)
        return found if len(found) == len(self.keys) else [self.spelling.cased[a:b] for a, b in self.spans]

    def gap_before(self, number: int) -> str:
        """The spaces and punctuation between this token, or the end, and the token before it."""
        end = self.spans[number][0] if number < len(self.keys) else self.end
        if number:
            return self.spelling.folded[self.spans[number - 1][1] : end]
        before = self.spelling.folded[max(0, self.start - 3) : end]
        return before if self.start else "\n" + before

    def starts_sentence(self, number: int) -> bool:
        """Whether a sentence or a line starts at this token, or the text ends there."""
        is_end = number == len(self.keys) and self.end == len(self.spelling.folded)
        gap = self.gap_before(number)
        # The full stops of U.S. and of J. Smith end no sentence.
        is_initial = (
            number > 0 and gap in (".", ". ") and re.fullmatch("[a-z]|mrs?|ms|dr", self.keys[number - 1])
        )
        return is_end or (ENDS_SENTENCE.search(gap) is not None and not is_initial)


class Stretch:
    """The tokens from `first` up to `last`, which may be none."""

    def __init__(self, tokens: Tokens, first: int, last: int) -> None:
        self.tokens, self.spelling, self.first, self.last = tokens, tokens.spelling, first, last
        self.keys = tokens.keys[first:last]

    def __bool__(self) -> bool:
        return self.first < self.last

    @property
    def numbers(self) -> range:
        return range(self.first, self.last)

    @lazy
    def joined(self) -> str:
        return "".join(self.keys)

    @lazy
    def span(self) -> Span:
        """Where it lies in the spelling. An empty one lies at the end of the token before it."""
        spans = self.tokens.spans
        if self:
            return spans[self.first][0], spans[self.last - 1][1]
        place = spans[self.first - 1][1] if self.first else self.tokens.start
        return place, place

    @property
    def folded(self) -> str:
        return self.spelling.folded[slice(*self.span)]

    def widened(self, left: int, right: int) -> "Stretch":
        return Stretch(self.tokens, max(0, self.first - left), min(len(self.tokens.keys), self.last + right))
