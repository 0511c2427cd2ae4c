"""The two sides of each change, widened to whole words, and what can be told about them."""

import re

from esdup.lazy import lazy
from esdup.matching import cues
from esdup.matching.differences import changes
from esdup.results import Span
from esdup.text.characters import HAN_RANGE
from esdup.text.normalise import SIGN, Text
from esdup.text.stopwords import STOP_WORDS
from esdup.text.words import vocabulary

HAN = re.compile(f"[{HAN_RANGE}]")

_CONTEXT = 6
_WORD = re.compile(r"[\w']+")
_TELLING = re.compile("more|most|few|all|some|against|who|when|where|why|how|之前|之后|以后|中")
"""Stop words that change the subject when one takes the place of another."""

_FILLER_TAGS = ("c", "d", "e", "p", "u", "uj", "ul", "y")
_NAME_TAGS = ("nr", "ns", "nt", "nz")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁任沈姚"
    "卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严戴莫孔汤小"
)


class Piece:
    def __init__(self, text: Text, span: Span, core: Span, words: list[tuple[str, str]]) -> None:
        self.text, self.span, self.folded = text, span, text.folded[span[0] : span[1]]
        self.core, self.changed = core, text.folded[core[0] : core[1]]
        """The characters that differ."""
        self.words = words
        """Each with jieba's part of speech, or "eng"."""

    @property
    def forms(self) -> list[str]:
        return [self.changed, self.folded, *(word for word, _ in self.words)]

    @property
    def shown(self) -> str:
        return " ".join(self.text.shown[slice(*self.span)].split())

    @lazy
    def content(self) -> list[str]:
        return [
            word
            for word, tag in self.words
            if _TELLING.fullmatch(word) or self.is_symbol or not (word in STOP_WORDS or tag in _FILLER_TAGS)
        ]

    @lazy
    def figures(self) -> list[str]:
        return cues.figures(self.changed)

    @lazy
    def signs(self) -> list[str]:
        start, end = self.core
        return [
            sign[0]
            for sign in SIGN.finditer(self.text.folded, start, end + 2 * _CONTEXT)
            if sign.start() < end
        ]

    @property
    def negations(self) -> int:
        start, end = self.core
        return len(
            cues.NEGATION.findall(cues.NOT_NEGATION.sub("", self.text.folded[max(0, start - 2) : end + 2]))
        )

    @property
    def is_symbol(self) -> bool:
        """A lone letter, as in `vitamin D` or `x + a`, unless it is the article."""
        return len(self.folded) == 1 and self.folded.isascii() and self.shown not in ("a", "I", "s")

    @property
    def is_name(self) -> bool:
        if self.folded.isascii():
            # Capitals say nothing in a headline that has one on every word.
            has_lower_case = re.search(r"\b[a-z]{4}", self.text.shown)
            return self.shown[:1].isupper() and bool(has_lower_case and self.content)
        if any(len(word) > 1 and tag.startswith(_NAME_TAGS) for word, tag in self.words):
            return True
        folded = self.text.folded
        guessed = _words_over(folded, self.core, guess=True)
        return len(guessed) <= 2 and any(
            folded[start] in _SURNAMES and 1 < end - start <= 3 for start, end, _ in guessed
        )

    @property
    def is_noun(self) -> bool:
        """A Chinese noun, or the one character of a word that is a noun by itself, as 水 in 供水."""
        if len(self.changed) == 1 and vocabulary().segmenter.has_word(self.folded) and len(self.folded) == 2:
            return any(tag == "n" for _, tag in self.words + vocabulary().segmenter.tag(self.changed, False))
        return any(len(word) > 1 and tag[0] in "nt" for word, tag in self.words)

    @property
    def is_half_of_noun(self) -> bool:
        """As 父 is, which makes 父爱 of 爱."""
        return any(len(word) == 2 and word[0] == self.changed and tag[0] == "n" for word, tag in self.words)

    @property
    def is_label(self) -> bool:
        """Whether it is set apart at either end, as a programme's or a site's name is."""
        folded, (start, end) = self.text.folded, self.core
        before, after = folded[:start], folded[end:]
        if not any(map(str.isalnum, before)):
            return bool(re.match(r"\W+", after)) and (after[0] != " " or not self.changed.isascii())
        is_last = not any(map(str.isalnum, after))
        return is_last and bool(re.search(r"[^\w ] ?$|_$" if self.changed.isascii() else r"[\W_]$", before))


def changed_pieces(query: Text, source: Text) -> list[tuple[Piece, Piece]]:
    """The changes outside the asides. Both sides widen alike, so that 冠 for 文 reads as 欧冠 for 欧文."""

    def widened(text: Text, core: Span, words: list[tuple[int, int, str]], left: int, right: int) -> Piece:
        tagged = [(text.folded[start:end], tag) for start, end, tag in words]
        return Piece(text, (max(0, core[0] - left), core[1] + right), core, tagged)

    pairs, our_asides, their_asides = [], cues.asides(query.folded), cues.asides(source.folded)
    for ours, theirs in changes(query.folded, source.folded):
        if _is_aside(ours, our_asides) and _is_aside(theirs, their_asides):
            continue
        our_words, their_words = _words_over(query.folded, ours), _words_over(source.folded, theirs)
        left = right = 0
        if our_words and their_words:
            left = max(0, ours[0] - our_words[0][0], theirs[0] - their_words[0][0])
            right = max(0, our_words[-1][1] - ours[1], their_words[-1][1] - theirs[1])
        pairs.append(
            (widened(query, ours, our_words, left, right), widened(source, theirs, their_words, left, right))
        )
    return pairs


def _is_aside(span: Span, asides: list[Span]) -> bool:
    return span[0] == span[1] or any(start <= span[0] and span[1] <= end for start, end in asides)


def _words_over(folded: str, span: Span, *, guess: bool = False) -> list[tuple[int, int, str]]:
    """The start, end and part of speech of each word that has a character in the span."""
    start, end = span
    if not HAN.search(folded, start, end):
        return [(*word.span(), "eng") for word in _WORD.finditer(folded, start, end)]
    words, place = [], max(0, start - _CONTEXT)
    for word, tag in vocabulary().segmenter.tag(folded[place : end + _CONTEXT], guess):
        if place < end and place + len(word) > start and word[0].isalnum():
            words.append((place, place + len(word), tag))
        place += len(word)
    return words
